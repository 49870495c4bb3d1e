//! Whether a message looks like a lesson. It only has to be worth a nudge: nothing is stopped on its word.

use twiceshy_core::event::{Call, Op};
use twiceshy_core::record::{Entry, Record, Response, Status, this_turn};
use twiceshy_core::terms::likeness;
use twiceshy_core::text::clip;
use twiceshy_language::{Cue, Name, Utterance, is_ordinary};

/// A message of this strength or more is a candidate.
pub const THRESHOLD: f32 = 1.5;
/// With less than this in its words, an undone edit or an earlier message like it adds nothing.
const LEAST_CUE: f32 = 1.0;
const SAID_BEFORE_LIKENESS: f64 = 0.6;
const COMPARED_BYTES: usize = 1200;
/// A message is about one of the last few calls.
const JUST_RUN: usize = 3;
/// "Go on" and "continue" after an interrupt teach nothing.
const LEAST_TOKENS: usize = 3;

/// How much `message` looks like a lesson, given the conversation `before` it.
pub fn strength(message: &Utterance, before: &[Record]) -> f32 {
    let words = message.lesson_weight();
    let turn = this_turn(before);
    let length: usize = message.sentences.iter().map(|sentence| sentence.words().len()).sum();
    let says_something = length >= LEAST_TOKENS && message.bare_answer().is_none() && !message.praises();
    // These need no language.
    let points_at_a_call = says_something && (was_stopped(turn) || names_what_was_run(message, turn));
    let signs = [
        (points_at_a_call, THRESHOLD),
        (words >= LEAST_CUE && was_undone(turn), 1.0),
        ((LEAST_CUE..THRESHOLD).contains(&words) && was_said_before(message, before), THRESHOLD),
    ];
    words + signs.iter().filter(|(holds, _)| *holds).map(|(_, weight)| weight).sum::<f32>()
}

fn was_said_before(message: &Utterance, before: &[Record]) -> bool {
    let text = message.sentences.iter().map(|sentence| sentence.text).collect::<Vec<_>>().join(" ");
    let earlier = before.iter().rev().filter_map(|record| match &record.entry {
        Entry::Prompt(prompt) => Some(clip(&prompt.text, COMPARED_BYTES)),
        _ => None,
    });
    earlier.take(20).any(|earlier| likeness(earlier, &text) >= SAID_BEFORE_LIKENESS)
}

/// The user rejected a call or pressed Esc. The hook hears of neither: it only sees a call with no result and no end.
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

/// The message names a program or a flag of one of the last calls, and does not simply ask for it again.
pub(crate) fn names_what_was_run(message: &Utterance, turn: &[Record]) -> bool {
    let is_said = |name: &str| {
        let mut tokens = message.sentences.iter().flat_map(|sentence| sentence.words().0);
        tokens.any(|token| token.text.split(' ').any(|word| word == name))
    };
    let names_it = |call: &Call| match (call.command(), call.path().and_then(|path| path.file_name())) {
        (Some(command), _) => clip(command, COMPARED_BYTES).split(['&', '|', ';', '\n']).any(|part| {
            let is_name = |(at, word): &(usize, &str)| word.len() > 1 && (*at == 0 || word.starts_with('-'));
            let mut said = part.split_whitespace().enumerate().filter(is_name).filter(|(_, word)| is_said(word));
            said.any(|(_, word)| Name::Program.has(word) || !is_ordinary(word))
        }),
        // In a language that has cues, most messages that name a file only go on with the task.
        (_, Some(file)) => message.mentions(&file.to_string_lossy()) && !message.is_readable(),
        _ => false,
    };
    let is_request =
        || message.clauses().next().is_some_and(|first| first.skip(Cue::RequestLead).starts_with(Cue::Doing));
    calls(turn).take(JUST_RUN).any(names_it) && !is_request()
}

/// An edit of the turn was taken back.
fn was_undone(turn: &[Record]) -> bool {
    let calls = calls(turn).take(30).map(|call| &call.op);
    let reverses = |later: &Op, earlier: &Op| match (later, earlier) {
        (Op::Edit { path, edits }, Op::Edit { path: other, edits: first }) => {
            path == other
                && edits.iter().any(|edit| first.iter().any(|first| edit.new == first.old && edit.old == first.new))
        }
        (Op::Shell { command, .. }, Op::Edit { .. } | Op::Write { .. }) => {
            ["git restore ", "git checkout -- ", "git revert "].iter().any(|undo| command.starts_with(undo))
        }
        _ => false,
    };
    calls.clone().enumerate().any(|(at, later)| calls.clone().skip(at + 1).any(|earlier| reverses(later, earlier)))
}
