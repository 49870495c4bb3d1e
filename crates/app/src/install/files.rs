//! Puts twiceshy into an agent's own files and takes it out again, for `init`, `uninstall` and `doctor`.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, bail, ensure};
use twiceshy_agents::{Adapter, Purpose, Settings};
use twiceshy_core::Error;
use twiceshy_store::backup::{Backup, keep_copy};
use twiceshy_store::{Home, files};
use twiceshy_system::folders::RealPath;

use crate::App;

pub(crate) struct InstallEdit {
    pub settings: Settings,
    pub before: Option<String>,
    after: String,
}

impl InstallEdit {
    pub(crate) fn plan(settings: Settings, binary: &Path) -> Result<Self> {
        let before = read(&settings.path)?;
        match (settings.install)(before.as_deref(), binary) {
            Ok(after) => Ok(Self { settings, before, after }),
            Err(error) => {
                let cause = format!("{} was left untouched, because {error}", settings.path.display());
                let hint = "Mend it, and run `twiceshy init` again.";
                bail!(Error::invalid(cause).hint(hint))
            }
        }
    }

    pub(crate) fn changes(&self) -> bool {
        self.before.as_ref() != Some(&self.after)
    }

    pub(crate) fn has_twiceshy(&self) -> bool {
        self.before.as_ref().is_some_and(|text| text.contains("twiceshy"))
    }

    pub(crate) fn apply(&self, app: &App) -> Result<()> {
        let home = app.home();
        let backup = Backup::of(home, &self.settings.path);
        let is_edited_and_all_ours =
            |text: &str| backup.is_edited(text) && matches!((self.settings.uninstall)(text), Ok(None));
        if self.before.as_deref().is_some_and(is_edited_and_all_ours) {
            let (file, copy) = (self.settings.path.display(), keep_copy(home, &self.settings.path)?);
            app.warn(format!("you had edited {file}, so it is kept as {}", copy.display()));
        }
        let original = match self.before.as_deref() {
            Some(text) if self.has_twiceshy() => {
                backup.original(text).map_or_else(|| (self.settings.uninstall)(text), Ok)?
            }
            _ => self.before.clone(),
        };
        backup.save(home, original.as_deref(), &self.after)?;
        files::replace(&self.settings.path, self.after.as_bytes())?;
        // Another copy of twiceshy has been storing conversations until now, and it may be an earlier version.
        if self.settings.purpose == Purpose::Hooks && self.has_twiceshy() && !home.projects().is_empty() {
            home.mark_for_upgrade()?;
        }
        Ok(())
    }
}

pub(crate) struct UninstallEdit {
    pub path: PathBuf,
    restored: Option<String>,
    /// It goes whole, although the user has edited it.
    loses_an_edit: bool,
}

impl UninstallEdit {
    /// `None` if twiceshy is not in the file.
    pub(crate) fn plan(home: &Home, settings: Settings) -> Result<Option<Self>> {
        // A file that is not UTF-8 cannot be one that `init` changed.
        let Some(current) = read(&settings.path).ok().flatten().filter(|text| text.contains("twiceshy")) else {
            return Ok(None);
        };
        let backup = Backup::of(home, &settings.path);
        let restored = match backup.original(&current) {
            Some(original) => original,
            None => (settings.uninstall)(&current).with_context(|| {
                format!(
                    "nothing was changed; mend {} first, or name the other agents with --agent",
                    settings.path.display()
                )
            })?,
        };
        let loses_an_edit = restored.is_none() && backup.is_edited(&current);
        Ok((restored != Some(current)).then_some(Self { path: settings.path, restored, loses_an_edit }))
    }

    pub(crate) fn apply_all(all: &[Self], app: &App) -> Result<()> {
        let home = app.home();
        for Self { path, restored, loses_an_edit } in all {
            if *loses_an_edit {
                // Beside the file, since the home may be deleted next. No client loads a file with this ending.
                let mut names = (1..).map(|number| path.with_added_extension(format!("edited-{number}")));
                let copy = names.find(|copy| copy.symlink_metadata().is_err()).unwrap_or_default();
                fs::copy(path, &copy).with_context(|| format!("cannot write {}", copy.display()))?;
                app.warn(format!("you had edited {}, so it is kept as {}", path.display(), copy.display()));
            }
            match restored {
                Some(text) => files::replace(path, text.as_bytes())?,
                // A link was the user's, and only what it leads to was made.
                None => path
                    .real_path()
                    .and_then(fs::remove_file)
                    .with_context(|| format!("cannot remove {}", path.display()))?,
            }
            if path.ends_with("twiceshy/__init__.py") {
                let _ = fs::remove_dir_all(path.with_file_name("__pycache__"));
            }
        }
        let mut folders: Vec<PathBuf> = all.iter().flat_map(|own| Backup::of(home, &own.path).new_folders()).collect();
        // A skill may have been written through another agent's link to its folder, which the backup then names.
        let skills = all.iter().filter(|own| own.path.ends_with(twiceshy_agents::skill::file_in(Path::new(""))));
        folders.extend(skills.filter_map(|own| own.path.parent().map(Path::to_owned)));
        folders.sort_by_key(|folder| std::cmp::Reverse(folder.iter().count()));
        // These go only if they are empty.
        folders.into_iter().for_each(|folder| drop(fs::remove_dir(folder)));
        Ok(())
    }
}

fn read(path: &Path) -> Result<Option<String>> {
    files::read_if_present(path)?
        .map(String::from_utf8)
        .transpose()
        .with_context(|| format!("{} is not UTF-8, and was left untouched", path.display()))
}

/// Runs the command as the client will, on a call that a rule in a scratch home stops. A client says nothing when its
/// hook cannot start.
pub(crate) fn try_hook(adapter: &dyn Adapter, command: &str) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    files::replace_cache(
        &scratch.path().join("rules/probe.md"),
        b"---\naction: block\nmatch:\n  - command: probe\n---\nThe probe was stopped.\n",
    )?;
    let mut shell = twiceshy_system::programs::hook_shell(command);
    let child = shell
        .env("TWICESHY_HOME", scratch.path())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn();
    let mut child = child.context("cannot start a shell to try the hook")?;
    // A hook that did not start has closed the pipe, and its silence says so.
    let _ = child
        .stdin
        .take()
        .map(|mut stdin| stdin.write_all(adapter.probe("probe", scratch.path()).to_string().as_bytes()));
    ensure!(
        String::from_utf8_lossy(&child.wait_with_output()?.stdout).contains("The probe was stopped"),
        "`{command}` does not stop a call that it should"
    );
    Ok(())
}
