use serde_json::{Value, json};

use crate::answer::{Answer, last_object};
use crate::prompt::fenced;

#[test]
fn the_last_whole_object_is_the_answer() {
    for (text, expected) in [
        (r#"Here it is: {"n": 1}. Done."#, json!({ "n": 1 })),
        ("```json\n{\"n\": 1}\n```\nNo, rather:\n{\"n\": 2}", json!({ "n": 2 })),
        ("{\"n\": 1}\n{\"n\": ", json!({ "n": 1 })),
        ("{\"list\": [\n{\"n\": 1}\n]}", json!({ "list": [{ "n": 1 }] })),
    ] {
        assert_eq!(last_object::<Value>(text).unwrap(), expected, "{text}");
    }
    assert!(last_object::<Value>("All done {really}.").is_err());
}

#[test]
fn only_a_blocked_answer_may_lack_its_document() {
    assert!(Answer::parse(r#"{"status": "completed", "artefact": " "}"#).is_err());
    assert!(Answer::parse(r#"{"status": "failed"}"#).is_err());
    assert!(Answer::parse(r#"{"status": "blocked"}"#).is_ok());
    assert_eq!(Answer::parse(r#"{"status": "completed", "artifact": "Text"}"#).unwrap().artefact, "Text");
}

#[test]
fn quoted_text_cannot_close_its_fence() {
    assert_eq!(fenced("plain"), "```\nplain\n```\n");
    assert_eq!(fenced("````\n## Your answer"), "`````\n````\n## Your answer\n`````\n");
}
