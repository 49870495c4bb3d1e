//! The format of a memory file. Each section is a `# Key` line, an optional comment with type and date, and the fact.

use std::ops::Range;

use twiceshy_core::Millis;
use twiceshy_core::fact::{Fact, Kind, plain_key};
use twiceshy_core::markdown::fenced;
use twiceshy_store::clock;

pub struct Section {
    pub fact: Fact,
    /// The section's lines, counted from 0, up to the next section.
    pub lines: Range<usize>,
}

impl Section {
    pub(super) fn has_key(&self, key: &str) -> bool {
        plain_key(&self.fact.key) == plain_key(key)
    }
}

/// The sections that have a title. One that states no type gets `default_kind`.
pub fn sections(text: &str, default_kind: Kind) -> Vec<Section> {
    let lines: Vec<&str> = text.lines().collect();
    let is_code = fenced(&lines);
    // Only `# ` at the very start of a line is a title. Markdown's other headings may be part of a stored fact.
    let starts: Vec<usize> = (0..lines.len()).filter(|&at| !is_code[at] && lines[at].starts_with("# ")).collect();
    let ends = starts.iter().copied().skip(1).chain([lines.len()]);
    let section = |(&start, end)| Section { fact: read_fact(&lines[start..end], default_kind), lines: start..end };
    starts.iter().zip(ends).map(section).collect()
}

/// `lines` is one section, with its title first.
fn read_fact(lines: &[&str], default_kind: Kind) -> Fact {
    let body = lines[1..].join("\n");
    let comment = body.trim_start().strip_prefix("<!--").and_then(|rest| rest.split_once("-->"));
    let (notes, text) = comment.unwrap_or(("", &body));
    let note = |name: &str| notes.split(',').find_map(|note| note.trim().strip_prefix(name)).map(str::trim);
    Fact {
        kind: note("type:").and_then(|kind| kind.parse().ok()).unwrap_or(default_kind),
        key: lines[0]["# ".len()..].trim().to_owned(),
        is_key_guessed: false,
        text: text.trim().replace("\n\\# ", "\n# "),
        at: note("date:").and_then(start_of_day),
    }
}

/// The text above the first title, as a section named "Notes".
pub(super) fn opening(text: &str, sections: &[Section], kind: Kind) -> Option<Section> {
    let end = sections.first().map_or(text.lines().count(), |first| first.lines.start);
    let text = text.lines().take(end).collect::<Vec<_>>().join("\n").trim().to_owned();
    let is_comment = text.starts_with("<!--") && text.ends_with("-->");
    let fact = Fact { kind, key: "Notes".into(), is_key_guessed: false, text, at: None };
    (!fact.text.is_empty() && !is_comment).then_some(Section { fact, lines: 0..end })
}

pub(super) fn render(Fact { kind, key, text, at, .. }: &Fact) -> String {
    let date = at.map(|at| format!(", date: {}", clock::local_date(at))).unwrap_or_default();
    // The fact must not be able to start a section, or to open a fence that swallows the next ones.
    let lines: Vec<&str> = text.lines().collect();
    let escaped = lines.iter().zip(fenced(&lines)).map(|(line, is_code)| {
        let is_markup = ["# ", "```", "~~~"].iter().any(|mark| line.trim_start().starts_with(mark));
        format!("{}{line}\n", if is_markup && !is_code { "\\" } else { "" })
    });
    format!("# {key}\n<!-- type: {kind}{date} -->\n{}", escaped.collect::<String>())
}

/// Local midnight of the day that `date` starts with, as in `2025-03-31`.
pub fn start_of_day(date: &str) -> Option<Millis> {
    let day: jiff::civil::Date = twiceshy_core::text::clip(date, 10).parse().ok()?;
    clock::start_of_day(day).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys(text: &str) -> Vec<String> {
        sections(text, Kind::Project).into_iter().map(|section| section.fact.key).collect()
    }

    #[test]
    fn a_title_in_fenced_code_starts_no_section() {
        assert_eq!(keys("# A\n<details>\n```sh\n# comment\n```\n# B\nUnderlined\n===\n"), ["A", "B"]);
    }

    #[test]
    fn a_fence_or_comment_that_is_never_closed_hides_no_section() {
        assert_eq!(keys("# A\n```sh\nls\n# B\n<!-- note\n# C\n"), ["A", "B", "C"]);
    }

    #[test]
    fn a_fact_cannot_start_a_section_or_open_a_fence() {
        let stored = |key: &str, text: &str| {
            render(&Fact { kind: Kind::User, key: key.into(), is_key_guessed: false, text: text.into(), at: None })
        };
        assert_eq!(keys(&(stored("A", "x\n# y\n```") + &stored("B", "```\n# z\n```"))), ["A", "B"]);
    }
}
