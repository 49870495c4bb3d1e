//! Ids that people can read and type.

use twiceshy_core::rule::{Action, Rule};
use twiceshy_core::text::{clip, digest, is_cjk};
use twiceshy_language::{Cue, Kind, Token, Utterance, Words};
use twiceshy_store::{MASK, redact};

const MAX_WORDS: usize = 6;
const MAX_BYTES: usize = 48;
/// A lesson's id has this many of its words.
const LESSON_WORDS: usize = 5;
const LESSON_CHARACTERS: usize = 12;

/// A rule with no check, named after its text. Neither has a secret in it.
pub fn advice(text: &str) -> Rule {
    let text = redact(text);
    Rule { id: from_lesson(&text.replace(MASK, "")), action: Action::Suggest, text, ..Rule::default() }
}

fn from_lesson(text: &str) -> String {
    let utterance = Utterance::opening(text);
    let tokens = utterance.sentences.iter().flat_map(|sentence| sentence.words().0);
    let is_telling =
        |token: &&Token| token.kind != Kind::Pause && !Words(std::slice::from_ref(token)).is(Cue::Nameless);
    let (mut name, mut weight) = (String::new(), 0);
    for token in tokens.filter(is_telling) {
        // Characters stay together, as their language writes them.
        let goes_on = token.is_han() && name.ends_with(is_cjk);
        name.extend([if goes_on { "" } else { " " }, &token.text.replace(['\'', '’'], "")]);
        weight += if token.is_han() { LESSON_WORDS } else { LESSON_CHARACTERS };
        if weight >= LESSON_WORDS * LESSON_CHARACTERS {
            break;
        }
    }
    // A quotation or a row of a table is not read as a sentence, but it has words too.
    let id = [slug(&name), slug(text)].into_iter().find(|id| !id.is_empty());
    id.unwrap_or_else(|| format!("note-{}", &digest(text)[..6]))
}

/// Letters and digits of any script, with hyphens between the words. A secret is left out.
pub fn slug(words: &str) -> String {
    let words = redact(words).replace(MASK, " ");
    let parts = words.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty());
    let joined = parts.take(MAX_WORDS).map(str::to_lowercase).collect::<Vec<_>>().join("-");
    let id = clip(&joined, MAX_BYTES).trim_end_matches('-');
    // A file of that name is not read as a rule.
    if id == "readme" { "readme-rule".into() } else { id.to_owned() }
}

/// The slug, unless it would lose some of the words and so might say something else.
pub fn whole_slug(words: &str) -> Option<String> {
    let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).count();
    Some(slug(words)).filter(|id| !id.is_empty() && letters(id) >= letters(words))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_lesson_names_its_rule_in_its_own_language() {
        for (lesson, id) in [
            ("Always write the test first, please.", "write-test-first"),
            ("Don't edit `src/a.ts` or the docs in a hurry", "dont-edit-src-a-ts-or"),
            ("Always use the API key Zk8qLw2Xv9Rt4Bn7Yc1M for staging.", "use-api-key-staging"),
            ("> 禁止直接返回错误", "禁止直接返回错误"),
            ("函数不要写太长。", "函数不要写太长"),
            ("装依赖用 pnpm，别用 npm", "装依赖用-pnpm-别用-npm"),
        ] {
            assert_eq!(super::advice(lesson).id, id);
        }
    }
}
