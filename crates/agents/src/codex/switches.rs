//! What keeps Codex from running twiceshy's hooks: a feature flag in one of its layers of settings, an administrator's
//! requirements, or a hook that the user has not trusted. twiceshy only reads these.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item};

use super::hooks;
use crate::decoding::loose_json::items_of;
use crate::environment::{Environment, Workplace};
use crate::settings::layers::{Layers, switched_off_by};
use crate::settings::{hook_command, json_file, project_entries, read_text};

const TRUST_STEP: &str = "Start `codex`, and trust twiceshy's hooks when it says \"Hooks need review\". \
    Until then it skips them without a word.";
/// The second is the flag's old name. It counts only if no layer has the first.
const FLAGS: [&str; 2] = ["features.hooks", "features.codex_hooks"];
const MANAGED_ONLY: &str = "allow_managed_hooks_only";

pub(super) fn remaining_steps(folder: &Path) -> Vec<String> {
    let config = read(&folder.join("config.toml"));
    let is_trusted = |hook: &Option<OwnHook>| {
        let Some(hook) = hook else { return false };
        config["hooks"]["state"][&hook.key]["trusted_hash"].as_str().is_some_and(|hash| hook.may_have(hash))
    };
    if own_hooks(folder).iter().all(is_trusted) { Vec::new() } else { vec![TRUST_STEP.to_owned()] }
}

pub(super) fn switched_off(environment: &Environment, folder: &Path, place: &Workplace) -> Vec<String> {
    let system = environment.system_path("etc/codex", "etc/codex", "ProgramData\\OpenAI\\Codex");
    let in_system = |name: &str| system.as_ref().map(|folder| folder.join(name));
    let by = |setting: &str, file: &Path| switched_off_by(setting, file, system.as_slice());
    let user_file = folder.join("config.toml");
    let user = read(&user_file);

    let managed =
        if cfg!(windows) { Some(folder.join("managed_config.toml")) } else { in_system("managed_config.toml") };
    let files = in_system("config.toml").into_iter().chain([user_file.clone()]);
    let config = Layers::read(files.chain(project_files(&user, place)).chain(managed), read);
    let required = Layers::read(in_system("requirements.toml"), read);

    let mut found = Vec::new();
    let flag =
        [&required, &config].into_iter().find_map(|layers| FLAGS.iter().find_map(|key| Some((key, layers.get(key)?))));
    if let Some((key, (file, Value::Bool(false)))) = flag {
        found.push(by(&format!("{key} = false"), file));
    }
    let managed_hooks = ["requirements.toml", "config.toml", "managed_config.toml", "hooks.json"];
    if managed_hooks
        .into_iter()
        .filter_map(in_system)
        .any(|file| hook_command::find_in_json(&read_text(&file)).is_some())
    {
        return found;
    }
    found.extend(required.setting(MANAGED_ONLY, true).map(|file| by(MANAGED_ONLY, file)));
    for OwnHook { key, .. } in own_hooks(folder).into_iter().flatten() {
        if user["hooks"]["state"][&key]["enabled"] == false {
            found.push(format!(
                "`enabled = false` under `hooks.state.\"{key}\"` in {} switches one of twiceshy's hooks off. \
                 Change that.",
                user_file.display()
            ));
        }
    }
    found
}

/// From the top of the checkout down to the current folder. The client reads only those of a trusted project.
fn project_files(user: &Value, place: &Workplace) -> Vec<PathBuf> {
    let level =
        |folder: &Path| project_entries(&user["projects"], folder).find_map(|entry| entry["trust_level"].as_str());
    let is_trusted =
        |folder: &&Path| [*folder, place.root, place.main_checkout].into_iter().find_map(level) == Some("trusted");
    let folders = place.cwd.ancestors().take_while(|folder| folder.starts_with(place.root)).filter(is_trusted);
    let mut files: Vec<PathBuf> = folders.map(|folder| folder.join(".codex/config.toml")).collect();
    files.reverse();
    files
}

struct OwnHook {
    /// The client records its trust under this key, which names the hook's file, event, group and place in the group.
    key: String,
    /// `None` if the user has added settings to the hook, which the client hashes too.
    hash: Option<String>,
}

impl OwnHook {
    /// The trust is void once the hook has changed, as it does when the binary has moved.
    fn may_have(&self, trusted: &str) -> bool {
        trusted.strip_prefix("sha256:").zip(self.hash.as_ref()).is_none_or(|(trusted, own)| trusted == own)
    }
}

/// One for each event, or `None` where it is missing.
fn own_hooks(folder: &Path) -> Vec<Option<OwnHook>> {
    let file = folder.join("hooks.json");
    let installed = json_file::read(&file);
    let of_event = |event: &&str| {
        items_of(&installed["hooks"][event]).iter().enumerate().find_map(|(number, group)| {
            let place = items_of(&group["hooks"]).iter().position(hook_command::is_own_entry)?;
            let (event, hook) = (snake_case(event), &group["hooks"][place]);
            let is_as_installed =
                group["matcher"].is_null() && hook.as_object()?.len() == 3 && hook["timeout"].is_u64();
            let hash = is_as_installed.then(|| hash_of(&event, hook));
            Some(OwnHook { key: format!("{}:{event}:{number}:{place}", file.display()), hash })
        })
    };
    hooks::EVENTS.iter().map(of_event).collect()
}

/// The client hashes this JSON, with its keys sorted and no spaces.
fn hash_of(event: &str, hook: &Value) -> String {
    let hook = json!({ "async": false, "command": hook["command"], "timeout": hook["timeout"], "type": "command" });
    let identity = json!({ "event_name": event, "hooks": [hook] }).to_string();
    let hash = ring::digest::digest(&ring::digest::SHA256, identity.as_bytes());
    hash.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The tables, flags and strings of a TOML file.
fn read(file: &Path) -> Value {
    fn convert(item: &Item) -> Value {
        match item.as_table_like() {
            Some(table) => table.iter().map(|(key, item)| (key, convert(item))).collect(),
            None => item.as_bool().map_or_else(|| item.as_str().into(), Value::from),
        }
    }
    convert(read_text(file).parse::<DocumentMut>().unwrap_or_default().as_item())
}

fn snake_case(camel_case: &str) -> String {
    let mut name = String::new();
    for letter in camel_case.chars() {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_hooks_hash_is_the_one_that_the_client_lists() {
        let hook = serde_json::json!({ "type": "command", "command": "/bin/twiceshy hook codex", "timeout": 10 });
        let listed = "a403a21ad5316c9dbd6b5177456178cd5be93dadb697afbe3acc48507dd6e056";
        assert_eq!(super::hash_of("pre_tool_use", &hook), listed);
    }
}
