//! Counts of how many rows of a data set something is true of.

use std::fmt;

/// Every other row of a set is held out: its details are never printed, so that the product cannot be tuned to it.
pub(super) fn is_held_out(row: usize) -> bool {
    !row.is_multiple_of(2)
}

#[derive(Default)]
pub(super) struct Count {
    pub hits: usize,
    pub rows: usize,
}

impl Count {
    pub(super) fn add(&mut self, is_hit: bool) {
        self.hits += usize::from(is_hit);
        self.rows += 1;
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.hits, self.rows)
    }
}

/// A count over all rows, and one over the held-out rows alone.
#[derive(Default)]
pub(super) struct Tally {
    all: Count,
    held_out: Count,
}

impl Tally {
    pub(super) fn add(&mut self, row: usize, is_hit: bool) {
        self.all.add(is_hit);
        if is_held_out(row) {
            self.held_out.add(is_hit);
        }
    }

    pub(super) fn hits(&self) -> usize {
        self.all.hits
    }

    pub(super) fn percent(&self) -> f64 {
        100.0 * self.all.hits as f64 / self.all.rows as f64
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (held out: {})", self.all, self.held_out)
    }
}
