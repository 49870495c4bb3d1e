use serde_json::json;

use super::{between, dashboard};
use crate::scratch::Scratch;

const WRONG: &str = "The staging database is called zanzibar.";

fn told(scratch: &Scratch) -> String {
    scratch.start("startup").context().to_owned()
}

#[test]
fn a_wrong_fact_is_forgotten_on_the_disk_and_can_still_be_had_back() {
    let scratch = Scratch::new();
    scratch.prompt(&format!("Remember that {}", WRONG.to_lowercase()));
    let site = dashboard(&scratch);
    let page = site.open("memory").press("forget");
    assert!(page.notice().contains("Forgotten") && page.notice().contains("zanzibar"));
    assert!(!scratch.stored_text().contains("zanzibar") && !told(&scratch).contains("zanzibar"));
    site.open("memory").lacks("zanzibar");
    page.undo().says("It is back");
    assert!(told(&scratch).contains("zanzibar"));
    assert_eq!(page.undo().says("undone already").status, 409);
}

#[test]
fn a_fact_is_added_edited_and_restored_and_each_step_is_undone() {
    let scratch = Scratch::new();
    let site = dashboard(&scratch);
    site.open("memory").write("add", " ").says("The fact is empty");
    let long = "word ".repeat(500);
    site.open("memory").write("add", &long).says("at most 2000 bytes").says(&long);
    site.open("memory").write("add", WRONG).says("Remembered (private, in app)").undo();
    assert!(!told(&scratch).contains("zanzibar"));

    let page = site.open("memory").write("add", WRONG);
    let edited = page.write("save", "The staging database is called orion.");
    assert!(told(&scratch).contains("orion") && !told(&scratch).contains("zanzibar"));
    let restored = edited.says("replaced").press("restore");
    assert!(told(&scratch).contains("zanzibar") && !told(&scratch).contains("orion"));
    restored.undo();
    assert!(told(&scratch).contains("orion"));
    edited.undo();
    assert!(told(&scratch).contains("zanzibar"));
}

#[test]
fn an_edit_of_a_fact_that_changed_meanwhile_shows_both_and_can_be_sent_again() {
    let scratch = Scratch::new();
    scratch.ok(&["memory", "add", WRONG]);
    let site = dashboard(&scratch);
    let [one, other] = [(); 2].map(|()| site.open("memory"));
    one.write("save", "The staging database is called orion.");
    assert_eq!(other.press("forget").status, 409);
    let refused = other.write("save", "The staging database is called vega.");
    refused.says("called orion").says("called vega").press("save");
    assert!(told(&scratch).contains("vega"));
}

#[test]
fn a_fact_is_shared_and_taken_back() {
    let scratch = Scratch::new();
    scratch.ok(&["memory", "add", WRONG]);
    let (site, folder) = (dashboard(&scratch), scratch.project.join(".twiceshy/memory"));
    let preview = site.open("memory").click("share-fact");
    preview.write("share", "# staging\nSee /home/kim/notes.").says("must not go into a repository");
    preview.press("share").says("the team's, in app").undo().says("private, in app");
    assert!(!folder.exists() && told(&scratch).contains("zanzibar"));

    let taken = site.open("memory").click("share-fact").press("share").press("unshare");
    assert!(!folder.exists());
    taken.undo().says("the team's, in app").lacks("private, in app ·");
    assert_eq!(folder.read_dir().unwrap().count(), 1);
}

#[test]
fn the_page_counts_and_marks_what_the_hook_really_sends() {
    let scratch = Scratch::teaching(&["Use pnpm, not npm.", "Always keep your summaries short."]);
    scratch.write("CLAUDE.md", "The agent reads this by itself. ".repeat(200));
    let fact =
        |number| format!("# Host {number}\nHost number {number} stands in rack {number}. {}\n", "It hums. ".repeat(20));
    let expired = "# Freeze\n<!-- type: project, date: 2020-01-01 -->\nMerges are frozen.\n";
    scratch.write("../home/.twiceshy/memory.md", (0..90).map(fact).collect::<String>() + expired);
    let context = told(&scratch);
    let sent = &context[context.find("The user's instructions and memory").unwrap()..];
    let site = dashboard(&scratch);

    let page = site.open("memory");
    let tokens: usize = between(&page.text(), "Claude Code about ", " tokens").parse().unwrap();
    // The mark with which the hook's text starts makes up the difference.
    assert!(tokens.abs_diff(twiceshy_core::text::tokens(sent)) < 6, "{tokens}");
    let left_out = 90 - sent.matches("Host number").count();
    page.says(&format!("{left_out} facts do not fit")).says("Not sent: the agent has it already");
    assert_eq!(page.html.matches("value=\"forget\"").count(), 20);
    site.open("memory?state=no+room&q=rack+89.").says("Host number 89");
    site.open("memory?state=sent&q=rack+89.").says("Nothing fits that");

    site.open("memory?state=expired").says("Merges are frozen").press("renew").says("Nothing fits that");
    assert_eq!(scratch.json(&["memory", "list"]).as_array().map(|all| json!(all.len())), Some(json!(91)));
}
