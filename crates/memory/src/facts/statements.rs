//! Finds the sentences that state a fact, so that forgetting it also takes it out of the stored conversations.

use std::collections::HashSet;

use twiceshy_core::fact::Fact;
use twiceshy_core::terms::terms;
use twiceshy_core::text::is_cjk;
use twiceshy_store::scrub::{FORGOTTEN, Scrub};

use crate::words::Lexicon;

/// A short fact is stated only by a sentence with all of its terms.
const ALL_TERMS_UP_TO: usize = 3;

pub struct Statements {
    sentences: Vec<Stated>,
}

struct Stated {
    /// In lower case, and without its punctuation at the end.
    phrase: String,
    terms: HashSet<String>,
}

impl Statements {
    pub fn of<'f>(facts: impl IntoIterator<Item = &'f Fact>) -> Self {
        let lexicon = Lexicon::new();
        let mut all = Vec::new();
        for sentence in facts.into_iter().flat_map(|fact| sentences(&fact.text)) {
            let phrase = sentence.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
            let terms: HashSet<String> = lexicon.content_terms(sentence).into_iter().collect();
            // "Yes." or "Done." in a longer fact states nothing by itself.
            if !terms.is_empty() && has_several_words(&phrase) {
                all.push(Stated { phrase, terms });
            }
        }
        Self { sentences: all }
    }

    /// A stem begins its word, so this quick look rules out nearly every text.
    fn may_be_in(&self, text: &str) -> bool {
        let lower = text.to_lowercase();
        self.sentences.iter().any(|own| own.is_covered(|term| lower.contains(term)))
    }

    fn is_stated_by(&self, sentence: &str) -> bool {
        let (lower, said) = (sentence.to_lowercase(), terms(sentence));
        let states = |own: &Stated| {
            own.is_covered(|term| said.iter().any(|other| other == term))
                && (own.terms.len() > 1 || lower.contains(&own.phrase))
        };
        // A path or a name can have the same words.
        has_several_words(sentence) && self.sentences.iter().any(states)
    }
}

impl Stated {
    /// A model words a fact a little otherwise than the user did, so of a longer one three terms in four are enough.
    fn is_covered(&self, has: impl Fn(&str) -> bool) -> bool {
        let (found, all) = (self.terms.iter().filter(|term| has(term)).count(), self.terms.len());
        found == all || all > ALL_TERMS_UP_TO && 4 * found >= 3 * all
    }
}

impl Scrub for Statements {
    fn text(&self, text: &str) -> String {
        if !self.may_be_in(text) {
            return text.to_owned();
        }
        // A tool's input is JSON within JSON, and has to stay so.
        if text.starts_with('{') && serde_json::from_str::<serde_json::Map<_, _>>(text).is_ok() {
            return self.json_or_text(text);
        }
        let erased = |sentence: &str| {
            if self.is_stated_by(sentence) { sentence.replacen(sentence.trim(), FORGOTTEN, 1) } else { sentence.into() }
        };
        sentences(text).map(erased).collect()
    }

    fn record(&self, line: &str) -> String {
        if self.may_be_in(line) { self.json_or_text(line) } else { line.to_owned() }
    }
}

fn has_several_words(text: &str) -> bool {
    text.trim().contains(|c: char| c.is_whitespace() || is_cjk(c))
}

/// The pieces together are the whole text. A full stop inside a word, as in an address, ends no sentence.
fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let mut previous = ' ';
    text.split_inclusive(move |c: char| {
        let is_end = "\n。！？".contains(c) || c.is_whitespace() && ".!?".contains(previous);
        previous = c;
        is_end
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scratch::fact;

    #[test]
    fn only_the_sentences_that_state_the_fact_go() {
        let staging = "The staging database is called orion.";
        for (stated, said, left) in [
            (staging, "Hi. Remember that our staging database is called Orion! Go on.", "Hi. [forgotten] Go on."),
            (staging, "OK\nthe staging database is orion\n", "OK\n[forgotten]\n"),
            (staging, r#"{"fact":"The staging database is called orion."}"#, r#"{"fact":"[forgotten]"}"#),
            (staging, "Our staging database is unreachable.", "Our staging database is unreachable."),
            (staging, "db/staging/database/orion.sql", "db/staging/database/orion.sql"),
            ("I am Ximena.", "FYI I am Ximena. Ximena-2 is a host.", "[forgotten] Ximena-2 is a host."),
            ("测试库叫猎户座。", "记住：测试库叫猎户座。继续吧。", "[forgotten]继续吧。"),
        ] {
            assert_eq!(Statements::of([&fact("key", stated, 1)]).text(said), left);
        }
    }
}
