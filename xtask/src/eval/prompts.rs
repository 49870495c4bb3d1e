//! Real messages typed at the prompt: which of them store something, and which draw a nudge.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::data::read_rows;
use super::messages::{Row, calls_named_in};
use super::tally::Tally;
use crate::sandbox::Sandbox;
use crate::targets::Targets;

const MAX_STORED: usize = 4;

pub(super) fn run(data: &Path, targets: &mut Targets) -> Result<()> {
    let rows: Vec<Row> = read_rows(&data.join("messages.jsonl"))?;
    println!("The same messages, typed at the prompt");
    let Reactions { stored, rules, ordinary } = typed(&rows, |_| Vec::new())?;
    targets.check(
        stored.hits() <= MAX_STORED,
        format!("{stored} that are no lesson store something (target {MAX_STORED})"),
    );
    targets.check(rules.percent() >= 60.0, format!("{rules} lessons draw a nudge or make a rule (target 60%)"));
    targets.check(ordinary.percent() <= 15.0, format!("{ordinary} ordinary messages do (target 15%)"));
    let Reactions { stored, rules, ordinary } = typed(&rows, calls_named_in)?;
    targets.check(
        stored.hits() <= MAX_STORED,
        format!("after a call that used what they name, {stored} store something (target {MAX_STORED})"),
    );
    println!("         and {rules} lessons and {ordinary} ordinary messages draw a nudge or make a rule");
    Ok(())
}

struct Reactions {
    /// Of the messages that are no lesson, those that store a rule or a fact.
    stored: Tally,
    /// Of the lessons, those that make a rule or a nudge, which asks the model to capture them.
    rules: Tally,
    /// Of the ordinary messages, those that make a rule or a nudge.
    ordinary: Tally,
}

/// Types each message in a conversation of its own, in which `calls` come before it.
fn typed(rows: &[Row], calls: fn(&str) -> Vec<Value>) -> Result<Reactions> {
    let [mut stored, mut rules, mut ordinary] = <[Tally; 3]>::default();
    let mut sandbox = Sandbox::new()?;
    for (number, row) in rows.iter().enumerate() {
        let session = number.to_string();
        for (id, call) in calls(&row.text).into_iter().enumerate() {
            let call = json!({ "tool_name": call["name"], "tool_input": call["input"], "tool_use_id": id.to_string() });
            sandbox.report_call(&session, call)?;
        }
        let answer = sandbox.hook("UserPromptSubmit", &session, json!({ "prompt": row.text }))?;
        let [has_rule, has_fact] =
            if answer["systemMessage"].is_string() { has_rule_and_fact(&sandbox)? } else { [false; 2] };
        let context = answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default();
        let is_noticed = has_rule || context.contains("correction_capture");
        match row.label.as_str() {
            "rule" => rules.add(number, is_noticed),
            "none" => ordinary.add(number, is_noticed),
            _ => {}
        }
        if row.label != "rule" {
            stored.add(number, has_rule || has_fact);
        }
        if has_rule || has_fact {
            if row.label != "rule" {
                println!("         line {} stores something", number + 1);
            }
            sandbox = Sandbox::new()?;
        }
    }
    ensure!(has_rule_and_fact(&sandbox)? == [false; 2], "a message stored something and did not tell the user");
    Ok(Reactions { stored, rules, ordinary })
}

/// Whether there is a rule, and whether there is a fact.
fn has_rule_and_fact(sandbox: &Sandbox) -> Result<[bool; 2]> {
    let has = |kind: &str| anyhow::Ok(sandbox.json(&[kind, "list", "--json"])?.to_string().contains("\"text\""));
    Ok([has("rule")?, has("memory")?])
}
