//! A capture of a lesson that advice in force has already. It counts as a repeat, and makes no second rule.

use anyhow::Result;
use twiceshy_core::change::ChangeReason;
use twiceshy_core::correction::Correction;
use twiceshy_core::rule::Scope;
use twiceshy_core::terms::{is_negative, likeness};
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_language::{Cue, Utterance};
use twiceshy_rules::draft::Draft;
use twiceshy_rules::keep::is_twin;
use twiceshy_rules::{Journal, Rulebook, Transaction};

use super::{Capture, Captured, SAME_LESSON_LIKENESS, unproved_rule};
use crate::said::Said;

impl Capture<'_> {
    /// `None` if the draft repeats no advice.
    pub(super) fn take_as_repeat(&self, said: &Said, draft: &Draft, filed: &Correction) -> Result<Option<Captured>> {
        if self.in_place_of.is_some() || !draft.spec.supersedes.is_empty() || said.is_temporary() {
            return Ok(None);
        }
        let (book, journal) = (Rulebook::load(self.project), Journal::load(self.project));
        let is_from_these_words =
            |source: &ScopedRule| journal.of(source).any(|change| change.before.is_none() && change.at >= said.at());
        let lesson = if draft.lesson.trim().is_empty() { &said.words } else { &draft.lesson };
        let drafted = unproved_rule(lesson, draft, self.project);
        let may_teach = |advice: &ScopedRule| {
            said.directs() || said.is_a_correction() || likeness(&advice.rule.text, &said.words) > 0.0
        };
        let is_older_advice = |source: &&ScopedRule| source.rule.is_advice() && !is_from_these_words(source);
        let repeated = if let Some(name) = &draft.repeats {
            let found = match named(name, &book) {
                None => Err(format!("`repeats`: no rule in force is called `{}`", one_line(name, 60))),
                Some(source) if !may_teach(source) => Err("the user's words do not read as that lesson".into()),
                Some(source) => Ok(Some(source).filter(is_older_advice)),
            };
            match found {
                Ok(source) => source,
                Err(failure) => return Ok(Some(Captured::failed(vec![failure]))),
            }
        } else {
            let says_the_same = |old: &&ScopedRule| {
                // The user's words are like those that taught it, so the draft's may differ more.
                let is_filed_there = filed.rule.as_ref() == Some(&old.rule.id)
                    && likeness(&old.rule.text, &drafted.text) >= SAME_LESSON_LIKENESS / 2.0
                    && is_negative(&old.rule.text) == is_negative(&drafted.text);
                drafted.is_advice() && (is_filed_there || is_twin(&drafted, &old.rule)) && may_teach(old)
            };
            book.in_force().filter(says_the_same).find(is_older_advice)
        };
        let is_widened =
            |advice: &&ScopedRule| advice.scope != Scope::Global && Utterance::new(&said.words).has(Cue::EveryProject);
        let Some(advice) = repeated.filter(|advice| !is_widened(advice)) else { return Ok(None) };

        let is_twin_of_it = |new: &&ScopedRule| {
            new.rule.is_advice()
                && new.scope != Scope::Team
                && likeness(&new.rule.text, &said.words) >= SAME_LESSON_LIKENESS
                && is_from_these_words(new)
        };
        let withdrawn =
            book.in_force().find(is_twin_of_it).map(|twin| self.withdraw(twin, advice, said)).transpose()?;
        let correction = self.file(said, draft, Some(&advice.rule.id))?;
        let mut captured = Captured::default();
        if !drafted.is_advice() {
            let (capture, said) =
                (Capture { in_place_of: Some(advice), ..*self }, said.clone().repeating(&advice.rule.text));
            captured = capture.keep_draft(&said, draft, &correction)?;
        }
        if captured.rule.is_none() && captured.failures.is_empty() {
            captured = self.describe_in_force(advice, captured)?;
            captured.outcome += " The user has had to say it again, which is recorded.";
        }
        captured.announcement =
            withdrawn.into_iter().chain(captured.announcement).reduce(|all, line| all + " " + &line);
        Ok(Some(captured))
    }

    /// Switches off the advice that the grammar has just made of the repeat, since it could not see that it was one.
    fn withdraw(&self, twin: &ScopedRule, advice: &ScopedRule, said: &Said) -> Result<String> {
        let reason = ChangeReason::ReplacedBy { rule: advice.rule.id.clone() };
        Transaction::run(self.project, reason.clone(), self.mode, |change| {
            change.amend(twin, |spec| spec.enabled = Some(false))
        })?;
        for id in self.history.sighted(&said.key)? {
            let correction = self.history.correction(id)?;
            if correction.rule.as_ref() == Some(&twin.rule.id) {
                self.history.save_correction(&Correction { rule: None, ..correction })?;
            }
        }
        Ok(twiceshy_rules::undo::announce(twin, &reason))
    }

    /// Why a check for repeated advice may only be proposed: twiceshy does not take away what others have written.
    pub(super) fn why_the_advice_stays(&self, said: &Said) -> Option<String> {
        let advice = self.in_place_of.filter(|_| said.is_a_repeat)?;
        if advice.scope == Scope::Team {
            Some(format!("{} is the team's advice", advice.rule.id))
        } else {
            advice.rule.is_adopted().then(|| format!("{} is a line of an instruction file", advice.rule.id))
        }
    }
}

/// The agent hears advice without its id, so it may give the text.
fn named<'b>(name: &str, book: &'b Rulebook) -> Option<&'b ScopedRule> {
    let by_text = || {
        let scored = book.in_force().map(|source| (likeness(&source.rule.text, name), source));
        let (score, closest) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
        (score >= SAME_LESSON_LIKENESS).then_some(closest)
    };
    book.get(name).filter(|listed| listed.in_force()).map(|listed| &listed.source).or_else(by_text)
}
