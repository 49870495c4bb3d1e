//! Demands on what the agent writes for people: its language, its format and its length.

use twiceshy_core::rule::{Matcher, TextMatcher, Within};

use super::form::{Fit, Form};
use super::{Check, venue};
use crate::{Cue, Name, Words};

/// The specification allows any word as the type.
const CONVENTIONAL_SUBJECT: &str = r"^\w+(\([^)]+\))?!?: \S";

/// "Write comments in English". `venues` are those of the sentence's limits, and are taken if the form uses them.
pub(super) fn language(words: Words, venues: &mut Vec<&'static str>, is_lasting: bool) -> Option<Check> {
    let in_replies = Form::ReplyingIn.read(words, |fit| written_in(fit, &["replies"]));
    let in_named = || {
        Form::WrittenIn.read(words, |fit| {
            let named = fit.get("venue")?;
            // "Write the docs in Chinese" and "write commit message in English" are about the ones at hand.
            let is_at_hand = named.0.iter().any(|token| ["the", "message"].contains(&token.key.as_ref()));
            let venues: Vec<&str> = named.items().map(|item| item.value(Cue::Venue)).collect::<Option<_>>()?;
            written_in(fit, &venues).filter(|_| is_lasting || !is_at_hand)
        })
    };
    in_replies.or_else(in_named).or_else(|| {
        let check =
            Form::WrittenIn.read(words, |fit| fit.get("venue").is_none().then(|| written_in(fit, venues))?)?;
        venues.clear();
        Some(check)
    })
}

fn written_in(fit: &Fit, venues: &[&str]) -> Option<Check> {
    let language = fit.get("language")?.value(Cue::HumanLanguage)?;
    // Code has names and strings, whose language no check can tell.
    if venues.contains(&"code") || fit.get("other").is_some_and(|other| !other.is(Cue::HumanLanguage)) {
        return None;
    }
    let other = if ["chinese", "japanese"].contains(&language) { "english" } else { "chinese" };
    let (right, wrong) = (Name::SampleProse.value_of(language)?, Name::SampleProse.value_of(other)?);
    let text = TextMatcher { written_in: Some(language.to_owned()), ..TextMatcher::default() };
    let matchers = venues.iter().map(|venue| venue::matcher(venue, &text)).collect();
    let first = venues.first()?;
    let check = Check::new(&format!("{first} in {language}"), matchers, venue::example(first, wrong));
    Some(check.passing(venue::example(first, right)))
}

/// "Use conventional commits". It takes `venues` if they are just the commits.
pub(super) fn conventional_commits(words: Words, venues: &mut Vec<&'static str>) -> Option<Check> {
    if !Form::ConventionalCommits.fits(words) {
        return None;
    }
    venues.retain(|venue| *venue != "commits");
    let must_match = Some(CONVENTIONAL_SUBJECT.to_owned());
    let matcher = Matcher::Commit(TextMatcher { must_match, within: Some(Within::Subject), ..TextMatcher::default() });
    let check = Check::new("conventional commits", vec![matcher], venue::example("commits", "Round the total"));
    Some(check.passing(venue::example("commits", "fix(cart): round the total")))
}

/// `thing` is a value of `Cue::Measured`, and `unit` one of `Cue::Unit`.
pub(super) fn length(thing: &str, limit: usize, unit: &str) -> Option<Check> {
    let (text, too_long) = match unit {
        "characters" => (TextMatcher { max_chars: Some(limit), ..TextMatcher::default() }, "x".repeat(limit + 1)),
        "words" => {
            (TextMatcher { max_words: Some(limit), ..TextMatcher::default() }, vec!["word"; limit + 1].join(" "))
        }
        _ => return None,
    };
    let (name, venue, matcher) = match thing {
        "subject" => {
            ("commit subjects", "commits", Matcher::Commit(TextMatcher { within: Some(Within::Subject), ..text }))
        }
        "pr-titles" | "replies" => (thing, thing, venue::matcher(thing, &text)),
        _ => return None,
    };
    let check = Check::new(&format!("{name} over {limit} {unit}"), vec![matcher], venue::example(venue, &too_long));
    Some(check.passing(venue::example(venue, "Done")))
}
