//! How a command is run: what it is given, what it is piped into, and what it has to come with.

use twiceshy_core::effect::{Route, Run};
use twiceshy_core::rule::{CommandMatcher, List};

use super::form::Form;
use crate::data::programs::ARGUMENT_FEEDERS;
use crate::programs::git;
use crate::scene::Scene;
use crate::{glob, pattern};

/// `None` if the run has another shape. Otherwise it gives the words that follow "runs `COMMAND`" in a finding.
pub(super) fn matched(matcher: &CommandMatcher, scene: &Scene, run: &Run) -> Option<String> {
    let mut words = String::new();
    if !matcher.env.is_empty() {
        matcher.env.iter().all(|wanted| has_variable(run, wanted)).then_some(())?;
        words += &format!(" with `{}`", matcher.env.join(" "));
    }
    if !matcher.piped_to.is_empty() {
        let stages = || run.piped_to.iter().filter_map(|&stage| scene.effects.runs.get(stage));
        let command = matcher.piped_to.iter().find(|command| stages().any(|stage| is_command(command, stage)))?;
        words += &format!(" piped into `{command}`");
    }
    if let Some(background) = matcher.background {
        (background == run.in_background).then_some(())?;
        words += if background { " in the background" } else { " in the foreground" };
    }
    if !matcher.must_have.is_empty() {
        // The variables of a container or of another machine cannot be seen from here.
        let can_tell = |part: &&String| !(is_variable(part) && run.route == Route::Remote);
        let missing = matcher.must_have.iter().filter(can_tell).find(|part| !comes_with(matcher, scene, run, part))?;
        words += &format!(" without `{missing}`");
    }
    if let Some(absent) = matcher.args.iter().find_map(|arg| arg.strip_prefix('!')) {
        // `xargs` and its kin add arguments that the line does not show.
        let mut wrappers = scene.with_wrappers(run).skip(1);
        (!wrappers.any(|wrapper| ARGUMENT_FEEDERS.has(&wrapper.program))).then_some(())?;
        words += &format!(" with no argument like `{absent}`");
    }
    if let Some(input) = &matcher.input {
        let values = run.flags.iter().filter_map(|flag| flag.value.as_deref());
        let pieces: Vec<&str> = run.words().chain(values).chain(run.stdin.as_deref()).collect();
        words += &format!(", whose input {}", pattern::fault_among(input, &pieces)?);
    }
    Some(words)
}

/// `part` is an entry of `must_have` or `except`: a flag, a variable, or a command that is the run or starts it.
pub(super) fn comes_with(matcher: &CommandMatcher, scene: &Scene, run: &Run, part: &str) -> bool {
    if is_variable(part) {
        return has_variable(run, part);
    }
    if git::assumed_flag(run) == Some(part) {
        return true;
    }
    let forms = Form::all(&as_matcher(matcher, part));
    let mut chain = scene.with_wrappers(run);
    chain.any(|run| forms.iter().any(|form| form.matches(run)))
}

/// A flag is read as one of the matcher's own command.
pub(super) fn as_matcher(matcher: &CommandMatcher, part: &str) -> CommandMatcher {
    if !part.starts_with('-') {
        return part.into();
    }
    let CommandMatcher { program, subcommand, .. } = matcher.clone();
    let CommandMatcher { flags, args, .. } = format!("_ {part}").as_str().into();
    // In `--profile dev`, the value is the flag's if the flag is known to take one, and else an argument.
    let flags = if args.is_empty() { flags } else { List::from(part) };
    let mut own = CommandMatcher { program, subcommand, flags, ..CommandMatcher::default() };
    if Form::all(&own).iter().all(|form| form.run.flags.iter().all(|flag| flag.value.is_none())) {
        own.args = args;
    }
    own
}

fn is_command(command: &str, run: &Run) -> bool {
    Form::all(&command.into()).iter().any(|form| form.matches(run))
}

/// `CI=1`, or a bare name in capitals.
pub(super) fn is_variable(part: &str) -> bool {
    let name = part.split('=').next().unwrap_or_default();
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_name && (part.contains('=') || !name.contains(char::is_lowercase))
}

fn has_variable(run: &Run, wanted: &str) -> bool {
    let (name, pattern) = wanted.split_once('=').unwrap_or((wanted, "*"));
    let value = run.variables.iter().rev().find_map(|setting| setting.strip_prefix(name)?.strip_prefix('='));
    value.is_some_and(|value| pattern == "*" || glob::fits(pattern, value))
}
