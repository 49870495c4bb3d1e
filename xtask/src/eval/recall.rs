//! Retrieval among 500 rules. The settings were tuned on every other rule and real prompt; the figures are of the rest.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::Targets;
use crate::sandbox::Sandbox;

const RULES: &str = include_str!("../../data/recall.txt");
const NAMED: &str = include_str!("../../data/recall-named.txt");
const RRF_OFFSET: f32 = 60.0;

#[derive(Clone, Deserialize)]
struct Item {
    text: String,
    shown: bool,
    score: f32,
    words: f32,
    meaning: Option<f32>,
}

struct Case {
    prompt: String,
    /// `None` for a prompt that needs no rule.
    rule: Option<&'static str>,
    set: &'static str,
    /// 0 for English, 1 for Chinese, and 2 across the two.
    language: usize,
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
    for rule in &rules {
        // Taught as a user would, the rule is tied to their words.
        if rule
            .get(2)
            .is_none_or(|quote| sandbox.twiceshy(&["correction", "add", "--lesson", rule[1], "--", quote]).is_err())
        {
            sandbox.write(format!(".twiceshy/rules/{}.md", rule[0]), rule[1])?;
        }
    }
    let mut cases = Vec::new();
    for (set, rows) in
        [("implied", rules.iter().filter(|rule| rule.len() == 5).cloned().collect()), ("named", records(NAMED))]
    {
        for row in rows.iter().skip(1).step_by(2) {
            let rule = rules.iter().find(|rule| rule[0] == row[0]).context("a prompt names no rule")?[1];
            let own = usize::from(rule.contains(|c: char| c >= '\u{3400}'));
            let prompts = row[row.len() - 2..].iter().zip([own, 2]);
            cases.extend(prompts.map(|(prompt, language)| Case {
                prompt: (*prompt).into(),
                rule: Some(rule),
                set,
                language,
            }));
        }
    }
    let ordinary =
        super::rows::<Message>(&data.join("messages.jsonl"))?.into_iter().filter(|message| message.label == "none");
    cases.extend(ordinary.skip(1).step_by(2).map(|message| Case {
        prompt: message.text,
        rule: None,
        set: "",
        language: 0,
    }));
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
    report("embeddings", &cases, &rescored(&cases, &fused, injected, |item, _| item.meaning.unwrap_or_default()));
    let reciprocal = |item: &Item, all: &[Item]| {
        let by_meaning = all.iter().filter(|other| other.meaning > item.meaning).count();
        let by_words = (item.words > 0.0).then(|| all.iter().filter(|other| other.words > item.words).count());
        by_words.into_iter().chain([by_meaning]).map(|rank| 1.0 / (RRF_OFFSET + 1.0 + rank as f32)).sum()
    };
    report("rank fusion", &cases, &rescored(&cases, &fused, injected, reciprocal));
    targets.check(recall >= 0.65, format!("recall at 3 is {recall:.2} (target 0.65)"));
    targets.check(
        injected < 0.1,
        format!("{:.1}% of real prompts that need nothing get something (target under 10%)", 100.0 * injected),
    );
    Ok(())
}

/// Another way to rank the same candidates, with its bar set so that it injects on no more of the ordinary prompts.
fn rescored(
    cases: &[Case],
    answers: &[Vec<Item>],
    injected: f64,
    score: impl Fn(&Item, &[Item]) -> f32,
) -> Vec<Vec<Item>> {
    let rank = |all: &Vec<Item>| {
        let mut items: Vec<Item> = all.iter().map(|item| Item { score: score(item, all), ..item.clone() }).collect();
        items.sort_by(|a, b| b.score.total_cmp(&a.score));
        items
    };
    let mut answers: Vec<Vec<Item>> = answers.iter().map(rank).collect();
    let mut tops: Vec<f32> =
        cases.iter().zip(&answers).filter(|(case, _)| case.rule.is_none()).map(|(_, items)| items[0].score).collect();
    tops.sort_by(|a, b| b.total_cmp(a));
    let bar = tops[(injected * tops.len() as f64) as usize];
    answers
        .iter_mut()
        .flat_map(|items| items.iter_mut().enumerate())
        .for_each(|(place, item)| item.shown = place < 3 && item.score > bar);
    answers
}

/// Returns the recall on the set that was fixed first, and the share of ordinary prompts that got something.
fn report(name: &str, cases: &[Case], answers: &[Vec<Item>]) -> (f64, f64) {
    let share = |among: &dyn Fn(&Case) -> bool, needs_bar: bool| {
        let hit = |case: &Case, item: &Item| {
            (item.shown || !needs_bar && item.score > 0.0) && case.rule.is_none_or(|rule| item.text.starts_with(rule))
        };
        let hits: Vec<bool> = cases
            .iter()
            .zip(answers)
            .filter(|(case, _)| among(case))
            .map(|(case, items)| items.iter().take(3).any(|item| hit(case, item)))
            .collect();
        hits.iter().filter(|&&hit| hit).count() as f64 / hits.len() as f64
    };
    let injected = share(&|case| case.rule.is_none(), true);
    let sets = ["implied", "named"].map(|set| {
        let [english, chinese, across] =
            [0, 1, 2].map(|language| share(&|case| case.set == set && case.language == language, true));
        let [all, ranked] = [true, false].map(|needs_bar| share(&|case| case.set == set, needs_bar));
        format!("{set} {all:.2} = {english:.2}, {chinese:.2}, {across:.2} [{ranked:.2}]")
    });
    println!("         {name:<13} {}; injects on {:.1}%", sets.join("; "), 100.0 * injected);
    (share(&|case| case.set == "implied", true), injected)
}
