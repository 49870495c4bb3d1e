//! Rules and calls in, verdicts out. The cases are the files in the folder `cases`, in blocks between empty lines.
//!
//! | Line | Meaning |
//! |---|---|
//! | `== {…}` | A rule's front matter. The other lines of the block are tried on each such rule |
//! | `text SENTENCE` | The rule's text |
//! | `file PATH: CONTENT`, `branch NAME` | The project, for the lines below |
//! | `root PATH`, `case ignored` | Where the project is, and its file system. They come before its files |
//! | `stop STEPS`, `pass STEPS` | The verdict on the last step. `▸` separates the steps |
//! | `because TEXT` | The finding of the `stop` above holds this text |
//! | `refused TEXT` | The rule is not valid, and the message holds this text |
//!
//! A step is a shell command, `@ps POWERSHELL`, `@background COMMAND`, `@PATH: CONTENT`, `@PATH: BEFORE ⇒ AFTER`,
//! `@read PATH`, `@tool NAME: INPUT`, `@reply TEXT` or `@prompt TEXT`. An earlier step has succeeded, unless it starts
//! with `✗` for a failure or `✓` for output that reports passing checks. `⏎` is a line break, and `#` starts a comment
//! line. `≠` starts a step that succeeded with output that reports a failure, and the step `@compact` drops the
//! context.

use std::path::Path;

use twiceshy_core::event::{Author, Call, Prompt};
use twiceshy_core::record::{Entry, Record, Status};
use twiceshy_core::rule::{Example, Rule, Spec};
use twiceshy_core::verdict::Finding;
use twiceshy_judge::examples::Trial;
use twiceshy_judge::{Case, Imagined, Subject, absolute};

const ROOT: &str = "/project";

fn example(step: &str) -> Example {
    let Some(special) = step.strip_prefix('@') else { return step.into() };
    match special.split_once(' ').unwrap_or((special, "")) {
        ("reply", text) => Example::reply(text),
        ("background", command) => Example { background: true, ..command.into() },
        ("ps", command) => Example { tool: Some(Call::POWERSHELL.into()), ..command.into() },
        ("read", path) => Example { read: Some(path.into()), ..Example::default() },
        ("tool", call) => {
            let (tool, input) = call.split_once(": ").unwrap_or((call, ""));
            Example { tool: Some(tool.into()), content: Some(input.into()), ..Example::default() }
        }
        (path, content) => match (path.trim_end_matches(':'), content.split_once(" ⇒ ")) {
            (path, Some((was, content))) => Example { was: Some(was.into()), ..Example::file(path, content) },
            (path, None) => Example::file(path, content),
        },
    }
}

fn earlier_entry(number: i64, step: &str, cwd: &Path) -> Entry {
    if let Some(text) = step.strip_prefix("@prompt ") {
        return Entry::Prompt(Prompt { text: text.into(), author: Author::Person });
    }
    if step == "@compact" {
        return Entry::Compact;
    }
    let (status, step) = match step.split_once(' ') {
        Some(("✗", step)) => (Status::Failed, step),
        Some(("✓", step)) => (Status::Passed, step),
        Some(("≠", step)) => (Status::Masked, step),
        _ => (Status::Succeeded, step),
    };
    let call = example(step).call().expect("an earlier step is a call or a prompt");
    Entry::Result { id: number.to_string(), cwd: cwd.into(), call, status, excerpt: String::new() }
}

fn judge(rule: &Rule, project: &Imagined, steps: &str) -> Option<Finding> {
    let mut steps: Vec<&str> = steps.split(" ▸ ").collect();
    let last = example(steps.pop().unwrap());
    let mut world = project.clone();
    let cwd = &project.root;
    world.records = (0..).zip(steps).map(|(at, step)| Record { at, entry: earlier_entry(at, step, cwd) }).collect();
    if let (Some(path), Some(was)) = (&last.path, &last.was) {
        world.files.insert(absolute(cwd, path.as_ref()), was.clone());
    }
    match &last.call() {
        Some(call) => Trial::new(rule).on(Subject::Call { call, cwd }, &world),
        None => Trial::new(rule).on(Subject::Finish { reply: last.reply.as_deref().unwrap() }, &world),
    }
}

/// The lines that do not hold of the rule `head`.
fn failures(head: &str, lines: &[&str]) -> Vec<String> {
    let spec = serde_saphyr::from_str::<Spec>(&head.replacen('{', "{ action: block,", 1));
    let spec = spec.map_err(|error| error.to_string());
    let spec = spec.and_then(|spec| twiceshy_judge::validate_new(&spec).map(|()| spec).map_err(|flaw| flaw.message));
    let refusal = lines.iter().find_map(|line| line.strip_prefix("refused "));
    let mut rule = match (spec, refusal) {
        (Ok(spec), None) => Rule { spec, ..Rule::default() },
        (Err(message), Some(expected)) if message.contains(expected) => return Vec::new(),
        (outcome, _) => return vec![format!("{head}  →  {:?}", outcome.map(|_| "it is valid"))],
    };
    let (mut project, mut found, mut wrong) = (Imagined::at(ROOT), None, Vec::new());
    for line in lines {
        let line = line.replace('⏎', "\n");
        let mut holds = true;
        match line.split_once(' ').unwrap() {
            ("text", text) => rule.text = text.into(),
            ("branch", name) => project.branch = Some(name.into()),
            ("root", path) => project.root = absolute("".as_ref(), path.as_ref()),
            ("case", "ignored") => project.case = Case::Ignored,
            ("file", file) => {
                let (path, content) = file.split_once(": ").unwrap();
                project.files.insert(absolute(&project.root, path.as_ref()), content.into());
            }
            (verdict @ ("stop" | "pass"), steps) => {
                found = judge(&rule, &project, steps).map(|finding| finding.what);
                holds = found.is_some() == (verdict == "stop");
            }
            ("because", text) => holds = found.as_ref().is_some_and(|what| what.contains(text)),
            _ => panic!("`{line}` is no case"),
        }
        if !holds {
            wrong.push(format!("{head}  →  {line:?}  found: {found:?}"));
        }
    }
    wrong
}

#[test]
fn every_case_holds() {
    let (mut wrong, mut rules) = (Vec::new(), 0);
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap() {
        let cases = std::fs::read_to_string(file.unwrap().path()).unwrap().replace("\r\n", "\n");
        for block in cases.split("\n\n") {
            let lines = block.lines().filter(|line| !line.starts_with('#'));
            let (heads, lines): (Vec<&str>, Vec<&str>) = lines.partition(|line| line.starts_with("== "));
            rules += heads.len();
            wrong.extend(heads.iter().flat_map(|head| failures(&head[3..], &lines)));
        }
    }
    assert!(rules > 0 && wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong.join("\n"));
}
