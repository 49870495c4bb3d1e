//! What the answers to all kinds of job have in common.

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::Value;

/// The result of one answer to a job.
#[derive(Default, Serialize)]
pub struct Answered {
    pub done: bool,
    pub failures: Vec<String>,
    /// Only for a job that is not done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tries_left: Option<u32>,
    /// What the answer changed, in words for the model.
    pub result: String,
    /// This and `proposal` are given only if the answer made exactly one.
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
