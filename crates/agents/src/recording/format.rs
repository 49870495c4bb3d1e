//! How an agent describes its transcripts.

use std::path::Path;

use super::recorder::Recorder;

/// An agent's transcripts come as files with one JSON value a line, in a database, or in both ways.
pub trait TranscriptFormat: Sync {
    /// Whether a file that starts with this line is this agent's.
    fn recognises(&self, _first_line: &FirstLine) -> bool {
        false
    }

    /// Records what the line says. Returns false for a line that is broken.
    fn read_line(&self, _recorder: &mut Recorder, _line: &[u8]) -> bool {
        false
    }

    /// Whether the file holds no words of a person, as its path alone shows.
    fn is_skipped_file(&self, _path: &Path) -> bool {
        false
    }

    /// The folder in which the conversation took place, for a format whose lines do not say.
    fn cwd_of(&self, _path: &Path) -> Option<String> {
        None
    }

    /// One file may hold several of these. Of those with the same table of messages, the first that fits is read.
    fn databases(&self) -> &'static [DatabaseFormat] {
        &[]
    }
}

/// The parts of a file's first line that tell the formats apart.
#[derive(Default)]
pub struct FirstLine {
    /// The value of the key `type`, or empty if the line has none.
    pub(crate) kind: String,
    /// The keys before `type`, which are all of them if the line has no `type`.
    pub(crate) keys: Vec<String>,
}

impl FirstLine {
    pub(crate) fn has_no_type_but_keys(&self, wanted: &[&str]) -> bool {
        self.kind.is_empty() && wanted.iter().all(|wanted| self.keys.iter().any(|key| key == wanted))
    }
}

/// Transcripts in a client's SQLite file.
pub struct DatabaseFormat {
    pub(crate) file_name: &'static str,
    /// The tables by which the database is recognised. The first is the table of messages.
    pub(crate) tables: &'static [&'static str],
    pub(crate) version_query: &'static str,
    /// A database with a later schema is refused.
    pub(crate) newest_version: i64,
    /// Selects the rows whose `rowid` is above `?1` and at most `?2`, with each conversation's rows together.
    pub(crate) rows_query: &'static str,
    /// Records what the row says. Returns false for a row that is broken.
    pub(crate) read_row: fn(&mut Recorder, &rusqlite::Row) -> rusqlite::Result<bool>,
}
