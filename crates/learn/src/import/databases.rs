//! The SQLite files of myBad and TeamBrain.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rusqlite::Connection;
use rusqlite::types::ValueRef;
use twiceshy_core::correction::Sighting;
use twiceshy_core::rule::Scope;
use twiceshy_core::text::{listed, one_line};
use twiceshy_rules::action::{self, Grounds};

use super::Found;
use crate::read;

/// A copy, because even a read-only connection creates files beside a database that is in WAL mode.
struct Database {
    db: Connection,
    _folder: tempfile::TempDir,
}

/// Columns differ between versions, and one that is missing reads as empty.
struct Row(HashMap<String, String>);

impl Row {
    fn get(&self, column: &str) -> &str {
        self.0.get(column).map_or("", |value| value.trim())
    }
}

impl Database {
    fn open(path: &Path, tool: &str, table: &str) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let copy = |suffix: &str| {
            std::fs::write(
                folder.path().join(format!("copy{suffix}")),
                std::fs::read(format!("{}{suffix}", path.display()))?,
            )
        };
        copy("").with_context(|| format!("cannot read {}", path.display()))?;
        // Most databases have none.
        let _ = copy("-wal");
        let database = Self { db: Connection::open(folder.path().join("copy"))?, _folder: folder };
        ensure!(
            database.db.table_exists(None, table).unwrap_or(false),
            "{} is not a {tool} database: it has no table `{table}`",
            path.display()
        );
        Ok(database)
    }

    fn rows(&self, table: &str) -> Result<Vec<Row>> {
        if !self.db.table_exists(None, table)? {
            return Ok(Vec::new());
        }
        let mut query = self.db.prepare(&format!("SELECT * FROM {table}"))?;
        let names: Vec<String> = query.column_names().map(str::to_owned).collect();
        let text = |value: ValueRef| value.as_str().unwrap_or_default().to_owned();
        let read = |row: &rusqlite::Row| {
            names
                .iter()
                .enumerate()
                .map(|(at, name)| Ok((name.clone(), text(row.get_ref(at)?))))
                .collect::<Result<_, _>>()
                .map(Row)
        };
        Ok(query.query_map([], read)?.collect::<Result<_, _>>()?)
    }
}

pub fn mybad(path: &Path, root: &Path) -> Result<Found> {
    let database = Database::open(path, "myBad", "mistakes")?;
    let mut found = Found::default();
    // Live rules are in both tables.
    for (table, column, live) in [
        ("rules", "rule_text", "active verified"),
        ("coach_recommendations", "suggested_rule", "auto_applied confirmed"),
    ] {
        for row in
            database.rows(table)?.iter().filter(|row| listed(live, row.get("status")) && !row.get(column).is_empty())
        {
            let text = row
                .get(column)
                .strip_prefix("[mybad:")
                .and_then(|rest| rest.split_once(']'))
                .map_or(row.get(column), |(_, text)| text);
            let scope = if row.get("scope") == "universal" { Scope::Global } else { Scope::Private };
            found.rules.extend(read::instruction(text, root).into_iter().map(|reading| (scope, reading.rule)));
        }
    }
    for row in database.rows("mistakes")? {
        match ["user_correction", "user_intent"].iter().map(|column| row.get(column)).find(|words| !words.is_empty()) {
            Some(words) if !listed("abandoned false_positive", row.get("status")) => {
                let at = row.get("created_at").parse().map_or(0, jiff::Timestamp::as_millisecond);
                let sighting = Sighting {
                    agent: "mybad".into(),
                    session: row.get("id").into(),
                    at,
                    quote: words.into(),
                    ..Sighting::default()
                };
                found.corrections.push((sighting, row.get("category").into()));
            }
            _ => found
                .skipped
                .push(format!("correction {}: it was given up, or has none of the user's words", row.get("id"))),
        }
    }
    Ok(found)
}

/// Its literals also matched mere mentions, and its `enforcement` came from one word's weight. So a check only warns.
pub fn teambrain(path: &Path, root: &Path) -> Result<Found> {
    let mut found = Found::default();
    for row in Database::open(path, "TeamBrain", "knowledge")?.rows("knowledge")? {
        let (wrong, right) = (row.get("wrong_pattern"), row.get("correct_pattern"));
        if row.get("source") == "preset" || !listed("active", row.get("status")) || wrong.is_empty() && right.is_empty()
        {
            found.skipped.push(format!("{}: it is bundled, not active, or empty", row.get("id")));
            continue;
        }
        let banned: Vec<String> = wrong.split('|').map(|literal| format!("`{}`", literal.trim())).collect();
        let parts = [("When", row.get("trigger")), ("Avoid", wrong), ("Instead", right), ("Why", row.get("reasoning"))];
        let text = parts
            .iter()
            .filter(|part| !part.1.is_empty())
            .map(|(label, words)| format!("{label}: {}.", words.trim_end_matches('.')))
            .collect::<Vec<_>>()
            .join(" ");
        let mut rule = read::instruction(&format!("Never use {}.", banned.join(" or ")), root).swap_remove(0).rule;
        rule = match rule.is_advice() || wrong.is_empty() {
            true => twiceshy_rules::naming::advice(if right.is_empty() { wrong } else { right }),
            false => action::settle(rule, Grounds::Inferred(row.get("enforcement").parse().ok())),
        };
        rule.text = twiceshy_store::redact(&one_line(&text, 500));
        let paths: Vec<String> = serde_json::from_str(row.get("scope_paths")).unwrap_or_default();
        let paths: Vec<String> =
            paths.into_iter().filter(|glob| glob != "**/*" && twiceshy_judge::glob::validate(glob).is_ok()).collect();
        let rule =
            crate::adopt::confined(rule.clone(), &paths).unwrap_or_else(|| twiceshy_rules::naming::advice(&rule.text));
        found.rules.push((if row.get("scope_level") == "global" { Scope::Global } else { Scope::Private }, rule));
    }
    Ok(found)
}
