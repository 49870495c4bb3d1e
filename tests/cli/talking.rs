//! Ruling on a proposal without leaving the conversation.

use serde_json::json;

use crate::scratch::Scratch;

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
