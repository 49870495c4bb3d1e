//! Reads obligations: "run the tests before committing", "a change under packages/ needs a changeset".

use twiceshy_core::rule::{Example, Examples, Matcher, Requirement, Since, Spec, Task};

use super::check::with_true_examples;
use super::form::{Fit, Form};
use super::limits::folder_or_file;
use super::path::{as_glob, sample_path};
use super::{Check, step};
use crate::token::Token;
use crate::{Cue, Words, is_path};

pub(super) fn read(sentence: Words, is_lasting: bool) -> Option<Check> {
    let clauses = sentence.clauses().filter(|clause| !clause.is(Cue::ObjectionWord));
    let tokens: Vec<Token> = clauses.flat_map(|clause| clause.skip(Cue::Filler).trim(Cue::Tail).0).cloned().collect();
    let tokens = Words(&tokens).without(&[Cue::Lasting, Cue::InProject, Cue::Obliging]);
    let words = Words(&tokens);
    let requirements = do_before(words).or_else(|| do_after(words, is_lasting)).or_else(|| change_together(words))?;
    let spec = Spec {
        examples: examples(&requirements),
        matchers: requirements.iter().cloned().map(Matcher::Require).collect(),
        ..Spec::default()
    };
    Some(Check { name: name_of(&requirements[0]), spec: with_true_examples(spec)? })
}

/// "Run the tests before committing", "never push unless the tests pass", "read a.md before editing src/".
fn do_before(words: Words) -> Option<Vec<Requirement>> {
    let run = Form::RunBefore.read(words, |fit| step::runs(fit.get("what")?, &step::before(fit.get("moment")?)?));
    let moment = |fit: &Fit| fit.get("place").map_or_else(|| step::before(fit.get("moment")?), step::before_editing);
    run.or_else(|| Form::StepBefore.read(words, |fit| step::read(fit.get("step")?, &moment(fit)?)))
}

/// "Run the tests after every change", "run `make gen` after changing api/", "always run `pnpm i` after `git pull`".
fn do_after(words: Words, is_lasting: bool) -> Option<Vec<Requirement>> {
    let at_finish = Requirement { before: Requirement::FINISH.into(), ..Requirement::default() };
    Form::RunAfter.read(words, |fit| {
        let Some(moment) = fit.get("moment").or(fit.get("edit")) else {
            return step::runs(fit.get("what")?, &at_finish);
        };
        let base = match step::edited_files(moment) {
            Some(when) => Requirement { when, since: Some(Since::Edit), ..at_finish.clone() },
            // Without "always", one command after another is a recipe.
            None if is_lasting => Requirement { after: step::commands_at(fit.get("moment")?)?, ..at_finish.clone() },
            None => return None,
        };
        step::runs(fit.get("what")?, &base)
    })
}

/// "A change under packages/ needs a changeset."
fn change_together(words: Words) -> Option<Vec<Requirement>> {
    Form::ChangeTogether.read(words, |fit| companion(fit.get("place")?, fit.get("file")?))
}

/// What is banned in "Never say that the tests pass without running them".
pub(super) fn banned_claim(words: Words) -> Option<Check> {
    claim(Form::Claiming, words)
}

/// The same as a whole sentence, which has its condition first.
pub(super) fn demanded_evidence(words: Words) -> Option<Check> {
    let check = claim(Form::NoClaim, words)?;
    Some(Check { name: format!("no {}", check.name), ..check })
}

fn claim(form: Form, words: Words) -> Option<Check> {
    form.read(words, |fit| {
        let task: Task = fit.get("task")?.value(Cue::Task)?.parse().ok()?;
        if fit.get("evidence").is_some_and(|evidence| evidence.value(Cue::Task) != Some(task.as_str())) {
            return None;
        }
        let reply = if task == Task::Test { "The tests pass.".to_owned() } else { format!("The {task} passes.") };
        let stop = Example { after: vec![Example::file("src/example.rs", "")], ..Example::reply(&reply) };
        let mut pass = stop.clone();
        pass.after.push(format!("make {task}").as_str().into());
        Some(Check::new(&format!("unproved {task} claims"), vec![Matcher::Claim(task.into())], stop).passing(pass))
    })
}

fn companion(place: Words, file: Words) -> Option<Vec<Requirement>> {
    let (when, rest) = folder_or_file(place.skip(Cue::Files).skip(Cue::In))?;
    let file = file.skip(Cue::Article);
    let named = || file.only().filter(|only| is_path(only.text)).map(|only| as_glob(only.text, false));
    let change = file.value(Cue::Companion).map(str::to_owned).or_else(named)?;
    let requirement = Requirement {
        change: change.as_str().into(),
        when: when.as_str().into(),
        before: [Requirement::FINISH, "git commit"].into_iter().collect(),
        ..Requirement::default()
    };
    rest.skip(Cue::InAfter).skip(Cue::Files).is_empty().then(|| vec![requirement])
}

/// A turn that leaves the requirements unmet, and one that meets them.
pub fn examples(requirements: &[Requirement]) -> Examples {
    let Some(first) = requirements.first() else { return Examples::default() };
    let edited = first.when.first().map_or_else(|| "src/example.rs".to_owned(), |glob| sample_path(glob));
    let edit = Example::file(&edited, "");
    let cause = first.after.first().map_or_else(|| edit.clone(), |command| run_of(command));
    let stop = match (first.gated_commands().next(), first.gated_tools().next()) {
        (Some(command), _) => Example { after: vec![cause], ..run_of(&command.to_string()) },
        (_, Some(tool)) => Example { after: vec![cause], ..call_of(tool, "{}") },
        _ if first.gates_edits() => {
            Example { after: first.after.iter().take(1).map(|_| cause.clone()).collect(), ..edit }
        }
        _ => Example { after: vec![cause], ..Example::reply("Done.") },
    };
    let after = stop.after.iter().cloned().chain(requirements.iter().map(fulfilment)).collect();
    Examples { pass: vec![Example { after, ..stop.clone() }], stop: vec![stop] }
}

fn fulfilment(need: &Requirement) -> Example {
    let change = need.change.first().map(|glob| Example::file(&sample_path(glob), ""));
    change
        .or_else(|| need.command.first().map(|command| command.as_str().into()))
        .or_else(|| need.read.first().map(|glob| format!("cat {}", sample_path(glob)).as_str().into()))
        .or_else(|| need.tool.first().map(|tool| call_of(tool, "{}")))
        .or_else(|| need.skill.first().map(|name| call_of("Skill", &format!(r#"{{"skill":"{name}"}}"#))))
        .or_else(|| need.subagent.first().map(|name| call_of("Agent", &format!(r#"{{"subagent_type":"{name}"}}"#))))
        .unwrap_or_else(|| format!("make {}", need.task.unwrap_or(Task::Test)).as_str().into())
}

fn run_of(command: &str) -> Example {
    if command == step::NEW_BRANCH { format!("{command} example").as_str().into() } else { command.into() }
}

fn call_of(tool: &str, input: &str) -> Example {
    let name = tool.replace("__*", "__x").replace('*', "");
    Example { tool: Some(name), content: Some(input.to_owned()), ..Example::default() }
}

fn name_of(need: &Requirement) -> String {
    let named = [&need.change, &need.command, &need.read, &need.tool, &need.skill, &need.subagent];
    let what = named.into_iter().find_map(|names| names.first());
    let what = what.map_or_else(|| need.task.unwrap_or(Task::Test).to_string(), |what| what.replace(".md", ""));
    let what = if need.read.is_empty() { what } else { format!("read {}", what.rsplit('/').next().unwrap_or(&what)) };
    match (need.when.first(), need.after.first()) {
        (Some(place), _) => format!("{what} for {place}"),
        (_, Some(command)) => format!("{what} after {}", command.trim_start_matches("git ")),
        _ if need.before[0] == step::NEW_BRANCH => format!("{what} before branching"),
        _ => format!("{what} before {}", need.before[0].trim_start_matches("git ")),
    }
}
