//! The lines that a turn wrote, for a second model to review. Nothing is noted unless the user has set one up.
//!
//! Before a call whose new text is known, the file and the lines that the call changes are noted. What scripts changed
//! is known from `turn_changes`.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use twiceshy_core::effect::{Change, Content};
use twiceshy_core::text::digest;
use twiceshy_judge::{Skip, World};

use super::version::line_hash;
use crate::git::{self, ChangedFile, Changes};
use crate::log::Log;
use crate::revised::{Means, Revised, Texts, Withheld, redact_lines};
use crate::secret_files::is_secret_file;
use crate::secrets::reads_like_env;
use crate::{Disk, files};

const EXTENSION: &str = "edits";
/// Once the notes are this large, no more texts are kept.
const MAX_NOTES_BYTES: usize = 4 << 20;
/// Of the files that a turn's scripts changed, at most this many are read.
const MAX_SCRIPTED_FILES: usize = 200;

#[derive(Default, Serialize, Deserialize)]
struct Note {
    path: PathBuf,
    name: String,
    /// Only a file's first note has this.
    start: Option<Start>,
    /// Hashes of lines.
    added: HashSet<u64>,
    removed: HashSet<u64>,
    is_by_subagent: bool,
    #[serde(default)]
    means: Means,
    /// A digest of the text that the file had when a call deleted or moved it.
    #[serde(default)]
    last_text: Option<String>,
}

#[derive(Serialize, Deserialize)]
enum Start {
    Missing,
    Text(String),
    /// It reads like a file of secrets, whatever its name.
    Secret,
    NotKept,
}

pub fn clear(log: &Log) {
    // Most turns leave none.
    let _ = fs::remove_file(log.companion(EXTENSION));
}

/// Notes the changes that a call is about to make in the project.
pub fn before_call(log: &Log, changes: &[Change], is_by_subagent: bool, world: &dyn World) -> io::Result<()> {
    for Change { path, content, span } in changes {
        let path = &world.as_listed(path);
        let Some(name) = world.relative(path).filter(|_| !world.is_folder(path)) else { continue };
        let text = if is_secret_file(&name) { Err(Skip::Unreadable) } else { text_of(path) };
        let before = text.as_ref().ok().and_then(Option::as_deref).unwrap_or_default();
        let Some(after) = foreseen(before, content) else { continue };
        let mut note = Note { path: path.clone(), name, is_by_subagent, ..Note::default() };
        match content {
            Content::Deleted => note.last_text = (!before.is_empty()).then(|| digest(&redact_lines(before))),
            _ => note.means = if span.is_some() { Means::Command } else { Means::Tool },
        }
        if text.is_ok() {
            let (before, after) = (redact_lines(before), redact_lines(&after));
            (note.added, note.removed) = (surplus(&after, &before), surplus(&before, &after));
        }
        let notes = fs::read(log.companion(EXTENSION)).unwrap_or_default();
        let opening = format!(r#"{{"path":{}"#, serde_json::to_string(path)?);
        if memchr::memmem::find(&notes, opening.as_bytes()).is_none() {
            note.start = Some(match text {
                Ok(None) => Start::Missing,
                Ok(Some(text)) if reads_like_env(&text) => Start::Secret,
                Ok(Some(text)) if notes.len() < MAX_NOTES_BYTES => Start::Text(redact_lines(&text)),
                _ => Start::NotKept,
            });
        }
        files::append_line(&mut files::open_for_append(&log.companion(EXTENSION))?, &serde_json::to_vec(&note)?)?;
    }
    Ok(())
}

/// `None` if the file does not exist.
fn text_of(path: &Path) -> Result<Option<String>, Skip> {
    if path.symlink_metadata().is_err() {
        return Ok(None);
    }
    Changes::text_on_disk(Path::new(""), &path.to_string_lossy()).map(Some)
}

/// The text after the change, near enough to tell which lines are the call's.
fn foreseen(before: &str, content: &Content) -> Option<String> {
    match content {
        Content::Replaced(text) | Content::Between { after: text, .. } => Some(text.clone()),
        Content::Appended(text) => Some(format!("{before}{text}")),
        Content::Edited(edits) => Some(edits.iter().fold(before.to_owned(), |text, edit| {
            if edit.old.is_empty() || !text.contains(&edit.old) {
                // Some clients find the place more loosely than this does.
                return format!("{text}\n{}", edit.new);
            }
            text.replacen(&edit.old, &edit.new, if edit.all { usize::MAX } else { 1 })
        })),
        // A notebook holds each line of a cell as a JSON string, with a comma and a line break unless it is the last.
        Content::Cell { source, .. } => {
            let stored = |line: &str| serde_json::Value::from(line).to_string();
            let lines: Vec<String> = source.split_inclusive('\n').map(stored).collect();
            Some(format!("{before}\n{}", lines.join(",\n")))
        }
        Content::Deleted => Some(String::new()),
        Content::Scripted { .. } | Content::Unknown => None,
    }
}

/// The hashes of the lines that `text` has more often than `other`.
fn surplus(text: &str, other: &str) -> HashSet<u64> {
    let mut counts: BTreeMap<u64, isize> = BTreeMap::new();
    for (side, step) in [(text, 1), (other, -1)] {
        side.lines().for_each(|line| *counts.entry(line_hash(line)).or_default() += step);
    }
    counts.into_iter().filter(|(_, count)| *count > 0).map(|(hash, _)| hash).collect()
}

/// Each file's notes as one.
fn load(log: &Log) -> BTreeMap<PathBuf, Note> {
    let mut merged: BTreeMap<PathBuf, Note> = BTreeMap::new();
    let bytes = fs::read(log.companion(EXTENSION)).unwrap_or_default();
    for note in bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Note>(line).ok()) {
        let Some(known) = merged.get_mut(&note.path) else {
            merged.insert(note.path.clone(), note);
            continue;
        };
        known.absorb(note);
    }
    merged
}

/// The files that the turn's calls have changed, as they are now, whether or not they have been committed.
pub fn of_this_turn(log: &Log, disk: &Disk) -> Vec<Revised> {
    let (mut notes, mut revised) = (load(log), Vec::new());
    let turn = disk.turn_changes();
    let mut moves = follow_moves(&mut notes, turn.map_or(&[], |turn| &turn.changes.files), disk.root());
    let sources: HashSet<String> = moves.values().cloned().collect();
    if let Some(turn) = turn {
        for (number, name) in turn.files_of_the_agent().enumerate() {
            let path = disk.root().join(name);
            if sources.contains(name) && !path.exists() {
                continue;
            }
            let note = notes.remove(&path).unwrap_or_default();
            let file = Revised::new(name, path, || {
                let is_read = number < MAX_SCRIPTED_FILES || note.means != Means::Unseen;
                let texts = if is_read { turn.texts(name) } else { Err(Skip::OutOfTime) };
                Ok(note.claim(texts?.redacted()))
            });
            revised.push(Revised { is_by_subagent: note.is_by_subagent, means: note.means, ..file });
        }
    }
    for (path, mut note) in notes {
        let is_secret = matches!(note.start, Some(Start::Secret));
        let before = match note.start.take() {
            Some(Start::Missing) => Ok(None),
            Some(Start::Text(text)) => Ok(Some(text)),
            Some(Start::NotKept | Start::Secret) | None => Err(Skip::TooLarge),
        };
        let file = Revised::new(&note.name, path.clone(), || {
            let (after, before) = (text_of(&path)?.as_deref().map(redact_lines), before?);
            let every_line = |side: &Option<String>| (0..side.as_deref().unwrap_or_default().lines().count()).collect();
            let (foreign_before, foreign_after) = (every_line(&before), every_line(&after));
            Ok(note.claim(Texts { before, after, foreign_before, foreign_after }))
        });
        let texts = if is_secret { Err(Withheld::Secret) } else { file.texts };
        revised.push(Revised { is_by_subagent: note.is_by_subagent, means: note.means, texts, ..file });
    }
    follow_folders(&mut revised, &mut moves, disk.root());
    revised.iter_mut().for_each(|file| file.moved_from = moves.remove(&file.name));
    for (name, source) in moves {
        let file = Revised::new(&name, disk.root().join(&name), || Ok(Texts::default()));
        revised.push(Revised { moved_from: Some(source), ..file });
    }
    withhold_ignored(disk.root(), &mut revised);
    revised.sort_by_key(|file| file.means);
    revised
}

/// Returns the old name of each file that was moved, by its new one. The notes move with it.
fn follow_moves(notes: &mut BTreeMap<PathBuf, Note>, changed: &[ChangedFile], root: &Path) -> BTreeMap<String, String> {
    let renamed = changed.iter().filter_map(|file| Some((file.name.clone(), file.renamed_from.clone()?)));
    let mut moves: BTreeMap<String, String> = renamed.collect();
    let gone = notes.values().filter(|note| !note.path.exists());
    let mut gone: HashMap<&String, &String> =
        gone.filter_map(|note| Some((note.last_text.as_ref()?, &note.name))).collect();
    // Git cannot pair a file that it never had, and may not pair one that was edited too.
    if !gone.is_empty() {
        let noted = notes.values().filter(|note| note.path.exists()).filter_map(|note| match &note.start {
            Some(Start::Text(text)) => Some((&note.name, digest(text))),
            _ => None,
        });
        let new = changed.iter().filter(|file| file.before.is_none()).take(MAX_SCRIPTED_FILES);
        let new =
            new.filter_map(|file| Some((&file.name, digest(&redact_lines(&text_of(&root.join(&file.name)).ok()??)))));
        moves.extend(noted.chain(new).filter_map(|(name, text)| Some((name.clone(), gone.remove(&text)?.clone()))));
    }
    for (name, source) in &moves {
        let (path, old_path) = (root.join(name), root.join(source));
        let Some(mut note) = (!old_path.exists()).then(|| notes.remove(&old_path)).flatten() else { continue };
        if let Some(later) = notes.remove(&path) {
            note.absorb(later);
        }
        // A file of secrets has no noted text, and stays as secret as it was.
        let name = if is_secret_file(source) { source } else { name };
        notes.insert(path.clone(), Note { path, name: name.clone(), ..note });
    }
    moves
}

/// A file whose folder was moved keeps its times, so only its old place is among the turn's changes.
fn follow_folders(revised: &mut Vec<Revised>, moves: &mut BTreeMap<String, String>, root: &Path) {
    let last_part = |name: &str| name.rsplit('/').next().unwrap_or(name).to_owned();
    let namesakes = LazyCell::new(|| {
        let mut namesakes = HashMap::<String, Vec<String>>::new();
        git::files(root).into_iter().for_each(|name| namesakes.entry(last_part(&name)).or_default().push(name));
        namesakes
    });
    revised.retain(|file| {
        let Ok(Texts { before: Some(before), after: None, .. }) = &file.texts else { return true };
        let has_its_text = |name: &&String| {
            !moves.contains_key(*name)
                && text_of(&root.join(name)).is_ok_and(|text| text.is_some_and(|text| redact_lines(&text) == *before))
        };
        let Some(name) = namesakes.get(&last_part(&file.name)).into_iter().flatten().find(has_its_text) else {
            return true;
        };
        moves.insert(name.clone(), file.name.clone());
        false
    });
}

impl Note {
    fn absorb(&mut self, later: Self) {
        self.added.extend(later.added);
        self.removed.extend(later.removed);
        self.is_by_subagent &= later.is_by_subagent;
        self.means = self.means.min(later.means);
        self.last_text = later.last_text;
    }

    /// The lines that were noted are the turn's own.
    fn claim(&self, mut texts: Texts) -> Texts {
        let sides = [
            (&texts.before, &self.removed, &mut texts.foreign_before),
            (&texts.after, &self.added, &mut texts.foreign_after),
        ];
        for (text, own, foreign) in sides {
            let lines = text.as_deref().unwrap_or_default().lines().enumerate();
            lines.filter(|(_, line)| own.contains(&line_hash(line))).for_each(|(at, _)| _ = foreign.remove(&at));
        }
        texts
    }
}

/// People keep their local settings, with the passwords in them, out of git.
fn withhold_ignored(root: &Path, revised: &mut [Revised]) {
    let names = revised.iter().filter(|file| file.texts.is_ok()).map(|file| file.name.as_str());
    // With the index, git refuses to answer if one of the files is in a submodule.
    let arguments: Vec<&str> = ["check-ignore", "--no-index", "--"].into_iter().chain(names).collect();
    // Git fails if it ignores none of them.
    let Some(Ok(ignored)) = (arguments.len() > 3).then(|| git::run(root, &arguments)) else { return };
    let ignored: HashSet<&str> = ignored.lines().collect();
    for file in revised.iter_mut().filter(|file| ignored.contains(file.name.as_str())) {
        file.texts = Err(Withheld::Ignored);
    }
}
