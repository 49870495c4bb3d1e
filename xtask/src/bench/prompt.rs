//! The prompt hook beside `cat`, by words alone and with the model.

use anyhow::{Result, ensure};
use serde_json::json;

use super::hook::beside_cat;
use super::rules;
use crate::Targets;
use crate::sandbox::Sandbox;

/// Thirty of the model's tokens.
const PROMPT: &str =
    "The checkout page hangs when a coupon has expired, so find the cause and add a regression test for it today";

pub(super) fn run(targets: &mut Targets) -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.write(".twiceshy/rules/coupons.md", "An expired coupon must show a message at checkout.")?;
    rules::write(&sandbox, 999)?;
    println!("The prompt hook with 1,000 rules");
    for (name, target, rounds) in [("words", 6.0, 300), ("the model", 40.0, 100)] {
        if name != "words" {
            sandbox.add_model()?;
        }
        let first = sandbox.hook("UserPromptSubmit", name, json!({ "prompt": PROMPT }))?;
        ensure!(first.to_string().contains("must show a message"), "nothing was brought up by {name}");
        let [cat, hook] = beside_cat(&sandbox, "UserPromptSubmit", name, json!({ "prompt": PROMPT }), rounds)?;
        let figure = format!(
            "with {name}: {:.1} times cat (target {target}), {:.2} ms to {:.2} ms, {:.0} MB",
            hook.millis / cat.millis,
            hook.millis,
            cat.millis,
            hook.megabytes
        );
        targets.check(hook.millis <= target * cat.millis, figure);
        let [cat, long] = beside_cat(
            &sandbox,
            "UserPromptSubmit",
            "long",
            json!({ "prompt": PROMPT.repeat((1 << 20) / PROMPT.len()) }),
            30,
        )?;
        println!("         a prompt of 1 MB: {:.1} times cat on it, {:.2} ms", long.millis / cat.millis, long.millis);
    }
    Ok(())
}
