//! Starting and steering the runs of the staged workflow.

use std::path::PathBuf;

use twiceshy_core::{Error, Mode};
use twiceshy_flow::driver::Driver;
use twiceshy_flow::executor::Executor;
use twiceshy_flow::feedback::{self, Feedback};
use twiceshy_flow::journal::Entry;
use twiceshy_flow::layers::LayerMap;
use twiceshy_flow::machine::{Decision, Outcome, Phase};
use twiceshy_flow::run::{Order, Run};
use twiceshy_flow::skills::{Choice, Preferences, SkillLibrary};
use twiceshy_flow::stage::Stage;
use twiceshy_flow::status::{self, Summary};
use twiceshy_learn::capture::Captured;
use twiceshy_store::team::{self, TeamConfig};
use twiceshy_store::{files, git};

use crate::{App, Result};

const BY_COMMAND: &str = "command";

/// Who does a run's stages, as far as the user has said.
#[derive(Default)]
pub struct Worker {
    pub executor: Option<String>,
    /// The shell command of the executor `command`.
    pub command: Option<String>,
    pub timeout_seconds: Option<u32>,
}

impl Worker {
    /// The executor that makes no changes and asks no agent.
    pub fn nobody() -> Self {
        Self { executor: Some("dry-run".into()), ..Self::default() }
    }

    fn named(&self) -> Result<Option<&str>> {
        match (self.executor.as_deref(), &self.command) {
            (None | Some(BY_COMMAND), Some(_)) => Ok(Some(BY_COMMAND)),
            (_, Some(_)) => Err(Error::invalid("--command is only for the executor `command`")),
            (name, None) => Ok(name),
        }
    }
}

pub struct SkillChoice<'a> {
    pub named: &'a [(Stage, String)],
    /// The stages that are not named get their usual skills, and the choice is remembered.
    pub with_usual: bool,
}

impl App {
    /// The worker's executor, or else the repository's, or else the default one.
    fn executor_name(&self, worker: &Worker) -> Result<String> {
        let chosen = worker.named()?.map(str::to_owned).or(TeamConfig::load(&self.project)?.flow.executor);
        Ok(chosen.unwrap_or_else(|| twiceshy_agents::DEFAULT_ADAPTER.agent().to_string()))
    }

    /// Sorts the repository's files into layers. Returns them, and the file that holds them. `asking` is told
    /// the name of an agent before it is asked, which takes a while.
    pub fn sort_into_layers(
        &self,
        worker: &Worker,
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
        let name = self.executor_name(worker)?;
        let executor = Executor::new(project, &name, worker.command.as_deref(), worker.timeout_seconds)?;
        if !executor.is_dry_run() {
            asking(&name);
        }
        let layers = LayerMap::classify(project, &executor)?;
        if mode == Mode::Apply {
            files::replace(&file, layers.render().as_bytes())?;
        }
        Ok((layers, file))
    }

    pub fn start_run(&self, request: &str, worker: &Worker, choice: &SkillChoice) -> Result<Run> {
        self.host.require_person()?;
        let (project, library, mut named) = (&self.project, self.stage_skills(), Choice::new());
        for (stage, name) in choice.named {
            library.require_suitable(*stage, name)?;
            named.entry(*stage).or_default().push(name.clone());
        }
        let preferences = if choice.with_usual { Some(Preferences::load(project)?) } else { None };
        let order = Order {
            request: request.to_owned(),
            executor: self.executor_name(worker)?,
            command: worker.command.clone(),
            timeout_seconds: worker.timeout_seconds,
            skills: preferences.iter().flat_map(Preferences::usual).chain(named.clone()).collect(),
        };
        let run = Run::start(project, order)?;
        if let Some(mut preferences) = preferences
            && !run.order.skills.is_empty()
        {
            preferences.remember(named, &run.order.skills);
            preferences.save(project)?;
        }
        let tree = git::Status::start(project).and_then(git::Status::finish);
        if tree.is_some_and(|tree| tree.dirty.iter().any(|path| !path.starts_with(".twiceshy/"))) {
            self.warn("the run begins at the last commit, and does not see your uncommitted changes.");
        }
        Ok(run)
    }

    /// For reading only. `id` may be the beginning of one; with none, it is the latest run.
    pub fn open_run(&self, id: Option<&str>) -> Result<Run> {
        Ok(Run::open(&self.project, id)?)
    }

    /// For changing it, which only a person may do. Nobody else can take the run until it is dropped.
    pub fn take_run(&self, id: Option<&str>) -> Result<Run> {
        self.host.require_person()?;
        Ok(Run::acquire(&self.project, id)?)
    }

    /// The latest first. One that cannot be read does not hide the others.
    pub fn runs(&self, limit: usize) -> Vec<Result<Summary>> {
        status::list(&self.project, limit).into_iter().map(|run| Ok(run?)).collect()
    }

    /// Makes the run ready for its next attempt, with another worker if one is named.
    pub fn resume_run(&self, run: &mut Run, worker: &Worker) -> Result<()> {
        run.amend(worker.named()?, worker.command.as_deref(), worker.timeout_seconds)?;
        Ok(run.resume()?)
    }

    /// Has the executor try the current stage once. `progress` is told of each step.
    pub fn attempt_stage(&self, run: &mut Run, progress: &dyn Fn(&Entry)) -> Result<()> {
        Driver::new(run, &self.stage_skills())?.attempt(progress)?;
        Ok(())
    }

    /// Lets a process of its own drive the run, if it can go on. Returns whether it can.
    pub fn drive_in_background(&self, run: Run) -> Result<bool> {
        let (id, goes_on) = (run.id.clone(), run.state.phase == Phase::Running);
        // The other process needs the run's lock.
        drop(run);
        if goes_on {
            self.start_detached(&["flow", "resume", &id, "--auto"])?;
        }
        Ok(goes_on)
    }

    /// A `note` says what should be different after a rework. Returns the announcement of a rule that it made.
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
        if note.is_some() {
            return Err(Error::invalid("only `rework` takes a note"));
        }
        run.decide(decision, to)?;
        Ok(None)
    }

    pub fn give_feedback(&self, run: &mut Run, feedback: &Feedback, with_rework: bool) -> Result<Captured> {
        Ok(feedback.give(run, self.stored_history()?, with_rework)?)
    }

    /// Puts a stage's result, as an executor would give it, through the stage's gate.
    pub fn submit_result(&self, run: &mut Run, result: &str, mode: Mode) -> Result<Outcome> {
        Ok(Driver::new(run, &self.stage_skills())?.submit(result, mode.is_dry_run())?)
    }

    pub fn has_checks(&self) -> Result<bool> {
        Ok(!TeamConfig::load(&self.project)?.flow.checks.is_empty())
    }

    /// Saves a check that the user has typed, and returns the file.
    pub fn set_check(&self, command: &str) -> Result<PathBuf> {
        // What the user typed needs no second question, unless the file names something that they have not trusted.
        let was_trusted = TeamConfig::load(&self.project)?.is_trusted(&self.project);
        team::set_checks(&self.project, &[command])?;
        TeamConfig::load(&self.project)?.set_trusted(&self.project, was_trusted)?;
        Ok(team::file(&self.project))
    }

    /// The skills that a stage can be given.
    pub fn stage_skills(&self) -> SkillLibrary {
        SkillLibrary::load(&self.project, &self.skills_folders())
    }

    pub fn skill_preferences(&self) -> Result<Preferences> {
        Ok(Preferences::load(&self.project)?)
    }

    pub fn reset_skill_preferences(&self, mode: Mode) -> Result<Preferences> {
        self.change_skill_preferences(mode, Preferences::forget)
    }

    /// With no `names`, the stage gets no skill unless one is named for a run.
    pub fn set_default_skills(&self, stage: Stage, names: Vec<String>, mode: Mode) -> Result<Preferences> {
        let library = self.stage_skills();
        names.iter().try_for_each(|name| library.require_suitable(stage, name))?;
        self.change_skill_preferences(mode, |preferences| drop(preferences.defaults.insert(stage, names)))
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
