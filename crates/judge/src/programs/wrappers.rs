//! Finds the command that a wrapper such as `sudo` or `uv run` starts.

use super::names::family;
use crate::data::{List, generated};

static WRAPPERS: &[Wrapper] = generated!("wrappers");

/// A section of `data/wrappers.txt`, which explains the fields.
struct Wrapper {
    commands: List,
    valued_flags: List,
    inert_flags: List,
    script_flags: List,
    folder_flags: List,
    own_operands: usize,
    marker: Option<&'static str>,
    joins_rest: bool,
}

pub(crate) struct Wrapped {
    /// Where the command starts among the arguments. There is a word there.
    pub start: usize,
    /// The command is a script for a shell, and not a program with its arguments.
    pub is_script: bool,
    /// The script is all the remaining words, not only the first.
    pub takes_rest: bool,
    pub folder: Option<String>,
    /// The `NAME=value` words in front of the command.
    pub settings: Vec<String>,
}

/// `None` if the program is no wrapper, or starts nothing with these arguments.
pub(crate) fn unwrap(program: &str, arguments: &[&str]) -> Option<Wrapped> {
    let family = family(program);
    WRAPPERS.iter().find_map(|wrapper| {
        wrapper.commands.if_it_mentions(family).iter().find_map(|command| {
            let subcommand = command.strip_prefix(family).filter(|rest| rest.is_empty() || rest.starts_with(' '))?;
            wrapper.find_command(subcommand, arguments)
        })
    })
}

impl Wrapper {
    const EMPTY: Self = Self {
        commands: List::EMPTY,
        valued_flags: List::EMPTY,
        inert_flags: List::EMPTY,
        script_flags: List::EMPTY,
        folder_flags: List::EMPTY,
        own_operands: 0,
        marker: None,
        joins_rest: false,
    };

    /// Steps over the wrapper's own subcommand, flags and operands.
    fn find_command(&self, subcommand: &str, arguments: &[&str]) -> Option<Wrapped> {
        let mut subcommand = subcommand.split_whitespace().peekable();
        let mut operands_left = self.own_operands;
        let joins = self.joins_rest;
        let mut wrapped = Wrapped { start: 0, is_script: joins, takes_rest: joins, folder: None, settings: Vec::new() };
        loop {
            let word = *arguments.get(wrapped.start)?;
            wrapped.start += 1;
            let is_past_subcommand = subcommand.peek().is_none();
            if self.inert_flags.has(word) {
                return None;
            } else if is_past_subcommand && (self.script_flags.has(word) || self.marker == Some(word)) {
                wrapped.is_script = self.script_flags.has(word);
                return (wrapped.start < arguments.len()).then_some(wrapped);
            } else if self.folder_flags.has(word) {
                wrapped.folder = arguments.get(wrapped.start).map(ToString::to_string);
                wrapped.start += 1;
            } else if self.valued_flags.has(word) {
                wrapped.start += 1;
            } else if word.starts_with('-') {
                continue;
            } else if let Some(expected) = subcommand.next() {
                if word != expected {
                    return None;
                }
            } else if is_setting(word) {
                wrapped.settings.push(word.to_owned());
            } else if operands_left > 0 {
                operands_left -= 1;
            } else if self.marker == Some("-m") {
                // `python script.py -m x` gives the flag to the script.
                return None;
            } else if self.marker.is_none() {
                wrapped.start -= 1;
                return Some(wrapped);
            }
        }
    }
}

/// Whether the word is `NAME=value`.
fn is_setting(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || c == '_'))
}
