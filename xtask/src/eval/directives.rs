//! Real lines of instruction files, each adopted under its own heading with no model.

use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::data::read_rows;
use crate::sandbox::{Sandbox, bash, is_stopped, items};
use crate::targets::Targets;

#[derive(Deserialize)]
struct Row {
    heading: Option<String>,
    lead_in: Option<String>,
    text: String,
    enforceable: String,
    partial: bool,
}

pub(super) fn run(data: &Path, targets: &mut Targets) -> Result<()> {
    let rows: Vec<Row> = read_rows(&data.join("directives.jsonl"))?;
    println!("{} real instruction lines", rows.len());
    let (mut wanted, mut held, mut partial, mut wrong) = (0, 0, 0, 0);
    for row in &rows {
        let sandbox = Sandbox::new()?;
        let file = format!(
            "## {}\n\n{}\n- {}\n",
            row.heading.as_deref().unwrap_or("Notes"),
            row.lead_in.as_deref().unwrap_or(""),
            row.text
        );
        sandbox.write("CLAUDE.md", &file)?;
        let adopted = sandbox.json(&["adopt", "CLAUDE.md", "--yes", "--json"])?;
        let lines = items(&adopted["lines"]).iter();
        let stopping: Vec<&Value> =
            lines.flat_map(|line| items(&line["rules"]).iter()).filter(|rule| rule["action"] != "suggest").collect();
        let is_wanted = row.enforceable != "no" && !row.partial;
        wanted += usize::from(is_wanted);
        let Some(rule) = stopping.first() else { continue };
        let (stop, pass) = (&rule["examples"]["stop"][0], &rule["examples"]["pass"][0]);
        let examples_hold = stops(&sandbox, "a", stop)? && !pass.is_null() && !stops(&sandbox, "b", pass)?;
        held += usize::from(is_wanted && examples_hold);
        partial += usize::from(row.partial);
        wrong += usize::from(row.enforceable == "no");
        println!(
            "         [{}{}] {:.90}\n           stops {stop}\n           passes {pass}",
            row.enforceable,
            if row.partial { ", in part" } else { "" },
            row.text
        );
    }
    targets.check(
        held >= 8,
        format!("{held} of {wanted} fully enforceable lines held (target 8), and {partial} partly enforceable ones"),
    );
    targets.check(wrong == 0, format!("{wrong} stopping rules from lines that cannot be enforced"));
    Ok(())
}

/// Plays a rule's example through the hook.
fn stops(sandbox: &Sandbox, session: &str, example: &Value) -> Result<bool> {
    for step in items(&example["after"]) {
        sandbox.hook("PostToolUse", session, call(sandbox, step)?)?;
    }
    Ok(match example.get("reply") {
        Some(reply) => {
            sandbox.hook("Stop", session, json!({ "last_assistant_message": reply }))?["decision"] == "block"
        }
        None => is_stopped(&sandbox.hook("PreToolUse", session, call(sandbox, example)?)?),
    })
}

/// The hook event's fields for an example. The file that the example edits is created first.
fn call(sandbox: &Sandbox, example: &Value) -> Result<Value> {
    let Some(path) = example["path"].as_str() else {
        return Ok(bash(example.as_str().or(example["command"].as_str()).unwrap_or_default()));
    };
    if let Some(was) = example["was"].as_str() {
        sandbox.write(path, was)?;
    }
    let content = example["content"].as_str().unwrap_or_default();
    Ok(json!({ "tool_name": "Write", "tool_input": { "file_path": sandbox.project.join(path), "content": content } }))
}
