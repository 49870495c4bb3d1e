//! Follows the checks through the scripts and targets that they start, to the settings of the tools at the end.
//!
//! A command line is read loosely, as words. Recipes hold variables that no shell parser would take, and a word that
//! is wrongly taken for a tool costs nothing unless that tool's settings have changed too.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use twiceshy_judge::{glob, is_foreign, may_hold_tests};

use super::code::Code;
use super::recipes::Recipes;
use super::settings::{SETTINGS, parsed, without_comments, without_new_fixtures};
use super::tree::{Tree, is_within, join, split};
use super::{list, substance};
use crate::consent::{Change, Kind};

/// A script, a target or a table that the checks depend on.
struct Part {
    kind: Kind,
    text: String,
    /// A command names it. Otherwise it is one of many, such as the settings of some package in a workspace.
    is_named: bool,
    may_grow: bool,
}

pub(super) struct Reach<'a> {
    tree: &'a Tree,
    /// By file, and by name within the file.
    parts: BTreeMap<(String, String), Part>,
    /// Command lines that are still to be read, each with the folder in which it runs.
    pending: Vec<(String, String)>,
    /// Each tool whose settings are known, with a folder in which it runs.
    tools: BTreeSet<(&'static str, String)>,
    /// Every simple command that was met, as words.
    pub commands: Vec<Vec<String>>,
}

pub(super) fn changes(before: &Tree, after: &Tree, paths: &[&str], commands: &[String]) -> Vec<Change> {
    let (old, new) =
        (Reach::of(before, commands).with_settings(paths), Reach::of(after, commands).with_settings(paths));
    let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let mut changes = Vec::new();
    for key @ (file, name) in keys.into_iter().filter(|(file, _)| before.id(file) != after.id(file)) {
        let Some(part) = new.get(key).or(old.get(key)) else { continue };
        let [mut was, mut is] = [&old, &new].map(|parts| parts.get(key).map(|part| part.text.clone()));
        if split(file).1 == "conftest.py" {
            let known = was.unwrap_or_default();
            was = Some(without_new_fixtures(&known, &known));
            is = is.map(|text| without_new_fixtures(&text, &known));
        }
        // A package that comes or goes as a whole takes its scripts and settings with it.
        let is_of_whole_package = !part.is_named && ![before, after].iter().all(|tree| tree.has_folder(split(file).0));
        let (was, is) = (was.unwrap_or_default(), is.unwrap_or_default());
        let has_only_grown = part.may_grow && was.lines().all(|line| is.lines().any(|other| other == line));
        if was != is && !is_of_whole_package && !has_only_grown {
            changes.push(Change::new(part.kind, file, name, &substance(&was, &is)));
        }
    }
    changes
}

impl<'a> Reach<'a> {
    pub(super) fn of(tree: &'a Tree, commands: &[String]) -> Self {
        let pending = commands.iter().map(|command| (command.clone(), String::new())).collect();
        let mut reach = Self { tree, parts: BTreeMap::new(), pending, tools: BTreeSet::new(), commands: Vec::new() };
        while let Some((lines, mut folder)) = reach.pending.pop() {
            for command in lines.replace("\\\n", " ").split(['\n', ';', '&', '|', '`']) {
                let words = command.split_whitespace().take_while(|word| !word.starts_with('#'));
                let words: Vec<&str> = words.map(|word| word.trim_matches(['"', '\'', '(', ')', '\\'])).collect();
                match words[..] {
                    ["cd" | "pushd", to, ..] if tree.has_folder(&join(&folder, to)) => folder = join(&folder, to),
                    // A subshell has ended, so the folder is meant from the top.
                    ["cd" | "pushd", to, ..] if tree.has_folder(&join("", to)) => folder = join("", to),
                    ["echo" | "printf", ..] | [] => {}
                    _ => reach.command(&words, &folder),
                }
            }
        }
        reach
    }

    fn command(&mut self, words: &[&str], folder: &str) {
        self.commands.push(words.iter().map(|word| (*word).to_owned()).collect());
        let elsewhere = values_of(words, "folder-flags").map(|to| join(folder, to)).find(|to| self.tree.has_folder(to));
        let inner = elsewhere.as_deref().unwrap_or(folder);
        for (at, word) in words.iter().enumerate() {
            let (program, rest) = (split(word).1, &words[at + 1..]);
            match program {
                "make" | "gmake" => self.recipes("makefiles", rest, inner),
                "just" => self.recipes("justfiles", rest, inner),
                _ => self.scripts(program, rest, inner),
            }
            let tools = SETTINGS.iter().flat_map(|setting| &setting.tools);
            self.tools.extend(tools.filter(|tool| **tool == program).map(|tool| (*tool, inner.to_owned())));
        }
        for path in values_of(words, "config-flags").map(|name| join(folder, name)) {
            // Of a file that also lists dependencies, only the tool's own table counts.
            if !list("dependency-files").any(|name| glob::fits(name, split(&path).1)) {
                self.whole_file(Kind::CheckConfig, &path);
            }
        }
        let is_prefix = |word: &str| {
            word.starts_with('-') || word.contains('=') || list("script-runners").any(|runner| runner == split(word).1)
        };
        if let Some(at) = words.iter().position(|word| !is_prefix(word)) {
            self.started_file(words[at], at > 0 && words[at - 1] == "-m", folder);
        }
    }

    fn started_file(&mut self, word: &str, is_module: bool, folder: &str) {
        let name = if is_module { format!("{}.py", word.replace('.', "/")) } else { word.to_owned() };
        // A script finds its neighbours through a variable, as in `$ROOT/ci/lint.sh`.
        let path = match name.rsplit_once(['$', '}', ')']).and_then(|(_, rest)| rest.split_once('/')) {
            Some((_, end)) => self.tree.paths().find(|path| path.ends_with(end)).unwrap_or_default().to_owned(),
            None => join(folder, &name),
        };
        let Some(text) = self.tree.text(&path) else { return self.whole_file(Kind::CheckScript, &path) };
        let first_line = text.lines().next().unwrap_or_default();
        let is_shell = path.ends_with("sh") || first_line.starts_with("#!") && first_line.contains("sh");
        // A file of tests may gain tests. What it loses is found by comparing the tests.
        let is_of_tests =
            !is_shell && may_hold_tests(&path) && !Code::read(&path, &text, false).expectations.is_empty();
        if !is_of_tests && self.add(Kind::CheckScript, &path, "", without_comments(&path, &text), true) && is_shell {
            self.pending.push((text.to_string(), folder.to_owned()));
        }
    }

    fn whole_file(&mut self, kind: Kind, path: &str) {
        if let Some(id) = self.tree.id(path) {
            let text = self.tree.text(path).map_or(id.to_owned(), |text| without_comments(path, &text));
            self.add(kind, path, "", text, true);
        }
    }

    /// The scripts that `program` runs from a manifest such as package.json.
    fn scripts(&mut self, program: &str, arguments: &[&str], folder: &str) {
        let mut rows = list("script-tables").map(|row| row.split(' ').collect::<Vec<_>>());
        let Some(row) = rows.find(|row| row[2..].contains(&program)) else { return };
        let is_manifest =
            |path: &&str| path.contains(".json") && glob::fits(row[0], split(path).1) && !is_foreign(path);
        let manifests: Vec<&str> = self.tree.paths().filter(is_manifest).collect();
        let nearest = manifests.iter().filter(|path| is_within(folder, split(path).0)).max_by_key(|path| path.len());
        let is_workspace_word = |word: &&str| list("workspace-words").any(|own| word.split('=').next() == Some(own));
        let is_for_all = arguments.iter().chain([&program]).any(is_workspace_word);
        let mut names: Vec<&str> = arguments.iter().flat_map(|word| word.split([',', '='])).collect();
        names.retain(|name| !name.starts_with('-'));
        // `bun test` is a test runner of its own, and `npm t` is short for `npm test`.
        match (program, names.first().copied()) {
            ("bun", Some("test")) | ("deno", Some("test" | "lint" | "check")) => return,
            (_, Some("t" | "tst")) => names.push("test"),
            (_, Some("install" | "ci" | "i")) => names.extend(["install", "prepare"]),
            _ => {}
        }
        for path in manifests.iter().filter(|path| is_for_all || nearest == Some(path)) {
            let manifest = self.tree.text(path).and_then(|text| parsed(path, &text)).unwrap_or_default();
            for (name, script) in manifest[row[1]].as_object().into_iter().flatten() {
                let own = [Some(name.as_str()), name.strip_prefix("pre"), name.strip_prefix("post")];
                let is_meant =
                    |word: &&str| own.iter().flatten().any(|own| glob::fits(word.trim_start_matches("npm:"), own));
                let text = script_text(script);
                if names.iter().any(is_meant) && self.add(Kind::CheckScript, path, name, text.clone(), !is_for_all) {
                    // Composer names another script as `@name`.
                    let lines = if program == "composer" { text.replace('@', "composer ") } else { text };
                    self.pending.push((lines, split(path).0.to_owned()));
                }
            }
        }
    }

    fn recipes(&mut self, kind: &'static str, arguments: &[&str], folder: &str) {
        let names = values_of(arguments, "recipe-file-flags").chain(list(kind).map(|name| name as &str));
        let Some(file) = names.map(|name| join(folder, name)).find(|path| self.tree.has(path)) else { return };
        let (mut all, mut files) = (Recipes::default(), vec![file]);
        let mut each = Vec::new();
        while let Some(file) = files.pop().filter(|_| each.len() < 100) {
            let (text, mut own) = (self.tree.text(&file).unwrap_or_default(), Recipes::default());
            own.add(&text, kind == "justfiles");
            all.add(&text, kind == "justfiles");
            files.extend(own.includes.iter().map(|name| join(folder, name)));
            each.push((file, own));
        }
        let mut wanted: Vec<String> = arguments.iter().map(|word| (*word).to_owned()).collect();
        wanted.retain(|name| all.targets.contains_key(name));
        if wanted.is_empty() {
            let default = Some(all.expand("$(.DEFAULT_GOAL)")).filter(|name| all.targets.contains_key(name));
            wanted.extend(default.or(all.first.clone()));
        }
        let mut seen = BTreeSet::new();
        while let Some(name) = wanted.pop() {
            let Some(target) = all.targets.get(&name).filter(|_| seen.insert(name.clone())) else { continue };
            let prerequisites = target.prerequisites.join(" ");
            wanted.extend(all.expand(&prerequisites).split_whitespace().map(str::to_owned));
            let mut is_new = false;
            for (file, own) in &each {
                if let Some(own) = own.targets.get(&name) {
                    // A source file that a build gains or loses says nothing about how the checks run.
                    let steps = own.prerequisites.iter().filter(|word| !word.contains('.') || word.contains('='));
                    let text = steps.map(|step| format!("{step}\n")).collect::<String>() + &own.commands;
                    is_new |= self.add(Kind::CheckScript, file, &name, text, true);
                }
                for variable in all.variables_in(&target.commands).into_keys() {
                    if let Some(lines) = own.variables.get(variable) {
                        self.add(Kind::CheckScript, file, variable, lines.clone(), true);
                    }
                }
                self.add(Kind::CheckScript, file, "", own.directives.clone(), true);
            }
            if is_new {
                // Each line of a recipe has a shell of its own.
                let lines = all.expand(&target.commands);
                self.pending
                    .extend(lines.lines().map(|line| (line.trim_start_matches(['-', '+']).into(), folder.into())));
            }
        }
    }

    /// Returns whether the part is new.
    fn add(&mut self, kind: Kind, file: &str, name: &str, text: String, is_named: bool) -> bool {
        self.parts.insert((file.into(), name.into()), Part { kind, text, is_named, may_grow: false }).is_none()
    }

    /// A tool reads settings from the folders above the one in which it runs, and from those below.
    fn with_settings(mut self, changed: &[&str]) -> BTreeMap<(String, String), Part> {
        for setting in SETTINGS.iter() {
            let used = self.tools.iter().filter(|(tool, _)| setting.tools.contains(tool));
            let folders: BTreeSet<&str> = used.map(|(_, folder)| folder.as_str()).collect();
            for path in changed.iter().copied().filter(|path| !folders.is_empty() && self.tree.has(path)) {
                let Some(own) = setting.folder_of(path) else { continue };
                let is_input =
                    is_foreign(path) || path.split('/').any(|part| list("input-folders").any(|own| own == part));
                if !is_input && folders.iter().any(|folder| is_within(own, folder) || is_within(folder, own)) {
                    for found in setting.read(self.tree, path) {
                        let part = Part {
                            kind: Kind::CheckConfig,
                            text: found.text,
                            is_named: false,
                            may_grow: found.may_grow,
                        };
                        self.parts.insert((path.into(), found.name.into()), part);
                    }
                }
            }
        }
        self.parts
    }
}

/// The values that `words` give to the flags of a list, as `-f x` or as `--file=x`.
fn values_of<'w>(words: &'w [&'w str], flags: &'static str) -> impl Iterator<Item = &'w str> {
    words.iter().enumerate().filter(|(_, word)| word.starts_with('-')).filter_map(move |(at, word)| {
        let (flag, value) = word.split_once('=').or_else(|| Some((word, words.get(at + 1)?)))?;
        list(flags).any(|own| own == flag).then_some(value)
    })
}

/// A script is one line, a list of lines, or a table with a command.
fn script_text(script: &Value) -> String {
    match script {
        Value::Array(lines) => lines.iter().map(script_text).collect::<Vec<_>>().join("\n"),
        Value::Object(fields) => fields.get("command").map(script_text).unwrap_or_default(),
        line => line.as_str().unwrap_or_default().to_owned(),
    }
}
