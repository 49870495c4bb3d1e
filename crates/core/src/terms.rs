//! The words by which texts are compared and found, in English and Chinese.

use std::collections::HashSet;

use crate::text::{is_cjk, listed};

/// The stems of a text's words and each pair of CJK characters, in order and with repeats.
pub fn terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    for word in text.split(|c: char| !c.is_alphanumeric() || is_cjk(c)).filter(|word| !word.is_empty()) {
        terms.push(stem(&word.to_lowercase()));
        // `retryPayment` is also about retrying and about payments.
        let humps = word
            .as_bytes()
            .windows(2)
            .enumerate()
            .filter(|(_, pair)| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
        let edges: Vec<usize> = [0].into_iter().chain(humps.map(|(at, _)| at + 1)).chain([word.len()]).collect();
        if edges.len() > 2 {
            terms.extend(edges.windows(2).map(|edge| stem(&word[edge[0]..edge[1]].to_lowercase())));
        }
    }
    for run in text.split(|c: char| !is_cjk(c)).filter(|run| !run.is_empty()) {
        let chars: Vec<char> = run.chars().collect();
        terms.extend(chars.windows(2.min(chars.len())).map(String::from_iter));
    }
    terms
}

/// Rough, but the same for `migrate`, `migrating` and `migrations`.
pub fn stem(word: &str) -> String {
    fn without<'a>(word: &'a str, endings: &[&str], least: usize) -> &'a str {
        endings.iter().find_map(|ending| word.strip_suffix(ending).filter(|stem| stem.len() >= least)).unwrap_or(word)
    }
    let singular = if word.ends_with("ss") || word.ends_with("us") { word } else { without(word, &["s"], 2) };
    let bare = without(without(singular, &["ment", "ion", "ly"], 5), &["ing", "ed"], 3);
    let stem = without(without(bare, &["e"], 3), &["i", "y"], 3);
    match stem.as_bytes() {
        [_, _, .., a, b] if a == b && a.is_ascii_alphabetic() => stem[..stem.len() - 1].to_owned(),
        _ => stem.to_owned(),
    }
}

/// The terms of a lesson, without the words that every lesson has.
pub fn terms_of(text: &str) -> HashSet<String> {
    const COMMON: &str = "the a an to of in on for and or is are be it thi that you we i our your pleas alwa never not no don t do use from now so with can just should";
    terms(text).into_iter().filter(|term| !listed(COMMON, term)).collect()
}

/// Jaccard similarity, from 0 to 1.
pub fn likeness(a: &str, b: &str) -> f64 {
    jaccard(&terms_of(a), &terms_of(b))
}

pub fn jaccard(a: &HashSet<String>, b: &HashSet<String>) -> f64 {
    let shared = a.intersection(b).count();
    shared as f64 / (a.len() + b.len() - shared).max(1) as f64
}

pub fn is_negative(text: &str) -> bool {
    text.to_lowercase().split([' ', ',']).any(|word| listed("not never no don't dont avoid stop without", word))
        || text.contains(['不', '别', '禁'])
}
