//! Finds out where the line of an adopted rule has gone: to another file, into new words, or away.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use twiceshy_core::rule::{Rule, Scope};
use twiceshy_core::terms::{jaccard, terms_of};
use twiceshy_core::text::digest;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_rules::{Journal, Rulebook};
use twiceshy_store::Project;

use super::document::Document;
use super::ledger::{Ledger, Retiring};
use super::upkeep::{Outdated, line_of};

/// A new line with this share of its words in common with an old one is taken for its new wording.
const REWORDED_LIKENESS: f64 = 0.3;

/// The name of a file that has the line, by `Document::key`.
pub(super) type Homes = HashMap<String, String>;

pub(super) fn homes<'d>(documents: impl DoubleEndedIterator<Item = &'d Document>) -> Homes {
    let of = |own: &'d Document| (0..own.directives.len()).map(move |place| (own.key(place), own.file.name.clone()));
    documents.rev().flat_map(of).collect()
}

/// The file that the rule is from, as the ledger names it.
pub(super) fn file_of(project: &Project, rule: &Rule) -> Option<String> {
    let path = project.root.join(rule.spec.source.as_ref()?.file.as_ref()?);
    Some(path.strip_prefix(&project.root).unwrap_or(&path).to_string_lossy().replace('\\', "/"))
}

/// The file that has the rule's line now, with the same scope and lead-in.
pub(super) fn new_home<'h>(project: &Project, rule: &Rule, ledger: &Ledger, homes: &'h Homes) -> Option<&'h String> {
    let (file, line) = (file_of(project, rule)?, digest(line_of(rule)?));
    ledger.lines.iter().filter(|(_, own)| own.file == file && own.line == line).find_map(|(key, _)| homes.get(key))
}

/// A line that has come since the user last ran `adopt`.
pub(super) struct NewLine<'d> {
    key: String,
    file: &'d str,
    terms: HashSet<String>,
}

impl<'d> NewLine<'d> {
    pub(super) fn new(document: &'d Document, place: usize) -> Self {
        Self { key: document.key(place), file: &document.file.name, terms: terms_of(&document.directives[place].text) }
    }
}

/// The keys of the new lines that are like the rule's. If none is, any new line of its file may be the new wording.
pub(super) fn heirs(project: &Project, rule: &Rule, new_lines: &[NewLine]) -> Vec<String> {
    let (file, terms) = (file_of(project, rule).unwrap_or_default(), terms_of(line_of(rule).unwrap_or_default()));
    let keys = |fits: &dyn Fn(&NewLine) -> bool| -> Vec<String> {
        new_lines.iter().filter(|line| fits(line)).map(|line| line.key.clone()).collect()
    };
    let alike = keys(&|line| jaccard(&terms, &line.terms) >= REWORDED_LIKENESS);
    let is_gone = !project.root.join(&file).exists();
    if alike.is_empty() { keys(&|line| is_gone || line.file == file) } else { alike }
}

/// The rules that `adopt` left in force for now, and whose line has not come back since.
pub(super) fn retiring<'a>(
    project: &Project,
    book: &'a Rulebook,
    ledger: &'a Ledger,
) -> Vec<(&'a ScopedRule, &'a Retiring)> {
    let with_rule = |record: &'a Retiring| {
        let is_it = |old: &&ScopedRule| {
            old.file == record.rule && line_of(&old.rule).is_some_and(|line| digest(line) == record.line)
        };
        let old = book.in_force().find(is_it)?;
        let has_new_lead_in =
            record.heirs.iter().filter_map(|key| ledger.lines.get(key)).any(|own| own.line == record.line);
        (has_new_lead_in || !super::outdated(project, [old].into_iter()).is_empty()).then_some((old, record))
    };
    ledger.retiring.iter().filter_map(with_rule).collect()
}

/// The outdated rules, while the answer to a job is applied.
pub(super) struct Succession<'p> {
    project: &'p Project,
    /// Only one with heirs may go, since only the user loosens, by running `adopt`.
    rules: Vec<Outdated>,
    pub announcements: Vec<String>,
}

impl<'p> Succession<'p> {
    pub(super) fn load(project: &'p Project, ledger: &Ledger) -> Self {
        let book = Rulebook::load(project);
        let journal = std::cell::LazyCell::new(|| Journal::load(project));
        let mut rules = Vec::new();
        for (old, record) in retiring(project, &book, ledger) {
            rules.push(Outdated::new(old, &journal).waiting_for(record.heirs.clone()));
        }
        for old in super::outdated(project, book.in_force()) {
            if !rules.iter().any(|own| own.source.file == old.file) {
                rules.push(Outdated::new(old, &journal));
            }
        }
        Self { project, rules, announcements: Vec::new() }
    }

    /// Whether an old rule has become the rule `new` of the line with this key. A doubtful draft changes no check.
    pub(super) fn takes_over(&mut self, key: &str, new: &Rule, scope: Scope, is_doubtful: bool) -> Result<bool> {
        let fits = |old: &Outdated| {
            let is_heir = old.heirs.iter().any(|heir| heir == key);
            let is_its_advice = old.heirs == [key] && new.is_advice() && old.source.rule.is_advice();
            if old.does_the_same_as(new) {
                is_heir || old.outranks(new)
            } else {
                is_heir && !is_doubtful && (is_its_advice && old.is_edited || old.yields_its_id_to(new, scope))
            }
        };
        let Some(place) = self.rules.iter().position(|old| old.source.scope <= scope && fits(old)) else {
            return Ok(false);
        };
        self.announcements.push(self.rules.remove(place).hand_over(self.project, new)?);
        Ok(true)
    }

    /// Retires the rules whose heirs have all been answered.
    pub(super) fn retire_settled(&mut self, ledger: &mut Ledger) -> Result<()> {
        let is_answered = |key: &String| ledger.lines.get(key).is_some_and(|entry| entry.is_answered);
        for old in self.rules.extract_if(.., |old| old.waits() && old.heirs.iter().all(is_answered)) {
            self.announcements.push(old.retire(self.project)?);
        }
        ledger.retiring.retain(|record| self.rules.iter().any(|old| old.waits() && old.source.file == record.rule));
        Ok(())
    }
}
