//! Makes an order of the parts of a ban: one check for all that it names, and for how long it is meant.

use twiceshy_core::rule::{CommandMatcher, Matcher};

use super::clause::{Ban, Parts, names_a_tool};
use super::thing::Things;
use super::{Check, Duration, Order, Surroundings, check, command, idioms};
use crate::{Cue, Name, Words, are_rivals};

pub(super) fn order(parts: &Parts, surroundings: &dyn Surroundings) -> Option<Order> {
    // "Not npm" bans nothing unless the sentence also says what to use.
    let has_negation = parts.opened_with_any(&[Cue::Never, Cue::Dont, Cue::No, Cue::DontUse]);
    if parts.opened_with(Cue::Contrast) && parts.choice.is_none() && !has_negation {
        return None;
    }
    // "Right now we use npm" describes what is about to change.
    if parts.opened_with(Cue::Habit) && parts.limits.has(Cue::Temporary) && parts.bans.is_empty() {
        return None;
    }
    let check = check_for(parts, surroundings)?;
    Some(Order {
        text: String::new(),
        duration: duration(parts, &check),
        check: Some(check),
        is_for_now: parts.limits.has(Cue::Temporary),
        everywhere: parts.limits.has(Cue::Everywhere),
        is_leaning: parts.opened_with(Cue::Prefer),
        asks_first: parts.opened_with(Cue::AskBefore),
        has_alternative: parts.choice.is_some() || parts.opened_with(Cue::IWill),
        is_terse: parts.opened_with(Cue::No) && parts.choice.is_none() && !parts.limits.has_place(),
        has_unknown_choice: parts.choice.is_some_and(|choice| !names_a_tool(choice)),
    })
}

fn duration(parts: &Parts, check: &Check) -> Duration {
    if parts.limits.has(Cue::Temporary) {
        Duration::Passing
    } else if is_lasting(parts) {
        Duration::Lasting
    } else if is_about_the_task(parts, check) {
        Duration::Passing
    } else {
        Duration::Unsaid
    }
}

fn is_lasting(parts: &Parts) -> bool {
    parts.opened_with_any(&[Cue::Never, Cue::Habit, Cue::DontUse, Cue::AskBefore])
        || [Cue::Lasting, Cue::InProject, Cue::Everywhere, Cue::Permission].iter().any(|&cue| parts.limits.has(cue))
}

/// One check for everything that is banned, which lets the replacement and the allowed forms through.
fn check_for(parts: &Parts, surroundings: &dyn Surroundings) -> Option<Check> {
    let things = Things { parts, surroundings };
    let checks = match parts.bans.as_slice() {
        [] => rivals(parts, surroundings),
        bans => bans.iter().map(|ban| things.in_ban(ban)).collect::<Option<Vec<_>>>()?.concat(),
    };
    let mut check = check::joined(checks)?;
    let is_about_tools =
        check.spec.matchers.iter().all(|matcher| matches!(matcher, Matcher::Command(_) | Matcher::Dependency(_)));
    // "Never run npm, run npm ci there" makes an exception that the check would not have.
    let names_the_ban = |remark: &Words| check.spec.matchers.iter().any(|matcher| is_named(matcher, *remark));
    let needs_a_tool = parts.opened_with(Cue::DontUse) || parts.limits.has(Cue::Here) && !is_lasting(parts);
    if needs_a_tool && !is_about_tools || parts.remarks.iter().any(names_the_ban) {
        return None;
    }
    check::limit(&mut check.spec, &parts.limits)?;
    // A value that may not be hard-coded goes into the environment.
    let is_text = check.spec.matchers.iter().all(|matcher| matches!(matcher, Matcher::Text(_)));
    if is_text && check.spec.paths.is_empty() && parts.bans.iter().all(|ban| ban.has_verb("hard-code")) {
        check.spec.paths = ["!.env", "!.env.*"].into_iter().collect();
    }
    let known_choice = parts.choice.filter(|choice| names_a_tool(*choice) || things.is_new_program(*choice));
    if let Some(choice) = known_choice {
        check.spec.instead = check::let_through(&mut check.spec, &choice.text());
    }
    for form in &parts.allowed {
        check::let_through(&mut check.spec, &form.text())?;
    }
    check::proved(check, surroundings)
}

fn is_named(matcher: &Matcher, words: Words) -> bool {
    match matcher {
        Matcher::Command(command) => {
            [&command.program].into_iter().chain(&*command.piped_to).any(|program| words.mentions(program))
        }
        Matcher::Read(globs) => words.mentions(globs[0].trim_matches(['/', '*'])),
        Matcher::Dependency(package) => words.mentions(&package.name),
        Matcher::Path(path) => words.mentions(path.glob[0].trim_matches(['/', '*'])),
        _ => false,
    }
}

/// "Don't commit", "don't touch a.ts" and "don't run npm test, just run the build" steer the task at hand.
fn is_about_the_task(parts: &Parts, check: &Check) -> bool {
    let is_plural = |ban: &Ban| ban.words.0.last().is_some_and(|last| last.key.ends_with('s'));
    // "Don't merge PRs, I will" is about every one of them.
    if parts.opened_with(Cue::IWill) && parts.bans.iter().all(is_plural) {
        return false;
    }
    let instead = check.spec.instead.as_deref();
    let chosen = instead.and_then(|instead| instead.split(' ').next());
    let says_run = parts.bans.iter().any(|ban| ban.has_verb("run"));
    let is_one_act = |matcher: &Matcher| match matcher {
        Matcher::Path(path) => !path.by_hand && !path.glob[0].ends_with('/') && !path.glob[0].contains('*'),
        Matcher::Command(command) => {
            let has_rival = chosen.is_some_and(|chosen| are_rivals(chosen, &command.program));
            let has_other_uses = parts.choice.is_some() && has_other_uses(command, instead);
            let is_about_one_run = command.background.is_some() || !command.env.is_empty();
            is_about_one_run || command.flags.is_empty() && !has_rival && (says_run || has_other_uses)
        }
        // "Use find() instead of filter()" mends one line.
        Matcher::Code(_) => !parts.limits.has_place() && !parts.bans.iter().all(is_a_known_vice),
        Matcher::Dependency(package) => package.name == "*",
        Matcher::Read(_) | Matcher::Removal(_) => true,
        _ => false,
    };
    let is_a_refactoring = parts.opened_with(Cue::Replace) && !chosen.is_some_and(|chosen| Name::Rival.has(chosen));
    let steers = !parts.remarks.is_empty() || parts.opened_with(Cue::Banned);
    check.spec.unless_asked
        || check.spec.matchers.iter().any(is_one_act)
        || is_a_refactoring
        || steers && chosen.is_none()
}

/// Code that projects often ban altogether, such as `console.log`.
fn is_a_known_vice(ban: &Ban) -> bool {
    let thing = ban.words.opening(Cue::Verb).map_or(ban.words, |(_, thing)| thing);
    idioms::find(ban.words).or_else(|| idioms::of_object(thing)).is_some()
}

/// "Use tail instead of cat" picks one of two programs that each have their uses, and "merge, not rebase" one of
/// two acts. "Use uv run python" wraps one.
fn has_other_uses(banned: &CommandMatcher, instead: Option<&str>) -> bool {
    let is_known = Name::Program.has(&banned.program) || Name::WordlikeProgram.has(&banned.program);
    let is_wrapped = instead.is_some_and(|instead| instead.ends_with(&format!(" {banned}")));
    is_known && !is_wrapped && (!banned.subcommand.is_empty() || instead.is_some() && banned.except.is_empty())
}

/// "Use pnpm" rules out the rival that the agent just ran. "We use pnpm" rules out the other package managers too.
fn rivals(parts: &Parts, surroundings: &dyn Surroundings) -> Vec<Check> {
    if !parts.opened_with_any(&[Cue::Use, Cue::Habit, Cue::Prefer]) {
        return Vec::new();
    }
    let Some(chosen) = parts.choice.and_then(Words::only) else { return Vec::new() };
    let chosen = chosen.text.to_lowercase();
    let is_ruled_out =
        |rival: &&str| is_lasting(parts) && Name::RuledOutByRival.has(rival) || command::was_run(rival, surroundings);
    let others = Name::Rival.all().filter(|rival| are_rivals(rival, &chosen));
    others.filter(is_ruled_out).map(|rival| command::check(&[rival.to_owned()])).collect()
}
