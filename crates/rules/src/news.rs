//! What has changed among the team's rules since the user was last told, as after a pull.
//!
//! A note in the index folder remembers what they were told. Its first line is the stamp of all rule files, so that
//! the usual case needs no more. Its second holds a digest of each team rule.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};

use twiceshy_core::rule::Scope;
use twiceshy_core::text::{count, digest};
use twiceshy_store::{Project, files};

use crate::cache::Compiled;

const MAX_NAMED: usize = 5;

/// By rule id.
type Digests = BTreeMap<String, String>;

/// Each change is told once.
pub fn take(project: &Project, compiled: &mut Compiled) -> Option<String> {
    let (note, stamp) = (project.index_file("told"), compiled.notes.files.to_string());
    let mut lines = File::open(&note).into_iter().flat_map(|file| BufReader::new(file).lines().map_while(Result::ok));
    if lines.next().as_ref() == Some(&stamp) {
        return None;
    }
    let before: Digests = lines.next().and_then(|line| serde_json::from_str(&line).ok()).unwrap_or_default();
    // On Windows, only NTFS can replace a file that is open.
    drop(lines);
    let mut now = Digests::new();
    for source in compiled.rules().ok()?.into_iter().filter(|source| source.scope == Scope::Team) {
        now.insert(source.rule.id.clone(), digest(&serde_json::to_string(&source.rule).ok()?));
    }
    files::replace_cache(&note, format!("{stamp}\n{}\n", serde_json::to_string(&now).ok()?).as_bytes()).ok()?;
    describe(&before, &now)
}

fn describe(before: &Digests, now: &Digests) -> Option<String> {
    let new = now.keys().filter(|id| !before.contains_key(*id));
    let changed = now.keys().filter(|id| before.get(*id).is_some_and(|old| *old != now[*id]));
    let gone = before.keys().filter(|id| !now.contains_key(*id));
    let groups = [group("new", new), group("changed", changed), group("no longer in force", gone)];
    let groups: Vec<String> = groups.into_iter().flatten().collect();
    (!groups.is_empty())
        .then(|| format!("the team's rules have changed ({}). To see them: twiceshy rule list", groups.join("; ")))
}

fn group<'a>(title: &str, ids: impl Iterator<Item = &'a String>) -> Option<String> {
    let ids: Vec<&str> = ids.map(String::as_str).collect();
    match ids.len() {
        0 => None,
        1..=MAX_NAMED => Some(format!("{title}: {}", ids.join(", "))),
        many => Some(format!("{title}: {}", count(many, "rule"))),
    }
}
