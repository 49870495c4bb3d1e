//! Whether the rule format can say what people mean: each checkable sentence, as a rule file that was written for it.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::data::read_rows;
use super::drafts::Sentence;
use super::steps::{outcomes, project, stopped};
use crate::targets::Targets;

const RULES: &str = include_str!("../../data/sentence-rules.txt");

pub(super) fn run(data: &Path, targets: &mut Targets) -> Result<()> {
    let mut sentences: Vec<Sentence> = read_rows(&data.join("sentences.jsonl"))?;
    sentences.retain(|row| row.checkable);
    let mut held = 0;
    for row in &sentences {
        let keys = RULES.lines().find_map(|line| line.strip_prefix(&row.id)?.strip_prefix(" {"));
        let keys = keys.with_context(|| format!("there is no rule for `{}`", row.id))?;
        ensure!(!keys.contains("name: Bash"), "the rule for `{}` is a pattern over a command line", row.id);
        let written = || {
            let sandbox = project(&row.files, row.branch.as_deref())?;
            let file = format!("---\n{{ action: block,{keys}\n---\n{}\n", row.text);
            sandbox.write("../home/.twiceshy/rules/written.md", &file)?;
            Ok(sandbox)
        };
        let (stops, false_stops) = (stopped(&outcomes(&row.stop, written)?), stopped(&outcomes(&row.pass, written)?));
        if stops == row.stop.len() && false_stops == 0 {
            held += 1;
        } else {
            println!("         {}: {stops} of {} stopped, {false_stops} wrongly", row.id, row.stop.len());
        }
    }
    targets.check(held >= 62, format!("{held} of {} sentences hold as rule files (target 62)", sentences.len()));
    Ok(())
}
