//! Replacing a fact, and getting it back.

use serde_json::json;

use crate::scratch::{Scratch, fields};

fn facts(scratch: &Scratch) -> Vec<String> {
    fields(&scratch.json(&["memory", "list"]), &["text"])
}

#[test]
fn the_agent_replaces_a_fact_that_the_user_has_outdated() {
    let scratch = Scratch::new();
    let (quote, fact) = ("Remember that Service B listens on port 81.", "Service B listens on port 81.");
    scratch.prompt("Remember that Service B listens on port 80.");
    assert!(scratch.prompt(quote).context().contains("`replaces`"));
    scratch.tool("memory_remember", json!({ "quote": quote, "fact": fact, "replaces": "service-b" })).unwrap();
    assert_eq!(facts(&scratch), [fact]);
}

#[test]
fn a_long_fact_is_restored_whole_by_a_short_command() {
    let scratch = Scratch::new();
    let long = format!("The runbook has these steps: {}.", ["drain the queue"; 42].join(", "));
    scratch.ok(&["memory", "add", &long, "--key", "runbook"]);
    let news = scratch.ok(&["memory", "add", "The runbook is gone.", "--key", "runbook"]);
    assert!(news.trim_end().ends_with("Undo: twiceshy memory restore runbook"), "{news}");
    scratch.ok(&["memory", "restore", "runbook"]);
    assert_eq!(facts(&scratch), [long]);

    scratch.ok(&["memory", "forget", "runbook"]);
    assert!(scratch.fails(&["memory", "restore", "runbook"]).contains("runbook"));
}
