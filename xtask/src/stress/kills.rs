//! Writers that are killed at random moments.

use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::support::{Random, calls_counted, numbered_call, require_enforcement, teach_no_npm, wait_for_processes};
use crate::sandbox::Sandbox;
use crate::tools;

const WRITERS: usize = 8;

pub(super) fn run(sandbox: &Sandbox, wanted: usize, random: &mut Random) -> Result<String> {
    teach_no_npm(sandbox)?;
    sandbox.twiceshy(&["teach", "Never use yarn."])?;
    sandbox.write("AGENTS.md", "Written by a person.\n")?;
    let (mut kills, mut rounds, mut lifetimes) = (0, 0, [Duration::from_millis(20); WRITERS]);
    while kills < wanted {
        sandbox.report_call("steady", numbered_call(rounds))?;
        sandbox.write(".twiceshy/rules/advice.md", &format!("Keep functions under {rounds} lines."))?;
        rounds += 1;

        let (writer, sentence) = (random.below(WRITERS), format!("Never run `tool{}`.", random.below(60)));
        let arguments: &[&str] = match writer {
            0 => &["teach", &sentence],
            1 => &["rule", ["disable", "enable"][rounds % 2], "no-yarn"],
            2 => &["rule", "edit", "no-npm", "--action", ["ask", "block"][rounds % 2]],
            3 => &["memory", "add", &format!("Server {rounds} is called orion.")],
            4 => &["learn"],
            5 => &["compile", "--yes"],
            6 => &["init", "--agent", "claude-code", "--yes"],
            _ => &["hook", "claude-code"],
        };
        let input = sandbox
            .write("../payload.json", &sandbox.payload("UserPromptSubmit", "talk", json!({ "prompt": sentence })))?;
        let mut command = sandbox.command(tools::binary());
        let mut child = command
            .args(arguments)
            .stdin(std::fs::File::open(input)?)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        // The kill comes at a random moment within 120% of the time that this writer last took to finish.
        let (since, moment) = (Instant::now(), lifetimes[writer].mul_f64(random.below(1200) as f64 / 1000.0));
        while since.elapsed() < moment && child.try_wait()?.is_none() {
            std::thread::sleep(Duration::from_micros(50));
        }
        child.kill()?;
        match child.wait()?.signal() {
            Some(_) => kills += 1,
            None => lifetimes[writer] = since.elapsed(),
        }
        require_enforcement(sandbox).with_context(|| format!("after a kill of {arguments:?}"))?;
        ensure!(
            std::fs::read_to_string(sandbox.project.join("AGENTS.md"))?.starts_with("Written by a person.\n"),
            "AGENTS.md was damaged"
        );
    }
    wait_for_processes(sandbox)?;
    let rules = sandbox.json(&["rule", "list", "--all", "--json"])?;
    let is_whole = |rule: &serde_json::Value| rule["text"].as_str().is_some_and(|text| text.ends_with('.'));
    ensure!(rules.as_array().is_some_and(|rules| rules.iter().all(is_whole)), "a rule was cut short: {rules}");
    let counted = calls_counted(&sandbox.json(&["stats", "--json"])?, "steady");
    ensure!(counted == Some(rounds as u64), "{rounds} calls ran, and the history has {counted:?}");
    sandbox.twiceshy(&["init", "--agent", "claude-code", "--yes"])?;
    sandbox.twiceshy(&["compile", "--yes"])?;
    sandbox.twiceshy(&["doctor"])?;
    Ok(format!("{kills} kills in {rounds} writes: every rule file is whole, and the rule held after each"))
}
