//! One instruction file, as it is now.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use twiceshy_core::Error;
use twiceshy_core::markdown::{LineKind, fenced, line_kinds, without_blocks};
use twiceshy_core::rule::Source;
use twiceshy_core::text::{digest, one_line};
use twiceshy_language::Utterance;
use twiceshy_store::{files, redact};

use super::directives::{Directive, Form, Mood, directives};
use super::discovery::File;
use super::scope;

const MAX_FILE_BYTES: u64 = 1 << 20;
/// The most text that one job holds. With the guide, a question then stays below the 30,000 characters at which Claude
/// Code cuts a command's output.
pub(super) const MAX_JOB_CHARS: usize = 9500;
const MAX_LINE_CHARS: usize = 4000;
/// What a line costs beyond its own characters: its number and its line break.
const LINE_OVERHEAD: usize = 7;
/// Of a longer line, a rule keeps only the sentences that the drafter quotes.
const LONG_LINE_CHARS: usize = 400;
const MAX_RULE_CHARS: usize = 1000;
const MAX_CONTEXT_CHARS: usize = 200;
/// A shorter line seldom makes sense without its heading.
const SHORT_LINE_CHARS: usize = 40;

pub(crate) struct Document {
    pub(super) file: File,
    pub(super) path: PathBuf,
    text: String,
    /// The text's lines. Those of comments and front matter are empty, since a reader of the file may not see them.
    pub(super) lines: Vec<String>,
    pub(super) directives: Vec<Directive>,
    /// Its sections, as ranges of `lines`. One that is too long for a job is cut into several.
    pub(super) passages: Vec<Range<usize>>,
}

impl Document {
    pub(super) fn read(root: &Path, file: File) -> Result<Self> {
        let path = root.join(&file.name);
        let text = read_text(&path)?;
        let is_fenced = fenced(&text.lines().collect::<Vec<_>>());
        let shown = |((line, kind), is_fenced): ((&str, LineKind), bool)| {
            if kind == LineKind::NotProse && !is_fenced { String::new() } else { compact(line) }
        };
        let lines: Vec<String> = text.lines().zip(line_kinds(&text)).zip(is_fenced).map(shown).collect();
        let directives = directives(&text);
        let passages = passages(&lines, &directives);
        Ok(Self { file, path, text, lines, directives, passages })
    }

    /// The globs in the front matter narrow the scope that the file has by its place.
    pub(super) fn with_declared_scope(mut self) -> Self {
        let declared = scope::declared(&self.text);
        if !declared.is_empty() {
            self.file.scope = match scope::folder(&self.file.scope) {
                Some(folder) => declared.iter().map(|glob| scope::under(folder, glob)).collect(),
                None => declared,
            };
        }
        self
    }

    /// Identifies a directive by what it means. It stays the same when the line moves, unless it gets another lead-in.
    pub(super) fn key(&self, place: usize) -> String {
        let Directive { text, mood, lead_in, .. } = &self.directives[place];
        let lead_in = lead_in.map_or("", |lead_in| &self.directives[lead_in].text);
        digest(&format!("{}\n{mood:?}\n{lead_in}\n{text}", self.file.scope.join(",")))
    }

    pub(super) fn source(&self, place: usize) -> Source {
        let line = redact(&self.directives[place].text);
        Source { file: Some(self.file.name.clone()), line: Some(line), ..Source::default() }
    }

    pub(super) fn passage_of(&self, place: usize) -> Range<usize> {
        let line = self.directives[place].number - 1;
        self.passages[self.passages.partition_point(|passage| passage.end <= line)].clone()
    }

    /// The places of the directives that start in these lines.
    pub(super) fn places_in(&self, lines: &Range<usize>) -> Range<usize> {
        let first_from = |line: usize| self.directives.partition_point(|directive| directive.number <= line);
        first_from(lines.start)..first_from(lines.end)
    }

    pub(super) fn size(&self, lines: &Range<usize>) -> usize {
        self.lines[lines.clone()].iter().map(|line| size(line)).sum()
    }

    /// The directive in the file's own words, with as much of what is around it as it needs to stand alone.
    pub(super) fn rule_text(&self, place: usize, quote: Option<&str>) -> String {
        let directive = &self.directives[place];
        let text_at = |place: usize| self.directives[place].text.as_str();
        let own = quote.and_then(|quote| quoted_sentences(&directive.text, quote)).unwrap_or(directive.text.clone());
        let needs_heading = match (directive.form, directive.lead_in) {
            (Form::Heading, _) => false,
            (Form::TableRow | Form::Code, None) => true,
            (_, lead_in) => {
                let opening = lead_in.map(text_at).unwrap_or(&own);
                opening.chars().count() < SHORT_LINE_CHARS || lead_in.is_none() && directive.mood != Mood::Plain
            }
        };
        let above = directive.headings.last().copied().filter(|_| needs_heading).into_iter().chain(directive.lead_in);
        let labels = above.map(|place| {
            let label = text_at(place).replace("**", "");
            format!("{}:", one_line(label.trim_end_matches([':', '：']), MAX_CONTEXT_CHARS))
        });
        let below = self.completion(place).map(|place| text_at(place).to_owned());
        let parts: Vec<String> = labels.chain([own]).chain(below).collect();
        one_line(&redact(&parts.join(" ")), MAX_RULE_CHARS)
    }

    /// The directives that complete this one: a lead-in's items, a heading's section, or the command below a comment.
    fn completion(&self, place: usize) -> impl Iterator<Item = usize> {
        let own = &self.directives[place];
        (place + 1..self.directives.len()).take_while(move |&later| {
            let next = &self.directives[later];
            match own.form {
                Form::Heading => next.form != Form::Heading,
                Form::LeadIn => next.lead_in == Some(place),
                Form::Code => own.text.starts_with('#') && next.form == Form::Code && next.number == own.number + 1,
                // The last line of a wrapped sentence is cut off if it ends in a colon.
                Form::Prose if later == place + 1 && next.form == Form::LeadIn => {
                    let is_wrapped = self.lines[next.number - 1].trim_start().starts_with(&next.text);
                    is_wrapped && !self.lines[next.number - 2].is_empty() && !own.text.ends_with(['.', '。'])
                }
                Form::Prose | Form::TableRow => false,
            }
        })
    }
}

/// What people wrote in the file.
pub(super) fn read_text(path: &Path) -> Result<String> {
    ensure!(
        path.metadata().map_or(0, |metadata| metadata.len()) <= MAX_FILE_BYTES,
        Error::invalid(format!("{} is larger than 1 MiB, the limit for an instruction file", path.display()))
    );
    Ok(without_blocks(&files::read_text(path)?))
}

/// Whole sentences, so that a quote cannot leave out a "never" or an "unless".
fn quoted_sentences(text: &str, quote: &str) -> Option<String> {
    let start = text.find(quote).filter(|_| text.chars().count() > LONG_LINE_CHARS)?;
    let overlaps =
        |sentence: &&str| text.find(sentence).is_some_and(|at| at < start + quote.len() && start < at + sentence.len());
    let words = Utterance::new(text);
    let sentences: Vec<&str> = words.sentences.iter().map(|sentence| sentence.text).filter(overlaps).collect();
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

/// A table's padding would only cost tokens.
fn compact(line: &str) -> String {
    if line.trim_start().starts_with('|') {
        return one_line(&line.split_whitespace().collect::<Vec<_>>().join(" "), MAX_LINE_CHARS);
    }
    line.trim_end().chars().take(MAX_LINE_CHARS).collect()
}

/// Counts the characters that the line takes up in JSON.
fn size(line: &str) -> usize {
    if line.is_empty() { 0 } else { serde_json::json!(line).to_string().chars().count() + LINE_OVERHEAD }
}

fn passages(lines: &[String], directives: &[Directive]) -> Vec<Range<usize>> {
    let mut headings = directives.iter().filter(|own| own.form == Form::Heading).map(|own| own.number - 1).peekable();
    let (mut passages, mut start, mut used) = (Vec::new(), 0, 0);
    for (at, line) in lines.iter().enumerate() {
        let size = size(line);
        if headings.next_if_eq(&at).is_some() || used + size > MAX_JOB_CHARS {
            passages.push(start..at);
            (start, used) = (at, 0);
        }
        used += size;
    }
    passages.push(start..lines.len());
    passages
}
