//! Copilot CLI, and the end-to-end tests of what only it does.

use std::os::unix::fs::PermissionsExt;

use anyhow::{Result, ensure};
use serde_json::json;

use super::clients::{architecture, patch, words};
use super::follower;
use super::harness::{Client, DENIED, Harness, Run, Story};
use super::model::Step;
use super::terminal::Terminal;
use crate::sandbox::output;
use crate::tools;

pub(super) static COPILOT: Client = Client {
    agent: "copilot",
    program: "copilot",
    install: || {
        let modules = tools::npm_install("@github/copilot@1.0.102")?;
        Ok(modules.join(format!("@github/copilot-linux-{}/copilot", architecture())))
    },
    configure,
    consent: |_| Ok(()),
    arguments: |prompt, continues| {
        words(&format!("--allow-all-tools {} -p", if continues { "--continue" } else { "" }), &[prompt])
    },
    shell: ("bash", "command"),
    write: |path, line| Step::Call("create", json!({ "path": path, "file_text": line })),
    query_rules: || Step::Call("twiceshy-correction_rule_query", json!({})),
};

pub(super) const STORIES: &[(&str, Story)] = &[
    ("a person teaches and is told so; the memory comes again after a compaction", at_the_terminal),
    ("neither -p nor another hook's feedback teaches, at the prompt or from the history", nobody_typed),
    ("a subagent is briefed and stopped, and teaches nothing", subagent),
    ("a patch and a replacement are denied, and a reply sends the agent back", edits_and_replies),
    ("the same hooks in the project's settings for Claude Code change nothing", claude_codes_hooks),
    ("a hook that crashes or hangs blocks nothing", broken_hook),
    ("with COPILOT_HOME, a call is denied and uninstalling leaves the user's file", moved_folder),
];

const FACT: &str = "called orion";
const TURN_ENDED: &str = r#""hookType":"agentStop","success""#;

pub(super) fn variables(address: &str) -> [(&str, &str); 5] {
    [
        ("COPILOT_OFFLINE", "true"),
        ("COPILOT_PROVIDER_TYPE", "anthropic"),
        ("COPILOT_PROVIDER_API_KEY", "dummy-key"),
        ("COPILOT_PROVIDER_BASE_URL", address),
        ("COPILOT_MODEL", "claude-sonnet-4.5"),
    ]
}

fn configure(harness: &Harness) -> Result<()> {
    // The client would unpack 235 MB into each new home.
    let (unpacked, cache) = (tools::target().join("tmp/copilot"), harness.sandbox.home.join(".cache"));
    [&unpacked, &cache].into_iter().try_for_each(std::fs::create_dir_all)?;
    std::os::unix::fs::symlink(unpacked, cache.join("copilot"))?;
    let trusted = json!({ "trustedFolders": [harness.sandbox.project] });
    harness.sandbox.write("../home/.copilot/config.json", &trusted.to_string()).map(drop)
}

/// The model that follows the skill, with this client's names for MCP tools.
pub(super) fn follow_skill(request: &str) -> Step {
    match follower::next_step(&request.replace(r#""name":"twiceshy-"#, r#""name":"mcp__twiceshy__"#)) {
        Step::Call(name, input) => Step::Call(name.replace("mcp__twiceshy__", "twiceshy-").leak(), input),
        other => other,
    }
}

fn with_memory(client: &'static Client) -> Result<Harness> {
    let harness = Harness::new(client)?;
    harness.twiceshy(&["memory", "add", &format!("The staging database is {FACT}.")])?;
    Ok(harness)
}

/// Runs the client with more arguments, and without the switch that makes twiceshy learn from any run.
fn run_with(harness: &Harness, more: &[&str], prompt: &str, script: Vec<Step>) -> Result<Run> {
    harness.model.play(script);
    let mut client = harness.command(COPILOT.program);
    client.args(more).args((COPILOT.arguments)(prompt, false)).env_remove("TWICESHY_LEARN_UNATTENDED");
    Ok(Run { shown: output(&mut client, "")?, requests: harness.model.requests() })
}

/// How often the client's transcripts have the text. Its screen is no guide, because a reply is drawn in pieces.
pub(super) fn times_logged(harness: &Harness, text: &str) -> usize {
    let folders =
        std::fs::read_dir(harness.sandbox.home.join(".copilot/session-state")).into_iter().flatten().flatten();
    let transcripts = folders.filter_map(|folder| std::fs::read_to_string(folder.path().join("events.jsonl")).ok());
    transcripts.map(|transcript| transcript.matches(text).count()).sum()
}

fn at_the_terminal(client: &'static Client) -> Result<()> {
    let harness = with_memory(client)?;
    harness.sandbox.write(".twiceshy/rules/root.md", "---\naction: ask\nmatch:\n  - command: sudo\n---\nMind root.")?;
    let mut command = harness.unlimited_command(client.program);
    command.args(["--allow-all-tools", "-i", "Hello."]).env_remove("TWICESHY_LEARN_UNATTENDED");
    let mut terminal = Terminal::start(command)?;
    terminal.wait_until("the first turn", || times_logged(&harness, TURN_ENDED) == 1)?;
    terminal.enter("Never use npm.")?;
    terminal.wait_for("Learned no-npm")?;
    terminal.wait_until("the second turn", || times_logged(&harness, TURN_ENDED) == 2)?;

    terminal.enter("/compact")?;
    terminal.wait_until("the compaction", || times_logged(&harness, "session.compaction_complete") > 0)?;
    harness.model.play(vec![harness.shell("npm ci"), harness.shell("sudo true")]);
    terminal.enter("Set it up.")?;
    terminal.wait_for("needs the user's approval")?;
    let run = Run { requests: harness.model.requests(), shown: terminal.text() };
    let times = [0, 1].map(|step| run.times_sent(step, "The user's instructions and memory"));
    ensure!(times == [1, 1] && run.times_sent(0, FACT) > 0, "after the compaction, the memory came {times:?} times");
    ensure!(run.times_sent(1, DENIED) > 0 && !harness.sandbox.path("ran").exists(), "a call ran");
    Ok(())
}

fn nobody_typed(client: &'static Client) -> Result<()> {
    let harness = Harness::new(client)?;
    let feedback = r#"grep -q '"stop_hook_active":true' || echo '{"decision":"block","reason":"Never use yarn."}'"#;
    let hooks = json!({ "version": 1, "hooks": { "Stop": [{ "type": "command", "command": feedback }] } });
    harness.sandbox.write("../home/.copilot/hooks/other.json", &hooks.to_string())?;
    run_with(&harness, &[], "Never use npm.", Vec::new())?;
    output(harness.command(tools::binary()).arg("learn").env_remove("TWICESHY_LEARN_UNATTENDED"), "")?;
    let run = harness.prompt("Hello.", Vec::new())?;
    ensure!(run.times_sent(1, "Never use yarn.") > 0, "the other hook gave no feedback");
    harness.twiceshy(&["learn"])?;
    let learned =
        harness.twiceshy(&["correction", "list", "--json"])? + &harness.twiceshy(&["rule", "list", "--json"])?;
    ensure!(!learned.contains("npm") && !learned.contains("yarn"), "it learned: {learned}");
    Ok(())
}

fn subagent(client: &'static Client) -> Result<()> {
    let harness = with_memory(client)?;
    harness.twiceshy(&["teach", "Use pnpm, not npm."])?;
    let task = json!({
        "name": "helper",
        "description": "Help",
        "agent_type": "general-purpose",
        "prompt": "Never use yarn.",
    });
    let run = harness.prompt("Set up.", vec![Step::Call("task", task), harness.shell("npm ci")])?;
    ensure!(run.times_sent(1, "Set up.") == 0 && run.times_sent(1, FACT) > 0, "the subagent was not briefed");
    ensure!(run.times_sent(2, DENIED) > 0 && harness.installs_run().is_empty(), "its call was not denied");
    harness.twiceshy(&["learn"])?;
    ensure!(!harness.twiceshy(&["rule", "list"])?.contains("yarn"), "its task taught a rule");
    Ok(())
}

fn edits_and_replies(client: &'static Client) -> Result<()> {
    let harness = Harness::new(client)?;
    harness.twiceshy(&["teach", "No console.log in web/."])?;
    let rule = "---\naction: block\nmatch:\n  - reply: { regex: 'should work' }\n---\nTry it first.";
    harness.sandbox.write(".twiceshy/rules/tried.md", rule)?;
    let file = harness.sandbox.write("web/card.js", "one();\n")?;
    let edit = Step::Call("edit", json!({ "path": file, "old_str": "one", "new_str": "console.log" }));
    let run = harness.prompt("Debug it.", vec![edit, Step::Say("That should work.")])?;
    ensure!(run.times_sent(1, DENIED) > 0 && std::fs::read_to_string(file)? == "one();\n", "the edit was made");
    ensure!(run.times_sent(2, "Try it first.") > run.times_sent(1, "Try it first."), "the reply went through");

    // Only OpenAI's models are given the tool for patches.
    let patch = Step::Call("apply_patch", json!({ "input": patch("web/debug.js".as_ref(), "console.log(1);") }));
    let run = run_with(&harness, &["--model", "gpt-5.4"], "Debug it.", vec![patch])?;
    ensure!(
        run.times_sent(1, DENIED) > 0 && !harness.sandbox.project.join("a-note.txt").exists(),
        "the patch was made"
    );
    Ok(())
}

fn claude_codes_hooks(client: &'static Client) -> Result<()> {
    let harness = with_memory(client)?;
    let called = harness.sandbox.path("called");
    let line = format!("echo >> {}; {} hook claude-code", called.display(), tools::binary().display());
    let group = json!([{ "hooks": [{ "type": "command", "command": line }] }]);
    let events = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd"];
    let hooks: serde_json::Map<_, _> = events.into_iter().map(|event| (event.to_owned(), group.clone())).collect();
    harness.sandbox.write(".claude/settings.json", &json!({ "hooks": hooks }).to_string())?;
    let write = (client.write)(&harness.sandbox.project.join("web/fine.js"), "export {};");
    let run = harness.prompt("Never use npm.", vec![write, harness.shell("npm ci")])?;
    ensure!(called.exists(), "the client did not run those hooks");
    ensure!(
        harness.sandbox.project.join("web/fine.js").exists() && run.times_sent(2, DENIED) == 1,
        "a call went wrong"
    );
    harness.twiceshy(&["doctor"])?;
    let corrections = harness.sandbox.json(&["correction", "list", "--json"])?;
    ensure!(corrections[0]["recurrence"] == 1 && corrections[1].is_null(), "it counts twice: {corrections}");
    Ok(())
}

fn broken_hook(client: &'static Client) -> Result<()> {
    let harness = Harness::before_init(client)?;
    let copy = harness.sandbox.path("twiceshy");
    std::fs::copy(tools::binary(), &copy)?;
    output(harness.command(&copy).args(["init", "--agent", client.agent, "--yes"]), "")?;
    std::fs::remove_file(&copy)?;
    let script = "#!/bin/sh\ncase $(cat) in *PreToolUse*'npm ci'*) exec sleep 15;; *) kill -SEGV $$;; esac\n";
    std::fs::set_permissions(harness.sandbox.write(&copy, script)?, PermissionsExt::from_mode(0o755))?;
    harness.prompt("Set up.", vec![harness.shell("npm install"), harness.shell("npm ci")])?;
    ensure!(harness.installs_run() == "npm install\nnpm ci\n", "what ran is: {}", harness.installs_run());
    Ok(())
}

fn moved_folder(client: &'static Client) -> Result<()> {
    let harness = Harness::before_init(client)?;
    let (folder, own) = (harness.sandbox.path("moved"), "{ /* mine */\r\n\t\"mcpServers\": {} }");
    let servers = harness.sandbox.write(folder.join("mcp-config.json"), own)?;
    let run = |program: &std::path::Path, arguments: &[&str]| {
        output(harness.command(program).args(arguments).env("COPILOT_HOME", &folder), "")
    };
    std::fs::remove_dir_all(harness.sandbox.home.join(".copilot"))?;
    run(&tools::binary(), &["init", "--yes"])?;
    harness.twiceshy(&["teach", "Use pnpm, not npm."])?;
    harness.model.play(vec![harness.shell("npm ci")]);
    run(client.program.as_ref(), &["--allow-all-tools", "-p", "Set up."])?;
    ensure!(harness.model.requests().concat().contains(DENIED), "the call was not denied");
    run(&tools::binary(), &["uninstall", "--yes"])?;
    ensure!(std::fs::read_to_string(servers)? == own, "the user's file has changed");
    ensure!(!folder.join("hooks").exists() && !folder.join("skills").exists(), "something is left");
    Ok(())
}
