//! Fits words to a pattern of cues and gaps.

use crate::{Cue, Words};

#[derive(Clone, Copy)]
pub(super) enum Part {
    Cue(Cue),
    Maybe(Cue),
    /// One token or more.
    Gap,
}

/// Every way in which the pattern accounts for all of the words, as the words of its two gaps.
pub(super) fn fits<'t>(words: Words<'t>, pattern: &[Part]) -> Vec<[Words<'t>; 2]> {
    gaps(words, pattern).into_iter().filter_map(|found| found.try_into().ok()).collect()
}

fn gaps<'t>(words: Words<'t>, pattern: &[Part]) -> Vec<Vec<Words<'t>>> {
    let Some((&part, rest)) = pattern.split_first() else {
        return if words.is_empty() { vec![Vec::new()] } else { Vec::new() };
    };
    match part {
        Part::Cue(cue) => words.after(cue).map(|after| gaps(after, rest)).unwrap_or_default(),
        Part::Maybe(cue) => gaps(words.after(cue).unwrap_or(words), rest),
        Part::Gap => (1..=words.len())
            .flat_map(|length| {
                let later = gaps(words.from(length), rest).into_iter();
                later.map(move |later| [vec![words.up_to(length)], later].concat())
            })
            .collect(),
    }
}
