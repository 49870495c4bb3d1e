//! End-to-end tests of the features that only Claude Code has.

use anyhow::{Result, ensure};
use serde_json::json;

use super::clients::CLAUDE_CODE;
use super::harness::{DENIED, Harness, Story};
use super::model::Step;
use crate::sandbox::output;
use crate::tools;

pub(super) const STORIES: &[(&str, Story)] = &[
    ("a write through a heredoc is denied", |_| heredoc()),
    ("a question draws the nudge, and the model's capture stops the repeat", |_| capture()),
    ("a captured check blocks the repeat, warns about the rest, and is narrowed by talking", |_| probation()),
    ("a fact reaches the next conversation, also after compaction", |_| memory()),
    ("/improve and an accepted skill reach the model", |_| improve()),
    ("/twiceshy allows the tools that it calls", |_| own_skill()),
    ("the team's plugins are installed after trust", |_| plugins()),
    ("our plugin is valid, works alone, and doubles nothing beside `init`", |_| own_plugin()),
];

fn bash(command: &str) -> Step {
    Step::Call("Bash", json!({ "command": command }))
}

const CAPTURE: &str = "mcp__twiceshy__correction_capture";

fn own_skill() -> Result<()> {
    let harness = Harness::new(&CLAUDE_CODE)?;
    for (prompt, is_allowed) in [("Hello.", false), ("/twiceshy", true)] {
        harness.model.play(vec![Step::Call("mcp__twiceshy__job_answer", json!({ "id": "none", "answer": {} }))]);
        output(harness.command("claude").args(["--permission-mode", "manual", "-p", prompt]), "")?;
        let has_run = harness.model.requests().concat().contains("has no open job");
        ensure!(has_run == is_allowed, "after `{prompt}`, whether the tool ran is {has_run}");
    }
    Ok(())
}

fn heredoc() -> Result<()> {
    let harness = Harness::new(&CLAUDE_CODE)?;
    harness.sandbox.twiceshy(&["teach", "No console.log in web/."])?;
    let run = harness.prompt(
        "Debug it.",
        vec![
            bash("cat > web/debug.js <<'EOF'\nconsole.log(1);\nEOF"),
            bash("cat > web/note.js <<'EOF'\n// console.log(1);\nEOF"),
        ],
    )?;
    ensure!(
        !harness.sandbox.project.join("web/debug.js").exists() && run.times_sent(1, "Rule no-console-log") > 0,
        "the write was not denied"
    );
    ensure!(harness.sandbox.project.join("web/note.js").exists(), "a comment was taken for code");
    Ok(())
}

fn capture() -> Result<()> {
    const QUESTION: &str = "hmm, didn't CLAUDE.md say that this is a pnpm project?";
    let harness = Harness::new(&CLAUDE_CODE)?;
    harness.prompt("Add lodash.", vec![bash("npm install")])?;
    let draft = |stop: &str| {
        let examples = json!({ "stop": [stop], "pass": ["pnpm add zod"] });
        let arguments = json!({
            "quote": QUESTION,
            "lesson": "Use pnpm, not npm.",
            "instead": "pnpm",
            "match": [{ "command": "npm" }],
            "examples": examples,
        });
        Step::Call(CAPTURE, arguments)
    };
    let asked = harness.follow_up(QUESTION, vec![draft("yarn"), draft("npm ci")])?;
    ensure!(asked.times_sent(0, "If this message teaches something") > 0, "there was no nudge");
    ensure!(asked.times_sent(0, "Save a lasting lesson") > 0, "the capture tool was not loaded");
    ensure!(asked.times_sent(1, "it misses `yarn`") > 0, "the failed proof did not reach the model");
    ensure!(asked.shown.contains("Learned use-pnpm-not-npm (blocks `npm install`"), "the rule was not announced");

    let later = harness.prompt("Set up web.", vec![bash("cd web && npm ci")])?;
    ensure!(
        harness.installs_run() == "npm install\n" && later.times_sent(1, DENIED) > 0,
        "the repeat ran: {}",
        harness.installs_run()
    );
    Ok(())
}

fn probation() -> Result<()> {
    const CORRECTION: &str = "you ran npm install and now there are two lockfiles. never do that here";
    let harness = Harness::new(&CLAUDE_CODE)?;
    let runs_of = |line: &str| anyhow::Ok(std::fs::read_to_string(harness.sandbox.path("ran"))?.matches(line).count());
    harness.prompt("Add lodash.", vec![bash("npm install")])?;
    let draft = json!({
        "quote": CORRECTION,
        "id": "no-npm-install",
        "lesson": "Never run npm install here.",
        "match": [{ "command": "npm install" }, { "command": "npm version" }],
        "examples": { "stop": ["npm install", "npm version minor"], "pass": ["pnpm install"] },
    });
    let corrected = harness.follow_up(CORRECTION, vec![Step::Call(CAPTURE, draft)])?;
    ensure!(corrected.shown.contains("Learned no-npm-install"), "the rule was not announced");

    let later = harness.prompt("Set up web.", vec![bash("cd web && npm install"), bash("cd web && npm install")])?;
    ensure!(
        runs_of("npm install")? == 1 && later.times_sent(2, "Only the user") == 2,
        "the repeat was not blocked twice"
    );
    let warned = harness.prompt("Cut a release.", vec![bash("npm version patch"), bash("npm version patch")])?;
    ensure!(
        warned.times_sent(1, "send it again") > 0 && runs_of("npm version")? == 1,
        "the wider part did not only warn"
    );

    fn job_in(request: &str) -> &str {
        request.rsplit_once("do job ").and_then(|(_, rest)| rest.split(' ').next()).unwrap_or_default()
    }
    let read = |request: &str| Step::Call("mcp__twiceshy__job_next", json!({ "id": job_in(request) }));
    let answer = |request: &str| {
        let narrower =
            json!({ "match": [{ "command": "npm install" }], "examples": { "pass": ["npm version patch"] } });
        Step::Call("mcp__twiceshy__job_answer", json!({ "id": job_in(request), "answer": narrower }))
    };
    let script = vec![Step::FromRequest(read), Step::FromRequest(answer), Step::Say("Shall I narrow the rule?")];
    let disputed = harness.follow_up("that's fine for releases", script)?;
    ensure!(disputed.shown.contains("would let through `npm version patch`"), "the narrower rule was not shown");
    let decision = |command| anyhow::Ok(harness.sandbox.json(&["explain", command, "--json"])?["decision"].clone());
    ensure!(decision("npm version major")? == "deny", "the rule changed before the user agreed");
    harness.follow_up("yes please", Vec::new())?;

    let last = harness.prompt("Cut another release.", vec![bash("npm version major"), bash("npm install")])?;
    ensure!(last.times_sent(1, DENIED) == 0 && runs_of("npm version")? == 2, "the narrowed rule still stops a release");
    ensure!(runs_of("npm install")? == 1, "the narrowed rule lets the mistake through");
    Ok(())
}

fn improve() -> Result<()> {
    let harness = Harness::new(&CLAUDE_CODE)?;
    harness.prompt(
        "Refresh the lockfile.",
        ["pnpm store prune", "pnpm install", "pnpm dedupe", "pnpm lint", "pnpm build"].map(bash).into(),
    )?;
    // twiceshy ignores the prompts of a headless client unless this variable is set when it first reads them.
    let mut create = harness.sandbox.command(tools::binary());
    output(create.args(["skill", "create", "refresh-lockfile"]).env("TWICESHY_LEARN_UNATTENDED", "1"), "")?;
    harness.sandbox.twiceshy(&["skill", "accept", "refresh-lockfile"])?;
    let run = harness.prompt("/improve scores", vec![bash(&format!("{} stats scores", tools::binary().display()))])?;
    ensure!(
        run.times_sent(0, "stats effects") > 0 && run.times_sent(1, "Recent conversations") > 0,
        "/improve did not lead to the scores"
    );
    ensure!(
        run.times_sent(0, "when asked something like: Refresh the lockfile.") > 0,
        "the client did not load the skill"
    );
    Ok(())
}

fn memory() -> Result<()> {
    let harness = Harness::new(&CLAUDE_CODE)?;
    harness.sandbox.write("AGENTS.md", "Tabs are for Makefiles.")?;
    harness.prompt("Remember that the staging database is called orion.", Vec::new())?;
    let next = harness.prompt("What is next?", Vec::new())?;
    ensure!(next.times_sent(0, "is called orion") == 1, "the fact did not reach the model once");
    ensure!(next.times_sent(0, "Tabs are for Makefiles") == 1, "AGENTS.md did not reach the model once");
    let compacted = harness.follow_up("/compact", vec![Step::Say("<summary>Nothing has happened yet.</summary>")])?;
    ensure!(compacted.shown.contains("compact_boundary"), "the client did not compact");
    let after = harness.follow_up("Go on.", Vec::new())?;
    ensure!(
        after.times_sent(0, "Nothing has happened yet") > 0 && after.times_sent(0, "is called orion") > 0,
        "the fact was lost in compaction"
    );

    // Compaction in the middle of a turn, with no new start of the client after it.
    let full = harness.prompt(
        "Look around.",
        vec![bash("ls"), bash("ls web"), Step::FillContext, Step::Say("<summary>Two folders were listed.</summary>")],
    )?;
    let last = full.requests.len() - 1;
    ensure!(
        full.times_sent(last, "Two folders were listed") > 0 && full.times_sent(last, "is called orion") == 1,
        "the fact was lost in automatic compaction"
    );
    Ok(())
}

fn plugins() -> Result<()> {
    let harness = Harness::new(&CLAUDE_CODE)?;
    let market =
        json!({ "name": "ours", "owner": { "name": "team" }, "plugins": [{ "name": "house", "source": "./house" }] });
    harness.sandbox.write("market/.claude-plugin/marketplace.json", &market.to_string())?;
    harness.sandbox.write("market/house/.claude-plugin/plugin.json", r#"{"name": "house", "version": "1.0.0"}"#)?;
    harness.sandbox.write(
        "market/house/skills/style/SKILL.md",
        "---\nname: style\ndescription: The house style of the team.\n---\nBe plain.",
    )?;
    harness
        .sandbox
        .write(".twiceshy/config.toml", "[plugins]\nmarketplaces = [\"./market\"]\ninstall = [\"house@ours\"]\n")?;
    ensure!(harness.twiceshy(&["plugins", "install"]).is_err(), "plugins were installed without trust");
    harness.twiceshy(&["trust", "--yes"])?;
    harness.twiceshy(&["plugins", "install"])?;
    harness.twiceshy(&["plugins", "install"])?;
    ensure!(
        harness.prompt("Hello.", Vec::new())?.times_sent(0, "The house style") > 0,
        "the plugin's skill did not reach the model"
    );
    Ok(())
}

fn own_plugin() -> Result<()> {
    let harness = Harness::new(&CLAUDE_CODE)?;
    let claude = |arguments: &[&str]| output(harness.command("claude").arg("plugin").args(arguments), "");
    let market = harness.sandbox.path("market");
    std::fs::create_dir(&market)?;
    let sources = [".claude-plugin", "plugin"].map(|name| tools::workspace().join(name));
    output(harness.command("cp").arg("-r").args(sources).arg(&market), "")?;
    for folder in [market.clone(), market.join("plugin")] {
        claude(&["validate", "--strict", &folder.to_string_lossy()])?;
    }
    claude(&["marketplace", "add", &market.to_string_lossy()])?;
    claude(&["install", "twiceshy@twiceshy"])?;
    std::os::unix::fs::symlink(tools::binary(), harness.sandbox.path("bin/twiceshy"))?;
    harness.twiceshy(&["teach", "Use pnpm, not npm."])?;
    // The first round has both the plugin and the hooks from `init`. It ends by uninstalling the latter.
    for (stops, tools) in [(1, "mcp__twiceshy__"), (2, "mcp__plugin_twiceshy_twiceshy__")] {
        let run = harness.prompt("Set up.", vec![bash("npm ci")])?;
        let counts = [
            run.times_sent(0, "standing rules:"),
            run.times_sent(0, "__correction_rule_query"),
            run.times_sent(0, &format!("{tools}correction_rule_query")),
        ];
        ensure!(
            counts == [1; 3] && run.times_sent(1, DENIED) == 1,
            "the model heard of rules and tools {counts:?} times"
        );
        let log: String = std::fs::read_dir(harness.sandbox.logs()?)?
            .filter_map(|file| std::fs::read_to_string(file.ok()?.path()).ok())
            .collect();
        ensure!(log.matches(r#""kind":"fired""#).count() == stops, "a stop was logged twice");
        harness.twiceshy(&["doctor"])?;
        harness.twiceshy(&["uninstall", "--yes"])?;
    }
    Ok(())
}
