//! The forms of a rule's page.

use anyhow::{Result, bail};
use twiceshy_app::rules::{Amended, Setting};
use twiceshy_core::Mode;
use twiceshy_core::rule::Scope;
use twiceshy_rules::undo::{Effect, Reversal};

use super::{Done, Form, require_current, wait_for_other_forms, with_way_back};
use crate::web::messages::text;
use crate::web::pages;
use crate::web::view::View;

pub(in crate::web) fn rule(view: &View, form: &Form) -> Result<Done> {
    let _alone = wait_for_other_forms();
    let (app, name) = (&view.app, view.parameter("id").unwrap_or_default());
    let opened = app.open_rule(name)?;
    require_current(view, opened.edition == form.get("edition"))?;
    let rule_page = |name: &str| view.link("rule", &[("id", name)]);
    let revertible = |message| with_way_back(view, message, format!("twiceshy rule revert {name}"));
    let set = |setting, message| {
        let Amended { source, is_changed, left_off, .. } = app.set_rule(name, setting, Mode::Apply)?;
        let mut parts: Vec<String> = vec![message];
        parts.extend((source.scope == Scope::Team).then(|| text!(view, "done-rule-of-team")));
        parts.extend((!left_off.is_empty()).then(|| text!(view, "done-rule-left-off", rules = left_off.join(", "))));
        anyhow::Ok(if is_changed { revertible(parts.join(" ")) } else { parts.join(" ") })
    };
    let message = match form.get("do") {
        "save" => {
            let saved = app.save_rule(&opened, &form.text(), Mode::Apply)?;
            let message = format!("{} {}", text!(view, "done-rule-saved"), saved.failures.join("; "));
            if form.text() == opened.text { message } else { revertible(message) }
        }
        "disable" => set(Setting::SwitchOff, text!(view, "done-rule-disabled"))?,
        "enable" => set(Setting::SwitchOn, text!(view, "done-rule-enabled"))?,
        "share" => return pages::share::submit(view, name, form.0.contains_key("text").then(|| form.text())),
        "revert" => {
            let Reversal { reason, effects, name, .. } = match form.get("operation") {
                "" => app.undo(name, Mode::Apply)?,
                shown => app.undo_as_shown(name, shown)?,
            };
            let rules: Vec<&str> = effects.iter().map(|(key, _)| key.id.as_str()).collect();
            let (change, rules, command) =
                (view.reason(&reason), rules.join(", "), format!("twiceshy rule redo {name}"));
            let message = text!(view, "done-rule-reverted", change = change, rules = rules, command = command);
            return Ok(if effects[0].1 == Effect::Removed {
                Done {
                    message: format!("{} {message}", text!(view, "done-rule-removed")),
                    next: view.link("rules", &[]),
                }
            } else {
                Done { message, next: rule_page(&name) }
            });
        }
        other => bail!("`{other}` is nothing that can be done to a rule"),
    };
    Ok(Done { message, next: rule_page(name) })
}
