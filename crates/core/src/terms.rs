//! The words by which texts are compared and found, in English and Chinese.

use std::collections::HashSet;

use crate::text::{is_cjk, listed};

/// Words that nearly every lesson has, written as [`stem`] leaves them: "thi" is the stem of "this".
const COMMON_STEMS: &str = include_str!("../data/common-stems.txt");
const NEGATIONS: &str = include_str!("../data/negations.txt");

/// The stems of a text's words and each pair of CJK characters, in order and with repeats.
pub fn terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    for word in text.split(|c: char| !c.is_alphanumeric() || is_cjk(c)).filter(|word| !word.is_empty()) {
        terms.push(stem(&word.to_lowercase()));
        // `retryPayment` is also about retrying and about payments.
        let parts = camel_case_parts(word);
        if parts.len() > 1 {
            terms.extend(parts.iter().map(|part| stem(&part.to_lowercase())));
        }
    }
    for run in text.split(|c: char| !is_cjk(c)).filter(|run| !run.is_empty()) {
        let chars: Vec<char> = run.chars().collect();
        terms.extend(chars.windows(2.min(chars.len())).map(String::from_iter));
    }
    terms
}

fn camel_case_parts(word: &str) -> Vec<&str> {
    let bytes = word.as_bytes();
    let (mut parts, mut start) = (Vec::new(), 0);
    for at in 1..bytes.len() {
        if bytes[at - 1].is_ascii_lowercase() && bytes[at].is_ascii_uppercase() {
            parts.push(&word[start..at]);
            start = at;
        }
    }
    parts.push(&word[start..]);
    parts
}

/// A rough stem, which is the same for `migrate`, `migrating` and `migrations`.
pub fn stem(word: &str) -> String {
    let mut stem = word;
    if !word.ends_with("ss") && !word.ends_with("us") {
        stem = without_ending(stem, &["s"], 2);
    }
    stem = without_ending(stem, &["ment", "ion", "ly"], 5);
    stem = without_ending(stem, &["ing", "ed"], 3);
    stem = without_ending(stem, &["e"], 3);
    stem = without_ending(stem, &["i", "y"], 3);
    match stem.as_bytes() {
        // "Committing" has left "committ".
        [_, _, .., a, b] if a == b && a.is_ascii_alphabetic() => stem[..stem.len() - 1].to_owned(),
        _ => stem.to_owned(),
    }
}

/// Removes the first of `endings` that leaves at least `min_length` bytes.
fn without_ending<'a>(word: &'a str, endings: &[&str], min_length: usize) -> &'a str {
    let stem = endings.iter().find_map(|ending| word.strip_suffix(ending).filter(|stem| stem.len() >= min_length));
    stem.unwrap_or(word)
}

/// The terms of a lesson, without the words that every lesson has.
pub fn terms_of(text: &str) -> HashSet<String> {
    terms(text).into_iter().filter(|term| !listed(COMMON_STEMS, term)).collect()
}

/// The share of their terms that two texts have in common, from 0 to 1.
pub fn likeness(a: &str, b: &str) -> f64 {
    jaccard(&terms_of(a), &terms_of(b))
}

pub fn jaccard(a: &HashSet<String>, b: &HashSet<String>) -> f64 {
    let shared = a.intersection(b).count();
    shared as f64 / (a.len() + b.len() - shared).max(1) as f64
}

/// Whether the text has a word such as "not" or "never".
pub fn is_negative(text: &str) -> bool {
    text.to_lowercase().split([' ', ',']).any(|word| listed(NEGATIONS, word)) || text.contains(['不', '别', '禁'])
}
