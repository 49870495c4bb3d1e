//! The `rule` commands that change a file.

use anyhow::{Context as _, Result, bail, ensure};
use serde_json::json;
use twiceshy_core::rule::{Rule, Scope, Spec};
use twiceshy_judge::examples::failures;
use twiceshy_store::files;
use twiceshy_store::rules::{self, Rulebook, changes};

use crate::commands::{Changing, rule_json};
use crate::context::Context;
use crate::{platform, ui};

pub(super) fn amend(
    context: &Context,
    id: &str,
    mode: Changing,
    what: &str,
    change: impl FnOnce(&mut Spec),
) -> Result<()> {
    let book = Rulebook::load(&context.project);
    let listed = book.find(id)?;
    let source = if mode.dry_run {
        listed.source.clone()
    } else {
        changes::amend(&context.project, &listed.source, what, change)?
    };
    if mode.json {
        return ui::json(&rule_json(&source));
    }
    say!("{} is {what}.", ui::plain(&source.rule.id));
    if source.scope == Scope::Team {
        ui::note(&format!(
            "It is the team's rule: once you commit {}, this holds for everyone.",
            source.file.display()
        ));
    }
    if let Some(winner) = listed.replaced_by.as_ref().filter(|_| source.rule.is_enabled()) {
        ui::note(&format!("It stays out of force while {winner} replaces it."));
    }
    mode.say_if_dry();
    Ok(())
}

pub(super) fn edit(context: &Context, id: &str, mode: Changing) -> Result<()> {
    let book = Rulebook::load(&context.project);
    let file = match book.problem_with(id) {
        Some(problem) => &problem.file,
        None => &book.find(id)?.source.file,
    };
    let before = String::from_utf8_lossy(&std::fs::read(file)?).into_owned();
    let (after, rule) = in_editor(id, &files::read_text(file).unwrap_or_else(|_| before.clone()))?;
    ensure!(
        String::from_utf8_lossy(&std::fs::read(file)?) == before,
        "{} changed while you were editing, so it was left alone. Your text was:\n{after}",
        file.display()
    );
    let is_changed = Some(&after) != files::read_text(file).ok().as_ref();
    if is_changed && !mode.dry_run {
        changes::write(&context.project, file, Some(&after), "edited")?;
    }
    failures(&rule).iter().for_each(|failure| ui::warn(failure));
    match mode.json {
        true => ui::json(&json!({ "id": rule.id, "changed": is_changed }))?,
        false => say!("{}", if is_changed { "Saved." } else { "Nothing changed." }),
    }
    mode.say_if_dry();
    Ok(())
}

/// Lets the user edit a copy until it loads. If they give up, the copy is kept.
pub(in crate::commands) fn in_editor(id: &str, text: &str) -> Result<(String, Rule)> {
    let folder = tempfile::tempdir()?;
    let draft = folder.path().join(format!("{id}.md"));
    std::fs::write(&draft, text)?;
    let chosen =
        ["VISUAL", "EDITOR"].iter().find_map(|name| std::env::var(name).ok().filter(|editor| !editor.is_empty()));
    let editor = chosen
        .or_else(|| ui::is_interactive().then(|| "vi".to_owned()))
        .context("there is no terminal and no $EDITOR. `twiceshy rule show ID` names the file to edit.")?;
    loop {
        let status = platform::shell(&format!("{editor} \"$1\"")).arg("editor").arg(&draft).status()?;
        ensure!(status.success(), "the editor `{editor}` failed, so nothing was changed.");
        match rules::read(&draft) {
            Ok(rule) => return Ok((files::read_text(&draft)?, rule)),
            Err(error)
                if ui::is_interactive()
                    && ui::confirm(
                        &ui::plain(format_args!("The rule does not load: {error}. Edit it again?")),
                        true,
                    )? => {}
            Err(error) => bail!(
                "the rule would not load: {error}. Nothing was changed, and your text is in {}.",
                folder.keep().join(format!("{id}.md")).display()
            ),
        }
    }
}

pub(super) fn revert(context: &Context, id: &str, mode: Changing) -> Result<()> {
    let undone = changes::revert(&context.project, id, mode.dry_run)?;
    match mode.json {
        true => ui::json(&json!({ "id": id, "undone": undone.why, "removed": undone.before.is_none() }))?,
        false => say!(
            "{}",
            ui::plain(format_args!(
                "Undid \"{}\" of {}{}.",
                undone.why,
                ui::date(undone.at),
                if undone.before.is_none() { ", which removes the rule" } else { "" }
            ))
        ),
    }
    mode.say_if_dry();
    Ok(())
}
