//! The effects of tools other than an agent's own shell and editors, from what `data/tools.txt` knows of them.

use std::path::{Path, PathBuf};

use serde_json::Value;
use twiceshy_core::effect::{Effects, Read, Run};
use twiceshy_core::event::Call;

use crate::data::programs::{BACKGROUND_KEYS, ELSEWHERE_KEYS, ELSEWHERE_SERVERS, FOLDER_KEYS};
use crate::data::{List, generated};
use crate::paths::absolute;
use crate::programs::equivalents;
use crate::shell::{self, Manner, PastLimit, expand_glob, quoted};
use crate::world::World;

static TOOLS: &[Tool] = generated!("tools");

/// A section of `data/tools.txt`, which explains the fields.
struct Tool {
    commands: List,
    path_keys: List,
    glob_keys: List,
    inert_values: List,
    command_keys: List,
}

/// `input` is JSON text. It is only parsed for a tool that is known.
pub(crate) fn effects(call: &Call, input: &str, cwd: &Path, world: &dyn World) -> Result<Effects, PastLimit> {
    let name = call.tool.as_str();
    let (server, own_name) = name.rsplit_once("__").unwrap_or(("", name));
    let input = || serde_json::from_str::<Value>(input).unwrap_or_default();
    if equivalents::is_equivalent_tool(own_name) {
        return Ok(equivalent(server, own_name, &input(), cwd));
    }
    // The `search_files` of MCP's file server only finds names.
    let is_listed = |tool: &&Tool| tool.commands.has(own_name) && (server.is_empty() || own_name != "search_files");
    let Some(tool) = TOOLS.iter().find(is_listed) else { return Ok(Effects::default()) };
    let input = input();
    let is_remote = ELSEWHERE_KEYS.iter().any(|key| !input[key].is_null())
        || server.to_ascii_lowercase().split(['_', '-']).any(|word| ELSEWHERE_SERVERS.has(word));
    if let Some(command) = tool.command_line(&input) {
        let in_background = name == "Monitor" || BACKGROUND_KEYS.iter().any(|key| input[key] == true);
        let cwd = if is_remote { cwd.to_owned() } else { folder(&input, cwd) };
        return shell::effects(
            &command,
            Manner { is_powershell: call.is_powershell(), is_remote, in_background },
            &cwd,
            world,
        );
    }
    let files = if is_remote { Vec::new() } else { tool.shown_files(&input, cwd, world) };
    Ok(Effects { reads: files.into_iter().map(|path| Read { path, span: None }).collect(), ..Effects::default() })
}

fn equivalent(server: &str, name: &str, input: &Value, cwd: &Path) -> Effects {
    let run = equivalents::of_tool(server, name, input);
    let placed = run.map(|run| Run { cwd: Some(folder(input, cwd)), decides_status: true, ..run });
    Effects { runs: placed.into_iter().collect(), ..Effects::default() }
}

fn folder(input: &Value, cwd: &Path) -> PathBuf {
    absolute(cwd, Path::new(texts(input, FOLDER_KEYS).next().unwrap_or_default()))
}

impl Tool {
    const EMPTY: Self = Self {
        commands: List::EMPTY,
        path_keys: List::EMPTY,
        glob_keys: List::EMPTY,
        inert_values: List::EMPTY,
        command_keys: List::EMPTY,
    };

    /// A command is a line for a shell, or a list of words. More words may stand under `args`.
    fn command_line(&self, input: &Value) -> Option<String> {
        let command = self.command_keys.iter().map(|key| &input[key]).find(|value| !value.is_null())?;
        let words = [command, &input["args"]].into_iter().filter_map(Value::as_array).flatten();
        let words = words.filter_map(Value::as_str).map(quoted);
        Some(command.as_str().map(str::to_owned).into_iter().chain(words).collect::<Vec<_>>().join(" "))
    }

    fn shown_files(&self, input: &Value, cwd: &Path, world: &dyn World) -> Vec<PathBuf> {
        let has_pair = |(key, value): (&str, &str)| input[key] == value || input[key] == true && value == "true";
        if self.inert_values.iter().filter_map(|pair| pair.split_once('=')).any(has_pair) {
            return Vec::new();
        }
        let place = |path: &str| match (path.strip_prefix("~/").or_else(|| path.strip_prefix("~\\")), world.home()) {
            (Some(rest), Some(home)) => absolute(home, Path::new(rest)),
            _ => absolute(cwd, Path::new(path)),
        };
        let mut paths: Vec<PathBuf> = texts(input, self.path_keys).map(place).collect();
        if let Some(glob) = texts(input, self.glob_keys).find(|glob| !glob.starts_with('!')) {
            let folder = paths.first().map_or(cwd, PathBuf::as_path);
            paths.push(absolute(folder, Path::new(glob.trim_start_matches("**/"))));
        }
        // Brackets are common in real names, such as `app/[id]/page.tsx`.
        let expanded =
            |path: PathBuf| if path.to_string_lossy().contains('*') { expand_glob(&path, world) } else { vec![path] };
        paths.into_iter().flat_map(expanded).collect()
    }
}

/// The strings under these keys, each of which holds one string or a list.
fn texts(input: &Value, keys: List) -> impl Iterator<Item = &str> {
    let values = keys.iter().map(|key| &input[key]);
    values
        .flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice))
        .filter_map(Value::as_str)
}
