//! Text of a file of secrets stays on the machine, wherever it is copied to.

use super::*;

const ENV: &str = "SHOP=swordfish\nSTORE_PW='open sesame'\nMODE=production\n";

fn with_env() -> (Scratch, Requests) {
    let (scratch, requests) = reviewed_by(vec![clean(), clean()], "");
    scratch.write(".gitignore", "local/\n.env\n");
    scratch.commit();
    scratch.write(".env", ENV);
    (scratch, requests)
}

#[track_caller]
fn assert_hook_and_check_send_no_secret(scratch: &Scratch, requests: &Requests) {
    scratch.stop("Done, with swordfish.");
    scratch.awaits_outcomes(1);
    assert_eq!(scratch.json(&["check", "--review"])["review"]["complete"], true);
    for sent in [0, 1].map(|number| input(requests, number).to_string()) {
        assert!(sent.contains("pay('[redacted]', production);"), "{sent}");
        assert!(!["swordfish", "sesame", "marmalade"].iter().any(|secret| sent.contains(secret)), "{sent}");
    }
}

#[test]
fn whole_and_partial_copies_are_not_sent() {
    let (scratch, requests) = with_env();
    scratch.write("local/deep/secrets.yml", "jam: marmalade\n");
    scratch.prompt("Add a card.");
    scratch.runs_for_real("cp .env web/env.backup", || _ = scratch.write("web/env.backup", ENV));
    scratch.runs_for_real("python3 copy.py", || {
        scratch.write("web/notes.md", "Notes\n\nSTORE_PW='open sesame'\nswordfish\n");
        scratch.write("web/jam.txt", "jam: marmalade\n");
    });
    scratch.writes_for_real("web/pay.js", "pay('swordfish', production);\n");
    assert_hook_and_check_send_no_secret(&scratch, &requests);
}

#[test]
fn a_file_of_secrets_is_still_known_after_a_move() {
    let (scratch, requests) = with_env();
    scratch.prompt("Add a card.");
    let moves = || fs::rename(scratch.project.join(".env"), scratch.project.join("web/old.txt")).unwrap();
    scratch.runs_for_real("mv .env web/old.txt", moves);
    scratch.writes_for_real("web/pay.js", "pay('swordfish', production);\n");
    assert_hook_and_check_send_no_secret(&scratch, &requests);
}

#[test]
fn settings_that_were_moved_unseen_are_not_sent() {
    let (scratch, requests) = reviewed_by(Vec::new(), "");
    scratch.write("web/old.txt", ENV);
    assert!(scratch.ok(&["check", "--review"]).contains("web/old.txt: it may hold secrets"));
    assert!(requests.lock().unwrap().is_empty());
}
