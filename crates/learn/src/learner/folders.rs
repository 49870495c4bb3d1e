//! Tells which project a transcript belongs to, without reading all of it.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use twiceshy_agents::transcript;
use twiceshy_core::record::Entry;
use twiceshy_core::{Millis, Mode};
use twiceshy_store::{Home, Project, files};

/// Most clients name the folder in one of the first lines.
const START_BYTES: u64 = 256 << 10;

/// Whether the file is a database, which holds the conversations of any number of projects.
pub fn is_shared(path: &Path) -> bool {
    transcript::write_ahead_log(path).is_some()
}

/// Those of `paths` whose conversation took place in `project`.
pub fn transcripts_of(project: &Project, paths: &[PathBuf]) -> Vec<PathBuf> {
    let mut known = HashMap::<PathBuf, [bool; 2]>::new();
    let is_here = |path: &&PathBuf| {
        let Some(folder) = folder_of(path) else { return path.starts_with(project.root.join(".specstory")) };
        let was_here = |folder: &Path, at| Project::find_as_of(&project.home, folder, at).id == project.id;
        // The time matters only for a folder that has held two projects.
        match *known.entry(folder.clone()).or_insert_with(|| [Some(0), None].map(|at| was_here(&folder, at))) {
            [at_first, today] if at_first == today => today,
            _ => was_here(&folder, files::modified(path)),
        }
    };
    paths.iter().filter(|path| !is_shared(path)).filter(is_here).cloned().collect()
}

/// The project of a conversation that took place in `cwd`. Its checkout is recorded, so that a second clone that the
/// same pass comes upon is known for one.
pub(super) fn project_of(home: &Home, cwd: &Path, at: Option<Millis>, mode: Mode) -> Project {
    let project = Project::find_as_of(home, cwd, at);
    if mode == Mode::Apply && project.is_git() { project.settled() } else { project }
}

fn folder_of(path: &Path) -> Option<PathBuf> {
    let named_in = |line: String| {
        let value = line.split_once("\"cwd\":")?.1;
        serde_json::Deserializer::from_str(value).into_iter::<PathBuf>().next()?.ok()
    };
    let start = BufReader::new(File::open(path).ok()?.take(START_BYTES));
    let folder = start.lines().map_while(Result::ok).find_map(named_in).or_else(|| {
        transcript::tail(path).into_iter().find_map(|record| match record.entry {
            Entry::Call { cwd, .. } => Some(cwd),
            _ => None,
        })
    });
    folder.filter(|folder| folder.is_absolute())
}
