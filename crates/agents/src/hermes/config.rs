//! Hermes' `config.yaml`, edited by line so that its comments stay, and read back to see that nothing else changed.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use serde_json::{Value, json};

const SERVERS: &str = "mcp_servers";

fn parse(text: &str) -> Result<Value> {
    let text = text.trim_start_matches('\u{feff}');
    if text.lines().all(|line| line.trim().is_empty() || line.trim_start().starts_with('#')) {
        return Ok(json!({}));
    }
    let config: Value =
        serde_saphyr::from_str(text).map_err(|error| anyhow!("it is not valid YAML: {}", error.without_snippet()))?;
    ensure!(config.is_object(), "it does not hold a table");
    Ok(config)
}

pub(super) fn enables_plugin(file: &Path) -> bool {
    let config = parse(&std::fs::read_to_string(file).unwrap_or_default()).unwrap_or_default();
    let lists = |name: &str| config["plugins"][name].as_array().is_some_and(|names| names.contains(&json!("twiceshy")));
    lists("enabled") && !lists("disabled")
}

pub(super) fn add_server(text: Option<&str>, binary: &Path) -> Result<String> {
    let (text, server) = (text.unwrap_or_default(), json!({ "command": binary, "args": ["mcp", "--agent", "hermes"] }));
    if parse(text)?[SERVERS]["twiceshy"]["command"] == server["command"] {
        return Ok(text.to_owned());
    }
    let server = crate::json_file::merged(parse(text)?[SERVERS].get("twiceshy").cloned(), &server);
    // What Hermes writes when it has no settings.
    let text = if text.trim() == "{}" { "" } else { text };
    let (text, end) = (remove_server(text)?, if text.contains("\r\n") { "\r\n" } else { "\n" });
    let mut lines: Vec<String> = text.split_inclusive('\n').map(str::to_owned).collect();
    lines.last_mut().into_iter().filter(|last| !last.ends_with('\n')).for_each(|last| last.push_str(end));
    match start(&lines) {
        Some(at) if value_of(&lines[at]).len() > 2 && value_of(&lines[at]).starts_with('{') => {
            lines[at] = lines[at].replacen('{', &format!("{{twiceshy: {server}, "), 1)
        }
        Some(at) => {
            let depth = lines[at + 1..]
                .iter()
                .find(|line| has_content(line))
                .map(|line| indent(line))
                .filter(|&depth| depth > 0)
                .unwrap_or(2);
            if !value_of(&lines[at]).is_empty() {
                lines[at] = format!("{}:{end}", lines[at].split(':').next().unwrap_or(SERVERS));
            }
            lines.insert(at + 1, format!("{}twiceshy: {server}{end}", " ".repeat(depth)));
        }
        None => lines.push(format!("{SERVERS}:{end}  twiceshy: {server}{end}")),
    }
    let (edited, mut wanted) = (lines.concat(), parse(&text)?);
    ensure!(wanted[SERVERS].is_null() || wanted[SERVERS].is_object(), "its `{SERVERS}` is not a table");
    wanted[SERVERS]["twiceshy"] = server;
    ensure!(
        parse(&edited).ok() == Some(wanted),
        "its layout is one that `{SERVERS}` cannot be added to; it needs plain, unindented keys at the top"
    );
    Ok(edited)
}

pub(super) fn remove_server(text: &str) -> Result<String> {
    let mut lines: Vec<String> = text.split_inclusive('\n').map(str::to_owned).collect();
    let (Some(at), Some(server)) = (start(&lines), parse(text)?[SERVERS].get("twiceshy").cloned()) else {
        return Ok(text.to_owned());
    };
    lines[at] = lines[at].replace(&format!("twiceshy: {server}, "), "");
    let below = |lines: &[String], at: usize| {
        lines[at + 1..].iter().take_while(|line| indent(line) > indent(&lines[at]) || !has_content(line)).count()
    };
    if let Some(own) = (at + 1..=at + below(&lines, at)).find(|&own| lines[own].trim_start().starts_with("twiceshy:")) {
        let last = (own..=own + below(&lines, own)).rfind(|&line| has_content(&lines[line])).unwrap_or(own);
        lines.drain(own..=last);
        if !lines[at + 1..=at + below(&lines, at)].iter().any(|line| has_content(line)) {
            lines.remove(at);
        }
    }
    let edited = lines.concat();
    ensure!(
        parse(&edited)?[SERVERS].get("twiceshy").is_none(),
        "twiceshy cannot be taken out of its `{SERVERS}`; do that by hand"
    );
    Ok(edited)
}

fn start(lines: &[String]) -> Option<usize> {
    lines.iter().position(|line| line.trim_start_matches('\u{feff}').starts_with(&format!("{SERVERS}:")))
}

fn value_of(line: &str) -> &str {
    line.split_once(':').unwrap_or_default().1.split(" #").next().unwrap_or_default().trim()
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
