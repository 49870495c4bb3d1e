//! Turns an approved run into a commit on the user's branch, or into a pull request.
//!
//! [`plan`] says what would happen, and changes no file and no branch. [`land`] merges, verifies and commits in the
//! run's worktree. The user's checkout is touched only in the last step, which is a fast-forward.

mod apply;
mod checkout;
mod commit;
mod markers;
mod merge;
mod message;
mod obstacle;
mod overlap;
mod plan;
mod pull_request;
mod record;
mod remote;
mod rules;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::apply::land;
pub(crate) use self::markers::left_in;
pub(crate) use self::merge::snapshot;
pub use self::obstacle::{Obstacle, Operation};
pub use self::plan::plan;
use crate::change::FileChange;

/// How the user wants a run to land.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// In place of the message that is made from the run.
    pub message: Option<String>,
    pub as_pull_request: bool,
    /// The branch to push for a pull request, in place of the run's own.
    pub head: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Plan {
    pub id: String,
    pub checkout: PathBuf,
    /// The branch that gets the commit, or that the pull request asks to change. Empty on a detached head.
    pub branch: String,
    /// The branch that the run began on, if that is another.
    pub began_on: Option<String>,
    /// The commit that the change is put on top of.
    pub onto: String,
    /// How many commits the branch has that the run has not seen.
    pub new_commits: usize,
    /// Empty if the run changed nothing, or the branch has all of it already.
    pub files: Vec<FileChange>,
    /// With any of these, landing sends the run back to Implementation.
    pub conflicts: Vec<String>,
    pub checks: Vec<String>,
    /// The change seems to hold a secret.
    pub holds_secret: bool,
    pub message: String,
    pub pull_request: Option<PullRequest>,
    /// With any of these, landing is refused.
    pub obstacles: Vec<Obstacle>,
    /// If the run has landed already, all that is left is to tidy up.
    pub landed: Option<Landed>,
    #[serde(skip)]
    request: Request,
    #[serde(skip)]
    merge: merge::Merge,
    /// Files that the checkout has already as the commit will have them, or that an interrupted landing tore.
    #[serde(skip)]
    in_place: overlap::InPlace,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct PullRequest {
    pub remote: String,
    /// The branch that is pushed.
    pub head: String,
    pub title: String,
    pub body: String,
    /// How many commits of the user's branch the remote lacks. They are not pushed.
    pub unpushed_commits: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Landed {
    pub branch: String,
    /// `None` if there was nothing to commit.
    pub commit: Option<String>,
    /// The address of the pull request.
    pub pull_request: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "result", rename_all = "snake_case")]
pub enum Outcome {
    Landed(Landed),
    /// The run is at Implementation again, and will need a new go.
    SentBack {
        conflicts: Vec<String>,
        reason: String,
    },
}

/// What a landing is about to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    /// Another run of the project is landing.
    Waiting,
    Verifying,
    Committing,
    Pushing,
    /// The branch moved meanwhile.
    StartingOver,
}
