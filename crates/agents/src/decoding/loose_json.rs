//! Reads JSON of no fixed shape. Clients change their formats, so a value of another type counts as empty.

use serde_json::Value;

pub(crate) fn string_of(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub(crate) fn items_of(value: &Value) -> &[Value] {
    value.as_array().map(Vec::as_slice).unwrap_or_default()
}

/// The text of a message, whose content is either a string or a list of parts.
pub(crate) fn text_of(content: &Value) -> String {
    if let Some(text) = content.as_str() {
        return text.to_owned();
    }
    let parts = items_of(content).iter().filter_map(|part| part["text"].as_str().or(part.as_str()));
    parts.collect::<Vec<_>>().join("\n")
}

pub(crate) fn is_failing_exit_code(value: &Value) -> bool {
    value.as_i64().is_some_and(|code| code != 0)
}
