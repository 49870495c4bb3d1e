//! How often the product is right, on the bundled calls and on other people's real data.

mod answering;
mod calls;
mod commands;
mod data;
mod directives;
mod drafts;
mod episodes;
mod histories;
mod lines;
mod messages;
mod moments;
mod pages;
mod prompts;
mod recall;
mod reviews;
mod secrets;
mod steps;
mod tally;
mod written;

use std::path::Path;

pub(crate) use answering::stage;
use anyhow::{Result, ensure};
pub(crate) use data::PUBLIC_DATA;
pub(crate) use episodes::converse;
pub(crate) use reviews::referee;

use crate::targets::Targets;
use crate::tools;

/// An evaluation's name, and its function, which is given the folder of the public data.
type Part = (&'static str, fn(&Path, &mut Targets) -> Result<()>);

const PARTS: &[Part] = &[
    ("commands", commands::run),
    ("directives", directives::run),
    ("lines", lines::run),
    ("messages", messages::run),
    ("prompts", prompts::run),
    ("drafts", |data, targets| drafts::run(&data.join(".."), targets)),
    ("written", |data, targets| written::run(&data.join(".."), targets)),
    ("episodes", episodes::run),
    ("transcripts", messages::transcripts),
    ("histories", histories::run),
    ("pages", pages::run),
    ("recall", recall::run),
    ("moments", moments::run),
    ("reviews", reviews::run),
    ("secrets", secrets::run),
];

/// Each argument is the name of a part, or the folder of the public data.
pub(crate) fn run(arguments: &[&str]) -> Result<()> {
    let (only, data): (Vec<&str>, Vec<&str>) =
        arguments.iter().partition(|argument| PARTS.iter().any(|(name, _)| name == *argument));
    ensure!(data.len() < 2, crate::USAGE);
    tools::build()?;
    let mut targets = Targets::default();
    if only.is_empty() {
        calls::run(&mut targets)?;
    }
    let usual_folder = tools::workspace().join(PUBLIC_DATA);
    let folder = match data.first() {
        Some(given) => std::path::absolute(given)?,
        None if usual_folder.is_dir() => usual_folder,
        None => {
            println!("The public data was not given, so its evaluations were left out.");
            return targets.finish();
        }
    };
    for (name, run) in PARTS {
        if only.is_empty() || only.contains(name) {
            run(&folder, &mut targets)?;
        }
    }
    targets.finish()
}
