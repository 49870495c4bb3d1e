//! Edits a JSON settings file so that the rest of its content and its layout stay.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::{Map, Value};

use super::{OWN_KEY, read_text};
use crate::byte_order_mark;

/// The kind of JSON that a client accepts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    /// The client would ignore a file with comments or trailing commas, and the hooks in it too.
    Strict,
    WithComments,
    /// Comments and trailing commas.
    Jsonc,
    Json5,
}

/// `text` is `None` for a missing file.
pub(crate) fn edit(
    text: Option<&str>,
    dialect: Dialect,
    change: impl FnOnce(&CstObject) -> Result<()>,
) -> Result<String> {
    byte_order_mark::keep_around(text.unwrap_or_default(), |json| {
        let root = parse(if json.trim().is_empty() { "{}\n" } else { json }, dialect)?;
        change(&root.object_value().context("it does not hold a JSON object")?)?;
        Ok(root.to_string())
    })
}

fn parse(json: &str, dialect: Dialect) -> Result<CstRootNode> {
    if dialect == Dialect::Strict {
        serde_json::from_str::<serde::de::IgnoredAny>(json)
            .map_err(|error| anyhow!("it is not valid JSON: {error}"))?;
    }
    let is_json5 = dialect == Dialect::Json5;
    let options = ParseOptions {
        allow_trailing_commas: is_json5 || dialect == Dialect::Jsonc,
        allow_loose_object_property_names: is_json5,
        allow_single_quoted_strings: is_json5,
        allow_missing_commas: false,
        ..ParseOptions::default()
    };
    CstRootNode::parse(json, &options).map_err(|error| anyhow!("it is not valid JSON: {error}"))
}

/// Returns `null` if the file is missing or cannot be understood.
pub(crate) fn read(path: &Path) -> Value {
    let root = CstRootNode::parse(&read_text(path), &ParseOptions::default());
    root.ok().and_then(|root| root.to_serde_value()).unwrap_or_default()
}

/// The JSON string that `text` starts with, whatever follows it.
pub(super) fn leading_string(text: &str) -> Option<String> {
    serde_json::Deserializer::from_str(text).into_iter().next()?.ok()
}

/// Puts `server` into the object at `path`. What the user added to an earlier entry of twiceshy's stays.
pub(crate) fn add_server(root: &CstObject, path: &[&str], server: &Value) -> Result<()> {
    let mut servers = root.clone();
    for key in path {
        servers = servers.object_value_or_create(key).with_context(|| format!("its `{key}` is not an object"))?;
    }
    let Some(entry) = servers.get(OWN_KEY) else {
        servers.append(OWN_KEY, to_input(server));
        return Ok(());
    };
    let installed = entry.value().map(|node| value_of(&node)).unwrap_or_default();
    if installed["command"] != server["command"] {
        entry.set_value(to_input(&merged(&installed, server)));
    }
    Ok(())
}

/// The fields of both objects. Where both have a key, `new` wins.
pub(crate) fn merged(old: &Value, new: &Value) -> Value {
    let objects = [old, new].into_iter().filter_map(Value::as_object);
    objects.flat_map(Map::clone).collect()
}

/// Removes twiceshy's entry from the object at `path`, and each object above it that becomes empty.
/// Returns whether the entry was there.
pub(crate) fn remove_own_entry(object: &CstObject, path: &[&str]) -> bool {
    let Some((key, rest)) = path.split_first() else {
        return object.get(OWN_KEY).map(|entry| entry.remove()).is_some();
    };
    let was_there = object.object_value(key).is_some_and(|inner| remove_own_entry(&inner, rest));
    if was_there {
        remove_if_empty(object, key);
    }
    was_there
}

pub(super) fn remove_if_empty(object: &CstObject, key: &str) {
    if let Some(property) = object.get(key)
        && property.value().is_some_and(|node| node.children_exclude_trivia_and_tokens().is_empty())
    {
        property.remove();
    }
}

pub(crate) fn value_of(node: &CstNode) -> Value {
    node.to_serde_value().unwrap_or_default()
}

/// The same value in the form that the layout-keeping parser inserts.
pub(crate) fn to_input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(to_input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), to_input(value))).collect())
        }
    }
}
