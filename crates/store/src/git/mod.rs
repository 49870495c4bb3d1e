//! Runs git, and asks it what changed.

mod ages;
mod archive;
mod blobs;
mod changes;
mod diff;
pub(crate) mod reflog;
mod status;

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use twiceshy_core::Error;

pub use self::ages::{LineAges, first_commits};
pub use self::archive::Archive;
pub(crate) use self::blobs::Blobs;
pub use self::changes::Changes;
pub(crate) use self::changes::{After, ChangedFile};
pub use self::diff::{Side, changes, copy_folder, is_shallow, merge_base};
pub use self::status::{Checkout, Dirty, Untracked, status};

/// The mode under which git lists a submodule.
const SUBMODULE_MODE: &str = "160000";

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

/// What git prints when it is given `input`, also if it then fails.
fn with_input(root: &Path, arguments: &[&str], input: &str) -> Option<String> {
    let mut command = git(root);
    let mut child =
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let mut stdin = child.stdin.take()?;
    // Git answers while it reads, so either pipe could fill up.
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input.as_bytes()));
        child.wait_with_output().ok()
    })?;
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Those of the named files that have exactly the content of some file in `commit`.
pub(crate) fn copies(root: &Path, commit: &str, names: &[&str]) -> HashSet<String> {
    let names: Vec<&str> =
        names.iter().copied().filter(|name| !name.contains('\n') && root.join(name).is_file()).collect();
    let ids = with_input(root, &["hash-object", "--stdin-paths"], &names.join("\n")).unwrap_or_default();
    let listing = run(root, &["ls-tree", "-r", commit]).unwrap_or_default();
    let committed: HashSet<&str> = listing.lines().filter_map(|line| line.split([' ', '\t']).nth(2)).collect();
    names
        .into_iter()
        .zip(ids.lines())
        .filter(|(_, id)| committed.contains(id))
        .map(|(name, _)| name.to_owned())
        .collect()
}

fn cannot_run(error: std::io::Error) -> Error {
    Error::system(format!("cannot run git: {error}")).hint("Check that it is installed.")
}

/// The commit that `name` stands for.
pub fn commit(root: &Path, name: &str) -> Option<String> {
    let found =
        run(root, &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")]).ok()?;
    Some(found.trim().to_owned())
}

/// Where git keeps the state of the checkout at `root`. Asking git would cost a process.
pub(crate) fn state_folder(root: &Path) -> PathBuf {
    crate::checkout::Checkout::at(root).map_or_else(|| root.join(".git"), |checkout| checkout.git_dir)
}

/// Whether `folder` is in the last commit, and a sparse checkout has left it out of the working tree.
pub fn is_left_out(root: &Path, folder: &Path) -> bool {
    let is_tracked = || {
        let listing = run(root, &["ls-files", "-t", "--", &folder.to_string_lossy()]).unwrap_or_default();
        // `S` marks a file that is not checked out.
        listing.lines().any(|line| line.starts_with("S "))
    };
    state_folder(root).join("info/sparse-checkout").exists() && !folder.exists() && is_tracked()
}

/// `None` for the id of all zeros, which stands for a file that does not exist.
fn object_id(id: &str) -> Option<String> {
    id.bytes().any(|digit| digit != b'0').then(|| id.to_owned())
}
