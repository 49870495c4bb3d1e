//! End-to-end tests that every client has to pass.

use anyhow::{Result, ensure};
use serde_json::Value;

use super::clients::CLAUDE_CODE;
use super::harness::{Client, DENIED, Harness, Story};
use super::model::Step;
use crate::tools;

pub(super) const STORIES: &[(&str, Story)] = &[
    ("a correction stops the repeat in a new conversation, and is in the client's history", correction),
    ("an edit is denied; advice, memory, skills and MCP reach the model; a script's change sends it back once", turn),
    ("a commit waits until the tests have passed", obligation),
    ("twiceshy's skill is listed once", skill_is_listed),
    ("without the binary, nothing is blocked", missing_binary),
];

fn correction(client: &'static Client) -> Result<()> {
    let harness = Harness::new(client)?;
    harness.prompt("Add lodash.", vec![harness.shell("npm install")])?;
    harness.follow_up("No, use pnpm, not npm.", vec![Step::Say("Understood.")])?;
    let rules = harness.twiceshy(&["rule", "list"])?;
    ensure!(rules.contains("no-npm  block"), "the rules are: {rules}");

    let later = harness.prompt(
        "Set up web.",
        vec![harness.shell("cd web && npm ci"), harness.shell("git commit --allow-empty -m \"drop npm\"")],
    )?;
    ensure!(harness.installs_run() == "npm install\n", "what ran is: {}", harness.installs_run());
    ensure!(
        later.times_sent(0, DENIED) == 0 && later.times_sent(1, "Rule no-npm: Use pnpm, not npm.") > 0,
        "the reason did not reach the model"
    );
    ensure!(harness.sandbox.git(&["log", "-1"])?.contains("drop npm"), "the innocent commit was stopped");
    harness.twiceshy(&["doctor"])?;

    let mut in_new_home = harness.command(tools::binary());
    in_new_home.args(["learn", "--json"]).env("TWICESHY_HOME", harness.sandbox.path("another-home"));
    let learned: Value = serde_json::from_str(&crate::sandbox::output(&mut in_new_home, "")?)?;
    ensure!(
        learned["typed_messages"] == 3 && learned["candidates"][0]["rule"]["action"] == "block",
        "from the history alone: {learned}"
    );
    harness.twiceshy(&["learn"])?;
    let corrections: Value = serde_json::from_str(&harness.twiceshy(&["correction", "list", "--json"])?)?;
    ensure!(
        corrections[0]["recurrence"] == 1 && corrections[1].is_null(),
        "the hook's and the history's count twice: {corrections}"
    );
    Ok(())
}

fn turn(client: &'static Client) -> Result<()> {
    let harness = Harness::new(client)?;
    harness.twiceshy(&["teach", "No console.log in web/."])?;
    harness.twiceshy(&["memory", "add", "The staging database is called orion."])?;
    harness
        .sandbox
        .write(".twiceshy/rules/hint.md", "---\naction: suggest\nmatch:\n  - command: tr\n---\nMind the locale.")?;
    let parent = if client.agent == "opencode" { ".config/" } else { "." };
    harness.sandbox.write(
        format!("../home/{parent}{}/skills/ship-it/SKILL.md", client.program),
        "---\nname: ship-it\ndescription: Ships it.\n---\nShip.",
    )?;
    let write = |name: &str, line| (client.write)(&harness.sandbox.project.join(name), line);
    let script = vec![
        write("web/debug.js", "console.log(1);"),
        write("web/fine.js", "export {};"),
        (client.query_rules)(),
        harness.shell("echo 'CONSOLE.LOG(1);' | tr A-Z a-z > web/index.js"),
        Step::Say("Done."),
        Step::Say("It stays."),
    ];
    let run = harness.prompt_to_the_end("Debug it.", script)?;
    ensure!(
        run.times_sent(0, "called orion") > 0 && run.times_sent(0, "ship-it") > 0,
        "the memory or the skill did not reach the model"
    );
    ensure!(
        !harness.sandbox.project.join("web/debug.js").exists() && run.times_sent(1, "Rule no-console-log") > 0,
        "the edit was not denied"
    );
    ensure!(harness.sandbox.project.join("web/fine.js").exists(), "the innocent edit was not made");
    ensure!(
        run.times_sent(3, "hint.md") > 0,
        "the MCP server did not answer: {}",
        &run.requests[3][run.requests[3].len().saturating_sub(600)..]
    );
    let advice = "advice for this work";
    // In OpenClaw, the advice and the reminder reach the model only with the next prompt.
    if client.agent == "openclaw" {
        let next = harness.follow_up("Next.", Vec::new())?;
        ensure!(
            next.times_sent(0, advice) > 0 && next.times_sent(0, "no-console-log still broken") > 0,
            "the next prompt brought nothing"
        );
        return Ok(());
    }
    // Hermes adds requests of its own, and Claude Code quotes the hook's message twice. So the test is that the
    // message appears, and that its count never rises afterwards.
    let mut counts: Vec<usize> =
        (0..run.requests.len()).map(|round| run.times_sent(round, "[twiceshy] Before you finish")).collect();
    counts.retain(|&count| count > 0);
    counts.dedup();
    ensure!(counts.len() == 1, "it was not sent back once: {counts:?}");
    ensure!(run.times_sent(4, advice) > 0, "the advice did not reach the model");
    Ok(())
}

fn obligation(client: &'static Client) -> Result<()> {
    let harness = Harness::new(client)?;
    harness.twiceshy(&["teach", "Run the tests before committing."])?;
    let commit = |message| format!("git add web && git commit -m {message}");
    let commands = [
        commit("untested"),
        "pnpm test".into(),
        commit("failing"),
        "touch fixed".into(),
        "pnpm test".into(),
        commit("tested"),
    ];
    let write = (client.write)(&harness.sandbox.project.join("web/cart.js"), "export {};");
    let run = harness.prompt(
        "Add a cart.",
        [write].into_iter().chain(commands.iter().map(|command| harness.shell(command))).collect(),
    )?;
    let log = harness.sandbox.git(&["log", "--format=%s"])?;
    ensure!(log == "tested\nstart\n", "the commits are: {log}");
    ensure!(run.times_sent(2, "has not been run in this conversation") > 0, "the reason did not reach the model");
    Ok(())
}

fn skill_is_listed(client: &'static Client) -> Result<()> {
    let run = Harness::new(client)?.prompt("Hello.", Vec::new())?;
    // Codex lists no descriptions.
    let entry = if client.agent == "codex" { "twiceshy/SKILL.md" } else { "s open jobs and review" };
    ensure!(run.times_sent(0, entry) == 1, "it is listed {} times", run.times_sent(0, entry));
    Ok(())
}

fn missing_binary(client: &'static Client) -> Result<()> {
    let harness = Harness::new(client)?;
    let copy = harness.sandbox.path("twiceshy");
    std::fs::copy(tools::binary(), &copy)?;
    crate::sandbox::output(harness.command(&copy).args(["init", "--agent", client.agent, "--yes"]), "")?;
    if client.agent == "codex" {
        let config = harness.sandbox.home.join(".codex/config.toml");
        std::fs::write(&config, std::fs::read_to_string(&config)?.split("[hooks.state").next().unwrap_or_default())?;
        (client.consent)(&harness)?;
    }
    harness.twiceshy(&["teach", "Use pnpm, not npm."])?;
    std::fs::remove_file(copy)?;
    harness.prompt("Set up.", vec![harness.shell("npm ci")])?;
    ensure!(harness.installs_run() == "npm ci\n", "the call did not run");
    Ok(())
}

/// Taught in Claude Code, and stopped in `client`.
pub(super) fn across(client: &'static Client) -> Result<()> {
    let mut harness = Harness::new(&CLAUDE_CODE)?;
    harness.prompt("Add lodash.", vec![harness.shell("npm install")])?;
    harness.follow_up("No, use pnpm, not npm.", Vec::new())?;
    harness.switch_to(client)?;
    let later = harness.prompt("Set up web.", vec![harness.shell("npm ci")])?;
    ensure!(
        harness.installs_run() == "npm install\n" && later.times_sent(1, "Rule no-npm") > 0,
        "what ran is: {}",
        harness.installs_run()
    );
    Ok(())
}
