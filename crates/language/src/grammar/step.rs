//! The two halves of an obligation: the step that has to be taken, and the moment that waits for it.

use twiceshy_core::rule::{List, Matcher, Requirement};

use super::clause::names_a_tool;
use super::form::Form;
use super::limits::folder_or_file;
use super::thing::{self, is_plain_name};
use crate::token::Kind;
use crate::{Cue, Name, Words, is_ordinary};

/// The judge takes every way to create a branch for this command.
pub(super) const NEW_BRANCH: &str = "git checkout -b";

/// A requirement with the moment that the words name, and no step yet.
pub(super) fn before(moment: Words) -> Option<Requirement> {
    Some(match edited_files(moment) {
        Some(when) => Requirement { before: Requirement::EDIT.into(), when, ..Requirement::default() },
        None => Requirement { before: moments(moment)?, ..Requirement::default() },
    })
}

/// The same for a change to the files that the words name.
pub(super) fn before_editing(place: Words) -> Option<Requirement> {
    let when = place.items().map(path).collect::<Option<_>>()?;
    Some(Requirement { before: Requirement::EDIT.into(), when, ..Requirement::default() })
}

/// The patterns for the files in "editing src/". There are none if it is any file.
pub(super) fn edited_files(moment: Words) -> Option<List> {
    Form::Editing
        .read(moment, |fit| fit.get("place").map_or(Some(List::default()), |place| place.items().map(path).collect()))
}

/// The commands that a moment such as "committing" or "`git pull`" stands for.
pub(super) fn commands_at(moment: Words) -> Option<List> {
    moments(moment).filter(|moments| moments.iter().all(|moment| moment != Requirement::FINISH))
}

fn moments(words: Words) -> Option<List> {
    let run = |moment| Form::Running.read(moment, |fit| command(fit.get("command")?));
    words.items().map(|moment| moment.value(Cue::Moment).map(str::to_owned).or_else(|| run(moment))).collect()
}

/// A requirement for each thing to run.
pub(super) fn runs(what: Words, base: &Requirement) -> Option<Vec<Requirement>> {
    let need = |item: Words| match item.value(Cue::Task) {
        Some(task) => Some(Requirement { task: task.parse().ok(), ..base.clone() }),
        None => {
            helper(item, base).or_else(|| Some(Requirement { command: command(item)?.as_str().into(), ..base.clone() }))
        }
    };
    all_of(what).map(need).collect()
}

/// A requirement for each file to read, or for each skill, subagent or tool to use.
pub(super) fn read(step: Words, base: &Requirement) -> Option<Vec<Requirement>> {
    let reading = |item: Words| {
        // Reading one file of a folder is not what "read docs/" asks for.
        let file = path(item).filter(|file| !file.ends_with('/') && !file.contains('*'))?;
        Some(Requirement { read: file.as_str().into(), ..base.clone() })
    };
    Form::Reading
        .read(step, |fit| all_of(fit.get("files")?).map(reading).collect())
        .or_else(|| Form::Using.read(step, |fit| all_of(fit.get("helper")?).map(|item| helper(item, base)).collect()))
}

fn all_of(words: Words) -> impl Iterator<Item = Words> {
    words.split(Cue::And).into_iter().map(|item| item.skip(Cue::Article))
}

fn path(words: Words) -> Option<String> {
    let (glob, rest) = folder_or_file(words)?;
    let is_a_kind = glob.starts_with('.') && Name::Extension.has(&glob[1..]) && glob != ".env";
    rest.skip(Cue::Files).is_empty().then(|| if is_a_kind { format!("*{glob}") } else { glob })
}

/// A skill, a slash command, a subagent or a tool.
fn helper(words: Words, base: &Requirement) -> Option<Requirement> {
    let name = |words: Words| {
        let only = words.only().filter(|only| only.kind == Kind::Code || !is_ordinary(only.text))?;
        let name = only.text.trim_start_matches('/');
        name.split(':').all(is_plain_name).then(|| List::from(name))
    };
    let named = |form: Form| form.read(words, |fit| name(fit.get("name")?));
    let is_slash_command = words.only().is_some_and(|only| only.text.starts_with('/'));
    if let Some(skill) = if is_slash_command { name(words) } else { named(Form::Skill) } {
        return Some(Requirement { skill, ..base.clone() });
    }
    if let Some(subagent) = named(Form::Subagent) {
        return Some(Requirement { subagent, ..base.clone() });
    }
    let Matcher::Tool(tool) = thing::tool(words)?.spec.matchers.pop()? else { return None };
    Some(Requirement { tool: tool.name.as_str().into(), ..base.clone() })
}

fn command(words: Words) -> Option<String> {
    let line = words.text();
    let is_one_command = !line.contains(['&', '|', ';', '<', '(', '$', '=']) && !line.starts_with('-');
    // A single word in backticks may be a script of the project's, which is not run by that name.
    let is_bare_word = words.only().is_some_and(|only| only.kind == Kind::Code && !line.contains([' ', '/']));
    let is_program = Name::Program.has(&line);
    (names_a_tool(words) && is_one_command && (!is_bare_word || is_program)).then_some(line)
}
