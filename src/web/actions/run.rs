//! The forms of a run's page.

use anyhow::Result;
use twiceshy_core::Error;
use twiceshy_flow::machine::Decision;

use super::{Done, Form, require_current};
use crate::web::messages::text;
use crate::web::view::View;

pub(in crate::web) fn run(view: &View, form: &Form) -> Result<Done> {
    let app = &view.app;
    let mut run = app.take_run(view.parameter("id"))?;
    require_current(view, run.entries().len().to_string() == form.get("revision"))?;
    match form.get("do") {
        "resume" => app.resume_run(&mut run, &Default::default())?,
        "rework" => {
            let to = Some(form.get("to")).filter(|to| !to.is_empty()).map(str::parse).transpose();
            app.decide_run(&mut run, Decision::Rework, to.map_err(Error::invalid)?, Some(&form.text()))?;
        }
        decision => {
            app.decide_run(&mut run, decision.parse().map_err(Error::invalid)?, None, None)?;
        }
    }
    // The run goes on in a process of its own, so that closing the dashboard does not end it.
    let goes_on = app.drive_in_background(run)?;
    let message = if goes_on { text!(view, "done-run-continues") } else { text!(view, "done-run-decided") };
    Ok(Done::new(message, view.link_here(&[])))
}
