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

use crate::checks::changes_between;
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
            Phase::LastDecision if !tree.is_empty() => self.changes_to_checks(&self.start.base, tree),
            Phase::Done => self.last_listed(),
            _ => Ok(Vec::new()),
        }
    }

    pub(crate) fn changes_to_checks(&self, base: &str, tree: &str) -> Result<Vec<Change>> {
        let Checks { mut commands, setup, .. } = Checks::load(&self.project)?;
        commands.extend(setup);
        let mut changes = changes_between(&self.start.root, base, tree, &commands)?;
        let accepted = self.yeses()?.concat();
        for change in &mut changes {
            change.is_accepted = accepted.iter().any(|other| other.id == change.id);
        }
        Ok(changes)
    }

    /// The list of the last yes, or of a landing that has asked since. One from before the last stage is out of date.
    fn last_listed(&self) -> Result<Vec<Change>> {
        let mut recent = self.entries().iter().rev().take_while(|entry| entry.step != Step::StateAdvanced);
        match recent.find(|entry| matches!(entry.step, Step::Consented | Step::ConsentAsked)) {
            Some(entry) => entry.read(&entry.input["changes"]),
            None => Ok(Vec::new()),
        }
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
        // With stale evidence the go is refused, and what was edited since the checks ran may not have been seen.
        let is_stale = || Ok::<_, anyhow::Error>(self.state.is_stale(&self.fingerprint_at(&self.worktree().tree()?)?));
        if changes.iter().all(|change| change.is_accepted) || !self.state.has_ended() && is_stale()? {
            return Ok(());
        }
        changes.iter_mut().for_each(|change| change.is_accepted = true);
        let result = format!("yes to {} to checks and tests", count(changes.len(), "change"));
        self.record(Step::Consented, json!({ "changes": changes }), Value::Null, &result)
    }

    /// Fails unless the user has said yes to every change to checks and tests between the run's base and `tree`.
    pub(crate) fn require_consent(&mut self, tree: &str) -> Result<()> {
        let changes = self.changes_to_checks(&self.start.base, tree)?;
        self.refuse_unless_accepted(changes.clone())?;
        // A yes from an earlier round holds, and is noted again so that the finished run lists what it still changes.
        if changes != self.last_listed()? {
            self.record(Step::Consented, json!({ "changes": changes }), Value::Null, "an earlier yes holds")?;
        }
        Ok(())
    }

    /// The same for a landing. On newer commits, a check may depend on a file that meant nothing to it before.
    pub(crate) fn require_consent_on(&mut self, onto: &str, tree: &str) -> Result<()> {
        let changes = self.changes_to_checks(onto, tree)?;
        if changes.iter().any(|change| !change.is_accepted) {
            self.record(Step::ConsentAsked, json!({ "changes": changes }), Value::Null, "waiting")?;
        }
        self.refuse_unless_accepted(changes)
    }

    fn refuse_unless_accepted(&self, mut open: Vec<Change>) -> Result<()> {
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
