//! Expands a word as far as it can be known without running anything.

use std::ops::Range;

use tree_sitter::Node;
use twiceshy_core::effect::Read;

use super::limits::{MAX_SCRIPT_BYTES, PastLimit};
use super::printing::decode_escapes;
use super::scan::substitution_length;
use super::source::{Origin, Source, children, named_children};
use super::state::{Flow, Outcome, Shell, Word};
use crate::paths::is_windows_path;

/// Stands for the file that `<(…)` makes.
const PROCESS_FILE: &str = "/dev/fd/63";
const MAX_BRACE_CHOICES: usize = 64;
const MAX_WORD_BYTES: usize = 32 * MAX_SCRIPT_BYTES;
const MAX_HEREDOC_BYTES: usize = 64 * MAX_SCRIPT_BYTES;

impl Shell<'_> {
    /// The arguments that one word gives: an unquoted expansion is split, and `{a,b}` is multiplied out.
    pub(super) fn fields(&mut self, node: Node, source: &Source) -> Result<Vec<Word>, PastLimit> {
        let word = self.word(node, source)?;
        let is_expansion = matches!(node.kind(), "simple_expansion" | "expansion" | "command_substitution");
        if is_expansion && word.unknown_from.is_none() {
            let field = |text| Word { is_glob: word.is_glob, ..Word::known(text, &word.span) };
            let mut fields: Vec<Word> = word.text.split_whitespace().map(field).collect();
            fields.iter_mut().take(1).for_each(|first| first.holds.clone_from(&word.holds));
            return Ok(fields);
        }
        if node.kind() == "concatenation"
            && source.text(node) == word.text
            && word.unknown_from.is_none()
            && let Some((head, rest)) = word.text.split_once('{')
            && let Some((choices, tail)) = rest.split_once('}')
            && choices.contains(',')
        {
            let field = |choice| Word { text: [head, choice, tail].concat(), ..word.clone() };
            return Ok(choices.split(',').take(MAX_BRACE_CHOICES).map(field).collect());
        }
        Ok(vec![word])
    }

    pub(super) fn word(&mut self, node: Node, source: &Source) -> Result<Word, PastLimit> {
        let written = source.text(node);
        let span = source.span(node);
        let inside = |opener: usize| written.get(opener..written.len().saturating_sub(1)).unwrap_or_default();
        let mut word = match node.kind() {
            "word" => {
                Word { is_glob: written.contains(['*', '?', '[']), ..Word::known(unescape(written, |_| true), &span) }
            }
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
            "command_substitution" => self.substitution(node, source)?,
            "process_substitution" => {
                let (Outcome { stdout, is_partial, .. }, holds) = self.output_of(node, source)?;
                let is_partial = is_partial || stdout.is_none();
                self.write(PROCESS_FILE.into(), Some(stdout.unwrap_or_default()), is_partial, false, &span);
                Word { holds, ..Word::known(PROCESS_FILE, &span) }
            }
            _ if node.named_child_count() == 0 => Word::known(written, &span),
            _ => {
                self.nested(|shell| shell.sequence(node, source, &Flow::default()))?;
                Word::unknown(written)
            }
        };
        if word.text.len() > MAX_WORD_BYTES {
            return Err(PastLimit::Size);
        }
        if written == "~" || written.starts_with("~/") {
            self.expand_tilde(&mut word);
        }
        Ok(Word { span, ..word })
    }

    fn substitution(&mut self, node: Node, source: &Source) -> Result<Word, PastLimit> {
        let (Outcome { stdout, is_partial, .. }, holds) = self.output_of(node, source)?;
        let Some(text) = stdout else { return Ok(Word { holds, ..Word::unknown("$(…)") }) };
        let unknown_from = is_partial.then(|| text.find(['$', '`']).unwrap_or_default());
        Ok(Word { unknown_from, holds, ..Word::known(text.trim_end_matches('\n'), &(0..0)) })
    }

    /// The outcome of a substitution, and the files whose content it captures.
    fn output_of(&mut self, substitution: Node, source: &Source) -> Result<(Outcome, Vec<Read>), PastLimit> {
        let mark = self.mark();
        let flow = Flow::default();
        let outcome = self.nested_subshell(|shell| match named_children(substitution)[..] {
            // `$(<file)` is short for `$(cat <file)`.
            [redirect] if redirect.kind() == "file_redirect" => {
                shell.redirected(&[redirect], source, &flow, |shell, flow, _| {
                    shell.show_input(flow);
                    Ok(shell.cat(&[], flow))
                })
            }
            _ => shell.sequence(substitution, source, &flow),
        })?;
        Ok((outcome, self.capture(mark)))
    }

    pub(super) fn expand_tilde(&self, word: &mut Word) {
        let (Some(home), Some(rest)) = (self.world.home(), word.text.strip_prefix('~')) else { return };
        let home = home.to_string_lossy();
        word.text = [&home, rest].concat();
        word.unknown_from = word.unknown_from.map(|at| home.len() + at - 1);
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
            "USERPROFILE" if is_windows_path(self.world.root()) => self.world.home(),
            "PWD" => self.state.cwd.as_deref(),
            _ => None,
        };
        let known = self.state.variables.get(name).cloned();
        known
            .or_else(|| Some(Word::known(folder?.to_string_lossy(), &(0..0))))
            .unwrap_or_else(|| Word::unknown(written.trim()))
    }

    /// The body of a heredoc whose delimiter was not quoted. Quotes mean nothing in it, and substitutions run.
    /// Also returns whether an expansion in it is not known.
    pub(super) fn expand_heredoc(&mut self, body: &str, span: &Range<usize>) -> Result<(String, bool), PastLimit> {
        let mut is_partial = false;
        let mut out = String::with_capacity(body.len());
        let mut rest = body;
        while let Some(at) = rest.find(['\\', '$', '`']) {
            out.push_str(&rest[..at]);
            rest = &rest[at..];
            let length = if rest.starts_with("$(") || rest.starts_with('`') {
                // The shell gives up on the heredoc at a substitution that never closes.
                let Some(length) = substitution_length(rest)? else { break };
                let outcome = self.substitution_in_heredoc(&rest[..length], span)?;
                is_partial |= outcome.is_partial || outcome.stdout.is_none();
                out.push_str(outcome.stdout.as_deref().map_or(&rest[..length], |text| text.trim_end_matches('\n')));
                length
            } else if let Some(escaped) = rest.strip_prefix('\\') {
                let is_special = escaped.starts_with(['$', '`', '\\', '\n']);
                out.push_str(if is_special { escaped[..1].trim_matches('\n') } else { "\\" });
                1 + usize::from(is_special)
            } else {
                let length =
                    1 + rest[1..].bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
                let value = self.state.variables.get(&rest[1..length]);
                let is_expansion = length > 1 || rest.starts_with("${");
                is_partial |= is_expansion && value.is_none_or(|word| word.unknown_from.is_some());
                out.push_str(value.map_or(&rest[..length], |word| &word.text));
                length
            };
            rest = &rest[length..];
            if out.len() > MAX_HEREDOC_BYTES {
                return Err(PastLimit::Size);
            }
        }
        Ok((out + rest, is_partial))
    }

    /// What `$(…)` or a command in backticks prints, if that is known. Arithmetic is not worked out.
    fn substitution_in_heredoc(&mut self, written: &str, span: &Range<usize>) -> Result<Outcome, PastLimit> {
        if written.starts_with("$((") {
            return Ok(Outcome::default());
        }
        let opener = if written.starts_with('`') { "`" } else { "$(" };
        let (script, origin) = (&written[opener.len()..written.len() - 1], Origin::Within(span.clone()));
        let mark = self.mark();
        let outcome = self.nested_subshell(|shell| shell.script(script, origin, &Flow::default()))?;
        self.capture(mark);
        Ok(outcome)
    }
}

/// Drops line continuations, and the backslash before each special character.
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
