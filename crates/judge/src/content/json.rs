//! Reads the strings of a JSON text with their places. The text may be a fragment, or have commas to spare.

use super::prose::{Prose, covers};

pub(super) struct JsonString<'a> {
    /// Without the quotes.
    pub text: &'a str,
    pub is_key: bool,
    /// How many tables and lists are around it.
    pub depth: usize,
    /// The keys of the innermost of those, and of the one around that.
    pub parent: &'a str,
    pub grandparent: &'a str,
    /// For a key, its value if that is a string.
    pub value: Option<&'a str>,
}

pub(super) fn strings(text: &str) -> Vec<JsonString<'_>> {
    let prose = Prose::with_marks(text, "// /*…*/", "\"");
    let mut found: Vec<JsonString> = Vec::new();
    let (mut parents, mut key, mut end) = (Vec::new(), "", 0);
    for quoted in &prose.strings {
        for (_, byte) in (end..).zip(text[end..quoted.start].bytes()).filter(|(at, _)| !covers(&prose.comments, *at)) {
            match byte {
                b'{' | b'[' => parents.push(std::mem::take(&mut key)),
                b'}' | b']' => drop(parents.pop()),
                b',' => key = "",
                _ => {}
            }
        }
        let own = text.get(quoted.start + 1..quoted.end - 1).unwrap_or_default();
        if let Some(last) = found.last_mut().filter(|_| text[end..quoted.start].trim() == ":") {
            last.value = Some(own);
        }
        end = quoted.end;
        let is_key = text[end..].trim_start().starts_with(':');
        key = if is_key { own } else { "" };
        let above = |levels| parents.iter().rev().nth(levels).copied().unwrap_or_default();
        let (depth, parent, grandparent) = (parents.len(), above(0), above(1));
        found.push(JsonString { text: own, is_key, depth, parent, grandparent, value: None });
    }
    found
}
