//! What the journal says about the attempt that is under way. An attempt is one try at a stage.

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

use crate::journal::{Entry, Step};
use crate::run::Run;

/// How often an executor is asked to say a malformed answer again in the right form.
const MAX_REPAIRS: usize = 2;

pub(crate) struct Attempt<'a> {
    steps: Vec<&'a Entry>,
}

impl<'a> Attempt<'a> {
    /// Between two attempts, the result has no steps.
    pub(crate) fn current(run: &'a Run) -> Self {
        let entries = run.entries();
        let first = entries.iter().rposition(|entry| entry.step.is_transition()).unwrap_or(0) + 1;
        let mut steps: Vec<&Entry> = entries[first..].iter().filter(|entry| entry.attempt == run.attempt()).collect();
        // A person may give feedback or amend the run while an attempt lies interrupted.
        steps
            .retain(|entry| !matches!(entry.step, Step::FeedbackGiven | Step::Amended | Step::Consented | Step::SetUp));
        Self { steps }
    }

    pub(crate) fn last_step(&self) -> Option<Step> {
        self.steps.last().map(|entry| entry.step)
    }

    pub(crate) fn latest(&self, step: Step) -> Result<&'a Entry> {
        let entry = self.steps.iter().rfind(|entry| entry.step == step);
        entry.copied().with_context(|| format!("the journal lacks the step \"{step}\""))
    }

    /// A field of what `step` last put out.
    pub(crate) fn output<T: DeserializeOwned>(&self, step: Step, field: &str) -> Result<T> {
        let entry = self.latest(step)?;
        entry.read(&entry.output[field])
    }

    /// The git tree as it was before the executor first started.
    pub(crate) fn first_tree(&self) -> Result<String> {
        self.first_output(Step::ExecutorStarted, "tree")
    }

    /// A field of what `step` first put out.
    pub(crate) fn first_output<T: DeserializeOwned>(&self, step: Step, field: &str) -> Result<T> {
        let entry = self.steps.iter().find(|entry| entry.step == step);
        let entry = entry.with_context(|| format!("the journal lacks the step \"{step}\""))?;
        entry.read(&entry.output[field])
    }

    /// How many answers were malformed so far. This is also the number of the current repair, or 0 before any.
    pub(crate) fn repairs(&self) -> usize {
        self.steps.iter().filter(|entry| is_malformed_answer(entry)).count()
    }

    pub(crate) fn needs_repair(&self) -> bool {
        self.steps.last().is_some_and(|entry| is_malformed_answer(entry)) && self.repairs() <= MAX_REPAIRS
    }
}

/// The step was given an answer's file, and put out an error. An executor that failed leaves no such file.
fn is_malformed_answer(entry: &Entry) -> bool {
    entry.step == Step::ResultSubmitted && !entry.input.is_null() && entry.output["error"].is_string()
}
