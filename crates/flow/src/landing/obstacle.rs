//! Why a run cannot land now.

use std::path::PathBuf;

use serde::Serialize;
use twiceshy_core::Error;

use crate::text::first_few;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Obstacle {
    /// The run has not had the last go.
    NotApproved,
    /// A stage of the run has failed.
    Blocked,
    /// The user said no-go.
    Stopped,
    EditedAfterGo {
        files: Vec<String>,
        /// The git reference that has the edits, if the worktree has been cleaned away.
        kept_as: Option<String>,
    },
    /// There are no checks, or they are not trusted.
    NoChecks,
    /// Another clone has the run's worktree.
    OtherClone {
        checkout: PathBuf,
    },
    DetachedHead,
    /// The branch has no commit yet.
    UnbornBranch,
    UnderWay {
        operation: Operation,
    },
    /// The user has uncommitted work in files that the change writes.
    Uncommitted {
        files: Vec<String>,
    },
    BreaksRule {
        rule: String,
        text: String,
    },
    NoRemote,
    NotOnRemote {
        remote: String,
        branch: String,
    },
    /// The change does not fit the remote's branch, which lacks commits that the run was built on.
    NeedsUnpushed {
        remote: String,
        branch: String,
    },
    /// The remote has the branch that would be pushed, with a commit that this run did not make.
    HeadTaken {
        remote: String,
        head: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    Merge,
    Rebase,
    CherryPick,
    Revert,
    Bisect,
}

impl std::fmt::Display for Operation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(serde_json::json!(self).as_str().unwrap_or_default())
    }
}

impl Obstacle {
    /// The refusal of landing the run `id`.
    pub fn error(&self, id: &str) -> Error {
        let (cause, hint) = match self {
            Self::NotApproved => (
                format!("the run {id} has not had your last go"),
                format!("`twiceshy flow status {id}` says what it needs."),
            ),
            Self::Blocked => (format!("the run {id} is blocked"), format!("`twiceshy flow status {id}` says why.")),
            Self::Stopped => {
                (format!("you said no-go to the run {id}"), format!("`twiceshy flow clean {id}` tidies it up."))
            }
            Self::EditedAfterGo { files, kept_as } => (
                format!("the evidence is stale: the run's worktree was edited after your go ({})", first_few(files)),
                match kept_as {
                    Some(reference) => format!(
                        "Give the edit up with `git update-ref -d {reference}`, or verify it for a new go: \
                         twiceshy flow resume {id} --auto"
                    ),
                    None => format!("Undo that, or verify it for a new go: twiceshy flow resume {id} --auto"),
                },
            ),
            Self::NoChecks => (
                "there are no trusted checks, so the change cannot be verified again".into(),
                "`twiceshy flow checks` says what is missing.".into(),
            ),
            Self::OtherClone { checkout } => {
                (format!("the run {id} belongs to another clone"), format!("Land it from {}.", checkout.display()))
            }
            Self::DetachedHead => {
                ("the checkout is on no branch".into(), "Switch to the branch that should get the commit.".into())
            }
            Self::UnbornBranch => ("the branch has no commit yet".into(), "Switch to one that has.".into()),
            Self::UnderWay { operation } => {
                (format!("a {operation} is under way in the checkout"), "Finish or abort it first.".into())
            }
            Self::Uncommitted { files } => (
                format!("the change would overwrite your uncommitted work in {}", first_few(files)),
                "Nothing was changed. Commit that work or move it away, and land again.".into(),
            ),
            Self::BreaksRule { rule, text } => (
                format!("landing would break the rule {rule}: {text}"),
                "Give a --message that keeps it, or land on another branch, or with --pr and --branch.".into(),
            ),
            Self::NoRemote => (
                "it is not clear which remote gets the pull request".into(),
                "Push the branch once with `git push --set-upstream REMOTE BRANCH`.".into(),
            ),
            Self::NotOnRemote { remote, branch } => (
                format!("{remote} has no branch {branch} for a pull request to go to"),
                "Push it first, or switch to the branch that the pull request is for.".into(),
            ),
            Self::NeedsUnpushed { remote, branch } => (
                format!("the change does not work on {remote}/{branch}, which lacks commits that the run began with"),
                "twiceshy does not publish your commits. Push them first.".into(),
            ),
            Self::HeadTaken { remote, head } => {
                (format!("{remote} has a branch {head} with other work on it"), "Name another with --branch.".into())
            }
        };
        Error::conflict(cause).hint(hint)
    }
}
