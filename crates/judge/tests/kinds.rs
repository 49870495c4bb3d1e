//! What has to hold of every kind of matcher. The published schema says which kinds there are.

use serde_json::{Value, json};
use twiceshy_core::rule::{Rule, Spec};
use twiceshy_judge::examples::failures;

/// Matchers, each with an example that it stops. A kind has a row for each key that it is looked up under.
fn samples() -> Vec<(Value, Value)> {
    let python = |content: &str| json!({ "path": "src/app.py", "content": content });
    vec![
        (json!({ "command": "npm" }), json!("npm install")),
        (json!({ "command": "git push --force" }), json!("git push -f")),
        (json!({ "path": "src/" }), python("")),
        (json!({ "dependency": "requests" }), json!("pip install requests")),
        (json!({ "dependency": "requests" }), python("import requests")),
        (json!({ "code": { "language": "python", "pattern": "print($X)" } }), python("print(1)")),
        (json!({ "text": "TODO" }), python("# TODO")),
        (json!({ "tool": "mcp__github__delete_*" }), json!({ "tool": "mcp__github__delete_repo" })),
        (json!({ "reply": "sorry" }), json!({ "reply": "I am sorry." })),
        (json!({ "require": { "task": "test", "before": "git commit" } }), json!("git commit")),
        (json!({ "require": { "task": "test" } }), json!({ "reply": "Done.", "after": [python("a = 1")] })),
        (json!({ "command": { "piped_to": "tail" } }), json!("make | tail")),
        (json!({ "command": { "env": "CI" } }), json!("CI=1 make")),
        (json!({ "read": ".env" }), json!("cat .env")),
        (json!({ "file_name": "app" }), python("")),
        (json!({ "import": "requests" }), python("import requests")),
        (json!({ "removal": "comments" }), json!({ "path": "a.py", "was": "# Why.\na = 1\n", "content": "a = 1\n" })),
        (json!({ "length": 1 }), python("a = 1\nb = 2\n")),
        (json!({ "commit": "wip" }), json!("git commit -m wip")),
        (json!({ "pull_request": "wip" }), json!("gh pr create --title wip")),
        (json!({ "branch_name": "wip" }), json!("git switch -c wip")),
        (json!({ "anywhere": "wip" }), json!("git commit -m wip")),
        (json!({ "anywhere": "wip" }), python("# wip")),
        (json!({ "anywhere": "wip" }), json!({ "reply": "It is wip." })),
        (json!({ "claim": "test" }), json!({ "reply": "All tests pass." })),
        (json!({ "any": [{ "command": "npm" }, { "text": "TODO" }] }), python("# TODO")),
        (json!({ "all": [{ "not": { "path": "docs/" } }, { "text": "TODO" }] }), python("# TODO")),
    ]
}

fn kinds_in_the_schema() -> Vec<String> {
    let schema: Value = serde_json::from_str(include_str!("../../../docs/rule.schema.json")).unwrap();
    let variants = schema["$defs"]["Matcher"]["oneOf"].as_array().unwrap();
    variants.iter().map(|variant| variant["required"][0].as_str().unwrap().to_owned()).collect()
}

/// An example is tried through an index that holds its rule alone, so a kind that the index misses stops nothing.
#[test]
fn every_kind_in_the_schema_is_found_through_the_index() {
    let (kinds, samples) = (kinds_in_the_schema(), samples());
    assert!(kinds.contains(&"command".to_owned()), "the schema has changed its shape");
    for kind in kinds {
        assert!(
            samples.iter().any(|(matcher, _)| matcher.to_string().contains(&format!("{{\"{kind}\":"))),
            "add a sample for `{kind}`"
        );
    }
    for (matcher, example) in samples {
        let written = json!({ "action": "block", "match": matcher, "examples": { "stop": example, "pass": "ls" } });
        let spec: Spec = serde_json::from_value(written).unwrap();
        assert_eq!(twiceshy_judge::validate(&spec), Ok(()), "{matcher}");
        assert_eq!(failures(&Rule { spec, ..Rule::default() }), [""; 0], "{matcher}");
    }
}
