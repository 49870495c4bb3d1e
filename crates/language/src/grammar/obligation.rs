//! Reads obligations: "run the tests before committing", "a change under packages/ needs a changeset".

use twiceshy_core::rule::{Example, Examples, Matcher, Requirement, Spec, Task};

use super::Check;
use super::check::with_true_examples;
use super::clause::names_a_tool;
use super::form::Part::{self, Gap, Maybe};
use super::form::fits;
use super::limits::folder_or_file;
use super::path::{as_glob, sample_path};
use crate::token::{Kind, Token};
use crate::{Cue, Words, is_path};

const fn cue(cue: Cue) -> Part {
    Part::Cue(cue)
}

/// The first gap is what has to be run, and the second the moment.
const NEED_THEN_MOMENT: &[&[Part]] =
    &[&[cue(Cue::Run), Gap, cue(Cue::Before), Gap], &[Gap, cue(Cue::Pass), cue(Cue::Before), Gap]];
const MOMENT_THEN_NEED: &[&[Part]] = &[
    &[cue(Cue::Before), Gap, cue(Cue::Run), Gap],
    &[Gap, cue(Cue::BeforeAfter), cue(Cue::Run), Gap],
    &[cue(Cue::Never), Gap, cue(Cue::UnlessDone), Maybe(Cue::Run), Gap, Maybe(Cue::Pass)],
    &[cue(Cue::Dont), Gap, cue(Cue::UnlessDone), Maybe(Cue::Run), Gap, Maybe(Cue::Pass)],
];
/// The first gap is a place, and the second the file that has to come with a change there.
const PLACE_THEN_FILE: &[Part] = &[cue(Cue::Changing), Gap, cue(Cue::Needs), Gap];
const FILE_THEN_PLACE: &[Part] = &[cue(Cue::Needs), Gap, cue(Cue::Changing), Gap];

pub(super) fn read(sentence: Words) -> Option<Check> {
    let clauses = sentence.clauses().filter(|clause| !clause.is(Cue::ObjectionWord));
    let tokens: Vec<Token> = clauses.flat_map(|clause| clause.skip(Cue::Filler).trim(Cue::Tail).0).cloned().collect();
    let tokens = Words(&tokens).without(&[Cue::Lasting, Cue::InProject, Cue::Obliging]);
    let words = Words(&tokens);
    let requirements = run_before(words).or_else(|| run_after_changes(words)).or_else(|| change_together(words))?;
    let spec = Spec {
        examples: examples(&requirements),
        matchers: requirements.iter().cloned().map(Matcher::Require).collect(),
        ..Spec::default()
    };
    Some(Check { name: name_of(&requirements[0]), spec: with_true_examples(spec)? })
}

/// "Run the tests before committing", "never push unless the tests pass".
fn run_before(words: Words) -> Option<Vec<Requirement>> {
    let need_first = NEED_THEN_MOMENT.iter().flat_map(|form| fits(words, form));
    let moment_first = MOMENT_THEN_NEED.iter().flat_map(|form| fits(words, form)).map(|[when, what]| [what, when]);
    need_first.chain(moment_first).find_map(|[what, when]| needs(what, when))
}

/// "Run the tests after every change."
fn run_after_changes(words: Words) -> Option<Vec<Requirement>> {
    let what = words.after(Cue::Run)?.ending_in(Cue::AfterChanges)?;
    things_to_run(what, &Requirement { before: Requirement::FINISH.into(), ..Requirement::default() })
}

/// "A change under packages/ needs a changeset."
fn change_together(words: Words) -> Option<Vec<Requirement>> {
    let file_first = fits(words, FILE_THEN_PLACE).into_iter().map(|[file, place]| [place, file]);
    fits(words, PLACE_THEN_FILE).into_iter().chain(file_first).find_map(|[place, file]| companion(place, file))
}

fn items(words: Words) -> impl Iterator<Item = Words> {
    words.split(Cue::And).into_iter().map(|item| item.skip(Cue::Article))
}

fn needs(what: Words, when: Words) -> Option<Vec<Requirement>> {
    let moments = when.split(Cue::Or).into_iter().flat_map(items);
    let before = moments.map(|moment| moment.value(Cue::Moment).map(str::to_owned).or_else(|| command(moment)));
    things_to_run(what, &Requirement { before: before.collect::<Option<_>>()?, ..Requirement::default() })
}

fn things_to_run(what: Words, base: &Requirement) -> Option<Vec<Requirement>> {
    let need = |item: Words| match item.value(Cue::Task) {
        Some(task) => Some(Requirement { task: task.parse().ok(), ..base.clone() }),
        None => Some(Requirement { command: command(item)?.as_str().into(), ..base.clone() }),
    };
    items(what).map(need).collect()
}

fn command(words: Words) -> Option<String> {
    let line = words.text();
    let is_one_command = !line.contains(['&', '|', ';', '<', '(', '$', '=']) && !line.starts_with('-');
    // A single word in backticks may be a script of the project's, which is not run by that name.
    let is_bare_word = words.only().is_some_and(|only| only.kind == Kind::Code && !line.contains([' ', '/']));
    let is_program = crate::Name::Program.has(&line);
    (names_a_tool(words) && is_one_command && (!is_bare_word || is_program)).then_some(line)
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
    let gate = match first.gated_commands().next() {
        Some(command) => command.to_string().as_str().into(),
        None => Example::reply("Done."),
    };
    let stop = Example { after: vec![Example::file(&edited, "")], ..gate };
    let fulfil = |need: &Requirement| match (need.change.first(), need.command.first()) {
        (Some(glob), _) => Example::file(&sample_path(glob), ""),
        (_, Some(command)) => command.as_str().into(),
        _ => format!("make {}", need.task.unwrap_or(Task::Test)).as_str().into(),
    };
    let after = stop.after.iter().cloned().chain(requirements.iter().map(fulfil)).collect();
    Examples { pass: vec![Example { after, ..stop.clone() }], stop: vec![stop] }
}

fn name_of(need: &Requirement) -> String {
    let what = need.change.first().or(need.command.first());
    let what = what.map_or_else(|| need.task.unwrap_or(Task::Test).to_string(), |what| what.replace(".md", ""));
    match need.when.first() {
        Some(place) => format!("{what} for {place}"),
        None => format!("{what} before {}", need.before[0].trim_start_matches("git ")),
    }
}
