use anyhow::Result;
use maud::html;
use twiceshy_core::correction::SkillState;

use crate::web::layout::Page;
use crate::web::parts::{empty, hidden};
use crate::web::view::View;

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    let mut skills = view.history.skills()?;
    skills.retain(|skill| skill.project == view.project.id);
    let body = html! {
        (view.heading(view.t("Skills", "技能"), view.t("Work that succeeded several times, written down for your agents.", "把多次做成的事写下来，交给智能体复用。")))
        @if skills.is_empty() {
            .card { (empty(view.t("One is drafted when you have done the same steps three times. To make one of your last task:", "同样的步骤做满三次，就会起草一个技能。也可以用上一个任务直接生成："), "twiceshy skill create")) }
        }
        @for skill in &skills {
            section.card {
                .heading {
                    div {
                        h3 { (view.quote(&skill.name)) " " (view.badge(skill.state)) }
                        p.muted { (view.count(skill.uses as usize, "use", "次使用")) " · " (view.time(skill.active_at)) }
                    }
                    @if view.is_live { form.buttons method="post" {
                        (hidden(&[("item", &skill.name)]))
                        @if skill.state != SkillState::Installed { button.primary name="do" value="install" { (view.t("Install", "安装")) } }
                        @if skill.state != SkillState::Archived { button name="do" value="archive" { (view.t("Archive", "归档")) } }
                    } }
                }
                @if view.shows_quotes { details open[skills.len() < 4] { summary { "SKILL.md" } (view.text_block(&skill.body)) } }
            }
        }
    };
    Ok(Page { section: "skills", body })
}
