//! The real clients, at the versions that the docs name.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::copilot::COPILOT;
use super::harness::{Client, Harness};
use super::model::Step;
use super::opencode;
use crate::sandbox::{items, output};
use crate::tools;

pub(super) const CLIENTS: &[&Client] =
    &[&CLAUDE_CODE, &CODEX, &GEMINI, &HERMES, &OPENCLAW, &COPILOT, &opencode::VERSION_1, &opencode::VERSION_2];

/// Splits `fixed` at spaces, and appends `more` unsplit.
pub(super) fn words(fixed: &str, more: &[&str]) -> Vec<String> {
    fixed.split_whitespace().chain(more.iter().copied()).map(str::to_owned).collect()
}

pub(super) fn architecture() -> &'static str {
    if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" }
}

/// A patch that adds a harmless file, and then a file with `line` at `path`.
pub(super) fn patch(path: &Path, line: &str) -> String {
    format!(
        "*** Begin Patch\n*** Add File: a-note.txt\n+fine\n*** Add File: {}\n+{line}\n*** End Patch",
        path.display()
    )
}

pub(super) static CLAUDE_CODE: Client = Client {
    agent: "claude-code",
    program: "claude",
    install: || {
        Ok(tools::npm_install("@anthropic-ai/claude-code@2.1.358")?
            .join(format!("@anthropic-ai/claude-code-linux-{}/claude", architecture())))
    },
    configure: |_| Ok(()),
    consent: |_| Ok(()),
    arguments: |prompt, continues| {
        let fixed = "--output-format stream-json --verbose --include-hook-events \
                     --permission-mode manual --allowedTools Bash,Write,mcp__twiceshy";
        words(&format!("{fixed} {} -p", if continues { "--continue" } else { "" }), &[prompt])
    },
    shell: ("Bash", "command"),
    write: |path, line| Step::Call("Write", json!({ "file_path": path, "content": line })),
    query_rules: || Step::Call("mcp__twiceshy__correction_rule_query", json!({})),
};

pub(super) static CODEX: Client = Client {
    agent: "codex",
    program: "codex",
    install: || Ok(tools::npm_install("@openai/codex@0.177.3")?.join(".bin/codex")),
    configure: configure_codex,
    consent: trust_codex_hooks,
    arguments: |prompt, continues| {
        words(&format!("exec --json -s danger-full-access {}", if continues { "resume --last" } else { "" }), &[prompt])
    },
    shell: ("exec_command", "cmd"),
    write: |path, line| Step::Call("apply_patch", patch(path, line).into()),
    query_rules: || Step::Call("mcp__twiceshy__correction_rule_query", json!({})),
};

fn configure_codex(harness: &Harness) -> Result<()> {
    let address = &harness.model.address;
    let config = format!(
        r#"model = "gpt-5.5"
model_provider = "mock"
approval_policy = "never"
check_for_update_on_startup = false
analytics.enabled = false
features = {{ plugins = false, apps = false, daemon_auto_start = false }}
model_providers.mock = {{ name = "mock", base_url = "{address}/v1", env_key = "MOCK_KEY", wire_api = "responses" }}
"#
    );
    harness.sandbox.write("../home/.codex/config.toml", &config).map(drop)
}

/// Trusts the hooks as Codex's own dialog would, by saving the hashes that its app server reports for them.
fn trust_codex_hooks(harness: &Harness) -> Result<()> {
    let mut server = harness
        .command("codex")
        .arg("app-server")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let mut input = server.stdin.take().context("no input")?;
    for message in [
        json!({ "id": 1, "method": "initialize", "params": { "clientInfo": { "name": "test", "version": "1" } } }),
        json!({ "method": "initialized" }),
        json!({ "id": 2, "method": "hooks/list", "params": { "cwds": [harness.sandbox.project] } }),
    ] {
        writeln!(input, "{message}")?;
    }
    let lines = BufReader::new(server.stdout.take().context("no output")?).lines().map_while(Result::ok);
    let answer = lines
        .filter_map(|line| serde_json::from_str::<Value>(&line).ok())
        .find(|message| message["id"] == 2)
        .context("Codex listed no hooks")?;
    drop(input);
    server.wait()?;
    let listed = &answer["result"]["data"][0];
    anyhow::ensure!(
        listed["warnings"] == json!([]) && listed["errors"] == json!([]),
        "Codex objects to the hooks: {listed}"
    );
    let mut config = std::fs::OpenOptions::new().append(true).open(harness.sandbox.home.join(".codex/config.toml"))?;
    for hook in items(&listed["hooks"]) {
        writeln!(config, "\n[hooks.state.{}]\ntrusted_hash = {}", hook["key"], hook["currentHash"])?;
    }
    Ok(())
}

static GEMINI: Client = Client {
    agent: "gemini",
    program: "gemini",
    install: || Ok(tools::npm_install("@google/gemini-cli@0.72.0")?.join(".bin/gemini")),
    configure: |harness| {
        let settings = json!({
            "security": { "auth": { "selectedType": "gemini-api-key" } },
            "privacy": { "usageStatisticsEnabled": false },
            "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false },
        });
        let text = format!("// The client allows comments.\n{settings:#}");
        harness.sandbox.write("../home/.gemini/settings.json", &text).map(drop)
    },
    consent: |harness| {
        let trusted = json!({ harness.sandbox.project.to_string_lossy(): "TRUST_FOLDER" });
        harness.sandbox.write("../home/.gemini/trustedFolders.json", &trusted.to_string()).map(drop)
    },
    arguments: |prompt, continues| {
        words(
            &format!(
                "-m gemini-2.5-pro --approval-mode yolo -o stream-json {} -p",
                if continues { "-r latest" } else { "" }
            ),
            &[prompt],
        )
    },
    shell: ("run_shell_command", "command"),
    write: |path, line| Step::Call("write_file", json!({ "file_path": path, "content": line })),
    query_rules: || Step::Call("mcp_twiceshy_correction_rule_query", json!({})),
};

static HERMES: Client = Client {
    agent: "hermes",
    program: "hermes",
    install: || Ok(tools::pip_install("hermes", &["hermes-agent[mcp]==0.19.0"])?.join("hermes")),
    configure: |harness| {
        let model = format!(
            "{{provider: custom, default: mock, base_url: \"{}/v1\", api_key: dummy, context_length: 128000}}",
            harness.model.address
        );
        harness
            .sandbox
            .write(
                "../home/.hermes/config.yaml",
                &format!("model: {model}\nsecurity: {{allow_lazy_installs: false}}\n"),
            )
            .map(drop)
    },
    consent: |harness| output(harness.command("hermes").args(["plugins", "enable", "twiceshy"]), "").map(drop),
    arguments: |prompt, continues| {
        words(&format!("chat -Q --yolo {} -q", if continues { "-c" } else { "" }), &[prompt])
    },
    shell: ("terminal", "command"),
    write: |path, line| Step::Call("patch", json!({ "mode": "patch", "patch": patch(path, line) })),
    query_rules: || Step::Call("mcp__twiceshy__correction_rule_query", json!({})),
};

static OPENCLAW: Client = Client {
    agent: "openclaw",
    program: "openclaw",
    install: || Ok(tools::npm_install("openclaw@2026.9.6")?.join(".bin/openclaw")),
    configure: |harness| {
        let provider = json!({
            "baseUrl": format!("{}/v1", harness.model.address),
            "apiKey": "dummy",
            "api": "openai-completions",
            "models": [{ "id": "mock", "name": "mock" }],
        });
        let defaults =
            json!({ "model": { "primary": "mock/mock" }, "workspace": harness.sandbox.project, "skipBootstrap": true });
        let config = json!({
            "models": { "providers": { "mock": provider } },
            "agents": { "defaults": defaults },
            "logging": { "file": harness.sandbox.path("openclaw.log") },
            "tools": { "exec": { "pathPrepend": [harness.sandbox.path("bin")] } },
        });
        harness.sandbox.write("../home/.openclaw/openclaw.json", &format!("{config:#}")).map(drop)
    },
    consent: |harness| {
        let steps =
            ["plugins enable twiceshy", "config set plugins.entries.twiceshy.hooks.allowConversationAccess true"];
        steps.iter().try_for_each(|step| output(harness.command("openclaw").args(step.split(' ')), "").map(drop))
    },
    arguments: |prompt, continues| {
        static CONVERSATION: AtomicUsize = AtomicUsize::new(0);
        if !continues {
            CONVERSATION.fetch_add(1, Ordering::Relaxed);
        }
        let number = CONVERSATION.load(Ordering::Relaxed);
        words(&format!("agent --local --agent main --session-id talk-{number} -m"), &[prompt])
    },
    shell: ("exec", "command"),
    write: |path, line| Step::Call("apply_patch", json!({ "input": patch(path, line) })),
    query_rules: || Step::Call("tool_call", json!({ "id": "twiceshy__correction_rule_query", "args": {} })),
};
