//! Real messages and real transcripts, through `learn`.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::data::read_rows;
use super::tally::Count;
use crate::sandbox::{Sandbox, items};
use crate::targets::Targets;

/// A threshold may flag this share of the ordinary messages that it is chosen on.
/// It is below the target of 15%, to leave room for sources that differ.
const MAX_FLAGGED_SHARE: f64 = 0.13;
const PROGRAMS: &str = include_str!("../../data/common-programs.txt");
/// Text that only a client writes. A message that holds any was not typed by a person.
const CLIENT_MARKS: &str = include_str!("../../data/client-marks.txt");

#[derive(Deserialize)]
pub(super) struct Row {
    pub text: String,
    /// The end of the agent's reply before this message.
    pub prev: Option<String>,
    /// `rule` for a lasting lesson, `oneoff` for a correction of this task only, `none` for an ordinary message.
    pub label: String,
    source: String,
}

#[derive(Clone, Copy)]
struct Scored<'a> {
    row: &'a Row,
    strength: f64,
    is_candidate: bool,
    blocks: bool,
}

pub(super) fn run(data: &Path, targets: &mut Targets) -> Result<()> {
    let rows: Vec<Row> = read_rows(&data.join("messages.jsonl"))?;
    println!("{} real messages", rows.len());
    let scored = learn(&rows, |_| Vec::new())?;
    let thresholds = thresholds_by_source(&scored);
    check_candidates(targets, "leaving out each source", &scored, |one| {
        one.strength >= thresholds[one.row.source.as_str()]
    });
    check_candidates(targets, "as shipped", &scored, |one| one.is_candidate);

    let after_calls = learn(&rows, calls_named_in)?;
    for (label, one_in) in [("none", 500), ("oneoff", 200)] {
        for one in after_calls.iter().filter(|one| one.blocks && one.row.label == label) {
            println!("         blocks: {:.150?}", one.row.text);
        }
        let blocking = count(&after_calls, label, |one| one.blocks);
        let figure = format!(
            "{blocking} `{label}` messages block, after a call that used what they name (target 1 in {one_in})"
        );
        targets.check(blocking.hits * one_in <= blocking.rows, figure);
    }
    Ok(())
}

/// How many of the messages with this label are flagged.
fn count(messages: &[Scored], label: &str, is_flagged: impl Fn(&Scored) -> bool) -> Count {
    let mut count = Count::default();
    for one in messages.iter().filter(|one| one.row.label == label) {
        count.add(is_flagged(one));
    }
    count
}

/// Chooses a threshold for each source from the other sources alone, to show how well one carries over.
fn thresholds_by_source<'a>(scored: &[Scored<'a>]) -> HashMap<&'a str, f64> {
    let mut thresholds = HashMap::new();
    for source in scored.iter().map(|one| one.row.source.as_str()).collect::<BTreeSet<_>>() {
        let (own, others): (Vec<Scored>, Vec<Scored>) = scored.iter().partition(|one| one.row.source == source);
        let flags_few_enough = |threshold: &f64| {
            let flagged = count(&others, "none", |one| one.strength >= *threshold);
            flagged.hits as f64 <= MAX_FLAGGED_SHARE * flagged.rows as f64
        };
        let threshold = (1..20).map(|halves| f64::from(halves) / 2.0).find(flags_few_enough).unwrap_or(f64::INFINITY);
        let [rule, none] = ["rule", "none"].map(|label| count(&own, label, |one| one.strength >= threshold));
        println!("         without {source}: threshold {threshold}; there {rule} rules, {none} none");
        thresholds.insert(source, threshold);
    }
    thresholds
}

fn check_candidates(targets: &mut Targets, way: &str, scored: &[Scored], is_flagged: impl Fn(&Scored) -> bool) {
    let (rule, none) = (count(scored, "rule", &is_flagged), count(scored, "none", &is_flagged));
    let figure = format!("{way}: {rule} rule messages are candidates (target 60%)");
    targets.check(rule.hits * 100 >= rule.rows * 60, figure);
    let figure = format!("{way}: {none} ordinary messages are candidates (target 15%)");
    targets.check(none.hits * 100 <= none.rows * 15, figure);
}

/// The worst case for precision: the agent has just run every program and written every file that the message names.
pub(super) fn calls_named_in(text: &str) -> Vec<Value> {
    let is_separator = |c: char| !c.is_ascii_graphic() || "`\"',;()@".contains(c);
    let words: Vec<&str> = text.split(is_separator).map(|word| word.trim_end_matches(['.', '?', '!', ':'])).collect();

    let programs = words.iter().filter(|word| PROGRAMS.lines().any(|program| program == **word));
    let mut commands: Vec<String> = programs.map(|program| format!("{program} install")).collect();
    let code_spans = text.split('`').skip(1).step_by(2);
    commands.extend(code_spans.filter(|code| !code.is_empty() && !code.contains('\n')).map(str::to_owned));
    for verb in ["commit", "push"] {
        if text.contains(verb) {
            commands.push(format!("git {verb}"));
        }
    }
    let runs = commands.iter().take(6).map(|command| json!({ "name": "Bash", "input": { "command": command } }));

    let files = words.iter().filter(|word| word.len() > 3 && word.contains(['/', '.']) && !word.contains(':'));
    let writes = files.take(5).map(|path| json!({ "name": "Write", "input": { "file_path": path, "content": text } }));
    runs.chain(writes).collect()
}

/// Scores the messages with `twiceshy learn`. Each is a conversation of its own, in which `calls` come before it.
fn learn(rows: &[Row], calls: fn(&str) -> Vec<Value>) -> Result<Vec<Scored<'_>>> {
    let sandbox = Sandbox::new()?;
    let mut transcript = String::new();
    for (number, row) in rows.iter().enumerate() {
        let mut line = |kind: &str, content: Value| {
            let record = json!({
                "type": kind,
                "sessionId": number.to_string(),
                "cwd": sandbox.project,
                "message": { "content": content },
            });
            transcript += &format!("{record}\n");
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
        items(&report[list])
            .iter()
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
    let report = Sandbox::new()?.json(&[
        "learn",
        &data.join("transcripts").to_string_lossy(),
        "--dry-run",
        "--json",
        "--all",
    ])?;
    println!("Real transcripts");
    let quotes = items(&report["messages"]).iter().filter_map(|message| message["quote"].as_str());
    let untyped = quotes.filter(|quote| CLIENT_MARKS.lines().any(|mark| quote.contains(mark))).count();
    let candidates = items(&report["candidates"]).len();
    targets.check(
        report["broken_lines"] == 0,
        format!("{} files and {} lines read, {} broken", report["files"], report["lines"], report["broken_lines"]),
    );
    targets.check(
        untyped == 0,
        format!(
            "{} typed messages, {candidates} candidates, {untyped} with a client's own text",
            report["typed_messages"]
        ),
    );
    Ok(())
}
