//! Teaches every lesson as it was typed, then sends each call to the hook with all of them in force.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::data::read_rows;
use super::tally::Count;
use crate::sandbox::{Sandbox, is_stopped};
use crate::targets::Targets;
use crate::tools;

/// The project folder that the recorded calls name.
const RECORDED_ROOT: &str = "/home/dev/app";

#[derive(Deserialize)]
struct Row {
    id: String,
    tool_name: String,
    tool_input: Value,
    expect: String,
}

pub(super) fn run(targets: &mut Targets) -> Result<()> {
    let data = tools::workspace().join("tests/data");
    let lessons: Vec<Value> = serde_json::from_slice(&std::fs::read(data.join("lessons.json"))?)?;
    let sandbox = Sandbox::new()?;
    for lesson in &lessons {
        sandbox.twiceshy(&["teach", lesson["text"].as_str().unwrap_or_default()])?;
    }
    println!("Calls under {} lessons", lessons.len());
    let (mut repeats, mut innocent) = (Count::default(), Count::default());
    for mut row in read_rows::<Row>(&data.join("calls.jsonl"))? {
        let is_repeat = row.expect == "stop";
        move_into(&sandbox, &mut row.tool_input);
        let stopped = hook_stops(&sandbox, &row)?;
        let count = if is_repeat { &mut repeats } else { &mut innocent };
        count.add(stopped);
        if stopped != is_repeat {
            println!("         {} should {}", row.id, row.expect);
        }
    }
    targets.check(repeats.hits * 100 >= repeats.rows * 97, format!("{repeats} repeats stopped (target 97%)"));
    targets.check(innocent.hits == 0, format!("{innocent} innocent calls stopped (target 0)"));
    Ok(())
}

/// Points a call's paths at the sandbox. Only a command's first line is changed, as the rest is text that it writes.
fn move_into(sandbox: &Sandbox, input: &mut Value) {
    for field in ["file_path", "command"] {
        if let Some(Value::String(text)) = input.get_mut(field) {
            let (line, rest) = text.split_at(text.find('\n').unwrap_or(text.len()));
            *text = line.replace(RECORDED_ROOT, &sandbox.project.to_string_lossy()) + rest;
        }
    }
}

/// The file that an edit changes exists only while the hook judges that edit.
fn hook_stops(sandbox: &Sandbox, row: &Row) -> Result<bool> {
    let edited = match (row.tool_input["file_path"].as_str(), row.tool_input["old_string"].as_str()) {
        (Some(path), Some(old)) => Some(sandbox.write(path, old)?),
        _ => None,
    };
    let call = json!({ "tool_name": row.tool_name, "tool_input": row.tool_input });
    let answer = sandbox.hook("PreToolUse", &row.id, call)?;
    if let Some(file) = edited {
        std::fs::remove_file(file)?;
    }
    Ok(is_stopped(&answer))
}
