//! Questions for a model, and what becomes of its answers.

use serde_json::{Value, json};
use twiceshy_core::rule::Rule;
use twiceshy_learn::jobs::Answered;

use crate::scratch::Scratch;

const SENTENCE: &str = "Keep terraform's destroy away from this project, whatever happens";

fn right() -> Value {
    json!({
        "id": "no-terraform-destroy",
        "lesson": "Keep terraform destroy away from this project.",
        "match": [{ "command": "terraform destroy" }],
        "examples": { "stop": ["terraform destroy"], "pass": ["terraform plan"] },
    })
}

/// With the id of the job that `teach` opened.
fn with_job() -> (Scratch, String) {
    let scratch = Scratch::teaching(&[SENTENCE]);
    let id = scratch.next_job().unwrap().id;
    (scratch, id)
}

fn answer(scratch: &Scratch, id: &str, text: &str) -> Answered {
    scratch.app().answer_job(id, text).unwrap()
}

/// Also those that are not in force.
fn all_rules(scratch: &Scratch) -> Vec<Rule> {
    scratch.app().rulebook().rules.into_iter().map(|listed| listed.source.rule).collect()
}

#[test]
fn a_job_is_mentioned_once_and_at_a_quiet_moment() {
    let (scratch, id) = with_job();
    let mentions = |text: &str| scratch.prompt(text).context().contains(&id);
    assert_eq!(["no, that's wrong", "add a login page", "and a logout page"].map(mentions), [false, true, false]);
}

#[test]
fn a_bad_answer_changes_nothing_and_is_told_why() {
    let with = |key: &str, value: Value| {
        let mut answer = right();
        answer[key] = value;
        answer.to_string()
    };
    for (text, cause) in [
        ("Sure, I'll do that!".to_owned(), "not the JSON object"),
        ("[]".to_owned(), "not the JSON object"),
        (right().to_string()[..60].to_owned(), "not the JSON object"),
        (with("lesson", json!("a".repeat(200_000))), "at most"),
        (with("matches", json!([])), "matches"),
        (with("match", json!([{ "text": { "regex": "(" } }])), "not valid"),
        (with("match", json!([{ "command": "terraform" }])), "`terraform plan`, which should pass"),
        (with("examples", json!({ "stop": ["tofu destroy"] })), "misses `tofu destroy`"),
        (with("supersedes", json!("no-npm")), "cannot supersede"),
        (with("memory", json!({ "fact": "The deploy key is at https://example.com/key." })), "more than the user did"),
        (
            json!({ "lesson": "Stop.", "match": [{ "command": "git" }], "examples": { "stop": ["git status"] } })
                .to_string(),
            "everyday",
        ),
    ] {
        let (scratch, id) = with_job();
        let before = all_rules(&scratch);
        let answered = answer(&scratch, &id, &text);
        assert!(!answered.done && answered.failures.concat().contains(cause), "{:?}", answered.failures);
        assert_eq!((all_rules(&scratch), scratch.facts()), (before, vec![]));
        assert_eq!(scratch.next_job().unwrap().input["failures"], json!(answered.failures));
    }
}

#[test]
fn a_job_has_three_tries() {
    let (scratch, id) = with_job();
    assert_eq!([(); 3].map(|()| answer(&scratch, &id, "no").tries_left), [2, 1, 0].map(Some));
    assert!(!answer(&scratch, &id, &right().to_string()).done);
    assert_eq!(scratch.actions(), ["suggest"]);
    assert!(scratch.app().answer_job("../../config", "").err().unwrap().to_string().contains("no open job"));
}

#[test]
fn a_correction_that_nobody_captured_waits_as_a_job() {
    let scratch = Scratch::new();
    scratch.shell("API_TOKEN=hunter22 terraform destroy");
    scratch.prompt("why on earth did you run terraform destroy?? that must never happen again");
    let job = scratch.next_job().unwrap();
    let input = job.input.to_string();
    assert!(input.contains("terraform destroy") && !input.contains("hunter22"), "{input}");
    assert!(answer(&scratch, &job.id, r#"{"lasting": false}"#).done);
    assert!(scratch.next_job().is_none() && scratch.rules().is_empty());
}
