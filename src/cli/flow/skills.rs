//! `twiceshy flow skills`.

use anyhow::Result;
use serde_json::json;
use twiceshy_app::App;
use twiceshy_core::text::{count, one_line};
use twiceshy_flow::preferences::Preferences;
use twiceshy_flow::skills::{Skill, SkillLibrary};
use twiceshy_flow::stage::Stage;

use crate::cli::options::{Changing, Report};
use crate::{json, ui};

#[derive(clap::Subcommand)]
pub(in crate::cli) enum Command {
    /// List the skills, the most used first
    List {
        /// Only those for this stage
        #[arg(long)]
        stage: Option<Stage>,
        #[command(flatten)]
        report: Report,
    },
    /// Print a skill
    Show {
        /// As `flow skills list` shows it
        name: String,
        #[command(flatten)]
        report: Report,
    },
    /// Show the defaults, the last choices and how often each skill was used
    Preferences {
        /// Forget all of it
        #[arg(long)]
        reset: bool,
        #[command(flatten)]
        changing: Changing,
    },
    /// Set the skills that a stage gets unless others are named; with no names it gets none
    Default {
        /// Such as TechnicalDesign
        stage: Stage,
        /// As `flow skills list` shows them
        names: Vec<String>,
        #[command(flatten)]
        changing: Changing,
    },
}

pub(super) fn run(app: &App, command: Command) -> Result<()> {
    let library = app.stage_skills();
    for problem in &library.problems {
        ui::warn(problem);
    }
    let (preferences, changing) = match command {
        Command::List { stage, report } => return list(&library, &app.skill_preferences()?, stage, report),
        Command::Show { name, report } => return show(library.find(&name)?, report),
        Command::Preferences { reset: false, changing } => (app.skill_preferences()?, changing),
        Command::Preferences { reset: true, changing } => (app.reset_skill_preferences(changing.mode())?, changing),
        Command::Default { stage, names, changing } => {
            (app.set_default_skills(stage, names, changing.mode())?, changing)
        }
    };
    changing.show(&preferences, || show_preferences(&preferences))
}

fn list(library: &SkillLibrary, preferences: &Preferences, stage: Option<Stage>, report: Report) -> Result<()> {
    let suits = |skill: &&Skill| stage.is_none_or(|stage| skill.suits(stage));
    let mut skills: Vec<&Skill> = library.skills.values().filter(suits).collect();
    skills.sort_by_key(|skill| std::cmp::Reverse(preferences.uses.get(&skill.name)));
    let row = |skill: &&Skill| [ui::plain(&skill.name), skill.scope.to_string(), one_line(&skill.description, 100)];
    report.show(&skills, || ui::table(skills.iter().map(row)))
}

fn show(skill: &Skill, report: Report) -> Result<()> {
    report.show(json::with(json!(skill), json!({ "text": skill.text })), || {
        say!("{} {}\n\n{}", ui::bold(&skill.name), ui::dim(format!("({})", skill.source)), ui::plain(&skill.text));
    })
}

fn show_preferences(preferences: &Preferences) {
    let mut rows = Vec::new();
    for (title, choice) in [("default", &preferences.defaults), ("last choice", &preferences.last)] {
        for (stage, names) in choice {
            let names = if names.is_empty() { "none".into() } else { ui::plain(names.join(", ")) };
            rows.push([stage.to_string(), format!("{title}: {names}")]);
        }
    }
    ui::table(rows);
    for (name, uses) in &preferences.uses {
        say!("{}: in {}", ui::plain(name), count(*uses as usize, "run"));
    }
    if preferences.usual().is_empty() {
        ui::note("No stage has a skill yet. Try: twiceshy flow skills default TechnicalDesign plan");
    }
}
