//! Real shell commands, against one rule for each program that an independent parser looked for.

use std::path::Path;

use anyhow::Result;
use serde::Deserialize;

use super::data::read_rows;
use crate::sandbox::{Sandbox, items};
use crate::targets::Targets;

const PROGRAMS: &str = include_str!("../../data/labelled-programs.txt");

#[derive(Deserialize)]
struct Row {
    command: String,
    /// The programs that the command starts directly.
    runs: Vec<String>,
    /// The programs that the command only names.
    mentions: Vec<String>,
}

pub(super) fn run(data: &Path, targets: &mut Targets) -> Result<()> {
    let sandbox = Sandbox::new()?;
    for program in PROGRAMS.lines() {
        sandbox.write(
            format!(".twiceshy/rules/{program}.md"),
            &format!("---\naction: block\nmatch:\n  - command: {{ program: {program} }}\n---\nNo {program}.\n"),
        )?;
    }
    let rows: Vec<Row> = read_rows(&data.join("commands.jsonl"))?;
    println!("{} real commands", rows.len());
    let (mut runs, mut caught, mut mentions, mut mistaken, mut wrapped) = (0, 0, 0, 0, 0);
    for row in &rows {
        let verdict = sandbox.json(&["explain", "--json", "--", &row.command])?;
        for program in PROGRAMS.lines() {
            let hit = items(&verdict["hits"]).iter().find(|hit| hit["rule"] == program);
            let (is_run, is_mention) =
                (row.runs.iter().any(|name| name == program), row.mentions.iter().any(|name| name == program));
            runs += usize::from(is_run);
            mentions += usize::from(is_mention);
            match hit {
                Some(_) if is_run => caught += 1,
                None if is_run => println!("         missed {program}: {:?}", row.command),
                Some(hit) => {
                    if is_mention {
                        mistaken += 1;
                    } else {
                        wrapped += 1;
                    }
                    // The words before the match show the wrapper, for a reader to confirm.
                    let start = hit["findings"][0]["span"]["start"].as_u64().unwrap_or(0) as usize;
                    let around = &row.command[row.command.floor_char_boundary(start.saturating_sub(28))
                        ..row.command.floor_char_boundary(start + 24)];
                    println!("         {} {program}: {around:?}", if is_mention { "only names" } else { "wrapped" });
                }
                None => {}
            }
        }
    }
    targets.check(caught == runs, format!("{caught} of {runs} direct runs stopped"));
    targets.check(mistaken == 0, format!("{mistaken} of {mentions} mere mentions stopped"));
    println!("         {wrapped} more stops, each listed above");
    Ok(())
}
