//! The project that a directory belongs to.

use std::path::{Path, PathBuf};
use std::{fs, io};

use twiceshy_core::rule::Scope;
use twiceshy_core::text::digest;
use twiceshy_judge::Case;
use twiceshy_system::folders::RealPath;

use crate::checkout::Checkout;
use crate::identity::{self, Effort, Link, Reading, Unrecorded};
use crate::layout::{InHome, InProject};
use crate::{Home, files};

const TEAM_FOLDER: &str = ".twiceshy";

#[derive(Clone, Debug)]
pub struct Project {
    pub home: Home,
    /// The same for all clones and worktrees of a repository. It never changes.
    pub id: String,
    /// The top of this checkout.
    pub root: PathBuf,
    /// This user's rules, logs and index for the project.
    pub folder: PathBuf,
    main: PathBuf,
    git_dir: Option<PathBuf>,
    /// `None` until the checkout is recorded.
    pub(crate) known_case: Option<Case>,
    pub(crate) unrecorded: Option<Box<Unrecorded>>,
    /// Whether another clone that a call acts in is recorded, so that git is asked about it only once.
    pub(crate) records: bool,
    pub(crate) was_just_recorded: bool,
}

impl Project {
    /// The checkout around `cwd`. Outside git it is the nearest folder that has rules or packs, or else `fallback`.
    /// Nothing is written.
    pub fn find(home: &Home, cwd: &Path, fallback: Option<&Path>) -> Self {
        Self::search(home, cwd, fallback, Effort::Full)
    }

    /// Like `find`, for a place that a call only touches.
    pub(crate) fn touched(home: &Home, place: &Path) -> Self {
        Self::search(home, place, None, Effort::Glance)
    }

    fn search(home: &Home, cwd: &Path, fallback: Option<&Path>, effort: Effort) -> Self {
        // A submodule is part of the project around it.
        if let Some(checkout) = Checkout::around(cwd).find(|checkout| !checkout.is_submodule()) {
            return Self::of_checkout(home, checkout, effort);
        }
        let as_in_cwd = |launch| cwd.ancestors().nth(Case::USUAL.below(launch, cwd)?.iter().count());
        let last_resort = fallback.and_then(as_in_cwd).unwrap_or(cwd);
        let mut known_link = None;
        for folder in cwd.ancestors() {
            // The user's home folder and the root hold many projects, and are none themselves.
            if folder.parent().is_none() || Some(folder) == home.user.as_deref() {
                break;
            }
            let link = Link::of_folder(home, folder);
            // Most of the folders on the way up have never been a project, which is cheap to rule out.
            let by_path = Self::new(home, identity::id_at(folder, 0), folder, folder.to_owned());
            if !link.is_missing() || by_path.has_rules() {
                let project = Self::linked(home, folder, folder, link.clone(), effort);
                if project.has_rules() {
                    return project;
                }
            }
            if folder == last_resort {
                known_link = Some(link);
            }
        }
        let link = known_link.unwrap_or_else(|| Link::of_folder(home, last_resort));
        Self::linked(home, last_resort, last_resort, link, effort)
    }

    pub fn has_rules(&self) -> bool {
        self.rules_folder(Scope::Team).is_dir()
            || self.packs_folder().is_dir()
            || self.rules_folder(Scope::Private).is_dir()
    }

    /// The project with this id, whatever is at `root` now.
    pub(crate) fn known(home: &Home, id: &str, root: &Path) -> Self {
        let git_dir = Checkout::at(root).map(|checkout| checkout.git_dir);
        Self { git_dir, ..Self::new(home, id.to_owned(), root, root.to_owned()) }
    }

    fn of_checkout(home: &Home, checkout: Checkout, effort: Effort) -> Self {
        let main = checkout.main().unwrap_or(checkout.root);
        let link = Link::of_repository(home, main, checkout.shared_git_dir());
        let project = Self::linked(home, checkout.root, main, link, effort);
        Self { git_dir: Some(checkout.git_dir), ..project }
    }

    fn linked(home: &Home, root: &Path, spelled: &Path, link: Link, effort: Effort) -> Self {
        if let Reading::Current { id, main, case } = link.reading {
            let main = main.unwrap_or_else(|| spelled.to_owned());
            return Self { known_case: Some(case), ..Self::new(home, id, root, main) };
        }
        let main = spelled.real_path().unwrap_or_else(|_| spelled.to_owned());
        let unrecorded = Some(Box::new(Unrecorded { link, spelled: spelled.to_owned() }));
        Self { unrecorded, ..Self::new(home, identity::recognise(home, &main, effort), root, main) }
    }

    fn new(home: &Home, id: String, root: &Path, main: PathBuf) -> Self {
        let folder = home.path(InHome::Projects).join(&id);
        Self {
            home: home.clone(),
            id,
            root: root.to_owned(),
            folder,
            main,
            git_dir: None,
            known_case: None,
            unrecorded: None,
            records: false,
            was_just_recorded: false,
        }
    }

    pub fn path(&self, entry: InProject) -> PathBuf {
        self.folder.join(entry.name())
    }

    /// A cache for this checkout. Each worktree has its own, since each may be on a branch with other team rules.
    pub fn index_file(&self, extension: &str) -> PathBuf {
        let checkout = digest(&self.root.to_string_lossy());
        self.path(InProject::Index).join(checkout).with_extension(extension)
    }

    /// The project as the history knows it, also when its checkout has since been deleted.
    pub fn with_id(&self, id: &str) -> Self {
        let unrecorded = self.unrecorded.clone().filter(|_| id == self.id);
        Self { id: id.to_owned(), folder: self.home.path(InHome::Projects).join(id), unrecorded, ..self.clone() }
    }

    pub fn main_checkout(&self) -> &Path {
        &self.main
    }

    /// Where `root` really is, if it is reached through a link. That is not known of a linked worktree.
    pub(crate) fn real_root(&self) -> Option<&Path> {
        let is_main = || self.git_dir.as_ref().is_none_or(|git_dir| git_dir.parent() == Some(&self.root));
        (self.main != self.root && is_main()).then_some(&self.main)
    }

    pub fn name(&self) -> String {
        self.main.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Whether `coach --global` may compare its lessons with other projects'.
    pub fn is_listed(&self) -> bool {
        !self.path(InProject::Unlisted).exists()
    }

    pub fn set_listed(&self, listed: bool) -> io::Result<()> {
        self.create()?;
        let mark = self.path(InProject::Unlisted);
        if listed { fs::remove_file(mark).or(Ok(())) } else { fs::write(mark, "") }
    }

    pub fn is_git(&self) -> bool {
        self.git_dir.is_some()
    }

    /// `None` outside git and on a detached head.
    pub fn branch(&self) -> Option<String> {
        Checkout { root: &self.root, git_dir: self.git_dir.clone()? }.branch()
    }

    /// The other projects that `place` is in. With each comes whether the place is directly in it, and not in a
    /// repository that is nested in it.
    pub fn others_around(&self, place: &Path) -> Vec<(Self, bool)> {
        let (mut others, mut is_innermost) = (Vec::new(), true);
        for checkout in self.checkouts_around(place) {
            let is_submodule = checkout.is_submodule();
            if checkout.root != self.root {
                others.push((self.visit(checkout), is_innermost && !is_submodule));
            }
            is_innermost &= is_submodule;
        }
        if is_innermost && !place.starts_with(&self.root) {
            others.extend(Some(Self::touched(&self.home, place)).filter(Self::has_rules).map(|other| (other, true)));
        }
        others.retain(|(other, _)| other.id != self.id);
        others
    }

    /// Whether `folder` is this project's or another repository's. `None` if it is nobody's.
    pub(crate) fn owns(&self, folder: &Path) -> Option<bool> {
        // A folder with rules and several repositories in it is one project.
        if !self.is_git() && folder.starts_with(&self.root) {
            return Some(true);
        }
        self.checkouts_around(folder).find_map(|checkout| {
            let is_submodule = checkout.is_submodule();
            let is_own = checkout.root == self.root || self.visit(checkout).id == self.id;
            (is_own || !is_submodule).then_some(is_own)
        })
    }

    fn visit(&self, checkout: Checkout) -> Self {
        let other = Self::of_checkout(&self.home, checkout, Effort::Glance);
        if self.records && other.unrecorded.is_some() && other.folder.exists() { other.settled() } else { other }
    }

    /// A repository of dotfiles does not make everything in the user's home its own.
    fn checkouts_around<'p>(&'p self, place: &'p Path) -> impl Iterator<Item = Checkout<'p>> {
        let is_dotfiles = |root: &Path| Some(root) == self.home.user.as_deref() && root != self.root;
        let checkout_at = |root: &'p Path| match root == self.root {
            true => Some(Checkout { root, git_dir: self.git_dir.clone()? }),
            false => Checkout::at(root),
        };
        place.ancestors().filter_map(checkout_at).filter(move |checkout| !is_dotfiles(checkout.root))
    }

    /// Whether a merge, rebase or cherry-pick is under way. The working tree then holds other people's changes too.
    pub fn is_mid_merge(&self) -> bool {
        let marks = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply"];
        self.git_dir.as_ref().is_some_and(|git_dir| marks.iter().any(|mark| git_dir.join(mark).exists()))
    }

    /// Whether this checkout is the worktree of a workflow's run.
    pub fn is_workflow_worktree(&self) -> bool {
        let Ok(worktrees) = self.home.path(InHome::Worktrees).real_path() else { return false };
        self.root.parent().is_some_and(|parent| parent.real_path().is_ok_and(|parent| parent == worktrees))
    }

    pub fn team_folder(&self) -> PathBuf {
        self.root.join(TEAM_FOLDER)
    }

    pub fn packs_folder(&self) -> PathBuf {
        self.team_folder().join("packs")
    }

    pub fn rules_folder(&self, scope: Scope) -> PathBuf {
        match scope {
            Scope::Global => self.home.path(InHome::Rules),
            Scope::Team => self.team_folder().join("rules"),
            Scope::Private => self.path(InProject::Rules),
        }
    }

    /// Creates the folder of this user's files for the project, and so makes the project known.
    pub fn create(&self) -> io::Result<()> {
        self.home.create(&self.folder)?;
        if !self.path(InProject::Root).exists() {
            files::replace_cache(&self.path(InProject::Root), self.main.to_string_lossy().as_bytes())?;
        }
        if self.unrecorded.is_some() {
            self.record(Some(&self.id)).map_err(io::Error::other)?;
        }
        Ok(())
    }

    pub fn create_folder(&self, folder: InProject) -> io::Result<()> {
        self.create()?;
        self.home.create(&self.path(folder))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scratch;

    #[test]
    fn a_worktree_shares_the_projects_files_but_not_its_index() {
        let (folder, main) = scratch::project();
        let root = folder.path().join("fix");
        scratch::write(&root.join(".git"), "gitdir: ../app/.git/worktrees/fix\n");
        let worktree = Project::find(&main.home, &root.join("src"), None);
        assert_eq!((&worktree.id, &worktree.root), (&main.id, &root));
        assert_ne!(worktree.index_file("rules"), main.index_file("rules"));
    }

    #[test]
    fn a_submodule_belongs_to_the_project_around_it() {
        let (_folder, project) = scratch::project();
        scratch::write(&project.root.join("lib/.git"), "gitdir: ../.git/modules/lib\n");
        scratch::write(&project.root.join(".git/HEAD"), "ref: refs/heads/main\n");
        assert_eq!(Project::find(&project.home, &project.root.join("lib"), None).root, project.root);
    }
}
