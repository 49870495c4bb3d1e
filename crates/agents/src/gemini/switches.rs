//! What keeps Gemini CLI from running twiceshy's hooks or its MCP server: a setting in one of four files, or a folder
//! that is not trusted.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::settings::settings_file;
use crate::decoding::loose_json::items_of;
use crate::environment::Environment;
use crate::settings::layers::{Layers, switched_off_by, switched_off_by_variable};
use crate::settings::{OWN_KEY, hook_command, json_file};

// The client's environment variables.
pub(super) const SYSTEM_FILE: &str = "GEMINI_CLI_SYSTEM_SETTINGS_PATH";
pub(super) const DEFAULTS_FILE: &str = "GEMINI_CLI_SYSTEM_DEFAULTS_PATH";
pub(super) const TRUST_FILE: &str = "GEMINI_CLI_TRUSTED_FOLDERS_PATH";
pub(super) const TRUST: &str = "GEMINI_CLI_TRUST_WORKSPACE";
pub(super) const RESTRICTED: &str = "GEMINI_RESTRICTED_MODE";

enum Trust {
    Given,
    NotAsked,
    /// With the line that says by what.
    Refused(String),
}

pub(super) fn remaining_steps(environment: &Environment, folder: &Path, cwd: &Path) -> Vec<String> {
    let trust = trust_in(environment, folder, cwd);
    let layers = layers(environment, folder, matches!(trust, Trust::Given).then_some(cwd));
    let mut steps = Vec::new();
    if matches!(trust, Trust::NotAsked) {
        steps.push("Start `gemini` in your project, and trust the folder when it asks.".to_owned());
    }
    if let Some((file, allowed)) = layers.get("mcp.allowed")
        && !items_of(allowed).is_empty()
        && layers.listing("mcp.allowed", OWN_KEY).is_none()
    {
        steps.push(format!("Add \"twiceshy\" to `mcp.allowed` in {}.", file.display()));
    }
    let excluding = layers.all("mcp.excluded").filter(|(_, names)| items_of(names).iter().any(|name| name == OWN_KEY));
    steps.extend(excluding.map(|(file, _)| format!("Take \"twiceshy\" out of `mcp.excluded` in {}.", file.display())));
    steps
}

/// `start` is the folder in which the client is started.
pub(super) fn switched_off(environment: &Environment, folder: &Path, start: &Path) -> Vec<String> {
    let trust = trust_in(environment, folder, start);
    let layers = layers(environment, folder, matches!(trust, Trust::Given).then_some(start));
    let managed: Vec<PathBuf> = system_files(environment).into_iter().flatten().collect();
    let mut found = if let Trust::Refused(line) = trust { vec![line] } else { Vec::new() };
    let switch = layers.setting("hooksConfig.enabled", false);
    found.extend(switch.map(|file| switched_off_by("hooksConfig.enabled: false", file, &managed)));
    // The client joins the lists of all files.
    for (file, commands) in layers.all("hooksConfig.disabled") {
        if items_of(commands).iter().filter_map(Value::as_str).any(hook_command::is_own) {
            found.push(switched_off_by("hooksConfig.disabled", file, &managed));
        }
    }
    found
}

/// A workspace's settings count only if it is trusted.
fn layers(environment: &Environment, folder: &Path, workspace: Option<&Path>) -> Layers {
    let ([defaults, system], user) = (system_files(environment), settings_file(folder));
    let workspace = workspace.map(|start| settings_file(&start.join(".gemini"))).filter(|file| *file != user);
    Layers::read([defaults, Some(user), workspace, system].into_iter().flatten(), json_file::read)
}

/// The file that every other overrides, and the one that overrides every other.
fn system_files(environment: &Environment) -> [Option<PathBuf>; 2] {
    let usual =
        environment.system_path("etc/gemini-cli", "Library/Application Support/GeminiCli", "ProgramData\\gemini-cli");
    let system = environment.path(SYSTEM_FILE).or(usual.map(|folder| settings_file(&folder)));
    let beside_it = system.as_ref().map(|file| file.with_file_name("system-defaults.json"));
    [environment.path(DEFAULTS_FILE).or(beside_it), system]
}

fn trust_in(environment: &Environment, folder: &Path, start: &Path) -> Trust {
    match (environment.get(RESTRICTED), environment.get(TRUST)) {
        (Some("true"), _) => return Trust::Refused(switched_off_by_variable(RESTRICTED)),
        (_, Some("false")) => return Trust::Refused(switched_off_by_variable(TRUST)),
        (_, Some("true")) => return Trust::Given,
        _ => {}
    }
    if layers(environment, folder, None).setting("security.folderTrust.enabled", false).is_some() {
        return Trust::Given;
    }
    let file = environment.path(TRUST_FILE).unwrap_or_else(|| folder.join("trustedFolders.json"));
    #[expect(clippy::disallowed_methods, reason = "the results are compared only with each other")]
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let covers_it = |(named, level): &(&String, &Value)| {
        let covered = if *level == "TRUST_PARENT" { Path::new(named).parent() } else { Some(Path::new(named)) };
        covered.is_some_and(|covered| real(start).starts_with(real(covered)))
    };
    let levels = json_file::read(&file);
    // The longest entry decides.
    let deciding = levels.as_object().into_iter().flatten().filter(covers_it).max_by_key(|(named, _)| named.len());
    match deciding.and_then(|(named, level)| Some((named, level.as_str()?))) {
        Some((_, "TRUST_FOLDER" | "TRUST_PARENT")) => Trust::Given,
        Some((named, "DO_NOT_TRUST")) => Trust::Refused(switched_off_by(&format!("{named}: DO_NOT_TRUST"), &file, &[])),
        _ => Trust::NotAsked,
    }
}
