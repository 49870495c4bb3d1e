//! What twiceshy does at each event of a conversation. The hook decodes the event, and encodes the reply.

mod advice;
mod answer;
mod briefing;
mod call;
mod lesson;
mod neighbours;
mod prompt;
mod recall;
mod review;
mod scripted_changes;
mod start;
mod stop;
mod talk;
mod turn;
mod wording;

pub use review::LONGEST_WAIT_SECONDS;
use turn::Turn;
use twiceshy_agents::Adapter;
use twiceshy_core::event::{Author, Event, EventKind, Reply};
use twiceshy_store::{Home, faults};

use crate::{App, Result};

impl App {
    /// The app's `cwd` is the event's.
    pub fn respond(&self, adapter: &'static dyn Adapter, event: &mut Event) -> Result<Reply> {
        if let EventKind::Prompt(prompt) | EventKind::OpeningPrompt(prompt) = &mut event.kind
            && prompt.author == Author::Unattended
            && !prompt.text.is_empty()
            && self.host.learns_unattended()
        {
            prompt.author = Author::Person;
        }
        let mut turn = Turn::new(self, adapter, event);
        let begins = matches!(event.kind, EventKind::Start { .. } | EventKind::OpeningPrompt(_));
        if (begins || self.project.has_just_changed())
            && let Err(error) = self.follow_splits()
        {
            turn.fault(&format!("what was taught in a checkout could not follow it to its new project: {error}"));
        }
        match &event.kind {
            EventKind::BeforeCall { id, is_echo: true, .. } if turn.has_judged(id) => {}
            EventKind::BeforeCall { id, call, .. } => turn.before_call(id, call)?,
            EventKind::AfterCall { id, call, failed, output } => turn.after_call(id, call, *failed, output),
            EventKind::Prompt(prompt) => turn.prompt(prompt)?,
            EventKind::Start { compacted } => turn.start(*compacted)?,
            EventKind::OpeningPrompt(prompt) => turn.opening_prompt(prompt)?,
            EventKind::SubagentStart => turn.start_subagent()?,
            EventKind::Stop { reply, again } => turn.stop(reply, *again)?,
            EventKind::Compact if adapter.is_silent_after_compaction() => turn.hold_briefing()?,
            EventKind::Compact => turn.compact(),
            EventKind::End => turn.end(),
        }
        if begins || matches!(event.kind, EventKind::Stop { .. }) {
            // At worst, a move to another file system is offered and not followed.
            let _ = self.project.note_commits();
        }
        Ok(turn.reply)
    }

    /// Waits for a second model's review of the turn that ends. Returns the reason to wake the agent, if there is one.
    pub fn await_review(&self, adapter: &'static dyn Adapter, event: &Event) -> Option<String> {
        let EventKind::Stop { reply, .. } = &event.kind else { return None };
        Turn::new(self, adapter, event).await_review(reply)
    }
}

/// Logs a fault that kept the hook from answering. The reply stops nothing, and tells the user of each fault once.
pub fn fault_reply(home: &Home, cause: &str) -> Reply {
    faults::log(home, cause);
    let mut reply = Reply::default();
    // Positions differ from one payload to the next, and the fault is still the same.
    let topic: String = cause.chars().filter(|c| !c.is_ascii_digit()).collect();
    if faults::is_news(home, &std::env::temp_dir(), &topic) {
        reply.notices.push(wording::fault(cause, home));
    }
    reply
}
