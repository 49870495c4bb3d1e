//! Which of each agent's captures in `tests/data` shows what. The binary's tests use this table too.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use twiceshy_agents::{Adapter, Environment};
use twiceshy_core::event::{Agent, EventKind};

/// The project's folder in the captured payloads.
pub(crate) const PROJECT: &str = "/home/dev/app";
/// The places in which the clients' payloads have a prompt's text, and a shell call's command.
pub(crate) const PROMPT: &[&str] = &["/prompt", "/extra/user_message", "/event/prompt"];
pub(crate) const COMMAND: &[&str] = &["/tool_input/command", "/event/params/command"];
pub(crate) const HERMES_SETTINGS: &str =
    if cfg!(windows) { "AppData/Local/hermes/config.yaml" } else { ".hermes/config.yaml" };

pub(crate) struct Captures {
    pub agent: Agent,
    /// The folder in `tests/data` that holds the payloads. The next fields name files in it.
    pub payloads: &'static str,
    pub typed_prompt: &'static str,
    /// Prompts whose last line nobody typed.
    pub untyped_prompts: &'static [&'static str],
    pub shell_call: &'static str,
    pub edit: &'static str,
    /// A file that `edit` changes, relative to the project.
    pub edited_file: &'static str,
    pub stop: &'static str,
    /// A transcript in `tests/data` or the SQL that makes one, and a correction that the user typed in it.
    pub transcript: &'static str,
    pub correction: &'static str,
    /// The keys of a denial that comes with a notice, and the place of its reason.
    pub denial_keys: &'static [&'static str],
    pub denial_reason: &'static str,
    /// A settings file in the user's home, and a text of the user's own for it.
    pub settings_file: &'static str,
    pub settings_text: &'static str,
    /// The user has to trust or enable the hooks after `init`.
    pub needs_consent: bool,
}

pub(crate) const ALL: &[Captures] = &[
    Captures {
        agent: Agent::ClaudeCode,
        payloads: "claude-code/hooks",
        typed_prompt: "UserPromptSubmit.typed",
        untyped_prompts: &["UserPromptSubmit.task-notification"],
        shell_call: "PreToolUse.Bash",
        edit: "PreToolUse.Write",
        edited_file: "src/a.js",
        stop: "Stop",
        transcript: "claude-code/transcripts/typed-correction.jsonl",
        correction: "don't use npm in this repo",
        denial_keys: &["systemMessage", "hookSpecificOutput"],
        denial_reason: "/hookSpecificOutput/permissionDecisionReason",
        settings_file: ".claude/settings.json",
        settings_text: "{\n\t\"theme\": \"mine\"\n}",
        needs_consent: false,
    },
    Captures {
        agent: Agent::Codex,
        payloads: "codex",
        typed_prompt: "user-prompt-submit",
        untyped_prompts: &["user-prompt-submit-subagent"],
        shell_call: "pre-tool-use-bash",
        edit: "pre-tool-use-apply-patch-multi-file",
        edited_file: "n.txt",
        stop: "stop",
        transcript: "codex/rollout.jsonl",
        correction: "never use console.log",
        denial_keys: &["systemMessage", "hookSpecificOutput"],
        denial_reason: "/hookSpecificOutput/permissionDecisionReason",
        settings_file: ".codex/config.toml",
        settings_text: "# mine\r\nmodel = 'x'\r\n",
        needs_consent: true,
    },
    Captures {
        agent: Agent::Gemini,
        payloads: "gemini",
        typed_prompt: "before-agent",
        untyped_prompts: &["before-agent-headless", "before-agent-at-file"],
        shell_call: "before-tool-shell",
        edit: "before-tool-replace",
        edited_file: "src/app.js",
        stop: "after-agent",
        transcript: "gemini/session.jsonl",
        correction: "never use console.log",
        denial_keys: &["decision", "reason", "systemMessage"],
        denial_reason: "/reason",
        settings_file: ".gemini/settings.json",
        settings_text: "{ /* mine */ \"theme\": \"dark\" }",
        needs_consent: true,
    },
    Captures {
        agent: Agent::Hermes,
        payloads: "hermes",
        typed_prompt: "pre_llm_call",
        untyped_prompts: &[],
        shell_call: "pre_tool_call.terminal",
        edit: "pre_tool_call.patch",
        edited_file: "a.py",
        stop: "pre_verify",
        transcript: "hermes/transcript.export.jsonl",
        correction: "No, use pnpm, not npm.",
        denial_keys: &["action", "message", "decision", "reason", "notice"],
        denial_reason: "/message",
        settings_file: HERMES_SETTINGS,
        settings_text: "# mine\nmodel: x",
        needs_consent: true,
    },
    Captures {
        agent: Agent::OpenClaw,
        payloads: "openclaw",
        typed_prompt: "before_prompt_build.correction",
        untyped_prompts: &[],
        shell_call: "before_tool_call.exec",
        edit: "before_tool_call.edit",
        edited_file: "a.py",
        stop: "before_agent_finalize",
        transcript: "openclaw/transcript_events.jsonl",
        correction: "No, use pnpm, not npm.",
        denial_keys: &["block", "blockReason", "notice"],
        denial_reason: "/blockReason",
        settings_file: ".openclaw/openclaw.json",
        settings_text: "{ // mine\n  theme: 'dark',\n}\n",
        needs_consent: true,
    },
    Captures {
        agent: Agent::Copilot,
        payloads: "copilot",
        typed_prompt: "user-prompt-submit",
        untyped_prompts: &["user-prompt-submit-subagent"],
        shell_call: "pre-tool-use-bash",
        edit: "pre-tool-use-apply-patch",
        edited_file: "c.txt",
        stop: "stop",
        transcript: "copilot/events.jsonl",
        correction: "never use npm here",
        denial_keys: &["systemMessage", "hookSpecificOutput", "permissionDecision", "permissionDecisionReason"],
        denial_reason: "/permissionDecisionReason",
        settings_file: ".copilot/mcp-config.json",
        settings_text: "{ /* mine */ \"mcpServers\": {} }",
        needs_consent: false,
    },
    Captures {
        agent: Agent::OpenCode,
        payloads: "opencode",
        typed_prompt: "v1-prompt",
        untyped_prompts: &["v1-prompt-subagent", "v2-prompt-subagent"],
        shell_call: "v1-before-bash",
        edit: "v2-before-edit",
        edited_file: "a.txt",
        stop: "v1-idle",
        transcript: "opencode/v1-correction.sql",
        correction: "No, use pnpm, not npm.",
        denial_keys: &["reason", "notice"],
        denial_reason: "/reason",
        settings_file: ".config/opencode/opencode.json",
        settings_text: "{ // mine\r\n  \"theme\": \"dark\",\r\n}",
        needs_consent: false,
    },
];

pub(crate) fn of(agent: Agent) -> &'static Captures {
    &ALL[agent as usize]
}

impl Captures {
    pub(crate) fn adapter(&self) -> &'static dyn Adapter {
        twiceshy_agents::adapter(self.agent)
    }

    pub(crate) fn payload(&self, name: &str) -> Value {
        let text = fs::read_to_string(data(self.payloads).join(format!("{name}.json"))).unwrap();
        let mut payload: Value = serde_json::from_str(&text.replace("/home/dev/.openclaw/workspace", PROJECT)).unwrap();
        // Only the transcript has the last words of this agent's turn.
        if self.agent == Agent::Copilot && name == self.stop {
            payload["transcript_path"] = self.transcript_path().to_str().into();
        }
        payload
    }

    /// Files named `plugin.*` hold what a plugin is given, and not what it sends to the hook.
    pub(crate) fn all_payloads(&self) -> Vec<Value> {
        let files = fs::read_dir(data(self.payloads)).unwrap();
        let mut files: Vec<String> = files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
        files.sort();
        let names = files.iter().filter_map(|file| file.strip_suffix(".json"));
        names.filter(|name| !name.starts_with("plugin.")).map(|name| self.payload(name)).collect()
    }

    pub(crate) fn prompt_saying(&self, text: &str) -> Value {
        with(self.payload(self.typed_prompt), PROMPT, text)
    }

    pub(crate) fn call_running(&self, command: &str) -> Value {
        with(self.payload(self.shell_call), COMMAND, command)
    }

    #[track_caller]
    pub(crate) fn decode(&self, payload: &Value) -> Option<EventKind> {
        let decoded = self.adapter().decode(payload.to_string().as_bytes(), &Environment::default());
        decoded.unwrap_or_else(|error| panic!("{}: {error}: {payload}", self.agent)).map(|event| event.kind)
    }

    pub(crate) fn has_only_a_database(&self) -> bool {
        self.transcript.ends_with(".sql")
    }

    pub(crate) fn transcript_path(&self) -> PathBuf {
        if !self.has_only_a_database() {
            return data(self.transcript);
        }
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap().keep();
        let path = folder.join(self.adapter().history(&Environment::default())[0].file_name().unwrap());
        let statements = fs::read_to_string(data(self.transcript)).unwrap();
        rusqlite::Connection::open(&path).unwrap().execute_batch(&format!("BEGIN; {statements} COMMIT;")).unwrap();
        path
    }
}

/// Puts `value` into the first of `places` that the payload has.
pub(crate) fn with(mut payload: Value, places: &[&str], value: impl Into<Value>) -> Value {
    let place = places.iter().find(|place| payload.pointer(place).is_some()).unwrap();
    *payload.pointer_mut(place).unwrap() = value.into();
    payload
}

/// Sets `fields` in the payload's object at `key`.
pub(crate) fn with_fields(mut payload: Value, key: &str, fields: Value) -> Value {
    payload[key].as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    payload
}

/// The folder is searched for upwards, because two packages at different depths compile this file.
pub(crate) fn data(name: &str) -> PathBuf {
    let mut folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().map(|folder| folder.join("tests/data"));
    std::path::absolute(folders.find(|folder| folder.is_dir()).unwrap().join(name)).unwrap()
}
