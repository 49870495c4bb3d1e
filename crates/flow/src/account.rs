//! A run's history as data, for a front end that words it itself.
//!
//! The journal has each gate's sentences, and all that the gate went by. So the gate is asked again for its causes. A
//! sentence that it would no longer say is passed on as it is stored.

use serde::Deserialize;
use twiceshy_core::Millis;

use crate::cause::Cause;
use crate::evidence::CheckRun;
use crate::gate::{self, GateResult, Observed};
use crate::journal::{Entry, Step};
use crate::machine::{Decision, Input, Outcome, Phase, State};
use crate::run::Run;
use crate::stage::Stage;
use crate::worktree::Undone;

/// What a gate made of one attempt.
pub struct Judged {
    pub outcome: Outcome,
    /// Why it did not pass.
    pub causes: Vec<Cause>,
    pub cautions: Vec<Cause>,
}

/// Why a run is blocked, or why its stage is being done again.
pub struct Setback {
    pub causes: Vec<Cause>,
    /// The work has come back this often, and will not again unless a person sends it.
    pub spent_rounds: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Act {
    Decided(Decision),
    Resumed,
    Answered,
    /// A landing was begun, whatever came of it.
    Landed,
    Cleaned,
}

/// What a person did to a run.
pub struct Acted {
    pub act: Act,
    /// The note or the answer, as it is stored.
    pub text: String,
    /// The stage that a rework went to.
    pub to: Option<Stage>,
}

/// An agent's question, and a person's answer.
pub struct Answered {
    pub at: Millis,
    pub question: String,
    pub answer: String,
}

impl Entry {
    /// For a step that is neither a gate nor a change of state.
    pub fn has_failed(&self) -> bool {
        let has_defects = self.output["defects"].as_array().is_some_and(|defects| !defects.is_empty());
        let has_bad_exit = self.output.get("exit_code").is_some_and(|code| code != 0);
        self.step == Step::LandingStopped || self.output["error"].is_string() || has_defects || has_bad_exit
    }

    /// `None` unless this is a gate's entry.
    pub fn judged(&self) -> Option<Judged> {
        if self.step != Step::GateEvaluated {
            return None;
        }
        let GateResult { outcome, cautions } = self.read(&self.output).ok()?;
        let seen = Observed::deserialize(&self.input).ok();
        let found = seen.as_ref().map(gate::causes).unwrap_or_default();
        let causes = match &outcome {
            Outcome::Passed { .. } => Vec::new(),
            Outcome::Failed { reason } | Outcome::Blocked { reason } if Cause::joined(&found) == *reason => found,
            Outcome::Failed { reason } | Outcome::Blocked { reason } => vec![Cause::Stored(reason.clone())],
        };
        let known = seen.map(|seen| gate::cautions(&seen, &outcome)).unwrap_or_default();
        let cautions = cautions.into_iter().map(|sentence| typed(sentence, &known)).collect();
        Some(Judged { outcome, causes, cautions })
    }

    /// What the state machine was given, and the state that it went to. `None` if this step changed no state.
    pub fn transition(&self) -> Option<(Input, State)> {
        if !self.step.is_transition() {
            return None;
        }
        Some((self.read(&self.input).ok()?, self.read(&self.output).ok()?))
    }
}

impl Run {
    /// The first thing that a person did once the journal had `length` entries.
    pub fn act_after(&self, length: usize) -> Option<Acted> {
        let (mut act, mut text, mut to) = (None, "", None);
        for entry in self.entries().get(length..)? {
            match (entry.step, entry.transition()) {
                (Step::FeedbackGiven, _) => text = entry.input["issue"].as_str()?,
                (Step::Consented | Step::Reopened | Step::Amended, _) => {}
                // Going on with a note is followed by a rework.
                (_, Some((Input::Decide { decision, .. }, state))) if matches!(act, None | Some(Act::Resumed)) => {
                    (act, to) = (act.or(Some(Act::Decided(decision))), Some(state.stage));
                }
                _ if act.is_some() => break,
                (Step::Answered, _) => (act, text) = (Some(Act::Answered), entry.input["answer"].as_str()?),
                (Step::LandingBegan | Step::LandingStopped | Step::Landed, _) => act = Some(Act::Landed),
                (Step::Cleaned, _) => act = Some(Act::Cleaned),
                // An interrupted run goes on without an entry for it.
                _ => act = Some(Act::Resumed),
            }
        }
        Some(Acted { act: act?, text: text.to_owned(), to })
    }

    pub fn answers(&self) -> Vec<Answered> {
        let read = |entry: &Entry| {
            let [question, answer] =
                ["question", "answer"].map(|key| entry.read(&entry.input[key]).unwrap_or_default());
            Answered { at: entry.at, question, answer }
        };
        self.entries().iter().filter(|entry| entry.step == Step::Answered).map(read).collect()
    }

    /// What the last landing found wrong with the change on top of the branch.
    pub fn landing_defects(&self) -> Vec<Cause> {
        let Some(entry) = self.last(Step::LandingVerified) else { return Vec::new() };
        let checks: Vec<CheckRun> = entry.read(&entry.output["check_runs"]).unwrap_or_default();
        let failed = |check: CheckRun| Cause::CheckFailed { command: check.command, exit_code: check.exit_code };
        let known: Vec<Cause> = checks.into_iter().map(failed).collect();
        let defects: Vec<String> = entry.read(&entry.output["defects"]).unwrap_or_default();
        defects.into_iter().map(|sentence| typed(sentence, &known)).collect()
    }

    pub fn setback(&self) -> Option<Setback> {
        let reason = self.state.reason.as_ref()?;
        let gate = self.entries().iter().rev().find_map(Entry::judged);
        let is_the_reason = |gate: &Judged| !gate.causes.is_empty() && reason.ends_with(&Cause::joined(&gate.causes));
        let Some(gate) = gate.filter(is_the_reason) else {
            return Some(Setback { causes: vec![Cause::Stored(reason.clone())], spent_rounds: None });
        };
        let has_given_up = self.state.phase == Phase::Blocked && *reason != Cause::joined(&gate.causes);
        Some(Setback { causes: gate.causes, spent_rounds: has_given_up.then_some(self.state.rounds) })
    }

    /// Whether the run is blocked because the work still fails after every automatic rework.
    pub fn has_spent_its_rounds(&self) -> bool {
        self.setback().is_some_and(|setback| setback.spent_rounds.is_some())
    }

    /// What the person who decides should know, each with the stage whose gate found it.
    pub fn cautions(&self) -> anyhow::Result<Vec<(Option<Stage>, Cause)>> {
        let mut cautions = Vec::new();
        if self.approved_in_git()?.is_some() {
            cautions.push((None, Cause::MayHoldSecret));
        }
        for patch in self.worktree().undone_patches(Undone::Interrupted) {
            cautions.push((None, Cause::Interrupted(patch.display().to_string())));
        }
        for &stage in self.state.route.iter().filter(|stage| **stage <= self.state.stage) {
            let judged = self.latest(Step::GateEvaluated, stage).and_then(Entry::judged);
            cautions.extend(judged.into_iter().flat_map(|gate| gate.cautions).map(|cause| (Some(stage), cause)));
        }
        Ok(cautions)
    }

    /// Whether the last attempt at `stage` failed its gate. After Acceptance, the run goes on all the same.
    pub(crate) fn has_failed(&self, stage: Stage) -> bool {
        self.latest(Step::GateEvaluated, stage).is_some_and(|gate| gate.output["outcome"]["verdict"] == "failed")
    }
}

fn typed(sentence: String, known: &[Cause]) -> Cause {
    known.iter().find(|cause| cause.to_string() == sentence).cloned().unwrap_or(Cause::Stored(sentence))
}
