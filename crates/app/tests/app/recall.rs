//! What a prompt brings up, by words alone.

use twiceshy_core::event::EventKind;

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
