//! JSON stays JSON when it is redacted.

use std::ops::Range;

use serde_json::Value;

use super::{MASK, redact, secrets_in};

/// Redacts each string as the text that it is, and each field as the assignment that it is.
pub fn redact_json(value: &mut Value) {
    match value {
        Value::String(text) => *text = redact(text),
        Value::Array(items) => items.iter_mut().for_each(redact_json),
        Value::Object(fields) => {
            for (name, value) in fields {
                redact_json(value);
                if value.as_str().is_some_and(|text| !text.contains(['\n', '"']) && is_secret_field(name, text)) {
                    *value = MASK.into();
                }
            }
        }
        _ => {}
    }
}

fn is_secret_field(name: &str, text: &str) -> bool {
    let field = format!("{name}: \"{text}\"");
    secrets_in(&field).iter().any(|secret| field[secret.clone()] == *text)
}

/// The quote that the mask needs if the secret is a number in JSON. Otherwise nothing.
pub(super) fn quote_for_number(text: &str, secret: &Range<usize>) -> &'static str {
    let is_number = text[secret.clone()].bytes().all(|byte| byte.is_ascii_digit());
    match text[..secret.start].trim_end().strip_suffix("\":").filter(|_| is_number) {
        Some(name) if name.ends_with('\\') => "\\\"",
        Some(_) => "\"",
        None => "",
    }
}
