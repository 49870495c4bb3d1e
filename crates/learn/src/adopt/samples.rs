//! The examples that a section marks as the right way.

use twiceshy_core::text::listed;
use twiceshy_rules::proof::Sample;

use super::directives::{fence_language, is_comment};
use super::document::Document;

const GOOD_MARKS: &str = include_str!("words/good-marks.txt");
const BAD_MARKS: &str = include_str!("words/bad-marks.txt");
const SHELLS: &str = "bash sh shell zsh console";

/// The good examples in the section of a directive. A mark above a code block or in one of its comments says which.
pub(super) fn good(document: &Document, place: usize) -> Vec<Sample> {
    let (mut samples, mut snippet) = (Vec::new(), Vec::new());
    let (mut language, mut is_good) = (None::<String>, false);
    for line in document.lines[document.passage_of(place)].iter().filter(|line| !line.is_empty()) {
        let fence = fence_language(line.trim());
        let Some(current) = &language else {
            is_good = if fence.is_some() { is_good } else { mark(line) == Some(true) };
            language = fence;
            continue;
        };
        let is_a_remark = is_comment(line.trim());
        let new_mark = mark(line).filter(|_| is_a_remark);
        if fence.is_some() || new_mark.is_some() {
            samples.extend(samples_of(current, &std::mem::take(&mut snippet)));
            is_good = new_mark == Some(true);
            language.take_if(|_| fence.is_some());
        } else if !is_a_remark {
            let remark = line.split_once(" //").or_else(|| line.split_once(" # "));
            if remark.and_then(|(_, remark)| mark(remark)).unwrap_or(is_good) {
                snippet.push(line.as_str());
            }
        }
    }
    samples
}

fn samples_of(language: &str, lines: &[&str]) -> Vec<Sample> {
    if lines.is_empty() {
        Vec::new()
    } else if listed(SHELLS, language) {
        let joined = lines.join("\n").replace("\\\n", " ");
        joined.lines().map(|line| Sample::Command(line.trim().trim_start_matches("$ ").to_owned())).collect()
    } else {
        vec![Sample::Code { language: language.to_owned(), text: lines.join("\n") + "\n" }]
    }
}

/// Whether the line opens with a mark for good or for bad. In "Do not", the second word decides.
fn mark(line: &str) -> Option<bool> {
    let lower = line.to_lowercase().replace('’', "'");
    let opening = lower.trim_start_matches(|c: char| c.is_ascii() && !c.is_alphabetic());
    let words: Vec<&str> = opening.split(|c: char| !c.is_alphabetic() && c != '\'').take(2).collect();
    let opens_with =
        |marks: &str| marks.lines().any(|mark| words[0] == mark || !mark.is_ascii() && opening.starts_with(mark));
    if opens_with(BAD_MARKS) || words == ["do", "not"] { Some(false) } else { opens_with(GOOD_MARKS).then_some(true) }
}
