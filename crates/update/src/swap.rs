//! Puts another binary in this one's place. At every moment the path holds a whole one, so hooks go on working.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use semver::Version;
use twiceshy_core::text::one_line;
use twiceshy_store::history::History;
use twiceshy_store::{InHome, files};
use twiceshy_system::process::{self, Ending, Flood};

use crate::Updater;

const VERSIONS_KEPT: usize = 3;
const MAX_SET_ASIDE: usize = 20;
const TIMEOUT: Duration = Duration::from_secs(300);

impl Updater<'_> {
    /// The versions that can be rolled back to, newest first.
    pub fn kept(&self) -> Vec<Version> {
        let named = |folder: PathBuf| {
            folder.file_name()?.to_str()?.parse().ok().filter(|version| self.copy_of(version).is_file())
        };
        let mut versions: Vec<Version> = files::entries(&self.folder()).into_iter().filter_map(named).collect();
        versions.sort_by(|a, b| b.cmp(a));
        versions
    }

    fn copy_of(&self, version: &Version) -> PathBuf {
        self.folder().join(version.to_string()).join(format!("twiceshy{}", std::env::consts::EXE_SUFFIX))
    }

    fn history_of(&self, version: &Version) -> PathBuf {
        self.copy_of(version).with_file_name(InHome::History.name())
    }

    fn format_of(&self, version: &Version) -> PathBuf {
        self.copy_of(version).with_file_name(InHome::Format.name())
    }

    /// Tests the new binary, swaps it in, and puts the old one back if the new one cannot open the user's data.
    pub(crate) fn upgrade(&self, binary: &[u8], version: &Version) -> Result<()> {
        let candidate = self.folder().join("candidate").with_extension(std::env::consts::EXE_EXTENSION);
        self.write_program(&candidate, binary)?;
        let tested = self.smoke_test(&candidate, version);
        fs::remove_file(candidate)?;
        tested.with_context(|| format!("version {version} failed its smoke test, so nothing was installed"))?;

        self.keep_running_version()?;
        swap(&self.binary, binary)?;
        if let Err(error) = self.migrate(&self.binary) {
            self.restore_kept(&self.version)?;
            return Err(
                error.context(format!("version {version} could not open your data, so {} is back", self.version))
            );
        }
        for old in self.kept().iter().skip(VERSIONS_KEPT) {
            fs::remove_dir_all(self.folder().join(old.to_string()))?;
        }
        Ok(())
    }

    pub(crate) fn restore(&self, version: &Version) -> Result<()> {
        self.smoke_test(&self.copy_of(version), version)
            .with_context(|| format!("the kept copy of {version} does not work"))?;
        self.keep_running_version()?;
        self.restore_kept(version)
    }

    /// The history database stays as it is if the restored version can open it.
    /// If not, it moves to the backups, and the copy that was kept with that version takes its place.
    fn restore_kept(&self, version: &Version) -> Result<()> {
        swap(&self.binary, &fs::read(self.copy_of(version))?)?;
        // What the older version stores from now on has to be upgraded in its turn. Format 1 kept no such note.
        let format = files::read_if_present(&self.format_of(version))?.unwrap_or_else(|| b"1\n".into());
        files::replace(&self.home.path(InHome::Format), &format)?;
        if self.migrate(&self.binary).is_err() {
            self.log(&format!("the newer history is in {}", History::set_aside(self.home)?.display()));
            if self.history_of(version).exists() {
                fs::copy(self.history_of(version), self.home.path(InHome::History))?;
            }
        }
        Ok(())
    }

    fn keep_running_version(&self) -> Result<()> {
        self.write_program(&self.copy_of(&self.version), &fs::read(&self.binary)?)?;
        if let Some(format) = files::read_if_present(&self.home.path(InHome::Format))? {
            files::replace(&self.format_of(&self.version), &format)?;
        }
        if self.home.path(InHome::History).exists() {
            History::copy_to(self.home, &self.history_of(&self.version))
        } else {
            Ok(())
        }
    }

    fn write_program(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        files::replace(path, bytes)?;
        Ok(fs::set_permissions(path, self.binary.metadata()?.permissions())?)
    }

    /// `demo` plays the whole loop through the binary's own hook, in a scratch folder.
    fn smoke_test(&self, binary: &Path, version: &Version) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let said = run_program(binary, &["--version"], scratch.path())?;
        ensure!(said.trim() == format!("twiceshy {version}"), "it calls itself `{}`", one_line(&said, 60));
        run_program(binary, &["demo"], scratch.path()).map(drop)
    }

    fn migrate(&self, binary: &Path) -> Result<()> {
        run_program(binary, &["update", "--migrate"], &self.home.folder).map(drop)
    }
}

pub(crate) fn swap(binary: &Path, bytes: &[u8]) -> Result<()> {
    if cfg!(windows) { replace_running(binary, bytes) } else { files::replace(binary, bytes) }
}

/// Windows lets a running program be renamed, but neither replaced nor deleted. Several old versions may be running,
/// as the servers of open conversations, so each is set aside under a name of its own until a later update.
fn replace_running(binary: &Path, bytes: &[u8]) -> Result<()> {
    let aside = |number: usize| binary.with_extension(format!("{number}.old"));
    (0..MAX_SET_ASIDE).for_each(|number| drop(fs::remove_file(aside(number))));
    let aside = (0..MAX_SET_ASIDE).map(aside).find(|file| !file.exists());
    let aside = aside.context("too many old versions are still running; restart your agents")?;
    let new = binary.with_extension("new");
    files::replace(&new, bytes)?;
    fs::rename(binary, &aside)?;
    Ok(fs::rename(&new, binary).inspect_err(|_| drop(fs::rename(&aside, binary)))?)
}

pub(crate) fn run_program(binary: &Path, arguments: &[&str], home: &Path) -> Result<String> {
    let mut command = Command::new(binary);
    command.args(arguments).env("TWICESHY_HOME", home).current_dir(home);
    let finished = process::run(command, "", TIMEOUT, Flood::Ends)?;
    ensure!(
        finished.ending == Ending::Exited(0),
        "`{}` {}: {}",
        arguments.join(" "),
        finished.ending,
        one_line(&finished.stderr, 300)
    );
    Ok(finished.stdout)
}

#[cfg(all(test, windows))]
mod tests {
    use std::process::Stdio;

    use super::*;

    #[test]
    fn a_program_is_replaced_while_two_of_its_versions_run() {
        let folder = tempfile::tempdir().unwrap();
        let binary = folder.path().join("twiceshy.exe");
        // It waits for its input to end.
        let program = fs::read(std::env::var_os("ComSpec").unwrap()).unwrap();
        fs::write(&binary, &program).unwrap();
        let running = [&program[..], b"third"].map(|next| {
            let child = Command::new(&binary).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
            replace_running(&binary, next).unwrap();
            child
        });
        assert_eq!(fs::read(&binary).unwrap(), b"third");
        running.into_iter().for_each(|mut child| drop(child.wait()));
        replace_running(&binary, b"fourth").unwrap();
        assert_eq!(files::entries(folder.path()), [binary.with_extension("0.old"), binary]);
    }
}
