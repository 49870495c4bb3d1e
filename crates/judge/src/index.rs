//! The compiled rules, as a list of blobs: the caller's notes, the buckets of a hash table, and each rule as JSON.
//!
//! A bucket lists postings: a key such as `run git push`, a rule, and a needle that must occur for the rule to be worth
//! decoding.

use std::cell::LazyCell;
use std::collections::BTreeSet;

pub use twiceshy_core::blobs::Damaged;
use twiceshy_core::blobs::{self, Blobs, read_word, word};
use twiceshy_core::verdict::ScopedRule;
use xxhash_rust::xxh3::xxh3_64;

use crate::keys::{Posting, Searched};
use crate::pattern::BEYOND_ASCII;
use crate::rule;
use crate::scene::Scene;

const MAGIC: &[u8; 8] = b"twshyix1";
/// A stored posting starts with the hash of its key (4 bytes), its rule's number (4) and its needle's length (1).
const POSTING_HEAD: usize = 9;
/// A longer needle is cut short, which can only find more rules.
const MAX_NEEDLE: usize = 32;

/// `notes` is kept for the caller, who needs to know what the index was built from.
pub fn compile(rules: &[ScopedRule], notes: &[u8]) -> Vec<u8> {
    let mut buckets = vec![Vec::new(); rules.len().next_power_of_two()];
    for (number, source) in rules.iter().enumerate() {
        for Posting { key, needle } in rule::postings(&source.rule) {
            let hash = key_hash(&key);
            let needle = needle.as_bytes()[..needle.len().min(MAX_NEEDLE)].to_ascii_lowercase();
            let slot = hash as usize % buckets.len();
            buckets[slot].extend([&hash.to_le_bytes()[..], &word(number), &[needle.len() as u8], &needle].concat());
        }
    }
    let bucket_count = buckets.len();
    let encoded = rules.iter().map(|source| {
        let mut source = source.clone();
        // Judging does not need the examples, and they would slow the decoding.
        source.rule.spec.examples = Default::default();
        // JSON cannot hold a path that is not UTF-8.
        source.file = source.file.to_string_lossy().into_owned().into();
        serde_json::to_vec(&source).expect("rules are plain data")
    });
    let blobs: Vec<Vec<u8>> = [notes.to_vec()].into_iter().chain(buckets).chain(encoded).collect();

    blobs::pack(MAGIC, bucket_count, &blobs)
}

pub struct Index<'a> {
    blobs: Blobs<'a>,
    buckets: usize,
    rules: usize,
}

impl<'a> Index<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Damaged> {
        let blobs = Blobs::open(MAGIC, bytes)?;
        let buckets = blobs.number.max(1);
        Ok(Self { blobs, buckets, rules: blobs.count.checked_sub(1 + buckets).ok_or(Damaged)? })
    }

    /// Reads every blob. Otherwise damage is noticed only in the blobs that are used.
    pub fn check(&self) -> Result<(), Damaged> {
        (0..self.blobs.count).try_for_each(|at| self.blobs.get(at).map(drop))
    }

    pub fn notes(&self) -> Result<&'a [u8], Damaged> {
        self.blobs.get(0)
    }

    pub fn rules(&self) -> impl Iterator<Item = Result<ScopedRule, Damaged>> {
        (0..self.rules).map(|number| self.rule(number))
    }

    pub fn rule(&self, number: usize) -> Result<ScopedRule, Damaged> {
        serde_json::from_slice(self.blobs.get(1 + self.buckets + number)?).map_err(|_| Damaged)
    }

    /// The numbers of the rules that could match the scene.
    pub(crate) fn candidates(&self, scene: &Scene) -> Result<BTreeSet<usize>, Damaged> {
        let mut found = BTreeSet::new();
        for (searched, keys) in rule::lookups(scene).iter() {
            let haystack = LazyCell::new(|| {
                let text = match searched {
                    Searched::Text(text) => text,
                    Searched::ChangedLines(change) => scene.revision(*change)?.after.changed_text(),
                };
                Some(Box::new(Haystack::new(text)))
            });
            let occurs = |needle: &[u8]| haystack.as_ref().is_some_and(|haystack| haystack.holds(needle));
            keys.iter().try_for_each(|key| self.collect(key, occurs, &mut found))?;
        }
        Ok(found)
    }

    /// The rules that are filed under a key with no text to search.
    pub(crate) fn filed_under(&self, key: &str) -> Result<BTreeSet<usize>, Damaged> {
        let mut found = BTreeSet::new();
        self.collect(key, |_| true, &mut found)?;
        Ok(found)
    }

    /// Adds the rules under `key` whose needle occurs. `occurs` is called only if the key has postings.
    fn collect(
        &self,
        key: &str,
        mut occurs: impl FnMut(&[u8]) -> bool,
        found: &mut BTreeSet<usize>,
    ) -> Result<(), Damaged> {
        let hash = key_hash(key);
        let mut postings = self.blobs.get(1 + hash as usize % self.buckets)?;
        while let Some(&length) = postings.get(POSTING_HEAD - 1) {
            let (posting, rest) = postings.split_at_checked(POSTING_HEAD + usize::from(length)).ok_or(Damaged)?;
            if posting[..4] == hash.to_le_bytes() && occurs(&posting[POSTING_HEAD..]) {
                found.insert(read_word(posting, 4)?);
            }
            postings = rest;
        }
        Ok(())
    }
}

fn key_hash(key: &str) -> u32 {
    xxh3_64(key.as_bytes()) as u32
}

/// Text that thousands of needles are looked for in. A set of its trigrams turns most of them away in a few steps.
pub struct Haystack {
    text: Vec<u8>,
    trigrams: [u64; 512],
}

impl Haystack {
    pub fn new(text: &str) -> Self {
        let mut text = text.as_bytes().to_ascii_lowercase();
        if !text.is_ascii() {
            text.extend(BEYOND_ASCII.as_bytes());
        }
        let mut trigrams = [0; 512];
        for bit in text.windows(3).map(trigram) {
            trigrams[bit / 64] |= 1 << (bit % 64);
        }
        Self { text, trigrams }
    }

    /// `needle` has to be in lower case.
    pub fn holds(&self, needle: &[u8]) -> bool {
        needle.windows(3).map(trigram).all(|bit| self.trigrams[bit / 64] & (1 << (bit % 64)) != 0)
            && memchr::memmem::find(&self.text, needle).is_some()
    }
}

/// Hashes three bytes to one of the 32,768 bits in `Haystack::trigrams`.
fn trigram(bytes: &[u8]) -> usize {
    (u32::from_le_bytes([bytes[0], bytes[1], bytes[2], 0]).wrapping_mul(0x9e37_79b1) >> 17) as usize
}
