//! Codex replaces an idle `NAME.jsonl` with `NAME.jsonl.zst`, and unpacks it again when the conversation is resumed.
//!
//! A transcript is always known by its plain name, and offsets count its plain bytes. So a reading goes on where the
//! last one stopped, whichever form the file had then.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{FrameDecoder, StreamingDecoder};

const EXTENSION: &str = "zst";
const MAX_UNPACKED_BYTES: u64 = 4 << 30;

/// The name by which the transcript in this file is known.
pub fn plain_name(file: &Path) -> PathBuf {
    if file.extension().is_some_and(|end| end == EXTENSION) { file.with_extension("") } else { file.to_owned() }
}

/// The file that holds the transcript now. While both forms exist, the plain one is the newer.
pub fn stored_at(path: &Path) -> PathBuf {
    let compressed = path.with_added_extension(EXTENSION);
    if !path.exists() && compressed.exists() { compressed } else { path.to_owned() }
}

/// The transcript's plain bytes. A compressed one is unpacked once, into a temporary file that has no name, because a
/// long transcript is read in many parts and zstd cannot seek.
pub fn open(path: &Path) -> Result<File> {
    let stored = stored_at(path);
    let file = File::open(&stored)?;
    if stored == path {
        return Ok(file);
    }
    let mut plain = tempfile::tempfile().context("cannot make a temporary file to unpack it into")?;
    let (mut input, mut decoder, mut length) = (BufReader::new(file), FrameDecoder::new(), 0);
    // A file may hold several frames, of which some carry no data.
    while !input.fill_buf()?.is_empty() {
        match StreamingDecoder::new_with_decoder(&mut input, &mut decoder) {
            Ok(frame) => {
                let mut frame = frame.take(MAX_UNPACKED_BYTES + 1 - length);
                length += io::copy(&mut frame, &mut plain).context("cannot unpack the zstd file")?;
            }
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame { length, .. })) => {
                input.seek_relative(length.into())?;
            }
            Err(error) => bail!("it is not a zstd file: {error}"),
        }
        ensure!(length <= MAX_UNPACKED_BYTES, "unpacked, it is larger than the limit of 4 GiB");
    }
    plain.rewind()?;
    Ok(plain)
}
