//! Writing the file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Context;
use twiceshy_core::fact::EXPIRES_AFTER;
use twiceshy_core::rule::Scope;
use twiceshy_core::{Error, Millis, Mode};
use twiceshy_memory::facts::{Memory, StoredFact};
use twiceshy_rules::book::id_of;
use twiceshy_rules::share::Publisher;
use twiceshy_rules::{Rulebook, merge};
use twiceshy_store::history::{Filter, History};
use twiceshy_store::{Project, clock, git, redact};
use twiceshy_system::folders::RealPath;

use super::file::{Belongings, Bundle, FactEntry, ProjectPart, Quote, RuleEntry, write_private};
use crate::{App, Result};

#[derive(Clone, Copy)]
pub struct ExportOptions {
    pub all_projects: bool,
    pub with_quotes: bool,
    pub overwrites: bool,
}

pub struct Exported {
    pub file: PathBuf,
    pub rules: usize,
    pub facts: usize,
    /// The names of the projects that it has rules or facts of.
    pub projects: Vec<String>,
    /// It lies in this repository, and git does not ignore it.
    pub could_be_committed: bool,
}

impl App {
    pub fn export(&self, path: &Path, options: ExportOptions, mode: Mode) -> Result<Exported> {
        self.host.require_person()?;
        let file = self.place_for_an_export(path)?;
        if file.symlink_metadata().is_ok() && !options.overwrites {
            return Err(Error::conflict(format!("{} exists", file.display())).hint("Pass --force to replace it."));
        }
        let mut projects = vec![self.project.clone()];
        if options.all_projects {
            projects.extend(self.home().projects().into_iter().filter(|other| other.id != self.project.id));
        }
        let history = if options.with_quotes && History::exists(self.home()) { Some(self.history()?) } else { None };
        let belongings = |project, scope| self.belongings(project, scope, options.with_quotes, history);
        let mut parts = Vec::new();
        for project in &projects {
            let own = belongings(project, Scope::Private)?;
            if !own.rules.is_empty() || !own.facts.is_empty() {
                parts.push(ProjectPart { name: project.name(), repository: project.repository(), own });
            }
        }
        let bundle = Bundle::new(belongings(&self.project, Scope::Global)?, parts);
        let text = bundle.to_text()?;
        if mode == Mode::Apply {
            write_private(&file, &text, options.overwrites)
                .with_context(|| format!("cannot write {}", file.display()))?;
        }
        let is_ignored =
            || git::run(&self.project.root, &["check-ignore", "--quiet", "--", &file.to_string_lossy()]).is_ok();
        let could_be_committed = self.project.is_git() && file.starts_with(&self.project.root) && !is_ignored();
        let ((rules, facts), projects) = (bundle.counts(), bundle.projects.into_iter().map(|part| part.name).collect());
        Ok(Exported { file, rules, facts, projects, could_be_committed })
    }

    /// An export must not take the place of a rule, of the settings or of the history.
    pub fn place_for_an_export(&self, path: &Path) -> Result<PathBuf> {
        let file = self.resolve(path);
        let real = |path: &Path| {
            let found =
                path.ancestors().find_map(|part| Some(part.real_path().ok()?.join(path.strip_prefix(part).ok()?)));
            found.unwrap_or_else(|| path.to_owned())
        };
        if [self.home().folder.clone(), self.project.team_folder()].iter().any(|own| real(&file).starts_with(real(own)))
        {
            return Err(Error::refused(format!("{} is among twiceshy's own files", file.display()))
                .hint("Choose another place."));
        }
        if file.is_dir() {
            return Err(Error::invalid(format!("{} is a folder", file.display())).hint("Name a file in it."));
        }
        Ok(file)
    }

    fn belongings(
        &self,
        project: &Project,
        scope: Scope,
        with_quotes: bool,
        history: Option<&History>,
    ) -> Result<Belongings> {
        let (book, publisher) = (Rulebook::load(project), Publisher::new(project));
        let folder = project.rules_folder(scope);
        let is_loaded = |file: &Path| book.rules.iter().any(|listed| listed.source.file == file);
        for problem in book.problems.iter().filter(|own| own.file.starts_with(&folder) && !is_loaded(&own.file)) {
            self.warn(format_args!("left out, since it does not load: {problem}"));
        }
        let mut quotes = HashMap::<_, Vec<Quote>>::new();
        let filter = Filter { project: (scope == Scope::Private).then_some(project.id.as_str()), ..Filter::default() };
        for correction in history.map(|history| history.corrections(&filter)).transpose()?.unwrap_or_default() {
            // Another project may have a rule of its own with a global rule's id.
            let has_own = |id: &String| {
                project.with_id(&correction.project).rules_folder(Scope::Private).join(format!("{id}.md")).exists()
            };
            if let Some(id) = correction.rule.clone().filter(|id| scope == Scope::Private || !has_own(id)) {
                let quote = Quote { text: redact(&correction.quote).to_string(), said: day(correction.first_at) };
                quotes.entry(id).or_default().push(quote);
            }
        }
        let mut rules = Vec::new();
        for source in book.rules.iter().map(|listed| &listed.source).filter(|source| source.scope == scope) {
            let file = merge::for_export(source, &publisher, with_quotes)?.lines().map(str::to_owned).collect();
            let quotes = quotes.remove(&source.rule.id).unwrap_or_default();
            rules.push(RuleEntry { id: redact(&id_of(&source.file)).to_string(), file, quotes });
        }
        Ok(Belongings { rules, facts: Memory::new(project, scope).facts()?.into_iter().map(entry_of).collect() })
    }
}

fn day(at: Millis) -> String {
    clock::local_date(at).to_string()
}

fn entry_of(StoredFact { fact, expires, .. }: StoredFact) -> FactEntry {
    let said = fact.at.map(day);
    let needed = expires.map(|at| day(at - EXPIRES_AFTER)).filter(|needed| Some(needed) != said.as_ref());
    FactEntry {
        key: redact(&fact.key).to_string(),
        kind: fact.kind,
        text: redact(&fact.text).to_string(),
        said,
        needed,
    }
}
