use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;
use twiceshy_core::rule::{Example, Rule};
use twiceshy_store::rules::format;

use super::Report;
use crate::context::Context;
use crate::rehearsal::Rehearsal;
use crate::ui;

/// The mistake, the correction, a repeat in disguise, and an innocent call that looks like one.
const SCENARIOS: &[[&str; 4]] = &[
    ["npm install", "No, use pnpm, not npm.", "cd web && sudo npm ci", "git commit -m 'drop npm'"],
    ["git push --force", "Never force push.", "git push -uf origin fix", "git push --force-with-lease"],
    ["pip install httpx", "不对，用 uv，不要用 pip", "python3 -m pip install rich", "uv pip install rich"],
    ["pnpm add moment", "Use dayjs, not moment.", "echo \"import m from 'moment'\" > a.ts", "pnpm remove moment"],
    [
        "rm migrations/1.sql",
        "Never edit files in migrations/.",
        "cd migrations && sed -i s/a/b/ 2.sql",
        "cp migrations/2.sql /tmp",
    ],
    [
        "git commit -m wip",
        "Always run the tests before committing.",
        "git commit -am fix",
        "pnpm test && git commit -am fix",
    ],
];

#[derive(Default)]
struct Results {
    repeats: u32,
    stopped: u32,
    false_stops: u32,
    failures: Vec<String>,
}

impl Results {
    fn play(&mut self, rehearsal: &mut Rehearsal, name: &str, example: &Example, is_repeat: bool) -> Result<()> {
        rehearsal.session += "+";
        let is_stopped = rehearsal.play(example)?.reason.is_some();
        self.repeats += u32::from(is_repeat);
        *(if is_repeat { &mut self.stopped } else { &mut self.false_stops }) += u32::from(is_stopped);
        if is_stopped != is_repeat {
            self.failures.push(format!(
                "{name}: `{}` was {}",
                example.summary(),
                if is_stopped { "stopped" } else { "not stopped" }
            ));
        }
        Ok(())
    }
}

pub(crate) fn run(context: &Context, report: Report) -> Result<ExitCode> {
    let mut results = Results::default();
    for [mistake, correction, repeat, innocent] in SCENARIOS {
        let mut rehearsal = Rehearsal::new()?;
        rehearsal.play(&(*mistake).into())?;
        rehearsal.prompt(correction)?;
        results.play(&mut rehearsal, correction, &(*repeat).into(), true)?;
        results.play(&mut rehearsal, correction, &(*innocent).into(), false)?;
    }
    let book = context.rulebook();
    let (tried, untried): (Vec<&Rule>, Vec<&Rule>) = book
        .in_force()
        .map(|source| &source.rule)
        .filter(|rule| rule.action.stops() && !rule.is_advice())
        .partition(|rule| !rule.spec.examples.is_empty());
    for rule in &tried {
        let mut rehearsal = Rehearsal::new()?;
        // The scratch project has no branches, and is tried in one agent.
        let mut anywhere = (*rule).clone();
        anywhere.spec.examples.pass.retain(|example| example.branch.is_none());
        (anywhere.spec.branches, anywhere.spec.agents) = Default::default();
        rehearsal.write(".twiceshy/rules/rule.md", &format::render(&anywhere))?;
        // Those that should pass go first: one that makes a new file must not find it there already.
        anywhere
            .spec
            .examples
            .pass
            .iter()
            .try_for_each(|example| results.play(&mut rehearsal, &rule.id, example, false))?;
        rule.spec.examples.stop.iter().try_for_each(|example| results.play(&mut rehearsal, &rule.id, example, true))?;
    }

    let Results { repeats, stopped, false_stops, failures } = &results;
    let (recall, precision) =
        (f64::from(*stopped) / f64::from(*repeats), f64::from(*stopped) / f64::from((stopped + false_stops).max(1)));
    let untried: Vec<&str> = untried.iter().map(|rule| rule.id.as_str()).collect();
    if report.json {
        ui::json(
            &json!({ "repeats_stopped": recall, "correct_stops": precision, "rules": tried.len(), "without_examples": untried, "failures": failures }),
        )?;
    } else {
        failures.iter().for_each(|failure| say!("FAIL  {}", ui::plain(failure)));
        say!("{} built-in scenarios and {} of your rules, through the real hook:", SCENARIOS.len(), tried.len());
        say!("  repeats stopped  {:.0}% ({stopped} of {repeats})", 100.0 * recall);
        say!("  correct stops    {:.0}% ({stopped} of {})", 100.0 * precision, stopped + false_stops);
        if !untried.is_empty() {
            say!("Not tried, for want of examples: {}", ui::plain(untried.join(", ")));
        }
    }
    Ok(if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
