//! An answer to several proposals at once: "yes to 1, 2 and 4, no to 3", "accept all but 2", "3 不要，其余都接受".
//!
//! This is a closed form. A message with a word that is not accounted for, or that can be read in two ways, is no ballot.

mod doubts;
mod signs;

use std::collections::BTreeMap;

use signs::{Sign, signs};

use crate::Utterance;

const MAX_BYTES: usize = 600;
const MAX_RANGE: i64 = 50;
/// "The first two" and "whichever you want" are still attempts at an answer.
const MAX_STRAY_WORDS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    Accept,
    Reject,
    /// The proposal keeps waiting.
    Later,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Target {
    Number(i64),
    /// "The second", counted from 1.
    Place(usize),
    Last,
}

impl Target {
    fn number_on(self, page: &[i64]) -> Option<i64> {
        match self {
            Self::Number(number) => Some(number),
            // On a page that starts at 2, "the third" could be proposal 3 or proposal 4.
            Self::Place(place) => {
                let number = *page.get(place - 1)?;
                (number == place as i64 || !page.contains(&(place as i64))).then_some(number)
            }
            Self::Last => page.last().copied(),
        }
    }
}

#[derive(Debug, Default)]
pub struct Ballot {
    named: Vec<(Target, Choice)>,
    /// What "all but 3" leaves out, or a question asks about.
    left_out: Vec<Target>,
    /// The choice for all that are not named.
    rest: Option<Choice>,
    /// The 4 of "all 4".
    count: Option<i64>,
    /// It has the word "proposal".
    pub names_proposals: bool,
    /// It has a word such as "accept", and not only a yes or a no.
    pub is_explicit: bool,
    /// It only lists proposals, and so accepts them only if the question was which to accept.
    pub is_only_a_list: bool,
}

impl Ballot {
    pub fn read(text: &str) -> Option<Self> {
        if text.len() > MAX_BYTES {
            return None;
        }
        let mut ballot = Self::default();
        let mut all = Vec::new();
        for sentence in signs(text).split_inclusive(|sign| matches!(sign, Sign::Stop | Sign::Question)) {
            all.extend(ballot.deciding_part(sentence)?);
            all.push(Sign::Stop);
        }
        if doubts::has_second_reading(&all) {
            return None;
        }
        ballot.names_proposals = all.contains(&Sign::Proposal);
        ballot.is_explicit = all.iter().any(|sign| matches!(sign, Sign::Rules(_)));
        let mut signs = simplified(&all)?;
        ballot.is_only_a_list = !signs.iter().any(|sign| matches!(sign, Sign::Says(_)));
        if ballot.is_only_a_list {
            signs.insert(0, Sign::Says(Choice::Accept));
        }
        ballot.pair_up(&signs)?;
        if ballot.rest.is_some() && all.iter().any(|sign| matches!(sign, Sign::Both | Sign::Neither)) {
            ballot.count = Some(2);
        }
        (!ballot.named.is_empty() || ballot.rest.is_some()).then_some(ballot)
    }

    /// Whether it means the same whatever page was shown.
    pub fn is_by_number(&self) -> bool {
        let mut targets = self.named.iter().map(|(target, _)| target).chain(&self.left_out);
        self.rest.is_none() && targets.all(|target| matches!(target, Target::Number(_)))
    }

    /// Whether it names this proposal itself, and not only as one of "all" or "the rest".
    pub fn names(&self, number: i64, page: &[i64]) -> bool {
        self.named.iter().any(|(target, _)| target.number_on(page) == Some(number))
    }

    /// The choice for each proposal's number. `page` holds the numbers that were shown, in order. `None` if the ballot
    /// does not fit the page, or contradicts itself.
    pub fn choices(&self, page: &[i64]) -> Option<BTreeMap<i64, Choice>> {
        let number = |target: &Target| target.number_on(page);
        let mut choices = BTreeMap::new();
        for (target, choice) in &self.named {
            if choices.insert(number(target)?, *choice).is_some_and(|earlier| earlier != *choice) {
                return None;
            }
        }
        for target in &self.left_out {
            if *choices.entry(number(target)?).or_insert(Choice::Later) == Choice::Accept {
                return None;
            }
        }
        if let Some(rest) = self.rest {
            // The exception of "all but 3" has to be among them, or the user is counting in some other way.
            let fits = choices.keys().all(|number| page.contains(number));
            if !fits || self.count.is_some_and(|count| count != page.len() as i64) {
                return None;
            }
            for &number in page {
                choices.entry(number).or_insert(rest);
            }
        }
        Some(choices)
    }

    /// Leaves out a question about a numbered proposal, and the reason for a no.
    fn deciding_part<'s>(&mut self, sentence: &'s [Sign]) -> Option<&'s [Sign]> {
        if sentence.ends_with(&[Sign::Question]) {
            let asked_about = targets_in(sentence);
            self.left_out.extend(&asked_about);
            return (!asked_about.is_empty() && sentence.contains(&Sign::Unknown)).then_some(&[]);
        }
        let Some(at) = sentence.iter().position(|sign| *sign == Sign::Because) else { return Some(sentence) };
        let (deciding, reason) = sentence.split_at(at);
        let is_a_no = deciding.iter().rev().find_map(choice_of) == Some(Choice::Reject);
        let decides = |sign: &Sign| matches!(sign, Sign::Names(_) | Sign::Rules(_) | Sign::Rest | Sign::Now);
        (is_a_no && !reason.iter().any(decides)).then_some(deciding)
    }

    /// Gives each choice the list that stands before it, or else the one after it.
    fn pair_up(&mut self, signs: &[Sign]) -> Option<()> {
        let choices: Vec<Choice> = signs.iter().filter_map(choice_of).collect();
        let lists: Vec<&[Sign]> = signs.split(|sign| matches!(sign, Sign::Says(_))).collect();
        let mut before = lists[0];
        for (at, &choice) in choices.iter().enumerate() {
            let after = lists[at + 1];
            if !trimmed(before).is_empty() {
                // In "1, not 2" the choice is cut off from the list before it, and joined to the one after it.
                let is_joined = after.first().is_some_and(|sign| !is_pause(sign));
                let is_numbered =
                    trimmed(after).len() == 1 && [before, after].iter().all(|own| own.ends_with(&[Sign::Stop]));
                (!before.last().is_some_and(is_pause) || !is_joined || is_numbered).then_some(())?;
                self.give(trimmed(before), choice)?;
                before = after;
            } else if trimmed(after).is_empty() {
                // This is the yes of "yes, accept 1".
                let repeats = |other: Option<usize>| other.and_then(|other| choices.get(other)) == Some(&choice);
                (repeats(Some(at + 1)) || repeats(at.checked_sub(1))).then_some(())?;
            } else if after[0] == Sign::Stop || after[0] == Sign::Comma && choice != Choice::Accept {
                // "No. 1" and "no, 1 and 2" are no rejections.
                return None;
            } else {
                let ends_its_clause = |next: &&[Sign]| next.first().is_none_or(is_pause);
                let is_shared = lists.get(at + 2).is_some_and(ends_its_clause) && !after.last().is_some_and(is_pause);
                let (own, next) = if is_shared { split_in_two(trimmed(after))? } else { (after, &[][..]) };
                self.give(trimmed(own), choice)?;
                before = next;
            }
        }
        trimmed(before).is_empty().then_some(())
    }

    fn give(&mut self, list: &[Sign], choice: Choice) -> Option<()> {
        if list.contains(&Sign::Stop) {
            return None;
        }
        let (listed, excepted) =
            list.split_at(list.iter().position(|sign| *sign == Sign::Except).unwrap_or(list.len()));
        let (named, is_general) = (targets_in(listed), list.contains(&Sign::All) || list.contains(&Sign::Rest));
        match (listed, named.is_empty()) {
            (_, true) if is_general => self.left_out.extend(targets_in(excepted)),
            ([Sign::All, Sign::Names(Target::Number(count))], _) if excepted.is_empty() => self.count = Some(*count),
            ([Sign::Names(_), ..], _) if excepted.is_empty() && !list.contains(&Sign::Rest) => {
                // The "all" of "1 and 2 are all fine" adds none. After a comma it may.
                (!list.ends_with(&[Sign::Comma, Sign::All])).then_some(())?;
                self.named.extend(named.into_iter().map(|target| (target, choice)));
                return Some(());
            }
            _ => return None,
        }
        self.rest.replace(choice).is_none_or(|earlier| earlier == choice).then_some(())
    }
}

/// Whether the last question of an agent's reply asks what the user accepts, and not also what they reject.
pub fn asks_which_to_accept(reply: &str) -> bool {
    let reply = Utterance::new(reply);
    let Some(question) = reply.sentences.iter().rfind(|sentence| sentence.is_question()) else { return false };
    let signs = signs(question.text);
    let is_negative = |sign: &Sign| choice_of(sign).is_some_and(|choice| choice != Choice::Accept);
    signs.contains(&Sign::Rules(Choice::Accept)) && !signs.iter().any(is_negative) && !question.text.contains("n't")
}

/// Whether a message has a word such as "skip", which is neither a yes nor a no.
pub fn puts_off(text: &str) -> bool {
    signs(text).iter().any(|sign| matches!(sign, Sign::Says(Choice::Later) | Sign::Now))
}

/// Whether a message has the words of an answer and no others, however they are put together.
pub fn has_only_its_words(text: &str) -> bool {
    text.len() <= MAX_BYTES && !signs(text).contains(&Sign::Unknown)
}

/// Whether a message may be meant as an answer, although it may be no ballot.
pub fn may_be_an_answer(text: &str) -> bool {
    if text.len() > MAX_BYTES {
        return false;
    }
    let signs = signs(text);
    let chooses = |sign: &Sign| choice_of(sign).is_some() || *sign == Sign::Only;
    let picks = |sign: &Sign| matches!(sign, Sign::Names(_) | Sign::All | Sign::Rest | Sign::None | Sign::Rules(_));
    let unknown = signs.iter().filter(|sign| **sign == Sign::Unknown).count();
    let is_terse = unknown <= MAX_STRAY_WORDS && !signs.contains(&Sign::Question);
    let (chooses, picks) = (signs.iter().any(chooses), signs.iter().any(picks));
    chooses && picks || is_terse && (chooses || picks)
}

/// Leaves only choices, targets, `All`, `Rest`, `Except` and pauses, with each range spelled out.
fn simplified(all: &[Sign]) -> Option<Vec<Sign>> {
    let all: Vec<Sign> =
        all.iter().copied().filter(|sign| !sign.is_padding() && !matches!(sign, Sign::Link | Sign::Only)).collect();
    let mut signs = Vec::new();
    for (at, &sign) in all.iter().enumerate() {
        let next = all.get(at + 1).copied().unwrap_or(Sign::Stop);
        match (signs.last().copied(), sign, next) {
            (_, Sign::Unknown | Sign::Because | Sign::Question, _) | (_, Sign::Not, Sign::All) => return None,
            (None, Sign::Okay, Sign::Comma | Sign::Stop) | (None, Sign::Comma | Sign::Stop, _) => {}
            (Some(Sign::Names(Target::Number(from))), Sign::To | Sign::Dash, Sign::Names(Target::Number(to))) => {
                (from < to && to - from <= MAX_RANGE).then_some(())?;
                signs.extend((from + 1..to).map(|number| Sign::Names(Target::Number(number))));
            }
            (Some(Sign::Names(_)), Sign::To | Sign::Dash, Sign::Names(_)) => return None,
            (Some(Sign::Says(_)), Sign::Dash, _) => signs.push(Sign::Comma),
            (_, Sign::To | Sign::Dash, _) => {}
            (_, Sign::Both, _) => signs.push(Sign::All),
            (_, Sign::None | Sign::Neither, _) => signs.extend([Sign::Says(Choice::Reject), Sign::All]),
            (_, Sign::Except, _) if choice_of(&next).is_some() => signs.push(Sign::Comma),
            _ => signs.push(choice_of(&sign).map_or(sign, Sign::Says)),
        }
    }
    Some(signs)
}

/// In "accept 1 and 2, 3 no", a pause has to show where one list ends and the next begins.
fn split_in_two(list: &[Sign]) -> Option<(&[Sign], &[Sign])> {
    let only = |pause: Sign| {
        let mut parts = list.split(|sign| *sign == pause).filter(|part| !part.is_empty());
        parts.next().zip(parts.next()).filter(|_| parts.next().is_none())
    };
    [Sign::Stop, Sign::Comma, Sign::Except].into_iter().find(|pause| list.contains(pause)).and_then(only)
}

fn choice_of(sign: &Sign) -> Option<Choice> {
    match sign {
        Sign::Says(choice) | Sign::Rules(choice) => Some(*choice),
        Sign::Okay => Some(Choice::Accept),
        Sign::No | Sign::Not | Sign::None | Sign::Neither => Some(Choice::Reject),
        _ => None,
    }
}

fn targets_in(signs: &[Sign]) -> Vec<Target> {
    signs.iter().filter_map(|sign| if let Sign::Names(target) = sign { Some(*target) } else { None }).collect()
}

fn is_pause(sign: &Sign) -> bool {
    matches!(sign, Sign::Comma | Sign::Stop)
}

fn trimmed(signs: &[Sign]) -> &[Sign] {
    let start = signs.iter().position(|sign| !is_pause(sign)).unwrap_or(signs.len());
    let end = signs.iter().rposition(|sign| !is_pause(sign)).map_or(start, |last| last + 1);
    &signs[start..end]
}
