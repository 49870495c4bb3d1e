//! `stats` and the hook, with a million events behind them.

use anyhow::Result;

use super::hook::{PASSING_COMMAND, own_hook};
use super::{Contender, history, race, rules};
use crate::Targets;
use crate::sandbox::{Sandbox, bash};

pub(super) fn run(targets: &mut Targets) -> Result<()> {
    let (fresh, used) = (Sandbox::new()?, Sandbox::new()?);
    [&fresh, &used].into_iter().try_for_each(|sandbox| rules::write(sandbox, 1000))?;
    history::write(&used, 2000)?;

    let input = |sandbox: &Sandbox| {
        sandbox.write("../payload.json", &sandbox.payload("PreToolUse", "bench", bash(PASSING_COMMAND)))
    };
    let mut stats = used.command(crate::binary());
    stats.arg("stats");
    let [cat, stats] = race(
        30,
        [
            Contender { command: used.command(crate::on_path("cat")?), input: input(&used)? },
            Contender { command: stats, input: input(&used)? },
        ],
    );
    targets.check(
        stats.millis < 100.0 * cat.millis,
        format!("stats: {:.0} times cat (target 100), {:.0} ms", stats.millis / cat.millis, stats.millis),
    );
    let [without, with] = race(
        600,
        [
            Contender { command: own_hook(&fresh), input: input(&fresh)? },
            Contender { command: own_hook(&used), input: input(&used)? },
        ],
    );
    targets.check(
        with.millis <= 1.05 * without.millis,
        format!(
            "the hook: {:.2} times its cost with no history (target: the same, within 5%)",
            with.millis / without.millis
        ),
    );
    Ok(())
}
