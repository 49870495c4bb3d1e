//! Takes an attempt through its eight steps. Each step reads only the journal, so a killed run goes on where it was.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use twiceshy_store::files;
use twiceshy_system::net;

use crate::answer::Answer;
use crate::evidence::{self, CheckRun, Checks};
use crate::executor::{Executor, Job};
use crate::gate::{self, Observed, Ruling};
use crate::journal::{Entry, Step};
use crate::layers::{Layer, LayerMap};
use crate::machine::{Input, Outcome, Phase};
use crate::prompt;
use crate::run::Run;
use crate::skills::SkillLibrary;
use crate::stage::{Proof, Stage};
use crate::worktree::INTERRUPTED;

const MAX_REPAIRS: usize = 2;
const MALFORMED: &str = "malformed";

pub struct Driver<'a> {
    run: &'a mut Run,
    executor: Executor,
    library: &'a SkillLibrary,
}

impl<'a> Driver<'a> {
    pub fn new(run: &'a mut Run, library: &'a SkillLibrary) -> Result<Self> {
        let order = &run.order;
        let executor = Executor::new(&run.project, &order.executor, order.command.as_deref(), order.timeout_seconds)?;
        Ok(Self { run, executor, library })
    }

    /// Makes or finishes one attempt at the current stage. `progress` sees each step once it is on disk.
    pub fn attempt(&mut self, progress: &dyn Fn(&Entry)) -> Result<()> {
        self.go_on_after(self.steps().last().map(|entry| entry.step), progress)
    }

    /// Puts a result that was made elsewhere through the current stage's gate. A dry run records nothing.
    pub fn submit(mut self, text: &str, dry_run: bool) -> Result<Outcome> {
        let answer = Answer::parse(text).context("that is no stage result")?;
        let state = &self.run.state;
        ensure!(
            matches!(state.phase, Phase::Running | Phase::Blocked),
            "the run is {}, so it takes no result.",
            state.phase.word()
        );
        if dry_run {
            let (checks, tree) = (Checks::load(&self.run.project)?, self.run.worktree().tree()?);
            let check_runs = self.run_checks(&checks)?;
            return Ok(gate::evaluate(&self.observe(Ok(answer), &tree, checks, check_runs)?).outcome);
        }
        self.run.resume()?;
        self.executor = self.executor.giving(text);
        self.go_on_after(None, &|_| {})?;
        let gate = self
            .run
            .entries()
            .iter()
            .rfind(|entry| entry.step == Step::GateEvaluated)
            .context("no gate was reached")?;
        gate.read(&gate.output["outcome"])
    }

    fn go_on_after(&mut self, mut last: Option<Step>, progress: &dyn Fn(&Entry)) -> Result<()> {
        // Killed while the executor worked: it starts again, on the files that it first had.
        if last == Some(Step::ExecutorStarted) {
            self.run.worktree().restore(&self.recorded::<String>(Step::ExecutorStarted, "tree")?, INTERRUPTED)?;
        }
        while last != Some(Step::StateAdvanced) {
            match last {
                None => self.build_contract()?,
                Some(Step::ContractBuilt) => self.build_context()?,
                Some(Step::ContextBuilt) => self.run.record(
                    Step::RunAcquired,
                    json!({ "process": std::process::id() }),
                    json!({ "worktree": self.run.worktree().folder }),
                    "ok",
                )?,
                Some(Step::RunAcquired) => self.start_executor()?,
                Some(Step::ExecutorStarted) => self.complete_executor()?,
                Some(Step::ExecutorCompleted) => self.submit_result()?,
                Some(Step::ResultSubmitted) if self.is_repairable() => self.start_executor()?,
                Some(Step::ResultSubmitted) => self.evaluate_gate()?,
                _ => self.advance()?,
            }
            last = self.run.entries().last().inspect(|entry| progress(entry)).map(|entry| entry.step);
        }
        Ok(())
    }

    /// Those of the attempt that is under way.
    fn steps(&self) -> Vec<&Entry> {
        let entries = self.run.entries();
        let since = entries.iter().rposition(|entry| entry.step.is_transition()).unwrap_or(0) + 1;
        entries[since..]
            .iter()
            .filter(|entry| {
                entry.attempt == self.run.attempt() && !matches!(entry.step, Step::FeedbackGiven | Step::Amended)
            })
            .collect()
    }

    fn recorded<T: serde::de::DeserializeOwned>(&self, step: Step, field: &str) -> Result<T> {
        let entry = self
            .steps()
            .into_iter()
            .rfind(|entry| entry.step == step)
            .with_context(|| format!("the journal lacks the step \"{step}\""))?;
        entry.read(&entry.output[field])
    }

    fn repairs(&self) -> usize {
        self.steps().iter().filter(|entry| entry.result == MALFORMED).count()
    }

    fn is_repairable(&self) -> bool {
        self.steps().last().is_some_and(|entry| entry.result == MALFORMED) && self.repairs() <= MAX_REPAIRS
    }

    /// A file of this attempt. Those of a repair carry its number.
    fn file(&self, name: &str, repair: usize) -> PathBuf {
        let name = if repair == 0 { name.to_owned() } else { format!("repair-{repair}-{name}") };
        self.run.attempt_folder(self.run.attempt(), self.run.state.stage).join(name)
    }

    fn save(&self, name: &str, repair: usize, text: &str) -> Result<Value> {
        let file = self.file(name, repair);
        files::replace(&file, text.as_bytes())?;
        Ok(json!({ "path": file.strip_prefix(&self.run.folder)?, "sha256": net::sha256(text.as_bytes())? }))
    }

    fn build_contract(&mut self) -> Result<()> {
        let contract = self.run.state.stage.contract();
        let output = json!({
            "inputs": contract.inputs,
            "artefact": contract.artefact,
            "evidence": contract.evidence,
            "layers": self.layers_of(contract.stage),
            "checks": Checks::load(&self.run.project)?,
        });
        self.run.record(Step::ContractBuilt, json!(self.run.state), output, "ok")
    }

    /// Governance files are Implementation's only if Route said beforehand that the request is about them.
    fn layers_of(&self, stage: Stage) -> Vec<Layer> {
        let route = self.run.latest(Step::ResultSubmitted, Stage::Route);
        let is_routed = route
            .and_then(|entry| entry.output["answer"]["layers"].as_array())
            .is_some_and(|layers| layers.contains(&json!(Layer::L4)));
        stage
            .contract()
            .layers
            .iter()
            .copied()
            .chain((stage == Stage::Implementation && is_routed).then_some(Layer::L4))
            .collect()
    }

    fn needs(&self, proof: Proof) -> bool {
        self.run.state.stage.contract().evidence.contains(&proof)
    }

    fn run_checks(&self, checks: &Checks) -> Result<Vec<CheckRun>> {
        if self.needs(Proof::Checks) && checks.obstacle().is_none() {
            checks.run(self.run, self.executor.timeout)
        } else {
            Ok(Vec::new())
        }
    }

    fn build_context(&mut self) -> Result<()> {
        let (stage, checks) = (self.run.state.stage, self.recorded::<Checks>(Step::ContractBuilt, "checks")?);
        let check_runs = self.run_checks(&checks)?;
        let skills = self
            .library
            .deliver(self.run.order.skills.get(&stage).map_or(&[], Vec::as_slice), &self.file("skills", 0))?;
        let briefing = prompt::build(self.run, &self.layers_of(stage), &checks, &check_runs, &skills)?;
        let output = json!({ "file": self.save("prompt.md", 0, &briefing.text)?, "rules": briefing.rules, "skills": skills, "check_runs": check_runs });
        self.run.record(
            Step::ContextBuilt,
            json!({ "template": briefing.template, "artefacts": briefing.inputs }),
            output,
            "ok",
        )
    }

    fn start_executor(&mut self) -> Result<()> {
        let (repair, mut output) = (self.repairs(), json!({ "tree": self.run.worktree().tree()? }));
        if repair > 0 {
            let (answer, error) = (
                files::read_text(&self.file("answer.txt", repair - 1))?,
                self.recorded::<String>(Step::ResultSubmitted, "error")?,
            );
            output["file"] = self.save("prompt.md", repair, &prompt::repair(self.run.state.stage, &answer, &error))?;
        }
        let input = json!({ "executor": self.executor.name(), "timeout_seconds": self.executor.timeout.as_secs(), "repair": repair });
        self.run.record(Step::ExecutorStarted, input, output, "ok")
    }

    fn complete_executor(&mut self) -> Result<()> {
        let (stage, repair, checks) =
            (self.run.state.stage, self.repairs(), self.recorded::<Checks>(Step::ContractBuilt, "checks")?);
        let (prompt, skills) = (self.file("prompt.md", repair), self.file("skills", 0));
        let job = Job {
            run: &self.run.id,
            stage: &stage.to_string(),
            prompt: &std::fs::read_to_string(&prompt)?,
            schema: Answer::schema(),
            folder: &self.run.worktree().folder,
            may_edit: repair == 0 && !stage.contract().layers.is_empty(),
            checks: if checks.are_trusted { &checks.commands } else { &[] },
            skills: skills.exists().then_some(&skills),
        };
        let is_futile = self.needs(Proof::Checks) && checks.obstacle().is_some();
        let input = json!({ "prompt": prompt.strip_prefix(&self.run.folder)? });
        match if is_futile { Err("was not run, for want of checks".into()) } else { self.executor.run(&job)? } {
            Ok(answer) => self.run.record(
                Step::ExecutorCompleted,
                input,
                json!({ "file": self.save("answer.txt", repair, &answer)? }),
                "ok",
            ),
            Err(failure) => self.run.record(Step::ExecutorCompleted, input, json!({ "error": failure }), "failed"),
        }
    }

    fn submit_result(&mut self) -> Result<()> {
        if let Some(error) = self.recorded::<Option<String>>(Step::ExecutorCompleted, "error")? {
            return self.run.record(Step::ResultSubmitted, Value::Null, json!({ "error": error }), "none");
        }
        let input: Value = self.recorded(Step::ExecutorCompleted, "file")?;
        match Answer::parse(&std::fs::read_to_string(self.file("answer.txt", self.repairs()))?) {
            Ok(answer) => {
                let name = self.run.state.stage.contract().artefact;
                files::replace(&self.run.folder.join(name), answer.artefact.as_bytes())?;
                let output = json!({ "answer": answer, "file": self.save(name, 0, &answer.artefact)?, "is_placeholder": self.executor.is_dry_run() });
                self.run.record(Step::ResultSubmitted, input, output, "ok")
            }
            Err(error) => {
                let error =
                    format!("gave a malformed answer: {}", twiceshy_core::text::one_line(&format!("{error:#}"), 400));
                self.run.record(Step::ResultSubmitted, input, json!({ "error": error }), MALFORMED)
            }
        }
    }

    fn evaluate_gate(&mut self) -> Result<()> {
        let answer = match self.recorded::<Option<Answer>>(Step::ResultSubmitted, "answer")? {
            Some(answer) => Ok(answer),
            None => Err(self.recorded(Step::ResultSubmitted, "error")?),
        };
        let (checks, check_runs) =
            (self.recorded(Step::ContractBuilt, "checks")?, self.recorded(Step::ContextBuilt, "check_runs")?);
        let seen = self.observe(answer, &self.first_tree()?, checks, check_runs)?;
        let ruling = gate::evaluate(&seen);
        self.run.record(Step::GateEvaluated, json!(seen), json!(ruling), &ruling.outcome.to_string())
    }

    fn first_tree(&self) -> Result<String> {
        let started = self
            .steps()
            .into_iter()
            .find(|entry| entry.step == Step::ExecutorStarted)
            .context("the executor never started")?;
        started.read(&started.output["tree"])
    }

    fn observe(
        &self,
        answer: Result<Answer, String>,
        before: &str,
        checks: Checks,
        check_runs: Vec<CheckRun>,
    ) -> Result<Observed> {
        let (run, worktree) = (&*self.run, self.run.worktree());
        let tree = worktree.tree()?;
        let changed = worktree.changed(before, &tree)?;

        // Whatever differs and no stage changed is a person's own edit.
        let mut authors = BTreeMap::new();
        for entry in run
            .entries()
            .iter()
            .filter(|entry| entry.step == Step::GateEvaluated && !entry.stage.contract().layers.is_empty())
        {
            authors.extend(
                entry.read::<Vec<String>>(&entry.input["changed"])?.into_iter().map(|path| (path, entry.stage)),
            );
        }
        authors.extend(changed.iter().map(|path| (path.clone(), run.state.stage)));
        let in_diff = worktree.changed(&run.start.base, &tree)?;
        let authored: Vec<(String, Stage)> = in_diff.iter().filter_map(|path| authors.remove_entry(path)).collect();
        let trespasses = LayerMap::load(&run.project)?.map(|map| {
            let layered = authored.iter().map(|(path, stage)| (path, stage, map.layer_of(path)));
            let outside = layered.filter(|(_, stage, layer)| !self.layers_of(**stage).contains(layer));
            outside.map(|(path, stage, layer)| format!("{stage} changed {path}, which is in {layer}")).collect()
        });
        let violations = if self.needs(Proof::Rules) { evidence::violations(run)? } else { Vec::new() };
        Ok(Observed {
            stage: run.state.stage,
            answer,
            seal: checks.seal(&tree, &violations)?,
            tree,
            changed,
            changed_by_agents: authored.into_iter().map(|(path, _)| path).collect(),
            were_checks_changed: !checks.commands.is_empty() && Checks::load(&run.project)?.commands != checks.commands,
            checks,
            check_runs,
            violations,
            trespasses,
        })
    }

    fn advance(&mut self) -> Result<()> {
        let gate = self.steps().pop().context("the gate was never evaluated")?;
        let (ruling, changed): (Ruling, Vec<String>) = (gate.read(&gate.output)?, gate.read(&gate.input["changed"])?);
        if self.run.state.stage.contract().layers.is_empty() && !changed.is_empty() {
            self.run.worktree().restore(&self.first_tree()?, "forbidden")?;
        }
        self.run.transition(Step::StateAdvanced, &Input::Gate(ruling.outcome))
    }
}
