//! Projects that have lost their checkout or have a twin: how they are offered, merged and separated.

use std::fs;

use serde_json::json;

use crate::projects::{REMOTE, taught};
use crate::scratch::{Scratch, fields};
use crate::system::slashed;

/// Leaves the home as one in which projects are known by their paths alone.
const FORGET_CHECKOUTS: &str = "rm -r home/.twiceshy/checkouts.json home/.twiceshy/checkout-links";

fn first_id(scratch: &Scratch) -> String {
    fields(&scratch.json(&["project", "list"]), &["id"]).remove(0)
}

/// What the user can see of the project.
fn belongings(scratch: &Scratch) -> Vec<String> {
    let corrections = fields(&scratch.json(&["correction", "list", "--here"]), &["quote", "rule"]);
    let facts = fields(&scratch.json(&["memory", "list"]), &["key", "text"]);
    let mut all = [scratch.rules(), facts, corrections, fields(&scratch.json(&["flow", "list"]), &["id"])].concat();
    all.sort();
    all
}

/// Two clones that are two projects, `app` with the returned id and `two`. Ids, keys and a conversation clash.
fn twins() -> (Scratch, String) {
    let mut scratch = taught(Some(REMOTE));
    let id = first_id(&scratch);
    let fill = |scratch: &Scratch, program: &str, database: &str| {
        let folder = scratch.json(&["rule", "show", "no-npm"])["file"].as_str().unwrap().replace("no-npm", "tool");
        scratch.write(folder, format!("---\naction: block\nmatch:\n  - command: {program}\n---\nNot {program}.\n"));
        scratch.ok(&["memory", "add", "--key", "Database", &format!("The database is {database}.")]);
        scratch.ok(&["memory", "add", "--key", "Port", "The port is 8080."]);
    };
    fill(&scratch, "yarn", "orion");
    scratch.prompt("No, never force push.");
    scratch.ok(&["flow", "start", "Add a flag", "--executor", "dry-run"]);
    scratch.arrange("git clone -q app two; git -C two remote remove origin").enter("two");
    scratch.ok(&["teach", "Use pnpm, not npm."]);
    fill(&scratch, "bun", "vega");
    scratch.prompt("No, never use sudo.");
    scratch.git(&["remote", "add", "origin", REMOTE]);
    (scratch, id)
}

#[test]
fn an_orphan_is_offered_once_and_attached() {
    let mut scratch = taught(None);
    scratch.ok(&["memory", "add", "The staging database is called orion."]);
    let id = first_id(&scratch);
    assert!(!scratch.arrange(&format!("{FORGET_CHECKOUTS}; mv app app2")).stops_npm_in("app2"));

    let command = format!("twiceshy project merge {id}");
    let notice = scratch.start("startup").notice().to_owned();
    assert!(notice.contains("1 rule and 1 fact are filed under") && notice.contains(&command), "{notice}");
    assert_eq!(scratch.start("startup").notice(), "");
    assert!(scratch.run(&["doctor"]).stdout.contains(&command));

    let before = scratch.home_state();
    assert!(scratch.ok(&["project", "merge", "../app", "--dry-run"]).contains("1 rule, 1 fact"));
    assert!(scratch.fails(&["project", "merge", &id]).contains("--yes"));
    assert!(scratch.fails(&["project", "merge", "nothing", "--yes"]).contains("no other project"));
    assert!(scratch.fails(&["project", "merge", ".", "--yes"]).contains("no other project"));
    let is_kept = |state: &(std::path::PathBuf, Vec<u8>)| !state.0.to_string_lossy().contains("history.db-");
    assert!(scratch.home_state().into_iter().filter(is_kept).eq(before.into_iter().filter(is_kept)));

    scratch.ok(&["project", "merge", &id, "--yes"]);
    assert!(scratch.stops_npm_in("app2"));
    assert_eq!(scratch.facts(), ["The staging database is called orion."]);
    assert!(!scratch.run(&["doctor"]).stdout.contains(&command));
    assert!(scratch.fails(&["project", "merge", &id, "--yes"]).contains("already"));
    scratch.ok(&["rule", "revert", "no-npm"]);
    assert!(!scratch.stops_npm_in("app2"), "the rule's journal has come along");
}

#[test]
fn an_orphan_of_another_name_is_known_by_its_files_and_a_strangers_is_only_listed() {
    let mut scratch = taught(None);
    for file in ["src/cart.js", "src/till.js", "main.js"] {
        scratch.agent_writes(file, "x");
        scratch.write(file, "x");
    }
    scratch.arrange(&format!("{FORGET_CHECKOUTS}; mv app shop; git init -q blog"));
    assert_eq!(scratch.enter("blog").start("startup").notice(), "");
    assert!(scratch.run(&["doctor"]).stdout.contains("which is gone. If it has moved"));
    assert!(scratch.enter("shop").start("startup").notice().contains("had files of this project"));
    scratch.ok(&["project", "merge", "../app", "--decline"]);
    assert!(!scratch.run(&["doctor"]).stdout.contains("had files of this project"));
}

#[test]
fn an_orphan_that_left_no_clue_is_offered_in_a_repository_that_is_old_enough() {
    for script in ["mv app shop", "cp -R app shop; rm -rf app"] {
        let mut scratch = taught(None);
        let command = format!("twiceshy project merge {}", first_id(&scratch));
        scratch.arrange(&format!("{FORGET_CHECKOUTS}; {script}")).enter("shop");
        let is_offered = |scratch: &Scratch| {
            [&["rule", "list"][..], &["init", "--agent", "claude-code", "--yes"], &["doctor"]].map(|arguments| {
                let output = scratch.run(arguments);
                (output.stdout + &output.stderr).contains(&format!("{command}`; if not"))
            })
        };
        assert_eq!(is_offered(&scratch), [true; 3], "{script}");
        assert!(scratch.start("startup").notice().contains(&command), "{script}");
        scratch.ok(&["project", "merge", "../app", "--decline"]);
        assert_eq!(is_offered(&scratch), [false; 3]);
    }
}

#[test]
fn a_merge_loses_nothing_that_clashes_and_is_undone() {
    let (mut scratch, id) = twins();
    assert!(scratch.start("startup").notice().contains("another clone of this repository"));
    let before = ["app", "two"].map(|name| belongings(scratch.enter(name)));
    let conversations = |scratch: &Scratch| scratch.json(&["stats"])["sessions"].as_array().unwrap().len();
    let count = conversations(&scratch);

    let merged = scratch.json(&["project", "merge", &id, "--yes"]);
    assert_eq!(merged["renamed_rules"], json!({ "tool": "tool-2" }));
    for name in ["app", "two"] {
        scratch.enter(name);
        assert!(["yarn", "bun x", "npm i"].iter().all(|command| scratch.shell(command).decision() == "deny"));
        assert_eq!(scratch.facts(), ["The database is vega.", "The port is 8080.", "The database is orion."]);
        assert_eq!(scratch.json(&["flow", "list"]).as_array().unwrap().len(), 1);
    }
    let all = belongings(&scratch);
    assert!(before.concat().iter().filter(|own| own.starts_with("No,")).all(|own| all.contains(own)), "{all:?}");
    assert_eq!(conversations(&scratch), count);

    scratch.ok(&["project", "merge", &id, "--undo", "--yes"]);
    assert_eq!(["app", "two"].map(|name| belongings(scratch.enter(name))), before);
    assert_eq!(conversations(&scratch), count);
}

#[test]
fn a_merge_that_is_cut_short_is_finished_or_taken_back() {
    let (mut whole, id) = twins();
    whole.ok(&["project", "merge", &id, "--yes"]);
    let without_run = |all: Vec<String>| all.into_iter().filter(|own| !own.starts_with("add-a")).collect::<Vec<_>>();
    let expected = without_run(belongings(whole.enter("app")));
    for ending in [&["doctor", "--fix"][..], &["project", "merge", "../app", "--yes"], &["--undo"]] {
        let (mut scratch, id) = twins();
        let before = ["app", "two"].map(|name| belongings(scratch.enter(name)));
        // A file in the place of the runs' folder stops the merge when the rules and the history have moved.
        let rule = scratch.json(&["rule", "show", "tool"])["file"].as_str().unwrap().to_owned();
        let obstacle = scratch.write(slashed(&rule).replace("rules/tool.md", "flow"), "");
        scratch.fails(&["project", "merge", &id, "--yes"]);
        fs::remove_file(obstacle).unwrap();
        assert!(scratch.run(&["doctor"]).stdout.contains("was cut short"));
        if ending == ["--undo"] {
            scratch.ok(&["project", "merge", &id, "--undo", "--yes"]);
            assert_eq!(["app", "two"].map(|name| belongings(scratch.enter(name))), before);
        } else {
            scratch.run(ending);
            assert_eq!(without_run(belongings(&scratch)), expected, "{ending:?}");
            assert_eq!(scratch.json(&["flow", "list"]).as_array().unwrap().len(), 1);
        }
    }
}

#[test]
fn conversations_that_were_learnt_in_a_second_clone_join_its_project() {
    let mut scratch = taught(Some(REMOTE));
    scratch.arrange("git clone -q app two; git -C two remote remove origin").enter("two");
    scratch.prompt("No, never use sudo.");
    let quotes = |scratch: &Scratch| fields(&scratch.json(&["correction", "list", "--here"]), &["quote"]);
    assert_eq!(quotes(&scratch), ["No, never use sudo."]);
    // The clone is left with rows in the history, and no folder.
    scratch
        .arrange(&format!("{FORGET_CHECKOUTS} home/.twiceshy/projects/two-*; git -C two remote add origin {REMOTE}"));
    twiceshy_store::Home { folder: scratch.home.join(".twiceshy"), user: None }.identify_projects().unwrap();
    assert!(quotes(scratch.enter("app")).contains(&"No, never use sudo.".to_owned()));
}

#[test]
fn a_merged_conversation_that_goes_on_repeats_nothing() {
    let (scratch, id) = twins();
    scratch.ok(&["project", "merge", &id, "--yes"]);
    let db = rusqlite::Connection::open(scratch.home.join(".twiceshy/history.db")).unwrap();
    let sightings = || db.query_row("SELECT count(*) FROM sightings", [], |row| row.get::<_, u32>(0)).unwrap();
    scratch.ok(&["stats"]);
    let before = sightings();
    db.execute("UPDATE sessions SET revision = revision + 1", []).unwrap();
    scratch.ok(&["stats"]);
    assert_eq!(sightings(), before);
}

#[test]
fn a_checkout_that_was_wrongly_joined_is_separated_and_joined_again() {
    let mut scratch = taught(Some(REMOTE));
    let id = first_id(&scratch);
    assert!(scratch.arrange("cp -R app two").stops_npm_in("two"));
    for command in ["twiceshy project separate --yes", "twiceshy project merge other --undo --yes"] {
        assert_ne!(scratch.shell(command).decision(), "pass", "only the user may run {command}");
    }
    scratch.ok(&["project", "separate", "--yes"]);
    assert_eq!(scratch.start("startup").notice(), "");
    assert!(!scratch.arrange("mv two three; git -C three config core.abbrev 9").stops_npm_in("three"));
    assert!(scratch.stops_npm_in("app") && scratch.arrange("cp -R app four").stops_npm_in("four"));
    scratch.enter("three").ok(&["project", "merge", &id, "--yes"]);
    assert!(["app", "three", "four"].iter().all(|name| scratch.stops_npm_in(name)));
}
