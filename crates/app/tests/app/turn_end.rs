//! What sends the agent back at the end of a turn.

use twiceshy_core::event::EventKind;

use crate::scratch::Scratch;

#[test]
fn an_unmet_obligation_sends_the_agent_back_once_and_then_tells_the_user() {
    let scratch = Scratch::teaching(&["Run the tests before finishing."]);
    scratch.prompt("what does a.ts do?");
    assert!(scratch.stop("It adds.").is_silent());
    scratch.prompt("fix a.ts");
    scratch.agent_writes("a.ts", "a");
    assert_eq!(scratch.stop("Done.").decision(), "send back");
    let second = scratch.stop("Done.");
    assert!(second.decision() == "pass" && second.notice().contains("test-before-finish"), "{second:?}");
}

#[test]
fn a_reply_rule_reads_the_final_message() {
    let scratch = Scratch::teaching(&["Never say \"You're absolutely right\"."]);
    assert_eq!(
        scratch.event(EventKind::Stop { reply: "You're absolutely right!".into(), again: true }).decision(),
        "pass"
    );
    assert_eq!(scratch.stop("You're absolutely right!").decision(), "send back");
}
