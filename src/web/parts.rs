//! Pieces that several pages use.

use maud::{Markup, Render, html};
use twiceshy_core::Millis;
use twiceshy_core::event::Agent;
use twiceshy_core::rule::{Rule, Spec};
use twiceshy_core::text::clip;
use twiceshy_rules::replay::Replay;
use twiceshy_store::rules::format::render_spec;

use super::view::{KEPT, USUAL_DAYS, View};
use super::words::tone;

const MAX_SHOWN_BYTES: usize = 200 << 10;

pub(super) fn card(title: &str, body: Markup) -> Markup {
    html! { section.card { h2 { (title) } (body) } }
}

/// Text in which backticks stand around code. Nothing else in it is markup.
pub(super) fn ticked(text: &str) -> Markup {
    let is_paired = text.matches('`').count().is_multiple_of(2);
    html! {
        @if is_paired { @for (at, part) in text.split('`').enumerate() { @if at % 2 == 1 { code.ticked { (part) } } @else { (part) } } } @else { (text) }
    }
}

/// Says what to do first.
pub(super) fn empty(text: &str, command: &str) -> Markup {
    html! { .empty { p { (text) } @if !command.is_empty() { code.command { (command) } } } }
}

pub(super) fn hidden(fields: &[(&str, &str)]) -> Markup {
    html! { @for (name, value) in fields { input type="hidden" name=(name) value=(value); } }
}

/// A browser drops the line end that opens a text area, so one is added for it to drop.
pub(super) fn editor(label: &str, text: &str) -> Markup {
    html! { textarea name="text" aria-label=(label) rows=(text.lines().count().clamp(5, 30) + 1) spellcheck="false" { "\n" (text) } }
}

impl View<'_> {
    pub(super) fn badge(&self, keyword: impl ToString) -> Markup {
        let keyword = keyword.to_string();
        html! { span class={ "badge " (tone(&keyword)) } { (self.word(&keyword)) } }
    }

    pub(super) fn anchor(&self, page: &str, own: &[(&str, &str)], label: impl Render) -> Markup {
        html! { @if self.is_live { a href=(self.link(page, own)) { (label) } } @else { (label) } }
    }

    pub(super) fn time(&self, at: Millis) -> Markup {
        html! { time title=(crate::ui::date(at)) { (self.ago(at)) } }
    }

    pub(super) fn project_name(&self, id: &str) -> String {
        let known = self.activity.projects.iter().find(|project| project.id == id);
        known.map_or_else(|| id.rsplit_once('-').map_or(id, |(name, _)| name).to_owned(), |project| project.name())
    }

    /// For a form that asks for this page again, and sets `own` itself.
    pub(super) fn kept_but(&self, own: &[&str]) -> Markup {
        hidden(
            &KEPT
                .iter()
                .filter(|name| !own.contains(name))
                .filter_map(|name| Some((*name, self.get(name)?)))
                .collect::<Vec<_>>(),
        )
    }

    pub(super) fn select(
        &self,
        name: &str,
        label: &str,
        options: impl IntoIterator<Item = (impl AsRef<str>, impl Render)>,
    ) -> Markup {
        html! {
            select name=(name) aria-label=(label) {
                @for (value, text) in options {
                    option value=(value.as_ref()) selected[self.get(name).unwrap_or_default() == value.as_ref()] { (text) }
                }
            }
        }
    }

    /// The heading of a page about one project.
    pub(super) fn heading(&self, title: &str, lead: impl Render) -> Markup {
        let here = &self.site.project;
        let others = self.activity.projects.iter().filter(|project| project.id != here.id);
        let projects = [(String::new(), here.name())]
            .into_iter()
            .chain(others.map(|project| (project.id.clone(), project.name())));
        self.headed(
            title,
            lead,
            html! { (self.kept_but(&["project"])) (self.select("project", self.t("Project", "项目"), projects)) },
        )
    }

    /// The heading of a page about any projects, agents and period.
    pub(super) fn filtered_heading(&self, title: &str, lead: impl Render) -> Markup {
        let projects = self.activity.projects.iter().map(|project| (project.id.as_str(), project.name()));
        let agents = Agent::ALL.iter().map(|agent| (agent.as_str(), twiceshy_agents::adapter(*agent).title()));
        let days = |days: i64| self.count(days as usize, "day", "天");
        let periods =
            [("7", days(7)), ("", days(USUAL_DAYS)), ("90", days(90)), ("all", self.t("All time", "全部时间").into())];
        let filters = html! {
            (self.kept_but(&["project", "agent", "days"]))
            (self.select("project", self.t("Project", "项目"), [("", self.t("All projects", "全部项目").into())].into_iter().chain(projects)))
            (self.select("agent", self.t("Agent", "智能体"), [("", self.t("All agents", "全部智能体"))].into_iter().chain(agents)))
            (self.select("days", self.t("Period", "时间范围"), periods))
        };
        self.headed(title, lead, filters)
    }

    fn headed(&self, title: &str, lead: impl Render, filters: Markup) -> Markup {
        html! {
            .heading {
                div { h1 { (title) } p.lead { (lead) } }
                @if self.is_live { form.filters data-submits { (filters) noscript { button { (self.t("Show", "查看")) } } } }
            }
        }
    }

    pub(super) fn pager(&self, has_more: bool) -> Markup {
        let (number, to) = (self.page_number(), |number: usize| self.again(&[("page", &number.to_string())]));
        html! {
            @if self.is_live && (has_more || number > 0) {
                nav.pager {
                    @if number > 0 { a.button href=(to(number - 1)) { (self.t("Previous", "上一页")) } }
                    @if has_more { a.button href=(to(number + 1)) { (self.t("Next", "下一页")) } }
                }
            }
        }
    }

    pub(super) fn clipped<'t>(&self, text: &'t str) -> (&'t str, Markup) {
        let note = html! { @if text.len() > MAX_SHOWN_BYTES { p.muted { (self.t("Only the first 200 KiB are shown.", "只显示前 200 KiB。")) } } };
        (clip(text, MAX_SHOWN_BYTES), note)
    }

    pub(super) fn text_block(&self, text: &str) -> Markup {
        let (shown, note) = self.clipped(text.trim());
        html! { pre tabindex="0" { (shown) } (note) }
    }

    /// A rule's check, with its examples.
    pub(super) fn check(&self, rule: &Rule) -> Markup {
        let examples = &rule.spec.examples;
        let spec = Spec { action: None, origin: None, examples: Default::default(), ..rule.spec.clone() };
        html! {
            @if rule.is_advice() {
                p.muted { (self.t("This is advice: the agent is told it, and nothing is stopped.", "这是一条建议：只告知智能体，不拦截任何操作。")) }
            } @else {
                (self.text_block(&render_spec(&spec)))
                ul.examples {
                    @for example in &examples.stop { li { span.badge.bad { (self.t("stops", "拦下")) } code { (example.summary()) } } }
                    @for example in &examples.pass { li { span.badge.good { (self.t("passes", "放行")) } code { (example.summary()) } } }
                }
            }
        }
    }

    pub(super) fn replay(&self, replay: &Replay) -> Markup {
        let (hits, calls) = (replay.hits.len(), replay.calls);
        html! {
            p { (self.t(format!("It matches {hits} of the latest {calls} calls in your history."), format!("在最近的 {calls} 次调用中，它命中 {hits} 次。"))) }
            ul.rows { @for hit in replay.hits.iter().rev().take(4) { li { code { (hit.call) } (self.time(hit.at)) } } }
        }
    }
}
