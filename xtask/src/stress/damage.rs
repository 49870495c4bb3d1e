//! A disk that is full, and files that are cut short or overwritten.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::json;

use super::support::{Random, calls_counted, numbered_call, require_enforcement, teach_no_npm, wait_for_processes};
use crate::sandbox::{Sandbox, bash, is_stopped};
use crate::tools;

/// Plays one turn of a conversation, with a call for each number.
fn play_turn(sandbox: &Sandbox, calls: std::ops::Range<usize>) -> Result<()> {
    sandbox.hook("UserPromptSubmit", "talk", json!({ "prompt": "Go on." }))?;
    for number in calls {
        sandbox.report_call("talk", numbered_call(number))?;
    }
    sandbox.hook("Stop", "talk", json!({ "last_assistant_message": "Done." }))?;
    wait_for_processes(sandbox)
}

pub(super) fn full_disk(sandbox: &Sandbox) -> Result<String> {
    let home = sandbox.home.join(".twiceshy");
    fs::create_dir(&home)?;
    tools::succeed(Command::new("mount").args(["-t", "tmpfs", "-o", "size=4m", "small"]).arg(&home))?;
    teach_no_npm(sandbox)?;
    play_turn(sandbox, 0..20)?;
    ensure!(fs::write(home.join("filler"), vec![1; 4 << 20]).is_err(), "the disk did not fill");

    for arguments in [
        &["teach", "Never use yarn."][..],
        &["rule", "disable", "no-npm"],
        &["memory", "add", "The server is called orion."],
    ] {
        let refusal = sandbox.twiceshy(arguments).err().map(|error| error.to_string()).unwrap_or_default();
        ensure!(
            refusal.contains("No space left") || refusal.contains("disk"),
            "{arguments:?} did not name the cause: {refusal}"
        );
        require_enforcement(sandbox)?;
    }
    play_turn(sandbox, 20..60)?;
    // A rule that arrives with a `git pull` has to hold although its index cannot be written.
    sandbox.write(".twiceshy/rules/no-bun.md", "---\naction: block\nmatch:\n  - command: bun\n---\nNo bun.")?;
    ensure!(is_stopped(&sandbox.hook("PreToolUse", "talk", bash("bun install"))?), "a new rule did not hold");

    fs::remove_file(home.join("filler"))?;
    sandbox.twiceshy(&["teach", "Never use yarn."])?;
    play_turn(sandbox, 60..70)?;
    let counted = calls_counted(&sandbox.json(&["stats", "--json"])?, "talk");
    ensure!(counted >= Some(30), "of the 30 calls that there was room for, the history has {counted:?}");
    tools::succeed(Command::new("umount").arg(&home))?;
    Ok("a full disk: writers say so and change nothing, rules hold, and recording resumes".into())
}

pub(super) fn broken_files(sandbox: &Sandbox, random: &mut Random) -> Result<String> {
    teach_no_npm(sandbox)?;
    sandbox.twiceshy(&["init", "--agent", "claude-code", "--yes"])?;
    play_turn(sandbox, 0..20)?;
    let (home, logs) = (sandbox.home.join(".twiceshy"), sandbox.logs()?);
    let mut files = vec![logs.join("claude-code.talk.jsonl"), home.join("history.db"), home.join("search.db")];
    files.extend(fs::read_dir(logs.with_file_name("index"))?.flatten().map(|entry| entry.path()));
    let mut damages = 0;
    for (file, truncates) in files.iter().flat_map(|file| [(file, true), (file, false)]) {
        let mut bytes = fs::read(file)?;
        let at = random.below(bytes.len().max(1));
        if truncates {
            bytes.truncate(at)
        } else {
            bytes.iter_mut().skip(at).take(20_000).for_each(|byte| *byte = random.below(256) as u8)
        }
        fs::write(file, bytes)?;
        require_enforcement(sandbox)?;
        damages += 1;
        play_turn(sandbox, 100 * damages..100 * damages + 5)?;
        sandbox.twiceshy(&["doctor", "--fix"])?;
        sandbox.twiceshy(&["search", "pnpm"])?;
        ensure!(
            calls_counted(&sandbox.json(&["stats", "--json"])?, "talk") >= Some(5),
            "nothing is recorded since {} was damaged",
            file.display()
        );
    }
    Ok(format!(
        "{damages} cuts and overwrites of the log, the databases and the indexes: \
         rules hold, and `doctor --fix` mends the rest"
    ))
}
