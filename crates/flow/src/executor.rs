//! An executor does a stage's work. It starts a new process each time, and gives it the prompt on stdin.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};
use twiceshy_agents::ADAPTERS;
use twiceshy_agents::headless::{Headless, Work};
use twiceshy_core::Error;
use twiceshy_core::event::Agent;
use twiceshy_core::text::{one_line, tail};
use twiceshy_store::team::TeamConfig;
use twiceshy_store::{Project, redact};
use twiceshy_system::process::{self, Ending, Flood};
use twiceshy_system::programs;

/// The environment variable that holds the run's id in every process that a run starts.
/// twiceshy refuses there whatever only a person may do, so that an agent cannot approve its own work.
pub const INSIDE_RUN: &str = "TWICESHY_FLOW_RUN";
/// The name of the executor that runs a shell command.
pub const COMMAND: &str = "command";
/// The name of the executor that asks no agent and changes nothing.
pub const DRY_RUN: &str = "dry-run";

const DEFAULT_TIMEOUT_SECONDS: u32 = 3600;
const MAX_EXCERPT_LENGTH: usize = 600;
const PLACEHOLDER: &str = "PLACEHOLDER: the dry-run executor wrote this, and no agent did any work.";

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

/// One piece of work for an executor.
pub(crate) struct Task<'a> {
    /// The run's id.
    pub run: &'a str,
    pub stage: &'a str,
    pub prompt: &'a str,
    /// The JSON schema that the answer has to follow.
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
            (DRY_RUN, _) => Kind::DryRun,
            (COMMAND, Some(command)) => Kind::Command(command.to_owned()),
            (COMMAND, None) => {
                config.require_trust(project)?;
                let Some(command) = config.flow.command else {
                    let hint = "Pass --command, or set `command` under [flow] in .twiceshy/config.toml.";
                    return Err(Error::invalid("the executor `command` has no command to run").hint(hint).into());
                };
                Kind::Command(command)
            }
            _ => agent_named(name)?,
        };
        let seconds =
            timeout_seconds.or(config.flow.timeout_seconds.map(Into::into)).unwrap_or(DEFAULT_TIMEOUT_SECONDS);
        Ok(Self { kind, timeout: Duration::from_secs(seconds.into()) })
    }

    /// An executor that runs nothing, and returns `answer`.
    pub(crate) fn with_given_answer(self, answer: &str) -> Self {
        Self { kind: Kind::Given(answer.to_owned()), ..self }
    }

    pub fn is_dry_run(&self) -> bool {
        matches!(self.kind, Kind::DryRun)
    }

    pub(crate) fn asks_an_agent(&self) -> bool {
        matches!(self.kind, Kind::Agent(..) | Kind::Command(_))
    }

    pub(crate) fn name(&self) -> &'static str {
        match self.kind {
            Kind::Agent(agent, _) => agent.as_str(),
            Kind::Command(_) => COMMAND,
            Kind::DryRun => DRY_RUN,
            Kind::Given(_) => "a person",
        }
    }

    /// The inner result is the executor's last message, or says how it failed. The outer error is twiceshy's own.
    pub(crate) fn run(&self, task: &Task) -> Result<Result<String, String>> {
        Ok(match &self.kind {
            Kind::Agent(_, headless) => {
                let schema_file = tempfile::NamedTempFile::new()?;
                std::fs::write(&schema_file, task.schema.to_string())?;
                let command = headless.work(&Work {
                    may_edit: task.may_edit,
                    allowed_commands: task.checks,
                    readable_folder: task.skills,
                    schema: &task.schema,
                    schema_file: schema_file.path(),
                });
                self.run_process(command, task, |stdout| headless.answer(&stdout))
            }
            Kind::Command(line) => self.run_process(programs::shell(line), task, Ok),
            Kind::DryRun => Ok(placeholder_answer(task.stage)),
            Kind::Given(answer) => Ok(answer.clone()),
        })
    }

    fn run_process(
        &self,
        mut command: Command,
        task: &Task,
        read_answer: impl FnOnce(String) -> Result<String>,
    ) -> Result<String, String> {
        command.current_dir(task.folder).env(INSIDE_RUN, task.run).env("TWICESHY_FLOW_STAGE", task.stage);
        let finished = process::run(command, task.prompt, self.timeout, Flood::Ends)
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
        let cause = format!("the executor `{name}` is not one of: {}, {COMMAND}, {DRY_RUN}", names.join(", "));
        return Err(Error::invalid(cause).into());
    };
    Ok(Kind::Agent(agent, headless))
}

fn placeholder_answer(stage: &str) -> String {
    let artefact = format!("# {stage}\n\n{PLACEHOLDER}\n");
    json!({ "status": "completed", "summary": "A placeholder.", "artefact": artefact }).to_string()
}

/// The end of an error's text, on one line and without secrets, because it is stored and shown.
fn excerpt(text: &str) -> String {
    let redacted = redact(tail(text.trim(), 8 * MAX_EXCERPT_LENGTH));
    one_line(tail(&redacted, MAX_EXCERPT_LENGTH), MAX_EXCERPT_LENGTH)
}
