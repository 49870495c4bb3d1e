//! Separates what a person typed from the blocks that a client added to the same message.

use twiceshy_core::event::{Author, Prompt};
use twiceshy_core::text::{clip, listed};

/// This is more than is stored of a prompt. The rest is never looked at, so a huge prompt costs little.
const MAX_TYPED_BYTES: usize = 16 << 10;
/// In a longer text, searching again for each unclosed tag would take too long.
const MAX_SEARCHED_BYTES: usize = 64 << 10;
/// A message that opens with one of these lines was written by a client, a hook or another agent.
const MACHINE_OPENINGS: &str = include_str!("machine_openings.txt");
/// The tags that clients wrap blocks in, apart from those with a `_` or `-` in the name.
const BLOCK_TAGS: &str = include_str!("block_tags.txt");

/// The prompt that `author` typed. A message with no typed words in it counts as a machine's.
pub(crate) fn prompt(message: &str, author: Author) -> Prompt {
    let text = if is_by_machine(message) { String::new() } else { without_blocks(message) };
    if text.is_empty() || is_by_machine(&text) {
        return Prompt { text: String::new(), author: Author::Machine };
    }
    Prompt { text, author }
}

pub(crate) fn is_by_machine(text: &str) -> bool {
    let text = text.trim_start();
    MACHINE_OPENINGS.lines().any(|opening| text.starts_with(opening))
}

fn without_blocks(message: &str) -> String {
    let room_after = |typed: &str| MAX_TYPED_BYTES.saturating_sub(typed.len());
    let mut typed = String::new();
    let mut rest = message;
    while let Some(open) = clip(rest, room_after(&typed)).find('<') {
        if let Some(end) = end_of_block(rest, open) {
            typed.extend([&rest[..open], "\n"]);
            rest = &rest[end..];
        } else {
            typed.push_str(&rest[..=open]);
            rest = &rest[open + 1..];
        }
    }
    typed.push_str(clip(rest, room_after(&typed)));
    typed.trim().to_owned()
}

/// Where the block ends that the `<` at `open` begins. Returns `None` if that `<` begins no block.
fn end_of_block(text: &str, open: usize) -> Option<usize> {
    let (before, block) = text.split_at(open);
    let name = block[1..].split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-').next()?;
    if !is_block_tag(name) {
        return None;
    }
    if let Some(close) = block.find(&format!("</{name}")) {
        let to_first_close = block[close..].find('>').map_or(block.len(), |end| close + end + 1);
        return Some(open + length_of_paste(block).unwrap_or(to_first_close));
    }
    // A block without a closing tag was probably cut off, and then it runs to the end of the message.
    let before = before.trim_end_matches(' ');
    let starts_line = before.is_empty() || before.ends_with('\n');
    (starts_line || name == "pasted_content" || text.len() > MAX_SEARCHED_BYTES).then_some(text.len())
}

/// The HTML that a person types seldom has a `_` or `-` in a tag's name.
fn is_block_tag(name: &str) -> bool {
    name.starts_with(char::is_alphabetic) && (name.contains(['_', '-']) || listed(BLOCK_TAGS, name))
}

/// Pasted text may itself hold a closing tag, so a paste runs to the closing tag that repeats its id.
fn length_of_paste(block: &str) -> Option<usize> {
    let id = block.split('>').next()?.strip_prefix("<pasted_content ").filter(|id| id.len() < 100)?;
    let closing_tag = format!("</pasted_content {id}>");
    Some(block.find(&closing_tag)? + closing_tag.len())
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
