//! A checkout's files and branch at earlier times, as far as git has kept them. Git is started only when asked.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use twiceshy_core::{DAY, Millis};

use super::{Blobs, object_id, run, state_folder};

/// What one commit did to one file.
pub(super) struct Revision {
    pub at: Millis,
    pub commit: String,
    pub name: String,
    /// The ids of its text. `None` where there was no file.
    pub before: Option<String>,
    pub after: Option<String>,
}

/// The revisions that `git log` finds with these arguments, newest first. A commit's time is its author's.
pub(super) fn revisions(root: &Path, arguments: &[&str]) -> Vec<Revision> {
    let format =
        ["log", "-z", "--raw", "--root", "--no-abbrev", "--no-renames", "--no-show-signature", "--format=@%at %H"];
    let listing = run(root, &[&format, arguments].concat()).unwrap_or_default();
    let (mut found, mut at, mut commit) = (Vec::new(), 0, "");
    let mut fields = listing.split('\0').map(|field| field.trim_start_matches('\n'));
    while let Some(field) = fields.next() {
        if let Some((seconds, id)) = field.strip_prefix('@').and_then(|header| header.split_once(' ')) {
            (at, commit) = (seconds.parse::<Millis>().unwrap_or(0) * 1000, id);
        } else if let [_, _, before, after, _] = field.split(' ').collect::<Vec<_>>()[..] {
            let (name, commit) = (fields.next().unwrap_or_default().to_owned(), commit.to_owned());
            found.push(Revision { at, commit, name, before: object_id(before), after: object_id(after) });
        }
    }
    found
}

pub struct Archive {
    root: PathBuf,
    is_git: bool,
    /// Nothing earlier is asked about.
    earliest: Millis,
    /// For each file, its revisions on all branches, oldest first.
    files: OnceCell<HashMap<String, Vec<Revision>>>,
    blobs: OnceCell<RefCell<Option<Blobs>>>,
    /// Each time that `HEAD` moved, oldest first, with the branch from then on.
    branches: OnceCell<Vec<(Millis, Option<String>)>>,
}

impl Archive {
    pub fn new(root: &Path, earliest: Millis) -> Self {
        let (files, blobs, branches) = Default::default();
        Self {
            root: root.to_owned(),
            is_git: state_folder(root).join("HEAD").exists(),
            earliest,
            files,
            blobs,
            branches,
        }
    }

    /// Where the checkout is today.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn is_git(&self) -> bool {
        self.is_git
    }

    /// The file as it was last committed before `at`.
    pub fn text_at(&self, name: &str, at: Millis) -> Option<String> {
        let Some(revisions) = self.files().get(name) else { return self.text(&format!("HEAD:{name}")) };
        let id = match revisions.partition_point(|revision| revision.at < at) {
            0 => &revisions[0].before,
            later => &revisions[later - 1].after,
        };
        self.text(id.as_deref()?)
    }

    /// The texts that the file may have had at `at`, since the branch of that time is not known.
    pub fn versions_around(&self, name: &str, at: Millis) -> Vec<String> {
        let next = self.files().get(name).and_then(|revisions| revisions.iter().find(|revision| revision.at >= at));
        let before_next = next.and_then(|revision| self.text(revision.before.as_deref()?));
        self.text_at(name, at).into_iter().chain(before_next).collect()
    }

    /// The files that commits of that period added or edited.
    pub fn changed_between(&self, from: Millis, to: Millis) -> impl Iterator<Item = &str> {
        let is_within = move |revision: &Revision| revision.after.is_some() && (from..=to).contains(&revision.at);
        self.files().iter().filter(move |(_, own)| own.iter().any(is_within)).map(|(name, _)| name.as_str())
    }

    /// `None` on a detached head, and before the reflog begins.
    pub fn branch_at(&self, at: Millis) -> Option<String> {
        let branches = self.branches.get_or_init(|| self.read_reflog());
        branches[..branches.partition_point(|(moved, _)| *moved < at)].last()?.1.clone()
    }

    fn files(&self) -> &HashMap<String, Vec<Revision>> {
        self.files.get_or_init(|| {
            let since = format!("--since=@{}", (self.earliest - DAY).max(DAY * 2000) / 1000);
            let arguments = [&since, "--branches", "--remotes", "HEAD", "--"];
            let mut all = if self.is_git { revisions(&self.root, &arguments) } else { Vec::new() };
            all.reverse();
            all.sort_by_key(|revision| revision.at);
            let mut files = HashMap::<String, Vec<_>>::new();
            all.into_iter().for_each(|revision| files.entry(revision.name.clone()).or_default().push(revision));
            files
        })
    }

    fn text(&self, object: &str) -> Option<String> {
        let blobs = self.blobs.get_or_init(|| self.is_git.then(|| Blobs::open_offline(&self.root)).flatten().into());
        let bytes = blobs.borrow_mut().as_mut()?.read(object).ok()?;
        // A folder's listing has zeros too.
        (!bytes.contains(&0)).then(|| String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Each switch names the branch that it leaves and the one that it goes to.
    fn read_reflog(&self) -> Vec<(Millis, Option<String>)> {
        let ask =
            |arguments: &[&str]| self.is_git.then(|| run(&self.root, arguments).ok()).flatten().unwrap_or_default();
        let names = ask(&["for-each-ref", "--format=%(refname:short)", "refs/remotes", "refs/tags"]);
        let branch = |name: &str| {
            let is_commit = name.len() >= 7 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
            let is_other = name.is_empty() || name.contains(['~', '^']) || names.lines().any(|other| other == name);
            (!is_commit && !is_other).then(|| name.to_owned())
        };
        let mut current = branch(ask(&["symbolic-ref", "--quiet", "--short", "HEAD"]).trim());
        let mut branches = Vec::new();
        for line in ask(&["reflog", "--date=unix", "--format=%gd %gs"]).lines() {
            let Some((seconds, reason)) = line.strip_prefix("HEAD@{").and_then(|rest| rest.split_once("} ")) else {
                continue;
            };
            let switch = reason.strip_prefix("checkout: moving from ").and_then(|rest| rest.split_once(" to "));
            // A rebase may have switched too, and does not say from where.
            let is_rebase = reason.starts_with("rebase") || reason.starts_with("Branch: renamed");
            let after = switch.map_or_else(|| current.clone(), |(_, to)| branch(to));
            // The reflog has whole seconds, and a call comes before the move that it makes.
            branches.push((seconds.parse::<Millis>().unwrap_or(0) * 1000 + 999, after));
            if let Some((from, _)) = switch {
                current = branch(from);
            } else if is_rebase {
                current = None;
            }
        }
        branches.reverse();
        branches
    }
}
