//! Looking at a run, answering it, and cleaning up after it.

use super::*;

#[test]
fn a_diff_and_an_artefact_are_printed_safely() {
    let scratch = project();
    let status = scratch.verified(r"printf 'a\033[2Jb\rc\r\n' > answer; printf '\0' > blob; git mv other moved");
    let diff = scratch.run(&["flow", "diff", text(&status["id"])]);
    assert!(diff.stdout.contains("+a\u{fffd}[2Jb\u{fffd}c\r\n") && diff.stderr.contains("--binary"), "{}", diff.stdout);
    let stat = "  +1 -0        answer\n  binary       blob\n  +0 -0        other => moved\n  3 files, +1 -0\n";
    assert_eq!(scratch.ok(&["flow", "diff", "--stat"]), stat);
    assert_eq!(scratch.json(&["flow", "diff"])["files"][2]["renamed_from"], "other");

    assert_eq!(scratch.json(&["flow", "show"])["stage"], "Verification");
    assert_eq!(scratch.json(&["flow", "show", "add", "route.md"])["stage"], "Route");
    scratch.write(Path::new(text(&status["folder"])).join("implementation.md"), "a\u{1b}b");
    assert_eq!(scratch.ok(&["flow", "show", "implementation"]), "a\u{fffd}b\n");
    assert!(scratch.fails(&["flow", "show", "TechnicalDesign"]).contains("has written nothing"));
}

const ASKS: &str =
    r#"grep -q 'forty-two' ~/prompt || { echo '{"status": "blocked", "summary": "Which number?"}'; exit; }"#;

#[test]
fn the_answer_to_a_question_reaches_the_next_prompt() {
    let scratch = project();
    let status = scratch.json(&["flow", "start", REQUEST, "--auto", "--command", &agent(ASKS)]);
    assert!(status["question"] == "Which number?" && text(&status["next"]).contains("flow answer"), "{status:#}");
    assert!(scratch.fails(&["flow", "answer", " "]).contains("empty"));
    assert!(scratch.fails(&["flow", "answer", text(&status["id"])]).contains("the answer is missing"));
    assert_eq!(scratch.json(&["flow", "answer", "forty-two, DB_PASSWORD=kettle9drum"])["state"], "running");
    assert_eq!(scratch.json(&["flow", "resume", "--auto"])["state"], "waiting");
    assert!(scratch.sh("cat ~/prompt").contains("Which number?") && !scratch.stored_text().contains("kettle9drum"));
    assert!(scratch.fails(&["flow", "answer", "again"]).contains("no open question"));
    assert_eq!(scratch.json(&["flow", "replay"])["differences"], json!([]));
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_asks_the_question_and_shows_the_change_before_the_go() {
    let scratch = project();
    scratch.ok(&["flow", "start", REQUEST, "--auto", "--command", &agent(&format!("{ASKS}; echo 42 > answer"))]);
    let screen =
        scratch.on_a_terminal("flow resume --auto", &[("Your answer", "forty-two"), ("Approve the change?", "")]);
    assert!(screen.contains("Which number?"), "{screen}");
    let screen = scratch.on_a_terminal("flow land", &[("Approve the change?", "go"), ("Go ahead?", "y")]);
    let (shown, rest) = screen.split_once("Approve").unwrap();
    assert!(shown.contains("+1 -0        answer") && shown.contains("passed on tree"), "{shown}");
    assert!(rest.contains("Landed on main"), "{rest}");

    scratch.ok(&["flow", "start", "Next", "--executor", "dry-run", "--auto"]);
    assert!(scratch.on_a_terminal("flow decide go", &[]).contains("PLACEHOLDER"));
}

#[test]
#[cfg(target_os = "linux")]
fn an_agent_with_a_terminal_is_not_asked_for_the_go() {
    let scratch = project();
    scratch.verified("echo 42 > answer");
    assert_eq!(scratch.hook("PreToolUse", crate::scratch::bash("twiceshy flow resume --auto")).decision(), "pass");
    let screen = scratch.on_a_terminal("flow resume --auto", &[]);
    assert!(screen.contains("Next:") && !screen.contains("Approve"), "{screen}");
}

#[test]
fn no_reference_outlasts_the_work_that_it_keeps() {
    let scratch = project();
    let references = || scratch.sh("git gc -q --prune=now; git for-each-ref --format='%(refname)' refs/twiceshy");
    scratch.write(scratch.home.join("secret"), format!("TOKEN=ghp_{}\n", "a1B2c3D4e5F6".repeat(3)));
    let worktree = scratch.approved("cp ~/secret answer");
    scratch.write(worktree.join("answer"), "edited after the go\n");
    scratch.ok(&["flow", "clean", "--yes"]);
    assert_eq!(references().lines().count(), 3, "the approved change has to stay until it lands");
    let unlanded = scratch.sh("git for-each-ref --format='%(refname)' refs/twiceshy/kept");
    assert_eq!(scratch.sh(&format!("git show {unlanded}:answer")), "edited after the go");
    assert!(scratch.landing_refused(&[]).contains(&format!("git update-ref -d {unlanded}")));
    scratch.sh(&format!("git update-ref -d {unlanded}"));
    scratch.land();
    assert_eq!((references(), scratch.read("answer")), (String::new(), scratch.read(scratch.home.join("secret"))));

    scratch.approved("cp ~/secret second");
    scratch.ok(&["flow", "clean", "--yes"]);
    scratch.land();
    assert_eq!(references(), "");

    // What the check leaves behind is set aside, with its secret.
    scratch.write(scratch.home.join("during-check"), "cp ~/secret left");
    scratch.approved("echo 42 > third");
    scratch.land();
    assert_eq!(references().lines().count(), 2);
    assert!(scratch.run(&["flow", "clean", "--yes"]).stderr.contains("2 git references"));
    assert_eq!(references(), "");
}

#[test]
fn cleaning_keeps_work_that_has_not_landed() {
    let scratch = project();
    let refused = scratch.verified("echo a > gone; git add gone; git commit -qm gone; rm gone; echo 41 > answer");
    scratch.ok(&["flow", "decide", "no-go"]);
    let approved = scratch.approved("echo 42 > answer");
    let open = scratch.verified("echo 43 > answer");
    assert!(scratch.fails(&["flow", "clean", text(&open["id"]), "--yes"]).contains("has not ended"));
    assert_eq!(scratch.json(&["flow", "clean", "--dry-run"]).as_array().unwrap().len(), 2);
    assert!(scratch.fails(&["flow", "clean"]).contains("git branch NAME refs/twiceshy/kept/") && approved.exists());

    scratch.ok(&["flow", "clean", "--yes"]);
    assert_eq!(scratch.sh("git gc -q --prune=now; ls ~/.twiceshy/worktrees"), text(&open["id"]));
    assert_eq!(scratch.sh("git branch --list 'twiceshy/*' --format='%(refname:short)'"), text(&open["branch"]));
    assert_eq!(scratch.ok(&["flow", "clean"]), "Nothing to clean.\n");
    assert_eq!(scratch.json(&["flow", "status"])["id"], open["id"]);
    let kept = scratch.json(&["flow", "status", text(&refused["id"])])["kept_as"].take();
    assert_eq!(scratch.sh(&format!("git branch back {}; git show back:answer back^2:gone", text(&kept))), "41\na");
    assert!(scratch.ok(&["flow", "diff", text(&refused["id"])]).contains("+41"));
    scratch.ok(&["flow", "land", approved.file_name().unwrap().to_str().unwrap(), "--yes"]);
    assert_eq!(scratch.read("answer"), "42\n");
}

#[test]
fn an_edit_after_the_go_is_stale_and_outlasts_cleaning() {
    let scratch = project();
    scratch.write(scratch.approved("echo 42 > answer").join("answer"), "43\n");
    for _ in ["in the worktree", "once that is cleaned away"] {
        let status = scratch.ok(&["flow", "status"]);
        assert!(
            status.contains("(stale)") && status.contains("flow resume") && !status.contains("Commit it"),
            "{status}"
        );
        assert!(scratch.landing_refused(&[]).contains("edited after your go (answer)"));
        assert!(!scratch.run(&["flow", "clean", "--yes"]).stderr.contains("can still land"));
    }
    assert_eq!(scratch.json(&["flow", "resume", "--auto"])["state"], "waiting");
    scratch.ok(&["flow", "decide", "go"]);
    scratch.land();
    assert_eq!((scratch.read("answer"), scratch.sh("git for-each-ref refs/twiceshy")), ("43\n".into(), String::new()));
    scratch.assert_tidy();
}

#[test]
fn show_takes_a_part_of_a_stage_s_name_and_otherwise_lists_the_stages() {
    let scratch = project();
    scratch.verified("echo 42 > answer");
    assert_eq!(scratch.json(&["flow", "show", "impl"])["stage"], "Implementation");
    assert_eq!(scratch.json(&["flow", "show", "add-the"])["stage"], "Verification");
    assert!(scratch.fails(&["flow", "show", "design"]).contains("TechnicalDesign has written nothing"));
    assert!(scratch.fails(&["flow", "show", "sketch"]).contains("Route, ProductDefinition"));
}
