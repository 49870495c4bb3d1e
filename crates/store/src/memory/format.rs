//! The memory file: a `# Key` line, an optional comment with type and date, and the fact. All else is kept as written.

use std::ops::Range;

use twiceshy_core::Millis;
use twiceshy_core::fact::{Fact, Kind};
use twiceshy_core::markdown::fenced;

use crate::files;

pub struct Section {
    pub fact: Fact,
    /// Counted from 0, up to the next section.
    pub lines: Range<usize>,
}

/// A section that states no type has the `usual` one.
pub fn sections(text: &str, usual: Kind) -> Vec<Section> {
    let lines: Vec<&str> = text.lines().collect();
    let fenced = fenced(&lines);
    let starts: Vec<usize> = (0..lines.len()).filter(|&at| !fenced[at] && lines[at].starts_with("# ")).collect();
    let section = |(&start, &end): (&usize, &usize)| {
        let body = lines[start + 1..end].join("\n");
        let comment = body.trim_start().strip_prefix("<!--").and_then(|rest| rest.split_once("-->"));
        let (notes, text) = comment.unwrap_or(("", &body));
        let note = |name: &str| notes.split(',').find_map(|note| note.trim().strip_prefix(name)).map(str::trim);
        let fact = Fact {
            kind: note("type:").and_then(|kind| kind.parse().ok()).unwrap_or(usual),
            key: lines[start][2..].trim().to_owned(),
            is_key_guessed: false,
            text: text.trim().replace("\n\\# ", "\n# "),
            at: note("date:").and_then(start_of_day),
        };
        Section { fact, lines: start..end }
    };
    starts.iter().zip(starts.iter().skip(1).chain([&lines.len()])).map(section).collect()
}

/// What a person has written above the first title.
pub(super) fn opening(text: &str, sections: &[Section], kind: Kind) -> Option<Section> {
    let end = sections.first().map_or(text.lines().count(), |first| first.lines.start);
    let text = text.lines().take(end).collect::<Vec<_>>().join("\n").trim().to_owned();
    let is_comment = text.starts_with("<!--") && text.ends_with("-->");
    let fact = Fact { kind, key: "Notes".into(), is_key_guessed: false, text, at: None };
    (!fact.text.is_empty() && !is_comment).then_some(Section { fact, lines: 0..end })
}

pub(super) fn render(Fact { kind, key, text, at, .. }: &Fact) -> String {
    let date = at.map(|at| format!(", date: {}", files::local_date(at))).unwrap_or_default();
    // The fact must not be able to start a section, or to open a fence that swallows the next ones.
    let lines: Vec<&str> = text.lines().collect();
    let escaped = lines.iter().zip(fenced(&lines)).map(|(line, is_code)| {
        let is_markup = ["# ", "```", "~~~"].iter().any(|mark| line.trim_start().starts_with(mark));
        format!("{}{line}\n", if is_markup && !is_code { "\\" } else { "" })
    });
    format!("# {key}\n<!-- type: {kind}{date} -->\n{}", escaped.collect::<String>())
}

pub fn start_of_day(date: &str) -> Option<Millis> {
    let day: jiff::civil::Date = twiceshy_core::text::clip(date, 10).parse().ok()?;
    Some(jiff::tz::TimeZone::system().to_timestamp(day.at(0, 0, 0, 0)).ok()?.as_millisecond())
}
