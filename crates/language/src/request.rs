//! Whether the user's prompt plainly asks for the thing that a rule would stop.

use std::ops::Range;

use twiceshy_core::text::clip;
use twiceshy_core::verdict::{Finding, Site};

use crate::token::Sentence;
use crate::{Cue, Utterance, Words};

const MAX_BYTES: usize = 4000;
/// A program that is named later in a request than this is only mentioned: "run the script that wraps npm".
const MAX_WORDS_BEFORE: usize = 3;

pub fn asks_for(prompt: &str, finding: &Finding) -> bool {
    // `/commit-push` is a request in other words.
    let prompt = match prompt.strip_prefix('/').map(|command| command.split_once(' ').unwrap_or((command, ""))) {
        Some((name, arguments)) => format!("{}. {}", name.replace(['-', ':'], " and "), clip(arguments, MAX_BYTES)),
        None => clip(prompt, MAX_BYTES).to_owned(),
    };
    Utterance::new(&prompt).sentences.iter().flat_map(requests).any(|request| is_about(request, finding))
}

/// The parts of a sentence that ask for something now.
fn requests<'t>(sentence: &'t Sentence) -> Vec<Words<'t>> {
    let clauses = || sentence.words().clauses().map(|clause| clause.skip(Cue::Filler));
    let is_question = sentence.is_question() && !clauses().any(|clause| clause.starts_with(Cue::Polite));
    // "You can push only after I approve" sets terms.
    let sets_terms = |clause: Words| {
        let allows = clause.after(Cue::RequestLead).is_some() && clause.starts_with(Cue::Addressee);
        clause.has(Cue::Condition) && (allows || clause.has(Cue::Only))
    };
    if is_question || clauses().any(sets_terms) || clauses().any(|clause| clause.starts_with(Cue::Unsettled)) {
        return Vec::new();
    }
    let (mut requests, mut is_refused) = (Vec::new(), false);
    for clause in clauses().filter(|clause| !clause.is(Cue::ObjectionWord)) {
        // A refusal reaches over a list: "don't stage, commit or push".
        is_refused &= clause.len() <= 3 && !clause.starts_with(Cue::Doing) && !clause.starts_with(Cue::RequestLead);
        for part in clause.split(Cue::But) {
            for request in part.around(Cue::LeftOut).map_or(part, |(wanted, _)| wanted).split(Cue::Then) {
                is_refused |= request.has(Cue::NotARequest);
                if !is_refused {
                    requests.push(request.skip(Cue::RequestLead));
                }
            }
        }
    }
    requests
}

/// A finding can be named in several ways, and each way is a list of words that must all occur.
fn is_about(request: Words, finding: &Finding) -> bool {
    finding.names.iter().filter_map(|words| span_of(words, request, finding)).any(|span| wants(request, span, finding))
}

/// Whether the request wants the thing that it names at `span`, and does not just mention it.
fn wants(request: Words, span: Range<usize>, finding: &Finding) -> bool {
    let is_writing = request.starts_with(Cue::Writing);
    let is_read = matches!(finding.site, Site::Read(_));
    let has_its_verb = if is_read { request.starts_with(Cue::Looking) } else { !finding.is_run && is_writing };
    let is_told = request.starts_with(Cue::Doing) || has_its_verb;
    let follows_means = request.up_to(span.start).ending_in(Cue::Means).is_some();
    let is_means = is_writing && follows_means;
    let is_taken_out = request.starts_with(Cue::TakingOut) && finding.place.is_some() && !is_means;
    let is_named_in_passing = finding.is_run && span.start > MAX_WORDS_BEFORE && !follows_means;
    let opens_request = span.start == 0 && finding.path.is_none();
    let is_asked = opens_request || is_told && !is_named_in_passing || is_means;
    is_asked && !is_taken_out && !request.from(span.end).starts_with(Cue::Described)
}

/// The tokens from the first of `names` to the last, if the request has them all.
fn span_of(names: &[String], request: Words, finding: &Finding) -> Option<Range<usize>> {
    let places: Vec<_> = names.iter().map(|name| place_of(name, request, finding)).collect::<Option<_>>()?;
    Some(places.iter().map(|place| place.start).min()?..places.iter().map(|place| place.end).max()?)
}

/// The tokens of the request that stand for `name`.
fn place_of(name: &str, request: Words, finding: &Finding) -> Option<Range<usize>> {
    // "Add emoji" asks for whichever the agent picks.
    let is_emoji = name.starts_with(|c| matches!(c, '\u{2600}'..='\u{2BFF}' | '\u{1F000}'..='\u{1FAFF}'));
    let name = if is_emoji && !request.text().contains(name) { "emoji".to_owned() } else { name.to_lowercase() };
    let bare = name.trim_start_matches('-');
    let is_it = |word: &str| {
        let word = word.trim_start_matches(['-', '@']).trim_end_matches("()");
        let is_its_path = word.ends_with(&format!("/{name}"))
            || word == name.trim_end_matches('/')
            || name.ends_with('/') && word.ends_with(&name);
        word == bare || !finding.is_run && is_its_path
    };
    request.0.iter().enumerate().find_map(|(at, token)| {
        let alias = request.from(at).openings(Cue::Alias).find(|(_, alias)| *alias == bare).map(|(length, _)| length);
        let length = alias.or_else(|| token.text.to_lowercase().split(' ').any(is_it).then_some(1))?;
        Some(at..at + length)
    })
}

/// What a plain "yes" agrees to, given the agent's last words: "Shall I commit this?"
pub fn agreed_to(prompt: &str, reply: &str) -> Option<String> {
    if Utterance::opening(prompt).bare_answer() != Some(true) {
        return None;
    }
    let question = Utterance::new(reply).sentences.pop().filter(Sentence::is_question)?;
    let (_, offered) = question.words().around(Cue::Offer)?;
    let start = offered.0.first()?.span.start;
    Some(question.text[start..].trim_end_matches(['?', '？', '吗']).to_owned())
}

/// Whether the prompt asks for something more than once, as "Commit each step" does.
pub fn asks_repeatedly(prompt: &str) -> bool {
    Utterance::new(prompt).has(Cue::Repeatedly)
}
