//! A scratch project in which a real client runs against the scripted model.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use anyhow::Result;

use super::clients::Client;
use super::model::{Model, Step};
use crate::sandbox::{Sandbox, output};

pub(super) const DENIED: &str = "This call was not run";

pub(super) struct Stage {
    pub sandbox: Sandbox,
    pub model: Model,
    pub client: &'static Client,
}

/// What one run of the client sent to the model, and showed to the person.
pub(super) struct Run {
    pub requests: Vec<String>,
    pub shown: String,
}

impl Stage {
    pub(super) fn new(client: &'static Client) -> Result<Self> {
        let mut stage = Self { sandbox: Sandbox::new()?, model: Model::start()?, client };
        // Stand-ins that note that they were run. `pnpm test` passes once the file `fixed` exists.
        for (name, more) in [("npm", ""), ("sudo", "\"$@\""), ("pnpm", "[ \"$1\" != test ] || [ -e fixed ]")] {
            let script =
                format!("#!/bin/sh\necho \"{name} $*\" >> '{}'\n{more}\n", stage.sandbox.path("ran").display());
            std::fs::set_permissions(
                stage.sandbox.write(format!("../bin/{name}"), &script)?,
                PermissionsExt::from_mode(0o755),
            )?;
        }
        std::os::unix::fs::symlink(crate::on_path("node")?, stage.sandbox.path("bin/node"))?;
        // Some clients run commands in a login shell, which sets its own PATH.
        stage.sandbox.write("../home/.profile", &format!("export PATH={}\n", stage.path()))?;
        stage.sandbox.write("web/index.js", "")?;
        stage.sandbox.git(&["add", "--all"])?;
        stage.sandbox.git(&["commit", "--quiet", "--message", "start"])?;
        stage.switch_to(client)?;
        Ok(stage)
    }

    /// Sets the client up as its user would: its own settings, `twiceshy init`, and then their consent.
    pub(super) fn switch_to(&mut self, client: &'static Client) -> Result<()> {
        self.client = client;
        std::os::unix::fs::symlink((client.install)()?, self.sandbox.path("bin").join(client.program))?;
        (client.configure)(self)?;
        self.twiceshy(&["init", "--agent", client.agent, "--yes"])?;
        (client.consent)(self)
    }

    fn path(&self) -> String {
        format!("{}:/usr/local/bin:/usr/bin:/bin", self.sandbox.path("bin").display())
    }

    /// With every client's dummy key and the model's address, and a time limit.
    pub(super) fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = self.sandbox.command("timeout");
        command.arg("240").arg(program).env("PATH", self.path()).env("SHELL", "/bin/bash");
        command.envs(["ANTHROPIC_API_KEY", "GEMINI_API_KEY", "MOCK_KEY"].map(|name| (name, "dummy-key")));
        command.envs(["ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"].map(|name| (name, &self.model.address)));
        let switches = "TWICESHY_LEARN_UNATTENDED CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_TELEMETRY DISABLE_ERROR_REPORTING DISABLE_AUTOUPDATER";
        command.envs(switches.split(' ').map(|name| (name, "1")));
        command
    }

    pub(super) fn twiceshy(&self, arguments: &[&str]) -> Result<String> {
        output(self.command(crate::binary()).args(arguments), "")
    }

    /// The prompt, and `--continue` to go on with the last conversation.
    pub(super) fn prompt(&self, words: &[&str], script: Vec<Step>) -> Result<Run> {
        self.model.play(script);
        let arguments = (self.client.arguments)(words[0], words.len() > 1);
        let shown = output(self.command(self.client.program).args(arguments), "")?;
        Ok(Run { requests: self.model.requests(), shown })
    }

    pub(super) fn shell(&self, command: &str) -> Step {
        Step::Call(self.client.shell.0, serde_json::json!({ self.client.shell.1: command }))
    }

    pub(super) fn ran(&self) -> String {
        let lines = std::fs::read_to_string(self.sandbox.path("ran")).unwrap_or_default();
        // A client may look for its own updates.
        lines.split_inclusive('\n').filter(|line| ["npm install\n", "npm ci\n"].contains(line)).collect()
    }
}

impl Run {
    /// How often `text` is in the request that the model answered with this step.
    pub(super) fn heard(&self, step: usize, text: &str) -> usize {
        self.requests.get(step).map_or(0, |request| request.matches(text).count())
    }
}
