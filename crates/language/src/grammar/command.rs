//! A banned thing that is a command or a flag.

use twiceshy_core::rule::{CommandMatcher, Matcher};
use twiceshy_judge::programs::family;

use super::{Check, Surroundings};
use crate::token::{Kind, Token};
use crate::{Cue, Name, Words, is_ordinary, is_path};

pub(super) fn was_run(program: &str, surroundings: &dyn Surroundings) -> bool {
    surroundings.effects().runs.iter().any(|run| run.program == program || family(&run.program) == program)
}

/// `has_program_beside` says that the sentence offers a known program in the thing's place.
pub(super) fn identify(
    thing: Words,
    verb: &str,
    has_program_beside: bool,
    surroundings: &dyn Surroundings,
) -> Option<Check> {
    // "git push without --dry-run"
    let (thing, needed_flag) = match thing.around(Cue::Without) {
        Some((command, flag)) => (command, Some(only_flag(flag)?.text)),
        None => (thing, None),
    };
    let tokens = in_command_order(thing)?;
    let line = Words(&tokens).text();
    // A pipe, a variable or a placeholder says more than a `command` check can.
    if line.contains(|c: char| "|&;<>$()\"'`…".contains(c) || !c.is_ascii()) || line.contains(" ...") {
        return None;
    }
    let words: Vec<&str> = line.split_whitespace().collect();
    let program = words.first()?.to_lowercase();
    let lines = if is_flag(&program) {
        if words.len() > 1 {
            return None;
        }
        owners_of(&program, surroundings)?.split(", ").map(|owner| format!("{owner} {program}")).collect()
    } else {
        let signs = ProgramSigns {
            verb,
            is_called_one: verb == "run" || thing.ending_in(Cue::CommandNoun).is_some() || has_program_beside,
            has_flags: words.iter().any(|word| is_flag(word)),
            is_quoted: tokens[0].kind == Kind::Code,
        };
        let is_program = is_program(&program, &signs, surroundings);
        if !is_program || !tokens[1..].iter().all(is_argument) || words.iter().any(|word| is_setting(word)) {
            return None;
        }
        vec![[&[program.rsplit('/').next()?], &words[1..]].concat().join(" ")]
    };
    let mut check = check(&lines);
    for matcher in &mut check.spec.matchers {
        if let Matcher::Command(command) = matcher {
            command.except.0.extend(needed_flag.map(str::to_owned));
        }
    }
    Some(check)
}

/// Reads "commit with --no-verify" as `git commit --no-verify`.
pub(super) fn git_act_with_a_flag(words: Words) -> Option<Check> {
    let (act, rest) = words.0.split_first()?;
    let (act, rest) = (act.text.to_lowercase(), Words(rest));
    let flag = rest.after(Cue::ByMeansOf).unwrap_or(rest).skip(Cue::Article).trim(Cue::CommandNoun);
    let flag = only_flag(flag)?.text;
    Name::GitAct.has(&act).then(|| check(&[format!("git {act} {flag}")]))
}

/// Reads "the --force flag with git push" and "git push with --force" as `git push --force`.
fn in_command_order(thing: Words<'_>) -> Option<Vec<Token<'_>>> {
    let Some((first, second)) = thing.around(Cue::With) else { return Some(thing.trim(Cue::CommandNoun).0.to_vec()) };
    let [first, second] = [first, second.skip(Cue::Article)].map(|part| part.trim(Cue::CommandNoun));
    let (command, flag) = match only_flag(first) {
        Some(flag) => (second, flag),
        None => (first, only_flag(second)?),
    };
    Some([command.0, std::slice::from_ref(flag)].concat())
}

fn only_flag(words: Words<'_>) -> Option<&Token<'_>> {
    words.only().filter(|token| is_flag(token.text))
}

/// What a sentence shows about a word that may be a program.
struct ProgramSigns<'a> {
    verb: &'a str,
    /// The sentence treats it as a command: "run X", "the X command", "use rg, not X".
    is_called_one: bool,
    has_flags: bool,
    is_quoted: bool,
}

/// The less that is known about a word, the more signs it needs.
fn is_program(word: &str, signs: &ProgramSigns, surroundings: &dyn Surroundings) -> bool {
    let is_used_as_one = signs.is_called_one || signs.has_flags;
    if Name::Program.has(word)
        || Name::WordlikeProgram.has(word) && (is_used_as_one || signs.is_quoted || signs.verb == "use")
    {
        return true;
    }
    if !word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c)) {
        return false;
    }
    let is_script = signs.verb == "run" && word.contains('/') && is_path(word);
    let is_quoted_command = signs.is_quoted && is_used_as_one && !is_path(word);
    is_script || !is_ordinary(word) && (is_quoted_command || was_run(word, surroundings))
}

/// A check with an entry for each command line.
pub(super) fn check(lines: &[String]) -> Check {
    let is_package_manager = Name::Rival.value_of(&lines[0]).is_some_and(|job| job.ends_with("packages"));
    let example = if is_package_manager { format!("{} install", lines[0]) } else { lines[0].clone() };
    let matcher = |line: &String| {
        let harmless = Name::HarmlessForms.value_of(line).into_iter().flat_map(|forms| forms.split(", "));
        Matcher::Command(CommandMatcher { except: harmless.map(str::to_owned).collect(), ..line.as_str().into() })
    };
    Check::new(&lines[0], lines.iter().map(matcher).collect(), example.as_str().into())
}

pub(super) fn is_flag(word: &str) -> bool {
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
