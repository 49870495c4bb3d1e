//! Patches, as unified diffs and in the `*** Begin Patch` form that several agents use.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::event::Replacement;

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

/// A file that is moved is deleted in one place and edited in the other.
pub fn parse(patch: &str) -> Vec<Patched> {
    let is_enveloped = patch.lines().any(|line| header(line).is_some());
    let mut files: Vec<Patched> = Vec::new();
    let mut lines = patch.lines().peekable();
    // What follows `@@`, until the hunk shows a line of its own.
    let mut anchor = "";
    while let Some(line) = lines.next() {
        let mut open = |path: &str, change| files.push(Patched { path: path.trim().into(), change });
        let mut moved = |from: &str, to: &str| {
            [(from, Patching::Delete), (to, Patching::Edit(Vec::new()))].map(|(path, change)| open(path, change))
        };
        match header(line) {
            Some(("Update", path)) => match lines.next_if(|next| next.starts_with("*** Move to:")) {
                Some(to) => drop(moved(path, &to["*** Move to:".len()..])),
                None => open(path, Patching::Edit(Vec::new())),
            },
            Some(("Move", paths)) => drop(paths.split_once("->").map(|(from, to)| moved(from, to))),
            Some(("Add", path)) => open(path, Patching::Write(String::new())),
            Some((_, path)) => open(path, Patching::Delete),
            None if !is_enveloped
                && line.starts_with("--- ")
                && lines.peek().is_some_and(|next| next.starts_with("+++ ")) =>
            {
                match diff_path(lines.next().unwrap_or_default()) {
                    "/dev/null" => open(diff_path(line), Patching::Delete),
                    path => open(path, Patching::Edit(Vec::new())),
                }
            }
            None => match files.last_mut().map(|file| &mut file.change) {
                Some(Patching::Write(content)) => {
                    content.extend(line.strip_prefix('+').into_iter().flat_map(|text| [text, "\n"]))
                }
                Some(Patching::Edit(hunks)) if line.starts_with("@@") => {
                    anchor = if is_enveloped { line.trim_matches(['@', ' ']) } else { "" };
                    hunks.pop_if(|hunk| hunk.old.is_empty() && hunk.new.is_empty());
                    hunks.push(Replacement::default());
                }
                Some(Patching::Edit(hunks)) => {
                    let ends_here = lines.peek().is_none_or(|next| next.starts_with("@@") || next.starts_with("***"));
                    extend(hunks, if line.is_empty() && is_enveloped && !ends_here { " " } else { line });
                    // Lines that are only added go below the anchor.
                    if let Some(hunk) =
                        hunks.last_mut().filter(|hunk| ends_here && hunk.old.is_empty() && !anchor.is_empty())
                    {
                        (hunk.old, hunk.new) =
                            (anchor.to_owned(), format!("{anchor}\n{}", hunk.new.trim_end_matches('\n')));
                    }
                }
                _ => {}
            },
        }
        if header(line).is_some() {
            anchor = "";
        }
    }
    files
}

fn header(line: &str) -> Option<(&str, &str)> {
    let (verb, path) = line.strip_prefix("***")?.split_once("File:")?;
    ["Add", "Update", "Delete", "Move"].contains(&verb.trim()).then_some((verb.trim(), path))
}

fn diff_path(line: &str) -> &str {
    let path = line[4..].split('\t').next().unwrap_or_default();
    path.strip_prefix("a/").or(path.strip_prefix("b/")).unwrap_or(path)
}

/// The first hunk needs no `@@`.
fn extend(hunks: &mut Vec<Replacement>, line: &str) {
    let Some((sign @ (" " | "-" | "+"), text)) = line.split_at_checked(1) else { return };
    if hunks.is_empty() {
        hunks.push(Replacement::default());
    }
    if let Some(hunk) = hunks.last_mut() {
        hunk.old.extend([text, "\n"].into_iter().filter(|_| sign != "+"));
        hunk.new.extend([text, "\n"].into_iter().filter(|_| sign != "-"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_of_a_patch_is_read() {
        let patch = "*** Begin Patch\r\n*** Update File: a b.js\n*** Move to: c.js\n@@ class A\n@@ run() {\n+log();\n@@\n x\n\n-y\n+z\n*** End of File\n*** Add File: d\n+*** Delete File: no\n*** Delete File: e\n*** End Patch";
        let hunk = |old: &str, new: &str| Replacement { old: old.into(), new: new.into(), all: false };
        let wanted = [
            ("a b.js", Patching::Delete),
            ("c.js", Patching::Edit(vec![hunk("run() {", "run() {\nlog();"), hunk("x\n\ny\n", "x\n\nz\n")])),
            ("d", Patching::Write("*** Delete File: no\n".into())),
            ("e", Patching::Delete),
        ];
        assert_eq!(parse(patch), wanted.map(|(path, change)| Patched { path: path.into(), change }));
    }
}
