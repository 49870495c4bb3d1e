//! A destructive command touches only its own object, and says how it is undone.

use std::fs;
use std::path::PathBuf;

use crate::scratch::Scratch;
use crate::system::slashed;

const NO_NPM: &str = "---\naction: block\nmatch:\n  - command: npm\n---\nNo npm.\n";

fn file_of(scratch: &Scratch, scope: &str) -> PathBuf {
    let is_meant = |file: &PathBuf| slashed(file).contains("/projects/") == (scope == "private");
    scratch.stored_files().into_iter().filter(|file| file.ends_with("rules/no-npm.md")).find(is_meant).unwrap()
}

/// `no-npm` was taught in this project, and then for all projects from another one.
pub(crate) fn with_namesakes() -> Scratch {
    let mut scratch = Scratch::teaching(&["Never use npm."]);
    scratch.cwd = scratch.write("../other/.git/HEAD", "ref: refs/heads/main\n").ancestors().nth(2).unwrap().into();
    scratch.ok(&["teach", "--global", "Never use npm."]);
    scratch.cwd = scratch.project.clone();
    scratch
}

/// Runs the command that `said` gives after `opening`.
#[track_caller]
fn follow(scratch: &Scratch, said: &str, opening: &str) {
    let (_, rest) = said.split_once(&format!("{opening} twiceshy ")).unwrap_or_else(|| panic!("{said}"));
    scratch.ok(&rest.lines().next().unwrap().split(' ').collect::<Vec<_>>());
}

/// The file that a message names after `opening`.
#[track_caller]
fn kept_text(said: &str, opening: &str) -> Vec<u8> {
    let (_, rest) = said.split_once(opening).unwrap_or_else(|| panic!("{said}"));
    fs::read(rest.split_whitespace().next().unwrap().trim_end_matches('.')).unwrap()
}

#[test]
fn undoing_twice_does_not_reach_a_global_rule_with_the_same_id() {
    let scratch = with_namesakes();
    let (global, private) = (file_of(&scratch, "global"), file_of(&scratch, "private"));
    let said = scratch.ok(&["rule", "revert", "no-npm"]);
    assert!(said.contains("The private rule no-npm is removed") && global.exists() && !private.exists());
    assert!(scratch.fails(&["rule", "revert", "no-npm"]).contains("rule revert global:no-npm"));
    assert!(global.exists());
    follow(&scratch, &said, "To do it again:");
    assert!(global.exists() && private.exists());
}

#[test]
fn redoing_twice_stays_with_one_rule() {
    let scratch = with_namesakes();
    let global = file_of(&scratch, "global");
    scratch.ok(&["rule", "revert", "global:no-npm"]);
    scratch.ok(&["rule", "revert", "no-npm"]);
    scratch.ok(&["rule", "redo", "no-npm"]);
    assert!(scratch.fails(&["rule", "redo", "no-npm"]).contains("rule redo global:no-npm") && !global.exists());
}

#[test]
fn a_rule_that_does_not_load_does_not_pass_a_command_on_to_its_namesake() {
    let scratch = with_namesakes();
    let global = scratch.read(file_of(&scratch, "global"));
    fs::write(file_of(&scratch, "private"), "---\naction: blok\n---\nMy words.").unwrap();
    for command in ["revert", "redo", "disable"] {
        assert!(scratch.fails(&["rule", command, "no-npm"]).contains("does not load"));
    }
    assert_eq!(scratch.read(file_of(&scratch, "global")), global);
    scratch.ok(&["rule", "disable", "global:no-npm"]);
}

#[test]
fn the_command_that_undoes_a_change_names_that_very_rule() {
    let scratch = with_namesakes();
    let texts = || ["global", "private"].map(|scope| scratch.read(file_of(&scratch, scope)));
    let before = texts();
    let said = scratch.run(&["rule", "disable", "global:no-npm"]).stderr;
    assert!(!scratch.run(&["rule", "disable", "global:no-npm"]).stderr.contains("Undo"));
    follow(&scratch, &said, "Undo:");
    assert_eq!(texts(), before);

    scratch.ok(&["rule", "disable", "global:no-npm"]);
    let before = texts();
    follow(&scratch, &scratch.ok(&["teach", "--global", "Never use npm."]), "Undo:");
    assert_eq!(texts(), before);
}

#[test]
fn an_edit_by_hand_outlives_every_undo() {
    let scratch = Scratch::teaching(&["Never use npm."]);
    let file = file_of(&scratch, "private");
    fs::write(&file, NO_NPM).unwrap();
    scratch.ok(&["rule", "disable", "no-npm"]);
    scratch.ok(&["rule", "revert", "no-npm"]);
    assert!(scratch.fails(&["rule", "revert", "no-npm"]).contains("edited since"));
    assert_eq!(scratch.read(&file), NO_NPM);
    fs::write(&file, NO_NPM.replace("No npm", "Mine")).unwrap();
    assert!(scratch.fails(&["rule", "redo", "no-npm"]).contains("edited since"));
    assert!(scratch.read(&file).contains("Mine"));
}

#[test]
fn an_undo_does_not_reach_into_another_worktree() {
    let mut scratch = Scratch::new();
    scratch.commit();
    scratch.git(&["worktree", "add", "--quiet", "../fix"]);
    scratch.ok(&["teach", "Never use npm."]);
    let shared = scratch.json(&["rule", "share", "no-npm", "--yes"])["file"].as_str().map(PathBuf::from).unwrap();
    scratch.cwd = scratch.project.with_file_name("fix");
    assert!(scratch.fails(&["rule", "revert", "no-npm"]).contains("another checkout") && shared.exists());
}

#[test]
fn a_file_in_an_unknown_encoding_is_kept_when_it_is_edited() {
    let mut scratch = Scratch::new();
    let gbk = b"\xb2\xbb\xd2\xaa npm";
    scratch.write(".twiceshy/rules/no-npm.md", gbk);
    scratch.variables.push(("EDITOR", format!("cp {}", slashed(scratch.write("../new.md", NO_NPM)))));
    assert_eq!(kept_text(&scratch.run(&["rule", "edit", "no-npm"]).stderr, "kept in "), gbk);
}

pub(crate) fn with_a_replaced_rule() -> Scratch {
    let scratch = Scratch::teaching(&["Use pnpm, not npm."]);
    assert!(scratch.prompt("From now on use yarn, not pnpm.").notice().contains("replaces no-npm"));
    assert_eq!(scratch.rules(), ["no-pnpm block"]);
    scratch
}

#[test]
fn rejecting_a_learned_rule_brings_back_the_one_that_it_replaced() {
    let scratch = with_a_replaced_rule();
    assert!(scratch.run(&["review", "--reject", "no-pnpm", "--dry-run"]).stderr.contains("no-npm, which it had"));
    assert_eq!(scratch.rules(), ["no-pnpm block"]);
    let said = scratch.run(&["review", "--reject", "no-pnpm"]).stderr;
    assert_eq!(scratch.rules(), ["no-npm block"]);
    assert_eq!([scratch.shell("npm ci").decision(), scratch.shell("pnpm install").decision()], ["deny", "pass"]);
    assert!(scratch.fails(&["review", "--reject", "no-pnpm"]).contains("does not wait"));
    follow(&scratch, &said, "Undo:");
    assert_eq!(scratch.rules(), ["no-pnpm block"]);
}

#[test]
fn a_rule_that_the_user_switched_off_does_not_come_back() {
    let scratch = with_a_replaced_rule();
    scratch.ok(&["rule", "enable", "no-npm"]);
    scratch.ok(&["rule", "disable", "no-npm"]);
    assert!(scratch.run_with(&["review"], b"r\n").stdout.contains("Undo: twiceshy rule revert no-pnpm"));
    assert_eq!(scratch.rules(), [""; 0]);
}

#[test]
fn switching_off_a_rule_names_the_one_that_it_leaves_off() {
    let scratch = with_a_replaced_rule();
    follow(&scratch, &scratch.run(&["rule", "disable", "no-pnpm"]).stderr, "To switch it on:");
    assert_eq!(scratch.rules(), ["no-npm block"]);
}

#[test]
fn removing_a_pack_twice_leaves_the_global_copies() {
    let scratch = Scratch::new();
    scratch.ok(&["pack", "add", "node"]);
    let rules = scratch.rules();
    let mut other = Scratch::new();
    other.home.clone_from(&scratch.home);
    other.ok(&["pack", "add", "node", "--global"]);
    let said = scratch.ok(&["pack", "remove", "node"]);
    assert!(scratch.ok(&["pack", "remove", "node"]).contains("add --global"));
    assert_eq!(other.rules(), rules);
    follow(&scratch, &said, "To undo all of that:");
    assert_eq!(scratch.json(&["rule", "list", "--all"]).as_array().unwrap().len(), 2 * rules.len());
}

#[test]
fn a_line_that_was_written_into_a_compiled_block_is_kept() {
    let scratch = Scratch::new();
    scratch.write(".twiceshy/rules/no-npm.md", NO_NPM);
    scratch.ok(&["compile", "--agent", "codex", "--yes"]);
    assert!(!scratch.run(&["rule", "disable", "no-npm"]).stderr.contains("kept in"));
    for command in [&["rule", "enable", "no-npm"][..], &["compile", "--yes"], &["compile", "--remove", "--yes"]] {
        let edited = scratch.read("AGENTS.md").replace("## Standing rules\n", "## Standing rules\n- Be kind.\n");
        scratch.write("AGENTS.md", &edited);
        assert_eq!(kept_text(&scratch.run(command).stderr, "kept in "), edited.as_bytes());
    }
}

#[test]
fn an_edit_to_an_installed_file_outlives_init_and_uninstall() {
    let scratch = Scratch::new();
    let (init, file) = (["init", "--agent", "claude-code", "--yes"], "../home/.claude/commands/improve.md");
    assert!(!scratch.run(&init).stderr.contains("kept"));
    for command in [&init[..], &["doctor", "--fix"], &["uninstall", "--yes", "--delete-data"]] {
        let edited = format!("{}- mine: {command:?}\n", scratch.read(file));
        scratch.write(file, &edited);
        assert_eq!(kept_text(&scratch.run(command).stderr, "kept as "), edited.as_bytes());
    }
}

#[test]
fn replaced_layers_and_preferences_can_be_put_back() {
    let scratch = Scratch::new();
    scratch.write("src/main.rs", "");
    scratch.commit();
    let file = scratch.json(&["flow", "init", "--skip"])["file"].as_str().unwrap().to_owned();
    let edited = scratch.read(&file) + "\nMy note.\n";
    scratch.write(&file, &edited);
    assert_eq!(kept_text(&scratch.run(&["flow", "init", "--skip", "--force"]).stderr, "copy "), edited.as_bytes());

    scratch.ok(&["flow", "skills", "default", "TechnicalDesign", "plan"]);
    let kept = kept_text(&scratch.run(&["flow", "skills", "preferences", "--reset"]).stderr, "copy ");
    assert!(String::from_utf8(kept).unwrap().contains("plan"));
}

#[test]
fn a_file_that_the_dashboards_export_replaces_is_kept() {
    let scratch = Scratch::new();
    scratch.write("notes.html", "<!DOCTYPE html>Mine.");
    let export = || scratch.run(&["dashboard", "--export", "notes.html"]).stderr;
    assert_eq!(kept_text(&export(), "kept as "), b"<!DOCTYPE html>Mine.");
    assert!(!export().contains("kept as"));
}
