//! What becomes of a tool call that a rule matches, and of one that would loosen a rule.

use twiceshy_core::event::{Call, Op};
use twiceshy_core::rule::Scope;

use crate::scratch::Scratch;

#[test]
fn each_action_does_what_it_says() {
    let scratch = Scratch::new();
    for action in ["block", "ask", "warn", "suggest", "passive"] {
        scratch.write_rule(Scope::Team, action, &format!("action: {action}\nmatch: [{{ command: {action}-me }}]"));
    }
    let twice = |command| [scratch.shell(command), scratch.shell(command)];
    assert_eq!(twice("block-me").each_ref().map(|answer| answer.decision()), ["deny", "deny"]);
    assert_eq!(twice("ask-me").each_ref().map(|answer| answer.decision()), ["ask", "ask"]);
    assert_eq!(twice("warn-me").each_ref().map(|answer| answer.decision()), ["deny", "pass"]);
    assert_eq!(scratch.shell("warn-me again").decision(), "deny");
    assert_eq!(
        twice("suggest-me").each_ref().map(|answer| (answer.decision(), answer.context().contains("Follow suggest"))),
        [("pass", true), ("pass", false)]
    );
    assert!(scratch.shell("passive-me").is_silent());
}

#[test]
fn from_the_third_try_the_agent_is_told_to_ask() {
    let scratch = Scratch::teaching(&["Use pnpm, not npm."]);
    let told = (0..5)
        .map(|_| scratch.shell("npm i"))
        .map(|answer| (answer.reason().contains("pnpm"), answer.reason().contains("ask the user")));
    assert_eq!(told.collect::<Vec<_>>(), [(true, false), (true, false), (true, true), (true, true), (true, true)]);
}

#[test]
fn asking_for_the_banned_thing_passes_a_private_rule_for_the_turn_and_makes_a_team_rule_ask() {
    let scratch = Scratch::teaching(&["Never use npm."]);
    scratch.write_rule(Scope::Team, "no-yarn", "action: block\nmatch: [{ command: yarn }]");
    scratch.prompt("use npm just this once, and run yarn audit");
    let passed = scratch.shell("npm i");
    assert!(passed.decision() == "pass" && passed.notice().contains("you asked for this"));
    assert_eq!(scratch.shell("yarn audit").decision(), "ask");
    scratch.prompt("now add zod");
    assert_eq!(scratch.shell("npm i zod").decision(), "deny");
}

#[test]
fn one_commit_passes_when_it_was_asked_for() {
    let scratch = Scratch::teaching(&["never commit unless I ask"]);
    for prompt in ["make the build pass", "Don't commit yet"] {
        scratch.prompt(prompt);
        assert_eq!(scratch.shell("git commit -m x").decision(), "deny");
    }
    scratch.prompt("fix it and commit");
    scratch.failing_shell("git commit -m x", "Exit code 1");
    assert_eq!(
        [scratch.shell("git commit -m x").decision(), scratch.shell("git commit -m y").decision()],
        ["pass", "deny"]
    );
    scratch.stop("Done. Shall I commit the rest?");
    scratch.prompt("yes");
    assert_eq!(scratch.shell("git commit -m y").decision(), "pass");
}

#[test]
fn only_the_user_loosens() {
    let scratch = Scratch::teaching(&["Never use npm."]);
    let file = scratch.app().find_rule("no-npm").unwrap().file;
    assert_eq!(scratch.agent_edits(file.to_str().unwrap(), "block", "passive").decision(), "ask");
    assert_eq!(scratch.agent_writes(".twiceshy/rules/a.md", "a").decision(), "ask");
    for command in [
        "twiceshy allow",
        "cd a && ~/bin/twiceshy rule disable no-npm",
        "rm -rf ~/.twiceshy",
        "rm -r .twiceshy",
        "echo '{}' | twiceshy hook claude-code",
    ] {
        assert_eq!(scratch.shell(command).decision(), "ask", "{command}");
    }
    for command in ["twiceshy rule list", "cat .twiceshy/rules/a.md", "echo twiceshy allow", "git add .twiceshy"] {
        assert_eq!(scratch.shell(command).decision(), "pass", "{command}");
    }
}

#[test]
fn every_way_of_writing_gets_one_verdict() {
    let scratch = Scratch::teaching(&["Never use print() in Python."]);
    scratch.write("a.py", "x = 1\n'''\nnote\n'''\n");
    let path = scratch.project.root.join("a.ipynb");
    let cell =
        Call { tool: "NotebookEdit".into(), op: Op::Cell { path, cell: None, source: "print(x)".into(), code: true } };
    let shell = [
        "cat > a.py <<EOF\nprint(x)\nEOF",
        "echo 'print(x)' >> a.py",
        "echo 'print(x)' | tee a.py",
        "sed -i 's/x = 1/print(x)/' a.py",
    ]
    .map(|command| scratch.shell(command));
    for answer in shell.iter().chain(&[
        scratch.agent_writes("a.py", "print(x)"),
        scratch.agent_edits("a.py", "x = 1", "print(x)"),
        scratch.call(cell),
    ]) {
        assert_eq!(answer.decision(), "deny");
    }
    // The rest of the file shows that this is inside a string.
    assert_eq!(
        [
            scratch.agent_edits("a.py", "note", "print(x)").decision(),
            scratch.shell("sed -i 's/note/print(x)/' a.py").decision()
        ],
        ["pass", "pass"]
    );
}

#[test]
fn undoing_and_redoing_both_count_as_loosening() {
    let scratch = Scratch::teaching(&["Never use npm."]);
    for verb in ["revert", "redo"] {
        let asked = scratch.shell(&format!("twiceshy rule {verb} no-npm"));
        assert!(asked.decision() == "ask" && asked.reason().contains(&format!("twiceshy rule {verb}")), "{asked:?}");
        assert_eq!(scratch.shell(&format!("twiceshy rule {verb} no-npm --dry-run")).decision(), "pass");
    }
}
