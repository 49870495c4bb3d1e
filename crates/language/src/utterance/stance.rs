//! Whether a message is for a thing that it names, or against it.

use super::Utterance;
use crate::{Cue, Kind, Sentence, Words, is_ordinary, token};

const AGAINST: [Cue; 7] =
    [Cue::NotARequest, Cue::Prohibition, Cue::Never, Cue::Dont, Cue::No, Cue::Contrast, Cue::Swap];

impl Words<'_> {
    pub fn speaks_against_something(self) -> bool {
        AGAINST.into_iter().any(|cue| self.has(cue))
    }
}

impl Utterance<'_> {
    /// Whether every sentence that names the thing is a positive order, such as "Always use pnpm".
    pub fn is_only_for(&self, name: &str) -> bool {
        let is_for = |sentence: &Sentence| {
            let words = sentence.words().skip(Cue::Filler);
            let is_order =
                words.starts_with(Cue::Lasting) || words.starts_with(Cue::Use) || words.starts_with(Cue::Prefer);
            is_order && !sentence.is_question() && !words.speaks_against_something()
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

    /// Whether a clause that names the thing has a negative word, such as "no" or "instead of".
    pub fn speaks_against(&self, name: &str) -> bool {
        self.clauses().any(|clause| clause.mentions(name) && clause.speaks_against_something())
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

#[cfg(test)]
mod tests {
    use super::*;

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
}
