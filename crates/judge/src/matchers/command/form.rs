//! The words of a command: its program, subcommand, flags and arguments.
//!
//! A rule's words go through the same reader as a call's, so it does not matter how either spells a flag.

use twiceshy_core::effect::{Flag, Operand, Run};
use twiceshy_core::rule::CommandMatcher;

use crate::keys::Posting;
use crate::programs::{self, family, git};
use crate::scene::Scene;
use crate::world::Branch;
use crate::{glob, landing};

pub(super) fn key(run: &Run, subcommand: Option<&str>) -> String {
    let program = family(&run.program);
    match subcommand {
        Some(subcommand) => format!("run {program} {subcommand}"),
        None => format!("run {program}"),
    }
}

/// A matcher with just one of its subcommands, in canonical spelling.
pub(super) struct Form {
    /// Holds the program and the flags.
    pub run: Run,
    pub subcommand: Vec<String>,
    pub args: Vec<String>,
    /// Patterns that no argument may match.
    absent_args: Vec<String>,
    exact: bool,
}

impl Form {
    pub(super) fn all(matcher: &CommandMatcher) -> Vec<Self> {
        if matcher.subcommand.is_empty() {
            return vec![Self::new(matcher, "")];
        }
        matcher.subcommand.iter().map(|subcommand| Self::new(matcher, subcommand)).collect()
    }

    fn new(matcher: &CommandMatcher, subcommand: &str) -> Self {
        let head: Vec<&str> = matcher.program.split_whitespace().chain(subcommand.split_whitespace()).collect();
        let read_with = |more: &[&str]| programs::read(&[&head, more].concat(), &[]);
        let mut run = read_with(&[]);
        let mut subcommand: Vec<String> = run.words().map(str::to_owned).collect();
        let mut args = subcommand.split_off(programs::subcommand_words(&subcommand));
        for flag in matcher.flags.iter() {
            run.flags.extend(read_with(&flag.split_whitespace().collect::<Vec<_>>()).flags);
        }
        let mut absent_args = Vec::new();
        for arg in matcher.args.iter() {
            if let Some(absent) = arg.strip_prefix('!') {
                absent_args.push(absent.to_owned());
            } else if programs::stands_for_flag(&run, arg) {
                run.flags.extend(read_with(&[arg]).flags);
            } else {
                args.push(arg.clone());
            }
        }
        Self { run, subcommand, args, absent_args, exact: matcher.exact }
    }

    pub(super) fn posting(&self) -> Posting {
        let key = key(&self.run, self.subcommand.first().map(String::as_str).filter(|&word| word != "*"));
        let mut needles: Vec<&str> = self.run.flags.iter().map(|flag| flag.name.as_str()).collect();
        // A push need not name its branch, so its arguments may be missing from a match.
        if key != "run git push" {
            needles.extend(self.args.iter().map(|arg| glob::literal(arg)));
        }
        Posting::new(&key, needles.into_iter().max_by_key(|needle| needle.len()).unwrap_or_default())
    }

    /// Whether every run that matches `narrower` matches this too.
    pub(super) fn covers(&self, narrower: &Self) -> bool {
        let operand = |text: &String| Operand { text: text.clone(), maybe_value: false };
        let operands = narrower.subcommand.iter().chain(&narrower.args).map(operand).collect();
        !self.run.program.is_empty() && self.matches(&Run { operands, ..narrower.run.clone() })
    }

    /// `-h` may also name a host or a unit, so it counts only at the end, with nothing but the subcommand before it.
    pub(super) fn is_asked_for_help(&self, run: &Run) -> bool {
        let ends_with_it = run.flags.last().is_some_and(|flag| matches!(&*flag.name, "-h" | "-help"));
        run.has("--help") || ends_with_it && (1..=self.subcommand.len()).contains(&run.operands.len())
    }

    pub(super) fn matches_in(&self, scene: &Scene, run: &Run) -> bool {
        let named =
            if self.args.is_empty() && self.absent_args.is_empty() { None } else { with_pushed_branch(scene, run) };
        self.matches(named.as_ref().unwrap_or(run))
    }

    /// A form with no program is about any command.
    pub(super) fn matches(&self, run: &Run) -> bool {
        if self.run.program.is_empty() {
            return true;
        }
        let Some(skipped) = programs::subcommand_length(run, self.subcommand.iter().map(String::as_str)) else {
            return false;
        };
        // An argument that is not known could be the one that is wanted.
        let lacks = |pattern: &String| !has_argument(run, skipped, pattern) && run.words().all(git::is_known);
        programs::is_program(&run.program, &self.run.program)
            && self.absent_args.iter().all(lacks)
            && self.run.flags.iter().all(|flag| has_flag(run, flag))
            && self.args.iter().all(|pattern| has_argument(run, skipped, pattern))
            && (!self.exact || run.flags.iter().all(|flag| self.run.has(&flag.name)))
    }
}

fn has_flag(run: &Run, wanted: &Flag) -> bool {
    match &wanted.value {
        Some(pattern) => run.values(&wanted.name).any(|value| glob::fits(pattern, value)),
        None => run.has(&wanted.name),
    }
}

/// The first `skipped` operands are the subcommand. A flag's value counts as an argument, unless it is a message.
fn has_argument(run: &Run, skipped: usize, pattern: &str) -> bool {
    let flag_values = run.flags.iter().filter_map(|flag| flag.value.as_deref());
    let flag_values = flag_values.filter(|value| !run.messages.iter().any(|message| message == value));
    let is_left_out = |value: &&str| run.program == "git" && git::is_exclusion(value) && !git::is_exclusion(pattern);
    run.words().skip(skipped).chain(flag_values).filter(|value| !is_left_out(value)).any(|value| {
        glob::fits(tidy(pattern), tidy(value)) || run.program == "git" && pattern == git::pushed_branch(value)
    })
}

/// `./build/` and `build` are one place.
fn tidy(path: &str) -> &str {
    let tidy = path.strip_prefix("./").unwrap_or(path).trim_end_matches('/');
    if tidy.is_empty() { &path[..path.len().min(1)] } else { tidy }
}

/// For a `git push` that names no branch: the same push with the current branch named.
fn with_pushed_branch(scene: &Scene, run: &Run) -> Option<Run> {
    if git::push_destinations(run) != ["HEAD"] {
        return None;
    }
    let Branch::Named(current) = landing::branch_of(scene, run) else { return None };
    let operand = |text: &str| Operand { text: text.to_owned(), maybe_value: false };
    let mut run = run.clone();
    if run.operands.len() == 1 {
        run.operands.push(operand("origin"));
    }
    run.operands.push(operand(&current));
    Some(run)
}
