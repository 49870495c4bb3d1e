//! A lesson that a model drafts. The user must really have said it, and its check has to pass the proof.
//!
//! The model never chooses how firm the rule is, and nothing here can weaken a rule that the user did not speak against.

pub(crate) mod proving;
mod report;
mod said;

use anyhow::{Result, ensure};
use proving::Proved;
use twiceshy_core::Mode;
use twiceshy_core::change::{ChangeReason, ProbationEnd};
use twiceshy_core::correction::Correction;
use twiceshy_core::event::Agent;
use twiceshy_core::rule::{Example, Rule, Scope, Spec};
use twiceshy_core::terms::likeness;
use twiceshy_core::text::{count, one_line};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_judge::examples::{Trial, failures};
use twiceshy_language::{Cue, Utterance};
use twiceshy_rules::action::{self, Grounds};
use twiceshy_rules::draft::{Draft, MAX_LESSON_BYTES};
use twiceshy_rules::keep::{Authority, Fate, Kept, Terms};
use twiceshy_rules::naming::{advice, slug};
use twiceshy_rules::{Journal, Rulebook, Transaction, probation, replay};
use twiceshy_store::conversation::holds;
use twiceshy_store::history::History;
use twiceshy_store::log::Log;
use twiceshy_store::{Project, redact};

use crate::filing::{CorrectionFiler, Filing};
use crate::proposals::{self, Idea};

pub use report::Captured;
pub use said::Said;
const ORIGIN: &str = "capture";
const SAME_LESSON_LIKENESS: f64 = 0.6;
const MAX_REPLAYED_SHOWN: usize = 5;

pub struct Capture<'a> {
    pub history: &'a History,
    pub project: &'a Project,
    /// Who wrote the draft. The user's own needs no check against their words.
    pub author: Authority,
    /// Advice that holds the same lesson, and whose scope and agents the rule takes over.
    pub in_place_of: Option<&'a ScopedRule>,
    /// For a dry run, the caller gives a history that is thrown away.
    pub mode: Mode,
}

impl Capture<'_> {
    pub fn run(&self, said: &Said, draft: &Draft) -> Result<Captured> {
        // The user's words are safe first, whatever becomes of the draft.
        let correction = self.file(said, draft, None)?;
        let mut captured = match self.author {
            Authority::User => self.written(said, draft)?,
            Authority::Quoted | Authority::Other => self.drafted(said, draft, &correction)?,
        };
        let correction = match &captured.rule {
            Some(rule) => self.file(said, draft, Some(rule))?,
            None => correction,
        };
        if captured.failures.is_empty() {
            self.history.mark_queued(correction.id)?;
        }
        (captured.correction, captured.recurrence) = (correction.id, correction.recurrence);
        Ok(captured)
    }

    fn file(&self, said: &Said, draft: &Draft, rule: Option<&str>) -> Result<Correction> {
        let category = draft.category.as_deref();
        let filing = Filing { project: &self.project.id, key: &said.key, sighting: &said.sighting, rule, category };
        self.history.atomically(|| CorrectionFiler::new(self.history).file(&filing))
    }

    /// What a person writes needs only examples that hold.
    fn written(&self, said: &Said, draft: &Draft) -> Result<Captured> {
        let lesson = if draft.lesson.trim().is_empty() { &said.words } else { &draft.lesson };
        let rule = action::settle(unproved(lesson, draft, self.project), Grounds::Written(draft.action));
        let mut failures = flaws_of(&rule);
        if said.is_temporary() {
            failures.push("the user meant this for the moment only, so it makes no rule".into());
        }
        if !failures.is_empty() {
            return Ok(Captured { failures, ..Captured::default() });
        }
        self.store(said, rule, Authority::User, Captured::default())
    }

    fn drafted(&self, said: &Said, draft: &Draft, correction: &Correction) -> Result<Captured> {
        let Proved { mut rule, proof, left_out, objection, wording } =
            proving::prove(self.history, self.project, said, draft)?;
        if !proof.failures.is_empty() {
            return Ok(Captured { failures: proof.failures, ..Captured::default() });
        }
        // The advice is there already, so an answer with no entry that passes would change nothing.
        if self.in_place_of.is_some() && rule.is_advice() {
            return Ok(Captured { failures: proof.held_back, ..Captured::default() });
        }
        let mut captured = Captured { left_out, held_back: proof.held_back, ..Captured::default() };
        if said.is_temporary() {
            return self.hold(said, rule, captured);
        }
        let book = Rulebook::load(self.project);
        let mut whole = Rule { spec: Spec { examples: proof.examples, ..rule.spec.clone() }, ..rule.clone() };
        whole.spec.matchers.extend(proof.doubtful.iter().cloned());
        whole.text = wording.clone().unwrap_or(whole.text);
        let whole = action::settle(whole, Grounds::Written(None));
        self.history.withdraw_proposals(correction.id, ORIGIN, &rule.id)?;
        if let Some(reason) = objection.or_else(|| loosening(said, &rule, &book)) {
            captured.proposal = self.propose(said, whole, &reason, correction)?;
            captured.held_for_review = Some(reason);
            return Ok(captured);
        }

        captured.also_stops = proof.also_stops;
        if let Some(advice) = self.in_place_of {
            rule.spec.agents = advice.rule.spec.agents.clone();
        }
        let mut captured = match self.earlier_draft(said, &rule, &book)? {
            Some(earlier) => self.replace(earlier, rule, captured)?,
            None => match self.repeated(said, proof.mistake.as_ref(), &rule, &book) {
                Some(source) => {
                    let (firm, line) = probation::end(self.project, source, ProbationEnd::Repeated)?;
                    self.in_force(&firm, Some(line), Captured::default())?
                }
                None => self.add(said, rule, correction, captured, &book)?,
            },
        };
        let Some(id) = captured.rule.clone().filter(|_| !self.mode.is_dry_run()) else { return Ok(captured) };
        self.history.withdraw_proposals(correction.id, ORIGIN, &id)?;
        let excess = captured.held_back.first().filter(|_| !proof.doubtful.is_empty()).cloned();
        let reason =
            if excess.is_some() { "its check stops more than the user named" } else { "its lesson is in your words" };
        if let Some(excess) = excess.or(wording.map(|_| "in the agent's own words".into())) {
            let why = format!("Drafted from \"{}\", but {excess}.", one_line(&said.words, 200));
            let source = Rulebook::load(self.project).find(&id)?.source.clone();
            captured.proposal = proposals::propose_change(
                self.history,
                self.project,
                ORIGIN,
                &source,
                &whole,
                &why,
                Some(correction.id),
            )?;
            captured.held_for_review = captured.proposal.map(|_| reason.into());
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
        // The user's own words may replace a rule. A model's reading of them may only add one.
        let names_replacement = rule.spec.instead.as_ref().is_some_and(|instead| said.message().mentions(instead));
        let may_replace = said.is_latest && names_replacement || !rule.spec.supersedes.is_empty();
        let own_advice = correction.rule.as_deref().and_then(|id| book.get(id)).map(|listed| &listed.source);
        // One message may teach two lessons.
        let own_advice =
            own_advice.filter(|advice| likeness(&advice.rule.text, &rule.text) >= SAME_LESSON_LIKENESS / 2.0);
        let same_lesson = |advice: &&ScopedRule| advice.rule.is_advice() && advice.scope != Scope::Team;
        if let Some(advice) = self.in_place_of.or(own_advice).filter(same_lesson).filter(|_| !rule.is_advice()) {
            rule.spec.supersedes.0.push(advice.rule.id.clone());
        }
        if correction.rule.as_ref().is_some_and(|old| rule.spec.supersedes.contains(old)) {
            self.history.save_correction(&Correction { rule: None, ..correction.clone() })?;
        }
        self.store(said, rule, if may_replace { Authority::Quoted } else { Authority::Other }, captured)
    }

    fn scope(&self, said: &Said) -> Scope {
        let is_everywhere = Utterance::new(&said.words).has(Cue::EveryProject);
        self.in_place_of.map_or(if is_everywhere { Scope::Global } else { Scope::Private }, |advice| advice.scope)
    }

    fn store(&self, said: &Said, rule: Rule, authority: Authority, captured: Captured) -> Result<Captured> {
        let terms = Terms::new(self.scope(said), authority);
        let kept =
            Transaction::run(self.project, ChangeReason::Captured, self.mode, |change| change.keep(rule, &terms))?;
        if kept.fate == Fate::Overruled || !kept.source.rule.is_enabled() {
            return Ok(Captured { failures: vec![kept.announcement()], ..Captured::default() });
        }
        self.in_force(&kept.source, (kept.fate != Fate::Known).then(|| kept.announcement()), captured)
    }

    fn in_force(&self, source: &ScopedRule, announcement: Option<String>, captured: Captured) -> Result<Captured> {
        let rule = &source.rule;
        let replay = replay::quick(self.history, self.project, source.scope, rule)?;
        let how_often = match replay.calls {
            0 => String::new(),
            calls => format!(" It would have fired on {} of {}.", replay.hits.len(), count(calls, "earlier call")),
        };
        let root = format!("{}/", self.project.root.display());
        let shown =
            |hit: &replay::Hit| if hit.example.is_some() { hit.call.replace(&root, "") } else { hit.what.clone() };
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
            announcement: announcement.map(|line| line.replacen(" Undo:", &format!("{how_often} Undo:"), 1)),
            outcome: format!("Rule {} is in force ({kind}): \"{}\"", rule.id, rule.text),
            ..captured
        })
    }

    /// Words about the moment make a check for their own conversation, and no rule.
    fn hold(&self, said: &Said, rule: Rule, mut captured: Captured) -> Result<Captured> {
        let agent = said.sighting.agent.parse::<Agent>().ok().filter(|_| !rule.is_advice() && !self.mode.is_dry_run());
        let mut what = "no rule was stored. Follow it for now";
        if let Some(agent) = agent {
            let log = Log::new(self.project, agent, &said.sighting.session);
            captured.announcement = holds::add(&log, action::settle(rule, Grounds::Passing))?;
            what = "the check warns in this conversation only";
        }
        captured.outcome = format!(
            "The quoted words say \"for now\" or the like, so {what}. If another of the user's sentences is meant for \
             later conversations, quote that one alone."
        );
        Ok(captured)
    }

    fn propose(&self, said: &Said, rule: Rule, reason: &str, correction: &Correction) -> Result<Option<i64>> {
        let why = format!("Drafted from \"{}\", but {reason}.", one_line(&said.words, 200));
        let idea = Idea { rule, why, scope: self.scope(said), correction: Some(correction.id) };
        proposals::propose_one(self.history, self.project, ORIGIN, &idea)
    }

    /// The rule that a model made of this very message, if it is the same lesson and the user has not touched it.
    fn earlier_draft<'b>(&self, said: &Said, rule: &Rule, book: &'b Rulebook) -> Result<Option<&'b ScopedRule>> {
        if !said.is_latest || self.mode.is_dry_run() {
            return Ok(None);
        }
        let journal = Journal::load(self.project);
        let is_untouched = |source: &&ScopedRule| {
            let mut own = journal.of(source).peekable();
            own.peek().is_some()
                && own.all(|change| {
                    change.at >= said.at()
                        && matches!(change.reason, ChangeReason::Captured | ChangeReason::DraftedAgain)
                })
        };
        let is_same_lesson = |old: &&ScopedRule| {
            let stops_one_of = |a: &Rule, b: &Rule| b.spec.examples.stop.iter().any(|own| stops(a, own));
            old.rule.id == rule.id
                || likeness(&old.rule.text, &rule.text) >= SAME_LESSON_LIKENESS
                || stops_one_of(&old.rule, rule) && stops_one_of(rule, &old.rule)
        };
        let corrections = self.history.sighted(&said.key)?.into_iter().map(|id| self.history.correction(id));
        let ids: Vec<String> =
            corrections.collect::<Result<Vec<_>>>()?.into_iter().filter_map(|own| own.rule).collect();
        Ok(book.in_force().filter(|source| ids.contains(&source.rule.id)).filter(is_untouched).find(is_same_lesson))
    }

    /// A mended draft takes the place of the first, under its id.
    fn replace(&self, earlier: &ScopedRule, mut rule: Rule, captured: Captured) -> Result<Captured> {
        (rule.id, rule.spec.supersedes) = (earlier.rule.id.clone(), earlier.rule.spec.supersedes.clone());
        let terms = Terms::new(earlier.scope, Authority::Other);
        let reason = ChangeReason::DraftedAgain;
        let tried =
            Transaction::run(self.project, reason.clone(), Mode::DryRun, |trial| trial.keep(rule.clone(), &terms))?;
        if tried.fate == Fate::Overruled && tried.source.file != earlier.file {
            return Ok(Captured { failures: vec![tried.announcement()], ..Captured::default() });
        }
        let source = Transaction::run(self.project, reason, self.mode, |change| change.create(earlier.scope, &rule))?;
        let is_changed = source.rule != earlier.rule;
        let kept = Kept { source, fate: Fate::New, replaced: Vec::new() };
        self.in_force(&kept.source, is_changed.then(|| kept.announcement()), captured)
    }

    /// A rule on probation from before the message, which stops all that this draft is about.
    fn repeated<'b>(
        &self,
        said: &Said,
        mistake: Option<&Example>,
        rule: &Rule,
        book: &'b Rulebook,
    ) -> Option<&'b ScopedRule> {
        let journal = Journal::load(self.project);
        let is_older = |source: &ScopedRule| !journal.has_changed_since(source, said.at());
        let examples = || mistake.into_iter().chain(&rule.spec.examples.stop);
        let mut on_probation =
            book.in_force().filter(|source| source.rule.is_on_probation() && source.scope != Scope::Team);
        let covers = |source: &&ScopedRule| examples().all(|example| stops(&source.rule, example)) && is_older(source);
        on_probation.find(covers).filter(|_| !rule.is_advice() && !self.mode.is_dry_run())
    }
}

fn stops(rule: &Rule, example: &Example) -> bool {
    Trial::new(rule).on_example(example).is_some()
}

/// Why the draft may not replace the rules that it names. Only the user loosens.
fn loosening(said: &Said, rule: &Rule, book: &Rulebook) -> Option<String> {
    let message = said.message();
    rule.spec.supersedes.iter().find_map(|id| {
        let Some(old) = book.get(id).map(|listed| &listed.source.rule) else {
            return Some(format!("there is no rule `{}` to replace", one_line(id, 60)));
        };
        let speaks_of_it = message.mentions(id) || likeness(&old.text, &said.words) > 0.0;
        let keeps_its_ground = !old.is_advice() && old.spec.examples.stop.iter().all(|example| stops(rule, example));
        let is_reversed = rule
            .spec
            .instead
            .as_ref()
            .is_some_and(|instead| message.mentions(instead) && twiceshy_judge::examples::contradicts(rule, old));
        let is_as_firm = keeps_its_ground && !old.spec.examples.stop.is_empty() && rule.action >= old.action;
        match () {
            () if !said.is_latest || !speaks_of_it => {
                Some("the user did not just speak against the rule that it would replace".into())
            }
            () if is_reversed || is_as_firm || old.is_advice() && said.is_a_correction() => None,
            () => Some(format!("it would loosen the rule {id}, which needs the user's yes")),
        }
    })
}

/// The draft as a rule, with no action yet.
fn unproved(lesson: &str, draft: &Draft, project: &Project) -> Rule {
    let text = one_line(&redact(lesson), MAX_LESSON_BYTES);
    let (spec, id) = proving::completed(draft, &text, project);
    let mut rule = Rule { spec, ..advice(&text) };
    rule.id = id.as_deref().map(slug).filter(|id| !id.is_empty()).unwrap_or(rule.id);
    rule
}

fn flaws_of(rule: &Rule) -> Vec<String> {
    match twiceshy_judge::validate(&rule.spec) {
        Err(flaw) => vec![flaw.message],
        Ok(()) if !rule.is_advice() && rule.spec.examples.stop.is_empty() => {
            vec!["a check needs at least one example under `examples.stop`".into()]
        }
        Ok(()) => failures(rule),
    }
}

/// A model's own idea, which the user never said.
pub fn unquoted(draft: &Draft, project: &Project) -> Result<Idea> {
    ensure!(draft.lesson.contains(char::is_alphabetic), "the lesson is empty");
    ensure!(draft.spec.supersedes.is_empty(), "superseding a rule needs a `quote` that the user typed");
    let rule = action::settle(unproved(&draft.lesson, draft, project), Grounds::Inferred(None));
    let failures = flaws_of(&rule);
    ensure!(failures.is_empty(), "the draft failed the proof: {}", failures.join("; "));
    Ok(Idea::inferred(rule, "The agent suggested this; you did not say it.".into()))
}
