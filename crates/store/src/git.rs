//! Asks git what changed. twiceshy never commits or pushes.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use twiceshy_core::effect::{Change, Content};
use twiceshy_core::markdown;
use twiceshy_judge::FileState;

use crate::Project;
use crate::disk::read_file;

/// A hook goes on without the answer after this long.
const STATUS_DEADLINE: Duration = Duration::from_secs(2);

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
    // Not `ext::`, or any other way of naming a program.
    command.env("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh").args([
        "fetch",
        "--quiet",
        "--depth=1",
        "--no-tags",
        "--",
        url,
        reference,
    ]);
    let output = command.output().context("cannot run git; is it installed?")?;
    anyhow::ensure!(output.status.success(), "cannot fetch {url}: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(())
}

/// Leaves the repository's own index alone.
pub fn with_index(root: &Path, index: &Path, arguments: &[&str]) -> Result<String> {
    Ok(String::from_utf8_lossy(&output(git(root).env("GIT_INDEX_FILE", index), arguments)?).into_owned())
}

pub fn bytes(root: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    output(&mut git(root), arguments)
}

fn output(git: &mut Command, arguments: &[&str]) -> Result<Vec<u8>> {
    let output = git.args(arguments).output().context("cannot run git; is it installed?")?;
    if !output.status.success() {
        bail!("`git {}` failed: {}", arguments.join(" "), String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(output.stdout)
}

pub struct Tree {
    /// `None` before the first commit.
    pub head: Option<String>,
    pub dirty: Vec<String>,
}

/// `git status`, started early so that it runs beside the caller's other work.
pub struct Status(Child);

impl Status {
    pub fn start(project: &Project) -> Option<Self> {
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
        project.is_git().then(|| command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok())?.map(Self)
    }

    pub fn finish(mut self) -> Option<Tree> {
        let mut stdout = self.0.stdout.take()?;
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            let mut bytes = Vec::new();
            sender.send(stdout.read_to_end(&mut bytes).map(|_| bytes))
        });
        let bytes = receiver.recv_timeout(STATUS_DEADLINE).ok()?.ok()?;
        self.0.wait().ok().filter(|status| status.success())?;
        let mut tree = Tree { head: None, dirty: Vec::new() };
        for line in String::from_utf8_lossy(&bytes).split('\0') {
            let fields_before_path = match line.as_bytes().first() {
                Some(b'1') => 8,
                Some(b'u') => 10,
                Some(b'?') => 1,
                _ => {
                    tree.head = tree
                        .head
                        .or(line.strip_prefix("# branch.oid ").filter(|&oid| oid != "(initial)").map(str::to_owned));
                    continue;
                }
            };
            tree.dirty.extend(line.splitn(fields_before_path + 1, ' ').last().map(str::to_owned));
        }
        Some(tree)
    }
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

/// What differs between `base` and `side`, for the paths that are `wanted`. A renamed file keeps its old text as `before`.
pub fn changes(root: &Path, base: Option<&str>, side: Side, wanted: impl Fn(&str) -> bool) -> Result<Vec<Change>> {
    let empty_tree;
    let base = match base {
        Some(base) => base,
        None => {
            empty_tree = run(root, &["hash-object", "-t", "tree", "--stdin"])?;
            empty_tree.trim()
        }
    };
    let mut arguments = vec!["diff", "--name-status", "-z", "--find-renames", "--no-ext-diff", "--ignore-submodules"];
    arguments.extend((side == Side::Staged).then_some("--cached").into_iter().chain([base, "--"]));
    let listing = run(root, &arguments)?;
    let untracked = if side == Side::WorkingTree {
        run(root, &["ls-files", "-z", "--others", "--exclude-standard"])?
    } else {
        String::new()
    };

    // Each is the path before and the path after.
    let mut pairs = Vec::new();
    let mut fields = listing.split('\0');
    while let (Some(status), Some(path)) = (fields.next(), fields.next()) {
        match status.chars().next() {
            Some('A') => pairs.push((None, Some(path))),
            Some('D') => pairs.push((Some(path), None)),
            Some('R') => pairs.extend([(Some(path), fields.next()), (Some(path), None)]),
            _ => pairs.push((Some(path), Some(path))),
        }
    }
    // git sees a file that was moved and not yet added as one deletion and one stranger.
    let deleted: Vec<&str> = pairs.iter().filter(|pair| pair.1.is_none()).filter_map(|pair| pair.0).collect();
    let mut blobs = Blobs::open(root)?;
    let gone: Vec<(&str, String)> =
        deleted.into_iter().take(200).filter_map(|path| Some((path, blobs.text(base, path)?))).collect();
    pairs.extend(
        untracked.split('\0').filter(|path| !path.is_empty() && !path.ends_with('/')).map(|path| (None, Some(path))),
    );

    let mut changes = Vec::new();
    for (old, new) in pairs {
        let Some(name) = new.or(old).filter(|name| wanted(name)) else { continue };
        let path = root.join(name);
        let after = match (new, side) {
            (None, _) => None,
            (Some(name), Side::Staged) => blobs.text("", name),
            (Some(_), Side::WorkingTree) if path.is_symlink() => None,
            (Some(_), Side::WorkingTree) => match read_file(&path) {
                FileState::Text(text) => Some(text.replace("\r\n", "\n")),
                _ => None,
            },
        };
        // A rule's own words, compiled into an instruction file, do not break it.
        let after = after.map(|text| {
            if name.ends_with(".md") && text.contains("<!-- twiceshy:") {
                markdown::without_blocks(&text) + "\n"
            } else {
                text
            }
        });
        let content = match (new, after) {
            (None, _) => Content::Deleted,
            (_, None) if old.is_none() => Content::Between { before: None, after: String::new() },
            (_, None) => Content::Unknown,
            (_, Some(after)) => {
                let moved = || {
                    gone.iter()
                        .find(|(was, text)| *text == after || Path::new(was).file_name() == path.file_name())
                        .map(|(_, text)| text.clone())
                };
                Content::Between {
                    before: old.map_or_else(moved, |old| Some(blobs.text(base, old).unwrap_or_else(|| after.clone()))),
                    after,
                }
            }
        };
        changes.push(Change { path, content, span: None });
    }
    Ok(changes)
}

/// One `git cat-file` for any number of files.
struct Blobs(Child, BufReader<std::process::ChildStdout>);

impl Blobs {
    fn open(root: &Path) -> Result<Self> {
        let mut child = git(root)
            .args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot run git")?;
        let stdout = child.stdout.take().context("git has no output")?;
        Ok(Self(child, BufReader::new(stdout)))
    }

    /// `None` for a file that is missing, binary or too large. An empty `revision` is the index.
    fn text(&mut self, revision: &str, path: &str) -> Option<String> {
        if path.contains('\n') {
            return None;
        }
        writeln!(self.0.stdin.as_mut()?, "{revision}:./{path}").ok()?;
        let mut header = String::new();
        self.1.read_line(&mut header).ok()?;
        let size: u64 = header.trim_end().rsplit(' ').next()?.parse().ok()?;
        let mut body = (&mut self.1).take(size + 1);
        let mut bytes = Vec::new();
        (&mut body).take(size.min(twiceshy_judge::MAX_FILE_BYTES as u64 + 1)).read_to_end(&mut bytes).ok()?;
        std::io::copy(&mut body, &mut std::io::sink()).ok()?;
        match FileState::from_bytes(bytes) {
            FileState::Text(text) => Some(text.replace("\r\n", "\n")),
            _ => None,
        }
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.0.wait();
    }
}
