//! Puts a ban's check together: its things, its limits and what it lets through. Then it makes sure that it can fire.

use std::path::Path;

use twiceshy_core::rule::{Action, CommandMatcher, Example, Examples, Language, Matcher, Rule, Spec};
use twiceshy_judge::examples::{Trial, failures, runs_of};
use twiceshy_judge::matchers::facts;
use twiceshy_judge::{extensions, language_of};

use super::limits::Limits;
use super::path::sample_path;
use super::thing::install_example;
use super::{Check, Surroundings, venue};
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
        // `cat a` passes a ban on editing the file, but not one on editing or reading it.
        let trial = Trial::of(&spec);
        let passing = spec.examples.pass.iter().chain(&other.examples.pass);
        spec.examples.pass = passing.filter(|example| trial.on_example(example).is_none()).take(1).cloned().collect();
    }
    Some(Check { name: format!("no {name}"), spec })
}

/// Applies the limits. It is `None` if one makes no sense for this check, as leaving it out would ban too much.
pub(super) fn limit(spec: &mut Spec, limits: &Limits) -> Option<()> {
    let paths: Vec<String> = limits.paths.iter().filter(|path| !bans_path(spec, path)).cloned().collect();
    if !limits.venues.is_empty() {
        venue::move_to(spec, &limits.venues)?;
    }
    let limits_files = limits.has(Cue::OutsideTests) || !limits.languages.is_empty();
    if limits_files || !paths.is_empty() {
        // A command runs in a folder, and any other call that changes no file is in no place.
        let only_folders = !limits_files && paths.iter().all(|path| path.ends_with('/'));
        keep_to_files(spec);
        let has_a_place =
            |matcher: &Matcher| facts(matcher).is_about_files || only_folders && matches!(matcher, Matcher::Command(_));
        // A file need match only one of `paths`, so a second place would widen the check.
        if !spec.matchers.iter().all(has_a_place) || !spec.paths.is_empty() {
            return None;
        }
    }
    if limits.has(Cue::ByHand) && !can_say_directly(spec) || limits.has(Cue::Permission) && !can_be_asked_for(spec) {
        return None;
    }
    spec.outside_tests |= limits.has(Cue::OutsideTests);
    spec.unless_asked |= limits.has(Cue::Permission);
    restrict_languages(spec, &limits.languages, !paths.is_empty())?;
    move_examples(&mut spec.examples, &paths);
    spec.paths.0.splice(0..0, paths);
    Some(())
}

/// A prompt lifts a ban for a call whose finding it names. Nothing names a reply or a length.
fn can_be_asked_for(spec: &Spec) -> bool {
    !spec.matchers.iter().any(|matcher| facts(matcher).judges_replies || matches!(matcher, Matcher::Length(_)))
}

/// Text that is banned in some files is not banned in messages and replies.
fn keep_to_files(spec: &mut Spec) {
    for matcher in &mut spec.matchers {
        if let Matcher::Anywhere(text) = matcher {
            *matcher = Matcher::Text(text.clone());
        }
    }
}

/// Whether `path` is the banned thing itself, and not the place where the ban holds.
fn bans_path(spec: &Spec, path: &String) -> bool {
    spec.matchers.iter().any(|matcher| match matcher {
        Matcher::Path(banned) => banned.glob.contains(path),
        Matcher::Read(globs) => globs.contains(path),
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
    keep_to_files(&mut spec);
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
    let has_own_language = |matcher: &Matcher| match matcher {
        Matcher::Dependency(package) => package.name != "*",
        other => matches!(other, Matcher::Code(_)),
    };
    if !spec.matchers.iter().all(has_own_language) {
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

/// Makes what the user named as right a `pass` example, and an exception if the check would stop it. Returns it as a
/// replacement, or `None` if it is another kind of thing than the check is about.
pub(super) fn let_through(spec: &mut Spec, choice: &str) -> Option<String> {
    match spec.matchers.first().cloned()? {
        Matcher::Command(banned) if banned.message.is_none() && banned.piped_to.is_empty() && banned.env.is_empty() => {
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
    let mut spec = with_true_examples(check.spec)?;
    if spec.examples.pass.is_empty() {
        spec.examples.pass.extend(harmless_twin(&spec));
    }
    let can_fire = |matcher: &Matcher| match matcher {
        Matcher::Code(code) => code.language.is_empty() || is_written_in(&code.language, surroundings.files()),
        _ => true,
    };
    spec.matchers.iter().any(can_fire).then_some(Check { spec, ..check })
}

/// An example that comes close to the first one that is stopped, and passes: a search for the program, or the same
/// file or reply with other text.
fn harmless_twin(spec: &Spec) -> Option<Example> {
    let stop = spec.examples.stop.first()?;
    let search = runs_of(stop).pop().map(|run| format!("git log --grep {}", run.program).as_str().into());
    let other_text = stop.path.as_ref().map(|path| Example::file(path, "example"));
    let other_reply = stop.reply.as_ref().map(|_| Example::reply("Done."));
    let trial = Trial::of(spec);
    let mut twins = [search, other_text, other_reply, Some("ls".into())].into_iter().flatten();
    twins.find(|twin| trial.on_example(twin).is_none())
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
    twiceshy_judge::validate_new(&Spec { action: Some(Action::Block), ..spec.clone() }).ok()?;
    let trial = Trial::of(&spec);
    spec.examples.stop.retain(|example| trial.on_example(example).is_some());
    let rule = Rule { spec, ..Rule::default() };
    (!rule.spec.examples.stop.is_empty() && failures(&rule).is_empty()).then_some(rule.spec)
}
