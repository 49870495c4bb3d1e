//! An executor does a stage's work. It starts a new process each time, and gives it the prompt on stdin.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use twiceshy_agents::ADAPTERS;
use twiceshy_agents::headless::{Headless, Work};
use twiceshy_core::event::Agent;
use twiceshy_core::text::{one_line, tail};
use twiceshy_store::team::TeamConfig;
use twiceshy_store::{Project, redact};
use twiceshy_system::process::{self, Ending, Flood};

use crate::INSIDE_RUN;

const DEFAULT_TIMEOUT_SECONDS: u32 = 3600;
pub(crate) const PLACEHOLDER: &str = "PLACEHOLDER: the dry-run executor wrote this, and no agent did any work.";

enum Kind {
    Agent(Agent, &'static dyn Headless),
    /// A command line for the shell.
    Command(String),
    DryRun,
    /// A person has handed in the result, so nothing runs.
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
    /// The user trusts these commands, so the agent may run them too.
    pub checks: &'a [String],
    /// A folder with the skills' files, which the agent may read.
    pub skills: Option<&'a Path>,
}

impl Executor {
    /// `command` comes from the user's own command line. A command in the repository's config needs the user's trust.
    pub fn new(project: &Project, name: &str, command: Option<&str>, timeout_seconds: Option<u32>) -> Result<Self> {
        let config = TeamConfig::load(project)?;
        let kind = match (name, command) {
            ("dry-run", _) => Kind::DryRun,
            ("command", Some(command)) => Kind::Command(command.to_owned()),
            ("command", None) => {
                config.require_trust(project)?;
                let missing =
                    "the executor `command` needs --command, or `command` under [flow] in .twiceshy/config.toml.";
                Kind::Command(config.flow.command.context(missing)?)
            }
            _ => agent_named(name)?,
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
            Kind::Agent(agent, _) => agent.as_str(),
            Kind::Command(_) => "command",
            Kind::DryRun => "dry-run",
            Kind::Given(_) => "a person",
        }
    }

    /// The inner result is the executor's last message, or says how it failed. The outer error is twiceshy's own.
    pub(crate) fn run(&self, job: &Job) -> Result<Result<String, String>> {
        Ok(match &self.kind {
            Kind::Agent(_, headless) => {
                let schema_file = tempfile::NamedTempFile::new()?;
                std::fs::write(&schema_file, job.schema.to_string())?;
                let command = headless.work(&Work {
                    may_edit: job.may_edit,
                    allowed_commands: job.checks,
                    readable_folder: job.skills,
                    schema: &job.schema,
                    schema_file: schema_file.path(),
                });
                self.run_process(command, job, |stdout| headless.answer(&stdout))
            }
            Kind::Command(line) => self.run_process(process::shell(line), job, Ok),
            Kind::DryRun => Ok(placeholder_answer(job.stage)),
            Kind::Given(answer) => Ok(answer.clone()),
        })
    }

    fn run_process(
        &self,
        mut command: Command,
        job: &Job,
        read_answer: impl FnOnce(String) -> Result<String>,
    ) -> Result<String, String> {
        command.current_dir(job.folder).env(INSIDE_RUN, job.run).env("TWICESHY_FLOW_STAGE", job.stage);
        let finished = process::run(command, job.prompt, self.timeout, Flood::Ends)
            .map_err(|error| format!("did not start: {error:#}"))?;
        let answer = read_answer(finished.stdout).map_err(|error| excerpt(&format!("{error:#}")));
        let (ending, stderr) = (finished.ending, excerpt(&finished.stderr));
        match (&ending, answer) {
            (Ending::Exited(0), answer) => answer.map_err(|error| format!("failed: {error}")),
            (Ending::Exited(_), _) if !stderr.is_empty() => Err(format!("{ending}: {stderr}")),
            (Ending::Exited(_), Err(error)) => Err(format!("{ending}: {error}")),
            _ => Err(ending.to_string()),
        }
    }
}

/// Any agent that can run unattended is an executor.
fn agent_named(name: &str) -> Result<Kind> {
    let agents = || ADAPTERS.iter().filter_map(|adapter| Some((adapter.agent(), adapter.headless()?)));
    let Some((agent, headless)) = agents().find(|(agent, _)| agent.as_str() == name) else {
        let names: Vec<&str> = agents().map(|(agent, _)| agent.as_str()).collect();
        bail!("the executor `{name}` is not one of: {}, command, dry-run.", names.join(", "));
    };
    Ok(Kind::Agent(agent, headless))
}

fn placeholder_answer(stage: &str) -> String {
    let artefact = format!("# {stage}\n\n{PLACEHOLDER}\n");
    json!({ "status": "completed", "summary": "A placeholder.", "artefact": artefact }).to_string()
}

/// The end of an error's text, on one line and without secrets, because it is stored and shown.
fn excerpt(text: &str) -> String {
    one_line(&redact(tail(text.trim(), 600)), 600)
}
