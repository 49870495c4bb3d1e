//! The project's skills, to install or to archive.

use std::cmp::Reverse;

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_core::correction::SkillState;
use twiceshy_learn::skills::text_in_use;
use twiceshy_store::history::Skill;

use crate::web::layout::Page;
use crate::web::messages::text;
use crate::web::parts::{empty_state, hidden_fields, own_words};
use crate::web::view::View;

/// With more skills than this, their files start folded.
const MAX_UNFOLDED: usize = 3;
const SKILLS_PER_PAGE: usize = 10;

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    let mut skills = view.app.skills()?;
    skills.retain(|skill| skill.project == view.app.project.id);
    let has_any = !skills.is_empty();
    skills.retain(|skill| {
        view.allows("state", skill.state.as_str()) && view.is_searched_for(&format!("{} {}", skill.name, skill.body))
    });
    match view.parameter("sort") {
        Some("name") => skills.sort_by(|a, b| a.name.cmp(&b.name)),
        Some("uses") => skills.sort_by_key(|skill| Reverse(skill.uses)),
        _ => skills.sort_by_key(|skill| (skill.state == SkillState::Archived, Reverse(skill.active_at))),
    }
    let (shown, has_more) = view.paged(skills.iter(), if view.is_live { SKILLS_PER_PAGE } else { usize::MAX });
    let orders =
        [("", text!(view, "sort-newest")), ("uses", text!(view, "sort-uses")), ("name", text!(view, "sort-name"))];
    let body = html! {
        (view.project_heading(text!(view, "section-skills"), text!(view, "skills-lead")))
        @if has_any {
            (view.search_form(html! {
                (view.keyword_filter("state", text!(view, "filter-any-state"), SkillState::ALL))
                (view.select("sort", text!(view, "sort-label"), orders))
            }))
            @if shown.is_empty() {
                .card { (empty_state(text!(view, "filter-no-match"), None)) }
            }
        } @else {
            .card { (empty_state(text!(view, "skills-empty"), Some("twiceshy skill create"))) }
        }
        @for skill in &shown {
            section.card {
                (heading(view, skill))
                @if view.shows_quotes {
                    details open[shown.len() <= MAX_UNFOLDED] {
                        summary { "SKILL.md" }
                        (view.text_block(&text_in_use(skill)))
                    }
                }
            }
        }
        (view.pager(has_more))
    };
    Ok(Page { section: "skills", body })
}

fn heading(view: &View, skill: &Skill) -> Markup {
    html! {
        .heading {
            div {
                h3 { (own_words(&view.quote(&skill.name))) " " (view.badge(skill.state)) }
                p.muted {
                    (text!(view, "count-uses", count = skill.uses)) " · " (view.time(skill.active_at)) " · "
                    (text!(view, "skill-reach", project = view.project_label(&view.app.project)))
                }
            }
            @if view.is_live {
                (buttons(view, skill))
            }
        }
    }
}

fn buttons(view: &View, skill: &Skill) -> Markup {
    html! {
        form.buttons method="post" {
            (hidden_fields(&[("item", &skill.name)]))
            @if skill.state != SkillState::Installed {
                button.primary name="do" value="install" { (text!(view, "skill-install")) }
            }
            @if skill.state != SkillState::Archived {
                button name="do" value="archive" { (text!(view, "skill-archive")) }
            }
        }
    }
}
