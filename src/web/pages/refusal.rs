//! The page for an error: an address that shows nothing, or a form that was refused.

use maud::{Markup, html};
use twiceshy_core::Error;

use crate::web::Fields;
use crate::web::layout::Page;
use crate::web::messages::text;
use crate::web::parts::{editor, hidden_fields, with_code_spans};
use crate::web::view::View;

/// `form` is empty if the request only asked for a page.
pub(in crate::web) fn page(view: &View, error: &Error, form: &Fields) -> Page {
    let (title, back) = if form.is_empty() {
        (text!(view, "refusal-not-shown"), view.link("", &[]))
    } else {
        (text!(view, "refusal-not-changed"), view.link_here(&[]))
    };
    let body = html! {
        .heading {
            h1 { (title) }
        }
        section.card {
            p.problem role="alert" { (error.cause) }
            @if let Some(hint) = &error.hint {
                p { (with_code_spans(hint)) }
            }
            @if let Some(written) = form.get("text").filter(|text| !text.trim().is_empty()) {
                (retry_form(view, form, written))
            } @else {
                a.button href=(back) { (text!(view, "refusal-back")) }
            }
        }
    };
    Page { section: "none", body }
}

/// Hands back what the user wrote, so that they can correct it and send it again, or copy it.
fn retry_form(view: &View, form: &Fields, written: &str) -> Markup {
    let other_fields: Vec<(&str, &str)> =
        form.iter().filter(|(name, _)| *name != "text").map(|(name, value)| (name.as_str(), value.as_str())).collect();
    html! {
        form method="post" {
            p { (text!(view, "refusal-text-kept")) }
            (hidden_fields(&other_fields))
            (editor(text!(view, "refusal-your-text"), written))
            .buttons {
                button.primary { (text!(view, "refusal-retry")) }
                a.button href=(view.link_here(&[])) target="_blank" { (text!(view, "refusal-open-current")) }
            }
        }
    }
}
