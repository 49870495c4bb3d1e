//! Patches, as unified diffs and in the `*** Begin Patch` form that several agents use.

use std::iter::Peekable;
use std::path::PathBuf;
use std::str::Lines;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub all: bool,
}

/// What a patch does to one file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Patched {
    pub path: PathBuf,
    pub change: Patching,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Patching {
    Write(String),
    Edit(Vec<Replacement>),
    Delete,
}

/// The files that a patch changes. A file that is moved is deleted in one place and edited in the other.
pub fn parse(patch: &str) -> Vec<Patched> {
    let is_unified = !patch.lines().any(|line| file_header(line).is_some());
    let mut reader = Reader { lines: patch.lines().peekable(), is_unified, files: Vec::new(), anchor: "" };
    while let Some(line) = reader.lines.next() {
        if let Some((verb, path)) = file_header(line) {
            reader.start_file(verb, path);
        } else if is_unified
            && let Some(old) = line.strip_prefix("--- ")
            && let Some(new) = reader.lines.next_if(|next| next.starts_with("+++ "))
        {
            reader.start_unified_file(old, &new["+++ ".len()..]);
        } else {
            reader.read_content(line);
        }
    }
    reader.files
}

struct Reader<'a> {
    lines: Peekable<Lines<'a>>,
    /// The patch is a unified diff, and not in the `*** Begin Patch` form.
    is_unified: bool,
    files: Vec<Patched>,
    /// The text after the last `@@` of the `*** Begin Patch` form. It is a line of the file above the hunk.
    anchor: &'a str,
}

impl<'a> Reader<'a> {
    fn start_file(&mut self, verb: &str, path: &str) {
        const MOVE_TO: &str = "*** Move to:";
        self.anchor = "";
        match verb {
            "Add" => self.add(path, Patching::Write(String::new())),
            "Update" => match self.lines.next_if(|next| next.starts_with(MOVE_TO)) {
                Some(line) => self.add_move(path, &line[MOVE_TO.len()..]),
                None => self.add(path, Patching::Edit(Vec::new())),
            },
            "Move" => {
                if let Some((from, to)) = path.split_once("->") {
                    self.add_move(from, to);
                }
            }
            _ => self.add(path, Patching::Delete),
        }
    }

    fn start_unified_file(&mut self, old: &str, new: &str) {
        match unified_path(new) {
            "/dev/null" => self.add(unified_path(old), Patching::Delete),
            path => self.add(path, Patching::Edit(Vec::new())),
        }
    }

    fn add(&mut self, path: &str, change: Patching) {
        self.files.push(Patched { path: path.trim().into(), change });
    }

    fn add_move(&mut self, from: &str, to: &str) {
        self.add(from, Patching::Delete);
        self.add(to, Patching::Edit(Vec::new()));
    }

    fn read_content(&mut self, line: &'a str) {
        match self.files.last_mut().map(|file| &mut file.change) {
            Some(Patching::Write(content)) => {
                if let Some(text) = line.strip_prefix('+') {
                    content.extend([text, "\n"]);
                }
            }
            Some(Patching::Edit(hunks)) if line.starts_with("@@") => {
                self.anchor = if self.is_unified { "" } else { line.trim_matches(['@', ' ']) };
                hunks.pop_if(|hunk| hunk.old.is_empty() && hunk.new.is_empty());
                hunks.push(Replacement::default());
            }
            Some(Patching::Edit(hunks)) => {
                let ends_hunk = self.lines.peek().is_none_or(|next| next.starts_with("@@") || next.starts_with("***"));
                // Agents leave out the space in front of an empty line of context.
                let is_empty_context = line.is_empty() && !self.is_unified && !ends_hunk;
                add_to_last_hunk(hunks, if is_empty_context { " " } else { line });
                if ends_hunk && let Some(hunk) = hunks.last_mut() {
                    place_below(self.anchor, hunk);
                }
            }
            Some(Patching::Delete) | None => {}
        }
    }
}

/// The verb and the path of a line such as `*** Update File: src/a.js`.
fn file_header(line: &str) -> Option<(&str, &str)> {
    let (verb, path) = line.strip_prefix("***")?.split_once("File:")?;
    ["Add", "Update", "Delete", "Move"].contains(&verb.trim()).then_some((verb.trim(), path))
}

/// The path without git's `a/` or `b/`, and without the time that may follow it.
fn unified_path(text: &str) -> &str {
    let path = text.split('\t').next().unwrap_or_default();
    path.strip_prefix("a/").or(path.strip_prefix("b/")).unwrap_or(path)
}

fn add_to_last_hunk(hunks: &mut Vec<Replacement>, line: &str) {
    let Some((sign @ (" " | "-" | "+"), text)) = line.split_at_checked(1) else { return };
    // The first hunk needs no `@@`.
    let mut hunk = hunks.pop().unwrap_or_default();
    if sign != "+" {
        hunk.old.extend([text, "\n"]);
    }
    if sign != "-" {
        hunk.new.extend([text, "\n"]);
    }
    hunks.push(hunk);
}

/// A hunk that only adds lines has no context of its own, so the anchor says where they go.
fn place_below(anchor: &str, hunk: &mut Replacement) {
    if hunk.old.is_empty() && !anchor.is_empty() {
        hunk.old = anchor.to_owned();
        hunk.new = format!("{anchor}\n{}", hunk.new.trim_end_matches('\n'));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_of_a_patch_is_read() {
        let patch = "*** Begin Patch\r\n\
            *** Update File: a b.js\n*** Move to: c.js\n\
            @@ class A\n@@ run() {\n+log();\n\
            @@\n x\n\n-y\n+z\n*** End of File\n\
            *** Add File: d\n+*** Delete File: no\n\
            *** Delete File: e\n\
            *** End Patch";
        let hunk = |old: &str, new: &str| Replacement { old: old.into(), new: new.into(), all: false };
        let wanted = [
            ("a b.js", Patching::Delete),
            ("c.js", Patching::Edit(vec![hunk("run() {", "run() {\nlog();"), hunk("x\n\ny\n", "x\n\nz\n")])),
            ("d", Patching::Write("*** Delete File: no\n".into())),
            ("e", Patching::Delete),
        ];
        assert_eq!(parse(patch), wanted.map(|(path, change)| Patched { path: path.into(), change }));
    }

    #[test]
    fn a_unified_diff_is_read() {
        let patch = "--- a/x\t2025\n+++ b/x\t2025\n@@ -1 +1 @@ fn f()\n+new\n--- a/y\n+++ /dev/null\n@@ -1 +0 @@\n-old";
        let added = Replacement { old: String::new(), new: "new\n".into(), all: false };
        let wanted = [("x", Patching::Edit(vec![added])), ("y", Patching::Delete)];
        assert_eq!(parse(patch), wanted.map(|(path, change)| Patched { path: path.into(), change }));
    }
}
