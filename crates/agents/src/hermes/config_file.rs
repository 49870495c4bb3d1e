//! Hermes' `config.yaml`. It is edited line by line so that its comments stay, and then parsed again to check the edit.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use serde_json::{Value, json};

use crate::byte_order_mark;
use crate::settings::{OWN_KEY, json_file, read_text};

const SERVERS: &str = "mcp_servers";
const USUAL_INDENT: usize = 2;

/// Returns `null` if the file cannot be understood.
pub(super) fn read(file: &Path) -> Value {
    parse(&read_text(file)).unwrap_or_default()
}

pub(super) fn add_server(text: Option<&str>, binary: &Path) -> Result<String> {
    byte_order_mark::keep_around(text.unwrap_or_default(), |yaml| with_server(yaml, binary))
}

pub(super) fn remove_server(text: &str) -> Result<String> {
    byte_order_mark::keep_around(text, without_server)
}

fn with_server(yaml: &str, binary: &Path) -> Result<String> {
    let server = json!({ "command": binary, "args": ["mcp", "--agent", "hermes"] });
    let installed = &parse(yaml)?[SERVERS][OWN_KEY];
    if installed["command"] == server["command"] {
        return Ok(yaml.to_owned());
    }
    let server = json_file::merged(installed, &server);
    // Hermes writes `{}` when it has no settings, and no key can follow that.
    let yaml = if yaml.trim() == "{}" { "" } else { yaml };
    let line_end = if yaml.contains("\r\n") { "\r\n" } else { "\n" };
    let others = without_server(yaml)?;
    let edited = insert_server(&others, &server, line_end);

    let mut expected = parse(&others)?;
    ensure!(expected[SERVERS].is_null() || expected[SERVERS].is_object(), "its `{SERVERS}` is not a table");
    expected[SERVERS][OWN_KEY] = server;
    ensure!(
        parse(&edited).ok() == Some(expected),
        "its layout is one that `{SERVERS}` cannot be added to; it needs plain, unindented keys at the top"
    );
    Ok(edited)
}

/// The server is written as JSON, which is valid YAML on one line.
fn insert_server(yaml: &str, server: &Value, line_end: &str) -> String {
    let mut lines = lines_of(yaml);
    if let Some(last) = lines.last_mut()
        && !last.ends_with('\n')
    {
        last.push_str(line_end);
    }
    let Some(at) = servers_line(&lines) else {
        return format!("{}{SERVERS}:{line_end}  {OWN_KEY}: {server}{line_end}", lines.concat());
    };
    let inline_value = value_on(&lines[at]);
    if inline_value.starts_with('{') && inline_value.len() > "{}".len() {
        lines[at] = lines[at].replacen('{', &format!("{{{OWN_KEY}: {server}, "), 1);
        return lines.concat();
    }
    // An empty value such as `{}` or `null` has to make way for the indented entry.
    if !inline_value.is_empty() {
        lines[at] = format!("{SERVERS}:{line_end}");
    }
    let next_indent = lines[at + 1..].iter().find(|line| has_content(line)).map_or(0, |line| indent(line));
    let spaces = " ".repeat(if next_indent > 0 { next_indent } else { USUAL_INDENT });
    lines.insert(at + 1, format!("{spaces}{OWN_KEY}: {server}{line_end}"));
    lines.concat()
}

fn without_server(yaml: &str) -> Result<String> {
    let config = parse(yaml)?;
    let mut lines = lines_of(yaml);
    let (Some(at), Some(server)) = (servers_line(&lines), config[SERVERS].get(OWN_KEY)) else {
        return Ok(yaml.to_owned());
    };
    lines[at] = lines[at].replace(&format!("{OWN_KEY}: {server}, "), "");
    remove_indented_entry(&mut lines, at);
    let edited = lines.concat();
    ensure!(
        parse(&edited)?[SERVERS].get(OWN_KEY).is_none(),
        "twiceshy cannot be taken out of its `{SERVERS}`; do that by hand"
    );
    Ok(edited)
}

/// Also removes the line `mcp_servers:` if no other server is left below it.
fn remove_indented_entry(lines: &mut Vec<String>, servers_at: usize) {
    let key = format!("{OWN_KEY}:");
    let Some(first) = lines_under(lines, servers_at).find(|&at| lines[at].trim_start().starts_with(&key)) else {
        return;
    };
    let last = lines_under(lines, first).rfind(|&at| has_content(&lines[at])).unwrap_or(first);
    lines.drain(first..=last);
    if !lines_under(lines, servers_at).any(|at| has_content(&lines[at])) {
        lines.remove(servers_at);
    }
}

fn parse(yaml: &str) -> Result<Value> {
    if !yaml.lines().any(has_content) {
        return Ok(json!({}));
    }
    let config: Value =
        serde_saphyr::from_str(yaml).map_err(|error| anyhow!("it is not valid YAML: {}", error.without_snippet()))?;
    ensure!(config.is_object(), "it does not hold a table");
    Ok(config)
}

/// Each line keeps its line break.
fn lines_of(yaml: &str) -> Vec<String> {
    yaml.split_inclusive('\n').map(str::to_owned).collect()
}

fn servers_line(lines: &[String]) -> Option<usize> {
    let key = format!("{SERVERS}:");
    lines.iter().position(|line| line.starts_with(&key))
}

/// The lines that are indented below the line at `parent`, with the blank lines and comments among and after them.
fn lines_under(lines: &[String], parent: usize) -> Range<usize> {
    let first = parent + 1;
    let is_inside = |line: &&String| indent(line) > indent(&lines[parent]) || !has_content(line);
    first..first + lines[first..].iter().take_while(is_inside).count()
}

/// What follows the key on a line, without a comment.
fn value_on(line: &str) -> &str {
    let (_, rest) = line.split_once(':').unwrap_or_default();
    rest.split(" #").next().unwrap_or_default().trim()
}

fn has_content(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_server_enters_and_leaves_any_usual_layout() {
        for text in [
            "# mine\r\nmodel: x\r\n",
            "mcp_servers:  # ours\n    a:\n      command: b\n\nz: 1\n",
            "mcp_servers: {a: {command: b}}\n",
        ] {
            let added = super::add_server(Some(text), "/it's a/twiceshy".as_ref()).unwrap();
            assert_eq!(super::parse(&added).unwrap()["mcp_servers"]["twiceshy"]["command"], "/it's a/twiceshy");
            assert_eq!(super::remove_server(&added).unwrap(), text);
        }
        assert!(
            super::add_server(Some("mcp_servers: {}"), "/t".as_ref()).unwrap().starts_with("mcp_servers:\n  twiceshy:")
        );
        assert!(super::add_server(Some("mcp_servers: [a]"), "/t".as_ref()).is_err());
    }
}
