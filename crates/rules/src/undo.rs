//! Reverses one whole operation, and makes it again.

use std::path::Path;

use anyhow::{Result, bail};
use twiceshy_core::change::ChangeReason;
use twiceshy_core::verdict::{RuleKey, ScopedRule, is_pack_file};
use twiceshy_core::{Error, Millis, Mode};
use twiceshy_store::Project;

use crate::book::{Listed, RuleName};
use crate::journal::{Change, Journal, Stacks};
use crate::occasions::is_change_to;
use crate::{Rulebook, Transaction};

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

/// Undoes the latest operation that changed the rule and is still in effect. If the user was shown which that is,
/// `shown` is its id, and no other is undone.
pub fn undo(project: &Project, name: &str, shown: Option<&str>, mode: Mode) -> Result<Reversal> {
    Transaction::run(project, SET_BY_REVERSE, mode, |transaction| {
        let (journal, book) = (Journal::load(project), transaction.book());
        let mut stacks = Stacks::of(changes_of(project, name, &journal, &book)?.into_iter());
        let Some(latest) = stacks.done.pop() else {
            if let Some(undone) = stacks.undone.pop().filter(|change| !change.file.exists()) {
                bail!(already_undone(name, undone, &book));
            }
            // For a name that is no rule's, this error has the better hint.
            book.find(name)?;
            bail!(nothing_to_undo(name, &journal));
        };
        if shown.is_some_and(|shown| shown != latest.operation.id) {
            bail!(Error::conflict("that is no longer the rule's latest change, so nothing was undone"));
        }
        reverse(transaction, &journal, latest, Direction::Undo)
    })
}

/// Makes the operation again that was last undone for the rule.
pub fn redo(project: &Project, name: &str, mode: Mode) -> Result<Reversal> {
    Transaction::run(project, SET_BY_REVERSE, mode, |transaction| {
        let (journal, book) = (Journal::load(project), transaction.book());
        let latest = Stacks::of(changes_of(project, name, &journal, &book)?.into_iter()).undone.pop();
        reverse(transaction, &journal, latest.ok_or_else(|| nothing_to_redo(name, &journal))?, Direction::Redo)
    })
}

/// The changes to the one rule that `name` means. If the latest operation on that name took a rule away, the name goes
/// on meaning that rule. Otherwise a second undo would reach a rule of another scope with the same id.
fn changes_of<'j>(project: &Project, name: &str, journal: &'j Journal, book: &Rulebook) -> Result<Vec<&'j Change>> {
    if book.unreadable(project, name).is_some() {
        book.find_to_change(project, name)?;
    }
    let all: Vec<&Change> = named(name, journal).collect();
    let is_latest = |change: &&&Change| all.last().is_some_and(|last| last.operation.id == change.operation.id);
    let latest_files: Vec<&Path> = all.iter().filter(is_latest).map(|change| change.file.as_path()).collect();
    let is_gone = !latest_files.is_empty() && latest_files.iter().all(|file| !file.exists());
    // A rule of a narrower scope had the name all along.
    let scope_of_latest = all.last().and_then(|change| change.rule.as_ref()).map(|key| key.scope);
    let is_narrower = |listed: &&Listed| Some(listed.source.scope) > scope_of_latest;
    Ok(match book.get(name).filter(|listed| !is_gone || is_narrower(listed)) {
        Some(listed) => journal.changes.iter().filter(|change| is_change_to(&listed.source, change)).collect(),
        None => all.iter().copied().filter(|change| latest_files.contains(&change.file.as_path())).collect(),
    })
}

/// The rules that `successor` has switched off, and that are still off for that reason.
/// The number is of those in other
/// projects, which this project's journal does not show.
pub fn replaced_by(successor: &ScopedRule, journal: &Journal, book: &Rulebook) -> (Vec<ScopedRule>, usize) {
    let reason = ChangeReason::ReplacedBy { rule: successor.rule.id.clone() };
    let own = Stacks::of(journal.of(successor)).done;
    let is_its_doing =
        |change: &Change| change.reason == reason && own.iter().any(|own| own.operation.id == change.operation.id);
    let is_left_off = |source: &&ScopedRule| {
        let is_switch = |change: &&Change| is_its_doing(change) || change.reason == ChangeReason::SwitchedOff;
        !source.rule.is_enabled()
            && Stacks::of(journal.of(source)).done.into_iter().rfind(is_switch).is_some_and(is_its_doing)
    };
    let unseen = |own: &&Change| {
        let seen = journal.changes.iter().filter(|change| change.operation.id == own.operation.id);
        own.operation.changes.saturating_sub(seen.count())
    };
    let here = book.rules.iter().map(|listed| &listed.source).filter(is_left_off).cloned().collect();
    (here, own.iter().map(unseen).sum())
}

fn named<'j>(name: &str, journal: &'j Journal) -> impl Iterator<Item = &'j Change> {
    let name = RuleName::parse(name);
    journal
        .changes
        .iter()
        .filter(move |change| change.rule.as_ref().is_some_and(|key| name.fits_file(key, &change.file)))
}

fn already_undone(name: &str, undone: &Change, book: &Rulebook) -> Error {
    let mut hint = format!("To have it back, run `twiceshy rule redo {name}`.");
    if let Some(other) = book.get(name).map(|listed| listed.source.key()) {
        hint += &format!(" For the {} rule with that id, run `twiceshy rule revert {other}`.", other.scope);
    }
    Error::not_found(format!("`{name}` is gone already: \"{}\" has been undone", undone.reason)).hint(hint)
}

fn nothing_to_redo(name: &str, journal: &Journal) -> Error {
    let error = Error::not_found(format!("no change to `{name}` has been undone, so there is none to redo"));
    match Stacks::of(named(name, journal)).undone.pop().and_then(|change| change.rule.as_ref()) {
        Some(other) => {
            error.hint(format!("For the {} rule with that id, run `twiceshy rule redo {other}`.", other.scope))
        }
        None => error,
    }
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
    // Worktrees and clones share one journal, but each has its own copy of the team's files.
    let project = transaction.project();
    let is_here = |file: &Path| file.starts_with(&project.home.folder) || file.starts_with(project.team_folder());
    if let Some(change) = changes.iter().find(|change| !is_here(&change.file)) {
        let cause =
            format!("that operation changed {}, in another checkout, so nothing was done", change.file.display());
        bail!(Error::conflict(cause).hint("Run this in the checkout where it was made."));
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
        if current.is_none() && from.is_some() && to.is_some() {
            let error =
                Error::conflict(format!("{} has been deleted since, so nothing was done", change.file.display()));
            bail!(error.hint("Put the file back first."));
        }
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
            format!("Use `twiceshy rule edit {key}`, or `twiceshy rule disable {key}`."),
        ),
        _ => (
            format!("that operation also changed {shown}, which has been edited since, and this would lose that"),
            "Undo that edit first, or switch the one rule off with `twiceshy rule disable`.".into(),
        ),
    };
    Error::conflict(cause).hint(hint)
}
