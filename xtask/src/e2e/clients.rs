//! The five real clients, at the versions that the docs name.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::model::Step;
use super::stage::Stage;
use crate::sandbox::output;

pub(super) struct Client {
    pub agent: &'static str,
    pub program: &'static str,
    pub install: fn() -> Result<PathBuf>,
    pub configure: fn(&Stage) -> Result<()>,
    /// What `init` leaves to the user.
    pub consent: fn(&Stage) -> Result<()>,
    /// From the prompt, and whether it goes on with the last conversation.
    pub arguments: fn(&str, bool) -> Vec<String>,
    /// The shell tool, and its parameter.
    pub shell: (&'static str, &'static str),
    /// Writes a new file with one line, and where the client has patches, a harmless one with it.
    pub write: fn(&Path, &str) -> Step,
    /// Calls one of twiceshy's MCP tools.
    pub query_rules: fn() -> Step,
}

pub(super) const CLIENTS: [&Client; 5] = [&CLAUDE_CODE, &CODEX, &GEMINI, &HERMES, &OPENCLAW];

fn words(fixed: &str, more: &[&str]) -> Vec<String> {
    fixed.split_whitespace().chain(more.iter().copied()).map(str::to_owned).collect()
}

fn architecture() -> &'static str {
    if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" }
}

fn patch(path: &Path, line: &str) -> String {
    format!(
        "*** Begin Patch\n*** Add File: a-note.txt\n+fine\n*** Add File: {}\n+{line}\n*** End Patch",
        path.display()
    )
}

pub(super) static CLAUDE_CODE: Client = Client {
    agent: "claude-code",
    program: "claude",
    install: || {
        Ok(crate::npm_install("@anthropic-ai/claude-code@2.1.358")?
            .join(format!("@anthropic-ai/claude-code-linux-{}/claude", architecture())))
    },
    configure: |_| Ok(()),
    consent: |_| Ok(()),
    arguments: |prompt, goes_on| {
        let fixed = "--output-format stream-json --verbose --include-hook-events --permission-mode manual --allowedTools Bash,Write,mcp__twiceshy";
        words(&format!("{fixed} {} -p", if goes_on { "--continue" } else { "" }), &[prompt])
    },
    shell: ("Bash", "command"),
    write: |path, line| Step::Call("Write", json!({ "file_path": path, "content": line })),
    query_rules: || Step::Call("mcp__twiceshy__correction_rule_query", json!({})),
};

pub(super) static CODEX: Client = Client {
    agent: "codex",
    program: "codex",
    install: || Ok(crate::npm_install("@openai/codex@0.177.3")?.join(".bin/codex")),
    configure: |stage| {
        let provider = format!(
            "{{ name = \"mock\", base_url = \"{}/v1\", env_key = \"MOCK_KEY\", wire_api = \"responses\" }}",
            stage.model.address
        );
        let fixed = "model = \"gpt-5.5\"\nmodel_provider = \"mock\"\napproval_policy = \"never\"\ncheck_for_update_on_startup = false\nanalytics.enabled = false";
        let config = format!(
            "{fixed}\nfeatures = {{ plugins = false, apps = false, daemon_auto_start = false }}\nmodel_providers.mock = {provider}\n"
        );
        stage.sandbox.write("../home/.codex/config.toml", &config).map(drop)
    },
    consent: trust_codex_hooks,
    arguments: |prompt, goes_on| {
        words(&format!("exec --json -s danger-full-access {}", if goes_on { "resume --last" } else { "" }), &[prompt])
    },
    shell: ("exec_command", "cmd"),
    write: |path, line| Step::Call("apply_patch", patch(path, line).into()),
    query_rules: || Step::Call("mcp__twiceshy__correction_rule_query", json!({})),
};

/// Writes what Codex's own dialog would, with the hashes that its app server gives.
fn trust_codex_hooks(stage: &Stage) -> Result<()> {
    let mut server = stage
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
        json!({ "id": 2, "method": "hooks/list", "params": { "cwds": [stage.sandbox.project] } }),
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
    let mut config = std::fs::OpenOptions::new().append(true).open(stage.sandbox.home.join(".codex/config.toml"))?;
    for hook in listed["hooks"].as_array().into_iter().flatten() {
        writeln!(config, "\n[hooks.state.{}]\ntrusted_hash = {}", hook["key"], hook["currentHash"])?;
    }
    Ok(())
}

static GEMINI: Client = Client {
    agent: "gemini",
    program: "gemini",
    install: || Ok(crate::npm_install("@google/gemini-cli@0.72.0")?.join(".bin/gemini")),
    configure: |stage| {
        let settings = json!({ "security": { "auth": { "selectedType": "gemini-api-key" } }, "privacy": { "usageStatisticsEnabled": false }, "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false } });
        stage
            .sandbox
            .write("../home/.gemini/settings.json", &format!("// The client allows comments.\n{settings:#}"))
            .map(drop)
    },
    consent: |stage| {
        stage
            .sandbox
            .write(
                "../home/.gemini/trustedFolders.json",
                &json!({ stage.sandbox.project.to_string_lossy(): "TRUST_FOLDER" }).to_string(),
            )
            .map(drop)
    },
    arguments: |prompt, goes_on| {
        words(
            &format!(
                "-m gemini-2.5-pro --approval-mode yolo -o stream-json {} -p",
                if goes_on { "-r latest" } else { "" }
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
    install: || Ok(crate::pip_install("hermes", &["hermes-agent[mcp]==0.19.0"])?.join("hermes")),
    configure: |stage| {
        let model = format!(
            "{{provider: custom, default: mock, base_url: \"{}/v1\", api_key: dummy, context_length: 128000}}",
            stage.model.address
        );
        stage
            .sandbox
            .write(
                "../home/.hermes/config.yaml",
                &format!("model: {model}\nsecurity: {{allow_lazy_installs: false}}\n"),
            )
            .map(drop)
    },
    consent: |stage| output(stage.command("hermes").args(["plugins", "enable", "twiceshy"]), "").map(drop),
    arguments: |prompt, goes_on| words(&format!("chat -Q --yolo {} -q", if goes_on { "-c" } else { "" }), &[prompt]),
    shell: ("terminal", "command"),
    write: |path, line| Step::Call("patch", json!({ "mode": "patch", "patch": patch(path, line) })),
    query_rules: || Step::Call("mcp__twiceshy__correction_rule_query", json!({})),
};

static OPENCLAW: Client = Client {
    agent: "openclaw",
    program: "openclaw",
    install: || Ok(crate::npm_install("openclaw@2026.9.6")?.join(".bin/openclaw")),
    configure: |stage| {
        let provider = json!({ "baseUrl": format!("{}/v1", stage.model.address), "apiKey": "dummy", "api": "openai-completions", "models": [{ "id": "mock", "name": "mock" }] });
        let defaults =
            json!({ "model": { "primary": "mock/mock" }, "workspace": stage.sandbox.project, "skipBootstrap": true });
        let config = json!({ "models": { "providers": { "mock": provider } }, "agents": { "defaults": defaults }, "logging": { "file": stage.sandbox.path("openclaw.log") }, "tools": { "exec": { "pathPrepend": [stage.sandbox.path("bin")] } } });
        stage.sandbox.write("../home/.openclaw/openclaw.json", &format!("{config:#}")).map(drop)
    },
    consent: |stage| {
        let steps =
            ["plugins enable twiceshy", "config set plugins.entries.twiceshy.hooks.allowConversationAccess true"];
        steps.iter().try_for_each(|step| output(stage.command("openclaw").args(step.split(' ')), "").map(drop))
    },
    arguments: |prompt, goes_on| {
        static CONVERSATION: AtomicUsize = AtomicUsize::new(0);
        let number = CONVERSATION.fetch_add(usize::from(!goes_on), Ordering::Relaxed) + usize::from(!goes_on);
        words(&format!("agent --local --agent main --session-id talk-{number} -m"), &[prompt])
    },
    shell: ("exec", "command"),
    write: |path, line| Step::Call("apply_patch", json!({ "input": patch(path, line) })),
    query_rules: || Step::Call("tool_call", json!({ "id": "twiceshy__correction_rule_query", "args": {} })),
};
