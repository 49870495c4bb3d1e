//! A list of byte strings in one block, made to be memory-mapped and read in small parts.
//!
//! ```text
//! header  magic, total length, one number for the caller, blob count
//! table   offset, length and checksum of each blob
//! blobs   each at a multiple of four, so that numbers can be read in place
//! ```
//!
//! Each blob is checked as it is read, so damage is noticed at no cost for the parts that are never touched.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

const HEADER: usize = 20;
const TABLE_ENTRY: usize = 16;

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("the index is damaged")]
pub struct Damaged;

/// Lays `blobs` out in one block. `magic` names the format and its version, and `number` is the caller's to use.
pub fn pack(magic: &[u8; 8], number: usize, blobs: &[Vec<u8>]) -> Vec<u8> {
    let mut offset = HEADER + blobs.len() * TABLE_ENTRY;
    let length = offset + blobs.iter().map(|blob| blob.len().next_multiple_of(4)).sum::<usize>();
    let mut bytes = [&magic[..], &word(length), &word(number), &word(blobs.len())].concat();
    bytes.reserve(length);
    let seed = xxh3_64(&bytes);
    for (at, blob) in blobs.iter().enumerate() {
        bytes.extend([word(offset), word(blob.len())].concat());
        bytes.extend(xxh3_64_with_seed(blob, seed ^ at as u64).to_le_bytes());
        offset += blob.len().next_multiple_of(4);
    }
    for blob in blobs {
        bytes.extend(blob);
        bytes.resize(bytes.len().next_multiple_of(4), 0);
    }
    bytes
}

#[derive(Clone, Copy)]
pub struct Blobs<'a> {
    bytes: &'a [u8],
    pub number: usize,
    pub count: usize,
    /// The header's hash. It seeds every checksum, so that a damaged header is noticed too.
    seed: u64,
}

impl<'a> Blobs<'a> {
    pub fn open(magic: &[u8; 8], bytes: &'a [u8]) -> Result<Self, Damaged> {
        if !bytes.starts_with(magic) || read_word(bytes, 8)? != bytes.len() {
            return Err(Damaged);
        }
        let (number, count) = (read_word(bytes, 12)?, read_word(bytes, 16)?);
        Ok(Self { bytes, number, count, seed: xxh3_64(&bytes[..HEADER]) })
    }

    pub fn get(&self, at: usize) -> Result<&'a [u8], Damaged> {
        let (blob, checksum) = self.entry(at)?;
        let is_intact = xxh3_64_with_seed(blob, self.seed ^ at as u64).to_le_bytes() == checksum;
        if is_intact { Ok(blob) } else { Err(Damaged) }
    }

    /// Skips the checksum, for a blob so large that checking it would cost more than using it.
    pub fn get_unchecked(&self, at: usize) -> Result<&'a [u8], Damaged> {
        Ok(self.entry(at)?.0)
    }

    /// The blob and its stored checksum.
    fn entry(&self, at: usize) -> Result<(&'a [u8], &'a [u8]), Damaged> {
        let entry =
            self.bytes.get(HEADER + at * TABLE_ENTRY..).and_then(|rest| rest.get(..TABLE_ENTRY)).ok_or(Damaged)?;
        let (offset, length) = (read_word(entry, 0)?, read_word(entry, 4)?);
        Ok((self.bytes.get(offset..offset + length).ok_or(Damaged)?, &entry[8..]))
    }
}

/// A number as it is stored: four bytes, little-endian.
pub fn word(number: usize) -> [u8; 4] {
    (number as u32).to_le_bytes()
}

pub fn read_word(bytes: &[u8], at: usize) -> Result<usize, Damaged> {
    bytes.get(at..).and_then(<[u8]>::first_chunk).map(|word| u32::from_le_bytes(*word) as usize).ok_or(Damaged)
}
