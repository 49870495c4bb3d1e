//! Judges what a turn changed in the working tree without the hook seeing it.
//!
//! An edit is judged before it is made. Only a shell command or an MCP tool can change a file unseen.

use std::path::Path;

use twiceshy_core::effect::Run;
use twiceshy_core::event::Call;
use twiceshy_core::record::{Entry, Record, this_turn};
use twiceshy_core::verdict::{Finding, Hit};
use twiceshy_judge::{Subject, World, effects, is_generated};
use twiceshy_rules::cache::Compiled;
use twiceshy_store::conversation::baseline::Baseline;
use twiceshy_store::log::Log;
use twiceshy_store::{Disk, Project};

/// After one of these, what differs from the start of the turn includes other people's commits.
const MOVE_HEAD: &[&str] =
    &["pull", "merge", "rebase", "checkout", "switch", "reset", "cherry-pick", "revert", "am", "bisect"];
/// After one of these, even uncommitted changes may not be the agent's.
const BRING_CHANGES: &[&str] = &["stash", "apply"];

/// Empty if it cannot be known what the agent changed.
pub(super) fn hits(project: &Project, log: &Log, compiled: &mut Compiled, disk: &Disk) -> Vec<Hit> {
    let calls: Vec<(&Call, &Path)> = this_turn(disk.records()).iter().filter_map(call_that_may_write).collect();
    if calls.is_empty() {
        return Vec::new();
    }
    let Some(baseline) = Baseline::load(log) else { return Vec::new() };
    let runs: Vec<Run> =
        calls.iter().flat_map(|(call, cwd)| effects(call, cwd, disk)).flat_map(|own| own.runs).collect();
    if ran_git(&runs, BRING_CHANGES) || project.is_mid_merge() {
        return Vec::new();
    }
    let Ok(changes) = baseline.changes(project, ran_git(&runs, MOVE_HEAD)) else { return Vec::new() };
    let mut hits = compiled.judge(|| Subject::Changes(changes.clone()), disk).unwrap_or_default().hits;
    // A generator is the right way to make a protected file, and to update a lockfile.
    let is_from_a_generator = |finding: &Finding| {
        let path = finding.path.as_deref().unwrap_or_default();
        finding.is_new_file && !baseline.was_dirty(path) || is_generated(&project.root.join(path), disk)
    };
    for hit in &mut hits {
        hit.findings.retain(|finding| !is_from_a_generator(finding) && !baseline.had(project, finding));
    }
    hits.retain(|hit| !hit.findings.is_empty());
    hits
}

fn call_that_may_write(record: &Record) -> Option<(&Call, &Path)> {
    let (Entry::Call { call, cwd, .. } | Entry::Result { call, cwd, .. }) = &record.entry else { return None };
    (call.command().is_some() || call.tool.starts_with("mcp")).then_some((call, cwd))
}

/// Whether `git` or `gh` ran with one of these subcommands, other than to look, as in `git stash list`.
fn ran_git(runs: &[Run], subcommands: &[&str]) -> bool {
    runs.iter().filter(|run| matches!(run.program.as_str(), "git" | "gh")).any(|run| {
        let only_looks = matches!(run.words().nth(1), Some("list" | "show"));
        run.words().take(2).any(|word| subcommands.contains(&word)) && !only_looks
    })
}
