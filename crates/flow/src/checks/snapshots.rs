//! Finds recorded outputs that a change has altered or deleted. One that is new, renamed or moved is none.

use std::collections::HashMap;

use twiceshy_core::text::front_matter;
use twiceshy_judge::{glob, is_foreign};

use super::tree::Tree;
use super::{list, substance};
use crate::consent::{Change, Kind};

pub(super) fn changes(before: &Tree, after: &Tree, paths: &[&str]) -> Vec<Change> {
    let patterns: Vec<&str> = list("snapshot-files").collect();
    let is_snapshot = |path: &&&str| patterns.iter().any(|pattern| glob::covers(pattern, path)) && !is_foreign(path);
    let paths: Vec<&str> = paths.iter().filter(is_snapshot).copied().collect();
    let mut kept: HashMap<String, usize> = HashMap::new();
    for (_, body) in paths.iter().flat_map(|path| entries(after, path)) {
        *kept.entry(body).or_default() += 1;
    }
    let mut changes = Vec::new();
    for path in paths {
        let now: HashMap<String, String> = entries(after, path).into_iter().collect();
        for (name, body) in entries(before, path) {
            // A snapshot that is still there under its name has not moved, whatever other files hold.
            let may_be_kept = now.get(&name).is_none_or(|new| *new == body);
            match kept.get_mut(&body).filter(|count| **count > 0 && may_be_kept) {
                Some(count) => *count -= 1,
                None => {
                    let new = now.get(&name).map_or("", String::as_str);
                    changes.push(Change::new(Kind::SnapshotChanged, path, &name, &substance(&body, new)));
                }
            }
        }
    }
    changes
}

/// The name and the content of each snapshot in a file. The name is empty if the file is one snapshot.
fn entries(tree: &Tree, path: &str) -> Vec<(String, String)> {
    let Some(id) = tree.id(path) else { return Vec::new() };
    let Some(text) = tree.text(path) else { return vec![(String::new(), id.to_owned())] };
    let openings: Vec<&str> = list("snapshot-openings").collect();
    let mut entries: Vec<(String, String)> = Vec::new();
    for line in text.lines().filter(|line| !line.is_empty()) {
        if let Some(rest) = openings.iter().find_map(|opening| line.strip_prefix(opening)) {
            let (name, start) = rest.split_once("`] = ").unwrap_or((rest, ""));
            entries.push((name.trim().to_owned(), start.to_owned()));
        } else if let Some((_, body)) = entries.last_mut() {
            body.extend(["\n", line]);
        }
    }
    if entries.is_empty() {
        // The top of an insta snapshot says where it comes from, which changes when the test moves.
        let body = front_matter(&text).filter(|_| path.ends_with(".snap")).map_or(&*text, |(_, body)| body);
        entries.push((String::new(), body.trim().to_owned()));
    }
    entries
}
