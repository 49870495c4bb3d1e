//! The forms that install and archive a skill.

use anyhow::{Result, bail};
use twiceshy_core::Mode;

use super::{Done, Form, with_way_back};
use crate::web::messages::text;
use crate::web::view::View;

pub(in crate::web) fn skill(view: &View, form: &Form) -> Result<Done> {
    let (app, name) = (&view.app, form.get("item"));
    let install = |edited| app.install_skill(name, edited, Mode::Apply).map(|_| text!(view, "done-skill-installed"));
    let message = match form.get("do") {
        "install" => install(None)?,
        "install-edited" => install(Some(form.text()))?,
        "archive" => {
            app.archive_skill(name, Mode::Apply)?;
            with_way_back(view, text!(view, "done-skill-archived"), format!("twiceshy skill accept {name}"))
        }
        other => bail!("`{other}` is nothing that can be done to a skill"),
    };
    Ok(Done { message, next: view.link_here(&[]) })
}
