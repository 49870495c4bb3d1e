//! `twiceshy verify`.

use anyhow::Result;
use serde_json::json;
use twiceshy_app::App;
use twiceshy_app::verify::Verified;

use super::Next;
use super::options::Report;
use crate::ui;

pub(super) fn run(app: &App, report: Report) -> Result<Next> {
    let Verified { scenarios, rules, without_examples, repeats, repeats_stopped, false_stops, failures } =
        app.verify()?;
    let stops = repeats_stopped + false_stops;
    let share_of = |all: u32| f64::from(repeats_stopped) / f64::from(all.max(1));
    let data = json!({
        "repeats_stopped": share_of(repeats),
        "correct_stops": share_of(stops),
        "rules": rules,
        "without_examples": without_examples,
        "failures": failures,
    });
    report.show(data, || {
        failures.iter().for_each(|failure| say!("FAIL  {}", ui::plain(failure)));
        say!("{scenarios} built-in scenarios and {rules} of your rules, through the real hook:");
        say!("  repeats stopped  {:.0}% ({repeats_stopped} of {repeats})", 100.0 * share_of(repeats));
        say!("  correct stops    {:.0}% ({repeats_stopped} of {stops})", 100.0 * share_of(stops));
        if !without_examples.is_empty() {
            say!("Not tried, for want of examples: {}", ui::plain(without_examples.join(", ")));
        }
    })?;
    Ok(Next::failing_if(!failures.is_empty()))
}
