//! Reads JSON whose exact shape differs between tools and versions.

use anyhow::{Context, Result};
use serde_json::{Deserializer, Value};
use twiceshy_core::Error;

pub(super) fn looks_like_json(text: &str) -> bool {
    text.trim_start().starts_with(['[', '{'])
}

/// Every object in one or more JSON documents, however deep. `gh --paginate` prints several documents.
pub(super) fn objects(json: &str) -> Result<Vec<Value>> {
    let documents: Result<Vec<Value>, _> = Deserializer::from_str(json).into_iter().collect();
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
