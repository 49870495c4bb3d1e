//! Finds other projects that are probably this one: under a path that is gone, or in a second clone.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::marks;
use super::recognise::{Effort, Newcomer};
use super::register::{Register, Seen};
use crate::{InProject, Project, files};

/// So many of a project's latest logs, and of its runs, are searched for clues.
const FILES_SEARCHED: usize = 8;
const BYTES_SEARCHED: u64 = 256 << 10;
const MAX_CLUES: usize = 100;
/// One or two files, such as a README, are in any project.
const FEWEST_SHARED_FILES: usize = 3;
const SHORTEST_TELLING_NAME: usize = 3;

/// Why another project is taken for this one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Likeness {
    Repository,
    /// This checkout was one of its clones, and has been given another remote.
    Former,
    Commits,
    Files,
    Name,
    /// Only its path was ever known. This repository existed at the time, and was not known here.
    Age,
}

#[derive(Clone, Debug, Serialize)]
pub struct KnownCheckout {
    pub path: PathBuf,
    pub is_present: bool,
}

/// The other projects that hold something, and might be this one.
pub struct Neighbours<'a> {
    project: &'a Project,
    register: Register,
    /// Those without a checkout.
    pub orphans: Vec<Project>,
    /// Those with a checkout that has this one's remote, and those that this checkout has left.
    pub namesakes: Vec<Project>,
}

impl Project {
    /// Its clones, oldest first, without the paths that they have been moved from.
    pub fn checkouts(&self) -> Vec<KnownCheckout> {
        checkouts(self, &Register::load(&self.home))
    }

    /// Whether it has anything that the user would miss.
    pub fn holds_something(&self) -> bool {
        let has_facts = self.path(InProject::Memory).metadata().is_ok_and(|memory| memory.len() > 0);
        has_facts
            || [InProject::Rules, InProject::Runs].iter().any(|&kind| !files::entries(&self.path(kind)).is_empty())
    }

    /// This starts no process, and reads no log.
    pub fn neighbours(&self) -> Neighbours<'_> {
        let (register, here) = (Register::load(&self.home), Newcomer::at(self.main_checkout()));
        let (mut orphans, mut namesakes) = (Vec::new(), Vec::new());
        for other in self.home.projects().into_iter().filter(|other| other.id != self.id && other.holds_something()) {
            let names_it = |seen: &Seen| here.has_left(seen) || (seen.until.is_none() && here.names(&seen.marks));
            if checkouts(&other, &register).iter().all(|checkout| !checkout.is_present) {
                orphans.push(other);
            } else if register.of(&other.id).any(names_it) {
                namesakes.push(other);
            }
        }
        Neighbours { project: self, register, orphans, namesakes }
    }
}

fn checkouts(project: &Project, register: &Register) -> Vec<KnownCheckout> {
    let known = |seen: &Seen| KnownCheckout { path: seen.marks.path.clone(), is_present: seen.now().is_some() };
    let current: Vec<_> = register.of(&project.id).filter(|seen| seen.until.is_none()).map(known).collect();
    if !current.is_empty() {
        return current;
    }
    let path = project.main_checkout().to_owned();
    let is_taken = |seen: &Seen| seen.project == project.id || (seen.until.is_none() && seen.marks.path == path);
    let is_known_by_path = !register.checkouts.iter().any(is_taken);
    vec![KnownCheckout { is_present: is_known_by_path && path.is_dir(), path }]
}

impl Neighbours<'_> {
    /// Those that are probably this project.
    pub fn relatives(&self) -> Vec<(&Project, Likeness)> {
        let here = Newcomer::at(self.project.main_checkout());
        let namesakes = self.namesakes.iter().map(|other| (other, self.kinship(&here, other)));
        let orphans = self.orphans.iter().map(|other| (other, self.likeness(&here, other)));
        let relatives = namesakes.chain(orphans).filter_map(|(other, likeness)| Some((other, likeness?)));
        relatives.filter(|(other, _)| !self.register.has_declined(&self.project.id, &other.id)).collect()
    }

    fn kinship(&self, here: &Newcomer, other: &Project) -> Option<Likeness> {
        let checkouts = || self.register.of(&other.id);
        if checkouts().any(|seen| seen.until.is_none() && here.is_clone_of(seen, Effort::Glance)) {
            return Some(Likeness::Repository);
        }
        checkouts()
            .any(|seen| here.has_left(seen) && here.has_any(&seen.commits) == Some(true))
            .then_some(Likeness::Former)
    }

    fn likeness(&self, here: &Newcomer, orphan: &Project) -> Option<Likeness> {
        let commits: Vec<String> = self.register.of(&orphan.id).flat_map(|seen| seen.commits.clone()).collect();
        if here.marks.is_git && !commits.is_empty() && !here.commits().is_empty() {
            return (here.has_any(&commits[..commits.len().min(MAX_CLUES)])?).then_some(Likeness::Commits);
        }
        let text = latest_records(orphan);
        if here.has_any(&commits_in(&text)) == Some(true) {
            return Some(Likeness::Commits);
        }
        let named = files_in(&text, &orphan.root);
        let shared = named.iter().filter(|file| self.project.root.join(file).exists()).count();
        if shared >= FEWEST_SHARED_FILES && shared * 2 > named.len() {
            return Some(Likeness::Files);
        }
        if are_named_alike(self.project.main_checkout(), &orphan.root) {
            return Some(Likeness::Name);
        }
        let known_since = |project: &Project| files::modified(&project.path(InProject::Root));
        let orphan_since = known_since(orphan).filter(|_| self.is_known_by_path(orphan))?;
        let is_older = marks::began(self.project.main_checkout())? <= orphan_since;
        (is_older && known_since(self.project).is_none_or(|since| since >= orphan_since)).then_some(Likeness::Age)
    }

    /// The orphans that may be any repository, since nothing but a path is known of them.
    pub fn unidentified(&self) -> impl Iterator<Item = &Project> {
        let is_open = |orphan: &&Project| !self.register.has_declined(&self.project.id, &orphan.id);
        self.orphans.iter().filter(|orphan| self.is_known_by_path(orphan)).filter(is_open)
    }

    fn is_known_by_path(&self, orphan: &Project) -> bool {
        self.register.of(&orphan.id).all(Seen::is_only_a_path)
    }
}

/// The same name anywhere, or side by side with one name inside the other, as `app` and `app2` are.
fn are_named_alike(one: &Path, other: &Path) -> bool {
    let [first, second] =
        [one, other].map(|path| path.file_name().unwrap_or_default().to_string_lossy().to_lowercase());
    let is_within = |short: &str, long: &str| short.len() >= SHORTEST_TELLING_NAME && long.contains(short);
    first == second || (one.parent() == other.parent() && (is_within(&first, &second) || is_within(&second, &first)))
}

/// The beginnings of the project's latest logs, and of its runs' journals.
fn latest_records(project: &Project) -> String {
    let in_runs = files::entries(&project.path(InProject::Runs)).iter().flat_map(|run| files::entries(run)).collect();
    let mut bytes = Vec::new();
    for mut paths in [files::entries(&project.path(InProject::Logs)), in_runs] {
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
        paths.sort_by_cached_key(|path| files::modified(path));
        for path in paths.iter().rev().take(FILES_SEARCHED) {
            // A file that cannot be read gives no clue.
            let _ = File::open(path).and_then(|file| file.take(BYTES_SEARCHED).read_to_end(&mut bytes));
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn commits_in(text: &str) -> Vec<String> {
    let ids = text.split(|c: char| !c.is_ascii_hexdigit()).filter(|word| matches!(word.len(), 40 | 64));
    ids.collect::<BTreeSet<_>>().into_iter().take(MAX_CLUES).map(str::to_owned).collect()
}

/// The paths below `root` that JSON in `text` names, relative to it.
fn files_in(text: &str, root: &Path) -> BTreeSet<PathBuf> {
    let quoted = serde_json::to_string(&root.to_string_lossy()).unwrap_or_default();
    let below = |(at, _): (usize, &str)| {
        let path = serde_json::Deserializer::from_str(&text[at..]).into_iter::<PathBuf>().next()?.ok()?;
        Some(path.strip_prefix(root).ok()?.to_owned()).filter(|inside| inside.file_name().is_some())
    };
    let paths: BTreeSet<PathBuf> = text.match_indices(quoted.trim_end_matches('"')).filter_map(below).collect();
    paths.into_iter().take(MAX_CLUES).collect()
}
