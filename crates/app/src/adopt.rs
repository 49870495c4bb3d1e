//! Turning the lines of instruction files into checks.

use std::path::{Path, PathBuf};

use twiceshy_core::change::ChangeReason;
use twiceshy_core::rule::{Rule, Scope};
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_core::{Error, Mode};
use twiceshy_learn::adopt::{self, Line};
use twiceshy_rules::Transaction;
use twiceshy_rules::keep::{Authority, Fate, Terms};

use crate::{App, Result};

pub struct Adoption {
    /// Each file's name in the project, and its lines.
    pub files: Vec<(String, Vec<Line>)>,
    /// Adopted rules whose line has changed, and which would go.
    pub outdated: Vec<ScopedRule>,
}

impl Adoption {
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.files.iter().flat_map(|(_, lines)| lines).flat_map(|line| &line.rules)
    }

    pub fn changes_anything(&self) -> bool {
        self.rules().next().is_some() || !self.outdated.is_empty()
    }
}

pub struct InstructionFile {
    /// Its name in the project.
    pub name: String,
    /// How many of its lines may be instructions.
    pub lines: usize,
}

impl Adoption {
    pub fn instruction_files(&self) -> Vec<InstructionFile> {
        self.files.iter().map(|(name, lines)| InstructionFile { name: name.clone(), lines: lines.len() }).collect()
    }

    /// Roughly what a model has to read to answer the jobs.
    pub fn tokens(&self) -> usize {
        self.files.iter().flat_map(|(_, lines)| lines).map(|line| line.text.len()).sum::<usize>() / 4
    }
}

impl App {
    pub fn instruction_files(&self) -> Vec<PathBuf> {
        adopt::instruction_files(&self.project.root)
    }

    /// Reads the `named` files, or else those at the top of the project.
    pub fn plan_adoption(&self, named: &[PathBuf]) -> Result<Adoption> {
        let paths = if named.is_empty() {
            self.instruction_files()
        } else {
            named.iter().map(|file| self.resolve(file)).collect()
        };
        let book = self.rulebook();
        let outdated: Vec<ScopedRule> = adopt::outdated(&self.project, book.in_force()).into_iter().cloned().collect();
        if paths.is_empty() && outdated.is_empty() {
            let cause = "this project has no CLAUDE.md, AGENTS.md, GEMINI.md, .claude/rules or Cursor rules";
            return Err(Error::not_found(cause).hint("Name a file, as in `twiceshy adopt docs/style.md`."));
        }
        let read = |path: &PathBuf| Ok((self.name_in_project(path), adopt::read(path, &self.project)?));
        let files: Vec<(String, Vec<Line>)> = paths.iter().map(read).collect::<Result<_>>()?;
        Ok(Adoption { files, outdated })
    }

    /// Makes all of the changes as one operation. Returns the ids of the rules that are new or stronger.
    pub fn adopt(&self, adoption: &Adoption, scope: Scope) -> Result<Vec<String>> {
        let mut transaction = Transaction::begin(&self.project, ChangeReason::Adopted, Mode::Apply)?;
        for source in &adoption.outdated {
            transaction.because(ChangeReason::SourceChanged, |change| change.remove(source))?;
        }
        let mut new = Vec::new();
        for rule in adoption.rules() {
            let kept = transaction.keep(rule.clone(), &Terms::new(scope, Authority::Other))?;
            match kept.fate {
                Fate::New | Fate::Strengthened => new.push(kept.source.rule.id),
                Fate::Overruled => self.warn(format_args!("\"{}\": {}", one_line(&rule.text, 60), kept.announcement())),
                Fate::Known => {}
            }
        }
        transaction.finish()?;
        Ok(new)
    }

    /// Relative to the project's root when it is inside it.
    pub fn name_in_project(&self, path: &Path) -> String {
        path.strip_prefix(&self.project.root).unwrap_or(path).display().to_string()
    }
}
