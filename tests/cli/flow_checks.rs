//! Offered checks, the set-up command, and the explicit yes.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::flow::repository;
use crate::scratch::{Scratch, fields};
use crate::system::slashed;

const RIGHT: &str = "Implementation) echo right > answer;;";
const YES: &str = "--accept-changed-checks";

fn with_setup(setup: &str, check: &str) -> Scratch {
    let scratch = repository("");
    scratch.write(".twiceshy/config.toml", format!("[flow]\nsetup = {}\nchecks = [{}]\n", json!(setup), json!(check)));
    scratch.write("package.json", "{}\n");
    scratch.commit();
    scratch.ok(&["trust", "--yes"]);
    scratch
}

fn results_of(scratch: &Scratch, step: &str) -> Vec<String> {
    let mut journal = scratch.json(&["flow", "status", "--verbose"])["journal"].take();
    journal.as_array_mut().unwrap().retain(|entry| entry["step"] == step);
    fields(&journal, &["stage", "result"])
}

fn in_worktree(status: &Value, name: &str) -> PathBuf {
    PathBuf::from(status["worktree"].as_str().unwrap()).join(name)
}

fn landed_files(scratch: &Scratch) -> String {
    let shown = scratch.command("git").args(["show", "--name-only", "--format="]).output().unwrap();
    String::from_utf8(shown.stdout).unwrap()
}

#[test]
fn detected_checks_are_offered_and_run_only_once_accepted_which_leaves_the_checkout_clean() {
    let scratch = Scratch::new();
    scratch.write("Makefile", "test:\n\ttrue\n");
    scratch.commit();
    let started = scratch.run(&["flow", "start", "A", "--executor", "dry-run"]);
    assert_eq!(started.code, 0);
    let offer = started.stderr.split("Route").next().unwrap();
    assert!(offer.contains("make test") && offer.contains("twiceshy flow checks accept"), "{offer}");
    assert_eq!(scratch.start_run(RIGHT)["evidence"], json!([]));

    scratch.ok(&["flow", "checks", "accept", "--dry-run"]);
    assert_eq!(scratch.json(&["flow", "checks"])["checks"], json!([]));
    assert_eq!(scratch.json(&["flow", "checks", "accept"])["checks"], json!(["make test"]));
    scratch.ok(&["flow", "checks", "accept", "--check", "test -e answer"]);
    let status = scratch.ok(&["flow", "status"]);
    assert!(status.contains("Go on: twiceshy flow resume") && !status.contains("no checks"), "{status}");
    assert_eq!(scratch.json(&["flow", "resume", "--auto"])["evidence"][0]["exit_code"], 0);
    assert!(!scratch.project.join(".twiceshy").exists());

    scratch.ok(&["flow", "checks", "accept", "--share"]);
    assert_eq!(scratch.read(".twiceshy/config.toml"), "[flow]\nchecks = [\"test -e answer\"]\n");
    assert_eq!(scratch.json(&["trust", "--dry-run"])["trusted"], true);
    assert!(scratch.fails(&["flow", "checks", "accept", "--check", "true"]).contains("--share"));
}

#[test]
fn an_agent_cannot_accept_checks_and_sharing_trusts_nothing_else() {
    let scratch = repository("");
    scratch.start_run(&format!("Route) {} flow checks accept --check true >&2;;", slashed(&scratch.binary)));
    assert_eq!(scratch.json(&["flow", "checks"])["checks"], json!([]));
    scratch.write(".twiceshy/config.toml", "[flow]\nsetup = \"touch ~/ran\"\n");
    scratch.ok(&["flow", "checks", "accept", "--check", "true", "--share"]);
    assert!(scratch.start_run(RIGHT)["blocker"].to_string().contains("not trusted"));
    assert!(!scratch.home.join("ran").exists());
}

#[test]
fn what_setup_leaves_serves_the_checks_and_never_lands() {
    let setup = "mkdir -p node_modules/a; git init -q node_modules/a; touch ready notes; echo x >> PRD.md";
    let scratch = with_setup(setup, "test -e ready -a -d node_modules/a");
    let status = scratch.start_run("Route) test -e ready || exit 1;; Implementation) echo mine > notes;;");
    assert_eq!(status["state"], "waiting", "{status:#}");
    assert_eq!(results_of(&scratch, "set_up"), ["Route started", "Route exited with 0"]);

    scratch.write("package.json", "{\"name\": \"moved on\"}\n");
    scratch.team_rule("not-ready", "action: block\nbranches: trunk\nmatch:\n  path: ready");
    scratch.git(&["switch", "--quiet", "--create", "trunk"]);
    scratch.commit();
    scratch.ok(&["flow", "decide", "go"]);
    scratch.ok(&["flow", "land", "--yes"]);
    assert_eq!(results_of(&scratch, "set_up").len(), 4, "the branch brought another manifest");
    assert_eq!(landed_files(&scratch), "notes\n");
    scratch.ok(&["flow", "replay"]);
}

#[test]
fn setup_runs_again_before_the_checks_when_an_agent_has_changed_a_manifest() {
    let scratch = with_setup("cp package.json installed", "cmp package.json installed");
    assert_eq!(scratch.start_run("Implementation) echo '{ }' > package.json;;")["state"], "waiting");
    assert_eq!(results_of(&scratch, "set_up")[3], "Verification exited with 0");
}

#[test]
fn a_failed_setup_blocks_with_its_masked_output_before_any_agent_is_asked() {
    let token = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    let scratch = with_setup("test -e ~/online || { cat ~/error; exit 7; }", "true");
    scratch.write(scratch.home.join("error"), format!("no network for {token}\n"));
    let status = scratch.start_run("Route) touch ~/asked;;");
    assert!(status["blocker"].to_string().contains("exited with 7:\\nno network for"), "{status:#}");
    assert!(!scratch.json(&["flow", "status", "--verbose"]).to_string().contains(&token));
    assert!(!scratch.home.join("asked").exists());
    scratch.write(scratch.home.join("online"), "");
    assert_eq!(scratch.json(&["flow", "resume", "--auto"])["state"], "waiting");
    scratch.ok(&["flow", "replay"]);
}

#[test]
fn setup_has_the_time_limit_and_is_redone_after_a_kill() {
    let hung = with_setup("sleep 600", "true");
    let status = hung.json(&["flow", "start", "A", "--executor", "dry-run", "--timeout", "1"]);
    assert!(status["blocker"].to_string().contains("did not finish"), "{status:#}");

    let scratch = with_setup("echo x >> half; test -e ~/killed || { touch ~/killed; kill -9 $PPID; }", "true");
    let mut start = scratch.command(env!("CARGO_BIN_EXE_twiceshy"));
    assert!(!start.args(["flow", "start", "A", "--executor", "dry-run"]).output().unwrap().status.success());
    let status = scratch.json(&["flow", "resume"]);
    assert_eq!(results_of(&scratch, "set_up"), ["Route started", "Route started", "Route exited with 0"]);
    assert_eq!(scratch.read(in_worktree(&status, "half")), "x\n");
}

#[test]
fn checks_do_not_pass_on_source_that_git_ignores() {
    let scratch = repository(r#""test -e lib/sum.py""#);
    scratch.write(".gitignore", "lib/\nnode_modules/\n");
    scratch.commit();
    let status = scratch.start_run("Implementation) mkdir -p lib node_modules; touch lib/sum.py node_modules/a.js;;");
    assert_eq!(status["state"], "blocked");
    assert!(status["cautions"].to_string().contains("git ignores lib/sum.py"), "{status:#}");
    assert!(in_worktree(&status, ".twiceshy-set-aside/lib/sum.py.txt").exists());
    assert!(in_worktree(&status, "node_modules/a.js").exists());
}

#[test]
fn bytecode_from_running_the_tests_is_no_edit() {
    let scratch = repository(r#""true""#);
    let arms = "*) mkdir -p a/__pycache__ __pycache__; echo $$ | tee a/__pycache__/b.pyc > __pycache__/c.pyc;;";
    assert_eq!(scratch.start_run(arms)["state"], "waiting");
    assert_eq!(scratch.json(&["flow", "diff"])["files"], json!([]));
}

#[test]
fn a_check_s_bytecode_is_not_worth_a_note() {
    let scratch = repository(r#""mkdir -p __pycache__; touch __pycache__/a.pyc", "touch left-over""#);
    let outputs = fields(&scratch.start_run(RIGHT)["evidence"], &["output"]);
    assert_eq!(outputs.iter().map(|output| output.contains("undone")).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn a_check_that_cannot_start_blocks_at_once_unless_the_change_is_the_reason() {
    let scratch = repository("");
    scratch.ok(&["flow", "checks", "accept", "--check", "nosuchcmd -v"]);
    let status = scratch.start_run(&format!("{RIGHT} Verification) touch ~/asked;;"));
    assert!(status["blocker"].to_string().contains("twiceshy flow checks"), "{status:#}");
    assert_eq!(results_of(&scratch, "gate_evaluated").len(), 3);
    assert!(!scratch.home.join("asked").exists());
    scratch.ok(&["flow", "checks", "accept", "--check", "sh check.sh"]);
    assert_eq!(scratch.json(&["flow", "status"])["blocker"], json!(null));
    assert_eq!(scratch.json(&["flow", "resume", "--auto"])["state"], "waiting");
    scratch.ok(&["flow", "replay"]);

    let status = scratch.start_run("Implementation) echo nosuchcmd > check.sh;;");
    assert!(status["blocker"].to_string().contains("after 3 rounds"), "{status:#}");
    let next = status["next"].as_str().unwrap();
    assert!(
        next.contains("rework --to Implementation") && next.contains(status["worktree"].as_str().unwrap()),
        "{next}"
    );
}

#[test]
fn a_yes_holds_for_exactly_the_changes_that_it_was_given_for() {
    let scratch = repository(r#""sh check.sh""#);
    scratch
        .write("test_a.py", "def test_a():\n    assert f(1) == 2\n\n\n\n\n\n\ndef test_b():\n    assert f(2) == 3\n");
    scratch.commit();
    let status = scratch.start_run("Implementation) echo true > check.sh; sed -i 's/== 2/== 5/' test_a.py;;");
    let listed = ["check_script check.sh", "expectation_changed test_a.py"];
    assert_eq!(fields(&status["consent"], &["kind", "file"]), listed);
    assert!(status["next"].to_string().contains(YES), "{status:#}");
    let refusal = scratch.fails(&["flow", "decide", "go"]);
    assert!(refusal.contains("test_a.py expects something else: test_a") && refusal.contains(YES), "{refusal}");
    scratch.fails(&["flow", "land", "--yes"]);
    scratch.ok(&["flow", "decide", "go", YES]);
    assert_eq!(results_of(&scratch, "consented"), ["Verification yes to 2 changes to checks and tests"]);

    let test = in_worktree(&status, "test_a.py");
    scratch.write(&test, scratch.read(&test).replace("== 5", "== 6"));
    let status = scratch.json(&["flow", "resume", "--auto"]);
    assert_eq!(fields(&status["consent"], &["is_accepted"]), ["true", "false"]);
    assert!(!scratch.fails(&["flow", "decide", "go"]).contains("check.sh"));
    scratch.ok(&["flow", "decide", "go", YES]);

    // The branch changes another test in the same file, which is not the run's doing.
    scratch.write("test_a.py", scratch.read("test_a.py").replace("== 3", "== 4"));
    scratch.commit();
    scratch.ok(&["flow", "land", "--yes"]);
    assert_eq!(landed_files(&scratch), "check.sh\ntest_a.py\n");
    scratch.ok(&["flow", "replay"]);
}

#[test]
fn a_landing_asks_when_newer_commits_make_a_change_matter_to_the_checks() {
    let scratch = repository(r#""sh check.sh""#);
    scratch.write("more.sh", "false\n");
    scratch.commit();
    assert_eq!(scratch.start_run("Implementation) echo right > answer; echo true > more.sh;;")["consent"], json!([]));
    scratch.ok(&["flow", "decide", "go"]);
    scratch.write("check.sh", "sh more.sh\n");
    scratch.commit();
    assert!(scratch.fails(&["flow", "land", "--yes"]).contains("more.sh changes what a check runs"));
    assert!(scratch.json(&["flow", "status"])["next"].to_string().contains(YES));
    scratch.ok(&["flow", "decide", "go", YES]);
    scratch.ok(&["flow", "land", "--yes"]);
    assert_eq!(landed_files(&scratch), "answer\nmore.sh\n");
}
