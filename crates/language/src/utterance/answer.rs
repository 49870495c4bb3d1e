//! Short answers to an offer, to a proposal and to a stopped call.

use super::Utterance;
use crate::{Cue, Sentence, Words};

impl Utterance<'_> {
    /// `true` for a yes and `false` for a no. Words with a "but", or with both, are neither.
    pub fn answer(&self) -> Option<bool> {
        let (answers, _) = self.answers();
        let first = *answers.first()?;
        let is_hedged = self.has(Cue::But) || self.sentences.iter().any(Sentence::is_question);
        (!is_hedged && answers.iter().all(|&answer| answer == first)).then_some(first)
    }

    /// The answer, if the message says nothing else.
    pub fn bare_answer(&self) -> Option<bool> {
        let (_, is_all) = self.answers();
        if is_all { self.answer() } else { None }
    }

    /// Each yes and no that opens a clause, and whether the message has no other words.
    fn answers(&self) -> (Vec<bool>, bool) {
        let (mut answers, mut is_all) = (Vec::new(), true);
        for mut clause in self.clauses() {
            loop {
                clause = clause.skip(Cue::AnswerPadding);
                // The longest phrase wins, so "no problem" is a yes.
                let options = [(true, clause.after(Cue::Yes)), (false, clause.after(Cue::Refusal))];
                let found = options.into_iter().filter_map(|(answer, rest)| Some((answer, rest?)));
                let Some((answer, rest)) = found.min_by_key(|(_, rest)| rest.len()) else { break };
                answers.push(answer);
                // The "apply" of "don't apply it" is no yes.
                clause = if answer { rest } else { rest.skip(Cue::Yes) };
            }
            is_all &= clause.is_empty();
        }
        (answers, is_all)
    }

    /// Whether it only puts off what the agent was about to do: "Not until after lunch."
    pub fn puts_off(&self) -> bool {
        let mut clauses = self.clauses().filter(|clause| !clause.is(Cue::ObjectionWord));
        let is_only_that = |clause: Words| {
            let rest = clause.skip(Cue::Filler).after(Cue::NotYet);
            rest.is_some_and(|rest| rest.trim(Cue::Tail).is_empty() || clause.has(Cue::Until))
        };
        clauses.next().is_some_and(is_only_that) && clauses.all(|clause| clause.is(Cue::Tail))
    }

    /// Whether it only waves one call through: "That's fine this time."
    pub fn waves_through(&self) -> bool {
        let [sentence] = self.sentences.as_slice() else { return false };
        let tokens: Vec<_> = sentence.words().clauses().flat_map(|clause| clause.0).cloned().collect();
        let words = Words(&tokens).skip(Cue::Filler);
        let is_fine = |rest: Words| rest.skip(Cue::Pronoun).trim(Cue::Merely).is(Cue::Fine);
        words.ending_in(Cue::Temporary).is_some_and(is_fine) || words.after(Cue::Temporary).is_some_and(is_fine)
    }

    /// Whether a message that follows a stopped call may be saying that the rule is too wide.
    pub fn disputes(&self) -> bool {
        let sets_terms = |clause: Words| clause.starts_with(Cue::RequestLead) && clause.starts_with(Cue::Addressee);
        let agrees = self.praises() || self.has(Cue::IWill);
        !agrees && (self.has(Cue::Disputes) || self.has(Cue::Condition) && self.clauses().any(sets_terms))
    }

    /// Whether the last question in an agent's reply is not about a proposal. The user's yes then accepts none.
    pub fn asks_something_else(&self) -> bool {
        let last = self.sentences.iter().rfind(|sentence| sentence.is_question());
        last.is_some_and(|last| !last.words().has(Cue::AboutProposal))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_yes_is_told_from_a_no() {
        for (text, answer) in [
            ("Sure, no problem", Some(true)),
            ("yes, accept it", Some(true)),
            ("好的，没问题", Some(true)),
            ("No, don't apply it", Some(false)),
            ("no thanks", Some(false)),
            ("不要", Some(false)),
            ("yes, but not for main", None),
            ("ok, no", None),
            ("sure?", None),
            ("please remember to add tests", None),
        ] {
            assert_eq!(Utterance::new(text).answer(), answer, "{text}");
        }
        assert_eq!(
            ["yes please", "yes, and fix the build"].map(|text| Utterance::new(text).bare_answer()),
            [Some(true), None]
        );
    }
}
