//! What an executor reports about its stage. The report can fail a gate, but cannot pass one that needs evidence.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use twiceshy_store::{redact, redact_json};

use crate::layer::Layer;
use crate::stage::Stage;

/// The end of every stage's prompt, which tells the executor how to answer.
pub(crate) const FORMAT: &str = include_str!("../prompts/answer-format.md").trim_ascii_end();
/// Limits the time spent on an answer with very many lines that start with a brace.
const MAX_OBJECTS_TRIED: usize = 200;

/// How the executor says that its work went.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Claim {
    Completed,
    Failed,
    Blocked,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Low,
    #[default]
    Medium,
    High,
}

impl std::str::FromStr for Severity {
    type Err = serde_json::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        serde_json::from_value(text.to_lowercase().into())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub issue: String,
    #[serde(default)]
    pub severity: Severity,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Answer {
    pub status: Claim,
    #[serde(default)]
    pub summary: String,
    /// The stage's document. It is saved in the run's folder, and the journal keeps only its checksum.
    #[serde(default, skip_serializing, alias = "artifact")]
    pub artefact: String,
    #[serde(default)]
    pub findings: Vec<Finding>,
    /// What the executor found wrong in layers that its stage may not change.
    #[serde(default)]
    pub drift: Vec<String>,
    /// The stages that Route chose. An empty list keeps every stage.
    #[serde(default)]
    pub stages: Vec<Stage>,
    /// The layers that Route expects the request to change.
    #[serde(default)]
    pub layers: Vec<Layer>,
}

impl Answer {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let answer: Self = last_object(text)?;
        ensure!(answer.status == Claim::Blocked || !answer.artefact.trim().is_empty(), "`artefact` is empty");
        Ok(answer)
    }

    pub(crate) fn schema() -> Value {
        let list = |items: Value| json!({ "type": "array", "items": items });
        let word = |words: Value| json!({ "type": "string", "enum": words });
        let text = json!({ "type": "string" });
        let severity = word(json!([Severity::Low, Severity::Medium, Severity::High]));
        let finding = strict_object(json!({ "issue": text, "severity": severity }));
        strict_object(json!({
            "status": word(json!([Claim::Completed, Claim::Failed, Claim::Blocked])),
            "summary": text,
            "artefact": text,
            "findings": list(finding),
            "drift": list(text.clone()),
            "stages": list(word(json!(Stage::all().collect::<Vec<_>>()))),
            "layers": list(word(json!(Layer::ALL))),
        }))
    }
}

/// An executor's words with their secrets masked. Inside JSON, each string is read as the text that it is.
pub(crate) fn redacted(text: &str) -> String {
    let Some((mut object, place)) = place_of_last_object(text) else { return redact(text) };
    let whole = object.clone();
    redact_json(&mut object);
    let object = if object == whole { text[place.clone()].to_owned() } else { object.to_string() };
    [redact(&text[..place.start]), object, redact(&text[place.end..])].concat()
}

/// The schema of an object with exactly these properties, all required. Codex accepts no other kind of schema.
pub(crate) fn strict_object(properties: Value) -> Value {
    let required: Vec<&String> = properties.as_object().into_iter().flat_map(|object| object.keys()).collect();
    json!({ "type": "object", "additionalProperties": false, "required": required, "properties": properties })
}

/// Reads the last JSON object in `text`. Models often put words or a code fence around their answer.
pub(crate) fn last_object<T: DeserializeOwned>(text: &str) -> Result<T> {
    let (object, _) = place_of_last_object(text).context("it holds no whole JSON object")?;
    Ok(serde_json::from_value(object)?)
}

fn place_of_last_object(text: &str) -> Option<(Value, Range<usize>)> {
    let mut starts: Vec<usize> = text.rmatch_indices("\n{").take(MAX_OBJECTS_TRIED).map(|(at, _)| at + 1).collect();
    starts.extend(text.find('{'));
    // Objects are compared by where they end, so that an outer object wins over those nested in it.
    let objects = starts.into_iter().filter_map(|start| object_at(text, start));
    objects.max_by_key(|(_, place)| place.end)
}

/// The JSON value that begins at `start`, and its place.
fn object_at(text: &str, start: usize) -> Option<(Value, Range<usize>)> {
    let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
    let value = values.next()?.ok()?;
    Some((value, start..start + values.byte_offset()))
}
