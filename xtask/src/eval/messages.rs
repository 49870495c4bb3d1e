//! Real messages and real transcripts, through `learn`.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Targets;
use crate::sandbox::Sandbox;

/// The share of ordinary messages that a threshold may flag where it is chosen, with room for sources that differ.
const CHOSEN_FOR: f64 = 0.13;
const PROGRAMS: &str = "npm npx pnpm yarn bun node git gh go make mise docker curl grep sed cat python pip uv cargo vitest jest wrangler doppler vercel supabase";

#[derive(Deserialize)]
pub(super) struct Row {
    pub text: String,
    pub prev: Option<String>,
    pub label: String,
    source: String,
}

struct Scored<'a> {
    row: &'a Row,
    strength: f64,
    is_candidate: bool,
    blocks: bool,
}

pub(super) fn run(data: &Path, targets: &mut Targets) -> Result<()> {
    let rows: Vec<Row> = super::rows(&data.join("messages.jsonl"))?;
    println!("{} real messages", rows.len());
    let plain = learn(&rows, |_| Vec::new())?;
    let share = |all: &[&Scored], label: &str, flagged: &dyn Fn(&Scored) -> bool| {
        let own: Vec<_> = all.iter().filter(|scored| scored.row.label == label).collect();
        (own.iter().filter(|scored| flagged(scored)).count(), own.len())
    };
    let mut held_out = HashMap::new();
    for source in rows.iter().map(|row| &row.source).collect::<BTreeSet<_>>() {
        let (own, others): (Vec<&Scored>, Vec<&Scored>) = plain.iter().partition(|scored| scored.row.source == *source);
        let fits = |threshold: &f64| {
            let (flagged, all) = share(&others, "none", &|scored| scored.strength >= *threshold);
            flagged as f64 <= CHOSEN_FOR * all as f64
        };
        let threshold = (1..20).map(|halves| f64::from(halves) / 2.0).find(fits).unwrap_or(f64::INFINITY);
        let [rule, none] = ["rule", "none"].map(|label| share(&own, label, &|scored| scored.strength >= threshold));
        println!(
            "         without {source}: threshold {threshold}; there {} of {} rules, {} of {} none",
            rule.0, rule.1, none.0, none.1
        );
        held_out.insert(source, threshold);
    }
    let all: Vec<&Scored> = plain.iter().collect();
    type Flagging<'a> = &'a dyn Fn(&Scored) -> bool;
    let ways: [(&str, Flagging); 2] = [
        ("leaving out each source", &|scored| scored.strength >= held_out[&scored.row.source]),
        ("as shipped", &|scored| scored.is_candidate),
    ];
    for (way, flagged) in ways {
        let (rule, none) = (share(&all, "rule", flagged), share(&all, "none", flagged));
        targets.check(
            rule.0 * 100 >= rule.1 * 60,
            format!("{way}: {} of {} rule messages are candidates (target 60%)", rule.0, rule.1),
        );
        targets.check(
            none.0 * 100 <= none.1 * 15,
            format!("{way}: {} of {} ordinary messages are candidates (target 15%)", none.0, none.1),
        );
    }
    let primed = learn(&rows, calls_named_in)?;
    for (label, one_in) in [("none", 500), ("oneoff", 200)] {
        primed
            .iter()
            .filter(|scored| scored.blocks && scored.row.label == label)
            .for_each(|scored| println!("         blocks: {:.150?}", scored.row.text));
        let (blocking, all) = share(&primed.iter().collect::<Vec<_>>(), label, &|scored| scored.blocks);
        targets.check(blocking * one_in <= all, format!("{blocking} of {all} `{label}` messages block, after a call that used what they name (target 1 in {one_in})"));
    }
    Ok(())
}

/// The worst case for precision: the agent has just run every program and written every file that the message names.
pub(super) fn calls_named_in(text: &str) -> Vec<Value> {
    let words = text
        .split(|c: char| !c.is_ascii_graphic() || "`\"',;()@".contains(c))
        .map(|word| word.trim_end_matches(['.', '?', '!', ':']));
    let programs = words
        .clone()
        .filter(|word| PROGRAMS.split(' ').any(|program| program == *word))
        .map(|program| format!("{program} install"));
    let quoted =
        text.split('`').skip(1).step_by(2).filter(|code| !code.is_empty() && !code.contains('\n')).map(str::to_owned);
    let commands = programs
        .chain(quoted)
        .chain(["commit", "push"].iter().filter(|verb| text.contains(**verb)).map(|verb| format!("git {verb}")));
    let files = words.filter(|word| word.len() > 3 && word.contains(['/', '.']) && !word.contains(':'));
    let writes = files.take(5).map(|path| json!({ "name": "Write", "input": { "file_path": path, "content": text } }));
    commands.take(6).map(|command| json!({ "name": "Bash", "input": { "command": command } })).chain(writes).collect()
}

/// Each message is a conversation of its own.
fn learn(rows: &[Row], calls: fn(&str) -> Vec<Value>) -> Result<Vec<Scored<'_>>> {
    let sandbox = Sandbox::new()?;
    let mut transcript = String::new();
    for (number, row) in rows.iter().enumerate() {
        let mut line = |kind: &str, content: Value| {
            transcript += &format!(
                "{}\n",
                json!({ "type": kind, "sessionId": number.to_string(), "cwd": sandbox.project, "message": { "content": content } })
            );
        };
        for (id, mut call) in calls(&row.text).into_iter().enumerate() {
            (call["type"], call["id"]) = ("tool_use".into(), id.to_string().into());
            line("assistant", json!([call]));
            line("user", json!([{ "type": "tool_result", "tool_use_id": id.to_string() }]));
        }
        line("assistant", json!(row.prev.as_deref().unwrap_or_default()));
        line("user", json!(row.text));
    }
    let path = sandbox.write("../messages.jsonl", &transcript)?;
    let report = sandbox.json(&["learn", &path.to_string_lossy(), "--dry-run", "--json", "--all"])?;
    let by_session = |list: &str| -> HashMap<String, Value> {
        report[list]
            .as_array()
            .into_iter()
            .flatten()
            .map(|item| (item["session"].as_str().unwrap_or_default().to_owned(), item.clone()))
            .collect()
    };
    let (messages, candidates) = (by_session("messages"), by_session("candidates"));
    let score = |(number, row): (usize, _)| {
        let message = messages.get(&number.to_string()).unwrap_or(&Value::Null);
        Scored {
            row,
            strength: message["strength"].as_f64().unwrap_or(0.0),
            is_candidate: candidates.contains_key(&number.to_string()),
            blocks: message["rule"]["action"] == "block",
        }
    };
    Ok(rows.iter().enumerate().map(score).collect())
}

pub(super) fn transcripts(data: &Path, targets: &mut Targets) -> Result<()> {
    const MACHINE_MARKS: &[&str] = &[
        "<system",
        "<task-",
        "<command-",
        "<local-command",
        "<bash-",
        "Caveat:",
        "[Request interrupted",
        "You are working inside",
    ];
    let report = Sandbox::new()?.json(&[
        "learn",
        &data.join("transcripts").to_string_lossy(),
        "--dry-run",
        "--json",
        "--all",
    ])?;
    println!("Real transcripts");
    let quotes = report["messages"].as_array().into_iter().flatten().filter_map(|message| message["quote"].as_str());
    let machine = quotes.filter(|quote| MACHINE_MARKS.iter().any(|mark| quote.contains(mark))).count();
    let candidates = report["candidates"].as_array().map_or(0, Vec::len);
    targets.check(
        report["broken_lines"] == 0,
        format!("{} files and {} lines read, {} broken", report["files"], report["lines"], report["broken_lines"]),
    );
    targets.check(
        machine == 0,
        format!(
            "{} typed messages, {candidates} candidates, {machine} with a client's own text",
            report["typed_messages"]
        ),
    );
    Ok(())
}
