//! What does a stage's work: a new process each time, with the prompt on its input.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use twiceshy_agents::headless;
use twiceshy_core::text::{one_line, tail};
use twiceshy_store::process::{self, Ending, Flood};
use twiceshy_store::team::TeamConfig;
use twiceshy_store::{Project, redact};

use crate::INSIDE_RUN;

const DEFAULT_TIMEOUT_SECONDS: u32 = 3600;
pub(crate) const PLACEHOLDER: &str = "PLACEHOLDER: the dry-run executor wrote this, and no agent did any work.";

enum Kind {
    ClaudeCode,
    Codex,
    Command(String),
    DryRun,
    /// A result that was handed in.
    Given(String),
}

pub struct Executor {
    kind: Kind,
    pub(crate) timeout: Duration,
}

pub(crate) struct Job<'a> {
    pub run: &'a str,
    pub stage: &'a str,
    pub prompt: &'a str,
    pub schema: Value,
    pub folder: &'a Path,
    pub may_edit: bool,
    /// The user trusts these, so the agent may run them too.
    pub checks: &'a [String],
    /// A folder of skills' files for it to read.
    pub skills: Option<&'a Path>,
}

impl Executor {
    /// `command` is the user's own. The one in the repository's config needs their trust.
    pub fn new(project: &Project, name: &str, command: Option<&str>, timeout_seconds: Option<u32>) -> Result<Self> {
        let config = TeamConfig::load(project)?;
        let kind = match (name, command) {
            ("claude-code", _) => Kind::ClaudeCode,
            ("codex", _) => Kind::Codex,
            ("dry-run", _) => Kind::DryRun,
            ("command", Some(command)) => Kind::Command(command.to_owned()),
            ("command", None) => {
                config.require_trust(project)?;
                let missing =
                    "the executor `command` needs --command, or `command` under [flow] in .twiceshy/config.toml.";
                Kind::Command(config.flow.command.context(missing)?)
            }
            _ => bail!("the executor `{name}` is not one of: claude-code, codex, command, dry-run."),
        };
        let seconds =
            timeout_seconds.or(config.flow.timeout_seconds.map(Into::into)).unwrap_or(DEFAULT_TIMEOUT_SECONDS);
        Ok(Self { kind, timeout: Duration::from_secs(seconds.into()) })
    }

    pub(crate) fn giving(self, answer: &str) -> Self {
        Self { kind: Kind::Given(answer.to_owned()), ..self }
    }

    pub fn is_dry_run(&self) -> bool {
        matches!(self.kind, Kind::DryRun)
    }

    pub(crate) fn name(&self) -> &'static str {
        match self.kind {
            Kind::ClaudeCode => "claude-code",
            Kind::Codex => "codex",
            Kind::Command(_) => "command",
            Kind::DryRun => "dry-run",
            Kind::Given(_) => "a person",
        }
    }

    /// Its last message, or how it failed.
    pub(crate) fn run(&self, job: &Job) -> Result<Result<String, String>> {
        let schema = tempfile::NamedTempFile::new()?;
        std::fs::write(&schema, job.schema.to_string())?;
        let mut command = match &self.kind {
            Kind::ClaudeCode => headless::claude_at_work(job.may_edit, job.checks, job.skills, &job.schema),
            Kind::Codex => headless::codex_at_work(job.may_edit, schema.path()),
            Kind::Command(line) => process::shell(line),
            Kind::Given(answer) => return Ok(Ok(answer.clone())),
            Kind::DryRun => {
                let artefact = format!("# {}\n\n{PLACEHOLDER}\n", job.stage);
                return Ok(Ok(
                    json!({ "status": "completed", "summary": "A placeholder.", "artefact": artefact }).to_string()
                ));
            }
        };
        command.current_dir(job.folder).env(INSIDE_RUN, job.run).env("TWICESHY_FLOW_STAGE", job.stage);
        let finished = match process::run(command, job.prompt, self.timeout, Flood::Ends) {
            Ok(finished) => finished,
            Err(error) => return Ok(Err(format!("did not start: {error:#}"))),
        };
        let last_words = |text: &str| one_line(&redact(tail(text.trim(), 600)), 600);
        let answer = match self.kind {
            Kind::ClaudeCode => {
                headless::claude_answer(&finished.stdout).map_err(|error| last_words(&format!("{error:#}")))
            }
            _ => Ok(finished.stdout),
        };
        Ok(match (finished.ending, last_words(&finished.stderr)) {
            (Ending::Exited(0), _) => answer.map_err(|error| format!("failed: {error}")),
            (ending @ Ending::Exited(_), errors) if errors.is_empty() => {
                Err(answer.err().map_or_else(|| ending.to_string(), |error| format!("{ending}: {error}")))
            }
            (ending @ Ending::Exited(_), errors) => Err(format!("{ending}: {errors}")),
            (ending, _) => Err(ending.to_string()),
        })
    }
}
