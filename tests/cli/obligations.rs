//! Obligations that depend on who changed a file in the working tree.

use std::time::{Duration, SystemTime};

use crate::scratch::{Scratch, bash};

#[test]
fn a_scripts_change_makes_the_tests_due_and_the_users_does_not() {
    let scratch = Scratch::new();
    scratch.team_rule("test", "action: block\nmatch:\n  - require: test");
    scratch.commit();

    scratch.prompt("Is the service up?");
    scratch.shell("./ping.sh");
    let saved = std::fs::File::create(scratch.project.join("mine.ts")).unwrap();
    saved.set_modified(SystemTime::now() + Duration::from_secs(3600)).unwrap();
    assert_eq!(scratch.stop("It is.").decision(), "pass");

    scratch.prompt("Rename it everywhere.");
    scratch.hook("PreToolUse", bash("./rename.sh"));
    scratch.write("a.ts", "renamed");
    scratch.hook("PostToolUse", bash("./rename.sh"));
    assert_eq!(scratch.stop("Done.").decision(), "block");
}
