//! Whether a fact takes the place of an earlier one, or is one more thing about the same subject.

use twiceshy_core::fact::{Fact, plain_key};
use twiceshy_core::text::listed;

use super::grammar::subject_of;

const FILLERS: &str = "now also always only actually currently been will be hosted located";
const SIGNS_OF_CHANGE: [&str; 6] = [" now ", " instead", " no longer ", " switched ", "现在", "改"];

/// What a sentence says of its subject.
#[derive(PartialEq)]
enum Slot {
    Identity,
    Place {
        is_address: bool,
    },
    /// Something that it has one of, such as a port or a start.
    Single(String),
    /// Something that it can have several of, by the verb.
    Several(String),
}

/// The test for each earlier fact.
pub(super) fn replaces(new: &Fact) -> impl Fn(&Fact) -> bool {
    let (key, slot) = (plain_key(&new.key), new.is_key_guessed.then(|| slot_of(&new.text)).flatten());
    let changes = SIGNS_OF_CHANGE.iter().any(|sign| new.text.contains(sign));
    move |old| match slot.as_ref().and_then(|own| Some((own, slot_of(&old.text)?))) {
        Some((own, other)) => *own == other && (changes || !matches!(own.1, Slot::Several(_))),
        None => key == plain_key(&old.key),
    }
}

/// With the subject, as a key.
fn slot_of(text: &str) -> Option<(String, Slot)> {
    let subject = subject_of(text)?;
    let rest = text.split_once(subject)?.1.trim();
    let subject = plain_key(subject);
    let value = rest.split([',', '，']).next().unwrap_or_default();
    let is_address = value.contains('/') || value.trim_end_matches('.').contains('.');
    if !rest.starts_with(|c: char| c.is_ascii()) {
        let rest = rest.trim_start_matches("现在");
        let slot = match rest.chars().next()? {
            '是' if !rest.trim_matches(['是', '了', '。']).is_ascii() => Slot::Several("is".into()),
            '是' | '叫' | '改' => Slot::Identity,
            '用' | '使' => Slot::Several("use".into()),
            _ => Slot::Place { is_address },
        };
        return Some((subject, slot));
    }
    let words = value.split_whitespace().map(|word| word.trim_end_matches(['.', '!']));
    let words: Vec<&str> = words.filter(|word| !listed(FILLERS, word)).collect();
    let is_preposition = |word: &str| listed("at in on to under", word);
    let slot = match words.as_slice() {
        // "Runs on port 8080" and "runs on Node 22" are both so.
        [_, preposition, label, number, ..]
            if is_preposition(preposition)
                && number.starts_with(|c: char| c.is_ascii_digit())
                && !is_timed(words[0]) =>
        {
            Slot::Single((*label).into())
        }
        ["is" | "are" | "has" | "was", "moved", ..] | ["lives" | "live" | "moved" | "moves", ..] => {
            Slot::Place { is_address }
        }
        ["is" | "are", next, ..] if is_preposition(next) => Slot::Place { is_address },
        [_, "called" | "named" | "renamed", ..] => Slot::Identity,
        ["is" | "are", done, ..] if done.ends_with("ed") && done.len() > 4 => Slot::Single((*done).into()),
        // One word, a name or a date. Anything longer describes it.
        ["is", _] => Slot::Identity,
        ["is", name @ ..] if name.iter().all(|word| !word.starts_with(char::is_lowercase)) => Slot::Identity,
        [verb, ..] if listed("is are use uses has have owns was were", verb) => Slot::Several((*verb).into()),
        [verb, ..] => Slot::Single((*verb).into()),
        [] => return None,
    };
    Some((subject, slot))
}

/// After these, "on March 3" is a date.
fn is_timed(verb: &str) -> bool {
    listed("is starts begins ends ships expires", verb)
}

#[cfg(test)]
mod tests {
    use crate::facts::Draft;

    #[test]
    fn only_a_new_value_of_the_same_thing_replaces() {
        let fact = |text: &str| Draft { fact: text.into(), ..Draft::default() }.said_at(0);
        for (old, new, replaces) in [
            ("The staging database is called orion.", "Our staging database is now vega.", true),
            ("The staging database is called orion.", "The staging database is in eu-west-1.", false),
            ("The runbook is at https://a.example.com", "The runbook has moved to https://b.example.com", true),
            ("The API runs on port 8080.", "The API now listens on port 9090.", true),
            ("The API runs on port 8080.", "The API runs on Node 22.", false),
            ("The freeze starts on March 3.", "The freeze starts on April 9.", true),
            ("Alice owns billing.", "Alice owns search.", false),
            ("The API uses Postgres.", "The API now uses MySQL.", true),
            ("Tests are in tests/", "Tests are slow on CI", false),
            ("Dana is the release manager.", "Dana is the security contact.", false),
            ("The team lead is Ana Ruiz.", "The team lead is Bo Chen.", true),
            ("The users table is huge.", "The users table is partitioned.", false),
            ("Prod is at prod.example.com.", "Prod is at capacity.", false),
            ("I'm a backend engineer.", "I'm a beginner in Rust.", false),
            ("网关是用 Go 写的。", "网关是平台组维护的。", false),
            ("My name is Sam.", "Call me Sammy.", true),
            ("测试环境的数据库叫 orion", "测试环境的数据库改成 vega 了", true),
            ("测试环境的数据库叫 orion", "测试环境的数据库现在是 vega", true),
            ("测试环境的数据库叫 orion", "测试环境的数据库部署在北京", false),
        ] {
            assert_eq!(super::replaces(&fact(new))(&fact(old)), replaces, "{old} {new}");
        }
    }
}
