//! Reading the file, which anybody could have written, and merging it with what is here.

use std::path::Path;

use twiceshy_core::change::ChangeReason;
use twiceshy_core::correction::Sighting;
use twiceshy_core::fact::Fact;
use twiceshy_core::rule::Scope;
use twiceshy_core::text::{clip, digest, one_line};
use twiceshy_core::{Error, Mode};
use twiceshy_learn::filing::{CorrectionFiler, Filing};
use twiceshy_memory::facts::format::start_of_day;
use twiceshy_memory::facts::{ArrivingFact, FactOutcome, Memory};
use twiceshy_rules::Transaction;
use twiceshy_rules::merge::{Arriving, Merged, Outcome};
use twiceshy_store::{Project, clock};

use super::file::{Belongings, Bundle, ProjectPart, RuleEntry};
use crate::{App, Result};

const MAX_QUOTE_BYTES: usize = 4000;
const MAX_QUOTES: usize = 20;

/// A file that has been read. The plan and the import are both made from this, whatever the file holds by then.
pub struct Arrivals {
    bundle: Bundle,
    /// The project here for each of the file's.
    places: Vec<Option<Project>>,
}

/// What comes of an import.
#[derive(Default)]
pub struct Arrival {
    pub destinations: Vec<Destination>,
    /// What was left out, and why.
    pub skipped: Vec<String>,
}

pub struct Destination {
    /// `None` for the global rules and facts.
    pub project: Option<Project>,
    pub rules: Vec<Merged>,
    pub facts: Vec<(Fact, FactOutcome)>,
}

impl Arrival {
    pub fn new_rules(&self) -> impl Iterator<Item = &Merged> {
        self.destinations.iter().flat_map(|own| &own.rules).filter(|merged| is_new(merged))
    }

    pub fn new_facts(&self) -> impl Iterator<Item = &Fact> {
        let is_new = |outcome: &FactOutcome| matches!(outcome, FactOutcome::Added | FactOutcome::AddedBeside(_));
        self.destinations.iter().flat_map(|own| &own.facts).filter(move |(_, own)| is_new(own)).map(|(fact, _)| fact)
    }
}

fn is_new(merged: &Merged) -> bool {
    matches!(merged.outcome, Outcome::Added | Outcome::AddedOff(_))
}

impl App {
    /// `here` names a project of the file that is to be taken as this one. An empty name means its only project.
    pub fn read_export(&self, path: &Path, here: Option<&str>) -> Result<Arrivals> {
        let bundle = Bundle::read(&self.resolve(path))?;
        let parts = &bundle.projects;
        let is_chosen = |part: &ProjectPart| {
            here.is_some_and(|name| name.is_empty() || name == part.name || Some(name) == part.repository.as_deref())
        };
        if here.is_some() && parts.iter().filter(|part| is_chosen(part)).count() != 1 {
            let names: Vec<String> = parts.iter().map(label).collect();
            let hint =
                format!("Pass --here=NAME or --here=REPOSITORY. The file has: {}.", one_line(&names.join(", "), 1000));
            return Err(Error::invalid("--here has to fit exactly one project of the file").hint(hint));
        }
        let others =
            self.home().projects().into_iter().filter(|other| other.id != self.project.id && other.root.is_dir());
        let mut known = vec![(self.project.repository(), self.project.clone())];
        if parts.iter().any(|part| part.repository.is_some() && part.repository != known[0].0) {
            known.extend(others.map(|project| (project.repository(), project)));
        }
        let place = |part: &ProjectPart| match &part.repository {
            _ if is_chosen(part) => Some(self.project.clone()),
            Some(_) => known.iter().find(|(own, _)| *own == part.repository).map(|(_, project)| project.clone()),
            // Without a remote or a commit, a project has only its name to go by, or that nothing speaks against it.
            None => {
                let is_alone = parts.iter().filter(|other| other.name == part.name).count() == 1;
                let could_be_any = parts.len() == 1 && self.project.is_git() && known[0].0.is_none();
                (here.is_none() && (could_be_any || is_alone && part.name == self.project.name()))
                    .then(|| self.project.clone())
            }
        };
        Ok(Arrivals { places: parts.iter().map(place).collect(), bundle })
    }

    pub fn import_export(&self, arrivals: &Arrivals, mode: Mode) -> Result<Arrival> {
        if mode == Mode::Apply {
            self.host.require_person()?;
            // Whatever would make it fail half way is found first.
            self.import_export(arrivals, Mode::DryRun)?;
        }
        let Arrivals { bundle, places } = arrivals;
        let mut arrival = Arrival::default();
        let mut placed: Vec<(&Project, Option<&Belongings>)> = Vec::new();
        for (part, place) in bundle.projects.iter().zip(places) {
            match place {
                Some(project) => placed.push((project, Some(&part.own))),
                None => arrival.skipped.push(format!(
                    "the project {}, which is not known here. Import again in its folder, if need be with --here",
                    label(part)
                )),
            }
        }
        // The global rules go in with this project's, so that one undo here takes back both.
        placed.sort_by_key(|(project, _)| project.id != self.project.id);
        if placed.first().is_none_or(|(project, _)| project.id != self.project.id) {
            placed.insert(0, (&self.project, None));
        }
        let global = readable_rules(Scope::Global, &bundle.global, &mut arrival.skipped);
        for (number, (project, own)) in placed.into_iter().enumerate() {
            let private = own.map(|own| readable_rules(Scope::Private, own, &mut arrival.skipped)).unwrap_or_default();
            // For a later project the global rules are here already. They are given so that its own may override them.
            let (entries, arriving): (Vec<&RuleEntry>, Vec<&Arriving>) =
                global.iter().chain(&private).map(|(entry, rule)| (*entry, rule)).unzip();
            let mut rules = Transaction::run(project, ChangeReason::Imported, mode, |change| change.merge(&arriving))?;
            if mode == Mode::Apply {
                self.file_quotes(project, entries.into_iter().zip(&rules))?;
            }
            let own_rules = rules.split_off(global.len());
            if number == 0 {
                let facts = merge_facts(project, Scope::Global, &bundle.global, mode, &mut arrival.skipped)?;
                arrival.destinations.push(Destination { project: None, rules, facts });
            }
            if let Some(own) = own {
                let facts = merge_facts(project, Scope::Private, own, mode, &mut arrival.skipped)?;
                arrival.destinations.push(Destination { project: Some(project.clone()), rules: own_rules, facts });
            }
        }
        Ok(arrival)
    }

    /// Only a new rule gets quotes. For one that was here, they would count as the user having to say it again.
    fn file_quotes<'a>(
        &self,
        project: &Project,
        rules: impl Iterator<Item = (&'a RuleEntry, &'a Merged)>,
    ) -> Result<()> {
        let mut quoted = rules.filter(|(entry, merged)| !entry.quotes.is_empty() && is_new(merged)).peekable();
        if quoted.peek().is_none() {
            return Ok(());
        }
        let history = self.stored_history()?;
        let mut filer = CorrectionFiler::new(history);
        for (entry, merged) in quoted {
            for quote in entry.quotes.iter().take(MAX_QUOTES) {
                let sighting = Sighting {
                    agent: "import".into(),
                    session: "twiceshy".into(),
                    at: start_of_day(&quote.said).unwrap_or(0).min(clock::now()),
                    quote: clip(&quote.text, MAX_QUOTE_BYTES).to_owned(),
                    ..Sighting::default()
                };
                let (rule, key) =
                    (Some(merged.source.rule.id.as_str()), digest(&format!("{} {}", project.id, quote.text)));
                let filing = Filing { project: &project.id, key: &key, sighting: &sighting, rule, category: None };
                history.atomically(|| filer.file(&filing))?;
            }
        }
        Ok(())
    }
}

fn label(part: &ProjectPart) -> String {
    let repository = part.repository.as_ref().map(|own| format!(" ({})", one_line(own, 200))).unwrap_or_default();
    one_line(&part.name, 80) + &repository
}

fn readable_rules<'a>(scope: Scope, own: &'a Belongings, skipped: &mut Vec<String>) -> Vec<(&'a RuleEntry, Arriving)> {
    let mut readable = Vec::new();
    for entry in &own.rules {
        match Arriving::read(scope, &entry.id, &(entry.file.join("\n") + "\n")) {
            Ok(rule) => readable.push((entry, rule)),
            Err(error) => skipped.push(one_line(&format!("the rule `{}`: {error:#}", one_line(&entry.id, 80)), 400)),
        }
    }
    readable
}

fn merge_facts(
    project: &Project,
    scope: Scope,
    own: &Belongings,
    mode: Mode,
    skipped: &mut Vec<String>,
) -> Result<Vec<(Fact, FactOutcome)>> {
    let mut arriving = Vec::new();
    for entry in &own.facts {
        if entry.key.trim().is_empty() || entry.text.trim().is_empty() {
            skipped.push(format!("the fact `{}`: it needs a key and a text", one_line(&entry.key, 80)));
            continue;
        }
        let at = entry.said.as_deref().map(start_of_day);
        if at == Some(None) {
            skipped.push(format!("the fact `{}`: `said` is not a date such as 2026-03-02", one_line(&entry.key, 80)));
            continue;
        }
        let (key, text) = (entry.key.clone(), entry.text.clone());
        let fact = Fact { kind: entry.kind, key, is_key_guessed: false, text, at: at.flatten() };
        arriving.push(ArrivingFact { fact, needed: entry.needed.as_deref().and_then(start_of_day) });
    }
    Ok(Memory::new(project, scope).merge(&arriving, mode.is_dry_run())?)
}
