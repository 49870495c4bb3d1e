//! Whole runs, with a shell command as the executor.

use serde_json::json;
use twiceshy_core::{Error, ErrorKind};
use twiceshy_store::team::TeamConfig;

use super::scratch::Scratch;
use crate::driver::Driver;
use crate::journal::Step;
use crate::machine::{Decision, Phase, RunState};
use crate::replay::replay;
use crate::run::{Order, Run};
use crate::skills::SkillLibrary;
use crate::stage::Stage;
use crate::status::{Need, StageState, Status};

const ANSWER: &str = r#"echo '{"status": "completed", "artefact": "Text", "stages": ["Implementation"]}'"#;

/// Drives a new run as far as it goes. Its check wants the file `sum`, and `arms` are cases of the stage's name.
fn run_with(scratch: &Scratch, arms: &str) -> Run {
    scratch.write(".twiceshy/config.toml", "[flow]\nchecks = [\"test -e sum\"]\n");
    TeamConfig::load(&scratch.project).unwrap().set_trusted(&scratch.project, true).unwrap();
    let command = format!("cat >/dev/null; case $TWICESHY_FLOW_STAGE in {arms} esac; {ANSWER}");
    let order =
        Order { request: "Add a sum.".into(), executor: "command".into(), command: Some(command), ..Order::default() };
    let mut run = Run::start(&scratch.project, order).unwrap();
    drive(&mut run);
    run
}

fn drive(run: &mut Run) {
    while run.state.phase == Phase::Running {
        Driver::new(run, &SkillLibrary::default(), |_| None).unwrap().attempt(&|_| {}).unwrap();
    }
}

fn executor_starts(run: &Run) -> usize {
    run.entries().iter().filter(|entry| entry.step == Step::ExecutorStarted).count()
}

#[test]
fn an_edit_after_verification_has_to_be_verified_before_go() {
    let scratch = Scratch::new();
    let mut run = run_with(&scratch, "Implementation) echo 1 > sum;;");
    let status = Status::of(&run).unwrap();
    assert_eq!((status.need, status.evidence[0].is_fresh), (Need::LastDecision, true));

    std::fs::write(status.worktree.join("sum"), "2\n").unwrap();
    let status = Status::of(&run).unwrap();
    assert_eq!((status.need, status.evidence[0].is_fresh), (Need::Reverifying, false));
    let refusal = Error::from(run.decide(Decision::Go, None).unwrap_err());
    assert_eq!(refusal.hint.as_deref(), Some("The legal decisions are: no-go, rework."));

    run.resume().unwrap();
    drive(&mut run);
    run.decide(Decision::Go, None).unwrap();
    let status = Status::of(&run).unwrap();
    assert!(status.next.contains("twiceshy flow land"));
    assert!(run.diff().unwrap().ends_with("+2\n"));
    assert_eq!(replay(&run).unwrap().differences, [""; 0]);

    std::fs::write(run.attempt_folder(1, Stage::Route).join("prompt.md"), "").unwrap();
    let differences = replay(&run).unwrap().differences;
    assert_eq!(differences, ["attempt 1, context built: attempts/01-Route/prompt.md is not as it was written"]);
}

#[test]
fn an_edit_by_a_stage_that_may_not_edit_is_undone() {
    let scratch = Scratch::new();
    let run = run_with(&scratch, "Route) echo 1 > sum;;");
    assert_eq!((run.state.stage, run.state.phase), (Stage::Route, Phase::Blocked));
    assert_eq!(run.diff().unwrap(), "");
}

#[test]
fn a_malformed_answer_is_asked_for_twice_more_and_a_failure_is_not() {
    let scratch = Scratch::new();
    let malformed = run_with(&scratch, "Route) echo Done.; exit 0;;");
    assert_eq!((malformed.state.phase, executor_starts(&malformed)), (Phase::Blocked, 3));
    let failed = run_with(&scratch, "Route) exit 1;;");
    assert_eq!((failed.state.phase, executor_starts(&failed)), (Phase::Blocked, 1));
}

#[test]
fn a_run_whose_worktree_is_gone_says_so_and_can_be_given_up() {
    let scratch = Scratch::new();
    let mut run = run_with(&scratch, "Route) exit 1;;");
    std::fs::remove_dir_all(run.worktree().folder).unwrap();
    let blocker = Status::of(&run).unwrap().blocker.unwrap();
    assert!(blocker.ends_with(" is gone. Put it back, or end the run with `twiceshy flow decide no-go`"), "{blocker}");
    run.decide(Decision::NoGo, None).unwrap();
    assert_eq!(Status::of(&run).unwrap().next, "Nothing.");
}

#[test]
fn a_run_is_found_by_the_start_of_its_id_and_has_one_writer() {
    let scratch = Scratch::new();
    let run = run_with(&scratch, "Route) exit 1;;");
    let kind = |result: anyhow::Result<Run>| result.err().map(|error| Error::from(error).kind);
    assert_eq!(Run::open(&scratch.project, Some("add-a-sum-")).unwrap().state, run.state);
    assert_eq!(kind(Run::open(&scratch.project, Some("other"))), Some(ErrorKind::NotFound));
    assert_eq!(kind(Run::acquire(&scratch.project, None)), Some(ErrorKind::Conflict));
}

#[test]
fn a_state_is_the_same_word_in_json_and_in_text() {
    let current = [RunState::Running, RunState::Waiting, RunState::Blocked, RunState::Done, RunState::Stopped];
    let mut states = vec![StageState::Passed, StageState::Skipped, StageState::Pending];
    states.extend(current.map(StageState::Current));
    let words = ["passed", "skipped", "pending", "running", "waiting", "blocked", "done", "stopped"];
    assert_eq!(json!(states), json!(words));
    assert_eq!(states.iter().map(ToString::to_string).collect::<Vec<_>>(), words);
}
