//! `twiceshy audit`. The cases of what counts as a breach are in `audit.txt`.

use std::fs::File;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::scratch::{Scratch, fields};
use crate::system::symlink;

const NO_NPM: &str = "action: warn\nmatch: [command: npm]";

/// Noon on a day of 2020.
fn day(number: u64) -> u64 {
    1_577_880_000 + number * 86_400
}

fn commit_on(scratch: &mut Scratch, number: u64) {
    let dates = ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, format!("{} +0000", day(number))));
    scratch.variables.extend(dates);
    scratch.commit();
    scratch.variables.retain(|(name, _)| !name.starts_with("GIT_"));
    // A reflog would name the branch, which a fresh clone cannot.
    std::fs::remove_dir_all(scratch.project.join(".git/logs")).unwrap();
}

fn saved_on(file: &Path, number: u64) {
    File::open(file).unwrap().set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(day(number))).unwrap();
}

/// Has `learn` read a conversation of that day, given in the syntax of `audit.txt`.
fn converse(scratch: &Scratch, number: u64, steps: &[&str]) {
    let (mut lines, mut branch) = (Vec::new(), String::new());
    for (place, step) in steps.iter().enumerate() {
        let step = step.replace('⏎', "\n").replace("LONG", &"long ".repeat(2000));
        let (verb, rest) = step.split_once(' ').unwrap();
        let (first, more) = rest.split_once(' ').unwrap_or((rest, ""));
        let path = scratch.project.join(first);
        let (tool, input) = match verb {
            "on" => {
                branch = rest.to_owned();
                continue;
            }
            ">" | "<" => ("", json!(rest)),
            "write" => ("Write", json!({ "file_path": path, "content": more })),
            "edit" => {
                let (old, new) = more.split_once(" => ").unwrap();
                ("Edit", json!({ "file_path": path, "old_string": old, "new_string": new }))
            }
            "tool" => (first, serde_json::from_str(more).unwrap()),
            _ => ("Bash", json!({ "command": rest })),
        };
        let error = match verb {
            "fails$" => "Exit code 1",
            "rejected$" => "The user doesn't want to proceed with this tool use.",
            "denied$" => "Permission to use Bash has been denied.",
            "cancelled$" => "<tool_use_error>Sibling tool call errored</tool_use_error>",
            _ => "",
        };
        let id = format!("call-{number}-{place}");
        let result =
            json!([{ "type": "tool_result", "tool_use_id": id, "content": error, "is_error": !error.is_empty() }]);
        let messages = match verb {
            ">" => vec![("user", input)],
            "<" => vec![("assistant", json!([{ "type": "text", "text": input }]))],
            _ => vec![
                ("assistant", json!([{ "type": "tool_use", "id": id, "name": tool, "input": input }])),
                ("user", result),
            ],
        };
        for (kind, content) in messages {
            let time = jiff::Timestamp::from_second((day(number) + lines.len() as u64) as i64).unwrap().to_string();
            let (session, message) = (format!("day-{number}"), json!({ "content": content }));
            let line = json!({
                "type": kind, "sessionId": session, "cwd": scratch.project, "timestamp": time, "gitBranch": branch,
                "message": message,
            });
            lines.push(format!("{line}\n"));
        }
    }
    let file = scratch.write(scratch.home.join(format!("chats/{number}.jsonl")), lines.concat());
    scratch.ok(&["learn", file.to_str().unwrap()]);
}

fn record(scratch: &Scratch, id: &str) -> Value {
    let audit = scratch.json(&["audit"]);
    audit["rules"].as_array().unwrap().iter().find(|rule| rule["id"] == id).unwrap().clone()
}

/// The conversations in which the rule was broken, the latest first.
fn broken_in(scratch: &Scratch, id: &str) -> Vec<String> {
    fields(&record(scratch, id)["breaches"], &["conversation"])
}

fn use_npm_on(scratch: &Scratch, days: &[u64]) {
    days.iter().for_each(|&number| converse(scratch, number, &["> Set it up", "$ npm install"]));
}

#[test]
fn only_what_the_history_shows_is_a_breach() {
    let mut wrong = Vec::new();
    for case in include_str!("audit.txt").split("\n== ").skip(1) {
        let lines: Vec<&str> = case.lines().collect();
        let (name, expected) = lines[0].rsplit_once(": ").unwrap();
        let (files, steps): (Vec<&str>, Vec<&str>) = lines[2..].iter().partition(|line| line.starts_with("committed "));
        let mut scratch = Scratch::new();
        scratch.team_rule("rule", &format!("{{action: warn, {}}}", lines[1]));
        for (path, text) in files.iter().filter_map(|line| line.strip_prefix("committed ")?.split_once(' ')) {
            scratch.write(path, text.replace('⏎', "\n") + "\n");
        }
        commit_on(&mut scratch, 0);
        converse(&scratch, 1, &steps);
        let found = record(&scratch, "rule");
        if format!("{} of {}", found["broken"], found["opportunities"]) != expected {
            wrong.push(format!("{name}: expected {expected}, found {found}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn an_adopted_rule_counts_from_its_line_through_rewrapping_moves_and_links() {
    let mut scratch = Scratch::new();
    scratch.write("CLAUDE.md", "Be brief.\n");
    commit_on(&mut scratch, 0);
    scratch.write("CLAUDE.md", "Be brief.\n\nNever use\nnpm.\n");
    commit_on(&mut scratch, 2);
    scratch.write("AGENTS.md", "# Rules\n\n- **Never** use `npm`.\n");
    std::fs::remove_file(scratch.project.join("CLAUDE.md")).unwrap();
    symlink("AGENTS.md", scratch.project.join("CLAUDE.md")).unwrap();
    commit_on(&mut scratch, 4);
    use_npm_on(&scratch, &[1, 3, 5, 7]);
    let adopted = |line: &str| format!("{NO_NPM}\nsource: {{file: CLAUDE.md, line: \"{line}\"}}");
    scratch.team_rule("old", &adopted("Never use `npm`."));
    scratch.team_rule("unsaved", &adopted("No npm at all."));
    scratch.team_rule("gone", &adopted("This line is not there."));
    saved_on(&scratch.write("AGENTS.md", scratch.read("AGENTS.md") + "- No npm at all.\n"), 6);

    assert_eq!(broken_in(&scratch, "old"), ["day-7", "day-5", "day-3"]);
    assert_eq!(broken_in(&scratch, "unsaved"), ["day-7"]);
    assert_eq!(record(&scratch, "old")["opportunities"], 3);
    assert_eq!(record(&scratch, "gone")["state"], "untried");

    // A shallow clone knows only that the line was there at its oldest commit.
    let head = std::fs::read_to_string(scratch.project.join(".git/refs/heads/main")).unwrap();
    scratch.write(".git/shallow", head);
    assert_eq!(broken_in(&scratch, "old"), ["day-7", "day-5"]);
}

#[test]
fn a_teams_rule_counts_from_its_first_commit() {
    let mut scratch = Scratch::new();
    let file = scratch.team_rule("first-name", NO_NPM);
    commit_on(&mut scratch, 2);
    std::fs::rename(&file, file.with_file_name("no-npm.md")).unwrap();
    commit_on(&mut scratch, 4);
    use_npm_on(&scratch, &[1, 3]);
    assert_eq!(broken_in(&scratch, "no-npm"), ["day-3"]);
    assert_eq!(scratch.json(&["audit"])["coverage"]["earlier_conversations"], 1);
}

#[test]
fn the_hooks_logs_are_read_first_and_the_mistake_that_taught_a_rule_is_no_breach() {
    let mut scratch = Scratch::new();
    scratch.prompt("Add lodash");
    scratch.shell("npm install lodash");
    scratch.prompt("No, use pnpm, not npm.");
    scratch.session = "second".into();
    scratch.prompt("Add dayjs");
    assert_eq!(scratch.shell("npm install dayjs").decision(), "deny");
    scratch.shell("pnpm add dayjs");
    let found = record(&scratch, "no-npm");
    assert_eq!([&found["broken"], &found["opportunities"], &found["excused"]["stopped"]], [0, 2, 1]);
}

#[test]
fn each_empty_part_says_what_to_do_and_a_full_screen_has_examples_costs_and_coverage() {
    let mut scratch = Scratch::new();
    let empty = scratch.ok(&["audit"]);
    assert!(empty.contains("`twiceshy learn`") && empty.contains("`twiceshy adopt`"), "{empty}");
    assert_eq!(scratch.json(&["audit"])["repeats"], json!([]));

    scratch.team_rule("no-npm", NO_NPM);
    scratch.team_rule("no-yarn", "action: warn\nmatch: [command: yarn]");
    scratch.advice("be-brief", "Be brief.");
    commit_on(&mut scratch, 0);
    converse(&scratch, 1, &["> Set it up", "$ npm install \u{1b}[2Jlodash"]);
    let screen = scratch.ok(&["audit"]);
    for part in
        ["1 of 1  Text of no-npm.", "npm install", "no-yarn (4 tokens)", "2 of 3 rules can be checked", "1 call in"]
    {
        assert!(screen.contains(part) && !screen.contains('\u{1b}'), "{part} is not in {screen}");
    }
}

#[test]
fn rules_with_the_same_breaches_take_one_place_on_the_screen() {
    let mut scratch = Scratch::new();
    ["first", "second"].into_iter().for_each(|id| drop(scratch.team_rule(id, NO_NPM)));
    commit_on(&mut scratch, 0);
    use_npm_on(&scratch, &[1]);
    assert_eq!(scratch.ok(&["audit"]).matches("1 of 1  Text of").count(), 1);
    assert_eq!(record(&scratch, "second")["broken"], 1);
}

#[test]
fn a_lesson_of_two_conversations_is_listed_with_its_quotes() {
    let mut scratch = Scratch::new();
    for session in ["first", "second"] {
        scratch.session = session.into();
        scratch.prompt("Always keep your summaries short.");
    }
    let repeat = &scratch.json(&["audit"])["repeats"][0];
    assert_eq!(repeat["conversations"], 2);
    assert_eq!(repeat["quotes"][0], "Always keep your summaries short.");
}
