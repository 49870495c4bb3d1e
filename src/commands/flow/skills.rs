use anyhow::Result;
use serde_json::json;
use twiceshy_core::text::one_line;
use twiceshy_flow::skills::{Preferences, Skill};
use twiceshy_flow::stage::Stage;

use crate::commands::{Changing, Report};
use crate::context::Context;
use crate::ui;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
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
        mode: Changing,
    },
    /// Set the skills that a stage gets unless others are named; with no names it gets none
    Default {
        /// Such as TechnicalDesign
        stage: Stage,
        /// As `flow skills list` shows them
        names: Vec<String>,
        #[command(flatten)]
        mode: Changing,
    },
}

pub(super) fn run(context: &Context, command: Command) -> Result<()> {
    let (shelf, mut habits) = (super::shelf(context), Preferences::load(&context.project)?);
    shelf.problems.iter().for_each(|problem| ui::warn(problem));
    let (mode, is_changed) = match command {
        Command::List { stage, report } => {
            let suits =
                |skill: &&Skill| stage.is_none_or(|stage| skill.stages.is_empty() || skill.stages.contains(&stage));
            let mut skills: Vec<&Skill> = shelf.skills.values().filter(suits).collect();
            skills.sort_by_key(|skill| std::cmp::Reverse(habits.uses.get(&skill.name)));
            if report.json {
                return ui::json(&skills);
            }
            skills.iter().for_each(|skill| {
                say!("{:<24} {:<8}  {}", ui::plain(&skill.name), skill.scope, one_line(&skill.description, 100))
            });
            return Ok(());
        }
        Command::Show { name, report } => {
            let skill = shelf.find(&name)?;
            if report.json {
                let mut value = json!(skill);
                value["text"] = skill.text.as_str().into();
                return ui::json(&value);
            }
            say!(
                "{} {}\n\n{}",
                ui::bold(&skill.name),
                ui::dim(format_args!("({})", skill.source)),
                ui::plain(&skill.text)
            );
            return Ok(());
        }
        Command::Preferences { reset, mode } => {
            if reset {
                habits.forget();
            }
            (mode, reset)
        }
        Command::Default { stage, names, mode } => {
            names.iter().try_for_each(|name| shelf.require_suitable(stage, name))?;
            habits.defaults.insert(stage, names);
            (mode, true)
        }
    };
    if is_changed && !mode.dry_run {
        habits.save(&context.project)?;
    }
    mode.say_if_dry();
    if mode.json {
        return ui::json(&habits);
    }
    for (title, choice) in [("default", &habits.defaults), ("last choice", &habits.last)] {
        let list = |names: &[String]| if names.is_empty() { "none".into() } else { ui::plain(names.join(", ")) };
        choice.iter().for_each(|(stage, names)| say!("{stage:<17} {title}: {}", list(names)));
    }
    habits
        .uses
        .iter()
        .for_each(|(name, uses)| say!("{}: in {}", ui::plain(name), twiceshy_core::text::count(*uses as usize, "run")));
    if habits.usual().is_empty() {
        ui::note("No stage has a skill yet. Try: twiceshy flow skills default TechnicalDesign plan");
    }
    Ok(())
}
