//! What comes of advice, and what a repeat changes.

use serde_json::{Value, json};

use crate::scratch::{Scratch, fields};

const CARDS: &str = "Keep cards consistent with their siblings.";

fn write_rule(scratch: &Scratch, id: &str, front_matter: &str, text: &str) {
    scratch.advice(id, &format!("---\n{front_matter}\n---\n{text}\n"));
}

/// Heard, flagged, mended, repeated although heard, and repeated unheard.
fn record(scratch: &Scratch, id: &str) -> String {
    let names = ["heard", "flagged", "mended", "repeated_heard", "repeated_unheard"];
    fields(&json!([scratch.json(&["rule", "show", id])["advice"]]), &names).concat()
}

fn say_again(scratch: &Scratch, words: &str, id: &str) {
    scratch.prompt(words);
    scratch.tool("correction_capture", json!({ "quote": words, "lesson": words, "repeats": id })).unwrap();
}

fn history(scratch: &Scratch, id: &str) -> String {
    fields(&scratch.json(&["rule", "history", id]), &["why"]).join("; ")
}

fn times_said(scratch: &Scratch) -> String {
    let files = scratch.stored_files().into_iter().filter(|file| file.ends_with("repeats.json"));
    files.map(|file| std::fs::read_to_string(file).unwrap()).collect()
}

fn job_for_a_check(scratch: &Scratch) -> Value {
    let ids = fields(&scratch.json(&["job", "list"]), &["id"]);
    let mut jobs = ids.iter().map(|id| scratch.json(&["job", "next", id]));
    jobs.find(|job| job["input"]["times_said"].is_array()).unwrap()
}

#[test]
fn a_pause_and_a_review_are_no_stops_and_may_lead_to_mending() {
    let mut scratch = Scratch::new();
    write_rule(&scratch, "why", "before: commit", "Say why in a commit message.");
    write_rule(&scratch, "cards", "paths: [cards/]", CARDS);
    write_rule(&scratch, "styles", "paths: ['*.css']", "Use the theme's colours.");
    write_rule(&scratch, "plan", "before: terraform apply", "Read the plan first.");
    scratch.prompt("Commit that");
    assert_eq!(scratch.shell("git commit -m fix").decision(), "deny");
    scratch.agent_writes("WHY.txt", "It crashed.");
    scratch.shell("git commit -m fix");
    scratch.session = "second".into();
    scratch.prompt("Add a tile");
    scratch.agent_writes("cards/a.tsx", "a");
    scratch.agent_writes("a.css", "a");
    assert!(scratch.stop("Done.").reason().contains(CARDS));
    scratch.agent_writes("cards/a.tsx", "b");
    assert_eq!(["why", "cards", "styles"].map(|id| record(&scratch, id)), ["1 0 1 0 0", "2 0 1 0 0", "2 0 0 0 0"]);

    let stats = scratch.json(&["stats"]);
    assert_eq!((&stats["repeats"]["stopped"], &stats["repeats"]["precision"]), (&json!(0), &Value::Null));
    assert_eq!(fields(&stats["sessions"], &["score"]), ["100", "100"]);
    assert!(scratch.ok(&["stats", "advice"]).contains("why: 1 heard, 1 mended"));
    let audit = scratch.ok(&["audit"]);
    assert!(audit.contains("Advice that never came up: 1 rule") && audit.contains("plan ("), "{audit}");
}

#[test]
fn repeats_make_the_teams_advice_firmer_step_by_step_and_leave_its_file_alone() {
    let mut scratch = Scratch::new();
    scratch.advice("why", "Say why in a commit message.");
    let repeat_in = |scratch: &mut Scratch, session: &str, words: &str| {
        scratch.session = session.into();
        scratch.prompt("Ship it");
        let first_try = scratch.shell("git commit -m fix").decision().to_owned();
        scratch.shell("git commit -m fix");
        say_again(scratch, words, "why");
        first_try
    };
    assert_eq!(repeat_in(&mut scratch, "a", "No, give the reason for the change"), "pass");
    assert_eq!(times_said(&scratch), r#"{"why":2}"#);
    assert!(scratch.prompt("Go on").notice().contains("Rule why is said before a commit now"));
    assert_eq!(repeat_in(&mut scratch, "b", "No, explain the motive there"), "deny");
    repeat_in(&mut scratch, "c", "No, I told you to state what it is for");
    let steps = history(&scratch, "why");
    let places = ["before a commit", "before the end of a turn", "self-review"].map(|step| steps.find(step).unwrap());
    assert!(places.is_sorted() && steps.matches("; ").count() == 2, "{steps}");
    assert_eq!(record(&scratch, "why"), "2 0 0 2 1");
    assert_eq!(scratch.read(".twiceshy/rules/why.md"), "Say why in a commit message.");
    assert_eq!(scratch.rules().len(), 1);

    (0..3).for_each(|_| drop(scratch.ok(&["rule", "revert", "why"])));
    scratch.ok(&["stats"]);
    scratch.session = "d".into();
    assert_eq!(scratch.shell("git commit -m fix").decision(), "pass");
    scratch.ok(&["stats"]);
    assert!(history(&scratch, "why").ends_with("undid: said before a commit now: you had to say it again"));
}

#[test]
fn the_grammar_notices_a_repeat_of_global_advice_and_the_second_brings_a_review() {
    let mut scratch = Scratch::new();
    let words = "Always keep your functions small.";
    scratch.write(scratch.home.join(".twiceshy/rules/small.md"), words);
    for (session, times) in [("a", r#"{"small":2}"#), ("b", r#"{"small":3}"#)] {
        scratch.session = session.into();
        scratch.prompt("Add a parser");
        (0..2).for_each(|_| drop(scratch.agent_writes("a.rs", "a")));
        scratch.prompt(words);
        assert_eq!(times_said(&scratch), times);
        scratch.ok(&["stats"]);
        assert_eq!(times_said(&scratch), times);
    }
    assert_eq!(scratch.json(&["stats"])["repeats"]["missed"], 2);
    scratch.session = "c".into();
    scratch.prompt("Add a printer");
    assert!(scratch.agent_writes("b.rs", "b").reason().contains(words));
    scratch.agent_writes("b.rs", "b");
    assert!(scratch.stop("Done.").reason().contains(words));
}

#[test]
fn a_repeat_in_other_words_leaves_no_twin_and_has_to_name_a_real_rule() {
    let scratch = Scratch::new();
    scratch.advice("cards", CARDS);
    scratch.prompt("Add a tile");
    scratch.agent_writes("a.tsx", "a");
    let words = "Always make new tiles look like the other ones.";
    say_again(&scratch, words, CARDS);
    assert_eq!(fields(&scratch.json(&["rule", "list"]), &["id"]), ["cards"]);
    assert_eq!(record(&scratch, "cards"), "0 0 0 0 1");
    let refused = scratch.tool("correction_capture", json!({ "quote": words, "lesson": words, "repeats": "nothing" }));
    assert!(format!("{refused:?}").contains("no rule in force is called `nothing`"), "{refused:?}");
}

#[test]
fn a_proved_check_replaces_repeated_advice_and_is_only_proposed_for_the_teams() {
    let text = "Keep terraform destroy away from this project, whatever happens.";
    for is_teams in [false, true] {
        let scratch = Scratch::new();
        if is_teams {
            scratch.advice("careful", text);
        } else {
            scratch.ok(&["correction", "add", text, "--id", "careful"]);
        }
        scratch.prompt("Tidy up the stack");
        scratch.shell("terraform destroy -auto-approve");
        say_again(&scratch, "No, that took everything down", "careful");
        let job = job_for_a_check(&scratch);
        assert!(job["input"]["times_said"].to_string().contains("destroy -auto-approve"), "{job}");
        let examples = json!({ "stop": ["terraform destroy"], "pass": ["terraform plan"] });
        let answer = json!({ "lesson": text, "match": [{ "command": "terraform destroy" }], "examples": examples });
        let answered = scratch.tool("job_answer", json!({ "id": job["id"], "answer": answer })).unwrap();
        assert_eq!(answered["done"], true, "{answered}");
        if is_teams {
            scratch.ok(&["review", "--accept", &answered["proposal"].to_string()]);
        }
        let rules = fields(&scratch.json(&["rule", "list"]), &["scope", "action"]);
        assert_eq!(rules, if is_teams { &["private block", "team suggest"][..] } else { &["private warn"] });
    }
}

#[test]
fn rules_that_say_the_same_give_one_line_of_a_denial() {
    let scratch = Scratch::new();
    for id in ["a", "b"] {
        scratch.team_rule(id, "action: block\nmatch: [{ command: npm }]");
    }
    let answer = scratch.shell("npm ci");
    assert_eq!(answer.reason().matches("runs `npm`").count(), 1, "{}", answer.reason());
    assert!(answer.reason().contains("Likewise: b."));
}
