//! Tells whether words that the grammar has no check for are one order and nothing more.
//!
//! It goes by closed classes of words, such as conjunctions and pronouns, and by the length of what is between them.

use crate::{Cue, Kind, Name, Token, Words, is_ordinary, is_path};

const MAX_SUBJECT_TOKENS: usize = 4;
const MAX_PHRASES: usize = 3;
/// Four words, or six characters.
const MAX_PHRASE_WEIGHT: usize = 12;
/// One word, or two characters.
const MAX_ITEM_WEIGHT: usize = 4;
/// What stands before an order's verb.
const LEADS: [Cue; 8] =
    [Cue::AdviceOpening, Cue::AdviceLead, Cue::Lasting, Cue::Never, Cue::Dont, Cue::DontUse, Cue::No, Cue::Must];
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

pub(super) fn is_order(words: Words) -> bool {
    ORDER_OPENINGS.into_iter().any(|cue| words.starts_with(cue))
}

pub(super) fn is_condition(words: Words) -> bool {
    [Cue::Condition, Cue::In, Cue::Before, Cue::ExceptIn].into_iter().any(|cue| words.starts_with(cue))
}

/// Whether the words are one order, with at most a condition. They may have words that no list knows, in short phrases.
pub(super) fn is_one_clause(words: Words, is_named: &dyn Fn(&str) -> bool) -> bool {
    // Chinese has no spaces, so one between two characters stands for a comma.
    let has_a_gap =
        words.0.windows(2).any(|pair| pair.iter().all(Token::is_han) && pair[0].span.end < pair[1].span.start);
    let tokens = words.trim(Cue::Tail).without(&[Cue::InProject, Cue::Compound]);
    let words = Words(&tokens);
    let (subject, said) = subject_and_order(words);
    let opened = |words| [Cue::Condition, Cue::Before].into_iter().find_map(|cue| Words::after(words, cue));
    let limited = (0..said.len()).find_map(|at| Some((said.up_to(at), opened(said.from(at))?)));
    let (main, limit) = limited.unwrap_or((said, Words::default()));
    let limit = limit.skip(Cue::Addressee);
    let has_two_verbs = subject.has(Cue::Auxiliary) || main.has(Cue::Auxiliary);
    // "Without telling the manager" says who is to know, and not how to work.
    let is_about_telling = limit.around(Cue::Addressing).is_some_and(|(_, whom)| !whom.is_empty());
    if has_a_gap
        || has_two_verbs
        || is_about_telling
        || words.has(Cue::Oath)
        || [subject, main, limit].into_iter().any(runs_on)
    {
        return false;
    }
    let is_short = || {
        let opens = subject.is_empty() && said.len() == words.len();
        let follows_a_ban = words.up_to(words.len() - said.len()).ending_in(Cue::DontUse).is_some();
        has_short_phrases(subject, true, is_named) && has_short_phrases(main, opens || follows_a_ban, is_named)
    };
    // An unknown word after "ask" may be anybody.
    let is_about_things = || !words.has(Cue::Addressing) && !is_about_a_person(words);
    has_plain_words(words, is_named) || is_about_things() && is_short() && has_plain_words(limit, is_named)
}

/// "Functions should be short" and "函数不要写太长" name a thing first. The order is without its opening words.
fn subject_and_order(words: Words) -> (Words, Words) {
    let is_opened_at = |at: &usize| {
        let rest = words.from(*at);
        let bans = rest.starts_with(Cue::Dont) || rest.starts_with(Cue::Never);
        rest.starts_with(Cue::Must) || bans && rest.0[0].is_han()
    };
    let start = (1..words.len().min(MAX_SUBJECT_TOKENS + 1)).find(is_opened_at);
    // A verb alone is a noun there, as in "回答要简洁".
    let is_a_thing = |subject: Words| subject.is(Cue::Imperative) || !is_order(words) && !subject.has(Cue::Imperative);
    let start = start.filter(|&at| is_a_thing(words.up_to(at))).unwrap_or(0);
    let after_lead =
        |words: &_| LEADS.iter().filter_map(|&cue| Words::after(*words, cue)).min_by_key(|rest| rest.len());
    (words.up_to(start), std::iter::successors(Some(words.from(start)), after_lead).last().unwrap_or(words))
}

/// Whether a second clause begins among the words, with no comma before it. They start at the first one's verb.
fn runs_on(words: Words) -> bool {
    let begins_a_clause = |at: usize| {
        let (rest, previous) = (words.from(at), &words.0[at - 1]);
        if [Cue::Never, Cue::Dont, Cue::AdviceOpening].into_iter().any(|cue| rest.starts_with(cue)) {
            return true;
        }
        if let Some(rejected) = rest.after(Cue::Contrast) {
            return rejected.starts_with(Cue::Imperative);
        }
        // After "and", one word is an item of a list. Two may be an order.
        if let Some(item) = rest.after(Cue::And).or(rest.after(Cue::Or)) {
            return weight(item.skip(Cue::Article).0) > MAX_ITEM_WEIGHT;
        }
        // An object that follows a noun has a verb of its own.
        let is_an_object = [Cue::Article, Cue::Pronoun, Cue::Remark].into_iter().any(|cue| rest.starts_with(cue));
        let after_verb = rest.after(Cue::Imperative).and_then(|object| object.0.first());
        let is_a_verb = after_verb.is_some_and(|next| next.kind == Kind::Word && !is_plain(next, false, &|_| false));
        at > 1 && !previous.is_han() && !links(previous) && (is_an_object || is_a_verb)
    };
    Words(&words.without(&[Cue::Contrast])).has(Cue::Joiner)
        || words.has(Cue::Pointing) && words.ending_in(Cue::Pronoun).is_none()
        || (1..words.len()).any(begins_a_clause)
}

/// Whether the words are a few phrases of a few words each, and none is written as a person's name is.
fn has_short_phrases(words: Words, opens: bool, is_named: &dyn Fn(&str) -> bool) -> bool {
    let is_a_word = |(at, token): (usize, &Token)| {
        let is_spelled = token.text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        let is_capitalised =
            token.text.starts_with(char::is_uppercase) && token.text.chars().skip(1).all(char::is_lowercase);
        let is_chosen =
            [Cue::Use, Cue::Prefer, Cue::In].into_iter().any(|cue| words.up_to(at).ending_in(cue).is_some());
        token.is_han()
            || is_plain(token, false, is_named)
            || is_spelled && (!is_capitalised || opens && at == 0 || is_chosen)
    };
    // "Avoid magic numbers reviewers complained" ends in a verb.
    let ends_in_a_verb = |phrase: &[Token]| phrase.len() > 2 && phrase[phrase.len() - 1].key.ends_with("ed");
    let objects = words.after(Cue::Imperative).unwrap_or(words);
    let phrases: Vec<&[Token]> = objects.0.split(links).filter(|phrase| !phrase.is_empty()).collect();
    words.0.iter().enumerate().all(is_a_word)
        && phrases.len() <= MAX_PHRASES
        && phrases.iter().all(|phrase| weight(phrase) <= MAX_PHRASE_WEIGHT && !ends_in_a_verb(phrase))
}

fn links(token: &Token) -> bool {
    let word = Words(std::slice::from_ref(token));
    word.is(Cue::Link) || word.is(Cue::Particle) || word.is(Cue::Article) || token.is_han() && word.is(Cue::Glue)
}

/// Three Chinese characters say about as much as two words.
fn weight(tokens: &[Token]) -> usize {
    tokens.iter().map(|token| if token.is_han() { 2 } else { 3 }).sum()
}

/// Whether each word is an everyday one, a known name, or the thing that the order is about.
pub(super) fn has_plain_words(words: Words, is_named: &dyn Fn(&str) -> bool) -> bool {
    let mut at = 0;
    while let Some(token) = words.0.get(at) {
        let rest = words.from(at);
        let phrase =
            || ORDER_OPENINGS.iter().chain(&PLAIN_CUES).filter_map(|&cue| rest.after(cue)).map(Words::len).min();
        if let Some(left) = phrase().filter(|_| token.is_han() || at == 0) {
            at = words.len() - left;
        } else if is_plain(token, at == 0, is_named) || is_object(words, at) {
            at += 1;
        } else {
            return false;
        }
    }
    !is_about_a_person(words)
}

pub(super) fn is_about_a_person(words: Words) -> bool {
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
