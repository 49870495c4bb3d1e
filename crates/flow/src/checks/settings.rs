//! Takes from a file the part that configures a tool, in a form that layout and comments do not alter.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::Value;
use twiceshy_judge::glob;

use super::tree::{Tree, split};

/// A line of `data/checks/settings.txt`, which explains the fields.
pub(super) struct Setting {
    pub tools: Vec<&'static str>,
    file: &'static str,
    /// Empty for the whole file.
    parts: Vec<&'static str>,
}

pub(super) static SETTINGS: LazyLock<Vec<Setting>> = LazyLock::new(|| {
    let (mut settings, mut tools) = (Vec::new(), Vec::new());
    let lines = include_str!("../../data/checks/settings.txt").lines();
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let mut words = line.trim_matches(['[', ']']).split(' ');
        if line.starts_with('[') {
            tools = words.collect();
        } else {
            settings.push(Setting { tools: tools.clone(), file: words.next().unwrap_or(line), parts: words.collect() });
        }
    }
    settings
});

/// A part of a file that says how a check runs.
pub(super) struct Found {
    pub name: &'static str,
    pub text: String,
    /// The part is a list to which entries may be added, such as a workspace's members.
    pub may_grow: bool,
}

impl Setting {
    /// The folder that the file at `path` configures, if it is a file of this kind.
    pub(super) fn folder_of<'a>(&self, path: &'a str) -> Option<&'a str> {
        let (mut folder, name) = split(path);
        let (own_folder, own_name) = split(self.file);
        if !own_folder.is_empty() {
            folder = Some(split(folder)).filter(|(_, last)| *last == own_folder)?.0;
        }
        glob::fits(own_name, name).then_some(folder)
    }

    pub(super) fn read(&self, tree: &Tree, path: &str) -> Vec<Found> {
        let text = tree.text(path).unwrap_or_else(|| tree.id(path).unwrap_or_default().into());
        let data = parsed(path, &text);
        if self.parts.is_empty() {
            let text = data.map_or_else(|| without_comments(path, &text), |data| canonical(&data));
            return vec![Found { name: "", text, may_grow: false }];
        }
        let part = |part: &&'static str| {
            let name = part.trim_start_matches(['+', '~']);
            let text = match &data {
                _ if part.starts_with('~') => blocks_with(&without_comments(path, &text), name),
                Some(data) => data.pointer(&format!("/{}", name.replace('.', "/"))).map(canonical).unwrap_or_default(),
                None => sections(&without_comments(path, &text), name),
            };
            Found { name: name.trim_matches(['<', ':']), text, may_grow: part.starts_with('+') }
        };
        self.parts.iter().map(part).filter(|found| !found.text.is_empty()).collect()
    }
}

/// `None` unless the file is well-formed TOML or JSON.
pub(super) fn parsed(path: &str, text: &str) -> Option<Value> {
    if path.ends_with(".toml") {
        return toml_edit::de::from_str(text).ok();
    }
    serde_json::from_str(text).or_else(|_| serde_json::from_str(&without_comments(path, text))).ok()
}

/// One line for each plain value, with the keys that lead to it.
fn canonical(value: &Value) -> String {
    fn add(value: &Value, keys: &str, lines: &mut String) {
        match value {
            Value::Object(fields) if !fields.is_empty() => {
                let sorted: BTreeMap<_, _> = fields.iter().filter(|(key, _)| *key != "$schema").collect();
                sorted.into_iter().for_each(|(key, value)| add(value, &format!("{keys}.{key}"), lines));
            }
            Value::Array(items) if !items.is_empty() => items.iter().for_each(|item| add(item, keys, lines)),
            plain => *lines += &format!("{keys} = {plain}\n"),
        }
    }
    let mut lines = String::new();
    add(value, "", &mut lines);
    lines
}

/// Without blank lines, and lines that hold only a comment.
pub(super) fn without_comments(path: &str, text: &str) -> String {
    let uses_slashes = super::list("slash-comment-endings").any(|ending| path.ends_with(ending));
    let is_comment = |line: &str| match uses_slashes {
        true => line.starts_with("//") || line.starts_with("/*") && line.ends_with("*/"),
        false => line.starts_with('#') && !line.starts_with("#!"),
    };
    let lines = text.lines().map(str::trim_end).filter(|line| !line.is_empty() && !is_comment(line.trim_start()));
    lines.map(|line| format!("{line}\n")).collect()
}

/// The sections of an INI file whose names start with `name`.
fn sections(text: &str, name: &str) -> String {
    let mut is_inside = false;
    let wanted = text.split_inclusive('\n').filter(|line| {
        if let Some(heading) = line.strip_prefix('[') {
            is_inside = heading.starts_with(name);
        }
        is_inside
    });
    wanted.collect()
}

/// Each line that starts with `word`, and the lines that are indented below it.
fn blocks_with(text: &str, word: &str) -> String {
    let mut open = None;
    let wanted = text.split_inclusive('\n').filter(|line| {
        let indent = line.len() - line.trim_start().len();
        let rest = line.trim_start().strip_prefix(word);
        let opens = rest.is_some_and(|rest| word.starts_with('<') || !rest.starts_with(char::is_alphanumeric));
        open = open.filter(|own| indent > *own).or(opens.then_some(indent));
        open.is_some()
    });
    wanted.map(str::trim_start).collect()
}

/// A conftest.py without its imports, and without the fixtures that `known`, the earlier version, lacks. Those come
/// with new tests, and do nothing to a test that does not ask for them.
pub(super) fn without_new_fixtures(text: &str, known: &str) -> String {
    let (mut blocks, mut is_decorated) = (vec![String::new()], false);
    for line in text.split_inclusive('\n') {
        if line.starts_with(|c: char| c.is_alphabetic() || "@_\"'".contains(c)) {
            if !is_decorated {
                blocks.push(String::new());
            }
            is_decorated = line.starts_with('@');
        }
        blocks.last_mut().into_iter().for_each(|block| block.push_str(line));
    }
    let is_new_fixture = |block: &str| {
        let Some((decorators, function)) = block.split_once("def ") else { return false };
        let name = function.split('(').next().unwrap_or_default();
        decorators.contains("fixture") && !decorators.contains("autouse") && !known.contains(&format!("def {name}("))
    };
    let is_inert = |block: &str| ["import ", "from ", "\"\"\""].iter().any(|start| block.starts_with(start));
    blocks.retain(|block| !is_inert(block) && !is_new_fixture(block));
    blocks.concat()
}
