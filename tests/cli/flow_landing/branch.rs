//! What is committed, and on which branch.

use super::*;

/// The change has a link and an executable file, which Git for Windows does not see.
#[cfg(unix)]
#[test]
fn a_run_lands_as_one_commit_on_a_branch_that_has_moved() {
    let scratch = project();
    let work = "sed -i 1s/1/one/ lines; git mv other moved; printf '\\0\\1' > blob; echo > 'a 工具'; chmod +x 'a 工具'; \
                ln -s lines link; git commit -qam mine";
    scratch.approved(work);
    scratch.sh("sed -i 9s/9/nine/ lines; echo x > kept.log; git add -f kept.log; git commit -qam Theirs");
    assert!(text(&scratch.json(&["flow", "status"])["next"]).contains("twiceshy flow land add-the-answer"));

    let before = scratch.checkout_state();
    let plan = scratch.json(&["flow", "land", "--dry-run"]);
    assert_eq!((&plan["branch"], &plan["new_commits"]), (&json!("main"), &json!(1)));
    assert!(scratch.fails(&["flow", "land"]).contains("Pass --yes"));
    let declined = scratch.run_with(&["flow", "land"], b"n\n");
    assert!(declined.code == 1 && declined.stderr.contains("other => moved"), "{}", declined.stderr);
    assert_eq!(scratch.checkout_state(), before);

    let landed = scratch.land();
    assert_eq!(landed["commit"], scratch.sh("git rev-parse main"));
    let message = "Add the answer\n\nIt is needed for the quiz.\n\nThe answer is 42.";
    assert_eq!(scratch.sh("git log -1 --format='%an %ce %B'"), format!("Ann ann@example.com {message}"));
    assert_eq!(scratch.sh("git log --format=%s; git status --short"), "Add the answer\nTheirs\nwork");
    assert_eq!(
        scratch.sh("test -x 'a 工具' -a -f moved -a -f kept.log; sed -n '1p;9p' link; wc -c < blob"),
        "one\nnine\n2"
    );
    let status = scratch.json(&["flow", "status"]);
    assert_eq!(status["evidence"][0]["tree"], scratch.sh("git rev-parse main^{tree}"));
    assert_eq!(status["next"], "Nothing.");
    scratch.assert_tidy();

    assert_eq!(scratch.land(), landed);
    assert_eq!(scratch.ok(&["flow", "diff"]).trim_end(), scratch.sh("git -c core.quotePath=false show --format="));
    assert!(scratch.fails(&["flow", "decide", "rework", "--to", "Implementation"]).contains("no decision is legal"));
}

#[test]
fn nothing_lands_without_the_last_go_and_fresh_evidence() {
    let scratch = project();
    let worktree = PathBuf::from(text(&scratch.verified("echo 42 > answer")["worktree"]));
    assert!(scratch.landing_refused(&[]).contains("has not had your last go"));
    scratch.ok(&["flow", "decide", "go"]);
    scratch.write(worktree.join("answer"), "43\n");
    assert!(scratch.landing_refused(&[]).contains("edited after your go (answer)"));
    assert_eq!(scratch.json(&["flow", "resume", "--auto"])["state"], "waiting");
    scratch.ok(&["flow", "decide", "go"]);

    scratch.write(".twiceshy/config.toml", "[flow]\nchecks = [\"true\"]\n");
    assert!(scratch.landing_refused(&[]).contains("no trusted checks"));
    scratch.ok(&["trust", "--yes"]);
    scratch.land();
    assert_eq!(scratch.read("answer"), "43\n");
    scratch.assert_tidy();

    scratch.verified("echo 44 > answer");
    scratch.ok(&["flow", "decide", "no-go"]);
    assert!(scratch.landing_refused(&[]).contains("no-go"));
}

#[test]
fn an_agent_cannot_land_answer_or_clean() {
    let mut scratch = project();
    scratch.approved("echo 42 > answer");
    let accept = ["checks accept --check true", "decide go --accept-changed-checks"];
    for line in
        ["land --yes", "land x --pr -y", "land -y -m'Fix the sum'", "clean --yes", "answer yes"].iter().chain(&accept)
    {
        assert_eq!(scratch.shell(&format!("twiceshy flow {line}")).decision(), "ask", "{line}");
    }
    assert_eq!(scratch.shell("script -qc 'twiceshy flow land' /dev/null").decision(), "ask");
    for line in ["land --dry-run", "land -h", "diff", "show", "checks", "resume --auto"] {
        assert_eq!(scratch.shell(&format!("twiceshy flow {line}")).decision(), "pass", "{line}");
    }
    scratch.variables.push((twiceshy_flow::INSIDE_RUN, "a-run".into()));
    for arguments in [["flow", "land", "--yes"], ["flow", "clean", "--yes"], ["flow", "answer", "yes"]] {
        assert!(scratch.fails(&arguments).contains("only a person"));
    }
}

#[test]
fn only_the_runs_own_change_follows_to_another_branch_or_a_rewritten_one() {
    let scratch = project();
    scratch.sh("git switch -qc feature; echo > private; git add private; git commit -qm private");
    scratch.approved("echo 42 > answer");
    scratch.sh("git switch -q main; echo new > other; git commit -qa --amend -m rewritten");
    assert_eq!(scratch.json(&["flow", "land", "--dry-run"])["began_on"], "feature");
    scratch.land();
    assert_eq!(
        scratch.sh("git log --format=%s; ls; cat other"),
        "Add the answer\nrewritten\nanswer\nlines\nother\nnew"
    );
}

#[test]
fn a_change_that_is_empty_or_there_already_makes_no_commit() {
    let scratch = project();
    for work in ["true", "echo 42 > answer"] {
        scratch.approved(work);
        scratch.sh(&format!("{work}; git add --all; git commit -qm same --allow-empty"));
        assert_eq!(scratch.land()["commit"], Value::Null);
        assert_eq!(scratch.sh("git log -1 --format=%s"), "same");
        scratch.assert_tidy();
    }
}

#[test]
fn a_branch_that_moves_during_the_checks_is_verified_again() {
    let scratch = project();
    scratch.approved("echo 42 > answer");
    scratch.during_the_next_check("git commit -qm late --allow-empty");
    scratch.land();
    assert_eq!(scratch.sh("git log --format=%s"), "Add the answer\nlate\nwork");

    // A fast-forward alone would bring the dropped commit back.
    scratch.approved("echo 1 > second");
    scratch.during_the_next_check("git reset -q --hard HEAD^");
    scratch.land();
    assert_eq!(scratch.sh("ls"), "lines\nother\nsecond");

    scratch.approved("echo 1 > third");
    scratch.during_the_next_check("git switch -qc elsewhere");
    assert!(scratch.landing_refused(&[]).contains("now on elsewhere"));
}

#[test]
fn landings_at_the_same_time_take_turns() {
    let scratch = project();
    let ids = ["a", "b"].map(|name| scratch.approved(&format!("echo 1 > {name}")).file_name().unwrap().to_owned());
    let start = |id| {
        let mut command = scratch.command(env!("CARGO_BIN_EXE_twiceshy"));
        command.args(["flow", "land", "--yes"]).arg(id).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    let codes = [&ids[0], &ids[1], &ids[0]].map(start).map(|mut child| child.wait().unwrap().code().unwrap());
    assert!(codes[1] == 0 && codes[0].min(codes[2]) == 0, "{codes:?}");
    assert_eq!(scratch.sh("git rev-list --count main; git status --short; ls"), "3\na\nb\nlines\nother");
    scratch.assert_tidy();
}

#[test]
fn the_users_hooks_and_signature_apply_and_what_a_hook_changes_is_verified() {
    let scratch = project();
    scratch.sh("git config core.hooksPath hooks.log; git config commit.gpgsign true; git config gpg.program ~/sign");
    let signs = "cat > /dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo '-----BEGIN PGP SIGNATURE-----'";
    scratch.script(scratch.home.join("sign"), signs);
    scratch.script("hooks.log/commit-msg", "echo '\nTicket: 7' >> \"$1\"");
    scratch.script("hooks.log/pre-commit", "echo 'Not today.'; exit 1");
    let worktree = scratch.approved("echo 42 > answer");
    assert!(scratch.landing_refused(&[]).contains("Not today."));
    assert!(text(&scratch.json(&["flow", "status"])["landing_failure"]).contains("Not today."));
    assert_eq!(scratch.read(worktree.join("answer")), "42\n");

    scratch.script("hooks.log/pre-commit", "echo formatted >> answer; git add answer");
    let status = scratch.json(&["flow", "land", "--yes", "--message", "# 7: answer\n\nDB_PASSWORD=kettle9drum"]);
    assert_eq!(status["evidence"][0]["tree"], scratch.sh("git rev-parse main^{tree}"));
    let commit = scratch.sh("git cat-file commit main; cat answer");
    assert!(["gpgsig", "# 7: answer", "Ticket: 7", "formatted"].iter().all(|part| commit.contains(part)), "{commit}");
    assert!(!commit.contains("kettle9drum"));

    scratch.approved("echo 1 > second");
    scratch.script("hooks.log/pre-commit", "echo > broken; git add broken");
    assert_eq!(scratch.run(&["flow", "land", "--yes"]).code, 1);
    assert!(!scratch.project.join("second").exists());
}

#[test]
fn rules_about_commits_and_branches_hold() {
    let scratch = project();
    scratch.team_rule("not-unasked", "action: block\nmatch:\n  command: git commit");
    scratch.team_rule("typed", "action: block\nmatch:\n  commit: { must_match: '^(feat|fix): ' }");
    scratch.team_rule("not-on-main", "action: block\nbranches: main\nmatch:\n  command: git commit");
    scratch.team_rule("frozen", "action: block\nbranches: release\nmatch:\n  path: answer");
    scratch.commit();
    scratch.approved("echo 42 > answer");
    assert!(scratch.landing_refused(&[]).contains("the rule not-on-main"));
    scratch.sh("git switch -qc release");
    assert!(scratch.landing_refused(&[]).contains("the rule frozen"));
    scratch.sh("git switch -qc feature");
    assert!(scratch.landing_refused(&["--message", "Untyped"]).contains("the rule typed"));
    scratch.land();
    assert_eq!(scratch.sh("git log -1 --format=%s"), "feat: add the answer");
}

#[test]
fn an_approved_change_lands_after_its_worktree_and_its_objects_are_gone() {
    let scratch = project();
    let worktree = scratch.approved("echo 42 > answer; printf '\\0' > blob");
    let id = worktree.file_name().unwrap().display();
    scratch.sh(&format!("git worktree remove --force {id}; git branch -qD twiceshy/{id}; git gc -q --prune=now"));
    scratch.land();
    assert_eq!(scratch.sh("git show main:answer"), "42");
    scratch.assert_tidy();
}
