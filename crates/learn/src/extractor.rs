//! The opt-in background model: one more way to have a job answered.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use twiceshy_agents::headless::{Invocation, Question};
use twiceshy_core::event::Agent;
use twiceshy_core::rule::Rule;
use twiceshy_core::text::clip;
use twiceshy_rules::draft::GUIDE;
use twiceshy_store::config::{self, Provider};
use twiceshy_store::history::History;
use twiceshy_store::{Project, redact};
use twiceshy_system::process::{self, Ending, Flood};

use crate::capture::proving::prove_line;
use crate::jobs::{self, Answered, Jobs, MAX_TRIES, draft};

const MAX_ANSWER_BYTES: u64 = 1 << 20;
/// Opens the prompt, so that a transcript of the call is never taken for the user's words.
const MARK: &str = "[twiceshy] ";

pub struct Extractor<'a> {
    pub history: &'a History,
    pub config: &'a config::Extractor,
    pub key: Option<String>,
}

impl Extractor<'_> {
    pub fn has_budget(&self) -> Result<bool> {
        Ok(self.config.provider != Provider::None
            && self.history.model_calls_since(twiceshy_store::clock::now() - twiceshy_core::DAY)?
                < self.config.daily_calls)
    }

    /// Answers the next job of any project. `None` when there is none, or no budget.
    pub fn next(&self, projects: &[Project]) -> Result<Option<(Project, Answered)>> {
        if !self.has_budget()? {
            return Ok(None);
        }
        for project in projects {
            let jobs = Jobs { history: self.history, project };
            // A job's last try is the agent's.
            let is_own = |job: &jobs::Job| !job.is_left_to_agent && job.tries + 1 < MAX_TRIES;
            let Some(job) = jobs.list()?.into_iter().find(is_own) else { continue };
            let question = jobs.question(&job)?;
            return match self.ask(&format!("{MARK}{}", question.instructions), &question.input, &question.schema) {
                Ok(answer) => Ok(Some((project.clone(), jobs.answer(&job.id, &answer.to_string())?))),
                Err(error) => jobs.leave_to_agent(&job.id).and(Err(error)),
            };
        }
        Ok(None)
    }

    /// A proved check for a line of an instruction file, if the model finds one.
    pub fn check_for(&self, line: &str, project: &Project) -> Result<Option<Rule>> {
        let instructions = [MARK, draft::PROMPT, GUIDE].concat();
        let answer = self.ask(&instructions, &json!({ "words": clip(line, 2000) }), &draft::schema())?;
        let draft = draft::Reply::read(&answer).ok().and_then(|reply| reply.draft);
        Ok(draft.filter(|draft| !draft.spec.matchers.is_empty()).and_then(|draft| prove_line(project, line, &draft)))
    }

    /// One call to the model, within the day's budget. The input is redacted.
    pub fn ask(&self, instructions: &str, input: &Value, schema: &Value) -> Result<Value> {
        ensure!(
            self.history.spend_model_call(self.config.daily_calls)?,
            "the extractor has made its {} calls for the day",
            self.config.daily_calls
        );
        let input = redact(&input.to_string());
        let (model, timeout) =
            (self.config.model.as_deref(), Duration::from_secs(self.config.timeout_seconds.get().into()));
        let client = match self.config.provider {
            Provider::None => bail!("no extractor is configured"),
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
        jobs::object_in(&text).context("the extractor failed")
    }

    fn post(&self, instructions: &str, input: &str, timeout: Duration) -> Result<String> {
        let agent = twiceshy_system::net::agent(timeout, 0);
        let url = format!("{}/chat/completions", self.config.url.as_deref().unwrap_or_default().trim_end_matches('/'));
        let request = self
            .key
            .iter()
            .fold(agent.post(&url), |request, key| request.header("authorization", format!("Bearer {key}")));
        let body = json!({ "model": self.config.model, "messages": [{ "role": "system", "content": instructions }, { "role": "user", "content": input }] });
        let mut response = request
            .content_type("application/json")
            .send(body.to_string())
            .with_context(|| format!("the extractor at {url} failed"))?;
        let answer: Value =
            serde_json::from_str(&response.body_mut().with_config().limit(MAX_ANSWER_BYTES).read_to_string()?)
                .context("the extractor did not answer with JSON")?;
        Ok(answer["choices"][0]["message"]["content"].as_str().unwrap_or_default().to_owned())
    }
}

/// Runs a client in an empty folder.
fn run(mut command: Command, input: &str, timeout: Duration) -> Result<String> {
    let (folder, program) = (tempfile::tempdir()?, command.get_program().to_owned());
    command.current_dir(folder.path());
    let finished = process::run(command, input, timeout, Flood::Ends)?;
    ensure!(matches!(finished.ending, Ending::Exited(_)), "`{}` {}", program.display(), finished.ending);
    Ok(finished.stdout)
}
