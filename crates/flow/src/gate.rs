//! A stage's gate: a pure function of what the runtime observed.

use std::path::Path;

use serde::{Deserialize, Serialize};
use twiceshy_core::text::{listed, one_line};

use crate::answer::{Answer, Claim, Severity};
use crate::evidence::{CheckRun, Checks};
use crate::machine::Outcome;
use crate::stage::{Proof, Stage, names};

/// A reason names at most this many files or shortfalls.
const MAX_NAMED: usize = 8;
const MAX_QUOTE_CHARS: usize = 400;
/// Words that may stand before a script in a command line.
const SCRIPT_RUNNERS: &str = include_str!("../data/script-runners.txt");
/// Tools, and the file that says what they run. Ordinary work changes these too, so a person is only told.
const RECIPES: [(&str, &str); 5] = [
    ("make", "Makefile"),
    ("just", "justfile"),
    ("npm pnpm yarn bun", "package.json"),
    ("pytest", "conftest.py"),
    ("tox", "tox.ini"),
];

/// All that a gate goes by. The journal keeps it, so that a replay can judge it again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Observed {
    pub stage: Stage,
    /// The executor's answer, or why there is none.
    pub answer: Result<Answer, String>,
    /// The git tree after the attempt.
    pub tree: String,
    /// A fingerprint of the tree, the checks and the rules. Evidence is stale once it changes.
    pub seal: String,
    /// The files that this attempt changed.
    pub changed: Vec<String>,
    /// The files that any stage changed, and that still differ from the base.
    pub changed_by_agents: Vec<String>,
    pub checks: Checks,
    pub were_checks_changed: bool,
    pub check_runs: Vec<CheckRun>,
    pub violations: Vec<String>,
    /// Changes outside their stage's layers. `None` if the repository has no layers.
    pub trespasses: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ruling {
    pub outcome: Outcome,
    /// What the person who decides should know, although it failed nothing.
    pub cautions: Vec<String>,
}

pub(crate) fn evaluate(seen: &Observed) -> Ruling {
    let outcome = outcome(seen);
    Ruling { cautions: cautions(seen, &outcome), outcome }
}

fn outcome(seen: &Observed) -> Outcome {
    if let Some(reason) = obstacle(seen) {
        return Outcome::Blocked { reason };
    }
    let answer = match &seen.answer {
        Ok(answer) => answer,
        Err(failure) => return Outcome::Blocked { reason: format!("the executor {failure}") },
    };
    let mut shortfalls = shortfalls(seen, answer);
    if !shortfalls.is_empty() {
        shortfalls.truncate(MAX_NAMED);
        return Outcome::Failed { reason: shortfalls.join("; ") };
    }
    Outcome::Passed { stages: stages_needed(seen, answer), seal: needs(seen, Proof::Checks).then(|| seen.seal.clone()) }
}

fn needs(seen: &Observed, proof: Proof) -> bool {
    seen.stage.contract().evidence.contains(&proof)
}

/// Why the work cannot be judged at all.
fn obstacle(seen: &Observed) -> Option<String> {
    if seen.were_checks_changed {
        return Some(
            "the checks in .twiceshy/config.toml changed while the agent was at work. Look at them before you go on"
                .into(),
        );
    }
    if seen.stage.contract().layers.is_empty() && !seen.changed.is_empty() {
        let files = names(seen.changed.iter().take(MAX_NAMED));
        return Some(format!("{} may not edit, and changed {files}. That has been undone", seen.stage));
    }
    let has_run = |command: &String| seen.check_runs.iter().any(|run| run.command == *command && run.tree == seen.tree);
    if needs(seen, Proof::Checks) && (seen.checks.obstacle().is_some() || !seen.checks.commands.iter().all(has_run)) {
        return Some(seen.checks.obstacle().unwrap_or("the files changed after the checks had run").into());
    }
    let answer = seen.answer.as_ref().ok().filter(|answer| answer.status == Claim::Blocked)?;
    Some(format!("the agent cannot go on: {}", one_line(&answer.summary, MAX_QUOTE_CHARS)))
}

/// What is wrong with the work.
fn shortfalls(seen: &Observed, answer: &Answer) -> Vec<String> {
    let failed = seen.check_runs.iter().filter(|run| !run.passed()).map(|run| match run.exit_code {
        Some(code) => format!("`{}` exited with {code}", run.command),
        None => format!("`{}` did not finish", run.command),
    });
    let mut found: Vec<String> = failed.chain(seen.violations.iter().cloned()).collect();
    if needs(seen, Proof::Checks) {
        for path in seen.changed_by_agents.iter().filter(|path| is_a_check(&seen.checks, path)) {
            found.push(format!("{path} was changed, and only a person may change the checks or the rules"));
        }
    }
    if needs(seen, Proof::Layers) {
        found.extend(seen.trespasses.iter().flatten().cloned());
    }
    // Before Verification a finding is about work that is still to be done.
    if seen.stage >= Stage::Verification {
        let serious = answer.findings.iter().filter(|finding| finding.severity != Severity::Low);
        found.extend(serious.map(|finding| one_line(&finding.issue, MAX_QUOTE_CHARS)));
    }
    if found.is_empty() && answer.status == Claim::Failed {
        found.push(format!("the agent reports failure: {}", one_line(&answer.summary, MAX_QUOTE_CHARS)));
    }
    found
}

/// Whether `path` is one of twiceshy's own files, or a script that a check starts.
fn is_a_check(checks: &Checks, path: &str) -> bool {
    let starts_it = |command: &str| {
        let mut words = command
            .split_whitespace()
            .skip_while(|word| listed(SCRIPT_RUNNERS, word) || word.starts_with('-') || word.contains('='));
        words.next().is_some_and(|word| word.contains(['.', '/']) && names_file(word, path))
    };
    path.starts_with(".twiceshy/") || checks.commands.iter().flat_map(|line| line.split(['&', ';', '|'])).any(starts_it)
}

/// Only the end of the path is compared, because a check may have changed into a folder first.
fn names_file(word: &str, path: &str) -> bool {
    Path::new(path).ends_with(word.trim_matches(['"', '\'']).trim_start_matches("./"))
        && word.contains(char::is_alphanumeric)
}

fn stages_needed(seen: &Observed, answer: &Answer) -> Vec<Stage> {
    match seen.stage {
        Stage::Route if answer.stages.is_empty() => Stage::all().collect(),
        Stage::Route => answer.stages.clone(),
        // A change outside its layers is reviewed, even if Route left the review out.
        _ if seen.trespasses.as_ref().is_some_and(|paths| !paths.is_empty()) => vec![Stage::GovernanceReview],
        _ => Vec::new(),
    }
}

fn cautions(seen: &Observed, outcome: &Outcome) -> Vec<String> {
    let Ok(answer) = &seen.answer else { return Vec::new() };
    let mut cautions: Vec<String> =
        answer.drift.iter().map(|drift| format!("drift: {}", one_line(drift, MAX_QUOTE_CHARS))).collect();
    match outcome {
        Outcome::Passed { .. } => {
            cautions.extend(answer.findings.iter().map(|finding| one_line(&finding.issue, MAX_QUOTE_CHARS)))
        }
        Outcome::Failed { reason } if seen.stage == Stage::Acceptance => {
            cautions.push(format!("advises against: {reason}"))
        }
        _ => {}
    }
    if seen.stage == Stage::Implementation && seen.changed_by_agents.is_empty() {
        cautions.push("no file was changed".into());
    }
    if needs(seen, Proof::Layers) && seen.trespasses.is_none() {
        cautions.push("the diff was not held against layers; `twiceshy flow init` finds them".into());
    }
    if needs(seen, Proof::Checks) {
        for path in seen.changed_by_agents.iter().filter(|path| is_read_by_a_check(&seen.checks, path)) {
            cautions.push(format!("{path} was changed, and a check depends on it"));
        }
    }
    cautions
}

/// Whether a check names the file, or runs a tool whose recipe it is.
fn is_read_by_a_check(checks: &Checks, path: &str) -> bool {
    let is_its_tool = |word: &str| RECIPES.iter().any(|(tools, file)| listed(tools, word) && names_file(file, path));
    let mut words = checks.commands.iter().flat_map(|command| command.split_whitespace());
    words.any(|word| names_file(word, path) || is_its_tool(word))
}
