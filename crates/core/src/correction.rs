//! A lesson that the user gave, each time that they gave it, and what became of it.

use serde::Serialize;

use crate::Millis;
use crate::event::Call;

keywords! {
    #[derive(Default)]
    State {
        /// No rule holds it yet.
        #[default]
        Pending = "pending",
        /// A rule holds it.
        Corrected = "corrected",
        /// The user had to say it again.
        Recurring = "recurring",
        /// The agent was seen to follow it.
        Verified = "verified",
        /// Verified, and not repeated for a long time. Only its quote and rule are kept.
        Graduated = "graduated",
        Abandoned = "abandoned",
        /// It was no correction.
        False = "false" | "false_positive",
    }
}

impl State {
    /// The states that a user may move it to. Saying a lesson again also reopens it, from any state but `False`.
    pub fn next(self) -> &'static [Self] {
        match self {
            Self::Pending => &[Self::Corrected, Self::Recurring, Self::Abandoned, Self::False],
            Self::Corrected => &[Self::Recurring, Self::Verified, Self::Abandoned, Self::False],
            Self::Recurring => &[Self::Corrected, Self::Verified, Self::Abandoned, Self::False],
            Self::Verified => &[Self::Recurring, Self::Graduated, Self::Abandoned],
            // A correction that was dismissed can be taken up again.
            Self::Abandoned | Self::False => &[Self::Pending, Self::Corrected, Self::Recurring],
            Self::Graduated => &[],
        }
    }
}

keywords! {
    LinkKind { SameCategory = "same_category", Causal = "causal", SameRoot = "same_root", Semantic = "semantic" }
}

keywords! {
    /// What the user has said to a proposal.
    Ruling { Pending = "pending", Accepted = "accepted", Rejected = "rejected" }
}

keywords! {
    SkillState { Proposed = "proposed", Installed = "installed", Archived = "archived" }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Correction {
    pub id: i64,
    pub project: String,
    /// The user's words, the first time.
    pub quote: String,
    pub category: String,
    pub state: State,
    pub rule: Option<String>,
    /// How many times it was said.
    pub recurrence: u32,
    /// In how many conversations. A fork, and a message that was only sent again, add none.
    pub conversations: u32,
    /// The lesson in one sentence. `None` while only cue words suggest that it is one.
    pub lesson: Option<String>,
    /// What a model calls a lesson that it found in the history.
    #[serde(skip)]
    pub name: Option<String>,
    #[serde(skip)]
    pub first_at: Millis,
    #[serde(skip)]
    pub last_at: Millis,
}

impl Correction {
    pub fn is_lesson(&self) -> bool {
        (self.lesson.is_some() || self.rule.is_some()) && self.state != State::False
    }

    /// A repeat is a lesson that was given in two or more conversations.
    pub fn is_repeat(&self) -> bool {
        self.is_lesson() && self.conversations >= 2
    }
}

/// One occasion on which the user gave a lesson.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Sighting {
    pub agent: String,
    /// The agent's own id for the conversation.
    pub session: String,
    #[serde(skip)]
    pub at: Millis,
    pub quote: String,
    /// The action that the user corrected.
    pub mistake: Option<Call>,
    /// The action that the agent took in its place.
    pub accepted: Option<Call>,
    /// The user went on without objecting to the fix.
    pub kept: bool,
    pub praised: bool,
}
