//! The project's skills, to install or to archive.

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_core::correction::SkillState;
use twiceshy_store::history::Skill;

use crate::web::layout::Page;
use crate::web::messages::text;
use crate::web::parts::{empty_state, hidden_fields};
use crate::web::view::View;

/// With more skills than this, their files start folded.
const MAX_UNFOLDED: usize = 3;

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    let mut skills = view.app.skills()?;
    skills.retain(|skill| skill.project == view.app.project.id);
    let body = html! {
        (view.project_heading(text!(view, "section-skills"), text!(view, "skills-lead")))
        @if skills.is_empty() {
            .card { (empty_state(text!(view, "skills-empty"), Some("twiceshy skill create"))) }
        }
        @for skill in &skills {
            section.card {
                (heading(view, skill))
                @if view.shows_quotes {
                    details open[skills.len() <= MAX_UNFOLDED] {
                        summary { "SKILL.md" }
                        (view.text_block(&skill.body))
                    }
                }
            }
        }
    };
    Ok(Page { section: "skills", body })
}

fn heading(view: &View, skill: &Skill) -> Markup {
    html! {
        .heading {
            div {
                h3 { (view.quote(&skill.name)) " " (view.badge(skill.state)) }
                p.muted { (text!(view, "count-uses", count = skill.uses)) " · " (view.time(skill.active_at)) }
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
