//! Why a call to the extractor brought no answer.

use std::fmt::Display;

use twiceshy_core::Millis;
use twiceshy_core::text::one_line;
use twiceshy_store::redact;

/// What a failure is due to, which decides whether the job is tried again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Blame {
    /// The service is busy or down, or the settings are wrong. Any question would have failed.
    Service,
    /// It may be the service or this question, as with a timeout.
    Unclear,
    /// The server does not take this question.
    Question,
    /// The model answered, and its answer is of no use.
    Answer,
}

#[derive(Debug)]
pub(super) struct Failure {
    pub blame: Blame,
    pub cause: String,
    /// How long the server has asked to be left alone.
    pub retry_after: Option<Millis>,
}

impl Failure {
    /// `what` continues "the extractor".
    pub(super) fn new(blame: Blame, what: impl Display) -> Self {
        Self { blame, cause: format!("the extractor {what}"), retry_after: None }
    }
}

/// A provider's own words, made fit for a terminal and for the log of faults.
pub(super) fn quoted(words: &str) -> String {
    one_line(&redact(words), 200)
}
