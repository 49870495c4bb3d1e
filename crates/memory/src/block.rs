//! A marked block in a file that people own. Every byte outside it stays as it is.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use twiceshy_core::Error;
use twiceshy_core::markdown::{BrokenMarkers, find_block, marker};
use twiceshy_core::text::{Decoded, decode_as_saved};
use twiceshy_store::{Home, backup, files};

const MAX_FILE_BYTES: u64 = 4 << 20;

/// A file as it was read, and the place of one named block in it.
pub(crate) struct Document {
    path: PathBuf,
    block_name: &'static str,
    /// `None` if the file does not exist.
    bytes: Option<Vec<u8>>,
    /// The decoded lines, each with its line ending.
    lines: Vec<String>,
    /// Where each line starts in `bytes`. Edits copy from there, so that invalid UTF-8 survives too.
    line_starts: Vec<usize>,
    block: Option<Range<usize>>,
}

/// A change that has been worked out, and not yet made.
pub struct Edit {
    pub path: PathBuf,
    before: Option<Vec<u8>>,
    /// `None` deletes the file.
    after: Option<Vec<u8>>,
    /// The home that gets a copy of the file first.
    backed_up_in: Option<Home>,
}

impl Document {
    pub(crate) fn read(path: &Path, block_name: &'static str) -> Result<Self> {
        let shown = path.display();
        let is_usable = path.metadata().map_or(true, |metadata| metadata.is_file() && metadata.len() <= MAX_FILE_BYTES);
        ensure!(is_usable, Error::invalid(format!("{shown} is not a file of at most 4 MiB")));
        Self::parse(path, block_name, files::read_if_present(path)?)
    }

    fn parse(path: &Path, block_name: &'static str, bytes: Option<Vec<u8>>) -> Result<Self> {
        let shown = path.display();
        let content = bytes.as_deref().unwrap_or_default();
        let decoded = decode_as_saved(content);
        ensure!(decoded.is_utf8() || !decoded.has_errors, Error::invalid(format!("{shown} is not valid UTF-16")));

        let separator = if decoded.text.contains('\r') && !decoded.text.contains('\n') { "\r" } else { "\n" };
        let lines: Vec<&str> = decoded.text.split_inclusive(separator).collect();
        let block = find_block(&lines, block_name).map_err(|BrokenMarkers { line, problem }| {
            Error::invalid(format!("{shown}:{line}: {problem}"))
                .hint("Mend it, or delete twiceshy's block; the file was left alone.")
        })?;
        let lines = lines.into_iter().map(str::to_owned).collect();
        let line_starts = line_starts(content, &decoded, separator);
        Ok(Self { path: path.to_owned(), block_name, bytes, lines, line_starts, block })
    }

    /// The block's lines with both of its markers.
    pub(crate) fn block(&self) -> Option<Vec<String>> {
        let lines = &self.lines[self.block.clone()?];
        Some(lines.iter().map(|line| line.trim_end().to_owned()).collect())
    }

    /// Replaces the block, or adds it at the end after an empty line. `remark` goes into the opening marker.
    pub(crate) fn with_block(&self, remark: &str, body: &[String]) -> Edit {
        let ending = self.line_ending();
        let lines = [&[marker(self.block_name, "begin", remark)], body, &[marker(self.block_name, "end", "")]].concat();
        let text = lines.join(ending) + ending;
        if let Some(block) = &self.block {
            return self.replacing(block.clone(), &text);
        }
        let gap = match self.lines.last() {
            None => 0,
            Some(last) if last.ends_with(['\n', '\r']) => 1,
            Some(_) => 2,
        };
        self.replacing(self.lines.len()..self.lines.len(), &(ending.repeat(gap) + &text))
    }

    /// Removes the block and the empty line before it. A file that held nothing else is deleted, unless it is a link.
    pub(crate) fn without_block(&self) -> Option<Edit> {
        let block = self.block.clone()?;
        let has_gap = block.start > 0 && self.lines[block.start - 1].trim_ascii().is_empty();
        let edit = self.replacing(block.start - usize::from(has_gap)..block.end, "");
        if edit.after.as_ref().is_some_and(Vec::is_empty) && !self.path.is_symlink() {
            return Some(Edit { after: None, ..edit });
        }
        Some(edit)
    }

    /// New lines end as the file's first line does.
    fn line_ending(&self) -> &'static str {
        let first = self.lines.first().map_or("", String::as_str);
        ["\r\n", "\r"].into_iter().find(|ending| first.ends_with(ending)).unwrap_or("\n")
    }

    fn replacing(&self, lines: Range<usize>, text: &str) -> Edit {
        let bytes = self.bytes.as_deref().unwrap_or_default();
        let start_of = |line: usize| self.line_starts.get(line).copied().unwrap_or(bytes.len());
        let encoded = decode_as_saved(bytes).encode(text);
        let after = [&bytes[..start_of(lines.start)], &encoded, &bytes[start_of(lines.end)..]].concat();
        Edit { path: self.path.clone(), before: self.bytes.clone(), after: Some(after), backed_up_in: None }
    }
}

/// The offset of the first line, which follows the byte order mark, and the offset after each `separator`.
fn line_starts(bytes: &[u8], decoded: &Decoded, separator: &str) -> Vec<usize> {
    let separator = decoded.encode(separator);
    let mut offset = decoded.mark().len();
    let mut starts = vec![offset];
    for unit in bytes[offset..].chunks(separator.len()) {
        offset += unit.len();
        if unit == separator {
            starts.push(offset);
        }
    }
    starts
}

impl Edit {
    /// For an edit that drops lines which a person may have written.
    pub(crate) fn keeping_a_copy(self, home: &Home) -> Self {
        Self { backed_up_in: Some(home.clone()), ..self }
    }

    /// Where `apply` keeps the file as it was, if it does.
    pub fn copy(&self) -> Option<PathBuf> {
        Some(backup::place_of_copy(self.backed_up_in.as_ref()?, &self.path, self.before.as_ref()?))
    }

    pub fn changes(&self) -> bool {
        self.before != self.after
    }

    pub fn apply(&self) -> Result<()> {
        ensure!(
            files::read_if_present(&self.path)? == self.before,
            Error::conflict(format!("{} changed meanwhile, and was left alone", self.path.display()))
        );
        if !self.changes() {
            return Ok(());
        }
        if let Some(home) = &self.backed_up_in {
            backup::keep_copy(home, &self.path)?;
        }
        match &self.after {
            Some(bytes) => files::replace(&self.path, bytes),
            None => Ok(std::fs::remove_file(&self.path)?),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn document(bytes: &[u8]) -> Document {
        Document::parse(Path::new("AGENTS.md"), "rules", Some(bytes.to_vec())).unwrap()
    }

    #[test]
    fn a_block_is_written_in_the_files_encoding_and_leaves_no_trace() {
        // In UTF-16, one byte of 上 is that of a line feed.
        let utf16 = |unit: fn(u16) -> [u8; 2]| "\u{feff}上\r\n".encode_utf16().flat_map(unit).collect::<Vec<u8>>();
        let (little, big) = (utf16(u16::to_le_bytes), utf16(u16::to_be_bytes));
        for original in [&little[..], &big, b"\xef\xbb\xbfcaf\xe9\n", b"\xef\xbb\xbf", b"a\rb\xe4\r"] {
            let written = document(original).with_block("", &["不要".to_owned()]).after.unwrap();
            assert!(written.starts_with(original));
            assert_eq!(document(&written).block().unwrap()[1], "不要");
            assert_eq!(document(&written).without_block().unwrap().after.unwrap(), original);
        }
    }

    #[test]
    fn invalid_utf16_is_refused() {
        assert!(Document::parse(Path::new("AGENTS.md"), "rules", Some(b"\xff\xfea".to_vec())).is_err());
    }
}
