//! Real shell commands, against one rule for each program that an independent parser looked for.

use std::path::Path;

use anyhow::Result;
use serde::Deserialize;

use crate::Targets;
use crate::sandbox::Sandbox;

const PROGRAMS: &[&str] =
    &["npm", "npx", "node", "grep", "curl", "gh", "go", "make", "docker", "sed", "python3", "cat", "rm"];

#[derive(Deserialize)]
struct Row {
    command: String,
    runs: Vec<String>,
    mentions: Vec<String>,
}

pub(super) fn run(data: &Path, targets: &mut Targets) -> Result<()> {
    let sandbox = Sandbox::new()?;
    for program in PROGRAMS {
        sandbox.write(
            format!(".twiceshy/rules/{program}.md"),
            &format!("---\naction: block\nmatch:\n  - command: {{ program: {program} }}\n---\nNo {program}.\n"),
        )?;
    }
    let rows: Vec<Row> = super::rows(&data.join("commands.jsonl"))?;
    println!("{} real commands", rows.len());
    let (mut runs, mut caught, mut mentions, mut mistaken, mut wrapped) = (0, 0, 0, 0, 0);
    for row in &rows {
        let verdict = sandbox.json(&["explain", "--json", "--", &row.command])?;
        for program in PROGRAMS {
            let hit = verdict["hits"].as_array().into_iter().flatten().find(|hit| hit["rule"] == *program);
            let (is_run, is_mention) =
                (row.runs.iter().any(|name| name == program), row.mentions.iter().any(|name| name == program));
            runs += usize::from(is_run);
            mentions += usize::from(is_mention);
            match hit {
                Some(_) if is_run => caught += 1,
                None if is_run => println!("         missed {program}: {:?}", row.command),
                Some(hit) => {
                    *(if is_mention { &mut mistaken } else { &mut wrapped }) += 1;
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
