//! Judges one subject against all the rules in an index.

use std::cmp::Reverse;
use std::path::Path;

use twiceshy_core::effect::{Change, Effects};
use twiceshy_core::event::Call;
use twiceshy_core::rule::{Action, Moment};
use twiceshy_core::verdict::{Finding, Hit, ScopedRule, Verdict};

use crate::effects::effects;
use crate::index::{Damaged, Index};
use crate::scene::Scene;
use crate::world::World;
use crate::{advice, guard, rule};

pub enum Subject<'a> {
    /// A call that has not run yet.
    Call { call: &'a Call, cwd: &'a Path },
    /// A few changes that are already in a working tree. `judge_diff` takes any number.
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
    verdict.hits = hits(index, &scene)?;
    verdict.effects = scene.effects;
    Ok(verdict)
}

/// The advice that is due at every request.
pub fn advice_for_a_task(index: &Index, world: &dyn World) -> Result<Verdict, Damaged> {
    let mut hits = Vec::new();
    for number in index.filed_under(advice::TASK_KEY)? {
        let source = index.rule(number)?;
        if source.rule.spec.comes_before(Moment::Task) && rule::holds_here(&source.rule, world) {
            hits.push(Hit { source, findings: vec![Finding { what: "a task begins".into(), ..Finding::default() }] });
        }
    }
    Ok(Verdict { hits, ..Verdict::default() })
}

/// The rules that the scene breaks, strongest action first.
fn hits(index: &Index, scene: &Scene) -> Result<Vec<Hit>, Damaged> {
    let mut hits = Vec::new();
    for number in index.candidates(scene)? {
        hits.extend(hit(scene, index.rule(number)?));
    }
    hits.sort_by_key(|hit| Reverse((hit.action(), hit.source.scope)));
    Ok(hits)
}

/// `None` if the scene does not break the rule.
pub(crate) fn hit(scene: &Scene, mut source: ScopedRule) -> Option<Hit> {
    let findings = rule::findings(scene, &source.rule);
    if findings.is_empty() {
        return None;
    }
    if rule::blocks_on_probation(scene, &source.rule, &findings) {
        source.rule.action = Action::Block;
    }
    Some(Hit { source, findings })
}
