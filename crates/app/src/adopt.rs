//! Turning the lines of instruction files into checks.

use std::path::{Path, PathBuf};

use twiceshy_core::change::ChangeReason;
use twiceshy_core::rule::{Rule, Scope};
use twiceshy_core::text::one_line;
use twiceshy_core::{Error, Mode};
use twiceshy_judge::paths::name_in;
use twiceshy_learn::adopt::{self, Consent, Plan, Workload};
use twiceshy_rules::Transaction;
use twiceshy_rules::keep::{Authority, Fate, Terms};
use twiceshy_store::config::Provider;

use crate::{App, Result};

pub struct Adoption {
    pub plan: Plan,
    /// What is left for a model, if the rules are for this project.
    pub workload: Workload,
}

#[derive(Default)]
pub struct Adopted {
    /// The ids of the rules that are new or stronger.
    pub new: Vec<String>,
    /// What became of each rule whose line has changed, and how to undo that.
    pub updates: Vec<String>,
}

pub struct InstructionFile {
    /// Its name in the project.
    pub name: String,
    /// How many of its lines may be instructions.
    pub lines: usize,
}

impl Adoption {
    pub fn instruction_files(&self) -> Vec<InstructionFile> {
        self.plan.files.iter().map(|(name, lines)| InstructionFile { name: name.clone(), lines: lines.len() }).collect()
    }

    /// Roughly what a model has to read to answer the jobs.
    pub fn tokens(&self) -> usize {
        self.workload.tokens
    }

    /// The checks that need no model.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.plan.rules()
    }

    /// Whether rules would come or go at once, before any job is answered.
    pub fn changes_rules(&self) -> bool {
        self.rules().next().is_some() || !self.plan.outdated.is_empty() || !self.plan.moved.is_empty()
    }

    pub fn changes_anything(&self) -> bool {
        self.changes_rules() || self.workload.jobs > 0
    }
}

impl App {
    pub fn instruction_files(&self) -> Vec<PathBuf> {
        adopt::instruction_files(&self.project.root)
    }

    /// Reads the `named` files, or else all of the project's. It changes nothing, and asks no model.
    pub fn plan_adoption(&self, named: &[PathBuf]) -> Result<Adoption> {
        let named: Vec<PathBuf> = named.iter().map(|file| self.resolve(file)).collect();
        let plan = Plan::new(&self.project, &named)?;
        if plan.files.is_empty() && plan.outdated.is_empty() {
            let none = "this project has no CLAUDE.md, AGENTS.md, GEMINI.md, .claude/rules, or Copilot or Cursor rules";
            let error = plan.skipped.first().map_or_else(|| Error::not_found(none), Error::invalid);
            return Err(error.hint("Name a file, as in `twiceshy adopt docs/style.md`."));
        }
        Ok(Adoption { workload: self.adoption_workload(&plan, Scope::Private)?, plan })
    }

    pub fn adoption_workload(&self, plan: &Plan, scope: Scope) -> Result<Workload> {
        Ok(plan.workload(&self.project, scope)?)
    }

    /// Brings the old rules up to date, adds the new ones as one operation, and opens the jobs with the user's consent
    /// to their proved checks.
    pub fn adopt(&self, adoption: &Adoption, scope: Scope) -> Result<Adopted> {
        let updates = adoption.plan.update_rules(&self.project, scope)?;
        let mut transaction = Transaction::begin(&self.project, ChangeReason::Adopted, Mode::Apply)?;
        let mut new = Vec::new();
        for rule in adoption.rules() {
            let own = adopt::with_source_for(rule.clone(), scope, &self.project);
            let kept = transaction.keep(own, &Terms::new(scope, Authority::Other))?;
            match kept.fate {
                Fate::New | Fate::Strengthened => new.push(kept.source.rule.id),
                Fate::Overruled => self.warn(format_args!("\"{}\": {}", one_line(&rule.text, 60), kept.announcement())),
                Fate::Known => {}
            }
        }
        transaction.finish()?;
        self.open_adoption_jobs(adoption, scope, Consent::Given)?;
        Ok(Adopted { new, updates })
    }

    /// A configured extractor starts on them at once.
    pub fn open_adoption_jobs(&self, adoption: &Adoption, scope: Scope, consent: Consent) -> Result<()> {
        let opened = adoption.plan.open_jobs(&self.project, scope, consent)?;
        if !opened.is_empty() && self.has_extractor() {
            self.start_learner()?;
        }
        Ok(())
    }

    pub fn has_extractor(&self) -> bool {
        self.config().is_ok_and(|config| config.extractor.provider != Provider::None)
    }

    /// Relative to the project's root when it is inside it.
    pub fn name_in_project(&self, path: &Path) -> String {
        name_in(&self.project.root, path).unwrap_or_else(|| path.display().to_string())
    }
}
