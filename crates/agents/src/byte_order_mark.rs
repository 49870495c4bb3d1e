//! The mark that some editors put at the start of a file, and that parsers refuse.
//!
//! This module is for files that are edited or streamed. `twiceshy_core::text::decode` reads any other text.

use anyhow::Result;

const MARK: &str = "\u{feff}";

pub(crate) fn skip(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(MARK.as_bytes()).unwrap_or(bytes)
}

/// Gives `edit` the text without its mark, and puts the mark back in front of the result.
pub(crate) fn keep_around(text: &str, edit: impl FnOnce(&str) -> Result<String>) -> Result<String> {
    let body = text.trim_start_matches(MARK);
    let mark = &text[..text.len() - body.len()];
    Ok(format!("{mark}{}", edit(body)?))
}
