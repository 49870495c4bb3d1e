//! The one count of a conversation. Each entry that bears on the score gets a *mark*, and the tally is their sum.
//!
//! The history stores each tally, and notes when it is outdated. After a change to what is marked, add a migration that
//! sets `sessions.is_counted` to 0, so that the stored tallies follow.

mod calls;
mod failure;
mod message;
mod subject;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use anyhow::Result;
use twiceshy_core::record::{Entry, Record, Response, Status};
use twiceshy_core::score::{Part, Points, Tally, Weights};
use twiceshy_language::Utterance;
use twiceshy_store::history::{History, Session};

use self::calls::{Assessed, Calls};
use self::message::Message;
pub use self::subject::{main_words, subject_of};

/// A tally names this many of the commands and files behind each count.
const MAX_SUBJECTS: usize = 10;
/// A database transaction ends after this many conversations, because other writers wait for it.
const RECOUNTED_AT_ONCE: usize = 50;

/// Why an entry is marked. Some reasons cost nothing, and only explain why what looks like trouble is none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    Failed,
    /// The call had failed, and was sent again with nothing done about it.
    Retried,
    Corrected,
    /// The tool did not accept the input.
    Refused,
    Rejected,
    /// The agent went past a warning.
    Overridden,
    /// Tests failed before any change to the code, or right after a change to a test.
    RedTest,
    /// A search found nothing, or a question got a no.
    Answered,
    /// A rule, a pause for advice, another hook or a permission stopped the call.
    Blocked,
    /// The call never ran, because another of its batch failed or was rejected.
    Cancelled,
    /// The user said no to a plan or a question.
    Declined,
    /// The user rejected the call and corrected the agent, which is one act. The correction is charged.
    RejectedToCorrect,
    /// The user gave a lesson before the agent had done anything.
    Taught,
    /// The user sent a correction again before the agent had acted on it. The first is charged.
    Resent,
    /// It reads like a correction, and the user said that it is none.
    Dismissed,
}

impl Reason {
    /// The part of the score that pays for it.
    pub fn part(self) -> Option<Part> {
        match self {
            Self::Failed => Some(Part::Errors),
            Self::Retried => Some(Part::Retries),
            Self::Corrected => Some(Part::Corrections),
            Self::Refused | Self::Rejected | Self::Overridden => Some(Part::Misuse),
            Self::RedTest
            | Self::Answered
            | Self::Blocked
            | Self::Cancelled
            | Self::Declined
            | Self::RejectedToCorrect
            | Self::Taught
            | Self::Resent
            | Self::Dismissed => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Mark {
    /// The entry's place among the conversation's records.
    pub record: usize,
    pub reason: Reason,
    /// The command or file behind it.
    subject: Option<String>,
    /// The rules that hold a message's lessons.
    pub rules: Vec<String>,
}

/// What the records alone say. It needs no database, so the learner works it out on the threads that read.
#[derive(Default)]
pub struct Reading {
    marks: Vec<Mark>,
    messages: Vec<Message>,
    /// The counts that no mark bears on.
    base: Tally,
}

pub struct Marks {
    /// In the order of the records. An entry may have two.
    pub all: Vec<Mark>,
    pub tally: Tally,
}

/// Marks a conversation. `records` are all that it has.
pub fn of(history: &History, session: &Session, records: &[Record]) -> Result<Marks> {
    let words: Vec<Utterance> = session.typed_in(records).map(|(_, text, _)| Utterance::opening(text)).collect();
    Reading::of(session, records, &words).settle(history)
}

/// Counts the conversations again whose tallies are outdated, as when a model has found a correction in one.
pub fn recount(history: &History) -> Result<()> {
    // The first look takes no lock, since there is mostly nothing to do.
    while !history.sessions_to_count(1)?.is_empty() {
        history.atomically(|| {
            history.sessions_to_count(RECOUNTED_AT_ONCE)?.iter().try_for_each(|session| {
                history.save_tally(session.id, &of(history, session, &history.records(session.id)?)?.tally)
            })
        })?;
    }
    Ok(())
}

impl Reading {
    /// `words` has one item for each typed message.
    pub fn of(session: &Session, records: &[Record], words: &[Utterance]) -> Self {
        let mut reading = Self::default();
        let mut typed = session.typed_in(records).zip(words).peekable();
        let (mut calls, mut overridden) = (Calls::new(&session.root), HashSet::new());
        let (mut last_call, mut has_worked, mut rejection) = (None, false, None);
        let mut unanswered: Option<&str> = None;
        for (index, record) in records.iter().enumerate() {
            if let Some(Assessed { reasons, subject }) = calls.next(record) {
                let was_tried = !matches!(reasons[..], [Reason::Blocked | Reason::Cancelled]);
                reading.base.calls += u32::from(was_tried);
                if was_tried {
                    rejection = (reasons == [Reason::Rejected]).then_some(reading.marks.len());
                }
                reading.marks.extend(reasons.into_iter().map(|reason| Mark::new(index, reason, subject.clone())));
            }
            match &record.entry {
                Entry::Injected { tokens, .. } => reading.base.tokens += *tokens as u32,
                // One call may go past several rules.
                Entry::Fired(firing) if firing.response == Response::Overridden && overridden.insert(record.at) => {
                    reading.marks.push(Mark::new(index, Reason::Overridden, None));
                }
                Entry::Result { call, status, .. } if *status != Status::Denied => {
                    last_call = Some(call);
                    unanswered.take_if(|_| status.is_success());
                }
                _ => {}
            }
            has_worked |= matches!(record.entry, Entry::Call { .. } | Entry::Result { .. } | Entry::Stop { .. });
            if let Some(((_, text, key), words)) = typed.next_if(|((own, ..), _)| *own == index) {
                reading.base.praise += u32::from(words.praises());
                reading.messages.push(Message {
                    record: index,
                    key,
                    objects: message::objects(text, words, &records[..index]),
                    is_resent: unanswered.replace(text).is_some_and(|last| message::opens_alike(last, text)),
                    follows_work: has_worked,
                    subject: last_call.and_then(|call| subject_of(call, &session.root)),
                    rejection: rejection.take(),
                });
            }
        }
        reading
    }

    /// Adds the corrections. Which messages those are depends on what a model and the user have said of them since.
    pub fn settle(self, history: &History) -> Result<Marks> {
        let Self { mut marks, messages, base } = self;
        let mut follows_correction = false;
        for message in messages {
            let filed = history.filed(&message.key)?;
            let reason = message.reason(&filed, follows_correction);
            follows_correction = matches!(reason, Some(Reason::Corrected | Reason::Resent));
            let Some(reason) = reason else { continue };
            if let Some(rejection) = message.rejection.filter(|_| follows_correction) {
                marks[rejection].reason = Reason::RejectedToCorrect;
            }
            let rules = filed.into_iter().filter(|own| !own.is_dismissed).filter_map(|own| own.rule).collect();
            marks.push(Mark { rules, ..Mark::new(message.record, reason, message.subject) });
        }
        marks.sort_by_key(|mark| mark.record);
        Ok(Marks { tally: sum(base, &marks), all: marks })
    }
}

impl Mark {
    fn new(record: usize, reason: Reason, subject: Option<String>) -> Self {
        Self { record, reason, subject, rules: Vec::new() }
    }
}

impl Marks {
    /// What each mark costs. The marks of a part share its points evenly, so all add up to 100 less the score.
    pub fn costs(&self, weights: Weights) -> Vec<Points> {
        let lost = self.tally.losses(weights);
        let mut shares = Part::EACH.map(|part| Points::shares(lost[part as usize], self.tally.count(part)));
        let cost = |mark: &Mark| mark.reason.part().and_then(|part| shares[part as usize].next()).unwrap_or_default();
        self.all.iter().map(cost).collect()
    }
}

fn sum(mut tally: Tally, marks: &[Mark]) -> Tally {
    for mark in marks {
        let (count, subjects) = match mark.reason.part() {
            Some(Part::Errors) => (&mut tally.errors, Some(&mut tally.failed)),
            Some(Part::Retries) => (&mut tally.retries, Some(&mut tally.retried)),
            Some(Part::Corrections) => (&mut tally.corrections, Some(&mut tally.corrected)),
            Some(Part::Misuse) => (&mut tally.misuse, None),
            None => continue,
        };
        *count += 1;
        if let (Some(subjects), Some(subject)) = (subjects, &mark.subject)
            && !subjects.contains(subject)
            && subjects.len() < MAX_SUBJECTS
        {
            subjects.push(subject.clone());
        }
    }
    tally
}
