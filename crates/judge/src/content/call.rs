//! Finds a plain call, such as `reloadData()` or `print($$$)`, by its text. So it needs no grammar.

use std::ops::Range;

use twiceshy_core::rule::Language;
use twiceshy_core::text::{clip, tail};

use super::syntax::Side;
use super::words::{is_in_a_word, last_word};
use crate::data::languages::{FREE_FUNCTIONS, GLOBAL_RECEIVERS, WORDS_BEFORE_CALLS};
use crate::pattern::stands_alone;

const MAX_MENTIONS: usize = 1000;
/// How much is read on each side of a name.
const MAX_CONTEXT_BYTES: usize = 2000;

pub(super) struct PlainCall<'a> {
    name: &'a str,
    /// The pattern starts with `$X.`.
    needs_receiver: bool,
    arguments: Arguments<'a>,
}

enum Arguments<'a> {
    /// The pattern is a name without brackets, so every use of it counts.
    NotGiven,
    Any,
    Exactly(&'a str),
}

impl<'a> PlainCall<'a> {
    /// `None` if the pattern asks for more than its text can tell.
    pub(super) fn parse(pattern: &'a str) -> Option<Self> {
        let pattern = pattern.trim().trim_end_matches(';');
        let is_variable = |text: &str, sigil| {
            text.strip_prefix(sigil).is_some_and(|name: &str| name.chars().all(|c| c.is_ascii_uppercase() || c == '_'))
        };
        let on_a_receiver = pattern.split_once('.').filter(|(receiver, _)| is_variable(receiver, "$"));
        let call = on_a_receiver.map_or(pattern, |(_, call)| call);
        let (name, arguments) = match call.split_once('(') {
            None => (call, Arguments::NotGiven),
            Some((name, rest)) => match rest.strip_suffix(')')?.trim() {
                any if is_variable(any, "$$$") => (name, Arguments::Any),
                more if more.contains(['$', '(', ')']) => return None,
                literal => (name, Arguments::Exactly(literal)),
            },
        };
        let is_a_name = name.contains(char::is_alphabetic)
            && !name.starts_with('.')
            && name.chars().all(|c| is_in_a_word(c) || ".:!@".contains(c));
        is_a_name.then_some(Self { name, needs_receiver: on_a_receiver.is_some(), arguments })
    }

    pub(super) fn has_brackets(&self) -> bool {
        !matches!(self.arguments, Arguments::NotGiven)
    }

    /// The calls in the changed lines.
    pub(super) fn find(&self, side: &Side) -> Vec<Range<usize>> {
        let starts = side.changed_text().match_indices(self.name).map(|(at, _)| side.changed.start + at);
        let names = starts.map(|at| at..at + self.name.len()).filter(|name| stands_alone(&side.text, name));
        let calls = names.take(MAX_MENTIONS).filter_map(|name| self.call_at(side, name));
        calls.filter(|call| side.in_code(call.start)).collect()
    }

    fn call_at(&self, side: &Side, name: Range<usize>) -> Option<Range<usize>> {
        let before = tail(&side.text[..name.start], MAX_CONTEXT_BYTES).rsplit('\n').next().unwrap_or_default();
        let after = clip(&side.text[name.end..], MAX_CONTEXT_BYTES);
        let is_message = side.language == Some(Language::ObjectiveC) && before.contains('[') && before.ends_with(' ');
        if is_message && after.starts_with([']', ':']) {
            return Some(name);
        }
        let receiver = [".", "->", ":"].iter().find_map(|dot| before.strip_suffix(dot));
        let is_on_the_right_thing = match receiver {
            Some(receiver) if !self.needs_receiver && FREE_FUNCTIONS.has(self.name) => {
                GLOBAL_RECEIVERS.has(last_word(receiver))
            }
            Some(_) => true,
            None => !self.needs_receiver && !before.ends_with('$'),
        };
        let takes_blocks = matches!(
            side.language,
            Some(Language::Swift | Language::Kotlin | Language::Scala | Language::Groovy | Language::Ruby)
        );
        let length = self.length_of_arguments(after, takes_blocks).filter(|_| is_on_the_right_thing)?;
        let rest = &after[length..];
        let is_go_method = side.language == Some(Language::Go) && is_go_method(before, rest);
        let is_defined = self.has_brackets() && (is_go_method || is_definition(before, rest, takes_blocks));
        (!is_defined).then_some(name.start..name.end + length)
    }

    /// `None` if what follows the name is not the arguments that are wanted.
    fn length_of_arguments(&self, after: &str, takes_blocks: bool) -> Option<usize> {
        let without_spaces = |text: &str| text.replace(char::is_whitespace, "");
        match self.arguments {
            Arguments::NotGiven => Some(0),
            Arguments::Any if takes_blocks && after.starts_with(" {") => Some(0),
            Arguments::Any => after.starts_with('(').then(|| bracketed_length(after).unwrap_or(1)),
            Arguments::Exactly(wanted) => {
                let (found, _) = after.strip_prefix('(')?.split_once(')')?;
                (without_spaces(found) == without_spaces(wanted)).then_some(found.len() + 2)
            }
        }
    }
}

/// `before` is the line up to the name, and `after` is what follows the brackets.
fn is_definition(before: &str, after: &str, takes_blocks: bool) -> bool {
    let is_in_a_receiver = |c: char| is_in_a_word(c) || ".:".contains(c);
    let lead = before.trim_end_matches(is_in_a_receiver);
    let after = after.trim_start_matches(' ');
    if lead.trim().is_empty() {
        // A method of JavaScript or Dart, or a function of the shell, has no word before it.
        let has_a_body = ["{", "async ", "=>", ": "].iter().any(|start| after.starts_with(start));
        return !takes_blocks && has_a_body && !before.ends_with('.');
    }
    // A type such as `List<Row>`, `int[]`, `String?` or `char *` ends with a sign.
    let word = last_word(lead.trim_end().trim_end_matches(['>', ']', '[', '?']));
    let is_pointer = lead.ends_with(" *") && !lead.contains(['=', '(']) && !lead.trim_start().starts_with("return");
    let is_type_or_keyword = lead.ends_with(' ') && !word.is_empty() && !WORDS_BEFORE_CALLS.has(word);
    is_pointer || is_type_or_keyword
}

/// A method of Go is defined after its receiver, or in an interface with its result behind it.
fn is_go_method(before: &str, after: &str) -> bool {
    let has_a_result =
        after.strip_prefix(' ').is_some_and(|result| result.starts_with(|c| is_in_a_word(c) || "(*[".contains(c)));
    before.starts_with("func (") && !before.contains('{') || before.trim().is_empty() && has_a_result
}

/// The length of the round brackets that `text` starts with.
fn bracketed_length(text: &str) -> Option<usize> {
    let mut depth = 0;
    let end = text.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    });
    end.map(|end| end + 1)
}
