//! Acts on the evidence: strengthens a rule that the user had to repeat, and quietens one that they keep overruling.
//!
//! Each change goes through the journal, under a reason that names its cause. So running this twice changes nothing,
//! `rule revert` undoes it for good, and a team's rule files are never touched.

use anyhow::{Context, Result};
use twiceshy_core::Millis;
use twiceshy_core::correction::{Ruling, State};
use twiceshy_core::event::Call;
use twiceshy_core::record::{Entry, Record};
use twiceshy_core::rule::{Action, Example, Matcher, Rule, Scope, Spec};
use twiceshy_core::score::Judgement;
use twiceshy_core::standing::{Outcome, Standing, Tier, standing};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_judge::examples::{Trial, failures};
use twiceshy_rules::probation::{self, Ending, HEEDED_TO_BLOCK};
use twiceshy_store::allowance::Denial;
use twiceshy_store::config::Config;
use twiceshy_store::history::{Filter, History};
use twiceshy_store::rules::Rulebook;
use twiceshy_store::rules::changes::{self, Change};
use twiceshy_store::{Project, files};

use crate::proposals::{self, Idea};
use crate::study::tally::subject_of;
use crate::{effects, patterns, skills};

const PATTERN_CONVERSATIONS: usize = 200;
/// A rule is verified once the agent has heeded it this often since the user last had to say it.
const VERIFIED_AT: usize = 2;

/// Outcomes from before the user last edited, restored or switched on a rule were about another rule.
pub fn standing_of(source: &ScopedRule, outcomes: &[(Millis, Outcome)], journal: &[Change]) -> Standing {
    let is_reset = |change: &&Change| {
        change.file == source.file
            && ["edited", "set to", "switched on", "undid", "taught", "learned"]
                .iter()
                .any(|act| change.why.starts_with(act))
    };
    let since =
        journal.iter().rfind(is_reset).filter(|change| change.before.is_some()).map_or(Millis::MIN, |change| change.at);
    let own: Vec<_> = outcomes.iter().copied().filter(|outcome| outcome.0 > since).collect();
    standing(&own, source.rule.spec.origin.unwrap_or_default(), files::now())
}

struct Calibration<'a> {
    history: &'a History,
    project: &'a Project,
    journal: Vec<Change>,
    news: Vec<String>,
}

/// Returns what the user should be told.
pub fn run(history: &History, project: &Project, config: &Config) -> Result<Vec<String>> {
    let book = Rulebook::load(project);
    let rules: Vec<ScopedRule> = book.in_force().cloned().collect();
    let effects =
        if config.effects.auto_revert { effects::measure(history, project, &rules)? } else { Default::default() };
    let (here, everywhere) = (history.outcomes(Some(&project.id))?, history.outcomes(None)?);
    let lock = changes::lock(project)?;
    let mut calibration = Calibration { history, project, journal: changes::journal(project), news: Vec::new() };
    let mut verified = Vec::new();
    for source in rules.iter().filter(|source| source.scope != Scope::Team) {
        let outcomes = if source.scope == Scope::Global { &everywhere } else { &here }
            .get(&source.rule.id)
            .map_or(&[][..], Vec::as_slice);
        let standing = standing_of(source, outcomes, &calibration.journal);
        let since = standing.moves.last().map_or(0, |last| last.0);
        match standing.tier {
            Tier::Archived => {
                calibration.once(source, "archived after 90 dormant days", since, |spec| spec.enabled = Some(false))?
            }
            Tier::Dormant if source.rule.action.stops() => {
                calibration.once(
                    source,
                    "dormant, so it now only suggests: you overruled it too often",
                    since,
                    |spec| spec.action = Some(Action::Suggest),
                )?;
            }
            Tier::Dormant => {}
            _ if effects.get(&source.rule.id).is_some_and(|effect| effect.judgement == Judgement::Flagged) => {
                calibration.once(source, "switched off: its mistake has not become rarer", 0, |spec| {
                    spec.enabled = Some(false)
                })?;
            }
            _ if source.rule.is_on_probation() && calibration.has_proved_itself(source)? => {
                calibration.once(source, Ending::Heeded.reason(), 0, probation::to_block)?;
            }
            _ if !outcomes.is_empty() => verified.extend(calibration.follow_up(source, outcomes)?),
            _ => {}
        }
    }
    // The learner takes the database first and then this lock, so nothing is written to the database while it is held.
    drop(lock);
    verified.into_iter().try_for_each(|id| history.move_correction(id, State::Verified).map(drop))?;

    let mut news = calibration.news;
    let tallies = history.tallies(Some(&project.id), PATTERN_CONVERSATIONS)?;
    let found = patterns::find(tallies.iter().map(|(_, tally)| tally), config);
    let ideas = found
        .iter()
        .filter(|pattern| pattern.conversations >= config.patterns.occurrences.get())
        .take(5)
        .map(patterns::Pattern::idea);
    proposals::propose(history, project, "pattern", ideas.collect(), false)?;
    for proposal in history
        .proposals(&project.id, Ruling::Pending)?
        .iter()
        .filter(|proposal| config.patterns.auto_promote && proposal.origin == "pattern")
    {
        news.push(proposals::accept(history, project, proposal, proposals::rule_of(proposal)?)?);
    }
    news.extend(skills::curate(history, project, files::now())?);
    Ok(news)
}

impl Calibration<'_> {
    /// Whether the agent has heeded the rule's warnings often enough, and never went past one. A block that it obeyed says
    /// nothing about the rest of the check.
    fn has_proved_itself(&self, source: &ScopedRule) -> Result<bool> {
        let since = self.journal.iter().rfind(|change| change.file == source.file).map_or(0, |change| change.at);
        let mut incidents = self.history.incidents(source.limited_to(&self.project.id))?;
        incidents.retain(|incident| incident.rule == source.rule.id && incident.at >= since);
        let is_against = |outcome| matches!(outcome, Outcome::Overridden | Outcome::Allowed | Outcome::Wrong);
        if incidents.iter().any(|incident| is_against(incident.outcome)) {
            return Ok(false);
        }
        // Of a ban with no replacement, to end the turn without the action is all the heeding that there can be.
        incidents.retain(|incident| matches!(incident.outcome, Outcome::Heeded | Outcome::Unknown));
        if incidents.len() < HEEDED_TO_BLOCK {
            return Ok(false);
        }
        let mut warnings = 0;
        for (at, session) in incidents.iter().filter_map(|incident| Some((incident.at, incident.session?))) {
            let is_its_warning = |record: &Record| match &record.entry {
                Entry::Fired(own) => record.at == at && own.rule == source.rule.id && own.action == Action::Warn,
                _ => false,
            };
            let mut from_then = self.history.records(session)?.into_iter().skip_while(|record| !is_its_warning(record));
            warnings += usize::from(from_then.any(|record| matches!(record.entry, Entry::Stop { .. })));
        }
        Ok(warnings >= HEEDED_TO_BLOCK)
    }

    /// `cause` is the time of the event that calls for the change.
    fn once(&mut self, source: &ScopedRule, what: &str, cause: Millis, change: impl FnOnce(&mut Spec)) -> Result<()> {
        let is_done = self.journal.iter().any(|done| {
            done.file == source.file
                && done.at >= cause
                && (done.why == what || cause > 0 && done.why.starts_with("undid"))
        });
        if !is_done && changes::amend(self.project, source, what, change)?.rule != source.rule {
            self.news.push(format!("Rule {0} is {what}. Undo: twiceshy rule revert {0}", source.rule.id));
        }
        Ok(())
    }

    /// Escalates after a miss. Returns the rule's correction if it is now verified.
    fn follow_up(&mut self, source: &ScopedRule, outcomes: &[(Millis, Outcome)]) -> Result<Option<i64>> {
        let rule = &source.rule;
        let filter = Filter { project: Some(&self.project.id), rule: Some(&rule.id), ..Filter::default() };
        let Some(correction) = self.history.corrections(&filter)?.pop() else { return Ok(None) };
        let made = self.journal.iter().find(|change| change.file == source.file).map_or(0, |change| change.at);
        let repeats: Vec<_> =
            self.history.sightings(correction.id)?.into_iter().skip(1).filter(|said| said.at > made).collect();
        if let Some(last) = repeats.last() {
            let root = &self.project.root;
            let subject = last.mistake.as_ref().and_then(|call| subject_of(call, root));
            let missed = last
                .mistake
                .as_ref()
                .filter(|call| subject.is_some() && Trial::new(rule).on_call(call, root, root).is_none());
            match (rule.is_advice(), subject, missed.and_then(|call| example_of(call, self.project))) {
                (true, Some(subject), _) if repeats.len() == 1 => {
                    // The same kind of file, since the next mistake will be in another one.
                    let kind = subject
                        .rsplit_once('.')
                        .filter(|_| subject.starts_with('/'))
                        .map(|(_, extension)| Matcher::Path(format!("*.{extension}").as_str().into()));
                    self.once(source, "escalated to a reminder when it applies", last.at, |spec| {
                        spec.remind = vec![kind.unwrap_or_else(|| patterns::reminder(&subject))]
                    })?;
                }
                (true, ..) => {
                    self.once(source, "escalated to a self-review before each turn ends", last.at, |spec| {
                        spec.review = true
                    })?
                }
                _ if rule.is_on_probation() => {
                    self.once(source, Ending::Repeated.reason(), last.at, probation::to_block)?
                }
                (false, _, Some(example)) if !rule.spec.examples.stop.contains(&example) => {
                    self.once(source, "given a call that it may have missed, as an example", last.at, |spec| {
                        spec.examples.stop.push(example)
                    })?;
                }
                _ if rule.action == Action::Warn => {
                    self.once(source, "escalated to a block", last.at, probation::to_block)?
                }
                _ => {}
            }
        }
        let heeded =
            outcomes.iter().filter(|&&(at, outcome)| outcome == Outcome::Heeded && at > correction.last_at).count();
        Ok((heeded >= VERIFIED_AT && correction.state.next().contains(&State::Verified)).then_some(correction.id))
    }
}

fn example_of(call: &Call, project: &Project) -> Option<Example> {
    Example::of(call, &project.root, &project.root)
}

/// The user says that a stop was wrong. The call becomes a `pass` example, and a narrower rule is proposed if one can
/// be found. Returns whether one was.
pub fn mark_wrong(history: &History, project: &Project, source: &ScopedRule, denial: &Denial) -> Result<bool> {
    history.add_outcome(None, &project.id, &(source.rule.id.clone(), denial.at, Outcome::Wrong))?;
    let example =
        example_of(&denial.call, project).context("the call was outside the project, so it cannot be an example")?;
    let with_example =
        |spec: &mut Spec| spec.examples.pass.extend((!spec.examples.pass.contains(&example)).then(|| example.clone()));
    if source.scope == Scope::Team {
        return Ok(false);
    }
    let amended = changes::amend(project, source, "given a false block as a `pass` example", with_example)?.rule;
    let words: Vec<&str> = denial.call.command().and_then(crate::study::fixes::main_words).unwrap_or_default();
    let by_command = (1..=words.len().min(6)).map(|length| {
        let mut rule = amended.clone();
        for matcher in &mut rule.spec.matchers {
            if let Matcher::Command(command) = matcher {
                command.except.0.push(words[..length].join(" "));
            }
        }
        rule
    });
    let by_path = example.path.iter().map(|path| {
        let mut rule = amended.clone();
        rule.spec.paths.0.push(format!("!/{path}"));
        rule
    });
    // The first word alone would be the whole program, and only the examples guard against that.
    let holds = |rule: &Rule| twiceshy_judge::validate(&rule.spec).is_ok() && failures(rule).is_empty();
    let Some(mut rule) = by_command.skip(1).chain(by_path).find(holds) else {
        crate::jobs::narrow::open(project, source, Some(example.clone()), None)?;
        return Ok(false);
    };
    rule.spec.supersedes.0.push(source.rule.id.clone());
    let idea = Idea {
        rule,
        why: format!("You marked the stop of `{}` as wrong.", denial.call.summary()),
        scope: source.scope,
        correction: None,
    };
    Ok(!proposals::propose(history, project, "false block", vec![idea], false)?.is_empty())
}
