//! The extractor: a model that answers jobs in the background. It runs only if the user has configured one.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use twiceshy_agents::headless::{Invocation, Question};
use twiceshy_core::event::Agent;
use twiceshy_core::{DAY, Error};
use twiceshy_store::config::{self, Provider};
use twiceshy_store::history::History;
use twiceshy_store::{Project, clock, redact};
use twiceshy_system::process::{self, Ending, Flood};

use crate::jobs::{self, Answered, Jobs, MAX_TRIES};

const MAX_ANSWER_BYTES: u64 = 1 << 20;
/// Opens the prompt, so that a transcript of the call is never taken for the user's words.
const MARK: &str = "[twiceshy] ";

pub struct Extractor<'a> {
    pub history: &'a History,
    pub config: &'a config::Extractor,
    pub key: Option<String>,
}

impl Extractor<'_> {
    fn has_budget(&self) -> Result<bool> {
        if self.config.provider == Provider::None {
            return Ok(false);
        }
        Ok(self.history.model_calls_since(clock::now() - DAY)? < self.config.daily_calls)
    }

    /// Answers the next job of any project. `None` when there is none, or no budget.
    pub fn next(&self, projects: &[Project]) -> Result<Option<(Project, Answered)>> {
        if !self.has_budget()? {
            return Ok(None);
        }
        for project in projects {
            let jobs = Jobs { history: self.history, project };
            // A job's last try is saved for the agent in the conversation.
            let may_answer = |job: &jobs::Job| !job.is_left_to_agent && job.tries + 1 < MAX_TRIES;
            let Some(job) = jobs.list()?.into_iter().find(may_answer) else { continue };
            let question = jobs.question(&job)?;
            return match self.ask(&format!("{MARK}{}", question.instructions), &question.input, &question.schema) {
                Ok(answer) => Ok(Some((project.clone(), jobs.answer(&job.id, &answer.to_string())?))),
                Err(error) => {
                    jobs.leave_to_agent(&job.id)?;
                    Err(error)
                }
            };
        }
        Ok(None)
    }

    /// One call to the model, within the day's budget. The input is redacted.
    pub fn ask(&self, instructions: &str, input: &Value, schema: &Value) -> Result<Value> {
        let limit = self.config.daily_calls;
        if !self.history.spend_model_call(limit)? {
            bail!(Error::refused(format!("the extractor has made its {limit} calls for the day")));
        }
        let input = redact(&input.to_string());
        let model = self.config.model.as_deref();
        let timeout = Duration::from_secs(self.config.timeout_seconds.get().into());
        let client = match self.config.provider {
            Provider::None => bail!(Error::invalid("no extractor is configured")),
            Provider::Claude => twiceshy_agents::adapter(Agent::ClaudeCode).headless(),
            Provider::Codex => twiceshy_agents::adapter(Agent::Codex).headless(),
            Provider::OpenAi => None,
        };
        let text = match client {
            Some(client) => {
                let Invocation { command, stdin } =
                    client.ask(&Question { model, instructions, input: &input, schema });
                client.answer(&run(command, &stdin, timeout)?)?
            }
            None => self.post(instructions, &input, timeout)?,
        };
        jobs::object_in(&text).context(Error::system("the extractor failed"))
    }

    /// Asks a server that speaks OpenAI's chat completions API.
    fn post(&self, instructions: &str, input: &str, timeout: Duration) -> Result<String> {
        let agent = twiceshy_system::net::agent(timeout, 0);
        let url = format!("{}/chat/completions", self.config.url.as_deref().unwrap_or_default().trim_end_matches('/'));
        let mut request = agent.post(&url);
        if let Some(key) = &self.key {
            request = request.header("authorization", format!("Bearer {key}"));
        }
        let body = json!({
            "model": self.config.model,
            "messages": [{ "role": "system", "content": instructions }, { "role": "user", "content": input }],
        });
        let mut response = request
            .content_type("application/json")
            .send(body.to_string())
            .with_context(|| Error::system(format!("the extractor at {url} failed")))?;
        let text = response.body_mut().with_config().limit(MAX_ANSWER_BYTES).read_to_string()?;
        let answer: Value =
            serde_json::from_str(&text).context(Error::system("the extractor did not answer with JSON"))?;
        Ok(answer["choices"][0]["message"]["content"].as_str().unwrap_or_default().to_owned())
    }
}

/// Runs an agent's client in an empty folder, so that it sees nothing of the project.
fn run(mut command: Command, input: &str, timeout: Duration) -> Result<String> {
    let (folder, program) = (tempfile::tempdir()?, command.get_program().to_owned());
    command.current_dir(folder.path());
    let finished = process::run(command, input, timeout, Flood::Ends)?;
    let has_exited = matches!(finished.ending, Ending::Exited(_));
    ensure!(has_exited, Error::system(format!("`{}` {}", program.display(), finished.ending)));
    Ok(finished.stdout)
}
