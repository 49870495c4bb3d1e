//! The end of a turn and `check` after a script has changed many files, and a call beside 100,000 untracked files.

use std::process::Stdio;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{Contender, Cost, race, summarise};
use crate::Targets;
use crate::sandbox::{Sandbox, bash};

const FILES: usize = 1000;
/// A file then has about 20 KB.
const FUNCTIONS: usize = 200;
const UNTRACKED_FILES: usize = 100_000;
const ROUNDS: usize = 5;
const DEADLINE_MILLIS: f64 = 8000.0;

pub(super) fn run(targets: &mut Targets) -> Result<()> {
    let (few, many) = (costs(FILES / 10)?, costs(FILES)?);
    println!("A script has changed {FILES} files, under a code rule and a path rule");
    for (name, few, many) in [("Stop", few[0], many[0]), ("check", few[1], many[1])] {
        targets.check(many.megabytes <= 150.0, format!("{name}: {:.0} MB (target 150)", many.megabytes));
        let figure = format!("{name}: {:.0} ms (target {DEADLINE_MILLIS})", many.millis);
        targets.check(many.millis <= DEADLINE_MILLIS, figure);
        let growth = many.millis / few.millis;
        targets.check(growth <= 12.0, format!("{name}: {growth:.1} times its cost with a tenth of them (target 12)"));
    }
    let millis = first_script_among_untracked_files()?.millis;
    let figure = format!("the first script beside {UNTRACKED_FILES} untracked files waits {millis:.0} ms (target 200)");
    targets.check(millis <= 200.0, figure);
    Ok(())
}

fn project() -> Result<Sandbox> {
    let sandbox = Sandbox::new()?;
    sandbox.twiceshy(&["teach", "No console.log."])?;
    sandbox.twiceshy(&["teach", "Never edit files in vendor/."])?;
    sandbox.write("../home/.twiceshy/config.toml", "[learn]\nautomatic = false\n")?;
    Ok(sandbox)
}

/// Those of Stop and of `check`. Every file gains a line that breaks the code rule, so every file is parsed.
fn costs(files: usize) -> Result<[Cost; 2]> {
    let sandbox = project()?;
    let function = |number| {
        format!(
            "export function f{number}(a: number, b: number): number {{\n  return [a, b].map((c) => c * {number})[0];\n}}\n"
        )
    };
    let source: String = (0..FUNCTIONS).map(function).collect();
    let write_all = |ending: &dyn Fn(usize) -> String| {
        sandbox.write("vendor/a.txt", &ending(0))?;
        (0..files)
            .try_for_each(|file| sandbox.write(format!("src/{file}.ts"), &(source.clone() + &ending(file))).map(drop))
    };
    write_all(&|file| format!("// {file}\n"))?;
    sandbox.git(&["add", "--all"])?;
    sandbox.git(&["commit", "--quiet", "--message", "start"])?;
    sandbox.hook("UserPromptSubmit", "bench", json!({ "prompt": "go on" }))?;
    sandbox.hook("PreToolUse", "bench", bash("python3 codemod.py"))?;
    write_all(&|file| format!("console.log({file});\n"))?;
    sandbox.hook("PostToolUse", "bench", bash("python3 codemod.py"))?;

    // Once the agent has been sent back, each further Stop judges the turn in full, so it can be timed.
    let stop = |again: bool, reply: &str| json!({ "last_assistant_message": reply, "stop_hook_active": again });
    let answer = sandbox.hook("Stop", "bench", stop(false, "Done."))?;
    let reason = answer["reason"].as_str().unwrap_or_default();
    ensure!(reason.contains("console.log") && reason.contains("vendor/a.txt"), "Stop missed a rule: {answer}");
    let answer = sandbox.hook("Stop", "bench", stop(true, "Done."))?;
    if let Some(gap) =
        answer["systemMessage"].as_str().and_then(|told| told.lines().find(|own| own.contains("not checked")))
    {
        println!("         with {files} files, Stop says: {gap}");
    }

    // `check` exits with 1 when it finds something. The shell's memory includes its child's.
    let mut check = sandbox.command("sh");
    check.args(["-c", "\"$0\" check; test $? = 1"]).arg(crate::binary()).stderr(Stdio::null());
    let check = Contender { command: check, input: sandbox.write("../empty", "")? };
    Ok(race(ROUNDS, [hook(&sandbox, "Stop", stop(true, "Done."))?, check]))
}

fn first_script_among_untracked_files() -> Result<Cost> {
    let sandbox = project()?;
    for file in 0..UNTRACKED_FILES {
        sandbox.write(format!("data/{}/{file}.json", file % 100), "{}")?;
    }
    let mut call = hook(&sandbox, "PreToolUse", bash("python3 tool.py"))?;
    let first_of_a_turn =
        |_| sandbox.hook("UserPromptSubmit", "bench", json!({ "prompt": "go on" })).map(|_| call.once());
    Ok(summarise((0..ROUNDS).map(first_of_a_turn).collect::<Result<_>>()?))
}

fn hook(sandbox: &Sandbox, event: &str, fields: Value) -> Result<Contender> {
    let mut command = sandbox.command(crate::binary());
    command.args(["hook", "claude-code"]);
    Ok(Contender { command, input: sandbox.write("../payload.json", &sandbox.payload(event, "bench", fields))? })
}
