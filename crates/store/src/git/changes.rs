//! A list of changed files, whose texts are read only when the judge asks for them.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use twiceshy_core::rule::FileOp;
use twiceshy_core::{markdown, text};
use twiceshy_judge::{Diff, DiffFile, MAX_FILE_BYTES, Skip};
use xxhash_rust::xxh3::xxh3_64;

use super::Blobs;

pub struct Changes {
    root: PathBuf,
    pub(crate) files: Vec<ChangedFile>,
    /// Files that are left out altogether, and why.
    pub left_out: Vec<(String, Skip)>,
    /// The reader of the checkout with this prefix. A checkout's files stand together, so one reader is enough.
    blobs: RefCell<Option<(String, Blobs)>>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct ChangedFile {
    /// Its path in the project.
    pub name: String,
    /// The prefix of the checkout that it belongs to.
    pub checkout: String,
    /// The id of its old content. `None` if it is new.
    pub before: Option<String>,
    pub after: After,
    pub renamed_from: Option<String>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum After {
    Deleted,
    WorkingTree,
    Object(String),
    NotText(Skip),
}

impl Changes {
    /// Git sees a file that was moved, and not yet added, as a deleted file and a new one. This pairs them.
    pub(crate) fn new(root: &Path, files: Vec<ChangedFile>) -> Self {
        let mut changes = Self { root: root.to_owned(), files, left_out: Vec::new(), blobs: RefCell::new(None) };
        for (new, old) in changes.moves() {
            changes.files[new].renamed_from = Some(changes.files[old].name.clone());
            changes.files[new].before = changes.files[old].before.clone();
        }
        changes
    }

    pub fn count(&self) -> usize {
        self.files.len() + self.left_out.len()
    }

    /// Each new file that has the text or the name of a deleted one, with that file.
    fn moves(&self) -> Vec<(usize, usize)> {
        let renamed: HashSet<&String> = self.files.iter().filter_map(|file| file.renamed_from.as_ref()).collect();
        let numbered = || self.files.iter().enumerate();
        let new: Vec<_> = numbered().filter(|(_, file)| file.before.is_none()).collect();
        if new.is_empty() {
            return Vec::new();
        }
        let (mut by_text, mut by_name) = (HashMap::new(), HashMap::new());
        for (number, file) in numbered().filter(|(_, file)| file.after == After::Deleted) {
            if let (false, Ok(text)) = (renamed.contains(&file.name), self.text_before(file)) {
                by_text.insert((&file.checkout, xxh3_64(text.as_bytes())), number);
                by_name.insert((&file.checkout, Path::new(&file.name).file_name()), number);
            }
        }
        if by_name.is_empty() {
            return Vec::new();
        }
        let mut taken = HashSet::new();
        let mut source_of = |file: &ChangedFile| {
            let digest = xxh3_64(self.text_after(file).ok()?.as_bytes());
            let same_name = by_name.get(&(&file.checkout, Path::new(&file.name).file_name()));
            let sources = by_text.get(&(&file.checkout, digest)).into_iter().chain(same_name);
            sources.copied().find(|&old| taken.insert(old))
        };
        new.into_iter().filter_map(|(number, file)| Some((number, source_of(file)?))).collect()
    }

    pub(crate) fn text_before(&self, file: &ChangedFile) -> Result<String, Skip> {
        file.before.as_ref().map_or(Ok(String::new()), |id| as_text(&file.name, &self.object(file, id)?))
    }

    pub(crate) fn text_after(&self, file: &ChangedFile) -> Result<String, Skip> {
        match &file.after {
            After::Deleted => Ok(String::new()),
            After::WorkingTree => Self::text_on_disk(&self.root, &file.name),
            After::Object(id) => as_text(&file.name, &self.object(file, id)?),
            After::NotText(skip) => Err(*skip),
        }
    }

    pub(crate) fn text_on_disk(root: &Path, name: &str) -> Result<String, Skip> {
        let path = root.join(name);
        match fs::symlink_metadata(&path) {
            Ok(metadata) if metadata.is_symlink() => Err(Skip::Link),
            Ok(metadata) if metadata.len() > MAX_FILE_BYTES as u64 => Err(Skip::TooLarge),
            // Reading a pipe or a device could wait for ever.
            Ok(metadata) if metadata.is_file() => as_text(name, &fs::read(path).map_err(|_| Skip::Unreadable)?),
            _ => Err(Skip::Unreadable),
        }
    }

    fn object(&self, file: &ChangedFile, id: &str) -> Result<Vec<u8>, Skip> {
        let mut blobs = self.blobs.borrow_mut();
        if blobs.as_ref().is_none_or(|(checkout, _)| *checkout != file.checkout) {
            *blobs = Blobs::open(&self.root.join(&file.checkout)).map(|reader| (file.checkout.clone(), reader));
        }
        blobs.as_mut().ok_or(Skip::Unreadable)?.1.read(id)
    }
}

impl Diff for Changes {
    fn files(&self) -> Vec<DiffFile> {
        let describe = |file: &ChangedFile| DiffFile {
            path: self.root.join(&file.name),
            operation: match file {
                ChangedFile { after: After::Deleted, .. } => FileOp::Delete,
                ChangedFile { before: Some(_), renamed_from: None, .. } => FileOp::Edit,
                _ => FileOp::Create,
            },
            renamed_from: file.renamed_from.as_ref().map(|name| self.root.join(name)),
        };
        self.files.iter().map(describe).collect()
    }

    fn texts(&self, number: usize) -> Result<(String, String), Skip> {
        let after = self.text_after(&self.files[number])?;
        Ok((self.text_before(&self.files[number])?, after))
    }
}

fn as_text(name: &str, bytes: &[u8]) -> Result<String, Skip> {
    let decoded = text::decode_as_saved(bytes).text;
    if decoded.contains('\0') {
        return Err(Skip::Binary);
    }
    let text = decoded.replace("\r\n", "\n");
    // Text grows when it is decoded from UTF-16, or has invalid bytes.
    if text.len() > MAX_FILE_BYTES {
        return Err(Skip::TooLarge);
    }
    // A rule's own words, compiled into an instruction file, do not break that rule.
    if name.ends_with(".md") && text.contains("<!-- twiceshy:") {
        return Ok(markdown::without_blocks(&text) + "\n");
    }
    Ok(text)
}
