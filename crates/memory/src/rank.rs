//! How well each item fits a prompt: by its words (BM25), by its meaning, and by a weighted sum of the two.

use twiceshy_core::blobs::{Damaged, read_word};
use twiceshy_core::terms::terms;
use twiceshy_core::text::clip;
use twiceshy_embed::{Model, cosine};

use crate::catalogue::{Catalogue, POSTING, SHAPES, VECTORS, term_hash};
use crate::words::substance;

pub const MAX_ITEMS: usize = 3;
/// Only the start of a prompt is read, so a long one costs no more.
const MAX_PROMPT_BYTES: usize = 1000;
/// In a prompt with more words than this, some match by chance.
const SHORT_PROMPT: f32 = 6.0;
const WORDS_WEIGHT: f32 = 0.03;
/// "Run the tests" is near many rules and needs none of them.
const EVERYDAY_WEIGHT: f32 = 0.5;
/// The soft AND: an item loses when the worse of its situation and its subject fits less than this.
const BOTH_FIT: f32 = 0.1;
const MISFIT_WEIGHT: f32 = 0.5;
/// What is left of the words' score when none of them is of the item's situation.
const OTHER_SITUATION: f32 = 0.7;
/// The score that an item needs among 20 items and among 500. The more there are, the more of them fit by chance.
const WORDS_BAR: [f32; 2] = [4.3, 7.3];
const FUSED_BAR: [f32; 2] = [0.25, 0.43];

#[derive(Clone, Copy, Default)]
pub struct Fit {
    pub number: usize,
    pub words: f32,
    pub meaning: Option<f32>,
    /// From 1 up, the item is worth showing.
    pub score: f32,
}

/// Every item, best first.
pub fn rank(catalogue: &Catalogue, prompt: &str, model: Option<&Model>) -> Result<Vec<Fit>, Damaged> {
    let (prompt, blobs) = (clip(prompt, MAX_PROMPT_BYTES), catalogue.blobs()?);
    let shapes = blobs.get(SHAPES)?.as_chunks::<2>().0;
    let mut matched = vec![(0.0, false); shapes.len()];
    let mut hashes: Vec<u32> = terms(prompt).iter().map(|term| term_hash(term)).collect();
    hashes.sort_unstable();
    hashes.dedup();
    for hash in hashes {
        let postings = blobs.get(Catalogue::bucket(&blobs, hash))?.chunks_exact(POSTING);
        for posting in postings.filter(|posting| posting.starts_with(&hash.to_le_bytes())) {
            let weight = f32::from_bits(read_word(posting, 8)? as u32);
            let own = matched.get_mut(read_word(posting, 4)?).ok_or(Damaged)?;
            *own = (own.0 + weight.abs(), own.1 || weight < 0.0);
        }
    }

    let substance = substance(prompt);
    let mut vectors: &[i8] = bytemuck::cast_slice(blobs.get(VECTORS)?);
    let model = model.filter(|_| !vectors.is_empty() && substance > 0.0);
    let query =
        model.map(|model| model.meaning(prompt).and_then(|own| Ok((model.everydayness(&own)?, own)))).transpose()?;
    let crowding = ((shapes.len() as f64 / 20.0).max(1.0).ln() / 25f64.ln()) as f32;
    let bar = |[few, many]: [f32; 2]| few + (many - few) * crowding;
    let mut fits = Vec::with_capacity(shapes.len());
    for (number, (&[count, has_situation], (sum, in_situation))) in shapes.iter().zip(matched).enumerate() {
        let share = if has_situation == 1 && !in_situation { OTHER_SITUATION } else { 1.0 };
        let words = share * sum / (substance / SHORT_PROMPT).max(1.0).sqrt();
        let mut meaning = None;
        if let Some((everydayness, query)) = query.as_ref().filter(|_| count > 0) {
            let own;
            (own, vectors) = vectors.split_at_checked(usize::from(count) * query.len()).ok_or(Damaged)?;
            let cosines: Vec<f32> = own.chunks_exact(query.len()).map(|vector| cosine(query, vector)).collect();
            meaning = Some(closeness(&cosines, has_situation == 1) - EVERYDAY_WEIGHT * everydayness);
        }
        let score = meaning.map_or(words / bar(WORDS_BAR), |meaning| (meaning + WORDS_WEIGHT * words) / bar(FUSED_BAR));
        fits.push(Fit { number, words, meaning, score });
    }
    fits.sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then(a.number.cmp(&b.number)));
    Ok(fits)
}

fn closeness(cosines: &[f32], has_situation: bool) -> f32 {
    let best = |cosines: &[f32]| cosines.iter().copied().fold(-1.0, f32::max);
    match cosines {
        [wholes @ .., situation, subject] if has_situation => {
            best(wholes).max((situation + subject) / 2.0)
                - MISFIT_WEIGHT * (BOTH_FIT - situation.min(*subject)).max(0.0)
        }
        wholes => best(wholes),
    }
}
