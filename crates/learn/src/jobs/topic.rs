//! What a kind of job has to provide. The queue, the tries and the lock are the same for all.

use std::fmt;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use twiceshy_core::{DAY, Millis};
use twiceshy_rules::Rulebook;
use twiceshy_store::history::History;
use twiceshy_store::{Project, clock};

use super::answer::Answered;
use super::{draft, history, narrow, skill};

const EXPIRES_AFTER: Millis = 30 * DAY;

/// Lists the kinds of job: each with its name, and the type that holds what one job is about.
macro_rules! kinds {
    ($($(#[$meta:meta])* $kind:ident = $name:literal, $topic:ty;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Serialize)]
        pub enum JobKind { $($(#[$meta])* #[serde(rename = $name)] $kind),+ }

        /// What a job is about.
        #[derive(Clone, Debug, Serialize, Deserialize)]
        pub enum Subject { $(#[serde(rename = $name)] $kind($topic)),+ }

        impl fmt::Display for JobKind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$kind => $name),+ })
            }
        }

        impl Subject {
            pub fn kind(&self) -> JobKind {
                match self { $(Self::$kind(_) => JobKind::$kind),+ }
            }

            pub(super) fn topic(&self) -> &dyn Topic {
                match self { $(Self::$kind(topic) => topic),+ }
            }

            pub(super) fn topic_mut(&mut self) -> &mut dyn Topic {
                match self { $(Self::$kind(topic) => topic),+ }
            }
        }
    };
}

kinds! {
    /// Turn the user's words into a rule.
    Draft = "draft", draft::Words;

    /// Turn lines of instruction files into rules.
    Adopt = "adopt", super::adopt::Batch;

    /// Read past conversations for lessons that recur, and draft their rules.
    History = "history", history::Step;

    /// Say when advice matters.
    Advice = "advice", super::advice::Batch;

    /// Decide whether a rule's check is too wide.
    Narrow = "narrow", narrow::Stop;

    /// Hold a turn or a diff against advice.
    Review = "review", Box<crate::reviewer::Case>;

    /// Name and write a skill from work that recurs.
    Skill = "skill", skill::Work;
}

/// One job's circumstances.
pub(crate) struct Context<'a> {
    pub history: &'a History,
    pub project: &'a Project,
    pub book: &'a Rulebook,
    pub id: &'a str,
    pub opened: Millis,
    /// If this answer fails too, the job is closed.
    pub is_last_try: bool,
}

impl Context<'_> {
    pub(crate) fn has_expired(&self) -> bool {
        clock::now() - self.opened > EXPIRES_AFTER
    }
}

/// From the most urgent to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Urgency {
    /// A rule is in the user's way.
    Obstacle,
    /// The user asked for it with a command.
    Requested,
    Background,
    /// It is worth doing only when nothing else is open.
    Idle,
}

pub(crate) trait Topic {
    /// The job's id is made from this, so that one cause opens only one job.
    fn cause(&self) -> String;

    /// Whether the job is still needed.
    fn is_current(&self, context: &Context) -> Result<bool>;

    /// Jobs are done in ascending order of this.
    fn order(&self, context: &Context) -> (Urgency, i64);

    /// What it is about, for the list of jobs.
    fn summary(&self, context: &Context) -> Result<String>;

    fn instructions(&self) -> String;

    /// A JSON object, with no secret in it.
    fn input(&self, context: &Context) -> Result<Value>;

    fn schema(&self) -> Value;

    /// A job that is not done is stored again, so one with several parts can note which of them are settled.
    fn answer(&mut self, context: &Context, answer: &Value) -> Result<Answered>;
}
