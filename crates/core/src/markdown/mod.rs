//! Reads Markdown files that people own, and finds the blocks that twiceshy has written into them.

mod structure;

use std::ops::Range;

pub use structure::{LineKind, fenced, line_kinds};

use crate::text::{decode_as_saved, one_line};

/// The start of the marker lines around what twiceshy wrote into an instruction file.
const MARKER: &str = "<!-- twiceshy:";

/// The names of the blocks that twiceshy writes.
pub const RULES_BLOCK: &str = "rules";
pub const PROJECT_BLOCK: &str = "project";

/// The line that opens or closes a block. `edge` is `begin` or `end`.
pub fn marker(block: &str, edge: &str, remark: &str) -> String {
    let space = if remark.is_empty() { "" } else { " " };
    format!("{MARKER}{block}:{edge}{space}{remark} -->")
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct BrokenMarkers {
    pub line: usize,
    pub problem: &'static str,
}

/// The lines of a block, counted from 0 and with both of its markers. A marker in fenced code is only a quotation.
pub fn find_block(lines: &[&str], block: &str) -> Result<Option<Range<usize>>, BrokenMarkers> {
    let opening = format!("{MARKER}{block}");
    let is_code = fenced(lines);
    let (mut start, mut found) = (None, None);
    for (at, line) in lines.iter().enumerate().filter(|(at, _)| !is_code[*at]) {
        let broken = |problem| Err(BrokenMarkers { line: at + 1, problem });
        let Some(rest) = line.trim().strip_prefix(&opening) else { continue };
        let inside_comment = rest.strip_suffix("-->").filter(|rest| !rest.contains("-->"));
        let edge = inside_comment.and_then(|rest| rest.split(' ').next());
        match (edge, start) {
            (Some(":begin"), None) if found.is_none() => start = Some(at),
            (Some(":begin"), _) => return broken("the block begins a second time"),
            (Some(":end"), Some(first)) => (start, found) = (None, Some(first..at + 1)),
            (Some(":end"), None) => return broken("the block ends without having begun"),
            _ => return broken("the marker is damaged"),
        }
    }
    match start {
        Some(at) => Err(BrokenMarkers { line: at + 1, problem: "the block never ends" }),
        None => Ok(found),
    }
}

/// Only what people wrote. The lines of twiceshy's blocks become empty, so that the other lines keep their numbers.
pub fn without_blocks(text: &str) -> String {
    // Text from git may still have its byte order mark, which would hide a marker on the first line.
    let unmarked = decode_as_saved(text.as_bytes()).text;
    let searched: Vec<&str> = unmarked.lines().collect();
    let mut lines: Vec<&str> = text.lines().collect();
    for block in [RULES_BLOCK, PROJECT_BLOCK] {
        if let Ok(Some(range)) = find_block(&searched, block) {
            lines[range].fill("");
        }
    }
    lines.join("\n")
}

/// Makes `text` one line that can neither open nor close a comment, nor have a client import a file with `@path`.
pub fn inert(text: &str) -> String {
    let line = one_line(text, 1000).replace("<!--", "&lt;!--").replace("-->", "--&gt;");
    let mut words = Vec::new();
    let mut in_code = false;
    for word in line.split(' ') {
        let is_import = word.starts_with('@') && !in_code;
        let safe = if is_import { format!("`{}`", word.replace('`', "")) } else { word.to_owned() };
        in_code ^= safe.matches('`').count() % 2 == 1;
        words.push(safe);
    }
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_is_blanked_and_the_other_lines_keep_their_numbers() {
        let block = "<!-- twiceshy:rules:begin -->\nNo npm.\n<!-- twiceshy:rules:end -->\n";
        assert_eq!(without_blocks(&format!("\u{feff}{block}Ours")), "\n\n\nOurs");
        assert!(without_blocks(&format!("```\n{block}```")).contains("No npm."));
    }
}
