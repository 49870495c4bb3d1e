//! Judges any number of changed files in bounded memory.
//!
//! The matchers that need only a file's name are tried first, on all files at once. Those that read the files follow,
//! on one batch at a time, because a syntax tree takes some fifty times the memory of its text.

mod groups;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};

use twiceshy_core::effect::{Change, Content, Effects};
use twiceshy_core::rule::{FileOp, Matcher, RemovalMatcher};
use twiceshy_core::verdict::{Finding, Hit, ScopedRule};

use crate::index::{Damaged, Index};
use crate::scene::Scene;
use crate::world::{MAX_FILE_BYTES, World};
use crate::{matchers, rule, verdict};

/// A batch ends once it holds this much text.
const BATCH_BYTES: usize = 256 << 10;
/// It grows up to this to keep together the files that lines have moved between.
const MAX_BATCH_BYTES: usize = 768 << 10;
/// Some matchers compare each file of a batch with all others, so a batch must not hold very many small ones.
const BYTES_FOR_A_FILE: usize = 1 << 10;
/// Grouping the files ends once this share of the time has gone, and reading them at this one.
const TIME_FOR_GROUPING: f64 = 0.2;
const TIME_FOR_READING: f64 = 0.8;
/// A rule that has been broken this often is not tried on further files.
const MAX_FINDINGS: usize = 10_000;

/// Changed files, whose texts are fetched one at a time.
pub trait Diff {
    fn files(&self) -> Vec<DiffFile>;

    /// The text of the file with this number, before and after. A side on which it does not exist is empty.
    fn texts(&self, number: usize) -> Result<(String, String), Skip>;
}

/// A rename is a created file that names its old path, and a deleted one.
pub struct DiffFile {
    pub path: PathBuf,
    pub operation: FileOp,
    pub renamed_from: Option<PathBuf>,
}

/// Why a file's content was not judged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Skip {
    TooLarge,
    Binary,
    Link,
    Submodule,
    Unreadable,
    BeingMerged,
    OutOfTime,
    TooManyFindings,
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooLarge => return write!(f, "it is too large (over {} MiB)", MAX_FILE_BYTES >> 20),
            Self::Binary => "it is binary, or UTF-16 without a byte order mark",
            Self::Link => "it is a symbolic link",
            Self::Submodule => "it is a submodule, whose commits belong to another repository",
            Self::Unreadable => "it cannot be read",
            Self::BeingMerged => "a merge is in progress, and the other side changed it",
            Self::OutOfTime => "time ran out",
            Self::TooManyFindings => return write!(f, "a rule was broken {MAX_FINDINGS} times before its turn came"),
        })
    }
}

#[derive(Default)]
pub struct DiffVerdict {
    /// At most one for each rule, strongest action first.
    pub hits: Vec<Hit>,
    /// The files that some rule would have read, by their paths in the project. Rules about paths still saw them.
    pub skipped: Vec<(String, Skip)>,
}

/// `time_spent` gives the share of the caller's time that has gone, where 1 is all of it. A caller that judges
/// obligations in another way leaves them out with `with_obligations`.
pub fn judge_diff(
    index: &Index,
    diff: &dyn Diff,
    world: &dyn World,
    with_obligations: bool,
    time_spent: &dyn Fn() -> f64,
) -> Result<DiffVerdict, Damaged> {
    let rules: Vec<ScopedRule> = index.rules().collect::<Result<_, _>>()?;
    let files = diff.files();
    let names = scene_of(files.iter().map(without_text).collect(), world);
    let needs_only_names = |matcher: &Matcher| {
        !matchers::is_about_content(matcher) && (with_obligations || !matchers::is_obligation(matcher))
    };
    let mut hits = BTreeMap::new();
    for number in index.candidates(&names)? {
        let part = part_of(&rules[number], needs_only_names);
        hits.extend(part.and_then(|part| verdict::hit(&names, part)).map(|hit| (number, hit)));
    }

    let readers = rules.iter().enumerate().filter(|(_, source)| !source.rule.is_advice());
    let readers = readers.filter_map(|(number, source)| Some((number, part_of(source, matchers::is_about_content)?)));
    let mut reading = Reading { index, diff, world, files: &files, rules: readers.collect(), hits: BTreeMap::new() };
    let skipped = reading.run(&names, time_spent)?;
    reading.hits.into_iter().for_each(|(number, hit)| add_hit(&mut hits, number, hit));

    let with_whole_rule = |(number, mut hit): (usize, Hit)| {
        hit.source.rule.spec.matchers.clone_from(&rules[number].rule.spec.matchers);
        hit
    };
    let mut hits: Vec<Hit> = hits.into_iter().map(with_whole_rule).collect();
    hits.sort_by_key(|hit| Reverse((hit.action(), hit.source.scope)));
    let skipped = skipped.into_iter().map(|(number, skip)| (names.shown(&files[number].path), skip)).collect();
    Ok(DiffVerdict { hits, skipped })
}

/// The rule with only some of its matchers. `None` if it had matchers, and none is left.
fn part_of(source: &ScopedRule, keeps: impl Fn(&Matcher) -> bool) -> Option<ScopedRule> {
    if !source.rule.is_advice() && !source.rule.spec.matchers.iter().any(&keeps) {
        return None;
    }
    let mut part = source.clone();
    part.rule.spec.matchers.retain(keeps);
    Some(part)
}

fn add_hit(hits: &mut BTreeMap<usize, Hit>, number: usize, hit: Hit) {
    if let Some(known) = hits.get_mut(&number) {
        // Some findings of a rule on probation may block while the others warn.
        known.source.rule.action = known.action().max(hit.action());
        known.findings.extend(hit.findings);
    } else if !hit.findings.is_empty() {
        hits.insert(number, hit);
    }
}

fn is_about_lost_tests(matcher: &Matcher) -> bool {
    matches!(matcher, Matcher::Removal(RemovalMatcher::Tests)) || matcher.inner().iter().any(is_about_lost_tests)
}

fn scene_of(changes: Vec<Change>, world: &dyn World) -> Scene<'_> {
    Scene::new(Effects { changes, ..Effects::default() }, None, None, world)
}

fn between(path: &Path, before: Option<String>, after: String) -> Change {
    Change { path: path.to_owned(), content: Content::Between { before, after }, span: None }
}

fn without_text(file: &DiffFile) -> Change {
    match file.operation {
        FileOp::Create => between(&file.path, None, String::new()),
        FileOp::Edit => between(&file.path, Some(String::new()), String::new()),
        FileOp::Delete => Change { path: file.path.clone(), content: Content::Deleted, span: None },
    }
}

/// The part of the work that reads files.
struct Reading<'a> {
    index: &'a Index<'a>,
    diff: &'a dyn Diff,
    world: &'a dyn World,
    files: &'a [DiffFile],
    /// By their numbers in the index, each with only the matchers that read.
    rules: BTreeMap<usize, ScopedRule>,
    hits: BTreeMap<usize, Hit>,
}

impl Reading<'_> {
    /// Returns the files that were skipped.
    fn run(&mut self, names: &Scene, time_spent: &dyn Fn() -> f64) -> Result<Vec<(usize, Skip)>, Damaged> {
        let is_in_scope =
            |file: &DiffFile| self.rules.values().any(|source| names.is_file_in_scope(&source.rule, &file.path));
        let in_scope: Vec<bool> = self.files.iter().map(is_in_scope).collect();
        if !in_scope.contains(&true) {
            return Ok(Vec::new());
        }
        let groups = groups::groups(self.diff, &self.files_to_read(), &|| time_spent() < TIME_FOR_GROUPING);
        // Each file's number, and whether it is the first of its group.
        let files = groups.into_iter().flat_map(|group| group.into_iter().enumerate().map(|(at, own)| (own, at == 0)));
        let mut files = files.peekable();
        let (mut skipped, mut batches) = (Vec::new(), Vec::new());
        while files.peek().is_some() && time_spent() < TIME_FOR_READING {
            let (mut bytes, mut batch) = (0, Vec::new());
            while let Some((number, _)) =
                files.next_if(|&(_, is_first)| bytes < if is_first { BATCH_BYTES } else { MAX_BATCH_BYTES })
            {
                match self.diff.texts(number) {
                    Ok((before, after)) => {
                        bytes += before.len() + after.len() + BYTES_FOR_A_FILE;
                        batch.push((number, before, after));
                    }
                    Err(skip) => skipped.push((number, skip)),
                }
            }
            let numbers: Vec<usize> = batch.iter().map(|(number, ..)| *number).collect();
            if !self.judge(batch)? {
                skipped.extend(numbers.iter().map(|&number| (number, Skip::TooManyFindings)));
            }
            batches.push(numbers);
        }
        skipped.extend(files.map(|(number, _)| (number, Skip::OutOfTime)));
        skipped.retain(|&(number, _)| in_scope[number] && self.files[number].operation != FileOp::Delete);
        if batches.len() > 1 && !self.hits.is_empty() {
            self.drop_moved_lines(batches.into_iter().take_while(|_| time_spent() < 1.0))?;
        }
        Ok(skipped)
    }

    /// Files that no rule is about are read too, since a test may have moved there. The old path of a renamed file is
    /// left out, since its text is the new path's `before`.
    fn files_to_read(&self) -> Vec<usize> {
        let renamed: HashSet<&PathBuf> = self.files.iter().filter_map(|file| file.renamed_from.as_ref()).collect();
        let is_old_path = |file: &DiffFile| file.operation == FileOp::Delete && renamed.contains(&file.path);
        (0..self.files.len()).filter(|&number| !is_old_path(&self.files[number])).collect()
    }

    /// Returns whether every rule was tried.
    fn judge(&mut self, batch: Vec<(usize, String, String)>) -> Result<bool, Damaged> {
        let (mut changes, mut renames, mut deleted) = (Vec::new(), Vec::new(), HashSet::new());
        for (number, before, after) in batch {
            let file = &self.files[number];
            if let Some(old) = &file.renamed_from
                && (old.parent() != file.path.parent() || old.extension() != file.path.extension())
            {
                renames.push((old, &file.path, after.clone()));
            }
            if file.operation == FileOp::Delete {
                deleted.insert(self.world.relative(&file.path));
            }
            let is_new = file.operation == FileOp::Create && file.renamed_from.is_none();
            changes.push(between(&file.path, (!is_new).then_some(before), after));
        }
        let scene = scene_of(changes, self.world);
        let mut found = BTreeMap::new();
        let mut is_complete = true;
        for number in self.index.candidates(&scene)? {
            let Some(source) = self.rules.get(&number) else { continue };
            if self.hits.get(&number).is_some_and(|hit| hit.findings.len() >= MAX_FINDINGS) {
                is_complete = false;
            } else {
                found.extend(verdict::hit(&scene, source.clone()).map(|hit| (number, hit)));
            }
        }
        drop(scene);
        // A deleted file is given as an emptied one, so that its lines can have moved. As with `rm`, only the loss of
        // its tests breaks a rule about content.
        for hit in found.values_mut().filter(|hit| !hit.rule().spec.matchers.iter().any(is_about_lost_tests)) {
            hit.findings.retain(|finding| !deleted.contains(&finding.path));
        }
        for (old, new, text) in renames {
            self.judge_rename(old, new, text, &mut found)?;
        }
        found.into_iter().for_each(|(number, hit)| add_hit(&mut self.hits, number, hit));
        Ok(is_complete)
    }

    /// A rename brings a file under rules that did not hold at its old path. Lines that break only those are new.
    fn judge_rename(
        &self,
        old: &Path,
        new: &Path,
        text: String,
        found: &mut BTreeMap<usize, Hit>,
    ) -> Result<(), Damaged> {
        let at_old = scene_of(vec![between(old, None, text.clone())], self.world);
        let at_new = scene_of(vec![between(new, None, text)], self.world);
        let spot = |finding: &Finding| finding.place.as_ref().map(|place| (place.line, place.column));
        let path = Some(at_new.shown(new));
        for number in self.index.candidates(&at_new)? {
            let source = self.rules.get(&number);
            let Some(mut hit) = source.and_then(|source| verdict::hit(&at_new, source.clone())) else { continue };
            let mut known: HashSet<_> = rule::findings(&at_old, hit.rule()).iter().map(spot).collect();
            let reported = found.get(&number).into_iter().flat_map(|hit| &hit.findings);
            known.extend(reported.filter(|finding| finding.path == path).map(spot));
            hit.findings.retain(|finding| !known.contains(&spot(finding)));
            add_hit(found, number, hit);
        }
        Ok(())
    }

    /// A matcher pairs the lines that move within a batch, and grouping keeps most such lines in one. What a batch
    /// still gives up to the others is what the same matcher finds when the batch is undone.
    fn drop_moved_lines(&mut self, batches: impl Iterator<Item = Vec<usize>>) -> Result<(), Damaged> {
        let line_of = |finding: &Finding| finding.place.as_ref().map(|place| place.source.trim().to_owned());
        let mut given_up: HashMap<(usize, String), usize> = HashMap::new();
        for (&number, hit) in &self.hits {
            given_up.extend(hit.findings.iter().filter_map(line_of).map(|line| ((number, line), 0)));
        }
        for batch in batches {
            let undone = |&number: &usize| {
                let (before, after) = self.diff.texts(number).ok()?;
                Some(between(&self.files[number].path, Some(after), before))
            };
            let scene = scene_of(batch.iter().filter_map(undone).collect(), self.world);
            for number in self.index.candidates(&scene)?.into_iter().filter(|number| self.hits.contains_key(number)) {
                let findings = rule::findings(&scene, &self.rules[&number].rule);
                for line in findings.iter().filter_map(line_of) {
                    given_up.entry((number, line)).and_modify(|count| *count += 1);
                }
            }
        }
        for (&number, hit) in &mut self.hits {
            hit.findings.retain(|finding| match line_of(finding).and_then(|line| given_up.get_mut(&(number, line))) {
                Some(count @ 1..) => {
                    *count -= 1;
                    false
                }
                _ => true,
            });
        }
        Ok(())
    }
}
