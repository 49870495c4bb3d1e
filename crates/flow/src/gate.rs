//! A stage's gate, which decides whether the stage's work passes. It is a pure function of what twiceshy observed.

use std::path::Path;

use serde::{Deserialize, Serialize};
use twiceshy_core::text::{listed, one_line};

use crate::advice::AdviceReview;
use crate::answer::{Answer, Claim, Severity};
use crate::cause::Cause;
use crate::evidence::{CheckRun, Checks};
use crate::machine::Outcome;
use crate::setup;
use crate::stage::{EvidenceKind, Stage};
use crate::text::comma_separated;

/// A reason names at most this many files or defects.
const MAX_NAMED: usize = 8;
const MAX_QUOTE_CHARS: usize = 400;
/// Words that may stand before a script in a command line. Replaying a journal from before consent needs these ones.
const SCRIPT_RUNNERS: &str = include_str!("../data/script-runners.txt");

/// All that a gate goes by. The journal keeps it, so that a replay can judge it again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Observed {
    pub stage: Stage,
    /// The executor's answer, or why there is none.
    pub answer: Result<Answer, String>,
    /// The git tree after the attempt.
    pub tree: String,
    /// A fingerprint of the tree, the checks and the rules. Evidence is stale once it changes.
    #[serde(rename = "seal")]
    pub fingerprint: String,
    /// The files that this attempt changed.
    pub changed: Vec<String>,
    /// The files that any stage changed, and that still differ from the base.
    pub changed_by_agents: Vec<String>,
    pub checks: Checks,
    /// Whether the user's config names other checks now than when the attempt began.
    pub were_checks_changed: bool,
    pub check_runs: Vec<CheckRun>,
    /// A line for each place where the diff breaks a rule.
    pub violations: Vec<String>,
    /// A line for each change outside its stage's layers. `None` if the repository has no layers.
    #[serde(rename = "trespasses")]
    pub outside_layers: Option<Vec<String>>,
    /// At Verification: some advice concerns the diff.
    #[serde(default)]
    pub has_advice_due: bool,
    /// At GovernanceReview: what a model made of that.
    #[serde(default)]
    pub advice: AdviceReview,
    /// The set-up command, if it ran for this attempt and failed.
    #[serde(default)]
    pub failed_setup: Option<CheckRun>,
    /// A check whose program cannot be started, through no fault of the change.
    #[serde(default)]
    pub unstartable_check: Option<String>,
    /// The source files that the executor wrote where git ignores them.
    #[serde(default)]
    pub ignored_sources: Vec<String>,
    /// Whether a changed script is left to the user's yes. In a journal without this, it failed the gate.
    #[serde(default)]
    pub asks_for_consent: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct GateResult {
    pub outcome: Outcome,
    /// What the person who decides should know, although it failed nothing.
    pub cautions: Vec<String>,
}

pub(crate) fn evaluate(seen: &Observed) -> GateResult {
    let outcome = outcome(seen);
    GateResult { cautions: cautions(seen, &outcome).iter().map(Cause::to_string).collect(), outcome }
}

/// Why the work does not pass. There are none if it does.
pub(crate) fn causes(seen: &Observed) -> Vec<Cause> {
    match (obstacle(seen), &seen.answer) {
        (Some(cause), _) => vec![cause],
        (None, Err(failure)) => vec![Cause::Stored(format!("the executor {failure}"))],
        (None, Ok(answer)) => defects(seen, answer).into_iter().take(MAX_NAMED).collect(),
    }
}

fn outcome(seen: &Observed) -> Outcome {
    let causes = causes(seen);
    let (None, Ok(answer)) = (obstacle(seen), &seen.answer) else {
        return Outcome::Blocked { reason: Cause::joined(&causes) };
    };
    if !causes.is_empty() {
        return Outcome::Failed { reason: Cause::joined(&causes) };
    }
    let fingerprint = if seen.stage.needs(EvidenceKind::Checks) { Some(seen.fingerprint.clone()) } else { None };
    Outcome::Passed { stages: stages_needed(seen, answer), fingerprint }
}

/// Why the work cannot be judged at all.
fn obstacle(seen: &Observed) -> Option<Cause> {
    if let Some(ran) = &seen.failed_setup {
        return Some(setup::failure(ran));
    }
    if seen.were_checks_changed {
        return Some(Cause::ChecksChangedMeanwhile);
    }
    if !seen.stage.may_edit() && !seen.changed.is_empty() {
        let files = comma_separated(seen.changed.iter().take(MAX_NAMED));
        return Some(Cause::ForbiddenEdit { stage: seen.stage, files });
    }
    if seen.stage.needs(EvidenceKind::Checks) {
        if let Some(obstacle) = seen.checks.obstacle() {
            return Some(obstacle);
        }
        let ran_on_this_tree =
            |command: &String| seen.check_runs.iter().any(|run| run.command == *command && run.tree == seen.tree);
        if !seen.checks.commands.iter().all(ran_on_this_tree) {
            return Some(Cause::FilesChangedAfterChecks);
        }
        if let Some(command) = &seen.unstartable_check {
            return Some(Cause::CheckCannotStart(command.clone()));
        }
    }
    match &seen.answer {
        Ok(answer) if answer.status == Claim::Blocked => {
            Some(Cause::AgentCannotGoOn(one_line(&answer.summary, MAX_QUOTE_CHARS)))
        }
        _ => None,
    }
}

/// What is wrong with the work.
fn defects(seen: &Observed, answer: &Answer) -> Vec<Cause> {
    let mut found = Vec::new();
    for run in seen.check_runs.iter().filter(|run| !run.passed()) {
        found.push(Cause::CheckFailed { command: run.command.clone(), exit_code: run.exit_code });
    }
    found.extend(seen.violations.iter().cloned().map(Cause::Stored));
    if seen.stage.needs(EvidenceKind::Checks) {
        let is_off_limits =
            |path: &str| path.starts_with(".twiceshy/") || !seen.asks_for_consent && is_started(&seen.checks, path);
        for path in seen.changed_by_agents.iter().filter(|path| is_off_limits(path)) {
            found.push(Cause::CheckEdited(path.clone()));
        }
    }
    if seen.stage.needs(EvidenceKind::Layers) {
        found.extend(seen.outside_layers.iter().flatten().cloned().map(Cause::Stored));
    }
    // Before Verification a finding is about work that is still to be done.
    if seen.stage >= Stage::Verification {
        let serious = answer.findings.iter().filter(|finding| finding.severity != Severity::Low);
        found.extend(serious.map(|finding| Cause::Finding(one_line(&finding.issue, MAX_QUOTE_CHARS))));
    }
    if found.is_empty() && answer.status == Claim::Failed {
        found.push(Cause::AgentFailed(one_line(&answer.summary, MAX_QUOTE_CHARS)));
    }
    found
}

/// Whether `path` is a script that a check starts.
fn is_started(checks: &Checks, path: &str) -> bool {
    let commands = checks.commands.iter().flat_map(|line| line.split(['&', ';', '|']));
    commands.filter_map(script_of).any(|script| names_file(script, path))
}

/// The script that a simple command starts, such as `ci/test.sh` in `CI=1 bash -e ci/test.sh`.
fn script_of(command: &str) -> Option<&str> {
    let is_prefix = |word: &str| listed(SCRIPT_RUNNERS, word) || word.starts_with('-') || word.contains('=');
    let program = command.split_whitespace().find(|word| !is_prefix(word))?;
    // A name with no dot or slash is an installed program, and not a file of the repository.
    if program.contains(['.', '/']) { Some(program) } else { None }
}

/// Whether a word of a command names the file at `path`.
/// Only the end of the path is compared, because a check may have changed into a folder first.
fn names_file(word: &str, path: &str) -> bool {
    Path::new(path).ends_with(word.trim_matches(['"', '\'']).trim_start_matches("./"))
        && word.contains(char::is_alphanumeric)
}

/// The stages that this gate adds to the run's route.
fn stages_needed(seen: &Observed, answer: &Answer) -> Vec<Stage> {
    match seen.stage {
        Stage::Route if answer.stages.is_empty() => Stage::all().collect(),
        Stage::Route => answer.stages.clone(),
        _ if seen.has_advice_due => vec![Stage::GovernanceReview],
        // A change outside its layers is reviewed, even if Route left the review out.
        _ if seen.outside_layers.as_ref().is_some_and(|paths| !paths.is_empty()) => vec![Stage::GovernanceReview],
        _ => Vec::new(),
    }
}

pub(crate) fn cautions(seen: &Observed, outcome: &Outcome) -> Vec<Cause> {
    let Ok(answer) = &seen.answer else { return Vec::new() };
    let mut cautions: Vec<Cause> =
        answer.drift.iter().map(|drift| Cause::Drift(one_line(drift, MAX_QUOTE_CHARS))).collect();
    match outcome {
        Outcome::Passed { .. } => cautions
            .extend(answer.findings.iter().map(|finding| Cause::Finding(one_line(&finding.issue, MAX_QUOTE_CHARS)))),
        Outcome::Failed { .. } if seen.stage == Stage::Acceptance => cautions.push(Cause::AdvisesAgainst(causes(seen))),
        _ => {}
    }
    cautions.extend(seen.advice.findings.iter().cloned().map(Cause::Stored));
    cautions.extend(seen.advice.gaps.iter().take(MAX_NAMED).cloned().map(Cause::NotHeldAgainstAdvice));
    if seen.stage == Stage::Implementation && seen.changed_by_agents.is_empty() {
        cautions.push(Cause::NoFileChanged);
    }
    if seen.stage.needs(EvidenceKind::Layers) && seen.outside_layers.is_none() {
        cautions.push(Cause::NoLayers);
    }
    cautions.extend(seen.ignored_sources.iter().take(MAX_NAMED).cloned().map(Cause::IgnoredSource));
    cautions
}
