//! Shows the file that sharing a rule would put into the repository, and asks first.

use anyhow::Result;
use maud::html;

use crate::web::layout::Page;
use crate::web::messages::text;
use crate::web::parts::hidden_fields;
use crate::web::view::View;

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    let id = view.parameter("id").unwrap_or_default();
    let plan = view.app.plan_sharing(id)?;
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
            (view.text_block(&plan.text))
            (hidden_fields(&[("edition", &plan.edition), ("do", "share")]))
            .buttons {
                button.primary { (text!(view, "share-confirm")) }
                a.button href=(rule_page) { (text!(view, "share-cancel")) }
            }
        }
    };
    Ok(Page { section: "rules", body })
}
