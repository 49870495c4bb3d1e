//! A scratch project in which a real client runs against the scripted model.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::model::{Model, Step};
use super::opencode;
use crate::sandbox::{Sandbox, output};
use crate::tools;

/// Words that the model is told whenever the hook denies a call.
pub(super) const DENIED: &str = "This call was not run";
/// Environment variables that are set to 1. They make twiceshy learn from a headless client, and keep clients offline.
const SWITCHES: &[&str] = &[
    "TWICESHY_LEARN_UNATTENDED",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "DISABLE_TELEMETRY",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_AUTOUPDATER",
    "OPENCODE_DISABLE_AUTOUPDATE",
    "OPENCODE_DISABLE_MODELS_FETCH",
];

/// One end-to-end test of a client.
pub(super) type Story = fn(&'static Client) -> Result<()>;

/// How to install, set up and drive one agent's client.
pub(super) struct Client {
    pub agent: &'static str,
    pub program: &'static str,
    /// Returns the path of the program.
    pub install: fn() -> Result<PathBuf>,
    /// Points the client at the scripted model.
    pub configure: fn(&Harness) -> Result<()>,
    /// Does what `twiceshy init` leaves to the user, such as trusting the hooks.
    pub consent: fn(&Harness) -> Result<()>,
    /// Makes the command line from a prompt, and from whether it continues the last conversation.
    pub arguments: fn(&str, bool) -> Vec<String>,
    /// The name of the shell tool, and of its parameter for the command.
    pub shell: (&'static str, &'static str),
    /// A call that writes a new file with one line. A client that uses patches also adds a harmless file.
    pub write: fn(&Path, &str) -> Step,
    /// A call of one of twiceshy's MCP tools.
    pub query_rules: fn() -> Step,
}

pub(super) struct Harness {
    pub sandbox: Sandbox,
    pub model: Model,
    pub client: &'static Client,
}

/// What one run of the client sent to the model, and showed to the person.
pub(super) struct Run {
    pub requests: Vec<String>,
    pub shown: String,
}

impl Harness {
    pub(super) fn new(client: &'static Client) -> Result<Self> {
        let harness = Self::before_init(client)?;
        harness.set_up()?;
        Ok(harness)
    }

    /// The client is installed and has its own settings, and knows nothing of twiceshy.
    pub(super) fn before_init(client: &'static Client) -> Result<Self> {
        let harness = Self { sandbox: Sandbox::new()?, model: Model::start()?, client };
        // Stand-ins that note that they were run. `pnpm test` passes once the file `fixed` exists.
        for (name, more) in [("npm", ""), ("sudo", "\"$@\""), ("pnpm", "[ \"$1\" != test ] || [ -e fixed ]")] {
            let script =
                format!("#!/bin/sh\necho \"{name} $*\" >> '{}'\n{more}\n", harness.sandbox.path("ran").display());
            std::fs::set_permissions(
                harness.sandbox.write(format!("../bin/{name}"), &script)?,
                PermissionsExt::from_mode(0o755),
            )?;
        }
        std::os::unix::fs::symlink(tools::on_path("node")?, harness.sandbox.path("bin/node"))?;
        // Some clients run commands in a login shell, which sets its own PATH.
        harness.sandbox.write("../home/.profile", &format!("export PATH={}\n", harness.path()))?;
        harness.sandbox.write("web/index.js", "")?;
        harness.sandbox.git(&["add", "--all"])?;
        harness.sandbox.git(&["commit", "--quiet", "--message", "start"])?;
        harness.add_client()?;
        Ok(harness)
    }

    /// Sets the client up as its user would: its own settings, `twiceshy init`, and then their consent.
    pub(super) fn switch_to(&mut self, client: &'static Client) -> Result<()> {
        self.client = client;
        self.add_client()?;
        self.set_up()
    }

    fn add_client(&self) -> Result<()> {
        std::os::unix::fs::symlink((self.client.install)()?, self.sandbox.path("bin").join(self.client.program))?;
        (self.client.configure)(self)
    }

    fn set_up(&self) -> Result<()> {
        self.twiceshy(&["init", "--agent", self.client.agent, "--yes"])?;
        (self.client.consent)(self)
    }

    fn path(&self) -> String {
        format!("{}:/usr/local/bin:/usr/bin:/bin", self.sandbox.path("bin").display())
    }

    /// A command with a time limit, a dummy key for every client, and the scripted model's address.
    pub(super) fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = self.unlimited_command("timeout");
        command.arg("240").arg(program);
        command
    }

    /// For a terminal, where `timeout` would put the program into the background.
    pub(super) fn unlimited_command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = self.sandbox.command(program);
        command.env("PATH", self.path()).env("SHELL", "/bin/bash");
        command.envs(["ANTHROPIC_API_KEY", "GEMINI_API_KEY", "MOCK_KEY"].map(|name| (name, "dummy-key")));
        command.envs(["ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"].map(|name| (name, &self.model.address)));
        command.envs(super::copilot::variables(&self.model.address));
        command.envs(SWITCHES.iter().map(|name| (name, "1")));
        command
    }

    pub(super) fn twiceshy(&self, arguments: &[&str]) -> Result<String> {
        output(self.command(tools::binary()).args(arguments), "")
    }

    /// Starts a new conversation, in which the model plays `script`.
    pub(super) fn prompt(&self, text: &str, script: Vec<Step>) -> Result<Run> {
        self.run_client((self.client.arguments)(text, false), script)
    }

    /// The same, in a way of running the client in which the agent can be sent back to work.
    pub(super) fn prompt_to_the_end(&self, text: &str, script: Vec<Step>) -> Result<Run> {
        if opencode::is_version_1(self.client) {
            opencode::in_terminal(self, text, script)
        } else {
            self.prompt(text, script)
        }
    }

    /// Continues the last conversation.
    pub(super) fn follow_up(&self, text: &str, script: Vec<Step>) -> Result<Run> {
        self.run_client((self.client.arguments)(text, true), script)
    }

    fn run_client(&self, arguments: Vec<String>, script: Vec<Step>) -> Result<Run> {
        self.model.play(script);
        let shown = output(self.command(self.client.program).args(arguments), "")?;
        Ok(Run { requests: self.model.requests(), shown })
    }

    pub(super) fn shell(&self, command: &str) -> Step {
        Step::Call(self.client.shell.0, serde_json::json!({ self.client.shell.1: command }))
    }

    /// Each `npm install` and `npm ci` that really ran, one a line.
    pub(super) fn installs_run(&self) -> String {
        let lines = std::fs::read_to_string(self.sandbox.path("ran")).unwrap_or_default();
        // Other npm commands are left out, because a client may use npm to look for its own updates.
        lines.split_inclusive('\n').filter(|line| ["npm install\n", "npm ci\n"].contains(line)).collect()
    }
}

impl Run {
    /// How often `text` is in the request that the model answered with this step.
    pub(super) fn times_sent(&self, step: usize, text: &str) -> usize {
        self.requests.get(step).map_or(0, |request| request.matches(text).count())
    }
}
