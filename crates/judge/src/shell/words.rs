//! Expands a word as far as it can be known without running anything.

use std::ops::Range;

use tree_sitter::Node;

use super::scan::substitution_length;
use super::walk::{Source, children};
use super::{Flow, MAX_SCRIPT_BYTES, Origin, PastLimit, Shell, Word};

/// Stands for the file that `<(…)` makes.
const PROCESS_FILE: &str = "/dev/fd/63";

impl Word {
    pub(super) fn known(text: impl Into<String>, span: &Range<usize>) -> Self {
        Self { text: text.into(), unknown_from: None, span: span.clone() }
    }

    fn unknown(text: &str) -> Self {
        Self { text: twiceshy_core::text::clip(text, 200).to_owned(), unknown_from: Some(0), span: 0..0 }
    }

    fn push(&mut self, part: &Word) {
        self.unknown_from = self.unknown_from.or(part.unknown_from.map(|at| self.text.len() + at));
        self.text.push_str(&part.text);
    }
}

impl Shell<'_> {
    /// The arguments that one word gives: an unquoted expansion is split, and `{a,b}` is multiplied out.
    pub(super) fn fields(&mut self, node: Node, source: &Source) -> Result<Vec<Word>, PastLimit> {
        let word = self.word(node, source)?;
        let is_expansion = matches!(node.kind(), "simple_expansion" | "expansion" | "command_substitution");
        if is_expansion && word.unknown_from.is_none() {
            return Ok(word.text.split_whitespace().map(|field| Word::known(field, &word.span)).collect());
        }
        if node.kind() == "concatenation"
            && source.text(node) == word.text
            && word.unknown_from.is_none()
            && let Some((head, rest)) = word.text.split_once('{')
            && let Some((choices, tail)) = rest.split_once('}')
            && choices.contains(',')
        {
            return Ok(choices
                .split(',')
                .take(64)
                .map(|choice| Word::known([head, choice, tail].concat(), &word.span))
                .collect());
        }
        Ok(vec![word])
    }

    pub(super) fn word(&mut self, node: Node, source: &Source) -> Result<Word, PastLimit> {
        let written = source.text(node);
        let span = source.span(node);
        let inside = |opener: usize| written.get(opener..written.len().saturating_sub(1)).unwrap_or_default();
        let mut word = match node.kind() {
            "word" => Word::known(unescape(written, |_| true), &span),
            "raw_string" => Word::known(inside(1), &span),
            "ansi_c_string" => Word::known(decode_escapes(inside(2)), &span),
            "string" => self.double_quoted(node, source)?,
            "concatenation" | "translated_string" => {
                let mut whole = Word::default();
                for part in children(node) {
                    whole.push(&self.word(part, source)?);
                }
                whole
            }
            "simple_expansion" => self.variable(&written[written.find('$').map_or(0, |at| at + 1)..], written),
            "expansion" if node.named_child_count() == 1 => self.variable(inside(2), written),
            "command_substitution" => {
                let outcome =
                    self.nested(|shell| shell.subshell(|shell| shell.sequence(node, source, &Flow::default())))?;
                outcome
                    .stdout
                    .map_or_else(|| Word::unknown("$(…)"), |text| Word::known(text.trim_end_matches('\n'), &span))
            }
            "process_substitution" => {
                let outcome =
                    self.nested(|shell| shell.subshell(|shell| shell.sequence(node, source, &Flow::default())))?;
                self.written.insert(PROCESS_FILE.into(), outcome.stdout.unwrap_or_default());
                Word::known(PROCESS_FILE, &span)
            }
            _ if node.named_child_count() == 0 => Word::known(written, &span),
            _ => {
                self.nested(|shell| shell.sequence(node, source, &Flow::default()))?;
                Word::unknown(written)
            }
        };
        if word.text.len() > 32 * MAX_SCRIPT_BYTES {
            return Err(PastLimit::Size);
        }
        if (written == "~" || written.starts_with("~/"))
            && word.text.starts_with('~')
            && let Some(home) = self.world.home()
        {
            let mut expanded = Word::known(home.to_string_lossy(), &span);
            expanded.push(&Word {
                text: word.text.split_off(1),
                unknown_from: word.unknown_from.map(|at| at - 1),
                span: 0..0,
            });
            word = expanded;
        }
        Ok(Word { span, ..word })
    }

    fn double_quoted(&mut self, node: Node, source: &Source) -> Result<Word, PastLimit> {
        let literal = |range| Word::known(unescape(source.slice(range), |c| "$`\"\\".contains(c)), &(0..0));
        let mut whole = Word::default();
        let mut at = node.start_byte() + 1;
        for part in children(node).into_iter().filter(|part| part.is_named() && part.kind() != "string_content") {
            // The grammar counts the white space before an expansion as part of it.
            let written = source.text(part);
            let start = part.start_byte() + written.len() - written.trim_start().len();
            whole.push(&literal(at..start));
            whole.push(&self.word(part, source)?);
            at = part.end_byte();
        }
        whole.push(&literal(at..node.end_byte().saturating_sub(1)));
        Ok(whole)
    }

    fn variable(&self, name: &str, written: &str) -> Word {
        let folder = match name {
            "HOME" => self.world.home(),
            "PWD" => self.state.cwd.as_deref(),
            _ => None,
        };
        let known = self.state.variables.get(name).cloned();
        known
            .or_else(|| Some(Word::known(folder?.to_string_lossy(), &(0..0))))
            .unwrap_or_else(|| Word::unknown(written.trim()))
    }

    /// The body of a heredoc whose delimiter was not quoted. Quotes mean nothing in it, and substitutions run.
    pub(super) fn expand_heredoc(&mut self, body: &str, span: &Range<usize>) -> Result<String, PastLimit> {
        let mut out = String::with_capacity(body.len());
        let mut rest = body;
        while let Some(at) = rest.find(['\\', '$', '`']) {
            out.push_str(&rest[..at]);
            rest = &rest[at..];
            let opener = if rest.starts_with("$(") { 2 } else { usize::from(rest.starts_with('`')) };
            let length = if opener > 0 {
                // The shell gives up on the heredoc at a substitution that never closes.
                let Some(length) = substitution_length(rest)? else { break };
                let mut stdout = None;
                if !rest.starts_with("$((") {
                    let (script, origin) = (&rest[opener..length - 1], Origin::Within(span.clone()));
                    stdout = self
                        .nested(|shell| shell.subshell(|shell| shell.script(script, origin, &Flow::default())))?
                        .stdout;
                }
                out.push_str(stdout.as_deref().map_or(&rest[..length], |text| text.trim_end_matches('\n')));
                length
            } else if let Some(escaped) = rest.strip_prefix('\\') {
                let special = escaped.starts_with(['$', '`', '\\', '\n']);
                out.push_str(if special { escaped[..1].trim_matches('\n') } else { "\\" });
                1 + usize::from(special)
            } else {
                let length =
                    1 + rest[1..].bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
                out.push_str(self.state.variables.get(&rest[1..length]).map_or(&rest[..length], |word| &word.text));
                length
            };
            rest = &rest[length..];
            if out.len() > 64 * MAX_SCRIPT_BYTES {
                return Err(PastLimit::Size);
            }
        }
        Ok(out + rest)
    }
}

fn unescape(text: &str, is_special: impl Fn(char) -> bool) -> String {
    let mut out = String::with_capacity(text.len());
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match (c, chars.clone().next()) {
            ('\\', Some('\n')) => drop(chars.next()),
            ('\\', Some(next)) if is_special(next) => out.extend(chars.next()),
            _ => out.push(c),
        }
    }
    out
}

/// The escapes of `$'…'`, `printf` and `echo -e`.
pub(super) fn decode_escapes(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        out.push_str(before);
        let number = |digits: usize| {
            let length = after[1..].bytes().take(digits).take_while(u8::is_ascii_hexdigit).count();
            u32::from_str_radix(&after[1..=length], 16).ok().and_then(char::from_u32).map(|c| (c, length + 1))
        };
        let decoded = match after.chars().next() {
            Some('n') => Some(('\n', 1)),
            Some('t') => Some(('\t', 1)),
            Some('r') => Some(('\r', 1)),
            Some('0') if !after[1..].starts_with(|c: char| c.is_ascii_digit()) => Some(('\n', 1)),
            Some(c @ ('\\' | '\'' | '"')) => Some((c, 1)),
            Some('x') => number(2),
            Some('u') => number(4),
            Some('U') => number(8),
            _ => None,
        };
        let (c, length) = decoded.unwrap_or(('\\', 0));
        out.push(c);
        rest = &after[length..];
    }
    out + rest
}
