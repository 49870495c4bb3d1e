//! A passing shell call with 10,000 rules: the shipped build, the default one and cc-safety-net.

use std::path::Path;

use anyhow::Result;

use super::hook::PASSING_COMMAND;
use super::{Contender, race, rules};
use crate::Targets;
use crate::sandbox::{Sandbox, bash};

const RIVAL: &str = "cc-safety-net@2.4.5";

pub(super) fn run(targets: &mut Targets) -> Result<()> {
    let (shipped, default, node) = (crate::dist::build()?, crate::binary(), crate::on_path("node")?);
    let (few, many) = (Sandbox::new()?, Sandbox::new()?);
    rules::write(&few, 10)?;
    rules::write(&many, 10_000)?;
    crate::succeed(&mut std::process::Command::new("sync"))?;
    let contender = |sandbox: &Sandbox, program: &Path, arguments: &[&str]| {
        let mut command = sandbox.command(program);
        command.args(arguments);
        anyhow::Ok(Contender {
            command,
            input: sandbox.write("../payload.json", &sandbox.payload("PreToolUse", "bench", bash(PASSING_COMMAND)))?,
        })
    };
    let (cat, hook) = (|| contender(&many, &crate::on_path("cat")?, &[]), ["hook", "claude-code"]);
    let [base, small, large, plain] = race(
        2000,
        [
            cat()?,
            contender(&few, &shipped, &hook)?,
            contender(&many, &shipped, &hook)?,
            contender(&many, &default, &hook)?,
        ],
    );
    println!("A passing shell call with 10,000 rules; cat takes {:.2} ms", base.millis);
    for (name, cost, other, beside, target) in [
        ("the shipped build", large, "cat", base, 1.7),
        ("the shipped build", large, "its cost with 10 rules", small, 1.1),
        ("the default build", plain, "cat", base, 2.3),
    ] {
        let times = cost.millis / beside.millis;
        targets.check(
            times <= target,
            format!(
                "{name}: {times:.2} times {other} (target {target}), {:.2} ms, {:.1} MB",
                cost.millis, cost.megabytes
            ),
        );
    }
    let script = crate::npm_install(RIVAL)?.join(".bin/cc-safety-net");
    let [base, rival] =
        race(30, [cat()?, contender(&many, &node, &[&script.to_string_lossy(), "hook", "--claude-code"])?]);
    println!(
        "         {RIVAL}, with its built-in rules: {:.0} times cat, {:.0} ms, {:.0} MB",
        rival.millis / base.millis,
        rival.millis,
        rival.megabytes
    );
    Ok(())
}
