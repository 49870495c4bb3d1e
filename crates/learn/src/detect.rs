//! Estimates whether a message is a lesson. A high estimate only prompts the agent to draft a rule and never stops a
//! call, so a false alarm is cheap.

use twiceshy_core::event::{Call, Op};
use twiceshy_core::record::{Entry, Record, Response, Status, this_turn};
use twiceshy_core::terms::likeness;
use twiceshy_core::text::clip;
use twiceshy_language::{Cue, Name, Utterance, is_ordinary};

/// A message of this strength or more may be a lesson.
pub const THRESHOLD: f32 = 1.5;
/// An undone edit or an earlier message like it only counts if the message's own words weigh at least this much.
const MIN_WORD_WEIGHT: f32 = 1.0;
const SAID_BEFORE_LIKENESS: f64 = 0.6;
const COMPARED_BYTES: usize = 1200;
/// A message is taken to be about one of this many latest calls.
const RECENT_CALLS: usize = 3;
/// A shorter message, such as "go on" after an interrupt, teaches nothing.
const MIN_TOKENS: usize = 3;
const UNDO_COMMANDS: &str = include_str!("words/undo-commands.txt");

/// How much `message` looks like a lesson, given the conversation `before` it.
pub fn strength(message: &Utterance, before: &[Record]) -> f32 {
    let word_weight = message.lesson_weight();
    let turn = this_turn(before);
    let length: usize = message.sentences.iter().map(|sentence| sentence.words().len()).sum();
    let says_something = length >= MIN_TOKENS && message.bare_answer().is_none() && !message.praises();
    let mut from_context = 0.0;
    // This sign needs no cue words, so it works in any language.
    if says_something && (was_stopped(turn) || names_what_was_run(message, turn)) {
        from_context += THRESHOLD;
    }
    if word_weight >= MIN_WORD_WEIGHT && was_undone(turn) {
        from_context += 1.0;
    }
    if (MIN_WORD_WEIGHT..THRESHOLD).contains(&word_weight) && was_said_before(message, before) {
        from_context += THRESHOLD;
    }
    word_weight + from_context
}

fn was_said_before(message: &Utterance, before: &[Record]) -> bool {
    let text = message.sentences.iter().map(|sentence| sentence.text).collect::<Vec<_>>().join(" ");
    let earlier = before.iter().rev().filter_map(|record| match &record.entry {
        Entry::Prompt(prompt) => Some(clip(&prompt.text, COMPARED_BYTES)),
        _ => None,
    });
    earlier.take(20).any(|earlier| likeness(earlier, &text) >= SAID_BEFORE_LIKENESS)
}

/// Whether the user rejected a call or pressed Esc. Agents tell the hook of neither, so in its log the turn just ends
/// with a call that has no result.
pub fn was_stopped(turn: &[Record]) -> bool {
    match turn.iter().rev().map(|record| &record.entry).find(|entry| !matches!(entry, Entry::Injected { .. })) {
        Some(Entry::Interrupt | Entry::Call { .. } | Entry::Result { status: Status::Rejected, .. }) => true,
        Some(Entry::Fired(firing)) => firing.response == Response::Asked,
        _ => false,
    }
}

fn calls(turn: &[Record]) -> impl Iterator<Item = &Call> + Clone {
    turn.iter().rev().filter_map(|record| match &record.entry {
        Entry::Call { call, .. } => Some(call),
        _ => None,
    })
}

/// Whether the message names a program, a flag or a file of one of the last calls, and does not simply ask for the
/// call again.
pub(crate) fn names_what_was_run(message: &Utterance, turn: &[Record]) -> bool {
    let is_said = |name: &str| {
        let mut tokens = message.sentences.iter().flat_map(|sentence| sentence.words().0);
        tokens.any(|token| token.text.split(' ').any(|word| word == name))
    };
    let names_it = |call: &Call| match (call.command(), call.path().and_then(|path| path.file_name())) {
        (Some(command), _) => clip(command, COMPARED_BYTES).split(['&', '|', ';', '\n']).any(|part| {
            part.split_whitespace().enumerate().any(|(at, word)| {
                let is_program_or_flag = word.len() > 1 && (at == 0 || word.starts_with('-'));
                is_program_or_flag && is_said(word) && (Name::Program.has(word) || !is_ordinary(word))
            })
        }),
        // Most messages that name a file only go on with the task, so a file counts only in a language whose cue
        // words are unknown.
        (_, Some(file)) => message.mentions(&file.to_string_lossy()) && !message.is_readable(),
        _ => false,
    };
    let is_request =
        || message.clauses().next().is_some_and(|first| first.skip(Cue::RequestLead).starts_with(Cue::Doing));
    calls(turn).take(RECENT_CALLS).any(names_it) && !is_request()
}

/// Whether an edit was taken back within the turn.
fn was_undone(turn: &[Record]) -> bool {
    let calls = calls(turn).take(30).map(|call| &call.op);
    let reverses = |later: &Op, earlier: &Op| match (later, earlier) {
        (Op::Edit { path, edits }, Op::Edit { path: other, edits: first }) => {
            path == other
                && edits.iter().any(|edit| first.iter().any(|first| edit.new == first.old && edit.old == first.new))
        }
        (Op::Shell { command, .. }, Op::Edit { .. } | Op::Write { .. }) => {
            UNDO_COMMANDS.lines().any(|undo| command.strip_prefix(undo).is_some_and(|rest| rest.starts_with(' ')))
        }
        _ => false,
    };
    calls.clone().enumerate().any(|(at, later)| calls.clone().skip(at + 1).any(|earlier| reverses(later, earlier)))
}
