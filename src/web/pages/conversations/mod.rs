//! The list of conversations, and one conversation with its timeline and score.

mod detail;
mod list;
mod timeline;

use anyhow::Result;
use maud::{Markup, Render, html};
use twiceshy_core::rule::Scope;
use twiceshy_core::score::Part;
use twiceshy_core::text::one_line;
use twiceshy_store::history::Session;

pub(in crate::web) use self::detail::detail;
pub(in crate::web) use self::list::list;
pub(super) use self::list::older_note;
use crate::web::messages::text;
use crate::web::view::View;

/// The first prompt, or the conversation's number if there is none to show.
fn title(view: &View, session: &Session) -> Result<String> {
    Ok(match view.app.opening_of(session.id)? {
        Some(prompt) if view.shows_quotes => one_line(&prompt, 110),
        _ => text!(view, "conversation-untitled", id = session.id.to_string()),
    })
}

/// The project, the agent and the number of calls.
fn subtitle(view: &View, session: &Session, calls: u32) -> String {
    let project = view.project_name(&session.project);
    let agent = session.agent.parse().map_or(session.agent.as_str(), |agent| twiceshy_agents::adapter(agent).title());
    format!("{project} · {agent} · {}", text!(view, "count-calls", count = calls))
}

fn score_tone(score: u8) -> &'static str {
    match score {
        85.. => "good",
        60.. => "warn",
        _ => "bad",
    }
}

pub(super) fn part_name(view: &View, part: Part) -> String {
    match part {
        Part::Errors => text!(view, "score-errors"),
        Part::Retries => text!(view, "score-retries"),
        Part::Corrections => text!(view, "score-corrections"),
        Part::Misuse => text!(view, "score-misuse"),
    }
}

/// Lost points, with a minus unless there are none.
pub(super) fn minus(points: impl ToString) -> String {
    let points = points.to_string();
    if points == "0" { points } else { format!("−{points}") }
}

/// A link to a rule that the history names. `None` if it has no page, because it was undone or held for a while only.
pub(super) fn rule_link(view: &View, project: &str, id: &str, label: impl Render) -> Option<Markup> {
    if project == view.app.project.id {
        let link = || view.anchor("rule", &[("id", id), ("project", project)], label);
        return view.rules.ids.contains(id).then(link);
    }
    match view.activity.projects.iter().find(|known| known.id == project) {
        Some(known) => {
            let has_it = view.site.snapshots.rules(known).ok()?.ids.contains(id);
            has_it.then(|| view.anchor("rule", &[("id", id), ("project", project)], label))
        }
        // A project that twiceshy has no folder for can only have met a global rule.
        None => {
            let is_global = view.rules.ids.contains(id) && view.rules.book.get(id)?.source.scope == Scope::Global;
            is_global.then(|| view.anchor("rule", &[("id", id)], label))
        }
    }
}

/// The rule's id, linked if it has a page.
fn rule_named(view: &View, project: &str, id: &str) -> Markup {
    rule_link(view, project, id, id).unwrap_or_else(|| {
        html! { (id) " " small { (text!(view, "timeline-rule-gone")) } }
    })
}
