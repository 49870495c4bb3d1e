//! What is known of PowerShell's cmdlets.

use crate::data::programs::{COMMON_PARAMETERS, COMMON_SWITCHES};
use crate::data::{List, generated};

static CMDLETS: &[Cmdlet] = generated!("cmdlets");

/// A section of `data/cmdlets.txt`, which explains the fields.
pub(crate) struct Cmdlet {
    commands: List,
    pub does: Does,
    pub positional: List,
    pub takes_rest: bool,
    valued: List,
    switches: List,
    synonyms: List,
    pub programs: List,
    pub rare_aliases: List,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Does {
    Unknown,
    /// Puts out what it is given.
    Echoes,
    /// Puts out a part of its input, or another form of it.
    Passes,
    /// Passes its input on, or only the properties that it names.
    Selects,
    /// Shows what it is given, and puts out nothing.
    Displays,
    Discards,
    Loops,
    Filters,
    /// Runs a script block.
    Invokes,
    /// Runs a string.
    Evaluates,
    /// Puts out the program that it is given the name of.
    FindsProgram,
    StartsJob,
    StartsProcess,
    Waits,
    SetsVariable,
    Enters,
    Pushes,
    Pops,
    TellsFolder,
    JoinsPaths,
    /// Puts out the files that it is given.
    Names,
    /// Puts out the files in the folders that it is given.
    Lists,
    Reads,
    Searches,
    Writes,
    Appends,
    Tees,
    /// Writes its input in a form of its own.
    Exports,
    /// Writes the file that `-OutFile` names.
    Saves,
    /// Sets a variable in `Env:`, and changes no file.
    SetsItem,
    Clears,
    Creates,
    Deletes,
    Copies,
    Moves,
    Renames,
}

#[derive(Clone, Copy)]
pub(crate) struct Parameter {
    pub name: &'static str,
    pub is_switch: bool,
    /// Every cmdlet has it, and it changes nothing that a rule is about.
    pub is_common: bool,
}

/// The cmdlet with this name or alias, in any case, with or without its module.
pub(crate) fn called(name: &str) -> Option<&'static Cmdlet> {
    let module = name.split_once('\\').filter(|(module, _)| module.to_ascii_lowercase().starts_with("microsoft."));
    let name = module.map_or(name, |(_, name)| name);
    CMDLETS.iter().find(|cmdlet| cmdlet.commands.iter().any(|own| own.eq_ignore_ascii_case(name)))
}

/// Whether a program is a known cmdlet under its full name.
pub(super) fn is_cmdlet(program: &str) -> bool {
    program.contains('-') && called(program).is_some()
}

/// Whether a name is written like `Stop-Service`. Programs such as `update-grub` have no capitals.
pub(crate) fn is_named_like_one(written: &str) -> bool {
    let is_word = |word: &str| word.starts_with(char::is_uppercase) && word.chars().all(char::is_alphanumeric);
    written.split_once('-').is_some_and(|(verb, noun)| is_word(verb) && is_word(noun))
}

impl Cmdlet {
    const EMPTY: Self = Self {
        commands: List::EMPTY,
        does: Does::Unknown,
        positional: List::EMPTY,
        takes_rest: false,
        valued: List::EMPTY,
        switches: List::EMPTY,
        synonyms: List::EMPTY,
        programs: List::EMPTY,
        rare_aliases: List::EMPTY,
    };

    pub(crate) fn has_dry_run(&self) -> bool {
        self.switches.has("WhatIf")
    }

    pub(crate) fn name(&self) -> &'static str {
        self.commands.iter().next().unwrap_or_default()
    }

    /// The parameter with this name, or the only one that starts with it. The cmdlet's own come before the common ones.
    pub(crate) fn parameter(&self, written: &str) -> Option<Parameter> {
        let listed = |list: List, is_switch, is_common| {
            list.iter().map(move |name| (name, Parameter { name, is_switch, is_common }))
        };
        let own = || {
            let valued = listed(self.positional, false, false).chain(listed(self.valued, false, false));
            valued.chain(listed(self.switches, true, false))
        };
        let synonym = |pair: &'static str| {
            let (other, name) = pair.split_once('=')?;
            Some((other, own().find(|(own, _)| *own == name)?.1))
        };
        let common = || listed(COMMON_PARAMETERS, false, true).chain(listed(COMMON_SWITCHES, true, true));
        let own = || own().chain(self.synonyms.iter().filter_map(synonym));
        if let Some((_, exact)) = own().chain(common()).find(|(name, _)| name.eq_ignore_ascii_case(written)) {
            return Some(exact);
        }
        let starts_so = |(name, _): &(&str, Parameter)| {
            name.get(..written.len()).is_some_and(|start| start.eq_ignore_ascii_case(written))
        };
        let mut fitting: Vec<_> = own().filter(starts_so).collect();
        if fitting.is_empty() {
            fitting = common().filter(starts_so).collect();
        }
        let (_, first) = *fitting.first()?;
        fitting.iter().all(|(_, other)| other.name == first.name).then_some(first)
    }
}
