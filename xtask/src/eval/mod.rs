//! How often the product is right, on the bundled calls and on other people's real data.

mod calls;
mod commands;
mod directives;
mod messages;
mod recall;

use std::path::Path;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

use crate::Targets;

/// The public data belongs to its authors, and is kept beside the repository and not in it.
pub(crate) const PUBLIC_DATA: &str = "../shared/data/public";

pub(crate) fn run(data: Option<&Path>) -> Result<()> {
    crate::build()?;
    let mut targets = Targets::default();
    calls::run(&mut targets)?;
    let beside = crate::workspace().join(PUBLIC_DATA);
    match data.or(beside.is_dir().then_some(&beside)) {
        Some(data) => {
            let data = &std::path::absolute(data)?;
            commands::run(data, &mut targets)?;
            directives::run(data, &mut targets)?;
            messages::run(data, &mut targets)?;
            messages::transcripts(data, &mut targets)?;
            recall::run(data, &mut targets)?;
        }
        None => println!("The public data was not given, so its evaluations were left out."),
    }
    targets.finish()
}

fn rows<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    text.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
}
