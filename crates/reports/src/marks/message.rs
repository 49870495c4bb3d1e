//! Whether a message that a person typed corrects the agent.

use twiceshy_core::record::{Entry, Record};
use twiceshy_core::text::{clip, listed};
use twiceshy_language::{Cue, Utterance, Words};
use twiceshy_store::history::Filed;

use super::Reason;
use super::calls::QUESTION_TOOLS;

/// The words with which an answer says no.
const NOES: &str = include_str!("words/noes.txt");
/// The verbs after which a clause says what somebody else is to do.
const CAUSATIVES: &str = include_str!("words/causatives.txt");
/// Two messages that share this many first bytes are one that was edited.
const SAME_OPENING_BYTES: usize = 60;

pub(super) struct Message {
    pub record: usize,
    pub key: String,
    pub objects: bool,
    pub follows_work: bool,
    /// It is the last message again, perhaps edited, and the agent had not acted on that one.
    pub is_resent: bool,
    /// What the agent did last.
    pub subject: Option<String>,
    /// The place among the marks of the rejection that it follows.
    pub rejection: Option<usize>,
}

impl Message {
    pub(super) fn reason(&self, filed: &[Filed], follows_correction: bool) -> Option<Reason> {
        let is_lesson = filed.iter().any(|own| own.is_lesson && !own.is_dismissed);
        if !filed.is_empty() && filed.iter().all(|own| own.is_dismissed) {
            Some(Reason::Dismissed)
        } else if !self.follows_work {
            is_lesson.then_some(Reason::Taught)
        } else if is_lesson || self.objects {
            Some(if self.is_resent && follows_correction { Reason::Resent } else { Reason::Corrected })
        } else {
            None
        }
    }
}

pub(super) fn opens_alike(first: &str, second: &str) -> bool {
    !first.is_empty() && second.starts_with(clip(first, SAME_OPENING_BYTES))
}

/// Whether the words object to the agent's work. A no to a question that the agent asked does not.
pub(super) fn objects(text: &str, words: &Utterance, before: &[Record]) -> bool {
    if !words.objects() || !words.clauses().any(objects_to_the_agent) {
        return false;
    }
    let latest = before.iter().rev().map(|record| &record.entry).find(|entry| {
        matches!(entry, Entry::Call { .. } | Entry::Result { .. } | Entry::Stop { .. } | Entry::Prompt(_))
    });
    match latest {
        Some(Entry::Result { call, status, .. }) => !(status.is_success() && listed(QUESTION_TOOLS, &call.tool)),
        Some(Entry::Stop { reply, .. }) if reply.trim_end_matches([' ', '\n', '*']).ends_with(['?', '？']) => {
            let (first, rest) = text.split_once(|letter: char| !letter.is_alphabetic()).unwrap_or((text, ""));
            !listed(NOES, &first.to_lowercase()) || Utterance::opening(rest).objects()
        }
        _ => true,
    }
}

/// A Chinese "don't" may stand anywhere in a clause. It is no order to the agent where it is a part of something else:
/// of what another is let or made to do, of the question "要不要", or of an attribute such as "不要的文件".
fn objects_to_the_agent(clause: Words) -> bool {
    let written = |words: Words| words.0.iter().map(|token| token.text).collect::<String>();
    (0..clause.len()).any(|at| {
        let rest = Words(&clause.0[at..]);
        let Some(after) = rest.after(Cue::Objection) else { return false };
        if !rest.starts_with(Cue::Dont) {
            return true;
        }
        let before = written(Words(&clause.0[..at]));
        let mut doers = CAUSATIVES.lines().filter_map(|verb| before.rsplit_once(verb)).map(|(_, doer)| doer);
        let is_anothers = doers.any(|doer| !doer.starts_with(['你', '您']));
        !is_anothers && !before.ends_with('要') && after.0.first().is_none_or(|next| next.text != "的")
    })
}
