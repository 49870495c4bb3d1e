//! The repository and the branch that an effect lands on decide which rules hold.

use std::path::Path;

use serde_json::{Value, json};

use crate::scratch::{Scratch, bash};
use crate::system::slashed;

const NO_NPM: &str = "action: block\nmatch:\n  - command: npm";
const NO_COMMITS_ON_MAIN: &str = "action: block\nbranches: main\nmatch:\n  - command: git commit";

/// The decision on a call that the agent makes in `cwd`.
fn from(scratch: &Scratch, cwd: &Path, mut call: Value) -> String {
    call["cwd"] = json!(cwd);
    (call["hook_event_name"], call["session_id"]) = ("PreToolUse".into(), "first".into());
    call["tool_use_id"] = "call".into();
    scratch.raw_hook(call.to_string().as_bytes()).decision().to_owned()
}

fn write(path: &Path, content: &str) -> Value {
    json!({ "tool_name": "Write", "tool_input": { "file_path": path, "content": content } })
}

fn rule_file(front_matter: &str) -> String {
    format!("---\n{front_matter}\n---\nA rule.\n")
}

#[test]
fn the_branch_that_a_commit_lands_on_decides() {
    let scratch = Scratch::teaching(&["Never commit directly to main."]);
    scratch.write("a.txt", "a");
    scratch.commit();
    scratch.git(&["worktree", "add", "--quiet", "-b", "fix", "../fix"]);
    let (main, worktree) = (&scratch.project, &scratch.project.with_file_name("fix"));
    for (cwd, command, expected) in [
        (main, "git commit -m x".to_owned(), "deny"),
        (main, "cd ../fix && git commit -m x".to_owned(), "pass"),
        (main, "git -C ../fix commit -m x".to_owned(), "pass"),
        (main, "git switch -c x && git commit -m x".to_owned(), "pass"),
        (main, "git -C ../fix switch -c x && git commit -m x".to_owned(), "deny"),
        (worktree, "git commit -m x".to_owned(), "pass"),
        (worktree, format!("cd {} && git commit -m x", slashed(main)), "deny"),
        (worktree, format!("git -C {} commit -m x", slashed(main)), "deny"),
    ] {
        assert_eq!(from(&scratch, cwd, bash(&command)), expected, "{command} in {}", cwd.display());
    }
}

#[test]
fn a_command_is_judged_by_the_repository_that_it_runs_in() {
    let scratch = Scratch::new();
    scratch.team_rule("no-npm", NO_NPM);
    scratch.ok(&["teach", "--global", "Never run `git push --force`."]);
    scratch.git(&["init", "--quiet", "../plain"]);
    scratch.git(&["init", "--quiet", "../strict"]);
    scratch.write("../strict/.twiceshy/rules/no-make.md", rule_file("action: block\nmatch:\n  - command: make"));
    for (command, expected) in [
        ("cd ../plain && npm ci", "pass"),
        ("npm --prefix ../strict ci", "pass"),
        ("(cd ../plain && make) && npm ci", "deny"),
        ("cd .. && npm ci", "deny"),
        ("cd ../strict && make", "deny"),
        ("(cd ../strict && ls) && make", "pass"),
        ("git -C ../plain push --force", "deny"),
        ("git -C ../strict push --force", "deny"),
    ] {
        assert_eq!(scratch.shell(command).decision(), expected, "{command}");
        assert_eq!(scratch.json(&["explain", command])["decision"], expected, "{command}");
    }
    assert_eq!(scratch.shell("make -C ../strict").decision(), "deny");
    scratch.prompt("allow no-make");
    assert_eq!(scratch.shell("make -C ../strict").decision(), "pass");
}

#[test]
fn a_protected_file_is_protected_from_any_folder() {
    let scratch = Scratch::new();
    scratch.team_rule("frozen", "action: block\nmatch:\n  - path: { glob: [frozen/, vendor/lib/core/] }");
    scratch.team_rule("no-todo", "action: block\nmatch:\n  - text: TODO");
    scratch.git(&["init", "--quiet", "vendor/lib"]);
    let nested = scratch.project.join("vendor/lib");
    for cwd in [&scratch.project, &nested, scratch.project.parent().unwrap()] {
        for (file, expected) in [
            ("frozen/a.txt", "deny"),
            ("vendor/lib/core/a.txt", "deny"),
            ("a.txt", "deny"),
            ("vendor/lib/a.txt", "pass"),
        ] {
            let decision = from(&scratch, cwd, write(&scratch.project.join(file), "TODO"));
            assert_eq!(decision, expected, "{file} from {}", cwd.display());
        }
    }
}

#[test]
fn a_worktree_under_a_folder_named_modules_is_no_submodule() {
    let scratch = Scratch::new();
    scratch.git(&["init", "--quiet", "--initial-branch=main", "../modules/app"]);
    scratch.write("../modules/app/.twiceshy/rules/no-npm.md", rule_file(NO_NPM));
    scratch.git(&["-C", "../modules/app", "add", "."]);
    scratch.git(&["-C", "../modules/app", "commit", "--quiet", "-m", "Rules"]);
    scratch.git(&["-C", "../modules/app", "worktree", "add", "--quiet", "-b", "fix", "../../fix"]);
    let worktree = scratch.project.with_file_name("fix");
    assert_eq!(from(&scratch, &worktree, bash("npm ci")), "deny");
}

#[test]
fn a_submodule_has_the_projects_rules_its_own_and_its_own_branch() {
    let (scratch, library) = (Scratch::new(), Scratch::named("library"));
    library.team_rule("no-make", "action: block\nmatch:\n  - command: make");
    library.commit();
    scratch.team_rule("no-npm", NO_NPM);
    scratch.team_rule("not-on-main", NO_COMMITS_ON_MAIN);
    let address = library.project.to_str().unwrap();
    scratch.git(&["-c", "protocol.file.allow=always", "submodule", "--quiet", "add", address, "lib"]);
    scratch.git(&["-C", "lib", "switch", "--quiet", "-c", "fix"]);
    let commands = ["cd lib && npm ci", "cd lib && make", "make", "cd lib && git commit -m x", "git commit -m x"];
    let decisions = commands.map(|command| scratch.shell(command).decision().to_owned());
    assert_eq!(decisions, ["deny", "deny", "pass", "pass", "deny"]);
}

#[test]
fn the_branch_is_known_with_reftable() {
    let scratch = Scratch::new();
    let init = ["init", "--quiet", "--initial-branch=main", "--ref-format=reftable", "../table"];
    // Git has had reftable since 2.45, and an older one makes no such repository.
    if !scratch.command("git").args(init).output().unwrap().status.success() {
        return;
    }
    scratch.write("../table/.twiceshy/rules/not-on-main.md", rule_file(NO_COMMITS_ON_MAIN));
    let table = scratch.project.with_file_name("table");
    assert_eq!(from(&scratch, &table, bash("git commit -m x")), "deny");
    scratch.git(&["-C", "../table", "switch", "--quiet", "-c", "fix"]);
    assert_eq!(from(&scratch, &table, bash("git commit -m x")), "pass");
}

#[test]
fn a_folder_of_repositories_holds_them_to_its_rules() {
    let scratch = Scratch::new();
    scratch.write("../work/.twiceshy/rules/no-npm.md", rule_file(NO_NPM));
    scratch.git(&["init", "--quiet", "../work/api"]);
    assert_eq!(from(&scratch, &scratch.project.with_file_name("work"), bash("cd api && npm ci")), "deny");
}

#[test]
fn the_tests_of_another_repository_meet_no_requirement() {
    let scratch = Scratch::new();
    scratch.team_rule("tested", "action: block\nmatch:\n  - require: { task: test, before: git commit }");
    scratch.git(&["init", "--quiet", "../other"]);
    scratch.agent_writes("a.ts", "a");
    scratch.shell("cd ../other && npm test");
    assert_eq!(scratch.shell("git commit -m a").decision(), "deny");
    scratch.shell("npm test");
    assert_eq!(scratch.shell("git commit -m a").decision(), "pass");
}

#[test]
fn a_required_change_may_be_committed_on_the_branch() {
    let scratch = Scratch::new();
    let rule = "action: block\nmatch:\n  - require: { change: .changeset/, when: src/, before: gh pr create }";
    scratch.team_rule("changeset", rule);
    scratch.commit();
    scratch.git(&["switch", "--quiet", "-c", "fix"]);
    scratch.agent_writes("src/a.ts", "a");
    assert_eq!(scratch.shell("gh pr create --fill").decision(), "deny");
    scratch.write(".changeset/a.md", "Fix.");
    scratch.commit();
    assert_eq!(scratch.shell("gh pr create --fill").decision(), "pass");
}

#[test]
fn a_save_during_the_wait_for_permission_is_not_the_agents() {
    let scratch = Scratch::teaching(&["Never edit files in gen/."]);
    scratch.write("gen/a.txt", "a");
    scratch.commit();
    scratch.prompt("Go on.");
    let mut call = bash("python3 tool.py");
    scratch.hook("PreToolUse", call.clone());
    scratch.write("gen/a.txt", "the user's");
    std::thread::sleep(std::time::Duration::from_millis(1200));
    call["duration_ms"] = 20.into();
    scratch.hook("PostToolUse", call);
    let answer = scratch.stop("Done.");
    assert!(answer.decision() == "pass" && answer.notice().contains("gen/a.txt"), "{answer:?}");
}
