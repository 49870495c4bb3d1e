//! Starting and steering the runs of the staged workflow.

use std::path::{Path, PathBuf};

use twiceshy_core::{Error, Mode};
use twiceshy_flow::driver::Driver;
use twiceshy_flow::executor::{self, Executor};
use twiceshy_flow::feedback::{self, Feedback};
use twiceshy_flow::journal::Entry;
use twiceshy_flow::layer_map::LayerMap;
use twiceshy_flow::machine::{Decision, Outcome, Phase};
use twiceshy_flow::preferences::{Preferences, SkillsByStage};
use twiceshy_flow::run::{Order, Run};
use twiceshy_flow::skills::SkillLibrary;
use twiceshy_flow::stage::Stage;
use twiceshy_flow::status::{self, Summary};
use twiceshy_learn::capture::Captured;
use twiceshy_store::team::TeamConfig;
use twiceshy_store::{InProject, agent_call, backup, files, git};

use crate::{App, Result};

/// What the user has said about the executor of a run. `None` leaves a setting to the run, the config or the default.
#[derive(Default)]
pub struct ExecutorChoice {
    pub executor: Option<String>,
    /// The shell command of the executor `command`.
    pub command: Option<String>,
    pub timeout_seconds: Option<u32>,
}

impl ExecutorChoice {
    /// The executor that makes no changes and asks no agent.
    pub fn dry_run() -> Self {
        Self { executor: Some(executor::DRY_RUN.into()), ..Self::default() }
    }

    /// The executor's name. Giving a command implies the executor `command`.
    fn name(&self) -> Result<Option<&str>> {
        match (self.executor.as_deref(), &self.command) {
            (None | Some(executor::COMMAND), Some(_)) => Ok(Some(executor::COMMAND)),
            (_, Some(_)) => Err(Error::invalid("--command is only for the executor `command`")),
            (name, None) => Ok(name),
        }
    }
}

/// What the user has said about the skills of a new run.
pub struct SkillChoice<'a> {
    pub named: &'a [(Stage, String)],
    /// The stages that are not named get their usual skills, and the choice is remembered.
    pub with_usual: bool,
}

impl App {
    /// The executor that the user chose, or else the repository's, or else the default one.
    fn executor_name(&self, chosen: &ExecutorChoice) -> Result<String> {
        let name = chosen.name()?.map(str::to_owned).or(TeamConfig::load(&self.project)?.flow.executor);
        Ok(name.unwrap_or_else(|| twiceshy_agents::DEFAULT_ADAPTER.agent().to_string()))
    }

    /// Sorts the repository's files into layers. Returns them, and the file that holds them. `asking` is told
    /// the name of an agent before it is asked, which takes a while.
    pub fn sort_into_layers(
        &self,
        chosen: &ExecutorChoice,
        replace: bool,
        mode: Mode,
        asking: &dyn Fn(&str),
    ) -> Result<(LayerMap, PathBuf)> {
        let (project, file) = (&self.project, LayerMap::file(&self.project));
        if !project.is_git() {
            return Err(Error::invalid(format!("{} is not in a git repository", self.cwd.display())));
        }
        if file.exists() && !replace && mode == Mode::Apply {
            return Err(
                Error::conflict(format!("{} is there already", file.display())).hint("Edit it, or pass --force.")
            );
        }
        let name = self.executor_name(chosen)?;
        let executor = Executor::new(project, &name, chosen.command.as_deref(), chosen.timeout_seconds)?;
        if !executor.is_dry_run() {
            asking(&name);
        }
        let layers = LayerMap::classify(project, &executor)?;
        if mode == Mode::Apply {
            let text = layers.render();
            if files::read_if_present(&file)?.is_some_and(|old| old != text.as_bytes()) {
                self.back_up(&file)?;
            }
            files::replace(&file, text.as_bytes())?;
        }
        Ok((layers, file))
    }

    pub fn start_run(&self, request: &str, chosen: &ExecutorChoice, skills: &SkillChoice) -> Result<Run> {
        self.host.require_person()?;
        let (project, library, mut named) = (&self.project, self.stage_skills(), SkillsByStage::new());
        for (stage, name) in skills.named {
            library.require_suitable(*stage, name)?;
            named.entry(*stage).or_default().push(name.clone());
        }
        let preferences = if skills.with_usual { Some(Preferences::load(project)?) } else { None };
        let mut all_skills = preferences.as_ref().map(Preferences::usual).unwrap_or_default();
        all_skills.extend(named.clone());
        let order = Order {
            request: request.to_owned(),
            executor: self.executor_name(chosen)?,
            command: chosen.command.clone(),
            timeout_seconds: chosen.timeout_seconds,
            skills: all_skills,
        };
        let run = Run::start(project, order)?;
        if run.order.request != request {
            self.warn(
                "the request held a secret, which is not stored: the agent reads [redacted] in its place. If the work \
                 needs it, export it in your shell and name the variable in the request.",
            );
        }
        if let Some(mut preferences) = preferences
            && !run.order.skills.is_empty()
        {
            preferences.remember(named, &run.order.skills);
            preferences.save(project)?;
        }
        let checkouts = git::status(&project.root, git::Untracked::ByFolder).unwrap_or_default();
        if checkouts.iter().flat_map(|checkout| &checkout.dirty).any(|file| !file.name.starts_with(".twiceshy/")) {
            self.warn("the run begins at the last commit, and does not see your uncommitted changes.");
        }
        Ok(run)
    }

    /// Whether the hook saw an agent run `flow VERB`. An agent may have a terminal, and must not be asked for a go on it.
    pub fn is_run_by_agent(&self, verb: &str) -> bool {
        agent_call::agent_saying(&self.project, verb).is_some()
    }

    /// Opens a run for reading. `id` may be only the beginning of an id, and `None` means the latest run.
    pub fn open_run(&self, id: Option<&str>) -> Result<Run> {
        Ok(Run::open(&self.project, id)?)
    }

    /// Opens a run for changing it, which only a person may do. The run stays locked until it is dropped.
    pub fn take_run(&self, id: Option<&str>) -> Result<Run> {
        self.host.require_person()?;
        Ok(Run::acquire(&self.project, id)?)
    }

    /// The project's runs, latest first. A run that cannot be read is an error in its place.
    pub fn runs(&self, limit: usize) -> Vec<Result<Summary>> {
        status::list(&self.project, limit).into_iter().map(|run| Ok(run?)).collect()
    }

    /// Makes the run ready for its next attempt, with another executor if one is named.
    pub fn resume_run(&self, run: &mut Run, chosen: &ExecutorChoice) -> Result<()> {
        run.amend(chosen.name()?, chosen.command.as_deref(), chosen.timeout_seconds)?;
        Ok(run.resume()?)
    }

    /// Has the executor try the current stage once. `progress` is told of each step.
    pub fn attempt_stage(&self, run: &mut Run, progress: &dyn Fn(&Entry)) -> Result<()> {
        Driver::new(run, &self.stage_skills(), self.host.variable)?.attempt(progress)?;
        Ok(())
    }

    /// Starts a background process that drives the run, if the run can go on. Returns whether one was started.
    pub fn drive_in_background(&self, run: Run) -> Result<bool> {
        let (id, goes_on) = (run.id.clone(), run.state.phase == Phase::Running);
        // The other process needs the run's lock.
        drop(run);
        if goes_on {
            self.start_detached(&["flow", "resume", &id, "--auto"])?;
        }
        Ok(goes_on)
    }

    /// The `note` is kept and passed on. Returns the announcement of a rule that a rework's note made.
    pub fn decide_run(
        &self,
        run: &mut Run,
        decision: Decision,
        to: Option<Stage>,
        note: Option<&str>,
    ) -> Result<Option<String>> {
        if decision == Decision::Rework {
            return Ok(feedback::rework(run, self.stored_history()?, to, note.unwrap_or_default())?);
        }
        run.decide_with_note(decision, to, note.unwrap_or_default())?;
        Ok(None)
    }

    /// Says yes to the run's changes to checks and tests, without which [`Self::decide_run`] refuses the last go.
    /// `shown` is `consent::seal(&status.consent)` of the list that the user saw. `None` means the list as it is.
    pub fn accept_changed_checks(&self, run: &mut Run, shown: Option<&str>) -> Result<()> {
        self.host.require_person()?;
        Ok(run.give_consent(shown)?)
    }

    pub fn give_feedback(&self, run: &mut Run, feedback: &Feedback, with_rework: bool) -> Result<Captured> {
        Ok(feedback.give(run, self.stored_history()?, with_rework)?)
    }

    /// Puts a stage's result, as an executor would give it, through the stage's gate.
    pub fn submit_result(&self, run: &mut Run, result: &str, mode: Mode) -> Result<Outcome> {
        Ok(Driver::new(run, &self.stage_skills(), self.host.variable)?.submit(result, mode.is_dry_run())?)
    }

    /// The skills that a stage can be given.
    pub fn stage_skills(&self) -> SkillLibrary {
        SkillLibrary::load(&self.project, &self.skills_folders())
    }

    pub fn skill_preferences(&self) -> Result<Preferences> {
        Ok(Preferences::load(&self.project)?)
    }

    pub fn reset_skill_preferences(&self, mode: Mode) -> Result<Preferences> {
        if mode == Mode::Apply && !self.skill_preferences()?.usual().is_empty() {
            self.back_up(&self.project.path(InProject::FlowSkills))?;
        }
        self.change_skill_preferences(mode, Preferences::forget)
    }

    /// Keeps a copy of a file that is about to be replaced, and tells the user where.
    fn back_up(&self, file: &Path) -> Result<()> {
        let copy = backup::keep_copy(self.home(), file)?;
        self.warn(format!("this replaces {}. To undo it, copy {} over it.", file.display(), copy.display()));
        Ok(())
    }

    /// With no `names`, the stage gets no skill unless one is named for a run.
    pub fn set_default_skills(&self, stage: Stage, names: Vec<String>, mode: Mode) -> Result<Preferences> {
        let library = self.stage_skills();
        for name in &names {
            library.require_suitable(stage, name)?;
        }
        self.change_skill_preferences(mode, |preferences| {
            preferences.defaults.insert(stage, names);
        })
    }

    fn change_skill_preferences(&self, mode: Mode, change: impl FnOnce(&mut Preferences)) -> Result<Preferences> {
        let mut preferences = self.skill_preferences()?;
        change(&mut preferences);
        if mode == Mode::Apply {
            preferences.save(&self.project)?;
        }
        Ok(preferences)
    }
}
