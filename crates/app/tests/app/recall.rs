//! What a prompt brings up, by words alone.

use serde_json::{Value, json};
use twiceshy_core::event::EventKind;
use twiceshy_core::rule::Scope;
use twiceshy_learn::jobs::JobKind;

use crate::scratch::Scratch;

fn with_advice() -> Scratch {
    let scratch = Scratch::new();
    scratch.advice("migrations", "When writing a migration, keep it reversible.");
    scratch.advice("money", "支付金额一律用整数分保存。");
    scratch.advice("codex", "---\nagents: [codex]\n---\nNumber each migration by date.");
    scratch
}

#[test]
fn what_fits_is_shown_once_until_compaction_and_nothing_else_is() {
    let scratch = with_advice();
    assert_eq!(scratch.prompt("fix the typo in the heading").context(), "");
    let first = scratch.prompt("add a migration for invoices");
    assert!(first.context().contains("reversible") && !first.context().contains("by date"), "{first:?}");
    assert_eq!(scratch.prompt("one more migration please").context(), "");
    scratch.event(EventKind::Compact);
    assert!(scratch.prompt("写一个迁移").context().contains("reversible"));
    assert!(scratch.prompt("show the payment amount").context().contains("整数分"));
}

#[test]
fn at_most_three_are_shown_and_none_that_the_start_has_told() {
    let mut scratch = Scratch::new();
    (0..6).for_each(|n| scratch.advice(&format!("r{n}"), &format!("Kafka consumers need habit{n}.")));
    assert_eq!(scratch.prompt(&"kafka consumer ".repeat(70_000)).context().matches("habit").count(), 3);
    scratch.session = "second".into();
    scratch.start();
    assert_eq!(scratch.prompt("add a kafka consumer").context(), "");
}

#[test]
fn a_job_gives_stored_advice_its_situations_and_leaves_the_teams_file_alone() {
    let scratch = Scratch::new();
    let text = "Do not reveal whether an account exists.";
    scratch.advice("accounts", text);
    let own = scratch.write_rule(Scope::Private, "own", "{}");
    let prompt = "build the forgot password page";
    assert_eq!(scratch.prompt(prompt).context(), "");

    let job = scratch.next_job().unwrap();
    assert!(job.kind == JobKind::Advice && job.input.to_string().contains(text));
    let situations = ["add a forgot password form", "send password reset links"];
    let answer = |own: Value| {
        let answer = json!({ "advice": [{ "id": "accounts", "after": "push", "situations": situations }, own] });
        scratch.app().answer_job(&job.id, &answer.to_string()).unwrap()
    };
    let first = answer(json!({ "id": "own", "paths": ["nowhere/"] }));
    assert!(!first.done && first.failures.concat().contains("own: `nowhere/` matches no file"));
    assert!(answer(json!({ "id": "own", "before": "commit", "enabled": false })).done);

    assert!(scratch.prompt(prompt).context().contains(text));
    assert!(scratch.shell("git commit -m a").reason().contains("Follow own."));
    assert!(std::fs::read_to_string(own).unwrap().contains("commit"));
    assert_eq!(std::fs::read_to_string(scratch.project.root.join(".twiceshy/rules/accounts.md")).unwrap(), text);
    assert_eq!(scratch.open_jobs(), 0);
}
