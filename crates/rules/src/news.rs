//! What has changed among the team's rules since the user was last told, as after a pull.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};

use twiceshy_core::rule::Scope;
use twiceshy_core::text::{count, digest};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_store::{Project, files};

use super::cache::Compiled;

const MAX_NAMED: usize = 5;

/// Each change is told once. The note holds a digest of all rule files, and then one of each team rule.
pub fn take(project: &Project, compiled: &mut Compiled) -> Option<String> {
    let (note, stamp) = (project.index_file("told"), compiled.notes.files.to_string());
    let mut lines = File::open(&note).into_iter().flat_map(|file| BufReader::new(file).lines().map_while(Result::ok));
    if lines.next().as_ref() == Some(&stamp) {
        return None;
    }
    let before: BTreeMap<String, String> =
        lines.next().and_then(|line| serde_json::from_str(&line).ok()).unwrap_or_default();
    let seal = |source: ScopedRule| Some((source.rule.id.clone(), digest(&serde_json::to_string(&source.rule).ok()?)));
    let now: BTreeMap<String, String> =
        compiled.rules().ok()?.into_iter().filter(|source| source.scope == Scope::Team).filter_map(seal).collect();
    files::replace_cache(&note, format!("{stamp}\n{}\n", serde_json::to_string(&now).ok()?).as_bytes()).ok()?;
    let groups: [(&str, Vec<&String>); 3] = [
        ("new", now.keys().filter(|id| !before.contains_key(*id)).collect()),
        ("changed", now.keys().filter(|id| before.get(*id).is_some_and(|old| *old != now[*id])).collect()),
        ("no longer in force", before.keys().filter(|id| !now.contains_key(*id)).collect()),
    ];
    let describe = |(what, ids): &(&str, Vec<&String>)| match ids.len() {
        0 => None,
        1..=MAX_NAMED => Some(format!("{what}: {}", ids.iter().map(|id| id.as_str()).collect::<Vec<_>>().join(", "))),
        many => Some(format!("{what}: {}", count(many, "rule"))),
    };
    let parts: Vec<String> = groups.iter().filter_map(describe).collect();
    (!parts.is_empty())
        .then(|| format!("the team's rules have changed ({}). To see them: twiceshy rule list", parts.join("; ")))
}
