//! Flags that a command has without writing them: `git push origin +main` is a `--force`.

use twiceshy_core::effect::Run;

use crate::data::{List, generated};

static IMPLIED_FLAGS: &[ImpliedFlag] = generated!("implied-flags");

/// A section of `data/implied-flags.txt`, which explains the fields.
struct ImpliedFlag {
    commands: List,
    written: List,
    prefixes: List,
    unless: List,
    means: &'static str,
}

/// `command` is the program with its subcommand, and `settings` are its variables, as `NAME=value`.
pub(super) fn implied_flags(command: &str, run: &Run, settings: &[String]) -> Vec<&'static str> {
    let words = || run.words().chain(run.values("-c")).chain(settings.iter().map(String::as_str));
    let applying = IMPLIED_FLAGS.iter().filter(|flag| flag.applies(command, run));
    applying.filter(|flag| words().any(|word| flag.is_implied_by(word))).map(|flag| flag.means).collect()
}

/// Whether `operand` is only another way of writing one of the run's flags, as `.` is for `git add --all`.
pub(crate) fn stands_for_flag(run: &Run, operand: &str) -> bool {
    let command = format!("{} {}", run.program, run.words().next().unwrap_or_default());
    IMPLIED_FLAGS.iter().any(|flag| flag.applies(&command, run) && flag.written.has(operand))
}

impl ImpliedFlag {
    const EMPTY: Self =
        Self { commands: List::EMPTY, written: List::EMPTY, prefixes: List::EMPTY, unless: List::EMPTY, means: "" };

    fn applies(&self, command: &str, run: &Run) -> bool {
        let starts_command =
            |own| command.strip_prefix(own).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
        self.commands.iter().any(starts_command) && !self.unless.iter().any(|flag| run.has(flag))
    }

    /// Case does not matter, as in the names of git's settings.
    fn is_implied_by(&self, word: &str) -> bool {
        let starts_with = |prefix: &str| {
            word.len() > prefix.len()
                && word.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
        };
        self.written.iter().any(|own| own.eq_ignore_ascii_case(word)) || self.prefixes.iter().any(starts_with)
    }
}
