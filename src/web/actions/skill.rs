//! The forms that install and archive a skill.

use anyhow::{Result, ensure};
use twiceshy_core::Mode;
use twiceshy_core::correction::SkillState;

use super::{Done, Form, require_current, unknown_action, wait_for_other_forms};
use crate::web::messages::text;
use crate::web::pages::refusal::Refusal;
use crate::web::view::View;

pub(in crate::web) fn skill(view: &View, form: &Form) -> Result<Done> {
    let _alone = wait_for_other_forms();
    let (app, name) = (&view.app, form.get("item"));
    let (edited, state) = match form.get("do") {
        "install" => (None, SkillState::Installed),
        "install-edited" => (Some(form.text()), SkillState::Installed),
        "archive" => (None, SkillState::Archived),
        _ => return Err(unknown_action(view)),
    };
    let before = app.skill(name)?;
    require_current(view, before.state != state)?;
    let message = if state == SkillState::Archived {
        app.archive_skill(name, Mode::Apply)?;
        text!(view, "done-skill-archived", skill = name)
    } else {
        ensure!(!app.skills_folders().is_empty(), Refusal::invalid(text!(view, "refusal-no-agent")));
        app.install_skill(name, edited, Mode::Apply)?;
        if let Some(twin) = &before.merges_into {
            // Its text is now a part of a file that the user may have edited, so only they can take it out.
            return Ok(Done::here(view, text!(view, "done-added-to-skill", rule = name, skill = twin.as_str())));
        }
        text!(view, "done-skill-installed", skill = name)
    };
    Ok(Done::here(view, message).undone_by(move |view| {
        require_current(view, view.app.skill(&before.name)?.state == state)?;
        view.app.revert_skill(&before)?;
        let (skill, state) = (before.name.as_str(), view.keyword(before.state));
        Ok(Done::here(view, text!(view, "done-skill-reverted", skill = skill, state = state)))
    }))
}
