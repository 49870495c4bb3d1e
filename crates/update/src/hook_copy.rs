//! A copy of the binary in the home, for hooks that cannot rely on the path of a package.
//!
//! A cache is emptied, a project is deleted, and a version of Node is removed with all its packages. Hooks that named
//! such a path would stop in silence.

use std::env::consts::EXE_SUFFIX;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use semver::Version;
use serde::{Deserialize, Serialize};
use twiceshy_store::{Home, InHome, files};
use twiceshy_system::folders::RealPath;

use crate::Owner;
use crate::package::{Manager, Package};
use crate::swap::{run_program, swap};

const FORMAT: u32 = 1;
const ORIGIN: &str = "origin.json";
const LOCK: &str = "lock";

pub struct HookCopy<'a> {
    pub home: &'a Home,
}

/// What the copy was made from.
#[derive(Serialize, Deserialize)]
struct Origin {
    version: u32,
    manager: Manager,
    binary: PathBuf,
    stamp: Option<[u64; 3]>,
}

impl HookCopy<'_> {
    pub fn is_needed_for(binary: &Path) -> bool {
        Package::of(binary).is_some_and(|package| !package.stays)
    }

    pub fn path(&self) -> PathBuf {
        self.file(&format!("twiceshy{EXE_SUFFIX}"))
    }

    /// `binary` has its links resolved, here and below.
    pub fn is(&self, binary: &Path) -> bool {
        self.path().real_path().is_ok_and(|copy| copy == binary)
    }

    /// All that is kept for the copy. Nothing, if the folder is another program's.
    pub fn files(&self) -> Vec<PathBuf> {
        // On Windows, a version that was still running has been set aside under a longer name.
        let is_own = |name: &str| name.split('.').next() == Some("twiceshy") || [ORIGIN, LOCK].contains(&name);
        let mut all = self.origin().map_or(Vec::new(), |_| files::entries(&self.home.path(InHome::Program)));
        all.retain(|file| file.file_name().and_then(|name| name.to_str()).is_some_and(is_own));
        all
    }

    /// Copies a package's binary, whichever version was there.
    pub fn make(&self, binary: &Path) -> Result<()> {
        let package = Package::of(binary).context("this binary is not from a package")?;
        let _lock = self.lock()?;
        self.write(binary, package)
    }

    /// Replaces an existing copy, if `binary` is what its package holds now, or is a later package's.
    pub fn renew(&self, binary: &Path, version: &Version) -> Result<()> {
        let Some(package) = self.origin().and_then(|_| Package::of(binary)) else { return Ok(()) };
        let _lock = self.lock()?;
        let Some(origin) = self.origin() else { return Ok(()) };
        let is_due = if origin.binary == package.binary {
            origin.stamp != files::stamp_at(binary)
        } else {
            // Two packages of one version must not take turns.
            let is_orphaned = !origin.binary.exists() || origin.manager.is_cache() && !package.manager.is_cache();
            self.version().is_none_or(|own| *version > own || *version == own && is_orphaned)
        };
        if is_due { self.write(binary, package) } else { Ok(()) }
    }

    /// The copy's package if it has changed, and the program on `PATH` if that is a third one.
    pub fn possible_successors(&self, on_path: Option<PathBuf>) -> Vec<PathBuf> {
        let Some(origin) = self.origin() else { return Vec::new() };
        let known = [self.path(), origin.binary.clone()].map(|path| path.real_path().ok());
        let has_changed = files::stamp_at(&origin.binary).is_some_and(|now| Some(now) != origin.stamp);
        let other = on_path.filter(|program| !known.contains(&program.real_path().ok()));
        has_changed.then_some(origin.binary).into_iter().chain(other).collect()
    }

    /// Nothing ever upgrades a cache, so a copy from one may update itself.
    pub(crate) fn owner(&self) -> Option<Owner> {
        self.origin().map(|origin| origin.manager).filter(|manager| !manager.is_cache()).map(Manager::owner)
    }

    fn write(&self, binary: &Path, package: Package) -> Result<()> {
        // The stamp is taken first, so that an upgrade during the copying is noticed later.
        let stamp = files::stamp_at(binary);
        let bytes = fs::read(binary).with_context(|| format!("cannot read {}", binary.display()))?;
        if self.path().exists() {
            swap(&self.path(), &bytes)?;
        } else {
            files::replace(&self.path(), &bytes)?;
        }
        // A store's files may be read-only, so the package's own rights will not do.
        #[cfg(unix)]
        fs::set_permissions(self.path(), std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        let origin = Origin { version: FORMAT, manager: package.manager, binary: package.binary, stamp };
        files::replace(&self.file(ORIGIN), &serde_json::to_vec(&origin)?)
    }

    fn version(&self) -> Option<Version> {
        let said = run_program(&self.path(), &["--version"], &self.home.folder).ok()?;
        said.trim().strip_prefix("twiceshy ")?.parse().ok()
    }

    fn origin(&self) -> Option<Origin> {
        files::read_versioned(&self.file(ORIGIN), FORMAT).ok()?
    }

    fn lock(&self) -> Result<File> {
        self.home.create(&self.home.path(InHome::Program))?;
        files::lock(&self.file(LOCK))
    }

    fn file(&self, name: &str) -> PathBuf {
        self.home.path(InHome::Program).join(name)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;
    use std::sync::MutexGuard;

    use super::*;
    use crate::tests::take_turn;

    const PROJECT: &str = "shop/node_modules/twiceshy/bin/twiceshy";
    const OTHER_PROJECT: &str = "blog/node_modules/twiceshy/bin/twiceshy";
    const CACHE: &str = ".npm/_npx/0a1b/node_modules/twiceshy/bin/twiceshy";

    struct Machine {
        folder: tempfile::TempDir,
        home: Home,
        _turn: MutexGuard<'static, ()>,
    }

    impl Machine {
        /// With a copy of version 2, from the package at `place`.
        fn set_up_from(place: &str) -> Self {
            let folder = tempfile::tempdir().unwrap();
            let machine =
                Self { home: Home { folder: folder.path().join("home"), user: None }, folder, _turn: take_turn() };
            machine.copy().make(&machine.install(place, 2)).unwrap();
            machine
        }

        fn copy(&self) -> HookCopy<'_> {
            HookCopy { home: &self.home }
        }

        fn install(&self, place: &str, major: u64) -> PathBuf {
            let binary = self.folder.path().join(place);
            files::replace(&binary, format!("#!/bin/sh\necho twiceshy {major}.0.0\n# {place}").as_bytes()).unwrap();
            fs::set_permissions(&binary, PermissionsExt::from_mode(0o555)).unwrap();
            binary
        }

        /// Installs and runs a version, and says whether the hooks have it afterwards.
        fn takes(&self, place: &str, major: u64) -> bool {
            let binary = self.install(place, major);
            self.copy().renew(&binary, &Version::new(major, 0, 0)).unwrap();
            fs::read(self.copy().path()).unwrap() == fs::read(binary).unwrap()
        }
    }

    #[test]
    fn the_copy_follows_its_own_package_up_and_down() {
        let machine = Machine::set_up_from(PROJECT);
        assert_eq!([3, 1].map(|major| machine.takes(PROJECT, major)), [true, true]);
    }

    #[test]
    fn another_package_takes_over_only_with_a_later_version() {
        let machine = Machine::set_up_from(PROJECT);
        assert_eq!([1, 2, 3].map(|major| machine.takes(OTHER_PROJECT, major)), [false, false, true]);
        assert!(!machine.takes("checkout/target/debug/twiceshy", 4));
    }

    #[test]
    fn the_same_version_takes_over_from_a_cache_and_from_a_package_that_is_gone() {
        let machine = Machine::set_up_from(CACHE);
        assert_eq!(machine.copy().owner(), None);
        assert!(machine.takes(PROJECT, 2) && !machine.takes(CACHE, 2));
        assert_eq!(machine.copy().owner().unwrap().name, "npm");
        fs::remove_file(machine.folder.path().join(PROJECT)).unwrap();
        assert_eq!([1, 2].map(|major| machine.takes(OTHER_PROJECT, major)), [false, true]);
    }

    #[test]
    fn only_a_changed_package_or_a_third_program_is_asked() {
        let machine = Machine::set_up_from(PROJECT);
        let (package, other) = (machine.folder.path().join(PROJECT), machine.install(OTHER_PROJECT, 3));
        let asked = |on_path: &Path| machine.copy().possible_successors(Some(on_path.into()));
        assert!(asked(&package).is_empty() && asked(&machine.copy().path()).is_empty());
        assert_eq!(asked(&other), [other]);
        machine.install(PROJECT, 10);
        assert_eq!(asked(&package), [package]);
    }

    #[test]
    fn a_command_makes_no_copy_where_there_is_none() {
        let machine = Machine::set_up_from(PROJECT);
        fs::remove_dir_all(&machine.home.folder).unwrap();
        machine.copy().renew(&machine.install(PROJECT, 3), &Version::new(3, 0, 0)).unwrap();
        assert!(!machine.home.folder.exists());
    }
}
