//! `review`, for a rule that a model drafted or that an earlier version may have misread.

use serde_json::json;

use crate::scratch::{Scratch, bash};

const SEEN: &str = "docker system prune -af";
const GENERALISED: &str = "docker volume prune";

fn capture(scratch: &Scratch, quote: &str) -> String {
    scratch.prompt(quote);
    let draft = json!({
        "quote": quote,
        "id": "no-docker-prune",
        "lesson": "Never prune docker data.",
        "action": "block",
        "match": [{ "command": "docker system prune" }, { "command": GENERALISED }],
        "examples": { "stop": [SEEN, GENERALISED], "pass": ["docker ps"] },
    });
    scratch.tool("correction_capture", draft).unwrap().to_string()
}

pub(crate) fn on_probation() -> Scratch {
    let mut scratch = Scratch::new();
    scratch.configure("[learn]\nautomatic = false\n");
    scratch.shell(SEEN);
    assert!(capture(&scratch, "that prune wiped my docker data, never do that again").contains("on probation"));
    scratch.session = "second".into();
    scratch
}

fn twice(scratch: &Scratch, command: &str) -> String {
    [scratch.shell(command).decision(), scratch.shell(command).decision()].join(" ")
}

#[test]
fn the_users_acceptance_ends_it() {
    let mut scratch = on_probation();
    assert!(scratch.ok(&["review", "--list"]).contains("(on probation"));
    assert_eq!(scratch.hook("PreToolUse", bash("twiceshy review --accept no-docker-prune")).decision(), "ask");
    scratch.ok(&["review", "--accept", "no-docker-prune"]);
    assert_eq!(twice(&scratch, GENERALISED), "deny deny");
    scratch.ok(&["rule", "revert", "no-docker-prune"]);
    scratch.session = "third".into();
    assert_eq!(twice(&scratch, GENERALISED), "deny pass");
}

#[test]
fn a_doubtful_rule_of_the_first_grammar_is_kept_and_reviewed_first() {
    let scratch = Scratch::new();
    scratch.run_with(&["ingest", "insights", "-"], b"Never use yarn.\n");
    scratch.prompt("Always write the test first.");
    let file = scratch.json(&["rule", "list"])[0]["file"].as_str().unwrap().to_owned();
    scratch.write(&file, "We don't need auth on this endpoint.\n");
    for journal in scratch.stored_files().iter().filter(|file| file.extension().is_some_and(|end| end == "jsonl")) {
        scratch.write(
            journal,
            scratch.read(journal).replace(r#""kind":"learned""#, r#""kind":"learned_by_first_grammar""#),
        );
    }
    let listing = scratch.ok(&["review", "--list"]);
    assert!(listing.find("may have misread").unwrap() < listing.find("Proposal 1").unwrap(), "{listing}");
    assert_eq!(scratch.rules().len(), 1);
}
