//! The page for an error: an address that shows nothing, or a form that was refused.

use std::fmt;

use anyhow::{Result, bail};
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use maud::{Markup, html};
use twiceshy_core::{Error, ErrorKind};

use crate::web::Fields;
use crate::web::layout::{self, Page};
use crate::web::messages::{Language, text};
use crate::web::parts::{editor, hidden_fields, in_english, with_code_spans};
use crate::web::view::View;

const CHINESE_FULL_STOP: char = '\u{3002}';

/// An error that the dashboard has put into the reader's language.
#[derive(Debug)]
pub(in crate::web) struct Refusal {
    kind: ErrorKind,
    sentence: String,
    /// A library's own words on it.
    original: Option<String>,
    retry: Retry,
}

/// Whether the text of a refused form can be sent again.
#[derive(Debug)]
enum Retry {
    AsItIs,
    /// What it was about has gone, so it can only be copied.
    Never,
    /// What it was about has changed to `current`. The user is shown that, and the form gets a new value for `field`.
    Over {
        current: String,
        field: &'static str,
        value: String,
    },
}

impl Refusal {
    pub(in crate::web) fn invalid(sentence: String) -> Self {
        Self { kind: ErrorKind::Invalid, sentence, original: None, retry: Retry::AsItIs }
    }

    pub(in crate::web) fn not_found(sentence: String) -> Self {
        Self { kind: ErrorKind::NotFound, retry: Retry::Never, ..Self::invalid(sentence) }
    }

    /// The page that sent the form no longer shows the truth.
    pub(in crate::web) fn stale(sentence: String) -> Self {
        Self { kind: ErrorKind::Conflict, ..Self::not_found(sentence) }
    }

    /// Offers to save the text over `current`, by sending `value` for `field`.
    pub(in crate::web) fn now(self, current: &str, field: &'static str, value: &str) -> Self {
        Self { retry: Retry::Over { current: current.to_owned(), field, value: value.to_owned() }, ..self }
    }

    pub(in crate::web) fn because(self, original: impl ToString) -> Self {
        Self { original: Some(original.to_string()), ..self }
    }

    /// A library's error is in English, so another language says first what kind of error it is.
    fn of(view: &View, error: Error) -> Self {
        if view.language == Language::En || error.cause.ends_with(CHINESE_FULL_STOP) {
            return Self { kind: error.kind, original: error.hint, ..Self::invalid(error.cause) };
        }
        let sentence = match error.kind {
            ErrorKind::Invalid => text!(view, "refusal-invalid"),
            ErrorKind::NotFound => text!(view, "refusal-not-found"),
            ErrorKind::Conflict => text!(view, "refusal-conflict"),
            ErrorKind::Refused => text!(view, "refusal-refused"),
            ErrorKind::TooNew => text!(view, "refusal-too-new"),
            ErrorKind::System => text!(view, "refusal-system"),
        };
        Self { kind: error.kind, ..Self::invalid(sentence).because(error) }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.sentence)
    }
}

impl std::error::Error for Refusal {}

pub(in crate::web) fn no_such_page(view: &View) -> Result<Page> {
    bail!(Refusal::not_found(text!(view, "refusal-no-page")))
}

/// `form` is empty if the request only asked for a page.
pub(in crate::web) fn respond(view: &View, error: anyhow::Error, form: &Fields) -> Response {
    let refusal = error.downcast().unwrap_or_else(|error| Refusal::of(view, error.into()));
    let status = match refusal.kind {
        ErrorKind::System => StatusCode::INTERNAL_SERVER_ERROR,
        _ if form.is_empty() => StatusCode::NOT_FOUND,
        _ => StatusCode::CONFLICT,
    };
    let mut query = view.query.clone();
    if view.require_known_project().is_err() {
        // Otherwise every link on this page would be refused too.
        query.remove("project");
    }
    let renewed = View::new(view.site, query, view.language);
    let view = renewed.as_ref().unwrap_or(view);
    (status, Html(layout::document(view, &page(view, &refusal, form)))).into_response()
}

fn page(view: &View, refusal: &Refusal, form: &Fields) -> Page {
    let (title, back) = if form.is_empty() {
        (text!(view, "refusal-not-shown"), view.link("", &[]))
    } else if refusal.kind == ErrorKind::System {
        // A part of it may have been written.
        (text!(view, "refusal-failed"), view.link_here(&[]))
    } else {
        (text!(view, "refusal-not-changed"), view.link_here(&[]))
    };
    let body = html! {
        .heading {
            h1 { (title) }
        }
        section.card {
            p.problem role="alert" {
                (with_code_spans(&refusal.sentence))
                (refusal.original.as_deref().map(in_english).unwrap_or_default())
            }
            @if let Some(written) = form.get("text").filter(|text| !text.trim().is_empty()) {
                (retry_form(view, form, written, &refusal.retry))
            } @else {
                a.button href=(back) { (text!(view, "refusal-back")) }
            }
        }
    };
    Page { section: "none", body }
}

/// Hands back what the user wrote, so that they can correct it and send it again, or copy it.
fn retry_form(view: &View, form: &Fields, written: &str, retry: &Retry) -> Markup {
    let mut fields: Vec<(&str, &str)> =
        form.iter().filter(|(name, _)| *name != "text").map(|(name, value)| (name.as_str(), value.as_str())).collect();
    if let Retry::Over { field, value, .. } = retry {
        fields.retain(|(name, _)| name != field);
        fields.push((field, value));
    }
    html! {
        @if let Retry::Over { current, .. } = retry {
            p { (text!(view, "refusal-current")) }
            (view.text_block(current))
        }
        form method="post" {
            p { (text!(view, "refusal-text-kept")) }
            (hidden_fields(&fields))
            (editor(text!(view, "refusal-your-text"), written))
            .buttons {
                @match retry {
                    Retry::AsItIs => button.primary { (text!(view, "refusal-retry")) },
                    Retry::Over { .. } => button.primary { (text!(view, "refusal-save-over")) },
                    Retry::Never => {},
                }
                a.button href=(view.link_here(&[])) target="_blank" { (text!(view, "refusal-open-current")) }
            }
        }
    }
}
