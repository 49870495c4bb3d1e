//! The hook beside `cat` on the same payload.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{Contender, Cost, race, rules};
use crate::Targets;
use crate::sandbox::{Sandbox, bash, is_stopped};

const ROUNDS: usize = 600;
pub(super) const PASSING_COMMAND: &str = "cd web && pnpm test --run 2>&1 | tail -n 20 && git status --short";

pub(super) fn run(targets: &mut Targets) -> Result<()> {
    let sandbox = Sandbox::new()?;
    let function = |n: usize| {
        format!(
            "export function total{n}(items: Item[], rate: number): number {{
  const kept = items.filter((item) => item.price > {n});
  const sum = kept.reduce((all, item) => all + item.price, 0);
  return Math.round(sum * rate);
}}

"
        )
    };
    let file = sandbox.write("src/totals.ts", &(0..50).map(function).collect::<String>())?;
    rules::write(&sandbox, 1000)?;
    let edit = |added: &str| {
        let (old, new) = ("item.price > 25);", format!("item.price > 25);\n  {added}"));
        json!({ "tool_name": "Edit", "tool_input": { "file_path": file, "old_string": old, "new_string": new } })
    };
    let cases = [
        ("a passing shell call", bash(PASSING_COMMAND), false, 2.3),
        ("an edit that no rule concerns", edit("kept.sort();"), false, 2.3),
        ("an edit that needs 300 lines parsed", edit("// console.log is not used here"), false, 6.0),
        ("a denied shell call", bash("cd web && sudo npm ci"), true, f64::INFINITY),
    ];
    println!("The hook with 1,000 rules");
    for (name, call, is_denied, target) in cases {
        ensure!(
            is_stopped(&sandbox.hook("PreToolUse", "check", call.clone())?) == is_denied,
            "wrong verdict for {name}"
        );
        let [cat, hook] = beside_cat(&sandbox, "PreToolUse", name, call, if is_denied { ROUNDS / 10 } else { ROUNDS })?;
        let aim = if target.is_finite() { format!(" (target {target})") } else { String::new() };
        let figure = format!(
            "{name}: {:.2} times cat{aim}, {:.2} ms to {:.2} ms, {:.1} MB",
            hook.millis / cat.millis,
            hook.millis,
            cat.millis,
            hook.megabytes
        );
        targets.check(hook.millis <= target * cat.millis && hook.megabytes <= 12.0, figure);
    }

    Ok(())
}

pub(super) fn own_hook(sandbox: &Sandbox) -> std::process::Command {
    let mut command = sandbox.command(crate::binary());
    command.args(["hook", "claude-code"]);
    command
}

pub(super) fn beside_cat(
    sandbox: &Sandbox,
    event: &str,
    session: &str,
    fields: Value,
    rounds: usize,
) -> Result<[Cost; 2]> {
    let input = sandbox.write("../payload.json", &sandbox.payload(event, session, fields))?;
    Ok(race(
        rounds,
        [sandbox.command(crate::on_path("cat")?), own_hook(sandbox)]
            .map(|command| Contender { command, input: input.clone() }),
    ))
}
