//! What is particular to OpenCode, whose two versions share their folders and their database.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;
use twiceshy_agents::transcript::Reading;
use twiceshy_agents::{Adapter, Environment, Purpose, adapter};
use twiceshy_core::event::{Agent, Call, Event, EventKind};
use twiceshy_core::record::{Entry, Status};

use crate::captures::{self, PROJECT, with};
use crate::databases::Database;
use crate::transcripts::{read_from, typed_prompts};

const CORRECTION: &str = "No, use pnpm, not npm.";

fn opencode() -> &'static dyn Adapter {
    adapter(Agent::OpenCode)
}

fn rows_of(version: &str) -> String {
    fs::read_to_string(captures::data(&format!("opencode/{version}.sql"))).unwrap()
}

fn decode(payload: &serde_json::Value) -> Event {
    opencode().decode(payload.to_string().as_bytes(), &Environment::default()).unwrap().unwrap()
}

fn call_in(event: Event) -> Call {
    let EventKind::BeforeCall { call, .. } = event.kind else { panic!("{event:?}") };
    call
}

#[test]
fn a_command_runs_in_its_workdir_and_a_subagent_works_for_its_conversation() {
    let captures = captures::of(Agent::OpenCode);
    for name in ["v1-before-bash-workdir", "v2-before-shell-workdir"] {
        assert_eq!(decode(&captures.payload(name)).cwd, Path::new(PROJECT).join("sub"));
    }
    let [prompt, start, call] =
        ["v1-prompt", "v1-prompt-subagent", "v1-before-read-in-subagent"].map(|name| decode(&captures.payload(name)));
    assert_eq!((start.kind, call.session, call.subagent.is_some()), (EventKind::SubagentStart, prompt.session, true));
}

#[test]
fn an_mcp_tool_is_named_after_the_longest_server_that_fits() {
    let payload = captures::of(Agent::OpenCode).payload("v2-before-mcp");
    for (servers, name) in [
        (json!(["my-notes", "my-notes.x", "my"]), "mcp__my-notes_x__save_it"),
        (json!(["my-notes"]), "mcp__my-notes__x_save_it"),
        (json!(["my"]), "my-notes_x_save_it"),
    ] {
        assert_eq!(call_in(decode(&with(payload.clone(), &["/servers"], servers))).tool, name);
    }
}

#[test]
fn a_command_is_powershell_if_that_is_the_chosen_shell() {
    let mut payload = captures::of(Agent::OpenCode).payload("v1-before-bash");
    for (shell, is_powershell) in
        [("pwsh", true), ("C:/PowerShell.exe", true), ("/bin/zsh", false), ("", cfg!(windows))]
    {
        payload["shell"] = shell.into();
        assert_eq!(call_in(decode(&payload)).is_powershell(), is_powershell, "{shell}");
    }
}

#[test]
fn both_schemas_yield_the_same_conversation_without_the_subagents() {
    for version in ["v1", "v2"] {
        let database = Database::new("opencode.db", &rows_of(version));
        let reading = read_from(&database.path, &Reading::default());
        assert_eq!((typed_prompts(&reading), reading.passages.len(), reading.broken), (vec![CORRECTION], 1, 0));
        let entries = || reading.passages[0].records.iter().map(|(record, _)| &record.entry);
        let results = entries().filter_map(|entry| match entry {
            Entry::Result { cwd, status, .. } => Some((cwd.ends_with("sub"), *status)),
            _ => None,
        });
        let (denied, failed, fine) = (Status::Denied, Status::Failed, Status::Succeeded);
        let expected = [(false, denied), (true, failed), (false, failed), (false, fine), (false, fine)];
        assert_eq!(results.collect::<Vec<_>>(), expected, "{version}");
        assert!(matches!(entries().next_back(), Some(Entry::Stop { reply, .. }) if reply == "Checked."), "{version}");
    }
}

#[test]
fn a_run_a_forks_copy_and_a_compactions_summary_are_not_typed() {
    let forbids_questions = r#"[{"permission":"question","pattern":"*","action":"deny"}]"#;
    for (version, change) in [
        ("v1", format!("UPDATE session SET permission = '{forbids_questions}'")),
        ("v1", "UPDATE session SET time_created = time_created + 3600000".into()),
        ("v1", "UPDATE message SET data = json_set(data, '$.summary', json('true'))".into()),
        ("v2", "UPDATE session_message SET data = json_remove(data, '$.agents')".into()),
        ("v2", "UPDATE session_v2 SET time_created = time_created + 3600000".into()),
    ] {
        let database = Database::new("opencode.db", &(rows_of(version) + &change));
        assert_eq!(typed_prompts(&read_from(&database.path, &Reading::default())), [""; 0], "{change}");
    }
}

#[test]
fn a_database_that_both_versions_write_is_read_once_and_on_from_where_it_was_left() {
    let database = Database::new("opencode.db", &rows_of("v1"));
    let first = read_from(&database.path, &Reading::default());
    let run = |statements: &str| database.connection.execute_batch(statements).unwrap();
    run(&rows_of("v2").replace(CORRECTION, "Never use yarn."));
    run("INSERT INTO session_v2 SELECT id, parent_id, directory, time_created FROM session;
         INSERT INTO session_message
         SELECT id, session_id, 'user', 1, time_created, '{\"text\":\"A copy.\",\"agents\":[]}' FROM message");
    let second = read_from(&database.path, &first);
    assert_eq!([typed_prompts(&first), typed_prompts(&second)], [[CORRECTION], ["Never use yarn."]]);

    let refusal = "The user rejected permission to use this specific tool call with the following feedback: No make.";
    let part =
        json!({ "type": "tool", "tool": "read", "callID": "a", "state": { "status": "error", "error": refusal } });
    run(&format!("INSERT INTO part SELECT 'new', message_id, session_id, time_created, '{part}' FROM part LIMIT 1"));
    let third = read_from(&database.path, &second);
    assert_eq!((typed_prompts(&third), third.lines), (vec!["No make."], 1));
    assert_eq!(read_from(&database.path, &third).lines, 0);
}

#[test]
fn the_server_goes_into_the_file_that_exists_and_stays_there() {
    let home = tempfile::tempdir().unwrap();
    let variables = [("XDG_CONFIG_HOME", home.path().to_str().unwrap().to_owned())].into();
    let environment = Environment { variables, ..Environment::default() };
    let server = || opencode().settings(&environment).into_iter().find(|file| file.purpose == Purpose::Mcp).unwrap();
    let [plain, commented] =
        ["json", "jsonc"].map(|ending| home.path().join("opencode/opencode").with_extension(ending));
    assert_eq!(server().path, plain);

    fs::create_dir(opencode().folder(&environment)).unwrap();
    let original = "{\n  // mine\n  \"mcp\": {\n    \"servers\": {},\n  },\n}\n";
    fs::write(&commented, original).unwrap();
    let installed = (server().install)(Some(original), Path::new("/twiceshy")).unwrap();
    assert_eq!(server().path, commented);
    fs::write(&commented, &installed).unwrap();
    fs::write(&plain, "{}").unwrap();
    assert_eq!((server().path, (server().uninstall)(&installed).unwrap()), (commented, Some(original.into())));
}

#[test]
fn only_version_1_reads_claude_md_and_compiling_does_not_hide_it() {
    let project = tempfile::tempdir().unwrap();
    let root = project.path();
    let [agents, claude] = ["AGENTS.md", "CLAUDE.md"].map(|name| root.join(name));
    let loads_claude = |variables: &[&'static str]| {
        let variables = variables.iter().map(|&name| (name, "1".to_owned())).collect();
        let environment = Environment { variables, user_home: PathBuf::from("/user"), ..Environment::default() };
        opencode().instructions(&environment, root, &root.join("web")).files.contains(&claude)
    };
    assert_eq!(opencode().instruction_file(root), agents);
    fs::write(&claude, "Use tabs.").unwrap();
    assert_eq!(opencode().instruction_file(root), claude);
    assert!(loads_claude(&["OPENCODE_PID"]));
    assert!(!loads_claude(&[]) && !loads_claude(&["OPENCODE_PID", "OPENCODE_DISABLE_CLAUDE_CODE"]));
    fs::write(&agents, "").unwrap();
    assert_eq!((opencode().instruction_file(root), loads_claude(&["OPENCODE_PID"])), (agents, false));
}
