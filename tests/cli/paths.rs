//! One file under several names. Links stand in for what macOS does by itself.

use crate::scratch::{Scratch, bash};
use crate::system::symlink;

#[test]
#[cfg(target_os = "linux")]
fn another_case_is_the_same_file_only_where_the_file_system_says_so() {
    for (ignores_case, expected) in [(false, "pass"), (true, "deny")] {
        let scratch = Scratch::new();
        // A checkout that was copied from a Mac has this setting on any file system.
        scratch.git(&["config", "core.ignorecase", "true"]);
        if ignores_case {
            symlink(".git", scratch.project.join(".GIT")).unwrap();
        }
        scratch.team_rule("schema", "action: block\nmatch:\n  - path: src/schema.sql\n  - read: .env");
        assert_eq!(scratch.agent_writes("SRC/Schema.sql", "").decision(), expected);
        assert_eq!(scratch.shell("cat .ENV").decision(), expected);
        assert_eq!(scratch.agent_writes("../APP/src/schema.sql", "").decision(), expected);
        assert_eq!(scratch.shell("rm .TwiceShy/Rules/schema.md").decision() != "pass", ignores_case);
    }
}

#[test]
fn a_file_that_git_lists_under_another_name_is_still_the_agents() {
    let mut scratch = Scratch::new();
    scratch.team_rule("debug", "action: block\npaths: [caf\u{e9}/]\nmatch:\n  - text: debugger");
    scratch.write("cafe\u{301}/a.js", "one\n");
    scratch.commit();
    scratch.cwd = scratch.project.with_file_name("link");
    symlink(&scratch.project, &scratch.cwd).unwrap();
    scratch.prompt("Go on.");
    let call = bash(&format!("cp /nowhere/a.js {}/caf\u{e9}/a.js", scratch.project.display()));
    assert_eq!(scratch.hook("PreToolUse", call.clone()).decision(), "pass");
    std::thread::sleep(std::time::Duration::from_millis(50));
    scratch.write("cafe\u{301}/a.js", "debugger\n");
    std::thread::sleep(std::time::Duration::from_millis(50));
    scratch.hook("PostToolUse", call);
    assert_eq!(scratch.stop("Done.").decision(), "block");
    assert_eq!(scratch.run(&["check"]).code, 1);
}

#[test]
fn what_the_finder_leaves_in_a_folder_is_not_read_and_not_kept() {
    let scratch = Scratch::teaching(&["Never use yarn."]);
    let attributes = b"\0\x05\x16\x07\0\x02\0\0Mac OS X        \xff";
    let own = scratch.home.join(".twiceshy");
    let folders = scratch.stored_files().into_iter().map(|file| file.parent().unwrap().to_owned());
    for folder in folders.chain([own.join("projects"), scratch.project.join(".twiceshy/rules")]) {
        [".DS_Store", "._a.md"].iter().for_each(|name| drop(scratch.write(folder.join(name), attributes)));
    }
    scratch.write(".cursor/rules/._style.mdc", attributes);
    scratch.write(".cursor/rules/style.mdc", "- Never use bun.\n");
    assert_eq!(scratch.rules().len(), 1);
    let adopted = scratch.run(&["adopt", "--dry-run"]);
    assert!(adopted.stdout.contains("bun") && !(adopted.stdout + &adopted.stderr).contains("._style"));
    scratch.ok(&["uninstall", "--delete-data", "--yes"]);
    assert!(!own.exists());
}
