//! Shows the file that sharing a rule would put into the repository, in a box in which the user can edit it.

use anyhow::Result;
use maud::html;
use twiceshy_rules::share::Wording;

use crate::web::actions::Done;
use crate::web::layout::Page;
use crate::web::messages::text;
use crate::web::parts::{editor, hidden_fields};
use crate::web::view::View;

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    let id = view.parameter("id").unwrap_or_default();
    let plan = view.app.plan_sharing(id, Wording::Lesson, None)?;
    let rule_page = view.link("rule", &[("id", id)]);
    let body = html! {
        .heading {
            div {
                h1 { (text!(view, "share-title")) }
                p.lead { (text!(view, "share-lead")) }
            }
        }
        form.card method="post" action=(rule_page) {
            p {
                code { (view.app.name_in_project(&plan.file)) }
            }
            @if let Err(error) = plan.require_harmless(&view.app.project) {
                p.problem role="alert" { (error.cause) }
            } @else if plan.needs_reading {
                p.problem role="alert" { (text!(view, "share-read-it")) }
            }
            (editor(text!(view, "share-file"), &plan.text))
            @if !plan.left_out.is_empty() {
                p.muted { (text!(view, "share-left-out")) }
                @for part in &plan.left_out {
                    blockquote { (part) }
                }
            }
            (hidden_fields(&[("edition", &plan.edition), ("do", "share")]))
            .buttons {
                button.primary { (text!(view, "share-confirm")) }
                a.button href=(rule_page) { (text!(view, "share-cancel")) }
            }
        }
    };
    Ok(Page { section: "rules", body })
}

/// Writes `file`, which the user had in front of them in the box. Without one, only a sure lesson is written.
pub(in crate::web) fn submit(view: &View, name: &str, file: Option<String>) -> Result<Done> {
    let sharing = view.app.plan_sharing(name, file.as_deref().map_or(Wording::Lesson, Wording::File), None)?;
    view.app.share(&sharing)?;
    Ok(Done { message: text!(view, "done-rule-shared"), next: view.link("rule", &[("id", &sharing.id)]) })
}
