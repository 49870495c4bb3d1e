//! The flags that many commands share.

use anyhow::Result;
use twiceshy_core::Mode;
use twiceshy_core::rule::Scope;

use crate::ui;

#[derive(clap::Args, Clone, Copy, Default)]
pub(super) struct Report {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(clap::Args, Clone, Copy, Default)]
pub(super) struct Changing {
    /// Show what would change, and change nothing
    #[arg(long, global = true)]
    pub dry_run: bool,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Changing {
    pub(super) fn mode(self) -> Mode {
        if self.dry_run { Mode::DryRun } else { Mode::Apply }
    }

    /// Prints `data` under --json, and else lets `in_words` print. Then it says so if this was a dry run.
    pub(super) fn show(self, data: impl serde::Serialize, in_words: impl FnOnce()) -> Result<()> {
        Report { json: self.json }.show(data, in_words)?;
        if self.dry_run {
            ui::note("Dry run: nothing was changed.");
        }
        Ok(())
    }
}

impl Report {
    /// Prints `data` under --json, and else lets `in_words` print.
    pub(super) fn show(self, data: impl serde::Serialize, in_words: impl FnOnce()) -> Result<()> {
        if self.json {
            return ui::json(&data);
        }
        in_words();
        Ok(())
    }
}

#[derive(clap::Args, Clone, Copy, Default)]
pub(super) struct Reach {
    /// For all your projects, not only this one
    #[arg(long)]
    pub global: bool,
}

impl Reach {
    pub(super) fn scope(self) -> Scope {
        if self.global { Scope::Global } else { Scope::Private }
    }
}
