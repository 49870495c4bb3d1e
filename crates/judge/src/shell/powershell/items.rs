//! The cmdlets that work on files, folders and the variables in `Env:`.

use std::ops::Range;
use std::path::PathBuf;

use twiceshy_core::effect::Content;

use super::Session;
use super::binding::Bound;
use super::value::{Nature, Value};
use super::walk::in_environment;
use crate::paths::is_windows_path;
use crate::programs::cmdlets::Does;
use crate::shell::files::MAX_FILES;
use crate::shell::limits::PastLimit;
use crate::shell::state::{Flow, Word};

impl Session<'_, '_> {
    /// Returns what the cmdlet puts out.
    pub(super) fn act_on_items(&mut self, bound: &Bound, flow: &Flow) -> Result<Value, PastLimit> {
        let does = bound.cmdlet.does;
        let changes_folder = matches!(does, Does::Enters | Does::Pushes | Does::Pops);
        if !bound.strays.is_empty() {
            self.shell.state.cwd.take_if(|_| changes_folder);
            return Ok(Value::unknown());
        }
        let files = self.files(bound);
        Ok(match does {
            _ if changes_folder => {
                self.change_folder(bound, &files);
                Value::default()
            }
            Does::TellsFolder => {
                self.shell.state.cwd.as_ref().map_or_else(Value::unknown, |cwd| Value::known(cwd.to_string_lossy()))
            }
            Does::JoinsPaths => joined_path(bound),
            Does::Names | Does::Lists => self.found(bound, files),
            Does::Reads => self.read(bound, &files),
            Does::Searches => {
                self.search(bound, &files, flow);
                Value::unknown()
            }
            Does::Saves => {
                self.write_each(&self.files_in(bound.get("OutFile")), &Value::unknown(), "", false);
                Value::unknown()
            }
            _ => {
                // Each file gets a copy of the text.
                self.shell.count_evaluated(files.len() * bound.content().map_or(0, Value::size))?;
                self.change(bound, &files, flow)
            }
        })
    }

    fn change(&mut self, bound: &Bound, files: &[Word], flow: &Flow) -> Value {
        let does = bound.cmdlet.does;
        let content = bound.content();
        for path in bound.get("Path").or(bound.get("LiteralPath")).iter().flat_map(|paths| &paths.items) {
            if in_environment(&path.text).is_some() {
                self.set_variable(&path.text, content.filter(|_| does != Does::Deletes).cloned().unwrap_or_default());
            }
        }
        let ending = if bound.has("NoNewline") { "" } else { "\n" };
        let appends = bound.has("Append") || does == Does::Appends;
        match (does, content) {
            (Does::Writes | Does::Appends, Some(content)) => self.write_each(files, content, ending, appends),
            (Does::Tees, Some(content)) => {
                self.write_each(files, content, ending, appends);
                if let Some(name) = bound.get("Variable").and_then(Value::as_text) {
                    self.set_variable(name, content.clone());
                }
                self.shell.show_input(flow);
                return content.clone();
            }
            (Does::Exports, _) => self.write_each(files, &Value::unknown(), "", appends),
            (Does::Clears, _) => self.write_each(files, &Value::default(), "", false),
            (Does::Creates, _) => {
                self.create(bound, files, content);
                return Value::unknown();
            }
            (Does::Deletes, _) => files.iter().for_each(|file| self.shell.delete(file)),
            (Does::Copies | Does::Moves, _) => {
                let here = Value::known("./");
                if let Some(target) = self.files_in(bound.get("Destination").or(Some(&here))).first() {
                    let span = files.first().filter(|_| target.span.is_empty()).unwrap_or(target).span.clone();
                    self.shell.copy(files, &Word { span, ..target.clone() }, does == Does::Moves);
                }
            }
            (Does::Renames, _) => {
                if let ([file], [name]) = (files, &self.files_in(bound.get("NewName"))[..]) {
                    let folder = Word::known(file.text.rsplit_once('/').map_or(".", |(folder, _)| folder), &name.span);
                    let target = if name.text.contains('/') { name.clone() } else { within(&folder, name) };
                    self.shell.copy(files, &target, true);
                }
            }
            _ => {}
        }
        Value::default()
    }

    /// A folder is no change, as with `mkdir`.
    fn create(&mut self, bound: &Bound, folders: &[Word], content: Option<&Value>) {
        let kind = bound.get("ItemType").map_or(Some("file"), Value::as_text).map(str::to_ascii_lowercase);
        let Some(kind) = kind.filter(|kind| !"directory".starts_with(kind.as_str()) && kind != "container") else {
            return;
        };
        let files = match (self.files_in(bound.get("Name")), bound.has("Path")) {
            (names, true) if !names.is_empty() => folders.iter().map(|folder| within(folder, &names[0])).collect(),
            (_, true) => folders.to_vec(),
            (names, false) => names,
        };
        match content.filter(|_| "file".starts_with(&kind)) {
            Some(content) => self.write_each(&files, content, "", false),
            None => self.shell.change_each(&files, &Content::Unknown),
        }
    }

    fn change_folder(&mut self, bound: &Bound, folders: &[Word]) {
        let (does, state) = (bound.cmdlet.does, &mut self.shell.state);
        if does == Does::Pushes {
            self.folders.push(state.cwd.clone());
        }
        match folders {
            _ if state.is_remote => {}
            _ if does == Does::Pops => state.cwd = self.folders.pop().flatten(),
            [folder] if !folder.is_glob && !matches!(folder.text.as_str(), "-" | "+") => self.shell.enter(folder),
            [] if does == Does::Pushes && bound.values.is_empty() => {}
            _ => state.cwd = None,
        }
    }

    fn read(&mut self, bound: &Bound, files: &[Word]) -> Value {
        self.show_all(files);
        let is_whole = !["TotalCount", "Tail"].iter().any(|name| bound.has(name));
        let written = if is_whole && !files.is_empty() {
            self.shell.cat(files, &Flow::default())
        } else {
            return Value::unknown();
        };
        match files {
            [file]
                if written.stdout.is_none()
                    && let Some(file) = self.shell.resolve(file) =>
            {
                Value::unknown().with(Nature::Content { file, edits: String::new() })
            }
            _ => (&written).into(),
        }
    }

    fn search(&mut self, bound: &Bound, files: &[Word], flow: &Flow) {
        if !bound.has("Quiet") {
            self.show_all(files);
            self.shell.show_input(flow);
        }
    }

    fn show_all(&mut self, files: &[Word]) {
        for file in files {
            self.shell.show(self.shell.files_named(file));
        }
    }

    /// As with `find`, a pattern stands for what would be found.
    fn found(&self, bound: &Bound, mut files: Vec<Word>) -> Value {
        let is_narrowed = bound.has("Filter") || bound.has("Include");
        if bound.cmdlet.does == Does::Lists && !is_narrowed {
            if ["Directory", "Hidden", "Attributes", "Exclude"].iter().any(|name| bound.has(name)) {
                return Value::unknown();
            }
            for folder in files
                .iter_mut()
                .filter(|file| self.shell.resolve(file).is_some_and(|path| self.shell.world.is_folder(&path)))
            {
                *folder = Word { is_glob: true, ..within(folder, &Word::known("*", &folder.span)) };
            }
        }
        if files.is_empty() { Value::unknown() } else { Value { items: files, nature: Nature::Files } }
    }

    /// The files that a call names, or that the pipeline hands to it. With `-Exclude`, they are not known.
    fn files(&self, bound: &Bound) -> Vec<Word> {
        let does = bound.cmdlet.does;
        let takes_paths = matches!(
            does,
            Does::Deletes | Does::Copies | Does::Moves | Does::Renames | Does::Reads | Does::Clears | Does::Names
        );
        let piped = bound.input.filter(|input| {
            takes_paths || matches!(does, Does::Searches | Does::Lists) && matches!(input.nature, Nature::Files)
        });
        let here = Value::known(".");
        let here = (does == Does::Lists && bound.input.is_none()).then_some(&here);
        let given = bound.get("LiteralPath").or(bound.get("Path")).or(bound.get("FilePath"));
        let mut files = self.files_in(given.or(piped).or(here).filter(|_| !bound.has("Exclude")));
        files.iter_mut().for_each(|file| file.is_glob &= !bound.has("LiteralPath"));
        let Some(patterns) = bound.get("Filter").or(bound.get("Include")) else { return files };
        let narrowed = |file: &Word, pattern: &Word| {
            let folder = Word { text: file.text.strip_suffix("/*").unwrap_or(&file.text).to_owned(), ..file.clone() };
            let folder = if folder.text == "*" { Word::known(".", &file.span) } else { folder };
            Word { is_glob: true, ..within(&folder, pattern) }
        };
        let known = || patterns.items.iter().filter(|pattern| pattern.unknown_from.is_none());
        files.iter().flat_map(|file| known().map(|pattern| narrowed(file, pattern))).take(MAX_FILES).collect()
    }

    pub(super) fn files_in(&self, value: Option<&Value>) -> Vec<Word> {
        value.iter().flat_map(|value| &value.items).take(MAX_FILES).filter_map(|path| self.as_file(path)).collect()
    }

    /// `None` for `NUL`, and for a path on a drive such as `Env:` or `HKCU:`. Only Windows has a drive `C:`.
    pub(super) fn as_file(&self, path: &Word) -> Option<Word> {
        let has_letters = self.started_in.as_deref().is_none_or(is_windows_path);
        if drive_of(path).len() > usize::from(has_letters) || path.text.eq_ignore_ascii_case("nul") {
            return None;
        }
        let (text, is_glob) = (path.text.replace('\\', "/"), path.text.contains(['*', '?']));
        Some(self.with_home(Word { text, is_glob, ..path.clone() }))
    }

    pub(super) fn with_home(&self, mut word: Word) -> Word {
        if word.text == "~" || word.text.starts_with("~/") {
            self.shell.expand_tilde(&mut word);
        }
        word
    }

    pub(super) fn write_each(&mut self, files: &[Word], content: &Value, ending: &str, appends: bool) {
        for file in files {
            if let Some(path) = self.shell.resolve(file) {
                self.write(path, content, ending, appends, &file.span);
            }
        }
    }

    pub(super) fn write(&mut self, path: PathBuf, content: &Value, ending: &str, appends: bool, span: &Range<usize>) {
        match &content.nature {
            // `(Get-Content a) -replace 'x', 'y' | Set-Content a` is PowerShell's `sed -i`.
            Nature::Content { file, edits } if *file == path && !edits.is_empty() && !appends => {
                let edit = Content::Scripted { script: edits.clone(), extended: true };
                self.shell.change_each(&[Word::known(path.to_string_lossy(), span)], &edit);
            }
            _ => {
                let printed = content.printed(ending);
                self.shell.write(path, printed.stdout, printed.is_partial, appends, span);
            }
        }
    }
}

/// Empty if the path names none.
pub(super) fn drive_of(path: &Word) -> &str {
    path.text
        .split_once(':')
        .map(|(drive, _)| drive)
        .filter(|drive| drive.chars().all(char::is_alphabetic))
        .unwrap_or("")
}

fn within(folder: &Word, name: &Word) -> Word {
    let mut path = folder.clone();
    path.text.push_str(if folder.text.ends_with(['/', '\\']) { "" } else { "/" });
    path.push(name);
    Word { span: if folder.span.is_empty() { name.span.clone() } else { path.span }, ..path }
}

fn joined_path(bound: &Bound) -> Value {
    match (bound.get("Path").or(bound.input).map(|folders| &folders.items[..]), bound.get("ChildPath")) {
        (Some([folder]), Some(names)) => within(folder, &names.joined("/")).into(),
        _ => Value::unknown(),
    }
}
