//! Small questions about what a file looks like. None of them follows a symbolic link.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use twiceshy_core::fact::Kind;
use twiceshy_memory::facts::format::sections;

/// A file is known by this many of its first bytes.
const HEAD_BYTES: u64 = 4 << 20;

pub(super) fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

pub(super) fn is_file(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|own| own.is_file())
}

pub(super) fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|own| own.is_dir())
}

pub(super) fn is_empty(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|own| own.is_file() && own.len() == 0)
}

/// The temporary file of a write that was killed.
pub(super) fn is_draft(path: &Path) -> bool {
    is_file(path) && twiceshy_store::files::is_draft(path)
}

/// Empty for anything that is not a plain file that can be read.
pub(super) fn head(path: &Path) -> String {
    let mut bytes = Vec::new();
    if is_file(path) {
        let _ = File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut bytes));
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

pub(super) fn mentions(path: &Path, sign: &str) -> bool {
    head(path).contains(sign)
}

pub(super) fn has_keys(path: &Path, keys: &[&str]) -> bool {
    let value: serde_json::Value = serde_json::from_str(&head(path)).unwrap_or_default();
    keys.iter().all(|key| value.get(key).is_some())
}

/// Its first line starts with a time in milliseconds.
pub(super) fn is_timed_log(path: &Path) -> bool {
    head(path).trim_start().split_once(' ').is_some_and(|(time, _)| time.len() == 13 && is_number(time))
}

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub(super) fn is_digest(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// A memory file less the sections that twiceshy wrote, which have their type in a comment below the title.
pub(super) fn without_stored_facts(text: &str) -> String {
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    for section in sections(text, Kind::User).into_iter().rev() {
        let own = &lines[section.lines.clone()];
        if own.get(1).is_some_and(|line| line.starts_with("<!-- type: ")) {
            lines.drain(section.lines);
        }
    }
    lines.concat()
}
