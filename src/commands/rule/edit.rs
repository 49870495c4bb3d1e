//! The `rule` commands that change a file.

use anyhow::{Result, anyhow};
use serde_json::json;
use twiceshy_core::rule::{Rule, Scope, Spec};
use twiceshy_judge::examples::failures;
use twiceshy_store::files;
use twiceshy_store::rules::{self, Rulebook, changes};

use crate::commands::{Changing, rule_json};
use crate::context::Context;
use crate::ui;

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
    if source.file.starts_with(context.project.packs_folder()) {
        ui::note(
            "It is a pack's rule, so `pack update` will undo this. A team rule with the same id overrides it for good.",
        );
    } else if source.scope == Scope::Team {
        ui::note(&format!(
            "It is the team's rule: once you commit {}, this holds for everyone.",
            source.file.display()
        ));
    }
    if let Some(winner) = &listed.replaced_by {
        ui::note(&match source.rule.is_enabled() {
            true => format!("It stays out of force while {winner} replaces it."),
            false => {
                format!("{winner} had replaced it, and still holds. To end that too: twiceshy rule disable {winner}")
            }
        });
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
    let seen = changes::edition(file)?;
    let before = files::read_text(file)
        .or_else(|_| std::fs::read(file).map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))?;
    let (after, rule) = in_editor(id, &before)?;
    let is_changed = after != before;
    if is_changed && !mode.dry_run {
        changes::edit(&context.project, file, &seen, &after)
            .map_err(|error| anyhow!("{error:#} Your text was:\n{after}"))?;
    }
    failures(&rule).iter().for_each(|failure| ui::warn(failure));
    match mode.json {
        true => ui::json(&json!({ "id": rule.id, "changed": is_changed }))?,
        false => say!("{}", if is_changed { "Saved." } else { "Nothing changed." }),
    }
    mode.say_if_dry();
    Ok(())
}

pub(in crate::commands) fn in_editor(id: &str, text: &str) -> Result<(String, Rule)> {
    crate::editor::edit(&format!("{id}.md"), text, |draft| {
        let rule = rules::read(draft)?;
        Ok((files::read_text(draft)?, rule))
    })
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
                match undone.before {
                    None if undone.why == changes::SHARED => ", which takes it out of the repository",
                    None => ", which removes the rule",
                    Some(_) => "",
                }
            ))
        ),
    }
    mode.say_if_dry();
    Ok(())
}

pub(super) fn share(context: &Context, id: &str, yes: bool, mode: Changing) -> Result<()> {
    let sharing = twiceshy_learn::share::plan(&context.project, id)?;
    let file = sharing.file.strip_prefix(&context.project.root).unwrap_or(&sharing.file).display();
    if !mode.json {
        say!("{}\n", ui::plain(sharing.text.trim_end()));
    }
    if !mode.dry_run {
        if !yes && ui::is_interactive() && !ui::confirm("Put this into the repository?", true)? {
            return Ok(());
        }
        sharing.apply(&context.project)?;
    }
    match mode.json {
        true => ui::json(
            &json!({ "id": sharing.source.rule.id, "file": sharing.file.to_string_lossy(), "text": sharing.text }),
        )?,
        false if mode.dry_run => say!("Would become {}.", ui::plain(file)),
        false => say!(
            "It is now {}. Commit it, and it holds for everyone who pulls. Undo: twiceshy rule revert {}",
            ui::plain(file),
            ui::plain(id)
        ),
    }
    mode.say_if_dry();
    Ok(())
}
