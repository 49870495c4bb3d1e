//! Puts a ban's check together: its things, its limits and what it lets through. Then it makes sure that it can fire.

use std::path::Path;

use twiceshy_core::rule::{
    Action, CommandMatcher, Example, Examples, Language, Matcher, Rule, Spec, TextMatcher, Within,
};
use twiceshy_judge::examples::{Trial, failures};
use twiceshy_judge::{extensions, language_of};

use super::limits::Limits;
use super::path::sample_path;
use super::thing::install_example;
use super::{Check, Surroundings};
use crate::{Cue, Name, are_rivals};

/// Merges checks into one. It is `None` if their limits differ, since limits belong to the whole rule.
pub(super) fn joined(checks: Vec<Check>) -> Option<Check> {
    let mut checks = checks.into_iter();
    let Check { name, mut spec } = checks.next()?;
    for Check { spec: other, .. } in checks {
        if (&other.branches, &other.paths) != (&spec.branches, &spec.paths) {
            return None;
        }
        spec.unless_asked |= other.unless_asked;
        let new: Vec<Matcher> = other.matchers.into_iter().filter(|matcher| !spec.matchers.contains(matcher)).collect();
        spec.matchers.extend(new);
        spec.examples.stop.extend(other.examples.stop);
    }
    Some(Check { name: format!("no {name}"), spec })
}

/// Applies the limits. It is `None` if one makes no sense for this check, as leaving it out would ban too much.
pub(super) fn limit(spec: &mut Spec, limits: &Limits) -> Option<()> {
    let paths: Vec<String> = limits.paths.iter().filter(|path| !bans_path(spec, path)).cloned().collect();
    let limits_files =
        limits.has(Cue::OutsideTests) || !limits.languages.is_empty() || paths.iter().any(|path| !path.ends_with('/'));
    if limits_files && !is_about_files(spec) || limits.has(Cue::ByHand) && !can_say_directly(spec) {
        return None;
    }
    spec.outside_tests |= limits.has(Cue::OutsideTests);
    spec.unless_asked |= limits.has(Cue::Permission);
    if !limits.venues.is_empty() {
        move_to_venues(spec, &limits.venues)?;
    }
    restrict_languages(spec, &limits.languages, !paths.is_empty())?;
    move_examples(&mut spec.examples, &paths);
    spec.paths.0.splice(0..0, paths);
    Some(())
}

fn is_about_files(spec: &Spec) -> bool {
    !spec.matchers.iter().any(|matcher| matches!(matcher, Matcher::Command(_) | Matcher::Tool(_) | Matcher::Reply(_)))
}

/// Whether `path` is the banned thing itself, and not the place where the ban holds.
fn bans_path(spec: &Spec, path: &String) -> bool {
    spec.matchers.iter().any(|matcher| match matcher {
        Matcher::Path(banned) => banned.glob.contains(path),
        Matcher::Command(command) => command.args.iter().any(|arg| arg == path.trim_matches('/')),
        _ => false,
    })
}

/// "Don't push directly to main" is a plain ban. "Don't run pytest directly" asks for a wrapper that it does not name.
fn can_say_directly(spec: &Spec) -> bool {
    let is_about_path_or_branch = |matcher: &Matcher| match matcher {
        Matcher::Path(_) => true,
        Matcher::Command(command) => command.to_string().split(' ').any(|word| Name::Branch.has(word)),
        _ => false,
    };
    !spec.branches.is_empty() || spec.matchers.iter().all(is_about_path_or_branch)
}

/// Moves the examples into the first of `paths`, so that the limited check still stops them.
fn move_examples(examples: &mut Examples, paths: &[String]) {
    let Some(place) = paths.iter().find(|path| !path.starts_with('!')) else { return };
    let sample = sample_path(place);
    let folder = sample.strip_suffix("example").filter(|folder| folder.ends_with('/'));
    for example in examples.stop.iter_mut().chain(&mut examples.pass) {
        let name = example.path.as_deref().and_then(|path| path.rsplit('/').next());
        example.path = name.map(|name| folder.map_or_else(|| sample.clone(), |folder| format!("{folder}{name}")));
        example.command = example.command.take().map(|command| format!("cd {} && {command}", folder.unwrap_or(".")));
    }
}

/// The check limited to `paths`, if it still has something to stop there.
pub fn confine(mut spec: Spec, paths: &[String]) -> Option<Spec> {
    if paths.is_empty() {
        return Some(spec);
    }
    if !spec.paths.is_empty() {
        return None;
    }
    spec.paths = paths.iter().collect();
    move_examples(&mut spec.examples, paths);
    with_true_examples(spec)
}

fn restrict_languages(spec: &mut Spec, languages: &[Language], has_paths: bool) -> Option<()> {
    // With no language said, "any" is TypeScript's.
    let is_any = |matcher: &Matcher| matches!(matcher, Matcher::Code(code) if code.regex.as_deref() == Some("^any$"));
    let languages = match languages {
        [] if spec.matchers.iter().any(is_any) => &[Language::TypeScript],
        [] => return Some(()),
        said => said,
    };
    let is_said = |language: &Language| {
        languages.contains(language) || *language == Language::Tsx && languages.contains(&Language::TypeScript)
    };
    spec.matchers.retain_mut(|matcher| match matcher {
        Matcher::Code(code) => {
            code.language.0.retain(is_said);
            !code.language.is_empty()
        }
        _ => true,
    });
    if spec.matchers.iter().any(|matcher| matches!(matcher, Matcher::Text(_) | Matcher::Path(_))) {
        // A file need match only one of `paths`, so they cannot demand both a folder and an extension.
        if has_paths {
            return None;
        }
        let extensions: Vec<&str> = languages.iter().flat_map(|&language| extensions(language)).collect();
        spec.paths.0.extend(extensions.iter().map(|extension| format!("*.{extension}")));
        for path in spec.examples.stop.iter_mut().filter_map(|example| example.path.as_mut()) {
            *path = format!("src/example.{}", extensions[0]);
        }
    }
    Some(())
}

/// Text may be banned from commit messages, pull requests, replies or comments, and not from files.
fn move_to_venues(spec: &mut Spec, venues: &[&str]) -> Option<()> {
    let text = match spec.matchers.as_slice() {
        [Matcher::Command(CommandMatcher { message: Some(_), .. })] if venues == ["commits"] => return Some(()),
        [Matcher::Text(text)] if venues == ["code"] && text.within.is_some() => return Some(()),
        [Matcher::Text(text) | Matcher::Reply(text) | Matcher::Command(CommandMatcher { message: Some(text), .. })] => {
            TextMatcher { within: None, ..text.clone() }
        }
        all => {
            let is_code = |matcher: &Matcher| matches!(matcher, Matcher::Code(_) | Matcher::Dependency(_));
            return (venues == ["code"] && all.iter().all(is_code)).then_some(());
        }
    };
    let sample = spec.examples.stop.first().and_then(|example| example.content.clone()).or(text.contains.clone())?;
    let mut venues = venues.to_vec();
    venues.dedup();
    (spec.matchers, spec.examples.stop) = venues.iter().map(|venue| in_venue(venue, &text, &sample)).unzip();
    Some(())
}

/// The matcher that finds `text` in one venue, and an example that has `sample` there.
fn in_venue(venue: &str, text: &TextMatcher, sample: &str) -> (Matcher, Example) {
    let quoted = format!("'{}'", sample.replace('\'', ""));
    let in_message = |program: &str, subcommand: &[&str]| {
        let subcommand = subcommand.iter().copied().collect();
        Matcher::Command(CommandMatcher { subcommand, message: Some(text.clone()), ..program.into() })
    };
    let within = |within| Matcher::Text(TextMatcher { within: Some(within), ..text.clone() });
    match venue {
        "commits" => (in_message("git", &["commit"]), format!("git commit -m {quoted}").as_str().into()),
        "pull-requests" => {
            (in_message("gh", &["pr", "issue"]), format!("gh pr create --body {quoted}").as_str().into())
        }
        "replies" => (Matcher::Reply(text.clone()), Example::reply(sample)),
        "comments" => (within(Within::Comments), Example::file("src/example.py", &format!("# {sample}"))),
        _ => (within(Within::Code), Example::file("src/example.py", sample.trim_start_matches("# "))),
    }
}

/// Makes what the user named as right a `pass` example, and an exception if the check would stop it. Returns it as a
/// replacement, or `None` if it is another kind of thing than the check is about.
pub(super) fn let_through(spec: &mut Spec, choice: &str) -> Option<String> {
    match spec.matchers.first().cloned()? {
        Matcher::Command(banned) if banned.message.is_none() => {
            let stem = CommandMatcher { flags: Default::default(), args: Default::default(), ..banned.clone() };
            let (program, rest) = choice.split_at(choice.find(' ').unwrap_or(choice.len()));
            let line = if choice.starts_with('-') { format!("{stem} {choice}") } else { program.to_lowercase() + rest };
            let_command_through(spec, &line, &banned.program);
            // "Use uv, not python" does not rule out `uv run python`.
            if Name::Runner.has(&line) && !are_rivals(&line, &banned.program) {
                let_command_through(spec, &format!("{line} run {banned}"), &banned.program);
            }
            Some(line)
        }
        Matcher::Dependency(banned) if !choice.contains(' ') => {
            let name = choice.to_lowercase();
            spec.examples.pass.push(install_example(&name, banned.ecosystem));
            Some(name)
        }
        _ => None,
    }
}

fn let_command_through(spec: &mut Spec, line: &str, banned_program: &str) {
    let place = spec.paths.first().filter(|place| !place.starts_with('!'));
    let example: Example = place.map_or(line.to_owned(), |place| format!("cd {place} && {line}")).as_str().into();
    if Trial::of(spec).on_example(&example).is_some() {
        let wrapper = line.split_once(&format!(" {banned_program}")).map(|(wrapper, _)| wrapper);
        for matcher in &mut spec.matchers {
            if let Matcher::Command(command) = matcher {
                command.except.0.push(wrapper.unwrap_or(line).to_owned());
            }
        }
    }
    if !spec.examples.pass.contains(&example) {
        spec.examples.pass.push(example);
    }
}

/// `None` unless the check holds its examples, and can fire in this project.
pub(super) fn proved(check: Check, surroundings: &dyn Surroundings) -> Option<Check> {
    let spec = with_true_examples(check.spec)?;
    let can_fire = |matcher: &Matcher| match matcher {
        Matcher::Code(code) => code.language.is_empty() || is_written_in(&code.language, surroundings.files()),
        _ => true,
    };
    spec.matchers.iter().any(can_fire).then_some(Check { spec, ..check })
}

/// A project may get files in a language later, unless all of its code is in one that is not parsed.
fn is_written_in(languages: &[Language], files: &[String]) -> bool {
    let is_unparsed = |file: &String| file.rsplit_once('.').is_some_and(|(_, end)| Name::UnparsedSource.has(end));
    let is_wanted = |file: &String| {
        let as_plain = |language| if language == Language::Tsx { Language::TypeScript } else { language };
        language_of(Path::new(file))
            .is_some_and(|own| languages.iter().any(|&wanted| as_plain(wanted) == as_plain(own)))
    };
    files.iter().any(is_wanted) || !files.iter().any(is_unparsed)
}

/// Drops the `stop` examples that the limits have ruled out. It is `None` if none is left, or another example fails.
pub(super) fn with_true_examples(mut spec: Spec) -> Option<Spec> {
    twiceshy_judge::validate(&Spec { action: Some(Action::Block), ..spec.clone() }).ok()?;
    let trial = Trial::of(&spec);
    spec.examples.stop.retain(|example| trial.on_example(example).is_some());
    let rule = Rule { spec, ..Rule::default() };
    (!rule.spec.examples.stop.is_empty() && failures(&rule).is_empty()).then_some(rule.spec)
}
