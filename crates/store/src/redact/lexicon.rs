//! The word lists of `data/secrets`, as tables that are built at compile time. The hook has no time to build them.

const DATA: &[u8] = concat!(
    include_str!("../../data/secrets/names.txt"),
    include_str!("../../data/secrets/ordinary.txt"),
    include_str!("../../data/secrets/programs.txt"),
)
.as_bytes();

const SLOTS: usize = 4096;
const LIST_BITS: u64 = (1 << TITLES.len()) - 1;
const SIGN_BYTES: usize = 5;
const MAX_WORD_BYTES: usize = 24;

macro_rules! lists {
    ($($list:ident = $title:literal,)*) => {
        /// A section of the data, where a comment says what it is for.
        #[derive(Clone, Copy)]
        pub(super) enum List { $($list),* }
        const TITLES: &[&str] = &[$($title),*];
    };
}

lists! {
    Password = "[password]", Secret = "[secret]", Key = "[key]", Ticket = "[ticket]", Code = "[code]",
    Phrase = "[phrase]", Cookie = "[cookie]", Login = "[login]", Call = "[call]", Suffix = "[suffix]",
    Wallet = "[wallet]", Program = "[program]", Glued = "[glued]", Private = "[private]", OneTime = "[one-time]",
    Public = "[public]", Stage = "[stage]", Chain = "[chain]",
    Label = "[label]", IdPrefix = "[id-prefix]", Naming = "[naming]", Placeholder = "[placeholder]",
    Link = "[link]", Value = "[value]", Function = "[function]", Technical = "[technical]",
    Extension = "[extension]", Ordinary = "[ordinary]",
    Compound = "[compound]", GoesOn = "[goes-on]", LooseLink = "[loose-link]", Place = "[place]", Unit = "[unit]",
    LinkBack = "[link-back]", Access = "[access]", Named = "[named]",
}

/// The lists that a word is in.
#[derive(Clone, Copy, Default)]
pub(super) struct Lists(u64);

impl Lists {
    pub(super) fn has(self, list: List) -> bool {
        self.0 & 1 << list as u32 != 0
    }

    pub(super) fn is_empty(self) -> bool {
        self.0 == 0
    }
}

struct Tables {
    /// A word's hash above the bits of its lists, at the first free slot from the hash on.
    words: [u64; SLOTS],
    /// A bit for the `sign` of each word in the lists up to `Program`. The search for a secret starts at those words.
    signs: [u32; 1024],
    /// For each letter, a bit for each letter that follows it in an ordinary word.
    pairs: [u32; 32],
}

static TABLES: Tables = build();

pub(super) fn lists_of(word: &str) -> Lists {
    if word.len() > MAX_WORD_BYTES {
        return Lists(0);
    }
    Lists(TABLES.words[slot(&TABLES.words, hash(word.as_bytes()))] & LIST_BITS)
}

pub(super) fn is_in(list: List, word: &str) -> bool {
    lists_of(word).has(list)
}

/// Whether the word is a listed everyday one, with or without a regular ending.
pub(super) fn is_everyday(word: &str) -> bool {
    let is_listed = |word: &str| {
        let lists = lists_of(word);
        [List::Ordinary, List::Function, List::Technical, List::Naming].into_iter().any(|list| lists.has(list))
    };
    let has_stem = |ending: &&str| word.strip_suffix(ending).is_some_and(|stem| stem.len() > 2 && is_listed(stem));
    is_listed(word) || ["s", "es", "er", "r", "y", "d", "ed", "ing", "ly", "able", "ion"].iter().any(has_stem)
}

/// The same, or it ends as a word that describes something does.
pub(super) fn is_ordinary(word: &str) -> bool {
    let endings = ["ed", "ing", "ly", "able", "ible", "ion", "ive", "ous", "ment", "ity", "ical", "ess", "erish"];
    is_everyday(word)
        || word.len() <= 14 && endings.iter().any(|ending| word.ends_with(ending)) && !word.ends_with("eed")
}

/// Whether a name may end with these bytes, or a Chinese one start with them. Most words are ruled out here.
#[inline]
pub(super) fn may_announce(bytes: &[u8]) -> bool {
    let last = match bytes.last_chunk() {
        Some(last) => u64::from_be_bytes(*last),
        None => bytes.iter().fold(0, |last, byte| last << 8 | u64::from(*byte)),
    };
    let is_set = |length: usize| {
        let sign = sign(last, length);
        TABLES.signs[sign >> 5] >> (sign & 31) & 1
    };
    is_set(2) | is_set(3) | is_set(4) | is_set(SIGN_BYTES) != 0
}

pub(super) fn is_usual_pair(first: u8, second: u8) -> bool {
    TABLES.pairs[usize::from(first & 31)] & 1 << (second & 31) != 0
}

/// A hash in 15 bits of the lowest `length` bytes of `last`. It is the same in both cases of a letter.
#[inline]
const fn sign(last: u64, length: usize) -> usize {
    (((last | 0x20_2020_2020) & ((1 << (8 * length)) - 1)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 49) as usize
}

/// FNV-1a of the word in lower case.
const fn hash(word: &[u8]) -> u64 {
    let (mut hash, mut at) = (0xcbf2_9ce4_8422_2325_u64, 0);
    while at < word.len() {
        hash = (hash ^ word[at].to_ascii_lowercase() as u64).wrapping_mul(0x100_0000_01b3);
        at += 1;
    }
    // The highest bits tell words apart, and the last letter has hardly reached them.
    hash.wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

const fn slot(words: &[u64; SLOTS], hash: u64) -> usize {
    let mut slot = (hash >> 20) as usize % SLOTS;
    while words[slot] != 0 && words[slot] ^ hash > LIST_BITS {
        slot = (slot + 1) % SLOTS;
    }
    slot
}

const fn build() -> Tables {
    let mut tables = Tables { words: [0; SLOTS], signs: [0; 1024], pairs: [0; 32] };
    let (mut rest, mut list) = (DATA, 0);
    while !rest.is_empty() {
        // Only the first word of a line counts.
        let word = rest.split_at(length_until(rest, b' ')).0;
        rest = rest.split_at(length_until(rest, b'\n') + 1).1;
        match word {
            [] | [b'#', ..] => {}
            [b'[', ..] => {
                list = 0;
                while hash(TITLES[list].as_bytes()) != hash(word) {
                    list += 1;
                }
            }
            _ => tables.add(word, list),
        }
    }
    tables
}

/// The bytes before `end`, or before the end of the line.
const fn length_until(text: &[u8], end: u8) -> usize {
    let mut length = 0;
    while text[length] != end && text[length] != b'\n' {
        length += 1;
    }
    length
}

impl Tables {
    const fn add(&mut self, word: &[u8], list: usize) {
        let word = word.trim_ascii_end();
        let slot = slot(&self.words, hash(word));
        self.words[slot] |= hash(word) & !LIST_BITS | 1 << list;
        if list <= List::Program as usize {
            let (known_by, mut last, mut at) = (if word[0].is_ascii() { word } else { word.split_at(3).0 }, 0, 0);
            while at < known_by.len() {
                (last, at) = (last << 8 | known_by[at] as u64, at + 1);
            }
            let sign = sign(last, if at < SIGN_BYTES { at } else { SIGN_BYTES });
            self.signs[sign >> 5] |= 1 << (sign & 31);
        }
        let mut at = 1;
        while list == List::Ordinary as usize && at < word.len() {
            self.pairs[word[at - 1] as usize & 31] |= 1 << (word[at] & 31);
            at += 1;
        }
    }
}
