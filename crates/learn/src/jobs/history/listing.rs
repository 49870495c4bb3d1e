//! Lists the messages that a model is to read, and marks those that are copies of a message in another conversation.

use std::collections::HashMap;

use anyhow::Result;
use twiceshy_core::Millis;
use twiceshy_core::text::tokens;
use twiceshy_store::history::{Excerpt, History, Session};

use crate::study::excerpts;
use crate::study::turns::typed_messages;

/// A database transaction ends after this many conversations, because other writers wait for it.
const CONVERSATIONS_AT_ONCE: usize = 200;
/// Nobody types a text of this many tokens twice to the letter.
const PASTE_TOKENS: usize = 60;
/// A shorter request may well be typed into two conversations that run side by side.
const RESEND_TOKENS: usize = 20;
const RESEND_WITHIN: Millis = 10 * 60 * 1000;

/// `at_hand` has the excerpts of the conversations that have just been studied, by session and revision.
pub fn list_messages(
    history: &History,
    sessions: &[Session],
    mut at_hand: HashMap<(i64, i64), Vec<Excerpt>>,
) -> Result<()> {
    for sessions in sessions.chunks(CONVERSATIONS_AT_ONCE) {
        history.atomically(|| {
            for session in sessions {
                let found = match at_hand.remove(&(session.id, session.revision)) {
                    Some(found) => found,
                    None => excerpts::of(session, &typed_messages(session, &history.records(session.id)?)),
                };
                for excerpt in &found {
                    history.list_message(session.id, excerpt, is_copy(history, session, excerpt)?)?;
                }
                history.mark_listed(session)?;
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// Whether the same text is listed already, and this one is a paste of it, a resend or part of a fork.
fn is_copy(history: &History, session: &Session, excerpt: &Excerpt) -> Result<bool> {
    let size = tokens(&excerpt.words);
    // The same words at the same instant are one message, whatever ids a client gave the copy.
    if excerpt.at > 0
        && let Some(original) = history.messages_like(excerpt, 0)?.first()
    {
        history.mark_fork(&session.name, &original.conversation)?;
        return Ok(true);
    }
    let is_paste = size >= PASTE_TOKENS;
    let others = history.messages_like(excerpt, if is_paste { Millis::MAX } else { RESEND_WITHIN })?;
    Ok(others.iter().any(|other| {
        let earlier = if other.excerpt.at < excerpt.at { &other.excerpt } else { excerpt };
        is_paste || size >= RESEND_TOKENS || earlier.is_cut_short
    }))
}
