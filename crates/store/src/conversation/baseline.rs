//! Notes on the working tree, taken before each call that can change files unseen. Whatever was there by then is not
//! that call's doing.
//!
//! A *look* is one `git status`, with a version of each uncommitted file that has changed since the last look.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use twiceshy_core::Millis;
use twiceshy_core::event::Call;
use twiceshy_core::verdict::Verdict;
use twiceshy_judge::World;

use super::reach::Reach;
use super::turn_changes::Author;
use super::version::{Hashes, Version};
use crate::files::{self, CLOCK_TICK};
use crate::git::{self, Changes, Untracked};
use crate::log::Log;
use crate::{Project, clock};

/// A call waits at most this long for a look, which then goes on without it and is the turn's last.
const MAX_WAIT: Millis = 150;
/// One look notes at most this many files, and this many of one untracked folder. The rest are in doubt.
const MAX_FILES: usize = 2000;
const MAX_FILES_IN_A_FOLDER: usize = 200;
/// One look reads at most this much text.
const MAX_HASHED_BYTES: u64 = 1 << 20;
/// Once the notes are this large, no more text is read.
const MAX_NOTES_BYTES: u64 = 2 << 20;

const NOTES: &str = "tree";
/// This file is locked during a look, and stays if the look was slow.
const BUSY: &str = "tree-busy";
/// This file exists from a call that can own a change until the next look.
const UNSEEN: &str = "tree-unseen";
/// Each line has the earliest time at which a call really began, and the call's id.
const BEGUN: &str = "tree-begun";
/// A client reports a call's result this much later at most.
const REPORTING_DELAY: Millis = 1000;

#[derive(Serialize, Deserialize)]
enum Note {
    Look(Look),
    Version(Version),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Look {
    pub at: Millis,
    pub head: Option<String>,
    pub reflog_length: Option<usize>,
    pub stashes: usize,
    /// The prefixes of the uncommitted files that were too many to note.
    pub unlisted: Vec<String>,
}

/// The notes of one turn, oldest first.
#[derive(Default)]
pub struct Baseline {
    pub(super) looks: Vec<Look>,
    pub(super) versions: HashMap<String, Vec<Version>>,
}

impl Baseline {
    /// Forgets the last turn.
    pub fn clear(log: &Log) {
        // Most turns leave none of them.
        [NOTES, BUSY, UNSEEN, BEGUN].iter().for_each(|extension| _ = fs::remove_file(log.companion(extension)));
    }

    /// Takes the notes that this call needs, if any. A failure only leaves the call's changes in doubt.
    pub fn before_call(project: &Project, log: &Log, call: &Call, verdict: &Verdict, cwd: &Path, world: &dyn World) {
        let reach = Reach::of_judged(call, verdict, cwd, world);
        let can_own = reach.strongest() == Author::Agent;
        // A call that gives files new times would hide who changed them before.
        let would_hide = || log.companion(UNSEEN).exists();
        if can_own || reach.touches_files && would_hide() {
            look_and_wait(project, log);
            let _ = if can_own { fs::write(log.companion(UNSEEN), "") } else { fs::remove_file(log.companion(UNSEEN)) };
        } else if !reach.named.is_empty() && would_hide() {
            let names = reach
                .named
                .iter()
                .filter(|path| path.is_file())
                .filter_map(|path| world.relative(&world.as_listed(path)));
            let _ = Self::load(log).add(project, log, names.collect(), None, Millis::MAX);
        }
    }

    /// Notes that a call ran for only `took`. Until then it waited for the user, who may have been saving files.
    pub fn after_call(log: &Log, id: &str, took: Millis) {
        if log.companion(UNSEEN).exists()
            && let Ok(mut file) = files::open_for_append(&log.companion(BEGUN))
        {
            let _ = files::append_line(&mut file, format!("{} {id}", clock::now() - took - REPORTING_DELAY).as_bytes());
        }
    }

    /// What `after_call` has noted, by the calls' ids.
    pub(super) fn real_starts(log: &Log) -> HashMap<String, Millis> {
        let text = fs::read_to_string(log.companion(BEGUN)).unwrap_or_default();
        let notes = text.lines().filter_map(|line| line.split_once(' '));
        notes.filter_map(|(at, id)| Some((id.to_owned(), at.parse().ok()?))).collect()
    }

    pub(super) fn load(log: &Log) -> Self {
        let mut baseline = Self::default();
        for line in fs::read(log.companion(NOTES)).unwrap_or_default().split(|&byte| byte == b'\n') {
            match serde_json::from_slice(line) {
                Ok(Note::Look(look)) => baseline.looks.push(look),
                Ok(Note::Version(version)) => baseline.versions.entry(version.name.clone()).or_default().push(version),
                Err(_) => {}
            }
        }
        baseline
    }

    /// Whether the tree was looked at for the call that began at `call_start`, or for one that began along with it.
    pub(super) fn has_look_for(&self, call_start: Millis, before: Millis) -> bool {
        self.looks.iter().any(|look| (call_start - MAX_WAIT..=before).contains(&look.at))
    }

    fn look(&self, project: &Project, log: &Log, began: Millis) -> Option<()> {
        let reflog_length = git::reflog::length(&project.root);
        let checkouts = git::status(&project.root, Untracked::ByFolder)?;
        let (head, stashes) = (checkouts[0].head.clone(), checkouts[0].stashes);
        let mut changed: Vec<String> = checkouts.into_iter().flat_map(|own| own.dirty).map(|file| file.name).collect();
        // The agent may have committed somebody else's changes, which git then no longer lists.
        if let (Some(last), Some(head)) = (self.looks.last().and_then(|last| last.head.as_ref()), &head)
            && last != head
        {
            let listing = git::run(&project.root, &["diff-tree", "-r", "-z", "--name-only", last, head]).ok()?;
            changed.extend(listing.split_terminator('\0').map(str::to_owned));
        }
        let (names, unlisted) = within_limits(&project.root, changed);
        let look = Look { at: began, head, reflog_length, stashes, unlisted };
        self.add(project, log, names, Some(look), began + MAX_WAIT - CLOCK_TICK).ok()
    }

    /// Notes those of the files that have changed. The call may have begun at `late_from`.
    fn add(
        &self,
        project: &Project,
        log: &Log,
        names: Vec<String>,
        look: Option<Look>,
        late_from: Millis,
    ) -> io::Result<()> {
        let mut file = files::open_for_append(&log.companion(NOTES))?;
        let mut budget = if file.metadata()?.len() < MAX_NOTES_BYTES { MAX_HASHED_BYTES } else { 0 };
        let is_noted = |now: &Version| {
            self.versions.get(&now.name).and_then(|all| all.last()).is_some_and(|last| last.stamp == now.stamp)
        };
        let mut versions: Vec<Version> =
            names.iter().filter_map(|name| Version::now(&project.root, name)).filter(|now| !is_noted(now)).collect();
        // What was changed last is what people are working on.
        versions.sort_by_key(|version| std::cmp::Reverse(version.times.changed));
        for version in &mut versions {
            if let Some(left) = version.stamp.and_then(|[_, length, _]| budget.checked_sub(length)) {
                budget = left;
                version.content =
                    Changes::text_on_disk(&project.root, &version.name).ok().map(|text| Hashes::of(&text));
            }
            let is_unchanged =
                || Version::now(&project.root, &version.name).is_some_and(|now| now.stamp == version.stamp);
            version.is_late =
                clock::now() >= late_from && (version.times.latest_change() >= late_from || !is_unchanged());
        }
        let notes = versions.into_iter().map(Note::Version).chain(look.map(Note::Look));
        let lines: Vec<Vec<u8>> = notes.map(|note| serde_json::to_vec(&note)).collect::<Result<_, _>>()?;
        files::append_line(&mut file, &lines.join(&b'\n'))
    }
}

/// Looks in a forked process, and waits for it, or for a look that a parallel call has begun.
fn look_and_wait(project: &Project, log: &Log) {
    let (busy, began) = (log.companion(BUSY), clock::now());
    if let Ok(lock) = File::create_new(&busy)
        && lock.lock().is_ok()
    {
        twiceshy_system::detach::in_background(|| {
            if Baseline::load(log).look(project, log, began).is_some() && clock::now() - began <= MAX_WAIT {
                let _ = fs::remove_file(&busy);
            }
            // The call goes on now, and does not wait for this process to end.
            let _ = lock.unlock();
        });
    }
    let Ok(lock) = File::open(&busy) else { return };
    let left = files::modified(&busy).map_or(0, |since| (since + MAX_WAIT + CLOCK_TICK - clock::now()).min(MAX_WAIT));
    if left > 0 {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(lock.lock_shared()));
        let _ = receiver.recv_timeout(Duration::from_millis(left as u64));
    }
}

/// The files among these files and folders, and the prefixes of those that are too many.
fn within_limits(root: &Path, changed: Vec<String>) -> (Vec<String>, Vec<String>) {
    let (mut names, mut unlisted) = (Vec::new(), Vec::new());
    for name in changed {
        if names.len() + unlisted.len() >= MAX_FILES {
            unlisted.push(String::new());
            break;
        }
        if !name.ends_with('/') {
            names.push(name);
        } else if let Some(inside) = files_under(root, &name) {
            names.extend(inside);
        } else {
            unlisted.push(name);
        }
    }
    (names, unlisted)
}

/// `None` if the folder holds too much.
fn files_under(root: &Path, folder: &str) -> Option<Vec<String>> {
    let (mut names, mut pending, mut seen) = (Vec::new(), vec![folder.to_owned()], 0);
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(root.join(&folder)).ok()?.flatten() {
            seen += 1;
            if seen > MAX_FILES_IN_A_FOLDER {
                return None;
            }
            let name = format!("{folder}{}", entry.file_name().to_string_lossy());
            if entry.file_type().ok()?.is_dir() { pending.push(name + "/") } else { names.push(name) }
        }
    }
    Some(names)
}
