//! Every change that twiceshy has made to a rule file, with the text before and after it.
//!
//! Changes to global rules are in the home's journal, and all others in the project's. The changes of one
//! [`crate::Transaction`] are one *operation*, and share its id.

mod first_format;

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use twiceshy_core::Millis;
use twiceshy_core::change::ChangeReason;
use twiceshy_core::rule::Scope;
use twiceshy_core::standing::{Outcome, Standing, standing};
use twiceshy_core::verdict::{RuleKey, ScopedRule};
use twiceshy_store::{InHome, InProject, Project, clock};

#[derive(Clone, Debug)]
pub struct Change {
    pub at: Millis,
    /// `None` for a file that is no rule, such as the config that pins a pack.
    pub rule: Option<RuleKey>,
    pub file: PathBuf,
    pub reason: ChangeReason,
    pub operation: Operation,
    /// `None` where there was no file.
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Operation {
    pub id: String,
    /// How many changes it has. Another project's journal may hold some of them.
    pub changes: usize,
}

/// One line of a journal.
#[derive(Serialize, Deserialize)]
struct Line {
    at: Millis,
    rule: String,
    file: PathBuf,
    /// The reason in words. Format 1 has nothing else, and a release that is rolled back to reads only this.
    why: String,
    /// Kept as JSON, so that a reason from a later version does not hide the line.
    #[serde(default)]
    reason: serde_json::Value,
    operation: Option<Operation>,
    before: Option<String>,
    after: Option<String>,
}

/// The changes to one project's rules and to the global ones, oldest first.
pub struct Journal {
    pub changes: Vec<Change>,
}

impl Journal {
    pub fn load(project: &Project) -> Self {
        let bytes = paths(project).map(|path| fs::read(path).unwrap_or_default()).join(&b'\n');
        let lines = bytes.split(|&byte| byte == b'\n');
        let mut lines: Vec<Line> = lines.filter_map(|line| serde_json::from_slice(line).ok()).collect();
        lines.sort_by_key(|line| line.at);
        let mut changes = Vec::with_capacity(lines.len());
        let moves = std::cell::LazyCell::new(|| project.moves());
        for mut line in lines {
            if !line.file.starts_with(&project.home.folder) && !line.file.starts_with(project.team_folder()) {
                line.file = moves.follow(&line.file);
            }
            let (reason, operation) = match line.operation.clone() {
                Some(operation) => {
                    let unknown = |_| ChangeReason::Other { words: line.why.clone() };
                    (ChangeReason::deserialize(&line.reason).unwrap_or_else(unknown), operation)
                }
                None => first_format::complete(&line, &changes),
            };
            let Line { at, rule: id, file, before, after, .. } = line;
            let rule = (!id.is_empty()).then(|| RuleKey { scope: scope_of(project, &file), id });
            changes.push(Change { at, rule, file, reason, operation, before, after });
        }
        Self { changes }
    }

    /// Differs after any change that twiceshy makes to this project's rules or to the global ones.
    pub fn stamp(project: &Project) -> [u64; 2] {
        paths(project).map(|path| fs::metadata(path).map_or(0, |metadata| metadata.len()))
    }

    /// The changes to one rule's file, oldest first.
    pub fn of<'a>(&'a self, source: &'a ScopedRule) -> impl DoubleEndedIterator<Item = &'a Change> {
        self.changes.iter().filter(|change| change.file == source.file)
    }

    pub fn has_changed_since(&self, source: &ScopedRule, at: Millis) -> bool {
        self.of(source).any(|change| change.at >= at)
    }
}

/// Which of a rule's changes are in effect, and which have been undone and can be redone. The latest is last in each.
#[derive(Default)]
pub(crate) struct Stacks<'a> {
    pub done: Vec<&'a Change>,
    pub undone: Vec<&'a Change>,
}

impl<'a> Stacks<'a> {
    pub(crate) fn of(changes: impl Iterator<Item = &'a Change>) -> Self {
        let Self { mut done, mut undone } = Self::default();
        for change in changes {
            match &change.reason {
                ChangeReason::Undone { operation, .. } => {
                    undone.extend(done.extract_if(.., |other| other.operation.id == *operation));
                }
                ChangeReason::Redone { operation, .. } => {
                    done.extend(undone.extract_if(.., |other| other.operation.id == *operation));
                }
                _ => {
                    done.push(change);
                    undone.retain(|other| other.file != change.file);
                }
            }
        }
        Self { done, undone }
    }
}

/// The change that an undo of this rule would reverse, among `changes`.
pub fn latest_in_effect<'a>(changes: &'a [Change], source: &ScopedRule) -> Option<&'a Change> {
    Stacks::of(changes.iter().filter(|change| crate::occasions::is_change_to(source, change))).done.pop()
}

/// The change that a redo would make again.
pub fn latest_undone<'a>(changes: &'a [Change], source: &ScopedRule) -> Option<&'a Change> {
    Stacks::of(changes.iter().filter(|change| crate::occasions::is_change_to(source, change))).undone.pop()
}

/// A rule's standing, from its outcomes since the user last gave it a fresh start. `changes` are the rule's own.
pub fn standing_of<'a>(
    source: &ScopedRule,
    outcomes: &[(Millis, Outcome)],
    changes: impl DoubleEndedIterator<Item = &'a Change>,
) -> Standing {
    let reset = changes.filter(|change| change.file == source.file).rfind(|change| change.reason.resets_standing());
    // Outcomes from before the file was made come from the history that taught it, and they count.
    let since = reset.filter(|change| change.before.is_some()).map_or(Millis::MIN, |change| change.at);
    let own: Vec<_> = outcomes.iter().copied().filter(|(at, _)| *at > since).collect();
    standing(&own, source.rule.spec.origin.unwrap_or_default(), clock::now())
}

impl Change {
    pub(crate) fn to_line(&self) -> serde_json::Result<Vec<u8>> {
        serde_json::to_vec(&Line {
            at: self.at,
            rule: self.rule.as_ref().map(|key| key.id.clone()).unwrap_or_default(),
            file: self.file.clone(),
            why: self.reason.to_string(),
            reason: serde_json::to_value(&self.reason)?,
            operation: Some(self.operation.clone()),
            before: self.before.clone(),
            after: self.after.clone(),
        })
    }

    pub(crate) fn is_global(&self) -> bool {
        self.rule.as_ref().is_some_and(|key| key.scope == Scope::Global)
    }
}

/// The journal of the global rules, and then the project's.
pub(crate) fn paths(project: &Project) -> [PathBuf; 2] {
    [project.home.path(InHome::Journal), project.path(InProject::Journal)]
}

pub(crate) fn scope_of(project: &Project, file: &Path) -> Scope {
    let holds_it = |scope: &Scope| file.starts_with(project.rules_folder(*scope));
    [Scope::Global, Scope::Private].into_iter().find(holds_it).unwrap_or(Scope::Team)
}
