//! The user's own folder, and the project that a directory belongs to.

use std::path::{Path, PathBuf};
use std::{fs, io};

use twiceshy_core::rule::Scope;
use twiceshy_core::text::digest;
use twiceshy_judge::absolute;

use crate::{InHome, InProject, files};

const TEAM_FOLDER: &str = ".twiceshy";
/// Covers the layout of the home, and each small file in it that has no version of its own.
const FORMAT: u32 = 1;

#[derive(Clone, Debug)]
pub struct Home {
    /// `~/.twiceshy`, or `TWICESHY_HOME`.
    pub folder: PathBuf,
    /// `~`.
    pub user: Option<PathBuf>,
}

impl Home {
    /// Creates `folder` somewhere inside the home, readable by the user alone.
    pub fn create(&self, folder: &Path) -> io::Result<()> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder)
    }

    pub fn require_known_format(&self) -> anyhow::Result<()> {
        let version = fs::read_to_string(self.path(InHome::Format)).ok().and_then(|text| text.trim().parse().ok());
        files::require_known(&self.folder, version.unwrap_or(0), FORMAT)
    }

    /// What twiceshy itself keeps here. The user's AGENTS.md is not among it, nor are worktrees, which may hold unmerged work.
    pub fn own_entries(&self) -> Vec<PathBuf> {
        let named = InHome::ALL.iter().filter(|&&entry| entry != InHome::Worktrees).map(|&entry| self.path(entry));
        let databases = [InHome::History, InHome::Search].map(|database| self.database_files(database));
        let own: Vec<PathBuf> = named.chain(databases.into_iter().flatten()).collect();
        files::entries(&self.folder).into_iter().filter(|path| own.contains(path) || files::is_draft(path)).collect()
    }

    /// Every project that has been seen, at its main checkout.
    pub fn projects(&self) -> Vec<Project> {
        let known = |folder: PathBuf| {
            let root = PathBuf::from(fs::read_to_string(folder.join(InProject::Root.name())).ok()?);
            Some(Project { id: folder.file_name()?.to_string_lossy().into_owned(), folder, ..Project::at(self, &root) })
        };
        files::entries(&self.path(InHome::Projects)).into_iter().filter_map(known).collect()
    }
}

#[derive(Clone, Debug)]
pub struct Project {
    pub home: Home,
    /// The same for all worktrees of a repository.
    pub id: String,
    /// The top of this checkout.
    pub root: PathBuf,
    /// This user's rules, logs and index for the project.
    pub folder: PathBuf,
    main: PathBuf,
    git_dir: Option<PathBuf>,
}

impl Project {
    /// The checkout around `cwd`. Outside git: the nearest folder with team rules or a past, or else `fallback`.
    pub fn find(home: &Home, cwd: &Path, fallback: Option<&Path>) -> Self {
        for folder in cwd.ancestors() {
            match git_dir(folder) {
                // A submodule is part of the project around it.
                Some(git_dir)
                    if git_dir.parent().is_some_and(|parent| parent.iter().any(|part| part == "modules"))
                        && !git_dir.ends_with(".git") => {}
                Some(git_dir) => return Self::new(home, folder, Some(git_dir)),
                None => {}
            }
        }
        let folders =
            cwd.ancestors().take_while(|folder| folder.parent().is_some() && Some(*folder) != home.user.as_deref());
        let mut known = folders.map(|folder| Self::new(home, folder, None));
        let fallback = fallback.filter(|launch| cwd.starts_with(launch)).unwrap_or(cwd);
        known
            .find(|project| {
                project.rules_folder(Scope::Team).is_dir()
                    || project.packs_folder().is_dir()
                    || project.rules_folder(Scope::Private).is_dir()
            })
            .unwrap_or_else(|| Self::new(home, fallback, None))
    }

    fn at(home: &Home, root: &Path) -> Self {
        Self::new(home, root, git_dir(root))
    }

    fn new(home: &Home, root: &Path, git_dir: Option<PathBuf>) -> Self {
        let linked = git_dir
            .as_deref()
            .and_then(Path::parent)
            .filter(|parent| parent.ends_with("worktrees"))
            .and_then(Path::parent);
        let main = linked
            .map_or(root, |common| if common.ends_with(".git") { common.parent().unwrap_or(common) } else { common });
        let main = fs::canonicalize(main).unwrap_or_else(|_| main.to_owned());
        let name: String = main
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .chars()
            .filter(|c| c.is_ascii_alphanumeric() || *c == '-')
            .take(32)
            .collect();
        let id =
            format!("{}-{}", if name.is_empty() { "project" } else { &name }, &digest(&main.to_string_lossy())[..10]);
        Self {
            home: home.clone(),
            folder: home.path(InHome::Projects).join(&id),
            id,
            root: root.to_owned(),
            main,
            git_dir,
        }
    }

    /// The project as the history knows it, also when its checkout has since been deleted.
    pub fn with_id(&self, id: &str) -> Self {
        Self { id: id.to_owned(), folder: self.home.path(InHome::Projects).join(id), ..self.clone() }
    }

    pub fn main_checkout(&self) -> &Path {
        &self.main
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
        let head = fs::read_to_string(self.git_dir.as_ref()?.join("HEAD")).ok()?;
        Some(head.trim().strip_prefix("ref: refs/heads/")?.to_owned())
    }

    /// The working tree then holds other people's changes too.
    pub fn is_mid_merge(&self) -> bool {
        let marks = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply"];
        self.git_dir.as_ref().is_some_and(|git_dir| marks.iter().any(|mark| git_dir.join(mark).exists()))
    }

    /// This checkout is the worktree of a workflow's run.
    pub fn is_workflows(&self) -> bool {
        let real = |path: &Path| fs::canonicalize(path).ok();
        real(&self.home.path(InHome::Worktrees))
            .is_some_and(|worktrees| self.root.parent().and_then(real) == Some(worktrees))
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
            if !self.home.path(InHome::Format).exists() {
                files::replace_cache(&self.home.path(InHome::Format), format!("{FORMAT}\n").as_bytes())?;
            }
            files::replace_cache(&self.path(InProject::Root), self.main.to_string_lossy().as_bytes())?;
        }
        Ok(())
    }

    pub fn create_folder(&self, folder: InProject) -> io::Result<()> {
        self.create()?;
        self.home.create(&self.path(folder))
    }
}

fn git_dir(folder: &Path) -> Option<PathBuf> {
    let dot_git = folder.join(".git");
    if fs::metadata(&dot_git).ok()?.is_dir() {
        return Some(dot_git);
    }
    let link = fs::read_to_string(&dot_git).ok()?;
    Some(absolute(folder, Path::new(link.strip_prefix("gitdir:")?.trim())))
}
