//! What a repository's files say about its checks: which it has, what they run, and whether a change weakens them.
//!
//! Everything here reads git trees, and runs nothing that the repository names.

mod code;
mod collection;
pub mod detect;
mod reach;
mod recipes;
mod settings;
mod snapshots;
mod tokens;
pub(crate) mod tree;
mod weakening;

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use twiceshy_store::Project;
use twiceshy_store::team::{CheckCommands, TeamConfig};

use self::tree::Tree;
use crate::consent::Change;

/// The commands that verify the project's runs, and whether they may be run. The team's come before the user's own.
pub fn in_force(project: &Project) -> Result<(CheckCommands, bool)> {
    let config = TeamConfig::load(project)?;
    let (team, own) = (CheckCommands::of(config.flow.clone()), CheckCommands::own(project)?);
    let are_trusted = team == CheckCommands::default() || config.is_trusted(project);
    let checks = if team.checks.is_empty() { own.checks } else { team.checks };
    Ok((CheckCommands { setup: team.setup.or(own.setup), checks }, are_trusted))
}

/// What needs the user's yes between two trees or commits. `commands` are the checks and the set-up command.
pub fn changes_between(repository: &Path, from: &str, to: &str, commands: &[String]) -> Result<Vec<Change>> {
    let (before, after) = (Tree::open(repository, from)?, Tree::open(repository, to)?);
    let paths = before.differing(&after);
    let mut changes = reach::changes(&before, &after, &paths, commands);
    changes.extend(weakening::changes(&before, &after, &paths));
    changes.extend(snapshots::changes(&before, &after, &paths));
    // A file that could not be read would look as if it had nothing to weaken.
    before.finish()?;
    after.finish()?;
    changes.sort_by(|one, other| (&one.file, one.kind).cmp(&(&other.file, other.kind)));
    changes.dedup();
    Ok(changes)
}

/// The entries under `[name]` in a data file.
pub(crate) fn list(name: &'static str) -> impl Iterator<Item = &'static str> {
    let lines = include_str!("../../data/checks/lists.txt").lines();
    let is_heading = move |line: &&str| line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) == Some(name);
    lines.skip_while(move |line| !is_heading(line)).skip(1).take_while(|line| !line.is_empty())
}

/// The lines that only one of two texts has. Changes elsewhere in the file do not alter this.
fn substance(before: &str, after: &str) -> String {
    let mut counts: HashMap<&str, isize> = HashMap::new();
    for (text, sign) in [(before, -1), (after, 1)] {
        text.lines().for_each(|line| *counts.entry(line.trim().trim_end_matches(',')).or_default() += sign);
    }
    let is_differing = |line: &&str| counts[line.trim().trim_end_matches(',')] != 0;
    let [gone, come] = [before, after].map(|text| text.lines().filter(is_differing).collect::<Vec<_>>());
    // If the lines were only put in another order, that order is the change.
    if gone.is_empty() && come.is_empty() { after.to_owned() } else { format!("{gone:?} {come:?}") }
}
