//! What a prompt brings up, and `search`, by words alone.

use serde_json::json;

use crate::scratch::{Scratch, fields};

fn with_advice() -> Scratch {
    let scratch = Scratch::new();
    scratch.advice("migrations", "When writing a migration, keep it reversible.");
    scratch.advice("money", "支付金额一律用整数分保存。");
    scratch.advice("codex", "---\nagents: [codex]\n---\nNumber each migration by date.");
    scratch
}

#[test]
fn a_rule_is_found_by_the_words_in_which_it_was_taught_and_after_damage() {
    let mut scratch = Scratch::new();
    scratch.ok(&["correction", "add", "the zeppelin page loads every row at once", "--lesson", "Paginate long lists."]);
    assert!(scratch.prompt("restyle zeppelin").context().contains("Paginate"));
    scratch.hook("PreCompact", json!({}));
    assert!(scratch.prompt("restyle zeppelin").context().contains("Paginate"));
    let catalogue =
        scratch.stored_files().into_iter().find(|file| file.extension().is_some_and(|end| end == "catalogue")).unwrap();
    let mut bytes = std::fs::read(&catalogue).unwrap();
    bytes.iter_mut().rev().take(40).for_each(|byte| *byte = 0xff);
    std::fs::write(&catalogue, bytes).unwrap();
    scratch.session = "second".into();
    assert!(scratch.prompt("restyle zeppelin").context().contains("Paginate"));
}

#[test]
fn search_covers_every_kind_and_chinese_and_takes_operators_as_text() {
    let scratch = with_advice();
    scratch.configure("[learn]\nautomatic = false\n");
    scratch.ok(&["memory", "add", "The migration window is at night."]);
    for (prompt, reply) in [
        ("why is login slow?", "The session table has no index."),
        ("you keep forgetting the migration notes", "好的，锁的问题也修了。"),
    ] {
        scratch.prompt(prompt);
        scratch.stop(reply);
    }
    let mut kinds = fields(&scratch.json(&["search", "migrations"]), &["kind"]);
    kinds.dedup();
    assert_eq!((kinds[0].as_str(), kinds.len()), ("rule", 4));
    let turn = &scratch.json(&["search", "session table"])[0];
    assert_eq!((&turn["before"], &turn["speaker"]), (&json!("why is login slow?"), &json!("agent")));
    assert_eq!(scratch.json(&["search", "金额"])[0]["id"], "money");
    assert_eq!(scratch.json(&["search", "锁"])[0]["kind"], "conversation");
    assert_eq!(scratch.json(&["search", "\"zebra* NEAR( OR ' --"]), json!([]));
    assert!(scratch.fails(&["search", "*"]).contains("no words"));

    scratch.ok(&["memory", "forget", "migration-window"]);
    assert_eq!(scratch.json(&["search", "night"]), json!([]));
    std::fs::write(
        scratch.home.join(".twiceshy/search.db"),
        "not a database, though long enough for a header".repeat(9),
    )
    .unwrap();
    assert_eq!(scratch.json(&["search", "金额"])[0]["id"], "money");
}
