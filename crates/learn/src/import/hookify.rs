//! hookify's rule files. Its regexes ran on raw text; where one only spells a command, it becomes a parsed check.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use twiceshy_core::rule::{Action, Matcher, Rule, Scope, Spec, TextMatcher};
use twiceshy_core::text::{front_matter, one_line};
use twiceshy_store::{files, redact};

use super::Found;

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
    let is_rule = |path: &std::path::PathBuf| {
        path.file_name().is_some_and(|name| {
            name.to_string_lossy().starts_with("hookify.") && name.to_string_lossy().ends_with(".md")
        })
    };
    let paths: Vec<_> = if path.is_dir() {
        [path, &path.join(".claude")].into_iter().flat_map(files::entries).filter(is_rule).collect()
    } else {
        vec![path.to_owned()]
    };
    ensure!(!paths.is_empty() && path.exists(), "there is no hookify.*.local.md at {}", path.display());
    let mut found = Found::default();
    for path in paths {
        match read(&path) {
            Ok(rule) => found.rules.push((Scope::Private, rule)),
            Err(error) => found.skipped.push(format!("{}: {error:#}", path.display())),
        }
    }
    Ok(found)
}

fn read(path: &Path) -> Result<Rule> {
    let text = files::read_text(path)?;
    let (yaml, message) = front_matter(&text).context("it has no front matter")?;
    // hookify's own reader is not YAML, and takes every pattern as it stands.
    let literal = |line: &str| match line.split_once("pattern:") {
        Some((lead, pattern)) => {
            format!("{lead}pattern: {}", serde_json::json!(pattern.trim().trim_matches(['"', '\''])))
        }
        None => line.to_owned(),
    };
    let mut header: Header = serde_saphyr::from_str(&yaml.lines().map(literal).collect::<Vec<_>>().join("\n"))
        .map_err(|error| anyhow::anyhow!("{}", error.without_snippet()))?;
    ensure!(header.enabled != Some(false), "it is switched off");
    let field = if header.event == "file" { "new_text" } else { "command" };
    header.conditions.extend(header.pattern.take().map(|pattern| Condition {
        field: field.into(),
        operator: "regex_match".into(),
        pattern,
    }));

    let mut rule = twiceshy_rules::naming::advice(&redact(&one_line(&message.replace("**", ""), 500)));
    ensure!(!rule.text.is_empty(), "it has no message");
    rule.id = Some(twiceshy_rules::naming::slug(&header.name)).filter(|id| !id.is_empty()).unwrap_or(rule.id);
    let action = header.action.unwrap_or(Action::Warn);
    let spec = check(&header)
        .map(|spec| Spec { action: Some(action), ..spec })
        .filter(|spec| twiceshy_judge::validate(spec).is_ok());
    Ok(spec.map_or(rule.clone(), |spec| Rule { action, spec, ..rule }))
}

/// `None` when the conditions cannot be held exactly. The message is then advice.
fn check(header: &Header) -> Option<Spec> {
    let mut spec = Spec::default();
    let mut globs = Vec::new();
    for Condition { field, operator, pattern } in
        header.conditions.iter().filter(|_| !["stop", "prompt"].contains(&header.event.as_str()))
    {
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
    match spec.matchers.is_empty() {
        true => spec.matchers = globs.iter().map(|glob| Matcher::Path(glob.as_str().into())).collect(),
        false => spec.paths = globs.into_iter().collect(),
    }
    (!spec.matchers.is_empty()).then_some(spec)
}

/// The texts that a regex spells out, if it has only words, spaces and alternatives. A final `$` is kept.
fn literals(regex: &str) -> Option<Vec<String>> {
    if let Some((before, rest)) = regex.split_once('(').filter(|(before, _)| !before.ends_with('\\')) {
        let (choices, after) = rest
            .trim_start_matches("?:")
            .split_once(')')
            .filter(|(_, after)| !after.starts_with(['?', '*', '+', '{']))?;
        let forms: Option<Vec<Vec<String>>> =
            choices.split('|').take(16).map(|choice| literals(&[before, choice, after].concat())).collect();
        return forms.filter(|_| regex.matches('(').count() <= 3).map(|forms| forms.concat());
    }
    let plain = |form: &str| {
        let spaced =
            [r"\s+", r"\s*", r"\s", ".*"].iter().fold(form.replace(r"\b", ""), |form, gap| form.replace(gap, " "));
        let text = spaced.trim_start_matches('^').replace(r"\.", "\u{1}").replace(r"\-", "-").replace(r"\/", "/");
        (!text.contains(['\\', '[', '(', ')', '*', '+', '?', '{', '^']) && !text.trim().is_empty())
            .then(|| text.replace('\u{1}', ".").trim().to_owned())
    };
    regex.split('|').map(plain).collect()
}
