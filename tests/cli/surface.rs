//! What a release showed its users still works: commands, flags, JSON fields and MCP tools.
//!
//! Each folder in `tests/data/surface` is the snapshot of one release, one fact a line, and is never edited. A later
//! build may add facts, and has to keep all of those. `SNAPSHOT=NAME cargo test surface` writes a new folder.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use twiceshy_store::files::entries;

use crate::formats::restored;
use crate::reference::commands;
use crate::scratch::{Scratch, data};

/// Run in this order on the first release's home, with `--json`. `|` separates the arguments.
const COMMANDS: &str = "init|--agent|claude-code|--yes
teach|Never edit files in migrations/.
adopt|--yes
learn|../history.jsonl|--all
review
ingest|insights|../insights
ingest|git
review|--accept|1
import|hookify
correction|add|not the old tool|--check|{match: [{command: old}], examples: {stop: [old]}}
correction|list
correction|show|1
rule|list
rule|show|no-npm
rule|edit|no-npm
rule|test
rule|replay|no-npm
rule|disable|no-npm
rule|enable|no-npm
rule|history|no-npm
rule|revert|no-bun
rule|share|no-bun|--yes
pack|list
pack|add|rust
pack|remove|rust
explain|npm ci
explain|--prompt|which staging database?
allow|no-npm
check
compile|--yes
memory|show
memory|list
memory|add|The codename is falcon.
memory|forget|codename
memory|edit
memory|init|--yes
search|lodash
stats
coach
skill|list
project|list
project|remove
project|add
flow|status
flow|list
flow|replay
flow|skills|list
flow|skills|show|plan
flow|skills|preferences
flow|skills|default|TechnicalDesign|plan
flow|init|--skip
verify
doctor
trust|--yes
update
uninstall|--yes";

fn check(file: &str, facts: BTreeSet<String>) {
    if let Some(name) = std::env::var_os("SNAPSHOT") {
        let folder = data("surface").join(name);
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join(file), facts.iter().map(|fact| format!("{fact}\n")).collect::<String>()).unwrap();
    }
    let releases = entries(&data("surface"));
    assert!(!releases.is_empty());
    for release in releases {
        let promised = std::fs::read_to_string(release.join(file)).unwrap();
        let lost: Vec<&str> = promised.lines().filter(|fact| !facts.contains(*fact)).collect();
        assert!(lost.is_empty(), "{} had:\n{}", release.display(), lost.join("\n"));
    }
}

/// Each field's path and type. A `null` promises only that the field is there.
fn shape(path: &str, value: &Value, facts: &mut BTreeSet<String>) {
    facts.insert(path.to_owned());
    let kind = match value {
        Value::Null => return,
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(items) => return items.iter().for_each(|item| shape(&format!("{path}[]"), item, facts)),
        Value::Object(table) => {
            return table.iter().for_each(|(key, item)| shape(&format!("{path}.{key}"), item, facts));
        }
    };
    facts.insert(format!("{path}: {kind}"));
}

fn home_of_the_first_release() -> Scratch {
    let (mut scratch, _) = restored("1");
    scratch.configure("[learn]\nautomatic = false\n[retention]\ndays = 36500\n");
    scratch.variables.push(("EDITOR", "true".into()));
    scratch
}

#[test]
fn commands_and_flags_stay() {
    let mut facts = BTreeSet::new();
    for (path, help) in commands(&Scratch::new(), &[]) {
        let command = format!("twiceshy {}", path.join(" ")).trim_end().to_owned();
        let options = help.lines().map(str::trim).filter(|line| line.starts_with('-') && !line.starts_with("- "));
        let flags = options.flat_map(|line| line.split([' ', ',']).take(3).filter(|word| word.starts_with('-')));
        facts.extend(flags.map(|flag| format!("{command} {flag}")));
        facts.insert(command);
    }
    check("commands.txt", facts);
}

#[test]
fn json_fields_stay() {
    let scratch = home_of_the_first_release();
    scratch.write("CLAUDE.md", "- Never use curl.\n");
    scratch.write("package.json", r#"{"scripts": {"test": "vitest"}}"#);
    scratch.commit();
    scratch.write("migrations/1.sql", "select 1;\n");
    scratch.write("../insights", "Never use deno.\n");
    let hookify = "---\nname: no-rm\nenabled: true\nevent: bash\npattern: rm\\s+-rf\naction: block\n---\nCareful.\n";
    scratch.write(".claude/hookify.rm.local.md", hookify);
    let message = json!({ "content": "Never use wget." });
    let line = json!({ "type": "user", "sessionId": "a", "cwd": scratch.project, "message": message });
    scratch.write("../history.jsonl", format!("{line}\n"));

    let mut facts = BTreeSet::new();
    for command in COMMANDS.lines() {
        let output = scratch.run(&command.split('|').chain(["--json"]).collect::<Vec<_>>());
        let value = serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{command}: {}", output.stderr));
        shape(&format!("{} -> ", command.replace('|', " ")), &value, &mut facts);
    }
    check("json.txt", facts);
}

#[test]
fn mcp_tools_stay() {
    let scratch = home_of_the_first_release();
    let mut facts = BTreeSet::new();
    for tool in scratch.mcp("tools/list", json!({})).1["tools"].as_array().unwrap() {
        let (name, schema) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
        facts.insert(format!("{name} requires {}", schema["required"]));
        let parameters = schema["properties"].as_object().unwrap();
        facts.extend(parameters.iter().map(|(parameter, own)| format!("{name} takes {parameter}: {}", own["type"])));
    }
    for prompt in ["remember to paginate API calls", "billing goes through the acme gateway", "yes, accept it"] {
        scratch.prompt(prompt);
    }
    let calls = json!({
        "correction_capture": { "quote": "remember to paginate API calls", "lesson": "Paginate API calls." },
        "correction_query": {},
        "correction_update": { "id": 1, "category": "style" },
        "correction_link": { "from": 1, "to": 2, "kind": "semantic" },
        "correction_rule_add": { "lesson": "Never use deno." },
        "correction_rule_verify": { "rule": "no-npm" },
        "correction_rule_query": {},
        "correction_reflect": {},
        "correction_stats": {},
        "correction_search": { "query": "pnpm" },
        "correction_config": { "action": "get" },
        "correction_coach": {},
        "correction_coach_pending": {},
        "correction_coach_confirm": { "id": 1, "action": "confirm", "quote": "yes, accept it" },
        "correction_coach_applied": {},
        "memory_remember": { "quote": "billing goes through the acme gateway" },
        "memory_recall": {},
        "search": { "query": "lodash" },
    });
    for (name, arguments) in calls.as_object().unwrap() {
        shape(&format!("{name} -> "), &scratch.tool(name, arguments.clone()).unwrap(), &mut facts);
    }
    check("tools.txt", facts);
}
