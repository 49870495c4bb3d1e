//! Forms about how a command is run: piped, in the background, with a variable or with a flag.

use twiceshy_core::rule::{CommandMatcher, Example, Matcher};

use super::command::{self, is_flag};
use super::form::{Fit, Form};
use super::{Check, Surroundings, idioms};
use crate::token::{Kind, Token};
use crate::{Cue, Name, Words};

/// Stands for any command in an example.
const ANY_COMMAND: &str = "make test";

pub(super) fn banned(words: Words, surroundings: &dyn Surroundings) -> Option<Check> {
    Form::Piping
        .read(words, |fit| pipe(fit, surroundings))
        .or_else(|| Form::Setting.read(words, |fit| setting(fit, surroundings)))
        .or_else(|| {
            let (commands, in_background) = commands_with_ground(words, surroundings)?;
            Some(ban_ground(&commands, in_background, in_background))
        })
}

pub(super) fn demanded(words: Words, surroundings: &dyn Surroundings) -> Option<Check> {
    if Form::DraftPullRequests.fits(words) {
        let check = must_have(&["gh pr create".into()], &["--draft".to_owned()])?;
        return Some(Check { name: "draft pull requests".into(), ..check });
    }
    let with_additions = |fit: &Fit| {
        let additions: Vec<_> =
            fit.get("addition")?.split(Cue::And).into_iter().map(addition).collect::<Option<_>>()?;
        must_have(&commands(fit.get("command")?, surroundings)?, &additions)
    };
    Form::RunningWith.read(words, with_additions).or_else(|| {
        let (commands, in_background) = commands_with_ground(words, surroundings)?;
        commands.iter().all(does_one_job).then(|| ban_ground(&commands, !in_background, in_background))
    })
}

/// The commands that the words list, if each is identified and is no more than a command.
fn commands(words: Words, surroundings: &dyn Surroundings) -> Option<Vec<CommandMatcher>> {
    let mut found = Vec::new();
    for item in words.items() {
        if item.has(Cue::Without) || is_flag(item.0.first()?.text) {
            return None;
        }
        let running = [&[Token::new("run", Kind::Word)], item.0].concat();
        let check = idioms::find(Words(&running)).or_else(|| command::identify(item, "run", false, surroundings))?;
        for matcher in check.spec.matchers {
            let Matcher::Command(command) = matcher else { return None };
            found.push(command);
        }
    }
    Some(found)
}

/// The commands of a fit, or one that stands for every command if it names none.
fn commands_or_any(fit: &Fit, surroundings: &dyn Surroundings) -> Option<Vec<CommandMatcher>> {
    fit.get("command").map_or(Some(vec![CommandMatcher::default()]), |named| commands(named, surroundings))
}

fn sample(command: &CommandMatcher) -> String {
    if command.program.is_empty() { ANY_COMMAND.to_owned() } else { command.to_string() }
}

/// A demand on all of `cargo` or `npm` is meant for the subcommands that it suits, which the sentence does not name.
fn does_one_job(command: &CommandMatcher) -> bool {
    !Name::ManyJobs.has(&command.program) || !command.subcommand.is_empty() || !command.args.is_empty()
}

fn each(commands: &[CommandMatcher], shaped: impl Fn(CommandMatcher) -> CommandMatcher) -> Vec<Matcher> {
    commands.iter().cloned().map(shaped).map(Matcher::Command).collect()
}

fn pipe(fit: &Fit, surroundings: &dyn Surroundings) -> Option<Check> {
    // Output that is "piped to" a path is redirected into a file.
    let named = fit.get("filter").filter(|named| !named.text().contains('/'))?;
    let filters: Vec<String> = commands(named, surroundings)?.iter().map(ToString::to_string).collect();
    let sources = commands_or_any(fit, surroundings)?;
    let matchers = each(&sources, |source| CommandMatcher { piped_to: filters.iter().collect(), ..source });
    let (source, filter) = (sample(&sources[0]), &filters[0]);
    let name = format!("pipe {} into {filter}", sources[0]);
    Some(Check::new(&name, matchers, format!("{source} | {filter}").as_str().into()).passing(source.as_str().into()))
}

fn setting(fit: &Fit, surroundings: &dyn Surroundings) -> Option<Check> {
    let variables: Vec<&str> = match fit.get("setting") {
        Some(named) => named.split(Cue::Or).into_iter().map(assignment).collect::<Option<_>>()?,
        None => vec![fit.get("variable")?.only()?.text].into_iter().filter(|name| is_variable(name)).collect(),
    };
    let first = *variables.first()?;
    let commands = commands_or_any(fit, surroundings)?;
    let with = |variable: &&str| each(&commands, |command| CommandMatcher { env: (*variable).into(), ..command });
    let (value, line) = (if first.contains('=') { "" } else { "=1" }, sample(&commands[0]));
    let stop = format!("{first}{value} {line}").as_str().into();
    Some(Check::new(first, variables.iter().flat_map(with).collect(), stop).passing(line.as_str().into()))
}

fn is_variable(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
}

fn is_plain_value(value: &str) -> bool {
    !value.is_empty()
        && !value.contains("..")
        && value.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:,=".contains(c))
}

/// `CI=1`.
fn assignment(words: Words<'_>) -> Option<&str> {
    let text = words.only()?.text;
    text.split_once('=').is_some_and(|(name, value)| is_variable(name) && is_plain_value(value)).then_some(text)
}

/// The commands that the words run in the background, which is `true`, or in the foreground.
fn commands_with_ground(words: Words, surroundings: &dyn Surroundings) -> Option<(Vec<CommandMatcher>, bool)> {
    [(Form::InBackground, true), (Form::InForeground, false)].into_iter().find_map(|(form, in_background)| {
        Some((form.read(words, |fit| commands(fit.get("command")?, surroundings))?, in_background))
    })
}

/// Bans the commands in the background or the foreground. The rule is named after the one that the sentence named.
fn ban_ground(commands: &[CommandMatcher], background: bool, said_background: bool) -> Check {
    let matchers = each(commands, |command| CommandMatcher { background: Some(background), ..command });
    let line = commands[0].to_string();
    let run = |background| Example::from(if background { format!("{line} &") } else { line.clone() }.as_str());
    let name = format!("{line} in {}", if said_background { "background" } else { "foreground" });
    Check::new(&name, matchers, run(background)).passing(run(!background))
}

/// A flag with its value, a variable, or a wrapper such as `uv run`.
fn addition(words: Words) -> Option<String> {
    let words = words.skip(Cue::Article).trim(Cue::CommandNoun);
    let text = words.text();
    let is_addition = match text.split(' ').collect::<Vec<_>>().as_slice() {
        [runner, "run"] if Name::Runner.has(runner) => true,
        [flag] if is_flag(flag) => *flag != "--" && is_plain_value(flag),
        // Outside backticks, the word after a flag may be any word of the sentence.
        [flag, value] if is_flag(flag) => {
            words.len() == 1
                && *flag != "--"
                && !is_flag(value)
                && is_plain_value(value)
                && *value != value.to_uppercase()
        }
        _ => assignment(words).is_some(),
    };
    is_addition.then_some(text)
}

fn must_have(commands: &[CommandMatcher], additions: &[String]) -> Option<Check> {
    let is_wrapped = additions.iter().all(|addition| addition.ends_with(" run"));
    if !is_wrapped && !commands.iter().all(does_one_job) {
        return None;
    }
    let matchers = each(commands, |command| CommandMatcher { must_have: additions.iter().collect(), ..command });
    let line = commands[0].to_string();
    let add = |line, addition: &String| {
        if addition.starts_with('-') { format!("{line} {addition}") } else { format!("{addition} {line}") }
    };
    let right = additions.iter().fold(line.clone(), add);
    let check = Check::new(&format!("{line} with {}", additions[0]), matchers, line.as_str().into());
    Some(check.passing(right.as_str().into()))
}
