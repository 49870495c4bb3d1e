//! `twiceshy plugins`.

use anyhow::Result;
use twiceshy_app::App;

use super::options::Changing;
use crate::ui;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Install the Claude Code plugins that the repository's config lists, once you have trusted it
    Install(Changing),
}

pub(super) fn run(app: &App, Command::Install(changing): Command) -> Result<()> {
    let show_line = |line: &str| {
        if !changing.json {
            say!("{}", ui::plain(line));
        }
    };
    changing.show(app.install_plugins(changing.mode(), &show_line)?, || {})
}
