//! Made-up secrets and harmless look-alikes go through everything that stores or exports text. Then every file is read.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::data::read_rows;
use crate::sandbox::{Sandbox, bash, items};
use crate::targets::Targets;
use crate::tools;

/// The variable that names the set.
const SET: &str = "TWICESHY_EVAL_SECRETS";
const MASK: &str = "[redacted]";
/// This many commands or files share the request of one run.
const BATCH: usize = 15;
/// A name has this much of a word, and a long secret counts as leaked if this much of it is.
const PIECE_BYTES: usize = 12;

#[derive(Deserialize)]
struct Row {
    secret: bool,
    kind: Kind,
    /// Only a file has one.
    #[serde(default)]
    path: String,
    text: String,
    /// The secret, or the look-alike, as it stands in `text`.
    value: String,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Prompt,
    Command,
    File,
}

pub(super) fn run(data: &Path, targets: &mut Targets) -> Result<()> {
    match std::env::var_os(SET) {
        Some(set) => score(&read_rows(Path::new(&set))?, targets)?,
        None => println!("{SET} is not set, so the made-up secrets were left out."),
    }
    real_commands(data)
}

fn score(rows: &[Row], targets: &mut Targets) -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.write("README.md", "A shop.\n")?;
    // This rule stops every call that says so, which has it stored as a denial and quoted in a firing.
    sandbox.write(".twiceshy/rules/halt.md", "---\naction: block\nmatch:\n  - command: halt\n---\nDo not halt.\n")?;
    sandbox.git(&["add", "."])?;
    sandbox.git(&["commit", "--quiet", "-m", "Begin"])?;
    fs::create_dir(sandbox.path("out"))?;

    let mut damaged = Vec::new();
    for (number, row) in rows.iter().enumerate() {
        let is_whole = converse(&sandbox, &format!("row-{number}"), row)?;
        let is_whole = teach(&sandbox, row)? && is_whole;
        if !row.secret && !is_whole {
            damaged.push(row);
        }
    }
    learn(&sandbox, rows)?;
    start_runs(&sandbox, rows)?;
    export(&sandbox)?;

    let mut files = Vec::new();
    for folder in [&sandbox.home, &sandbox.project, &sandbox.path("out"), &sandbox.path("tmp")] {
        read_all(folder, &mut files)?;
    }
    let (secrets, others): (Vec<&Row>, Vec<&Row>) = rows.iter().partition(|row| row.secret);
    let mut gone = 0;
    for row in &secrets {
        let spellings = spellings(&row.value);
        match files.iter().find(|(_, text)| spellings.iter().any(|own| holds(text, own))) {
            Some((file, _)) => {
                println!("         leaked into {}: {:?}", file.strip_prefix(sandbox.path(""))?.display(), row.text)
            }
            None => gone += 1,
        }
    }
    damaged.iter().for_each(|row| println!("         damaged: {:?}", row.text));
    println!("{} files and folders searched", files.len());
    targets.check(100 * gone >= 97 * secrets.len(), format!("{gone} of {} secrets are in no file", secrets.len()));
    let figure = format!("{} of {} look-alikes damaged", damaged.len(), others.len());
    targets.check(100 * damaged.len() <= 2 * others.len(), figure);
    Ok(())
}

/// The calls in which an agent would have the row's text.
fn calls(sandbox: &Sandbox, row: &Row) -> Vec<Value> {
    let tool = |name: &str, input| json!({ "tool_name": name, "tool_input": input, "tool_use_id": "call" });
    let file = sandbox.project.join(&row.path);
    match row.kind {
        Kind::Prompt => vec![tool("Task", json!({ "prompt": row.text, "subagent_type": "helper" }))],
        Kind::Command => vec![bash(&row.text), bash(&format!("halt; {}", row.text))],
        Kind::File => vec![
            tool("Write", json!({ "file_path": file, "content": row.text })),
            tool("Edit", json!({ "file_path": file, "old_string": "", "new_string": row.text })),
            bash(&format!("cat > '{}' <<'END'\n{}\nEND", row.path, row.text.trim_end())),
            bash(&format!("cat '{}' missing", row.path)),
        ],
    }
}

/// One conversation through the hook, in which each call fails and prints the text. Returns whether the first record
/// of the text still has the value.
fn converse(sandbox: &Sandbox, session: &str, row: &Row) -> Result<bool> {
    if row.kind == Kind::Prompt {
        sandbox.hook("UserPromptSubmit", session, json!({ "prompt": row.text }))?;
    }
    for mut call in calls(sandbox, row) {
        sandbox.hook("PreToolUse", session, call.clone())?;
        // An editor's error does not quote the file.
        if call["tool_name"] == "Bash" {
            call["error"] = format!("Exit code 1\n{}", row.text).into();
            sandbox.hook("PostToolUseFailure", session, call)?;
        }
    }
    let first = stored_texts(sandbox, session)?.into_iter().next().context("nothing was logged")?;
    Ok(first.contains(&row.value))
}

/// The prompts and calls in a conversation's log.
fn stored_texts(sandbox: &Sandbox, session: &str) -> Result<Vec<String>> {
    let log = fs::read_to_string(sandbox.logs()?.join(format!("claude-code.{session}.jsonl")))?;
    let records: Vec<Value> = log.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let text_of = |record: &Value| {
        let texts = [&record["text"], &record["call"]["command"], &record["call"]["content"]];
        texts.into_iter().find_map(|text| Some(text.as_str()?.to_owned()))
    };
    Ok(records.iter().filter_map(text_of).collect())
}

/// Makes a rule and a fact of a prompt. Returns whether they have no mask.
fn teach(sandbox: &Sandbox, row: &Row) -> Result<bool> {
    let commands: &[&[&str]] = if row.kind == Kind::Prompt { &[&["teach"], &["memory", "add"]] } else { &[] };
    let mut said = Vec::new();
    for command in commands {
        // Some texts are refused as a lesson, and then nothing is made of them.
        said.extend(sandbox.command(tools::binary()).args(*command).args(["--json", "--", &row.text]).output()?.stdout);
    }
    Ok(!String::from_utf8_lossy(&said).contains(MASK))
}

/// The same rows as transcripts, with a correction after each call, and then every question that a model would get.
fn learn(sandbox: &Sandbox, rows: &[Row]) -> Result<()> {
    let folder = sandbox.path("transcripts");
    fs::create_dir(&folder)?;
    for (number, batch) in rows.chunks(BATCH).enumerate() {
        let mut messages = Vec::new();
        for row in batch {
            let id = format!("toolu_{number}_{}", messages.len());
            let call = &calls(sandbox, row)[0];
            let used = json!({ "type": "tool_use", "id": id, "name": call["tool_name"], "input": call["tool_input"] });
            let result = json!({ "type": "tool_result", "tool_use_id": id, "is_error": true, "content": row.text });
            let typed = if row.kind == Kind::Prompt { &row.text } else { "Do it properly." };
            messages.extend([("assistant", json!([used])), ("user", json!([result]))]);
            messages.push(("assistant", json!([{ "type": "text", "text": typed }])));
            messages.push(("user", json!(format!("No, that is wrong. Never do that again. {typed}"))));
        }
        let line = |(at, (role, content)): (usize, (&str, Value))| {
            let line = json!({
                "type": role,
                "uuid": format!("{number}-{at}"),
                "sessionId": format!("past-{number}"),
                "cwd": sandbox.project,
                "message": { "role": role, "content": content },
            });
            format!("{line}\n")
        };
        fs::write(
            folder.join(format!("past-{number}.jsonl")),
            messages.into_iter().enumerate().map(line).collect::<String>(),
        )?;
    }
    let mut shown = sandbox.twiceshy(&["learn", "--json", "--all", &folder.to_string_lossy()])?;
    shown += &sandbox.twiceshy(&["search", "--json", "password"])?;
    let jobs = sandbox.json(&["job", "list", "--json"])?;
    for job in items(&jobs) {
        shown += &sandbox.twiceshy(&["job", "next", "--json", job["id"].as_str().context("a job has no id")?])?;
    }
    println!("{} rows, {} jobs", rows.len(), items(&jobs).len());
    Ok(fs::write(sandbox.path("out/questions.json"), shown)?)
}

/// A run is named after the first words of its request, so each prompt with a secret gets its own.
fn start_runs(sandbox: &Sandbox, rows: &[Row]) -> Result<()> {
    let of_kind = |kind| rows.iter().filter(move |row| row.secret && row.kind == kind).map(|row| row.text.clone());
    let commands: Vec<String> = of_kind(Kind::Command).collect();
    for request in of_kind(Kind::Prompt).chain(commands.chunks(BATCH).map(|batch| batch.join("\n\n"))) {
        sandbox.twiceshy(&["flow", "start", "--executor", "dry-run", "--json", "--", &request])?;
    }
    Ok(())
}

fn export(sandbox: &Sandbox) -> Result<()> {
    let out = |name: &str| sandbox.path("out").join(name).to_string_lossy().into_owned();
    sandbox.twiceshy(&["export", "--with-quotes", &out("rules.json")])?;
    let rules = sandbox.json(&["rule", "list", "--json"])?;
    let mut shared = 0;
    for id in items(&rules).iter().filter_map(|rule| rule["id"].as_str()) {
        // Sharing may refuse a rule.
        shared += usize::from(sandbox.twiceshy(&["rule", "share", "--yes", "--as-written", "--", id]).is_ok());
    }
    println!("{shared} of {} rules shared", items(&rules).len());
    sandbox.twiceshy(&["dashboard", "--with-quotes", "--export", &out("dashboard.html")]).map(drop)
}

/// Adds each file and folder, with its name and its bytes as text in lower case.
fn read_all(folder: &Path, files: &mut Vec<(PathBuf, String)>) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let (entry, mut bytes) = (entry?, Vec::new());
        if entry.file_type()?.is_dir() {
            read_all(&entry.path(), files)?;
        } else {
            bytes = fs::read(entry.path())?;
        }
        let text = format!("{}\n{}", entry.file_name().to_string_lossy(), String::from_utf8_lossy(&bytes));
        files.push((entry.path(), text.to_lowercase()));
    }
    Ok(())
}

/// The secret as it is, as JSON and HTML write it, as a name, and the start of its longest word.
fn spellings(secret: &str) -> Vec<String> {
    let secret = secret.to_lowercase();
    let words: Vec<&str> = secret.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let longest = words.iter().max_by_key(|word| word.len()).filter(|word| word.len() > PIECE_BYTES + 3);
    let escaped = [json!(secret).to_string().trim_matches('"').to_owned(), secret.replace('&', "&amp;")];
    let mut all = Vec::from(escaped);
    all.extend((!words.is_empty()).then(|| words.join("-")));
    all.extend(longest.map(|word| word[..PIECE_BYTES].to_owned()));
    all.push(secret);
    all.sort();
    all.dedup();
    all
}

/// A PIN is in some time or checksum by chance, so it counts only where it stands alone.
fn holds(text: &str, spelling: &str) -> bool {
    let is_number = spelling.bytes().all(|byte| byte.is_ascii_digit());
    let is_digit = |c: char| c.is_ascii_hexdigit();
    let stands_alone =
        |(at, _): (usize, &str)| !text[..at].ends_with(is_digit) && !text[at + spelling.len()..].starts_with(is_digit);
    text.contains(spelling) && (!is_number || text.match_indices(spelling).any(stands_alone))
}

/// Lists the real commands that are not stored as they were run.
fn real_commands(data: &Path) -> Result<()> {
    let (sandbox, rows) = (Sandbox::new()?, read_rows::<Value>(&data.join("commands.jsonl"))?);
    let commands: Vec<&str> = rows.iter().filter_map(|row| row["command"].as_str()).collect();
    for command in &commands {
        sandbox.hook("PreToolUse", "real", bash(command))?;
    }
    let stored = stored_texts(&sandbox, "real")?;
    anyhow::ensure!(stored.len() == commands.len(), "only {} commands were logged", stored.len());
    // A long command loses its end.
    let changed: Vec<&String> =
        stored.iter().zip(&commands).filter(|(kept, run)| !run.starts_with(*kept)).map(|pair| pair.0).collect();
    changed.iter().for_each(|command| println!("         changed: {command:?}"));
    println!("         {} of {} real commands change", changed.len(), commands.len());
    Ok(())
}
