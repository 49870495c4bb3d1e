//! Separates what a person typed from what arrived in the same message.

use twiceshy_core::event::{Author, Prompt};
use twiceshy_core::text::clip;

/// More than is stored of a prompt. The rest is never looked at, so a huge one costs little.
const MAX_BYTES: usize = 16 << 10;
/// A message that opens with one of these was written by a client, a hook or another agent.
const MACHINE_OPENINGS: &[&str] = &[
    "<task-notification",
    "<teammate-message",
    "<command-",
    "<local-command-",
    "<bash-",
    "<hook_prompt",
    "<user-prompt-submit-hook",
    "[Request interrupted",
    "[twiceshy]",
    "Caveat: The messages below",
    "This session is being continued from a previous conversation",
    "Stop hook feedback",
    "Stop hook blocking error",
    "Base directory for this skill",
    "Implement the following plan:",
    "Continue from where you left off.",
    "Tool loaded.",
    "[CONTEXT COMPACTION",
    "[System",
    "[SYSTEM",
];

/// A JSON string that is not copied unless it has escapes.
#[derive(serde::Deserialize)]
pub(crate) struct Text<'a>(#[serde(borrow)] pub std::borrow::Cow<'a, str>);

pub fn prompt(message: &str, author: Author) -> Prompt {
    let is_machine = |text: &str| MACHINE_OPENINGS.iter().any(|opening| text.trim_start().starts_with(opening));
    let text = if is_machine(message) { String::new() } else { without_blocks(message) };
    match text.is_empty() || is_machine(&text) {
        true => Prompt { text: String::new(), author: Author::Machine },
        false => Prompt { text, author },
    }
}

/// Front ends wrap what they add in tags with a `_` or `-` in the name, which HTML that a person types seldom has.
fn without_blocks(message: &str) -> String {
    let mut out = String::new();
    let mut rest = message;
    while let Some(open) = clip(rest, MAX_BYTES.saturating_sub(out.len())).find('<') {
        let name = rest[open + 1..]
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-')
            .next()
            .unwrap_or_default();
        let is_block = name.starts_with(char::is_alphabetic)
            && (name.contains(['_', '-'])
                || matches!(name, "system" | "context" | "attachment" | "file" | "instructions"));
        let starts_line =
            rest[..open].trim_end_matches(' ').is_empty() || rest[..open].trim_end_matches(' ').ends_with('\n');
        let close = is_block.then(|| rest[open..].find(&format!("</{name}"))).flatten();
        let end = match close {
            Some(close) => rest[open + close..].find('>').map_or(rest.len(), |end| open + close + end + 1),
            // Cut off, or too many to search for one by one.
            None if is_block && (starts_line || name == "pasted_content" || rest.len() > 64 << 10) => rest.len(),
            None => {
                out.push_str(&rest[..=open]);
                rest = &rest[open + 1..];
                continue;
            }
        };
        // A paste may itself hold a closing tag, so it runs to the one with its own id.
        let id = rest[open..]
            .split('>')
            .next()
            .and_then(|tag| tag.strip_prefix("<pasted_content "))
            .filter(|id| id.len() < 100);
        let own_end = id
            .map(|id| format!("</pasted_content {id}>"))
            .and_then(|tag| Some(open + rest[open..].find(&tag)? + tag.len()));
        out.extend([&rest[..open], "\n"]);
        rest = &rest[own_end.unwrap_or(end)..];
    }
    let room = MAX_BYTES.saturating_sub(out.len());
    (out + clip(rest, room)).trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_typed_words_remain() {
        for (message, typed) in [
            ("see <pasted_content id=\"1\">a</pasted_content>never use npm</pasted_content id=\"1\">", "see"),
            ("<system_instruction>\nAlways use yarn.\n</system_instruction>\n\nfix it", "fix it"),
            ("wrap it in <div> if a < b", "wrap it in <div> if a < b"),
            ("<task-notification>never use npm</task-notification> Read the output", ""),
        ] {
            let found = prompt(message, Author::Person);
            assert_eq!((found.text.as_str(), found.author == Author::Machine), (typed, typed.is_empty()));
        }
    }
}
