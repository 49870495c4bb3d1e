//! Turns the lines of instruction files such as CLAUDE.md into rules.
//!
//! `discovery` finds the files, and `directives` cuts them into lines. The grammar reads the `closed_forms`. The other
//! lines are packed into jobs (`batch`), whose answers are proved (`drafting`) and stored (`settling`).
//! When a file changes, `succession` finds where each rule's line has gone, and `upkeep` changes the rule.

mod batch;
mod closed_forms;
mod commits;
mod context;
mod directives;
mod discovery;
mod document;
mod drafting;
mod facts;
mod ledger;
mod plan;
mod samples;
mod scope;
mod settling;
mod stand_in;
mod succession;
mod upkeep;

pub(crate) use self::facts::layout;
use std::collections::{HashMap, HashSet};

use twiceshy_core::rule::{Rule, Scope, Source};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_store::{Project, redact};

pub use self::batch::Batch;
pub use self::closed_forms::Line;
pub(crate) use self::closed_forms::confined;
pub use self::discovery::instruction_files;
pub use self::plan::{Consent, Plan, Workload, follow};
pub(crate) use self::settling::{Settled, settle};
pub use self::upkeep::Outdated;

/// Adopted rules whose line has since been changed or removed. It reads only the files that these rules name.
pub fn outdated<'a>(project: &Project, rules: impl Iterator<Item = &'a ScopedRule>) -> Vec<&'a ScopedRule> {
    let mut lines_by_file = HashMap::<&str, Option<HashSet<String>>>::new();
    let mut outdated = Vec::new();
    for scoped in rules {
        let Some(Source { file: Some(file), line: Some(line), .. }) = &scoped.rule.spec.source else { continue };
        let lines = lines_by_file.entry(file).or_insert_with(|| source_lines(project, file));
        if lines.as_ref().is_some_and(|lines| !lines.contains(line)) {
            outdated.push(scoped);
        }
    }
    outdated
}

/// The file's lines as the `source` of a rule has them. `None` if it is there but cannot be read.
fn source_lines(project: &Project, file: &str) -> Option<HashSet<String>> {
    let path = project.root.join(file);
    if path.try_exists().is_ok_and(|exists| !exists) {
        return Some(HashSet::new());
    }
    let text = document::read_text(&path).ok()?;
    Some(directives::directives(&text).iter().map(|directive| redact(&directive.text)).collect())
}

/// A rule for every project names its file in full, or other projects would take its line for deleted.
pub fn with_source_for(mut rule: Rule, scope: Scope, project: &Project) -> Rule {
    if scope == Scope::Global
        && let Some(Source { file: Some(file), .. }) = &mut rule.spec.source
    {
        *file = project.root.join(&file).to_string_lossy().into_owned();
    }
    rule
}
