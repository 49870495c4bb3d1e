//! A changed file in the form in which it may leave the machine: with no secret in it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use twiceshy_judge::Skip;

use crate::git::{self, After, Changes};
pub use crate::redact::MASK;
use crate::redact::redact;
use crate::secret_files::is_secret_file;
use crate::secrets::reads_like_env;

pub struct Revised {
    /// Its path in the project.
    pub name: String,
    /// It may be in another worktree than the project's root.
    pub path: PathBuf,
    pub is_by_subagent: bool,
    pub means: Means,
    pub moved_from: Option<String>,
    pub texts: Result<Texts, Withheld>,
}

/// How a file was changed, from the most deliberate way to the least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Means {
    Tool,
    /// A command that spells out the new text.
    Command,
    /// A script, or nobody knows.
    #[default]
    Unseen,
}

/// Why a file's text is not shown.
#[derive(Clone, Copy)]
pub enum Withheld {
    Secret,
    Ignored,
    Generated,
    Skipped(Skip),
}

impl Withheld {
    /// Whether the file has text that a review should have seen.
    pub fn is_gap(self) -> bool {
        matches!(self, Self::Skipped(skip) if !matches!(skip, Skip::Binary | Skip::Link | Skip::Submodule))
    }

    pub fn cause(self) -> String {
        match self {
            Self::Secret => "it may hold secrets".into(),
            Self::Ignored => "git ignores it".into(),
            Self::Generated => "it is generated".into(),
            Self::Skipped(skip) => skip.to_string(),
        }
    }
}

/// A side is `None` if the file does not exist there.
#[derive(Default)]
pub struct Texts {
    pub before: Option<String>,
    pub after: Option<String>,
    /// The lines of `before` that somebody else removed, if they are gone. They count from 0.
    pub foreign_before: HashSet<usize>,
    /// The lines of `after` that somebody else added, if they are new.
    pub foreign_after: HashSet<usize>,
}

impl Revised {
    /// `read` is not called for a file that holds secrets.
    pub fn new(name: &str, path: PathBuf, read: impl FnOnce() -> Result<Texts, Skip>) -> Self {
        let is_env = |texts: &Texts| [&texts.before, &texts.after].into_iter().flatten().any(|own| reads_like_env(own));
        let texts = match (!is_secret_file(name)).then(read) {
            Some(Ok(texts)) if !is_env(&texts) => Ok(texts),
            Some(Err(skip)) => Err(Withheld::Skipped(skip)),
            _ => Err(Withheld::Secret),
        };
        Self { name: name.to_owned(), path, is_by_subagent: false, means: Means::Unseen, moved_from: None, texts }
    }

    /// The files of a diff. Each is read when its turn comes.
    pub fn all_in<'c>(root: &'c Path, changes: &'c Changes) -> impl Iterator<Item = Self> + 'c {
        let moved: HashSet<&String> = changes.files.iter().filter_map(|file| file.renamed_from.as_ref()).collect();
        let files =
            changes.files.iter().filter(move |file| file.after != After::Deleted || !moved.contains(&file.name));
        files.map(|file| {
            // A file that was moved is as secret as it was.
            let name = file.renamed_from.as_ref().filter(|old| is_secret_file(old)).unwrap_or(&file.name);
            let revised = Self::new(name, root.join(&file.name), || Ok(Texts::of(changes, file)?.redacted()));
            Self { name: file.name.clone(), moved_from: file.renamed_from.clone(), ..revised }
        })
    }
}

impl Texts {
    pub(crate) fn of(changes: &Changes, file: &git::ChangedFile) -> Result<Self, Skip> {
        let after = (file.after != After::Deleted).then(|| changes.text_after(file)).transpose()?;
        let before = file.before.is_some().then(|| changes.text_before(file)).transpose()?;
        Ok(Self { before, after, ..Self::default() })
    }

    pub(crate) fn redacted(self) -> Self {
        let [before, after] = [&self.before, &self.after].map(|side| side.as_deref().map(redact_lines));
        Self { before, after, ..self }
    }
}

/// Like `redact`, but a private key keeps its number of lines, so that the lines after it keep theirs.
pub fn redact_lines(text: &str) -> String {
    let (mut masked, mut is_in_key) = (String::with_capacity(text.len()), false);
    for line in text.lines() {
        is_in_key |= line.contains("-----BEGIN") && line.contains("PRIVATE KEY");
        masked.extend([if is_in_key { MASK } else { line }, "\n"]);
        is_in_key &= !line.contains("-----END");
    }
    redact(&masked)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_masked_line_by_line() {
        let text = "a\n-----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY-----\nTOKEN=hunter22\nb";
        assert_eq!(redact_lines(text), "a\n[redacted]\n[redacted]\n[redacted]\nTOKEN=[redacted]\nb\n");
    }
}
