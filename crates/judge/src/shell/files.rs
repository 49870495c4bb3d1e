//! The paths that a command changes.

use std::ops::Range;
use std::path::{Path, PathBuf};

use twiceshy_core::effect::{Change, Content, Run};
use twiceshy_core::patch;

use super::state::{Flow, Shell, Word};
use crate::data::programs::BACKUP_SUFFIXES;
use crate::paths::{absolute, is_windows_path};
use crate::programs::{self, Writes};
use crate::world::FileState;

pub(super) const MAX_FILES: usize = 256;

impl Shell<'_> {
    /// `None` when the place cannot be known. In `logs/$name` the folder still can.
    pub(super) fn resolve(&self, word: &Word) -> Option<PathBuf> {
        let unknown =
            word.unknown_from.is_some_and(|at| word.text.get(..at).is_none_or(|known| !known.contains(['/', '\\'])));
        if word.text.is_empty() || unknown || self.state.is_remote {
            return None;
        }
        let path = Path::new(&word.text);
        let root = self.world.root();
        // Git Bash has `/dev` too, on no drive.
        if path.starts_with("/dev") {
            return Some(absolute(Path::new(""), path));
        }
        let needs_no_cwd = || path.has_root() || is_windows_path(root) && is_windows_path(path);
        Some(absolute(self.state.cwd.as_deref().or_else(|| needs_no_cwd().then_some(root))?, path))
    }

    /// The text of a file that this command line wrote.
    pub(super) fn written_text(&self, file: &Word) -> Option<String> {
        self.written.get(&self.resolve(file)?).cloned()
    }

    /// Whether this command line changed the file in a way that is not wholly known.
    pub(super) fn is_blurred(&self, file: &Word) -> bool {
        self.resolve(file).is_none_or(|path| self.blurred.contains(&path))
    }

    pub(super) fn file_text(&self, file: &Word) -> Option<String> {
        self.written_text(file).or_else(|| match self.world.read(&self.resolve(file)?) {
            FileState::Text(text) => Some(text),
            FileState::Missing | FileState::Opaque => None,
        })
    }

    /// `text` is `None` if what is written is not known, and `is_partial` if only a part of it is.
    pub(super) fn write(
        &mut self,
        path: PathBuf,
        text: Option<String>,
        is_partial: bool,
        append: bool,
        span: &Range<usize>,
    ) {
        if is_partial || text.is_none() || append && !self.written.contains_key(&path) {
            self.blurred.insert(path.clone());
        } else if !append {
            self.blurred.remove(&path);
        }
        let earlier = self.written.remove(&path);
        let earlier = if append { earlier } else { None };
        let known = match (earlier, &text) {
            (Some(earlier), Some(text)) => Some(earlier + text),
            (earlier, text) => text.clone().or(earlier),
        };
        self.written.extend(known.map(|known| (path.clone(), known)));
        let content = text.map_or(Content::Unknown, if append { Content::Appended } else { Content::Replaced });
        self.record(path, content, span);
    }

    pub(super) fn delete(&mut self, file: &Word) {
        if let Some(path) = self.resolve(file) {
            self.written.remove(&path);
            self.record(path, Content::Deleted, &file.span);
        }
    }

    fn record(&mut self, path: PathBuf, content: Content, span: &Range<usize>) {
        if !path.starts_with("/dev") && self.state.is_direct() {
            self.effects.changes.push(Change { path, content, span: Some(span.clone()) });
        }
    }

    /// Records what a known writer, such as `rm` or `sed -i`, does. `words` are the run's own.
    pub(super) fn change_files(&mut self, run: &Run, words: &[Word], flow: &Flow) {
        let Some((writes, skipped)) = programs::writes(run) else { return };
        let word = |text: &str| Word::among(text, words, run);
        let mut files: Vec<Word> = run.words().skip(skipped).take(MAX_FILES).map(word).collect();
        match writes {
            Writes::Deletes => files.iter().for_each(|file| self.delete(file)),
            Writes::Patches => self.apply_patch(run, files.last(), flow),
            Writes::Touches | Writes::Formats(_) => self.change_each(&files, &Content::Unknown),
            Writes::Flag(flag) => self.change_each(&run.values(flag).map(word).collect::<Vec<_>>(), &Content::Unknown),
            Writes::Setting(prefix) => {
                let files: Vec<Word> =
                    run.words().filter_map(|operand| operand.strip_prefix(prefix)).map(word).collect();
                self.change_each(&files, &Content::Unknown);
            }
            Writes::Stdin => {
                for file in &files {
                    if let Some(path) = self.resolve(file) {
                        self.write(path, flow.stdin_text(), flow.has_partial_stdin(), run.has("--append"), &file.span);
                    }
                }
            }
            Writes::Copies | Writes::Moves => {
                let folder = run.values("--target-directory").next().map(|folder| word(&format!("{folder}/")));
                if let Some(target) = folder.or_else(|| files.pop()) {
                    self.copy(&files, &target, writes == Writes::Moves);
                }
            }
            Writes::InPlace => self.edit_in_place(run, words, files),
        }
    }

    /// The patch is the input, a file that this command line wrote, or the operand itself.
    fn apply_patch(&mut self, run: &Run, operand: Option<&Word>, flow: &Flow) {
        // A patch that is reversed takes out what it seems to add.
        if run.has("-R") {
            return;
        }
        let inline = || Some(operand?.text.clone()).filter(|text| text.starts_with("*** Begin"));
        let diff = flow.stdin_text().or_else(|| self.written_text(operand?)).or_else(inline);
        for file in patch::parse(&diff.unwrap_or_default()) {
            self.change_each(&[Word::known(file.path.to_string_lossy(), &run.span)], &file.change.into());
        }
    }

    fn edit_in_place(&mut self, run: &Run, words: &[Word], mut files: Vec<Word>) {
        files.retain(|file| !file.text.is_empty());
        if run.program == "sed"
            && let Some(at) = backup_suffix(run, words, &files)
        {
            files.remove(at);
        }
        let mut script = run.values("--expression").collect::<Vec<_>>().join("\n");
        if script.is_empty() && !run.has("--file") && !files.is_empty() {
            script = files.remove(0).text;
        }
        let is_sed = programs::family(&run.program) == "sed";
        self.change_each(&files, &Content::Scripted { script, extended: !is_sed || run.has("--regexp-extended") });
    }

    pub(super) fn change_each(&mut self, files: &[Word], content: &Content) {
        for file in files.iter().filter(|file| file.text != "-") {
            if let Some(path) = self.resolve(file) {
                self.written.remove(&path);
                self.blurred.insert(path.clone());
                self.record(path, content.clone(), &file.span);
            }
        }
    }

    /// Text that is only copied or moved is not new, unless this command line wrote it.
    pub(super) fn copy(&mut self, sources: &[Word], target: &Word, moves: bool) {
        let destination = self.resolve(target);
        let into_folder = target.text.ends_with(['/', '\\', '.'])
            || sources.len() > 1
            || destination.as_ref().is_some_and(|path| self.world.is_folder(path));
        for source in sources {
            let (text, is_partial) = (self.written_text(source), self.is_blurred(source));
            if moves {
                self.delete(source);
            }
            let Some(destination) = &destination else { continue };
            let path = match Path::new(&source.text).file_name() {
                Some(name) if into_folder => destination.join(name),
                _ => destination.clone(),
            };
            self.write(path, text, is_partial, false, &target.span);
        }
    }
}

/// Which of the operands is the `.orig` in `sed -i .orig`. BSD's sed takes the word after `-i`, and GNU's never does.
fn backup_suffix(run: &Run, words: &[Word], operands: &[Word]) -> Option<usize> {
    let is_in_place = |text: &str| text.starts_with('-') && !text.starts_with("--") && text.ends_with(['i', 'I']);
    let flag = words.iter().position(|word| is_in_place(&word.text))?;
    let next = &words.get(flag + 1)?.text;
    let has_script = run.has("--expression") || run.has("--file");
    // No script starts like this, but a file's name may, as in `sed -e 1d -i .env .env.local`.
    let could_be_a_file = words[1..flag].iter().any(|word| !word.text.starts_with('-'));
    let is_suffix = BACKUP_SUFFIXES.has(next.trim_start_matches(['.', '_']))
        || next.starts_with(['.', '_', '~']) && !next.contains('/') && !could_be_a_file;
    let leaves_a_file = operands.len() > if has_script { 1 } else { 2 };
    operands.iter().position(|operand| operand.text == *next).filter(|_| is_suffix && leaves_a_file)
}
