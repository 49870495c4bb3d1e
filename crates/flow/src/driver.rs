//! Takes an attempt at a stage through its eight steps.
//!
//! A step learns what the earlier steps did only from the journal, so a killed run can go on where it stopped.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use twiceshy_core::Error;
use twiceshy_core::text::one_line;
use twiceshy_judge::paths::with_slashes;
use twiceshy_store::files;
use twiceshy_system::net;

use crate::advice::{self, Variables};
use crate::answer::{self, Answer};
use crate::attempt::Attempt;
use crate::evidence::{self, CheckRun, Checks};
use crate::executor::{Executor, Task};
use crate::gate::{self, GateResult, Observed};
use crate::journal::{Entry, Step};
use crate::leftovers;
use crate::machine::{Input, Outcome, Phase};
use crate::observe::observe;
use crate::prompt;
use crate::run::Run;
use crate::setup::{self, Purpose};
use crate::skills::SkillLibrary;
use crate::stage::{EvidenceKind, Stage};
use crate::worktree::Undone;

const PROMPT_FILE: &str = "prompt.md";
const ANSWER_FILE: &str = "answer.txt";
const SKILLS_FOLDER: &str = "skills";
const MAX_ERROR_CHARS: usize = 400;

pub struct Driver<'a> {
    run: &'a mut Run,
    executor: Executor,
    library: &'a SkillLibrary,
    /// For the extractor's key.
    variable: Variables,
}

impl<'a> Driver<'a> {
    pub fn new(run: &'a mut Run, library: &'a SkillLibrary, variable: Variables) -> Result<Self> {
        let order = &run.order;
        let executor = Executor::new(&run.project, &order.executor, order.command.as_deref(), order.timeout_seconds)?;
        Ok(Self { run, executor, library, variable })
    }

    /// Makes or finishes one attempt at the current stage. `progress` sees each step once it is on disk.
    pub fn attempt(&mut self, progress: &dyn Fn(&Entry)) -> Result<()> {
        self.go_on_after(self.current().last_step(), progress)
    }

    /// Puts a result that was made elsewhere through the current stage's gate. A dry run records nothing.
    pub fn submit(mut self, text: &str, is_dry_run: bool) -> Result<Outcome> {
        let answer = Answer::parse(text).context(Error::invalid("that is no stage result"))?;
        if !matches!(self.run.state.phase, Phase::Running | Phase::Blocked) {
            return Err(self.run.state.takes_no_result().into());
        }
        if is_dry_run {
            let failed_setup = setup::ensure(self.run, Purpose::Trial, self.executor.timeout)?;
            let (checks, tree) = (Checks::load(&self.run.project)?, self.run.worktree().tree()?);
            let check_runs = if failed_setup.is_none() { self.run_checks(&checks)? } else { Vec::new() };
            let seen = Observed { failed_setup, ..observe(self.run, Ok(answer), &tree, checks, check_runs)? };
            return Ok(gate::evaluate(&seen).outcome);
        }
        self.run.resume()?;
        let stage = self.run.state.stage;
        self.executor = self.executor.with_given_answer(text);
        self.go_on_after(None, &|_| {})?;
        let gate = self.run.latest(Step::GateEvaluated, stage).context("no gate was reached")?;
        gate.read(&gate.output["outcome"])
    }

    /// Takes every step that follows `last`. `None` begins a new attempt.
    fn go_on_after(&mut self, mut last: Option<Step>, progress: &dyn Fn(&Entry)) -> Result<()> {
        // If the run was killed while the executor worked, the executor starts again on the files that it first had.
        if last == Some(Step::ExecutorStarted) {
            let tree: String = self.recorded(Step::ExecutorStarted, "tree")?;
            self.run.worktree().restore(&tree, Undone::Interrupted)?;
        }
        while last != Some(Step::StateAdvanced) {
            match last {
                None => self.build_contract()?,
                Some(Step::ContractBuilt) => self.build_context()?,
                Some(Step::ContextBuilt) => self.record_process()?,
                Some(Step::RunAcquired) => self.start_executor()?,
                Some(Step::ExecutorStarted) => self.complete_executor()?,
                Some(Step::ExecutorCompleted) => self.submit_result()?,
                Some(Step::ResultSubmitted) if self.current().needs_repair() => self.start_executor()?,
                Some(Step::ResultSubmitted) => self.evaluate_gate()?,
                _ => self.advance()?,
            }
            let entry = self.run.entries().last().context("the step was not recorded")?;
            progress(entry);
            last = Some(entry.step);
        }
        Ok(())
    }

    fn build_contract(&mut self) -> Result<()> {
        let contract = self.run.state.stage.contract();
        let output = json!({
            "inputs": contract.inputs,
            "artefact": contract.artefact,
            "evidence": contract.evidence,
            "layers": self.run.layers_of(contract.stage),
            "checks": Checks::load(&self.run.project)?,
        });
        self.run.record(Step::ContractBuilt, json!(self.run.state), output, "ok")
    }

    fn build_context(&mut self) -> Result<()> {
        let stage = self.run.state.stage;
        let checks: Checks = self.recorded(Step::ContractBuilt, "checks")?;
        let purpose = if stage.needs(EvidenceKind::Checks) { Purpose::Checks } else { Purpose::Work };
        let failed_setup = setup::ensure(self.run, purpose, self.executor.timeout)?;
        let check_runs = if failed_setup.is_none() { self.run_checks(&checks)? } else { Vec::new() };
        let chosen_skills = self.run.order.skills.get(&stage).cloned().unwrap_or_default();
        let skills = self.library.deliver(&chosen_skills, &self.file(SKILLS_FOLDER, 0))?;
        let prompt = prompt::build(self.run, &self.run.layers_of(stage), &checks, &check_runs, &skills)?;
        let input = json!({ "template": prompt.template, "artefacts": prompt.inputs });
        let output = json!({
            "file": self.save(PROMPT_FILE, 0, &prompt.text)?,
            "rules": prompt.rules,
            "skills": skills,
            "check_runs": check_runs,
            "failed_setup": failed_setup,
        });
        self.run.record(Step::ContextBuilt, input, output, "ok")
    }

    /// Runs the team's checks, if this stage needs them and they may be run.
    fn run_checks(&self, checks: &Checks) -> Result<Vec<CheckRun>> {
        if self.run.state.stage.needs(EvidenceKind::Checks) && checks.obstacle().is_none() {
            checks.run(self.run, self.executor.timeout)
        } else {
            Ok(Vec::new())
        }
    }

    fn record_process(&mut self) -> Result<()> {
        let input = json!({ "process": std::process::id() });
        let output = json!({ "worktree": self.run.worktree().folder });
        self.run.record(Step::RunAcquired, input, output, "ok")
    }

    fn start_executor(&mut self) -> Result<()> {
        let repair = self.current().repairs();
        let mut output = json!({ "tree": self.run.worktree().tree()? });
        if self.run.state.stage.may_edit() {
            output["ignored_sources"] = json!(leftovers::ignored_sources(&self.run.worktree())?);
        }
        if repair > 0 {
            let answer = files::read_text(&self.file(ANSWER_FILE, repair - 1))?;
            let error: String = self.recorded(Step::ResultSubmitted, "error")?;
            output["file"] = self.save(PROMPT_FILE, repair, &prompt::repair(self.run.state.stage, &answer, &error))?;
        }
        let input = json!({
            "executor": self.executor.name(),
            "timeout_seconds": self.executor.timeout.as_secs(),
            "repair": repair,
        });
        self.run.record(Step::ExecutorStarted, input, output, "ok")
    }

    fn complete_executor(&mut self) -> Result<()> {
        let (stage, repair) = (self.run.state.stage, self.current().repairs());
        let checks: Checks = self.recorded(Step::ContractBuilt, "checks")?;
        let (prompt_file, skills_folder) = (self.file(PROMPT_FILE, repair), self.file(SKILLS_FOLDER, 0));
        let allowed = if checks.are_trusted { checks.to_run(&self.run.project)? } else { Vec::new() };
        let task = Task {
            run: &self.run.id,
            stage: &stage.to_string(),
            prompt: &std::fs::read_to_string(&prompt_file)?,
            schema: Answer::schema(),
            folder: &self.run.worktree().folder,
            may_edit: repair == 0 && stage.may_edit(),
            checks: &allowed,
            skills: if skills_folder.exists() { Some(&skills_folder) } else { None },
        };
        let check_runs: Vec<CheckRun> = self.recorded(Step::ContextBuilt, "check_runs")?;
        // Without its checks the gate blocks whatever the executor says, so the executor is spared the work.
        let answer = if stage.needs(EvidenceKind::Checks) && checks.obstacle().is_some() {
            Err("was not run, for want of checks".into())
        } else if evidence::unstartable(self.run, &check_runs)?.is_some() {
            Err("was not run, because a check cannot start".into())
        } else if self.failed_setup()?.is_some() {
            Err("was not run, because the set-up command failed".into())
        } else {
            let times = leftovers::times(&self.run.worktree())?;
            let answer = self.executor.run(&task)?;
            leftovers::ignore_bytecode(&self.run.worktree())?;
            if task.may_edit {
                leftovers::hand_over_edited(&self.run.worktree(), &times)?;
            }
            answer
        };
        let input = json!({ "prompt": with_slashes(prompt_file.strip_prefix(&self.run.folder)?) });
        let (mut output, result) = match answer {
            Ok(answer) => (json!({ "file": self.save(ANSWER_FILE, repair, &answer::redacted(&answer))? }), "ok"),
            Err(failure) => (json!({ "error": failure }), "failed"),
        };
        // The review comes before the gate looks at the files, so an executor cannot edit during it unseen.
        if stage == Stage::GovernanceReview && output["error"].is_null() {
            output["advice"] = json!(advice::review(self.run, &self.executor, self.variable)?);
        }
        self.run.record(Step::ExecutorCompleted, input, output, result)
    }

    fn submit_result(&mut self) -> Result<()> {
        if let Some(error) = self.recorded::<Option<String>>(Step::ExecutorCompleted, "error")? {
            return self.run.record(Step::ResultSubmitted, Value::Null, json!({ "error": error }), "none");
        }
        let input: Value = self.recorded(Step::ExecutorCompleted, "file")?;
        let text = std::fs::read_to_string(self.file(ANSWER_FILE, self.current().repairs()))?;
        match Answer::parse(&text) {
            Ok(answer) => {
                let name = self.run.state.stage.contract().artefact;
                files::replace(&self.run.folder.join(name), answer.artefact.as_bytes())?;
                let output = json!({
                    "answer": answer,
                    "file": self.save(name, 0, &answer.artefact)?,
                    "is_placeholder": self.executor.is_dry_run(),
                });
                self.run.record(Step::ResultSubmitted, input, output, "ok")
            }
            Err(error) => {
                let error = format!("gave a malformed answer: {}", one_line(&format!("{error:#}"), MAX_ERROR_CHARS));
                self.run.record(Step::ResultSubmitted, input, json!({ "error": error }), "malformed")
            }
        }
    }

    fn evaluate_gate(&mut self) -> Result<()> {
        let answer = match self.recorded::<Option<Answer>>(Step::ResultSubmitted, "answer")? {
            Some(answer) => Ok(answer),
            None => Err(self.recorded(Step::ResultSubmitted, "error")?),
        };
        let checks = self.recorded(Step::ContractBuilt, "checks")?;
        let check_runs = self.recorded(Step::ContextBuilt, "check_runs")?;
        let mut seen = observe(self.run, answer, &self.current().first_tree()?, checks, check_runs)?;
        seen.advice = self.recorded::<Option<_>>(Step::ExecutorCompleted, "advice")?.unwrap_or_default();
        seen.failed_setup = self.failed_setup()?;
        if let Some(known) = self.current().first_output::<Option<_>>(Step::ExecutorStarted, "ignored_sources")? {
            seen.ignored_sources = leftovers::set_aside_new(&self.run.worktree(), &known)?;
        }
        let result = gate::evaluate(&seen);
        self.run.record(Step::GateEvaluated, json!(seen), json!(result), &result.outcome.to_string())
    }

    fn advance(&mut self) -> Result<()> {
        let gate = self.current().latest(Step::GateEvaluated)?;
        let result: GateResult = gate.read(&gate.output)?;
        let changed: Vec<String> = gate.read(&gate.input["changed"])?;
        if !self.run.state.stage.may_edit() && !changed.is_empty() {
            self.run.worktree().restore(&self.current().first_tree()?, Undone::Forbidden)?;
        }
        self.run.transition(Step::StateAdvanced, &Input::Gate(result.outcome))
    }

    fn failed_setup(&self) -> Result<Option<CheckRun>> {
        self.recorded(Step::ContextBuilt, "failed_setup")
    }

    fn current(&self) -> Attempt<'_> {
        Attempt::current(self.run)
    }

    /// A field of what an earlier step of this attempt put out.
    fn recorded<T: DeserializeOwned>(&self, step: Step, field: &str) -> Result<T> {
        self.current().output(step, field)
    }

    /// The path of a file of this attempt. The files of a repair have its number in their name.
    fn file(&self, name: &str, repair: usize) -> PathBuf {
        let name = if repair == 0 { name.to_owned() } else { format!("repair-{repair}-{name}") };
        self.run.attempt_folder(self.run.attempt(), self.run.state.stage).join(name)
    }

    /// Writes a file of this attempt, and returns its path and checksum for the journal.
    fn save(&self, name: &str, repair: usize, text: &str) -> Result<Value> {
        let file = self.file(name, repair);
        files::replace(&file, text.as_bytes())?;
        let path = with_slashes(file.strip_prefix(&self.run.folder)?);
        Ok(json!({ "path": path, "sha256": net::sha256(text.as_bytes())? }))
    }
}
