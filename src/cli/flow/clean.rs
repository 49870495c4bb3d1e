//! `flow clean`.

use anyhow::Result;
use twiceshy_app::App;
use twiceshy_core::ErrorKind;
use twiceshy_core::text::count;
use twiceshy_flow::cleaning::Cleaning;

use crate::cli::options::Changing;
use crate::cli::{Next, prompt};
use crate::ui;

#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// The run, or the beginning of its id; every run that has ended when left out
    id: Option<String>,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    changing: Changing,
}

pub(super) fn run(app: &App, args: &Args) -> Result<Next> {
    let mut has_failed = false;
    // One run that cannot be cleaned does not hold up the others.
    let mut unless_failed = |result: twiceshy_app::Result<Option<Cleaning>>| {
        result.unwrap_or_else(|error| {
            has_failed = true;
            ui::error(error);
            None
        })
    };
    let mut cleanings: Vec<Cleaning> = match &args.id {
        Some(id) => app.plan_cleaning(&app.open_run(Some(id))?)?.into_iter().collect(),
        None => app.plan_cleaning_all().into_iter().filter_map(|plan| unless_failed(plan.map(Some))).collect(),
    };
    cleanings.iter().for_each(|cleaning| ui::note(&describe(cleaning)));
    if !args.changing.dry_run && !cleanings.is_empty() {
        if !args.yes && !prompt::confirm("Go ahead?", false)? {
            ui::note("Nothing was changed.");
            return Ok(Next::failing_if(true));
        }
        for planned in std::mem::take(&mut cleanings) {
            match app.take_run(Some(&planned.id)).and_then(|mut run| app.clean_run(&mut run)) {
                Err(error) if error.kind == ErrorKind::Refused => return Err(error.into()),
                cleaned => cleanings.extend(unless_failed(cleaned)),
            }
        }
    }
    args.changing.show(&cleanings, || match cleanings.len() {
        0 if !has_failed => say!("Nothing to clean."),
        runs if args.changing.dry_run => say!("{} would be cleaned.", count(runs, "run")),
        runs => say!("Cleaned {}.", count(runs, "run")),
    })?;
    Ok(Next::failing_if(has_failed))
}

fn describe(cleaning: &Cleaning) -> String {
    let id = &cleaning.id;
    let mut lines = vec![format!("{id}:")];
    lines.extend(cleaning.worktree.iter().map(|folder| format!("{} goes, with its ignored files.", folder.display())));
    lines.extend(cleaning.branch.iter().map(|branch| format!("The branch {branch} goes.")));
    if !cleaning.references.is_empty() {
        let references = count(cleaning.references.len(), "git reference");
        lines.push(format!("It loses {references}, and with that any set-aside edits that hold a secret."));
    }
    if let Some(reference) = &cleaning.kept_as {
        let files = count(cleaning.unlanded.len(), "file");
        lines.push(format!(
            "Its work ({files}) has not landed, and is kept. To have it back: git branch NAME {reference}"
        ));
    }
    if cleaning.can_still_land {
        lines.push(format!("It can still land: twiceshy flow land {id}"));
    }
    lines.join("\n  ")
}
