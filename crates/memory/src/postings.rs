//! The catalogue's index of words: a hash table from each term to the items that have it, with BM25 weights.

use std::collections::{BTreeMap, HashMap};

use twiceshy_core::blobs::{Damaged, read_word, word};
use xxhash_rust::xxh3::xxh3_64;

use crate::words::{Lexicon, situation_and_subject};

const POSTING_BYTES: usize = 12;
/// A term's rarity is worked out as if there were at least this many items. Among five rules, no word would be rare.
const MIN_ITEMS_FOR_RARITY: usize = 500;
/// BM25's `k1`.
const SATURATION: f32 = 1.2;
/// BM25's `b`.
const LENGTH_DAMPING: f32 = 0.5;
/// What a word of a request counts for. Most of them are only the setting of an example.
const REQUEST_WEIGHT: f32 = 0.5;
const TRANSLATION_WEIGHT: f32 = 0.8;

/// The texts by which an item is found.
#[derive(Default)]
pub(crate) struct ItemTexts {
    /// The rule's instruction, or the fact.
    pub own: String,
    /// The words in which the user taught the rule, or the fact's key.
    pub quote: String,
    /// The paths and commands that a rule is tied to.
    pub triggers: String,
    /// Requests for which the rule matters, from its key `situations`.
    pub requests: Vec<String>,
}

/// One term in one item. It is stored as the term's hash, the item's number and the weight, in four bytes each.
pub(crate) struct Posting {
    pub item: usize,
    pub weight: f32,
    /// The term says when the item applies. This is stored as the weight's sign.
    pub is_in_situation: bool,
}

impl Posting {
    fn encode(&self, hash: u32) -> Vec<u8> {
        let signed = if self.is_in_situation { -self.weight } else { self.weight };
        [hash.to_le_bytes(), word(self.item), signed.to_le_bytes()].concat()
    }

    fn decode(bytes: &[u8]) -> Result<Self, Damaged> {
        let signed = f32::from_bits(read_word(bytes, 8)? as u32);
        Ok(Self { item: read_word(bytes, 4)?, weight: signed.abs(), is_in_situation: signed < 0.0 })
    }
}

pub(crate) fn term_hash(term: &str) -> u32 {
    xxh3_64(term.as_bytes()) as u32
}

/// The postings in `bucket` of the term with this hash.
pub(crate) fn find(bucket: &[u8], hash: u32) -> impl Iterator<Item = Result<Posting, Damaged>> {
    bucket.chunks_exact(POSTING_BYTES).filter(move |bytes| bytes.starts_with(&hash.to_le_bytes())).map(Posting::decode)
}

/// How one item uses one term.
#[derive(Default)]
struct TermUse {
    times: f32,
    /// The term's share of a translated word. It counts only if the item lacks the term itself.
    translated_share: f32,
    is_in_situation: bool,
}

/// The buckets of the hash table.
pub(crate) fn build(items: &[&ItemTexts]) -> Vec<Vec<u8>> {
    let lexicon = Lexicon::new();
    let mut uses_by_term = BTreeMap::<String, Vec<(usize, TermUse)>>::new();
    let mut lengths = Vec::new();
    for (item, texts) in items.iter().enumerate() {
        let uses = term_uses(&lexicon, texts);
        lengths.push(uses.values().map(|used| used.times).sum::<f32>());
        for (term, used) in uses {
            uses_by_term.entry(term).or_default().push((item, used));
        }
    }
    let mean_length = (lengths.iter().sum::<f32>() / lengths.len() as f32).max(1.0);
    let bucket_count = (uses_by_term.len() / 4).next_power_of_two();
    let mut buckets = vec![Vec::new(); bucket_count];
    for (term, uses) in uses_by_term {
        let inverse_frequency = (items.len().max(MIN_ITEMS_FOR_RARITY) + 1) as f64 / (uses.len() as f64 + 0.5);
        let rarity = inverse_frequency.ln() as f32 * lexicon.weight(&term);
        let hash = term_hash(&term);
        for (item, used) in uses {
            let (times, share) =
                if used.times > 0.0 { (used.times, 1.0) } else { (1.0, used.translated_share * TRANSLATION_WEIGHT) };
            let damping = SATURATION * (1.0 - LENGTH_DAMPING + LENGTH_DAMPING * lengths[item] / mean_length);
            let weight = share * rarity * times * (SATURATION + 1.0) / (times + damping);
            let posting = Posting { item, weight, is_in_situation: used.is_in_situation };
            buckets[hash as usize % bucket_count].extend(posting.encode(hash));
        }
    }
    buckets
}

fn term_uses(lexicon: &Lexicon, texts: &ItemTexts) -> HashMap<String, TermUse> {
    let (situation, subject) = situation_and_subject(&texts.own).unwrap_or(("", &texts.own));
    let mut uses = HashMap::<String, TermUse>::new();
    for (text, is_situation) in [(situation, true), (subject, false), (&texts.quote, true), (&texts.triggers, true)] {
        for term in lexicon.content_terms(text) {
            let used = uses.entry(term).or_default();
            used.times += 1.0;
            used.is_in_situation |= is_situation;
        }
        for (term, share) in lexicon.translations(text) {
            let used = uses.entry(term).or_default();
            used.translated_share = used.translated_share.max(share);
            used.is_in_situation |= is_situation;
        }
    }
    for term in texts.requests.iter().flat_map(|request| lexicon.content_terms(request)) {
        let used = uses.entry(term).or_default();
        used.times += REQUEST_WEIGHT;
        used.is_in_situation = true;
    }
    uses
}
