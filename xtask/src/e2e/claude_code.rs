//! Stories played with the real Claude Code.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;

use super::model::{Model, Step};
use crate::sandbox::{Sandbox, output};

const CLIENT: &str = "@anthropic-ai/claude-code@2.1.358";

type Story = fn() -> Result<()>;

pub(super) const STORIES: &[(&str, Story)] = &[
    ("a correction stops the repeat in a new conversation", correction),
    ("a write through a heredoc is denied", heredoc),
    ("a commit waits until the tests have passed", obligation),
    ("what a script wrote sends the agent back, once", script),
    ("a question draws the nudge, and the model's capture stops the repeat", capture),
    ("a fact reaches the next conversation, also after compaction", memory),
    ("/improve and an accepted skill reach the model", improve),
];

pub(super) fn install() -> Result<PathBuf> {
    let architecture = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    Ok(crate::npm_install(CLIENT)?.join(format!("@anthropic-ai/claude-code-linux-{architecture}/claude")))
}

struct Client {
    sandbox: Sandbox,
    model: Model,
}

/// What one run of the client sent to the model, and showed to the person.
struct Run {
    requests: Vec<String>,
    shown: String,
}

impl Client {
    fn new() -> Result<Self> {
        let client = Self { sandbox: Sandbox::new()?, model: Model::start()? };
        // Stand-ins that note that they were run. `pnpm test` passes once the file `fixed` exists.
        for (name, more) in [("npm", ""), ("sudo", "\"$@\""), ("pnpm", "[ \"$1\" != test ] || [ -e fixed ]")] {
            let script =
                format!("#!/bin/sh\necho \"{name} $*\" >> '{}'\n{more}\n", client.sandbox.path("ran").display());
            std::fs::set_permissions(
                client.sandbox.write(format!("../bin/{name}"), &script)?,
                PermissionsExt::from_mode(0o755),
            )?;
        }
        client.sandbox.write("web/index.js", "")?;
        client.sandbox.git(&["add", "--all"])?;
        client.sandbox.git(&["commit", "--quiet", "--message", "start"])?;
        client.sandbox.twiceshy(&["init", "--agent", "claude-code", "--yes"])?;
        Ok(client)
    }

    fn prompt(&self, arguments: &[&str], script: Vec<Step>) -> Result<Run> {
        self.model.play(script);
        let mut command = self.sandbox.command("timeout");
        command.arg("120").arg(install()?).arg("-p").args(arguments);
        command.args([
            "--output-format",
            "stream-json",
            "--verbose",
            "--include-hook-events",
            "--permission-mode",
            "manual",
            "--allowedTools",
            "Bash",
            "Write",
            CAPTURE,
        ]);
        command
            .env("PATH", format!("{}:/usr/local/bin:/usr/bin:/bin", self.sandbox.path("bin").display()))
            .env("SHELL", "/bin/bash");
        command.env("ANTHROPIC_API_KEY", "dummy-key").env("ANTHROPIC_BASE_URL", &self.model.address);
        let switches = [
            "TWICESHY_LEARN_UNATTENDED",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
            "DISABLE_TELEMETRY",
            "DISABLE_ERROR_REPORTING",
            "DISABLE_AUTOUPDATER",
        ];
        let shown = output(command.envs(switches.map(|name| (name, "1"))), "")?;
        Ok(Run { requests: self.model.requests(), shown })
    }

    fn ran(&self) -> String {
        std::fs::read_to_string(self.sandbox.path("ran")).unwrap_or_default()
    }
}

impl Run {
    /// How often `text` is in the request that the model answered with this step.
    fn heard(&self, step: usize, text: &str) -> usize {
        self.requests.get(step).map_or(0, |request| request.matches(text).count())
    }
}

fn bash(command: &str) -> Step {
    Step::Call("Bash", json!({ "command": command }))
}

const CAPTURE: &str = "mcp__twiceshy__correction_capture";
const DENIED: &str = "This call was not run";

fn correction() -> Result<()> {
    let client = Client::new()?;
    client.prompt(&["Add lodash."], vec![bash("npm install")])?;
    let corrected = client.prompt(&["No, use pnpm, not npm.", "--continue"], vec![Step::Say("Understood.")])?;
    ensure!(corrected.shown.contains("Learned no-npm (block)"), "the new rule was not announced");

    let later = client.prompt(
        &["Set up web."],
        vec![bash("cd web && sudo npm ci"), bash("git commit --allow-empty -m \"drop npm\"")],
    )?;
    ensure!(client.ran() == "npm install\n", "the repeat ran: {}", client.ran());
    ensure!(
        later.heard(0, DENIED) == 0 && later.heard(1, "Rule no-npm: Use pnpm, not npm.") > 0,
        "the reason did not reach the model"
    );
    ensure!(later.shown.contains("twiceshy: stopped"), "the developer was not told");
    ensure!(
        later.heard(2, DENIED) == later.heard(1, DENIED) && client.sandbox.git(&["log", "-1"])?.contains("drop npm"),
        "the innocent commit was stopped"
    );
    Ok(())
}

fn heredoc() -> Result<()> {
    let client = Client::new()?;
    client.sandbox.twiceshy(&["teach", "No console.log in web/."])?;
    let run = client.prompt(
        &["Debug it."],
        vec![
            bash("cat > web/debug.js <<'EOF'\nconsole.log(1);\nEOF"),
            bash("cat > web/note.js <<'EOF'\n// console.log(1);\nEOF"),
        ],
    )?;
    ensure!(
        !client.sandbox.project.join("web/debug.js").exists() && run.heard(1, "Rule no-console-log") > 0,
        "the write was not denied"
    );
    ensure!(client.sandbox.project.join("web/note.js").exists(), "a comment was taken for code");
    Ok(())
}

fn obligation() -> Result<()> {
    let client = Client::new()?;
    client.sandbox.twiceshy(&["teach", "Run the tests before committing."])?;
    let write = Step::Call(
        "Write",
        json!({ "file_path": client.sandbox.project.join("web/cart.js"), "content": "export {};\n" }),
    );
    let commit = |message| bash(&format!("git add web && git commit -m {message}"));
    let run = client.prompt(
        &["Add a cart."],
        vec![
            write,
            commit("untested"),
            bash("pnpm test"),
            commit("failing"),
            bash("touch fixed"),
            bash("pnpm test"),
            commit("tested"),
        ],
    )?;
    let log = client.sandbox.git(&["log", "--format=%s"])?;
    ensure!(log == "tested\nstart\n", "the commits are: {log}");
    ensure!(run.heard(2, "has not succeeded since the last edit") > 0, "the reason did not reach the model");
    Ok(())
}

fn script() -> Result<()> {
    let client = Client::new()?;
    client.sandbox.twiceshy(&["teach", "No console.log in web/."])?;
    let run = client.prompt(
        &["Debug it."],
        vec![bash("echo 'CONSOLE.LOG(1);' | tr A-Z a-z > web/index.js"), Step::Say("Done."), Step::Say("It stays.")],
    )?;
    ensure!(
        run.requests.len() == 3 && run.heard(2, "Before you finish") > 0,
        "the model was asked {} times",
        run.requests.len()
    );
    Ok(())
}

fn capture() -> Result<()> {
    const QUESTION: &str = "hmm, didn't CLAUDE.md say that this is a pnpm project?";
    let client = Client::new()?;
    client.prompt(&["Add lodash."], vec![bash("npm install")])?;
    let draft = |stop: &str| {
        let examples = json!({ "stop": [stop], "pass": ["pnpm add zod"] });
        Step::Call(
            CAPTURE,
            json!({ "quote": QUESTION, "lesson": "Use pnpm, not npm.", "instead": "pnpm", "match": [{ "command": "npm" }], "examples": examples }),
        )
    };
    let asked = client.prompt(&[QUESTION, "--continue"], vec![draft("yarn"), draft("npm ci")])?;
    ensure!(asked.heard(0, "If this message teaches something") > 0, "there was no nudge");
    ensure!(asked.heard(0, "Save a lasting lesson") > 0, "the capture tool was not loaded");
    ensure!(asked.heard(1, "it misses `yarn`") > 0, "the failed proof did not reach the model");
    ensure!(asked.shown.contains("Learned use-pnpm-not-npm (block)"), "the rule was not announced");

    let later = client.prompt(&["Set up web."], vec![bash("cd web && npm ci")])?;
    ensure!(client.ran() == "npm install\n" && later.heard(1, DENIED) > 0, "the repeat ran: {}", client.ran());
    Ok(())
}

fn improve() -> Result<()> {
    let client = Client::new()?;
    client.prompt(
        &["Refresh the lockfile."],
        ["pnpm store prune", "pnpm install", "pnpm dedupe", "pnpm lint", "pnpm build"].map(bash).into(),
    )?;
    // The client ran headless, so whoever reads its transcript first has to count that as typed.
    let mut create = client.sandbox.command(crate::binary());
    output(create.args(["skill", "create", "refresh-lockfile"]).env("TWICESHY_LEARN_UNATTENDED", "1"), "")?;
    client.sandbox.twiceshy(&["skill", "accept", "refresh-lockfile"])?;
    let run =
        client.prompt(&["/improve scores"], vec![bash(&format!("{} stats scores", crate::binary().display()))])?;
    ensure!(
        run.heard(0, "stats effects") > 0 && run.heard(1, "Recent conversations") > 0,
        "/improve did not lead to the scores"
    );
    ensure!(run.heard(0, "when asked something like: Refresh the lockfile.") > 0, "the client did not load the skill");
    Ok(())
}

fn memory() -> Result<()> {
    let client = Client::new()?;
    client.sandbox.write("AGENTS.md", "Tabs are for Makefiles.")?;
    client.prompt(&["Remember that the staging database is called orion."], Vec::new())?;
    let next = client.prompt(&["What is next?"], Vec::new())?;
    ensure!(next.heard(0, "is called orion") == 1, "the fact did not reach the model once");
    ensure!(next.heard(0, "Tabs are for Makefiles") == 1, "AGENTS.md did not reach the model once");
    let compacted =
        client.prompt(&["/compact", "--continue"], vec![Step::Say("<summary>Nothing has happened yet.</summary>")])?;
    ensure!(compacted.shown.contains("compact_boundary"), "the client did not compact");
    let after = client.prompt(&["Go on.", "--continue"], Vec::new())?;
    ensure!(
        after.heard(0, "Nothing has happened yet") > 0 && after.heard(0, "is called orion") > 0,
        "the fact was lost in compaction"
    );

    // Compaction in the middle of a turn, with no new start of the client after it.
    let full = client.prompt(
        &["Look around."],
        vec![bash("ls"), bash("ls web"), Step::FillContext, Step::Say("<summary>Two folders were listed.</summary>")],
    )?;
    let last = full.requests.len() - 1;
    ensure!(
        full.heard(last, "Two folders were listed") > 0 && full.heard(last, "is called orion") == 1,
        "the fact was lost in automatic compaction"
    );
    Ok(())
}
