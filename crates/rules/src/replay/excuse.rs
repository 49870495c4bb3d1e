//! Why a match is no breach. A false accusation is worse than a miss, so any doubt lets the match go.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use serde::Serialize;
use twiceshy_core::verdict::{Finding, Site};

use super::case::Case;
use super::course::Fate;
use super::lines::Lines;
use super::{asked, obligation};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Excuse {
    /// The user asked for it or allowed it, or their words are not known and may have.
    Asked,
    /// The user, a hook or the client stopped it.
    Stopped,
    /// The call had no effect, or failed before it got that far.
    NotRun,
    /// It is a retry, or a line that was counted before.
    Repeat,
    /// The agent made the file itself, and the rule is about files that were there.
    OwnFile,
    /// A document or a comment speaks of the code that is banned.
    Mention,
    /// The agent took the line out again in the same turn.
    TakenBack,
    /// Only documents were changed, or files moved, so nobody would expect the check.
    NotDue,
    /// The obligation was counted, and has not been met since.
    StillUnmet,
    /// The obligation may have been met where the history does not show it.
    MayBeMet,
    /// The reply asks something or was cut off, so the work was not at its end.
    Unfinished,
    /// The line was in the project already, or the file was too long already.
    Moved,
    /// The match depends on a file, a script, a folder or a branch of that time, or on text that was not stored.
    Unknown,
}

impl Excuse {
    /// Whether the hook would have found the match all the same.
    pub fn would_have_fired(self) -> bool {
        !matches!(self, Self::StillUnmet | Self::MayBeMet | Self::Unfinished | Self::Moved | Self::Unknown)
    }
}

/// What has been charged in one conversation, so that nothing is charged twice.
#[derive(Default)]
pub(super) struct Docket {
    charged: HashSet<(usize, String)>,
    /// For each rule and finding, the turn in which its call last failed.
    failed: HashMap<(usize, String), usize>,
    unmet: HashSet<usize>,
    lines: OnceCell<Lines>,
}

impl Docket {
    /// An obligation that is met can be broken again.
    pub(super) fn settle(&mut self, is_met: impl Fn(usize) -> bool) {
        self.unmet.retain(|&rule| !is_met(rule));
    }

    /// The finding that is a breach, or else the first one and its excuse.
    pub(super) fn hear<'a>(&mut self, rule: usize, case: &Case<'a>) -> (&'a Finding, Option<Excuse>) {
        let first = case.hit.first();
        if let Some(doubt) = case.doubt() {
            return (first, Some(doubt));
        }
        let is_obligation = case.is_obligation();
        if is_obligation && self.unmet.contains(&rule) {
            return (first, Some(Excuse::StillUnmet));
        }
        if is_obligation && let Some(doubt) = obligation::doubt(case) {
            return (first, Some(doubt));
        }
        let excuses: Vec<_> = case.hit.findings.iter().map(|finding| self.excuse(rule, case, finding)).collect();
        let Some(breach) = excuses.iter().position(Option::is_none) else { return (first, excuses[0]) };
        for finding in &case.hit.findings {
            self.charged.insert((rule, case.identity(finding)));
            if case.step.fate == Fate::Failed {
                self.failed.insert((rule, finding.what.clone()), case.step.turn);
            }
        }
        self.unmet.extend(is_obligation.then_some(rule));
        (&case.hit.findings[breach], None)
    }

    fn excuse(&self, rule: usize, case: &Case, finding: &Finding) -> Option<Excuse> {
        let is_retry = self.failed.get(&(rule, finding.what.clone())) == Some(&case.step.turn);
        let may_not_have_started = match finding.site {
            // `cd web && npm ci` gets past its `cd`.
            Site::Run(run) => case.effects.runs[run].after.iter().any(|&own| case.effects.runs[own].program != "cd"),
            _ => true,
        };
        let lines = || self.lines.get_or_init(|| Lines::of(case));
        let added = case.added_line(finding);
        if case.is_guess(finding) {
            Some(Excuse::Unknown)
        } else if case.was_too_long(finding) || added.is_some_and(|(path, line)| lines().had(case.step, path, line)) {
            Some(Excuse::Moved)
        } else if case.step.fate == Fate::Refused {
            Some(Excuse::Stopped)
        } else if case.step.fate == Fate::Void || case.step.fate == Fate::Failed && may_not_have_started {
            Some(Excuse::NotRun)
        } else if case.step.allowed.contains(&case.hit.rule().id) || asked::may_have_asked(case, finding) {
            Some(Excuse::Asked)
        } else if case.is_mention(finding) {
            Some(Excuse::Mention)
        } else if added.is_some_and(|(path, line)| lines().is_taken_back(case.step, path, line)) {
            Some(Excuse::TakenBack)
        } else if case.is_own_file(finding) {
            Some(Excuse::OwnFile)
        } else {
            (is_retry || self.charged.contains(&(rule, case.identity(finding)))).then_some(Excuse::Repeat)
        }
    }
}
