//! When a line or a file came into the current branch.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use twiceshy_core::Millis;
use twiceshy_system::folders::RealPath;

use super::Blobs;
use super::archive::{Revision, revisions};
use crate::files;

/// The files between which instructions move.
const DOCUMENTS: [&str; 5] = ["*.md", "*.mdc", "*.txt", "*.cursorrules", "*.windsurfrules"];
/// A merge counts as the commit that brought its branch's changes.
const THIS_BRANCH: [&str; 4] = ["--first-parent", "-m", "HEAD", "--"];

/// When each file below `folder` was first committed. A file that was renamed without a change keeps its age.
pub fn first_commits(root: &Path, folder: &str) -> HashMap<PathBuf, Millis> {
    let mut ages = HashMap::<&str, Millis>::new();
    let mut all = revisions(root, &[&THIS_BRANCH[..], &[folder]].concat());
    all.reverse();
    for commit in all.chunk_by(|one, other| one.commit == other.commit) {
        let deleted = commit.iter().filter(|revision| revision.after.is_none());
        let left: HashMap<_, _> =
            deleted.filter_map(|revision| Some((&revision.before, ages.remove(revision.name.as_str())?))).collect();
        for added in commit.iter().filter(|revision| revision.before.is_none()) {
            ages.insert(&added.name, left.get(&added.after).copied().unwrap_or(added.at));
        }
    }
    ages.into_iter().map(|(name, at)| (root.join(name), at)).collect()
}

/// Dates the lines of instruction files. Unlike `git blame`, it goes by a line's words, so it sees through new
/// wrapping, bullets and emphasis, and follows a line from one file to another.
pub struct LineAges {
    root: PathBuf,
    /// Newest first.
    revisions: Option<Rc<[Revision]>>,
    blobs: Option<Blobs>,
    /// The words of each text that was read, by its id.
    texts: HashMap<String, String>,
}

impl LineAges {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), revisions: None, blobs: None, texts: HashMap::new() }
    }

    /// Since when `file` has had all these parts of a line without a break. `None` if it does not have them now.
    pub fn since(&mut self, file: &Path, parts: &[&str]) -> Option<Millis> {
        let parts: Vec<String> = parts.iter().map(|part| words(part)).filter(|part| !part.trim().is_empty()).collect();
        // A CLAUDE.md is often a link to AGENTS.md.
        let file = file.real_path().ok()?;
        let today = words(&files::read_text(&file).ok()?);
        if parts.is_empty() || !parts.iter().all(|part| today.contains(part)) {
            return None;
        }
        let root = self.root.real_path().ok()?;
        let name = file.strip_prefix(root).ok().map(|name| name.to_string_lossy().replace('\\', "/"));
        // A line that is not committed has been there since the file was last saved, if not longer.
        name.and_then(|name| self.committed(&name, &parts)).or_else(|| files::modified(&file))
    }

    fn committed(&mut self, name: &str, parts: &[String]) -> Option<Millis> {
        let root = &self.root;
        let all = Rc::clone(
            self.revisions.get_or_insert_with(|| revisions(root, &[&THIS_BRANCH[..], &DOCUMENTS].concat()).into()),
        );
        let (mut name, mut since) = (name, None);
        for commit in all.chunk_by(|one, other| one.commit == other.commit) {
            let Some(own) = commit.iter().find(|revision| revision.name == name) else { continue };
            if !self.has(own.after.as_deref(), parts) {
                break;
            }
            since = Some(own.at);
            let mut sources = [own].into_iter().chain(commit.iter().filter(|other| is_for_agents(&other.name)));
            let Some(source) = sources.find(|source| self.has(source.before.as_deref(), parts)) else { break };
            name = &source.name;
        }
        since
    }

    fn has(&mut self, id: Option<&str>, parts: &[String]) -> bool {
        let Some(id) = id else { return false };
        if !self.texts.contains_key(id) {
            self.blobs = self.blobs.take().or_else(|| Blobs::open_offline(&self.root));
            let bytes = self.blobs.as_mut().and_then(|blobs| blobs.read(id).ok()).unwrap_or_default();
            self.texts.insert(id.to_owned(), words(&String::from_utf8_lossy(&bytes)));
        }
        parts.iter().all(|part| self.texts[id].contains(part))
    }
}

/// A line that comes from a README had not been told to the agent there.
fn is_for_agents(name: &str) -> bool {
    let name = name.to_lowercase();
    ["claude", "agent", "gemini", "cursor", "copilot", "rules", "instructions"].iter().any(|word| name.contains(word))
}

/// The letters and digits of a text, in lower case, without the addresses of its links.
fn words(text: &str) -> String {
    let mut pieces = text.split("](");
    let first = pieces.next();
    let rest = pieces.map(|piece| piece.split_once(')').map_or(piece, |(_, after)| after));
    let kept = first.into_iter().chain(rest).flat_map(str::chars);
    kept.filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
