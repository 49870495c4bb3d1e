//! Turns the draft of a lesson into a rule or a proposal. The user must really have said the lesson, and its check has
//! to pass the proof.
//!
//! A model never chooses how firm the rule is, and its draft cannot weaken a rule that the user did not speak against.

pub(crate) mod proving;
mod repeating;
mod report;
mod superseding;

use anyhow::{Result, ensure};
use twiceshy_core::change::{ChangeReason, ProbationEnd};
use twiceshy_core::correction::Correction;
use twiceshy_core::event::Agent;
use twiceshy_core::paths::relative_in;
use twiceshy_core::rule::{Example, Rule, Scope, Spec};
use twiceshy_core::terms::likeness;
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_core::{Error, Mode};
use twiceshy_judge::examples::failures;
use twiceshy_language::{Cue, Utterance};
use twiceshy_rules::action::{self, Grounds};
use twiceshy_rules::draft::{Draft, MAX_LESSON_BYTES};
use twiceshy_rules::keep::{Authority, Fate, Kept, Terms};
use twiceshy_rules::naming::{advice, slug};
use twiceshy_rules::{Journal, Rulebook, Transaction, probation, replay, undo};
use twiceshy_store::conversation::holds;
use twiceshy_store::history::History;
use twiceshy_store::log::Log;
use twiceshy_store::{Project, redact};

use self::proving::Proved;
use self::superseding::stops;
use crate::filing::{CorrectionFiler, Filing};
use crate::proposals::{self, Idea, ProposalOrigin};
use crate::repeated;
use crate::said::Said;

pub use report::Captured;

const ORIGIN: ProposalOrigin = ProposalOrigin::Capture;
/// Two rules whose texts have this share of their words in common teach the same lesson.
const SAME_LESSON_LIKENESS: f64 = 0.6;
const MAX_REPLAYED_SHOWN: usize = 5;

pub struct Capture<'a> {
    pub history: &'a History,
    pub project: &'a Project,
    /// Who wrote the draft. A draft that the user wrote is not compared with their words.
    pub author: Authority,
    /// Advice for the same lesson. The new rule replaces it, and takes over its scope and its agents.
    pub in_place_of: Option<&'a ScopedRule>,
    /// For a dry run, the caller gives a history that is thrown away.
    pub mode: Mode,
}

impl Capture<'_> {
    pub fn run(&self, said: &Said, draft: &Draft) -> Result<Captured> {
        // The correction is filed first, so that it is kept even if the draft fails.
        let correction = self.file(said, draft, None)?;
        let mut captured = match self.take_as_repeat(said, draft, &correction)? {
            Some(captured) => captured,
            None => self.keep_draft(said, draft, &correction)?,
        };
        let correction = match &captured.rule {
            Some(rule) => self.file(said, draft, Some(rule))?,
            None => correction,
        };
        if captured.failures.is_empty() {
            self.history.mark_queued(correction.id)?;
        }
        (captured.correction, captured.recurrence) = (correction.id, correction.recurrence);
        if !self.mode.is_dry_run() {
            let lines =
                captured.announcement.take().into_iter().chain(repeated::follow_up(self.history, self.project)?);
            captured.announcement = lines.reduce(|all, line| all + " " + &line);
        }
        Ok(captured)
    }

    fn keep_draft(&self, said: &Said, draft: &Draft, correction: &Correction) -> Result<Captured> {
        match self.author {
            Authority::User => self.keep_users_draft(said, draft),
            Authority::Quoted | Authority::Other => self.keep_models_draft(said, draft, correction),
        }
    }

    fn file(&self, said: &Said, draft: &Draft, rule: Option<&str>) -> Result<Correction> {
        let category = draft.category.as_deref();
        let filing = Filing { project: &self.project.id, key: &said.key, sighting: &said.sighting, rule, category };
        self.history.atomically(|| CorrectionFiler::new(self.history).file(&filing))
    }

    /// A draft that the user wrote only has to pass its own examples.
    fn keep_users_draft(&self, said: &Said, draft: &Draft) -> Result<Captured> {
        let lesson = if draft.lesson.trim().is_empty() { &said.words } else { &draft.lesson };
        let rule = action::settle(unproved_rule(lesson, draft, self.project), Grounds::Written(draft.action));
        let mut failures = flaws_of(&rule);
        if said.is_temporary() {
            failures.push("the user meant this for the moment only, so it makes no rule".into());
        }
        if !failures.is_empty() {
            return Ok(Captured::failed(failures));
        }
        self.store(said, rule, Authority::User, Captured::default())
    }

    /// Puts in force the part of a model's draft that passes the proof, and proposes the rest.
    fn keep_models_draft(&self, said: &Said, draft: &Draft, correction: &Correction) -> Result<Captured> {
        let Proved { mut rule, proof, left_out, objection, drafted_text } =
            proving::prove(self.history, self.project, said, draft)?;
        if !proof.failures.is_empty() {
            return Ok(Captured::failed(proof.failures));
        }
        // The advice exists already, so a draft in which no matcher passed would change nothing.
        if self.in_place_of.is_some() && rule.is_advice() {
            return Ok(Captured::failed(proof.held_back));
        }
        let mut captured = Captured { left_out, held_back: proof.held_back, ..Captured::default() };
        if said.is_temporary() {
            return self.hold_for_conversation(said, rule, captured);
        }

        // A proposal offers the whole draft, with the matchers and the wording that the proof held back.
        let mut whole = Rule { spec: Spec { examples: proof.examples, ..rule.spec.clone() }, ..rule.clone() };
        whole.spec.matchers.extend(proof.doubtful.iter().cloned());
        whole.text = drafted_text.clone().unwrap_or(whole.text);
        let whole = action::settle(whole, Grounds::Written(None));
        let book = Rulebook::load(self.project);
        self.history.withdraw_proposals(correction.id, ORIGIN.as_str(), &rule.id)?;
        let objection = objection.or_else(|| superseding::objection(said, &rule, &book));
        if let Some(reason) = objection.or_else(|| self.why_the_advice_stays(said)) {
            let why = why_proposed(said, &reason);
            let idea = Idea { rule: whole, why, scope: self.scope(said), correction: Some(correction.id) };
            captured.proposal = proposals::propose_one(self.history, self.project, ORIGIN, &idea)?;
            // The proposal has the model's own words.
            return Ok(Captured { held_for_review: Some(reason), left_out: Vec::new(), ..captured });
        }

        captured.also_stops = proof.also_stops;
        if let Some(advice) = self.in_place_of {
            rule.spec.agents = advice.rule.spec.agents.clone();
        }
        let mut captured = if let Some(earlier) = self.earlier_rule_from(said, &rule, &book)? {
            self.replace(earlier, rule, captured)?
        } else if let Some(repeated) = self.repeated_rule(said, proof.mistake.as_ref(), &rule, &book) {
            self.end_probation(repeated)?
        } else {
            self.add(said, rule, correction, captured, &book)?
        };
        if self.mode.is_dry_run() {
            return Ok(captured);
        }
        let Some(id) = captured.rule.clone() else { return Ok(captured) };
        self.history.withdraw_proposals(correction.id, ORIGIN.as_str(), &id)?;

        let (why, reason) = match captured.held_back.first() {
            Some(excess) if !proof.doubtful.is_empty() => {
                (why_proposed(said, excess), "its check stops more than the user named")
            }
            _ if drafted_text.is_some() => {
                (why_proposed(said, "in the agent's own words"), "its lesson is in your words")
            }
            _ => return Ok(captured),
        };
        let source = Rulebook::load(self.project).find(&id)?.source.clone();
        captured.proposal =
            proposals::propose_change(self.history, self.project, ORIGIN, &source, &whole, &why, Some(correction.id))?;
        if captured.proposal.is_some() {
            captured.held_for_review = Some(reason.into());
        }
        Ok(captured)
    }

    fn add(
        &self,
        said: &Said,
        mut rule: Rule,
        correction: &Correction,
        captured: Captured,
        book: &Rulebook,
    ) -> Result<Captured> {
        // A model's draft may replace a rule only where the user's own words call for that.
        let names_replacement = rule.spec.instead.as_ref().is_some_and(|instead| said.message().mentions(instead));
        let may_replace = (said.is_latest && names_replacement) || !rule.spec.supersedes.is_empty();
        let filed_rule = correction.rule.as_deref().and_then(|id| book.get(id)).map(|listed| &listed.source);
        // One message may teach two lessons, so the rule that it is filed under may be about the other one.
        let same_lesson = filed_rule.filter(|old| likeness(&old.rule.text, &rule.text) >= SAME_LESSON_LIKENESS / 2.0);
        if let Some(old) = self.in_place_of.or(same_lesson)
            && old.rule.is_advice()
            && old.scope != Scope::Team
            && !rule.is_advice()
        {
            rule.spec.supersedes.0.push(old.rule.id.clone());
        }
        if correction.rule.as_ref().is_some_and(|old| rule.spec.supersedes.contains(old)) {
            self.history.save_correction(&Correction { rule: None, ..correction.clone() })?;
        }
        self.store(said, rule, if may_replace { Authority::Quoted } else { Authority::Other }, captured)
    }

    fn scope(&self, said: &Said) -> Scope {
        match self.in_place_of {
            Some(advice) if advice.scope == Scope::Team && said.is_a_repeat => Scope::Private,
            Some(advice) => advice.scope,
            None if Utterance::new(&said.words).has(Cue::EveryProject) => Scope::Global,
            None => Scope::Private,
        }
    }

    fn store(&self, said: &Said, rule: Rule, authority: Authority, captured: Captured) -> Result<Captured> {
        let terms = Terms::new(self.scope(said), authority);
        let kept =
            Transaction::run(self.project, ChangeReason::Captured, self.mode, |change| change.keep(rule, &terms))?;
        if kept.fate == Fate::Overruled || !kept.source.rule.is_enabled() {
            return Ok(Captured::failed(vec![kept.announcement()]));
        }
        let mut captured = self.describe_in_force(&kept.source, captured)?;
        if kept.fate != Fate::Known {
            captured.announcement = Some(kept.announcement_with(&captured.replay_remark()));
        }
        Ok(captured)
    }

    fn end_probation(&self, source: &ScopedRule) -> Result<Captured> {
        let by = ProbationEnd::Repeated;
        let blocking = probation::end(self.project, source, by)?;
        let captured = self.describe_in_force(&blocking, Captured::default())?;
        let line = undo::announce_with(source, &ChangeReason::ProbationEnded { by }, &captured.replay_remark());
        Ok(Captured { announcement: Some(line), ..captured })
    }

    /// Adds to `captured` what the rule does, and which earlier calls it would have stopped.
    fn describe_in_force(&self, source: &ScopedRule, captured: Captured) -> Result<Captured> {
        let rule = &source.rule;
        let replay = replay::quick(self.history, self.project, source.scope, rule)?;
        let root = &self.project.root;
        let shown =
            |hit: &replay::Hit| if hit.example.is_some() { relative_in(&hit.call, root) } else { hit.what.clone() };
        let mut latest: Vec<String> = replay.hits.iter().rev().map(shown).collect();
        latest.dedup();
        latest.truncate(MAX_REPLAYED_SHOWN);
        let kind = if rule.is_advice() { "advice".to_owned() } else { probation::describe(rule) };
        Ok(Captured {
            rule: Some(rule.id.clone()),
            action: Some(rule.action),
            probation: rule.is_on_probation(),
            replay: latest,
            would_have_fired: replay.hits.len(),
            calls_replayed: replay.calls,
            outcome: format!("Rule {} is in force ({kind}): \"{}\"", rule.id, rule.text),
            ..captured
        })
    }

    /// Words that are meant for the moment make no rule, only a check that lasts as long as their conversation.
    fn hold_for_conversation(&self, said: &Said, rule: Rule, mut captured: Captured) -> Result<Captured> {
        let what = match said.sighting.agent.parse::<Agent>() {
            Ok(agent) if !rule.is_advice() && !self.mode.is_dry_run() => {
                let log = Log::new(self.project, agent, &said.sighting.session);
                captured.announcement = holds::add(&log, action::settle(rule, Grounds::Passing))?;
                "the check warns in this conversation only"
            }
            _ => "no rule was stored. Follow it for now",
        };
        captured.outcome = format!(
            "The quoted words say \"for now\" or the like, so {what}. If another of the user's sentences is meant for \
             later conversations, quote that one alone."
        );
        Ok(captured)
    }

    /// The rule that a model made of this very message, if it is the same lesson and the user has not touched it.
    fn earlier_rule_from<'b>(&self, said: &Said, rule: &Rule, book: &'b Rulebook) -> Result<Option<&'b ScopedRule>> {
        if !said.is_latest || self.mode.is_dry_run() {
            return Ok(None);
        }
        let journal = Journal::load(self.project);
        let is_untouched = |source: &&ScopedRule| {
            let mut changes = journal.of(source).peekable();
            changes.peek().is_some()
                && changes.all(|change| {
                    change.at >= said.at()
                        && matches!(change.reason, ChangeReason::Captured | ChangeReason::DraftedAgain)
                })
        };
        let is_same_lesson = |old: &&ScopedRule| {
            let stops_one_of = |a: &Rule, b: &Rule| b.spec.examples.stop.iter().any(|example| stops(a, example));
            old.rule.id == rule.id
                || likeness(&old.rule.text, &rule.text) >= SAME_LESSON_LIKENESS
                || (stops_one_of(&old.rule, rule) && stops_one_of(rule, &old.rule))
        };
        let mut ids = Vec::new();
        for correction in self.history.sighted(&said.key)? {
            ids.extend(self.history.correction(correction)?.rule);
        }
        Ok(book.in_force().filter(|source| ids.contains(&source.rule.id)).filter(is_untouched).find(is_same_lesson))
    }

    /// Replaces the rule that an earlier draft made, and keeps its id.
    fn replace(&self, earlier: &ScopedRule, mut rule: Rule, captured: Captured) -> Result<Captured> {
        (rule.id, rule.spec.supersedes) = (earlier.rule.id.clone(), earlier.rule.spec.supersedes.clone());
        let terms = Terms::new(earlier.scope, Authority::Other);
        let reason = ChangeReason::DraftedAgain;
        let tried =
            Transaction::run(self.project, reason.clone(), Mode::DryRun, |trial| trial.keep(rule.clone(), &terms))?;
        if tried.fate == Fate::Overruled && tried.source.file != earlier.file {
            return Ok(Captured::failed(vec![tried.announcement()]));
        }
        let source = Transaction::run(self.project, reason, self.mode, |change| change.create(earlier.scope, &rule))?;
        let mut captured = self.describe_in_force(&source, captured)?;
        if source.rule != earlier.rule {
            let kept = Kept::alone(source);
            captured.announcement = Some(kept.announcement_with(&captured.replay_remark()));
        }
        Ok(captured)
    }

    /// The rule on probation that the user has had to repeat: it is older than the message, and already stops the
    /// mistake and every example of the draft.
    fn repeated_rule<'b>(
        &self,
        said: &Said,
        mistake: Option<&Example>,
        rule: &Rule,
        book: &'b Rulebook,
    ) -> Option<&'b ScopedRule> {
        if rule.is_advice() || self.mode.is_dry_run() {
            return None;
        }
        let journal = Journal::load(self.project);
        book.in_force().find(|source| {
            source.rule.is_on_probation()
                && source.scope != Scope::Team
                && mistake.into_iter().chain(&rule.spec.examples.stop).all(|example| stops(&source.rule, example))
                && !journal.has_changed_since(source, said.at())
        })
    }
}

fn why_proposed(said: &Said, reason: &str) -> String {
    format!("Drafted from \"{}\", but {reason}.", one_line(&said.words, 200))
}

/// The draft as a rule, with no action yet.
fn unproved_rule(lesson: &str, draft: &Draft, project: &Project) -> Rule {
    let text = one_line(&redact(lesson), MAX_LESSON_BYTES);
    let (spec, id) = proving::spec_and_id(draft, &text, project);
    let mut rule = Rule { spec, ..advice(&text) };
    rule.id = id.as_deref().map(slug).filter(|id| !id.is_empty()).unwrap_or(rule.id);
    rule
}

fn flaws_of(rule: &Rule) -> Vec<String> {
    match twiceshy_judge::validate_new(&rule.spec) {
        Err(flaw) => vec![flaw.message],
        Ok(()) if !rule.is_advice() && rule.spec.examples.stop.is_empty() => {
            vec!["a check needs at least one example under `examples.stop`".into()]
        }
        Ok(()) => failures(rule),
    }
}

/// Turns a draft that quotes no words of the user into an idea. It is the model's own, so it can only be proposed.
pub fn unquoted(draft: &Draft, project: &Project) -> Result<Idea> {
    ensure!(draft.lesson.contains(char::is_alphabetic), Error::invalid("the lesson is empty"));
    ensure!(draft.spec.supersedes.is_empty(), Error::refused("superseding a rule needs a `quote` that the user typed"));
    let rule = action::settle(unproved_rule(&draft.lesson, draft, project), Grounds::Inferred(None));
    let failures = flaws_of(&rule);
    ensure!(failures.is_empty(), Error::invalid(format!("the draft failed the proof: {}", failures.join("; "))));
    Ok(Idea::inferred(rule, "The agent suggested this; you did not say it.".into()))
}
