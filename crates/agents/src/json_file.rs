//! Edits a JSON settings file as a guest: the rest of its content and layout stay.

use anyhow::{Context, Result, anyhow};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

pub(crate) fn edit(text: Option<&str>, change: impl FnOnce(&CstObject) -> Result<()>) -> Result<String> {
    let text = text.unwrap_or_default();
    let json = text.trim_start_matches('\u{feff}');
    let mark = &text[..text.len() - json.len()];
    let json = if json.trim().is_empty() { "{}\n" } else { json };
    // The client reads strict JSON, and would ignore a file with comments or trailing commas, hooks and all.
    serde_json::from_str::<serde::de::IgnoredAny>(json).map_err(|error| anyhow!("it is not valid JSON: {error}"))?;
    let root = CstRootNode::parse(json, &ParseOptions::default())?;
    change(&root.object_value().context("it does not hold a JSON object")?)?;
    Ok(format!("{mark}{root}"))
}

pub(crate) fn value_of(node: &CstNode) -> Value {
    serde_json::from_str(&node.to_string()).unwrap_or_default()
}

pub(crate) fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(table) => {
            CstInputValue::Object(table.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}

/// Removes `key` if twiceshy's leaving has emptied it.
pub(crate) fn remove_if_empty(object: &CstObject, key: &str) {
    let is_empty = |node: CstNode| node.children_exclude_trivia_and_tokens().is_empty();
    if let Some(property) = object.get(key).filter(|property| property.value().is_some_and(is_empty)) {
        property.remove();
    }
}
