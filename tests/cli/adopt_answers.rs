//! What the model that answers an `adopt` job is told, and how its entries are named.

use serde_json::{Value, json};

use crate::adopt::{TERRAFORM, adopted, answer, ban, job, no_destroy, send};
use crate::scratch::Scratch;

#[test]
fn an_id_stays_whole_and_later_jobs_know_it() {
    let scratch = adopted("- 不管发生什么，都别动线上的 terraform 资源\n");
    let (words, mut entry) = no_destroy();
    entry["id"] = "no-unsigned-teardown".into();
    answer(&scratch, &[(words, entry)]);
    assert_eq!(scratch.rules(), ["no-unsigned-teardown warn"]);
    scratch.write("AGENTS.md", "- We like cats\n");
    scratch.ok(&["adopt", "--yes"]);
    assert_eq!(job(&scratch)["input"]["adopted"], "no-unsigned-teardown");
}

#[test]
fn a_line_keeps_both_its_check_and_its_advice() {
    let mut both = no_destroy();
    both.1["before"] = json!(["push"]);
    for entries in [vec![both], vec![no_destroy(), ("terraform", json!({ "before": ["push"] }))]] {
        let scratch = adopted(&format!("- {TERRAFORM}\n"));
        answer(&scratch, &entries);
        let rules = scratch.rules();
        assert!(rules.len() == 2 && rules.iter().any(|rule| rule.ends_with("suggest")), "{rules:?}");
    }
}

#[test]
fn the_result_says_what_came_of_each_line() {
    let scratch = adopted(&format!("- {TERRAFORM}\n- {TERRAFORM}, really\n- We like cats\n- Be brief\n"));
    let (mut shared, mut everyday) = (no_destroy().1, ban("git status", "ls"));
    (shared["line"], everyday["line"]) = (json!([1, 2]), json!([3]));
    let lines = json!({ "lines": [shared, everyday, { "line": [4], "before": ["task"] }] });
    let result = send(&scratch, &job(&scratch), &lines)["result"].to_string();
    for part in ["a rule for each", "Only proposed for [3]: it stops everyday work", "advice for [4] was left out"] {
        assert!(result.contains(part), "{result}");
    }
}

/// The failures of one entry for both lines of the file.
fn failures(file: &str, mut entry: Value) -> String {
    let scratch = Scratch::new();
    scratch.write(file, "- Keep it tidy, with make lint\n- Keep it neat, with make lint\n");
    scratch.ok(&["adopt", file, "--yes"]);
    entry["line"] = json!([1, 2]);
    let failures = send(&scratch, &job(&scratch), &json!({ "lines": [entry] }))["failures"].clone();
    assert_eq!(failures.as_array().unwrap().len(), 1, "{failures}");
    failures[0].as_str().unwrap().to_owned()
}

#[test]
fn a_failure_names_its_cause_once() {
    let gate = json!([{ "require": { "command": "make lint", "before": ["git push"] } }]);
    let entry = json!({ "match": gate, "examples": { "stop": ["git commit -m a"], "pass": ["ls"] } });
    let failure = failures("docs/AGENTS.md", entry);
    assert!(failure.starts_with("lines 1, 2: it misses `git commit -m a`"), "{failure}");
    assert!(failure.contains("`before` takes only `git push`") && !failure.contains("cd docs"), "{failure}");

    let examples = json!({ "stop": [{ "path": "a.py", "content": "if a:\n\tb  = 1" }], "pass": ["ls"] });
    let failure =
        failures("docs/AGENTS.md", json!({ "match": [{ "text": { "regex": "b +=" } }], "examples": examples }));
    assert!(failure.contains("if a:\\n\\tb␣␣= 1") && failure.contains("holds for (/docs/"), "{failure}");
}
