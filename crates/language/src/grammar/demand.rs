//! Reads a sentence that says how something has to be: "Always reply in English", "Keep files under 300 lines".

use twiceshy_core::rule::Matcher;

use super::clause::{Clause, with_lists_joined};
use super::{
    Check, Duration, Order, Setting, Surroundings, change, check, naming, obligation, prose, rule_text, shape,
};
use crate::token::Sentence;
use crate::{Cue, Words};

/// Limits that a demand cannot honour. Asking lifts a ban on a thing that is named, and a demand names none.
const UNREAD_LIMITS: [Cue; 5] = [Cue::Permission, Cue::Otherwise, Cue::Temporary, Cue::ByHand, Cue::Here];

pub(super) fn order(sentence: &Sentence, setting: Setting, surroundings: &dyn Surroundings) -> Option<Order> {
    let listed = with_lists_joined(sentence.words());
    let (mut limits, tokens) = Clause::merged(Clause::all(Words(&listed)))?;
    if UNREAD_LIMITS.into_iter().any(|cue| limits.has(cue)) {
        return None;
    }
    let said = Words(&tokens);
    let words = said.skip(Cue::Filler).skip(Cue::Must);
    let is_lasting = [Cue::Lasting, Cue::InProject, Cue::Everywhere].into_iter().any(|cue| limits.has(cue))
        || words.starts_with(Cue::Habit)
        || words.has(Cue::Never);
    // "Run it in the background" asks for one run.
    let command = || (is_lasting || said.has(Cue::Insisting)).then(|| shape::demanded(words, surroundings)).flatten();
    let mut check = prose::language(words, &mut limits.venues, is_lasting)
        .or_else(|| prose::conventional_commits(words, &mut limits.venues))
        .or_else(command)
        .or_else(|| change::demanded(words))
        .or_else(|| naming::demanded(words, &limits))
        .or_else(|| obligation::demanded_evidence(words))?;
    let is_a_request = !is_lasting && setting == Setting::Conversation && may_be_meant_once(&check);
    if is_a_request || !limits.venues.is_empty() {
        return None;
    }
    check::limit(&mut check.spec, &limits)?;
    Some(Order {
        text: rule_text(sentence),
        check: Some(check::proved(check, surroundings)?),
        duration: if is_lasting { Duration::Lasting } else { Duration::Unsaid },
        everywhere: limits.has(Cue::Everywhere),
        ..Order::default()
    })
}

/// "Answer in French" may be about the next reply, and "write docs in Chinese" may be the task itself.
fn may_be_meant_once(check: &Check) -> bool {
    check.spec.matchers.iter().any(|matcher| match matcher {
        Matcher::Commit(text) | Matcher::PullRequest(text) | Matcher::Text(text) => text.written_in.is_some(),
        other => matches!(other, Matcher::Reply(_) | Matcher::Command(_) | Matcher::All(_)),
    })
}
