//! What an entry stops that the user did not forbid.

use twiceshy_core::rule::{Example, Matcher};
use twiceshy_judge::examples::runs_of;
use twiceshy_judge::matchers::is_obligation;
use twiceshy_judge::programs::family;
use twiceshy_language::are_rivals;

use super::case::Case;
use super::entry::{Catch, Entry, without_past};
use super::everyday;
use super::near_miss::NearMiss;

/// A part of a name that is shorter than this says little.
const LEAST_PART_BYTES: usize = 3;

/// The first excess, as the end of a sentence for the drafter.
pub(super) fn find(case: &Case, entry: &Entry) -> Option<String> {
    if is_obligation(&entry.matcher) {
        return None;
    }
    if let Some(reason) = lacks_backing(case, entry) {
        return Some(reason);
    }
    let everyday: Vec<Catch> = everyday::work().iter().filter_map(|example| entry.catch(example)).collect();
    if !everyday.is_empty()
        && let Some(reason) = stops_part_of_a_quotation(case, entry)
    {
        return Some(reason);
    }
    if let Some(reason) = stops_part_of_a_name(case, entry) {
        return Some(reason);
    }
    if is_banned_outright(case, entry) {
        return None;
    }
    stops_everyday_work(case, entry, &everyday)
        .or_else(|| stops_a_near_miss(case, entry))
        .or_else(|| stops_tolerated_work(case, entry))
}

/// Whether the user's words ban all that the entry does. A pattern can match much more than the word that names it.
fn is_banned_outright(case: &Case, entry: &Entry) -> bool {
    !entry.is_a_pattern()
        && case.is_named_alone(entry)
        && !(case.mistake.is_some() && entry.drops_a_condition(case.evidence.words, case.spec))
}

fn is_forbidden(case: &Case, entry: &Entry, catch: &Catch) -> bool {
    entry.is_a_pattern() && case.evidence.words.mentions(&entry.signature(catch)) || case.is_like_a_target(entry, catch)
}

/// The entry stops no target, and bans what the user asks for, or a program or package that only the drafter names.
fn lacks_backing(case: &Case, entry: &Entry) -> Option<String> {
    let words = case.evidence.words;
    if case.targets().any(|example| entry.stops(example)) {
        return None;
    }
    let (name, is_related) = match &entry.matcher {
        _ if entry.is_a_convention() => return None,
        Matcher::Command(own) => {
            if let Some(wanted) = entry.head_words().first().filter(|word| words.is_only_for(word)) {
                return Some(format!("bans `{wanted}`, which the user seems to ask for"));
            }
            let program = family(&own.program);
            let mut runs = case.targets().flat_map(runs_of);
            (&own.program, runs.any(|run| family(&run.program) == program || are_rivals(&run.program, program)))
        }
        Matcher::Dependency(own) => (&own.name, own.name.split(['-', '.', '/', '_']).any(|part| words.mentions(part))),
        _ => return None,
    };
    let is_invented = case.mistake.is_some() && !is_related && !entry.is_named_in(words) && !words.mentions(name);
    is_invented.then(|| format!("bans `{name}`, which neither the user nor an example names"))
}

/// The user quoted a phrase, and the entry stops one of its words alone.
fn stops_part_of_a_quotation(case: &Case, entry: &Entry) -> Option<String> {
    let mut phrases = case.evidence.words.quotations().filter(|phrase| phrase.contains(' '));
    phrases.find_map(|phrase| {
        let word = phrase.split(' ').find(|word| entry.stops_text(word, case.mistake))?;
        Some(format!("stops \"{word}\" alone, but the user spoke of \"{phrase}\""))
    })
}

/// The user named `context.TODO` in the mistake, and the entry stops `context.Other` too.
fn stops_part_of_a_name(case: &Case, entry: &Entry) -> Option<String> {
    let content = case.mistake_for(entry)?.example.content.as_deref()?;
    let is_a_name = |word: &&str| word.contains(['.', '=', '@']) && !word.contains('/') && content.contains(*word);
    let stops = |text: &str| entry.stops_text(text, case.mistake);
    // An example without the part shows that the drafter meant it to vary.
    let is_in_every_example = |part: &&str| {
        let mut stopped = case.spec.examples.stop.iter().filter(|example| entry.stops(example));
        stopped.all(|example| example.content.as_deref().is_some_and(|content| content.contains(*part)))
    };
    case.evidence.words.spellings().filter(is_a_name).filter(|name| stops(name)).find_map(|name| {
        let parts = name.split(|c: char| !c.is_alphanumeric() && c != '_');
        let parts = parts.filter(|part| part.len() >= LEAST_PART_BYTES && !part.contains(char::is_numeric));
        let mut others = parts.filter(is_in_every_example).map(|part| name.replacen(part, "Other", 1));
        let other = others.find(|other| stops(other))?;
        Some(format!("also stops `{other}`, but the user spoke of `{name}`"))
    })
}

/// `caught` is the everyday work that the entry stops.
fn stops_everyday_work(case: &Case, entry: &Entry, caught: &[Catch]) -> Option<String> {
    let is_excused = |catch: &Catch| {
        if catch.example.command.is_none() || is_a_named_convention(case, entry) {
            return is_forbidden(case, entry, catch);
        }
        // An example is only the drafter's word, which is not enough to ban an everyday command.
        // A `tool` entry has no name for the command that it catches, so there the command's own name counts.
        case.is_like_the_mistake(entry, catch)
            || matches!(entry.matcher, Matcher::Tool(_)) && catch.is_named_in(case.evidence.words)
    };
    let is_beyond_excuse = caught.len() > everyday::work().len() / 10;
    let catch = match caught.iter().find(|catch| !is_excused(catch)) {
        Some(catch) => catch,
        None if is_beyond_excuse => caught.first()?,
        None => return None,
    };
    Some(format!("stops everyday work, such as `{}`", catch.in_brief()))
}

/// A convention for a command needs the user to have named that command, as one for a message or a package does not.
fn is_a_named_convention(case: &Case, entry: &Entry) -> bool {
    let names_a_target = || {
        let mut caught = case.targets().filter_map(|example| entry.catch(example));
        caught.any(|catch| catch.is_named_in(case.evidence.words))
    };
    entry.is_a_convention() && (!matches!(entry.matcher, Matcher::Command(_)) || names_a_target())
}

/// The user named a detail of the mistake, and the entry also stops the same action without it.
fn stops_a_near_miss(case: &Case, entry: &Entry) -> Option<String> {
    let differs_from_the_mistake =
        |example: &&Example| case.mistake.is_none_or(|mistake| without_past(mistake).summary() != example.summary());
    // It is meant if the user names the entry, and the drafter gave an example that lacks the detail.
    let is_meant = |near: &NearMiss| {
        let lacks_detail = |example: &Example| !near.names().any(|name| example.summary().contains(name.as_str()));
        let mut others = case.spec.examples.stop.iter().filter(differs_from_the_mistake);
        others.any(|example| entry.stops(example) && lacks_detail(example)) && entry.is_named_in(case.evidence.words)
    };
    let near = case.named_details(entry).into_iter().find(|near| !is_meant(near))?;
    Some(format!("also stops `{}`, but the user spoke of `{}`", near.example.summary(), near.detail))
}

fn stops_tolerated_work(case: &Case, entry: &Entry) -> Option<String> {
    let mut earlier = case.evidence.earlier.iter().filter_map(|example| entry.catch(example));
    let tolerated = earlier.find(|catch| !is_forbidden(case, entry, catch))?;
    Some(format!("also stops `{}`, which the user let pass earlier", tolerated.in_brief()))
}
