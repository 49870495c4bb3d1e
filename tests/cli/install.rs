//! How `init` and `uninstall` treat files. `crates/agents/tests/contract` tests what goes into them.

use std::fs;

use serde_json::Value;

use crate::scratch::Scratch;
use crate::system::symlink;

const INIT: &[&str] = &["init", "--agent", "claude-code", "--yes"];
const SETTINGS: &str = "../home/.claude/settings.json";
const USERS_SETTINGS: &str = concat!(
    "{\r\n\t\"theme\":\"dark\",\r\n\t\"permissions\": {\"allow\": [\"Bash(ls)\"]},\r\n\t",
    r#""hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "other"}]}]}"#,
    "\r\n}",
);

#[test]
fn a_second_init_changes_nothing_and_uninstall_restores_the_bytes() {
    for original in [USERS_SETTINGS, "", "\u{feff}{ \"hooks\": {} }"] {
        let scratch = Scratch::new();
        let path = scratch.write(SETTINGS, original);
        scratch.ok(INIT);
        let installed = fs::read_to_string(&path).unwrap();
        assert!(installed.contains("hook claude-code"));
        scratch.ok(INIT);
        assert_eq!(fs::read_to_string(&path).unwrap(), installed);
        scratch.ok(&["uninstall", "--yes"]);
        assert_eq!(fs::read_to_string(&path).unwrap(), original);
        assert!(!scratch.project.join(".twiceshy").exists());
    }
}

#[test]
fn uninstall_keeps_what_was_changed_since_and_a_symlink_stays_one() {
    let scratch = Scratch::new();
    let real = scratch.write("../dotfiles/settings.json", USERS_SETTINGS);
    fs::create_dir(scratch.home.join(".claude")).unwrap();
    symlink(&real, scratch.project.join(SETTINGS)).unwrap();
    scratch.ok(INIT);
    fs::write(&real, fs::read_to_string(&real).unwrap().replace("dark", "light")).unwrap();
    scratch.ok(&["uninstall", "--yes"]);
    let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    assert_eq!(parse(&fs::read_to_string(&real).unwrap()), parse(&USERS_SETTINGS.replace("dark", "light")));
    assert!(scratch.project.join(SETTINGS).is_symlink());
}

#[test]
fn settings_that_cannot_be_understood_are_left_untouched() {
    let scratch = Scratch::new();
    let text = "{\n\"theme\": \"dark\",\n}";
    let path = scratch.write(SETTINGS, text);
    assert!(scratch.fails(INIT).contains("line 3"));
    assert_eq!(fs::read_to_string(path).unwrap(), text);
}

#[test]
fn broken_settings_of_one_agent_do_not_hold_up_the_others() {
    let scratch = Scratch::new();
    scratch.write(SETTINGS, "{,}");
    let gemini = scratch.write("../home/.gemini/settings.json", "{}");
    assert!(scratch.fails(&["init", "--yes"]).contains("cannot set up Claude Code"));
    assert!(fs::read_to_string(gemini).unwrap().contains("hook gemini"));
    assert!(!scratch.home.join(".claude.json").exists());
}

#[test]
fn nothing_changes_without_consent_and_delete_data_leaves_nothing() {
    let scratch = Scratch::new();
    assert!(scratch.fails(&INIT[..3]).contains("--yes"));
    scratch.ok(&[INIT, &["--dry-run"]].concat());
    assert_eq!(fs::read_dir(&scratch.home).unwrap().count(), 0);
    scratch.ok(INIT);
    scratch.ok(&["teach", "Never use npm."]);
    scratch.ok(&["uninstall", "--yes", "--delete-data"]);
    assert_eq!(fs::read_dir(&scratch.home).unwrap().count(), 0);
}

#[test]
fn uninstall_keeps_the_users_own_file_and_a_symlink_to_a_file_that_init_made() {
    let scratch = Scratch::new();
    let own = scratch.write(scratch.home.join(".twiceshy/AGENTS.md"), "Mine.");
    let link = scratch.home.join(".codex/hooks.json");
    fs::create_dir(link.parent().unwrap()).unwrap();
    symlink("../elsewhere.json", &link).unwrap();
    scratch.ok(&["init", "--yes"]);
    assert!(scratch.home.join("elsewhere.json").exists());
    scratch.ok(&["uninstall", "--yes", "--delete-data"]);
    assert_eq!(scratch.read(own), "Mine.");
    assert!(link.is_symlink() && !scratch.home.join("elsewhere.json").exists());
}
