//! Tells the lesson in a text from what was said beside it.
//!
//! No list could hold every aside. So a part of the text is lesson only if it is accounted for: the grammar needs it
//! for a check, or it is an order in plain words.

use twiceshy_core::rule::Spec;
use twiceshy_core::text::is_cjk;

use super::{Setting, Surroundings, read};
use crate::{Cue, Kind, Name, Token, Utterance, Words, is_ordinary, is_path};

/// With more parts than this, the grammar is asked about each alone, since the runs of parts grow with its square.
const MAX_PARTS_IN_RUNS: usize = 10;
const ORDER_OPENINGS: [Cue; 11] = [
    Cue::AdviceOpening,
    Cue::Never,
    Cue::Dont,
    Cue::DontUse,
    Cue::AskBefore,
    Cue::Use,
    Cue::Prefer,
    Cue::Habit,
    Cue::Must,
    Cue::Contrast,
    Cue::Imperative,
];
/// What Chinese orders are built of, besides their openings. English has its list of ordinary words.
const PLAIN_CUES: [Cue; 14] = [
    Cue::AdviceLead,
    Cue::Lasting,
    Cue::Verb,
    Cue::Glue,
    Cue::Tail,
    Cue::Task,
    Cue::Moment,
    Cue::BeforeAfter,
    Cue::Files,
    Cue::Folder,
    Cue::Venue,
    Cue::HumanLanguage,
    Cue::Instead,
    Cue::InAfter,
];

/// A text, sorted into its lesson and the rest.
#[derive(Debug, Default, PartialEq)]
pub struct Sifted {
    /// Empty if no part is accounted for.
    pub lesson: String,
    pub left_out: Vec<String>,
    /// Something that was left out may have been a part of the lesson, or a limit on it.
    pub may_lack_something: bool,
    /// All that was left out is a reason, an opening word, or about a person.
    pub lacks_only_remarks: bool,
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
    let mut sifted = Sifted { has_check: !needed.is_empty(), lacks_only_remarks: true, ..Sifted::default() };
    // `torn` is the last sentence that has lost something. What follows in it may make no sense alone.
    let (mut kept, mut has_order, mut torn, mut is_ragged) = (Vec::new(), sifted.has_check, None, false);
    for (at, part) in parts.iter().enumerate() {
        let said = part.words.skip(Cue::Filler);
        let is_opening = said.is_empty() || part.words.is(Cue::ObjectionWord);
        let is_directive = is_order(said) || is_condition(said);
        // Only the main order may be about a thing that nobody knows. In a further one that could be a person.
        let is_plain = || is_directive && !runs_on(said) && has_plain_words(said, !has_order, is_named);
        if needed.contains(&at) || !is_opening && is_plain() {
            kept.push(*part);
            has_order |= is_order(said);
            is_ragged |= torn == Some(part.number);
            continue;
        }
        sifted.left_out.push(part.text().to_owned());
        if !is_opening && !part.is_remark() {
            // After an order that the grammar reads, a statement is taken for a remark.
            let is_statement = needed.last().is_some_and(|&last| last < at) && said.len() > 2 && !is_directive;
            let may_direct = [Cue::Use, Cue::Insisting, Cue::Never, Cue::Dont].into_iter().any(|cue| said.has(cue));
            sifted.may_lack_something |= !is_statement || part.may_limit() || may_direct;
            (sifted.lacks_only_remarks, torn) = (false, Some(part.number));
        }
    }
    if !has_order || is_ragged && !sifted.has_check {
        return Sifted { left_out: vec![text.to_owned()], may_lack_something: true, ..Sifted::default() };
    }
    // The utterance skips what looks pasted, so the text is rebuilt from its parts unless they are all of it.
    let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).count();
    let rebuilt = joined(&kept);
    let is_whole = sifted.left_out.is_empty() && letters(&rebuilt) == letters(text);
    if parts.iter().map(|part| letters(part.text())).sum::<usize>() < letters(text) {
        (sifted.may_lack_something, sifted.lacks_only_remarks) = (true, false);
    }
    Sifted { lesson: if is_whole { text.to_owned() } else { rebuilt }, ..sifted }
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

/// Whether a text has only everyday words and names, and nothing about a person.
pub fn is_in_plain_words(text: &str, is_named: &dyn Fn(&str) -> bool) -> bool {
    let utterance = Utterance::new(text);
    !utterance.sentences.is_empty() && utterance.clauses().all(|clause| has_plain_words(clause, true, is_named))
}

/// Whether a word is the name of a well-known program, package, folder or the like.
pub fn is_well_known(word: &str) -> bool {
    let lists = [
        Name::Program,
        Name::WordlikeProgram,
        Name::Subcommand,
        Name::GitAct,
        Name::Package,
        Name::Folder,
        Name::CommonFolder,
        Name::Branch,
        Name::Extension,
    ];
    lists.iter().any(|list| list.has(word))
}

fn parts_of<'t>(utterance: &'t Utterance<'t>) -> Vec<Part<'t>> {
    let mut parts = Vec::new();
    for (number, sentence) in utterance.sentences.iter().enumerate() {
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

fn is_order(words: Words) -> bool {
    ORDER_OPENINGS.into_iter().any(|cue| words.starts_with(cue))
}

fn is_condition(words: Words) -> bool {
    [Cue::Condition, Cue::In, Cue::Before, Cue::ExceptIn].into_iter().any(|cue| words.starts_with(cue))
}

/// An order that runs on into a remark, with no comma between them, has a second subject.
fn runs_on(words: Words) -> bool {
    let takes_an_object =
        |before: Words| [Cue::Imperative, Cue::Verb, Cue::Glue].into_iter().any(|cue| before.ending_in(cue).is_some());
    (1..words.len().saturating_sub(1))
        .any(|at| words.from(at).starts_with(Cue::Remark) && !takes_an_object(words.up_to(at)))
}

fn has_plain_words(words: Words, allows_any_object: bool, is_named: &dyn Fn(&str) -> bool) -> bool {
    let mut at = 0;
    while let Some(token) = words.0.get(at) {
        let rest = words.from(at);
        let phrase =
            || ORDER_OPENINGS.iter().chain(&PLAIN_CUES).filter_map(|&cue| rest.after(cue)).map(Words::len).min();
        if let Some(left) = phrase().filter(|_| token.is_han() || at == 0) {
            at = words.len() - left;
        } else if is_plain(token, at == 0, is_named) || allows_any_object && is_object(words, at) {
            at += 1;
        } else {
            return false;
        }
    }
    !is_about_a_person(words)
}

fn is_about_a_person(words: Words) -> bool {
    Words(&words.without(&[Cue::NotPersonal])).has(Cue::Personal)
}

fn is_plain(token: &Token, opens: bool, is_named: &dyn Fn(&str) -> bool) -> bool {
    let is_like_a_name =
        !opens && token.text.starts_with(char::is_uppercase) && token.text.contains(char::is_lowercase);
    let is_everyday = |word: &str| is_ordinary(word) || is_well_known(word) || word.chars().all(|c| c.is_ascii_digit());
    match token.kind {
        Kind::Code => true,
        Kind::Han | Kind::Quoted | Kind::Pause => is_named(token.text),
        Kind::Word if is_named(token.text) || is_path(token.text) || token.text.starts_with('-') => true,
        Kind::Word if is_like_a_name => {
            is_well_known(&token.key) && !is_ordinary(&token.key)
                || Words(std::slice::from_ref(token)).is(Cue::HumanLanguage)
        }
        Kind::Word => token.key.split(['-', '/']).all(is_everyday),
    }
}

/// Whether an unknown word is what the order is about, as in "store amounts in cents". One that only colours another
/// word, or is tacked on, could be an oath.
fn is_object(words: Words, at: usize) -> bool {
    let (before, token, after) = (words.up_to(at), &words.0[at], words.from(at + 1));
    let is_in_one_case =
        [u8::is_ascii_lowercase, u8::is_ascii_uppercase].iter().any(|is| token.text.as_bytes().iter().all(is));
    let is_led_in = [Cue::Imperative, Cue::Article, Cue::Link].into_iter().any(|cue| before.ending_in(cue).is_some());
    let is_head = after.is_empty() || after.starts_with(Cue::Link) || after.starts_with(Cue::Article);
    token.kind == Kind::Word && is_in_one_case && is_led_in && is_head
}
