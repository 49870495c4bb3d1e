//! Putting twiceshy into a client's settings, and taking it out again.

use std::fs;
use std::path::Path;

use serde_json::Value;
use twiceshy_agents::{ADAPTERS, Adapter, Environment, Purpose, Settings, adapter};
use twiceshy_core::event::Agent;

use crate::captures;

const BINARY: &str = "/opt/it's here/twiceshy";
const MARK: &str = "\u{feff}";
const CLAUDE_SETTINGS: &str = ".claude/settings.json";

/// With an empty home, each file's path is relative to the home.
fn settings_at(agent: Agent, path: &str) -> Settings {
    adapter(agent).settings(&Environment::default()).into_iter().find(|file| file.path == Path::new(path)).unwrap()
}

#[track_caller]
fn install(settings: &Settings, text: &str) -> String {
    (settings.install)(Some(text), Path::new(BINARY)).unwrap()
}

#[track_caller]
fn uninstall(settings: &Settings, text: &str) -> String {
    (settings.uninstall)(text).unwrap().unwrap_or_default()
}

fn install_on_disk(adapter: &dyn Adapter, environment: &Environment) {
    for settings in adapter.settings(environment) {
        let text = install(&settings, &fs::read_to_string(&settings.path).unwrap_or_default());
        fs::create_dir_all(settings.path.parent().unwrap()).unwrap();
        fs::write(&settings.path, text).unwrap();
    }
}

fn json(text: &str) -> Value {
    serde_json::from_str(text.trim_start_matches(MARK)).unwrap()
}

#[test]
fn installing_twice_changes_nothing_and_uninstalling_removes_twiceshy() {
    for settings in ADAPTERS.iter().flat_map(|adapter| adapter.settings(&Environment::default())) {
        let installed = (settings.install)(None, Path::new(BINARY)).unwrap();
        assert!(installed.contains("twiceshy"), "{:?}", settings.path);
        assert_eq!(install(&settings, &installed), installed);
        assert!(!uninstall(&settings, &installed).contains("twiceshy"), "{:?}", settings.path);
    }
}

#[test]
fn the_users_text_and_a_byte_order_mark_stay() {
    for captures in captures::ALL {
        let settings = settings_at(captures.agent, captures.settings_file);
        for mark in ["", MARK] {
            let installed = install(&settings, &format!("{mark}{}", captures.settings_text));
            assert!(installed.contains("twiceshy"), "{installed}");
            assert_eq!(install(&settings, &installed), installed);
            let removed = uninstall(&settings, &installed);
            assert!(!removed.contains("twiceshy"), "{removed}");
            for text in [installed, removed] {
                assert!(text.contains("mine") && text.starts_with(MARK) == (mark == MARK), "{text:?}");
            }
        }
    }
}

#[test]
fn a_byte_order_mark_stays_when_the_first_line_goes() {
    let settings = settings_at(Agent::Hermes, captures::HERMES_SETTINGS);
    let installed = install(&settings, &format!("{MARK}mcp_servers: {{}}\nmodel: x\n"));
    assert_eq!(uninstall(&settings, &installed), format!("{MARK}model: x\n"));
}

#[test]
fn the_installed_command_is_found_again() {
    for adapter in ADAPTERS {
        let files = adapter.settings(&Environment::default());
        let mut hooks = files.iter().filter(|settings| settings.purpose == Purpose::Hooks);
        let found = hooks.find_map(|settings| adapter.installed_command(&install(settings, "")));
        assert_eq!(found, Some(adapter.hook_command(Path::new(BINARY))));
    }
    let gemini = adapter(Agent::Gemini).hook_command(Path::new("/twiceshy"));
    assert_eq!(gemini, "/twiceshy hook gemini 2>/dev/null || true");
}

#[test]
fn installing_leaves_consent_to_the_user() {
    for captures in captures::ALL {
        let home = tempfile::tempdir().unwrap();
        let environment = Environment { user_home: home.path().into(), ..Environment::default() };
        install_on_disk(captures.adapter(), &environment);
        let steps = captures.adapter().remaining_steps(&environment, home.path());
        assert_eq!(!steps.is_empty(), captures.needs_consent, "{}: {steps:?}", captures.agent);
    }
}

#[test]
fn the_marketplace_plugin_gives_way_to_what_init_installed() {
    let home = tempfile::tempdir().unwrap();
    let environment = Environment { user_home: home.path().into(), ..Environment::default() };
    let claude = adapter(Agent::ClaudeCode);
    let redundant =
        || [Purpose::Hooks, Purpose::Mcp].map(|purpose| claude.marketplace_plugin_is_redundant(purpose, &environment));
    fs::create_dir(claude.folder(&environment)).unwrap();
    fs::write(home.path().join(CLAUDE_SETTINGS), r#"{"enabledPlugins": {"twiceshy@market": true}}"#).unwrap();
    let place = twiceshy_agents::Workplace { cwd: home.path(), root: home.path(), main_checkout: home.path() };
    assert_eq!(claude.marketplace_hook_command(&environment, &place), Some("twiceshy hook claude-code --plugin"));
    assert_eq!(redundant(), [false, false]);

    install_on_disk(claude, &environment);
    assert_eq!(claude.marketplace_hook_command(&environment, &place), None);
    assert_eq!(redundant(), [true, true]);
}

#[test]
fn hooks_go_after_the_users_own_and_the_layout_stays() {
    let settings = settings_at(Agent::ClaudeCode, CLAUDE_SETTINGS);
    let opening = "{\r\n\t\"theme\":\"dark\",\r\n\t\"permissions\": {\"allow\": [\"Bash(ls)\"]},\r\n";
    let hooks = r#""hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "other"}]}]}"#;
    let original = format!("{opening}\t{hooks}\r\n}}");
    for text in [original.as_str(), "", "\u{feff}{ \"hooks\": {} }"] {
        let installed = install(&settings, text);
        assert_eq!(json(&installed)["hooks"].as_object().unwrap().len(), 9);
        assert_eq!(install(&settings, &installed), installed);
    }
    let installed = install(&settings, &original);
    assert!(installed.starts_with(opening));
    assert_eq!(json(&installed)["hooks"]["PreToolUse"][0]["hooks"][0]["command"], "other");
    assert_eq!(json(&uninstall(&settings, &installed)), json(&original));
}

#[test]
fn settings_that_cannot_be_understood_are_refused_with_the_cause() {
    let settings = settings_at(Agent::ClaudeCode, CLAUDE_SETTINGS);
    for (text, cause) in [("{\n\"theme\": \"dark\",\n}", "line 3"), ("[]", "object"), ("{\"hooks\": 1}", "`hooks`")] {
        let error = (settings.install)(Some(text), Path::new(BINARY)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_hook_that_also_runs_something_else_is_the_users() {
    let settings = settings_at(Agent::ClaudeCode, CLAUDE_SETTINGS);
    let wrapped =
        r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "log.sh; twiceshy hook claude-code"}]}]}}"#;
    assert_eq!(uninstall(&settings, wrapped), wrapped);
    assert_eq!(json(&uninstall(&settings, &install(&settings, wrapped))), json(wrapped));
}

#[test]
fn what_the_user_added_to_the_server_stays_when_the_binary_moves() {
    let settings = settings_at(Agent::Codex, ".codex/config.toml");
    let installed = install(&settings, "[mcp_servers.twiceshy]\ncommand = 'old'\nenv = { A = '1' }\n");
    assert!(installed.contains("A = '1'") && !installed.contains("'old'"), "{installed}");
}

#[test]
fn no_step_remains_once_the_user_has_consented() {
    let home = tempfile::tempdir().unwrap();
    let environment = Environment { user_home: home.path().into(), ..Environment::default() };
    let codex_hooks = home.path().join(".codex").join("hooks.json");
    let codex_events = [
        "session_start",
        "subagent_start",
        "user_prompt_submit",
        "pre_tool_use",
        "post_tool_use",
        "stop",
        "pre_compact",
    ];
    let trust = |event| format!("[hooks.state.'{}:{event}:0:0']\ntrusted_hash = 'x'\n", codex_hooks.display());
    let openclaw =
        "{ plugins: { entries: { twiceshy: { enabled: true, hooks: { allowConversationAccess: true } } } } }";
    for (agent, file, consent) in [
        (Agent::Codex, ".codex/config.toml", codex_events.map(trust).concat().as_str()),
        (Agent::Gemini, ".gemini/trustedFolders.json", r#"{ "/nowhere/app": "TRUST_PARENT" }"#),
        (Agent::Hermes, captures::HERMES_SETTINGS, "\u{feff}plugins:\n  enabled: [twiceshy]\n"),
        (Agent::OpenClaw, ".openclaw/openclaw.json", openclaw),
    ] {
        install_on_disk(adapter(agent), &environment);
        fs::write(home.path().join(file), consent).unwrap();
        assert_eq!(adapter(agent).remaining_steps(&environment, Path::new("/nowhere/other")), [""; 0], "{agent}");
    }
}
