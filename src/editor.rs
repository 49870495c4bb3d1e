//! The user's own editor, on a copy.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::ui;

/// Lets the user edit `text` until `load` accepts it. If they give up, the copy is kept.
pub(crate) fn edit<T>(name: &str, text: &str, load: impl Fn(&Path) -> Result<T>) -> Result<T> {
    let folder = tempfile::tempdir()?;
    let draft = folder.path().join(name);
    std::fs::write(&draft, text)?;
    let chosen =
        ["VISUAL", "EDITOR"].iter().find_map(|name| std::env::var(name).ok().filter(|editor| !editor.is_empty()));
    let editor = chosen
        .or_else(|| ui::is_interactive().then(|| "vi".to_owned()))
        .context("there is no terminal and no $EDITOR. `twiceshy rule show ID` and `twiceshy memory show` name the files to edit.")?;
    loop {
        let status = twiceshy_store::process::shell(&format!("{editor} \"$1\"")).arg("editor").arg(&draft).status()?;
        ensure!(status.success(), "the editor `{editor}` failed, so nothing was changed.");
        match load(&draft) {
            Ok(loaded) => return Ok(loaded),
            Err(error)
                if ui::is_interactive()
                    && ui::confirm(&ui::plain(format_args!("It does not load: {error:#}. Edit it again?")), true)? => {}
            Err(error) => bail!(
                "it would not load: {error:#}. Nothing was changed, and your text is in {}.",
                folder.keep().join(name).display()
            ),
        }
    }
}
