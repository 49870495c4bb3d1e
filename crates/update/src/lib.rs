//! Replaces the binary with a signed release, and can put an earlier one back.

mod archive;
mod hook_copy;
mod owner;
mod package;
mod release;
mod state;
mod swap;
#[cfg(all(test, unix))]
mod tests;

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use twiceshy_core::{DAY, Millis};
use twiceshy_store::config::Update;
use twiceshy_store::{Home, InHome, clock, files};

pub use hook_copy::HookCopy;
pub use owner::Owner;
pub use release::Release;
pub use semver::Version;
pub use state::State;
/// After this many failures in a row, checks in the background wait at least a day.
const FAILURES_BEFORE_PAUSE: u32 = 3;

pub struct Updater<'a> {
    pub home: &'a Home,
    pub config: &'a Update,
    /// The path of the running binary, with links resolved.
    pub binary: PathBuf,
    pub version: Version,
}

impl Updater<'_> {
    /// The address of the releases, and the public key that they are signed with.
    pub fn source(&self) -> Result<(&str, &str)> {
        let source = self.config.url.as_deref().zip(self.config.public_key.as_deref());
        source.with_context(|| {
            format!(
                "no releases are configured. Set `url` and `public_key` under [update] in {}.",
                self.home.path(InHome::Config).display()
            )
        })
    }

    /// The package manager that installed the binary, and that alone should replace it.
    pub fn owner(&self) -> Option<Owner> {
        let copy = HookCopy { home: self.home };
        if copy.is(&self.binary) { copy.owner() } else { owner::of(&self.binary) }
    }

    /// The newest release, if it is newer than the running version.
    pub fn check(&self) -> Result<Option<Release>> {
        let (url, _) = self.source()?;
        let _lock = self.lock()?;
        self.attempt(|| self.newer_release(url))
    }

    /// Installs the newest release and returns its version, or `None` if the running version is the newest.
    pub fn now(&self, progress: &dyn Fn(u64, u64)) -> Result<Option<Version>> {
        self.require_unmanaged()?;
        let (url, _) = self.source()?;
        let _lock = self.lock()?;
        self.attempt(|| self.newer_release(url)?.map(|release| self.install(release, progress)).transpose())
    }

    pub fn is_due(&self) -> Result<bool> {
        let state = self.state()?;
        let usual = Millis::from(self.config.interval_minutes.get()) * 60_000;
        let wait = if state.failures >= FAILURES_BEFORE_PAUSE { usual.max(DAY) } else { usual };
        // A clock that was set back must not stop updates for as long.
        Ok(state.last_check.is_none_or(|at| (clock::now() - at).abs() >= wait))
    }

    /// Updates if a check is due, and returns a message for the user if there is news.
    pub fn in_background(&self) -> Result<Option<String>> {
        let _lock = self.lock()?;
        if !self.is_due()? {
            return Ok(None);
        }
        self.attempt(|| {
            let settled = self.state()?.settled;
            let is_news = |release: &Release| Some(&release.version) > settled.as_ref();
            let Some(release) = self.newer_release(self.source()?.0)?.filter(is_news) else { return Ok(None) };
            let version = release.version.clone();
            let news = match self.owner() {
                Some(owner) => format!("version {version} is out. Update it with {}.", owner.how()),
                None => format!("updated to {}. Undo: twiceshy update --rollback", self.install(release, &|_, _| {})?),
            };
            self.change_state(|state| state.settled = Some(version))?;
            Ok(Some(news))
        })
    }

    /// Goes back to `wanted`, or else to the newest kept version before the running one.
    ///
    /// Automatic updates then skip the version that was left.
    pub fn roll_back(&self, wanted: Option<&Version>, dry_run: bool) -> Result<Version> {
        let _lock = self.lock()?;
        self.require_unmanaged()?;
        let kept = self.kept();
        let found = kept.iter().find(|kept| wanted.map_or(**kept < self.version, |wanted| wanted == *kept));
        let Some(version) = found else {
            ensure!(!kept.is_empty(), "no earlier version is kept. One is from the first update on.");
            bail!(
                "there is no such version to go back to. Kept are: {}.",
                kept.iter().map(Version::to_string).collect::<Vec<_>>().join(", ")
            );
        };
        if !dry_run {
            self.restore(version).inspect_err(|error| self.log(&format!("rollback failed: {error:#}")))?;
            self.change_state(|state| state.settled = state.settled.take().max(Some(self.version.clone())))?;
            self.log(&format!("rolled back from {} to {version}", self.version));
        }
        Ok(version.clone())
    }

    fn newer_release(&self, url: &str) -> Result<Option<Release>> {
        Ok(Release::newest(url)?.filter(|release| release.version > self.version))
    }

    fn install(&self, release: Release, progress: &dyn Fn(u64, u64)) -> Result<Version> {
        let scratch = tempfile::tempdir_in(self.folder())?;
        let (_, key) = self.source()?;
        let binary = release.fetch(key, scratch.path(), progress)?;
        self.upgrade(&binary, &release.version)?;
        self.log(&format!("updated from {} to {}", self.version, release.version));
        Ok(release.version)
    }

    fn require_unmanaged(&self) -> Result<()> {
        if let Some(owner) = self.owner() {
            bail!("{} was installed by {}, so change it with {}.", self.binary.display(), owner.name, owner.how());
        }
        Ok(())
    }

    /// Records an attempt. It counts as a failure until it succeeds, so that a killed one is not repeated at once.
    fn attempt<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.change_state(|state| {
            state.last_check = Some(clock::now());
            state.failures = state.failures.saturating_add(1);
        })?;
        let result = work().inspect_err(|error| self.log(&format!("failed: {error:#}")))?;
        self.change_state(|state| state.failures = 0)?;
        self.log("checked");
        Ok(result)
    }

    fn folder(&self) -> PathBuf {
        self.home.path(InHome::Updates)
    }

    fn lock(&self) -> Result<File> {
        self.home.create(&self.folder())?;
        let lock = files::open_for_append(&self.folder().join("lock"))?;
        lock.try_lock().ok().context("another update is under way. See `twiceshy update --logs`.")?;
        Ok(lock)
    }
}
