//! What differs from a commit, for `check` and the workflow's gate.

use std::collections::HashSet;
use std::fs;
use std::path::{Component, Path};

use anyhow::{Context, Result};
use twiceshy_core::Error;
use twiceshy_judge::Skip;

use super::{After, Blobs, ChangedFile, Changes, SUBMODULE_MODE, commit, object_id, run};

const LINK_MODE: &str = "120000";

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    WorkingTree,
    Staged,
}

/// What differs between the commit `base` and `side`. With no `base`, it is what has not been committed.
pub fn changes(root: &Path, base: Option<&str>, side: Side) -> Result<Changes> {
    let (mut files, mut being_merged) = (Vec::new(), HashSet::new());
    let base = match (base, merge_head(root)) {
        (Some(base), _) => base.to_owned(),
        (None, None) => last_commit(root)?,
        // This is what git itself made of the merge, so whatever differs from it was done by hand.
        (None, Some(other)) => match run(root, &["rev-parse", "--verify", "--quiet", "AUTO_MERGE^{tree}"]) {
            Ok(tree) => tree.trim().to_owned(),
            Err(_) => {
                let names =
                    run(root, &["diff", "--name-only", "-z", "--no-renames", &format!("HEAD...{other}"), "--"])?;
                being_merged.extend(names.split_terminator('\0').map(str::to_owned));
                last_commit(root)?
            }
        },
    };
    list(root, "", &base, side, &mut files)?;
    let (left_out, files): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| being_merged.contains(&file.name));
    let mut changes = Changes::new(root, files);
    changes.left_out = left_out.into_iter().map(|file| (file.name, Skip::BeingMerged)).collect();
    Ok(changes)
}

/// The commit that is being merged in.
fn merge_head(root: &Path) -> Option<String> {
    commit(root, "MERGE_HEAD")
}

/// Where the checked-out branch left the commit `other`, which people know as `name`.
pub fn merge_base(root: &Path, name: &str, other: &str) -> Result<String> {
    // A merge in progress counts as made, or all that it brings would be taken for the branch's own.
    let merging = merge_head(root);
    let arguments: Vec<&str> = ["merge-base", other, "HEAD"].into_iter().chain(merging.as_deref()).collect();
    if let Ok(base) = run(root, &arguments) {
        return Ok(base.trim().to_owned());
    }
    let error = if is_shallow(root) {
        Error::invalid(format!("this is a shallow clone, which does not reach back to where the branch left `{name}`"))
            .hint("Run `git fetch --unshallow`. In GitHub Actions, check out with `fetch-depth: 0`.")
    } else {
        Error::invalid(format!("`{name}` and this branch have no commit in common"))
    };
    Err(error.into())
}

pub fn is_shallow(root: &Path) -> bool {
    run(root, &["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer.trim() == "true")
}

/// Before the first commit, it is the empty tree.
fn last_commit(root: &Path) -> Result<String> {
    commit(root, "HEAD").map_or_else(|| Ok(run(root, &["hash-object", "-t", "tree", "--stdin"])?.trim().to_owned()), Ok)
}

/// Adds the changed files of the checkout with this prefix, and then what is uncommitted in its submodules.
fn list(root: &Path, prefix: &str, base: &str, side: Side, files: &mut Vec<ChangedFile>) -> Result<()> {
    let top = root.join(prefix);
    let mut arguments = vec!["diff", "--raw", "-z", "--no-abbrev", "--find-renames", "--ignore-submodules=none"];
    arguments.extend((side == Side::Staged).then_some("--cached"));
    arguments.extend([base, "--"]);
    let mut submodules = Vec::new();
    let new_file = |name: &str| ChangedFile {
        name: format!("{prefix}{name}"),
        checkout: prefix.to_owned(),
        before: None,
        after: After::WorkingTree,
        renamed_from: None,
    };
    for entry in parse_raw(&run(&top, &arguments)?) {
        let is_checked_out = side == Side::WorkingTree && top.join(entry.name).symlink_metadata().is_ok();
        if entry.mode == SUBMODULE_MODE && is_checked_out && top.join(entry.name).join(".git").exists() {
            submodules.push(format!("{prefix}{}/", entry.name));
            if commit(&top.join(entry.name), "HEAD") == entry.before {
                continue;
            }
        }
        let after = match (entry.mode, entry.after) {
            _ if entry.is_deleted => After::Deleted,
            (SUBMODULE_MODE, _) => After::NotText(Skip::Submodule),
            (LINK_MODE, _) => After::NotText(Skip::Link),
            _ if is_checked_out => After::WorkingTree,
            // It is staged, or a sparse checkout has left it out.
            (_, Some(id)) => After::Object(id),
            (_, None) => After::NotText(Skip::BeingMerged),
        };
        if let Some(old_name) = entry.old_name {
            files.push(ChangedFile { before: entry.before.clone(), after: After::Deleted, ..new_file(old_name) });
        }
        let renamed_from = entry.old_name.map(|old_name| format!("{prefix}{old_name}"));
        files.push(ChangedFile { before: entry.before, after, renamed_from, ..new_file(entry.name) });
    }
    if side == Side::WorkingTree {
        let untracked = run(&top, &["ls-files", "-z", "--others", "--exclude-standard"])?;
        // A name that ends in a slash is another repository, with rules of its own.
        files.extend(untracked.split_terminator('\0').filter(|name| !name.ends_with('/')).map(new_file));
    }
    submodules.iter().try_for_each(|inner| list(root, inner, &last_commit(&root.join(inner))?, side, files))
}

/// One file in the output of `git diff --raw -z`.
#[derive(Debug, PartialEq)]
pub(super) struct RawEntry<'a> {
    /// The commit that it is listed under, if the output names commits.
    pub commit: &'a str,
    pub name: &'a str,
    pub old_name: Option<&'a str>,
    pub mode: &'a str,
    pub before: Option<String>,
    pub after: Option<String>,
    pub is_deleted: bool,
}

pub(super) fn parse_raw(listing: &str) -> Vec<RawEntry<'_>> {
    let (mut entries, mut commit) = (Vec::new(), "");
    let mut fields = listing.split('\0');
    while let Some(field) = fields.next() {
        let columns: Vec<&str> = field.split(' ').collect();
        let &[_, mode, before, after, status] = columns.as_slice() else {
            commit = field;
            continue;
        };
        let old_name = if status.starts_with('R') { fields.next() } else { None };
        let (before, after, is_deleted) = (object_id(before), object_id(after), status == "D");
        entries.extend(fields.next().map(|name| RawEntry { commit, name, old_name, mode, before, after, is_deleted }));
    }
    entries
}

/// Writes the plain files that `commit` has under `folder` to the same paths under `target`.
pub fn copy_folder(root: &Path, commit: &str, folder: &Path, target: &Path) -> Result<()> {
    let listing = run(root, &["ls-tree", "-r", "-z", commit, "--", &folder.to_string_lossy()])?;
    let mut blobs = Blobs::open(root).context("cannot run git")?;
    for (columns, name) in listing.split('\0').filter_map(|entry| entry.split_once('\t')) {
        let stays_inside = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        if !columns.starts_with("100") || !stays_inside {
            continue;
        }
        let bytes = match blobs.read(columns.rsplit(' ').next().unwrap_or_default()) {
            Err(Skip::TooLarge) => continue,
            other => other.ok().with_context(|| format!("cannot read {name} from the commit {commit}"))?,
        };
        let path = target.join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, bytes)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_raw_diff_gives_renames_new_files_and_their_commit() {
        let entries = parse_raw("c1\0:100644 100644 a b R100\0old\0new name\0:000000 100644 00 c A\0a b c d e\0");
        let short: Vec<_> =
            entries.iter().map(|own| (own.commit, own.old_name, own.name, own.before.is_some())).collect();
        assert_eq!(short, [("c1", Some("old"), "new name", true), ("c1", None, "a b c d e", false)]);
    }
}
