//! The `rule` commands that change a file.

use anyhow::Result;
use serde_json::{Value, json};
use twiceshy_app::App;
use twiceshy_app::rules::{Amended, Setting};
use twiceshy_core::rule::Scope;
use twiceshy_rules::undo::{Effect, Reversal};
use twiceshy_store::clock;

use crate::cli::editor;
use crate::cli::options::Changing;
use crate::{json, ui};

pub(super) fn set(app: &App, name: &str, setting: Setting, changing: Changing) -> Result<()> {
    let Amended { source, reason, replaced_by, name, is_changed, left_off } =
        app.set_rule(name, setting, changing.mode())?;
    changing.show(json::rule(&source), || {
        say!("{} is {reason}.", ui::plain(&source.rule.id));
        if is_changed {
            show_undo(&name, changing);
        } else {
            ui::note("It was so already, and nothing was changed.");
        }
        for old in left_off.iter().map(ui::plain) {
            ui::note(&format!("It had replaced {old}, which stays off. To switch it on: twiceshy rule enable {old}"));
        }
        if source.is_in_a_pack() {
            ui::note(
                "It is a pack's rule, so `pack update` will undo this. A team rule with the same id overrides it for \
                 good.",
            );
        } else if source.scope == Scope::Team {
            let file = source.file.display();
            ui::note(&format!("It is the team's rule: once you commit {file}, this holds for everyone."));
        }
        match replaced_by {
            Some(winner) if source.rule.is_enabled() => {
                ui::note(&format!("It stays out of force while {winner} replaces it."));
            }
            Some(winner) => ui::note(&format!("It had been replaced by {winner}, which still holds.")),
            None => {}
        }
    })
}

pub(super) fn in_editor(app: &App, name: &str, changing: Changing) -> Result<()> {
    let opened = app.open_rule(name)?;
    let text = editor::edit_rule(name, &opened.text)?;
    let saved = app
        .save_rule(&opened, &text, changing.mode())
        .map_err(|error| error.hint(format!("Your text was:\n{text}")))?;
    saved.failures.iter().for_each(|failure| ui::warn(failure));
    let is_changed = text != opened.text;
    let data = json!({ "id": saved.rule.id, "changed": is_changed });
    changing.show(data, || {
        say!("{}", if is_changed { "Saved." } else { "Nothing changed." });
        if let Some(copy) = &saved.copy {
            ui::note(&format!("The file was not UTF-8. Its bytes are kept in {}.", ui::plain(copy.display())));
        } else if is_changed {
            show_undo(name, changing);
        }
    })
}

fn show_undo(name: &str, changing: Changing) {
    if !changing.dry_run {
        ui::note(&format!("Undo: twiceshy rule revert {}", ui::plain(name)));
    }
}

pub(super) fn revert(app: &App, name: &str, changing: Changing) -> Result<()> {
    let undone = app.undo(name, changing.mode())?;
    let data = json::with(reversal_json(&undone), json!({ "undone": undone.reason.to_string() }));
    changing.show(data, || show_reversal("Undid", &undone, "To do it again: twiceshy rule redo"))
}

pub(super) fn redo(app: &App, name: &str, changing: Changing) -> Result<()> {
    let redone = app.redo(name, changing.mode())?;
    let data = json::with(reversal_json(&redone), json!({ "redone": redone.reason.to_string() }));
    changing.show(data, || show_reversal("Redid", &redone, "Undo: twiceshy rule revert"))
}

fn reversal_json(reversal: &Reversal) -> Value {
    let rules =
        json::list(&reversal.effects, |(key, effect)| json!({ "id": key.id, "scope": key.scope, "effect": effect }));
    json!({ "id": reversal.rule.id, "removed": reversal.effects[0].1 == Effect::Removed, "rules": rules })
}

fn show_reversal(verb: &str, reversal: &Reversal, way_back: &str) {
    say!("{verb} \"{}\" of {}.", ui::plain(&reversal.reason), clock::local_time(reversal.at));
    for (key, effect) in &reversal.effects {
        let what = match effect {
            Effect::Added => "is back",
            Effect::Changed => "is changed",
            Effect::Removed => "is removed",
        };
        say!("  The {} rule {} {what}.", key.scope, ui::plain(&key.id));
    }
    say!("{way_back} {}", ui::plain(&reversal.name));
}
