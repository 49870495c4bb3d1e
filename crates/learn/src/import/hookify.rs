//! Imports the rule files of the hookify plugin.
//!
//! hookify matches regexes against raw text. A regex that only spells out a command becomes a check on parsed commands.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use twiceshy_core::Error;
use twiceshy_core::rule::{Action, Matcher, Requirement, Rule, Scope, Spec, Task, TextMatcher};
use twiceshy_core::text::{front_matter, one_line};
use twiceshy_judge::examples::runs_of;
use twiceshy_judge::programs::performs;
use twiceshy_rules::naming::{advice, slug};
use twiceshy_store::{files, redact};

use super::found::Found;

/// Each group of a regex multiplies the texts that it spells out, so the groups and their choices are limited.
const MAX_GROUPS: usize = 3;
const MAX_CHOICES: usize = 16;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Header {
    name: String,
    enabled: Option<bool>,
    event: String,
    action: Option<Action>,
    pattern: Option<String>,
    conditions: Vec<Condition>,
}

#[derive(Deserialize)]
struct Condition {
    field: String,
    operator: String,
    pattern: String,
}

/// `path` is a rule file, or a folder of them.
pub fn hookify(path: &Path) -> Result<Found> {
    let paths: Vec<_> = if path.is_dir() {
        [path, &path.join(".claude")].into_iter().flat_map(files::entries).filter(|file| is_rule_file(file)).collect()
    } else {
        vec![path.to_owned()]
    };
    ensure!(
        !paths.is_empty() && path.exists(),
        Error::not_found(format!("there is no hookify.*.local.md at {}", path.display()))
    );
    let mut found = Found::default();
    for path in paths {
        match read(&path) {
            Ok(rule) => found.rules.push((Scope::Private, rule)),
            Err(error) => found.skipped.push(format!("{}: {error:#}", path.display())),
        }
    }
    Ok(found)
}

fn is_rule_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("hookify.") && name.ends_with(".md")
}

fn read(path: &Path) -> Result<Rule> {
    let text = files::read_text(path)?;
    let (yaml, message) = front_matter(&text).context("it has no front matter")?;
    // hookify does not parse its headers as YAML, so a pattern has to be quoted before a YAML parser sees it.
    let quote_pattern = |line: &str| match line.split_once("pattern:") {
        Some((lead, pattern)) => {
            format!("{lead}pattern: {}", serde_json::json!(pattern.trim().trim_matches(['"', '\''])))
        }
        None => line.to_owned(),
    };
    let mut header: Header = serde_saphyr::from_str(&yaml.lines().map(quote_pattern).collect::<Vec<_>>().join("\n"))
        .map_err(|error| anyhow::anyhow!("{}", error.without_snippet()))?;
    ensure!(header.enabled != Some(false), "it is switched off");
    if let Some(pattern) = header.pattern.take() {
        let field = if header.event == "file" { "new_text" } else { "command" };
        header.conditions.push(Condition { field: field.into(), operator: "regex_match".into(), pattern });
    }

    let mut rule = advice(&redact(&one_line(&message.replace("**", ""), 500)));
    ensure!(!rule.text.is_empty(), "it has no message");
    let id = slug(&header.name);
    if !id.is_empty() {
        rule.id = id;
    }
    let action = header.action.unwrap_or(Action::Warn);
    match check(&header).map(|spec| Spec { action: Some(action), ..spec }) {
        Some(spec) if twiceshy_judge::validate_new(&spec).is_ok() => Ok(Rule { action, spec, ..rule }),
        _ => Ok(rule),
    }
}

/// `None` if no check means exactly what the conditions do. The message then becomes advice.
fn check(header: &Header) -> Option<Spec> {
    match header.event.as_str() {
        "stop" => return obligation(&header.conditions),
        "prompt" => return None,
        _ => {}
    }
    let mut spec = Spec::default();
    let mut globs = Vec::new();
    for Condition { field, operator, pattern } in &header.conditions {
        let is_regex = operator == "regex_match";
        let forms =
            || if is_regex { literals(pattern) } else { (operator != "not_contains").then(|| vec![pattern.clone()]) };
        match field.as_str() {
            "command" if spec.matchers.is_empty() => {
                let lines = forms().filter(|forms| forms.iter().all(|line| line.starts_with(char::is_alphabetic)))?;
                spec.matchers =
                    lines.iter().map(|line| Matcher::Command(line.replace('$', "").as_str().into())).collect();
            }
            "new_text" | "content" if spec.matchers.is_empty() && (is_regex || operator == "contains") => {
                let regex = if is_regex { pattern.clone() } else { twiceshy_judge::pattern::escape(pattern) };
                spec.matchers.push(Matcher::Text(TextMatcher { ignore_case: is_regex, ..TextMatcher::regex(&regex) }));
            }
            "file_path" if globs.is_empty() => {
                let glob = |form: &String| match form.strip_suffix('$').or((operator == "ends_with").then_some(form)) {
                    Some(end) => format!("**/*{end}"),
                    None if form.ends_with('/') => format!("**/{}", form.trim_start_matches('/')),
                    None => format!("**/*{form}*"),
                };
                globs = forms()?.iter().map(glob).collect();
            }
            _ => return None,
        }
    }
    if spec.matchers.is_empty() {
        spec.matchers = globs.iter().map(|glob| Matcher::Path(glob.as_str().into())).collect();
    } else {
        spec.paths = globs.into_iter().collect();
    }
    (!spec.matchers.is_empty()).then_some(spec)
}

/// A rule against stopping while the transcript lacks some commands. It fires if all of them are missing, so any one
/// of them is enough.
fn obligation(conditions: &[Condition]) -> Option<Spec> {
    let mut lines = Vec::new();
    for Condition { field, operator, pattern } in conditions {
        if field != "transcript" || operator != "not_contains" {
            return None;
        }
        // hookify takes the pattern as plain text, but its own example lists alternatives with `|`.
        lines.extend(literals(pattern)?);
    }
    // The transcript also holds what was said, so words that are no known command are not taken for one.
    let is_check = |line: &String| {
        runs_of(&line.as_str().into()).iter().any(|run| Task::ALL.iter().any(|&task| performs(run, task)))
    };
    let is_like_a_command = |line: &String| line.starts_with(|c: char| c.is_ascii_lowercase() || c == '.');
    if !lines.iter().any(is_check) || !lines.iter().all(is_like_a_command) {
        return None;
    }
    let requirement = Requirement { command: lines.into_iter().collect(), ..Requirement::default() };
    Some(Spec { matchers: vec![Matcher::Require(requirement)], ..Spec::default() })
}

/// The texts that a regex spells out, if it has only words, spaces and alternatives. A final `$` is kept.
fn literals(regex: &str) -> Option<Vec<String>> {
    let first_group = regex.split_once('(').filter(|(before, _)| !before.ends_with('\\'));
    let Some((before, rest)) = first_group else { return regex.split('|').map(literal).collect() };
    let (choices, after) = rest.trim_start_matches("?:").split_once(')')?;
    let is_repeated = after.starts_with(['?', '*', '+', '{']);
    if is_repeated || regex.matches('(').count() > MAX_GROUPS {
        return None;
    }
    let mut texts = Vec::new();
    for choice in choices.split('|').take(MAX_CHOICES) {
        texts.extend(literals(&[before, choice, after].concat())?);
    }
    Some(texts)
}

/// The text that a regex with no alternatives spells out.
fn literal(regex: &str) -> Option<String> {
    let mut text = regex.replace(r"\b", "");
    for gap in [r"\s+", r"\s*", r"\s", ".*"] {
        text = text.replace(gap, " ");
    }
    let text = text.trim_start_matches('^').replace(r"\.", ".").replace(r"\-", "-").replace(r"\/", "/");
    let has_syntax = text.contains(['\\', '[', '(', ')', '*', '+', '?', '{', '^']);
    if has_syntax || text.trim().is_empty() { None } else { Some(text.trim().to_owned()) }
}

#[cfg(test)]
mod tests {
    use twiceshy_core::rule::Example;
    use twiceshy_judge::examples::Trial;

    use super::*;

    fn stop_rule(pattern: &str) -> Rule {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("hookify.tests.local.md");
        let condition = format!("  - field: transcript\n    operator: not_contains\n    pattern: {pattern}");
        std::fs::write(&file, format!("---\nevent: stop\naction: block\nconditions:\n{condition}\n---\nTest."))
            .unwrap();
        read(&file).unwrap()
    }

    #[test]
    fn tests_before_stopping_become_an_obligation() {
        let trial = Trial::new(&stop_rule("npm test|pytest|cargo test"));
        let ends_after = |after| trial.on_example(&Example { after, ..Example::reply("Done.") });
        assert!(ends_after(vec![Example::file("a.py", "")]).is_some());
        assert!(ends_after(vec![Example::file("a.py", ""), "python -m pytest".into()]).is_none());
    }

    #[test]
    fn words_that_are_no_commands_stay_advice() {
        assert!(stop_rule("looks good|approved").is_advice());
    }
}
