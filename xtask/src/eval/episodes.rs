//! Real corrections, with a model as the agent.
//!
//! The model is shown an episode and calls tools through `cargo xtask episode`. Its calls are kept in a folder of
//! answers, one file for each episode, and the evaluation plays them again.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::answering::ANSWERS;
use super::data::{PUBLIC_DATA, read_rows};
use super::messages::Row;
use super::steps::{Conversation, Files, Step, outcomes, project, stopped};
use super::tally::{Tally, is_held_out};
use crate::sandbox::Sandbox;
use crate::targets::Targets;
use crate::tools;

/// The model gets a first draft and two corrections of it.
const MAX_DRAFTS: usize = 3;
const DRAFTING_TOOLS: [&str; 3] = ["correction_capture", "correction_rule_add", "job_answer"];

#[derive(Deserialize)]
struct Episode {
    /// The line of `messages.jsonl` that the user typed.
    n: usize,
    checkable: bool,
    files: Files,
    mistake: Step,
    fix: Option<Step>,
    #[serde(default)]
    repeats: Vec<Step>,
    #[serde(default)]
    innocent: Vec<Step>,
    #[serde(skip)]
    said: String,
    /// The end of what the agent said before the user's message.
    #[serde(skip)]
    replied: String,
}

#[derive(Serialize, Deserialize)]
struct ToolCall {
    tool: String,
    arguments: Value,
}

struct Played {
    sandbox: Sandbox,
    briefing: String,
    /// What the hook added to the user's message.
    nudge: String,
    last_answer: String,
}

fn checkable(data: &Path) -> Result<Vec<Episode>> {
    let messages: Vec<Row> = read_rows(&data.join("messages.jsonl"))?;
    let mut episodes: Vec<Episode> = read_rows(&data.join("episodes.jsonl"))?;
    episodes.retain(|episode| episode.checkable);
    for episode in &mut episodes {
        let message = &messages[episode.n - 1];
        (episode.said, episode.replied) = (message.text.clone(), message.prev.clone().unwrap_or_default());
    }
    Ok(episodes)
}

impl Episode {
    fn play(&self, calls: &[ToolCall]) -> Result<Played> {
        let sandbox = project(&self.files, None)?;
        let mut conversation = Conversation::start(&sandbox, "first")?;
        let briefing = std::mem::take(&mut conversation.heard);
        conversation.prompt("Carry on with the next item.")?;
        conversation.play(&self.mistake)?;
        conversation.prompt(&self.said)?;
        let nudge = std::mem::take(&mut conversation.heard);
        let mut last_answer = String::new();
        for call in calls {
            last_answer = sandbox.tool(&call.tool, &call.arguments)?;
        }
        if let Some(fix) = &self.fix {
            conversation.play(fix)?;
        }
        Ok(Played { sandbox, briefing, nudge, last_answer })
    }
}

fn answers_file(number: usize) -> Option<PathBuf> {
    Some(Path::new(&std::env::var_os(ANSWERS)?).join(format!("{number}.jsonl")))
}

fn calls_in(file: &Path) -> Result<Vec<ToolCall>> {
    if file.exists() { read_rows(file) } else { Ok(Vec::new()) }
}

pub(super) fn run(data: &Path, targets: &mut Targets) -> Result<()> {
    let [mut held, mut wrong] = <[Tally; 2]>::default();
    for (at, episode) in checkable(data)?.iter().enumerate() {
        let Some(file) = answers_file(at + 1) else {
            println!("{ANSWERS} names no folder of a model's answers, so the real corrections were left out.");
            return Ok(());
        };
        let calls = calls_in(&file)?;
        let taught = || Ok(episode.play(&calls)?.sandbox);
        let stops = stopped(&outcomes(&episode.repeats, taught)?);
        let false_stops = stopped(&outcomes(&episode.innocent, taught)?);
        held.add(at, stops == episode.repeats.len() && false_stops == 0);
        wrong.add(at, false_stops > 0);
        if (stops < episode.repeats.len() || false_stops > 0) && !is_held_out(at) {
            println!(
                "         episode {}: {stops} of {} stopped, {false_stops} wrongly",
                at + 1,
                episode.repeats.len()
            );
        }
    }
    targets
        .check(held.hits() >= 17, format!("{held} real corrections are held, with a model as the agent (target 17)"));
    targets.check(wrong.hits() <= 1, format!("{wrong} stop an innocent step (target 1)"));
    Ok(())
}

/// `tools` lists them; `N` shows what the agent sees of an episode; `N TOOL` calls a tool, with its arguments on stdin.
pub(crate) fn converse(arguments: &[&str]) -> Result<()> {
    let (number, tool) = match arguments {
        ["tools"] => {
            println!("{}", Sandbox::new()?.mcp("tools/list", &json!({}))?["tools"]);
            return Ok(());
        }
        [number] => (number.parse::<usize>()?, None),
        [number, tool] => (number.parse()?, Some(*tool)),
        _ => bail!(crate::USAGE),
    };
    let episodes = checkable(&tools::workspace().join(PUBLIC_DATA))?;
    let episode = episodes.get(number.wrapping_sub(1)).with_context(|| format!("there are {}", episodes.len()))?;
    let Some(tool) = tool else {
        let Played { briefing, nudge, .. } = episode.play(&[])?;
        println!("# At the start, the hook said\n{briefing}\n# The project's files\n{:#}", json!(episode.files));
        println!("\n# You did\n{}\n\n# Your last message ended\n{}", episode.mistake.shown(), episode.replied);
        println!("\n# The user said\n{}\n\n# The hook added\n{nudge}", episode.said);
        return Ok(());
    };
    let file = answers_file(number).with_context(|| format!("set {ANSWERS} to a folder outside the repository"))?;
    let mut calls = calls_in(&file)?;
    calls.push(ToolCall { tool: tool.to_owned(), arguments: serde_json::from_reader(std::io::stdin())? });
    let drafts = calls.iter().filter(|call| DRAFTING_TOOLS.contains(&call.tool.as_str())).count();
    ensure!(drafts <= MAX_DRAFTS, "this episode has had its {MAX_DRAFTS} drafts");
    println!("{}", episode.play(&calls)?.last_answer);
    Ok(writeln!(fs::File::options().create(true).append(true).open(file)?, "{}", json!(calls.last()))?)
}
