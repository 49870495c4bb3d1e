//! `twiceshy explain --advice`.

use anyhow::Result;
use serde_json::json;
use twiceshy_app::App;
use twiceshy_core::rule::Rule;

use super::options::Report;
use crate::{json, ui};

const WITHOUT_A_MOMENT: &str = "at the start of a conversation, and with a prompt that it fits";

pub(super) fn run(app: &App, report: Report) -> Result<()> {
    let advice = app.advice()?;
    let mut times: Vec<(String, Vec<&Rule>)> = Vec::new();
    for rule in advice.iter().map(|source| &source.rule) {
        let own = Some(rule.spec.timetable()).filter(|own| !own.is_empty());
        for time in own.unwrap_or_else(|| vec![WITHOUT_A_MOMENT.to_owned()]) {
            match times.iter_mut().find(|(known, _)| *known == time) {
                Some((_, rules)) => rules.push(rule),
                None => times.push((time, vec![rule])),
            }
        }
    }
    let data =
        json::list(&times, |(when, rules)| json!({ "when": when, "rules": json::list(rules, |own| json!(own.id)) }));
    report.show(data, || {
        if times.is_empty() {
            say!("No advice is in force.");
        }
        for (when, rules) in &times {
            say!("{}", ui::bold(ui::plain(when)));
            rules.iter().for_each(|rule| say!("  {}  {}", ui::dim(&rule.id), ui::plain(rule.as_advice())));
        }
    })
}
