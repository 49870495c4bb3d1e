//! The built-in set of ordinary calls, edits and replies.

use std::sync::LazyLock;

use twiceshy_core::rule::Example;

const EVERYDAY: &str = include_str!("../../data/everyday.txt");

pub(super) fn work() -> &'static [Example] {
    static WORK: LazyLock<Vec<Example>> = LazyLock::new(|| {
        EVERYDAY.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(example).collect()
    });
    &WORK
}

pub(super) fn commands() -> impl Iterator<Item = &'static Example> {
    work().iter().filter(|example| example.command.is_some())
}

/// A line is a shell command, `@path: content`, `@tool NAME: input` or `@reply: text`.
fn example(line: &str) -> Example {
    let Some((target, content)) = line.strip_prefix('@').and_then(|rest| rest.split_once(": ")) else {
        return line.into();
    };
    let content = content.replace('⏎', "\n");
    match target.strip_prefix("tool ") {
        Some(tool) => Example { tool: Some(tool.to_owned()), content: Some(content), ..Example::default() },
        None if target == "reply" => Example::reply(&content),
        None => Example::edit(target, &content),
    }
}
