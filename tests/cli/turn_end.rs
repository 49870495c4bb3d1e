//! The end of a turn, as far as it needs the client's payloads or a working tree in git.

use serde_json::json;

use crate::scratch::{Scratch, bash};

#[test]
fn a_commit_waits_for_tests_that_passed_after_the_last_edit() {
    let scratch = Scratch::teaching(&["Run the tests before committing."]);
    let commit = || scratch.shell("git commit -am a").decision().to_owned();
    let piped = |stdout: &str| {
        let mut call = bash("pnpm test 2>&1 | tail -5");
        call["tool_response"] = json!({ "stdout": stdout });
        scratch.call(call)
    };
    scratch.agent_writes("a.ts", "a");
    scratch.failing_shell("pnpm test", "Exit code 1");
    assert_eq!(commit(), "deny");
    piped("Tests  1 failed | 4 passed");
    assert_eq!(commit(), "deny");
    piped("Tests  5 passed");
    assert_eq!(commit(), "pass");

    // A script's change is seen in the working tree.
    let file = std::fs::File::create(scratch.project.join("b.ts")).unwrap();
    file.set_modified(std::time::SystemTime::now() + std::time::Duration::from_secs(1)).unwrap();
    assert_eq!(commit(), "deny");
}

#[test]
fn the_client_is_told_to_send_the_agent_back_unless_it_has_just_done_so() {
    let scratch = Scratch::teaching(&["Never say \"You're absolutely right\"."]);
    assert_eq!(
        scratch
            .hook("Stop", json!({ "last_assistant_message": "You're absolutely right!", "stop_hook_active": true }))
            .decision(),
        "pass"
    );
    assert_eq!(scratch.stop("You're absolutely right!").decision(), "block");
}

/// Git for Windows converts them by default.
#[test]
fn line_ends_that_git_converts_are_no_change() {
    let scratch = Scratch::new();
    scratch.git(&["config", "core.autocrlf", "true"]);
    scratch.ok(&["teach", "No console.log."]);
    let file = scratch.write("a.ts", "console.log(0);\n");
    scratch.commit();
    std::fs::remove_file(file).unwrap();
    scratch.git(&["checkout", "a.ts"]);
    assert_eq!(scratch.read("a.ts"), "console.log(0);\r\n");
    for (added, decision, code) in [("one();", "pass", 0), ("console.log(1);", "block", 1)] {
        scratch.prompt("go on");
        scratch.hook("PreToolUse", bash("python3 tool.py"));
        scratch.write("a.ts", format!("console.log(0);\r\n{added}\r\n"));
        scratch.hook("PostToolUse", bash("python3 tool.py"));
        assert_eq!((scratch.stop("Done.").decision(), scratch.run(&["check"]).code), (decision, code));
    }
}
