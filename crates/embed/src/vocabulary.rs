//! A model's word pieces as a hash table that is read in place. Parsing 250,000 of them would take 100 ms.

use twiceshy_core::blobs::{read_word, word};
use xxhash_rust::xxh3::xxh3_64;

/// A piece is stored as its id, its score, its length and its bytes.
const HEADER_BYTES: usize = 9;

pub(crate) struct Vocabulary<'a> {
    /// Each slot is 0 if it is free, or one more than the offset of a piece.
    pub slots: &'a [u8],
    pub pieces: &'a [u8],
}

impl Vocabulary<'_> {
    /// The piece's id and score.
    pub(crate) fn get(&self, piece: &str) -> Option<(usize, f32)> {
        for slot in probes(piece, self.slots.len() / 4) {
            let entry = self.pieces.get(read_word(self.slots, slot * 4).ok()?.checked_sub(1)?..)?;
            if entry.get(HEADER_BYTES..HEADER_BYTES + usize::from(*entry.get(HEADER_BYTES - 1)?))? == piece.as_bytes() {
                return Some((read_word(entry, 0).ok()?, f32::from_bits(read_word(entry, 4).ok()? as u32)));
            }
        }
        None
    }
}

/// Returns the slots and the pieces.
pub(crate) fn build(entries: &[(String, usize, f32)]) -> (Vec<u8>, Vec<u8>) {
    let (mut slots, mut pieces) = (vec![[0; 4]; (2 * entries.len()).next_power_of_two()], Vec::new());
    for (piece, id, score) in entries {
        let free = probes(piece, slots.len()).find(|&slot| slots[slot] == [0; 4]);
        if let (Some(slot), Ok(length)) = (free, u8::try_from(piece.len())) {
            slots[slot] = word(pieces.len() + 1);
            pieces.extend([&word(*id)[..], &score.to_le_bytes(), &[length], piece.as_bytes()].concat());
        }
    }
    (slots.into_flattened(), pieces)
}

fn probes(piece: &str, slots: usize) -> impl Iterator<Item = usize> + use<> {
    let first = xxh3_64(piece.as_bytes()) as u32 as usize;
    (0..slots).map(move |step| (first + step) % slots)
}
