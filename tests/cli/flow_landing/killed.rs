//! Landings that are killed, by strace, at the calls with which they write and start or await other programs.
#![cfg(target_os = "linux")]

use super::pull_request::project_with_remote;
use super::*;

const CALLS: [&str; 8] = ["write", "fdatasync", "rename", "renameat", "unlink", "unlinkat", "clone3", "wait4"];
/// So many calls of each kind are tried. With `TWICESHY_TEST_EVERY_KILL` set, all of them are.
const SAMPLES: usize = 2;

/// Kills `twiceshy flow land --yes FLAGS` again and again from the same start, and has `inspect` look at what is left.
fn after_each_kill(scratch: &Scratch, flags: &str, inspect: impl Fn(&str)) {
    let saved = tempfile::tempdir().unwrap();
    let (saved, trace) = (saved.path().join("start"), saved.path().join("trace"));
    let (saved, trace, all) = (saved.display(), trace.display(), scratch.home.parent().unwrap().display());
    let land = format!("{} flow land --yes {flags} >/dev/null 2>&1 || :", env!("CARGO_BIN_EXE_twiceshy"));
    let traced = scratch.sh(&format!("cp -a {all} {saved}; strace -o {trace} {land}; cat {trace}"));
    for call in CALLS {
        let total = traced.lines().filter(|line| line.starts_with(&format!("{call}("))).count();
        let stride = if std::env::var_os("TWICESHY_TEST_EVERY_KILL").is_some() { 1 } else { total / SAMPLES + 1 };
        // The calls at the end are those that change the branch.
        for when in (1..=total).rev().step_by(if call == "fdatasync" { 1 } else { stride }) {
            scratch.sh(&format!(
                "cd /; rm -rf {all}/*; cp -a {saved}/. {all}; cd {}
                 strace -o /dev/null -e trace={call} -e inject={call}:signal=KILL:when={when} {land}",
                scratch.project.display()
            ));
            inspect(&format!("killed at {call} {when} of {total}"));
        }
    }
    assert!(traced.contains("fdatasync("), "strace saw no landing: {traced}");
}

fn approved_behind_its_branch(scratch: &Scratch, theirs: &str) {
    scratch.approved("sed -i 1s/1/one/ lines; echo 42 > answer");
    scratch.sh(&format!("sed -i {theirs}s/.*/theirs/ lines; git commit -qam Theirs; echo mine > other; git add other"));
}

#[test]
fn the_branch_is_as_it_was_or_has_the_commit_and_the_next_landing_finishes() {
    let scratch = project();
    approved_behind_its_branch(&scratch, "9");
    after_each_kill(&scratch, "", |kill| {
        let log = scratch.sh("git log --format=%s");
        assert_eq!(log.trim_start_matches("Add the answer\n"), "Theirs\nwork", "{kill}");
        let again = scratch.run(&["flow", "land", "--yes"]);
        assert_eq!(again.code, 0, "{kill}: {}", again.stderr);
        let end = scratch.sh("git log --format=%s; git status --short; sed -n '1p;9p' lines; cat answer other");
        assert_eq!(end, "Add the answer\nTheirs\nwork\nM  other\none\ntheirs\n42\nmine", "{kill}");
        scratch.assert_tidy();
    });
}

#[test]
fn a_conflict_still_goes_back() {
    let scratch = project();
    approved_behind_its_branch(&scratch, "1");
    let before = scratch.checkout_state();
    after_each_kill(&scratch, "", |kill| {
        let again = scratch.run(&["flow", "land", "--yes"]);
        assert_eq!(scratch.json(&["flow", "status"])["stage"], "Implementation", "{kill}: {}", again.stderr);
        assert_eq!(scratch.ok(&["flow", "diff"]).matches("+<<<<<<<").count(), 1, "{kill}");
        assert_eq!(scratch.checkout_state(), before, "{kill}");
    });
}

#[test]
fn one_pull_request_is_opened() {
    let scratch = project_with_remote();
    scratch.approved("echo 42 > answer");
    after_each_kill(&scratch, "--pr --branch quiz", |kill| {
        let again = scratch.run(&["flow", "land", "--yes", "--pr", "--branch", "quiz"]);
        assert_eq!(again.code, 0, "{kill}: {}", again.stderr);
        let end = scratch.sh("grep -c create ~/gh-calls; git -C ~/remote.git log --format=%s quiz");
        assert_eq!(end, "1\nAdd the answer\nwork", "{kill}");
        scratch.assert_tidy();
    });
}

#[test]
fn files_that_a_killed_git_left_half_written_are_finished() {
    let scratch = project();
    scratch.approved("echo 42 > answer; echo 10 >> lines; echo new > other");
    // The filter runs as git writes `other` into the checkout, which is after the other two files.
    let dies =
        format!("if [ $PWD = {} ] && rm ~/dies 2>/dev/null; then kill -9 $PPID; fi; cat", scratch.project.display());
    scratch.sh("mkdir -p .git/info; echo 'other filter=dies' > .git/info/attributes; touch ~/dies");
    scratch.git(&["config", "filter.dies.smudge", &dies]);
    assert!(scratch.fails(&["flow", "land", "--yes"]).contains("killed"));
    assert!(scratch.fails(&["flow", "land", "--yes"]).contains("index.lock"));
    assert_eq!(scratch.sh("git rev-list --count main; cat answer; rm .git/index.lock; echo 1 > lines"), "1\n42");
    scratch.land();
    assert_eq!(scratch.sh("git status --short; cat answer other; tail -1 lines"), "42\nnew\n10");
}

#[test]
fn what_is_edited_in_the_worktree_after_a_kill_is_set_aside() {
    let scratch = project();
    let worktree = scratch.approved("echo 42 > answer");
    // The hook's parent is git, whose parent is twiceshy.
    scratch.script(".git/hooks/pre-commit", "rm $0; kill -9 $(cut -d' ' -f4 /proc/$PPID/stat)");
    scratch.sh(&format!("! {} flow land --yes", env!("CARGO_BIN_EXE_twiceshy")));
    assert!(text(&scratch.json(&["flow", "status"])["next"]).contains("interrupted"));
    scratch.write(worktree.join("answer"), "43\n");
    let status = scratch.json(&["flow", "land", "--yes"]);
    let (_, patch) = text(&status["cautions"][0]).split_once("edits in ").unwrap();
    assert!(scratch.read(patch).contains("+43") && scratch.read("answer") == "42\n");
}
