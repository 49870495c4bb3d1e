//! Edits a JSON settings file as a guest: the rest of its content and layout stay.

use anyhow::{Context, Result, anyhow};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

pub(crate) const OWN_KEY: &str = "twiceshy";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    /// The client would ignore a file with comments or trailing commas, hooks and all.
    Strict,
    WithComments,
    Json5,
}

pub(crate) fn edit(
    text: Option<&str>,
    dialect: Dialect,
    change: impl FnOnce(&CstObject) -> Result<()>,
) -> Result<String> {
    let text = text.unwrap_or_default();
    let json = text.trim_start_matches('\u{feff}');
    let mark = &text[..text.len() - json.len()];
    let json = if json.trim().is_empty() { "{}\n" } else { json };
    if dialect == Dialect::Strict {
        serde_json::from_str::<serde::de::IgnoredAny>(json)
            .map_err(|error| anyhow!("it is not valid JSON: {error}"))?;
    }
    let is_loose = dialect == Dialect::Json5;
    let options = ParseOptions {
        allow_trailing_commas: is_loose,
        allow_loose_object_property_names: is_loose,
        allow_single_quoted_strings: is_loose,
        allow_missing_commas: false,
        ..ParseOptions::default()
    };
    let root = CstRootNode::parse(json, &options).map_err(|error| anyhow!("it is not valid JSON: {error}"))?;
    change(&root.object_value().context("it does not hold a JSON object")?)?;
    Ok(format!("{mark}{root}"))
}

pub(crate) fn value_of(node: &CstNode) -> Value {
    node.to_serde_value().unwrap_or_default()
}

/// `null` if the file is missing or cannot be understood.
pub(crate) fn read(path: &std::path::Path) -> Value {
    let text = std::fs::read_to_string(path).unwrap_or_default();
    let root = CstRootNode::parse(text.trim_start_matches('\u{feff}'), &ParseOptions::default());
    root.ok().and_then(|root| root.to_serde_value()).unwrap_or_default()
}

/// Puts `server` into the object at `path`, with whatever the user has added to the one that is there.
pub(crate) fn add_server(root: &CstObject, path: &[&str], server: &Value) -> Result<()> {
    let step = |object: CstObject, key: &&str| {
        object.object_value_or_create(key).with_context(|| format!("its `{key}` is not an object"))
    };
    let servers = path.iter().try_fold(root.clone(), step)?;
    match servers.get(OWN_KEY) {
        Some(known) if known.value().is_some_and(|value| value_of(&value)["command"] == server["command"]) => {}
        Some(known) => known.set_value(input(&merged(known.value().map(|value| value_of(&value)), server))),
        None => drop(servers.append(OWN_KEY, input(server))),
    }
    Ok(())
}

pub(crate) fn merged(old: Option<Value>, new: &Value) -> Value {
    old.iter()
        .chain([new])
        .filter_map(Value::as_object)
        .flatten()
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}

/// Removes twiceshy's entry from the object at `path`, and the objects above it that this empties.
pub(crate) fn remove_entry(object: &CstObject, path: &[&str]) -> bool {
    let Some((key, rest)) = path.split_first() else {
        return object.get(OWN_KEY).map(|entry| entry.remove()).is_some();
    };
    let was_there = object.object_value(key).is_some_and(|inner| remove_entry(&inner, rest));
    if was_there {
        remove_if_empty(object, key);
    }
    was_there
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
