//! `twiceshy init` on a terminal, which util-linux's `script` provides.
#![cfg(target_os = "linux")]

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Stdio;

use serde_json::json;

use crate::scratch::Scratch;

const HOOKIFY: &str = "---\nname: no-wget\nenabled: true\nevent: bash\npattern: wget\naction: block\n---\nUse curl.\n";
const DOWN: &str = "j";

/// `init` has run, so that only its second question is left. Each of the `clients` prints how it was started.
fn project_with(clients: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("CLAUDE.md", "- Never use yarn.\n- Our lockfile breaks when anything but pnpm touches it.\n");
    scratch.write(".claude/hookify.no-wget.local.md", HOOKIFY);
    for client in clients {
        let stand_in = scratch.write(format!("../home/bin/{client}"), format!("#!/bin/sh\necho \"{client} got $1\"\n"));
        fs::set_permissions(stand_in, PermissionsExt::from_mode(0o755)).unwrap();
    }
    scratch.ok(&["init", "--agent", "claude-code", "--agent", "codex", "--yes"]);
    scratch
}

/// Returns the screen. `keys` are typed once it shows a question mark.
fn init_in(scratch: &Scratch, folder: &Path, flags: &str, keys: &str) -> String {
    let mut command = scratch.command("timeout");
    // git is linked into `bin`, so that no client of this machine is on the path.
    let bin = scratch.home.join("bin");
    let line = format!("mkdir -p ~/bin; ln -sf \"$(command -v git)\" ~/bin; PATH=\"$BIN\" \"$TWICESHY\" init {flags}");
    command.args(["60", "script", "--quiet", "--return", "--command", &line, "/dev/null"]).current_dir(folder);
    command.env("BIN", bin).env("TWICESHY", &scratch.binary).env("NO_COLOR", "1");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut output, mut screen, mut keys) = (child.stdout.take().unwrap(), Vec::new(), Some(keys));
    let mut bytes = [0; 4096];
    while let Ok(length @ 1..) = output.read(&mut bytes) {
        screen.extend(&bytes[..length]);
        if let Some(keys) = keys.take_if(|_| screen.windows(2).any(|pair| pair == b"? " || pair == b"?:")) {
            child.stdin.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
        }
    }
    let screen = String::from_utf8_lossy(&screen).into_owned();
    assert!(child.wait().unwrap().success(), "{screen}");
    screen
}

fn init(scratch: &Scratch, keys: &str) -> String {
    init_in(scratch, &scratch.project, "", keys)
}

fn has_done_nothing(scratch: &Scratch) -> bool {
    scratch.rules().is_empty() && scratch.json(&["job", "list"]) == json!([])
}

#[test]
fn a_no_changes_nothing_and_a_yes_adopts_imports_and_starts_the_agent() {
    let scratch = project_with(&["claude"]);
    let screen = init(&scratch, "n\n");
    assert!(
        ["2 lines in CLAUDE.md (about", "hookify", "Start Claude Code"].iter().all(|own| screen.contains(own)),
        "{screen}"
    );
    assert!(has_done_nothing(&scratch) && !screen.contains("claude got"));

    assert!(init(&scratch, "\n").contains("claude got /twiceshy"));
    assert_eq!((scratch.rules().len(), &scratch.json(&["job", "next"])["kind"]), (2, &json!("adopt")));
    let screen = init(&scratch, "n\n");
    assert!(screen.contains("1 line in CLAUDE.md") && !screen.contains("hookify"), "{screen}");
}

#[test]
fn the_user_chooses_among_agents_or_is_told_what_to_type() {
    let screen = init(&project_with(&["claude", "codex"]), &format!("{DOWN}\n"));
    assert!(screen.contains("codex got [twiceshy]"), "{screen}");
    let scratch = project_with(&[]);
    let screen = init(&scratch, "y\n");
    assert!(screen.contains("$twiceshy") && scratch.rules().len() == 2, "{screen}");
}

#[test]
fn a_skill_that_the_user_wrote_is_not_started() {
    let scratch = project_with(&["claude"]);
    scratch.write("../home/.claude/skills/twiceshy/SKILL.md", "Mine.");
    assert!(!init(&scratch, "y\n").contains("claude got"));
}

#[test]
fn nothing_is_offered_with_a_flag_outside_a_project_or_with_nothing_found() {
    let scratch = project_with(&["claude"]);
    for flags in ["--yes", "--json", "--dry-run"] {
        assert!(!init_in(&scratch, &scratch.project, flags, "").contains("Found in"), "{flags}");
    }
    assert!(init_in(&scratch, &scratch.home, "", "").contains("again in a project"));
    assert!(has_done_nothing(&scratch));
    fs::remove_file(scratch.project.join("CLAUDE.md")).unwrap();
    fs::remove_dir_all(scratch.project.join(".claude")).unwrap();
    assert!(init(&scratch, "").contains("nothing new"));
}
