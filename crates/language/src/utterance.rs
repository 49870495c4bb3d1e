//! A message as sentences, and what its cues say about it as a whole.

use twiceshy_core::text::{clip, is_cjk};

use crate::token::{self, Kind, Sentence};
use crate::{Cue, Words, cue, is_ordinary};

/// More than is stored of a prompt.
const MAX_BYTES: usize = 16 << 10;
/// A lesson comes early in a message. What follows this much prose is a brief.
const OPENING_BYTES: usize = 1200;
/// Or it comes last, after a paste.
const LAST_LINE_BYTES: usize = 300;
/// In a message with more prose than this, weak cues add up by chance.
const LONG_BYTES: usize = 500;

/// What each sign of a lesson weighs. A sign counts once, however many of its phrases occur.
const LESSON_SIGNS: &[(Cue, f32)] = &[
    (Cue::Guidance, 3.0),
    (Cue::Future, 3.0),
    (Cue::SaidBefore, 3.0),
    (Cue::Absolute, 3.0),
    (Cue::HouseStyle, 3.0),
    (Cue::Preference, 3.0),
    (Cue::Tongue, 3.0),
    (Cue::Consistency, 3.0),
    (Cue::Prohibition, 2.0),
    (Cue::Recommendation, 2.0),
    (Cue::Reproach, 2.0),
    (Cue::Swap, 1.5),
    (Cue::Reach, 1.5),
    (Cue::Norm, 1.0),
    (Cue::Emphasis, 0.5),
];

const AGAINST: [Cue; 7] =
    [Cue::NotARequest, Cue::Prohibition, Cue::Never, Cue::Dont, Cue::No, Cue::Contrast, Cue::Swap];

/// Fenced code, quoted lines and logs are left out: the person showed those, and did not say them.
#[derive(Debug)]
pub struct Utterance<'t> {
    pub sentences: Vec<Sentence<'t>>,
    /// The length of the whole message.
    pub(crate) bytes: usize,
}

impl Sentence<'_> {
    pub fn words(&self) -> Words<'_> {
        Words(&self.tokens)
    }

    pub fn is_question(&self) -> bool {
        let end = self.text.trim_end_matches(['!', '！', ')', '*', '。']);
        end.ends_with(['?', '？', '吗'])
    }

    /// A question that is no request and no reproach, and has no ban in front.
    pub fn only_asks(&self) -> bool {
        let words = self.words();
        let wants = [Cue::Polite, Cue::Reproach, Cue::Guidance, Cue::SaidBefore];
        // "Don't we use pnpm here?" expects a yes.
        let expects_a_yes = words.has(Cue::Dont) && (words.has(Cue::HouseStyle) || words.has(Cue::Recommendation));
        let opens_with_ban = || {
            let first = words.clauses().next().filter(|first| first.len() > 1 && first.len() < words.len());
            first.is_some_and(|first| [Cue::No, Cue::Never, Cue::Dont].into_iter().any(|cue| first.starts_with(cue)))
        };
        self.is_question() && !wants.into_iter().any(|cue| words.has(cue)) && !expects_a_yes && !opens_with_ban()
    }

    /// It ends in a colon, so what follows is content that it introduces.
    pub(crate) fn introduces(&self) -> bool {
        self.text.trim_end_matches('*').ends_with([':', '：'])
    }
}

impl<'t> Utterance<'t> {
    pub fn new(text: &'t str) -> Self {
        Self::read(text, MAX_BYTES)
    }

    /// Only the start and the last line of a long message, which is all that the hook has time for.
    pub fn opening(text: &'t str) -> Self {
        Self::read(text, OPENING_BYTES)
    }

    fn read(text: &'t str, mut room: usize) -> Self {
        let mut sentences = Vec::new();
        let mut is_fenced = false;
        let mut lines = clip(text, MAX_BYTES).lines().map(str::trim).peekable();
        while let Some(line) = lines.next() {
            is_fenced ^= line.matches("```").count() % 2 == 1;
            if lines.peek().is_none() {
                room = room.max(LAST_LINE_BYTES);
            }
            if room > 0 && !is_fenced && !is_shown(line) {
                sentences.extend(token::sentences(clip(line, room)));
                room = room.saturating_sub(line.len());
            }
        }
        Self { sentences, bytes: text.len() }
    }

    pub fn has(&self, cue: Cue) -> bool {
        self.sentences.iter().any(|sentence| sentence.words().has(cue))
    }

    pub fn clauses(&self) -> impl Iterator<Item = Words<'_>> {
        self.sentences.iter().flat_map(|sentence| sentence.words().clauses())
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.sentences.iter().any(|sentence| sentence.words().mentions(name))
    }

    /// How much its words look like a lesson.
    pub fn lesson_weight(&self) -> f32 {
        let weight: f32 = LESSON_SIGNS.iter().filter(|(cue, _)| self.has(*cue)).map(|(_, weight)| weight).sum();
        let is_long = self.sentences.iter().map(|sentence| sentence.text.len()).sum::<usize>() > LONG_BYTES;
        match () {
            () if weight <= 3.5 && self.is_courtesy() => 0.0,
            () if is_long => (weight - 0.5).max(0.0),
            () => weight,
        }
    }

    fn is_courtesy(&self) -> bool {
        self.clauses().next().is_some() && self.sentences[0].words().has(Cue::Courtesy)
    }

    pub fn objects(&self) -> bool {
        self.has(Cue::Objection) && !self.has(Cue::Courtesy)
    }

    pub fn praises(&self) -> bool {
        self.has(Cue::Praise) && !self.objects()
    }

    pub fn category(&self) -> &'static str {
        let found: Vec<&str> =
            self.sentences.iter().flat_map(|sentence| sentence.words().values(Cue::Category)).collect();
        if found.is_empty() {
            return "general";
        }
        static IN_ORDER: std::sync::LazyLock<Vec<&str>> = std::sync::LazyLock::new(|| cue::values(Cue::Category));
        IN_ORDER.iter().find(|category| found.contains(category)).unwrap_or(&"general")
    }

    /// It says "always", "never", "from now on" or the like, and not in a question.
    pub fn is_lasting(&self) -> bool {
        let telling = self.sentences.iter().filter(|sentence| !sentence.only_asks());
        telling.flat_map(|sentence| sentence.words().clauses()).any(is_lasting)
    }

    /// It is about the moment: "for now", "until tomorrow".
    pub fn is_temporary(&self) -> bool {
        (self.has(Cue::Temporary) || self.clauses().any(|clause| clause.starts_with(Cue::NotYet))) && !self.is_lasting()
    }

    /// Whether it wants anything to be done or left alone. A remark and a plain question do not.
    pub fn directs(&self) -> bool {
        let directs = |sentence: &Sentence| {
            let is_order = |clause: Words| {
                let clause = clause.skip(Cue::Filler);
                clause.starts_with(Cue::Imperative) || clause.starts_with(Cue::Verb)
            };
            let words = sentence.words();
            let cues = [Cue::Directive, Cue::Norm, Cue::Emphasis, Cue::Banned, Cue::ReadOnly];
            sentence.is_question()
                || cues.into_iter().any(|cue| words.has(cue))
                || LESSON_SIGNS.iter().any(|&(cue, weight)| weight > 1.0 && cue != Cue::Absolute && words.has(cue))
                || words.clauses().any(is_lasting)
                || words.clauses().any(is_order)
        };
        self.sentences.iter().filter(|sentence| !sentence.only_asks()).any(directs)
    }

    /// Whether it is in English or Chinese, so that a lack of cues means something.
    pub fn is_readable(&self) -> bool {
        let tokens = || self.sentences.iter().flat_map(|sentence| &sentence.tokens);
        let is_chinese = |text: &str| text.starts_with(|c| matches!(c, '\u{3400}'..='\u{9fff}' | '、'));
        if tokens().any(|token| token.is_han()) {
            return tokens().filter(|token| token.is_han()).all(|token| is_chinese(token.text));
        }
        let plain = tokens().filter(|token| token.kind == Kind::Word && token.key.chars().all(char::is_alphabetic));
        let (ordinary, all) = plain.fold((0, 0), |(ordinary, all), token| {
            (ordinary + usize::from(!token.phrases.is_empty() || is_ordinary(&token.key)), all + 1)
        });
        all < 3 || 2 * ordinary >= all
    }

    /// `true` for a yes and `false` for a no. Words with a "but", or with both, are neither.
    pub fn answer(&self) -> Option<bool> {
        let (answers, _) = self.answers();
        let first = *answers.first()?;
        let is_hedged = self.has(Cue::But) || self.sentences.iter().any(Sentence::is_question);
        (!is_hedged && answers.iter().all(|&answer| answer == first)).then_some(first)
    }

    /// The same, if the message says nothing else.
    pub fn bare_answer(&self) -> Option<bool> {
        self.answer().filter(|_| self.answers().1)
    }

    /// Each yes and no that opens a clause, and whether that is all.
    fn answers(&self) -> (Vec<bool>, bool) {
        let (mut answers, mut is_all) = (Vec::new(), true);
        for mut clause in self.clauses() {
            loop {
                clause = clause.skip(Cue::AnswerPadding);
                // Of "no" and "no problem" the longer counts.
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

    /// "accept proposal 3", as `(true, 3)`.
    pub fn ruling(&self) -> Option<(bool, i64)> {
        let [sentence] = self.sentences.as_slice() else { return None };
        let (ruling, rest) = sentence.words().skip(Cue::Filler).opening(Cue::Ruling)?;
        Some((ruling == "accept", rest.only()?.text.trim_start_matches('#').parse().ok()?))
    }

    /// It only puts off what the agent was about to do: "Not until after lunch."
    pub fn puts_off(&self) -> bool {
        let mut clauses = self.clauses().filter(|clause| !clause.is(Cue::ObjectionWord));
        let is_only_that = |clause: Words| {
            let rest = clause.skip(Cue::Filler).after(Cue::NotYet);
            rest.is_some_and(|rest| rest.trim(Cue::Tail).is_empty() || clause.has(Cue::Until))
        };
        clauses.next().is_some_and(is_only_that) && clauses.all(|clause| clause.is(Cue::Tail))
    }

    /// It only waves one call through: "That's fine this time."
    pub fn waves_through(&self) -> bool {
        let [sentence] = self.sentences.as_slice() else { return false };
        let words = sentence.words().skip(Cue::Filler);
        let is_fine = |rest: Words| rest.skip(Cue::Pronoun).is(Cue::Fine);
        words.ending_in(Cue::Temporary).is_some_and(is_fine) || words.after(Cue::Temporary).is_some_and(is_fine)
    }

    /// Whether each sentence that names the thing is an order with nothing against anything in it.
    pub fn is_only_for(&self, name: &str) -> bool {
        let is_for = |sentence: &Sentence| {
            let words = sentence.words().skip(Cue::Filler);
            let is_order =
                words.starts_with(Cue::Lasting) || words.starts_with(Cue::Use) || words.starts_with(Cue::Prefer);
            is_order && !sentence.is_question() && !AGAINST.into_iter().any(|cue| words.has(cue))
        };
        let mut naming = self.sentences.iter().filter(|sentence| sentence.words().mentions(name)).peekable();
        naming.peek().is_some() && naming.all(is_for)
    }

    /// Whether a clause says "don't" or "never", and then names the thing.
    pub fn forbids(&self, name: &str) -> bool {
        let forbids = |clause: Words| {
            let after = [Cue::Never, Cue::Dont].into_iter().find_map(|cue| clause.around(cue));
            after.is_some_and(|(_, after)| after.mentions(name))
        };
        self.clauses().any(forbids)
    }

    /// Whether a clause that names the thing has any word against something.
    pub fn speaks_against(&self, name: &str) -> bool {
        self.clauses().any(|clause| clause.mentions(name) && AGAINST.into_iter().any(|cue| clause.has(cue)))
    }

    /// Each word and each piece of code, as written.
    pub fn spellings(&self) -> impl Iterator<Item = &str> {
        self.sentences.iter().flat_map(|sentence| &sentence.tokens).map(|token| token.text)
    }

    /// What stands in quotation marks.
    pub fn quotations(&self) -> impl Iterator<Item = &str> {
        let tokens = self.sentences.iter().flat_map(|sentence| &sentence.tokens);
        tokens.filter(|token| token.kind == Kind::Quoted).map(|token| token.text)
    }

    /// What follows a plain "use": the commands and names that the user is for.
    pub fn endorsed(&self) -> Vec<String> {
        let in_clause = |clause: Words| {
            let (before, after) = clause.around(Cue::Use)?;
            let negations = [Cue::NotARequest, Cue::Qualifier, Cue::Reproach, Cue::Contrast];
            let is_order = before.0.iter().all(|token| token.is_han())
                || before.skip(Cue::Filler).skip(Cue::Lasting).is_empty()
                || clause.starts_with(Cue::Habit);
            if !is_order || negations.into_iter().any(|cue| before.has(cue)) {
                return None;
            }
            let after = after.around(Cue::Contrast).map_or(after, |(wanted, _)| wanted);
            let is_part = |token: &&token::Token| {
                token.kind == Kind::Code
                    || token.kind == Kind::Word && (!is_ordinary(token.text) || crate::Name::Subcommand.has(token.text))
            };
            let length = after.0.iter().take_while(is_part).count();
            (length > 0).then(|| after.up_to(length).text())
        };
        let statements = self.sentences.iter().filter(|sentence| !sentence.is_question());
        statements.flat_map(|sentence| sentence.words().clauses()).filter_map(in_clause).collect()
    }
}

/// "I'd never have guessed" and "never tried it" describe. An order's "always" or "never" opens it, or follows who must.
fn is_lasting(clause: Words) -> bool {
    let is_adverb = |at: usize| matches!(&*clause.0[at].key, "always" | "never");
    let orders = |at: usize| {
        let (before, after) = (clause.up_to(at).skip(Cue::Filler), clause.from(at + 1));
        let follows_who =
            before.0.last().is_none_or(|last| matches!(&*last.key, "you" | "we" | "and" | "to" | "please"))
                || before.ending_in(Cue::Obliging).is_some();
        let is_past = after.0.first().is_some_and(|next| next.key.ends_with("ed")) && before.is_empty();
        follows_who && !is_past || after.starts_with(Cue::Imperative) || after.starts_with(Cue::Verb)
    };
    (0..clause.len()).any(|at| match is_adverb(at) {
        true => orders(at),
        false => {
            let cues = [Cue::Lasting, Cue::Absolute, Cue::Habit, Cue::DontUse, Cue::Never];
            cues.into_iter().any(|cue| clause.from(at).starts_with(cue))
        }
    })
}

/// A quoted line, a line of a diff or a terminal, or one that is mostly symbols.
fn is_shown(line: &str) -> bool {
    if line.contains("```") || line.starts_with(['>', '+', '|', '$']) {
        return true;
    }
    let outside_code = clip(line, OPENING_BYTES).split('`').step_by(2).flat_map(str::bytes);
    let symbols = outside_code.filter(|byte| b"{}[]()=<>;|\\$#".contains(byte)).count();
    symbols > 4 && symbols * 8 > line.len().min(OPENING_BYTES) && !line.contains(is_cjk)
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

    #[test]
    fn only_what_follows_a_plain_use_is_endorsed() {
        for (text, endorsed) in [
            ("Use cargo nextest, it is faster", "cargo nextest"),
            ("我们这边跑测试一律用 cargo nextest，cargo test 太慢了", "cargo nextest"),
            ("use `uv run` instead of python", "uv run"),
            ("don't use npm", ""),
            ("别用 npm", ""),
            ("if you use npm it breaks", ""),
            ("why did you use npm?", ""),
        ] {
            assert_eq!(Utterance::new(text).endorsed().concat(), endorsed, "{text}");
        }
    }

    #[test]
    fn other_languages_are_known_to_be_unread() {
        let readable = |text| Utterance::new(text).is_readable();
        assert_eq!(["why is npm so slow today", "为什么 npm 这么慢"].map(readable), [true; 2]);
        assert_eq!(
            ["npm は使わないで", "nunca uses npm en este proyecto", "не используй npm здесь"].map(readable),
            [false; 3]
        );
    }
}
