//! What the everyday commands print. The expected text is in `snapshots/`.
//!
//! After a change that is meant, run `INSTA_UPDATE=always cargo test --test cli output::` and read the diff.

use insta::assert_snapshot;

use crate::scratch::Scratch;
use crate::terminal::Terminal;

/// The commands, one after the other.
fn typed<'a>(scratch: &'a Scratch, lines: &[&str]) -> Terminal<'a> {
    let mut terminal = Terminal::new(scratch);
    lines.iter().for_each(|line| terminal.run(line));
    terminal
}

/// The help of each single command is in `docs/commands.md`, which `reference.rs` keeps current.
#[test]
fn help() {
    assert_snapshot!(typed(&Scratch::new(), &["--help"]));
}

#[test]
fn usage_errors() {
    let lines = [
        "taech",
        "rule list --new",
        "rule show",
        "rule edit no-npm --action forbid",
        "explain",
        "check --staged --since main",
        "teach --agent nobody 'Never use npm.'",
    ];
    assert_snapshot!(typed(&Scratch::new(), &lines));
}

#[test]
fn teach_a_check() {
    let lines = [
        "teach --dry-run 'Never use yarn.'",
        "teach 'Use pnpm, not npm.'",
        "teach '不要用 npm'",
        "teach --global Never force push.",
        "teach 'No console.log in src/.'",
        "rule list",
    ];
    assert_snapshot!(typed(&Scratch::new(), &lines));
}

#[test]
fn teach_with_a_history() {
    let scratch = Scratch::new();
    let mut terminal = Terminal::new(&scratch);
    terminal.agent_tries("npm install");
    terminal.agent_tries("ls");
    terminal.run("teach 'Never use npm.'");
    terminal.agent_tries("npm install");
    assert_snapshot!(terminal);
}

#[test]
fn teach_advice() {
    let scratch = Scratch::new();
    let mut terminal = Terminal::new(&scratch);
    terminal.run_with("teach", "Keep functions short.\n");
    terminal.run("rule list");
    assert_snapshot!(terminal);
}

#[test]
fn teach_refusals() {
    let scratch = Scratch::new();
    scratch.team_rule("no-rg", "action: block\nmatch: [{ command: rg }]");
    let lines = ["teach", "teach 'Do not use npm for now'", "teach 'Use rg instead of grep.'", "rule list --all"];
    assert_snapshot!(typed(&scratch, &lines));
}

#[test]
fn explain() {
    let scratch = Scratch::teaching(&["Never use npm.", "No console.log.", "Never say \"absolutely right\"."]);
    let lines = [
        "explain 'cat <<E\nnpm\nE\necho 好 && npm ci'",
        "explain 'echo npm'",
        "explain --write src/a.ts --content 'a(); console.log(1);'",
        "explain --reply 'You are absolutely right.'",
        // A call that is only explained has not been stopped.
        "allow",
        "rule disable no-npm",
        "explain 'npm ci'",
    ];
    assert_snapshot!(typed(&scratch, &lines));
}

#[test]
fn explain_a_command_that_loosens() {
    let lines = [
        "explain 'twiceshy rule revert no-npm'",
        "explain 'twiceshy rule redo no-npm'",
        "explain 'twiceshy rule redo no-npm' --agent codex",
    ];
    assert_snapshot!(typed(&Scratch::teaching(&["Never use npm."]), &lines));
}

#[test]
fn check() {
    let scratch = Scratch::teaching(&["No console.log.", "Never edit files in vendor/."]);
    scratch.write("a,b c.ts", "a(); console.log(1);");
    scratch.write("vendor/a", "a");
    let lines = ["check", "check --format github", "check --json", "check --staged", "check --since=--help"];
    assert_snapshot!(typed(&scratch, &lines));
}

#[test]
fn check_with_a_team_rule_that_does_not_load() {
    let scratch = Scratch::new();
    scratch.advice("torn", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n");
    assert_snapshot!(typed(&scratch, &["check"]));
}

#[test]
fn rule_list_and_show() {
    let scratch = Scratch::new();
    let mut terminal = typed(&scratch, &["rule list"]);
    scratch.ok(&["teach", "Use pnpm, not npm."]);
    scratch.advice("short", "Keep functions short.");
    terminal.agent_tries("npm ci");
    terminal.agent_tries("pnpm install");
    ["rule list", "rule show no-npm", "rule show short"].iter().for_each(|line| terminal.run(line));
    assert_snapshot!(terminal);
}

#[test]
fn rule_disable_revert_and_redo() {
    let scratch = Scratch::teaching(&["Never use npm."]);
    let mut terminal = Terminal::new(&scratch);
    for line in ["rule disable no-npm --dry-run", "rule disable no-npm", "rule revert no-npm", "rule redo no-npm"] {
        terminal.run(line);
        terminal.agent_tries("npm ci");
    }
    ["rule redo no-npm", "rule list --all", "rule history no-npm"].iter().for_each(|line| terminal.run(line));
    assert_snapshot!(terminal);
}

#[test]
fn rule_with_one_id_in_two_scopes() {
    let scratch = Scratch::teaching(&["Never use npm."]);
    scratch.team_rule("no-npm", "action: warn\nmatch: [{ command: npm }]");
    let lines = [
        "rule list --all",
        "rule show no-npm",
        "rule show team:no-npm",
        "rule disable private:no-npm",
        "rule revert private:no-npm",
        "rule disable team:no-npm",
        "rule show global:no-npm",
    ];
    assert_snapshot!(typed(&scratch, &lines));
}

#[test]
fn rule_with_an_unknown_id() {
    let lines =
        ["rule show no-nmp", "rule disable no-nmp", "rule revert no-nmp", "rule redo no-nmp", "rule show zebra"];
    assert_snapshot!(typed(&Scratch::teaching(&["Never use npm."]), &lines));
}

#[test]
fn rule_test_tells_a_miss_from_a_false_alarm() {
    let scratch = Scratch::new();
    scratch.team_rule("a", "action: block\nmatch: [{ command: npm }]\nexamples: { stop: [yarn], pass: [npm i] }");
    assert_snapshot!(typed(&scratch, &["rule test a"]));
}

#[test]
fn pack() {
    let scratch = Scratch::new();
    let mut terminal = Terminal::new(&scratch);
    terminal.agent_tries("git push -f");
    terminal.run("pack add git-safety");
    terminal.agent_tries("git push -f");
    assert_eq!(scratch.json(&["pack", "list"])[0]["added"], true);
    for line in ["pack add git-safety", "pack list", "pack remove git-safety", "rule list", "pack add git-safty"] {
        terminal.run(line);
    }
    assert_snapshot!(terminal);
}

#[test]
fn allow() {
    let scratch = Scratch::teaching(&["Use pnpm, not npm."]);
    let mut terminal = typed(&scratch, &["allow", "allow no-nmp"]);
    for line in ["allow --dry-run", "allow", "allow no-npm", "allow --wrong"] {
        terminal.agent_tries("npm view zod");
        terminal.run(line);
        terminal.agent_tries("npm view zod");
    }
    assert_snapshot!(terminal);
}

#[test]
fn review() {
    let scratch = Scratch::new();
    let mut terminal = typed(&scratch, &["review"]);
    terminal.agent_tries("yarn add zod");
    scratch.run_with(&["ingest", "insights", "-"], b"Never use yarn.\nNever use curl.\nNever use wget.\n");
    for line in ["review --list", "review --accept 1 --reject 2", "review --accept 2", "review --accept no-yarn"] {
        terminal.run(line);
    }
    terminal.run_with("review", "a\n");
    terminal.run("rule list");
    assert_snapshot!(terminal);
}
