//! Reverses one whole operation, and makes it again.

use anyhow::{Result, bail};
use twiceshy_core::change::ChangeReason;
use twiceshy_core::verdict::{RuleKey, ScopedRule, is_pack_file};
use twiceshy_core::{Error, Millis, Mode};
use twiceshy_store::Project;

use crate::Transaction;
use crate::book::RuleName;
use crate::journal::{Change, Journal, Stacks, latest_in_effect};

/// Which operation is reversed is only known under the lock, so `reverse` gives each change its real reason.
const SET_BY_REVERSE: ChangeReason = ChangeReason::Other { words: String::new() };

/// An operation that was undone or redone.
#[derive(Debug)]
pub struct Reversal {
    /// The rule that was named, and why and when the operation had changed it.
    pub rule: RuleKey,
    pub reason: ChangeReason,
    pub at: Millis,
    /// What has now happened to each rule of the operation, the named one first.
    pub effects: Vec<(RuleKey, Effect)>,
    /// The name by which a command finds the rule afterwards.
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Added,
    Changed,
    Removed,
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Undo,
    Redo,
}

/// Tells the user of a change that they did not make by a command, and how to undo it.
pub fn announce(source: &ScopedRule, reason: &ChangeReason) -> String {
    announce_with(source, reason, "")
}

/// Like `announce`, with `remark` before the way to undo the change. The remark starts with a space.
pub fn announce_with(source: &ScopedRule, reason: &ChangeReason, remark: &str) -> String {
    format!("Rule {0} is {reason}.{remark} Undo: twiceshy rule revert {0}", source.rule.id)
}

/// Undoes the latest operation that changed the rule and is still in effect.
pub fn undo(project: &Project, name: &str, mode: Mode) -> Result<Reversal> {
    Transaction::run(project, SET_BY_REVERSE, mode, |transaction| {
        let (journal, book) = (Journal::load(project), transaction.book());
        let latest = match book.get(name) {
            Some(listed) => latest_in_effect(&journal.changes, &listed.source),
            // The rule may have been removed, and that is what is to be undone.
            None => Stacks::of(named(name, &journal)).done.pop(),
        };
        if latest.is_none() {
            // For a name that is no rule's, this error has the better hint.
            book.find(name)?;
        }
        let latest = latest.ok_or_else(|| nothing_to_undo(name, &journal))?;
        reverse(transaction, &journal, latest, Direction::Undo)
    })
}

/// Makes the operation again that was last undone for the rule.
pub fn redo(project: &Project, name: &str, mode: Mode) -> Result<Reversal> {
    Transaction::run(project, SET_BY_REVERSE, mode, |transaction| {
        let journal = Journal::load(project);
        let nothing = || Error::not_found(format!("no change to `{name}` has been undone, so there is none to redo"));
        let latest = Stacks::of(named(name, &journal)).undone.pop().ok_or_else(nothing)?;
        reverse(transaction, &journal, latest, Direction::Redo)
    })
}

fn named<'j>(name: &str, journal: &'j Journal) -> impl Iterator<Item = &'j Change> {
    let name = RuleName::parse(name);
    journal
        .changes
        .iter()
        .filter(move |change| change.rule.as_ref().is_some_and(|key| name.fits_file(key, &change.file)))
}

fn nothing_to_undo(name: &str, journal: &Journal) -> Error {
    let latest = Stacks::of(named(name, journal)).done.pop();
    let hint = match latest.and_then(|change| Some((change.rule.as_ref()?, is_pack_file(&change.file)))) {
        Some((other, true)) => {
            format!("For the pack's rule with that id, run `twiceshy rule revert pack:{}`.", other.id)
        }
        Some((other, _)) => format!("For the {} rule with that id, run `twiceshy rule revert {other}`.", other.scope),
        None => format!("`twiceshy rule disable {name}` switches a rule off."),
    };
    Error::not_found(format!("twiceshy has no change to `{name}` to undo")).hint(hint)
}

fn reverse(transaction: &mut Transaction, journal: &Journal, named: &Change, direction: Direction) -> Result<Reversal> {
    let mut changes: Vec<&Change> =
        journal.changes.iter().filter(|own| own.operation.id == named.operation.id).collect();
    if changes.len() < named.operation.changes {
        let error = Error::conflict("that operation also changed rules of another project, so nothing was done");
        bail!(error.hint("Run this in the project where it was made."));
    }
    changes.sort_by_key(|change| change.file != named.file);
    let mut effects = Vec::new();
    for change in changes {
        let (operation, of) = (change.operation.id.clone(), Box::new(change.reason.clone()));
        let (from, to, reason) = match direction {
            Direction::Undo => (&change.after, &change.before, ChangeReason::Undone { operation, of }),
            Direction::Redo => (&change.before, &change.after, ChangeReason::Redone { operation, of }),
        };
        // After a kill in the middle of an operation, some of its files may be as they should be already.
        let current = transaction.read(&change.file)?;
        if current != *from && current != *to {
            bail!(changed_since(change, named));
        }
        transaction.because(reason, |transaction| transaction.restore(&change.file, to.clone()))?;
        let effect = match (from, to) {
            (_, None) => Effect::Removed,
            (None, _) => Effect::Added,
            _ => Effect::Changed,
        };
        effects.extend(change.rule.clone().map(|key| (key, effect)));
    }
    let rule = effects[0].0.clone();
    let book = transaction.book();
    let name = if is_pack_file(&named.file) { book.name_in_pack(&rule.id) } else { book.name_of(&rule) };
    Ok(Reversal { rule, reason: named.reason.clone(), at: named.at, effects, name })
}

fn changed_since(change: &Change, named: &Change) -> Error {
    let shown = change.file.display();
    let (cause, hint) = match &change.rule {
        Some(key) if change.file == named.file => (
            format!("{shown} has been edited since, and this would lose that"),
            format!("Use `twiceshy rule edit {}`.", key.id),
        ),
        _ => (
            format!("that operation also changed {shown}, which has been edited since, and this would lose that"),
            "Undo that edit first, or switch the one rule off with `twiceshy rule disable`.".into(),
        ),
    };
    Error::conflict(cause).hint(hint)
}
