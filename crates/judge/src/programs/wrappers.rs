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
    unset_flags: List,
    clearing_flags: List,
    waiting_flags: List,
    detaches: bool,
    own_operands: usize,
    marker: Option<&'static str>,
    joins_rest: bool,
}

#[derive(Default)]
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
    /// The names of the variables that the command does not inherit.
    pub unset: Vec<String>,
    /// It inherits no variable at all.
    pub clears_variables: bool,
    /// The wrapper returns without waiting for the command.
    pub detaches: bool,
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
        unset_flags: List::EMPTY,
        clearing_flags: List::EMPTY,
        waiting_flags: List::EMPTY,
        detaches: false,
        own_operands: 0,
        marker: None,
        joins_rest: false,
    };

    fn read_flag(&self, word: &str, arguments: &[&str], wrapped: &mut Wrapped) {
        let (flag, attached) = word.split_once('=').map_or((word, None), |(flag, value)| (flag, Some(value)));
        wrapped.clears_variables |= self.clearing_flags.has(flag);
        wrapped.detaches &= !self.waiting_flags.has(flag);
        let mut value = || {
            wrapped.start += usize::from(attached.is_none());
            attached.or_else(|| arguments.get(wrapped.start - 1).copied()).map(str::to_owned)
        };
        if self.folder_flags.has(flag) {
            wrapped.folder = value();
        } else if self.unset_flags.has(flag) {
            wrapped.unset.extend(value());
        } else if self.valued_flags.has(flag) {
            value();
        }
    }

    /// Steps over the wrapper's own subcommand, flags and operands.
    fn find_command(&self, subcommand: &str, arguments: &[&str]) -> Option<Wrapped> {
        let mut subcommand = subcommand.split_whitespace().peekable();
        let mut operands_left = self.own_operands;
        let joins = self.joins_rest;
        let mut wrapped =
            Wrapped { is_script: joins, takes_rest: joins, detaches: self.detaches, ..Wrapped::default() };
        loop {
            let word = *arguments.get(wrapped.start)?;
            wrapped.start += 1;
            let is_past_subcommand = subcommand.peek().is_none();
            if self.inert_flags.has(word) {
                return None;
            } else if is_past_subcommand && (self.script_flags.has(word) || self.marker == Some(word)) {
                wrapped.is_script = self.script_flags.has(word);
                return (wrapped.start < arguments.len()).then_some(wrapped);
            } else if word.starts_with('-') {
                self.read_flag(word, arguments, &mut wrapped);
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
