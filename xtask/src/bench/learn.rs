//! `learn` over a gigabyte of transcripts, beside Python only parsing the same lines.

use std::fs;

use anyhow::Result;
use serde_json::json;

use super::hook::beside_cat;
use super::{Contender, Cost};
use crate::Targets;
use crate::sandbox::Sandbox;

const TOTAL_BYTES: usize = 1_000_000_000;
const ROUNDS: usize = 3;
const PARSE_LINES: &str = "import json, os, sys
for name in os.listdir(sys.argv[1]):
    for line in open(os.path.join(sys.argv[1], name), 'rb'): json.loads(line)";

pub(super) fn run(targets: &mut Targets) -> Result<()> {
    let public = crate::workspace().join(crate::eval::PUBLIC_DATA).join("transcripts");
    if !public.is_dir() {
        println!("The public transcripts are not at {}, so `learn` was not timed.", crate::eval::PUBLIC_DATA);
        return Ok(());
    }
    let sandbox = Sandbox::new()?;
    let folder = sandbox.path("transcripts");
    fs::create_dir(&folder)?;
    let (mut bytes, mut files) = (0, 0);
    while bytes < TOTAL_BYTES {
        for path in fs::read_dir(&public)?
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| path.extension().is_some_and(|end| end == "jsonl"))
        {
            // New ids, or each copy would be dropped as a fork.
            let copy = ["sessionId", "uuid"].iter().fold(fs::read_to_string(&path)?, |text, key| {
                text.replace(&format!("\"{key}\": \""), &format!("\"{key}\": \"{files}-"))
            });
            fs::write(folder.join(format!("{files}.jsonl")), &copy)?;
            (bytes, files) = (bytes + copy.len(), files + 1);
        }
    }
    crate::succeed(&mut std::process::Command::new("sync"))?;
    let input = sandbox.write("../empty", "")?;
    let python = crate::sandbox::output(
        std::process::Command::new("python3").args(["-c", "import sys; print(sys.executable, end='')"]),
        "",
    )?;
    let [mut theirs, mut ours] = [sandbox.command(python), sandbox.command(crate::binary())]
        .map(|command| Contender { command, input: input.clone() });
    theirs.command.args(["-c", PARSE_LINES]).arg(&folder);
    ours.command.arg("learn").arg(&folder).arg("--json");
    let mut rounds: Vec<[Cost; 3]> = Vec::new();
    for _ in 0..ROUNDS {
        let _ = fs::remove_dir_all(sandbox.home.join(".twiceshy"));
        rounds.push([theirs.once(), ours.once(), ours.once()]);
    }
    let [python, first, second] =
        [0, 1, 2].map(|which| super::summarise(rounds.iter().map(|round| round[which]).collect()));
    println!("learn over {} MB in {files} transcripts", bytes / 1_000_000);
    let speed = python.millis / first.millis;
    targets.check(
        speed >= 3.0,
        format!(
            "{speed:.2} times as fast as json.loads (target 3), {:.2} s to {:.2} s",
            first.millis / 1e3,
            python.millis / 1e3
        ),
    );
    targets.check(first.megabytes <= 200.0, format!("{:.0} MB of memory (target 200)", first.megabytes));
    targets.check(
        second.millis < 0.02 * first.millis,
        format!("a second pass takes {:.1}% of the first (target 2%)", 100.0 * second.millis / first.millis),
    );
    let [cat, stop] = beside_cat(&sandbox, "Stop", "stop", json!({ "last_assistant_message": "Done." }), 30)?;
    println!("         Stop, which starts the learner: {:.1} times cat", stop.millis / cat.millis);
    Ok(())
}
