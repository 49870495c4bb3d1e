//! Somebody with a new home, who types lines into a shell, and whose agent runs the hook that `init` wrote.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, bash, is_stopped, output};

const PATIENCE: Duration = Duration::from_secs(60);
/// The packages have to install from their files alone.
const OFFLINE: [(&str, &str); 6] = [
    ("npm_config_offline", "true"),
    ("npm_config_update_notifier", "false"),
    ("npm_config_yes", "true"),
    ("PIP_NO_INDEX", "1"),
    ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
    ("UV_OFFLINE", "1"),
];

pub(super) struct User {
    pub sandbox: Sandbox,
    search_path: OsString,
    /// Comes before every line.
    shell: &'static str,
}

impl User {
    /// `tools` are the folders with the package managers.
    pub(super) fn new(tools: &[PathBuf], shell: &'static str) -> Result<Self> {
        let sandbox = Sandbox::new()?;
        fs::create_dir(sandbox.home.join(".claude"))?;
        let folders = [&[sandbox.home.join(".local/bin")], tools, &["/usr/bin".into(), "/bin".into()]].concat();
        Ok(Self { search_path: std::env::join_paths(folders)?, sandbox, shell })
    }

    /// Runs a line that has to succeed, with `file` for the word `FILE`, and a yes for any question.
    pub(super) fn types(&self, line: &str, file: &Path) -> Result<String> {
        let script = format!("{}\n{{ {}\n}} <<<y", self.shell, line.replace("FILE", "\"$FILE\""));
        let mut bash = self.sandbox.command("bash");
        output(bash.args(["-c", &script]).env("PATH", &self.search_path).env("FILE", file).envs(OFFLINE), "")
    }

    /// Plays the demo, sets up Claude Code and teaches a rule, which the installed hook then has to enforce.
    pub(super) fn starts_with(&self, twiceshy: &str, file: &Path) -> Result<()> {
        let demo = self.types(&format!("{twiceshy} demo"), file)?;
        ensure!(demo.contains("stopped"), "the demo stopped nothing: {demo}");
        self.types(&format!("{twiceshy} init --yes && {twiceshy} teach 'Use pnpm, not npm.'"), file)?;
        self.is_protected()
    }

    pub(super) fn is_protected(&self) -> Result<()> {
        ensure!(is_stopped(&self.hook("PreToolUse", bash("npm ci"))?), "the hook let `npm ci` through");
        ensure!(!is_stopped(&self.hook("PreToolUse", bash("pnpm test"))?), "the hook stopped `pnpm test`");
        Ok(())
    }

    /// Starts a conversation, and waits until the hook and the MCP server are this very binary, and no wrapper of it.
    pub(super) fn comes_to_run(&self, binary: &Path) -> Result<PathBuf> {
        let (hook, wanted, start) = (self.hook_command("PreToolUse")?, fs::read(binary)?, Instant::now());
        let named = Path::new(hook.split_once(" hook ").context("the hook is not twiceshy's")?.0.trim_matches('\''));
        let server = &self.settings(".claude.json")?["mcpServers"]["twiceshy"]["command"];
        ensure!(*server == json!(named), "the MCP server is {server}, and the hook is {hook}");
        self.hook("SessionStart", json!({ "source": "startup" }))?;
        while fs::read(named).with_context(|| format!("{} is gone", named.display()))? != wanted {
            ensure!(start.elapsed() < PATIENCE, "{} is not {}", named.display(), binary.display());
            std::thread::sleep(Duration::from_millis(200));
        }
        Ok(named.strip_prefix(&self.sandbox.home).unwrap_or(named).into())
    }

    fn hook(&self, event: &str, fields: Value) -> Result<Value> {
        let mut shell = self.sandbox.command("sh");
        let answer =
            output(shell.args(["-c", &self.hook_command(event)?]), &self.sandbox.payload(event, "only", fields))?;
        Ok(if answer.is_empty() { Value::Null } else { serde_json::from_str(&answer)? })
    }

    fn hook_command(&self, event: &str) -> Result<String> {
        let settings = self.settings(".claude/settings.json")?;
        Ok(settings["hooks"][event][0]["hooks"][0]["command"].as_str().context("no hook is installed")?.into())
    }

    fn settings(&self, file: &str) -> Result<Value> {
        Ok(serde_json::from_slice(&fs::read(self.sandbox.home.join(file))?)?)
    }
}
