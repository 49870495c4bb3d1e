//! Imports from the SQLite databases of the tools myBad and TeamBrain.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rusqlite::Connection;
use twiceshy_core::Error;
use twiceshy_core::correction::Sighting;
use twiceshy_core::rule::{Rule, Scope};
use twiceshy_core::text::one_line;
use twiceshy_rules::action::{self, Grounds};
use twiceshy_rules::naming::advice;
use twiceshy_store::redact;

use super::found::Found;
use crate::{adopt, read};

/// A temporary copy of a database. Even a read-only connection would create files beside an original in WAL mode.
struct Database {
    db: Connection,
    _folder: tempfile::TempDir,
}

/// A row's text by column. Columns differ between versions of a tool, so a missing one reads as empty.
struct Row(HashMap<String, String>);

impl Row {
    fn get(&self, column: &str) -> &str {
        self.0.get(column).map_or("", |value| value.trim())
    }
}

impl Database {
    fn open(path: &Path, tool: &str, table: &str) -> Result<Self> {
        ensure!(path.exists(), Error::not_found(format!("cannot read {}: there is no such file", path.display())));
        let folder = tempfile::tempdir()?;
        let copy = |suffix: &str| {
            std::fs::write(
                folder.path().join(format!("copy{suffix}")),
                std::fs::read(format!("{}{suffix}", path.display()))?,
            )
        };
        copy("").with_context(|| format!("cannot read {}", path.display()))?;
        // Most databases have no write-ahead log.
        let _ = copy("-wal");
        let database = Self { db: Connection::open(folder.path().join("copy"))?, _folder: folder };
        ensure!(
            database.db.table_exists(None, table).unwrap_or(false),
            Error::invalid(format!("{} is not a {tool} database: it has no table `{table}`", path.display()))
        );
        Ok(database)
    }

    fn rows(&self, table: &str) -> Result<Vec<Row>> {
        if !self.db.table_exists(None, table)? {
            return Ok(Vec::new());
        }
        let mut query = self.db.prepare(&format!("SELECT * FROM {table}"))?;
        let names: Vec<String> = query.column_names().map(str::to_owned).collect();
        let read = |row: &rusqlite::Row| {
            let mut columns = HashMap::new();
            for (index, name) in names.iter().enumerate() {
                columns.insert(name.clone(), row.get_ref(index)?.as_str().unwrap_or_default().to_owned());
            }
            Ok(Row(columns))
        };
        Ok(query.query_map([], read)?.collect::<Result<_, _>>()?)
    }
}

pub fn mybad(path: &Path, root: &Path) -> Result<Found> {
    let database = Database::open(path, "myBad", "mistakes")?;
    let mut found = Found::default();
    // myBad keeps rules that are in force in two tables.
    for (table, column, statuses_in_force) in [
        ("rules", "rule_text", ["active", "verified"]),
        ("coach_recommendations", "suggested_rule", ["auto_applied", "confirmed"]),
    ] {
        for row in database.rows(table)? {
            if !statuses_in_force.contains(&row.get("status")) || row.get(column).is_empty() {
                continue;
            }
            let scope = if row.get("scope") == "universal" { Scope::Global } else { Scope::Private };
            let rules = read::instruction(without_mybad_tag(row.get(column)), root);
            found.rules.extend(rules.into_iter().map(|parsed| (scope, parsed.rule)));
        }
    }
    for row in database.rows("mistakes")? {
        let words = match row.get("user_correction") {
            "" => row.get("user_intent"),
            words => words,
        };
        let id = row.get("id");
        if words.is_empty() || matches!(row.get("status"), "abandoned" | "false_positive") {
            found.skipped.push(format!("correction {id}: it was given up, or has none of the user's words"));
            continue;
        }
        let at = row.get("created_at").parse().map_or(0, jiff::Timestamp::as_millisecond);
        let sighting =
            Sighting { agent: "mybad".into(), session: id.into(), at, quote: words.into(), ..Sighting::default() };
        found.corrections.push((sighting, row.get("category").into()));
    }
    Ok(found)
}

fn without_mybad_tag(text: &str) -> &str {
    match text.strip_prefix("[mybad:").and_then(|rest| rest.split_once(']')) {
        Some((_, untagged)) => untagged,
        None => text,
    }
}

pub fn teambrain(path: &Path, root: &Path) -> Result<Found> {
    let mut found = Found::default();
    for row in Database::open(path, "TeamBrain", "knowledge")?.rows("knowledge")? {
        let is_empty = row.get("wrong_pattern").is_empty() && row.get("correct_pattern").is_empty();
        if row.get("source") == "preset" || row.get("status") != "active" || is_empty {
            found.skipped.push(format!("{}: it is bundled, not active, or empty", row.get("id")));
            continue;
        }
        let scope = if row.get("scope_level") == "global" { Scope::Global } else { Scope::Private };
        found.rules.push((scope, teambrain_rule(&row, root)));
    }
    Ok(found)
}

/// An imported check at most warns. TeamBrain's patterns also matched mere mentions, and it chose `enforcement` from
/// the weight of a single word, so neither is evidence enough for a block.
fn teambrain_rule(row: &Row, root: &Path) -> Rule {
    let (wrong, right) = (row.get("wrong_pattern"), row.get("correct_pattern"));
    let banned: Vec<String> = wrong.split('|').map(|literal| format!("`{}`", literal.trim())).collect();
    let ban = read::instruction(&format!("Never use {}.", banned.join(" or ")), root).swap_remove(0).rule;
    let mut rule = if ban.is_advice() || wrong.is_empty() {
        advice(if right.is_empty() { wrong } else { right })
    } else {
        action::settle(ban, Grounds::Inferred(row.get("enforcement").parse().ok()))
    };
    let parts = [("When", row.get("trigger")), ("Avoid", wrong), ("Instead", right), ("Why", row.get("reasoning"))];
    let sentences: Vec<String> = parts
        .iter()
        .filter(|(_, words)| !words.is_empty())
        .map(|(label, words)| format!("{label}: {}.", words.trim_end_matches('.')))
        .collect();
    rule.text = redact(&one_line(&sentences.join(" "), 500));
    let mut paths: Vec<String> = serde_json::from_str(row.get("scope_paths")).unwrap_or_default();
    paths.retain(|glob| glob != "**/*" && twiceshy_judge::glob::validate(glob).is_ok());
    adopt::confined(rule.clone(), &paths).unwrap_or_else(|| advice(&rule.text))
}
