//! The user's checkout, and the uncommitted work in it.

use super::*;

#[test]
fn a_change_lands_around_uncommitted_work() {
    let scratch = project();
    scratch.approved("echo 42 > answer; mkdir docs; echo > docs/new; rm lines; mkdir lines; echo > lines/inside");
    scratch.sh("echo staged > other; git add other; echo unstaged >> other; mkdir docs; echo mine > docs/mine
                echo > a.log; git config merge.autoStash true; git config branch.main.mergeOptions '--squash --no-ff'");
    scratch.land();
    let left = scratch.sh("git status --short --ignored; git stash list; git show :other; cat other");
    assert_eq!(left, "MM other\n?? docs/mine\n!! a.log\nstaged\nstaged\nunstaged");
    assert_eq!(scratch.sh("git show --format= --name-only"), "answer\ndocs/new\nlines\nlines/inside");
}

#[test]
fn uncommitted_work_in_the_way_is_named_and_left_alone() {
    let scratch = project();
    scratch.approved("echo 10 >> lines; rm other; echo 42 > answer; mkdir docs; echo > docs/new");
    for (work, name) in [
        ("sed -i 1d lines", "lines"),
        ("sed -i 1d lines; git add lines", "lines"),
        ("sed -i 1d lines; git add lines; git show HEAD:lines > lines", "lines"),
        ("rm lines", "lines"),
        ("chmod +x lines", "lines"),
        ("git mv lines renamed", "lines"),
        ("echo more >> other", "other"),
        ("echo mine > answer", "answer"),
        (": > answer", "answer"),
        ("echo mine > answer; git add -N answer", "answer"),
        ("echo mine > answer; echo answer > .git/info/exclude", "answer"),
        ("ln -s nowhere answer", "answer"),
        ("mkdir answer; echo > answer/a.log", "answer/a.log"),
        ("echo > docs", "docs"),
        ("ln -s ~ docs", "docs"),
    ] {
        // Git for Windows sees neither modes nor links.
        if cfg!(windows) && (work.starts_with("chmod") || work.starts_with("ln")) {
            continue;
        }
        scratch.sh(&format!("mkdir -p .git/info; {work}"));
        let refusal = scratch.landing_refused(&[]);
        assert!(refusal.contains(&format!("your uncommitted work in {name}\n")), "{work}: {refusal}");
        scratch.sh("git reset -q --hard; git clean -qfdx; rm -f .git/info/exclude");
    }
    scratch.sh("git update-index --assume-unchanged lines; echo hidden > lines");
    assert!(scratch.landing_refused(&[]).contains("lines"));
    scratch.sh("git update-index --no-assume-unchanged lines; git checkout -q lines");

    scratch.during_the_next_check("rm lines");
    for _ in 0..2 {
        assert!(scratch.fails(&["flow", "land", "--yes"]).contains("your uncommitted work in lines"));
    }
    assert_eq!(scratch.sh("git status --short; git rev-list --count main"), " D lines\n1");
}

#[test]
fn a_patch_that_was_applied_by_hand_is_not_in_the_way() {
    let scratch = project();
    scratch.approved("echo 10 >> lines; rm other; printf '\\0' > blob");
    scratch.sh(&format!("{} flow diff --binary | git apply", slashed(&scratch.binary)));
    scratch.land();
    assert_eq!(scratch.sh("git status --short; git ls-files [a-z]*"), "blob\nlines");
}

#[test]
fn a_checkout_in_the_middle_of_something_is_refused() {
    let scratch = project();
    scratch.approved("echo 42 > answer");
    scratch.sh(
        "git switch -qc side; echo a > other; git commit -qam a; git switch -q main; echo b > other; git commit -qam b",
    );
    for (begin, refusal, end) in [
        ("git switch -q --detach", "on no branch", "git switch -q main"),
        ("! git merge side", "a merge is under way", "git merge --abort"),
        ("! git rebase side", "a rebase is under way", "git rebase --abort"),
        ("! git cherry-pick side", "a cherry-pick is under way", "git cherry-pick --abort"),
        ("git checkout -q --orphan new", "no commit yet", "git checkout -q main"),
        ("touch .git/index.lock", "index.lock", "rm .git/index.lock"),
    ] {
        scratch.sh(begin);
        assert!(scratch.landing_refused(&[]).contains(refusal), "{begin}");
        scratch.sh(end);
    }
    scratch.land();
    scratch.assert_tidy();
}

#[test]
fn a_run_lands_in_the_checkout_that_the_user_is_in_but_not_in_another_clone() {
    let mut scratch = project();
    let address = "https://example.com/team/app.git";
    scratch.sh(&format!(
        "git remote add origin {address}; git clone -q . ../clone; git -C ../clone remote set-url origin {address}"
    ));
    scratch.ok(&["trust", "--yes"]);
    scratch.approved("echo 42 > answer");
    scratch.sh("git worktree add -q -b side ../side");
    scratch.cwd = scratch.project.with_file_name("clone");
    assert!(scratch.landing_refused(&[]).contains(&format!("Land it from {}.", scratch.project.display())));
    scratch.cwd = scratch.project.with_file_name("side");
    assert_eq!(scratch.land()["branch"], "side");
    assert!(scratch.cwd.join("answer").exists() && !scratch.project.join("answer").exists());

    scratch.cwd = scratch.project.clone();
    scratch.cwd = scratch.approved("echo 1 > second");
    assert_eq!(scratch.land()["branch"], "main");
    assert!(scratch.project.join("second").exists());
}

#[test]
fn a_change_lands_where_git_converts_line_ends() {
    let scratch = project();
    scratch.sh("git config core.autocrlf true; rm -r lines other .twiceshy; git checkout -q .");
    scratch.approved(r"printf '10\r\n' >> lines; echo 42 > answer");
    assert_eq!(scratch.json(&["flow", "diff"])["files"].as_array().unwrap().len(), 2);
    scratch.land();
    assert_eq!(scratch.sh("git status --short; git show main:lines"), format!("{LINES}10"));
    assert_eq!(scratch.read("answer"), "42\r\n");
}
