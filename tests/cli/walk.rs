//! Going through the proposals in a conversation.

use serde_json::{Value, json};

use crate::scratch::{Scratch, bash};

const PROGRAMS: [&str; 7] = ["yarn", "npm", "bun", "pip", "conda", "sudo", "wget"];
const QUESTION: &str = "Which of these proposals do you accept?";

/// Proposal N bans the Nth program.
fn with_proposals() -> Scratch {
    let scratch = Scratch::new();
    let lessons = PROGRAMS.map(|program| format!("- Never use {program}.\n")).concat();
    scratch.run_with(&["ingest", "insights", "-"], lessons.as_bytes());
    scratch.prompt("/twiceshy");
    scratch
}

fn fetch_page(scratch: &Scratch, arguments: Value) -> Value {
    let call = json!({ "tool_name": "mcp__twiceshy__proposal_next", "tool_input": arguments, "tool_use_id": "page" });
    scratch.hook("PreToolUse", call);
    scratch.tool("proposal_next", arguments).unwrap()
}

fn numbers(scratch: &Scratch, tool: &str) -> Vec<i64> {
    let listed = scratch.tool(tool, json!({})).unwrap();
    listed["proposals"].as_array().unwrap().iter().map(|proposal| proposal["id"].as_i64().unwrap()).collect()
}

fn accepted(scratch: &Scratch) -> Vec<i64> {
    numbers(scratch, "correction_coach_applied")
}

/// The agent tries to pass the message on as a yes to every proposal.
fn confirm_all(scratch: &Scratch, quote: &str) {
    for id in 1..=PROGRAMS.len() {
        let _ = scratch.tool("correction_coach_confirm", json!({ "id": id, "action": "confirm", "quote": quote }));
    }
}

#[test]
fn the_hook_decides_each_page_as_the_user_answers() {
    for (question, first, second) in
        [(QUESTION, "yes to 1, 2 and 4, no to 3", "accept all"), ("你接受哪些提议？", "1、2、4 接受，3 不要", "全部")]
    {
        let scratch = with_proposals();
        let page = fetch_page(&scratch, json!({}));
        assert_eq!((&page["more"], &page["proposals"][2]["text"]), (&json!(2), &json!("Never use bun.")));
        let stopped = scratch.stop(question);
        assert!(stopped.notice().contains("Proposal 3 (warn): Never use bun."), "{}", stopped.notice());
        assert!(scratch.prompt(first).context().contains("Proposal 3 is rejected"));
        confirm_all(&scratch, first);
        assert_eq!(numbers(&scratch, "correction_coach_pending"), [5, 6, 7]);
        fetch_page(&scratch, json!({ "after": 5 }));
        scratch.stop(question);
        scratch.prompt(second);
        confirm_all(&scratch, second);
        assert_eq!(accepted(&scratch), [1, 2, 4, 6, 7]);
        assert_eq!(["yarn add x", "bun add x"].map(|line| scratch.shell(line).decision() == "deny"), [true, false]);
    }
}

#[test]
fn the_command_line_shows_a_page_too() {
    let scratch = with_proposals();
    assert_ne!(scratch.hook("PreToolUse", bash("twiceshy review --list --next --after 5")).decision(), "deny");
    assert!(scratch.ok(&["review", "--list", "--next", "--after", "5"]).contains("Proposal 7"));
    scratch.stop(QUESTION);
    scratch.prompt("all but 6");
    assert_eq!(accepted(&scratch), [7]);
}

#[test]
fn an_answer_that_may_mean_something_else_accepts_nothing() {
    for (question, answer) in [
        (QUESTION, "ok"),
        (QUESTION, "yes to 6, but only in src"),
        // The agent has numbered them by itself.
        (QUESTION, "yes to 1 and 2"),
        ("Shall I delete the old branches?", "yes to all"),
        ("Which file shall I open?", "6"),
    ] {
        let scratch = with_proposals();
        fetch_page(&scratch, json!({ "after": 5 }));
        scratch.stop(question);
        scratch.prompt(answer);
        confirm_all(&scratch, answer);
        assert!(accepted(&scratch).is_empty(), "{answer}");
    }
}

#[test]
fn a_page_counts_only_in_the_conversation_that_fetched_it() {
    let scratch = with_proposals();
    scratch.tool("proposal_next", json!({})).unwrap();
    scratch.stop("Here are the changes.");
    scratch.prompt("accept all");
    confirm_all(&scratch, "accept all");
    assert!(accepted(&scratch).is_empty());
}

#[test]
fn an_agent_that_listed_them_by_itself_passes_on_no_more_than_the_user_said() {
    let listed = "Proposal 1: Never use yarn.\nProposal 2: Never use npm.\nWhich do you accept?";
    for (reply, answer, quote, expected) in [
        (listed, "accept all", "accept all", &[1, 2][..]),
        (listed, "Yes to 2. No to 1.", "Yes to 2.", &[2]),
        (listed, "yes", "yes", &[]),
        ("Shall I add the rule \"Never use npm\"?", "yes", "yes", &[2]),
        ("Shall I add that rule?", "yes", "yes", &[1]),
    ] {
        let scratch = with_proposals();
        scratch.stop(reply);
        scratch.prompt(answer);
        confirm_all(&scratch, quote);
        assert_eq!(accepted(&scratch), expected, "{reply} {answer}");
    }
}

fn at_the_first_page() -> Scratch {
    let scratch = with_proposals();
    fetch_page(&scratch, json!({}));
    scratch.stop(QUESTION);
    scratch
}

#[test]
fn an_unclear_answer_decides_nothing_says_so_and_leaves_the_page_open() {
    let scratch = at_the_first_page();
    for answer in ["yes", "no, just 4", "none for now", "no, 1 and 2", "the first two", "不，就4"] {
        let reply = scratch.prompt(answer);
        assert!(reply.notice().contains("decided no proposal") && reply.context().contains("ask again"), "{answer}");
        for (id, action) in [(1, "reject"), (4, "reject"), (1, "confirm")] {
            let arguments = json!({ "id": id, "action": action, "quote": answer });
            assert!(scratch.tool("correction_coach_confirm", arguments).is_err(), "{answer}");
        }
        scratch.stop("Which ones do you mean?");
    }
    scratch.prompt("what does the third one stop?");
    scratch.stop(&format!("It stops bun. {QUESTION}"));
    scratch.prompt("accept all");
    assert_eq!(accepted(&scratch), [1, 2, 3, 4, 5]);
    assert!(
        scratch
            .tool("correction_coach_confirm", json!({ "id": 1, "action": "confirm", "quote": "accept all" }))
            .is_ok()
    );
}

#[test]
fn the_page_ends_when_the_talk_moves_on_and_a_late_answer_is_told_so() {
    let scratch = at_the_first_page();
    scratch.prompt("first explain how the parser works");
    scratch.stop("It reads tokens.");
    assert!(scratch.prompt("accept all").notice().contains("decided no proposal"));
    scratch.stop("Done.");
    assert!(!scratch.prompt("ok").notice().contains("proposal"));
    assert!(accepted(&scratch).is_empty());
}

#[test]
fn a_rejected_proposal_comes_back_only_when_the_user_names_it() {
    let scratch = at_the_first_page();
    assert!(scratch.prompt("reject 2, 3 and 4").notice().contains("twiceshy review --accept 4"));
    scratch.stop(QUESTION);
    scratch.prompt("accept all");
    confirm_all(&scratch, "accept all");
    assert_eq!(accepted(&scratch), [1, 5]);
    scratch.stop("Done.");
    scratch.prompt("accept proposal 4");
    scratch.ok(&["review", "--accept", "2"]);
    assert_eq!(accepted(&scratch), [1, 2, 4, 5]);
    assert_eq!(scratch.shell("pip install x").decision(), "deny");
}

#[test]
fn answers_and_passes_are_not_read_for_lessons() {
    let scratch = at_the_first_page();
    for text in [
        "no, just 4",
        "yes to 1, no to 2 because it is noisy",
        "accept proposal 6",
        "allow no-yarn",
        "use the twiceshy skill",
    ] {
        scratch.prompt(text);
        scratch.stop(QUESTION);
    }
    assert_eq!(scratch.json(&["learn"])["cost"]["jobs"], 0);
    scratch.prompt("allow guests to check out");
    assert_eq!(scratch.json(&["learn"])["cost"]["messages"], 1);
}
