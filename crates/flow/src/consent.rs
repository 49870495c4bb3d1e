//! Changes that make passing checks prove less, and the user's explicit yes to them.
//!
//! A yes is journaled with the id of each change. An id depends only on what was changed, so the yes outlasts an
//! update of the run with its branch, and does not cover a later edit of the same test or script.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use twiceshy_core::Error;
use twiceshy_core::text::{count, digest, one_line};
use twiceshy_store::redact;

use crate::evidence::Checks;
use crate::journal::Step;
use crate::machine::Phase;
use crate::run::Run;

/// The option of `flow decide go` that says yes.
pub const FLAG: &str = "--accept-changed-checks";
const MAX_DETAIL_CHARS: usize = 160;
/// A refusal lists at most this many changes. `flow status` lists all.
const MAX_LISTED: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A script or a target that a check starts. The detail is its name, unless it is the whole file.
    CheckScript,
    /// The settings of a runner, a linter or a type checker. The detail is the table, unless it is the whole file.
    CheckConfig,
    /// Deleted or commented out. From here on, the detail is the test's name, or a line outside any test.
    TestDeleted,
    /// Skipped, ignored, or expected to fail.
    TestSkipped,
    /// Marked so that the other tests do not run.
    TestFocused,
    FewerAssertions,
    ExpectationChanged,
    SnapshotChanged,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub kind: Kind,
    /// Relative to the repository.
    pub file: String,
    /// Text from the repository, in no human language. It is empty if the whole file is meant.
    pub detail: String,
    pub id: String,
    /// Whether the user has said yes to it.
    pub is_accepted: bool,
}

impl Change {
    /// `substance` is what was taken out and put in, without line numbers or surroundings.
    pub(crate) fn new(kind: Kind, file: &str, detail: &str, substance: &str) -> Self {
        let id = digest(&json!([kind, file, detail, substance]).to_string());
        Self {
            kind,
            file: file.to_owned(),
            detail: one_line(&redact(detail), MAX_DETAIL_CHARS),
            id,
            is_accepted: false,
        }
    }
}

impl std::fmt::Display for Change {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let what = match self.kind {
            Kind::CheckScript => "changes what a check runs",
            Kind::CheckConfig => "changes the settings of a check",
            Kind::TestDeleted if self.detail.is_empty() => "deletes its tests",
            Kind::TestDeleted => "deletes a test",
            Kind::TestSkipped => "skips a test",
            Kind::TestFocused => "leaves out the other tests",
            Kind::FewerAssertions => "asserts less",
            Kind::ExpectationChanged => "expects something else",
            Kind::SnapshotChanged => "changes a snapshot",
        };
        let file = one_line(&self.file, 4 * MAX_DETAIL_CHARS);
        if self.detail.is_empty() { write!(f, "{file} {what}") } else { write!(f, "{file} {what}: {}", self.detail) }
    }
}

/// Stands for exactly these changes, so that a yes can name the list that the user was shown.
pub fn seal(changes: &[Change]) -> String {
    digest(&changes.iter().map(|change| change.id.as_str()).collect::<String>())
}

impl Run {
    /// What the last go needs a yes to, accepted or not. For a run that is done, this is what was accepted.
    pub fn consent(&self) -> Result<Vec<Change>> {
        match self.state.phase {
            Phase::LastDecision => self.consent_at(&self.worktree().tree()?),
            _ => self.consent_at(""),
        }
    }

    /// `tree` holds the files as they are now, or is empty if they were not looked at.
    pub(crate) fn consent_at(&self, tree: &str) -> Result<Vec<Change>> {
        match self.state.phase {
            Phase::LastDecision if !tree.is_empty() => self.changes_to_checks(tree),
            Phase::Done => Ok(self.yeses()?.pop().unwrap_or_default()),
            _ => Ok(Vec::new()),
        }
    }

    pub(crate) fn changes_to_checks(&self, tree: &str) -> Result<Vec<Change>> {
        let checks = Checks::load(&self.project)?;
        let mut paths = self.worktree().changed(&self.start.base, tree)?;
        paths.retain(|path| crate::gate::is_read_by_a_check(&checks, path));
        let mut changes: Vec<Change> =
            paths.iter().map(|path| Change::new(Kind::CheckScript, path, "", tree)).collect();
        let accepted = self.yeses()?.concat();
        for change in &mut changes {
            change.is_accepted = accepted.iter().any(|other| other.id == change.id);
        }
        Ok(changes)
    }

    fn yeses(&self) -> Result<Vec<Vec<Change>>> {
        let entries = self.entries().iter().filter(|entry| entry.step == Step::Consented);
        entries.map(|entry| entry.read(&entry.input["changes"])).collect()
    }

    /// Records the user's yes. `shown` is the [`seal`] of the list that they saw, and `None` means the list as it is.
    pub fn give_consent(&mut self, shown: Option<&str>) -> Result<()> {
        let mut changes = self.consent()?;
        if shown.is_some_and(|shown| shown != seal(&changes)) {
            let cause = "the changes to checks and tests are no longer those that you saw";
            return Err(Error::conflict(cause).hint("Look at them again.").into());
        }
        if changes.iter().all(|change| change.is_accepted) {
            return Ok(());
        }
        changes.iter_mut().for_each(|change| change.is_accepted = true);
        let result = format!("yes to {} to checks and tests", count(changes.len(), "change"));
        self.record(Step::Consented, json!({ "changes": changes }), Value::Null, &result)
    }

    /// Fails unless the user has said yes to every change to checks and tests between the run's base and `tree`.
    pub(crate) fn require_consent(&self, tree: &str) -> Result<()> {
        let mut open = self.changes_to_checks(tree)?;
        open.retain(|change| !change.is_accepted);
        if open.is_empty() {
            return Ok(());
        }
        let mut list: String = open.iter().take(MAX_LISTED).map(|change| format!("\n  {change}")).collect();
        if open.len() > MAX_LISTED {
            list += &format!("\n  and {} more, which `twiceshy flow status` lists", open.len() - MAX_LISTED);
        }
        let hint = format!("If that is as it should be: twiceshy flow decide {} go {FLAG}", self.id);
        Err(Error::refused(format!("the run changes checks or tests, which needs your explicit yes:{list}"))
            .hint(hint)
            .into())
    }
}
