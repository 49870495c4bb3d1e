//! The effects of tools other than an agent's own shell and editors, from what `data/tools.txt` knows of them.

use std::path::{Path, PathBuf};

use serde_json::Value;
use twiceshy_core::effect::{Effects, Read};

use crate::data::{List, generated};
use crate::shell::expand_glob;
use crate::world::{World, absolute};

static TOOLS: &[Tool] = generated!("tools");

/// A section of `data/tools.txt`, which explains the fields.
struct Tool {
    commands: List,
    path_keys: List,
    glob_keys: List,
    inert_values: List,
    foreign_keys: List,
}

/// `input` is JSON text. It is only parsed for a tool that is known.
pub(crate) fn effects(name: &str, input: &str, cwd: &Path, world: &dyn World) -> Effects {
    let own_name = name.rsplit("__").next().unwrap_or(name);
    // The `search_files` of MCP's file server only finds names.
    let is_listed = |tool: &&Tool| tool.commands.has(own_name) && (own_name == name || own_name != "search_files");
    let Some(tool) = TOOLS.iter().find(is_listed) else { return Effects::default() };
    let input: Value = serde_json::from_str(input).unwrap_or_default();
    let reads = tool.shown_files(&input, cwd, world).into_iter().map(|path| Read { path, span: None }).collect();
    Effects { reads, ..Effects::default() }
}

impl Tool {
    const EMPTY: Self = Self {
        commands: List::EMPTY,
        path_keys: List::EMPTY,
        glob_keys: List::EMPTY,
        inert_values: List::EMPTY,
        foreign_keys: List::EMPTY,
    };

    fn shown_files(&self, input: &Value, cwd: &Path, world: &dyn World) -> Vec<PathBuf> {
        let has_pair = |(key, value): (&str, &str)| input[key] == value || input[key] == true && value == "true";
        if self.inert_values.iter().filter_map(|pair| pair.split_once('=')).any(has_pair)
            || self.foreign_keys.iter().any(|key| !input[key].is_null())
        {
            return Vec::new();
        }
        let place = |path: &str| match (path.strip_prefix("~/"), world.home()) {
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
