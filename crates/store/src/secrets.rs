//! The text of a project's files of secrets, known wherever it turns up again. Only digests of it are kept.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use twiceshy_core::effect::Change;
use twiceshy_core::text::decode_as_saved;
use twiceshy_core::{DAY, Millis};
use twiceshy_judge::{MAX_FILE_BYTES, World};
use xxhash_rust::xxh3::xxh3_64;

use crate::git::{self, Changes};
use crate::redact::{MASK, base64_text};
use crate::revised::redact_lines;
use crate::secret_files::is_secret_file;
use crate::{InProject, Project, clock, files};

/// Values that are in everybody's settings, and in much code.
const PLAIN_VALUES: &str = include_str!("../data/plain-values.txt");
/// A shorter text would be found almost anywhere.
const LEAST_BYTES: usize = 6;
/// A longer text is known by its start, so a copy that was cut short is known too.
const MOST_BYTES: usize = 24;
/// The folders that git ignores can be huge. They are searched from the top down, up to this many entries.
const MAX_UNLISTED_ENTRIES: usize = 5000;
/// After a move, the file of secrets is no longer there to compare with.
const REMEMBERED_FOR: Millis = 7 * DAY;

#[derive(Default)]
pub struct Secrets {
    /// By the digest of a text's start: its whole length, and when it was last seen.
    known: BTreeMap<u64, (usize, Millis)>,
    /// The lengths of those starts.
    lengths: BTreeSet<usize>,
}

impl Secrets {
    /// Those of the project and of the checkout at `root`, and those that `changes` have taken away.
    pub fn gather(project: &Project, root: &Path, changes: Option<&Changes>) -> Self {
        let mut secrets = Self::remembered(project);
        for root in BTreeSet::from([root, &project.root]) {
            secret_files(root).iter().for_each(|path| secrets.read(path));
        }
        if let Some(changes) = changes {
            let files = changes.files.iter().filter(|file| is_secret_file(&file.name));
            files.filter_map(|file| changes.text_before(file).ok()).for_each(|text| secrets.add(&text));
        }
        secrets.remember(project);
        secrets
    }

    /// Remembers the files of secrets that a call is about to move, delete or change.
    pub fn before_call(project: &Project, changes: &[Change], world: &dyn World) {
        let is_secret = |change: &&Change| world.relative(&change.path).is_some_and(|name| is_secret_file(&name));
        if changes.iter().any(|change| is_secret(&change)) {
            let mut secrets = Self::remembered(project);
            changes.iter().filter(is_secret).for_each(|change| secrets.read(&change.path));
            secrets.remember(project);
        }
    }

    pub fn mask(&self, text: &str) -> String {
        text.split('\n').map(|line| self.mask_line(&self.mask_encoded(line))).collect::<Vec<_>>().join("\n")
    }

    /// Masks each word that is a secret in base64.
    fn mask_encoded(&self, line: &str) -> String {
        let is_outside = |c: char| !c.is_ascii_alphanumeric() && !matches!(c, '+' | '/');
        let masked = line.split_inclusive(is_outside).flat_map(|piece| {
            let word = piece.trim_end_matches(is_outside);
            let plain = (word.len() > LEAST_BYTES).then(|| base64_text(word)).flatten();
            [if plain.is_some_and(|plain| self.mask(&plain) != plain) { MASK } else { word }, &piece[word.len()..]]
        });
        masked.collect()
    }

    fn mask_line(&self, line: &str) -> String {
        let bytes = line.as_bytes();
        let is_edge = |at: usize| at == 0 || !bytes.get(at - 1..=at).is_some_and(|pair| pair.iter().all(is_in_word));
        let (mut masked, mut copied) = (String::new(), 0);
        for (at, _) in line.char_indices().filter(|(at, _)| is_edge(*at)) {
            let end_of = |&length: &usize| {
                let (whole, _) = self.known.get(&xxh3_64(bytes.get(at..at + length)?))?;
                (length == MOST_BYTES || is_edge(at + length)).then_some(at + whole)
            };
            let Some(end) = self.lengths.iter().filter_map(end_of).max() else { continue };
            if at >= copied {
                masked.extend([&line[copied..at], MASK]);
            }
            copied = copied.max((end..line.len()).find(|end| line.is_char_boundary(*end)).unwrap_or(line.len()));
        }
        masked + &line[copied..]
    }

    fn read(&mut self, path: &Path) {
        // A link is followed, but reading a pipe could wait for ever.
        if fs::metadata(path).is_ok_and(|own| own.is_file() && own.len() <= MAX_FILE_BYTES as u64) {
            self.add(&decode_as_saved(&fs::read(path).unwrap_or_default()).text);
        }
    }

    fn add(&mut self, text: &str) {
        // What is masked has been redacted already, which may have changed a part of a line.
        let (redacted, now) = (redact_lines(text), clock::now());
        for piece in text.lines().chain(redacted.lines()).flat_map(pieces) {
            let start = &piece.as_bytes()[..piece.len().min(MOST_BYTES)];
            let known = self.known.entry(xxh3_64(start)).or_default();
            *known = (known.0.max(piece.len()), now);
            self.lengths.insert(start.len());
        }
    }

    fn remembered(project: &Project) -> Self {
        let mut known: BTreeMap<u64, (usize, Millis)> =
            serde_json::from_slice(&fs::read(memory(project)).unwrap_or_default()).unwrap_or_default();
        let earliest = clock::now() - REMEMBERED_FOR;
        known.retain(|_, (_, seen)| *seen > earliest);
        Self { lengths: known.values().map(|(whole, _)| MOST_BYTES.min(*whole)).collect(), known }
    }

    fn remember(&self, project: &Project) {
        // The files that are still there are read each time, so a review can go on without this.
        if !self.known.is_empty() && project.create_folder(InProject::Reviews).is_ok() {
            let _ = files::replace_cache(&memory(project), &serde_json::to_vec(&self.known).unwrap_or_default());
        }
    }
}

fn memory(project: &Project) -> PathBuf {
    project.path(InProject::Reviews).join("secrets.digests")
}

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric()
}

/// A line, its value, and the words in it that look like a password.
fn pieces(line: &str) -> impl Iterator<Item = &str> {
    let line = line.trim();
    let value = line.split_once(['=', ':']).map_or("", |(_, value)| value.split(" #").next().unwrap_or(value));
    let value = value.trim_matches([' ', '\t', '"', '\'', ',']);
    let words = if value.is_empty() { line } else { value }.split(|c: char| " \t\"',;:=@/?&".contains(c));
    let is_odd = |word: &&str| word.contains(char::is_numeric) && word.contains(char::is_alphabetic);
    let after_password = line.split_whitespace().skip_while(|word| *word != "password").nth(1);
    let parts = [value].into_iter().chain(words.filter(is_odd)).chain(after_password).filter(|part| {
        part.len() >= LEAST_BYTES && !PLAIN_VALUES.lines().any(|plain| plain.eq_ignore_ascii_case(part))
    });
    // A line that only opens a section is in many files.
    let says_something = !line.ends_with([':', '{', '[']) && (line.len() >= LEAST_BYTES || !value.is_empty());
    parts.chain(says_something.then_some(line)).filter(|piece| *piece != MASK && piece.contains(char::is_alphanumeric))
}

/// Whether nearly all of a text reads `NAME=value`. That tells a `.env` which was moved before anybody had seen it.
pub(crate) fn reads_like_env(text: &str) -> bool {
    let is_setting = |line: &&str| {
        let name = line.trim_start_matches("export ").split_once('=').map_or("", |(name, _)| name);
        name.starts_with(|c: char| c.is_ascii_uppercase())
            && name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
    };
    let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    !text.starts_with("#!") && 4 * lines().filter(is_setting).count() > 3 * lines().count()
}

fn secret_files(root: &Path) -> Vec<PathBuf> {
    let ignored = git::run(root, &["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
    // Outside a repository, all is searched as an ignored folder is.
    let mut folders = VecDeque::from_iter(ignored.is_err().then(String::new));
    let mut names = git::files(root);
    names.extend(ignored.unwrap_or_default().split_terminator('\0').map(str::to_owned));
    // Git does not list the files of a submodule either.
    let modules = fs::read_to_string(root.join(".gitmodules")).unwrap_or_default();
    folders.extend(modules.lines().filter_map(|line| Some(format!("{}/", line.trim().strip_prefix("path = ")?))));
    folders.extend(names.iter().filter(|name| name.ends_with('/')).cloned());
    folders.make_contiguous().sort_by_key(|folder| !is_secret_file(folder));
    let most = names.len() + MAX_UNLISTED_ENTRIES;
    while let Some(folder) = folders.pop_front().filter(|_| names.len() < most) {
        // One huge folder must not use up the search.
        for entry in fs::read_dir(root.join(&folder)).into_iter().flatten().flatten().take(MAX_UNLISTED_ENTRIES / 10) {
            let name = format!("{folder}{}", entry.file_name().to_string_lossy());
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) && entry.file_name() != ".git" {
                folders.push_back(format!("{name}/"));
            }
            names.push(name);
        }
    }
    names.iter().filter(|name| is_secret_file(name)).map(|name| root.join(name)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_and_values_are_masked_wherever_they_are_and_common_words_are_not() {
        let mut secrets = Secrets::default();
        secrets.add("MODE=production\nPW=abc\nSHOP='sword fish'\nDB=pg://app:hunter22@inner/x\nmetadata:\n");
        secrets.add("LONG=abcdefghijklmnopqrstuvwxyzäöü\n");
        for (text, expected) in [
            ("  PW=abc", "  [redacted]"),
            ("pay(\"sword fish\", 1)", "pay(\"[redacted]\", 1)"),
            ("DB=pg://app:[redacted]@inner/x", "[redacted]"),
            ("login hunter22\nnext", "login [redacted]\nnext"),
            ("a: c3dvcmQgZmlzaA==, b: c3dvcmQ=", "a: [redacted]==, b: c3dvcmQ="),
            ("x abcdefghijklmnopqrstuvwxy", "x [redacted]"),
            ("if production { abc } metadata: sword fishes", "if production { abc } metadata: sword fishes"),
        ] {
            assert_eq!(secrets.mask(text), expected);
        }
    }

    #[test]
    fn settings_are_told_from_code() {
        assert!(reads_like_env("# Shop\nA=1\nexport B_2=x\n"));
        assert!(!["", "A = 1\n", "#!/bin/sh\nA=1\n", "A=1\nrun $A\n"].into_iter().any(reads_like_env));
    }
}
