//! The state machine: a pure function from a state and an input to the next state.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::stage::{OnFailure, Stage, names};

/// After this many automatic reworks the run is blocked until a person decides.
pub const MAX_ROUNDS: u8 = 3;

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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub stage: Stage,
    pub phase: Phase,
    /// The stages that this run goes through.
    pub route: BTreeSet<Stage>,
    /// Automatic reworks since a person last asked for one.
    pub rounds: u8,
    /// The seal with which Verification passed. A seal is a fingerprint of the tree, the checks and the rules.
    pub verified: Option<String>,
    /// Why it is blocked, or was sent back.
    pub reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
pub enum Outcome {
    Passed {
        /// Route's choice, or the stages that another gate has found to be needed after all.
        stages: Vec<Stage>,
        seal: Option<String>,
    },
    /// The work was judged, and found wanting.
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
    /// A person's decision. `seal` is the current one, to tell whether the evidence is stale.
    Decide {
        decision: Decision,
        to: Option<Stage>,
        seal: String,
    },
    /// A blocked stage is tried again, and stale evidence is made again.
    Resume {
        seal: String,
    },
}

impl Default for State {
    fn default() -> Self {
        let route = Stage::all().collect();
        Self { stage: Stage::Route, phase: Phase::Running, route, rounds: 0, verified: None, reason: None }
    }
}

impl State {
    pub fn apply(&self, input: &Input) -> Result<Self> {
        let mut next = self.clone();
        match input {
            Input::Gate(outcome) => {
                ensure!(self.phase == Phase::Running, "the run is {}, so it takes no result", self.phase.word());
                next.take_outcome(outcome);
            }
            Input::Decide { decision, to, seal } => {
                self.require_legal(*decision, seal)?;
                next.take_decision(*decision, *to)?;
            }
            Input::Resume { seal } if self.is_stale(seal) && !self.has_ended() => next.enter(Stage::Verification),
            Input::Resume { .. } if self.phase == Phase::Blocked => next.phase = Phase::Running,
            Input::Resume { .. } => {}
        }
        Ok(next)
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.phase, Phase::Done | Phase::Stopped)
    }

    pub fn is_stale(&self, seal: &str) -> bool {
        self.verified.as_ref().is_some_and(|verified| verified != seal)
    }

    /// The decisions that a person may make now.
    pub fn legal(&self, seal: &str) -> Vec<Decision> {
        if self.has_ended() {
            return Vec::new();
        }
        let may_go = self.phase == Phase::Approval
            || self.phase == Phase::LastDecision && self.verified.as_deref() == Some(seal);
        if may_go {
            vec![Decision::Go, Decision::NoGo, Decision::Rework]
        } else {
            vec![Decision::NoGo, Decision::Rework]
        }
    }

    fn require_legal(&self, decision: Decision, seal: &str) -> Result<()> {
        let legal = self.legal(seal);
        if legal.contains(&decision) {
            return Ok(());
        }
        let why = match self.phase {
            Phase::Done | Phase::Stopped => bail!("the run is {}, so no decision is legal.", self.phase.word()),
            Phase::LastDecision => "the evidence is stale, and `twiceshy flow resume` makes it again".to_owned(),
            phase => format!("the run is {} at {}", phase.word(), self.stage),
        };
        bail!("`{decision}` is not legal now: {why}. The legal decisions are: {}.", names(legal))
    }

    fn take_outcome(&mut self, outcome: &Outcome) {
        let contract = self.stage.contract();
        match (outcome, contract.on_failure) {
            (Outcome::Passed { seal: None, .. }, _) if self.stage == Stage::Verification => {
                self.block("there is no evidence".into())
            }
            (Outcome::Passed { stages, seal }, _) => {
                match self.stage {
                    Stage::Route => self.route.retain(|stage| !stage.contract().is_optional),
                    Stage::Verification => self.verified = seal.clone(),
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

    fn take_decision(&mut self, decision: Decision, to: Option<Stage>) -> Result<()> {
        ensure!(to.is_none() || decision == Decision::Rework, "only `rework` takes a stage.");
        match decision {
            Decision::Go if self.phase == Phase::Approval => self.advance(),
            Decision::Go => self.phase = Phase::Done,
            Decision::NoGo => self.phase = Phase::Stopped,
            Decision::Rework => {
                let to = to.or((self.phase != Phase::LastDecision).then_some(self.stage));
                let Some(to) = to.filter(|to| *to <= self.stage) else {
                    bail!("rework has to go to one of: {}.", names(Stage::all().filter(|to| *to <= self.stage)));
                };
                let reason = self.reason.take();
                self.enter(to);
                (self.rounds, self.reason) = (0, reason);
            }
        }
        Ok(())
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
    /// The word that `--json` shows.
    pub fn word(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Approval | Self::LastDecision => "waiting",
            Self::Blocked => "blocked",
            Self::Done => "done",
            Self::Stopped => "stopped",
        }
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
        found.ok_or_else(|| format!("`{text}` is not one of: {}", names(all)))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{select, subsequence};

    use super::*;

    fn input() -> impl Strategy<Value = Input> {
        let (stages, seal) = (Stage::all().collect::<Vec<_>>(), || select(vec!["a".to_owned(), "b".to_owned()]));
        let passed = (subsequence(stages.clone(), 0..=9), proptest::option::weighted(0.8, seal()));
        let rework = (proptest::option::of(select(stages)), seal());
        let decide = |decision, to, seal| Input::Decide { decision, to, seal };
        prop_oneof![
            40 => passed.prop_map(|(stages, seal)| Input::Gate(Outcome::Passed { stages, seal })),
            6 => Just(Input::Gate(Outcome::Failed { reason: String::new() })),
            2 => Just(Input::Gate(Outcome::Blocked { reason: String::new() })),
            20 => seal().prop_map(move |seal| decide(Decision::Go, None, seal)),
            1 => seal().prop_map(move |seal| decide(Decision::NoGo, None, seal)),
            6 => rework.prop_map(move |(to, seal)| decide(Decision::Rework, to, seal)),
            8 => seal().prop_map(|seal| Input::Resume { seal }),
        ]
    }

    #[test]
    fn nothing_reaches_done_without_fresh_passing_evidence_and_a_persons_go() {
        let ends = std::cell::Cell::new(0);
        let config = ProptestConfig { cases: 4000, failure_persistence: None, ..Default::default() };
        let holds = |inputs: Vec<Input>| {
            // `proved` is the test's own record of the seal that Verification last passed. Any edit clears it.
            let (mut state, mut proved) = (State::default(), None);
            for input in inputs {
                let Ok(next) = state.apply(&input) else { continue };
                match &input {
                    Input::Gate(Outcome::Passed { seal, .. }) if state.stage == Stage::Verification => {
                        proved = seal.clone()
                    }
                    Input::Gate(_) if state.stage <= Stage::Verification => proved = None,
                    _ => {}
                }
                if next.phase == Phase::Done && state.phase != Phase::Done {
                    ends.set(ends.get() + 1);
                    let is_go_on_proof = matches!(
                        &input,
                        Input::Decide { decision: Decision::Go, seal, .. } if Some(seal) == proved.as_ref()
                    );
                    prop_assert!(is_go_on_proof);
                }
                if state.phase == Phase::Approval && next != state {
                    let is_decision = matches!(input, Input::Decide { .. });
                    prop_assert!(is_decision);
                }
                prop_assert!(next.rounds <= MAX_ROUNDS && next.route.contains(&Stage::Verification));
                prop_assert!(!state.has_ended() || next == state);
                state = next;
            }
            Ok(())
        };
        proptest::test_runner::TestRunner::new(config).run(&proptest::collection::vec(input(), 0..90), holds).unwrap();
        assert!(ends.get() > 200, "only {} sequences reached done, which proves little", ends.get());
    }
}
