//! From a reply to what the hook prints.

use serde_json::Value;
use twiceshy_core::event::{Intervention, Reply};

use crate::captures::{self, Captures};

const REASON: &str = "Never use npm.";

fn answer_to(captures: &Captures, payload: &str, decision: Intervention) -> Value {
    let reply = Reply { intervention: Some(decision), notices: vec!["A notice.".into()], ..Reply::default() };
    let event = captures.decode(&captures.payload(payload));
    serde_json::from_str(&captures.adapter().encode(event.as_ref(), &reply)).unwrap()
}

#[test]
fn a_denial_has_exactly_the_clients_form() {
    for captures in captures::ALL {
        let answer = answer_to(captures, captures.shell_call, Intervention::Deny(REASON.into()));
        assert_eq!(answer.as_object().unwrap().keys().collect::<Vec<_>>(), captures.denial_keys);
        assert_eq!(answer.pointer(captures.denial_reason).unwrap(), REASON, "{}", captures.agent);
    }
}

#[test]
fn a_question_for_the_user_carries_its_reason_where_a_denial_does() {
    for captures in captures::ALL {
        let answer = answer_to(captures, captures.edit, Intervention::Ask(REASON.into()));
        assert_eq!(answer.pointer(captures.denial_reason).unwrap(), REASON, "{}", captures.agent);
        if captures.adapter().abilities().asks {
            assert!(answer.to_string().contains("\"ask\""), "{answer}");
        }
    }
}

#[test]
fn sending_the_agent_back_gives_the_reason() {
    for captures in captures::ALL {
        let answer = answer_to(captures, captures.stop, Intervention::SendBack(REASON.into()));
        assert_eq!(answer["reason"], REASON, "{}", captures.agent);
    }
}

#[test]
fn an_empty_reply_prints_nothing() {
    for captures in captures::ALL {
        for event in captures.all_payloads().iter().map(|payload| captures.decode(payload)) {
            assert_eq!(captures.adapter().encode(event.as_ref(), &Reply::default()), "", "{}", captures.agent);
        }
    }
}

#[test]
fn a_notice_about_an_unreadable_payload_stops_nothing() {
    for captures in captures::ALL {
        let answer = captures.adapter().encode(None, &Reply { notices: vec!["A fault.".into()], ..Reply::default() });
        assert!(answer.contains("A fault.") && !answer.contains("deny") && !answer.contains("block"), "{answer}");
    }
}
