//! Tells what each line of a Markdown text is. pulldown-cmark does the parsing.
//!
//! People write memory and instruction files for a model and never render them. They indent freely and wrap text in
//! tags such as `<rules>`, which CommonMark would read as code and raw HTML. So the parser gets each line without its
//! indentation, and gets no tags.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use crate::text::front_matter;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LineKind {
    /// A heading, with its level.
    Heading(usize),
    /// The first line of a list item.
    ListItem,
    /// Any other line of prose, or an empty line.
    Text,
    /// A line of fenced code, of a comment or of the front matter.
    NotProse,
}

/// The kind of each of `text.lines()`. A fence or a comment that is never closed reaches to the end.
pub fn line_kinds(text: &str) -> Vec<LineKind> {
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let header_lines = match front_matter(text) {
        Some((header, _)) if lines[0] == "---" => header.lines().count() + 2,
        _ => 0,
    };
    let is_tag = |line: &str| line.starts_with('<') && !line.starts_with("<!--");
    let body: Vec<&str> = lines[header_lines..].iter().map(|&line| if is_tag(line) { "" } else { line }).collect();

    let mut kinds = vec![LineKind::Text; body.len()];
    for block in blocks(&body) {
        if block.kind == LineKind::NotProse {
            kinds[block.lines].fill(LineKind::NotProse);
        } else {
            kinds[block.lines.start] = block.kind;
        }
    }
    [vec![LineKind::NotProse; header_lines], kinds].concat()
}

/// For each line, whether it is in a fenced code block.
///
/// A fence that is never closed hides nothing, so that a stray one cannot swallow the rest of a person's file.
pub fn fenced(lines: &[&str]) -> Vec<bool> {
    // Any other markup could change which fences pair up, so the parser gets only the lines that may be fences.
    let candidates: Vec<&str> =
        lines.iter().map(|line| line.trim()).map(|line| if line.starts_with(['`', '~']) { line } else { "" }).collect();
    let mut inside = vec![false; lines.len()];
    for block in blocks(&candidates) {
        if block.is_closed {
            inside[block.lines].fill(true);
        }
    }
    inside
}

struct Block {
    kind: LineKind,
    lines: Range<usize>,
    is_closed: bool,
}

/// The headings, list items, code blocks and comments that begin at the start of a line.
fn blocks(lines: &[&str]) -> Vec<Block> {
    // An empty line follows each line, so that no line is read as the continuation of a paragraph.
    let mut source = String::new();
    let mut starts = Vec::with_capacity(lines.len());
    for line in lines {
        starts.push(source.len());
        source.extend([line, "\n\n"]);
    }
    // Only a block that is never closed takes in this last word.
    source.push_str("end");

    let block = |(event, bytes): (Event, Range<usize>)| {
        let kind = match event {
            Event::Start(Tag::Heading { level, .. }) => LineKind::Heading(level as usize),
            Event::Start(Tag::Item) => LineKind::ListItem,
            Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock) => LineKind::NotProse,
            _ => return None,
        };
        let first = starts.binary_search(&bytes.start).ok()?;
        let end = starts.partition_point(|&start| start < bytes.end);
        Some(Block { kind, lines: first..end, is_closed: bytes.end < source.len() })
    };
    Parser::new(&source).into_offset_iter().filter_map(block).collect()
}

#[cfg(test)]
mod tests {
    use super::LineKind::*;
    use super::*;

    fn fenced_lines(text: &str) -> Vec<usize> {
        let inside = fenced(&text.lines().collect::<Vec<_>>());
        (0..inside.len()).filter(|&at| inside[at]).collect()
    }

    #[test]
    fn a_fence_is_closed_by_one_of_its_kind_that_is_at_least_as_long() {
        assert_eq!(fenced_lines("a\n````md\n```\n~~~~\n````\nb"), [1, 2, 3, 4]);
        assert_eq!(fenced_lines("~~~\n~~~"), [0, 1]);
    }

    #[test]
    fn a_fence_that_is_never_closed_hides_nothing() {
        assert_eq!(fenced_lines("```\n```\n```sh\n# Title\n"), [0, 1]);
        assert!(fenced_lines("```").is_empty());
    }

    #[test]
    fn indentation_and_tags_do_not_hide_a_fence() {
        assert_eq!(fenced_lines("<example>\n      ```\n# comment\n```\n</example>"), [1, 2, 3]);
    }

    #[test]
    fn each_line_has_a_kind() {
        let text = "---\na: 1\n---\n## Tools\n<rules>\n    - one\nmore\n7. two\n<!--\n- no\n-->\n```\n# no";
        let mut wanted = vec![NotProse; 3];
        wanted.extend([Heading(2), Text, ListItem, Text, ListItem]);
        wanted.extend([NotProse; 5]);
        assert_eq!(line_kinds(text), wanted);
        assert_eq!(line_kinds(""), []);
    }
}
