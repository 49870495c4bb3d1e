//! `doctor` and `init` name each setting that keeps a client from running the hooks. The cases for Claude Code and
//! Codex are as those clients behave.

use serde_json::Value;

use crate::scratch::{Scratch, fields};
use crate::system::slashed;

/// Files by their path from the project, and what is then to be named: the last file's key, or nothing.
type Case<'a> = (&'a [(&'a str, &'a str)], Option<&'a str>);

fn doctor(scratch: &Scratch) -> Vec<String> {
    let report: Value = serde_json::from_str(&scratch.run(&["doctor", "--json"]).stdout).unwrap();
    fields(&report["findings"], &["state", "message"])
}

#[track_caller]
fn check(agent: &str, cwd: &str, cases: &[Case]) {
    for (files, key) in cases {
        let mut scratch = Scratch::new();
        for (path, text) in *files {
            let hook = format!("{} hook {agent}", slashed(&scratch.binary));
            scratch.write(path, text.replace("PROJECT", &slashed(&scratch.project)).replace("HOOK", &hook));
        }
        scratch.write("web/index.html", "");
        scratch.cwd = scratch.project.join(cwd);
        let said = scratch.ok(&["init", "--agent", agent, "--yes"]);
        let findings = doctor(&scratch);
        let problem = findings.iter().find(|line| line.starts_with("problem") && line.contains("hooks off"));
        assert_eq!(problem.is_some(), key.is_some(), "{files:?}: {findings:?}");
        assert_eq!(findings.iter().any(|line| line.contains("stops a call")), key.is_none(), "{files:?}");
        assert_eq!(said.contains("will not run here"), key.is_some(), "{files:?}: {said}");
        if let Some((problem, key)) = problem.zip(*key) {
            let file = files.last().unwrap().0.trim_start_matches("../");
            assert!(
                [problem, &said].iter().all(|text| text.contains(key) && slashed(text).contains(file)),
                "{problem}"
            );
            assert_eq!(problem.contains("administrator"), file.starts_with("system"), "{problem}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn claude_code_reads_user_project_local_and_managed_settings() {
    let (off, on, key) = (r#"{"disableAllHooks": true}"#, r#"{"disableAllHooks": false}"#, Some("disableAllHooks"));
    let (user, shared, local) =
        ("../home/.claude/settings.json", ".claude/settings.json", ".claude/settings.local.json");
    let (managed, drop_in) =
        ("../system/etc/claude-code/managed-settings.json", "../system/etc/claude-code/managed-settings.d/10.json");
    let managed_only = r#"{"allowManagedHooksOnly": true}"#;
    let managed_hook = r#"{"allowManagedHooksOnly": true, "hooks": {"Stop": [{"hooks": [{"command": "HOOK"}]}]}}"#;
    let cases: &[Case] = &[
        (&[(shared, off)], key),
        (&[(shared, on), (local, off)], key),
        (&[(shared, off), (local, on)], None),
        (&[(shared, on), (user, off)], key),
        (&[(user, off), (local, on)], None),
        (&[(shared, "{\"disableAllHooks\": true, // no JSON\n}")], None),
        (&[(local, on), (managed, off)], key),
        (&[(shared, off), (managed, on)], None),
        (&[(managed, on), (drop_in, off)], key),
        (&[(managed, off), (drop_in, on)], None),
        (&[(managed, managed_only)], Some("allowManagedHooksOnly")),
        (&[(shared, managed_only)], None),
        (&[(shared, off), (managed, managed_hook)], None),
        (&[(drop_in, r#"{"strictPluginOnlyCustomization": ["hooks"]}"#)], Some("strictPluginOnlyCustomization")),
        (&[(managed, r#"{"strictPluginOnlyCustomization": ["skills"]}"#)], None),
        (&[(user, r#"{"env": {"CLAUDE_CODE_SAFE_MODE": "1"}}"#)], Some("env.CLAUDE_CODE_SAFE_MODE")),
        (&[(shared, r#"{"env": {"CLAUDE_CODE_SIMPLE": "1"}}"#)], None),
    ];
    check("claude-code", "", cases);
    check("claude-code", "web", &[(&[(shared, off)], key), (&[("web/.claude/settings.local.json", off)], key)]);
}

#[test]
fn a_plugin_that_a_project_disables_is_named() {
    let scratch = Scratch::new();
    scratch.write("../home/.claude/settings.json", r#"{"enabledPlugins": {"twiceshy@twiceshy": true}}"#);
    let is_named = || doctor(&scratch).iter().any(|line| line.contains("enabledPlugins.twiceshy@twiceshy: false"));
    scratch.write(".claude/settings.json", r#"{"enabledPlugins": {"other@twiceshy": false}}"#);
    assert!(!is_named());
    scratch.write(".claude/settings.json", r#"{"enabledPlugins": {"twiceshy@twiceshy": false}}"#);
    assert!(is_named());
    scratch.ok(&["init", "--yes"]);
    assert!(!is_named());
}

#[test]
fn codex_reads_its_flags_in_layers_and_obeys_requirements() {
    let (off, on, key) = ("[features]\nhooks = false\n", "features.hooks = true\n", Some("features.hooks"));
    let (user, project) = ("../home/.codex/config.toml", ".codex/config.toml");
    let folder = if cfg!(windows) { "../system/ProgramData/OpenAI/Codex" } else { "../system/etc/codex" };
    let [system, required] = ["config", "requirements"].map(|name| format!("{folder}/{name}.toml"));
    let managed = format!("{}/managed_config.toml", if cfg!(windows) { "../home/.codex" } else { folder });
    let trusted = "[projects.'PROJECT']\ntrust_level = 'trusted'\n";
    let cases: &[Case] = &[
        (&[(user, off)], key),
        (&[(user, "features = { codex_hooks = false }")], Some("features.codex_hooks")),
        (&[(project, off)], None),
        (&[(user, trusted), (project, off)], key),
        (&[(user, &format!("{trusted}{off}")), (project, on)], None),
        (&[(&system, off)], key),
        (&[(&system, off), (user, on)], None),
        (&[(user, on), (&managed, off)], key),
        (&[(user, on), (&required, off)], key),
        (&[(user, off), (&required, on)], None),
        (&[(&required, "allow_managed_hooks_only = true")], Some("allow_managed_hooks_only")),
    ];
    check("codex", "web", cases);
}

#[test]
fn codexs_trust_in_an_earlier_hook_does_not_count() {
    let scratch = Scratch::new();
    scratch.ok(&["init", "--agent", "codex", "--yes"]);
    let events = "pre_tool_use post_tool_use pre_compact session_start user_prompt_submit subagent_start stop";
    let findings_with = |state: &str| {
        let hooks = scratch.home.join(".codex").join("hooks.json");
        let entry = |event| format!("[hooks.state.'{}:{event}:0:0']\n{state}\n", hooks.display());
        scratch.write("../home/.codex/config.toml", events.split(' ').map(entry).collect::<String>());
        doctor(&scratch).join("\n")
    };
    assert!(!findings_with("trusted_hash = 'of an unknown kind'").contains("Hooks need review"));
    assert!(findings_with("trusted_hash = 'sha256:0a1b'").contains("Hooks need review"));
    assert!(findings_with("trusted_hash = 'x'\nenabled = false").contains("pre_tool_use:0:0"));
}

#[test]
#[cfg(target_os = "linux")]
fn gemini_reads_four_files_and_its_trusted_folders() {
    let (off, on) = (r#"{"hooksConfig": {"enabled": false}}"#, r#"{"hooksConfig": {"enabled": true}}"#);
    let (user, project, key) = ("../home/.gemini/settings.json", ".gemini/settings.json", Some("hooksConfig.enabled"));
    let (system, defaults) =
        ("../system/etc/gemini-cli/settings.json", "../system/etc/gemini-cli/system-defaults.json");
    let trusted = ("../home/.gemini/trustedFolders.json", r#"{"PROJECT": "TRUST_FOLDER"}"#);
    let listed = r#"{"hooksConfig": {"disabled": ["HOOK 2>/dev/null || true"]}}"#;
    let cases: &[Case] = &[
        (&[trusted, (project, off)], key),
        (&[(project, off)], None),
        (&[trusted, (user, off), (project, on)], None),
        (&[trusted, (project, on), (system, off)], key),
        (&[(defaults, off)], key),
        (&[(defaults, off), (user, on)], None),
        (&[trusted, (system, r#"{"hooksConfig": {"disabled": []}}"#), (project, listed)], Some("hooksConfig.disabled")),
        (&[(trusted.0, r#"{"/": "TRUST_FOLDER", "PROJECT": "DO_NOT_TRUST"}"#)], Some("DO_NOT_TRUST")),
    ];
    check("gemini", "", cases);
}

#[test]
fn hermes_and_openclaw_can_disable_the_plugin() {
    let user = if cfg!(windows) { "../home/AppData/Local/hermes/config.yaml" } else { "../home/.hermes/config.yaml" };
    let managed = "../system/etc/hermes/config.yaml";
    let enabled = (user, "plugins:\n  enabled: [twiceshy]\n");
    let cases: &[Case] = &[
        (&[enabled], None),
        (&[(user, "plugins:\n  enabled: [twiceshy]\n  disabled: [twiceshy]\n")], Some("plugins.disabled")),
        (&[enabled, (managed, "plugins:\n  enabled: [other]\n")], Some("plugins.enabled")),
        (&[enabled, (managed, "plugins:\n  disabled: [other]\n")], None),
    ];
    check("hermes", "", cases);
    let file = "../home/.openclaw/openclaw.json";
    let cases: &[Case] = &[
        (&[(file, "{ plugins: { enabled: false } }")], Some("plugins.enabled")),
        (&[(file, "{ plugins: { deny: ['twiceshy'] } }")], Some("plugins.deny")),
        (&[(file, "{ plugins: { allow: ['other'] } }")], Some("plugins.allow")),
        (&[(file, "{ plugins: { entries: { twiceshy: { enabled: false } } } }")], Some("twiceshy.enabled")),
        (&[(file, "{ plugins: { allow: [], deny: ['other'] } }")], None),
    ];
    check("openclaw", "", cases);
}

#[test]
#[cfg(target_os = "linux")]
fn copilot_reads_the_projects_and_the_managed_settings() {
    let (off, on, key) = (r#"{"disableAllHooks": true}"#, r#"{"disableAllHooks": false}"#, Some("disableAllHooks"));
    let (shared, local) = (".github/copilot/settings.json", ".github/copilot/settings.local.json");
    let managed = "../system/etc/github-copilot/managed-settings.json";
    let cases: &[Case] = &[
        (&[(shared, off)], key),
        (&[(".claude/settings.json", off)], key),
        (&[(shared, off), (local, on)], None),
        (&[("../home/.copilot/settings.json", off)], None),
        (&[(managed, r#"{"allowManagedHooksOnly": true}"#)], Some("allowManagedHooksOnly")),
        (&[(managed, r#"{"strictPluginOnlyCustomization": ["hooks"]}"#)], Some("strictPluginOnlyCustomization")),
    ];
    check("copilot", "web", cases);
}

#[test]
fn opencode_can_remove_the_plugin_in_any_file_and_bring_it_back_in_a_later_one() {
    let (user, project) = ("../home/.config/opencode/opencode.jsonc", ".opencode/opencode.json");
    let (off, key) = (r#"{"plugins": ["-twiceshy"]}"#, Some("plugins: -"));
    let cases: &[Case] = &[
        (&[(user, off)], key),
        (&[("opencode.jsonc", r#"{"plugins": ["-*", "other"], /* all off */ }"#)], key),
        (&[(user, off), (project, r#"{"plugins": ["twiceshy"]}"#)], None),
        (&[(project, r#"{"plugins": ["-other", {"package": "more"}]}"#)], None),
    ];
    check("opencode", "web", cases);
}
