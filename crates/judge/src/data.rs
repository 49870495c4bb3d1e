//! The facts in the `data` folder, which `build.rs` has turned into constants.

/// The code for one data file. For a table that is a slice, whose row type is defined where the table is used.
macro_rules! generated {
    ($file:literal) => {
        include!(concat!(env!("OUT_DIR"), "/", $file, ".rs"))
    };
}

pub(crate) use generated;

pub(crate) mod advice {
    include!(concat!(env!("OUT_DIR"), "/advice.rs"));
}

pub(crate) mod claims {
    include!(concat!(env!("OUT_DIR"), "/claims.rs"));
}

pub(crate) mod obligations {
    include!(concat!(env!("OUT_DIR"), "/obligations.rs"));
}

pub(crate) mod files {
    include!(concat!(env!("OUT_DIR"), "/files.rs"));
}

pub(crate) mod guard {
    include!(concat!(env!("OUT_DIR"), "/guard.rs"));
}

pub(crate) mod languages {
    include!(concat!(env!("OUT_DIR"), "/languages.rs"));
}

pub(crate) mod programs {
    include!(concat!(env!("OUT_DIR"), "/programs.rs"));
}

/// Entries in one string, one a line. A slice of strings would have a pointer each for the loader to fix at start.
#[derive(Clone, Copy)]
pub(crate) struct List(&'static str);

impl List {
    pub(crate) const EMPTY: Self = Self("");

    pub(crate) const fn new(lines: &'static str) -> Self {
        Self(lines)
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = &'static str> {
        self.0.split_terminator('\n')
    }

    pub(crate) fn has(self, entry: &str) -> bool {
        self.if_it_mentions(entry).iter().any(|own| own == entry)
    }

    /// The list, or an empty one if `text` occurs nowhere in it. One search costs less than a walk over the entries.
    pub(crate) fn if_it_mentions(self, text: &str) -> Self {
        if self.0.contains(text) { self } else { Self::EMPTY }
    }
}
