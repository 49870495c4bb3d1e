//! Runs git, and asks it what changed.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use twiceshy_core::effect::{Change, Content};
use twiceshy_core::{Error, markdown};
use twiceshy_judge::FileState;

use crate::Project;
use crate::files::read_state;

/// A hook goes on without the answer after this long.
const STATUS_DEADLINE: Duration = Duration::from_secs(2);
/// Only this many deleted files are compared with new ones to find those that were moved.
const MAX_MOVED_FILES: usize = 200;

fn git(root: &Path) -> Command {
    let mut command = Command::new("git");
    command.args(["--no-optional-locks", "-c", "core.quotePath=false"]).current_dir(root).stdin(Stdio::null());
    command
}

pub fn run(root: &Path, arguments: &[&str]) -> Result<String> {
    Ok(String::from_utf8_lossy(&bytes(root, arguments)?).into_owned())
}

/// The files that git tracks or would track, relative to `root`. None outside a repository.
pub fn files(root: &Path) -> Vec<String> {
    let listing = run(root, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).unwrap_or_default();
    listing.split_terminator('\0').map(str::to_owned).collect()
}

/// Makes the empty folder `store` a bare repository, with one commit of another as `FETCH_HEAD`.
pub fn fetch(store: &Path, url: &str, reference: &str) -> Result<()> {
    run(store, &["init", "--quiet", "--bare", "--template="])?;
    let mut command = git(store);
    // Other protocols, such as `ext::`, let a URL name a program to run.
    command.env("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh");
    command.args(["fetch", "--quiet", "--depth=1", "--no-tags", "--", url, reference]);
    let output = command.output().map_err(cannot_run)?;
    let reason = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), Error::system(format!("cannot fetch {url}: {}", reason.trim())));
    Ok(())
}

/// Runs git with another index file, so that the repository's own index stays as it is.
pub fn with_index(root: &Path, index: &Path, arguments: &[&str]) -> Result<String> {
    Ok(String::from_utf8_lossy(&output(git(root).env("GIT_INDEX_FILE", index), arguments)?).into_owned())
}

pub fn bytes(root: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    output(&mut git(root), arguments)
}

fn output(git: &mut Command, arguments: &[&str]) -> Result<Vec<u8>> {
    let output = git.args(arguments).output().map_err(cannot_run)?;
    let reason = String::from_utf8_lossy(&output.stderr);
    // The kind is not `System`, since the usual cause is a revision or a folder that the user named.
    ensure!(
        output.status.success(),
        Error::invalid(format!("`git {}` failed: {}", arguments.join(" "), reason.trim()))
    );
    Ok(output.stdout)
}

fn cannot_run(error: std::io::Error) -> Error {
    Error::system(format!("cannot run git: {error}")).hint("Check that it is installed.")
}

pub struct Tree {
    /// `None` before the first commit.
    pub head: Option<String>,
    /// The paths that have uncommitted changes, or are untracked.
    pub dirty: Vec<String>,
}

/// `git status`, started early so that it runs beside the caller's other work.
pub struct Status(Child);

impl Status {
    pub fn start(project: &Project) -> Option<Self> {
        if !project.is_git() {
            return None;
        }
        let mut command = git(&project.root);
        command.args([
            "status",
            "--porcelain=v2",
            "-z",
            "--branch",
            "--no-ahead-behind",
            "--untracked-files=all",
            "--no-renames",
            "--ignore-submodules",
        ]);
        command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok().map(Self)
    }

    pub fn finish(mut self) -> Option<Tree> {
        let mut stdout = self.0.stdout.take()?;
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            let mut bytes = Vec::new();
            sender.send(stdout.read_to_end(&mut bytes).map(|_| bytes))
        });
        let bytes = receiver.recv_timeout(STATUS_DEADLINE).ok()?.ok()?;
        if !self.0.wait().ok()?.success() {
            return None;
        }
        Some(parse_status(&String::from_utf8_lossy(&bytes)))
    }
}

/// Reads the output of `git status --porcelain=v2 -z --branch`.
fn parse_status(listing: &str) -> Tree {
    let mut tree = Tree { head: None, dirty: Vec::new() };
    for line in listing.split('\0') {
        if let Some(commit) = line.strip_prefix("# branch.oid ")
            && commit != "(initial)"
        {
            tree.head = Some(commit.to_owned());
        }
        // The first character says whether the file is changed, unmerged or untracked.
        let fields_before_path = match line.as_bytes().first() {
            Some(b'1') => 8,
            Some(b'u') => 10,
            Some(b'?') => 1,
            _ => continue,
        };
        tree.dirty.extend(line.splitn(fields_before_path + 1, ' ').last().map(str::to_owned));
    }
    tree
}

impl Drop for Status {
    fn drop(&mut self) {
        // Either may fail because git has already gone, which is the aim.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The commit that `name` stands for.
pub fn commit(root: &Path, name: &str) -> Option<String> {
    let found =
        run(root, &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")]).ok()?;
    Some(found.trim().to_owned())
}

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    WorkingTree,
    Staged,
}

/// What differs between `base` and `side`, for the paths that are `wanted`. With no `base`, every file is new.
/// A renamed file has its old text as `before`.
pub fn changes(root: &Path, base: Option<&str>, side: Side, wanted: impl Fn(&str) -> bool) -> Result<Vec<Change>> {
    let base = match base {
        Some(base) => base.to_owned(),
        // This is the id of the empty tree.
        None => run(root, &["hash-object", "-t", "tree", "--stdin"])?.trim().to_owned(),
    };
    let paths = changed_paths(root, &base, side)?;
    let mut blobs = Blobs::open(root)?;
    // Git sees a file that was moved, and not yet added, as one deleted file and one untracked file.
    let deleted: Vec<(&str, String)> = paths
        .iter()
        .filter(|changed| changed.is_deleted)
        .take(MAX_MOVED_FILES)
        .filter_map(|changed| Some((changed.name.as_str(), blobs.text(&base, &changed.name)?)))
        .collect();

    let mut changes = Vec::new();
    for changed in paths.iter().filter(|changed| wanted(&changed.name)) {
        let path = root.join(&changed.name);
        if changed.is_deleted {
            changes.push(Change { path, content: Content::Deleted, span: None });
            continue;
        }
        let content = match (&changed.old_name, text_on_side(root, &changed.name, side, &mut blobs)) {
            (None, None) => Content::Between { before: None, after: String::new() },
            (Some(_), None) => Content::Unknown,
            (None, Some(after)) => {
                let has_its_name = |name: &str| Path::new(name).file_name() == path.file_name();
                let moved = deleted.iter().find(|(name, text)| *text == after || has_its_name(name));
                Content::Between { before: moved.map(|(_, text)| text.clone()), after }
            }
            (Some(old_name), Some(after)) => {
                let before = blobs.text(&base, old_name).unwrap_or_else(|| after.clone());
                Content::Between { before: Some(before), after }
            }
        };
        changes.push(Change { path, content, span: None });
    }
    Ok(changes)
}

#[derive(Debug, PartialEq)]
struct ChangedPath {
    name: String,
    /// The file's path in the base. `None` if it is new.
    old_name: Option<String>,
    is_deleted: bool,
}

impl ChangedPath {
    fn present(name: &str, old_name: Option<&str>) -> Self {
        Self { name: name.to_owned(), old_name: old_name.map(str::to_owned), is_deleted: false }
    }

    fn deleted(name: &str) -> Self {
        Self { is_deleted: true, ..Self::present(name, Some(name)) }
    }
}

fn changed_paths(root: &Path, base: &str, side: Side) -> Result<Vec<ChangedPath>> {
    let mut arguments = vec!["diff", "--name-status", "-z", "--find-renames", "--no-ext-diff", "--ignore-submodules"];
    if side == Side::Staged {
        arguments.push("--cached");
    }
    arguments.extend([base, "--"]);
    let mut paths = parse_name_status(&run(root, &arguments)?);
    if side == Side::WorkingTree {
        let untracked = run(root, &["ls-files", "-z", "--others", "--exclude-standard"])?;
        // A name that ends in a slash is a repository inside this one.
        let names = untracked.split_terminator('\0').filter(|name| !name.ends_with('/'));
        paths.extend(names.map(|name| ChangedPath::present(name, None)));
    }
    Ok(paths)
}

/// Reads the output of `git diff --name-status -z`. A rename also counts as the deletion of its old path.
fn parse_name_status(listing: &str) -> Vec<ChangedPath> {
    let mut paths = Vec::new();
    let mut fields = listing.split('\0');
    while let (Some(status), Some(name)) = (fields.next(), fields.next()) {
        match status.chars().next() {
            Some('A') => paths.push(ChangedPath::present(name, None)),
            Some('D') => paths.push(ChangedPath::deleted(name)),
            Some('R') => {
                paths.extend(fields.next().map(|new_name| ChangedPath::present(new_name, Some(name))));
                paths.push(ChangedPath::deleted(name));
            }
            _ => paths.push(ChangedPath::present(name, Some(name))),
        }
    }
    paths
}

/// `None` for a file that is not text, or is a link in the working tree.
fn text_on_side(root: &Path, name: &str, side: Side, blobs: &mut Blobs) -> Option<String> {
    let path = root.join(name);
    let text = match side {
        Side::Staged => blobs.text("", name)?,
        Side::WorkingTree if path.is_symlink() => return None,
        Side::WorkingTree => with_plain_line_ends(read_state(&path))?,
    };
    // A rule's own words, compiled into an instruction file, do not break that rule.
    if name.ends_with(".md") && text.contains("<!-- twiceshy:") {
        return Some(markdown::without_blocks(&text) + "\n");
    }
    Some(text)
}

fn with_plain_line_ends(state: FileState) -> Option<String> {
    match state {
        FileState::Text(text) => Some(text.replace("\r\n", "\n")),
        _ => None,
    }
}

/// One `git cat-file` for any number of files.
struct Blobs {
    process: Child,
    output: BufReader<std::process::ChildStdout>,
}

impl Blobs {
    fn open(root: &Path) -> Result<Self> {
        let mut child = git(root)
            .args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(cannot_run)?;
        let stdout = child.stdout.take().context("git has no output")?;
        Ok(Self { process: child, output: BufReader::new(stdout) })
    }

    /// `None` for a file that is missing, binary or too large. An empty `revision` is the index.
    fn text(&mut self, revision: &str, path: &str) -> Option<String> {
        if path.contains('\n') {
            return None;
        }
        writeln!(self.process.stdin.as_mut()?, "{revision}:./{path}").ok()?;
        let mut header = String::new();
        self.output.read_line(&mut header).ok()?;
        let size: u64 = header.trim_end().rsplit(' ').next()?.parse().ok()?;
        let mut body = (&mut self.output).take(size + 1);
        let mut bytes = Vec::new();
        (&mut body).take(size.min(twiceshy_judge::MAX_FILE_BYTES as u64 + 1)).read_to_end(&mut bytes).ok()?;
        std::io::copy(&mut body, &mut std::io::sink()).ok()?;
        with_plain_line_ends(FileState::from_bytes(bytes))
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.process.wait();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_gives_the_commit_and_paths_with_spaces() {
        let tree = parse_status("# branch.oid abc\0# branch.head main\x001 .M N... 1 2 3 x y a b.rs\0? new file\0");
        assert_eq!(tree.head.as_deref(), Some("abc"));
        assert_eq!(tree.dirty, ["a b.rs", "new file"]);
        assert_eq!(parse_status("# branch.oid (initial)\0").head, None);
    }

    #[test]
    fn a_rename_is_a_changed_file_and_a_deleted_one() {
        let expected = [
            ChangedPath::present("new", Some("old")),
            ChangedPath::deleted("old"),
            ChangedPath::present("added", None),
        ];
        assert_eq!(parse_name_status("R100\0old\0new\0A\0added\0"), expected);
    }
}
