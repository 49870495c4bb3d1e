//! A clone of a template that becomes a project of its own takes along what was taught in it.

use crate::projects::{REMOTE, taught};
use crate::scratch::{Scratch, fields};

const NEW_REMOTE: &str = "git -C shop remote set-url origin host:acme/shop";

/// The template `app`, and its clone `shop`. Each has lessons of its own, and one was taught in both.
fn template_and_clone() -> Scratch {
    let mut scratch = taught(Some(REMOTE));
    scratch.ok(&["teach", "Never use sudo."]);
    scratch.ok(&["memory", "add", "--key", "database", "The database is orion."]);
    scratch.arrange(&format!("git clone -q app fresh; git -C fresh remote set-url origin {REMOTE}")).enter("fresh");
    scratch.ok(&["teach", "Never use terraform, it cost me my last job."]);
    scratch.ok(&["teach", "Never use sudo."]);
    scratch.ok(&["memory", "add", "--key", "database", "The database is vega."]);
    scratch.prompt("No, never force push.");
    scratch.ok(&["stats"]);
    scratch.arrange("mv fresh shop").enter("app").ok(&["teach", "Never use docker."]);
    scratch.enter("shop").shell("ls");
    scratch
}

#[track_caller]
fn assert_apart(scratch: &mut Scratch) {
    let holdings = |scratch: &Scratch| {
        let mut ids = fields(&scratch.json(&["rule", "list"]), &["id"]);
        ids.sort();
        let quotes = fields(&scratch.json(&["correction", "list", "--here"]), &["quote"]);
        (ids.join(" "), scratch.facts().join(" "), quotes.contains(&"No, never force push.".to_owned()))
    };
    let template = ("no-docker no-npm no-sudo".into(), "The database is orion.".into(), false);
    assert_eq!(holdings(scratch.enter("app")), template);
    let clone = ("no-force-push no-sudo no-terraform".into(), "The database is vega.".into(), true);
    assert_eq!(holdings(scratch.enter("shop")), clone);
}

#[test]
fn lessons_follow_a_new_remote_from_the_very_next_call() {
    let mut scratch = template_and_clone();
    let answer = scratch.arrange(NEW_REMOTE).shell("terraform apply");
    assert_eq!(answer.decision(), "deny");
    assert!(format!("{}{}", answer.notice(), scratch.start("startup").notice()).contains("3 rules and 1 fact"));
    assert_apart(&mut scratch);
    scratch.ok(&["rule", "revert", "no-terraform"]);
    assert_eq!(scratch.shell("terraform apply").decision(), "pass", "the rule's journal has come along");
}

#[test]
fn they_follow_whichever_checkout_is_used_first_and_however_it_leaves() {
    for script in [NEW_REMOTE, "git -C shop remote remove origin", "rm -rf shop/.git; git init -q shop"] {
        assert_apart(template_and_clone().arrange(script));
    }
    let mut scratch = template_and_clone();
    assert!(scratch.arrange(NEW_REMOTE).rules().contains(&"no-terraform block".to_owned()));

    let mut scratch = template_and_clone();
    assert!(scratch.ok(&["project", "separate", "--dry-run"]).contains("3 rules and 1 fact"));
    scratch.ok(&["project", "separate", "--yes"]);
    assert_apart(&mut scratch);
}

#[test]
fn a_split_does_not_wait_for_the_learner_and_is_ended_later() {
    let mut scratch = template_and_clone();
    let learner = twiceshy_store::files::lock(&scratch.home.join(".twiceshy/worker.lock")).unwrap();
    assert_eq!(scratch.arrange(NEW_REMOTE).shell("terraform apply").decision(), "deny");
    drop(learner);
    assert_apart(&mut scratch);
}

#[test]
fn a_rule_of_the_template_that_the_clone_replaced_holds_again() {
    let mut scratch = taught(Some(REMOTE));
    scratch.arrange("cp -R app shop").enter("shop").ok(&["teach", "Use npm, not pnpm."]);
    assert!(!scratch.stops_npm_in("app"));
    assert!(!scratch.arrange(NEW_REMOTE).stops_npm_in("shop") && scratch.shell("pnpm install").decision() == "deny");
    assert!(scratch.stops_npm_in("app") && scratch.shell("pnpm install").decision() == "pass");
}
