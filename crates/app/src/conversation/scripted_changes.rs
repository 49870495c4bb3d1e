//! Judges what a turn changed in the working tree without the hook seeing it.
//!
//! An edit is judged before it is made. Only a shell command or an MCP tool can change a file unseen.

use std::collections::HashMap;

use anyhow::Result;
use twiceshy_core::Millis;
use twiceshy_core::verdict::{Finding, Hit};
use twiceshy_judge::{Skip, is_generated, judge_diff, matchers};
use twiceshy_rules::cache::{Check, Compiled};
use twiceshy_store::conversation::turn_changes::Author;
use twiceshy_store::{Disk, Project, clock};

use super::wording;

/// The hook has eight seconds in all, and has yet to find the authors.
const TIME_FOR_JUDGING: Millis = 6000;

#[derive(Default)]
pub(super) struct Scripted {
    /// What the agent's own calls broke.
    pub own: Vec<Hit>,
    /// What somebody else may have broken.
    pub doubtful: Vec<Hit>,
    /// Tells the user what was not judged.
    pub gap: Option<String>,
}

pub(super) fn judge(project: &Project, disk: &Disk, turn_ended: Millis) -> Result<Scripted> {
    let mut scripted = Scripted::default();
    let Some(turn) = disk.turn_changes() else { return Ok(scripted) };
    if turn.changes.count() == 0 {
        scripted.gap = turn.is_unknown.then(|| wording::NO_STATUS.to_owned());
        return Ok(scripted);
    }
    let time_spent = || (clock::now() - turn_ended) as f64 / TIME_FOR_JUDGING as f64;
    let mut compiled = Compiled::open(project, Check::EveryFile);
    let mut verdict = compiled.read(|index| judge_diff(index, &turn.changes, disk, false, &time_spent))?;

    let mut generated: HashMap<String, bool> = HashMap::new();
    // A generator is the right way to make a protected file, and to update a lockfile.
    let mut is_from_a_generator = |finding: &Finding| {
        let path = finding.path.clone().unwrap_or_default();
        finding.is_new_file && !turn.was_there(&path)
            || *generated.entry(path).or_insert_with_key(|path| is_generated(&project.root.join(path), disk))
    };
    for Hit { source, findings } in verdict.hits {
        let is_about_content = source.rule.spec.matchers.iter().any(matchers::is_about_content);
        let (mut own, mut doubtful) = (Vec::new(), Vec::new());
        for finding in findings.into_iter().filter(|finding| !is_from_a_generator(finding)) {
            match turn.author_of(&finding, is_about_content) {
                Author::Agent => own.push(finding),
                Author::Unsure => doubtful.push(finding),
                Author::Other => {}
            }
        }
        let hit = |findings: Vec<Finding>| (!findings.is_empty()).then(|| Hit { source: source.clone(), findings });
        scripted.own.extend(hit(own));
        scripted.doubtful.extend(hit(doubtful));
    }
    let has_text = |skip: Skip| !matches!(skip, Skip::Binary | Skip::Link);
    verdict.skipped.retain(|(path, skip)| has_text(*skip) && turn.author_of_file(path) == Author::Agent);
    scripted.gap = wording::not_judged(&verdict.skipped);
    Ok(scripted)
}
