//! Sentences, clauses and words. Quoted text is one word, and is never read as grammar.

use twiceshy_core::text::{is_cjk, listed};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Quote {
    None,
    Code,
    Prose,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Token {
    pub text: String,
    /// Lower case; empty for quoted text.
    pub key: String,
    pub quote: Quote,
}

impl Token {
    pub(crate) fn word(text: &str) -> Self {
        let key = text.to_lowercase();
        let key = match key.as_str() {
            "dont" | "don;t" => "don't",
            "u" => "you",
            "w/o" => "without",
            "pls" | "plz" => "please",
            "lets" => "let's",
            other => other,
        };
        Self { text: text.to_owned(), key: key.to_owned(), quote: Quote::None }
    }

    pub(crate) fn is(&self, words: &str) -> bool {
        listed(words, &self.key)
    }
}

/// Methods take `choices`: phrases with `|` between them, of which the longest that fits is used.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Phrase(pub Vec<Token>);

impl Phrase {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn length_at(&self, at: usize, choices: &str) -> Option<usize> {
        let first = self.0.get(at).filter(|token| !token.key.is_empty() && choices.contains(&token.key))?;
        let fits = |choice: &&str| {
            choice
                .split(' ')
                .enumerate()
                .all(|(offset, word)| self.0.get(at + offset).is_some_and(|token| token.key == word))
        };
        pieces(choices)
            .filter(|choice| choice.starts_with(&first.key))
            .filter(fits)
            .map(|choice| choice.split(' ').count())
            .max()
    }

    pub(crate) fn find(&self, choices: &str) -> Option<std::ops::Range<usize>> {
        (0..self.0.len()).find_map(|at| Some(at..at + self.length_at(at, choices)?))
    }

    pub(crate) fn has(&self, choices: &str) -> bool {
        self.find(choices).is_some()
    }

    pub(crate) fn starts_with(&self, choices: &str) -> bool {
        self.length_at(0, choices).is_some()
    }

    pub(crate) fn is(&self, choices: &str) -> bool {
        self.length_at(0, choices) == Some(self.0.len())
    }

    pub(crate) fn take_front(&mut self, choices: &str) -> bool {
        self.length_at(0, choices).map(|length| self.0.drain(..length)).is_some()
    }

    pub(crate) fn take_back(&mut self, choices: &str) -> bool {
        let may_end = self.0.last().is_some_and(|last| choices.contains(&last.key));
        let start =
            (0..self.0.len()).filter(|_| may_end).find(|&at| self.length_at(at, choices) == Some(self.0.len() - at));
        start.map(|start| self.0.truncate(start)).is_some()
    }

    /// Removes every occurrence.
    pub(crate) fn take(&mut self, choices: &str) -> bool {
        let mut any = false;
        while let Some(range) = self.find(choices) {
            self.0.drain(range);
            any = true;
        }
        any
    }

    /// Cuts at the first occurrence, and returns what came after it.
    pub(crate) fn cut(&mut self, choices: &str) -> Option<Self> {
        let range = self.find(choices)?;
        let rest = self.0.split_off(range.end);
        self.0.truncate(range.start);
        Some(Self(rest))
    }

    pub(crate) fn split(mut self, choices: &str) -> Vec<Self> {
        let mut parts = Vec::new();
        while let Some(rest) = self.cut(choices) {
            parts.push(std::mem::replace(&mut self, rest));
        }
        parts.into_iter().chain([self]).filter(|part| !part.is_empty()).collect()
    }

    /// As written, without quotes.
    pub(crate) fn text(&self) -> String {
        self.0.iter().map(|token| token.text.as_str()).collect::<Vec<_>>().join(" ")
    }

    /// As written, with anything quoted in backticks.
    pub(crate) fn marked(&self) -> String {
        let mark =
            |token: &Token| if token.quote == Quote::None { token.text.clone() } else { format!("`{}`", token.text) };
        self.0.iter().map(mark).collect::<Vec<_>>().join(" ")
    }
}

/// The length of the quotation that starts at `at`, and of its opening and closing marks.
pub(super) fn quotation(text: &str, at: usize) -> Option<(usize, usize)> {
    let rest = &text[at..];
    let open = rest.chars().next()?;
    let in_word = |c: Option<char>| c.is_some_and(|c| c.is_ascii_alphanumeric());
    let close = match open {
        '`' => '`',
        '"' | '\'' if !text[..at].ends_with(|c: char| c.is_ascii_alphanumeric() || "(=".contains(c)) => open,
        '“' => '”',
        '‘' => '’',
        '「' => '」',
        _ => return None,
    };
    let mark = open.len_utf8();
    let line = rest[mark..].split('\n').next()?;
    let mut ends = line.match_indices(close).map(|(end, _)| end);
    ends.find(|&end| open == '`' || !in_word(line[end + mark..].chars().next())).map(|end| (end + 2 * mark, mark))
}

/// Without fenced code and quoted lines, which the person showed and did not say.
pub(crate) fn sentences(text: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    let mut fenced = false;
    for line in text.lines().map(str::trim) {
        fenced ^= line.matches("```").count() % 2 == 1;
        if fenced || line.contains("```") || line.starts_with('>') {
            continue;
        }
        let (mut start, mut at) = (0, 0);
        while let Some(c) = line[at..].chars().next() {
            let (before, after) = (&line[start..at], &line[at + c.len_utf8()..]);
            let last_word = before.rsplit(' ').next().unwrap_or_default();
            let ends = match c {
                '。' | '！' | '？' => true,
                '.' | '!' | '?' if after.starts_with(is_cjk) && before.ends_with(is_cjk) => true,
                '.' if last_word.is_empty() || listed("e.g i.e etc vs (e.g", last_word) => false,
                '!' if listed(RUST_MACROS, last_word) => false,
                '.' | '!' | '?' => after.starts_with(' '),
                _ => false,
            };
            at += quotation(line, at).map_or(c.len_utf8(), |(length, _)| length);
            if ends {
                sentences.push(line[start..at].trim());
                start = at;
            }
        }
        sentences.push(line[start..].trim());
    }
    sentences.retain(|sentence| sentence.contains(char::is_alphabetic));
    sentences
}

const RUST_MACROS: &str = "println eprintln print dbg panic todo unimplemented unreachable assert";

pub(crate) struct Clause {
    pub words: Phrase,
    /// A colon follows, so that what comes next may be a quotation.
    pub introduces: bool,
    /// Only a comma stands before it, so that it may go on with a list.
    pub after_comma: bool,
}

pub(crate) fn clauses(sentence: &str) -> Vec<Clause> {
    let sentence = sentence.replace("**", "\u{1}");
    let mut clauses = vec![Clause { words: Phrase::default(), introduces: false, after_comma: false }];
    let end_clause = |clauses: &mut Vec<Clause>, mark: char| {
        clauses.last_mut().into_iter().for_each(|clause| clause.introduces = mark == ':');
        clauses.push(Clause { words: Phrase::default(), introduces: false, after_comma: mark == ',' });
    };
    let mut at = 0;
    while let Some(c) = sentence[at..].chars().next() {
        let mut trailing = "";
        let token = if let Some((length, mark)) = quotation(&sentence, at) {
            let text = sentence[at + mark..at + length - mark].replace('\u{1}', "**");
            at += length;
            Some(Token { text, key: String::new(), quote: if c == '`' { Quote::Code } else { Quote::Prose } })
        } else if c.is_whitespace() || c == '\u{1}' || "(—–".contains(c) {
            at += c.len_utf8();
            trailing = if "(—–".contains(c) { ";" } else { "" };
            None
        } else {
            let written = sentence[at..]
                .split(|c: char| c.is_whitespace() || "`—".contains(c))
                .next()
                .filter(|word| !word.is_empty())
                .unwrap_or("`");
            at += written.len();
            let previous = clauses.last().and_then(|clause| clause.words.0.last());
            let word = without_punctuation(written, previous);
            trailing = if listed("- -> => →", word) { ";" } else { &written[word.len()..] };
            let word = if word.contains('/') { word.replace('\u{1}', "**") } else { word.replace('\u{1}', "") };
            (!word.is_empty() && !listed("- -> => → *", &word) || word == "*" && previous.is_some())
                .then(|| Token::word(&word.replace('’', "'")))
        };
        clauses.last_mut().into_iter().zip(token).for_each(|(clause, token)| clause.words.0.push(token));
        if let Some(mark) = trailing.chars().find(|&mark| mark != '\u{1}') {
            end_clause(&mut clauses, mark);
        }
    }
    clauses.retain(|clause| !clause.words.is_empty());
    clauses
}

/// The dot of `git add .`, the bang of `dbg!` and the brackets of `f()` belong to the word.
fn without_punctuation<'a>(written: &'a str, previous: Option<&Token>) -> &'a str {
    if written.starts_with('.')
        && written[1..].chars().all(|c| ".,;".contains(c))
        && previous.is_some_and(|token| token.is("add checkout restore") || token.text.starts_with('-'))
    {
        return ".";
    }
    let mut word = written;
    loop {
        let keeps = word.strip_suffix('!').is_some_and(|name| listed(RUST_MACROS, name))
            || word.ends_with(')') && word.contains('(')
            || word.ends_with("/\u{1}")
            || word == "!=";
        match word.strip_suffix(['.', ',', ';', ':', '!', '?', ')', '\u{1}', '…']) {
            Some(shorter) if !keeps => word = shorter,
            _ => return word,
        }
    }
}

/// `list.split('|')`, which is several times slower on pieces this short.
pub(crate) fn pieces(list: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    list.as_bytes().split(|&byte| byte == b'|').map(move |piece| {
        start += piece.len() + 1;
        &list[start - piece.len() - 1..start - 1]
    })
}
