//! Refining a rule, and ruling on a proposal, without leaving the conversation.

use serde_json::{Value, json};
use twiceshy_core::Mode;
use twiceshy_core::event::Call;
use twiceshy_learn::jobs::Answered;
use twiceshy_learn::jobs::JobKind;

use crate::scratch::Scratch;

const RELEASE: &str = "git push origin main --tags";

/// The user has disputed a stop, and the agent has sent `answer` to the job.
fn disputed(words: &str, answer: Value) -> (Scratch, Answered) {
    let scratch = Scratch::teaching(&["Never push to main."]);
    scratch.prompt("cut the release");
    assert_eq!(scratch.shell(RELEASE).decision(), "deny");
    scratch.stop("A rule stopped the push.");
    let told = scratch.prompt(words);
    let job = scratch.next_job().unwrap();
    assert!(job.kind == JobKind::Narrow && told.context().contains(&job.id), "{told:?}");
    let answered = scratch.app().answer_job(&job.id, &answer.to_string()).unwrap();
    (scratch, answered)
}

fn narrower() -> Value {
    json!({
        "lesson": "Never push to main, except for releases.",
        "match": [{ "command": { "program": "git", "subcommand": "push main", "except": ["--tags"] } }],
        "examples": { "pass": [RELEASE] },
    })
}

fn verdicts(scratch: &Scratch) -> [&'static str; 2] {
    [RELEASE, "git push origin main"].map(|command| scratch.shell(command).decision())
}

#[test]
fn a_rule_is_narrowed_on_the_users_yes_and_not_before() {
    for (words, reply, release) in [
        ("that's fine for releases", "Sure, no problem", "pass"),
        ("that rule is wrong for releases", "no, leave it", "deny"),
    ] {
        let (scratch, answered) = disputed(words, narrower());
        assert!(answered.done, "{:?}", answered.failures);
        assert_eq!(verdicts(&scratch), ["deny", "deny"]);
        let offer = scratch.stop("Shall I narrow the rule?");
        assert!(offer.notice().contains(&format!("would let through `{RELEASE}`")), "{offer:?}");
        scratch.prompt(reply);
        assert_eq!(verdicts(&scratch), [release, "deny"]);
        assert_eq!(scratch.rules(), ["no-push-main block"]);
    }
}

#[test]
fn a_yes_to_another_question_narrows_nothing() {
    let (scratch, _) = disputed("that's fine for releases", narrower());
    scratch.stop("Shall I also update the changelog?");
    scratch.prompt("yes");
    let passed_on = scratch.app().pass_on_answer(1, "yes", true);
    assert!(passed_on.unwrap_err().to_string().contains("another question"));
    assert_eq!(verdicts(&scratch), ["deny", "deny"]);
    scratch.prompt("accept proposal 1");
    assert_eq!(verdicts(&scratch), ["pass", "deny"]);
    scratch.app().undo("no-push-main", Mode::Apply).unwrap();
    assert_eq!(verdicts(&scratch), ["deny", "deny"]);
}

#[test]
fn a_narrowing_may_neither_widen_a_rule_nor_switch_it_off() {
    for (answer, cause) in [
        (json!({ "match": [{ "command": "git" }] }), "git"),
        (json!({ "match": [] }), "Only the user"),
        (json!({ "action": "passive" }), "lets nothing through"),
    ] {
        let (scratch, answered) = disputed("that's fine for releases", answer);
        assert!(!answered.done && answered.failures.concat().contains(cause), "{:?}", answered.failures);
        assert_eq!(scratch.pending_proposals(), 0);
    }
}

#[test]
fn what_is_put_off_holds_for_this_conversation_until_the_user_lifts_it() {
    let mut scratch = Scratch::new();
    scratch.attempt(Call::shell("terraform init && terraform apply | tail"));
    assert!(scratch.prompt("Not until after lunch").notice().contains("allow for-now-no-terraform-apply"));
    assert_eq!(scratch.shell("terraform apply -auto-approve").decision(), "deny");
    scratch.session = "second".into();
    assert_eq!(scratch.shell("terraform apply").decision(), "pass");
    scratch.session = "first".into();
    scratch.prompt("allow for-now-no-terraform-apply");
    assert_eq!(scratch.shell("terraform apply").decision(), "pass");
    scratch.learn();
    assert_eq!(scratch.rules(), [""; 0]);
    scratch.app().stats(false).unwrap();
}

#[test]
fn fine_this_time_lets_one_call_through() {
    let scratch = Scratch::teaching(&["Never push to main."]);
    scratch.prompt("cut the release");
    scratch.shell(RELEASE);
    scratch.prompt("that's fine, just this once");
    assert_eq!(verdicts(&scratch), ["pass", "deny"]);
    assert_eq!(scratch.open_jobs(), 0);
}
