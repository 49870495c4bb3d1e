//! Shows the file that sharing a rule or a fact would put into the repository, in a box in which the user can edit it.

use std::path::Path;

use anyhow::{Result, ensure};
use maud::html;
use twiceshy_core::Error;
use twiceshy_rules::share::Wording;

use super::refusal::Refusal;
use super::{memory, rule};
use crate::web::layout::Page;
use crate::web::messages::text;
use crate::web::parts::{editor, hidden_fields};
use crate::web::view::View;

struct Preview<'a> {
    section: &'static str,
    /// The address of the page from which the user came.
    back: String,
    file: &'a Path,
    text: &'a str,
    left_out: &'a [String],
    harm: Option<Error>,
    needs_reading: bool,
    fields: &'a [(&'a str, &'a str)],
}

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    require_folder(view)?;
    let id = view.parameter("id").unwrap_or_default();
    rule::find(view, id)?;
    let plan = view.app.plan_sharing(id, Wording::Lesson, None)?;
    let preview = Preview {
        section: "rules",
        back: view.link("rule", &[("id", id)]),
        file: &plan.file,
        text: &plan.text,
        left_out: &plan.left_out,
        harm: plan.require_harmless(&view.app.project).err(),
        needs_reading: plan.needs_reading,
        fields: &[("edition", &plan.edition)],
    };
    Ok(render(view, &preview))
}

pub(in crate::web) fn fact(view: &View) -> Result<Page> {
    require_folder(view)?;
    let (scope, edition) = (view.parameter("scope").unwrap_or_default(), view.parameter("edition").unwrap_or_default());
    let held = memory::facts(view)
        .into_iter()
        .find(|held| held.scope.as_str() == scope && memory::edition(&held.fact) == edition);
    let held = held.ok_or_else(|| Refusal::not_found(text!(view, "refusal-no-fact")))?;
    let plan = view.app.plan_sharing_of(held, Wording::Lesson)?;
    let preview = Preview {
        section: "memory",
        back: view.link("memory", &[]),
        file: &plan.file,
        text: &plan.text,
        left_out: &plan.left_out,
        harm: plan.require_harmless(&view.app.project).err(),
        needs_reading: plan.needs_reading,
        fields: &[("scope", scope), ("key", &plan.source.fact.key), ("edition", edition)],
    };
    Ok(render(view, &preview))
}

pub(in crate::web) fn require_folder(view: &View) -> Result<()> {
    let root = &view.app.project.root;
    ensure!(root.is_dir(), Refusal::not_found(text!(view, "refusal-project-gone", folder = view.path(root))));
    Ok(())
}

fn render(view: &View, preview: &Preview) -> Page {
    let body = html! {
        .heading {
            div {
                h1 { (text!(view, "share-title")) }
                p.lead { (text!(view, "share-lead")) }
            }
        }
        form.card method="post" {
            p {
                span translate="no" { (view.project_label(&view.app.project)) } " · "
                code { (view.app.name_in_project(preview.file)) }
            }
            @if let Some(error) = &preview.harm {
                p.problem role="alert" { (view.explained(&text!(view, "share-harmful"), &error.cause)) }
            } @else if preview.needs_reading {
                p.problem role="alert" { (text!(view, "share-read-it")) }
            }
            (editor(text!(view, "share-file"), preview.text))
            @if !preview.left_out.is_empty() {
                p.muted { (text!(view, "share-left-out")) }
                @for part in preview.left_out {
                    blockquote { (part) }
                }
            }
            (hidden_fields(preview.fields))
            (hidden_fields(&[("do", "share")]))
            .buttons {
                button.primary { (text!(view, "share-confirm")) }
                a.button href=(preview.back) { (text!(view, "share-cancel")) }
            }
        }
    };
    Page { section: preview.section, body }
}
