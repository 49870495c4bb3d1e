//! Files each time that a lesson is said under one correction, and moves corrections through their states.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use twiceshy_core::correction::{Correction, Sighting, State};
use twiceshy_core::terms::{jaccard, terms_of};
use twiceshy_core::text::clip;
use twiceshy_core::{DAY, Millis};
use twiceshy_language::Utterance;
use twiceshy_rules::Rulebook;
use twiceshy_store::Project;
use twiceshy_store::history::{Filter, History};

const TWIN_LIKENESS: f64 = 0.6;
/// Twins are looked for among a project's latest corrections.
const COMPARED: usize = 1000;
const GRADUATES_AFTER: Millis = 30 * DAY;

pub struct CorrectionFiler<'a> {
    history: &'a History,
    /// For each project, its corrections' ids and words.
    known: HashMap<String, Vec<(i64, HashSet<String>)>>,
}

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

    /// Safe to repeat: a key that is known adds no recurrence.
    pub fn file(&mut self, filing: &Filing) -> Result<Correction> {
        let history = self.history;
        let fits = |correction: &Correction| {
            correction.rule.is_none() || filing.rule.is_none() || correction.rule.as_deref() == filing.rule
        };
        let sighted = history
            .sighted(filing.key)?
            .into_iter()
            .map(|id| history.correction(id))
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .find(fits);
        let same_rule = filing.rule.map(|rule| {
            history.corrections(&Filter { project: Some(filing.project), rule: Some(rule), ..Filter::default() })
        });
        let same_rule = same_rule.transpose()?.and_then(|mut found| found.pop());
        let terms = terms_of(clip(&filing.sighting.quote, 1000));
        let is_new = sighted.as_ref().is_none_or(|own| same_rule.as_ref().is_some_and(|other| other.id != own.id));
        if let Some((own, other)) = sighted.as_ref().zip(same_rule.as_ref()).filter(|_| is_new) {
            history.merge_corrections(own.id, other.id)?;
            self.known.remove(filing.project);
        }
        let twin = match same_rule.or(sighted) {
            None => self.twin(filing.project, &terms)?.filter(fits),
            found => found,
        };
        let quote = &filing.sighting.quote;
        let mut correction = twin.unwrap_or_else(|| Correction {
            project: filing.project.to_owned(),
            quote: quote.clone(),
            category: Utterance::opening(quote).category().to_owned(),
            ..Correction::default()
        });
        correction.rule = correction.rule.or(filing.rule.map(str::to_owned));
        correction.category = filing.category.map_or(correction.category, str::to_owned);
        let is_latest = filing.sighting.at >= correction.last_at;
        correction.state = match correction.state {
            State::False => State::False,
            _ if is_new && correction.id != 0 => State::Recurring,
            State::Pending | State::Corrected | State::Recurring
                if correction.rule.is_some() && filing.sighting.praised && is_latest =>
            {
                State::Verified
            }
            State::Pending if correction.rule.is_some() => State::Corrected,
            state => state,
        };
        let id = history.save_correction(&correction)?;
        history.save_sighting(id, filing.key, filing.sighting)?;
        if let Some(known) = self.known.get_mut(filing.project).filter(|_| correction.id == 0) {
            known.push((id, terms));
        }
        Ok(Correction { id, recurrence: correction.recurrence + u32::from(is_new), ..correction })
    }

    fn twin(&mut self, project: &str, terms: &HashSet<String>) -> Result<Option<Correction>> {
        if !self.known.contains_key(project) {
            let all = self.history.corrections(&Filter { project: Some(project), ..Filter::default() })?;
            self.known.insert(
                project.to_owned(),
                all.iter().take(COMPARED).rev().map(|known| (known.id, terms_of(clip(&known.quote, 1000)))).collect(),
            );
        }
        let is_twin = |other: &HashSet<String>| {
            2 * other.len() > terms.len() && 2 * terms.len() > other.len() && jaccard(terms, other) >= TWIN_LIKENESS
        };
        self.known[project]
            .iter()
            .rev()
            .take(COMPARED)
            .find(|(_, other)| is_twin(other))
            .map(|(id, _)| self.history.correction(*id))
            .transpose()
    }
}

/// A correction whose rule was switched off is abandoned, and one that has long been followed graduates.
pub(crate) fn age(history: &History, project: &Project, book: &Rulebook, now: Millis) -> Result<()> {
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

/// Corrections whose words or rule hold the query's, best first.
pub fn search(history: &History, filter: &Filter, query: &str) -> Result<Vec<Correction>> {
    let (wanted, lower) = (terms_of(query), query.to_lowercase());
    let score = |correction: &Correction| {
        let text =
            format!("{} {} {}", correction.quote, correction.category, correction.rule.as_deref().unwrap_or_default());
        terms_of(&text).intersection(&wanted).count() + usize::from(text.to_lowercase().contains(&lower))
    };
    let mut found: Vec<(usize, Correction)> = history
        .corrections(filter)?
        .into_iter()
        .map(|correction| (score(&correction), correction))
        .filter(|found| found.0 > 0)
        .collect();
    found.sort_by_key(|found| std::cmp::Reverse(found.0));
    Ok(found.into_iter().map(|found| found.1).collect())
}
