use std::fs;

use serde_json::Value;

use crate::scratch::Scratch;

const INIT: &[&str] = &["init", "--agent", "claude-code", "--yes"];
const SETTINGS: &str = "../home/.claude/settings.json";
const FOREIGN: &str = "{\r\n\t\"theme\":\"dark\",\r\n\t\"permissions\": {\"allow\": [\"Bash(ls)\"]},\r\n\t\"hooks\": {\"PreToolUse\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"other\"}]}]}\r\n}";

#[test]
fn init_merges_twice_changes_nothing_and_uninstall_restores_the_bytes() {
    for original in [FOREIGN, "", "\u{feff}{ \"hooks\": {} }"] {
        let scratch = Scratch::new();
        let path = scratch.write(SETTINGS, original);
        scratch.ok(INIT);
        let installed = fs::read_to_string(&path).unwrap();
        let settings: Value = serde_json::from_str(installed.trim_start_matches('\u{feff}')).unwrap();
        assert_eq!(settings["hooks"].as_object().unwrap().len(), 9);
        assert!(
            original != FOREIGN
                || installed.starts_with("{\r\n\t\"theme\":\"dark\",\r\n")
                    && settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"] == "other"
        );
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
    let real = scratch.write("../dotfiles/settings.json", FOREIGN);
    fs::create_dir(scratch.home.join(".claude")).unwrap();
    std::os::unix::fs::symlink(&real, scratch.project.join(SETTINGS)).unwrap();
    scratch.ok(INIT);
    fs::write(&real, fs::read_to_string(&real).unwrap().replace("dark", "light")).unwrap();
    scratch.ok(&["uninstall", "--yes"]);
    let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    assert_eq!(parse(&fs::read_to_string(&real).unwrap()), parse(&FOREIGN.replace("dark", "light")));
    assert!(scratch.project.join(SETTINGS).is_symlink());
}

#[test]
fn settings_that_cannot_be_understood_are_left_untouched() {
    for (text, cause) in [("{\n\"theme\": \"dark\",\n}", "line 3"), ("[]", "object"), ("{\"hooks\": 1}", "`hooks`")] {
        let scratch = Scratch::new();
        let path = scratch.write(SETTINGS, text);
        assert!(scratch.fails(INIT).contains(cause));
        assert_eq!(fs::read_to_string(path).unwrap(), text);
    }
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
fn what_the_user_wrote_around_twiceshy_stays() {
    let scratch = Scratch::new();
    let wrapped =
        r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "log.sh; twiceshy hook claude-code"}]}]}}"#;
    let settings = scratch.write(scratch.home.join(".claude/settings.json"), wrapped);
    let codex = scratch
        .write(scratch.home.join(".codex/config.toml"), "[mcp_servers.twiceshy]\ncommand = 'old'\nenv = { A = '1' }\n");
    let own = scratch.write(scratch.home.join(".twiceshy/AGENTS.md"), "Mine.");
    std::os::unix::fs::symlink("../elsewhere.json", scratch.home.join(".codex/hooks.json")).unwrap();
    scratch.ok(&["init", "--yes"]);
    assert!(scratch.read(&codex).contains("A = '1'") && !scratch.read(&codex).contains("'old'"));
    scratch.ok(&["uninstall", "--yes", "--delete-data"]);
    assert_eq!((scratch.read(settings).as_str(), scratch.read(own).as_str()), (wrapped, "Mine."));
    assert!(scratch.home.join(".codex/hooks.json").is_symlink() && !scratch.home.join("elsewhere.json").exists());
}
