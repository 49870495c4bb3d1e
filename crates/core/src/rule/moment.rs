//! The entries of a rule's `before` and `after`.

use std::fmt;

use super::Spec;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment<'a> {
    /// The user has sent a request.
    Task,
    Edit,
    Command(&'a str),
    Commit,
    Push,
    PullRequest,
    /// The end of a turn that changed something.
    Finish,
}

impl<'a> Moment<'a> {
    /// Whatever is not the name of a moment is a command.
    pub fn of(written: &'a str) -> Self {
        match written.trim().to_lowercase().replace(['_', ' '], "-").as_str() {
            "task" => Self::Task,
            "edit" => Self::Edit,
            "commit" => Self::Commit,
            "push" => Self::Push,
            "pull-request" | "pr" => Self::PullRequest,
            "finish" => Self::Finish,
            _ => Self::Command(written.trim()),
        }
    }
}

/// The words that follow "before" or "after".
impl fmt::Display for Moment<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Task => "a task",
            Self::Edit => "an edit",
            Self::Command(command) => return write!(f, "`{command}`"),
            Self::Commit => "a commit",
            Self::Push => "a push",
            Self::PullRequest => "a pull request",
            Self::Finish => "the end of a turn",
        })
    }
}

/// People write `before: commit, push`, which YAML takes for one entry.
fn moments_in(entries: &[String]) -> impl Iterator<Item = Moment<'_>> {
    entries.iter().flat_map(|entry| entry.split(", ")).map(Moment::of)
}

impl Spec {
    pub fn moments_before(&self) -> impl Iterator<Item = Moment<'_>> {
        moments_in(&self.before)
    }

    pub fn moments_after(&self) -> impl Iterator<Item = Moment<'_>> {
        moments_in(&self.after)
    }

    pub fn comes_before(&self, moment: Moment) -> bool {
        self.moments_before().any(|own| own == moment)
    }

    /// Whether the advice is about work on its `paths`, and not only about what has to follow some action.
    pub fn concerns_its_files(&self) -> bool {
        !self.paths.is_empty() && (self.after.is_empty() || !self.before.is_empty())
    }

    /// Whether the advice is held against a turn that changed its files.
    pub fn is_reviewed(&self) -> bool {
        self.review
            || self.moments_before().any(|own| matches!(own, Moment::Edit | Moment::Finish))
            || self.moments_after().any(|own| own == Moment::Edit)
            || !self.paths.is_empty() && self.before.is_empty() && self.after.is_empty()
    }

    /// When the advice is given, as phrases such as "before a commit".
    pub fn timetable(&self) -> Vec<String> {
        let mut times = Vec::new();
        times.extend(self.concerns_its_files().then(|| "when one of its files is read or changed".to_owned()));
        times.extend(self.moments_before().filter(|own| *own != Moment::Finish).map(|own| format!("before {own}")));
        times.extend(self.moments_after().map(|own| format!("after {own}")));
        times.extend((!self.remind.is_empty()).then(|| "when `remind` matches".to_owned()));
        times.extend(self.is_reviewed().then(|| "in the review at the end of a turn".to_owned()));
        times
    }
}
