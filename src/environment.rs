//! What the process's environment says, handed to the operations as values.

use std::env;

use anyhow::{Context, Result};
use twiceshy_app::{App, Host};
use twiceshy_core::Error;
use twiceshy_store::Home;

pub(crate) const HOST: Host = Host { variable: |name| env::var(name).ok(), warn: crate::ui::warn };

pub(crate) fn home() -> Result<Home> {
    let user = env::home_dir();
    let folder = match env::var_os("TWICESHY_HOME").filter(|folder| !folder.is_empty()) {
        Some(chosen) => std::path::absolute(chosen)?,
        None => {
            let homeless = || Error::system("cannot find your home directory").hint("You can set TWICESHY_HOME.");
            user.as_ref().ok_or_else(homeless)?.join(".twiceshy")
        }
    };
    Ok(Home { folder, user })
}

/// For the project around the current directory.
pub(crate) fn app() -> Result<App> {
    let cwd = env::current_dir().context("cannot find the current directory")?;
    Ok(App::at(&home()?, cwd, HOST))
}
