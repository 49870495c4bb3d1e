//! Taking back a decision on a proposal, a rule, a skill or a team's fact.

use std::path::{Path, PathBuf};

use twiceshy_core::change::ChangeReason;
use twiceshy_core::correction::{Ruling, SkillState};
use twiceshy_core::verdict::is_pack_file;
use twiceshy_core::{Error, Mode};
use twiceshy_learn::proposals;
use twiceshy_rules::Journal;
use twiceshy_rules::journal::Change;
use twiceshy_rules::share::require_repository;
use twiceshy_rules::undo::Reversal;
use twiceshy_store::files;
use twiceshy_store::history::Skill;

use crate::{App, Result};

impl App {
    /// The latest change to a rule that `is_wanted`.
    pub fn latest_change(&self, is_wanted: impl Fn(&Change) -> bool) -> Option<Change> {
        Journal::load(&self.project).changes.into_iter().rfind(|change| change.rule.is_some() && is_wanted(change))
    }

    /// Undoes the operation that `change` is part of, unless its rule has been changed again.
    /// What the operation had taken out of the review waits there again.
    pub fn undo_change(&self, change: &Change) -> Result<Reversal> {
        let key = change.rule.as_ref().ok_or_else(|| Error::invalid("that change is not to a rule"))?;
        let name = if is_pack_file(&change.file) { format!("pack:{}", key.id) } else { key.to_string() };
        let reversal = self.undo_as_shown(&name, &change.operation.id)?;
        match change.reason {
            ChangeReason::ProposalAccepted { number, .. } | ChangeReason::ProposalApplied { number, .. } => {
                self.reopen_proposal(number, Ruling::Accepted)?;
            }
            ChangeReason::RejectedInReview => self.review_again(&change.file)?,
            _ => {}
        }
        Ok(reversal)
    }

    /// Has a proposal wait again, if the user's word on it is still `ruling`.
    pub fn reopen_proposal(&self, number: i64, ruling: Ruling) -> Result<()> {
        let history = self.history()?;
        let proposal = history.proposal(number)?;
        proposals::ensure_in_project(&self.project, &proposal)?;
        if proposal.is_withdrawn() || ![ruling, Ruling::Pending].contains(&proposal.ruling) {
            return Err(Error::conflict(format!("proposal {number} has been decided otherwise since")));
        }
        Ok(history.rule_on(number, Ruling::Pending)?)
    }

    /// Has the rule in `file` count as not yet reviewed.
    pub fn review_again(&self, file: &Path) -> Result<()> {
        Ok(self.history()?.unmark_reviewed(file)?)
    }

    /// Makes a skill as it was `before` it was installed or archived.
    pub fn revert_skill(&self, before: &Skill) -> Result<()> {
        if before.state == SkillState::Installed {
            return self.install_skill(&before.name, None, Mode::Apply).map(drop);
        }
        if self.skill(&before.name)?.state == SkillState::Installed {
            self.archive_skill(&before.name, Mode::Apply)?;
        }
        Ok(self.history()?.save_skill(before)?)
    }

    /// Like `unshare_fact`, and returns each file with its text, for `share_again`.
    pub fn take_fact_from_team(&self, key: &str) -> Result<Vec<(PathBuf, String)>> {
        let with_text = |file: PathBuf| files::read_text(&file).map(|text| (file, text));
        let taken = self.unshare_fact(key, Mode::DryRun)?.into_iter().map(with_text).collect::<anyhow::Result<_>>()?;
        self.unshare_fact(key, Mode::Apply)?;
        Ok(taken)
    }

    pub fn share_again(&self, taken: &[(PathBuf, String)]) -> Result<()> {
        require_repository(&self.project)?;
        let mut missing = taken.iter().filter(|(file, _)| !file.exists());
        Ok(missing.try_for_each(|(file, text)| files::replace(file, text.as_bytes()))?)
    }
}
