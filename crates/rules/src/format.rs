//! The rule file: YAML front matter, then the words.

use serde_json::Value;
use twiceshy_core::rule::{Rule, Spec};

const FENCE: &str = "---";

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct Unreadable {
    pub line: usize,
    pub message: String,
}

impl From<Unreadable> for twiceshy_core::Error {
    fn from(error: Unreadable) -> Self {
        Self::invalid(error.to_string())
    }
}

/// `text` has line feeds only, as `text::decode` leaves it.
pub fn parse(id: &str, text: &str) -> Result<Rule, Unreadable> {
    let at = |line: usize, message: &str| Unreadable { line, message: message.to_owned() };
    let lines: Vec<&str> = text.lines().collect();
    if let Some(marker) = lines.iter().position(|line| is_conflict_marker(line)) {
        return Err(at(marker + 1, "a merge conflict is not resolved"));
    }
    let first = lines.iter().position(|line| !line.trim().is_empty()).unwrap_or(0);
    let (header, body) = match lines.get(first).map(|line| line.trim()) {
        Some(FENCE) => {
            let length = lines[first + 1..].iter().position(|line| line.trim_end() == FENCE);
            let end = first + 1 + length.ok_or_else(|| at(first + 1, "the front matter has no closing `---`"))?;
            (first + 1..end, end + 1)
        }
        _ => match lines.iter().position(|line| ["action:", "match:"].iter().any(|key| line.starts_with(key))) {
            Some(key) => {
                return Err(at(key + 1, "settings belong in front matter, between two `---` lines at the top"));
            }
            None => (0..0, 0),
        },
    };
    let spec = parse_spec(&lines[header.clone()].join("\n"))
        .map_err(|error| Unreadable { line: error.line + header.start, ..error })?;

    let words = lines[body..].iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n");
    let mut paragraphs = words
        .split("\n\n")
        .map(|paragraph| paragraph.trim_matches('\n'))
        .filter(|paragraph| !paragraph.is_empty())
        .peekable();
    let title = paragraphs.next_if(|paragraph| paragraph.starts_with("# ") && !paragraph.contains('\n'));
    let first = paragraphs.next().or(title).ok_or_else(|| {
        at(body.max(1), "the rule has no text; write what the agent should be told below the front matter")
    })?;
    Ok(Rule {
        id: id.to_owned(),
        action: spec.action.unwrap_or_default(),
        text: first.trim_start_matches("# ").split_whitespace().collect::<Vec<_>>().join(" "),
        details: paragraphs.collect::<Vec<_>>().join("\n\n"),
        spec,
        yields_in: Vec::new(),
    })
}

pub fn parse_spec(yaml: &str) -> Result<Spec, Unreadable> {
    if yaml.lines().all(|line| line.trim().is_empty() || line.trim_start().starts_with('#')) {
        return Ok(Spec::default());
    }
    let spec = from_yaml(yaml)?;
    twiceshy_judge::validate(&spec)
        .map_err(|flaw| Unreadable { line: line_of(yaml, flaw.key, flaw.entry), message: flaw.message })?;
    Ok(spec)
}

pub fn from_yaml<T: serde::de::DeserializeOwned>(yaml: &str) -> Result<T, Unreadable> {
    serde_saphyr::from_str(yaml).map_err(|error| {
        let message = error.without_snippet().to_string();
        let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(message, _)| message).to_owned();
        let message = match yaml.lines().any(|line| line.contains(": *") || line.contains("- *") || line.contains("[*"))
        {
            true => format!("{message}; a pattern that starts with `*` needs quotes"),
            false => message,
        };
        Unreadable { line: error.location().map_or(1, |location| location.line() as usize).max(1), message }
    })
}

/// The line of a top-level key, or of one entry in its list.
fn line_of(yaml: &str, key: &str, entry: Option<usize>) -> usize {
    let lines: Vec<&str> = yaml.lines().collect();
    let start = lines.iter().position(|line| is_key(line, key)).unwrap_or(0);
    let indent = |line: &str| line.trim_start().starts_with("- ").then(|| line.len() - line.trim_start().len());
    let items = lines.iter().enumerate().skip(start + 1).filter_map(|(number, line)| Some((number, indent(line)?)));
    let outermost = items.clone().next().map(|item| item.1);
    entry.and_then(|entry| items.filter(|item| Some(item.1) == outermost).nth(entry)).map_or(start, |item| item.0) + 1
}

fn is_key(line: &str, key: &str) -> bool {
    line.strip_prefix(key).is_some_and(|rest| rest.trim_start().starts_with(':'))
}

fn is_conflict_marker(line: &str) -> bool {
    line.starts_with("<<<<<<< ") || line.starts_with(">>>>>>> ")
}

pub fn render(rule: &Rule) -> String {
    // A space in front keeps the text from being read as something else. Reading takes it off again.
    let is_misread = is_conflict_marker(&rule.text) || rule.text.starts_with("# ");
    let mut out = format!(
        "{FENCE}\n{}{FENCE}\n{}{}\n",
        render_spec(&Spec { action: Some(rule.action), ..rule.spec.clone() }),
        if is_misread { " " } else { "" },
        rule.text
    );
    if !rule.details.is_empty() {
        out.extend(["\n", &rule.details, "\n"]);
    }
    out
}

pub fn render_spec(spec: &Spec) -> String {
    let Ok(Value::Object(keys)) = serde_json::to_value(spec) else { return String::new() };
    keys.iter().map(|(key, value)| render_key(key, value)).collect()
}

fn render_key(key: &str, value: &Value) -> String {
    let items = |indent: &str, items: &[Value]| -> String {
        let item = |item: &Value| match item
            .as_object()
            .filter(|table| table.len() == 1)
            .and_then(|table| table.iter().next())
        {
            Some((key, value)) => format!("{indent}- {key}: {}\n", inline(value)),
            None => format!("{indent}- {}\n", inline(item)),
        };
        items.iter().map(item).collect()
    };
    match (key, value) {
        ("match", Value::Array(entries)) => format!("match:\n{}", items("  ", entries)),
        ("examples", Value::Object(lists)) => {
            let list = |(name, list): (&String, &Value)| {
                format!("  {name}:\n{}", items("    ", list.as_array().map_or(&[], Vec::as_slice)))
            };
            format!("examples:\n{}", lists.iter().map(list).collect::<String>())
        }
        _ => format!("{key}: {}\n", inline(value)),
    }
}

/// YAML's flow style. A JSON string is a valid YAML one.
pub fn inline(value: &Value) -> String {
    match value {
        Value::String(text) => inline_string(text),
        Value::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        Value::Object(table) if table.is_empty() => "{}".into(),
        Value::Object(table) => format!(
            "{{ {} }}",
            table.iter().map(|(key, value)| format!("{key}: {}", inline(value))).collect::<Vec<_>>().join(", ")
        ),
        other => other.to_string(),
    }
}

fn inline_string(text: &str) -> String {
    /// YAML reads these bare words as something other than text.
    const RESERVED: [&str; 12] =
        ["true", "false", "yes", "no", "on", "off", "null", "y", "n", "nan", "inf", "infinity"];
    let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
    if is_word && !RESERVED.contains(&text.to_ascii_lowercase().as_str()) {
        text.to_owned()
    } else if text.contains(['\\', '"']) && !text.contains(|c: char| c == '\'' || c.is_control()) {
        // Single quotes keep a regex readable, since nothing in them is escaped.
        format!("'{text}'")
    } else {
        Value::from(text).to_string()
    }
}

/// `text` with the keys in which `spec` differs rewritten. Comments and the layout of other keys stay.
pub(crate) fn amend(text: &str, old: &Spec, spec: &Spec) -> String {
    let table = |spec| serde_json::to_value(spec).ok().and_then(|value| value.as_object().cloned()).unwrap_or_default();
    let (mut old, new) = (table(old), table(spec));
    let mut lines: Vec<String> = text.trim_start().lines().map(str::to_owned).collect();
    if lines.first().is_none_or(|line| line.trim() != FENCE) {
        lines.splice(0..0, [FENCE.to_owned(), FENCE.to_owned()]);
    }
    let end_of = |lines: &[String]| 1 + lines[1..].iter().position(|line| line.trim_end() == FENCE).unwrap_or(0);
    // Front matter in braces, as JSON has it, has no line for each key. So all of it is written again.
    if lines[1..end_of(&lines)].concat().trim_start().starts_with('{') {
        lines.drain(1..end_of(&lines));
        old.clear();
    }
    for key in
        new.keys().chain(old.keys().filter(|key| !new.contains_key(*key))).filter(|key| old.get(*key) != new.get(*key))
    {
        let end = end_of(&lines);
        let start = lines[..end].iter().position(|line| is_key(line, key)).unwrap_or(end);
        let length = lines[start..end]
            .iter()
            .enumerate()
            .take_while(|(at, line)| *at == 0 || line.is_empty() || line.starts_with([' ', '-', ']', '}']))
            .count();
        let rendered = new.get(key).map(|value| render_key(key, value)).unwrap_or_default();
        lines.splice(start..start + length, rendered.lines().map(str::to_owned));
    }
    lines.join("\n") + "\n"
}

/// `text`, which has front matter, with `new` in the place of the paragraph that says `old`.
pub(crate) fn with_lesson(text: &str, old: &str, new: &str) -> String {
    let body = twiceshy_core::text::front_matter(text).map_or("", |(_, body)| body);
    let says_old = |paragraph: &&str| paragraph.trim_start_matches("# ").split_whitespace().eq(old.split_whitespace());
    let Some(paragraph) = body.split("\n\n").find(says_old) else { return text.to_owned() };
    let head = &text[..text.trim_end().len() - body.len()];
    format!("{head}{}\n", body.replacen(paragraph, new, 1))
}

#[cfg(test)]
mod tests {
    use twiceshy_core::rule::Action;

    use super::*;

    const RULE: &str = "---\naction: Block # firm\nmatch:\n  - command: { program: npm }\n  \
        - text: { regex: '\\bx\\b' }\n\
        examples:\n  stop: [\"npm ci\", { path: a.txt, content: \"x\\n\" }]\n---\nUse pnpm,\nnot npm.\n\nWhy.\n";

    #[test]
    fn a_rule_survives_being_written_again() {
        let rule = parse("pnpm", RULE).unwrap();
        assert_eq!(
            (rule.action, rule.text.as_str(), rule.details.as_str()),
            (Action::Block, "Use pnpm, not npm.", "Why.")
        );
        assert_eq!(parse("pnpm", &render(&rule)).unwrap(), rule);
    }

    #[test]
    fn a_fault_is_named_with_its_line() {
        for (from, to, line, words) in [
            ("Block", "blok", 2, "`blok` is not one of"),
            ("program:", "programme:", 4, "programme"),
            ("\\bx\\b", "x(", 5, "column 2"),
            ("action: Block # firm\n", "", 2, "needs an `action`"),
            ("---\nUse", "Use", 1, "no closing"),
            ("examples:", "<<<<<<< HEAD\nexamples:", 6, "merge conflict"),
        ] {
            let error = parse("pnpm", &RULE.replace(from, to)).unwrap_err();
            assert!(error.line == line && error.message.contains(words), "{to}: {error}");
        }
    }

    #[test]
    fn amending_keeps_the_rest_of_the_file() {
        let spec = parse("pnpm", RULE).unwrap().spec;
        let off = Spec { enabled: Some(false), ..spec.clone() };
        let disabled = amend(RULE, &spec, &off);
        assert_eq!(disabled, RULE.replace("---\nUse", "enabled: false\n---\nUse"));
        assert_eq!(amend(&disabled, &off, &spec), RULE);
    }

    #[test]
    fn front_matter_in_braces_can_be_amended() {
        let text = "---\n{\"before\": [\"push\"]}\n---\nLook first.\n";
        let old = parse("look", text).unwrap().spec;
        let off = Spec { enabled: Some(false), ..old.clone() };
        assert_eq!(parse("look", &amend(text, &old, &off)).unwrap().spec, off);
    }
}
