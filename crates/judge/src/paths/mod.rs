//! Tells when two spellings are one path, without asking the file system.

mod windows;

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

pub use twiceshy_core::paths::is_windows_path;
use unicode_normalization::UnicodeNormalization;

/// On macOS these folders at the root are links into `/private`.
const LINKED_FOLDERS: [&str; 3] = ["tmp", "var", "etc"];

/// Whether a file system tells `a` from `A`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Case {
    #[default]
    Matters,
    Ignored,
}

impl Case {
    /// What this system's disks do as they come. It stands in where a disk cannot be asked, as for a past conversation.
    pub const USUAL: Self = if cfg!(any(windows, target_os = "macos")) { Self::Ignored } else { Self::Matters };

    /// The form that all spellings of a name share. It is for comparing, and never for showing.
    pub(crate) fn comparable(self, name: &str) -> Cow<'_, str> {
        match self {
            Self::Matters => composed(name),
            Self::Ignored if name.is_ascii() => name.to_ascii_lowercase().into(),
            Self::Ignored => name.nfc().map(folded).collect(),
        }
    }

    pub(crate) fn is_same(self, one: &OsStr, other: &OsStr) -> bool {
        if one.is_ascii() && other.is_ascii() {
            return one == other || self == Self::Ignored && one.eq_ignore_ascii_case(other);
        }
        match one.to_str().zip(other.to_str()) {
            Some((one, other)) => self.comparable(one) == self.comparable(other),
            None => one == other,
        }
    }

    /// What is left of `path` after `base`, in any spelling of `base`.
    pub fn below<'p>(self, base: &Path, path: &'p Path) -> Option<&'p Path> {
        let after = |base: &Path, path: &'p Path| {
            let mut rest = path.iter();
            base.iter().all(|name| rest.next().is_some_and(|own| self.is_same(name, own))).then_some(rest.as_path())
        };
        after(base, path).or_else(|| after(through_link(base)?, through_link(path)?))
    }

    pub fn is_one_path(self, one: &Path, other: &Path) -> bool {
        self.below(one, other).is_some_and(|rest| rest.as_os_str().is_empty())
    }
}

/// With `é` as one character. macOS often hands out `e` and an accent.
pub fn composed(name: &str) -> Cow<'_, str> {
    if name.is_ascii() { name.into() } else { name.nfc().collect() }
}

/// One letter for another, as file systems have it: `ς` is `σ`, but `ß` is not `ss`.
fn folded(letter: char) -> char {
    let upper = letter.to_uppercase();
    let upper = if upper.len() == 1 && letter != 'ı' { upper.last().unwrap_or(letter) } else { letter };
    let lower = upper.to_lowercase();
    if lower.len() == 1 { lower.last().unwrap_or(letter) } else { letter }
}

/// `tmp/a` for both `/tmp/a` and `/private/tmp/a`. `None` outside the linked folders.
fn through_link(path: &Path) -> Option<&Path> {
    let rest = path.strip_prefix("/").ok()?;
    let rest = rest.strip_prefix("private").unwrap_or(rest);
    LINKED_FOLDERS.iter().any(|folder| rest.starts_with(folder)).then_some(rest)
}

/// Each name that a pattern which starts with `//` may have for the path, without those slashes.
pub(crate) fn spellings_from_the_top(path: &Path) -> Vec<String> {
    let mut spellings = windows::spellings_from_the_top(&with_slashes(path));
    spellings.extend(through_link(path).map(with_slashes));
    spellings.dedup();
    spellings
}

/// `/etc/*` for `//etc/*`, and also for `//private/etc/*`. `None` for a pattern that does not start at the top.
pub(crate) fn pattern_from_the_top(pattern: &str) -> Option<&str> {
    let pattern = pattern.strip_prefix('/').filter(|rest| rest.starts_with('/'))?;
    Some(pattern.strip_prefix("/private").filter(|_| through_link(pattern.as_ref()).is_some()).unwrap_or(pattern))
}

/// A relative path as it is stored, shown and matched.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

/// The name in the project of a path, where no `World` is at hand.
pub fn name_in(root: &Path, path: &Path) -> Option<String> {
    Case::USUAL.below(root, path).map(with_slashes)
}

/// Joins and tidies. Where `base` is on Windows, `path` is read as Windows and Git Bash would read it.
pub fn absolute(base: &Path, path: &Path) -> PathBuf {
    let start = if base.as_os_str().is_empty() { path } else { base };
    if is_windows_path(start)
        && let Some((start, path)) = start.to_str().zip(path.to_str())
    {
        return windows::absolute(start, path).into();
    }
    let mut tidy = PathBuf::new();
    for component in base.join(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(tidy.pop()),
            other => tidy.push(other),
        }
    }
    tidy
}

/// Whether the last part of the path is a folder that tools fill, such as `dist`.
pub fn is_output_folder(path: &str) -> bool {
    path.rsplit('/').next().is_some_and(|name| crate::data::obligations::OUTPUT_FOLDERS.has(name))
}

#[cfg(test)]
mod tests {
    use super::Case::{Ignored, Matters};
    use super::*;

    #[test]
    fn a_folder_is_known_in_each_of_its_spellings() {
        for (case, base, path, expected) in [
            (Matters, "/app", "/app/src/a", Some("src/a")),
            (Matters, "/app", "/app", Some("")),
            (Matters, "/app", "/application/a", None),
            (Matters, "/app", "/App/a", None),
            (Ignored, "/app", "/App/A", Some("A")),
            (Ignored, "/Übung/οδός", "/übung/ΟΔΌΣ/a", Some("a")),
            (Ignored, "/maße", "/masse/a", None),
            (Matters, "/caf\u{e9}", "/cafe\u{301}/a", Some("a")),
            (Ignored, "/CAFE\u{301}", "/caf\u{e9}/a", Some("a")),
            (Ignored, "/cafe", "/cafe\u{301}/a", None),
            (Matters, "/private/tmp/app", "/tmp/app/a", Some("a")),
            (Matters, "/var/folders/app", "/private/var/folders/app/a", Some("a")),
            (Matters, "/private/app", "/app/a", None),
            (Matters, "/tmp/app", "/private/var/app/a", None),
        ] {
            assert_eq!(case.below(base.as_ref(), path.as_ref()), expected.map(Path::new), "{path} in {base}");
        }
    }

    #[test]
    #[cfg(unix)]
    fn what_only_looks_like_windows_is_a_name_elsewhere() {
        for (path, expected) in [("/c/a", "/c/a"), ("C:/a", "/app/C:/a"), (r"a\b", r"/app/a\b")] {
            assert_eq!(absolute("/app".as_ref(), path.as_ref()), Path::new(expected));
        }
    }
}
