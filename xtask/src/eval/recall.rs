//! Whether the right one of 500 rules is shown for a prompt.
//!
//! The settings were tuned on every other rule and real prompt, so the figures are measured on the rest.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::answering::{self, Stage};
use super::data::read_rows;
use super::tally::Count;
use crate::sandbox::Sandbox;
use crate::targets::Targets;

const RULES: &str = include_str!("../../data/recall.txt");
const NAMED: &str = include_str!("../../data/recall-named.txt");

#[derive(Clone, Deserialize)]
struct Item {
    text: String,
    shown: bool,
    score: f32,
    meaning: Option<f32>,
}

struct Case {
    prompt: String,
    /// `None` for a prompt that needs no rule.
    rule: Option<&'static str>,
    set: &'static str,
    language: Language,
}

/// The language of a prompt and of its rule.
#[derive(Clone, Copy, PartialEq)]
enum Language {
    English,
    Chinese,
    /// One is in English and the other in Chinese.
    Across,
}

#[derive(Deserialize)]
struct Message {
    text: String,
    label: String,
}

fn records(text: &'static str) -> Vec<Vec<&'static str>> {
    text.lines()
        .filter(|line| !line.starts_with('#') && !line.is_empty())
        .map(|line| line.split(" | ").collect())
        .collect()
}

pub(super) fn run(data: &Path, targets: &mut Targets) -> Result<()> {
    let (rules, sandbox) = (records(RULES), Sandbox::new()?);
    add_rules(&sandbox, &rules)?;
    match answering::answers() {
        Some(_) => println!("A model has answered {} jobs", answering::replay("recall", "rules", &sandbox)?.answered),
        None => println!("{} is not set, so the rules have no situations", answering::ANSWERS),
    }
    let cases = held_out_cases(data, &rules)?;
    let explain = |case: &Case| {
        Ok(serde_json::from_value(sandbox.json(&["explain", "--json", "--prompt", &case.prompt])?["items"].take())?)
    };

    println!(
        "Recall at 3 among {} rules (English, Chinese, across; in brackets without the bar)",
        sandbox.json(&["rule", "list", "--json"])?.as_array().map_or(0, Vec::len)
    );
    let by_words: Vec<Vec<Item>> = cases.iter().map(explain).collect::<Result<_>>()?;
    report("BM25", &cases, &by_words);
    sandbox.add_model()?;
    let fused: Vec<Vec<Item>> = cases.iter().map(explain).collect::<Result<_>>()?;
    let (recall, injected) = report("weighted sum", &cases, &fused);
    report("embeddings", &cases, &rescored(&cases, &fused, injected, |item| item.meaning.unwrap_or_default()));
    targets.check(recall >= 0.5, format!("recall at 3 is {recall:.2} (target 0.5)"));
    targets.check(
        injected < 0.1,
        format!("{:.1}% of real prompts that need nothing get something (target under 10%)", 100.0 * injected),
    );
    Ok(())
}

/// The model that writes the situations sees the rules, and none of the prompts.
pub(super) fn stage(_: &Path, stage: &Stage) -> Result<()> {
    add_rules(&stage.project("rules")?, &records(RULES))
}

/// Each row has an id and a text, and perhaps the user's own words for the rule.
fn add_rules(sandbox: &Sandbox, rules: &[Vec<&str>]) -> Result<()> {
    for rule in rules {
        let (id, text) = (rule[0], rule[1]);
        // A rule that is added as a correction can also be found by the user's words.
        if let Some(quote) = rule.get(2)
            && sandbox.twiceshy(&["correction", "add", "--lesson", text, "--", quote]).is_ok()
        {
            continue;
        }
        sandbox.write(format!(".twiceshy/rules/{id}.md"), text)?;
    }
    Ok(())
}

fn held_out_cases(data: &Path, rules: &[Vec<&'static str>]) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    let with_prompts = rules.iter().filter(|rule| rule.len() == 5).cloned().collect();
    for (set, rows) in [("implied", with_prompts), ("named", records(NAMED))] {
        for row in rows.iter().skip(1).step_by(2) {
            let rule = rules.iter().find(|rule| rule[0] == row[0]).context("a prompt names no rule")?[1];
            let own = if rule.contains(|c: char| c >= '\u{3400}') { Language::Chinese } else { Language::English };
            // A row ends with a prompt in the rule's own language, and one in the other.
            for (prompt, language) in row[row.len() - 2..].iter().zip([own, Language::Across]) {
                cases.push(Case { prompt: (*prompt).into(), rule: Some(rule), set, language });
            }
        }
    }
    let mut ordinary: Vec<Message> = read_rows(&data.join("messages.jsonl"))?;
    ordinary.retain(|message| message.label == "none");
    for message in ordinary.into_iter().skip(1).step_by(2) {
        cases.push(Case { prompt: message.text, rule: None, set: "", language: Language::English });
    }
    Ok(cases)
}

/// Ranks the same candidates by another score. For a fair comparison, the score needed to be shown is set so that
/// at most the share `injected` of the ordinary prompts get a rule.
fn rescored(cases: &[Case], answers: &[Vec<Item>], injected: f64, score: impl Fn(&Item) -> f32) -> Vec<Vec<Item>> {
    let rank = |all: &Vec<Item>| {
        let mut items: Vec<Item> = all.iter().map(|item| Item { score: score(item), ..item.clone() }).collect();
        items.sort_by(|a, b| b.score.total_cmp(&a.score));
        items
    };
    let mut answers: Vec<Vec<Item>> = answers.iter().map(rank).collect();
    let mut best_scores: Vec<f32> =
        cases.iter().zip(&answers).filter(|(case, _)| case.rule.is_none()).map(|(_, items)| items[0].score).collect();
    best_scores.sort_by(|a, b| b.total_cmp(a));
    let threshold = best_scores[(injected * best_scores.len() as f64) as usize];
    for items in &mut answers {
        for (place, item) in items.iter_mut().enumerate() {
            item.shown = place < 3 && item.score > threshold;
        }
    }
    answers
}

/// Prints the figures of one ranking. Returns its recall on the set "implied", and the share of ordinary prompts
/// that got a rule.
fn report(name: &str, cases: &[Case], answers: &[Vec<Item>]) -> (f64, f64) {
    let share = |among: &dyn Fn(&Case) -> bool, must_be_shown: bool| {
        let hit = |case: &Case, item: &Item| {
            (item.shown || !must_be_shown && item.score > 0.0)
                && case.rule.is_none_or(|rule| item.text.starts_with(rule))
        };
        let mut found = Count::default();
        for (case, items) in cases.iter().zip(answers).filter(|(case, _)| among(case)) {
            found.add(items.iter().take(3).any(|item| hit(case, item)));
        }
        found.hits as f64 / found.rows as f64
    };
    let injected = share(&|case| case.rule.is_none(), true);
    let sets = ["implied", "named"].map(|set| {
        let [english, chinese, across] = [Language::English, Language::Chinese, Language::Across]
            .map(|language| share(&|case| case.set == set && case.language == language, true));
        let [all, ranked] = [true, false].map(|must_be_shown| share(&|case| case.set == set, must_be_shown));
        format!("{set} {all:.2} = {english:.2}, {chinese:.2}, {across:.2} [{ranked:.2}]")
    });
    println!("         {name:<13} {}; injects on {:.1}%", sets.join("; "), 100.0 * injected);
    (share(&|case| case.set == "implied", true), injected)
}
