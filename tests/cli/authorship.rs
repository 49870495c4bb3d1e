//! Whose changes the end of a turn holds against the agent. The agent's commands really run here.

use std::fs::File;
use std::time::Duration;

use serde_json::{Value, json};

use crate::scratch::{Answer, Scratch, bash};

const EDIT: &str = "echo b >> migrations/1.sql";

fn project() -> Scratch {
    let scratch = Scratch::teaching(&["No console.log in src/.", "Never edit files in migrations/."]);
    scratch.configure("[learn]\nautomatic = false\n");
    scratch.write(scratch.home.join(".gitconfig"), "[user]\nname = dev\nemail = dev@example.com\n");
    scratch.write("src/old.ts", "one();\nconsole.log(0);\n");
    scratch.write("migrations/1.sql", "a\n");
    scratch.commit();
    scratch
}

/// Runs a script unseen by the hook, well apart from any call by the file system's clock.
fn by_hand(scratch: &Scratch, script: &str) {
    std::thread::sleep(Duration::from_millis(25));
    let output = scratch.command("sh").args(["-ec", script]).output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    std::thread::sleep(Duration::from_millis(25));
}

/// Makes a call, during which `script` runs.
fn during(scratch: &Scratch, call: Value, script: &str) {
    assert_eq!(scratch.hook("PreToolUse", call.clone()).decision(), "pass");
    // On a busy machine git is slow, and the hook would stop looking at the tree for this turn.
    for busy in scratch.stored_files().iter().filter(|file| file.extension().is_some_and(|own| own == "tree-busy")) {
        let _ = File::open(busy).and_then(|file| file.lock_shared()).and_then(|()| std::fs::remove_file(busy));
    }
    by_hand(scratch, script);
    scratch.hook("PostToolUse", call);
}

fn run(scratch: &Scratch, command: &str) {
    during(scratch, bash(command), command);
}

fn script(scratch: &Scratch, script: &str) {
    during(scratch, bash("python3 tool.py"), script);
}

fn outcome(answer: &Answer) -> &'static str {
    match (answer.decision(), answer.notice()) {
        ("block", _) => "sent back",
        (_, "") => "ends",
        (_, notice) if notice.contains("may not be the agent's") => "user is told",
        (_, notice) => panic!("{notice}"),
    }
}

/// The answer to the end of a turn in which `work` was done.
fn turn(scratch: &Scratch, work: impl FnOnce(&Scratch)) -> Answer {
    scratch.prompt("go on");
    work(scratch);
    scratch.stop("Done.")
}

/// A branch `other`, on which a teammate has broken both rules.
fn with_a_teammates_branch() -> Scratch {
    let scratch = project();
    let work = format!("{EDIT}; echo 'console.log(7);' >> src/old.ts; git commit -qam theirs");
    by_hand(&scratch, &format!("git switch -qc other; {work}; git switch -q main"));
    scratch
}

#[test]
fn a_file_that_is_saved_during_a_call_is_the_agents_only_if_the_call_could_write_it() {
    let mcp = |tool: &str, path: &str| json!({ "tool_name": tool, "tool_input": { "path": path } });
    let in_background =
        json!({ "tool_name": "Bash", "tool_input": { "command": "./serve", "run_in_background": true } });
    for (call, expected) in [
        (bash("ls"), "ends"),
        (bash("git status && grep -r a . | head > /tmp/found"), "ends"),
        (bash("sed -i s/a/b/ src/*.ts"), "ends"),
        (mcp("mcp__files__read_file", "migrations/1.sql"), "ends"),
        (bash("npm test"), "user is told"),
        (in_background, "user is told"),
        (mcp("mcp__files__write_file", "src/old.ts"), "user is told"),
        (mcp("mcp__files__write_file", "migrations/1.sql"), "sent back"),
        (bash("python3 tool.py"), "sent back"),
    ] {
        let answer = turn(&project(), |scratch| during(scratch, call.clone(), EDIT));
        assert_eq!(outcome(&answer), expected, "{call}");
    }
}

#[test]
fn what_the_user_saves_between_calls_is_not_the_agents() {
    let answer = turn(&project(), |scratch| {
        by_hand(scratch, "echo 'console.log(1);' > src/first.ts");
        script(scratch, "true");
        by_hand(scratch, &format!("{EDIT}; echo 'console.log(2);' >> src/old.ts"));
        script(scratch, "echo 'two();' | tee -a src/old.ts src/first.ts; touch migrations/1.sql");
        by_hand(scratch, "echo 'console.log(3);' > src/last.ts");
    });
    assert_eq!(outcome(&answer), "ends");
}

#[test]
fn the_users_work_stays_theirs_when_the_agent_commits_it() {
    let answer = turn(&project(), |scratch| {
        script(scratch, "true");
        run(scratch, "git add .");
        by_hand(scratch, &format!("{EDIT}; echo 'console.log(2);' >> src/old.ts"));
        run(scratch, "git commit -qam all");
        script(scratch, "echo 'two();' >> src/old.ts");
    });
    assert_eq!(outcome(&answer), "ends");
}

#[test]
fn only_the_agents_lines_in_a_shared_file_are_named() {
    let scratch = project();
    by_hand(&scratch, "echo 'console.log(1);' >> src/old.ts");
    let answer =
        turn(&scratch, |scratch| script(scratch, "echo 'console.log(2);' >> src/old.ts; touch migrations/2.sql"));
    assert!(answer.reason().contains("(adds `console.log` to src/old.ts, line 4)"), "{answer:?}");
    assert!(!answer.reason().contains("migrations"), "a generator may create a protected file");
    script(&scratch, "sed -i 4d src/old.ts");
    assert_eq!(outcome(&scratch.stop("Mended.")), "ends");

    let reworded = turn(&scratch, |scratch| script(scratch, "sed -i 's/log(1)/log(one)/' src/old.ts"));
    assert_eq!(outcome(&reworded), "user is told");
}

#[test]
fn the_agent_is_left_alone_once_the_user_has_saved_over_its_change() {
    let answer = turn(&project(), |scratch| {
        script(scratch, EDIT);
        run(scratch, "git add .");
        by_hand(scratch, EDIT);
    });
    assert_eq!(outcome(&answer), "user is told");
}

#[test]
fn another_conversations_change_is_not_this_ones() {
    let edit = json!({ "tool_name": "Write", "tool_input": { "file_path": "src/new.ts", "content": "a" } });
    for (theirs, expected) in [(edit, "ends"), (bash("./generate"), "user is told"), (bash("ls"), "sent back")] {
        let scratch = project();
        scratch.prompt("go on");
        // The other conversation's call begins and ends inside this one's.
        let send = |event: &str, call: &Value, session: &str| {
            let mut payload = call.clone();
            payload["hook_event_name"] = event.into();
            (payload["session_id"], payload["tool_use_id"], payload["cwd"]) =
                (session.into(), "x".into(), json!(scratch.cwd));
            scratch.raw_hook(payload.to_string().as_bytes());
        };
        send("PreToolUse", &bash("./tool"), "first");
        send("PreToolUse", &theirs, "second");
        by_hand(&scratch, "sleep 0.3; echo 'console.log(1);' > src/new.ts");
        send("PostToolUse", &theirs, "second");
        send("PostToolUse", &bash("./tool"), "first");
        assert_eq!(outcome(&scratch.stop("Done.")), expected, "{theirs}");
    }
}

#[test]
fn what_git_brings_is_not_the_agents_also_when_a_script_asks_for_it() {
    for (command, from_a_script) in [
        ("git pull -q . other", "ends"),
        ("git merge -q --no-ff other -m merge", "ends"),
        ("git rebase -q other", "ends"),
        ("git cherry-pick other", "ends"),
        ("git reset -q --hard other", "ends"),
        ("git checkout -q other", "ends"),
        ("git merge --no-commit --no-ff other", "user is told"),
        ("git merge --squash other", "user is told"),
        ("git merge -q other && git reset -q HEAD~1", "user is told"),
    ] {
        assert_eq!(outcome(&turn(&with_a_teammates_branch(), |own| script(own, command))), from_a_script, "{command}");
    }
    for command in ["git merge --squash other && git commit -qm squash", "git diff main other | git apply"] {
        let answer = turn(&with_a_teammates_branch(), |scratch| {
            script(scratch, "true");
            run(scratch, command);
            script(scratch, "echo 'two();' >> src/old.ts");
        });
        assert_eq!(outcome(&answer), "ends", "{command}");
    }
}

#[test]
fn a_stash_brings_the_users_work_back() {
    let scratch = project();
    by_hand(&scratch, &format!("{EDIT}; git stash -q"));
    assert_eq!(outcome(&turn(&scratch, |scratch| script(scratch, "git stash pop"))), "user is told");
    assert_eq!(outcome(&turn(&scratch, |scratch| script(scratch, "git stash; git stash pop"))), "ends");
}

#[test]
fn a_pull_hides_nothing_that_the_agent_did_beside_it() {
    let work = "git pull -q . other; echo 'console.log(8);' >> src/old.ts; git commit -qam mine";
    let answer = turn(&with_a_teammates_branch(), |scratch| script(scratch, work));
    assert!(answer.reason().contains("(adds `console.log` to src/old.ts, line 4)"), "{answer:?}");
    assert!(!answer.reason().contains("migrations"), "{answer:?}");
}

#[test]
fn a_renamed_or_copied_file_adds_nothing_new() {
    let scratch = project();
    by_hand(&scratch, "printf 'mine();\\nconsole.log(1);\\n' > src/mine.ts");
    assert_eq!(outcome(&turn(&scratch, |scratch| run(scratch, "mv src/mine.ts src/ours.ts"))), "ends");
    for work in
        ["cp src/ours.ts src/b.ts; echo 'b();' >> src/b.ts", "cp src/old.ts src/c.ts", "git mv src/old.ts src/d.ts"]
    {
        assert_eq!(outcome(&turn(&scratch, |scratch| script(scratch, work))), "ends", "{work}");
    }
    let answer =
        turn(&scratch, |scratch| script(scratch, "mv src/ours.ts src/e.ts; echo 'console.log(5);' >> src/e.ts"));
    assert!(answer.reason().contains("(adds `console.log` to src/e.ts, line 3)"), "{answer:?}");
}

#[test]
fn commits_branches_and_later_calls_hide_nothing() {
    for afterwards in [
        &["git commit -qam fix"][..],
        &["git commit -qam fix", "git commit -q --amend -m better"],
        &["git commit -qam fix", "git checkout -q main"],
        &["git commit -qam fix && git checkout -q main && git merge -q fix"],
        &["git stash -q", "git stash pop"],
    ] {
        let answer = turn(&project(), |scratch| {
            run(scratch, "git checkout -qb fix");
            script(scratch, EDIT);
            afterwards.iter().for_each(|command| run(scratch, command));
        });
        assert!(answer.reason().contains("edits migrations/1.sql"), "{afterwards:?} {answer:?}");
    }
    for work in
        ["git checkout -qb fix; rm migrations/1.sql; git commit -qam a; git checkout -q main", "rm -r migrations"]
    {
        let answer = turn(&project(), |scratch| script(scratch, work));
        assert!(answer.reason().contains("deletes migrations/1.sql"), "{work} {answer:?}");
    }
    let answer = turn(&project(), |scratch| {
        script(scratch, "echo 'console.log(1);' >> src/old.ts");
        let input = json!({ "file_path": "src/old.ts", "old_string": "one", "new_string": "two" });
        during(scratch, json!({ "tool_name": "Edit", "tool_input": input }), "sed -i s/one/two/ src/old.ts");
    });
    assert_eq!(outcome(&answer), "sent back");
}

#[test]
fn a_commit_that_was_taken_back_breaks_no_rule() {
    let scratch = project();
    assert_eq!(outcome(&turn(&scratch, |own| script(own, &format!("{EDIT}; git commit -qam a")))), "sent back");
    run(&scratch, "git reset -q --hard HEAD~1");
    assert_eq!(outcome(&scratch.stop("Undone.")), "ends");
}

#[test]
fn changes_inside_a_submodule_are_seen() {
    let edit = "echo 'console.log(1);' >> src/lib/a.ts";
    for afterwards in ["true", "git -C src/lib commit -qam a", "git -C src/lib commit -qam a; git commit -qam a"] {
        let scratch = project();
        by_hand(&scratch, "git init -q ../lib; cd ../lib; echo 'console.log(0);' > a.ts; git add .; git commit -qm a");
        by_hand(&scratch, "git -c protocol.file.allow=always submodule add -q ../lib src/lib; git commit -qm lib");
        let answer = turn(&scratch, |scratch| script(scratch, &format!("{edit}; {afterwards}")));
        assert!(answer.reason().contains("(adds `console.log` to src/lib/a.ts, line 2)"), "{afterwards} {answer:?}");
    }
}

#[test]
fn a_sparse_checkout_is_judged_and_says_when_it_lacks_the_teams_rules() {
    let scratch = project();
    scratch.team_rule("no-npm", "match: [{ command: npm }]");
    scratch.commit();
    by_hand(&scratch, "git sparse-checkout set src");
    assert!(scratch.prompt("go on").notice().contains("git sparse-checkout add .twiceshy"));
    assert_eq!(outcome(&turn(&scratch, |scratch| script(scratch, "true"))), "ends");
    let answer = turn(&scratch, |scratch| script(scratch, &format!("mkdir migrations; {EDIT}")));
    assert!(answer.reason().contains("edits migrations/1.sql"), "{answer:?}");
}

#[test]
#[cfg(unix)]
fn git_runs_only_around_calls_that_can_write_unseen_and_a_call_does_not_wait_for_it() {
    let mut scratch = project();
    // This git never answers until it is told to, so a hook that waited for it would run into its deadline.
    let (calls, go) = (scratch.home.join("git-calls"), scratch.home.join("go"));
    let (calls_path, go_path) = (calls.display(), go.display());
    let git = format!("#!/bin/sh\necho \"$@\" >> {calls_path}\nuntil [ -e {go_path} ]; do sleep 0.05; done\n");
    let git = scratch.write(scratch.home.join("bin/git"), git);
    by_hand(&scratch, &format!("chmod +x {}", git.display()));
    scratch.variables.push(("PATH", format!("{}:/usr/bin:/bin", scratch.home.join("bin").display())));

    turn(&scratch, |scratch| drop([scratch.shell("ls | head"), scratch.agent_writes("src/a.ts", "a")]));
    assert!(!calls.exists());
    scratch.prompt("go on");
    assert!(scratch.hook("PreToolUse", bash("python3 tool.py")).0.is_null());
    let is_locked = |file: &std::path::PathBuf| File::open(file).is_ok_and(|file| file.try_lock().is_err());
    assert!(scratch.stored_files().iter().any(is_locked), "the look is still going on");
    scratch.write(go, "");
    crate::scratch::eventually(|| {
        std::fs::read_to_string(&calls).is_ok_and(|own| own.contains("untracked-files=normal"))
    });
}

#[test]
fn a_folder_with_too_many_untracked_files_is_in_doubt_and_the_rest_is_judged() {
    let scratch = project();
    (0..300).for_each(|number| drop(scratch.write(format!("src/data/{number}.ts"), "console.log(1);\n")));
    by_hand(&scratch, "true");
    assert_eq!(outcome(&turn(&scratch, |own| script(own, "echo 'a();' >> src/data/1.ts"))), "user is told");
    assert_eq!(outcome(&turn(&scratch, |own| script(own, EDIT))), "sent back");
}

#[test]
fn the_user_is_told_of_a_file_that_was_too_large_to_check() {
    let scratch = project();
    scratch.write("../big.ts", "a();\n".repeat(460_000));
    let answer = turn(&scratch, |scratch| script(scratch, "cat ../big.ts > src/big.ts"));
    assert!(answer.notice().contains("src/big.ts was not checked (it is too large"), "{answer:?}");
}

#[test]
fn what_the_user_typed_into_a_file_during_a_chat_is_not_the_agents() {
    assert_eq!(outcome(&turn(&project(), |scratch| by_hand(scratch, EDIT))), "ends");
}

#[test]
fn a_removal_from_a_file_that_the_user_also_changed_is_in_doubt() {
    for (by_the_user, by_the_agent, expected) in [
        ("true", "sed -i /one/d src/old.ts", "sent back"),
        ("sed -i /one/d src/old.ts", "echo >> src/old.ts", "user is told"),
    ] {
        let scratch = project();
        scratch.team_rule("keep-one", "action: block\nmatch: [{ removal: { text: { contains: one } } }]");
        scratch.commit();
        by_hand(&scratch, by_the_user);
        assert_eq!(outcome(&turn(&scratch, |scratch| script(scratch, by_the_agent))), expected);
    }
}

#[test]
fn only_the_agents_own_script_makes_an_obligation_due() {
    let scratch = Scratch::teaching(&["Run the tests before finishing."]);
    assert_eq!(outcome(&turn(&scratch, |scratch| during(scratch, bash("ls"), "echo a > a.ts"))), "ends");
    assert_eq!(outcome(&turn(&scratch, |scratch| script(scratch, "echo b > b.ts"))), "sent back");
}
