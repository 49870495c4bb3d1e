//! Replaces the binary with a signed release, and can put an earlier one back.

mod owner;
mod release;
mod state;
mod swap;

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
pub use release::Release;
pub use semver::Version;
pub use state::State;
use twiceshy_core::{DAY, Millis};
use twiceshy_store::config::Update;
use twiceshy_store::{Home, files};

const FAILURES_BEFORE_PAUSE: u32 = 3;

pub struct Updater<'a> {
    pub home: &'a Home,
    pub config: &'a Update,
    /// The one that is running, with no link in its path.
    pub binary: PathBuf,
    pub version: Version,
}

impl Updater<'_> {
    /// The address and the key.
    pub fn source(&self) -> Result<(&str, &str)> {
        let source = self.config.url.as_deref().zip(self.config.public_key.as_deref());
        source.with_context(|| {
            format!(
                "no releases are configured. Set `url` and `public_key` under [update] in {}.",
                self.home.join("config.toml").display()
            )
        })
    }

    /// The package manager that installed the binary, and that alone should replace it.
    pub fn owner(&self) -> Option<&'static str> {
        owner::of(&self.binary)
    }

    /// The newest release, if it is newer than this.
    pub fn check(&self) -> Result<Option<Release>> {
        let (url, _) = self.source()?;
        let _lock = self.lock()?;
        self.counted(|| Ok(Release::newest(url)?.filter(|release| release.version > self.version)))
    }

    /// The version that was installed, if there was a newer one.
    pub fn now(&self, progress: &dyn Fn(u64, u64)) -> Result<Option<Version>> {
        let ((url, _), _lock) = (self.source()?, self.lock()?);
        self.require_own()?;
        let newer = || Ok(Release::newest(url)?.filter(|release| release.version > self.version));
        self.counted(|| newer().and_then(|release| release.map(|release| self.install(release, progress)).transpose()))
    }

    pub fn is_due(&self) -> Result<bool> {
        let state = self.state()?;
        let usual = Millis::from(self.config.interval_minutes.get()) * 60_000;
        let wait = if state.failures >= FAILURES_BEFORE_PAUSE { usual.max(DAY) } else { usual };
        // A clock that was set back must not stop updates for as long.
        Ok(state.last_check.is_none_or(|at| (files::now() - at).abs() >= wait))
    }

    /// Returns what the user has not been told yet.
    pub fn in_background(&self) -> Result<Option<String>> {
        let _lock = self.lock()?;
        if !self.is_due()? {
            return Ok(None);
        }
        self.counted(|| {
            let settled = self.state()?.settled;
            let is_news =
                |release: &Release| release.version > self.version && Some(&release.version) > settled.as_ref();
            let Some(release) = Release::newest(self.source()?.0)?.filter(is_news) else { return Ok(None) };
            let version = release.version.clone();
            let news = match self.owner() {
                Some(owner) => format!("version {version} is out. Update it with {owner}."),
                None => format!("updated to {}. Undo: twiceshy update --rollback", self.install(release, &|_, _| {})?),
            };
            self.change_state(|state| state.settled = Some(version))?;
            Ok(Some(news))
        })
    }

    /// To `wanted`, or else to the newest one before this. Automatic updates then pass over the version that was left.
    pub fn roll_back(&self, wanted: Option<&Version>, dry_run: bool) -> Result<Version> {
        let _lock = self.lock()?;
        self.require_own()?;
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

    fn install(&self, release: Release, progress: &dyn Fn(u64, u64)) -> Result<Version> {
        let scratch = tempfile::tempdir_in(self.folder())?;
        self.upgrade(&release.fetch(self.source()?.1, scratch.path(), progress)?, &release.version)?;
        self.log(&format!("updated from {} to {}", self.version, release.version));
        Ok(release.version)
    }

    fn require_own(&self) -> Result<()> {
        self.owner().map_or(Ok(()), |owner| {
            bail!("{} was installed by {owner}, so use that to change it.", self.binary.display())
        })
    }

    /// Counts as a failure until it has succeeded, so that one which is killed is not tried again at once.
    fn counted<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.change_state(|state| {
            (state.last_check, state.failures) = (Some(files::now()), state.failures.saturating_add(1))
        })?;
        let result = work().inspect_err(|error| self.log(&format!("failed: {error:#}")))?;
        self.change_state(|state| state.failures = 0)?;
        self.log("checked");
        Ok(result)
    }

    fn folder(&self) -> PathBuf {
        self.home.join("updates")
    }

    fn lock(&self) -> Result<File> {
        self.home.create(&self.folder())?;
        let lock = files::open_for_append(&self.folder().join("lock"))?;
        lock.try_lock().ok().context("another update is under way. See `twiceshy update --logs`.")?;
        Ok(lock)
    }
}
