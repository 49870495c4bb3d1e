//! Sentences and calls in, verdicts out. The cases are in `sentences.txt` and `forms.txt`.
//!
//! Lines that start with `==` each give a sentence to teach. The lines below them are tried on every one of those:
//!
//! | Line | Meaning |
//! |---|---|
//! | `stop STEPS`, `pass STEPS` | The verdict on the last step. `▸` separates the steps |
//! | `asked PROMPT ▸ STEP`, `unasked PROMPT ▸ STEP` | Whether the prompt asks for the stopped step |
//! | `id ID` | The rule's id |
//! | `advice` | The grammar makes no check |
//! | `standing`, `passing` | Typed in a conversation, the sentence makes a lasting check, or does not |
//!
//! The project is on `main`.
//! A step is a shell command, `@path: content`, `@path: before ⇒ after`, `@read PATH`, `@tool NAME`,
//! `@tool NAME: INPUT` or `@reply TEXT`. `⏎` is a line break, and `×N` after a content repeats its last line.

use std::path::Path;

use twiceshy_core::rule::{Example, Rule};
use twiceshy_judge::examples::{Trial, failures};
use twiceshy_language::Utterance;
use twiceshy_language::request::asks_for;
use twiceshy_learn::read;
use twiceshy_rules::format;

fn example(text: &str) -> Example {
    let mut steps: Vec<Example> = text.replace('⏎', "\n").split(" ▸ ").map(step).collect();
    let last = steps.pop().unwrap();
    Example { after: steps, branch: Some("main".into()), ..last }
}

fn step(text: &str) -> Example {
    if let Some(reply) = text.strip_prefix("@reply ") {
        return Example::reply(reply);
    }
    if let Some(tool) = text.strip_prefix("@tool ") {
        let (name, input) = tool.split_once(": ").unwrap_or((tool, ""));
        return Example { tool: Some(name.into()), content: Some(input.into()), ..Example::default() };
    }
    if let Some(file) = text.strip_prefix("@read ") {
        return Example { read: Some(file.into()), ..Example::default() };
    }
    let Some((path, content)) = text.strip_prefix('@').and_then(|file| file.split_once(": ")) else {
        return text.into();
    };
    let (was, content) =
        content.split_once(" ⇒ ").map_or((None, content), |(was, content)| (Some(was.to_owned()), content));
    Example { was, ..Example::file(path, &with_last_line_repeated(content)) }
}

fn with_last_line_repeated(content: &str) -> String {
    let Some((text, times)) = content.rsplit_once('×') else { return content.to_owned() };
    let (start, last) = text.split_at(text.rfind('\n').map_or(0, |at| at + 1));
    start.to_owned() + &format!("{last}\n").repeat(times.parse().unwrap())
}

fn is_standing(head: &str) -> bool {
    let parsed = read::message(&Utterance::new(head), Path::new("/project"), Vec::new);
    parsed.standing.iter().any(|parsed| !parsed.rule.is_advice())
}

/// What is wrong with a check that the grammar has made, whatever it is about.
fn flaws(rule: &Rule) -> Vec<String> {
    let invalid = twiceshy_judge::validate_new(&rule.spec).err().map(|flaw| flaw.message);
    let examples = &rule.spec.examples;
    let lacking = (examples.stop.is_empty() || examples.pass.is_empty()).then(|| "it lacks an example".to_owned());
    failures(rule).into_iter().chain(invalid).chain(lacking).collect()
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
            let checks = || rules.iter().filter(|rule| !rule.is_advice());
            wrong.extend(checks().flat_map(flaws).map(|flaw| format!("{head}  →  {flaw}")));
            let trials: Vec<Trial> = checks().map(Trial::new).collect();
            for line in block.lines().filter(|line| !line.starts_with("== ")) {
                let holds = match line.split_once(' ') {
                    Some((verdict @ ("stop" | "pass"), call)) => {
                        trials.iter().any(|trial| trial.on_example(&example(call)).is_some()) == (verdict == "stop")
                    }
                    Some((verdict @ ("asked" | "unasked"), steps)) => {
                        let (prompt, call) = steps.split_once(" ▸ ").unwrap();
                        let finding = trials.iter().find_map(|trial| trial.on_example(&example(call)));
                        finding.is_some_and(|finding| asks_for(prompt, &finding) == (verdict == "asked"))
                    }
                    Some(("id", id)) => rules[0].id == id,
                    None if ["standing", "passing"].contains(&line) => is_standing(head) == (line == "standing"),
                    _ => line == "advice" && trials.is_empty(),
                };
                if !holds {
                    wrong.push(format!("{head}  →  {line}  ({})", rules[0].id));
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

#[test]
fn a_form_for_each_kind_of_check() {
    check(include_str!("forms.txt"));
}
