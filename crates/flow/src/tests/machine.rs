use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use crate::machine::{Decision, Input, MAX_ROUNDS, Outcome, Phase, State};
use crate::stage::Stage;

fn input() -> impl Strategy<Value = Input> {
    let (stages, fingerprint) = (Stage::all().collect::<Vec<_>>(), || select(vec!["a".to_owned(), "b".to_owned()]));
    let passed = (subsequence(stages.clone(), 0..=9), proptest::option::weighted(0.8, fingerprint()));
    let rework = (proptest::option::of(select(stages)), fingerprint());
    let decide = |decision, to, fingerprint| Input::Decide { decision, to, fingerprint };
    prop_oneof![
        40 => passed.prop_map(|(stages, fingerprint)| Input::Gate(Outcome::Passed { stages, fingerprint })),
        6 => Just(Input::Gate(Outcome::Failed { reason: String::new() })),
        2 => Just(Input::Gate(Outcome::Blocked { reason: String::new() })),
        20 => fingerprint().prop_map(move |fingerprint| decide(Decision::Go, None, fingerprint)),
        1 => fingerprint().prop_map(move |fingerprint| decide(Decision::NoGo, None, fingerprint)),
        6 => rework.prop_map(move |(to, fingerprint)| decide(Decision::Rework, to, fingerprint)),
        8 => fingerprint().prop_map(|fingerprint| Input::Resume { fingerprint }),
    ]
}

#[test]
fn nothing_reaches_done_without_fresh_passing_evidence_and_a_persons_go() {
    let ends = std::cell::Cell::new(0);
    let config = ProptestConfig { cases: 4000, failure_persistence: None, ..Default::default() };
    let holds = |inputs: Vec<Input>| {
        // `proved` is the test's own record of what Verification last passed. Any edit clears it.
        let (mut state, mut proved) = (State::default(), None);
        for input in inputs {
            let Ok(next) = state.apply(&input) else { continue };
            match &input {
                Input::Gate(Outcome::Passed { fingerprint, .. }) if state.stage == Stage::Verification => {
                    proved = fingerprint.clone()
                }
                Input::Gate(_) if state.stage <= Stage::Verification => proved = None,
                _ => {}
            }
            if next.phase == Phase::Done && state.phase != Phase::Done {
                ends.set(ends.get() + 1);
                let is_go_on_proof = matches!(
                    &input,
                    Input::Decide { decision: Decision::Go, fingerprint, .. } if Some(fingerprint) == proved.as_ref()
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

fn at(stage: Stage, phase: Phase) -> State {
    State { stage, phase, ..State::default() }
}

#[test]
fn a_failed_verification_is_reworked_three_times_and_then_blocks() {
    let failed = Input::Gate(Outcome::Failed { reason: "red".into() });
    let passed = Input::Gate(Outcome::Passed { stages: Vec::new(), fingerprint: None });
    let mut state = at(Stage::Verification, Phase::Running);
    for round in 1..=MAX_ROUNDS {
        state = state.apply(&failed).unwrap();
        assert_eq!((state.stage, state.rounds), (Stage::Implementation, round));
        state = state.apply(&passed).unwrap();
    }
    state = state.apply(&failed).unwrap();
    assert_eq!((state.phase, state.reason.as_deref()), (Phase::Blocked, Some("after 3 rounds of rework, red")));
}

#[test]
fn rework_never_goes_forward_and_needs_a_stage_at_the_last_decision() {
    let rework = |state: State, to| {
        let next = state.apply(&Input::Decide { decision: Decision::Rework, to, fingerprint: String::new() });
        next.ok().map(|next| next.stage)
    };
    assert_eq!(rework(at(Stage::TechnicalDesign, Phase::Approval), None), Some(Stage::TechnicalDesign));
    assert_eq!(rework(at(Stage::TechnicalDesign, Phase::Approval), Some(Stage::Implementation)), None);
    assert_eq!(rework(at(Stage::Acceptance, Phase::LastDecision), None), None);
    assert_eq!(rework(at(Stage::Acceptance, Phase::LastDecision), Some(Stage::Route)), Some(Stage::Route));
}
