//! What is forgotten or pruned is in none of the home's bytes.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::scratch::{Scratch, fields};

fn holding(scratch: &Scratch, word: &str) -> Vec<String> {
    let holds = |file: &std::path::PathBuf| String::from_utf8_lossy(&fs::read(file).unwrap()).contains(word);
    scratch.stored_files().into_iter().filter(holds).map(|file| file.display().to_string()).collect()
}

fn without_the_learner() -> Scratch {
    let scratch = Scratch::new();
    scratch.configure("[retention]\ndays = 7\n[learn]\nautomatic = false\n");
    scratch
}

/// Has the history and the search index filled, and a copy of the history kept, as an update does.
fn index_and_copy(scratch: &Scratch, word: &str) {
    assert!(scratch.ok(&["search", word]).contains(word));
    let home = scratch.home.join(".twiceshy");
    scratch.write(home.join("updates/0.1.0/history.db"), fs::read(home.join("history.db")).unwrap());
}

#[test]
fn a_forgotten_fact_is_gone_and_the_printed_command_brings_it_back() {
    let scratch = Scratch::new();
    scratch.ok(&["memory", "add", "The staging database is called betelgeuse.", "--key", "staging"]);
    scratch.ok(&["memory", "add", "The staging database is called o'rion.", "--key", "staging"]);
    scratch.prompt("Remember that the staging database is called o'rion. Then add lodash.");
    scratch
        .call(json!({ "tool_name": "mcp__notes__add", "tool_input": { "note": "Staging database: called o'rion" } }));
    scratch.prompt("Our staging database is unreachable.");
    index_and_copy(&scratch, "rion");

    assert!(scratch.ok(&["memory", "forget", "staging", "--dry-run"]).contains("rion"));
    assert!(!holding(&scratch, "o'rion").is_empty());
    let said = scratch.ok(&["memory", "forget", "staging"]);
    assert_eq!([holding(&scratch, "rion"), holding(&scratch, "betelgeuse")].concat(), [""; 0]);
    assert_eq!(scratch.json(&["search", "rion"]), json!([]));
    assert!(scratch.ok(&["search", "lodash"]).contains("[forgotten] Then add lodash."));
    assert!(scratch.ok(&["search", "unreachable"]).contains("Our staging database is unreachable."));

    let undo = said.split_once("Undo: twiceshy").unwrap().1;
    let mut shell = scratch.command("sh");
    assert!(
        shell.args(["-c", &format!("\"$0\"{undo}"), env!("CARGO_BIN_EXE_twiceshy")]).output().unwrap().status.success()
    );
    let facts = scratch.json(&["memory", "list"]);
    assert_eq!(fields(&facts, &["key", "text"]), ["staging The staging database is called o'rion."]);
}

#[test]
fn a_projects_fact_is_taken_out_of_its_own_conversations_only() {
    let mut scratch = Scratch::new();
    let sentence = "Remember that the staging database is called orion.";
    scratch.prompt(sentence);
    scratch.cwd = scratch.home.join("other");
    fs::create_dir_all(scratch.cwd.join(".git")).unwrap();
    scratch.prompt(sentence);
    scratch.ok(&["memory", "forget", "staging-database"]);
    assert_eq!(scratch.json(&["search", "orion", "--here"]), json!([]));
    scratch.cwd = scratch.project.clone();
    assert_eq!(
        fields(&scratch.json(&["search", "orion", "--here"]), &["kind"]),
        ["memory", "correction", "conversation"]
    );
}

#[test]
fn a_correction_beside_a_forgotten_fact_still_counts_once() {
    let scratch = Scratch::new();
    scratch.ok(&["memory", "add", "The staging database is called orion."]);
    scratch.shell("make deploy");
    scratch.prompt("No, that is wrong, I told you not to deploy. The staging database is called orion.");
    scratch.ok(&["memory", "forget", "staging-database"]);
    scratch.prompt("Go on.");
    let corrections = fields(&scratch.json(&["correction", "list"]), &["recurrence", "quote"]);
    assert_eq!(corrections, ["1 No, that is wrong, I told you not to deploy. [forgotten]"]);
}

#[test]
fn a_pruned_conversation_is_gone() {
    let mut scratch = without_the_learner();
    scratch.ok(&["teach", "Use pnpm, not npm."]);
    scratch.prompt("Look into the aldebaran outage.");
    scratch.shell("npm run aldebaran");
    scratch.failing_shell("make aldebaran", "no rule for aldebaran");
    let old_files = scratch.stored_files();
    scratch.session = "second".into();
    scratch.prompt("Add lodash.");
    index_and_copy(&scratch, "aldebaran");

    let long_ago = SystemTime::now() - Duration::from_secs(8 * 24 * 3600);
    old_files.iter().for_each(|file| File::options().write(true).open(file).unwrap().set_modified(long_ago).unwrap());
    for database in ["history.db", "updates/0.1.0/history.db"] {
        let db = rusqlite::Connection::open(scratch.home.join(".twiceshy").join(database)).unwrap();
        db.execute("UPDATE sessions SET ended = 1 WHERE name = 'first'", []).unwrap();
    }
    scratch.ok(&["housekeeping", "--prune"]);
    assert_eq!(holding(&scratch, "aldebaran"), [""; 0]);
    assert!(scratch.ok(&["search", "lodash"]).contains("Add lodash."));
}
