//! A binary in a project's `node_modules`. `cargo xtask installs` tries the real package managers.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::PathBuf;

use crate::scratch::{Scratch, eventually};
use crate::system::slashed;

/// With the path of the copy that the hooks run.
fn set_up() -> (Scratch, PathBuf) {
    let mut scratch = Scratch::teaching(&["Use pnpm, not npm."]);
    scratch.write("package.json", "{}");
    let packaged = scratch.project.join(format!("node_modules/twiceshy/bin/twiceshy{EXE_SUFFIX}"));
    fs::create_dir_all(packaged.parent().unwrap()).unwrap();
    // Another process copies it, so that no test's fork holds it open for writing when it is run.
    assert!(scratch.command("cp").arg(&scratch.binary).arg(&packaged).status().unwrap().success());
    scratch.binary = packaged;
    let copy = scratch.home.join(format!(".twiceshy/program/twiceshy{EXE_SUFFIX}"));
    scratch.ok(&["init", "--agent", "claude-code", "--dry-run"]);
    assert!(!copy.exists());
    assert!(scratch.ok(&["init", "--agent", "claude-code", "--yes"]).contains("The hooks run a copy"));
    (scratch, copy)
}

#[test]
fn the_hooks_name_a_copy_that_follows_an_upgrade_and_outlives_the_package() {
    let (mut scratch, copy) = set_up();
    for settings in [".claude/settings.json", ".claude.json"] {
        let text = scratch.read(scratch.home.join(settings)).replace(r"\\", "/");
        assert!(text.contains(&slashed(&copy)) && !text.contains("node_modules"), "{text}");
    }
    let packaged = std::mem::replace(&mut scratch.binary, copy.clone());
    assert!(scratch.command("sh").args(["-c", "echo new >>\"$0\"", &slashed(&packaged)]).status().unwrap().success());
    scratch.start("startup");
    eventually(|| fs::metadata(&copy).unwrap().len() == fs::metadata(&packaged).unwrap().len());
    fs::remove_file(packaged).unwrap();
    assert_eq!(scratch.shell("npm ci").decision(), "deny");
    assert!(scratch.fails(&["update", "--now"]).contains("`npm install FILE`"));
}

#[test]
fn doctor_brings_a_lost_copy_back_and_deleting_the_data_takes_it() {
    let (scratch, copy) = set_up();
    fs::remove_file(&copy).unwrap();
    assert!(scratch.run(&["doctor"]).stdout.contains("The copy of twiceshy for the hooks"));
    assert!(scratch.ok(&["doctor", "--fix"]).contains("The hook runs, and stops a call."));
    scratch.ok(&["uninstall", "--delete-data", "--yes"]);
    assert!(!copy.parent().unwrap().exists());
}
