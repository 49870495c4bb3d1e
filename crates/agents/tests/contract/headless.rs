//! Command lines for unattended runs. No client is started.

use std::path::Path;
use std::process::Command;

use serde_json::json;
use twiceshy_agents::headless::{OWN_CALL, Question, Work};
use twiceshy_agents::{ADAPTERS, adapter};
use twiceshy_core::event::Agent;

fn arguments(command: &Command) -> String {
    command.get_args().map(|argument| argument.to_str().unwrap()).collect::<Vec<_>>().join(" ")
}

fn is_own_call(command: &Command) -> bool {
    command.get_envs().any(|(name, _)| name == OWN_CALL)
}

#[test]
fn a_question_reaches_the_client_whole_and_the_hook_ignores_it() {
    let question = Question { model: Some("small"), instructions: "Be brief.", input: "Why?", schema: &json!({}) };
    for invocation in ADAPTERS.iter().filter_map(|adapter| adapter.headless()?.ask(&question)) {
        let given = format!("{} {}", arguments(&invocation.command), invocation.stdin);
        assert!(given.contains("small") && given.contains("Be brief.") && invocation.stdin.ends_with("Why?"));
        assert!(is_own_call(&invocation.command));
    }
}

#[test]
fn work_gets_only_the_rights_that_it_was_given_and_the_hook_judges_it() {
    let allowed = "--allowedTools Bash(cargo test) --add-dir /skills";
    let claude = |mode: &str| format!("-p --output-format json --json-schema {{}} --permission-mode {mode} {allowed}");
    let copilot = |rights: &str| {
        format!(
            "--output-format json --stream off --no-ask-user {rights} --allow-tool=shell(cargo test) --add-dir /skills"
        )
    };
    let for_files = ["mkdir", "touch", "cp", "mv", "rm"].map(|name| format!(" --allow-tool=shell({name})")).concat();
    for (agent, may_edit, expected) in [
        (Agent::Copilot, true, copilot(&format!("--allow-tool=write{for_files}"))),
        (Agent::Copilot, false, copilot("--deny-tool=write")),
        (Agent::ClaudeCode, true, claude("acceptEdits")),
        (Agent::ClaudeCode, false, claude("dontAsk --disallowedTools Edit,Write,NotebookEdit")),
        (Agent::Codex, true, "exec -s workspace-write --output-schema /schema -".into()),
        (Agent::Codex, false, "exec -s read-only --output-schema /schema -".into()),
    ] {
        let command = adapter(agent).headless().unwrap().work(&Work {
            may_edit,
            allowed_commands: &["cargo test".into(), "ls *".into()],
            readable_folder: Some(Path::new("/skills")),
            schema: &json!({}),
            schema_file: Path::new("/schema"),
        });
        assert_eq!((arguments(&command), is_own_call(&command)), (expected, false));
    }
}

#[test]
fn codex_is_held_to_a_strict_schema_and_shown_any_other() {
    let loose =
        json!({ "type": "object", "properties": { "id": { "type": "string" } }, "additionalProperties": false });
    let mut strict = loose.clone();
    strict["required"] = json!(["id"]);
    for (schema, is_enforced) in [(strict, true), (loose, false)] {
        let question = Question { model: None, instructions: "Be brief.", input: "Why?", schema: &schema };
        let invocation = adapter(Agent::Codex).headless().unwrap().ask(&question).unwrap();
        assert!(invocation.stdin.contains(&schema.to_string()));
        assert_eq!(arguments(&invocation.command).contains("--output-schema schema.json"), is_enforced);
        assert_eq!(invocation.schema_file.is_some(), is_enforced);
    }
}
