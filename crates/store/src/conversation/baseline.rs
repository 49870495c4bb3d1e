//! The working tree at the start of a turn, so that its end is judged on the turn's own changes.
//!
//! Uncommitted files are remembered by a hash of each line, never by their text, which may hold secrets.

use std::collections::HashMap;
use std::fs;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use twiceshy_core::effect::Change;
use twiceshy_core::text::clip;
use twiceshy_core::verdict::Finding;
use twiceshy_judge::FileState;

use crate::log::Log;
use crate::{Project, files, git};

/// Uncommitted text past this much is not remembered, and those files are not judged.
const MAX_HASHED_BYTES: usize = 8 << 20;

#[derive(Serialize, Deserialize)]
pub struct Baseline {
    head: Option<String>,
    dirty: HashMap<String, Dirty>,
}

/// A file that had uncommitted changes when the turn began.
#[derive(Serialize, Deserialize)]
struct Dirty {
    stamp: Option<[u64; 3]>,
    /// A hash of each line. `None` if the file is not text, or came after `MAX_HASHED_BYTES`.
    lines: Option<Vec<u32>>,
}

/// A baseline that is being taken. It holds a lock, and a call that could change the tree waits for that lock.
pub struct Pending<'a> {
    log: &'a Log,
    _lock: fs::File,
}

const EXTENSION: &str = "baseline";
const PENDING: &str = "baseline-pending";

impl Pending<'_> {
    pub fn finish(self, project: &Project) -> std::io::Result<()> {
        let tree = git::Status::start(project).and_then(git::Status::finish);
        let saved = tree.map_or(Ok(()), |tree| Baseline::save(project, self.log, tree));
        fs::remove_file(self.log.companion(PENDING)).and(saved)
    }
}

impl Baseline {
    /// Deletes the old baseline, which would blame this turn for earlier ones, and begins a new one if it `is_wanted`.
    pub fn begin(log: &Log, is_wanted: bool) -> Option<Pending<'_>> {
        let _ = fs::remove_file(log.companion(EXTENSION));
        if !is_wanted {
            return None;
        }
        let lock = files::open_for_append(&log.companion(PENDING)).ok()?;
        // If the last prompt's baseline is still being taken, it will do for this prompt too.
        lock.try_lock().ok()?;
        Some(Pending { log, _lock: lock })
    }

    /// Waits until no baseline is being taken.
    pub fn wait(log: &Log) {
        let _ = fs::File::open(log.companion(PENDING)).and_then(|lock| lock.lock_shared());
    }

    fn save(project: &Project, log: &Log, tree: git::Tree) -> std::io::Result<()> {
        let mut budget = MAX_HASHED_BYTES;
        let describe = |name: String| {
            let path = project.root.join(&name);
            let mut lines = None;
            if budget > 0
                && let FileState::Text(text) = files::read_state(&path)
            {
                budget = budget.saturating_sub(text.len());
                lines = Some(text.lines().map(line_hash).collect());
            }
            (name, Dirty { stamp: files::stamp_at(&path), lines })
        };
        let baseline = Self { head: tree.head, dirty: tree.dirty.into_iter().map(describe).collect() };
        files::replace_cache(&log.companion(EXTENSION), &serde_json::to_vec(&baseline)?)
    }

    pub fn load(log: &Log) -> Option<Self> {
        Self::wait(log);
        serde_json::from_slice(&fs::read(log.companion(EXTENSION)).ok()?).ok()
    }

    /// Files that the turn changed. After a pull or a checkout, only what is uncommitted can be the agent's.
    pub fn changes(&self, project: &Project, head_moved: bool) -> Result<Vec<Change>> {
        let base = if head_moved { git::commit(&project.root, "HEAD") } else { self.head.clone() };
        let touched = |name: &str| {
            let Some(dirty) = self.dirty.get(name) else { return true };
            dirty.lines.is_some() && dirty.stamp != files::stamp_at(&project.root.join(name))
        };
        git::changes(&project.root, base.as_deref(), git::Side::WorkingTree, touched)
    }

    pub fn was_dirty(&self, path: &str) -> bool {
        self.dirty.contains_key(path)
    }

    /// Whether the line of `finding` stood in the file, as often as now, before the turn began.
    pub fn had(&self, project: &Project, finding: &Finding) -> bool {
        let (Some(path), Some(place)) = (&finding.path, &finding.place) else { return false };
        let Some(lines) = self.dirty.get(path).and_then(|dirty| dirty.lines.as_ref()) else { return false };
        let FileState::Text(now) = files::read_state(&project.root.join(path)) else { return false };
        let hash = line_hash(&place.source);
        let times_before = lines.iter().filter(|&&line| line == hash).count();
        let times_now = now.lines().filter(|line| line_hash(line) == hash).count();
        times_before >= times_now
    }
}

/// The hash ignores spaces, quotes and semicolons, which a formatter may change.
fn line_hash(line: &str) -> u32 {
    let words: Vec<u8> =
        clip(line, 400).bytes().filter(|byte| !byte.is_ascii_whitespace() && !b"'\";".contains(byte)).collect();
    xxhash_rust::xxh3::xxh3_64(&words) as u32
}
