//! Evidence is what the runtime saw for itself, bound to the tree that it saw it on.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use twiceshy_core::text::tail;
use twiceshy_judge::Subject;
use twiceshy_rules::cache::{Check, Compiled};
use twiceshy_store::git::{self, Side};
use twiceshy_store::team::TeamConfig;
use twiceshy_store::{Disk, Project, clock, redact};
use twiceshy_system::net;
use twiceshy_system::process::{self, Ending, Flood};

use crate::INSIDE_RUN;
use crate::run::Run;

const KEPT_OUTPUT_BYTES: usize = 16 << 10;
const MAX_VIOLATIONS: usize = 50;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckRun {
    pub command: String,
    /// `None` if it did not end by itself.
    pub exit_code: Option<i32>,
    /// The end of what it printed.
    pub output: String,
    pub tree: String,
    pub milliseconds: i64,
}

impl CheckRun {
    pub fn passed(&self) -> bool {
        self.exit_code == Some(0)
    }
}

/// The checks of the user's own checkout. What a run's worktree says of them is never read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Checks {
    pub commands: Vec<String>,
    pub are_trusted: bool,
}

impl Checks {
    pub(crate) fn load(project: &Project) -> Result<Self> {
        let config = TeamConfig::load(project)?;
        let commands = config.flow.checks.iter().filter(|command| !command.trim().is_empty()).cloned().collect();
        Ok(Self { commands, are_trusted: config.is_trusted(project) })
    }

    /// Why Verification cannot start.
    pub(crate) fn obstacle(&self) -> Option<&'static str> {
        if self.commands.is_empty() {
            return Some(
                "no checks are configured, so nothing can be verified. Add `checks = [\"YOUR TEST COMMAND\"]` under `[flow]` in .twiceshy/config.toml, and run `twiceshy trust`",
            );
        }
        (!self.are_trusted)
            .then_some("the checks in .twiceshy/config.toml are not trusted. Look at them with `twiceshy trust`")
    }

    /// Differs after any edit, any change to the checks, and a new rule that the diff breaks.
    pub(crate) fn seal(&self, tree: &str, violations: &[String]) -> Result<String> {
        net::sha256(&serde_json::to_vec(&(tree, &self.commands, violations))?[..])
    }

    /// Each sees the same tree: what one leaves behind is put back before the next.
    pub(crate) fn run(&self, run: &Run, timeout: Duration) -> Result<Vec<CheckRun>> {
        let worktree = run.worktree();
        let tree = worktree.tree()?;
        let run_one = |command: &String| {
            let started = clock::now();
            let mut shell = process::shell(&format!("exec 2>&1\n{command}"));
            shell.current_dir(&worktree.folder).env(INSIDE_RUN, &run.id);
            let finished = process::run(shell, "", timeout, Flood::KeepsTheEnd)?;
            let mut output = tail(&redact(tail(&finished.stdout, 2 * KEPT_OUTPUT_BYTES)), KEPT_OUTPUT_BYTES).to_owned();
            let exit_code = match finished.ending {
                Ending::Exited(code) => Some(code),
                other => {
                    output += &format!("\n[it {other}]");
                    None
                }
            };
            if worktree.restore(&tree, "check")? {
                output += "\n[it changed files that git does not ignore; that was undone before anything else ran]";
            }
            let milliseconds = clock::now() - started;
            Ok(CheckRun { command: command.clone(), exit_code, output, tree: tree.clone(), milliseconds })
        };
        self.commands.iter().map(run_one).collect()
    }
}

/// What `check` finds in the run's whole diff, by the rules of the user's own checkout.
pub(crate) fn violations(run: &Run) -> Result<Vec<String>> {
    let work = Project::find(&run.project.home, &run.worktree().folder, None);
    let changes = git::changes(&work.root, Some(&run.start.base), Side::WorkingTree, |_| true)?;
    let verdict = Compiled::open(&run.project, Check::Folders)
        .judge(|| Subject::Changes(changes.clone()), &Disk::new(&work, None, None).without_working_tree())?;
    let found = verdict.hits.iter().filter(|hit| hit.action().stops()).flat_map(|hit| {
        hit.findings.iter().map(|finding| {
            let line = finding.place.as_ref().map_or(1, |place| place.line);
            let path = finding.path.as_deref().unwrap_or_default();
            format!(
                "{path}:{line} breaks the rule {}: {}",
                hit.rule().id,
                hit.rule().instruction().trim_end_matches('.')
            )
        })
    });
    Ok(found.take(MAX_VIOLATIONS).collect())
}
