//! How often the product is right, on the bundled calls and on other people's real data.

mod calls;
mod commands;
mod directives;
mod drafts;
mod episodes;
mod messages;
mod prompts;
mod recall;
mod steps;

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
pub(crate) use episodes::converse;
use serde::de::DeserializeOwned;

use crate::Targets;

/// The public data belongs to its authors, and is kept beside the repository and not in it.
pub(crate) const PUBLIC_DATA: &str = "../shared/data/public";

/// Each is given the folder of the public data.
type Part = (&'static str, fn(&Path, &mut Targets) -> Result<()>);

const PARTS: &[Part] = &[
    ("commands", commands::run),
    ("directives", directives::run),
    ("messages", messages::run),
    ("prompts", prompts::run),
    ("drafts", |data, targets| drafts::run(&data.join(".."), targets)),
    ("episodes", episodes::run),
    ("transcripts", messages::transcripts),
    ("recall", recall::run),
];

/// Each argument is the name of a part, or the folder of the public data.
pub(crate) fn run(arguments: &[&str]) -> Result<()> {
    let (only, data): (Vec<&str>, Vec<&str>) =
        arguments.iter().partition(|argument| PARTS.iter().any(|(name, _)| name == *argument));
    ensure!(data.len() < 2, crate::USAGE);
    crate::build()?;
    let mut targets = Targets::default();
    if only.is_empty() {
        calls::run(&mut targets)?;
    }
    let beside = crate::workspace().join(PUBLIC_DATA);
    match data.first().map(Path::new).or(beside.is_dir().then_some(&beside)) {
        Some(data) => {
            let data = &std::path::absolute(data)?;
            let mut chosen = PARTS.iter().filter(|(name, _)| only.is_empty() || only.contains(name));
            chosen.try_for_each(|(_, run)| run(data, &mut targets))?;
        }
        None => println!("The public data was not given, so its evaluations were left out."),
    }
    targets.finish()
}

/// Every other row of a set is held out. Only the rest are shown in detail, so that nothing is fitted to those.
fn is_built_on(row: usize) -> bool {
    row.is_multiple_of(2)
}

/// How many rows something holds of, with the held-out half apart.
#[derive(Default)]
struct Tally {
    /// Hits and rows.
    built_on: (usize, usize),
    held_out: (usize, usize),
}

impl Tally {
    fn add(&mut self, row: usize, is_hit: bool) {
        let half = if is_built_on(row) { &mut self.built_on } else { &mut self.held_out };
        *half = (half.0 + usize::from(is_hit), half.1 + 1);
    }

    fn hits(&self) -> usize {
        self.built_on.0 + self.held_out.0
    }

    fn rows(&self) -> usize {
        self.built_on.1 + self.held_out.1
    }

    fn percent(&self) -> f64 {
        100.0 * self.hits() as f64 / self.rows() as f64
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} (held out: {} of {})", self.hits(), self.rows(), self.held_out.0, self.held_out.1)
    }
}

fn rows<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    text.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
}
