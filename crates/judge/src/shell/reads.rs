//! The files whose content a command prints. `streams` takes them back if the output does not reach the agent.

use std::path::{Path, PathBuf};

use fast_glob::glob_match;
use twiceshy_core::effect::{Read, Run};

use super::state::{Flow, Shell, Word};
use crate::paths::{absolute, is_windows_path};
use crate::programs;
use crate::world::World;

const MAX_READS: usize = 4096;
/// How many folders one pattern may list.
const MAX_LISTINGS: usize = 32;

impl Shell<'_> {
    /// `words` are the run's own.
    pub(super) fn show_files(&mut self, run: &Run, words: &[Word], flow: &Flow) {
        let Some(shown) = programs::shown(run).filter(|_| self.state.is_direct()) else { return };
        let reads_input = shown.files.is_empty() || shown.files.contains(&"-");
        if reads_input && shown.takes_input {
            self.show_input(flow);
        }
        for &file in shown.files.iter().filter(|file| **file != "-").take(MAX_READS) {
            let word = Word::among(file, words, run);
            let files = match file.split_once(':').filter(|_| run.program == "git" && !is_windows_path(file.as_ref())) {
                Some((_, path)) => self.committed_file(path, &word).into_iter().collect(),
                None => self.files_named(&word),
            };
            self.show(files);
        }
    }

    pub(super) fn show_input(&mut self, flow: &Flow) {
        self.show(flow.feed.iter().flat_map(|feed| feed.files.iter().cloned()));
    }

    pub(super) fn show(&mut self, files: impl IntoIterator<Item = Read>) {
        if !self.state.is_direct() {
            return;
        }
        let room = MAX_READS.saturating_sub(self.effects.reads.len());
        self.effects.reads.extend(files.into_iter().take(room));
    }

    /// The files that a word names. For `<(cat file)`, that is the file behind it.
    pub(super) fn files_named(&self, word: &Word) -> Vec<Read> {
        let Some(path) = self.resolve(word) else { return Vec::new() };
        if path.starts_with("/dev") {
            return word.holds.clone();
        }
        let paths = if word.is_glob { expand_glob(&path, self.world) } else { vec![path] };
        paths.into_iter().map(|path| Read { path, span: Some(word.span.clone()) }).collect()
    }

    /// The path in `REV:path` starts at the top of the repository, unless it starts with `./` or `../`.
    fn committed_file(&self, path: &str, word: &Word) -> Option<Read> {
        // `:!path` and `:(exclude)path` leave a file out, and `REV:` lists a folder.
        if path.is_empty() || path.starts_with(['!', '^', '(']) {
            return None;
        }
        let (cwd, root) = (self.state.cwd.as_deref()?, self.world.root());
        let is_from_top = self.world.inside(cwd).is_some() && !path.starts_with("./") && !path.starts_with("../");
        let path = absolute(if is_from_top { root } else { cwd }, Path::new(path));
        Some(Read { path, span: Some(word.span.clone()) })
    }

    /// `read NAME` puts its input into variables.
    pub(super) fn read_into(&mut self, arguments: &[Word], flow: &Flow) {
        let holds: Vec<Read> = flow.feed.iter().flat_map(|feed| feed.files.first().cloned()).collect();
        for name in arguments.iter().filter(|word| !word.text.starts_with('-')) {
            self.assign(&name.text, Word { holds: holds.clone(), ..Word::unknown(&format!("${}", name.text)) });
        }
    }
}

/// The files that match an absolute pattern. As in the shell, a pattern that matches nothing stands for itself.
pub(crate) fn expand_glob(pattern: &Path, world: &dyn World) -> Vec<PathBuf> {
    let mut found = vec![PathBuf::new()];
    let mut listings = 0..MAX_LISTINGS;
    for part in pattern {
        let Some(glob) = part.to_str().filter(|part| part.contains(['*', '?', '['])) else {
            found.iter_mut().for_each(|path| path.push(part));
            continue;
        };
        let fits = |name: &String| glob_match(glob, name) && (glob.starts_with('.') || !name.starts_with('.'));
        let folders = found.iter().zip(listings.by_ref()).map(|(folder, _)| folder);
        let inside =
            folders.flat_map(|folder| world.entries(folder).into_iter().filter(fits).map(|name| folder.join(name)));
        found = inside.take(MAX_READS).collect();
    }
    // In `*/.env`, no listing has shown that the last part is there.
    if pattern.file_name().is_some_and(|name| !name.to_string_lossy().contains(['*', '?', '['])) {
        found.retain(|path| world.exists(path));
    }
    // `cat *` shows nothing of what is in a folder. A name with an extension is taken for a file's without asking.
    found.retain(|path| path.extension().is_some() || !world.is_folder(path));
    found.sort();
    found.dedup();
    if found.is_empty() { vec![pattern.to_owned()] } else { found }
}
