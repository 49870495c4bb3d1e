//! A marked block in a file that people own. Every byte outside it stays as it is.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use twiceshy_core::markdown::{find_block, marker};
use twiceshy_store::files;

const MAX_FILE_BYTES: u64 = 4 << 20;

pub(crate) struct Document {
    path: PathBuf,
    name: &'static str,
    before: Option<Vec<u8>>,
    /// With their ends. UTF-16 has been turned into UTF-8, and any other encoding is left as it is.
    lines: Vec<Vec<u8>>,
    utf16: Option<fn(u16) -> [u8; 2]>,
    block: Option<Range<usize>>,
}

/// A change that has been worked out, and not yet made.
pub struct Edit {
    pub path: PathBuf,
    before: Option<Vec<u8>>,
    after: Option<Vec<u8>>,
}

impl Document {
    pub(crate) fn read(path: &Path, name: &'static str) -> Result<Self> {
        let shown = path.display();
        let is_usable = path.metadata().map_or(true, |metadata| metadata.is_file() && metadata.len() <= MAX_FILE_BYTES);
        ensure!(is_usable, "{shown} is not a file of at most 4 MiB");
        let before = files::read_if_present(path)?;
        let bytes = before.as_deref().unwrap_or_default();
        let utf16: Option<fn(u16) -> [u8; 2]> = match bytes {
            [0xff, 0xfe, ..] => Some(u16::to_le_bytes),
            [0xfe, 0xff, ..] => Some(u16::to_be_bytes),
            _ => None,
        };
        let decoded = utf16.map(|order| {
            let units: Vec<u16> =
                bytes.as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(order(u16::from_ne_bytes(pair)))).collect();
            String::from_utf16(&units)
                .ok()
                .filter(|_| bytes.len() % 2 == 0)
                .with_context(|| format!("{shown} is not valid UTF-16"))
        });
        let decoded = decoded.transpose()?;
        let text = decoded.as_ref().map_or(bytes, String::as_bytes);
        let end = if text.contains(&b'\r') && !text.contains(&b'\n') { b'\r' } else { b'\n' };
        let lines: Vec<Vec<u8>> = text.split_inclusive(|&byte| byte == end).map(<[u8]>::to_vec).collect();
        let readable: Vec<_> = lines.iter().map(|line| String::from_utf8_lossy(line)).collect();
        let block = find_block(&readable.iter().map(AsRef::as_ref).collect::<Vec<_>>(), name).map_err(|broken| {
            anyhow!(
                "{shown}:{}: {}. Mend it, or delete twiceshy's block; the file was left alone.",
                broken.line,
                broken.problem
            )
        })?;
        Ok(Self { path: path.to_owned(), name, before, lines, utf16, block })
    }

    /// The block's lines with both of its markers.
    pub(crate) fn block(&self) -> Option<Vec<String>> {
        Some(
            self.lines[self.block.clone()?]
                .iter()
                .map(|line| String::from_utf8_lossy(line).trim_end().to_owned())
                .collect(),
        )
    }

    /// `remark` goes into the opening marker.
    pub(crate) fn with_block(&self, remark: &str, body: &[String]) -> Edit {
        let first = self.lines.first().map_or(&[][..], Vec::as_slice);
        let end = ["\r\n", "\r"].into_iter().find(|end| first.ends_with(end.as_bytes())).unwrap_or("\n");
        let lines = [&[marker(self.name, "begin", remark)], body, &[marker(self.name, "end", "")]].concat();
        let gap = match self.lines.last() {
            Some(last) if self.block.is_none() => {
                end.repeat(if last.ends_with(b"\n") || last.ends_with(b"\r") { 1 } else { 2 })
            }
            _ => String::new(),
        };
        let range = self.block.clone().unwrap_or(self.lines.len()..self.lines.len());
        self.replacing(range, &format!("{gap}{}{end}", lines.join(end)))
    }

    /// The empty line that came with the block goes with it, and so does a file that held nothing else.
    pub(crate) fn without_block(&self) -> Option<Edit> {
        let block = self.block.clone()?;
        let has_gap = block.start > 0 && self.lines[block.start - 1].trim_ascii().is_empty();
        let edit = self.replacing(block.start - usize::from(has_gap)..block.end, "");
        Some(Edit { after: edit.after.filter(|after| !after.is_empty() || self.path.is_symlink()), ..edit })
    }

    fn replacing(&self, range: Range<usize>, text: &str) -> Edit {
        const MARK: &[u8] = "\u{feff}".as_bytes();
        let loses_mark = range.contains(&0) && self.lines[0].starts_with(MARK);
        let head = if loses_mark { MARK.to_vec() } else { self.lines[..range.start].concat() };
        let bytes = [head, text.into(), self.lines[range.end..].concat()].concat();
        let after = match self.utf16 {
            Some(order) => String::from_utf8_lossy(&bytes).encode_utf16().flat_map(order).collect(),
            None => bytes,
        };
        Edit { path: self.path.clone(), before: self.before.clone(), after: Some(after) }
    }
}

impl Edit {
    pub fn changes(&self) -> bool {
        self.before != self.after
    }

    pub fn apply(&self) -> Result<()> {
        ensure!(
            files::read_if_present(&self.path)? == self.before,
            "{} changed meanwhile, and was left alone",
            self.path.display()
        );
        match &self.after {
            _ if !self.changes() => Ok(()),
            Some(bytes) => files::replace(&self.path, bytes),
            None => Ok(std::fs::remove_file(&self.path)?),
        }
    }
}
