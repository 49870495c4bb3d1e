//! A banned thing that is a command or a flag.

use twiceshy_core::rule::Matcher;
use twiceshy_judge::programs::family;

use super::{Check, Surroundings};
use crate::token::{Kind, Token};
use crate::{Cue, Name, Words, is_ordinary, is_path};

pub(super) fn was_run(program: &str, surroundings: &dyn Surroundings) -> bool {
    surroundings.effects().runs.iter().any(|run| run.program == program || family(&run.program) == program)
}

pub(super) fn identify(
    thing: Words,
    verb: &str,
    has_program_beside: bool,
    surroundings: &dyn Surroundings,
) -> Option<Check> {
    // "git push without --dry-run"
    let (thing, needed) = match thing.around(Cue::Without) {
        Some((command, flag)) => (command, Some(flag.only().filter(|flag| is_flag(flag.text))?.text)),
        None => (thing, None),
    };
    // "the --force flag with git push", "git push with --force"
    let tokens = match thing.around(Cue::With) {
        Some((first, second)) => {
            let [first, second] = [first, second.skip(Cue::Article)].map(|part| part.trim(Cue::CommandNoun));
            let (command, flag) =
                if first.len() == 1 && is_flag(first.0[0].text) { (second, first) } else { (first, second) };
            [command.0, std::slice::from_ref(flag.only().filter(|flag| is_flag(flag.text))?)].concat()
        }
        None => thing.trim(Cue::CommandNoun).0.to_vec(),
    };
    let line = Words(&tokens).text();
    // A pipe, a variable or a placeholder says more than a `command` check can.
    if line.contains(|c: char| "|&;<>$()\"'`…".contains(c) || !c.is_ascii()) || line.contains(" ...") {
        return None;
    }
    let words: Vec<&str> = line.split_whitespace().collect();
    let program = words.first()?.to_lowercase();
    let lines = if is_flag(&program) {
        let owners = owners_of(&program, surroundings).filter(|_| words.len() == 1)?;
        owners.split(", ").map(|owner| format!("{owner} {program}")).collect()
    } else {
        let is_called_one = verb == "run" || thing.ending_in(Cue::CommandNoun).is_some() || has_program_beside;
        let has_flags = words.iter().any(|word| is_flag(word));
        let is_quoted = tokens[0].kind == Kind::Code;
        let is_name = program.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
        let is_program = Name::Program.has(&program)
            || Name::WordlikeProgram.has(&program) && (is_called_one || has_flags || is_quoted || verb == "use")
            || is_name && verb == "run" && program.contains('/') && is_path(&program)
            || is_name && !is_path(&program) && is_quoted && (is_called_one || has_flags) && !is_ordinary(&program)
            || is_name && !is_ordinary(&program) && was_run(&program, surroundings);
        if !is_program || !tokens[1..].iter().all(is_argument) || words.iter().any(|word| is_setting(word)) {
            return None;
        }
        vec![[&[program.rsplit('/').next()?], &words[1..]].concat().join(" ")]
    };
    let mut check = check(&lines);
    for matcher in &mut check.spec.matchers {
        if let Matcher::Command(command) = matcher {
            command.except.0.extend(needed.map(str::to_owned));
        }
    }
    Some(check)
}

/// A check with an entry for each command line.
pub(super) fn check(lines: &[String]) -> Check {
    let is_package_manager = Name::Rival.value_of(&lines[0]).is_some_and(|job| job.ends_with("packages"));
    let example = if is_package_manager { format!("{} install", lines[0]) } else { lines[0].clone() };
    let matchers = lines.iter().map(|line| Matcher::Command(line.as_str().into())).collect();
    Check::new(&lines[0], matchers, example.as_str().into())
}

fn is_flag(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-') && !word.contains(' ')
}

/// `DEBUG=1`, which stands in front of a command and is not part of it.
fn is_setting(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| !is_flag(name) && name == name.to_uppercase())
}

fn is_argument(token: &Token) -> bool {
    let word = token.text;
    token.kind == Kind::Code
        || word.starts_with('-')
        || word == "."
        || word == "origin"
        || word.contains(':')
        || is_path(word)
        || Name::Subcommand.has(word)
        || Name::Branch.has(word)
}

/// The commands that a flag is known to belong to, or else the one that the agent just gave it to.
fn owners_of(flag: &str, surroundings: &dyn Surroundings) -> Option<String> {
    let known = Name::FlagOwner.value_of(flag);
    let seen = surroundings.effects().runs.iter().rfind(|run| run.has(flag)).map(|run| {
        let subcommand = run.words().next().filter(|word| Name::Subcommand.has(word));
        [run.program.as_str()].into_iter().chain(subcommand).collect::<Vec<_>>().join(" ")
    });
    match (known, seen) {
        (Some(known), Some(seen)) if !known.contains(&seen) => Some(seen),
        (known, seen) => known.map(str::to_owned).or(seen),
    }
}
