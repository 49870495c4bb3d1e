//! `flow land --pr`, against a bare repository and a stand-in for `gh`.

use super::*;

/// It notes its arguments and the body. With `~/gh-fails`, it opens the pull request and then reports a failure.
const GH: &str = r#"echo "$*" >> ~/gh-calls
case $2 in
list) cat ~/gh-open 2>/dev/null || echo '[{"url": "https://example.com/fork/1", "isCrossRepository": true}]';;
create) while [ "$1" != --body-file ]; do shift; done; cp "$2" ~/body
    echo '[{"url": "https://example.com/pull/7", "isCrossRepository": false}]' > ~/gh-open
    if [ -f ~/gh-fails ]; then echo 'HTTP 502' >&2; exit 1; fi; echo https://example.com/pull/7;;
esac"#;

pub(super) fn project_with_remote() -> Scratch {
    let mut scratch = project();
    scratch.sh("git init -q --bare ~/remote.git; git remote add origin ~/remote.git; git push -qu origin main");
    scratch.ok(&["trust", "--yes"]);
    scratch.script(scratch.home.join("bin/gh"), GH);
    scratch.variables.push(("PATH", format!("{}/bin:/usr/local/bin:/usr/bin:/bin", scratch.home.display())));
    scratch
}

fn push_from_elsewhere(scratch: &Scratch, branch: &str) {
    scratch.sh(&format!(
        "cd ~/remote.git; git update-ref refs/heads/{branch} \
         $(git -c user.name=Bo -c user.email=bo@example.com commit-tree -p main -m Elsewhere main^{{tree}})"
    ));
}

#[test]
fn a_pull_request_has_the_design_and_the_evidence_and_no_other_commit() {
    let scratch = project_with_remote();
    scratch.sh(
        "echo > private; git add private; git commit -qm Private; git tag -a v1 -m v1; git config push.followTags true",
    );
    let (home, root) = (scratch.home.display(), scratch.project.display());
    let design =
        format!("One file, {root}/answer, as in {home}/notes. DB_PASSWORD=kettle9drum\n```\n{}", "长".repeat(70_000));
    let answer = json!({ "status": "completed", "artefact": design, "stages": ["TechnicalDesign", "Implementation"] });
    scratch.write(scratch.home.join("answer.json"), answer.to_string());
    let command = "[ $TWICESHY_FLOW_STAGE != Implementation ] || echo 42 > answer; cat ~/answer.json";
    scratch.ok(&["flow", "start", REQUEST, "--auto", "--command", command]);
    for step in [["decide", "go"], ["resume", "--auto"], ["decide", "go"]] {
        scratch.ok(&["flow", step[0], step[1]]);
    }
    push_from_elsewhere(&scratch, "main");
    scratch.write("answer", "uncommitted");

    let before = scratch.checkout_state();
    assert!(scratch.ok(&["flow", "land", "--pr", "--dry-run"]).contains("1 unpushed commit will not be published"));
    let status = scratch.json(&["flow", "land", "--pr", "--yes"]);
    assert_eq!(status["landed"]["pull_request"], "https://example.com/pull/7");
    assert_eq!(scratch.checkout_state(), before);
    let head = text(&status["branch"]);
    let pushed =
        scratch.sh(&format!("cd ~/remote.git; git log --format=%s {head}; git tag; git ls-tree --name-only {head}"));
    assert!(pushed.starts_with("Add the answer\nElsewhere\nwork\n.git") && !pushed.contains("private"), "{pushed}");
    let create = format!("pr create --head {head} --base main --title Add the answer --body-file");
    assert!(scratch.sh("cat ~/gh-calls").contains(&create));
    let body = scratch.sh("cat ~/body");
    assert!(body.contains("## Design\n\nOne file, ./answer, as in ~/notes.") && body.contains(": exited with 0"));
    assert!(body.len() < 65_536 && !body.contains("kettle9drum") && body.matches("```").count().is_multiple_of(2));
    scratch.assert_tidy();
}

#[test]
fn it_is_safe_to_repeat_after_each_failure() {
    let scratch = project_with_remote();
    scratch.approved("echo 42 > answer");
    let flags = ["--pr", "--branch", "quiz"];
    scratch.script(scratch.home.join("bin/gh"), "echo 'run gh auth login' >&2; exit 4");
    assert!(scratch.landing_refused(&flags).contains("gh auth login"));
    scratch.script(scratch.home.join("bin/gh"), GH);
    scratch.script(scratch.home.join("remote.git/hooks/pre-receive"), "echo closed; exit 1");
    assert!(scratch.landing_refused(&flags).contains("closed"));
    assert_eq!(
        scratch.sh("rm ~/remote.git/hooks/pre-receive; touch ~/gh-fails; git -C ~/remote.git branch --list quiz"),
        ""
    );
    assert!(scratch.landing_refused(&flags).contains("HTTP 502"));

    push_from_elsewhere(&scratch, "main");
    assert!(scratch.ok(&["flow", "land", "--yes", "--pr", "--branch", "quiz"]).contains("https://example.com/pull/7"));
    let left = scratch.sh("grep -c create ~/gh-calls; git -C ~/remote.git log --format=%s quiz");
    assert_eq!(left, "1\nAdd the answer\nElsewhere\nwork");
    scratch.assert_tidy();
}

#[test]
fn it_pushes_over_nobodys_work_and_keeps_the_rules() {
    let scratch = project_with_remote();
    scratch.sh("echo unpushed > other; git commit -qam Unpushed");
    scratch.approved("echo more >> other");
    assert!(scratch.landing_refused(&["--pr"]).contains("Push them first"));
    scratch.sh("git push -q");
    push_from_elsewhere(&scratch, "taken");
    for head in ["taken", "main"] {
        assert!(scratch.landing_refused(&["--pr", "--branch", head]).contains("with other work on it"));
    }
    assert!(scratch.landing_refused(&["--pr", "--branch", "a..b"]).contains("cannot be the name"));
    scratch.team_rule("named", "action: block\nmatch:\n  branch_name: { must_match: '^feature/' }");
    scratch.team_rule("not-on-main", "action: block\nbranches: main\nmatch:\n  command: git commit");
    assert!(scratch.landing_refused(&["--pr"]).contains("the rule named"));
    scratch.sh("git switch -qc local");
    assert!(scratch.landing_refused(&["--pr"]).contains("origin has no branch local"));
    scratch.sh("git switch -q main");
    scratch.ok(&["flow", "land", "--yes", "--pr", "--branch", "feature/quiz"]);
}
