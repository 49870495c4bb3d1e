//! The project's own files, as if the agent had written them.

use std::path::Path;

use twiceshy_core::rule::{Example, Matcher};
use twiceshy_store::files;

use super::entry::Entry;

const MAX_PATHS: usize = 5000;
/// Reading and parsing a file is much slower than matching its name, and the user is waiting.
const MAX_FILES_READ: usize = 200;
const MAX_FILE_BYTES: u64 = 32 << 10;
const MAX_FOUND: usize = 20;

/// Changes to the files that the entry would stop.
pub(super) fn probes(entry: &Entry, root: &Path, names: &[String]) -> Vec<Example> {
    // The sample is spread evenly, so that it reaches every part of the project.
    let sample = |most: usize| names.iter().step_by(names.len().div_ceil(most).max(1));
    let written = |name: &String| {
        let path = root.join(name);
        path.symlink_metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_FILE_BYTES)?;
        Some(Example::file(name, &files::read_text(&path).ok()?))
    };
    let edited = |name: &String| Example::edit(name, "");
    let read = |name: &String| Example { read: Some(name.clone()), ..Example::default() };
    let probes: Box<dyn Iterator<Item = Example>> = match entry.matcher {
        Matcher::Path(_) => Box::new(sample(MAX_PATHS).map(edited)),
        Matcher::Read(_) => Box::new(sample(MAX_PATHS).map(read)),
        _ if entry.is_a_pattern() => Box::new(sample(MAX_FILES_READ).filter_map(written)),
        _ => return Vec::new(),
    };
    probes.filter(|probe| entry.stops(probe)).take(MAX_FOUND).collect()
}
