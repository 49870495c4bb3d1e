//! A git patch as part of a page: one section for each file, with counts and line numbers.

mod parse;

use maud::{Markup, html};
use parse::{Fate, File, Line};
use twiceshy_core::text::{clip, digest, printable};

use super::messages::text;
use super::parts::with_code_spans;
use super::view::View;

const MAX_FILES: usize = 300;
const MAX_LINES: usize = 6000;
const MAX_LINES_OF_A_FILE: usize = 1500;
const MAX_LINE_BYTES: usize = 1000;
/// A longer file starts folded.
const MAX_UNFOLDED_LINES: usize = 300;
const PLAIN_MODE: &str = "100644";

impl View<'_> {
    /// `command` prints the whole patch, and is named wherever some of it is left out.
    pub(super) fn diff(&self, patch: &str, command: &str) -> Markup {
        let files = parse::files(patch);
        let shown = &files[..files.len().min(MAX_FILES)];
        let lengths: Vec<usize> = shown.iter().map(|file| file.lines().count()).collect();
        let limit = lines_for_each(&lengths);
        html! {
            p.totals {
                (text!(self, "diff-files", count = files.len())) " "
                (counts(files.iter().map(|file| file.added).sum(), files.iter().map(|file| file.removed).sum()))
            }
            @for (file, length) in shown.iter().zip(lengths) {
                // A file that becomes a link is in the patch twice: deleted, and added.
                @let id = digest(&format!("{} {}", file.fate == Fate::Deleted, file.path));
                details.file id={ "file-" (id) } open[length <= MAX_UNFOLDED_LINES] {
                    (self.file_heading(file))
                    @if length > 0 {
                        .diff translate="no" {
                            @for line in file.lines().take(limit) { (self.diff_line(&line)) }
                        }
                    } @else if file.is_binary {
                        p.muted { (text!(self, "diff-binary")) }
                    } @else if matches!(file.fate, Fate::Added | Fate::Deleted) {
                        p.muted { (text!(self, "diff-empty")) }
                    } @else {
                        p.muted { (text!(self, "diff-same-content")) }
                    }
                    @if length > limit {
                        @let note = text!(self, "diff-lines-cut", count = length - limit, command = command);
                        p.caution { (with_code_spans(&note)) }
                    }
                }
            }
            @if files.len() > MAX_FILES {
                @let note = text!(self, "diff-files-cut", count = files.len() - MAX_FILES, command = command);
                p.caution { (with_code_spans(&note)) }
            }
        }
    }

    fn file_heading(&self, file: &File) -> Markup {
        let name = |path: &str| printable(path).replace('\n', "\\n").replace('\t', "\\t");
        let (earlier_name, fate) = match &file.fate {
            Fate::Changed => (None, None),
            Fate::Added => (None, Some(("good", text!(self, "diff-added")))),
            Fate::Deleted => (None, Some(("bad", text!(self, "diff-deleted")))),
            Fate::RenamedFrom(path) => (Some(path), Some(("calm", text!(self, "diff-renamed")))),
            Fate::CopiedFrom(path) => (Some(path), Some(("calm", text!(self, "diff-copied")))),
        };
        html! {
            summary {
                code {
                    @if let Some(path) = earlier_name { (name(path)) " → " }
                    (name(&file.path))
                }
                @for (tone, label) in fate.into_iter().chain(self.mode_label(file).map(|label| ("warn", label))) {
                    " " span class={ "badge " (tone) } { (label) }
                }
                " " (counts(file.added, file.removed))
            }
        }
    }

    /// Nothing is said of an ordinary file, or of a script that was executable before.
    fn mode_label(&self, file: &File) -> Option<String> {
        match (file.old_mode, file.new_mode) {
            (Some("120000"), _) | (_, Some("120000")) => Some(text!(self, "diff-link")),
            (Some("160000"), _) | (_, Some("160000")) => Some(text!(self, "diff-submodule")),
            (Some(old), Some(PLAIN_MODE)) if old != PLAIN_MODE => Some(text!(self, "diff-not-executable")),
            (None | Some(PLAIN_MODE), Some(new)) if new != PLAIN_MODE => Some(text!(self, "diff-executable")),
            _ => None,
        }
    }

    /// The style sheet draws the numbers, so that they are not copied with the code.
    fn diff_line(&self, line: &Line) -> Markup {
        let (class, old, new, sign, code) = match *line {
            Line::Hunk(header) => return html! { .place { (printable(clip(header, MAX_LINE_BYTES))) } },
            Line::NoNewline => return html! { .place { (text!(self, "diff-no-newline")) } },
            Line::Same(old, new, code) => ("same", Some(old), Some(new), ' ', code),
            Line::Removed(old, code) => ("removed", Some(old), None, '-', code),
            Line::Added(new, code) => ("added", None, Some(new), '+', code),
        };
        let shown = clip(code, MAX_LINE_BYTES);
        html! {
            div class=(class) {
                i data-line=[old] {}
                i data-line=[new] {}
                b { (sign) }
                span {
                    // A change of the line's end alone would otherwise look like no change.
                    (printable(&shown.replace('\r', if sign == ' ' { "" } else { "␍" })))
                    @if shown.len() < code.len() {
                        " " span.badge.warn { (text!(self, "diff-line-cut", count = code.len() - shown.len())) }
                    }
                }
            }
        }
    }
}

pub(super) fn counts(added: usize, removed: usize) -> Markup {
    html! {
        span.line-counts {
            @if added > 0 { span.good { "+" (added) } " " }
            @if removed > 0 { span.bad { "−" (removed) } }
        }
    }
}

/// The most lines that a file may show. Only the longest files are cut, so that a lock file hides no other change.
fn lines_for_each(lengths: &[usize]) -> usize {
    let fits = |limit: &usize| lengths.iter().map(|length| length.min(limit)).sum::<usize>() <= MAX_LINES;
    (0..=MAX_LINES_OF_A_FILE).rev().find(fits).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_files_share_what_the_short_ones_leave() {
        assert_eq!(lines_for_each(&[100_000, 10]), MAX_LINES_OF_A_FILE);
        assert_eq!(lines_for_each(&[9000, 9000, 9000, 9000, 9000, 500]), 1100);
    }
}
