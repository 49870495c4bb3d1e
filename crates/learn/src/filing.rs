//! Groups the messages that teach the same lesson under one correction, and moves corrections through their states.
//!
//! Each such message is a *sighting* of the correction.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use twiceshy_core::correction::{Correction, Sighting, State};
use twiceshy_core::terms::{jaccard, terms_of};
use twiceshy_core::text::{clip, one_line};
use twiceshy_core::{DAY, Millis};
use twiceshy_language::Utterance;
use twiceshy_rules::Rulebook;
use twiceshy_store::Project;
use twiceshy_store::history::{Filter, History};

use crate::study::MAX_PLAIN_BYTES;

const MAX_LESSON_CHARS: usize = 400;
/// Two messages with this share of their words in common teach the same lesson.
const SAME_LESSON_LIKENESS: f64 = 0.6;
/// A message is compared with this many of the project's latest corrections.
const MAX_COMPARED: usize = 1000;
const GRADUATES_AFTER: Millis = 30 * DAY;

pub struct CorrectionFiler<'a> {
    history: &'a History,
    /// For each project, its corrections' ids and words.
    known: HashMap<String, Vec<(i64, HashSet<String>)>>,
}

/// A sighting to file, with the key of its message and the rule that was made from it.
pub struct Filing<'a> {
    pub project: &'a str,
    pub key: &'a str,
    pub sighting: &'a Sighting,
    pub rule: Option<&'a str>,
    pub category: Option<&'a str>,
}

impl<'a> CorrectionFiler<'a> {
    pub fn new(history: &'a History) -> Self {
        Self { history, known: HashMap::new() }
    }

    /// Adds the sighting to the correction with the same key, rule or words, or else to a new correction.
    ///
    /// It is safe to repeat: a key that is already filed does not count as a recurrence.
    pub fn file(&mut self, filing: &Filing) -> Result<Correction> {
        self.file_as(filing, true)
    }

    /// Like `file`. Unless `is_lesson`, only cue words suggest that it is one, and it alone never makes a repeat.
    pub(crate) fn file_as(&mut self, filing: &Filing, is_lesson: bool) -> Result<Correction> {
        let history = self.history;
        let same_key = self.with_same_key(filing)?;
        let same_rule = self.with_same_rule(filing)?;
        let terms = terms_of_quote(&filing.sighting.quote);
        let is_new = match (&same_key, &same_rule) {
            (None, _) => true,
            // The rule shows that two corrections which were filed apart are one lesson.
            (Some(by_key), Some(by_rule)) if by_key.id != by_rule.id => {
                history.merge_corrections(by_key.id, by_rule.id)?;
                self.known.remove(filing.project);
                true
            }
            (Some(_), _) => false,
        };
        let existing = match same_rule.or(same_key) {
            None => self.with_similar_words(filing.project, &terms)?.filter(|similar| {
                let may_be_paste = !is_lesson && filing.sighting.quote.len() > MAX_PLAIN_BYTES;
                filing.fits(similar) && !(may_be_paste && similar.is_lesson())
            }),
            found => found,
        };
        let is_first = existing.is_none();
        let quote = &filing.sighting.quote;
        let mut correction = existing.unwrap_or_else(|| Correction {
            project: filing.project.to_owned(),
            quote: quote.clone(),
            category: Utterance::opening(quote).category().to_owned(),
            ..Correction::default()
        });
        correction.rule = correction.rule.or(filing.rule.map(str::to_owned));
        if let Some(category) = filing.category {
            correction.category = category.to_owned();
        }
        if is_lesson && correction.lesson.is_none() {
            correction.lesson = Some(one_line(quote, MAX_LESSON_CHARS));
        }
        let is_recurrence = is_new && !is_first;
        correction.state = state_after(&correction, filing.sighting, is_recurrence && correction.rule.is_some());
        let id = history.save_correction(&correction)?;
        history.save_sighting(id, filing.key, filing.sighting)?;
        if is_recurrence && correction.is_lesson() && correction.rule.is_none() {
            let counted = history.correction(id)?;
            if counted.is_repeat() {
                correction.state = State::Recurring;
                history.save_correction(&correction)?;
            }
            correction.conversations = counted.conversations;
        }
        if is_first && let Some(known) = self.known.get_mut(filing.project) {
            known.push((id, terms));
        }
        Ok(Correction { id, recurrence: correction.recurrence + u32::from(is_new), ..correction })
    }

    fn with_same_key(&self, filing: &Filing) -> Result<Option<Correction>> {
        for id in self.history.sighted(filing.key)? {
            let correction = self.history.correction(id)?;
            if filing.fits(&correction) {
                return Ok(Some(correction));
            }
        }
        Ok(None)
    }

    fn with_same_rule(&self, filing: &Filing) -> Result<Option<Correction>> {
        if filing.rule.is_none() {
            return Ok(None);
        }
        let filter = Filter { project: Some(filing.project), rule: filing.rule, ..Filter::default() };
        Ok(self.history.corrections(&filter)?.pop())
    }

    fn with_similar_words(&mut self, project: &str, terms: &HashSet<String>) -> Result<Option<Correction>> {
        if !self.known.contains_key(project) {
            let all = self.history.corrections(&Filter { project: Some(project), ..Filter::default() })?;
            let oldest_first = all.iter().take(MAX_COMPARED).rev();
            let known = oldest_first.map(|correction| (correction.id, terms_of_quote(&correction.quote))).collect();
            self.known.insert(project.to_owned(), known);
        }
        for (id, other) in self.known[project].iter().rev().take(MAX_COMPARED) {
            // Sets of very different sizes cannot be alike, and their sizes are cheaper to compare.
            let has_similar_size = 2 * other.len() > terms.len() && 2 * terms.len() > other.len();
            if has_similar_size && jaccard(terms, other) >= SAME_LESSON_LIKENESS {
                // A correction may have been merged into another since the list was made.
                return Ok(self.history.corrections(&Filter { id: Some(*id), ..Filter::default() })?.pop());
            }
        }
        Ok(None)
    }
}

impl Filing<'_> {
    /// A correction has only one rule, so a sighting cannot join one that has another rule.
    fn fits(&self, correction: &Correction) -> bool {
        correction.rule.is_none() || self.rule.is_none() || correction.rule.as_deref() == self.rule
    }
}

fn terms_of_quote(quote: &str) -> HashSet<String> {
    terms_of(clip(quote, 1000))
}

fn state_after(correction: &Correction, sighting: &Sighting, is_recurrence: bool) -> State {
    let has_rule = correction.rule.is_some();
    let is_confirmed = has_rule && sighting.praised && sighting.at >= correction.last_at;
    match correction.state {
        State::False => State::False,
        _ if is_recurrence => State::Recurring,
        State::Pending | State::Corrected | State::Recurring if is_confirmed => State::Verified,
        State::Pending if has_rule => State::Corrected,
        state => state,
    }
}

/// Marks a correction as abandoned if its rule is switched off, and as graduated if it has not recurred for a month.
pub(crate) fn retire_corrections(history: &History, project: &Project, book: &Rulebook, now: Millis) -> Result<()> {
    for correction in history.corrections(&Filter { project: Some(&project.id), ..Filter::default() })? {
        let Some(rule) = &correction.rule else { continue };
        let is_off = book.get(rule).is_some_and(|listed| !listed.source.rule.is_enabled());
        let next = if is_off { State::Abandoned } else { State::Graduated };
        if (is_off || now - correction.last_at > GRADUATES_AFTER) && correction.state.next().contains(&next) {
            history.move_correction(correction.id, next)?;
        }
    }
    Ok(())
}

/// The corrections whose quote, category or rule shares words with the query, best match first.
pub fn search(history: &History, filter: &Filter, query: &str) -> Result<Vec<Correction>> {
    let (wanted, lower) = (terms_of(query), query.to_lowercase());
    let score = |correction: &Correction| {
        let text =
            format!("{} {} {}", correction.quote, correction.category, correction.rule.as_deref().unwrap_or_default());
        terms_of(&text).intersection(&wanted).count() + usize::from(text.to_lowercase().contains(&lower))
    };
    let mut found: Vec<(usize, Correction)> =
        history.corrections(filter)?.into_iter().map(|correction| (score(&correction), correction)).collect();
    found.retain(|(score, _)| *score > 0);
    found.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
    Ok(found.into_iter().map(|(_, correction)| correction).collect())
}
