//! What becomes of adopted rules when their lines move, change or cannot be read.

use serde_json::{Value, json};

use crate::adopt::{SLEEP, TERRAFORM, adopted, answer, asked, ban, job, no_destroy, no_sleep};
use crate::scratch::{Scratch, eventually};

const REWORDED: &str = "Keep terraform's destroy far away from this project, whatever happens";

fn named((words, mut entry): (&'static str, Value), id: &str) -> (&'static str, Value) {
    entry["id"] = id.into();
    (words, entry)
}

fn with_two_rules() -> Scratch {
    let scratch = adopted(&format!("- {TERRAFORM}\n- {SLEEP}\n"));
    answer(&scratch, &[named(no_destroy(), "no-destroy"), named(no_sleep(), "no-sleep")]);
    scratch
}

fn rule(scratch: &Scratch, id: &str) -> Value {
    scratch.json(&["rule", "list"]).as_array().unwrap().iter().find(|rule| rule["id"] == id).unwrap().clone()
}

fn reword(scratch: &Scratch) -> String {
    scratch.write("CLAUDE.md", format!("- {REWORDED}\n- {SLEEP}\n"));
    scratch.ok(&["adopt", "--yes"])
}

/// Makes it a block with a note, as in an editor. Returns the file.
fn edit_by_hand(scratch: &Scratch, id: &str) -> String {
    let file = rule(scratch, id)["file"].as_str().unwrap().to_owned();
    scratch.write(&file, scratch.read(&file).replace("action: warn", "action: block") + "\nIt cost us a weekend.\n");
    file
}

#[test]
fn a_line_that_moves_to_another_file_keeps_its_rules() {
    for (left, arguments) in [("@AGENTS.md\n", &["adopt", "--yes"][..]), ("", &["adopt", "CLAUDE.md", "--yes"])] {
        let scratch = with_two_rules();
        scratch.write("AGENTS.md", scratch.read("CLAUDE.md"));
        scratch.write("CLAUDE.md", left);
        assert_eq!(scratch.json(arguments)["outdated"], json!([]));
        assert_eq!(rule(&scratch, "no-destroy")["source"]["file"], "AGENTS.md");
        assert_eq!((scratch.json(&["adopt", "--yes"])["jobs"].clone(), scratch.rules().len()), (json!(0), 2));
    }
}

#[test]
fn a_line_that_moves_to_another_scope_is_asked_again() {
    let scratch = with_two_rules();
    scratch.write("api/AGENTS.md", format!("- {TERRAFORM}\n"));
    scratch.write("CLAUDE.md", format!("- {SLEEP}\n"));
    scratch.commit();
    scratch.ok(&["adopt", "--yes"]);
    answer(&scratch, &[no_destroy()]);
    assert_eq!(scratch.shell("terraform destroy").decision(), "pass");
    assert_eq!(scratch.shell("cd api && terraform destroy").decision(), "deny");
}

#[test]
fn a_file_that_cannot_be_read_keeps_its_rules_and_its_answers() {
    let (scratch, text) = (Scratch::new(), format!("- {TERRAFORM}\n"));
    scratch.write("CLAUDE.md", "@docs/a.md\n");
    scratch.write("docs/a.md", &text);
    scratch.ok(&["adopt", "--yes"]);
    answer(&scratch, &[no_destroy()]);
    scratch.write("docs/a.md", [text.as_bytes(), b"caf\xe9\n"].concat());
    assert!(scratch.ok(&["adopt", "--yes"]).contains("Left out"));
    scratch.write("docs/a.md", &text);
    assert_eq!((scratch.json(&["adopt", "--yes"])["jobs"].clone(), scratch.rules().len()), (json!(0), 1));
}

#[test]
fn a_reworded_line_keeps_its_rule_until_its_job_is_settled() {
    let scratch = with_two_rules();
    assert!(reword(&scratch).contains("stays until"));
    scratch.ok(&["adopt", "--yes"]);
    assert_eq!(scratch.rules().len(), 2);
    let result = answer(&scratch, &[named(("terraform", ban("terraform apply -destroy", "ls")), "no-teardown")]);
    assert!(result["result"].as_str().unwrap().contains("Undo: twiceshy rule revert no-destroy"), "{result}");
    assert_eq!(scratch.rules(), ["no-sleep warn", "no-teardown warn"]);
    scratch.ok(&["rule", "revert", "no-destroy"]);
    scratch.ok(&["adopt", "--yes"]);
    assert_eq!(scratch.rules(), ["no-destroy warn", "no-sleep warn", "no-teardown warn"]);
}

#[test]
fn a_hand_edit_is_carried_over_to_the_new_wording() {
    let scratch = with_two_rules();
    let file = edit_by_hand(&scratch, "no-destroy");
    reword(&scratch);
    answer(&scratch, &[no_destroy()]);
    assert_eq!(scratch.rules(), ["no-destroy block", "no-sleep warn"]);
    let rule = rule(&scratch, "no-destroy");
    assert_eq!((&rule["text"], &rule["source"]["line"]), (&json!(REWORDED), &json!(REWORDED)));
    assert!(scratch.read(file).contains("weekend"));
}

#[test]
fn an_edited_rule_outlives_its_line() {
    let scratch = with_two_rules();
    edit_by_hand(&scratch, "no-destroy");
    scratch.write("CLAUDE.md", "");
    assert!(scratch.ok(&["adopt", "--yes"]).contains("twiceshy rule disable no-destroy"));
    assert_eq!(scratch.rules(), ["no-destroy block"]);
    assert_eq!(scratch.json(&["adopt", "--yes"])["outdated"], json!([]));
}

#[test]
fn each_removal_is_undone_alone() {
    let scratch = adopted("- Never use npm.\n- Never use sudo.\n- We like cats\n");
    scratch.write("CLAUDE.md", "- Never use curl.\n- We like cats\n");
    assert!(scratch.ok(&["adopt", "--yes"]).contains("Undo: twiceshy rule revert no-npm"));
    scratch.ok(&["rule", "revert", "no-npm"]);
    assert_eq!(scratch.rules(), ["no-curl block", "no-npm block"]);
}

#[test]
fn a_job_that_opened_by_itself_removes_no_rule() {
    let scratch = with_two_rules();
    scratch.write("CLAUDE.md", format!("- {REWORDED}\n- {SLEEP}\n"));
    scratch.prompt("Carry on.");
    scratch.stop("Done.");
    eventually(|| asked(&scratch).contains("far away"));
    answer(&scratch, &[]);
    assert_eq!((job(&scratch), scratch.rules().len()), (Value::Null, 2));
}
