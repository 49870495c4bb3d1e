//! What becomes of an adopted rule once its line has changed. Each change is an operation of its own, so that undoing
//! it takes nothing else back.

use anyhow::Result;
use twiceshy_core::Mode;
use twiceshy_core::change::{ChangeReason, ProbationEnd};
use twiceshy_core::rule::{Rule, Scope, Source};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_rules::journal::Change;
use twiceshy_rules::keep::is_twin;
use twiceshy_rules::{Journal, Transaction, format};
use twiceshy_store::{Project, files};

use super::with_source_for;

/// An adopted rule whose line has changed.
pub struct Outdated {
    pub source: ScopedRule,
    /// The user has made it their own, so it is never removed or overwritten.
    pub is_edited: bool,
    /// The keys of the unanswered lines that may be its new wording. It stays until they are settled.
    pub(super) heirs: Vec<String>,
    has_ended_probation: bool,
    /// The rule before anything changed it.
    as_adopted: Option<Rule>,
}

impl Outdated {
    pub(super) fn new(source: &ScopedRule, journal: &Journal) -> Self {
        let all: Vec<&Change> = journal.of(source).collect();
        // An earlier rule may have had the same id.
        let own = &all[all.iter().rposition(|change| change.before.is_none()).unwrap_or(0)..];
        let first = own.first().and_then(|change| change.after.as_deref());
        Self {
            source: source.clone(),
            is_edited: !source.rule.details.is_empty()
                || own.iter().any(|change| is_by_the_user(&change.reason))
                || was_changed_in_an_editor(source, own),
            heirs: Vec::new(),
            has_ended_probation: own.iter().any(|change| matches!(change.reason, ChangeReason::ProbationEnded { .. })),
            as_adopted: first.and_then(|text| format::parse(&source.rule.id, text).ok()),
        }
    }

    pub(super) fn waiting_for(self, heirs: Vec<String>) -> Self {
        Self { heirs, ..self }
    }

    pub fn waits(&self) -> bool {
        !self.heirs.is_empty()
    }

    pub(super) fn does_the_same_as(&self, new: &Rule) -> bool {
        let is_same = |old: &Rule| old.is_advice() == new.is_advice() && is_twin(new, old) && is_twin(old, new);
        is_same(&self.source.rule) || self.as_adopted.as_ref().is_some_and(is_same)
    }

    /// Whether `new` may be written over it, under the id that both have.
    pub(super) fn yields_its_id_to(&self, new: &Rule, scope: Scope) -> bool {
        !self.is_edited && self.source.scope == scope && self.source.rule.id == new.id
    }

    /// Whether it has settings that the user chose or that it has earned, and that `new` would lose.
    pub(super) fn outranks(&self, new: &Rule) -> bool {
        self.is_edited || self.has_ended_probation && new.is_on_probation() && self.does_the_same_as(new)
    }

    /// Makes it the rule of the line that `new` is from. Returns the announcement.
    pub(super) fn hand_over(&self, project: &Project, new: &Rule) -> Result<String> {
        let ScopedRule { scope, rule: old, .. } = &self.source;
        let new = with_source_for(Rule { id: old.id.clone(), ..new.clone() }, *scope, project);
        Transaction::run(project, ChangeReason::SourceChanged, Mode::Apply, |change| {
            if !self.outranks(&new) {
                return change.create(*scope, &new);
            }
            let text = line_of(old).zip(line_of(&new)).map(|(before, now)| old.text.replacen(before, now, 1));
            change.reword(&self.source, text.as_deref(), |spec| spec.source = new.spec.source.clone())
        })?;
        let edits = if self.is_edited { ", with your edits" } else { "" };
        Ok(format!("Rule {0} follows the new wording of its line{edits}. Undo: twiceshy rule revert {0}", old.id))
    }

    /// Removes it, or only its tie to the file if the user has edited it. Returns the announcement.
    pub(super) fn retire(&self, project: &Project) -> Result<String> {
        let id = &self.source.rule.id;
        Transaction::run(project, ChangeReason::SourceChanged, Mode::Apply, |change| {
            if self.is_edited {
                change.amend(&self.source, |spec| spec.source = None)?;
                return Ok(format!(
                    "Rule {id} has lost its line, and stays because you edited it. \
                     To switch it off: twiceshy rule disable {id}"
                ));
            }
            change.remove(&self.source)?;
            Ok(format!("Removed {id}, whose line has changed. Undo: twiceshy rule revert {id}"))
        })
    }
}

/// Gives each rule the name of the file that its line is in now.
pub(super) fn relocate(project: &Project, moved: &[(ScopedRule, String)]) -> Result<()> {
    Transaction::run(project, ChangeReason::SourceChanged, Mode::Apply, |change| {
        for (source, file) in moved {
            let mut rule = source.rule.clone();
            rule.spec.source = rule.spec.source.map(|old| Source { file: Some(file.clone()), ..old });
            change.amend(source, |spec| spec.source = with_source_for(rule, source.scope, project).spec.source)?;
        }
        Ok(())
    })
}

pub(super) fn line_of(rule: &Rule) -> Option<&str> {
    rule.spec.source.as_ref()?.line.as_deref()
}

fn is_by_the_user(reason: &ChangeReason) -> bool {
    match reason {
        ChangeReason::Undone { of, .. } => **of == ChangeReason::SourceChanged,
        ChangeReason::ProbationEnded { by } => *by != ProbationEnd::Heeded,
        other => matches!(
            other,
            ChangeReason::Edited
                | ChangeReason::ActionSet { .. }
                | ChangeReason::Taught
                | ChangeReason::Shared
                | ChangeReason::ProposalApplied { .. }
                | ChangeReason::FalseBlockNoted
                | ChangeReason::MissNoted
        ),
    }
}

/// An editor leaves no entry in the journal, but the file is then not as the entry before had left it.
fn was_changed_in_an_editor(source: &ScopedRule, changes: &[&Change]) -> bool {
    let lines = |text: &str| text.replace('\r', "");
    let left = changes.last().and_then(|change| change.after.as_deref());
    changes.windows(2).any(|pair| pair[0].after != pair[1].before)
        || left.is_some_and(|left| files::read_text(&source.file).is_ok_and(|now| lines(&now) != lines(left)))
}
