//! Finds the command that a wrapper such as `sudo`, `uv run` or `docker exec` starts.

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
    setting_flags: List,
    unset_flags: List,
    clearing_flags: List,
    program_flags: List,
    detaching_flags: List,
    waiting_flags: List,
    programs: List,
    own_operands: usize,
    marker: Option<&'static str>,
    joins_rest: bool,
    detaches: bool,
    is_remote: bool,
    interprets: bool,
}

/// What the words from `Wrapped::start` on are.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Rest {
    /// A program with its arguments.
    #[default]
    Command,
    /// The first of them is a script for a shell.
    Script,
    /// Together they are such a script. If there are none, the input is.
    JoinedScript,
    /// A file in another language than the shell's, with its arguments.
    Interpreted,
}

#[derive(Default)]
pub(crate) struct Wrapped {
    /// Where the command starts among the arguments. It is at most their number.
    pub start: usize,
    pub rest: Rest,
    /// A program that a flag names. The words from `start` on are then its arguments.
    pub program: Option<String>,
    pub folder: Option<String>,
    /// The variables that the wrapper sets, as `NAME=value`.
    pub settings: Vec<String>,
    /// The names of the variables that the command does not inherit.
    pub unset: Vec<String>,
    /// It inherits no variable at all.
    pub clears_variables: bool,
    /// The wrapper returns without waiting for the command.
    pub detaches: bool,
    /// The command runs in a container or on another machine.
    pub is_remote: bool,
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
        setting_flags: List::EMPTY,
        unset_flags: List::EMPTY,
        clearing_flags: List::EMPTY,
        program_flags: List::EMPTY,
        detaching_flags: List::EMPTY,
        waiting_flags: List::EMPTY,
        programs: List::EMPTY,
        own_operands: 0,
        marker: None,
        joins_rest: false,
        detaches: false,
        is_remote: false,
        interprets: false,
    };

    /// Steps over the wrapper's own subcommand, flags and operands.
    fn find_command(&self, subcommand: &str, arguments: &[&str]) -> Option<Wrapped> {
        let mut subcommand = subcommand.split_whitespace().peekable();
        let mut operands_left = self.own_operands;
        let rest = if self.joins_rest { Rest::JoinedScript } else { Rest::Command };
        let mut wrapped = Wrapped { rest, detaches: self.detaches, is_remote: self.is_remote, ..Wrapped::default() };
        while let Some(&word) = arguments.get(wrapped.start) {
            wrapped.start += 1;
            let is_past_subcommand = subcommand.peek().is_none();
            if is_past_subcommand && (self.script_flags.has(word) || self.marker == Some(word)) {
                if self.script_flags.has(word) && !self.joins_rest {
                    wrapped.rest = Rest::Script;
                }
                return (wrapped.start < arguments.len()).then_some(wrapped);
            } else if word.starts_with('-') {
                self.read_flags(word, arguments, &mut wrapped)?;
                if wrapped.rest == Rest::Script {
                    return (wrapped.start < arguments.len()).then_some(wrapped);
                }
            } else if let Some(expected) = subcommand.next() {
                if word != expected {
                    return None;
                }
            } else if is_setting(word) && !self.is_remote {
                wrapped.settings.push(word.to_owned());
            } else if operands_left > 0 {
                operands_left -= 1;
                // What follows an image belongs to the container's program, flags too.
                if operands_left == 0 && self.is_remote && !self.joins_rest {
                    let is_named = arguments.get(wrapped.start).is_some_and(|next| !next.starts_with('-'));
                    return (is_named || wrapped.program.is_some()).then_some(wrapped);
                }
            } else if self.programs.iter().next().is_some() && !self.programs.has(word) {
                return None;
            } else if self.interprets || self.marker.is_none() {
                // `python script.py -m x` gives the flag to the script.
                let rest = if self.interprets { Rest::Interpreted } else { wrapped.rest };
                return Some(Wrapped { start: wrapped.start - 1, rest, ..wrapped });
            }
        }
        // `ssh host` with no command gives its input to a shell.
        (self.is_remote && self.joins_rest && operands_left == 0)
            .then_some(Wrapped { start: arguments.len(), ..wrapped })
    }

    /// Reads a flag, or a cluster such as `-itv`. `None` if nothing is run with it.
    fn read_flags(&self, word: &str, arguments: &[&str], wrapped: &mut Wrapped) -> Option<()> {
        if word.starts_with("--") || word.len() <= 2 || self.valued_flags.has(word) || self.inert_flags.has(word) {
            let (flag, attached) = word.split_once('=').map_or((word, None), |(flag, value)| (flag, Some(value)));
            return self.read_flag(flag, attached, arguments, wrapped).map(drop);
        }
        for (at, letter) in word.char_indices().skip(1) {
            let attached = Some(&word[at + letter.len_utf8()..]).filter(|rest| !rest.is_empty());
            let flag = format!("-{letter}");
            // As in `script -qc 'make'`.
            if attached.is_none() && self.script_flags.has(&flag) && !self.joins_rest {
                wrapped.rest = Rest::Script;
            } else if self.read_flag(&flag, attached, arguments, wrapped)? {
                break;
            }
        }
        Some(())
    }

    /// Returns whether the flag took a value.
    fn read_flag(&self, flag: &str, attached: Option<&str>, arguments: &[&str], wrapped: &mut Wrapped) -> Option<bool> {
        if self.inert_flags.has(flag) {
            return None;
        }
        wrapped.clears_variables |= self.clearing_flags.has(flag);
        wrapped.detaches = self.detaching_flags.has(flag) || wrapped.detaches && !self.waiting_flags.has(flag);
        let mut value = || {
            wrapped.start += usize::from(attached.is_none());
            attached.or_else(|| arguments.get(wrapped.start - 1).copied()).map(str::to_owned)
        };
        if self.folder_flags.has(flag) {
            wrapped.folder = value();
        } else if self.program_flags.has(flag) {
            wrapped.program = value().filter(|program| !program.is_empty());
        } else if self.setting_flags.has(flag) {
            wrapped.settings.extend(value().filter(|setting| is_setting(setting)));
        } else if self.unset_flags.has(flag) {
            wrapped.unset.extend(value());
        } else if self.valued_flags.has(flag) {
            value();
        } else {
            return Some(false);
        }
        Some(true)
    }
}

/// Whether the word is `NAME=value`.
fn is_setting(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || c == '_'))
}
