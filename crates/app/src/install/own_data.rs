//! Tells twiceshy's data from whatever else is in its home, which may be any folder that `TWICESHY_HOME` names.
//!
//! A name alone proves nothing: other programs have a `models` folder or a `config.toml` too. So each file is known by
//! its shape. No symbolic link is followed, or counted as twiceshy's.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use twiceshy_core::rule::{Rule, Scope};
use twiceshy_rules::journal::Change;
use twiceshy_rules::{Journal, book};
use twiceshy_store::config::Config;
use twiceshy_store::{Home, InHome, InProject, Project, faults, files};
use twiceshy_update::HookCopy;

use super::shapes::{
    has_keys, head, is_digest, is_draft, is_empty, is_file, is_folder, is_number, is_timed_log, mentions, name_of,
    without_stored_facts,
};

/// Parts of each database's schema, which SQLite keeps as text near the start of the file.
const DATABASES: [(InHome, &str); 2] =
    [(InHome::History, "CREATE INDEX sessions_to_study"), (InHome::Search, "CREATE INDEX passages_by_source")];
const DATABASE_PAGE_BYTES: u64 = 16 << 10;

#[derive(Default)]
pub struct OwnData {
    /// A folder is listed only if all that it holds goes.
    pub deleted: Vec<PathBuf>,
    /// A memory file with other text in it, which only loses the facts that twiceshy stored.
    pub trimmed: Option<PathBuf>,
    pub kept: Vec<PathBuf>,
}

impl OwnData {
    pub(super) fn find(project: &Project) -> Self {
        let (home, mut data) = (&project.home, Self::default());
        // Once a database is deleted, the files beside it could no longer be recognised.
        let databases: Vec<PathBuf> = DATABASES.iter().flat_map(|own| own_database(home, own)).collect();
        for path in files::entries(&home.folder) {
            match InHome::ALL.iter().find(|entry| home.path(**entry) == path) {
                _ if databases.contains(&path) || is_draft(&path) => data.deleted.push(path),
                Some(&entry) if is_folder(&path) => data.sort_folder(project, entry, &path),
                Some(InHome::Memory) if is_file(&path) => data.sort_memory(path),
                Some(&entry) if is_file(&path) => data.put(is_own_file(home, entry, &path), path),
                _ => data.kept.push(path),
            }
        }
        data
    }

    pub fn is_empty(&self) -> bool {
        self.deleted.is_empty() && self.trimmed.is_none()
    }

    /// `alone` is the lock that keeps background processes away.
    pub(super) fn delete(&self, home: &Home, alone: fs::File) -> Result<()> {
        // While the lock is there, a background process that starts waits for it.
        let (lock, others): (Vec<_>, Vec<_>) =
            self.deleted.iter().partition(|path| **path == home.path(InHome::BackgroundLock));
        for path in others.into_iter().chain(lock) {
            let deleted = if is_folder(path) { fs::remove_dir_all(path) } else { fs::remove_file(path) };
            if path.symlink_metadata().is_ok() {
                deleted.with_context(|| format!("cannot delete {}", path.display()))?;
            }
        }
        if let Some(file) = &self.trimmed {
            files::replace_text(file, &without_stored_facts(&files::read_text(file)?))?;
        }
        // On Windows, a deleted file may stay in its folder for as long as it is open.
        drop(alone);
        // The home goes only if it is empty, but for what macOS has put there.
        if files::entries(&home.folder).is_empty() {
            files::every_entry(&home.folder).iter().for_each(|path| _ = fs::remove_file(path));
        }
        let _ = fs::remove_dir(&home.folder);
        Ok(())
    }

    fn put(&mut self, is_own: bool, path: PathBuf) {
        if is_own { self.deleted.push(path) } else { self.kept.push(path) }
    }

    /// Lets `sort` decide on each entry. The folder is listed in their place if it decides the same for all.
    fn sort_each(&mut self, folder: &Path, sort: impl Fn(&mut Self, PathBuf)) {
        let mut inside = Self::default();
        for path in files::entries(folder) {
            if is_draft(&path) { inside.deleted.push(path) } else { sort(&mut inside, path) }
        }
        if fs::read_dir(folder).is_err() || inside.deleted.is_empty() && !inside.kept.is_empty() {
            self.kept.push(folder.to_owned());
        } else if inside.kept.is_empty() {
            self.deleted.push(folder.to_owned());
        } else {
            self.deleted.append(&mut inside.deleted);
            self.kept.append(&mut inside.kept);
        }
    }

    fn sort_by(&mut self, folder: &Path, is_own: impl Fn(&Path) -> bool) {
        self.sort_each(folder, |data, path| data.put(is_own(&path), path));
    }

    fn sort_folder(&mut self, project: &Project, entry: InHome, folder: &Path) {
        match entry {
            InHome::ArchivedSkills => self.sort_by(folder, |file| mentions(file, twiceshy_learn::skills::MARK)),
            InHome::Backups => self.sort_each(folder, Self::sort_backup),
            InHome::CheckoutLinks => self.sort_by(folder, |file| is_file(file) && is_digest(name_of(file), 16)),
            InHome::Models => self.sort_by(folder, is_of_a_model),
            InHome::Notices => self.sort_by(folder, faults::is_mark),
            InHome::Program => {
                let own = HookCopy { home: &project.home }.files();
                self.sort_by(folder, |file| is_file(file) && own.iter().any(|own| own == file));
            }
            InHome::Projects => self.sort_each(folder, Self::sort_project),
            InHome::Rules => {
                let journal = Journal::load(project);
                self.sort_by(folder, |file| is_global_rule(file, &journal));
            }
            InHome::Updates => self.sort_each(folder, Self::sort_update),
            // A worktree may hold work that is merged nowhere.
            InHome::Worktrees => self.sort_each(folder, |data, path| data.kept.push(path)),
            _ => self.kept.push(folder.to_owned()),
        }
    }

    fn sort_memory(&mut self, file: PathBuf) {
        let Ok(text) = files::read_text(&file) else { return self.kept.push(file) };
        match without_stored_facts(&text) {
            rest if rest.trim().is_empty() => self.deleted.push(file),
            rest if rest == text => self.kept.push(file),
            _ => self.trimmed = Some(file),
        }
    }

    fn sort_backup(&mut self, path: PathBuf) {
        match name_of(&path).split_once('-') {
            Some(("history", time)) if is_folder(&path) && time.len() == 13 && is_number(time) => {
                self.sort_by(&path, |file| is_file(file) && name_of(file).starts_with(InHome::History.name()));
            }
            Some((mark, _)) => self.put(is_file(&path) && is_digest(mark, 16), path.clone()),
            None => self.kept.push(path),
        }
    }

    fn sort_project(&mut self, folder: PathBuf) {
        let has_own_name = |path: &Path| InProject::ALL.iter().any(|entry| entry.name() == name_of(path));
        let has_id = name_of(&folder).rsplit_once('-').is_some_and(|(_, mark)| is_digest(mark, 10));
        let has_root = Path::new(&head(&folder.join(InProject::Root.name()))).is_absolute();
        let is_half_made = || files::entries(&folder).iter().all(|path| is_draft(path) || has_own_name(path));
        if !is_folder(&folder) || !has_id || !(has_root || is_half_made()) {
            return self.kept.push(folder);
        }
        self.sort_each(&folder, |data, path| {
            if is_folder(&path) && name_of(&path) == InProject::Rules.name() {
                data.sort_by(&path, |file| is_file(file) && book::is_rule_file(file));
            } else {
                data.put(has_own_name(&path) && !path.is_symlink(), path);
            }
        });
    }

    fn sort_update(&mut self, path: PathBuf) {
        let program = format!("twiceshy{}", std::env::consts::EXE_SUFFIX);
        let is_beside_own_state = || has_keys(&path.with_file_name("state.json"), &["version", "last_check"]);
        let is_own = match name_of(&path) {
            "state.json" => is_beside_own_state(),
            "update.log" | "update.old" => is_timed_log(&path),
            "lock" => is_empty(&path),
            // A kill leaves these: the binary under test, and the folder of a download.
            "candidate" | "candidate.exe" => is_file(&path) && is_beside_own_state(),
            name if name.starts_with(".tmp") => is_folder(&path) && is_beside_own_state(),
            name if name.starts_with(|c: char| c.is_ascii_digit())
                && is_folder(&path)
                && is_file(&path.join(&program)) =>
            {
                let names = [program.as_str(), InHome::History.name(), InHome::Format.name()];
                return self.sort_by(&path, |file| is_file(file) && names.contains(&name_of(file)));
            }
            _ => false,
        };
        self.put(is_own, path);
    }
}

/// The database's files, if it is twiceshy's. Opening it to find out would change it.
fn own_database(home: &Home, (database, sign): &(InHome, &str)) -> Vec<PathBuf> {
    let parts = home.database_files(*database);
    // A process that was ended while it made the database leaves one page, with no table in it.
    let is_blank = |file: &PathBuf| {
        let is_short = fs::metadata(file).is_ok_and(|file| file.len() <= DATABASE_PAGE_BYTES);
        !file.exists() || name_of(file).ends_with("-shm") || is_short && !mentions(file, "CREATE ")
    };
    let is_half_made = head(&home.path(*database)).starts_with("SQLite format 3") && parts.iter().all(is_blank);
    let is_own = parts.iter().any(|file| mentions(file, sign)) || is_empty(&home.path(*database)) || is_half_made;
    parts.into_iter().filter(|file| is_own && is_file(file)).collect()
}

fn is_own_file(home: &Home, entry: InHome, file: &Path) -> bool {
    match entry {
        // A setting that twiceshy does not know makes the loading fail.
        InHome::Config => Config::load(home).is_ok() && head(file).lines().any(sets_more_than_a_version),
        InHome::Checkouts => has_keys(file, &["version", "checkouts"]),
        InHome::Faults | InHome::OldFaults => is_timed_log(file),
        InHome::Format => {
            head(file).strip_suffix('\n').is_some_and(is_number)
                && home.require_known_format().is_ok()
                && head(file).len() <= 3
        }
        InHome::History | InHome::Search => false,
        InHome::Journal => is_empty(file) || head(file).trim_start().starts_with(r#"{"at":"#),
        InHome::MemoryRemoved => has_keys(file, &["version", "sections"]),
        InHome::MemoryUsage => has_keys(file, &["version", "keys"]),
        InHome::Repeats => serde_json::from_str::<twiceshy_store::repeats::Repeats>(&head(file)).is_ok(),
        // The rest are locks, and marks that hold a time.
        _ => is_empty(file) || is_number(head(file).trim()),
    }
}

fn sets_more_than_a_version(line: &str) -> bool {
    let line = line.trim();
    !line.is_empty() && !line.starts_with('#') && !line.starts_with("version")
}

/// twiceshy wrote it, or it has settings that only a rule of twiceshy's has. Other tools keep Markdown in `rules` too.
fn is_global_rule(file: &Path, journal: &Journal) -> bool {
    let is_global = |change: &&Change| change.rule.as_ref().is_some_and(|key| key.scope == Scope::Global);
    let mut own = journal.changes.iter().filter(is_global).filter(|change| name_of(&change.file) == name_of(file));
    let was_made = own
        .rfind(|change| change.before.is_none() || change.after.is_none())
        .is_some_and(|change| change.after.is_some());
    let has_settings = |Rule { spec, .. }: Rule| {
        spec.action.is_some() || !spec.before.is_empty() || !spec.after.is_empty() || !spec.situations.is_empty()
    };
    is_file(file) && book::is_rule_file(file) && (was_made || book::read(file).is_ok_and(has_settings))
}

fn is_of_a_model(path: &Path) -> bool {
    let (stem, ending) = name_of(path).rsplit_once('.').unwrap_or_default();
    let has_own_name = stem.rsplit_once('~').is_some_and(|(_, mark)| is_digest(mark, 16));
    match ending {
        "bin" => is_file(path) && (has_own_name || twiceshy_embed::Model::open(path).is_ok()),
        "download" => is_folder(path) && has_own_name,
        _ => name_of(path) == "lock" && is_empty(path),
    }
}
