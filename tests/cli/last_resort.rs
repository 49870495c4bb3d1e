//! A hook that crashes or runs past its deadline lets the call through, logs the fault, and tells the user once.

use std::io::Write;
use std::process::{Child, Stdio};

use serde_json::json;

use crate::scratch::{Answer, Scratch, bash, eventually};

/// More than a pipe holds.
const PADDING_BYTES: usize = 2 << 20;

/// A hook that has been sent a call which a rule blocks, and that waits for the end of its input.
fn waiting_hook(scratch: &Scratch) -> Child {
    let mut payload = bash("npm i");
    payload["hook_event_name"] = "PreToolUse".into();
    payload["session_id"] = json!(scratch.session);
    payload["cwd"] = json!(scratch.cwd);
    let mut hook = scratch
        .command(scratch.binary.to_str().unwrap())
        .args(["hook", "claude-code"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // This write cannot end before the hook reads, and the hook installs its handlers before it reads.
    let padded = payload.to_string() + &" ".repeat(PADDING_BYTES);
    hook.stdin.as_mut().unwrap().write_all(padded.as_bytes()).unwrap();
    hook
}

/// The hook's input stays open until the hook has ended, so it can never have judged the call.
#[track_caller]
fn answer_without_more_input(mut hook: Child) -> Answer {
    eventually(|| hook.try_wait().unwrap().is_some());
    Answer::of(hook.wait_with_output().unwrap().into())
}

#[cfg(unix)]
fn answer_after(signal: libc::c_int, scratch: &Scratch) -> Answer {
    let hook = waiting_hook(scratch);
    // SAFETY: `kill` has no preconditions. The child has not been waited for, so the id is still its own.
    assert_eq!(unsafe { libc::kill(hook.id().try_into().unwrap(), signal) }, 0);
    answer_without_more_input(hook)
}

fn times_logged(scratch: &Scratch, cause: &str) -> usize {
    scratch.read(scratch.home.join(".twiceshy/faults.log")).lines().filter(|line| line.ends_with(cause)).count()
}

#[track_caller]
fn assert_tells_the_user_and_stops_nothing(answer: &Answer, scratch: &Scratch, cause: &str) {
    let log = scratch.home.join(".twiceshy").join("faults.log");
    let notice = format!("twiceshy checked nothing this time, because {cause}. See {}.", log.display());
    assert_eq!(answer.0, json!({ "systemMessage": notice }));
}

#[cfg(unix)]
fn check(signal: libc::c_int, cause: &str) {
    let scratch = Scratch::teaching(&["Never use npm."]);
    assert_tells_the_user_and_stops_nothing(&answer_after(signal, &scratch), &scratch, cause);
    assert_eq!(times_logged(&scratch, cause), 1);

    let second = answer_after(signal, &scratch);
    assert!(second.0.is_null(), "{second:?}");
    assert_eq!(times_logged(&scratch, cause), 2);

    let undisturbed = Answer::of(waiting_hook(&scratch).wait_with_output().unwrap().into());
    assert_eq!(undisturbed.decision(), "deny");
}

#[test]
#[cfg(unix)]
fn a_segmentation_fault_lets_the_call_through() {
    check(libc::SIGSEGV, "it crashed");
}

#[test]
#[cfg(unix)]
fn a_bus_error_lets_the_call_through() {
    check(libc::SIGBUS, "it crashed");
}

#[test]
#[cfg(unix)]
fn an_abort_lets_the_call_through() {
    check(libc::SIGABRT, "it crashed");
}

#[test]
#[cfg(unix)]
fn the_deadline_lets_the_call_through() {
    check(libc::SIGALRM, "it took too long");
}

#[test]
fn a_hook_whose_input_never_ends_gives_way_by_itself() {
    let scratch = Scratch::teaching(&["Never use npm."]);
    let answer = answer_without_more_input(waiting_hook(&scratch));
    assert_tells_the_user_and_stops_nothing(&answer, &scratch, "it took too long");
    assert_eq!(times_logged(&scratch, "it took too long"), 1);
}
