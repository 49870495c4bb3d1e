//! How well each item fits a prompt: by its words (BM25), by its meaning, and by a weighted sum of the two.
//!
//! Fusing their ranks would not do: some item always comes first, so a rank cannot show that none fits.

use twiceshy_core::blobs::{Blobs, Damaged};
use twiceshy_core::terms::terms;
use twiceshy_core::text::clip;
use twiceshy_embed::{Model, cosine};

use crate::catalogue::{Catalogue, SHAPES, VECTORS};
use crate::postings::{self, term_hash};
use crate::words::content_word_count;

/// The most items that one prompt brings up.
pub const MAX_ITEMS: usize = 3;
/// Only the start of a prompt is read, so a long one costs no more.
const MAX_PROMPT_BYTES: usize = 1000;
/// In a prompt with more words than this, some match by chance.
const SHORT_PROMPT: f32 = 6.0;
const WORDS_WEIGHT: f32 = 0.03;
/// How much an everyday prompt lowers the score. "Run the tests" is near many rules and needs none of them.
const EVERYDAY_WEIGHT: f32 = 0.5;
/// An item loses score when its situation or its subject has a cosine below this, since both have to fit.
const MIN_COSINE_OF_HALVES: f32 = 0.1;
const MISFIT_WEIGHT: f32 = 0.5;
/// The share of the words' score that is left when no matching word is in the item's situation.
const OTHER_SITUATION: f32 = 0.7;
/// The score that an item needs among 20 items and among 500. With more items, more of them fit by chance.
const WORDS_THRESHOLD: [f32; 2] = [4.3, 7.3];
/// The same for the weighted sum of words and meaning.
const FUSED_THRESHOLD: [f32; 2] = [0.25, 0.43];
/// An item with requests is nearer to every prompt, since prompts are requests too. So it has settings of its own.
const THRESHOLD_WITH_REQUESTS: [f32; 2] = [0.23, 0.38];
const EVERYDAY_WEIGHT_WITH_REQUESTS: f32 = 0.7;
const NEAREST_REQUEST_WEIGHT: f32 = 0.3;

#[derive(Clone, Copy, Default)]
pub struct Fit {
    /// The item's number in the catalogue.
    pub number: usize,
    pub words: f32,
    pub meaning: Option<f32>,
    /// From 1 up, the item is worth showing.
    pub score: f32,
}

/// Scores every item against the prompt, and returns them best first.
pub fn rank(catalogue: &Catalogue, prompt: &str, model: Option<&Model>) -> Result<Vec<Fit>, Damaged> {
    let prompt = clip(prompt, MAX_PROMPT_BYTES);
    let blobs = catalogue.blobs()?;
    let shapes = blobs.get(SHAPES)?.as_chunks::<3>().0;
    let matches = match_words(&blobs, prompt, shapes.len())?;
    let word_count = content_word_count(prompt);
    let length_penalty = (word_count / SHORT_PROMPT).max(1.0).sqrt();

    let mut vectors: &[i8] = bytemuck::cast_slice(blobs.get(VECTORS)?);
    let mut embedded_prompt = None;
    if let Some(model) = model
        && !vectors.is_empty()
        && word_count > 0.0
    {
        let vector = model.meaning(prompt)?;
        embedded_prompt = Some((model.everydayness(&vector)?, vector));
    }
    let words_threshold = threshold(WORDS_THRESHOLD, shapes.len());
    let fused_threshold = threshold(FUSED_THRESHOLD, shapes.len());
    let threshold_with_requests = threshold(THRESHOLD_WITH_REQUESTS, shapes.len());
    let mut fits = Vec::with_capacity(shapes.len());
    for (number, (&[vector_count, requests_flag, situation_flag], matched)) in shapes.iter().zip(matches).enumerate() {
        let (has_requests, has_situation) = (requests_flag == 1, situation_flag == 1);
        let share = if has_situation && !matched.is_in_situation { OTHER_SITUATION } else { 1.0 };
        let words = share * matched.weight / length_penalty;
        let mut meaning = None;
        if let Some((everydayness, query)) = &embedded_prompt
            && vector_count > 0
        {
            let (own, rest) = vectors.split_at_checked(usize::from(vector_count) * query.len()).ok_or(Damaged)?;
            vectors = rest;
            let cosines: Vec<f32> = own.chunks_exact(query.len()).map(|vector| cosine(query, vector)).collect();
            meaning = Some(match has_requests {
                true => closeness_to_requests(&cosines) - EVERYDAY_WEIGHT_WITH_REQUESTS * everydayness,
                false => closeness(&cosines, has_situation) - EVERYDAY_WEIGHT * everydayness,
            });
        }
        let score = match meaning {
            Some(meaning) if has_requests => (meaning + WORDS_WEIGHT * words) / threshold_with_requests,
            Some(meaning) => (meaning + WORDS_WEIGHT * words) / fused_threshold,
            None => words / words_threshold,
        };
        fits.push(Fit { number, words, meaning, score });
    }
    fits.sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then(a.number.cmp(&b.number)));
    Ok(fits)
}

/// The terms that one item shares with the prompt, summed up.
#[derive(Clone, Default)]
struct WordMatch {
    weight: f32,
    is_in_situation: bool,
}

fn match_words(blobs: &Blobs, prompt: &str, item_count: usize) -> Result<Vec<WordMatch>, Damaged> {
    let mut hashes: Vec<u32> = terms(prompt).iter().map(|term| term_hash(term)).collect();
    hashes.sort_unstable();
    hashes.dedup();
    let mut matches = vec![WordMatch::default(); item_count];
    for hash in hashes {
        for posting in postings::find(blobs.get(Catalogue::bucket(blobs, hash))?, hash) {
            let posting = posting?;
            let matched = matches.get_mut(posting.item).ok_or(Damaged)?;
            matched.weight += posting.weight;
            matched.is_in_situation |= posting.is_in_situation;
        }
    }
    Ok(matches)
}

/// Goes from the threshold for 20 items to that for 500 with the logarithm of their number.
fn threshold([among_20, among_500]: [f32; 2], item_count: usize) -> f32 {
    let position = (item_count as f64 / 20.0).max(1.0).ln() / (500.0_f64 / 20.0).ln();
    among_20 + (among_500 - among_20) * position as f32
}

/// How near an item is to the prompt. If it has a situation, the last two cosines are its situation's and subject's.
fn closeness(cosines: &[f32], has_situation: bool) -> f32 {
    let best = |cosines: &[f32]| cosines.iter().copied().fold(-1.0, f32::max);
    match cosines {
        [wholes @ .., situation, subject] if has_situation => {
            let misfit = (MIN_COSINE_OF_HALVES - situation.min(*subject)).max(0.0);
            best(wholes).max((situation + subject) / 2.0) - MISFIT_WEIGHT * misfit
        }
        wholes => best(wholes),
    }
}

/// The last cosine is that of the blend, which one odd request cannot sway.
fn closeness_to_requests(cosines: &[f32]) -> f32 {
    let Some((blend, requests)) = cosines.split_last() else { return -1.0 };
    NEAREST_REQUEST_WEIGHT * requests.iter().copied().fold(-1.0, f32::max) + (1.0 - NEAREST_REQUEST_WEIGHT) * blend
}

#[cfg(test)]
mod tests {
    use twiceshy_core::rule::Scope;
    use twiceshy_rules::cache::{Check, Compiled};

    use super::*;
    use crate::scratch::{Scratch, fact};

    fn build(scratch: &Scratch) -> Catalogue {
        Catalogue::build(&scratch.project, &mut Compiled::open(&scratch.project, Check::EveryFile), None, 0).unwrap()
    }

    fn shown(catalogue: &Catalogue, prompt: &str) -> Vec<String> {
        let fits = rank(catalogue, prompt, None).unwrap();
        fits.iter().filter(|fit| fit.score >= 1.0).map(|fit| catalogue.item(fit.number).unwrap().id).collect()
    }

    #[test]
    fn a_prompt_brings_up_only_what_it_is_about_in_either_language() {
        let scratch = Scratch::new();
        scratch.add_advice(Scope::Private, "reversible", "When adding a database migration, keep it reversible.");
        scratch.add_advice(Scope::Private, "cents", "Store invoice amounts in cents.");
        let catalogue = build(&scratch);
        assert_eq!(shown(&catalogue, "write a migration for orders"), ["reversible"]);
        assert_eq!(shown(&catalogue, "写一个数据库迁移"), ["reversible"]);
        assert_eq!(shown(&catalogue, "show the invoice amount"), ["cents"]);
        assert!(shown(&catalogue, "ok, please keep going").is_empty());
    }

    #[test]
    fn a_new_fact_outdates_the_catalogue_and_an_expired_one_is_left_out() {
        let scratch = Scratch::new();
        scratch.remember(&fact("freeze", "The release freeze starts soon.", 200));
        assert!(rank(&build(&scratch), "release freeze", None).unwrap().is_empty());
        let rules = Compiled::open(&scratch.project, Check::EveryFile);
        assert!(Catalogue::open(&scratch.project, &rules, None).is_some());

        let staging = fact("staging", "Staging runs in Frankfurt.", 0);
        scratch.remember(&staging);
        assert!(Catalogue::open(&scratch.project, &rules, None).is_none());
        assert_eq!(shown(&build(&scratch), "deploy to staging"), [staging.id()]);
    }

    #[test]
    fn more_items_need_a_higher_score() {
        assert_eq!([1, 20, 100, 500].map(|items| threshold([4.0, 8.0], items)), [4.0, 4.0, 6.0, 8.0]);
    }

    #[test]
    fn an_item_loses_when_its_situation_does_not_fit() {
        assert_eq!(closeness(&[0.5, 0.25, 0.5], true), 0.5);
        assert!(closeness(&[0.5, 0.0, 0.5], true) < 0.5);
    }
}
