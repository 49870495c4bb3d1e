//! An error has a kind, a cause and a hint.
//!
//! Libraries pass errors up inside `anyhow::Error`, which adds context on the way. Converting one back finds the kind
//! and the hint that it was given.

/// What went wrong, for code that has to react. Only people read the words of an error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ErrorKind {
    /// An argument or a file that a person or a model wrote cannot be used.
    Invalid,
    NotFound,
    /// Something has changed meanwhile, and going on would lose that change.
    Conflict,
    /// Only the user may do this, or they have not agreed to it.
    Refused,
    /// A newer twiceshy wrote the data.
    TooNew,
    /// The disk, the network or another program failed.
    System,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", self.in_one_line())]
pub struct Error {
    pub kind: ErrorKind,
    pub cause: String,
    /// What to do next, as a whole sentence.
    pub hint: Option<String>,
}

impl Error {
    pub fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self { kind, cause: cause.into(), hint: None }
    }

    pub fn invalid(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, cause)
    }

    pub fn not_found(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, cause)
    }

    pub fn conflict(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Conflict, cause)
    }

    pub fn refused(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Refused, cause)
    }

    pub fn system(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::System, cause)
    }

    pub fn too_new(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::TooNew, cause).hint("To open it, update twiceshy.")
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    fn in_one_line(&self) -> String {
        match &self.hint {
            Some(hint) => format!("{}. {hint}", self.cause.trim_end_matches('.')),
            None => self.cause.clone(),
        }
    }
}

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        let Some(typed) = error.downcast_ref::<Self>() else {
            let is_system = error.chain().any(|link| link.is::<std::io::Error>());
            let kind = if is_system { ErrorKind::System } else { ErrorKind::Invalid };
            return Self::new(kind, format!("{error:#}"));
        };
        let with_hint = typed.to_string();
        let without_hint = |link: String| if link == with_hint { typed.cause.clone() } else { link };
        let links: Vec<String> = error.chain().map(ToString::to_string).map(without_hint).collect();
        Self { cause: links.join(": "), ..typed.clone() }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::system(error.to_string())
    }
}

impl From<crate::blobs::Damaged> for Error {
    fn from(error: crate::blobs::Damaged) -> Self {
        Self::system(error.to_string()).hint("Run `twiceshy doctor --fix`.")
    }
}

#[cfg(test)]
mod tests {
    use anyhow::Context;

    use super::*;

    #[test]
    fn the_kind_and_the_hint_survive_added_context() {
        let inner: anyhow::Result<()> = Err(Error::not_found("there is no rule `x`").hint("List them.").into());
        let error = Error::from(inner.context("cannot share").unwrap_err());
        assert_eq!((error.kind, error.cause.as_str()), (ErrorKind::NotFound, "cannot share: there is no rule `x`"));
        assert_eq!(error.to_string(), "cannot share: there is no rule `x`. List them.");
    }

    #[test]
    fn an_error_that_is_given_as_context_keeps_what_lies_below_it() {
        let failed: std::io::Result<()> = Err(std::io::Error::other("no space"));
        let error = Error::from(failed.context(Error::system("cannot save").hint("Free some.")).unwrap_err());
        assert_eq!((error.cause.as_str(), error.hint.as_deref()), ("cannot save: no space", Some("Free some.")));
    }

    #[test]
    fn a_failure_of_the_disk_is_the_systems() {
        let failed: std::io::Result<()> = Err(std::io::Error::other("no space"));
        assert_eq!(Error::from(failed.context("cannot save").unwrap_err()).kind, ErrorKind::System);
    }
}
