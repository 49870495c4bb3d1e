//! The end of a workflow's run: landing its change, answering its question, and tidying up after it.

use twiceshy_flow::cleaning::{self, Cleaning};
use twiceshy_flow::landing::{self, Outcome, Plan, Progress, Request};
use twiceshy_flow::run::Run;

use crate::{App, Result};

impl App {
    /// What landing would do, and what stands in its way. No file and no branch is changed.
    pub fn plan_landing(&self, run: &Run, request: &Request) -> Result<Plan> {
        Ok(landing::plan(run, &self.project.root, request)?)
    }

    /// `run` comes from [`Self::take_run`]. This runs the checks, so it takes as long as they do.
    pub fn land_run(&self, run: &mut Run, agreed: &Plan, progress: &dyn Fn(Progress)) -> Result<Outcome> {
        Ok(landing::land(run, agreed, progress)?)
    }

    /// Refuses at once if something is in the way, and otherwise leaves the landing to a background process.
    /// The run's status tells how it goes: `is_landing`, and then `landed`, `landing_failure` or `sent_back`.
    pub fn land_in_background(&self, run: Run, request: &Request) -> Result<()> {
        let plan = self.plan_landing(&run, request)?;
        if let Some(obstacle) = plan.obstacles.first() {
            return Err(obstacle.error(&run.id));
        }
        // The other process needs the run's lock.
        drop(run);
        let message = request.message.as_ref().map(|_| format!("--message={}", plan.message));
        let head = request.head.as_ref().map(|head| format!("--branch={head}"));
        let mut arguments = vec!["flow", "land", &plan.id, "--yes"];
        arguments.extend(request.as_pull_request.then_some("--pr"));
        arguments.extend(message.iter().chain(&head).map(String::as_str));
        self.start_detached(&arguments)
    }

    /// Answers the agent's question, after which the run can go on.
    pub fn answer_run(&self, run: &mut Run, answer: &str) -> Result<()> {
        Ok(run.answer(answer)?)
    }

    /// What cleaning would remove of one run. `None` if nothing is left of it.
    pub fn plan_cleaning(&self, run: &Run) -> Result<Option<Cleaning>> {
        Ok(cleaning::plan(run)?)
    }

    /// The same for every run that has ended. A run that cannot be read is an error in its place.
    pub fn plan_cleaning_all(&self) -> Vec<Result<Cleaning>> {
        cleaning::plan_all(&self.project).into_iter().map(|plan| Ok(plan?)).collect()
    }

    /// `run` comes from [`Self::take_run`].
    pub fn clean_run(&self, run: &mut Run) -> Result<Option<Cleaning>> {
        Ok(cleaning::clean(run)?)
    }
}
