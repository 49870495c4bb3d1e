//! A run's history as data, for a front end that words it itself.
//!
//! The journal has each gate's sentences, and all that the gate went by. So the gate is asked again for its causes. A
//! sentence that it would no longer say is passed on as it is stored.

use serde::Deserialize;

use crate::cause::Cause;
use crate::gate::{self, GateResult, Observed};
use crate::journal::{Entry, Step};
use crate::machine::{Input, Outcome, Phase, State};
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

impl Entry {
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
        let typed = |sentence: String| {
            known.iter().find(|cause| cause.to_string() == sentence).cloned().unwrap_or(Cause::Stored(sentence))
        };
        Some(Judged { cautions: cautions.into_iter().map(typed).collect(), outcome, causes })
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
