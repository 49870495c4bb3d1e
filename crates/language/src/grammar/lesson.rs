//! Tells the lesson in a text from what was said beside it.
//!
//! No list could hold every aside. So a part of the text is lesson only if it is accounted for: the grammar needs it
//! for a check, or it is the text's one order. A further order may be an aside, however plain its words are.

use twiceshy_core::rule::Spec;
use twiceshy_core::text::is_cjk;

pub use super::plain::is_well_known;
use super::plain::{has_plain_words, is_about_a_person, is_condition, is_one_clause, is_order};
use super::{Setting, Surroundings, read};
use crate::token::Sentence;
use crate::{Cue, Kind, Utterance, Words, is_ordinary};

/// With more parts than this, the grammar is asked about each alone, since the runs of parts grow with its square.
const MAX_PARTS_IN_RUNS: usize = 10;
/// "Not spaces" names what a choice is made against. More words could be a clause of their own.
const MAX_REJECTED_TOKENS: usize = 3;

/// A text, sorted into its lesson and the rest.
#[derive(Debug, Default, PartialEq)]
pub struct Sifted {
    /// Empty if no part is accounted for.
    pub lesson: String,
    pub left_out: Vec<String>,
    /// Something that was left out may have been a part of the lesson, or a limit on it.
    pub may_lack_something: bool,
    /// The lesson has a word that is neither an everyday one nor in the check.
    pub has_unknown_words: bool,
    /// The grammar read a check in the lesson.
    pub has_check: bool,
}

/// A clause, a parenthesis, or what follows "because".
#[derive(Clone, Copy)]
struct Part<'t> {
    words: Words<'t>,
    /// The sentence that it is in, and that sentence's place in the text.
    sentence: &'t str,
    number: usize,
}

/// `is_named` tells the words that the rule's check holds, which are no aside however odd they are.
pub fn sift(text: &str, is_named: &dyn Fn(&str) -> bool, surroundings: &dyn Surroundings) -> Sifted {
    let utterance = Utterance::new(text);
    let parts = parts_of(&utterance);
    let needed = needed_for_checks(&parts, surroundings);
    let mut sifted = Sifted { has_check: !needed.is_empty(), ..Sifted::default() };
    // All that a text of one part can be is the lesson, so it need not open as an order does.
    let is_alone = parts.iter().filter(|part| !part.is_opening()).count() == 1;
    let (mut kept, mut has_order, mut is_ragged) = (Vec::<Part>::new(), sifted.has_check, false);
    for (at, part) in parts.iter().enumerate() {
        let said = part.words.skip(Cue::Filler);
        let is_main = !has_order && (is_order(said) || is_alone);
        let is_plain = || has_plain_words(said, is_named);
        let follows_order = has_order && kept.last().is_some_and(|last| last.number == part.number);
        let is_yet_to_come = needed.first().map_or(!has_order, |&first| at < first);
        let leads_order = is_yet_to_come && parts.get(at + 1).is_some_and(|next| next.number == part.number);
        let belongs =
            is_main || leads_order && is_condition(said) && is_plain() || follows_order && part.is_alternative();
        if needed.contains(&at) || !part.is_opening() && belongs && is_one_clause(said, is_named) {
            kept.push(*part);
            has_order |= is_main;
            sifted.has_unknown_words |= !needed.contains(&at) && !is_plain();
            continue;
        }
        sifted.left_out.push(part.text().to_owned());
        // What comes before the one order may be the real lesson, to which that order is the aside.
        is_ragged |= !has_order && !part.is_opening();
        if !part.is_opening() && !part.is_remark() {
            // After an order that the grammar reads, a statement is taken for a remark.
            let is_directive = is_order(said) || is_condition(said);
            let is_statement = needed.last().is_some_and(|&last| last < at) && said.len() > 2 && !is_directive;
            let may_direct = [Cue::Use, Cue::Insisting, Cue::Never, Cue::Dont].into_iter().any(|cue| said.has(cue));
            sifted.may_lack_something |= !is_statement || part.may_limit() || may_direct;
        }
    }
    if !has_order || is_ragged {
        return Sifted { left_out: vec![text.to_owned()], may_lack_something: true, ..Sifted::default() };
    }
    // The utterance skips what looks pasted, so the text is rebuilt from its parts unless they are all of it.
    let rebuilt = joined(&kept);
    let is_whole = sifted.left_out.is_empty() && letters(&rebuilt) == letters(text);
    sifted.may_lack_something |= !are_all_of(text, &parts);
    Sifted { lesson: if is_whole { text.to_owned() } else { rebuilt }, ..sifted }
}

/// A text with every order that it has, and without its remarks. It is for the user's own use, and may hold an aside.
pub fn orders_in(text: &str, surroundings: &dyn Surroundings) -> String {
    let utterance = Utterance::new(text);
    let parts = parts_of(&utterance);
    let needed = needed_for_checks(&parts, surroundings);
    let says_something = |(at, part): &(usize, &Part)| needed.contains(at) || !part.is_opening() && !part.is_remark();
    let (places, kept): (Vec<usize>, Vec<Part>) = parts.iter().enumerate().filter(says_something).unzip();
    let directs = |(at, part): (&usize, &Part)| {
        let said = part.words.skip(Cue::Filler);
        needed.contains(at) || is_order(said) || is_condition(said)
    };
    if kept.is_empty() || !places.iter().zip(&kept).all(directs) || !are_all_of(text, &parts) {
        return without_remarks(text, surroundings);
    }
    let rebuilt = joined(&kept);
    if letters(&rebuilt) == letters(text) { text.to_owned() } else { rebuilt }
}

fn letters(text: &str) -> usize {
    text.chars().filter(|c| c.is_alphanumeric()).count()
}

fn are_all_of(text: &str, parts: &[Part]) -> bool {
    parts.iter().map(|part| letters(part.text())).sum::<usize>() >= letters(text)
}

/// An order's text without its opening words and its reasons, if the grammar reads the same check in what is left.
/// Unlike [`sift`], it keeps all that may tell the agent what to do.
pub fn without_remarks(text: &str, surroundings: &dyn Surroundings) -> String {
    let utterance = Utterance::new(text);
    let mut parts = parts_of(&utterance);
    let count = parts.len();
    parts.retain(|part| !part.words.skip(Cue::Filler).is_empty() && !part.gives_a_reason());
    if parts.len() == count && !parts.first().is_some_and(|first| first.words.starts_with(Cue::Filler)) {
        return text.to_owned();
    }
    let shorter = joined(&parts);
    let check = checks_in(&shorter, surroundings).map(|(checks, _)| checks);
    if check.is_some() && check == checks_in(text, surroundings).map(|(checks, _)| checks) {
        shorter
    } else {
        text.to_owned()
    }
}

/// Whether a text only comments, as "It cost me my last job" does, and so tells the agent nothing.
pub fn is_remark(text: &str) -> bool {
    let utterance = Utterance::new(text);
    let parts = parts_of(&utterance);
    !parts.is_empty()
        && !utterance.directs()
        && parts.iter().all(|part| part.words.skip(Cue::Filler).is_empty() || part.is_remark())
}

/// Whether a sentence is only an opening such as "No.", or the reason for an order that it follows.
pub(super) fn only_accompanies(sentence: &Sentence, follows_an_order: bool) -> bool {
    let is_reason = |part: &Part| follows_an_order && part.gives_a_reason() && part.is_remark();
    !sentence.is_question()
        && parts_in(std::slice::from_ref(sentence)).iter().all(|part| part.is_opening() || is_reason(part))
}

/// A statement without the later parts in which the user speaks of themselves, and those parts.
pub fn without_personal_remarks(text: &str) -> (String, Vec<String>) {
    let utterance = Utterance::new(text);
    let parts = parts_of(&utterance);
    let is_personal = |(at, part): &(usize, Part)| *at > 0 && is_about_a_person(part.words);
    let (personal, kept): (Vec<_>, Vec<_>) = parts.into_iter().enumerate().partition(is_personal);
    if personal.is_empty() {
        return (text.to_owned(), Vec::new());
    }
    let mut shorter = text.to_owned();
    for (_, part) in &personal {
        let Some(start) = shorter.rfind(part.text()) else { continue };
        let (before, after) = (&shorter[..start], &shorter[start + part.text().len()..]);
        let is_own_sentence = kept.iter().all(|(_, other)| other.number != part.number);
        let after = after.trim_start_matches([')', '）']);
        let after =
            if is_own_sentence { after.trim_start_matches(['.', '!', '?', '。', '！', '？']) } else { after };
        shorter =
            before.trim_end_matches(|c: char| c.is_whitespace() || ",;:(-—–，；：（".contains(c)).to_owned() + after;
    }
    (shorter, personal.iter().map(|(_, part)| part.text().to_owned()).collect())
}

/// Whether a statement is one clause, with no order or remark joined to it.
pub fn is_one_statement(text: &str) -> bool {
    let utterance = Utterance::new(text);
    let parts = parts_of(&utterance);
    let mut said = parts.iter().filter(|part| !part.is_opening());
    let (Some(only), None) = (said.next(), said.next()) else { return false };
    let tokens = only.words.skip(Cue::Filler).without(&[Cue::Compound]);
    let words = Words(&tokens);
    let goes_on = |at: usize| {
        let rest = words.from(at);
        let joined = [Cue::And, Cue::Or, Cue::But].into_iter().find_map(|cue| rest.after(cue));
        let bans = rest.starts_with(Cue::Dont) || rest.starts_with(Cue::Never);
        bans || is_about_a_person(rest) || joined.is_some_and(|item| item.skip(Cue::Article).len() > 1)
    };
    are_all_of(text, &parts) && !(1..words.len()).any(goes_on)
}

/// Whether a text is one clause of everyday words and names, with nothing about a person.
pub fn is_in_plain_words(text: &str, is_named: &dyn Fn(&str) -> bool) -> bool {
    let utterance = Utterance::new(text);
    let [Part { words, .. }] = parts_of(&utterance)[..] else { return false };
    has_plain_words(words, is_named) && is_one_clause(words, is_named)
}

fn parts_of<'t>(utterance: &'t Utterance<'t>) -> Vec<Part<'t>> {
    parts_in(&utterance.sentences)
}

fn parts_in<'t>(sentences: &'t [Sentence<'t>]) -> Vec<Part<'t>> {
    let mut parts = Vec::new();
    for (number, sentence) in sentences.iter().enumerate() {
        for clause in sentence.words().clauses() {
            // "Never drop it just because it is hard" gives no reason for the order.
            let stands_alone =
                |before: &Words| [Cue::Merely, Cue::Only].into_iter().all(|cue| before.ending_in(cue).is_none());
            let reason = clause
                .around(Cue::Reason)
                .map(|(before, _)| before)
                .filter(stands_alone)
                .map_or(clause.len(), Words::len);
            let halves = [clause.up_to(reason), clause.from(reason)].into_iter().filter(|words| !words.is_empty());
            parts.extend(halves.map(|words| Part { words, sentence: sentence.text, number }));
        }
    }
    parts
}

impl<'t> Part<'t> {
    fn text(&self) -> &'t str {
        let (first, last) = (&self.words.0[0], &self.words.0[self.words.len() - 1]);
        &self.sentence[first.span.start..last.span.end]
    }

    fn is_opening(&self) -> bool {
        self.words.skip(Cue::Filler).is_empty() || self.words.is(Cue::ObjectionWord)
    }

    /// Whether it says what the order before it rejects, or what to do in the place of what that bans.
    fn is_alternative(&self) -> bool {
        let said = self.words.skip(Cue::Filler);
        let is_a_thing = |thing: Words| {
            thing.len() <= MAX_REJECTED_TOKENS && !thing.has(Cue::Imperative) && !thing.has(Cue::Article)
        };
        let rejects = said.after(Cue::Contrast).is_some_and(is_a_thing) && !said.has(Cue::Never);
        rejects || said.starts_with(Cue::Imperative) && said.ending_in(Cue::Instead).is_some()
    }

    fn may_limit(&self) -> bool {
        [Cue::Qualifier, Cue::Temporary, Cue::Fine].into_iter().any(|cue| self.words.has(cue))
    }

    fn gives_a_reason(&self) -> bool {
        let words = self.words.skip(Cue::Filler);
        (words.starts_with(Cue::Reason) || words.starts_with(Cue::Remark)) && !self.may_limit()
    }

    fn is_remark(&self) -> bool {
        let is_personal =
            is_about_a_person(self.words) && !is_order(self.words.skip(Cue::Filler)) && !self.words.has(Cue::Directive);
        let directs = self.words.has(Cue::Must) || self.words.has(Cue::Preference);
        self.words.starts_with(Cue::Reason) && !self.may_limit()
            || (self.gives_a_reason() || is_personal && !self.may_limit()) && !directs
    }
}

/// The parts as sentences again. Each sentence starts at its first word that says something.
fn joined(parts: &[Part]) -> String {
    let mut text = String::new();
    for sentence in parts.chunk_by(|a, b| a.number == b.number) {
        let said = sentence[0].words.skip(Cue::Filler);
        let first = Part { words: if said.is_empty() { sentence[0].words } else { said }, ..sentence[0] };
        let clauses: Vec<&str> = std::iter::once(&first).chain(&sentence[1..]).map(Part::text).collect();
        let is_chinese = clauses.iter().any(|clause| clause.split('`').step_by(2).any(|prose| prose.contains(is_cjk)));
        let (comma, stop) = if is_chinese { ("，", "。") } else { (", ", ". ") };
        let mut line = clauses.join(comma);
        let opening = &first.words.0[0];
        // A name such as npm keeps its small letter.
        if opening.kind == Kind::Word && opening.text.is_ascii() && is_ordinary(&opening.key) {
            line[..1].make_ascii_uppercase();
        }
        if !line.contains("/**") && !line.contains("**/") {
            line = line.replace("**", "");
        }
        // The dot of `git add .` ends the sentence too.
        text.extend([line.as_str(), if line.ends_with(" .") { " " } else { stop }]);
    }
    text.trim_end().to_owned()
}

type Checks = Vec<(Spec, bool, bool)>;

/// The checks of a text in which the grammar reads nothing else, and whether it knew what each word names.
fn checks_in(text: &str, surroundings: &dyn Surroundings) -> Option<(Checks, bool)> {
    let read = read(&Utterance::new(text), Setting::Instruction, surroundings);
    let knows_all = read.orders.iter().all(|order| !order.has_unknown_choice);
    let checks = read.orders.into_iter().map(|order| Some((order.check?.spec, order.asks_first, order.is_for_now)));
    let checks: Checks = checks.collect::<Option<_>>()?;
    (read.unread.is_empty() && !checks.is_empty()).then_some((checks, knows_all))
}

/// The places of the parts without which the grammar would read another check, in the longest run that it reads.
fn needed_for_checks(parts: &[Part], surroundings: &dyn Surroundings) -> Vec<usize> {
    let read =
        |places: &[usize]| checks_in(&joined(&places.iter().map(|&at| parts[at]).collect::<Vec<_>>()), surroundings);
    let longest = if parts.len() <= MAX_PARTS_IN_RUNS { parts.len() } else { 1 };
    let runs = (1..=longest).rev().flat_map(|length| (0..=parts.len() - length).map(move |at| at..at + length));
    let mut tries: Vec<Vec<usize>> = runs.map(Vec::from_iter).collect();
    // A parenthesis may stand in the middle of an order.
    let gaps = 1..longest.saturating_sub(1);
    tries.extend(gaps.map(|gap| (0..parts.len()).filter(|&at| at != gap).collect()));
    tries.sort_by_key(|places| std::cmp::Reverse(places.len()));
    for mut places in tries {
        let Some((checks, mut knows_all)) = read(&places) else { continue };
        for at in (0..places.len()).rev() {
            let fewer = [&places[..at], &places[at + 1..]].concat();
            if let Some((_, knows)) = read(&fewer).filter(|(same, _)| *same == checks) {
                (places, knows_all) = (fewer, knows);
            }
        }
        if knows_all {
            return places;
        }
    }
    Vec::new()
}
