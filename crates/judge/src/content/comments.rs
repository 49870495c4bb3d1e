//! Finds the comments that a change takes out while their code stays.

use std::collections::HashSet;
use std::ops::Range;

use twiceshy_core::text::clip;

use super::prose::covers;
use super::revision::{Revision, Tally};
use super::syntax::Side;
use super::words::{is_in_a_word, range_of};
use crate::data::languages::{COMMENT_OPENINGS, DIRECTIVES, REMINDERS};

/// Each comment that is gone is compared with every new line.
const MAX_COMMENTS: usize = 200;
const MAX_LINE_BYTES: usize = 400;
/// How many lines are searched for the code that a comment is about.
const MAX_LINES_TO_CODE: usize = 20;

/// Comments on lines that follow each other, read as one.
struct Remark<'a> {
    text: &'a str,
    /// Without the marks and line breaks, so that it is the same in another style.
    words: String,
    /// The line of code that it is about, and that line as a whole.
    code: &'a str,
    line: &'a str,
    /// The line above it, unless that is blank.
    above: Option<&'a str>,
}

/// The text of each comment that `revision` removes. `all` are the subject's revisions, to which one may have moved.
pub(crate) fn removed<'a>(revision: &'a Revision, all: &[&Revision]) -> Vec<&'a str> {
    let (before, after) = (&revision.before, &revision.after);
    let lost_lines = Tally::of_lines_only_in(&[before], &[after]);
    let openings = || COMMENT_OPENINGS.iter().flat_map(str::split_whitespace);
    if !lost_lines.texts().any(|line| openings().any(|opening| line.contains(opening))) {
        return Vec::new();
    }
    let old = remarks(before);
    if old.is_empty() {
        return Vec::new();
    }
    let new = remarks(after);
    let (mut gone, mut come) = (only_in(&old, &new), only_in(&new, &old));
    gone.truncate(MAX_COMMENTS);
    // A new comment on the same code, or in the same place, is the old one in other words.
    let replaces =
        |old: &Remark, new: &Remark| is_like(old.code, new.code) || old.above.is_some() && old.above == new.above;
    gone.retain(|old| come.iter().position(|new| replaces(old, new)).map(|at| come.remove(at)).is_none());

    let new_lines = Tally::of_lines_only_in(&[after], &[before]);
    let code_stays = |old: &Remark| {
        let is_trailing = old.code != old.line;
        !is_trailing && !lost_lines.has(old.line) || new_lines.texts().any(|line| is_like(old.code, line))
    };
    let is_done = |old: &Remark| {
        REMINDERS.iter().any(|word| old.text.contains(word))
            && new_lines.texts().any(|line| !is_like(old.code, line) && line.contains(is_in_a_word))
    };
    gone.retain(|old| code_stays(old) && !is_done(old));
    if gone.is_empty() {
        return Vec::new();
    }
    // The words may now be part of another comment, be in another file, or be code again.
    let written = all.iter().map(|other| Tally::of_lines_only_in(&[&other.after], &[&other.before]));
    let written: HashSet<String> = written.flat_map(|lines| lines.texts().map(words).collect::<Vec<_>>()).collect();
    let is_elsewhere = |old: &Remark| {
        come.iter().any(|new| new.words.contains(&old.words))
            || old.text.lines().map(words).all(|line| line.is_empty() || written.contains(&line))
    };
    gone.retain(|old| !is_elsewhere(old));
    // A comment may be moved and reworded at once.
    gone.retain(|old| !come.iter().any(|new| shared_words(&old.words, &new.words) >= 0.5));
    gone.iter().map(|old| old.text).collect()
}

fn only_in<'r, 'a>(remarks: &'r [Remark<'a>], others: &[Remark]) -> Vec<&'r Remark<'a>> {
    let mut others = Tally::of(others.iter().map(|other| other.words.as_str()));
    remarks.iter().filter(|remark| !others.take(&remark.words)).collect()
}

/// The remarks in the changed lines and next to them.
fn remarks(side: &Side) -> Vec<Remark<'_>> {
    let mut comments = side.comments();
    let all = comments.clone();
    comments.retain(|comment| {
        let text = side.text[comment.clone()].to_lowercase();
        !DIRECTIVES.iter().any(|directive| text.contains(directive))
    });
    let stands_alone = |comment: &Range<usize>| code_before(side, comment).is_empty();
    let is_continued = |above: &Range<usize>, below: &Range<usize>| {
        let between = side.text.get(above.end..below.start).unwrap_or_default();
        between.trim().is_empty() && between.matches('\n').count() <= 1 && stands_alone(above)
    };
    let blocks = comments.chunk_by(is_continued).map(|block| block[0].start..block[block.len() - 1].end);
    let is_near =
        |block: &Range<usize>| side.line_start(block.start) <= side.changed.end && side.changed.start <= block.end + 2;
    let remark = |block: Range<usize>| {
        let (code, line) = code_of(side, &block, &all);
        let above = side.text[..side.line_start(block.start)].lines().next_back().map(str::trim);
        let above = above.filter(|above| above.contains(is_in_a_word));
        let text = &side.text[block];
        Remark { text, words: words(text), code, line, above }
    };
    blocks.filter(is_near).map(remark).filter(|remark| !remark.words.is_empty()).collect()
}

fn code_before<'a>(side: &'a Side, comment: &Range<usize>) -> &'a str {
    // JSX has its comments in braces.
    side.text[side.line_start(comment.start)..comment.start].trim().trim_start_matches('{')
}

/// The code beside the comment, or else below it. A docstring, or a comment that ends a block, is about the code above.
fn code_of<'a>(side: &'a Side, comment: &Range<usize>, comments: &[Range<usize>]) -> (&'a str, &'a str) {
    let beside = code_before(side, comment);
    if !beside.is_empty() {
        return (beside, side.line_at(comment.start).trim());
    }
    let is_code = |line: &&str| !line.is_empty() && !covers(comments, range_of(line, &side.text).start);
    let has_words = |line: &&str| line.contains(is_in_a_word);
    let mut below = side.text[comment.end..].lines().skip(1).take(MAX_LINES_TO_CODE).map(str::trim);
    let above = side.text[..comment.start].lines().rev().take(MAX_LINES_TO_CODE).map(str::trim);
    let (below, above) = (below.find(is_code).filter(has_words), above.filter(is_code).find(has_words));
    let is_docstring =
        side.text[comment.clone()].ends_with(['"', '\'']) && side.text[comment.clone()].starts_with(['"', '\'', 'r']);
    let line = if is_docstring { above.or(below) } else { below.or(above) }.unwrap_or_default();
    (line, line)
}

/// Whether `new` is the line `old`, or a small edit of it.
fn is_like(old: &str, new: &str) -> bool {
    let (old, new) = (clip(old, MAX_LINE_BYTES), clip(new, MAX_LINE_BYTES));
    let first = |line| str::split(line, |c| !is_in_a_word(c)).find(|word| !word.is_empty());
    old == new || first(old).is_some() && first(old) == first(new) && shared_words(&words(old), &words(new)) >= 0.75
}

/// The share of the words of `old` that `new` has too.
fn shared_words(old: &str, new: &str) -> f32 {
    let new: HashSet<&str> = new.split(' ').collect();
    old.split(' ').filter(|word| new.contains(word)).count() as f32 / old.split(' ').count() as f32
}

fn words(text: &str) -> String {
    text.split(|c| !is_in_a_word(c)).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").to_lowercase()
}
