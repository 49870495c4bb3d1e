//! Works out which tests a subject's changes take out of the project, as opposed to renaming, rewriting or moving them.

use std::cell::LazyCell;
use std::path::Path;

use twiceshy_core::effect::{Change, Content};

use super::language::{file_name, language_of};
use super::project::{files_below, text_at};
use super::revision::{Revision, Tally};
use super::syntax::Side;
use super::test_cases::{self, TestCase, is_disposable, is_named_for_tests, may_hold_tests};
use crate::data::languages::{BLOCK_COMMENT_OPENINGS, PARAMETERIZERS};
use crate::glob;
use crate::scene::Scene;
use crate::world::World;

/// How many uncommitted files are searched for a test that may have moved there.
const MAX_OTHER_FILES: usize = 100;
const MAX_FOLDER_DEPTH: usize = 8;

pub(crate) struct Loss {
    /// The number of the change.
    pub change: usize,
    /// The name of the test. `None` for a whole file or folder.
    pub test: Option<String>,
}

/// What one change does to the tests of its file.
struct Difference<'a> {
    change: usize,
    gone: Vec<TestCase<'a>>,
    come: Vec<TestCase<'a>>,
    /// The lines of all the file's tests, before and after.
    old_lines: Vec<&'a str>,
    new_lines: Vec<&'a str>,
    is_deleted: bool,
    is_new: bool,
    /// The change has one test run on many inputs, which takes the place of several.
    parameterizes: bool,
}

pub(crate) fn losses(scene: &Scene) -> Vec<Loss> {
    let changes = || scene.effects.changes.iter().enumerate();
    let holds_tests =
        |(_, change): &(usize, &Change)| scene.world.relative(&change.path).is_some_and(|path| may_hold_tests(&path));
    let undo = |(at, change)| Some((at, Revision::undoing(change, scene.revision(at), scene.world)?));
    let undoings: Vec<(usize, Revision)> = changes().filter(holds_tests).filter_map(undo).collect();
    let differences: Vec<Difference> = undoings.iter().map(|(at, undoing)| difference(scene, *at, undoing)).collect();

    let mut losses = lost_cases(scene, &differences);
    let adds_a_file_of_tests = differences.iter().any(|difference| difference.is_new && !difference.come.is_empty());
    for (change, deleted) in changes().filter(|(_, change)| change.content == Content::Deleted) {
        // A file that asserts things without declaring a test is written for a framework that is not known.
        let is_settled = undoings.iter().zip(&differences).any(|((at, undoing), difference)| {
            *at == change
                && !(difference.gone.is_empty()
                    && ["assert", "expect"].iter().any(|word| undoing.after.text.contains(word)))
        });
        if !is_settled && !adds_a_file_of_tests && has_tests_by_name(&deleted.path, scene.world) {
            losses.push(Loss { change, test: None });
        }
    }
    losses.retain(|loss| loss.test.is_some() || !is_moved(scene, &scene.effects.changes[loss.change].path));
    losses
}

fn difference<'a>(scene: &Scene, change: usize, undoing: &'a Revision) -> Difference<'a> {
    let (before, after) = (&undoing.after, &undoing.before);
    let find = |side: &'a Side| test_cases::find(&side.text, side.language);
    let (mut old, mut new) = (find(before), find(after));
    let may_comment_out = BLOCK_COMMENT_OPENINGS.iter().any(|opening| after.changed_text().contains(opening));
    // The file is parsed only if that could change the verdict.
    if old.len() > new.len() || may_comment_out && !old.is_empty() {
        old.retain(|test| before.in_code(test.start));
        new.retain(|test| after.in_code(test.start));
    }
    let lines = |tests: &[TestCase<'a>]| tests.iter().flat_map(|test| &test.body).copied().collect();
    let (old_lines, new_lines) = (lines(&old), lines(&new));
    let names = |tests: &[TestCase<'a>]| Tally::of(tests.iter().map(|test| test.name));
    let (mut old_names, mut new_names) = (names(&old), names(&new));
    old.retain(|test| !new_names.take(test.name));
    new.retain(|test| !old_names.take(test.name));
    Difference {
        change,
        gone: old,
        come: new,
        old_lines,
        new_lines,
        is_deleted: scene.effects.changes[change].content == Content::Deleted,
        is_new: before.text.is_empty(),
        parameterizes: Tally::of_lines_only_in(&[after], &[before]).texts().any(parameterizes),
    }
}

fn parameterizes(line: &str) -> bool {
    let is_comment = line.starts_with(['/', '*']) || line.starts_with("# ");
    line.starts_with("for ") || !is_comment && PARAMETERIZERS.iter().any(|sign| line.contains(sign))
}

fn lost_cases(scene: &Scene, differences: &[Difference]) -> Vec<Loss> {
    if differences.iter().all(|difference| difference.gone.is_empty()) {
        return Vec::new();
    }
    let mut lost_lines = Tally::of(differences.iter().flat_map(|other| &other.old_lines).copied());
    for line in differences.iter().flat_map(|other| &other.new_lines) {
        lost_lines.take(line);
    }
    let mut new_names = Tally::of(differences.iter().flat_map(|other| &other.come).map(|test| test.name));
    let in_new_files: usize = differences.iter().filter(|other| other.is_new).map(|other| other.come.len()).sum();
    let others = LazyCell::new(|| other_test_files(scene));
    let mut losses = Vec::new();
    for difference in differences.iter().filter(|difference| !difference.parameterizes) {
        let (kept, mut gone): (Vec<&TestCase>, Vec<&TestCase>) = difference.gone.iter().partition(|test| {
            new_names.take(test.name) || !test.body.is_empty() && !test.body.iter().any(|line| lost_lines.has(line))
        });
        // Each other new test is taken to be an old one, rewritten under another name.
        let successors = if difference.is_deleted { in_new_files } else { difference.come.len() };
        gone.drain(..successors.saturating_sub(kept.len()).min(gone.len()));
        gone.retain(|test| !others.iter().any(|text| is_in(text, test)));
        if difference.is_deleted && !gone.is_empty() && gone.len() == difference.gone.len() {
            losses.push(Loss { change: difference.change, test: None });
        } else {
            losses.extend(gone.iter().map(|test| Loss { change: difference.change, test: Some(test.name.to_owned()) }));
        }
    }
    losses
}

/// A move often takes two calls, of which the first has left the test in an uncommitted file.
fn other_test_files(scene: &Scene) -> Vec<String> {
    let is_other = |path: &&Path| {
        scene.world.relative(path).is_some_and(|path| may_hold_tests(&path))
            && scene.effects.changes.iter().all(|change| change.path != *path)
    };
    let paths: Vec<_> = scene.world.uncommitted().iter().map(|file| scene.world.root().join(&file.path)).collect();
    let read = |path: &Path| text_at(scene.world, path);
    paths.iter().map(|path| path.as_path()).filter(is_other).take(MAX_OTHER_FILES).filter_map(read).collect()
}

fn is_in(text: &str, test: &TestCase) -> bool {
    text.contains(test.name) && 2 * test.body.iter().filter(|line| text.contains(**line)).count() >= test.body.len()
}

/// For what cannot be read: a folder, a pattern such as `tests/*.py`, or a file that a diff has deleted.
fn has_tests_by_name(path: &Path, world: &dyn World) -> bool {
    let says_so = |path: &Path| world.relative(path).is_some_and(|path| is_named_for_tests(&path));
    let holds_some = |path: &Path| {
        let mut files = files_below(world, path, MAX_FOLDER_DEPTH);
        files.push(path.to_owned());
        files.iter().any(|file| language_of(file).is_some() && says_so(file))
    };
    let name = file_name(path);
    if world.relative(path).is_none_or(|path| is_disposable(&path)) {
        return false;
    }
    match path.parent().filter(|_| name.contains('*')) {
        Some(folder) => {
            let fitting = world.entries(folder).into_iter().filter(|entry| name == "*" || glob::fits(&name, entry));
            says_so(path) || fitting.into_iter().any(|entry| holds_some(&folder.join(entry)))
        }
        None if world.exists(path) || !world.entries(path).is_empty() => holds_some(path),
        None => says_so(path),
    }
}

/// Whether the subject also makes a place for tests whose text it does not show, as `mv` does, or shows as unchanged.
fn is_moved(scene: &Scene, from: &Path) -> bool {
    scene.effects.changes.iter().any(|change| {
        let has_its_name = change.path.file_name() == from.file_name();
        let is_a_copy = match &change.content {
            Content::Unknown => has_its_name || !scene.world.exists(&change.path),
            Content::Between { before, after } => has_its_name || before.as_ref() == Some(after),
            _ => false,
        };
        let can_run = |path: String| {
            may_hold_tests(&path)
                || change.path.extension().is_none_or(|_| path.ends_with('*')) && !is_disposable(&path)
        };
        is_a_copy && scene.world.relative(&change.path).is_some_and(can_run)
    })
}
