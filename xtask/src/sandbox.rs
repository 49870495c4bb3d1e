//! A scratch home and project. Everything in it runs with a cleared environment.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::tools;

pub(crate) struct Sandbox {
    folder: PathBuf,
    /// Removes the folder when it is dropped.
    _temporary: Option<tempfile::TempDir>,
    pub home: PathBuf,
    pub project: PathBuf,
}

impl Sandbox {
    pub(crate) fn new() -> Result<Self> {
        let temporary = tempfile::tempdir()?;
        let sandbox = Self::at(temporary.path())?;
        Ok(Self { _temporary: Some(temporary), ..sandbox })
    }

    /// A sandbox that stays.
    pub(crate) fn at(folder: &Path) -> Result<Self> {
        let (home, project) = (folder.join("home"), folder.join("app"));
        [&home, &project, &folder.join("tmp")].into_iter().try_for_each(fs::create_dir_all)?;
        let sandbox = Self { folder: folder.to_owned(), _temporary: None, home, project };
        sandbox.write(
            "../home/.gitconfig",
            "[user]\nname = dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n",
        )?;
        sandbox.git(&["init", "--quiet"])?;
        Ok(sandbox)
    }

    /// A place outside both the home and the project.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub(crate) fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .current_dir(&self.project)
            .env_clear()
            .env("HOME", &self.home)
            .env("TWICESHY_SYSTEM_ROOT", self.path("system"))
            .env("TMPDIR", self.path("tmp"))
            .env("PATH", "/usr/local/bin:/usr/bin:/bin");
        command
    }

    pub(crate) fn write(&self, path: impl AsRef<Path>, text: &str) -> Result<PathBuf> {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().context("a file has a folder")?)?;
        fs::write(&path, text)?;
        Ok(path)
    }

    /// Gives the home the default embedding model, which is downloaded once and kept under `target/`.
    pub(crate) fn add_model(&self) -> Result<()> {
        let shared = tools::target().join("tmp/model");
        let passed_on = ["HF_ENDPOINT", "HTTPS_PROXY", "SSL_CERT_FILE"]
            .into_iter()
            .filter_map(|name| Some((name, std::env::var(name).ok()?)));
        output(Self::new()?.command(tools::binary()).arg("warmup").envs(passed_on).env("TWICESHY_HOME", &shared), "")?;
        fs::create_dir_all(self.home.join(".twiceshy"))?;
        std::os::unix::fs::symlink(shared.join("models"), self.home.join(".twiceshy/models"))?;
        self.twiceshy(&["warmup"]).map(drop)
    }

    /// The folder of the project's logs.
    pub(crate) fn logs(&self) -> Result<PathBuf> {
        Ok(fs::read_dir(self.home.join(".twiceshy/projects"))?.next().context("no project")??.path().join("log"))
    }

    pub(crate) fn git(&self, arguments: &[&str]) -> Result<String> {
        output(self.command("git").args(arguments), "")
    }

    pub(crate) fn twiceshy(&self, arguments: &[&str]) -> Result<String> {
        output(self.command(tools::binary()).args(arguments), "")
    }

    pub(crate) fn json(&self, arguments: &[&str]) -> Result<Value> {
        Ok(serde_json::from_str(&self.twiceshy(arguments)?)?)
    }

    /// What Claude Code would send to the hook for this event.
    pub(crate) fn payload(&self, event: &str, session: &str, mut fields: Value) -> String {
        fields["hook_event_name"] = event.into();
        fields["session_id"] = session.into();
        fields["cwd"] = json!(self.project);
        fields.to_string()
    }

    /// Sends an event to the hook as Claude Code would. Returns the answer, or `null` if the hook says nothing.
    pub(crate) fn hook(&self, event: &str, session: &str, fields: Value) -> Result<Value> {
        let answer =
            output(self.command(tools::binary()).args(["hook", "claude-code"]), &self.payload(event, session, fields))?;
        Ok(if answer.is_empty() { Value::Null } else { serde_json::from_str(&answer)? })
    }

    /// Tells the hook that a call is about to run, and then that it has run.
    pub(crate) fn report_call(&self, session: &str, call: Value) -> Result<()> {
        self.hook("PreToolUse", session, call.clone())?;
        self.hook("PostToolUse", session, call)?;
        Ok(())
    }

    /// One request to a new MCP server, and its result.
    pub(crate) fn mcp(&self, method: &str, params: &Value) -> Result<Value> {
        let mut server =
            self.command(tools::binary()).arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut input = server.stdin.take().context("no input")?;
        let mut lines = BufReader::new(server.stdout.take().context("no output")?).lines();
        let mut ask = |method: &str, params: &Value| {
            writeln!(input, "{}", json!({ "jsonrpc": "2.0", "id": method, "method": method, "params": params }))?;
            anyhow::Ok(serde_json::from_str::<Value>(&lines.next().context("the server ended")??)?["result"].take())
        };
        let client = json!({ "name": "xtask", "version": "1" });
        ask("initialize", &json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client }))?;
        let result = ask(method, params)?;
        drop(input);
        server.wait()?;
        Ok(result)
    }

    /// The text of a tool's answer, or of its refusal.
    pub(crate) fn tool(&self, name: &str, arguments: &Value) -> Result<String> {
        let result = self.mcp("tools/call", &json!({ "name": name, "arguments": arguments }))?;
        Ok(result["content"][0]["text"].as_str().unwrap_or("There is no such tool.").to_owned())
    }
}

/// Runs a command that has to succeed, and returns its stdout.
pub(crate) fn output(command: &mut Command, input: &str) -> Result<String> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .with_context(|| format!("cannot run {command:?}"))?;
    child.stdin.take().context("no input")?.write_all(input.as_bytes())?;
    let output = child.wait_with_output()?;
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    ensure!(output.status.success(), "{command:?} failed: {}{stdout}", String::from_utf8_lossy(&output.stderr));
    Ok(stdout)
}

/// The fields of a hook event for a call of the shell tool.
pub(crate) fn bash(command: &str) -> Value {
    json!({ "tool_name": "Bash", "tool_input": { "command": command }, "tool_use_id": "call" })
}

/// The elements of a JSON array. Any other value has none.
pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn is_stopped(answer: &Value) -> bool {
    answer["hookSpecificOutput"]["permissionDecision"].is_string()
}
