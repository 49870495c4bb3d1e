//! Keeps a job small enough for an agent's tools.

use std::collections::HashSet;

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
