//! Folding copies what the hooks have logged since last time into the history.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Result, bail};
use twiceshy_core::Error;
use twiceshy_core::event::Agent;
use twiceshy_core::record::Entry;

use super::database::History;
use super::events::{Cursor, SessionName};
use crate::{Home, InProject, Project, files, log};

impl History {
    /// Folds the logs of every project.
    pub fn fold_logs(&self, home: &Home) -> Result<()> {
        home.projects().iter().try_for_each(|project| self.fold_project(project))
    }

    pub fn fold_project(&self, project: &Project) -> Result<()> {
        for path in files::entries(&project.path(InProject::Logs)) {
            if path.extension().is_none_or(|extension| extension != "jsonl") {
                continue;
            }
            let Ok(metadata) = fs::metadata(&path) else { continue };
            if self.cursor(&path)?.stamp != Cursor::stamp_of(&metadata) {
                self.atomically(|| self.fold_log(project, &path, &metadata))?;
            }
        }
        Ok(())
    }

    /// A log's cursor keeps the conversation's id as its `state`, since only the log's first line has that id.
    fn fold_log(&self, project: &Project, path: &Path, metadata: &fs::Metadata) -> Result<()> {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let Some((agent, session_in_name)) = stem.split_once('.') else { return Ok(()) };
        if agent.parse::<Agent>().is_err() {
            return Ok(());
        }
        let mut cursor = self.cursor(path)?;
        let was_cut_short = cursor.offset > metadata.len();
        if was_cut_short {
            cursor.offset = 0;
            self.forget_source(path)?;
        }
        let bytes = whole_lines_from(path, cursor.offset)?;

        let mut project = project.clone();
        let mut records = Vec::new();
        for record in log::parse(&bytes) {
            match record.entry {
                Entry::Header { version, .. } if version > log::VERSION => {
                    let cause =
                        format!("{} has log format {version}, which is newer than this twiceshy", path.display());
                    bail!(Error::too_new(cause));
                }
                Entry::Header { session, root, .. } => (cursor.state, project.root) = (session, root),
                _ => records.push(record),
            }
        }
        let name = if cursor.state.is_empty() { session_in_name } else { &cursor.state };
        if !records.is_empty() {
            self.add_chunk(&SessionName { agent, name, project: &project }, path, &records, &bytes)?;
        }
        cursor.offset += bytes.len() as u64;
        cursor.stamp = Cursor::stamp_of(metadata);
        self.set_cursor(path, &cursor)
    }
}

/// A last line without its line end is left for next time, since a hook may still be writing it.
fn whole_lines_from(path: &Path, offset: u64) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(offset))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    bytes.truncate(memchr::memrchr(b'\n', &bytes).map_or(0, |end| end + 1));
    Ok(bytes)
}
