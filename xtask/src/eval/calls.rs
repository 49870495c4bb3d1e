//! Teaches every lesson as it was typed, then sends each call to the hook with all of them in force.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Targets;
use crate::sandbox::{Sandbox, is_stopped};

const RECORDED_ROOT: &str = "/home/dev/app";

#[derive(Deserialize)]
struct Row {
    id: String,
    tool_name: String,
    tool_input: Value,
    expect: String,
}

pub(super) fn run(targets: &mut Targets) -> Result<()> {
    let data = crate::workspace().join("tests/data");
    let lessons: Vec<Value> = serde_json::from_slice(&std::fs::read(data.join("lessons.json"))?)?;
    let sandbox = Sandbox::new()?;
    for lesson in &lessons {
        sandbox.twiceshy(&["teach", lesson["text"].as_str().unwrap_or_default()])?;
    }
    println!("Calls under {} lessons", lessons.len());
    // Calls and stops, for repeats and for innocent calls.
    let (mut repeats, mut innocent) = ((0, 0), (0, 0));
    for mut row in super::rows::<Row>(&data.join("calls.jsonl"))? {
        // Only where a call acts is moved into the sandbox. Text that it writes stays as it is.
        let root = sandbox.project.to_string_lossy();
        for field in ["file_path", "command"] {
            if let Some(Value::String(text)) = row.tool_input.get_mut(field) {
                let (line, rest) = text.split_at(text.find('\n').unwrap_or(text.len()));
                *text = line.replace(RECORDED_ROOT, &root) + rest;
            }
        }
        let edited = row.tool_input["file_path"]
            .as_str()
            .zip(row.tool_input["old_string"].as_str())
            .map(|(path, old)| sandbox.write(path, old))
            .transpose()?;
        let stopped = is_stopped(&sandbox.hook(
            "PreToolUse",
            &row.id,
            json!({ "tool_name": row.tool_name, "tool_input": row.tool_input }),
        )?);
        edited.map(std::fs::remove_file).transpose()?;
        let tally = if row.expect == "stop" { &mut repeats } else { &mut innocent };
        *tally = (tally.0 + 1, tally.1 + usize::from(stopped));
        if stopped != (row.expect == "stop") {
            println!("         {} should {}", row.id, row.expect);
        }
    }
    targets.check(
        repeats.1 * 100 >= repeats.0 * 97,
        format!("{} of {} repeats stopped (target 97%)", repeats.1, repeats.0),
    );
    targets.check(innocent.1 == 0, format!("{} of {} innocent calls stopped (target 0)", innocent.1, innocent.0));
    Ok(())
}
