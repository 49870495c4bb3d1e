//! What a drafter has to know of the project: its languages, its scripts and its layout.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};
use twiceshy_core::text::one_line;
use twiceshy_judge::{is_test_file, language_of};
use twiceshy_store::redact;

use super::discovery::File;
use super::document::read_text;

const TASK_FILES: [&str; 7] =
    ["package.json", "composer.json", "deno.json", "Makefile", "makefile", "justfile", "Justfile"];
const SCRIPT_FOLDERS: [&str; 3] = ["script/", "scripts/", "bin/"];
const MAX_SCRIPT_CHARS: usize = 50;

/// `folders` are those of the nested instruction files in the job, which may have scripts of their own.
pub(super) fn of(root: &Path, files: &[String], folders: &[&str]) -> Value {
    let names = || files.iter().map(String::as_str);
    let tests: Vec<&str> =
        names().filter(|file| is_test_file(file) && language_of(Path::new(file)).is_some()).collect();
    let scripts = names().filter(|file| SCRIPT_FOLDERS.iter().any(|folder| file.starts_with(folder)));
    let in_folders = folders.iter().flat_map(|folder| TASK_FILES.map(|name| format!("{folder}/{name}")));
    let task_files = in_folders.chain(TASK_FILES.map(str::to_owned)).filter(|name| files.contains(name));
    let tasks = task_files.filter_map(|name| Some(format!("{name}: {}.", within(600, "; ", tasks(root, &name)?))));
    json!({
        "file_types": file_types(files),
        "top_files": within(350, " ", names().filter(|file| !file.contains('/') && !file.starts_with('.'))),
        "folders": folders_at(files, 0..1, 250),
        "largest_subfolders": folders_at(files, 1..3, 350),
        "some_tests": within(200, " ", tests.iter().step_by(tests.len().div_ceil(3).max(1))),
        "script_files": within(200, " ", scripts),
        "scripts": within(1000, " ", tasks),
    })
}

/// The part of the facts that is enough to write `paths`.
pub(crate) fn layout(files: &[String]) -> Value {
    json!({ "file_types": file_types(files), "folders": folders_at(files, 0..3, 550) })
}

fn file_types(files: &[String]) -> String {
    within(50, " ", commonest(files.iter().filter_map(|file| Path::new(file).extension()?.to_str())))
}

/// The folders at these depths, those with the most files first.
fn folders_at(files: &[String], depths: std::ops::Range<usize>, bytes: usize) -> String {
    let at = |depth: usize| files.iter().filter_map(move |file| Some(&file[..=file.match_indices('/').nth(depth)?.0]));
    within(bytes, " ", commonest(depths.flat_map(at)))
}

fn commonest<'a>(items: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut counts = BTreeMap::<&str, usize>::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    let mut ranked: Vec<&str> = counts.keys().copied().collect();
    ranked.sort_by_key(|item| Reverse(counts[item]));
    ranked
}

/// As many of the items as fit into `bytes`.
fn within(bytes: usize, separator: &str, items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut used = 0;
    let fitting = items.into_iter().map(|item| item.as_ref().to_owned()).take_while(|item| {
        used += item.len() + separator.len();
        used <= bytes
    });
    redact(&fitting.collect::<Vec<_>>().join(separator))
}

/// A manifest's scripts with what they run, or the targets of make or just.
fn tasks(root: &Path, name: &str) -> Option<Vec<String>> {
    let path = root.join(name);
    if !File::at(root, &path, false).may_be_sent(root) {
        return None;
    }
    let text = read_text(&path).ok()?;
    if !name.ends_with(".json") {
        let heads = text.lines().filter_map(|line| line.split_once(':')).filter(|(_, rest)| !rest.starts_with('='));
        let targets = heads.filter(|(head, _)| head.starts_with(char::is_lowercase) && !head.contains(" ="));
        return Some(targets.filter_map(|(head, _)| Some(head.split(' ').next()?.to_owned())).collect());
    }
    let manifest: Value = serde_json::from_str(&text).ok()?;
    let scripts = manifest["scripts"].as_object().or(manifest["tasks"].as_object())?;
    let shown = |(name, command): (&String, &Value)| match command.as_str() {
        Some(command) => format!("{name} = {}", one_line(&redact(command), MAX_SCRIPT_CHARS)),
        None => name.clone(),
    };
    let mut shown: Vec<String> = scripts.iter().map(shown).collect();
    // `test` and `lint` matter more than `test:watch`.
    shown.sort_by_key(|script| script.split(' ').next().map(str::len));
    Some(shown)
}
