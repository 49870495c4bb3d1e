//! Sentences and calls in, verdicts out. The cases are in `sentences.txt`.
//!
//! Lines that start with `==` each give a sentence to teach. The lines below
//! them are tried on every one of those rules: `stop` or `pass`, then a shell command, `@path: content`,
//! `@path: before ⇒ after`, `@tool NAME` or `@reply TEXT`. `⏎` is a line break, and `▸` separates earlier calls.

use std::path::Path;

use twiceshy_core::rule::{Example, Rule};
use twiceshy_judge::examples::Trial;
use twiceshy_learn::read;
use twiceshy_rules::format;

fn example(text: &str) -> Example {
    let mut steps: Vec<Example> = text.replace('⏎', "\n").split(" ▸ ").map(step).collect();
    let last = steps.pop().unwrap();
    Example { after: steps, ..last }
}

fn step(text: &str) -> Example {
    if let Some(reply) = text.strip_prefix("@reply ") {
        return Example::reply(reply);
    }
    if let Some(tool) = text.strip_prefix("@tool ") {
        return Example { tool: Some(tool.into()), ..Example::default() };
    }
    let Some((path, content)) = text.strip_prefix('@').and_then(|file| file.split_once(": ")) else {
        return text.into();
    };
    let (was, content) =
        content.split_once(" ⇒ ").map_or((None, content), |(was, content)| (Some(was.to_owned()), content));
    Example { was, ..Example::file(path, content) }
}

fn rules(head: &str) -> Vec<Rule> {
    let rules = read::instruction(head, Path::new("/project")).into_iter().map(|parsed| parsed.rule);
    rules.map(|rule| format::parse(&rule.id, &format::render(&rule)).unwrap()).collect()
}

fn check(cases: &str) {
    let mut wrong = Vec::new();
    for block in cases.replace("\r\n", "\n").split("\n\n") {
        for head in block.lines().filter_map(|line| line.strip_prefix("== ")) {
            let rules = rules(head);
            let trials: Vec<Trial> = rules.iter().filter(|rule| !rule.is_advice()).map(Trial::new).collect();
            for line in block.lines().filter(|line| !line.starts_with("== ")) {
                let holds = match line.split_once(' ') {
                    Some((verdict @ ("stop" | "pass"), call)) => {
                        trials.iter().any(|trial| trial.on_example(&example(call)).is_some()) == (verdict == "stop")
                    }
                    _ => line == "advice" && trials.is_empty(),
                };
                if !holds {
                    wrong.push(format!("{head}  →  {line}"));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong.join("\n"));
}

#[test]
fn sentences() {
    check(include_str!("sentences.txt"));
}
