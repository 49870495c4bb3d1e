//! A file at one moment. Its text is remembered by hashes only, because it may hold secrets.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use twiceshy_core::Millis;
use twiceshy_core::text::clip;
use xxhash_rust::xxh3::xxh3_64;

use crate::clock;
use crate::files::{self, Times};

/// Lines that agree in this many characters at their start may be the same line, reworded.
const OPENING_BYTES: usize = 8;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Version {
    /// Its path in the project.
    pub name: String,
    /// `None` if the file does not exist.
    pub stamp: Option<[u64; 3]>,
    /// For a file that does not exist, those of the nearest folder, which changed when the file went or later.
    pub times: Times,
    /// `None` if the file is not text, or has not been read.
    pub content: Option<Hashes>,
    /// When it was seen.
    pub at: Millis,
    /// It was noted only after the call had begun, so nothing is known of the file before that call.
    pub is_late: bool,
}

impl Version {
    /// Without its content.
    pub(super) fn now(root: &Path, name: &str) -> Option<Self> {
        let path = root.join(name);
        let (found, metadata) = path.ancestors().find_map(|own| Some((own, fs::symlink_metadata(own).ok()?)))?;
        let stamp = (found == path).then(|| files::stamp(&metadata));
        Some(Self {
            name: name.to_owned(),
            stamp,
            times: Times::of(&metadata),
            content: None,
            at: clock::now(),
            is_late: false,
        })
    }

    /// Whether both are known to have the same text, or neither exists.
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        let whole = |version: &Self| version.content.as_ref().map(|hashes| hashes.whole);
        self.stamp == other.stamp || whole(self).is_some() && whole(self) == whole(other)
    }

    /// How many of its lines have this hash, in the bits of `mask`. `None` if that is not known.
    pub(super) fn count(&self, line: u64, mask: u64) -> Option<usize> {
        let Some(hashes) = &self.content else { return self.stamp.is_none().then_some(0) };
        let lines = &hashes.lines;
        Some(
            lines.partition_point(|own| own & mask <= line & mask)
                - lines.partition_point(|own| own & mask < line & mask),
        )
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Hashes {
    pub whole: u64,
    /// Sorted.
    pub lines: Vec<u64>,
}

/// The bits of a line's hash that stand for its opening.
pub(super) const OPENING: u64 = 0xffff << 32;
pub(super) const WHOLE_LINE: u64 = u64::MAX;

impl Hashes {
    pub(super) fn of(text: &str) -> Self {
        let mut lines: Vec<u64> = text.lines().filter(|line| !line.trim().is_empty()).map(line_hash).collect();
        lines.sort_unstable();
        Self { whole: xxh3_64(text.as_bytes()), lines }
    }
}

/// The hash ignores spaces, quotes and semicolons, which a formatter may change.
pub(super) fn line_hash(line: &str) -> u64 {
    let words: Vec<u8> =
        clip(line, 400).bytes().filter(|byte| !byte.is_ascii_whitespace() && !b"'\";".contains(byte)).collect();
    xxh3_64(&words[..words.len().min(OPENING_BYTES)]) & OPENING | xxh3_64(&words) & u64::from(u32::MAX)
}
