//! Finds a project's instruction files, and those that they import.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use twiceshy_core::text::listed;
use twiceshy_judge::absolute;
use twiceshy_store::{files, git};
use twiceshy_system::folders::RealPath;

use super::directives::Form;
use super::document::Document;
use super::stand_in::stands_in_for_the_top;

pub(super) const FILES: &str = include_str!("instruction-files.txt");
/// Each holds Markdown files, at any depth.
pub(super) const FOLDERS: [&str; 3] = [".claude/rules", ".cursor/rules", ".github/instructions"];
/// Instruction files in these belong to another project, or are test data.
const FOREIGN_FOLDERS: &str = include_str!("words/foreign-folders.txt");
/// An import of any other kind of file, such as `package.json`, holds no instructions.
const TEXT_EXTENSIONS: &str = "md mdc mdx markdown txt rst adoc";
/// Claude Code follows imports this far.
const MAX_HOPS: usize = 5;
const MAX_FILES: usize = 200;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct File {
    /// Relative to the project's root, if it is inside it.
    pub name: String,
    /// The globs of the files that it speaks for. Empty for the whole project.
    pub scope: Vec<String>,
    /// The user gave its name to `adopt`.
    pub is_named: bool,
}

impl File {
    pub(super) fn at(root: &Path, path: &Path, is_named: bool) -> Self {
        let relative = path.strip_prefix(root).ok();
        let name = relative.unwrap_or(path).to_string_lossy().replace('\\', "/");
        let folder = relative.and_then(|_| home_folder(&name));
        let folder = folder.filter(|folder| !folder.is_empty() && !stands_in_for_the_top(root, folder, &name));
        Self { scope: folder.map(|folder| format!("/{folder}/")).into_iter().collect(), name, is_named }
    }

    /// A repository must not be able to have a file from elsewhere on the machine sent to a model.
    pub(super) fn may_be_sent(&self, root: &Path) -> bool {
        self.is_named || is_inside(root, &root.join(&self.name))
    }
}

fn is_inside(root: &Path, path: &Path) -> bool {
    let (Ok(root), Ok(path)) = (root.real_path(), path.real_path()) else { return false };
    path.strip_prefix(root).is_ok_and(|relative| !relative.starts_with(".git"))
}

/// The folder that an instruction file speaks for: `web` for `web/CLAUDE.md` and for `web/.cursor/rules/a.mdc`.
fn home_folder(name: &str) -> Option<&str> {
    let is_whole = |above: &&str| above.is_empty() || above.ends_with('/');
    let by_name = FILES.lines().filter_map(|file| name.strip_suffix(file));
    let is_markdown = name.ends_with(".md") || name.ends_with(".mdc");
    let by_folder = FOLDERS.iter().filter_map(|folder| Some(&name[..name.find(&format!("{folder}/"))?]));
    let above = by_name.chain(by_folder.filter(|_| is_markdown)).filter(is_whole).min_by_key(|above| above.len())?;
    // `.github/AGENTS.md` and `.gemini/GEMINI.md` are kept there to be out of sight.
    let is_hidden = above.starts_with('.') && above.matches('/').count() == 1;
    Some(if is_hidden { "" } else { above.trim_end_matches('/') })
}

/// The files at the top of a project, and then the nested ones that git tracks.
pub fn instruction_files(root: &Path) -> Vec<PathBuf> {
    let mut found: Vec<PathBuf> = FILES.lines().map(|name| root.join(name)).collect();
    let mut folders: Vec<PathBuf> = FOLDERS.iter().rev().map(|name| root.join(name)).collect();
    while let Some(folder) = folders.pop() {
        for path in files::entries(&folder) {
            match path.extension() {
                _ if path.is_dir() && !path.is_symlink() => folders.push(path),
                Some(extension) if extension == "md" || extension == "mdc" => found.push(path),
                _ => {}
            }
        }
    }
    let tracked = git::run(root, &["ls-files", "-z"]).unwrap_or_default();
    let is_own = |folder: &str| !folder.split('/').any(|part| listed(FOREIGN_FOLDERS, part) || part.starts_with('.'));
    let nested = tracked.split_terminator('\0').filter(|name| home_folder(name).is_some_and(is_own));
    found.extend(nested.map(|name| root.join(name)));
    // CLAUDE.md is often a link to AGENTS.md. The rules then name the real file.
    let real = |path: &PathBuf| path.real_path().ok().filter(|real| real.is_file());
    let linked_to: HashSet<PathBuf> = found.iter().filter(|path| !path.is_symlink()).filter_map(real).collect();
    let mut seen = HashSet::new();
    found.retain(|path| {
        real(path).is_some_and(|real| !(path.is_symlink() && linked_to.contains(&real)) && seen.insert(real))
    });
    found
}

#[derive(Default)]
pub(super) struct Found {
    pub documents: Vec<Document>,
    /// What was left out and why, a sentence each.
    pub skipped: Vec<String>,
}

/// Reads the files and what they import. Only a file that the user named is an error when it cannot be read.
pub(super) fn read(root: &Path, paths: &[PathBuf], are_named: bool) -> anyhow::Result<Found> {
    let mut waiting: VecDeque<(File, usize)> = paths.iter().map(|path| (File::at(root, path, are_named), 0)).collect();
    let (mut found, mut seen) = (Found::default(), HashSet::new());
    while let Some((file, hops)) = waiting.pop_front() {
        let path = root.join(&file.name);
        // A file that two folders import holds for each of them, unless it holds for the whole project.
        let real = path.real_path().unwrap_or_else(|_| path.clone());
        if seen.contains(&(real.clone(), Vec::new())) || !seen.insert((real, file.scope.clone())) {
            continue;
        }
        if found.documents.len() == MAX_FILES {
            found.skipped.push(format!("only the first {MAX_FILES} files were read; name the others"));
            break;
        }
        let document = match Document::read(root, file.clone()) {
            Ok(document) => document.with_declared_scope(),
            Err(error) if file.is_named => return Err(error),
            Err(error) => {
                found.skipped.push(format!("{error:#}"));
                continue;
            }
        };
        let outside = |name: &str| format!("{name} leads out of the project, so no model reads it unless you name it");
        if !file.may_be_sent(root) {
            found.skipped.push(outside(&file.name));
        }
        for target in imports(&document).filter(|_| hops < MAX_HOPS) {
            let imported = absolute(path.parent().unwrap_or(root), Path::new(target));
            if is_inside(root, &imported) && imported.is_file() {
                let imported = File { scope: document.file.scope.clone(), ..File::at(root, &imported, false) };
                waiting.push_back((imported, hops + 1));
            } else if target.starts_with("~/") || imported.is_file() {
                found.skipped.push(outside(&format!("@{target} in {}", file.name)));
            }
        }
        found.documents.push(document);
    }
    Ok(found)
}

/// The paths after an `@` that starts a word, outside code spans and code blocks.
fn imports(document: &Document) -> impl Iterator<Item = &str> {
    let prose = document.directives.iter().filter(|directive| directive.form != Form::Code);
    let words = prose.flat_map(|directive| outside_code_spans(&directive.text)).flat_map(str::split_whitespace);
    let targets =
        words.filter_map(|word| word.trim_start_matches(['*', '_', '(']).strip_prefix('@')?.split('#').next());
    targets.map(|target| target.trim_end_matches(|c: char| !c.is_alphanumeric())).filter(|target| {
        let name = target.rsplit('/').next().unwrap_or_default();
        name.rsplit_once('.').map_or(!name.is_empty(), |(_, extension)| listed(TEXT_EXTENSIONS, extension))
    })
}

/// A span ends at the next run of as many backticks as opened it.
fn outside_code_spans(mut text: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    while let Some(start) = text.find('`') {
        let inside = text[start..].trim_start_matches('`');
        let ticks = &text[start..text.len() - inside.len()];
        parts.push(&text[..start]);
        text = inside.split_once(ticks).map_or(inside, |(_, after)| after);
    }
    parts.push(text);
    parts
}
