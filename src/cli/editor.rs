//! The user's own editor, on a copy.

use std::path::Path;

use anyhow::{Result, bail};
use twiceshy_core::Error;
use twiceshy_store::files;
use twiceshy_system::programs;

use super::prompt;
use crate::environment::HOST;

/// Lets the user edit `text` until `load` accepts it. If they give up, the copy is kept.
pub(super) fn edit<T>(name: &str, text: &str, load: impl Fn(&Path) -> Result<T>) -> Result<T> {
    let folder = tempfile::tempdir()?;
    let copy = folder.path().join(name);
    std::fs::write(&copy, text)?;
    let editor = chosen_editor()?;
    loop {
        if !programs::shell(&format!("{editor} \"$1\"")).arg("editor").arg(&copy).status()?.success() {
            bail!(Error::system(format!("the editor `{editor}` failed, so nothing was changed")));
        }
        let error = match load(&copy) {
            Ok(loaded) => return Ok(loaded),
            Err(error) => error,
        };
        let question = format!("It does not load: {error:#}. Edit it again?");
        if !prompt::is_interactive() || !prompt::confirm(&question, true)? {
            let hint = format!("Nothing was changed, and your text is in {}.", folder.keep().join(name).display());
            bail!(Error::invalid(format!("it would not load: {error:#}")).hint(hint));
        }
    }
}

/// Returns the text of a rule that loads.
pub(super) fn edit_rule(id: &str, text: &str) -> Result<String> {
    edit(&format!("{}.md", files::safe_name(id)), text, |copy| {
        twiceshy_rules::book::read(copy)?;
        files::read_text(copy)
    })
}

fn chosen_editor() -> Result<String> {
    match ["VISUAL", "EDITOR"].into_iter().filter_map(HOST.variable).find(|editor| !editor.is_empty()) {
        Some(editor) => Ok(editor),
        None if prompt::is_interactive() => Ok(if cfg!(windows) { "notepad" } else { "vi" }.into()),
        None => {
            let hint = "`twiceshy rule show ID` and `twiceshy memory show` name the files to edit.";
            bail!(Error::invalid("there is no terminal and no $EDITOR").hint(hint))
        }
    }
}
