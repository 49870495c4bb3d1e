//! A stage's gate: a pure function of what the runtime observed.

use std::path::Path;

use serde::{Deserialize, Serialize};
use twiceshy_core::text::{listed, one_line};

use crate::answer::{Answer, Claim, Severity};
use crate::evidence::{CheckRun, Checks};
use crate::machine::Outcome;
use crate::stage::{Proof, Stage, names};

const MAX_NAMED: usize = 8;
const RUNNERS: &str = "sh bash zsh python python3 node ruby perl php deno bun tsx uv run env exec";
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
    /// Or why there is none.
    pub answer: Result<Answer, String>,
    /// The tree after the attempt, and its seal.
    pub tree: String,
    pub seal: String,
    /// By this attempt.
    pub changed: Vec<String>,
    /// By any stage, and still different from the base.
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
    /// For the person who decides.
    pub cautions: Vec<String>,
}

pub(crate) fn evaluate(seen: &Observed) -> Ruling {
    let outcome = match (obstacle(seen), &seen.answer) {
        (Some(reason), _) => Outcome::Blocked { reason },
        (_, Err(failure)) => Outcome::Blocked { reason: format!("the executor {failure}") },
        (_, Ok(answer)) => match shortfalls(seen, answer) {
            found if !found.is_empty() => Outcome::Failed { reason: found[..found.len().min(MAX_NAMED)].join("; ") },
            _ => Outcome::Passed {
                stages: needed(seen, answer),
                seal: needs(seen, Proof::Checks).then(|| seen.seal.clone()),
            },
        },
    };
    Ruling { cautions: cautions(seen, &outcome), outcome }
}

fn needs(seen: &Observed, proof: Proof) -> bool {
    seen.stage.contract().evidence.contains(&proof)
}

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
    Some(format!("the agent cannot go on: {}", one_line(&answer.summary, 400)))
}

fn shortfalls(seen: &Observed, answer: &Answer) -> Vec<String> {
    let failed = seen.check_runs.iter().filter(|run| !run.passed()).map(|run| match run.exit_code {
        Some(code) => format!("`{}` exited with {code}", run.command),
        None => format!("`{}` did not finish", run.command),
    });
    let mut found: Vec<String> = failed.chain(seen.violations.iter().cloned()).collect();
    if needs(seen, Proof::Checks) {
        let own = seen.changed_by_agents.iter().filter(|path| is_a_check(&seen.checks, path));
        found.extend(
            own.map(|path| format!("{path} was changed, and only a person may change the checks or the rules")),
        );
    }
    found.extend(seen.trespasses.iter().flatten().filter(|_| needs(seen, Proof::Layers)).cloned());
    let serious = answer.findings.iter().filter(|finding| finding.severity != Severity::Low);
    // Before Verification a finding is about work that is still to be done.
    found.extend(serious.filter(|_| seen.stage >= Stage::Verification).map(|finding| one_line(&finding.issue, 400)));
    if found.is_empty() && answer.status == Claim::Failed {
        found.push(format!("the agent reports failure: {}", one_line(&answer.summary, 400)));
    }
    found
}

/// twiceshy's own files, and a script that a check starts.
fn is_a_check(checks: &Checks, path: &str) -> bool {
    let starts_it = |command: &str| {
        let mut words = command
            .split_whitespace()
            .skip_while(|word| listed(RUNNERS, word) || word.starts_with('-') || word.contains('='));
        words.next().is_some_and(|word| word.contains(['.', '/']) && names_file(word, path))
    };
    path.starts_with(".twiceshy/") || checks.commands.iter().flat_map(|line| line.split(['&', ';', '|'])).any(starts_it)
}

/// A check may have gone into a folder first.
fn names_file(word: &str, path: &str) -> bool {
    Path::new(path).ends_with(word.trim_matches(['"', '\'']).trim_start_matches("./"))
        && word.contains(char::is_alphanumeric)
}

fn needed(seen: &Observed, answer: &Answer) -> Vec<Stage> {
    match seen.stage {
        Stage::Route if answer.stages.is_empty() => Stage::all().collect(),
        Stage::Route => answer.stages.clone(),
        // A route that called the change small does not get it past the review.
        _ => seen.trespasses.iter().flatten().take(1).map(|_| Stage::GovernanceReview).collect(),
    }
}

fn cautions(seen: &Observed, outcome: &Outcome) -> Vec<String> {
    let Ok(answer) = &seen.answer else { return Vec::new() };
    let mut cautions: Vec<String> =
        answer.drift.iter().map(|drift| format!("drift: {}", one_line(drift, 400))).collect();
    match outcome {
        Outcome::Passed { .. } => cautions.extend(answer.findings.iter().map(|finding| one_line(&finding.issue, 400))),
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
    let is_named = |path: &&String| {
        let reads_it = |word: &str| RECIPES.iter().any(|(tools, file)| listed(tools, word) && names_file(file, path));
        seen.checks
            .commands
            .iter()
            .flat_map(|command| command.split_whitespace())
            .any(|word| names_file(word, path) || reads_it(word))
    };
    let named = seen.changed_by_agents.iter().filter(|_| needs(seen, Proof::Checks)).filter(is_named);
    cautions.extend(named.map(|path| format!("{path} was changed, and a check depends on it")));
    cautions
}
