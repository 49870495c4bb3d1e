//! Reads JSON whose exact shape differs between tools and versions.

use std::borrow::Cow;

use anyhow::{Context, Result};
use serde_json::{Deserializer, Value};
use twiceshy_core::Error;

pub(super) fn looks_like_json(text: &str) -> bool {
    text.trim_start().starts_with(['[', '{'])
}

/// What the text's fenced blocks of JSON hold, as a model or a chat gives them. Any other text is returned whole.
pub(super) fn unfenced(text: &str) -> Cow<'_, str> {
    if looks_like_json(text) {
        return text.into();
    }
    let (mut json, mut block) = (String::new(), None::<String>);
    // The fence at the end closes a block that was cut short.
    for line in text.lines().chain(["```"]) {
        if !is_fence(line) {
            block.iter_mut().for_each(|block| block.extend([line, "\n"]));
        } else if let Some(closed) = block.take() {
            json += if looks_like_json(&closed) { &closed } else { "" };
        } else {
            block = Some(String::new());
        }
    }
    if json.is_empty() { text.into() } else { json.into() }
}

pub(super) fn is_fence(line: &str) -> bool {
    ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence))
}

/// Every object in one or more JSON documents, however deep. `gh --paginate` prints several documents.
pub(super) fn objects(json: &str) -> Result<Vec<Value>> {
    let documents: Result<Vec<Value>, _> = Deserializer::from_str(&unfenced(json)).into_iter().collect();
    let mut pending = documents.context(Error::invalid("it is not valid JSON"))?;
    let mut found = Vec::new();
    pending.reverse();
    while let Some(value) = pending.pop() {
        match &value {
            Value::Array(items) => pending.extend(items.iter().rev().cloned()),
            Value::Object(table) => {
                pending.extend(table.values().rev().filter(|inner| inner.is_object() || inner.is_array()).cloned());
                found.push(value);
            }
            _ => {}
        }
    }
    Ok(found)
}
