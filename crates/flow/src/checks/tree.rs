//! The files of one git tree, which are read as they are needed.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::rc::Rc;

use anyhow::{Context, Result};
use twiceshy_judge::FileState;
use twiceshy_store::git;

pub(crate) struct Tree {
    /// Each file's path, and the id of its content.
    ids: BTreeMap<String, String>,
    reader: RefCell<Reader>,
}

/// One git process hands out all files.
struct Reader {
    git: Child,
    output: BufReader<ChildStdout>,
    texts: HashMap<String, Option<Rc<str>>>,
    failure: Option<anyhow::Error>,
}

impl Tree {
    pub(crate) fn open(repository: &Path, tree: &str) -> Result<Self> {
        let listing = git::run(repository, &["ls-tree", "-r", "-z", "--full-tree", tree])?;
        let file = |entry: &str| {
            let (fields, path) = entry.split_once('\t')?;
            Some((path.to_owned(), fields.split_once(" blob ")?.1.to_owned()))
        };
        let mut command = Command::new("git");
        command.args(["cat-file", "--batch"]).current_dir(repository);
        let mut git = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let output = BufReader::new(git.stdout.take().context("git has no output")?);
        let reader = Reader { git, output, texts: HashMap::new(), failure: None };
        Ok(Self { ids: listing.split('\0').filter_map(file).collect(), reader: reader.into() })
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.ids.keys().map(String::as_str)
    }

    pub(crate) fn id(&self, path: &str) -> Option<&str> {
        self.ids.get(path).map(String::as_str)
    }

    pub(super) fn has(&self, path: &str) -> bool {
        self.ids.contains_key(path)
    }

    pub(super) fn has_folder(&self, folder: &str) -> bool {
        let prefix = format!("{folder}/");
        folder.is_empty() || self.ids.range(prefix.clone()..).next().is_some_and(|(path, _)| path.starts_with(&prefix))
    }

    /// `None` if the file is missing, binary or too large.
    pub(super) fn text(&self, path: &str) -> Option<Rc<str>> {
        let (id, mut reader) = (self.id(path)?, self.reader.borrow_mut());
        if !reader.texts.contains_key(id) {
            let text = reader.read(id).unwrap_or_else(|error| {
                reader.failure = Some(error.context(format!("git cannot read {path}")));
                None
            });
            reader.texts.insert(id.to_owned(), text);
        }
        reader.texts[id].clone()
    }

    /// The paths that are in only one of the trees, or have another content in each.
    pub(super) fn differing<'a>(&'a self, other: &'a Self) -> Vec<&'a str> {
        let differing = self.paths().chain(other.paths()).filter(|path| self.id(path) != other.id(path));
        differing.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Fails if git could not hand out some file.
    pub(super) fn finish(self) -> Result<()> {
        self.reader.borrow_mut().failure.take().map_or(Ok(()), Err)
    }
}

impl Reader {
    fn read(&mut self, id: &str) -> Result<Option<Rc<str>>> {
        self.git.stdin.as_mut().context("git has no input")?.write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        self.output.read_line(&mut header)?;
        let size: u64 = header.split_whitespace().nth(2).context("it is missing")?.parse()?;
        let (mut content, mut bytes) = ((&mut self.output).take(size), Vec::new());
        (&mut content).take(twiceshy_judge::MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        std::io::copy(&mut content, &mut std::io::sink())?;
        self.output.read_line(&mut header)?;
        let FileState::Text(text) = FileState::from_bytes(bytes) else { return Ok(None) };
        Ok(Some(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").into()))
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        // Waiting closes git's input, at which git ends.
        let _ = self.git.wait();
    }
}

/// The folder and the name of a path.
pub(crate) fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// Where `relative` leads from `folder`, with `.` and `..` resolved.
pub(super) fn join(folder: &str, relative: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            name => parts.push(name),
        }
    }
    parts.join("/")
}

/// Whether `path` is `folder` or lies below it. Everything lies below the empty folder.
pub(super) fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
