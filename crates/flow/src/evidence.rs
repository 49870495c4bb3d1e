//! Evidence: the results of the team's checks and of the learned rules, which twiceshy runs itself.
//!
//! Each result names the git tree that it was made on, so that a later edit makes it stale.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use twiceshy_core::text::tail;
use twiceshy_rules::check::{Violation, check};
use twiceshy_store::git::{self, Side};
use twiceshy_store::{Project, clock, redact};
use twiceshy_system::net;
use twiceshy_system::process::{self, Ending, Flood};
use twiceshy_system::programs;

use crate::cause::Cause;
use crate::checks::{in_force, list};
use crate::executor::INSIDE_RUN;
use crate::leftovers;
use crate::run::Run;
use crate::worktree::{Undone, Worktree};

const KEPT_OUTPUT_BYTES: usize = 16 << 10;
const MAX_VIOLATIONS: usize = 50;
const UNDONE_NOTE: &str = "\n[it changed files that git does not ignore; that was undone before anything else ran]";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckRun {
    pub command: String,
    /// `None` if the command timed out or was killed.
    pub exit_code: Option<i32>,
    /// The end of what the command printed, with secrets removed.
    pub output: String,
    /// The id of the git tree that the command ran on.
    pub tree: String,
    pub milliseconds: i64,
}

impl CheckRun {
    pub fn passed(&self) -> bool {
        self.exit_code == Some(0)
    }

    /// What the command itself printed, and whether it changed files, which was undone.
    pub fn printed(&self) -> (&str, bool) {
        self.output.strip_suffix(UNDONE_NOTE).map_or((&self.output, false), |printed| (printed, true))
    }

    /// The name of the program that a shell could not find or execute, as in `sh: 2: jest: not found`.
    fn missing_program(&self) -> Option<&str> {
        self.exit_code.filter(|code| matches!(code, 126 | 127))?;
        self.output.lines().rev().find_map(|line| {
            let mut fields = line.trim_end().rsplit(": ");
            fields.next().filter(|last| list("start-failures").any(|own| own == *last))?;
            fields.next()?.rsplit('/').next()
        })
    }

    /// How the command ended, as the rest of a sentence that starts with the command.
    pub(crate) fn ending(&self) -> String {
        match self.exit_code {
            Some(code) => format!("exited with {code}"),
            None => "did not finish".into(),
        }
    }
}

/// The team's check commands. They come from the user's own checkout, because an agent can edit the run's worktree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Checks {
    /// With their secrets masked, since they are stored and shown. [`Self::to_run`] has the real ones.
    pub commands: Vec<String>,
    pub are_trusted: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setup: Option<String>,
}

impl Checks {
    pub(crate) fn load(project: &Project) -> Result<Self> {
        let (written, are_trusted) = in_force(project)?;
        let commands = written.checks.iter().map(|command| redact(command)).collect();
        Ok(Self { commands, are_trusted, setup: written.setup.as_deref().map(redact) })
    }

    /// The commands as the user wrote them. One that is no longer among the trusted checks keeps its mask.
    pub(crate) fn to_run(&self, project: &Project) -> Result<Vec<String>> {
        let (commands, are_trusted) = in_force(project)?;
        let mut written = if are_trusted { commands.checks } else { Vec::new() };
        let real = |masked: &String| {
            let place = written.iter().position(|own| redact(own) == *masked);
            place.map_or_else(|| masked.clone(), |place| written.remove(place))
        };
        Ok(self.commands.iter().map(real).collect())
    }

    /// Why Verification cannot start, and what to do about it.
    pub(crate) fn obstacle(&self) -> Option<Cause> {
        if self.commands.is_empty() {
            Some(Cause::NoChecks)
        } else if !self.are_trusted {
            Some(Cause::UntrustedChecks)
        } else {
            None
        }
    }

    /// A checksum that changes with any edit, any change to the checks, and any new rule that the diff breaks.
    pub(crate) fn fingerprint(&self, tree: &str, violations: &[String]) -> Result<String> {
        let commands: Vec<&String> = self.commands.iter().chain(&self.setup).collect();
        net::sha256(&serde_json::to_vec(&(tree, commands, violations))?[..])
    }

    /// Runs every check on the same files: whatever one check changes is undone before the next starts.
    pub(crate) fn run(&self, run: &Run, timeout: Duration) -> Result<Vec<CheckRun>> {
        let worktree = run.worktree();
        let tree = worktree.tree()?;
        self.to_run(&run.project)?
            .iter()
            .map(|command| run_check(command, &run.id, &worktree, &tree, timeout))
            .collect()
    }
}

/// The first check that lacks a program which the run's change does not name. No rework would mend that.
pub(crate) fn unstartable(run: &Run, check_runs: &[CheckRun]) -> Result<Option<String>> {
    for check in check_runs {
        let Some(program) = check.missing_program() else { continue };
        let diff = run.worktree().diff(&run.start.base, &check.tree)?;
        let changed = diff.lines().filter(|line| !line.starts_with([' ', '@'])).filter_map(|line| line.get(1..));
        let mut words = changed.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c)));
        if !words.any(|word| word == program) {
            return Ok(Some(check.command.clone()));
        }
    }
    Ok(None)
}

fn run_check(command: &str, run_id: &str, worktree: &Worktree, tree: &str, timeout: Duration) -> Result<CheckRun> {
    let mut ran = execute(command, run_id, worktree, tree, timeout)?;
    leftovers::remove_bytecode(worktree)?;
    if worktree.restore(tree, Undone::ByCheck)? {
        ran.output += UNDONE_NOTE;
    }
    Ok(ran)
}

/// Runs a check or the set-up command in a process group of its own. `tree` holds the worktree's files.
pub(crate) fn execute(
    command: &str,
    run_id: &str,
    worktree: &Worktree,
    tree: &str,
    timeout: Duration,
) -> Result<CheckRun> {
    let started = clock::now();
    let mut shell = programs::shell(&format!("exec 2>&1\n{command}"));
    shell.current_dir(&worktree.folder).env(INSIDE_RUN, run_id);
    let finished = process::run(shell, "", timeout, Flood::KeepsTheEnd)?;
    // More is redacted than is kept, so that a secret which straddles the cut is still recognised.
    let redacted = redact(tail(&finished.stdout, 2 * KEPT_OUTPUT_BYTES));
    let mut output = tail(&redacted, KEPT_OUTPUT_BYTES).to_owned();
    let exit_code = match finished.ending {
        Ending::Exited(code) => Some(code),
        other => {
            output += &format!("\n[it {other}]");
            None
        }
    };
    let milliseconds = clock::now() - started;
    Ok(CheckRun { command: redact(command), exit_code, output, tree: tree.to_owned(), milliseconds })
}

/// A line for each place where the worktree's changes since the commit `base` break a rule of `project`.
pub(crate) fn violations(project: &Project, worktree: &Worktree, base: &str) -> Result<Vec<String>> {
    let checkout = Project::find(&project.home, &worktree.folder, None);
    let changes = git::changes(&checkout.root, Some(base), Side::WorkingTree)?;
    let checked = check(project, &checkout, &changes, Some(base))?;
    let describe = |violation: &Violation| {
        let (path, line, rule) = (violation.path(), violation.line(), &violation.rule);
        format!("{path}:{line} breaks the rule {}: {}", rule.id, redact(rule.instruction().trim_end_matches('.')))
    };
    let left_by_setup = worktree.untracked_leftovers()?;
    let in_the_change =
        checked.violations.iter().filter(|violation| !left_by_setup.contains(&violation.path().to_string()));
    Ok(in_the_change.take(MAX_VIOLATIONS).map(describe).collect())
}
