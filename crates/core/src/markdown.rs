//! As much of Markdown as it takes to leave people's files as they are.

use std::ops::Range;

/// Opens the marker lines around what twiceshy wrote into an instruction file.
const MARKER: &str = "<!-- twiceshy:";

/// For each line, whether it is in a fenced code block. A fence that is never closed hides nothing.
pub fn fenced(lines: &[&str]) -> Vec<bool> {
    let mut inside = vec![false; lines.len()];
    let mut open: Option<(usize, &str)> = None;
    for (at, line) in lines.iter().map(|line| line.trim()).enumerate() {
        let fence = &line[..line.len() - line.trim_start_matches(['`', '~']).len()];
        match open {
            Some((start, opener)) if fence == line && fence.starts_with(opener) => {
                inside[start..=at].fill(true);
                open = None;
            }
            None if fence.len() >= 3 && !line[fence.len()..].contains('`') => open = Some((at, fence)),
            _ => {}
        }
    }
    inside
}

/// The names of the blocks that twiceshy writes.
pub const RULES_BLOCK: &str = "rules";
pub const PROJECT_BLOCK: &str = "project";

pub fn marker(block: &str, edge: &str, remark: &str) -> String {
    format!("{MARKER}{block}:{edge}{}{remark} -->", if remark.is_empty() { "" } else { " " })
}

#[derive(Debug, PartialEq)]
pub struct BrokenMarkers {
    pub line: usize,
    pub problem: &'static str,
}

/// The lines of a block, counted from 0 and with both of its markers.
pub fn find_block(lines: &[&str], block: &str) -> Result<Option<Range<usize>>, BrokenMarkers> {
    let (opening, fenced) = (format!("{MARKER}{block}"), fenced(lines));
    let (mut start, mut found) = (None, None);
    for (at, line) in lines.iter().enumerate().filter(|(at, _)| !fenced[*at]) {
        let broken = |problem| Err(BrokenMarkers { line: at + 1, problem });
        let line = line.trim_start_matches('\u{feff}').trim();
        let Some(rest) = line.strip_prefix(&opening) else { continue };
        let edge =
            rest.strip_suffix("-->").filter(|rest| !rest.contains("-->")).and_then(|rest| rest.split(' ').next());
        match (edge, start) {
            (Some(":begin"), None) if found.is_none() => start = Some(at),
            (Some(":begin"), _) => return broken("the block begins a second time"),
            (Some(":end"), Some(first)) => (start, found) = (None, Some(first..at + 1)),
            (Some(":end"), None) => return broken("the block ends without having begun"),
            _ => return broken("the marker is damaged"),
        }
    }
    start.map_or(Ok(found), |at| Err(BrokenMarkers { line: at + 1, problem: "the block never ends" }))
}

/// What people wrote. A line of twiceshy's own becomes an empty one, so that the others keep their numbers.
pub fn without_blocks(text: &str) -> String {
    let mut lines: Vec<&str> = text.lines().collect();
    for block in [RULES_BLOCK, PROJECT_BLOCK] {
        find_block(&lines, block).ok().flatten().into_iter().for_each(|range| lines[range].fill(""));
    }
    lines.join("\n")
}

/// One line that can neither open nor close a comment, nor have a client import a file with `@path`.
pub fn inert(text: &str) -> String {
    let line = crate::text::one_line(text, 1000).replace("<!--", "&lt;!--").replace("-->", "--&gt;");
    let mut in_code = false;
    let word = |word: &str| {
        let safe =
            if word.starts_with('@') && !in_code { format!("`{}`", word.replace('`', "")) } else { word.to_owned() };
        in_code ^= safe.matches('`').count() % 2 == 1;
        safe
    };
    line.split(' ').map(word).collect::<Vec<_>>().join(" ")
}
