//! A disk that is full, and files that are cut short or overwritten.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::json;

use super::{Dice, calls_counted, require_enforcement, settle, teach_standing_rule};
use crate::sandbox::{Sandbox, bash};

fn work(sandbox: &Sandbox, calls: std::ops::Range<usize>) -> Result<()> {
    sandbox.hook("UserPromptSubmit", "talk", json!({ "prompt": "Go on." }))?;
    for number in calls {
        let mut call = bash(&format!("pnpm run part-{number}"));
        call["tool_use_id"] = number.to_string().into();
        ["PreToolUse", "PostToolUse"]
            .iter()
            .try_for_each(|event| sandbox.hook(event, "talk", call.clone()).map(drop))?;
    }
    sandbox.hook("Stop", "talk", json!({ "last_assistant_message": "Done." }))?;
    settle(sandbox)
}

pub(super) fn full_disk(sandbox: &Sandbox) -> Result<String> {
    let home = sandbox.home.join(".twiceshy");
    fs::create_dir(&home)?;
    crate::succeed(Command::new("mount").args(["-t", "tmpfs", "-o", "size=4m", "small"]).arg(&home))?;
    teach_standing_rule(sandbox)?;
    work(sandbox, 0..20)?;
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
    work(sandbox, 20..60)?;
    // A pull brings a rule, and the index cannot be written.
    sandbox.write(".twiceshy/rules/no-bun.md", "---\naction: block\nmatch:\n  - command: bun\n---\nNo bun.")?;
    ensure!(
        crate::sandbox::is_stopped(&sandbox.hook("PreToolUse", "talk", bash("bun install"))?),
        "a new rule did not hold"
    );

    fs::remove_file(home.join("filler"))?;
    sandbox.twiceshy(&["teach", "Never use yarn."])?;
    work(sandbox, 60..70)?;
    let counted = calls_counted(&sandbox.json(&["stats", "--json"])?, "talk");
    ensure!(counted >= Some(30), "of the 30 calls that there was room for, the history has {counted:?}");
    crate::succeed(Command::new("umount").arg(&home))?;
    Ok("a full disk: writers say so and change nothing, rules hold, and recording resumes".into())
}

pub(super) fn broken_files(sandbox: &Sandbox, dice: &mut Dice) -> Result<String> {
    teach_standing_rule(sandbox)?;
    sandbox.twiceshy(&["init", "--agent", "claude-code", "--yes"])?;
    work(sandbox, 0..20)?;
    let (home, logs) = (sandbox.home.join(".twiceshy"), sandbox.logs()?);
    let mut files = vec![logs.join("claude-code.talk.jsonl"), home.join("history.db"), home.join("search.db")];
    files.extend(fs::read_dir(logs.with_file_name("index"))?.flatten().map(|entry| entry.path()));
    let mut damages = 0;
    for (file, cuts) in files.iter().flat_map(|file| [(file, true), (file, false)]) {
        let mut bytes = fs::read(file)?;
        let at = dice.below(bytes.len().max(1));
        if cuts {
            bytes.truncate(at)
        } else {
            bytes.iter_mut().skip(at).take(20_000).for_each(|byte| *byte = dice.below(256) as u8)
        }
        fs::write(file, bytes)?;
        require_enforcement(sandbox)?;
        damages += 1;
        work(sandbox, 100 * damages..100 * damages + 5)?;
        sandbox.twiceshy(&["doctor", "--fix"])?;
        sandbox.twiceshy(&["search", "pnpm"])?;
        ensure!(
            calls_counted(&sandbox.json(&["stats", "--json"])?, "talk") >= Some(5),
            "nothing is recorded since {} was damaged",
            file.display()
        );
    }
    Ok(format!(
        "{damages} cuts and overwrites of the log, the databases and the indexes: rules hold, and `doctor --fix` mends the rest"
    ))
}
