//! What the answers to all kinds of job have in common.

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use serde_json::{Map, Value};
use twiceshy_rules::draft::MAX_BYTES;

const NOT_AN_OBJECT: &str = "the answer is not the JSON object that was asked for";

/// The result of one answer to a job.
#[derive(Default, Serialize)]
pub struct Answered {
    pub done: bool,
    pub failures: Vec<String>,
    pub tries_left: u32,
    /// What the answer changed, in words for the model.
    pub result: String,
    pub rule: Option<String>,
    pub proposal: Option<i64>,
    /// Lines to show the user.
    #[serde(skip)]
    pub announcements: Vec<String>,
}

impl Answered {
    pub(super) fn done(result: impl Into<String>) -> Self {
        Self { done: true, result: result.into(), ..Self::default() }
    }

    pub(super) fn failed(failures: Vec<String>) -> Self {
        Self { failures, ..Self::default() }
    }

    pub(super) fn invalid(error: &anyhow::Error) -> Self {
        Self::failed(vec![format!("{error:#}")])
    }
}

/// The JSON object in a model's answer, which may have a fence or a sentence around it.
pub fn object_in(text: &str) -> Result<Value> {
    ensure!(text.len() <= 2 * MAX_BYTES, "an answer may have at most {} KiB", MAX_BYTES >> 10);
    let is_array_or_string = text.trim_start().starts_with(['[', '"']);
    ensure!(!is_array_or_string, NOT_AN_OBJECT);
    let (Some(start), Some(end)) = (text.find('{'), text.rfind('}')) else { bail!(NOT_AN_OBJECT) };
    let object = text.get(start..=end).context(NOT_AN_OBJECT)?;
    let object: Map<String, Value> = serde_json::from_str(object).context(NOT_AN_OBJECT)?;
    Ok(object.into())
}

/// Reads a boolean of an answer. One that is left out counts as true.
pub(super) fn flag_or_true(answer: &Value, key: &str) -> Result<bool> {
    match &answer[key] {
        Value::Null => Ok(true),
        value => value.as_bool().with_context(|| format!("`{key}` has to be true or false")),
    }
}

/// The schema of a draft, with more properties in front.
pub(super) fn schema_with(more: Value) -> Value {
    let mut schema = twiceshy_rules::draft::schema().clone();
    let mut properties = more.as_object().cloned().unwrap_or_default();
    properties.extend(schema["properties"].as_object().cloned().unwrap_or_default());
    properties.shift_remove("supersedes");
    schema["properties"] = properties.into();
    schema
}
