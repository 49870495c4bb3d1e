//! What a gate has found, as data. `Display` gives the sentence for the journal, the agent and the terminal, and the
//! dashboard words the same causes in its reader's language.

use std::fmt;

use crate::layer::Layer;
use crate::leftovers::SET_ASIDE;
use crate::stage::Stage;

#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    // Why a stage's work cannot be judged.
    ChecksChangedMeanwhile,
    ForbiddenEdit {
        stage: Stage,
        files: String,
    },
    SetupFailed {
        command: String,
        exit_code: Option<i32>,
        /// The end of what it printed, which may be empty.
        output: String,
    },
    NoChecks,
    UntrustedChecks,
    CheckCannotStart(String),
    FilesChangedAfterChecks,
    /// The agent's own summary, which often is a question.
    AgentCannotGoOn(String),
    // What is wrong with the work.
    CheckFailed {
        command: String,
        exit_code: Option<i32>,
    },
    CheckEdited(String),
    /// In the agent's words.
    Finding(String),
    AgentFailed(String),
    // Cautions, which fail nothing.
    Drift(String),
    AdvisesAgainst(Vec<Cause>),
    NotHeldAgainstAdvice(String),
    NoFileChanged,
    NoLayers,
    /// A source file that an agent wrote where git ignores it. It was moved out of the way.
    IgnoredSource(String),
    MayHoldSecret,
    /// The patch that keeps the edits.
    Interrupted(String),
    /// What the journal has only as a sentence. [`Stored::read`] takes it apart.
    Stored(String),
}

impl Cause {
    pub(crate) fn joined(causes: &[Self]) -> String {
        causes.iter().map(Self::to_string).collect::<Vec<_>>().join("; ")
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ChecksChangedMeanwhile => {
                f.write_str("the checks changed while the agent was at work. Look at them with `twiceshy flow checks`")
            }
            Self::ForbiddenEdit { stage, files } => {
                write!(f, "{stage} may not edit, and changed {files}. That has been undone")
            }
            Self::SetupFailed { command, exit_code, output } => {
                let failed = Self::CheckFailed { command: command.clone(), exit_code: *exit_code };
                write!(f, "the set-up command {failed}{}{output}", if output.is_empty() { "" } else { ":\n" })
            }
            Self::NoChecks => f.write_str(
                "no checks are configured, so nothing can be verified. Find some with `twiceshy flow checks`",
            ),
            Self::UntrustedChecks => {
                f.write_str("the checks in .twiceshy/config.toml are not trusted. Look at them with `twiceshy trust`")
            }
            Self::CheckCannotStart(command) => write!(
                f,
                "the check `{command}` cannot start, and the change is not the reason. \
                 Look at it with `twiceshy flow checks`"
            ),
            Self::FilesChangedAfterChecks => f.write_str("the files changed after the checks had run"),
            Self::AgentCannotGoOn(summary) => write!(f, "the agent cannot go on: {summary}"),
            Self::CheckFailed { command, exit_code: Some(code) } => write!(f, "`{command}` exited with {code}"),
            Self::CheckFailed { command, exit_code: None } => write!(f, "`{command}` did not finish"),
            Self::CheckEdited(path) => {
                write!(f, "{path} was changed, and only a person may change the checks or the rules")
            }
            Self::AgentFailed(summary) => write!(f, "the agent reports failure: {summary}"),
            Self::Drift(drift) => write!(f, "drift: {drift}"),
            Self::AdvisesAgainst(causes) => write!(f, "advises against: {}", Self::joined(causes)),
            Self::NotHeldAgainstAdvice(gap) => write!(f, "not held against advice: {gap}"),
            Self::NoFileChanged => f.write_str("no file was changed"),
            Self::NoLayers => f.write_str("the diff was not held against layers; `twiceshy flow init` finds them"),
            Self::IgnoredSource(path) => {
                write!(f, "git ignores {path}, so it would not land. It was moved to {SET_ASIDE}/ in the worktree")
            }
            Self::MayHoldSecret => f.write_str("the change seems to hold a secret, so look at it before you commit"),
            Self::Interrupted(patch) => {
                write!(f, "a stage was interrupted, and began again without the edits in {patch}")
            }
            Self::Finding(text) | Self::Stored(text) => f.write_str(text),
        }
    }
}

/// The parts of a sentence that a journal stores as one string. A journal cannot be rewritten, because of its
/// checksums, so these forms are a part of its format.
#[derive(Debug, PartialEq)]
pub enum Stored<'s> {
    /// `detail` is what the executor printed, and may be empty.
    ExecutorExited {
        code: &'s str,
        detail: &'s str,
    },
    ExecutorKilled,
    ExecutorTimedOut {
        seconds: &'s str,
    },
    ExecutorFlooded {
        mebibytes: &'s str,
    },
    ExecutorDidNotStart(&'s str),
    ExecutorFailed(&'s str),
    MalformedAnswer(&'s str),
    NoAgentAsked,
    BrokenRule {
        place: &'s str,
        rule: &'s str,
        text: &'s str,
    },
    AgainstAdvice {
        place: &'s str,
        rule: &'s str,
        text: &'s str,
    },
    OutsideLayers {
        stage: Stage,
        path: &'s str,
        layer: Layer,
    },
    WorktreeGone(&'s str),
    NestedRepository {
        folder: &'s str,
        git_folder: &'s str,
    },
    // What the reviewer did not see.
    SomeLeftOut,
    UnprovedFindings {
        count: &'s str,
    },
    NoRoomForRule(&'s str),
    CutForLength {
        path: &'s str,
        lines: &'s str,
    },
    TooManyFiles(&'s str),
    MayHoldSecrets(&'s str),
    Ignored(&'s str),
    Generated(&'s str),
}

type Reader = for<'s> fn(&[&'s str]) -> Option<Stored<'s>>;

/// Each `{}` stands for a part. The first form that fits counts.
const FORMS: &[(&str, Reader)] = &[
    ("the executor exited with {}: {}", |parts| Some(Stored::ExecutorExited { code: parts[0], detail: parts[1] })),
    ("the executor exited with {}", |parts| Some(Stored::ExecutorExited { code: parts[0], detail: "" })),
    ("the executor was killed by a signal", |_| Some(Stored::ExecutorKilled)),
    ("the executor gave no answer in {} second{}", |parts| Some(Stored::ExecutorTimedOut { seconds: parts[0] })),
    ("the executor printed more than {} MiB", |parts| Some(Stored::ExecutorFlooded { mebibytes: parts[0] })),
    ("the executor did not start: {}", |parts| Some(Stored::ExecutorDidNotStart(parts[0]))),
    ("the executor failed: {}", |parts| Some(Stored::ExecutorFailed(parts[0]))),
    ("the executor gave a malformed answer: {}", |parts| Some(Stored::MalformedAnswer(parts[0]))),
    ("the executor asked no agent", |_| Some(Stored::NoAgentAsked)),
    ("{} breaks the rule {}: {}", |parts| Some(Stored::BrokenRule { place: parts[0], rule: parts[1], text: parts[2] })),
    ("{} may go against the advice {}: {}", |parts| {
        Some(Stored::AgainstAdvice { place: parts[0], rule: parts[1], text: parts[2] })
    }),
    ("{} changed {}, which is in {} ({})", |parts| {
        let layer = serde_json::from_value(parts[2].into()).ok()?;
        Some(Stored::OutsideLayers { stage: parts[0].parse().ok()?, path: parts[1], layer })
    }),
    ("the run's worktree {} is gone{}", |parts| Some(Stored::WorktreeGone(parts[0]))),
    ("{} has become a git repository of its own. Delete {}", |parts| {
        Some(Stored::NestedRepository { folder: parts[0], git_folder: parts[1] })
    }),
    ("some of what the advice concerns was left out", |_| Some(Stored::SomeLeftOut)),
    ("the reviewer gave {} finding{}", |parts| Some(Stored::UnprovedFindings { count: parts[0] })),
    ("there was no room for rule {}", |parts| Some(Stored::NoRoomForRule(parts[0]))),
    ("{}: the diff is too long, and was cut by {} changed line{}", |parts| {
        Some(Stored::CutForLength { path: parts[0], lines: parts[1] })
    }),
    ("{}: too many files have changed", |parts| Some(Stored::TooManyFiles(parts[0]))),
    ("{}: it may hold secrets", |parts| Some(Stored::MayHoldSecrets(parts[0]))),
    ("{}: git ignores it", |parts| Some(Stored::Ignored(parts[0]))),
    ("{}: it is generated", |parts| Some(Stored::Generated(parts[0]))),
];

impl<'s> Stored<'s> {
    /// `None` for another program's words, which are shown as they are.
    pub fn read(sentence: &'s str) -> Option<Self> {
        FORMS.iter().find_map(|(form, read)| read(&parts(form, sentence)?))
    }
}

fn parts<'s>(form: &str, sentence: &'s str) -> Option<Vec<&'s str>> {
    let mut pieces = form.split("{}");
    let (mut rest, mut parts) = (sentence.strip_prefix(pieces.next()?)?, Vec::new());
    for piece in pieces {
        let (part, after) = if piece.is_empty() { (rest, "") } else { rest.split_once(piece)? };
        parts.push(part);
        rest = after;
    }
    rest.is_empty().then_some(parts)
}
