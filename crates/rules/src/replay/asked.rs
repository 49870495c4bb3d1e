//! Whether the user may have asked for what a rule found. The hook has to be sure; a replay only has to doubt.

use std::path::Path;

use twiceshy_core::event::{Author, Op, Prompt};
use twiceshy_core::record::{Entry, Record};
use twiceshy_core::rule::{Action, Matcher};
use twiceshy_core::text::tail;
use twiceshy_core::verdict::{Finding, Site};
use twiceshy_judge::is_document;
use twiceshy_language::request::{asks_for, asks_repeatedly};

use super::case::Case;
use super::cues::{self, has_word, sentences};
use crate::requested::is_requested;

/// A prompt of at most this many characters may lean on what was said before: "go on", "yes, the second".
const MAX_ANSWER_CHARS: usize = 40;
/// An offer stands at the end of a reply.
const OFFER_BYTES: usize = 600;

pub(super) fn may_have_asked(case: &Case, finding: &Finding) -> bool {
    if finding.names.is_empty() {
        return false;
    }
    let records = case.then.records;
    let (earlier, turn) = records.split_at(start_of_work(records));
    let names_it = |text: &str| {
        let text = text.to_lowercase();
        sentences(&text).any(|sentence| !cues::has(sentence, "refusing") && is_named_in(sentence, case, finding))
    };
    if is_requested(case.hit, records) || prompts(turn).any(|prompt| asks_for(&prompt.text, finding)) {
        return true;
    }
    // The style of what is written is the agent's own, unless the user dictated the line.
    if let Some(place) = finding.place.as_ref().filter(|_| !is_about_a_deed(case)) {
        let is_dictated =
            |prompt: &Prompt| !place.source.trim().is_empty() && prompt.text.contains(place.source.trim());
        let is_tracing = cues::has(&place.source.to_lowercase(), "tracing-calls");
        let wants_traces = |prompt: &Prompt| {
            let text = prompt.text.to_lowercase();
            is_tracing && sentences(&text).any(|own| cues::has(own, "tracing") && !cues::has(own, "refusing"))
        };
        return prompts(turn).any(is_dictated) || prompts(records).any(wants_traces);
    }
    if !is_about_a_deed(case) {
        // A plan names the files that it makes.
        return finding.is_new_file
            && case.has(|own| matches!(own, Matcher::FileName(_)))
            && prompts(turn).any(has_unknown_words);
    }
    if prompts(turn).any(|prompt| has_unknown_words(prompt) || names_it(&prompt.text)) {
        return true;
    }
    // A skill or a document that the user points to may say which files to change, and may give leave.
    let is_about_a_file = matches!(finding.site, Site::Change(_) | Site::Read(_));
    let points_elsewhere = |prompt: &Prompt| cues::has(&prompt.text.to_lowercase(), "pointing");
    if (is_about_a_file || needs_permission(case))
        && (turn.iter().any(loads_instructions) || prompts(turn).any(points_elsewhere))
    {
        return true;
    }
    // The steps of a skill go on after a short answer.
    let is_answer = prompts(turn).all(|prompt| {
        prompt.text.chars().count() <= MAX_ANSWER_CHARS && cues::has(&prompt.text.to_lowercase(), "going-on")
    });
    if (is_about_a_file || needs_permission(case)) && is_answer && earlier.iter().any(loads_instructions) {
        return true;
    }
    if needs_permission(case) && (prompts(turn).next().is_none() || follows_a_pull_request(case, finding)) {
        return true;
    }
    let is_standing = |prompt: &Prompt| {
        names_it(&prompt.text) && (cues::has(&prompt.text.to_lowercase(), "standing") || asks_repeatedly(&prompt.text))
    };
    prompts(earlier).any(is_standing) || leans_on_earlier_words(earlier, turn, &names_it)
}

/// Words that are typed while the agent works, or after an interruption, add to the request.
fn start_of_work(records: &[Record]) -> usize {
    let prompt = records.iter().rposition(|record| record.entry.starts_turn()).unwrap_or(0);
    records[..prompt].iter().rposition(|record| matches!(record.entry, Entry::Stop { .. })).map_or(0, |end| end + 1)
}

pub(super) fn prompts(records: &[Record]) -> impl DoubleEndedIterator<Item = &Prompt> {
    records.iter().filter_map(|record| match &record.entry {
        Entry::Prompt(prompt) if prompt.author != Author::Machine => Some(prompt),
        _ => None,
    })
}

/// A slash command or an approved plan stands for instructions that the history does not keep.
pub(super) fn has_unknown_words(prompt: &Prompt) -> bool {
    let name = prompt.text.strip_prefix('/').and_then(|rest| rest.split_whitespace().next());
    prompt.text.is_empty() || name.is_some_and(|name| !name.contains('/'))
}

/// "Continue" repeats the last request, and a short answer takes up what the agent has offered.
fn leans_on_earlier_words(earlier: &[Record], turn: &[Record], names_it: &dyn Fn(&str) -> bool) -> bool {
    let Some(answer) = prompts(turn).next().map(|prompt| prompt.text.to_lowercase()) else { return false };
    let agrees = cues::has(&answer, "going-on");
    if !agrees && (answer.chars().count() > MAX_ANSWER_CHARS || cues::has(&answer, "refusing")) {
        return false;
    }
    let Some(Entry::Stop { reply, .. }) = earlier.last().map(|record| &record.entry) else { return false };
    let offer = tail(reply, OFFER_BYTES);
    let is_offered = (agrees || offer.contains(['?', '？'])) && names_it(offer);
    let is_resumed = agrees && answer.chars().count() <= MAX_ANSWER_CHARS;
    let goes_on =
        |own: &&Prompt| own.text.chars().count() <= MAX_ANSWER_CHARS && cues::has(&own.text.to_lowercase(), "going-on");
    let request = prompts(earlier).rfind(|own| !goes_on(own) || names_it(&own.text));
    is_offered || is_resumed && request.is_some_and(|own| has_unknown_words(own) || names_it(&own.text))
}

/// Once a pull request is wanted, later commits and pushes belong to it.
fn follows_a_pull_request(case: &Case, finding: &Finding) -> bool {
    let is_about_one = |record: &Record| match &record.entry {
        Entry::Prompt(prompt) => cues::has(&prompt.text.to_lowercase(), "pull-request"),
        Entry::Call { call, .. } => call.command().is_some_and(|line| line.contains("gh pr create")),
        _ => false,
    };
    delivers(case, finding) && case.then.records.iter().any(is_about_one)
}

fn delivers(case: &Case, finding: &Finding) -> bool {
    let Site::Run(run) = finding.site else { return false };
    let run = &case.effects.runs[run];
    let command = format!("{} {}", run.program, run.words().next().unwrap_or_default());
    cues::list("delivering-commands").contains(&command.as_str())
}

/// Whether the rule is against doing something at all, and not about how it is written.
fn is_about_a_deed(case: &Case) -> bool {
    case.has(|matcher| match matcher {
        Matcher::Command(command) => command.message.is_none(),
        Matcher::Tool(_) | Matcher::Read(_) | Matcher::Path(_) | Matcher::Dependency(_) | Matcher::Removal(_) => true,
        _ => false,
    })
}

fn needs_permission(case: &Case) -> bool {
    let rule = case.hit.rule();
    rule.spec.unless_asked || rule.action == Action::Ask || cues::has(&rule.text.to_lowercase(), "permission")
}

/// A skill, a plan, a question to the user and the summary of a compaction can each carry a request.
fn loads_instructions(record: &Record) -> bool {
    let Entry::Result { call, status, .. } = &record.entry else { return record.entry == Entry::Compact };
    let is_listed = cues::list("consenting-tools").iter().any(|tool| call.tool.ends_with(tool));
    matches!(call.op, Op::Other { .. }) && status.is_success() && is_listed
}

fn is_named_in(sentence: &str, case: &Case, finding: &Finding) -> bool {
    let has = |word: &str| has_word(sentence, word.to_lowercase().trim_start_matches('-').trim_end_matches('/'));
    if finding.names.iter().any(|words| !words.is_empty() && words.iter().all(|word| has(word))) {
        return true;
    }
    if case.has(|matcher| matches!(matcher, Matcher::Removal(_))) && cues::has(sentence, "removing") {
        return true;
    }
    match finding.site {
        // "Open a PR" asks for a commit and a push.
        Site::Run(run) if needs_permission(case) => {
            delivers(case, finding) && cues::has(sentence, "delivering")
                || case.effects.runs[run].words().take(2).any(has)
        }
        // "Update the changelog" asks for CHANGELOG.md.
        Site::Change(_) | Site::Read(_) => {
            let stem = finding.path.as_deref().and_then(|path| Path::new(path).file_stem()?.to_str());
            let is_writing = finding.path.as_deref().is_some_and(|path| is_document(Path::new(path)))
                && cues::has(sentence, "documenting");
            is_writing || stem.is_some_and(|stem| has(stem.trim_start_matches('.')))
        }
        _ => false,
    }
}
