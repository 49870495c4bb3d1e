//! The remote that gets a pull request's branch.

use std::path::Path;

use anyhow::{Context, Result};
use twiceshy_core::Error;
use twiceshy_store::{git, redact};

/// The remote that `branch` follows, and the name that the branch has there.
pub(super) fn upstream_of(root: &Path, branch: &str) -> Result<Option<(String, String)>> {
    let setting = |key: &str| git::run(root, &["config", &format!("branch.{branch}.{key}")]).unwrap_or_default();
    let (followed, merged, all) = (setting("remote"), setting("merge"), git::run(root, &["remote"])?);
    let remotes: Vec<&str> = all.lines().collect();
    if remotes.contains(&followed.trim())
        && let Some(name) = merged.trim().strip_prefix("refs/heads/")
    {
        return Ok(Some((followed.trim().to_owned(), name.to_owned())));
    }
    let usual = remotes.iter().find(|remote| **remote == "origin" || remotes.len() == 1);
    Ok(usual.map(|remote| ((*remote).to_owned(), branch.to_owned())))
}

/// The commit that a branch has on the remote at this moment.
pub(super) fn tip(root: &Path, remote: &str, branch: &str) -> Result<Option<String>> {
    let name = format!("refs/heads/{branch}");
    let listing = talk(root, &["ls-remote", "--", remote, &name])?;
    let found = listing.lines().filter_map(|line| line.split_once('\t')).find(|(_, listed)| *listed == name);
    Ok(found.map(|(commit, _)| commit.to_owned()))
}

/// Gets the commits of a branch, and changes no reference.
pub(super) fn fetch(root: &Path, remote: &str, branch: &str) -> Result<()> {
    let flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap="];
    talk(root, &[&["fetch"], &flags[..], &["--", remote, &format!("refs/heads/{branch}")]].concat()).map(drop)
}

/// Pushes one commit, unless the branch has changed from `expected`. `None` expects that there is no such branch.
pub(super) fn push(root: &Path, remote: &str, branch: &str, commit: &str, expected: Option<&str>) -> Result<()> {
    let lease = format!("--force-with-lease=refs/heads/{branch}:{}", expected.unwrap_or_default());
    let refspec = format!("{commit}:refs/heads/{branch}");
    let arguments = ["push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", &lease, "--", remote, &refspec];
    talk(root, &arguments).map(drop)
}

/// The remote's address for `gh --repo`, if gh could otherwise take another remote for the repository.
pub(super) fn address_if_ambiguous(root: &Path, remote: &str) -> Result<Option<String>> {
    if git::run(root, &["remote"])?.lines().count() < 2 {
        return Ok(None);
    }
    let address = git::run(root, &["remote", "get-url", "--", remote]).context("the remote has no address")?;
    // A token in the address must not show among a process's arguments.
    Ok(Some(match address.trim().strip_prefix("https://").and_then(|rest| rest.rsplit_once('@')) {
        Some((_, place)) => format!("https://{place}"),
        None => address.trim().to_owned(),
    }))
}

fn talk(root: &Path, arguments: &[&str]) -> Result<String> {
    git::run(root, arguments).map_err(|error| Error::system(redact(&error.to_string())).into())
}
