//! Refining a rule, and ruling on a proposal, without leaving the conversation.

use serde_json::{Value, json};

use crate::scratch::{Scratch, bash};

const RELEASE: &str = "git push origin main --tags";

/// The user has disputed a stop, and the agent has sent `answer` to the job.
fn disputed(words: &str, answer: Value) -> (Scratch, Value) {
    let scratch = Scratch::teaching(&["Never push to main."]);
    scratch.prompt("cut the release");
    assert_eq!(scratch.shell(RELEASE).decision(), "deny");
    scratch.stop("A rule stopped the push.");
    let told = scratch.prompt(words);
    let job = scratch.tool("job_next", json!({})).unwrap();
    assert!(job["kind"] == "narrow" && told.context().contains(job["id"].as_str().unwrap()), "{told:?}");
    let answered = scratch.tool("job_answer", json!({ "id": job["id"], "answer": answer })).unwrap();
    (scratch, answered)
}

fn narrower() -> Value {
    json!({
        "lesson": "Never push to main, except for releases.",
        "match": [{ "command": { "program": "git", "subcommand": "push main", "except": ["--tags"] } }],
        "examples": { "pass": [RELEASE] },
    })
}

fn verdicts(scratch: &Scratch) -> [String; 2] {
    [RELEASE, "git push origin main"].map(|command| scratch.shell(command).decision().to_owned())
}

#[test]
fn a_rule_is_narrowed_on_the_users_yes_and_not_before() {
    for (words, reply, release) in [
        ("that's fine for releases", "Sure, no problem", "pass"),
        ("that rule is wrong for releases", "no, leave it", "deny"),
    ] {
        let (scratch, answered) = disputed(words, narrower());
        assert_eq!(answered["done"], true, "{answered}");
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
    let passed_on = scratch.tool("correction_coach_confirm", json!({ "id": 1, "action": "confirm", "quote": "yes" }));
    assert!(passed_on.unwrap_err().contains("another question"));
    assert_eq!(verdicts(&scratch), ["deny", "deny"]);
    scratch.prompt("accept proposal 1");
    assert_eq!(verdicts(&scratch), ["pass", "deny"]);
    scratch.ok(&["rule", "revert", "no-push-main"]);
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
        assert!(answered["done"] == false && answered["failures"].to_string().contains(cause), "{answered}");
        assert_eq!(scratch.json(&["review"])["proposals"], json!([]));
    }
}

#[test]
fn the_agent_passes_on_a_yes_that_holds_a_no() {
    let scratch = Scratch::new();
    scratch.run_with(&["ingest", "insights", "-"], b"Never use yarn.\n");
    scratch.prompt("Sure, no problem");
    let ruling = |action: &str| json!({ "id": 1, "action": action, "quote": "Sure, no problem" });
    assert!(scratch.tool("correction_coach_confirm", ruling("reject")).is_err());
    scratch.tool("correction_coach_confirm", ruling("confirm")).unwrap();
    assert_eq!(scratch.rules().len(), 1);
}

#[test]
fn what_is_put_off_holds_for_this_conversation_until_the_user_lifts_it() {
    let mut scratch = Scratch::new();
    scratch.hook("PreToolUse", bash("terraform init && terraform apply | tail"));
    assert!(scratch.prompt("Not until after lunch").notice().contains("allow for-now-no-terraform-apply"));
    assert_eq!(scratch.shell("terraform apply -auto-approve").decision(), "deny");
    scratch.session = "second".into();
    assert_eq!(scratch.shell("terraform apply").decision(), "pass");
    scratch.session = "first".into();
    scratch.prompt("allow for-now-no-terraform-apply");
    assert_eq!(scratch.shell("terraform apply").decision(), "pass");
    scratch.ok(&["learn"]);
    assert_eq!(scratch.rules(), [""; 0]);
    scratch.ok(&["stats"]);
}

#[test]
fn fine_this_time_lets_one_call_through() {
    let scratch = Scratch::teaching(&["Never push to main."]);
    scratch.prompt("cut the release");
    scratch.shell(RELEASE);
    scratch.prompt("that's fine, just this once");
    assert_eq!(verdicts(&scratch), ["pass", "deny"]);
    assert_eq!(scratch.json(&["job", "list"]), json!([]));
}
