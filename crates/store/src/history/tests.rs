use std::path::Path;

use twiceshy_core::correction::{Correction, Sighting, State};
use twiceshy_core::event::{Agent, Author, Prompt};
use twiceshy_core::record::{Entry, Record};
use twiceshy_core::standing::Outcome;
use twiceshy_core::{Error, ErrorKind};

use super::{History, SessionName, encode};
use crate::log::Log;
use crate::scratch;

fn prompt(text: &str) -> Entry {
    Entry::Prompt(Prompt { text: text.into(), author: Author::Person })
}

fn entries(history: &History, session: i64) -> Vec<Entry> {
    history.records(session).unwrap().into_iter().map(|record| record.entry).collect()
}

fn correction_said_at(history: &History, times: &[i64]) -> i64 {
    let correction = Correction { project: "app".into(), rule: Some("no-npm".into()), ..Correction::default() };
    let id = history.save_correction(&correction).unwrap();
    for &at in times {
        history.save_sighting(id, &at.to_string(), &Sighting { at, ..Sighting::default() }).unwrap();
    }
    id
}

#[test]
fn folding_again_adds_only_what_is_new() {
    let (_folder, project) = scratch::project();
    let (history, log) = (History::in_memory().unwrap(), Log::new(&project, Agent::Codex, "odd/id"));
    for text in ["one", "two"] {
        log.append([prompt(text)]).unwrap();
        history.fold_logs(&project.home).unwrap();
        history.fold_logs(&project.home).unwrap();
    }
    let session = history.session_named("codex", "odd/id", &project.id).unwrap().unwrap();
    assert_eq!(session.revision, 2);
    assert_eq!(entries(&history, session.id), [prompt("one"), prompt("two")]);
    assert_eq!(history.opening(session.id).unwrap().unwrap(), "one");
}

#[test]
fn a_prompt_in_both_the_log_and_the_transcript_counts_once() {
    let (_folder, project) = scratch::project();
    let history = History::in_memory().unwrap();
    let add = |source: &str, records: &[Record]| {
        let session = SessionName { agent: "claude", name: "chat", project: &project };
        history.add_chunk(&session, Path::new(source), records, &encode(records)).unwrap().id
    };
    add("log", &[Record { at: 1, entry: prompt("go") }, Record { at: 2, entry: Entry::Interrupt }]);
    let session = add("transcript", &[Record { at: 3, entry: prompt("go") }]);
    assert_eq!(entries(&history, session), [prompt("go"), Entry::Interrupt]);
}

#[test]
fn saying_a_rules_lesson_again_is_a_miss() {
    let history = History::in_memory().unwrap();
    correction_said_at(&history, &[10, 20]);
    assert_eq!(history.outcomes(Some("app")).unwrap()["no-npm"], [(20, Outcome::Missed)]);
}

#[test]
fn errors_have_the_kind_that_a_caller_reacts_to() {
    let (_folder, project) = scratch::project();
    let history = History::open(&project.home).unwrap();
    let kind = |error: Option<anyhow::Error>| Error::from(error.unwrap()).kind;
    assert_eq!(kind(history.correction(7).err()), ErrorKind::NotFound);
    assert_eq!(kind(history.proposal(7).err()), ErrorKind::NotFound);
    let pending = correction_said_at(&history, &[10]);
    assert_eq!(kind(history.move_correction(pending, State::Graduated).err()), ErrorKind::Invalid);
    history.db.pragma_update(None, "user_version", 99).unwrap();
    assert_eq!(kind(History::open(&project.home).err()), ErrorKind::TooNew);
}

#[test]
fn a_failed_transaction_gives_back_its_model_call() {
    let history = History::in_memory().unwrap();
    let failed: anyhow::Result<()> = history.atomically(|| {
        history.spend_model_call(1)?;
        anyhow::bail!("no")
    });
    assert!(failed.is_err());
    assert_eq!([history.spend_model_call(1).unwrap(), history.spend_model_call(1).unwrap()], [true, false]);
}

#[test]
fn a_self_review_that_was_stored_as_a_stop_becomes_a_touch() {
    let db = rusqlite::Connection::open_in_memory().unwrap();
    db.execute_batch(include_str!("schema.sql")).unwrap();
    db.execute_batch("PRAGMA foreign_keys = OFF").unwrap();
    for (rule, action) in [("advice", "suggest"), ("check", "block")] {
        let line = format!(r#"{{"at":5,"kind":"fired","rule":"{rule}","action":"{action}","response":"sent-back"}}"#);
        db.execute("INSERT INTO chunks (session, source, body) VALUES (1, 'log', ?)", [line.as_bytes()]).unwrap();
        db.execute("INSERT INTO outcomes VALUES ('app', ?, 5, 'unknown', 1)", [rule]).unwrap();
    }
    db.execute_batch(include_str!("advice.sql")).unwrap();
    let rules_in = |table: &str| -> String {
        db.query_row(&format!("SELECT group_concat(rule) FROM {table}"), [], |row| row.get(0)).unwrap()
    };
    assert_eq!([rules_in("outcomes"), rules_in("touches")], ["check", "advice"]);
}
