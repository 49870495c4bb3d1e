use std::fs;

use crate::scratch::{Scratch, bash};

#[test]
fn an_unreadable_payload_passes_and_is_shown_once() {
    let payloads: [&[u8]; 5] = [
        b"",
        b"{\"hook_event_name\": \"PreTo",
        b"\xff\xfe",
        b"[]",
        b"{\"hook_event_name\": \"PreToolUse\", \"tool_name\": \"Bash\", \"tool_input\": 5}",
    ];
    for payload in payloads {
        let scratch = Scratch::new();
        let first = scratch.raw_hook(payload);
        assert!(first.decision() == "pass" && first.notice().contains("could not read"), "{first:?}");
        assert!(scratch.raw_hook(payload).0.is_null());
        assert!(fs::read_to_string(scratch.home.join(".twiceshy/faults.log")).unwrap().contains("could not read"));
    }
}

#[test]
fn unknown_arguments_never_exit_with_the_code_that_blocks() {
    let scratch = Scratch::new();
    for arguments in [&["hook"][..], &["hook", "--new"], &["hook", "nobody"], &["hook", "claude-code", "--new"]] {
        assert_eq!(scratch.run_with(arguments, b"{}").code, 0);
    }
}

#[test]
#[cfg(debug_assertions)]
fn a_panic_lets_the_call_through() {
    let mut scratch = Scratch::teaching(&["Never use npm."]);
    scratch.variables.push(("TWICESHY_TEST_PANIC", "1".into()));
    let answer = scratch.hook("PreToolUse", bash("npm i"));
    assert!(answer.decision() == "pass" && answer.notice().contains("panicked"));
}

#[test]
fn calls_past_a_limit_pass_with_a_notice() {
    let scratch = Scratch::teaching(&["Never use npm."]);
    for (open, close) in [("echo $(", ")"), ("( ", " )"), ("{ ", "; }"), ("if a; then ", "; fi"), ("sudo ", "")] {
        let nested =
            |depth| scratch.hook("PreToolUse", bash(&format!("{}npm i{}", open.repeat(depth), close.repeat(depth))));
        assert_eq!(nested(200).decision(), "deny", "{open}");
        assert!(nested(201).notice().contains("more than 200 deep") && nested(5000).decision() == "pass", "{open}");
    }
    assert_eq!(scratch.shell(&format!("{}npm i", "a && ".repeat(1000))).decision(), "deny");
    assert!(scratch.raw_hook(&vec![b' '; 33 << 20]).notice().contains("32 MiB"));
}

#[test]
fn large_and_binary_files_get_path_rules_only() {
    let scratch = Scratch::teaching(&["No console.log.", "Never edit files in dist/."]);
    for content in [format!("console.log(1);{}", " ".repeat(2 << 20)), "console.log(1);\0".into()] {
        assert_eq!(
            [scratch.agent_writes("a.ts", &content).decision(), scratch.agent_writes("dist/a.ts", &content).decision()],
            ["pass", "deny"]
        );
    }
}

#[test]
fn a_damaged_index_is_rebuilt_and_never_believed() {
    let scratch = Scratch::teaching(&["Never use npm."]);
    scratch.shell("ls");
    let index = scratch.stored_files().into_iter().find(|path| path.parent().unwrap().ends_with("index")).unwrap();
    let whole = fs::read(&index).unwrap();
    let mut notices = 0;
    for at in (0..whole.len()).step_by(23) {
        let mut flipped = whole.clone();
        flipped[at] ^= 0x10;
        for damaged in [&flipped, &whole[..at]] {
            fs::write(&index, damaged).unwrap();
            let answer = scratch.hook("PreToolUse", bash("npm i"));
            assert_eq!(answer.decision(), "deny");
            notices += usize::from(answer.notice().contains("damaged"));
        }
    }
    assert_eq!(notices, 1);
}

#[test]
fn a_home_that_cannot_be_written_denies_nothing_and_says_so_once() {
    let mut scratch = Scratch::new();
    scratch.team_rule("no-npm", "action: block\nmatch: [{ command: npm }]");
    // Permissions do not bind root, but nobody can make a folder inside a file.
    scratch.variables.push(("TWICESHY_HOME", scratch.write("../file", "").join("home").display().to_string()));
    let first = scratch.hook("PreToolUse", bash("npm i"));
    assert!(first.decision() == "pass" && first.notice().contains("no rule is enforced"));
    assert!(scratch.shell("npm i").0.is_null());
}

#[test]
fn a_rule_that_does_not_load_is_reported_and_the_others_hold() {
    let scratch = Scratch::new();
    scratch.team_rule("bad", "action: block\nmatch:\n  - command: ls\n  - code: { language: rust, pattern: 'a.b(]' }");
    scratch.write(
        ".twiceshy/rules/good.MD",
        "\u{feff}---\r\naction: BLOCK\r\nmatch:\r\n  - command: { program: NPM }\r\n---\r\nNo npm.\r\n",
    );
    let answer = scratch.shell("npm i");
    assert!(
        answer.decision() == "deny"
            && answer.notice().contains("bad.md:5: bad rust pattern")
            && answer.notice().contains("column"),
        "{answer:?}"
    );
    assert!(!scratch.prompt("hello").notice().contains("bad"));
    assert!(scratch.run(&["rule", "list"]).stderr.contains("bad.md:5"));
    assert_eq!(scratch.run(&["rule", "test"]).code, 1);
}
