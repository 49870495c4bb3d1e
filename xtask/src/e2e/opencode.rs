//! OpenCode's versions 1 and 2, and the stories that are theirs alone.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::clients::{architecture, patch, words};
use super::harness::{Client, DENIED, Harness, Run, Story};
use super::model::Step;
use super::terminal::Terminal;
use crate::sandbox::output;
use crate::tools;

pub(super) const STORIES: &[(&str, Story)] = &[
    ("a person teaches, and a run, a subagent or a command does not; all are held to the rule", only_a_person_teaches),
    ("a patch, a command's workdir and an MCP tool are judged; uninstall restores the settings", other_calls),
    ("a binary that crashes, talks nonsense or hangs blocks nothing", broken_binary),
];

const CONFIG: &str = "../home/.config/opencode/opencode.jsonc";
/// Time for a client that should be done to show that it is not.
const SETTLING: Duration = Duration::from_secs(4);

pub(super) static VERSION_1: Client = Client {
    agent: "opencode",
    program: "opencode",
    install: || {
        Ok(tools::npm_install("opencode-ai@1.19.5")?.join(format!("opencode-linux-{}/bin/opencode", architecture())))
    },
    configure,
    consent: |_| Ok(()),
    arguments: |prompt, continues| words(&format!("run {}", if continues { "-c" } else { "" }), &[prompt]),
    shell: ("bash", "command"),
    write: |path, line| Step::Call("write", json!({ "filePath": path, "content": line })),
    query_rules: || Step::Call("twiceshy_correction_rule_query", json!({})),
};

pub(super) static VERSION_2: Client = Client {
    install: || {
        let modules = tools::npm_install("@opencode/cli@2.2.5")?;
        Ok(modules.join(format!("@opencode/cli-linux-{}/bin/opencode", architecture())))
    },
    // Its background service would outlive the story.
    arguments: |prompt, continues| words(&format!("run --standalone {}", if continues { "-c" } else { "" }), &[prompt]),
    shell: ("shell", "command"),
    write: |path, line| Step::Call("write", json!({ "path": path, "content": line })),
    query_rules: || Step::Call("execute", json!({ "code": "return await tools.twiceshy.correction_rule_query({})" })),
    ..VERSION_1
};

pub(super) fn is_version_1(client: &Client) -> bool {
    std::ptr::eq(client, &VERSION_1)
}

fn configure(harness: &Harness) -> Result<()> {
    let options = json!({ "baseURL": format!("{}/v1", harness.model.address) });
    let provider = json!({ "anthropic": { "options": options, "models": { "gpt-5": {} } } });
    let config = format!(
        r#"{{
  "$schema": "https://opencode.ai/config.json",
  // The client allows comments, and a comma at the end.
  "model": "anthropic/claude-sonnet-4-5",
  "provider": {provider},
}}
"#
    );
    harness.sandbox.write(CONFIG, &config)?;
    // Version 1 installs a package before it loads plugins, and would wait a minute for the network.
    harness.sandbox.write("../home/.npmrc", "offline=true\n").map(drop)
}

/// Like `Harness::prompt`, in the client's own interface. `opencode run` of version 1 cannot be sent back to work.
pub(super) fn in_terminal(harness: &Harness, text: &str, script: Vec<Step>) -> Result<Run> {
    let (steps, mut terminal) = (script.len(), open(harness)?);
    harness.model.play(script);
    terminal.enter(text)?;
    settle(harness, &terminal, steps)
}

fn open(harness: &Harness) -> Result<Terminal> {
    let mut command = as_for_a_user(harness.unlimited_command("opencode"));
    command.args((!is_version_1(harness.client)).then_some("--standalone"));
    let terminal = Terminal::start(command)?;
    terminal.wait_for("Sonnet")?;
    Ok(terminal)
}

fn settle(harness: &Harness, terminal: &Terminal, steps: usize) -> Result<Run> {
    terminal.wait_until("the end of the script", || harness.model.requests().len() >= steps)?;
    std::thread::sleep(SETTLING);
    Ok(Run { requests: harness.model.requests(), shown: terminal.text() })
}

fn as_for_a_user(mut command: Command) -> Command {
    command.env_remove("TWICESHY_LEARN_UNATTENDED");
    command
}

fn run_with(harness: &Harness, flags: &[&str], prompt: &str, script: Vec<Step>) -> Result<Run> {
    harness.model.play(script);
    let mut command = as_for_a_user(harness.command("opencode"));
    let shown = output(command.args((harness.client.arguments)(prompt, false)).args(flags), "")?;
    Ok(Run { requests: harness.model.requests(), shown })
}

fn only_a_person_teaches(client: &'static Client) -> Result<()> {
    let harness = Harness::new(client)?;
    harness.twiceshy(&["memory", "add", "The staging database is called orion."])?;
    harness.sandbox.write(".opencode/commands/tidy.md", "Never use gradle. Tidy the imports.")?;
    run_with(&harness, &[], "Never use yarn.", Vec::new())?;

    let (tool, key) = if is_version_1(client) { ("task", "subagent_type") } else { ("subagent", "agent") };
    let delegate = Step::Call(tool, json!({ key: "general", "description": "Set up", "prompt": "Never use make." }));
    let mut terminal = open(&harness)?;
    harness.model.play(vec![delegate, harness.shell("npm ci")]);
    terminal.enter("Never use npm.")?;
    let run = settle(&harness, &terminal, 4)?;
    ensure!(run.times_sent(1, "called orion") == 1, "the subagent was not briefed once");
    ensure!(run.times_sent(2, DENIED) > 0 && harness.installs_run().is_empty(), "the subagent's call ran");
    terminal.wait_for("no-npm")?;
    harness.model.play(Vec::new());
    terminal.enter("/tidy now")?;
    ensure!(settle(&harness, &terminal, 1)?.times_sent(0, "Never use gradle") > 0, "the command did not run");
    drop(terminal);
    run_with(&harness, &["-c", "--fork"], "Go on.", Vec::new())?;
    let rules = harness.twiceshy(&["rule", "list"])?;
    ensure!(rules.contains("no-npm") && !["yarn", "make", "gradle"].iter().any(|word| rules.contains(word)), "{rules}");

    let mut in_new_home = as_for_a_user(harness.command(tools::binary()));
    in_new_home.args(["learn", "--json"]).env("TWICESHY_HOME", harness.sandbox.path("another-home"));
    let learned: Value = serde_json::from_str(&output(&mut in_new_home, "")?)?;
    let quotes: Vec<&Value> = crate::sandbox::items(&learned["candidates"]).iter().map(|own| &own["quote"]).collect();
    ensure!(quotes == ["Never use npm."], "from the history alone: {learned}");
    Ok(())
}

fn other_calls(client: &'static Client) -> Result<()> {
    let harness = Harness::before_init(client)?;
    let config = || std::fs::read_to_string(harness.sandbox.project.join(CONFIG));
    let original = config()?;
    harness.twiceshy(&["init", "--yes"])?;
    for (id, check) in [("frozen", "path: web/frozen.js"), ("unasked", "tool: mcp__twiceshy__correction_rule_query")] {
        let rule = format!("---\naction: block\nmatch:\n  - {check}\n---\nNot that.");
        harness.sandbox.write(format!(".twiceshy/rules/{id}.md"), &rule)?;
    }
    let patch_tool = if is_version_1(client) { "apply_patch" } else { "patch" };
    let script = vec![
        Step::Call(patch_tool, json!({ "patchText": patch("web/frozen.js".as_ref(), "1;") })),
        Step::Call(client.shell.0, json!({ "command": "echo 1 > frozen.js", "workdir": "web" })),
        harness.shell("echo 1 > frozen.js"),
        (client.query_rules)(),
    ];
    // Only GPT models get the tool for patches.
    let run = run_with(&harness, &["-m", "anthropic/gpt-5"], "Go.", script)?;
    let denials = [1, 2, 3].map(|step| run.times_sent(step, "Rule frozen"));
    let exists = ["a-note.txt", "web/frozen.js", "frozen.js"].map(|name| harness.sandbox.project.join(name).exists());
    ensure!(denials == [1, 2, 2] && exists == [false, false, true], "denials {denials:?}, and files {exists:?}");
    ensure!(run.times_sent(4, "Rule unasked") > 0, "the MCP tool was not denied");

    harness.twiceshy(&["uninstall", "--yes"])?;
    ensure!(config()? == original, "the settings are now: {}", config()?);
    ensure!(!harness.sandbox.home.join(".config/opencode/plugins").exists(), "the plugin's folder is still there");
    Ok(())
}

fn broken_binary(client: &'static Client) -> Result<()> {
    let harness = Harness::before_init(client)?;
    let copy = harness.sandbox.path("twiceshy");
    std::fs::copy(tools::binary(), &copy)?;
    output(harness.command(&copy).args(["init", "--yes"]), "")?;
    std::fs::remove_file(&copy)?;
    let script = r#"#!/bin/sh
[ "$1" = hook ] || exit 1
case "$(cat)" in
  *'"before"'*hang*) exec sleep 60 ;;
  *crash*) echo '{"reason":"Half an answer."}'; kill -SEGV $$ ;;
  *) echo nonsense ;;
esac
"#;
    std::fs::set_permissions(harness.sandbox.write(&copy, script)?, PermissionsExt::from_mode(0o755))?;
    let commands = ["npm ci # hang", "npm ci # crash", "npm ci"];
    harness.prompt("Set up.", commands.map(|command| harness.shell(command)).into())?;
    ensure!(harness.installs_run() == "npm ci\n".repeat(3), "what ran is: {}", harness.installs_run());
    Ok(())
}
