//! Holds a run's diff against the user's advice, as `check --review` does.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_learn::extractor::Extractor;
use twiceshy_learn::jobs::{self, Jobs};
use twiceshy_learn::reviewer::{Outcome, Reviewed, concerns_diff, review_diff};
use twiceshy_rules::Rulebook;
use twiceshy_rules::check::rules_to_hold;
use twiceshy_store::Project;
use twiceshy_store::config::{Config, Provider};
use twiceshy_store::git::{self, Changes, Side};
use twiceshy_store::history::History;

use crate::answer::last_object;
use crate::executor::{Executor, Task};
use crate::prompt::fenced;
use crate::run::Run;

/// What a `command` executor finds in the place of a stage's name.
const TASK_NAME: &str = "AdviceReview";

/// Reads an environment variable.
pub(crate) type Variables = fn(&str) -> Option<String>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct AdviceReview {
    /// A line for each finding.
    pub findings: Vec<String>,
    /// A line for each thing that was not reviewed.
    pub gaps: Vec<String>,
}

struct Diff {
    checkout: Project,
    changes: Changes,
    rules: Vec<ScopedRule>,
}

impl Diff {
    fn of(run: &Run) -> Result<Self> {
        let (project, base) = (&run.project, Some(run.start.base.as_str()));
        let checkout = Project::find(&project.home, &run.worktree().folder, None);
        let changes = git::changes(&checkout.root, base, Side::WorkingTree)?;
        Ok(Self { checkout, changes, rules: rules_to_hold(project, &Rulebook::load(project), base)? })
    }
}

pub(crate) fn concerns_the_diff(run: &Run) -> Result<bool> {
    let Diff { checkout, changes, rules } = Diff::of(run)?;
    Ok(concerns_diff(&run.project, &checkout, &changes, &rules))
}

/// The extractor reviews if there is one, and otherwise the executor does.
pub(crate) fn review(run: &Run, executor: &Executor, variable: Variables) -> Result<AdviceReview> {
    let (project, Diff { checkout, changes, rules }) = (&run.project, Diff::of(run)?);
    let (config, history) = (Config::load(&project.home)?, History::open(&project.home)?);
    let key = config.extractor.key_env.as_deref().and_then(variable);
    let extractor = Extractor { history: &history, config: &config.extractor, key, is_in_background: false };
    let model = (config.extractor.provider != Provider::None).then_some((&extractor, config.reviewer.daily_calls));
    let mut reviewed = review_diff(project, &checkout, &changes, TASK_NAME, &rules, model)?;
    if !reviewed.waiting.is_empty() {
        let (jobs, mut failure) = (Jobs { history: &history, project }, None);
        for job in &reviewed.waiting {
            if failure.is_none() {
                let mut asked = ask(executor, run, &jobs, job)?;
                // An answer that fails and yet has an outcome has misquoted, which can be mended.
                if asked.is_err() && Outcome::of(project, job).is_some() {
                    asked = ask(executor, run, &jobs, job)?;
                }
                failure = asked.err().map(|cause| format!("the executor {cause}"));
            }
            // Once it is closed, what was proved of a flawed answer counts.
            if Outcome::of(project, job).is_some() {
                jobs::withdraw(project, job)?;
            }
        }
        reviewed = Reviewed { failure, ..review_diff(project, &checkout, &changes, TASK_NAME, &rules, None)? };
        reviewed.waiting.iter().try_for_each(|job| jobs::withdraw(project, job))?;
    }
    let findings = reviewed.findings.iter().filter_map(|(ScopedRule { rule, .. }, finding)| {
        let (place, text) = (finding.place.as_ref()?, twiceshy_store::redact(&rule.instruction()));
        Some(format!("{}:{} may go against the advice {}: {text}", place.name, place.line, rule.id))
    });
    let gaps = reviewed
        .failure
        .iter()
        .cloned()
        .chain(reviewed.shortfalls())
        .chain(reviewed.left_out.iter().map(ToString::to_string));
    Ok(AdviceReview { findings: findings.collect(), gaps: gaps.collect() })
}

/// The inner error says how the executor failed.
fn ask(executor: &Executor, run: &Run, jobs: &Jobs, job: &str) -> Result<Result<(), String>> {
    if !executor.asks_an_agent() {
        return Ok(Err("asked no agent".into()));
    }
    let question = jobs.question_of(job)?;
    let input = fenced(&question.input.to_string());
    let prompt = format!("[twiceshy] {}\nChange no file. The input:\n\n{input}", question.instructions);
    let folder = &run.worktree().folder;
    let (schema, checks) = (question.schema, &[]);
    let task =
        Task { run: &run.id, stage: TASK_NAME, prompt: &prompt, schema, folder, may_edit: false, checks, skills: None };
    let flaw = match executor.run(&task)?.map(|text| last_object::<serde_json::Value>(&text)) {
        Err(failure) => return Ok(Err(failure)),
        Ok(Err(error)) => Some(format!("{error:#}")),
        Ok(Ok(answer)) => jobs.answer(job, &answer.to_string())?.failures.pop(),
    };
    Ok(flaw.map_or(Ok(()), |flaw| Err(format!("gave a malformed answer: {flaw}"))))
}
