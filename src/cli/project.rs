//! `twiceshy project`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};
use twiceshy_app::App;
use twiceshy_app::projects::MergePlan;
use twiceshy_app::splits::Separation;
use twiceshy_core::Mode;
use twiceshy_core::text::count;
use twiceshy_store::{InProject, MergeState, Project, UNDO_DAYS};

use super::options::{Changing, Report};
use super::prompt;
use crate::{json, ui};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// List the projects whose lessons `coach --global` compares, with their checkouts
    List(Report),
    /// Add a project. One in which a hook has run is there already
    Add(Choice),
    /// Take a project off the list. Its rules and history stay
    Remove(Choice),
    /// Move another project's rules, memory, history and runs into this one
    Merge(Merging),
    /// Make this checkout a project of its own, if it was wrongly taken for a clone of another
    Separate(Consent),
}

#[derive(clap::Args)]
pub(super) struct Choice {
    /// A folder in the project; this one when left out
    path: Option<PathBuf>,
    #[command(flatten)]
    changing: Changing,
}

#[derive(clap::Args)]
pub(super) struct Merging {
    /// The other project's id, or the path that it has or had
    project: String,
    /// Move everything back to that project
    #[arg(long)]
    undo: bool,
    /// Say that it is another project, so that it is not offered here again
    #[arg(long, conflicts_with = "undo")]
    decline: bool,
    #[command(flatten)]
    consent: Consent,
}

#[derive(clap::Args, Clone, Copy)]
pub(super) struct Consent {
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    changing: Changing,
}

impl Consent {
    /// Shows what will happen, and returns whether to go ahead.
    fn is_given(self, plan: &[String]) -> Result<bool> {
        let asks = !self.yes && !self.changing.dry_run;
        match self.changing.json {
            false => plan.iter().for_each(|line| say!("{}", ui::plain(line))),
            true if asks => plan.iter().for_each(|line| ui::note(line)),
            true => {}
        }
        Ok(!self.changing.dry_run && (self.yes || prompt::confirm("Go ahead?", false)?))
    }

    /// `done` is the last word if the change was made.
    fn report(self, mut data: Value, is_done: bool, done: &str) -> Result<()> {
        data["done"] = is_done.into();
        self.changing.show(data, || match (is_done, self.changing.dry_run) {
            (true, _) => say!("{done}"),
            (false, false) => say!("Nothing was changed."),
            (false, true) => {}
        })
    }
}

pub(super) fn run(app: &App, command: Command) -> Result<()> {
    match command {
        Command::Add(choice) => set_listed(app, choice, true),
        Command::Remove(choice) => set_listed(app, choice, false),
        Command::Merge(merging) => merge(app, merging),
        Command::Separate(consent) => separate(app, consent),
        Command::List(report) => {
            let projects = app.listed_projects();
            report.show(json::list(&projects, to_json), || projects.iter().for_each(show))
        }
    }
}

fn show(project: &Project) {
    let mut checkouts = project.checkouts();
    checkouts.sort_by_key(|checkout| checkout.path != project.root);
    for (position, checkout) in checkouts.iter().enumerate() {
        let lead = if position == 0 { "" } else { "  also " };
        let remark = if checkout.is_present { String::new() } else { format!(" (gone; the id is {})", project.id) };
        say!("{lead}{}{remark}", ui::plain(checkout.path.display()));
    }
}

fn set_listed(app: &App, Choice { path, changing }: Choice, is_listed: bool) -> Result<()> {
    let project = app.set_project_listed(&path.unwrap_or_default(), is_listed, changing.mode())?;
    let state = if is_listed { "on" } else { "off" };
    changing.show(to_json(&project), || say!("{} is {state} the list.", ui::plain(project.root.display())))
}

fn merge(app: &App, Merging { project, undo, decline, consent }: Merging) -> Result<()> {
    if decline {
        let other = app.decline_merge(&project, consent.changing.mode())?;
        return consent.changing.show(to_json(&other), || say!("{} is not offered here again.", other.id));
    }
    let plan = if undo { app.plan_undoing_merge(&project)? } else { app.plan_merge(&project)? };
    let is_done = consent.is_given(&describe(&plan))?;
    if is_done {
        app.apply_merge(&plan)?;
    }
    let merge = &plan.merge;
    let mut data = json!({ "from": merge.from, "into": merge.into, "renamed_rules": merge.renamed_rules });
    counts(&plan).into_iter().for_each(|(number, noun)| data[format!("{noun}s")] = number.into());
    let merged = format!("Merged. For {UNDO_DAYS} days, `twiceshy project merge {} --undo` takes it back.", merge.from);
    consent.report(data, is_done, if undo { "The two projects are apart again." } else { &merged })
}

fn counts(MergePlan { merge, .. }: &MergePlan) -> [(usize, &'static str); 5] {
    [
        (merge.count(InProject::Rules), "rule"),
        (merge.facts.iter().filter(|fact| !fact.is_duplicate).count(), "fact"),
        (merge.rows.corrections.len(), "correction"),
        (merge.conversations(), "conversation"),
        (merge.count(InProject::Runs), "run"),
    ]
}

fn describe(plan: &MergePlan) -> Vec<String> {
    let MergePlan { source, merge } = plan;
    let (things, path) = (counts(plan).map(|(number, noun)| count(number, noun)).join(", "), source.root.display());
    if merge.state == MergeState::Undoing {
        return vec![format!("This moves back to {} ({path}): {things}.", merge.from)];
    }
    let mut lines = vec![format!("This moves from {} ({path}) into this project: {things}.", merge.from)];
    for (old, new) in &merge.renamed_rules {
        lines.push(format!("A different rule here is called {old}, so that one becomes {new}. Both will hold."));
    }
    let renamed_facts = merge.facts.iter().filter(|fact| !fact.suffix.is_empty()).count();
    if renamed_facts > 0 {
        lines.push(format!("A number is added to {} that a different fact has here.", count(renamed_facts, "key")));
    }
    for checkout in source.checkouts().into_iter().filter(|checkout| checkout.is_present) {
        lines.push(format!("{} becomes a checkout of this project.", checkout.path.display()));
    }
    lines
}

fn separate(app: &App, consent: Consent) -> Result<()> {
    let (old, Separation { project: mut own, rules, facts }) = (&app.project.id, app.separate_checkout(Mode::DryRun)?);
    let taught = format!("{} and {}", count(rules, "rule"), count(facts, "fact"));
    let plan = [
        format!("This makes {} a new project.", own.main_checkout().display()),
        format!("It takes along its conversations, and what was taught in it: {taught}."),
        format!("The other private rules and facts, and the runs, stay with {old}, and no longer hold here."),
    ];
    let is_done = consent.is_given(&plan)?;
    if is_done {
        own = app.separate_checkout(Mode::Apply)?.project;
    }
    let done = format!("Separated. `twiceshy project merge {old}` joins the two again.");
    let data = json!({ "id": own.id, "path": own.root.to_string_lossy(), "from": old, "rules": rules, "facts": facts });
    consent.report(data, is_done, &done)
}

fn to_json(project: &Project) -> Value {
    json!({ "id": project.id, "path": project.root.to_string_lossy(), "checkouts": project.checkouts() })
}
