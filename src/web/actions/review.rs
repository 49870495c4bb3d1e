//! The forms of the review queue.

use anyhow::Result;
use twiceshy_core::{Error, Mode};
use twiceshy_learn::review::Rejection;

use super::{Done, Form, skill, with_way_back};
use crate::web::messages::{Language, text};
use crate::web::pages;
use crate::web::view::View;

pub(in crate::web) fn review(view: &View, form: &Form) -> Result<Done> {
    let item = || {
        let found = view.rules.waiting.iter().find(|item| pages::review::item_key(item) == form.get("item"));
        found.ok_or_else(|| Error::conflict(text!(view, "refusal-stale-item")))
    };
    let accept = |edited: Option<&str>| {
        anyhow::Ok(match view.app.accept(item()?, edited)? {
            // The announcement is only worded in English.
            Some(announcement) if view.language == Language::En => announcement,
            _ => text!(view, "done-accepted"),
        })
    };
    let message = match form.get("do") {
        "accept" => accept(None)?,
        "save" => accept(Some(&form.text()))?,
        "reject" => rejected(view, &view.app.reject(item()?)?),
        "coach" => text!(view, "done-coached", count = view.app.coach(None, Mode::Apply)?.new.len()),
        _ => return skill(view, form),
    };
    Ok(Done { message, next: view.link_here(&[]) })
}

fn rejected(view: &View, rejection: &Rejection) -> String {
    let mut parts = vec![text!(view, "done-rejected")];
    if let Rejection::Rule { withdrawn, .. } = rejection {
        parts.extend(withdrawn.restored.iter().map(|id| text!(view, "done-rule-restored", rule = id.as_str())));
        parts.extend((withdrawn.elsewhere > 0).then(|| text!(view, "done-rule-left-off-elsewhere")));
    }
    with_way_back(view, parts.join(" "), rejection.way_back())
}
