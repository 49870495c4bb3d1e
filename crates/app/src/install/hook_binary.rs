//! The path under which hooks, plugins and MCP settings name twiceshy. It has to outlive an upgrade.

use std::path::PathBuf;

use twiceshy_system::folders::RealPath;
use twiceshy_update::HookCopy;

use crate::update::{own_path, own_version};
use crate::{App, Result};

impl App {
    /// The copy if one is needed. Else this binary, by its name on `PATH` if it has one: a package manager's link
    /// outlives the version it points to.
    pub(crate) fn hook_binary(&self) -> Result<PathBuf> {
        if let Some(copy) = self.needed_copy()? {
            return Ok(copy);
        }
        let real = own_path()?;
        let mut names = self.host.places_on_path(real.file_name().unwrap_or_default()).into_iter();
        Ok(names.find(|name| name.real_path().is_ok_and(|target| target == real)).unwrap_or(real))
    }

    pub(crate) fn needed_copy(&self) -> Result<Option<PathBuf>> {
        Ok(HookCopy::is_needed_for(&own_path()?).then(|| self.hook_copy().path()))
    }

    pub(crate) fn make_hook_copy(&self) -> Result<()> {
        Ok(self.hook_copy().make(&own_path()?)?)
    }

    /// After an upgrade of a package, its first command brings the hooks to its version.
    pub fn renew_hook_copy(&self) -> Result<()> {
        Ok(self.hook_copy().renew(&own_path()?, &own_version()?)?)
    }

    /// Gives that first command to the packages that may have been upgraded, since the user may never type one.
    pub(crate) fn look_for_newer_packages(&self) {
        let copy = self.hook_copy();
        let Some(own) = own_path().ok().filter(|own| copy.is(own)) else { return };
        let places = self.host.places_on_path(own.file_name().unwrap_or_default());
        for program in copy.possible_successors(places.into_iter().find(|place| place.is_file())) {
            // One that does not start may be half installed. The copy goes on working, and asks again next time.
            let _ = self.start_program(&program, &["housekeeping"]);
        }
    }

    fn hook_copy(&self) -> HookCopy<'_> {
        HookCopy { home: self.home() }
    }
}
