//! The forms in which known words have a second reading. An answer with one of them decides nothing.

use super::signs::Sign;
use super::{Choice, Target, choice_of, is_pause};

/// `all` has every sign of the deciding sentences, and ends with a stop.
pub(super) fn has_second_reading(all: &[Sign]) -> bool {
    let rejects = all.iter().any(|sign| choice_of(sign) == Some(Choice::Reject));
    let words: Vec<Sign> = all.iter().copied().filter(|sign| !sign.is_padding()).collect();
    // A no "for now" is no rejection.
    rejects && all.contains(&Sign::Now)
        || (0..all.len()).any(|at| is_misplaced(&all[..at], all[at], &all[at + 1..]))
        || (0..words.len()).any(|at| is_loose(&words[..at], words[at], &words[at + 1..], rejects))
}

/// Whether a word stands where it means something else. Only its direct neighbours tell.
fn is_misplaced(before: &[Sign], sign: Sign, after: &[Sign]) -> bool {
    let is_place = |sign: Option<&Sign>| matches!(sign, Some(Sign::Names(Target::Place(_) | Target::Last)));
    let is_name = |sign: Option<&Sign>| matches!(sign, Some(Sign::Names(_)));
    match sign {
        // In "1, actually 2" the user takes something back.
        Sign::Opener => before.iter().any(|earlier| matches!(earlier, Sign::Names(_) | Sign::All)),
        // "Is 4 good" is a question.
        Sign::Is => before.iter().rfind(|earlier| **earlier != Sign::Opener).is_none_or(is_pause),
        // "All but one" does not say which.
        Sign::One => !is_place(before.last()),
        // "The first 3" are three, and "second last" is one.
        _ if is_place(Some(&sign)) => is_name(before.last()) || is_name(after.first()),
        // The list of "no to 1 and 2, 4 please" has ended before 4.
        Sign::Comma if matches!(before, [.., Sign::Names(_), Sign::Filler, Sign::Names(_)]) => {
            let mut clause = after.iter().take_while(|sign| **sign != Sign::Stop);
            let is_rejecting = before.iter().rev().find_map(choice_of) == Some(Choice::Reject);
            is_rejecting && is_name(after.first()) && !clause.any(|sign| choice_of(sign).is_some())
        }
        // The number of "2 of them", "these 2" and "3条" is a count. That of "all 4" is compared with the page.
        Sign::Names(_) => {
            let has_noun = matches!(after.first(), Some(Sign::Unit | Sign::Proposal)) && !is_name(after.get(1));
            let is_count = before.last() == Some(&Sign::These) || has_noun && !before.contains(&Sign::Ordinal);
            is_count && !before.contains(&Sign::All)
        }
        _ => false,
    }
}

/// Whether a word could belong to more than one part of the answer. These signs are without the padding.
fn is_loose(before: &[Sign], sign: Sign, after: &[Sign], rejects: bool) -> bool {
    let opens = !before.iter().any(|earlier| matches!(earlier, Sign::Names(_) | Sign::All | Sign::Rest));
    let takes_only = |sign: &Sign| *sign == Sign::Rules(Choice::Reject) || choice_of(sign) == Some(Choice::Accept);
    match (sign, after) {
        // "No 4" may be "no, 4" or "No. 4". "No to 4" is neither.
        (Sign::No, [Sign::Names(_) | Sign::Rest, ..]) => opens,
        (Sign::No, [Sign::All, ..]) => true,
        // "Not 3, 4" may want 4.
        (Sign::Not, [Sign::Names(_), Sign::Comma, Sign::Names(_), Sign::Stop, ..]) => true,
        // "None but 4" accepts 4, and may only pass over the others.
        (Sign::None | Sign::Neither, _) => after.contains(&Sign::Except),
        // In "not 3, just 4", 4 is the one that is wanted.
        (Sign::Only, _) => rejects && !before.last().is_some_and(takes_only) && !after.first().is_some_and(takes_only),
        // The "ok" of "ok 1, 2 no" may only open the answer.
        (Sign::Okay, [Sign::Names(_), ..]) if opens => {
            let next = after.iter().position(|sign| choice_of(sign).is_some());
            next.is_some_and(|at| !is_pause(&after[at - 1]))
        }
        // A choice with a link is about what follows, so in "1, no to 2" nothing says what becomes of 1.
        (_, [Sign::Link | Sign::To, Sign::Names(_), ..]) if choice_of(&sign).is_some() => {
            matches!(before.last(), Some(Sign::Names(_))) && !before.iter().any(|sign| choice_of(sign).is_some())
        }
        _ => false,
    }
}
