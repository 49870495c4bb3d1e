//! Forms about what a change does: removing tests, adding a dependency, crossing a boundary, growing too long.

use std::ops::RangeInclusive;

use twiceshy_core::rule::{Example, ImportMatcher, LengthMatcher, Matcher, RemovalMatcher};

use super::form::{Fit, Form};
use super::limits::{Limits, folder_or_file};
use super::path::sample_path;
use super::{Check, prose};
use crate::token::Kind;
use crate::{Cue, Words};

/// A rule's example has to pass the limit, so a huge one is left to a model.
const LENGTH_LIMITS: RangeInclusive<usize> = 5..=2000;

pub(super) fn banned(words: Words, limits: &Limits) -> Option<Check> {
    new_dependency(words)
        .or_else(|| Form::Importing.read(words, |fit| import(fit, &limits.paths)))
        .or_else(|| Form::TooLong.read(words, length))
}

pub(super) fn demanded(words: Words) -> Option<Check> {
    let check =
        Form::ShortEnough.read(words, length).or_else(|| Form::ImportBoundary.read(words, |fit| import(fit, &[])))?;
    Some(Check { name: format!("no {}", check.name), ..check })
}

/// `thing` is what may not be deleted.
pub(super) fn removal(thing: Words) -> Option<Check> {
    let (name, matcher, path, [was, less, more]) = if Form::RemovedTests.fits(thing) {
        let (one, two) = ("def test_a():\n    assert a()\n", "def test_b():\n    assert b() == 2\n");
        let texts = [[one, two].concat(), one.to_owned(), [one, two, "def test_c():\n    assert c()\n"].concat()];
        ("deleting tests", RemovalMatcher::Tests, "tests/test_example.py", texts)
    } else if Form::RemovedComments.fits(thing) {
        let texts = ["# In cents.\ntotal = 1\n", "total = 1\n", "# In cents.\ntotal = 2\n"].map(str::to_owned);
        ("deleting comments", RemovalMatcher::Comments, "src/example.py", texts)
    } else {
        return None;
    };
    let edit = |content: &str| Example { was: Some(was.clone()), ..Example::file(path, content) };
    Some(Check::new(name, vec![Matcher::Removal(matcher)], edit(&less)).passing(edit(&more)))
}

fn new_dependency(words: Words) -> Option<Check> {
    Form::NewDependency.fits(words).then(|| {
        let check =
            Check::new("new dependencies", vec![Matcher::Dependency("*".into())], "npm install left-pad".into());
        check.passing("npm install".into())
    })
}

/// `limited_to` are the places of the sentence's limits. A ban with no place would also hold within the module itself.
fn import(fit: &Fit, limited_to: &[String]) -> Option<Check> {
    let modules: Vec<String> = match fit.get("module") {
        Some(named) => named.items().map(|item| folder(item).or_else(|| module(item))).collect::<Option<_>>()?,
        None => fit.get("folder")?.items().map(folder).collect::<Option<_>>()?,
    };
    let own_place = match fit.get("place") {
        Some(place) => Some(folder(place)?),
        None => None,
    };
    let place = own_place.as_ref().or(limited_to.first()).filter(|place| !place.starts_with('!'))?;
    let sample = sample_path(place);
    let path = sample.strip_suffix("example").map_or(sample.clone(), |folder| format!("{folder}example.ts"));
    let source = match modules[0].strip_suffix('/') {
        Some(folder) => format!("{}{}/a", "../".repeat(path.matches('/').count()), folder.trim_start_matches('/')),
        None => modules[0].clone(),
    };
    let importing = |source: &str| Example::file(&path, &format!("import {{ a }} from \"{source}\";"));
    let matcher = ImportMatcher { module: modules.iter().map(|module| module.trim_matches('/')).collect() };
    let name = format!("import {} in {place}", modules[0]);
    let mut check = Check::new(&name, vec![Matcher::Import(matcher)], importing(&source)).passing(importing("./a"));
    check.spec.paths = own_place.into_iter().collect();
    Some(check)
}

fn folder(words: Words) -> Option<String> {
    let (glob, rest) = folder_or_file(words)?;
    // `@/server/` is an alias of the project's own.
    let is_plain = !glob.contains(['*', '~']) && !glob.contains("..") && !words.text().contains('@');
    (glob.ends_with('/') && is_plain && rest.is_empty()).then_some(glob)
}

/// A module in backticks, such as `app.db` or `net/http`.
fn module(words: Words) -> Option<String> {
    let name = words.only().filter(|only| only.kind == Kind::Code)?.text;
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "@/._-:".contains(c));
    (is_name && !name.starts_with('.') && !name.ends_with('/')).then(|| name.to_owned())
}

/// People say "under 72" for a limit of 72, so the number itself passes.
fn length(fit: &Fit) -> Option<Check> {
    let limit = fit.get("number")?.only()?.text.parse().ok().filter(|limit| LENGTH_LIMITS.contains(limit))?;
    let (thing, unit) = (fit.get("thing")?.value(Cue::Measured)?, fit.get("unit")?.value(Cue::Unit)?);
    let (matcher, opening, line) = match (thing, unit) {
        ("files", "lines") => (LengthMatcher::from(limit), "a()\n", "a()\n"),
        ("functions", "lines") => (LengthMatcher { file: None, function: Some(limit) }, "def f():\n", "  a()\n"),
        _ => return prose::length(thing, limit, unit),
    };
    let with_lines = |count| Example::file("src/example.py", &(opening.to_owned() + &line.repeat(count)));
    let name = format!("{thing} over {limit} lines");
    Some(Check::new(&name, vec![Matcher::Length(matcher)], with_lines(limit)).passing(with_lines(1)))
}
