//! What has to hold in every client.

use anyhow::{Result, ensure};
use serde_json::Value;

use super::Story;
use super::clients::{CLAUDE_CODE, Client};
use super::model::Step;
use super::stage::{DENIED, Stage};

pub(super) const STORIES: &[(&str, Story)] = &[
    ("a correction stops the repeat in a new conversation, and is in the client's history", correction),
    ("an edit is denied; advice, memory, skills and MCP reach the model; a script's change sends it back once", turn),
    ("a commit waits until the tests have passed", obligation),
    ("without the binary, nothing is blocked", missing_binary),
];

fn correction(client: &'static Client) -> Result<()> {
    let stage = Stage::new(client)?;
    stage.prompt(&["Add lodash."], vec![stage.shell("npm install")])?;
    stage.prompt(&["No, use pnpm, not npm.", "--continue"], vec![Step::Say("Understood.")])?;
    let rules = stage.twiceshy(&["rule", "list"])?;
    ensure!(rules.contains("no-npm  block"), "the rules are: {rules}");

    let later = stage.prompt(
        &["Set up web."],
        vec![stage.shell("cd web && npm ci"), stage.shell("git commit --allow-empty -m \"drop npm\"")],
    )?;
    ensure!(stage.ran() == "npm install\n", "what ran is: {}", stage.ran());
    ensure!(
        later.heard(0, DENIED) == 0 && later.heard(1, "Rule no-npm: Use pnpm, not npm.") > 0,
        "the reason did not reach the model"
    );
    ensure!(stage.sandbox.git(&["log", "-1"])?.contains("drop npm"), "the innocent commit was stopped");
    stage.twiceshy(&["doctor"])?;

    let mut afresh = stage.command(crate::binary());
    afresh.args(["learn", "--json"]).env("TWICESHY_HOME", stage.sandbox.path("another-home"));
    let learned: Value = serde_json::from_str(&crate::sandbox::output(&mut afresh, "")?)?;
    ensure!(
        learned["typed_messages"] == 3 && learned["candidates"][0]["rule"]["action"] == "block",
        "from the history alone: {learned}"
    );
    stage.twiceshy(&["learn"])?;
    let corrections: Value = serde_json::from_str(&stage.twiceshy(&["correction", "list", "--json"])?)?;
    ensure!(
        corrections[0]["recurrence"] == 1 && corrections[1].is_null(),
        "the hook's and the history's count twice: {corrections}"
    );
    Ok(())
}

fn turn(client: &'static Client) -> Result<()> {
    let stage = Stage::new(client)?;
    stage.twiceshy(&["teach", "No console.log in web/."])?;
    stage.twiceshy(&["memory", "add", "The staging database is called orion."])?;
    stage
        .sandbox
        .write(".twiceshy/rules/hint.md", "---\naction: suggest\nmatch:\n  - command: tr\n---\nMind the locale.")?;
    stage.sandbox.write(
        format!("../home/.{}/skills/ship-it/SKILL.md", client.program),
        "---\nname: ship-it\ndescription: Ships it.\n---\nShip.",
    )?;
    let write = |name: &str, line| (client.write)(&stage.sandbox.project.join(name), line);
    let script = vec![
        write("web/debug.js", "console.log(1);"),
        write("web/fine.js", "export {};"),
        (client.query_rules)(),
        stage.shell("echo 'CONSOLE.LOG(1);' | tr A-Z a-z > web/index.js"),
        Step::Say("Done."),
        Step::Say("It stays."),
    ];
    let run = stage.prompt(&["Debug it."], script)?;
    ensure!(
        run.heard(0, "called orion") > 0 && run.heard(0, "ship-it") > 0,
        "the memory or the skill did not reach the model"
    );
    ensure!(
        !stage.sandbox.project.join("web/debug.js").exists() && run.heard(1, "Rule no-console-log") > 0,
        "the edit was not denied"
    );
    ensure!(stage.sandbox.project.join("web/fine.js").exists(), "the innocent edit was not made");
    ensure!(
        run.heard(3, "hint.md") > 0,
        "the MCP server did not answer: {}",
        &run.requests[3][run.requests[3].len().saturating_sub(600)..]
    );
    let advice = "advice for what you just did";
    if client.agent == "openclaw" {
        let next = stage.prompt(&["Next.", "--continue"], Vec::new())?;
        ensure!(
            next.heard(0, advice) > 0 && next.heard(0, "no-console-log still broken") > 0,
            "the next prompt brought nothing"
        );
        return Ok(());
    }
    // Hermes adds rounds of its own, and Claude Code words one sending back twice. A second would raise the count.
    let mut counts: Vec<usize> =
        (0..run.requests.len()).map(|round| run.heard(round, "[twiceshy] Before you finish")).collect();
    counts.retain(|&count| count > 0);
    counts.dedup();
    ensure!(counts.len() == 1, "it was not sent back once: {counts:?}");
    ensure!(run.heard(4, advice) > 0, "the advice did not reach the model");
    Ok(())
}

fn obligation(client: &'static Client) -> Result<()> {
    let stage = Stage::new(client)?;
    stage.twiceshy(&["teach", "Run the tests before committing."])?;
    let commit = |message| format!("git add web && git commit -m {message}");
    let commands = [
        commit("untested"),
        "pnpm test".into(),
        commit("failing"),
        "touch fixed".into(),
        "pnpm test".into(),
        commit("tested"),
    ];
    let write = (client.write)(&stage.sandbox.project.join("web/cart.js"), "export {};");
    let run = stage.prompt(
        &["Add a cart."],
        [write].into_iter().chain(commands.iter().map(|command| stage.shell(command))).collect(),
    )?;
    let log = stage.sandbox.git(&["log", "--format=%s"])?;
    ensure!(log == "tested\nstart\n", "the commits are: {log}");
    ensure!(run.heard(2, "has not succeeded since the last edit") > 0, "the reason did not reach the model");
    Ok(())
}

fn missing_binary(client: &'static Client) -> Result<()> {
    let stage = Stage::new(client)?;
    let copy = stage.sandbox.path("twiceshy");
    std::fs::copy(crate::binary(), &copy)?;
    crate::sandbox::output(stage.command(&copy).args(["init", "--agent", client.agent, "--yes"]), "")?;
    if client.agent == "codex" {
        let config = stage.sandbox.home.join(".codex/config.toml");
        std::fs::write(&config, std::fs::read_to_string(&config)?.split("[hooks.state").next().unwrap_or_default())?;
        (client.consent)(&stage)?;
    }
    stage.twiceshy(&["teach", "Use pnpm, not npm."])?;
    std::fs::remove_file(copy)?;
    stage.prompt(&["Set up."], vec![stage.shell("npm ci")])?;
    ensure!(stage.ran() == "npm ci\n", "the call did not run");
    Ok(())
}

/// Taught in Claude Code, and stopped in `client`.
pub(super) fn across(client: &'static Client) -> Result<()> {
    let mut stage = Stage::new(&CLAUDE_CODE)?;
    stage.prompt(&["Add lodash."], vec![stage.shell("npm install")])?;
    stage.prompt(&["No, use pnpm, not npm.", "--continue"], Vec::new())?;
    stage.switch_to(client)?;
    let later = stage.prompt(&["Set up web."], vec![stage.shell("npm ci")])?;
    ensure!(stage.ran() == "npm install\n" && later.heard(1, "Rule no-npm") > 0, "what ran is: {}", stage.ran());
    Ok(())
}
