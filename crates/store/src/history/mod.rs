//! `history.db`: what happened, for learning and for reports. A tool call's hook never opens it.

mod advice;
mod corrections;
mod counting;
mod database;
mod events;
mod extractor;
mod fold;
mod lessons;
mod message_keys;
mod messages;
mod proposals;
mod results;
mod reviewer;
mod scrubbing;
mod skills;
#[cfg(test)]
mod tests;
mod touches;
mod transfer;

pub use advice::{AdviceRecord, Recurrence};
pub use corrections::{Filter, Link};
pub use counting::Filed;
pub use database::History;
pub use events::{Cursor, Session, SessionName, encode, may_have_repeats};
pub use extractor::Pause;
pub use lessons::{Quote, Repeat};
pub use messages::{Backlog, Coverage, Excerpt, ListedMessage, Turn};
pub use proposals::{Fix, NewProposal, Proposal};
pub use results::{Incident, Judged};
pub use reviewer::{ReviewCall, ReviewCost};
pub use scrubbing::compact;
pub use skills::{Occurrence, Procedure, Skill, Step};
pub use touches::Touch;
pub use transfer::ProjectRows;
