//! The one tokenizer. A line becomes sentences of words, Chinese characters, quotations and pauses.

use std::borrow::Cow;

use twiceshy_core::text::is_cjk;

use crate::Name;
use crate::cue::{self, Phrase};

/// Full-width punctuation and dashes need no space beside them to end a clause or a sentence.
const WIDE_PAUSES: &str = "，；：（）—–";
const WIDE_ENDS: &str = "。！？";
const TRAILING_MARKS: [char; 9] = ['.', ',', ';', ':', '!', '?', ')', '*', '…'];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Word,
    /// One character of a script that has no spaces.
    Han,
    /// Between backticks.
    Code,
    /// Between quotation marks.
    Quoted,
    /// A comma or the like, which ends a clause.
    Pause,
}

#[derive(Clone, Debug)]
pub struct Token<'t> {
    /// As written, without its quotation marks.
    pub text: &'t str,
    /// The text in lower case, without apostrophes. A quotation's key is empty, so that no cue matches it.
    pub key: Cow<'t, str>,
    pub kind: Kind,
    /// Its bytes in its sentence, quotation marks included.
    pub span: std::ops::Range<usize>,
    pub(crate) opens_clause: bool,
    pub(crate) closes_clause: bool,
    /// The phrases that start with it.
    pub(crate) phrases: &'static [Phrase],
}

impl<'t> Token<'t> {
    pub(crate) fn new(text: &'t str, kind: Kind) -> Self {
        let key: Cow<str> = match kind {
            Kind::Code | Kind::Quoted => "".into(),
            Kind::Pause if text == "，" => ",".into(),
            Kind::Word if text.contains(|c: char| c.is_uppercase() || c == '\'' || c == '’') => {
                text.to_lowercase().replace(['\'', '’'], "").into()
            }
            _ => text.into(),
        };
        let phrases = cue::starting_with(&key);
        Self { text, key, kind, span: 0..0, opens_clause: false, closes_clause: false, phrases }
    }

    pub fn is_han(&self) -> bool {
        self.kind == Kind::Han
    }

    /// Whether this token alone is a phrase of the cue file.
    pub fn is_cue(&self) -> bool {
        self.phrases.iter().any(|phrase| phrase.length_in(std::slice::from_ref(self)).is_some())
    }

    pub fn is_quotation(&self) -> bool {
        matches!(self.kind, Kind::Code | Kind::Quoted)
    }
}

#[derive(Debug)]
pub struct Sentence<'t> {
    pub text: &'t str,
    pub(crate) tokens: Vec<Token<'t>>,
}

pub(crate) fn sentences(line: &str) -> Vec<Sentence<'_>> {
    let mut reader = Reader { line: without_bullet(line), at: 0, start: 0, tokens: Vec::new(), sentences: Vec::new() };
    while let Some(next) = reader.line[reader.at..].chars().next() {
        reader.read(next);
    }
    reader.end_sentence();
    reader.sentences
}

fn without_bullet(line: &str) -> &str {
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[&str] = if unnumbered.len() < line.len() { &[". ", ") "] } else { &["- ", "* ", "• "] };
    marks.iter().find_map(|mark| unnumbered.strip_prefix(mark)).unwrap_or(line)
}

struct Reader<'t> {
    line: &'t str,
    at: usize,
    /// Where the current sentence starts.
    start: usize,
    tokens: Vec<Token<'t>>,
    sentences: Vec<Sentence<'t>>,
}

impl<'t> Reader<'t> {
    fn read(&mut self, next: char) {
        let (rest, width) = (&self.line[self.at..], next.len_utf8());
        if next.is_whitespace() {
            self.at += width;
            if self.tokens.is_empty() {
                self.start = self.at;
            }
        } else if let Some(length) = quotation(self.line, self.at) {
            let kind = if next == '`' { Kind::Code } else { Kind::Quoted };
            self.push(&rest[width..length - width], kind, length);
        } else if WIDE_ENDS.contains(next) {
            self.at += width;
            self.end_sentence();
        } else if WIDE_PAUSES.contains(next) || next == '(' {
            self.push(&rest[..width], Kind::Pause, width);
        } else if is_cjk(next) || next == '、' {
            self.push(&rest[..width], Kind::Han, width);
        } else if rest.starts_with("**") && !rest[2..].starts_with(['/', '.']) || rest.starts_with("**.") {
            // These stars mark bold text, and are not part of a glob.
            self.at += 2;
        } else {
            let length = rest[width..].find(ends_word).map_or(rest.len(), |end| width + end);
            self.read_word(&rest[..length]);
        }
    }

    fn read_word(&mut self, written: &'t str) {
        let word = if self.is_lone_dot(written) { "." } else { without_trailing_marks(written) };
        let marks = &written[word.len()..];
        match word {
            "" => {}
            "-" | "->" | "=>" | "→" => self.push(word, Kind::Pause, word.len()),
            _ => self.push(word, Kind::Word, word.len()),
        }
        let is_abbreviated = marks.starts_with('.') && word.len() <= 3 && Name::Abbreviation.has(word);
        if marks.contains(['.', '!', '?']) && !is_abbreviated {
            self.at += marks.len();
            self.end_sentence();
        } else if let Some(pause) = marks.find([',', ';', ':', ')']) {
            self.push(&marks[pause..=pause], Kind::Pause, marks.len());
        } else {
            self.at += marks.len();
        }
    }

    /// The dot of `git add .` is a word.
    fn is_lone_dot(&self, written: &str) -> bool {
        let takes_a_path = |token: &Token| ["add", "checkout", "restore"].contains(&token.text) || token.text == "--";
        written.starts_with('.')
            && written[1..].chars().all(|c| ".,;".contains(c))
            && self.line[..self.at].ends_with(' ')
            && self.tokens.last().is_some_and(takes_a_path)
    }

    fn push(&mut self, text: &'t str, kind: Kind, length: usize) {
        let opens_clause = self.tokens.last().is_none_or(|last| last.kind == Kind::Pause);
        if let (Some(last), Kind::Pause) = (self.tokens.last_mut(), kind) {
            last.closes_clause = true;
        }
        let span = self.at - self.start..self.at - self.start + length;
        self.tokens.push(Token { span, opens_clause, ..Token::new(text, kind) });
        self.at += length;
    }

    fn end_sentence(&mut self) {
        let text = self.line[self.start..self.at].trim_end();
        let mut tokens = std::mem::take(&mut self.tokens);
        self.start = self.at;
        if text.contains(char::is_alphabetic)
            && let Some(last) = tokens.last_mut()
        {
            last.closes_clause = true;
            self.sentences.push(Sentence { text, tokens });
        }
    }
}

fn ends_word(c: char) -> bool {
    c.is_whitespace() || c == '`' || !c.is_ascii() && (is_cjk(c) || "，；：（）—–。！？、“「".contains(c))
}

/// The bang of `dbg!`, the brackets of `f()` and the stars of `src/**` belong to the word.
fn without_trailing_marks(written: &str) -> &str {
    let bare = written.trim_end_matches(TRAILING_MARKS);
    let marks = &written[bare.len()..];
    let kept = if marks.starts_with('!') && Name::Macro.has(bare) {
        1
    } else if bare.contains('(') {
        marks.rfind(')').map_or(0, |at| at + 1)
    } else if bare.ends_with(['/', '_']) || bare.is_empty() && !marks.starts_with("**") {
        marks.len() - marks.trim_start_matches('*').len()
    } else {
        0
    };
    &written[..bare.len() + kept]
}

/// The length of the quotation that starts at `at`, with its marks.
fn quotation(line: &str, at: usize) -> Option<usize> {
    /// Two marks that are further apart than this are probably unrelated, such as two apostrophes.
    const MAX_BYTES: usize = 400;
    let open = line[at..].chars().next()?;
    let close = match open {
        '`' | '"' | '\'' => open,
        '“' => '”',
        '‘' => '’',
        '「' => '」',
        _ => return None,
    };
    let mark = open.len_utf8();
    let inside = twiceshy_core::text::clip(&line[at + mark..], MAX_BYTES);
    let is_in_word = |end: usize| inside[end + mark..].starts_with(|c: char| c.is_ascii_alphanumeric());
    let mut ends = inside.match_indices(close).map(|(end, _)| end);
    ends.find(|&end| open == '`' || !is_in_word(end)).map(|end| end + 2 * mark)
}

#[cfg(test)]
mod tests {
    #[test]
    fn marks_belong_to_a_word_only_where_they_are_code() {
        for (line, tokens) in [
            ("Don't use `--no-verify`. Thanks!", "Don't use --no-verify / Thanks"),
            ("No dbg! or f(), e.g. in src/**.", "No dbg! or f() , e.g in src/**"),
            ("Never run git add ., ok", "Never run git add . , ok"),
            ("- **NEVER** say \"You're right\" (ever)", "NEVER say You're right ( ever )"),
            ("不对,用pnpm。别用 *.lock", "不 对 , 用 pnpm / 别 用 *.lock"),
        ] {
            let words = |sentence: super::Sentence| {
                sentence.tokens.iter().map(|token| token.text).collect::<Vec<_>>().join(" ")
            };
            assert_eq!(super::sentences(line).into_iter().map(words).collect::<Vec<_>>().join(" / "), tokens);
        }
    }
}
