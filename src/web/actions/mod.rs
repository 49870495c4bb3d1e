//! What the pages' forms do: each is one call that a command also makes.

mod review;
mod rule;
mod run;
mod skill;

use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Result, ensure};
use twiceshy_core::Error;

use super::Fields;
use super::messages::text;
use super::view::View;

pub(super) use review::review;
pub(super) use rule::rule;
pub(super) use run::run;
pub(super) use skill::skill;

pub(super) struct Form<'a>(pub &'a Fields);

pub(super) struct Done {
    pub message: String,
    /// The address to go to afterwards.
    pub next: String,
}

impl Done {
    pub(super) fn new(message: String, next: String) -> Self {
        Self { message, next }
    }
}

impl Form<'_> {
    fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// The text area, with the CRLF line ends that browsers send turned into LF.
    fn text(&self) -> String {
        self.get("text").replace("\r\n", "\n")
    }
}

fn require_current(view: &View, is_current: bool) -> Result<()> {
    ensure!(is_current, Error::conflict(text!(view, "refusal-stale-page")));
    Ok(())
}

/// Two clicks must not both find the page current.
fn wait_for_other_forms() -> MutexGuard<'static, ()> {
    static BUSY: Mutex<()> = Mutex::new(());
    BUSY.lock().unwrap_or_else(PoisonError::into_inner)
}

fn with_way_back(view: &View, message: String, command: String) -> String {
    format!("{} {}", message.trim_end(), text!(view, "done-way-back", command = command))
}
