//! Finds the JSON object in what a model wrote.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};

pub const MAX_ANSWER_BYTES: usize = 256 << 10;
const NOT_AN_OBJECT: &str = "the answer is not the JSON object that was asked for";
/// What models put around their reasoning.
const REASONING_TAGS: [(&str, &str); 6] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("[THINK]", "[/THINK]"),
    ("<|channel|>analysis", "<|channel|>final"),
];

/// The object may follow the model's reasoning, and have a fence or sentences around it.
pub fn object_in(text: &str) -> Result<Value> {
    let mut text = text.trim();
    while let Some((_, closing)) = REASONING_TAGS.iter().find(|(opening, _)| text.starts_with(opening)) {
        text = text.split_once(closing).context("the answer was cut off in the middle of its reasoning")?.1.trim();
    }
    // A server's template may have opened the reasoning, so that only its end is marked.
    let after_reasoning = REASONING_TAGS.iter().find_map(|(_, closing)| text.split_once(closing));
    match after_reasoning {
        Some((before, after)) if !ends_in_string(before) => only_object_in(after.trim()),
        Some((_, after)) => only_object_in(text).or_else(|_| only_object_in(after.trim())),
        None => only_object_in(text),
    }
}

/// A JSON string has no line break in it, so the quotes of the last line decide.
fn ends_in_string(text: &str) -> bool {
    let line = text.rsplit('\n').next().unwrap_or_default().replace("\\\\", "").replace("\\\"", "");
    line.matches('"').count() % 2 == 1
}

fn only_object_in(text: &str) -> Result<Value> {
    ensure!(text.len() <= MAX_ANSWER_BYTES, "an answer may have at most {} KiB", MAX_ANSWER_BYTES >> 10);
    let unfenced = text.trim_start_matches("```json").trim_start_matches('`').trim_start();
    ensure!(!unfenced.starts_with(['[', '"']), NOT_AN_OBJECT);
    let (mut fenced, mut bare, mut rest) = (Vec::new(), Vec::new(), text);
    while let Some(start) = rest.find('{') {
        let (before, from_brace) = rest.split_at(start);
        let inside = from_brace[1..].trim_start();
        let is_json = inside.starts_with('"') || (inside.starts_with('}') && unfenced.starts_with('{'));
        // What a broken object holds is skipped with it, so that a part is never taken for the whole.
        let length = match balanced_length(from_brace) {
            Some(length) => length,
            None if is_json => bail!("{NOT_AN_OBJECT}: it is cut off before its end"),
            None => break,
        };
        if is_json {
            let is_fenced = before.trim_end().trim_end_matches("json").ends_with("```");
            if is_fenced { &mut fenced } else { &mut bare }.push(&from_brace[..length]);
        }
        rest = &from_brace[length..];
    }
    let mut objects = if fenced.is_empty() { bare } else { fenced };
    objects.dedup();
    ensure!(objects.len() < 2, "the answer has {} JSON objects, and one was asked for", objects.len());
    let object = objects.first().context(NOT_AN_OBJECT)?;
    Ok(serde_json::from_str::<Map<String, Value>>(object).context(NOT_AN_OBJECT)?.into())
}

/// The length up to the brace that closes the one with which `text` starts.
fn balanced_length(text: &str) -> Option<usize> {
    let (mut depth, mut is_in_string, mut bytes) = (0, false, text.bytes().enumerate());
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'"' => is_in_string = !is_in_string,
            b'\\' if is_in_string => drop(bytes.next()),
            b'{' if !is_in_string => depth += 1,
            b'}' if !is_in_string && depth == 1 => return Some(at + 1),
            b'}' if !is_in_string => depth -= 1,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_object_is_found_among_reasoning_and_sentences() {
        let object = r#"{"a": {"b": "} \" </think> ``` {"}}"#;
        for around in [
            "@",
            "```json\n@\n```",
            "Sure, for {name}: @ Use {} or ${HOME}.",
            "<think>Say {\"a\": 1}, or { \"b</think>\n@",
            "<thinking>{</thinking><thinking>}</thinking>```\n@\n```",
            "Perhaps {\"a\": 1}? No: {\n</think>\n\n@",
            "<|channel|>analysis<|message|>{\"a\": 1}<|end|><|channel|>final<|message|>@",
            "Not {\"a\": 1}, but:\n```json\n@\n```",
        ] {
            let found = object_in(&around.replace('@', object)).unwrap_or_else(|error| panic!("{around}: {error}"));
            assert_eq!(found, serde_json::from_str::<Value>(object).unwrap(), "{around}");
        }
        assert_eq!(object_in("{}").unwrap(), serde_json::json!({}));
    }

    #[test]
    fn a_part_or_a_thought_is_never_taken_for_the_answer() {
        for (text, cause) in [
            (r#"{"items": [{"a": 1}, {"a": "#, "cut off"),
            (r#"<think>Say {"a": 1}"#, "cut off"),
            (r#"<think>Say {"a": 1}</think>I cannot help."#, "not the JSON"),
            (r#"Say {"a": 1}</think>I cannot help."#, "not the JSON"),
            (r#"{"items": [{"a": 1},]}"#, "not the JSON"),
            (r#"{items: [{"a": 1}]}"#, "not the JSON"),
            ("```json\n[{\"a\": 1}]\n```", "not the JSON"),
            (r#"{"a": 1} or {"a": 2}"#, "2 JSON objects"),
        ] {
            assert!(object_in(text).unwrap_err().to_string().contains(cause), "{text}");
        }
    }

    #[test]
    fn the_limit_is_on_the_answer_and_not_on_the_reasoning() {
        let of_length = |bytes: usize| format!(r#"{{"a":"{}"}}"#, "x".repeat(bytes - 8));
        assert!(object_in(&format!("<think>{}</think>{}", "{".repeat(1 << 20), of_length(MAX_ANSWER_BYTES))).is_ok());
        assert!(object_in(&of_length(MAX_ANSWER_BYTES + 1)).unwrap_err().to_string().contains("at most 256 KiB"));
    }
}
