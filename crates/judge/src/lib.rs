//! Turns a call into its effects, and judges them against the compiled rules.
//!
//! The hook, `explain`, `check`, examples and replay all go through [`judge`]. It touches the outside only through
//! [`World`], and it never runs anything.

mod content;
pub mod examples;
pub mod glob;
mod guard;
mod index;
mod matchers;
pub mod pattern;
pub mod programs;
mod shell;
mod world;

use std::collections::BTreeSet;
use std::path::Path;

pub use content::language::{extensions, is_document, is_generated, is_test_file, language_of};
pub use guard::WORKTREES;
pub use index::{Damaged, Haystack, Index, compile};
pub use matchers::{Flaw, holds_here, validate};
pub use shell::PastLimit;
use twiceshy_core::effect::{Change, Content, Effects};
use twiceshy_core::event::{Call, Op};
use twiceshy_core::patch::Patched;
use twiceshy_core::rule::Action;
use twiceshy_core::verdict::{Hit, Verdict};
pub use world::{FileState, Imagined, MAX_FILE_BYTES, Uncommitted, World, absolute};

use crate::matchers::Scene;

pub enum Subject<'a> {
    /// A call that has not run yet.
    Call { call: &'a Call, cwd: &'a Path },
    /// Changes that are already in a working tree.
    Changes(Vec<Change>),
    /// The end of a turn, with the agent's final message.
    Finish { reply: &'a str },
}

pub fn judge(index: &Index, subject: Subject, world: &dyn World) -> Result<Verdict, Damaged> {
    let mut verdict = Verdict::default();
    let scene = match subject {
        Subject::Call { call, cwd } => match effects(call, cwd, world) {
            Ok(effects) => {
                verdict.loosens = guard::loosening(&effects, world);
                verdict.teaches = guard::teaching(&effects);
                Scene::new(effects, Some(call), None, world)
            }
            Err(limit) => return Ok(Verdict { unjudged: Some(limit.to_string()), ..verdict }),
        },
        Subject::Changes(changes) => Scene::new(Effects { changes, ..Effects::default() }, None, None, world),
        Subject::Finish { reply } => Scene::new(Effects::default(), None, Some(reply), world),
    };
    let mut candidates = BTreeSet::new();
    scene.find_candidates(index, &mut candidates)?;
    for number in candidates {
        let mut source = index.rule(number)?;
        let findings = scene.findings(&source.rule);
        if !findings.is_empty() {
            if scene.is_what_the_user_saw(&source.rule, &findings) {
                source.rule.action = Action::Block;
            }
            verdict.hits.push(Hit { source, findings });
        }
    }
    verdict.hits.sort_by_key(|hit| std::cmp::Reverse((hit.action(), hit.source.scope)));
    Ok(verdict)
}

/// What `call` would do.
pub fn effects(call: &Call, cwd: &Path, world: &dyn World) -> Result<Effects, PastLimit> {
    let (path, content) = match &call.op {
        Op::Shell { command, background } => {
            let mut effects = shell::effects(command, cwd, world)?;
            effects.runs.iter_mut().for_each(|run| run.decides_status &= !background);
            return Ok(effects);
        }
        Op::Patch { files } => {
            let change = |file: &Patched| Change {
                path: absolute(cwd, &file.path),
                content: file.change.clone().into(),
                span: None,
            };
            return Ok(Effects { changes: files.iter().map(change).collect(), ..Effects::default() });
        }
        Op::Other { .. } => return Ok(Effects::default()),
        Op::Write { path, content } => (path, Content::Replaced(content.clone())),
        Op::Edit { path, edits } => (path, Content::Edited(edits.clone())),
        Op::Cell { path, code: false, .. } => (path, Content::Unknown),
        Op::Cell { path, cell, source, .. } => (path, Content::Cell { cell: cell.clone(), source: source.clone() }),
    };
    Ok(Effects { changes: vec![Change { path: absolute(cwd, path), content, span: None }], ..Effects::default() })
}
