//! Keeps the two Fluent files and the code that uses them in step.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use twiceshy_core::correction::SkillState;
use twiceshy_core::fact::Kind;
use twiceshy_core::record::Response;
use twiceshy_core::rule::{Action, Scope};
use twiceshy_core::score::Judgement;
use twiceshy_core::standing::{Outcome, Tier};
use twiceshy_flow::stage::Stage;

use super::{Language, keyword_id};
use crate::web::pages::memory::Fate;

const LANGUAGES: [Language; 2] = [Language::En, Language::Zh];

/// Keywords that reach the pages as strings, or from an enum that does not list its variants.
const UNLISTED_KEYWORDS: &[&[&str]] = &[
    // Layers of memory.
    &["user memory", "repository", "team memory", "project memory", "local"],
    // States of a run, a stage and a check.
    &["running", "waiting", "blocked", "done", "stopped", "passed", "failed", "skipped", "pending"],
    &["fresh", "stale", "placeholder"],
    // A rule that is off, and decisions on a tried call.
    &["off", "deny", "ask", "pass"],
    // Origins of items under review.
    &["learned", "on probation", "skill"],
    // Steps in a run's journal.
    &["started", "contract built", "context built", "run acquired", "executor started", "executor completed"],
    &["result submitted", "gate evaluated", "state advanced", "decided", "resumed", "amended", "feedback given"],
    &["set up", "answered", "consent asked", "consented", "reopened", "cleaned", "landing began", "worktree moved"],
    &["landing verified", "committed", "landed", "landing stopped"],
];

type Variables = BTreeSet<String>;

#[test]
fn both_files_parse_and_every_message_formats() {
    for language in LANGUAGES {
        for (id, variables) in defined_messages(language) {
            let values: Vec<_> = variables.iter().map(|name| (name.as_str(), 2.into())).collect();
            let text = language.message(&id, &values).unwrap_or_default();
            assert!(!text.is_empty() && !text.contains(['{', '\n']), "{} {id}: {text:?}", language.tag());
        }
    }
}

#[test]
fn both_files_have_the_same_ids_and_variables() {
    let [english, chinese] = LANGUAGES.map(defined_messages);
    for id in english.keys().chain(chinese.keys()) {
        assert_eq!(english.get(id), chinese.get(id), "{id}");
    }
}

#[test]
fn every_message_in_the_code_exists_and_is_given_its_variables() {
    let defined = defined_messages(Language::En);
    for (id, variables) in used_messages() {
        assert_eq!(defined.get(&id), Some(&variables), "{id}");
    }
}

#[test]
fn no_message_is_unused() {
    let used: BTreeSet<String> = used_messages().into_iter().map(|(id, _)| id).collect();
    let unused: Vec<String> = defined_messages(Language::En).into_keys().filter(|id| !used.contains(id)).collect();
    assert!(unused.is_empty(), "{unused:?}");
}

#[test]
fn no_chinese_is_written_in_the_code() {
    for (path, code) in dashboard_code() {
        assert!(!code.contains(|letter| ('\u{3000}'..='\u{9fff}').contains(&letter)), "{}", path.display());
    }
}

#[test]
fn english_counts_have_a_singular() {
    let calls = |count: usize| Language::En.message("count-calls", &[("count", count.into())]).unwrap();
    assert_eq!([0, 1, 2, 12345].map(calls), ["0 calls", "1 call", "2 calls", "12345 calls"]);
}

#[test]
fn a_variable_is_inserted_as_it_is_and_escaped_by_the_page() {
    let text = Language::En.message("needs-project", &[("name", "<b>{ $name }".into())]).unwrap();
    assert_eq!(maud::html! { (text) }.into_string(), "Project: &lt;b&gt;{ $name }");
}

/// The ids in a language's file, each with the variables that its message mentions.
fn defined_messages(language: Language) -> BTreeMap<String, Variables> {
    let mut messages = BTreeMap::<String, Variables>::new();
    let mut id = "";
    for line in language.source().lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if !line.starts_with(' ') {
            id = line.split_once(" =").expect("a line that is not indented starts a message").0;
        }
        let variables = line.split('$').skip(1).filter_map(|rest| rest.split(is_outside_name).next());
        messages.entry(id.to_owned()).or_default().extend(variables.map(str::to_owned));
    }
    messages
}

/// Every use of the `text!` macro, and every keyword that a page may show.
fn used_messages() -> Vec<(String, Variables)> {
    let mut used: Vec<_> = keywords().iter().map(|keyword| (keyword_id(keyword), Variables::new())).collect();
    for (_, code) in dashboard_code() {
        let code: String = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        for (start, opening) in code.match_indices("text!(") {
            let arguments = split_arguments(&code[start + opening.len()..]);
            let variables = arguments[2..].iter().filter_map(|argument| argument.split_once(" = "));
            used.push((arguments[1].trim_matches('"').to_owned(), variables.map(|(name, _)| name.into()).collect()));
        }
    }
    used
}

fn keywords() -> Vec<String> {
    fn spelled(keywords: impl IntoIterator<Item: ToString>) -> Vec<String> {
        keywords.into_iter().map(|keyword| keyword.to_string()).collect()
    }
    [
        spelled(Action::ALL),
        spelled(Scope::ALL),
        spelled(Outcome::ALL),
        spelled(Response::ALL.iter().map(|&response| crate::web::words::response_keyword(response))),
        spelled(Tier::ALL),
        spelled(Judgement::ALL),
        spelled(SkillState::ALL),
        spelled(Kind::ALL),
        spelled(Fate::ALL.map(Fate::keyword)),
        spelled(Stage::all()),
        spelled(UNLISTED_KEYWORDS.concat()),
    ]
    .concat()
}

/// Takes the code that follows the opening parenthesis of a call.
fn split_arguments(code: &str) -> Vec<&str> {
    let (mut arguments, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, letter) in code.char_indices() {
        match letter {
            '(' => depth += 1,
            ')' if depth > 0 => depth -= 1,
            ',' | ')' if depth == 0 => {
                arguments.push(code[start..at].trim());
                start = at + 1;
                if letter == ')' {
                    break;
                }
            }
            _ => {}
        }
    }
    arguments
}

fn is_outside_name(letter: char) -> bool {
    !letter.is_ascii_alphanumeric() && letter != '_'
}

/// The dashboard's Rust files, without this one.
fn dashboard_code() -> Vec<(PathBuf, String)> {
    let mut pending = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("src/web")];
    let mut files = Vec::new();
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") && !path.ends_with(file!()) {
            let code = std::fs::read_to_string(&path).unwrap();
            files.push((path, code));
        }
    }
    files
}

#[test]
fn chinese_counts_conversations_with_one_measure_word() {
    let mixed: Vec<&str> =
        include_str!("../locales/zh-CN.ftl").lines().filter(|line| line.contains("个对话")).collect();
    assert_eq!(mixed, [""; 0]);
}
