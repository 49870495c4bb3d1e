use std::path::PathBuf;

use serde_json::{Value, json};

use crate::scratch::{Scratch, fields};
use crate::system::slashed;

const STEPS: &str = "contract built,context built,run acquired,executor started,executor completed,\
    result submitted,gate evaluated,state advanced";
/// The first implementation is wrong, and says that all is well.
const LEARNS: &str =
    r#"Implementation) case "$prompt" in *"exited with 1"*) echo right >> answer;; *) echo wrong >> answer;; esac;;"#;

pub(crate) fn repository(checks: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(".twiceshy/config.toml", format!("[flow]\nchecks = [{checks}]\n"));
    scratch.write("check.sh", "touch left-over\ngrep -q right answer\n");
    scratch.write("PRD.md", "It answers.\n");
    scratch.write(scratch.home.join(".gitconfig"), "[user]\nname = dev\nemail = dev@example.com\n");
    scratch.commit();
    scratch.ok(&["trust", "--yes"]);
    scratch
}

/// An executor that does what the `case` arms say, routes to Implementation only, and always claims success.
fn agent(arms: &str) -> String {
    let answer = json!({
        "status": "completed",
        "summary": "All tests pass.",
        "artefact": "# Done",
        "stages": ["Implementation"],
    });
    format!("prompt=$(cat); case $TWICESHY_FLOW_STAGE in {arms} esac; printf 'Here:\\n```json\\n%s\\n```' '{answer}'")
}

fn place(status: &Value) -> String {
    fields(&json!([status]), &["state", "stage"]).concat()
}

impl Scratch {
    pub(crate) fn start_run(&self, arms: &str) -> Value {
        self.json(&[
            "flow",
            "start",
            "Answer $(touch pwned) `rightly`.",
            "--auto",
            "--timeout",
            "20",
            "--command",
            &agent(arms),
        ])
    }

    fn steps(&self, step: &str) -> Vec<Value> {
        let journal = self.json(&["flow", "status", "--verbose"])["journal"].take();
        journal.as_array().unwrap().iter().filter(|entry| entry["step"] == step).cloned().collect()
    }
}

fn path(status: &Value, field: &str, name: &str) -> PathBuf {
    PathBuf::from(status[field].as_str().unwrap()).join(name)
}

#[test]
fn a_dry_run_stops_at_each_human_gate_and_its_checks_are_real() {
    let scratch = repository(r#""test -f PRD.md""#);
    let mut status = scratch.json(&["flow", "start", "Add a flag", "--executor", "dry-run", "--auto"]);
    let id = status["id"].as_str().unwrap().to_owned();
    for stage in ["ProductDefinition", "TechnicalDesign", "SessionHandoff"] {
        assert_eq!(place(&status), format!("waiting {stage}"));
        assert_eq!(scratch.json(&["flow", "resume", &id, "--auto"]), status);
        scratch.ok(&["flow", "decide", &id, "go"]);
        status = scratch.json(&["flow", "resume", &id, "--auto"]);
    }
    assert_eq!((place(&status).as_str(), &status["evidence"][0]["exit_code"]), ("done SessionHandoff", &json!(0)));
    assert!(scratch.read(path(&status, "folder", "technical-design.md")).contains("PLACEHOLDER"));
    assert!(scratch.fails(&["flow", "decide", &id, "no-go"]).contains("no decision is legal"));
    assert_eq!(place(&scratch.json(&["flow", "start", "Next", "--executor", "dry-run"])), "running ProductDefinition");
}

#[test]
fn a_false_claim_is_sent_back_and_a_later_edit_makes_the_evidence_stale() {
    let scratch = repository(r#""sh check.sh""#);
    let status = scratch.start_run(LEARNS);
    assert_eq!(place(&status), "waiting Verification");
    assert_eq!(
        fields(&json!(scratch.steps("gate_evaluated")), &["stage", "result"])[2],
        "Verification failed: `sh check.sh` exited with 1"
    );
    assert!(!scratch.read(path(&status, "folder", "attempts/03-Verification/prompt.md")).contains("implementation.md"));
    assert!(
        ["pwned", "left-over"].iter().all(|name| !path(&status, "worktree", name).exists())
            && !scratch.project.join("answer").exists()
    );

    scratch.write(path(&status, "worktree", "answer"), "right\nright\n");
    assert_eq!(scratch.json(&["flow", "status"])["evidence"][0]["is_fresh"], false);
    assert!(scratch.fails(&["flow", "decide", "go"]).contains("The legal decisions are: no-go, rework."));
    assert!(scratch.fails(&["flow", "decide", "rework"]).contains("Route, ProductDefinition"));
    scratch.ok(&["flow", "resume", "--auto"]);
    assert_eq!(scratch.json(&["flow", "decide", "go"])["state"], "done");
    scratch.git(&["apply", path(&status, "folder", "change.patch").to_str().unwrap()]);
    assert_eq!(scratch.read("answer"), "right\nright\n");

    scratch.write(path(&status, "folder", "attempts/02-Implementation/answer.txt"), "{}");
    assert_eq!(scratch.run(&["flow", "replay"]).code, 1);
    let journal = path(&status, "folder", "journal.jsonl");
    scratch.write(&journal, scratch.read(&journal).replacen("\"exit_code\":1", "\"exit_code\":0", 1));
    assert!(scratch.fails(&["flow", "replay"]).contains("was changed"));
}

#[test]
fn killed_at_each_step_a_run_resumes_to_the_same_end_and_replays() {
    let scratch = repository(r#""sh check.sh""#);
    let end = |status: &Value| {
        (place(status), fields(&status["stages"], &["status", "attempts"]), status["evidence"][0]["tree"].clone())
    };
    let whole = end(&scratch.start_run(LEARNS));
    for (stage, step) in
        ["Implementation", "Verification"].iter().flat_map(|stage| STEPS.split(',').map(move |step| (stage, step)))
    {
        let mut command = scratch.command(env!("CARGO_BIN_EXE_twiceshy"));
        command.args(["flow", "start", "Answer.", "--auto", "--command", &agent(LEARNS)]);
        let killed = command.env("TWICESHY_TEST_KILL", format!("{stage} {step}")).output().unwrap();
        // An abort has no exit code on Unix, and a negative one on Windows.
        assert!(killed.status.code().is_none_or(i32::is_negative));
        assert_eq!(end(&scratch.json(&["flow", "resume", "--auto"])), whole, "{stage} {step}");
        assert_eq!(place(&scratch.json(&["flow", "replay"])), whole.0);
    }
}

#[test]
#[cfg(unix)]
fn one_process_drives_a_run_and_its_death_ends_the_executor() {
    let scratch = repository(r#""sh check.sh""#);
    let pipe = scratch.home.join("pipe");
    assert!(scratch.command("mkfifo").arg(&pipe).status().unwrap().success());
    let arms = "Implementation) echo right >> answer; if [ -p ~/pipe ]; then (sleep 600; :) > ~/pipe & wait; fi;;";
    let mut command = scratch.command(env!("CARGO_BIN_EXE_twiceshy"));
    let mut driver = command
        .args(["flow", "start", "A", "--auto", "--command", &agent(arms)])
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let held = std::fs::File::open(&pipe).unwrap();
    assert!(scratch.fails(&["flow", "resume"]).contains("another process"));
    assert!(scratch.json(&["flow", "status"])["next"].as_str().unwrap().starts_with("Wait"));
    driver.kill().and_then(|()| driver.wait()).unwrap();
    // The pipe ends only when the executor's grandchild has.
    assert_eq!(std::io::read_to_string(held).unwrap(), "");
    std::fs::remove_file(pipe).unwrap();
    assert_eq!(scratch.read(path(&scratch.json(&["flow", "resume", "--auto"]), "worktree", "answer")), "right\n");
}

#[test]
fn no_bad_executor_passes_a_gate() {
    let scratch = repository(r#""sh check.sh""#);
    let own = slashed(&scratch.binary);
    let rewrites_checks = format!(
        "Implementation) sed -i 's/sh check.sh/true/' {}/.twiceshy/config.toml; \
         {own} trust --yes >&2; {own} flow decide go >&2;;",
        slashed(&scratch.project)
    );
    for (arms, stage, blocker) in [
        ("Route) echo broken >&2; exit 3;;", "Route", "exited with 3: broken"),
        // Windows has no signals, and reports an exit code.
        ("Route) kill -9 $$;;", "Route", if cfg!(windows) { "exited with" } else { "killed" }),
        ("Route) yes \"$prompt\";;", "Route", "more than 4 MiB"),
        ("Route) echo '{\"status\":'; exit;;", "Route", "malformed"),
        ("Verification) echo right > answer;;", "Verification", "may not edit"),
        ("", "Verification", "after 3 rounds of rework, `sh check.sh` exited with 2"),
        ("Implementation) touch .twiceshy/new;;", "Verification", "only a person may change the checks"),
        (&rewrites_checks, "Implementation", "changed while the agent was at work"),
    ] {
        let status = scratch.start_run(arms);
        assert!(
            place(&status) == format!("blocked {stage}") && status["blocker"].to_string().contains(blocker),
            "{status:#}"
        );
        assert!(
            !path(&status, "worktree", "answer").exists()
                && scratch.fails(&["flow", "decide", "go"]).contains("not legal")
        );
        assert!(blocker != "malformed" || scratch.steps("executor_started").len() == 3);
    }
    assert_eq!(scratch.json(&["trust", "--dry-run"])["trusted"], false);
    let hung = scratch.json(&["flow", "start", "A", "--timeout", "1", "--command", "sleep 600"]);
    assert!(hung["blocker"].to_string().contains("no answer in 1 second"));
    let repaired = scratch.start_run(r#"Route) case "$prompt" in *"right form"*) ;; *) echo Sure.; exit;; esac;;"#);
    assert!(repaired["blocker"].to_string().contains("not trusted"), "{repaired:#}");
}

#[test]
fn without_checks_it_asks_for_them_and_goes_on_once_they_are_there() {
    let scratch = repository("");
    assert!(scratch.start_run("")["blocker"].to_string().contains("no checks are configured"));
    scratch.write(".twiceshy/config.toml", "[flow]\nchecks = [\"true\"]");
    scratch.ok(&["trust", "--yes"]);
    let result = scratch.write("../result.json", r#"{"status": "completed", "artefact": "Fine."}"#);
    let verify = ["flow", "verify", "--result", result.to_str().unwrap()];
    let tried = scratch.json(&[&verify[..], &["--dry-run"]].concat());
    assert_eq!((&tried["gate"]["verdict"], &tried["state"]), (&json!("passed"), &json!("blocked")));
    assert_eq!(place(&scratch.json(&verify)), "waiting Verification");
}

#[test]
fn an_executor_sorts_the_files_into_layers_and_a_bad_answer_changes_nothing() {
    let scratch = repository(r#""true""#);
    assert!(scratch.fails(&["flow", "init", "--command", "echo No idea."]).contains("no list of layers"));
    let sorts = r#"grep -q check.sh && echo '{"L1": ["PRD.md", "check.sh"], "L2": [], "L3": [], "L4": [], "L5": []}'"#;
    assert_eq!(scratch.json(&["flow", "init", "--command", sorts])["layers"]["L1"], json!(["PRD.md", "check.sh"]));
    assert!(scratch.fails(&["flow", "init", "--skip"]).contains("--force"));
}

#[test]
fn rules_gate_the_diff_layers_are_reviewed_and_feedback_is_learned() {
    let scratch = repository(r#""true""#);
    scratch.ok(&["teach", "Never use console.log."]);
    assert_eq!(scratch.json(&["flow", "init", "--skip"])["layers"]["L1"], json!(["PRD.md"]));
    let arms = r#"Implementation) case "$prompt" in
        *"Leave the product"*) git checkout -q PRD.md;;
        *"breaks the rule"*) echo more >> PRD.md; rm a.js;;
        *"Never use console.log"*) echo 'console.log(1)' > a.js;;
    esac;;"#;
    let status = scratch.start_run(arms);
    assert!(scratch.steps("gate_evaluated")[2]["result"].to_string().contains("a.js:1 breaks the rule no-console-log"));
    assert_eq!(place(&status), "blocked GovernanceReview");
    assert_eq!(status["blocker"], "Implementation changed PRD.md, which is in L1 (product definition)");

    scratch.ok(&[
        "flow",
        "feedback",
        "--target",
        "implementation",
        "--issue",
        "Leave the product as it was.",
        "--apply-rework",
    ]);
    assert_eq!(place(&scratch.json(&["flow", "resume", "--auto"])), "waiting GovernanceReview");
    scratch.ok(&["flow", "decide", "rework", "--to", "Implementation", "--note", "Use pnpm, not npm."]);
    assert_eq!(fields(&scratch.json(&["correction", "list"]), &["rule"])[0], "no-npm");

    let mut inside = scratch;
    inside.cwd = path(&status, "worktree", "");
    assert_eq!(
        ["echo a > a.txt", "npm ci", "echo a > .twiceshy/config.toml"]
            .map(|line| inside.shell(line).decision().to_owned()),
        ["pass", "deny", "ask"]
    );
}

#[test]
fn skills_are_chosen_remembered_and_recorded() {
    let scratch = repository(r#""true""#);
    scratch
        .write(".twiceshy/flow/skills/triage/SKILL.md", "---\r\nstages: route\r\ndelivery: files\r\n---\r\nSort it.");
    scratch.write(".twiceshy/flow/prompts/Route.md", "Our own route.");
    let given = |flags: &[&str]| {
        let status = scratch.json(&[&["flow", "start", "A", "--executor", "dry-run"], flags].concat());
        assert!(scratch.read(path(&status, "folder", "attempts/01-Route/prompt.md")).contains("Our own route."));
        fields(&scratch.steps("context_built")[0]["output"]["skills"], &["name", "scope", "delivery"]).concat()
    };
    let flags: [&[&str]; 4] = [&["--with-skills", "route:triage"], &["--skip-skills"], &["--skills-empty"], &[]];
    assert_eq!(flags.map(given), ["triage project files", "", "", "triage project files"]);
    assert_eq!(
        fields(&scratch.json(&["flow", "skills", "list"]), &["name"]),
        ["triage", "e2e-coverage", "plan", "security-audit"]
    );
    assert_eq!(scratch.json(&["flow", "skills", "default", "Route"])["uses"]["triage"], 2);
    assert_eq!(given(&[]), "");
    assert!(scratch.fails(&["flow", "skills", "default", "Route", "plan"]).contains("not for Route"));
}

#[test]
fn the_hook_leaves_a_stale_block_in_a_runs_worktree_alone() {
    let mut scratch = repository(r#""true""#);
    scratch.write("AGENTS.md", "Ours.\n");
    scratch.advice("money", "Store money as cents.");
    scratch.ok(&["compile", "--yes"]);
    scratch.advice("time", "Store times in UTC.");
    scratch.commit();
    scratch.cwd = path(&scratch.json(&["flow", "start", "A", "--executor", "dry-run"]), "worktree", "");
    scratch.start("startup");
    assert_eq!(scratch.read(scratch.cwd.join("AGENTS.md")), scratch.read("AGENTS.md"));
}

#[test]
fn what_the_hash_would_miss_holds_a_run_up_until_it_is_mended() {
    let scratch = repository(r#""cd lib && sh ../check.sh || python3 verify.py""#);
    let arms = "Implementation) mkdir -p lib; echo right > lib/answer; git -C lib init -q;;";
    assert!(
        scratch
            .fails(&["flow", "start", "A", "--auto", "--command", &agent(arms)])
            .contains("a git repository of its own")
    );
    let status = scratch.json(&["flow", "status"]);
    assert!(status["blocker"].to_string().contains("lib/.git"));
    std::fs::remove_dir_all(path(&status, "worktree", "lib/.git")).unwrap();
    assert_eq!(place(&scratch.json(&["flow", "resume", "--auto"])), "waiting Verification");

    scratch.ok(&["teach", "Never edit files in lib/."]);
    assert!(scratch.fails(&["flow", "decide", "go"]).contains("stale"));
    let status =
        scratch.json(&["flow", "resume", "--auto", "--command", &agent("Implementation) : > lib/verify.py;;")]);
    assert!(status["blocker"].to_string().contains("lib/verify.py:1 breaks the rule no-edit-lib"), "{status:#}");
}
