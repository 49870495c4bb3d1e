//! Keeps a job small enough for an agent's tools.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};
use twiceshy_core::terms::terms_of;
use twiceshy_core::text::{clip, one_line};

use crate::jobs::topic::Topic;

/// Claude Code cuts a command's output at 30,000 characters. In bytes, the same limit also keeps a job in any script
/// under the 25,000 tokens that it takes from an MCP tool.
const MAX_JOB_BYTES: usize = 29_000;
/// The quotes, comma and indentation around an item of a list.
const ITEM_BYTES: usize = 8;
const MAX_FAILURES: usize = 8;
const MAX_FAILURE_BYTES: usize = 400;

/// The bytes that are left in a job with this `input`. A job that is asked again also has to hold its failures.
pub(super) fn left(topic: &dyn Topic, input: &Value, is_retry: bool) -> usize {
    let job = json!({ "instructions": topic.instructions(), "input": input, "schema": topic.schema() });
    let failures = if is_retry { MAX_FAILURES * (MAX_FAILURE_BYTES + 50) } else { 0 };
    MAX_JOB_BYTES.saturating_sub(format!("{job:#}").len() + failures)
}

/// The first of `lines` that fit into `room`, which shrinks by them.
pub(super) fn fill(lines: impl IntoIterator<Item = String>, room: &mut usize) -> Vec<String> {
    let fits = |line: &String| {
        let left = room.checked_sub(json!(line).to_string().len() + ITEM_BYTES);
        left.inspect(|left| *room = *left).is_some()
    };
    lines.into_iter().take_while(fits).collect()
}

/// Puts the lines first that have most of their words in `text`. Equal ones keep their order.
pub(super) fn closest_first(mut lines: Vec<String>, text: &str) -> Vec<String> {
    let present: HashSet<String> = terms_of(text);
    lines.sort_by_cached_key(|line| {
        let own = terms_of(line);
        std::cmp::Reverse(10 * own.intersection(&present).count() / own.len().max(1))
    });
    lines
}

/// Puts each topic's nearest line first, then each one's second nearest, and so on. A word counts for more the fewer
/// lines have it.
pub(super) fn nearest_to_each(lines: Vec<String>, topics: &[String]) -> Vec<String> {
    let words: Vec<HashSet<String>> = lines.iter().map(|line| terms_of(line)).collect();
    let mut lines_with = HashMap::<&str, usize>::new();
    words.iter().flatten().for_each(|word| *lines_with.entry(word).or_default() += 1);
    // Whole numbers add up to the same in any order.
    let weight = |word: &String| (100.0 * (1.0 + lines.len() as f64 / lines_with[&**word] as f64).ln()) as usize;
    let mut best_places = vec![usize::MAX; lines.len()];
    for topic in topics.iter().map(|topic| terms_of(topic)) {
        let nearness = |own: &HashSet<String>| own.intersection(&topic).map(weight).sum::<usize>();
        let mut near: Vec<(usize, usize)> = words.iter().map(nearness).enumerate().filter(|own| own.1 > 0).collect();
        near.sort_by_key(|&(_, nearness)| std::cmp::Reverse(nearness));
        for (place, (at, _)) in near.into_iter().enumerate() {
            best_places[at] = best_places[at].min(place);
        }
    }
    let mut placed: Vec<(usize, String)> = best_places.into_iter().zip(lines).collect();
    placed.sort_by_key(|(place, _)| *place);
    placed.into_iter().map(|(_, line)| line).collect()
}

/// The failures as they are reported: short, and only the first few.
pub(super) fn brief(failures: &[String]) -> Vec<String> {
    let short = |failure: &String| clip(&one_line(failure, MAX_FAILURE_BYTES), MAX_FAILURE_BYTES).to_owned();
    if failures.len() <= MAX_FAILURES {
        return failures.iter().map(short).collect();
    }
    let (shown, rest) = failures.split_at(MAX_FAILURES - 1);
    let names: Vec<&str> = rest.iter().filter_map(|failure| failure.split(':').next()).collect();
    shown.iter().chain([&format!("these failed too: {}", names.join(", "))]).map(short).collect()
}
