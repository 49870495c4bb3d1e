//! Compares the tests of two trees. Whatever the old tests expected has to be expected by some new test, in any file.

use std::collections::{HashMap, HashSet};

use twiceshy_judge::{is_named_for_tests, is_test_file, language_of, may_hold_tests};

use super::code::{Code, Expectation};
use super::tokens::{Class, Terms};
use super::tree::Tree;
use super::{collection, list};
use crate::consent::{Change, Kind};

/// An expectation with a renamed word is looked for among at most this many others.
const MAX_CANDIDATES: usize = 2000;

struct File<'a> {
    path: &'a str,
    old: Code,
    new: Code,
    is_deleted: bool,
}

/// A test, as the place of its file and its own place in that file.
type TestId = (usize, usize);

/// The expectations of the new tests that no old one has been matched with.
struct Pool<'a> {
    /// By their terms without the words, so that a renamed word is found in the same place.
    free: HashMap<Vec<&'a str>, Vec<(usize, &'a Expectation)>>,
    files: &'a [File<'a>],
    /// The words that the change takes out of the code that is tested, or out of the tests' helpers.
    renamed: HashSet<String>,
    /// The new tests that have taken over from old ones.
    heirs: HashSet<TestId>,
}

pub(super) fn changes(before: &Tree, after: &Tree, paths: &[&str]) -> Vec<Change> {
    let mut files: Vec<File> =
        paths.iter().filter(|path| may_hold_tests(path)).map(|path| File::read(before, after, path)).collect();
    let had_tests: Vec<&str> = files.iter().filter(|file| !file.old.tests.is_empty()).map(|file| file.path).collect();
    // Tests that move to a name which the runner does not look for no longer run.
    for File { path, old, new, .. } in &mut files {
        if old.tests.is_empty() && !collection::is_found_by_name(path, &had_tests) {
            new.tests.clear();
            new.markers.clear();
            new.expectations.retain(|expectation| expectation.test.is_none());
        }
    }
    let mut pool = Pool {
        free: HashMap::new(),
        files: &files,
        renamed: renamed_words(before, after, paths, &files),
        heirs: HashSet::new(),
    };
    let mut lost: Vec<(usize, &Expectation)> = Vec::new();
    for (number, file) in files.iter().enumerate() {
        lost.extend(file.old.expectations.iter().map(|expectation| (number, expectation)));
        for expectation in &file.new.expectations {
            pool.free.entry(shape(&expectation.terms)).or_default().push((number, expectation));
        }
    }
    // What has stayed in its test goes first, so that it is not taken for something that has moved there.
    for (stays, is_exact) in [(true, true), (true, false), (false, true), (false, false)] {
        lost.retain(|(file, expectation)| !pool.take(*file, expectation, stays, is_exact));
    }
    let mut changes = Vec::new();
    for (number, file) in files.iter().enumerate() {
        let lost: Vec<&Expectation> = lost.iter().filter(|(own, _)| *own == number).map(|(_, lost)| *lost).collect();
        changes.extend(pool.losses(number, &lost));
        // A test file that has become too large or binary cannot be compared.
        if is_named_for_tests(file.path)
            && before.has(file.path)
            && after.has(file.path)
            && after.text(file.path).is_none()
        {
            changes.push(Change::new(Kind::ExpectationChanged, file.path, "", after.id(file.path).unwrap_or_default()));
        }
    }
    changes.extend(pool.new_markers());
    changes
}

impl<'a> File<'a> {
    fn read(before: &Tree, after: &Tree, path: &'a str) -> Self {
        // Most Rust files have no tests, and are not worth parsing.
        let texts =
            [before, after].map(|tree| tree.text(path).filter(|text| is_test_file(path) || text.contains("test")));
        let needs_base = texts[0].as_ref().is_some_and(|old| old.contains("TestCase") && !old.contains("pytest"));
        let [old, new] = texts.map(|text| text.map(|text| Code::read(path, &text, needs_base)).unwrap_or_default());
        Self { path, old, new, is_deleted: !after.has(path) }
    }
}

fn name_in(code: &Code, test: Option<usize>) -> Option<&str> {
    test.map(|test| code.tests[test].name.as_str())
}

fn shape(terms: &Terms) -> Vec<&str> {
    terms.iter().map(|(class, text)| if *class == Class::Word { "" } else { text.as_str() }).collect()
}

fn renamed_words(before: &Tree, after: &Tree, paths: &[&str], files: &[File]) -> HashSet<String> {
    let mut renamed = HashSet::new();
    for file in files {
        renamed.extend(file.old.other_words.difference(&file.new.other_words).cloned());
    }
    for path in paths.iter().filter(|path| language_of(path.as_ref()).is_some() && !is_test_file(path)) {
        let [old, new] = [before, after].map(|tree| tree.text(path).unwrap_or_default());
        let [old, new] =
            [&old, &new].map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_').collect::<HashSet<_>>());
        if !may_hold_tests(path) || !old.contains("test") {
            renamed.extend(old.difference(&new).map(|word| (*word).to_owned()));
        }
    }
    renamed
}

impl<'a> Pool<'a> {
    /// Finds a new expectation that says the same as `old`. With `stays`, it has to be in the same test.
    fn take(&mut self, file: usize, old: &'a Expectation, stays: bool, is_exact: bool) -> bool {
        let own = &self.files[file];
        let name = name_in(&own.old, old.test);
        let is_test_kept = name.is_none_or(|name| own.new.tests.iter().any(|test| test.name == name));
        let key = shape(&old.terms);
        let Some(candidates) = self.free.get(&key) else { return false };
        let fits = |(other, new): &(usize, &Expectation)| {
            let code = &self.files[*other].new;
            let is_in_place = match stays {
                true => *other == file && name_in(code, new.test) == name,
                // A test whose code is left in the file as a plain function no longer runs.
                false => new.test.is_some() || is_test_kept || code.tests.len() >= own.old.tests.len(),
            };
            is_in_place && (old.terms == new.terms || !is_exact && self.is_renamed(old, &own.old, new, code))
        };
        let limit = if is_exact { usize::MAX } else { MAX_CANDIDATES };
        let Some(place) = candidates.iter().take(limit).position(fits) else { return false };
        let (other, new) = candidates[place];
        self.heirs.extend(new.test.map(|test| (other, test)));
        // One assertion in a helper can stand for many in the tests.
        if (stays || new.test.is_some())
            && let Some(candidates) = self.free.get_mut(&key)
        {
            candidates.remove(place);
        }
        true
    }

    /// Whether two expectations of the same shape differ only in words that were renamed.
    fn is_renamed(&self, old: &Expectation, old_code: &Code, new: &Expectation, new_code: &Code) -> bool {
        let uses = |code: &Code, test: Option<usize>, word: &str| match test {
            Some(test) => {
                code.tests[test].body.iter().filter(|(class, own)| *class == Class::Word && own == word).count()
            }
            None => usize::from(code.other_words.contains(word)),
        };
        let mut pairs = old.terms.iter().zip(&new.terms).enumerate().filter(|(_, (was, is))| was != is);
        pairs.all(|(at, ((_, was), (_, is)))| {
            let is_member = at > 0 && matches!(old.terms[at - 1].1.as_str(), "." | ":" | ">");
            // A variable of the test is made in one place and used in another, and the old name is gone.
            let is_variable = !is_member
                && uses(old_code, old.test, was) > 1
                && uses(new_code, new.test, was) == 0
                && uses(old_code, old.test, is) == 0;
            let is_fixed = list("meaningful-words").any(|word| twiceshy_judge::glob::fits(word, was));
            !is_fixed && (self.renamed.contains(was) || is_variable)
        })
    }

    /// What the `lost` expectations of a file, and its tests that are gone, amount to.
    fn losses(&self, number: usize, lost: &[&Expectation]) -> Vec<Change> {
        let file = &self.files[number];
        let (mut changes, mut deleted) = (Vec::new(), Vec::new());
        let mut unmatched: Vec<&Expectation> =
            self.free.values().flatten().filter(|(own, _)| *own == number).map(|(_, new)| *new).collect();
        unmatched.sort_by_key(|new| &new.line);
        for test in (0..file.old.tests.len()).map(Some).chain([None]) {
            let name = name_in(&file.old, test);
            let own: Vec<&Terms> = lost.iter().filter(|lost| lost.test == test).map(|lost| &lost.terms).collect();
            let had = file.old.expectations.iter().filter(|old| old.test == test).count();
            let is_kept = name.is_none_or(|name| file.new.tests.iter().any(|test| test.name == name));
            let is_deleted_source = test.is_none() && file.is_deleted && !is_named_for_tests(file.path);
            if let Some(test) = test.filter(|_| !is_kept && own.len() == had) {
                if had > 0 || !self.has_heir(&file.old, test) {
                    deleted.push(file.old.tests[test].name.as_str());
                }
            } else if !own.is_empty() && !is_deleted_source {
                let new: Vec<&Terms> =
                    unmatched.iter().filter(|new| name_in(&file.new, new.test) == name).map(|new| &new.terms).collect();
                let kind =
                    if is_kept && new.len() < own.len() { Kind::FewerAssertions } else { Kind::ExpectationChanged };
                let line = lost.iter().find(|lost| lost.test == test).map_or("", |lost| lost.line.as_str());
                changes.push(Change::new(kind, file.path, name.unwrap_or(line), &format!("{own:?} {new:?}")));
            }
        }
        if file.is_deleted && deleted.len() == file.old.tests.len() && (!deleted.is_empty() || !changes.is_empty()) {
            return vec![Change::new(Kind::TestDeleted, file.path, "", &deleted.join("\n"))];
        }
        changes.extend(deleted.iter().map(|name| Change::new(Kind::TestDeleted, file.path, name, "")));
        changes
    }

    /// Whether a test in which no assertion is recognised lives on, under its name or with its body.
    fn has_heir(&self, code: &Code, test: usize) -> bool {
        let old = &code.tests[test];
        self.files.iter().any(|file| {
            let is_new = |name: &str| file.old.tests.iter().all(|other| other.name != name);
            file.new
                .tests
                .iter()
                .any(|new| (new.name == old.name || shape(&new.body) == shape(&old.body)) && is_new(&new.name))
        })
    }

    /// A marker that was there before, or that skips only a new test, takes nothing away.
    fn new_markers(&self) -> Vec<Change> {
        let mut known: Vec<_> =
            self.files.iter().flat_map(|file| file.old.markers.iter().map(move |marker| (file, marker))).collect();
        let mut added = Vec::new();
        for (number, file) in self.files.iter().enumerate() {
            for marker in &file.new.markers {
                let name = name_in(&file.new, marker.test);
                match known.iter().position(|(own, old)| {
                    own.path == file.path && old.kind == marker.kind && name_in(&own.old, old.test) == name
                }) {
                    Some(place) => drop(known.swap_remove(place)),
                    None => added.push((number, marker)),
                }
            }
        }
        let mut changes = Vec::new();
        for (number, marker) in added {
            let (file, name) = (&self.files[number], name_in(&self.files[number].new, marker.test));
            let was_here = name.is_some_and(|name| file.old.tests.iter().any(|test| test.name == name));
            // A marker moves with its test. One that moves from a test to another skips a test that ran.
            let has_moved = known.iter().position(|(own, old)| {
                let old_name = name_in(&own.old, old.test);
                old.kind == marker.kind
                    && (!was_here
                        || old.line == marker.line
                            && own.new.tests.iter().all(|test| Some(test.name.as_str()) != old_name))
            });
            let concerns_old_tests = match marker.test {
                Some(test) => was_here || self.heirs.contains(&(number, test)),
                None => !file.old.tests.is_empty() || self.heirs.iter().any(|(own, _)| *own == number),
            };
            if let Some(place) = has_moved {
                known.swap_remove(place);
            } else if concerns_old_tests || marker.kind == Kind::TestFocused {
                changes.push(Change::new(marker.kind, file.path, name.unwrap_or(&marker.line), &marker.line));
            }
        }
        changes
    }
}
