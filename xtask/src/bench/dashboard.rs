//! Each page with 10,000 rules and a million events, in turns with the same page on a tenth of that.

use std::time::Instant;

use anyhow::Result;

use super::{Cost, history, rules, summarise};
use crate::Targets;
use crate::sandbox::Sandbox;
use crate::served::Served;

const ROUNDS: usize = 40;
const PAGES: &str = "?days=all rules rules?q=number+99 rules?command=npm+ci rule?id=rule-0 \
    review conversations conversations?sort=worst&days=7 conversations?q=build&sort=calls conversations?q=nothing \
    conversation?id=9 conversation?id=9&part=errors memory skills workflow run audit";

/// The sandbox has to outlive its server.
fn serve(rule_count: usize, conversations: usize) -> Result<(Served, Sandbox)> {
    let sandbox = Sandbox::new()?;
    rules::write(&sandbox, rule_count)?;
    // On a busy machine, a hook that had to build the index would pass its deadline and log nothing.
    sandbox.twiceshy(&["explain", "npm ci"])?;
    history::write(&sandbox, conversations)?;
    sandbox.twiceshy(&["memory", "add", "The staging database is called orion."])?;
    sandbox.twiceshy(&["flow", "start", "Add a flag.", "--executor", "dry-run", "--auto"])?;
    let since = Instant::now();
    let served = Served::start(&sandbox)?;
    println!("With {rule_count} rules, the dashboard starts in {:.2} s", since.elapsed().as_secs_f64());
    Ok((served, sandbox))
}

fn time(served: &Served, page: &str) -> Result<Cost> {
    let since = Instant::now();
    served.page(page)?;
    Ok(Cost { millis: since.elapsed().as_secs_f64() * 1e3, megabytes: 0.0 })
}

pub(super) fn run(targets: &mut Targets) -> Result<()> {
    let (small, large) = (serve(1000, 200)?, serve(10_000, 2000)?);
    for page in PAGES.split(' ') {
        let (tenths, wholes): (Vec<Cost>, Vec<Cost>) =
            (0..ROUNDS).map(|_| Ok((time(&small.0, page)?, time(&large.0, page)?))).collect::<Result<_>>()?;
        let slowest = wholes.iter().map(|cost| cost.millis).fold(0.0, f64::max);
        let (tenth, whole) = (summarise(tenths).millis, summarise(wholes).millis);
        targets.check(
            whole <= 3.0 * tenth && slowest <= 200.0,
            format!(
                "/{page}: {:.2} times the tenth (target 3), {whole:.1} ms, at worst {slowest:.0} ms (target 200)",
                whole / tenth
            ),
        );
    }
    Ok(())
}
