//! The state machine: a pure function from a state and an input to the next state.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use twiceshy_core::Error;

use crate::stage::{OnFailure, Stage};
use crate::text::comma_separated;

/// After this many automatic reworks the run is blocked until a person decides.
pub(crate) const MAX_ROUNDS: u8 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Running,
    /// The stage has passed its gate, and a person has to approve it.
    Approval,
    /// Every stage is through, and a person has to accept or reject the change.
    LastDecision,
    Blocked,
    Done,
    Stopped,
}

/// A phase as people and `--json` are told it. The two phases that wait for a decision are one state.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RunState {
    Running,
    Waiting,
    Blocked,
    Done,
    Stopped,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub stage: Stage,
    pub phase: Phase,
    /// The stages that this run goes through.
    pub route: BTreeSet<Stage>,
    /// Automatic reworks since a person last asked for one.
    pub rounds: u8,
    /// The fingerprint of the files, the checks and the broken rules when Verification passed.
    /// The evidence is stale once the current fingerprint differs.
    pub verified: Option<String>,
    /// Why the run is blocked, or was sent back.
    pub reason: Option<String>,
}

/// What a gate made of a stage's work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
pub enum Outcome {
    Passed {
        /// Route's choice, or the stages that another gate has found to be needed after all.
        stages: Vec<Stage>,
        /// Only a gate that ran the checks gives a fingerprint.
        #[serde(rename = "seal")]
        fingerprint: Option<String>,
    },
    /// The work was judged, and is not good enough.
    Failed { reason: String },
    /// There is nothing that could be judged.
    Blocked { reason: String },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decision {
    Go,
    NoGo,
    Rework,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Input {
    Gate(Outcome),
    /// A person's decision. `fingerprint` is the current one, to tell whether the evidence is stale.
    Decide {
        decision: Decision,
        to: Option<Stage>,
        #[serde(rename = "seal")]
        fingerprint: String,
    },
    /// Tries a blocked stage again, or goes back to Verification if the evidence is stale.
    Resume {
        #[serde(rename = "seal")]
        fingerprint: String,
    },
    /// Withdraws the last go from a change that has not landed.
    Reopen,
    SendBack(Setback),
}

/// A landing found that the approved change does not fit the branch as it is now.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setback {
    pub reason: String,
    /// The commit that the run builds on from now on.
    pub base: String,
    pub conflicts: Vec<String>,
    /// The two commits that the conflict markers name.
    pub sides: Vec<String>,
}

impl Default for State {
    fn default() -> Self {
        let route = Stage::all().collect();
        Self { stage: Stage::Route, phase: Phase::Running, route, rounds: 0, verified: None, reason: None }
    }
}

impl State {
    pub fn apply(&self, input: &Input) -> Result<Self, Error> {
        let mut next = self.clone();
        match input {
            Input::Gate(outcome) => {
                if self.phase != Phase::Running {
                    return Err(self.takes_no_result());
                }
                next.take_outcome(outcome);
            }
            Input::Decide { decision, to, fingerprint } => {
                self.require_legal(*decision, fingerprint)?;
                next.take_decision(*decision, *to)?;
            }
            Input::Resume { fingerprint } if self.is_stale(fingerprint) && !self.has_ended() => {
                next.enter(Stage::Verification)
            }
            Input::Resume { .. } if self.phase == Phase::Blocked => next.phase = Phase::Running,
            Input::Resume { .. } => {}
            Input::Reopen | Input::SendBack(_) if self.phase != Phase::Done => {
                return Err(Error::conflict("the run has not had its last go"));
            }
            Input::Reopen => next.phase = Phase::LastDecision,
            Input::SendBack(setback) => {
                next.enter(Stage::Implementation);
                (next.rounds, next.reason) = (0, Some(setback.reason.clone()));
            }
        }
        Ok(next)
    }

    pub fn has_ended(&self) -> bool {
        self.phase.run_state().has_ended()
    }

    pub(crate) fn takes_no_result(&self) -> Error {
        Error::conflict(format!("the run is {}, so it takes no result", self.phase.run_state()))
    }

    pub(crate) fn is_stale(&self, fingerprint: &str) -> bool {
        self.verified.as_ref().is_some_and(|verified| verified != fingerprint)
    }

    /// The decisions that a person may make now.
    pub(crate) fn legal(&self, fingerprint: &str) -> Vec<Decision> {
        if self.has_ended() {
            return Vec::new();
        }
        let may_go = self.phase == Phase::Approval
            || self.phase == Phase::LastDecision && self.verified.as_deref() == Some(fingerprint);
        if may_go {
            vec![Decision::Go, Decision::NoGo, Decision::Rework]
        } else {
            vec![Decision::NoGo, Decision::Rework]
        }
    }

    fn require_legal(&self, decision: Decision, fingerprint: &str) -> Result<(), Error> {
        let legal = self.legal(fingerprint);
        if legal.contains(&decision) {
            return Ok(());
        }
        let why = match self.phase {
            Phase::Done | Phase::Stopped => {
                return Err(Error::conflict(format!("the run is {}, so no decision is legal", self.phase.run_state())));
            }
            Phase::LastDecision => "the evidence is stale, and `twiceshy flow resume` makes it again".to_owned(),
            phase => format!("the run is {} at {}", phase.run_state(), self.stage),
        };
        let hint = format!("The legal decisions are: {}.", comma_separated(legal));
        Err(Error::conflict(format!("`{decision}` is not legal now: {why}")).hint(hint))
    }

    fn take_outcome(&mut self, outcome: &Outcome) {
        let contract = self.stage.contract();
        match (outcome, contract.on_failure) {
            (Outcome::Passed { fingerprint: None, .. }, _) if self.stage == Stage::Verification => {
                self.block("there is no evidence".into())
            }
            (Outcome::Passed { stages, fingerprint }, _) => {
                match self.stage {
                    Stage::Route => self.route.retain(|stage| !stage.contract().is_optional),
                    Stage::Verification => self.verified = fingerprint.clone(),
                    _ => {}
                }
                self.route.extend(stages);
                if contract.needs_approval {
                    (self.phase, self.reason) = (Phase::Approval, None)
                } else {
                    self.advance()
                }
            }
            (Outcome::Failed { .. }, OnFailure::Advise) => self.advance(),
            (Outcome::Failed { reason }, OnFailure::Rework(to)) if self.rounds < MAX_ROUNDS => {
                self.enter(to);
                (self.rounds, self.reason) = (self.rounds + 1, Some(reason.clone()));
            }
            (Outcome::Failed { reason }, OnFailure::Rework(_)) => {
                self.block(format!("after {MAX_ROUNDS} rounds of rework, {reason}"))
            }
            (Outcome::Failed { reason } | Outcome::Blocked { reason }, _) => self.block(reason.clone()),
        }
    }

    fn take_decision(&mut self, decision: Decision, to: Option<Stage>) -> Result<(), Error> {
        if to.is_some() && decision != Decision::Rework {
            return Err(Error::invalid("only `rework` takes a stage"));
        }
        match decision {
            Decision::Go if self.phase == Phase::Approval => self.advance(),
            Decision::Go => self.phase = Phase::Done,
            Decision::NoGo => self.phase = Phase::Stopped,
            Decision::Rework => {
                let to = self.rework_target(to)?;
                let reason = self.reason.take();
                self.enter(to);
                (self.rounds, self.reason) = (0, reason);
            }
        }
        Ok(())
    }

    /// Rework repeats the current stage unless an earlier one is named. At the last decision, one has to be named.
    fn rework_target(&self, named: Option<Stage>) -> Result<Stage, Error> {
        match named {
            Some(stage) if stage <= self.stage => Ok(stage),
            None if self.phase != Phase::LastDecision => Ok(self.stage),
            _ => {
                let reached = Stage::all().filter(|stage| *stage <= self.stage);
                Err(Error::invalid(format!("rework has to go to one of: {}", comma_separated(reached))))
            }
        }
    }

    fn advance(&mut self) {
        match self.route.iter().find(|stage| **stage > self.stage) {
            Some(&stage) => self.enter(stage),
            None => (self.phase, self.reason) = (Phase::LastDecision, None),
        }
    }

    fn enter(&mut self, stage: Stage) {
        (self.stage, self.phase, self.reason) = (stage, Phase::Running, None);
        self.route.insert(stage);
        if stage <= Stage::Verification {
            self.verified = None;
        }
    }

    fn block(&mut self, reason: String) {
        (self.phase, self.reason) = (Phase::Blocked, Some(reason));
    }
}

impl Phase {
    pub fn run_state(self) -> RunState {
        match self {
            Self::Running => RunState::Running,
            Self::Approval | Self::LastDecision => RunState::Waiting,
            Self::Blocked => RunState::Blocked,
            Self::Done => RunState::Done,
            Self::Stopped => RunState::Stopped,
        }
    }
}

impl RunState {
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Done | Self::Stopped)
    }

    /// Whether the run cannot go on until a person acts.
    pub fn needs_a_person(self) -> bool {
        matches!(self, Self::Waiting | Self::Blocked)
    }
}

impl std::fmt::Display for RunState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Running => "running",
            Self::Waiting => "waiting",
            Self::Blocked => "blocked",
            Self::Done => "done",
            Self::Stopped => "stopped",
        })
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Passed { .. } => write!(f, "passed"),
            Self::Failed { reason } => write!(f, "failed: {reason}"),
            Self::Blocked { reason } => write!(f, "blocked: {reason}"),
        }
    }
}

impl std::fmt::Display for Decision {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Go => "go",
            Self::NoGo => "no-go",
            Self::Rework => "rework",
        })
    }
}

impl std::str::FromStr for Decision {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let all = [Self::Go, Self::NoGo, Self::Rework];
        let found = all.into_iter().find(|decision| decision.to_string().eq_ignore_ascii_case(text));
        found.ok_or_else(|| format!("`{text}` is not one of: {}", comma_separated(all)))
    }
}
