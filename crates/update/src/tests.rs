//! The swap and the rollback, with shell scripts in the place of binaries.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::{Mutex, MutexGuard};

use tempfile::TempDir;
use twiceshy_store::history::History;
use twiceshy_store::{InHome, clock};

use super::*;

/// Linux refuses to run a file that another thread's child process still has open for writing.
pub(crate) fn take_turn() -> MutexGuard<'static, ()> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    ONE_AT_A_TIME.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

/// A program that reports version `major`, and fails the command `failing`.
fn program(major: u64, failing: &str) -> String {
    format!("#!/bin/sh\n[ \"$1\" = '{failing}' ] && exit 1\necho twiceshy {major}.0.0\n")
}

fn working(major: u64) -> String {
    program(major, "nothing")
}

fn version(major: u64) -> Version {
    Version::new(major, 0, 0)
}

struct Installation {
    home: Home,
    config: Update,
    binary: PathBuf,
    scratch: TempDir,
    _turn: MutexGuard<'static, ()>,
}

impl Installation {
    fn of(program: &str) -> Self {
        let turn = take_turn();
        let scratch = tempfile::tempdir().unwrap();
        let binary = scratch.path().join("bin/twiceshy");
        files::replace(&binary, program.as_bytes()).unwrap();
        fs::set_permissions(&binary, fs::Permissions::from_mode(0o755)).unwrap();
        let home = Home { folder: scratch.path().join("home"), user: None };
        Self { home, config: Update::default(), binary, scratch, _turn: turn }
    }

    fn running(&self, major: u64) -> Updater<'_> {
        Updater { home: &self.home, config: &self.config, binary: self.binary.clone(), version: version(major) }
    }

    fn upgrade(&self, from: u64, program: &str) -> Result<()> {
        self.running(from).upgrade(program.as_bytes(), &version(from + 1))
    }

    fn installed(&self) -> String {
        fs::read_to_string(&self.binary).unwrap()
    }
}

#[test]
fn an_upgrade_swaps_the_binary_and_keeps_the_last_three() {
    let installation = Installation::of(&working(1));
    for from in 1..=4 {
        installation.upgrade(from, &working(from + 1)).unwrap();
    }
    assert_eq!(installation.installed(), working(5));
    assert_eq!(installation.running(5).kept(), [4, 3, 2].map(version));
}

#[test]
fn a_binary_that_fails_its_smoke_test_is_not_installed() {
    let installation = Installation::of(&working(1));
    for candidate in [program(2, "demo"), working(7)] {
        let error = installation.upgrade(1, &candidate).unwrap_err();
        assert!(error.to_string().contains("failed its smoke test"), "{error:#}");
        assert_eq!(installation.installed(), working(1));
    }
}

#[test]
fn the_old_binary_comes_back_if_the_new_one_cannot_migrate() {
    let installation = Installation::of(&working(1));
    let error = installation.upgrade(1, &program(2, "update")).unwrap_err();
    assert!(error.to_string().contains("1.0.0 is back"), "{error:#}");
    assert_eq!(installation.installed(), working(1));
}

#[test]
fn a_rollback_restores_the_previous_version_and_settles_the_one_it_left() {
    let installation = Installation::of(&working(1));
    installation.upgrade(1, &working(2)).unwrap();
    let updater = installation.running(2);
    assert!(updater.roll_back(Some(&version(9)), false).unwrap_err().to_string().contains("Kept are: 1.0.0"));
    assert_eq!(updater.roll_back(None, true).unwrap(), version(1));
    assert_eq!(installation.installed(), working(2));

    updater.roll_back(None, false).unwrap();
    assert_eq!(installation.installed(), working(1));
    assert_eq!(updater.state().unwrap().settled, Some(version(2)));
}

#[test]
fn a_rollback_sets_aside_a_history_that_the_old_version_cannot_open() {
    let installation = Installation::of(&program(1, "update"));
    let database = installation.home.path(InHome::History);
    drop(History::open(&installation.home).unwrap());
    installation.upgrade(1, &working(2)).unwrap();
    let kept = fs::read(installation.home.folder.join("updates/1.0.0").join(InHome::History.name())).unwrap();

    installation.running(2).roll_back(None, false).unwrap();
    assert_eq!(fs::read(database).unwrap(), kept);
    assert!(files::entries(&installation.home.folder.join("backups"))[0].join(InHome::History.name()).exists());
}

#[test]
fn a_binary_of_a_package_manager_is_left_alone() {
    let installation = Installation::of(&working(1));
    installation.upgrade(1, &working(2)).unwrap();
    fs::create_dir(installation.scratch.path().join("conda-meta")).unwrap();
    assert!(installation.running(2).roll_back(None, false).unwrap_err().to_string().contains("installed by conda"));
    assert_eq!(installation.installed(), working(2));
}

#[test]
fn three_failures_in_a_row_put_off_the_next_check() {
    let installation = Installation::of(&working(1));
    let updater = installation.running(1);
    let is_due_after = |failures, hours: Millis| {
        let last_check = Some(clock::now() - hours * DAY / 24);
        updater.change_state(|state| (state.failures, state.last_check) = (failures, last_check)).unwrap();
        updater.is_due().unwrap()
    };
    assert!(is_due_after(2, 2) && is_due_after(3, 25));
    assert!(!is_due_after(0, 0) && !is_due_after(3, 2));
}
