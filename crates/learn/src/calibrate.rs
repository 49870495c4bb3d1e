//! Adjusts rules to the evidence: strengthens one that the user had to repeat, and weakens one that they keep
//! overruling.
//!
//! Each change is journaled with its reason, and the journal is checked first. So a second run changes nothing, and a
//! change that `rule revert` undid is not made again. A team's rule files are never touched.

use anyhow::Result;
use twiceshy_core::change::{ChangeReason, ProbationEnd};
use twiceshy_core::correction::{Correction, Ruling, Sighting, State};
use twiceshy_core::record::{Entry, Record};
use twiceshy_core::rule::{Action, Example, Scope, Spec};
use twiceshy_core::score::{Effectiveness, Judgement};
use twiceshy_core::standing::{Outcome, Tier};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_core::{Millis, Mode};
use twiceshy_judge::examples::Trial;
use twiceshy_reports::marks::subject_of;
use twiceshy_reports::{effectiveness, patterns};
use twiceshy_rules::journal::standing_of;
use twiceshy_rules::probation::{self, HEEDED_TO_BLOCK};
use twiceshy_rules::{Journal, Rulebook, Transaction, undo};
use twiceshy_store::config::Config;
use twiceshy_store::history::{Filter, History};
use twiceshy_store::{Project, clock};

use crate::proposals::{self, ProposalOrigin};
use crate::{coach, repeated, skills};

/// Patterns are looked for in this many of the latest conversations.
const PATTERN_CONVERSATIONS: usize = 200;
const MAX_PATTERN_PROPOSALS: usize = 5;
/// A rule is verified once the agent has heeded it this often since the user last had to say it.
const VERIFIED_AT: usize = 2;

struct Calibration<'a> {
    history: &'a History,
    project: &'a Project,
    journal: Journal,
    /// What the user should be told.
    announcements: Vec<String>,
}

/// Returns what the user should be told.
pub fn run(history: &History, project: &Project, config: &Config) -> Result<Vec<String>> {
    let rules: Vec<ScopedRule> = Rulebook::load(project).in_force().cloned().collect();
    let measured =
        if config.effects.auto_revert { effectiveness::measure(history, project, &rules)? } else { Default::default() };
    let (here, everywhere) = (history.outcomes(Some(&project.id))?, history.outcomes(None)?);
    let mut calibration = Calibration { history, project, journal: Journal::load(project), announcements: Vec::new() };
    for source in rules.iter().filter(|source| source.scope != Scope::Team) {
        let by_rule = if source.scope == Scope::Global { &everywhere } else { &here };
        let outcomes = by_rule.get(&source.rule.id).map_or(&[][..], Vec::as_slice);
        calibration.adjust(source, outcomes, measured.get(&source.rule.id))?;
    }
    calibration.propose_for_patterns(config)?;
    calibration.announcements.extend(repeated::follow_up(history, project)?);
    calibration.announcements.extend(skills::curate(history, project, clock::now())?);
    Ok(calibration.announcements)
}

fn switch_off(spec: &mut Spec) {
    spec.enabled = Some(false);
}

impl Calibration<'_> {
    fn adjust(
        &mut self,
        source: &ScopedRule,
        outcomes: &[(Millis, Outcome)],
        measured: Option<&Effectiveness>,
    ) -> Result<()> {
        let standing = standing_of(source, outcomes, self.journal.of(source));
        let moved_at = standing.moves.last().map(|(at, _)| *at);
        match standing.tier {
            Tier::Archived => self.change_once(source, ChangeReason::Archived, moved_at, switch_off),
            Tier::Dormant if source.rule.action.stops() => {
                self.change_once(source, ChangeReason::Dormant, moved_at, |spec| spec.action = Some(Action::Suggest))
            }
            Tier::Dormant => Ok(()),
            _ if measured.is_some_and(|measured| measured.judgement == Judgement::Flagged) => {
                self.change_once(source, ChangeReason::Ineffective, None, switch_off)
            }
            _ if source.rule.is_on_probation() && self.has_proved_itself(source)? => {
                let reason = ChangeReason::ProbationEnded { by: ProbationEnd::Heeded };
                self.change_once(source, reason, None, probation::to_block)
            }
            _ if outcomes.is_empty() => Ok(()),
            _ => self.follow_up(source, outcomes),
        }
    }

    /// Whether the agent has heeded the rule's warnings often enough, and never gone past one. Obeyed blocks do not
    /// count, because they say nothing about the part of the check that only warns.
    fn has_proved_itself(&self, source: &ScopedRule) -> Result<bool> {
        let since = self.journal.of(source).next_back().map_or(0, |change| change.at);
        let mut incidents = self.history.incidents(source.limited_to(&self.project.id))?;
        incidents.retain(|incident| incident.rule == source.rule.id && incident.at >= since);
        let is_against = |outcome| matches!(outcome, Outcome::Overridden | Outcome::Allowed | Outcome::Wrong);
        if incidents.iter().any(|incident| is_against(incident.outcome)) {
            return Ok(false);
        }
        // A ban with no replacement can only be heeded by ending the turn without the action, which is `Unknown`.
        incidents.retain(|incident| matches!(incident.outcome, Outcome::Heeded | Outcome::Unknown));
        if incidents.len() < HEEDED_TO_BLOCK {
            return Ok(false);
        }
        let mut warnings = 0;
        for (at, session) in incidents.iter().filter_map(|incident| Some((incident.at, incident.session?))) {
            let is_its_warning = |record: &Record| match &record.entry {
                Entry::Fired(firing) => {
                    record.at == at && firing.rule == source.rule.id && firing.action == Action::Warn
                }
                _ => false,
            };
            let mut from_then = self.history.records(session)?.into_iter().skip_while(|record| !is_its_warning(record));
            // A warning counts only once its turn has ended, since until then the agent may still go past it.
            if from_then.any(|record| matches!(record.entry, Entry::Stop { .. })) {
                warnings += 1;
            }
        }
        Ok(warnings >= HEEDED_TO_BLOCK)
    }

    /// Makes a change unless it has been made, or the user has undone something, since the event that calls for it.
    /// With no such event, a change is made only once in the rule's life.
    fn change_once(
        &mut self,
        source: &ScopedRule,
        reason: ChangeReason,
        called_for_at: Option<Millis>,
        change: impl FnOnce(&mut Spec),
    ) -> Result<()> {
        let is_done = |journal: &Journal| {
            journal.of(source).any(|done| match called_for_at {
                Some(at) => {
                    done.at >= at && (done.reason == reason || matches!(done.reason, ChangeReason::Undone { .. }))
                }
                None => done.reason == reason,
            })
        };
        if is_done(&self.journal) {
            return Ok(());
        }
        let mut transaction = Transaction::begin(self.project, reason.clone(), Mode::Apply)?;
        // Another process may have made the change, or removed the rule, before the lock was taken.
        self.journal = Journal::load(self.project);
        if is_done(&self.journal) || !source.file.exists() {
            return Ok(());
        }
        if transaction.amend(source, change)?.rule.spec != source.rule.spec {
            self.announcements.push(undo::announce(source, &reason));
        }
        transaction.finish()
    }

    /// Escalates a check whose lesson was said again, and marks the correction as verified once it is heeded.
    fn follow_up(&mut self, source: &ScopedRule, outcomes: &[(Millis, Outcome)]) -> Result<()> {
        let filter = Filter { project: Some(&self.project.id), rule: Some(&source.rule.id), ..Filter::default() };
        let Some(Correction { id, state, last_at, .. }) = self.history.corrections(&filter)?.pop() else {
            return Ok(());
        };
        let made = self.journal.of(source).next().map_or(0, |change| change.at);
        let last_repeat = self.history.sightings(id)?.into_iter().skip(1).rfind(|said| said.at > made);
        if let Some(last) = last_repeat.filter(|_| !source.rule.is_advice()) {
            self.escalate(source, &last)?;
        }
        let heeded = outcomes.iter().filter(|&&(at, outcome)| outcome == Outcome::Heeded && at > last_at).count();
        if heeded >= VERIFIED_AT && state.next().contains(&State::Verified) {
            self.history.move_correction(id, State::Verified)?;
        }
        Ok(())
    }

    /// `last` is the latest time that the user had to say the lesson again.
    fn escalate(&mut self, source: &ScopedRule, last: &Sighting) -> Result<()> {
        let (rule, root, at) = (&source.rule, &self.project.root, Some(last.at));
        let mistake = last.mistake.as_ref().filter(|call| subject_of(call, root).is_some());
        if rule.is_on_probation() {
            let reason = ChangeReason::ProbationEnded { by: ProbationEnd::Repeated };
            return self.change_once(source, reason, at, probation::to_block);
        }
        let missed = mistake.filter(|call| Trial::new(rule).on_call(call, root, root).is_none());
        if let Some(example) = missed.and_then(|call| Example::of(call, root, root))
            && !rule.spec.examples.stop.contains(&example)
        {
            return self.change_once(source, ChangeReason::MissNoted, at, |spec| spec.examples.stop.push(example));
        }
        if rule.action == Action::Warn {
            self.change_once(source, ChangeReason::EscalatedToBlock, at, probation::to_block)?;
        }
        Ok(())
    }

    fn propose_for_patterns(&mut self, config: &Config) -> Result<()> {
        let (history, project) = (self.history, self.project);
        let tallies = history.tallies(Some(&project.id), PATTERN_CONVERSATIONS)?;
        let found = patterns::find(tallies.iter().map(|(_, tally)| tally), config);
        let frequent = found.iter().filter(|pattern| pattern.conversations >= config.patterns.occurrences.get());
        let ideas = frequent.take(MAX_PATTERN_PROPOSALS).map(coach::from_pattern).collect();
        proposals::propose(history, project, ProposalOrigin::Pattern, ideas, Mode::Apply)?;
        if config.patterns.auto_promote {
            let pending = history.proposals(&project.id, Ruling::Pending)?;
            for proposal in pending.iter().filter(|proposal| ProposalOrigin::Pattern.is_origin_of(proposal)) {
                self.announcements.push(proposals::accept(history, project, proposal, proposals::rule_of(proposal)?)?);
            }
        }
        Ok(())
    }
}
