//! Flags that a command has without writing them: `git push origin +main` is a `--force`.

use twiceshy_core::effect::Run;

use crate::data::{List, generated};

static IMPLIED_FLAGS: &[ImpliedFlag] = generated!("implied-flags");

/// A section of `data/implied-flags.txt`, which explains the fields.
struct ImpliedFlag {
    commands: List,
    written: List,
    prefix: Option<&'static str>,
    unless: List,
    means: &'static str,
}

/// `command` is the program with its subcommand, and `settings` are the `NAME=value` words in front of it.
pub(super) fn implied_flag(command: &str, run: &Run, settings: &[String]) -> Option<&'static str> {
    let words = || run.words().chain(run.values("-c")).chain(settings.iter().map(String::as_str));
    let mut applying = IMPLIED_FLAGS.iter().filter(|flag| flag.applies(command, run));
    applying.find(|flag| words().any(|word| flag.is_implied_by(word))).map(|flag| flag.means)
}

/// Whether `operand` is only another way of writing one of the run's flags, as `.` is for `git add --all`.
pub(crate) fn stands_for_flag(run: &Run, operand: &str) -> bool {
    let command = format!("{} {}", run.program, run.words().next().unwrap_or_default());
    IMPLIED_FLAGS.iter().any(|flag| flag.applies(&command, run) && flag.written.has(operand))
}

impl ImpliedFlag {
    const EMPTY: Self =
        Self { commands: List::EMPTY, written: List::EMPTY, prefix: None, unless: List::EMPTY, means: "" };

    fn applies(&self, command: &str, run: &Run) -> bool {
        let starts_command =
            |own| command.strip_prefix(own).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
        self.commands.iter().any(starts_command) && !self.unless.iter().any(|flag| run.has(flag))
    }

    fn is_implied_by(&self, word: &str) -> bool {
        self.written.has(word)
            || self.prefix.is_some_and(|prefix| word.len() > prefix.len() && word.starts_with(prefix))
    }
}
