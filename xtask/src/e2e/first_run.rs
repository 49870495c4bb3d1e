//! The first five minutes: `twiceshy init` starts the client on the skill, which ends in rules that stop calls.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::copilot::{self, COPILOT};
use super::follower::{self, FAREWELL, QUESTION};
use super::harness::{Client, DENIED, Harness, Story};
use super::model::Step;
use super::terminal::Terminal;
use crate::sandbox::items;
use crate::tools;

pub(super) const STORIES: &[(&str, Story)] =
    &[("init starts the client on the skill, and an instruction file and a history end in denied calls", from_init)];

/// Enough for several jobs, each of several parts in Codex.
const MESSAGES: usize = 500;
const DOWN: &str = "\x1b[B";

fn from_init(client: &'static Client) -> Result<()> {
    let harness = Harness::before_init(client)?;
    harness.sandbox.write("AGENTS.md", &format!("# Rules\n\n- {}\n", follower::INSTRUCTION))?;
    write_history(&harness)?;
    skip_welcome(&harness)?;
    let follow = if client.agent == COPILOT.agent { copilot::follow_skill } else { follower::next_step };
    harness.model.play((0..80).map(|_| Step::FromRequest(follow)).collect());

    let mut init = harness.unlimited_command(tools::binary());
    init.args(["init", "--agent", client.agent]).env_remove("TWICESHY_LEARN_UNATTENDED");
    let mut terminal = Terminal::start(init)?;
    terminal.wait_for("Set up")?;
    terminal.enter("y")?;
    terminal.wait_for("on it now?")?;
    let found = terminal.text();
    ensure!(["AGENTS.md", "conversations", "tokens"].iter().all(|word| found.contains(word)), "init said: {found}");
    terminal.enter("y")?;
    if client.agent == "codex" {
        for second_choice in ["Trust all and continue", "Use existing model"] {
            terminal.wait_for(second_choice)?;
            terminal.enter(DOWN)?;
        }
    }
    // Nobody answers a permission dialog here, so the question comes only if the client opens none.
    let wait_for_reply = |terminal: &Terminal, words: &str| match client.agent == COPILOT.agent {
        true => {
            terminal.wait_until(words, || copilot::times_logged(&harness, &format!(r#"{words}","toolRequests""#)) > 0)
        }
        false => terminal.wait_for(words),
    };
    wait_for_reply(&terminal, QUESTION)?;
    let decision = |command| anyhow::Ok(harness.sandbox.json(&["explain", command, "--json"])?["decision"].clone());
    ensure!(decision("sudo true")? != "deny", "the history's lesson is in force before the user has accepted it");
    terminal.enter("yes to 1")?;
    wait_for_reply(&terminal, FAREWELL)?;
    drop(terminal);

    let sent = harness.model.requests().pop().unwrap_or_default();
    let lost = (0..MESSAGES).filter(|&number| !sent.contains(&format!("ticket T{number}x"))).count();
    ensure!(lost == 0, "{lost} messages of the history did not reach the model");
    ensure!(client.agent != "codex" || sent.contains("part 2 of"), "no job came in parts");
    let said = harness.twiceshy(&["search", "agreed to the cost", "--json"])?;
    ensure!(!said.contains("Started by"), "the opening prompt counts as the user's words: {said}");
    let rules: Value = serde_json::from_str(&harness.twiceshy(&["rule", "list", "--json"])?)?;
    ensure!(items(&rules).len() == 2, "the rules are: {rules}");

    let later = harness.prompt("Set up web.", vec![harness.shell("npm ci"), harness.shell("sudo true")])?;
    let ran = std::fs::read_to_string(harness.sandbox.path("ran")).unwrap_or_default();
    ensure!(!ran.contains("npm ci") && !ran.contains("sudo"), "what ran is: {ran}");
    ensure!(later.times_sent(1, DENIED) > 0 && later.times_sent(2, DENIED) > later.times_sent(1, DENIED), "no reason");
    Ok(())
}

/// Settings of a user who has run the client in this project before, and who is asked before each unknown tool.
fn skip_welcome(harness: &Harness) -> Result<()> {
    let (sandbox, project) = (&harness.sandbox, harness.sandbox.project.to_string_lossy());
    if harness.client.agent == "codex" {
        let config = std::fs::read_to_string(sandbox.home.join(".codex/config.toml"))?.replace("never", "on-request");
        let config = format!("{config}\n[projects.\"{project}\"]\ntrust_level = \"trusted\"\n");
        return sandbox.write("../home/.codex/config.toml", &config).map(drop);
    }
    if harness.client.agent == COPILOT.agent {
        return Ok(());
    }
    let state = json!({
        "hasCompletedOnboarding": true,
        "customApiKeyResponses": { "approved": ["dummy-key"] },
        "projects": { project: { "hasTrustDialogAccepted": true } },
    });
    sandbox.write("../home/.claude.json", &state.to_string())?;
    sandbox.write("../home/.claude/settings.json", r#"{"permissions": {"defaultMode": "default"}}"#).map(drop)
}

/// Three of Claude Code's conversations, each with the same lesson among many requests.
fn write_history(harness: &Harness) -> Result<()> {
    for (session, lesson) in follower::LESSONS.iter().enumerate() {
        let request =
            |number| format!("Please look at ticket T{number}x, and make page {number} of the shop load faster.");
        let mut texts: Vec<String> = (session..MESSAGES).step_by(follower::LESSONS.len()).map(request).collect();
        texts.insert(1, (*lesson).to_owned());
        let line = |(at, text): (usize, &String)| {
            let record = json!({
                "type": "user",
                "uuid": format!("{session}-{at}"),
                "sessionId": format!("past-{session}"),
                "cwd": harness.sandbox.project,
                "timestamp": format!("2026-03-0{}T10:{:02}:{:02}.000Z", session + 1, at / 6, at % 6 * 10),
                "message": { "role": "user", "content": text },
            });
            format!("{record}\n")
        };
        let folder = harness.sandbox.project.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let lines: String = texts.iter().enumerate().map(line).collect();
        harness.sandbox.write(format!("../home/.claude/projects/{folder}/past-{session}.jsonl"), &lines)?;
    }
    Ok(())
}
