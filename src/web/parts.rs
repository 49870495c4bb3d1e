//! Pieces that several pages use.

use std::iter::once;

use maud::{Markup, Render, html};
use twiceshy_core::Millis;
use twiceshy_core::event::Agent;
use twiceshy_core::rule::{Rule, Spec};
use twiceshy_core::text::clip;
use twiceshy_rules::format::render_spec;
use twiceshy_rules::replay::Replay;

use super::messages::text;
use super::view::{DEFAULT_DAYS, KEPT_PARAMETERS, View};
use super::words::tone;

const MAX_SHOWN_KIB: usize = 200;
const MAX_SHOWN_BYTES: usize = MAX_SHOWN_KIB * 1024;
const REPLAY_HITS_SHOWN: usize = 4;

pub(super) fn card(title: impl Render, body: Markup) -> Markup {
    html! {
        section.card {
            h2 { (title) }
            (body)
        }
    }
}

/// Shows what stands between backticks as code. Nothing else in the text is treated as markup.
pub(super) fn with_code_spans(text: &str) -> Markup {
    let is_paired = text.matches('`').count().is_multiple_of(2);
    if !is_paired {
        return html! { (text) };
    }
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 1 {
                code.ticked { (part) }
            } @else {
                (part)
            }
        }
    }
}

/// Stands in for a list that has nothing in it, and may name the command that would fill it.
pub(super) fn empty_state(explanation: impl Render, command: Option<&str>) -> Markup {
    html! {
        .empty {
            p { (explanation) }
            @if let Some(command) = command {
                code.command { (command) }
            }
        }
    }
}

pub(super) fn hidden_fields(fields: &[(&str, &str)]) -> Markup {
    html! {
        @for (name, value) in fields {
            input type="hidden" name=(name) value=(value);
        }
    }
}

pub(super) fn editor(label: impl Render, text: &str) -> Markup {
    let rows = text.lines().count().clamp(5, 30) + 1;
    html! {
        textarea name="text" aria-label=(label) rows=(rows) spellcheck="false" {
            // A browser drops a newline at the start of a text area. This one protects the text's own.
            "\n" (text)
        }
    }
}

impl View<'_> {
    pub(super) fn badge(&self, keyword: impl ToString) -> Markup {
        let keyword = keyword.to_string();
        html! {
            span class={ "badge " (tone(&keyword)) } { (self.keyword(&keyword)) }
        }
    }

    /// A link to another page. An export shows only the label.
    pub(super) fn anchor(&self, page: &str, parameters: &[(&str, &str)], label: impl Render) -> Markup {
        html! {
            @if self.is_live {
                a href=(self.link(page, parameters)) { (label) }
            } @else {
                (label)
            }
        }
    }

    pub(super) fn time(&self, at: Millis) -> Markup {
        html! {
            time title=(twiceshy_store::clock::local_time(at)) { (self.ago(at)) }
        }
    }

    /// A project that is no longer known is named by its id, without the hash at the end.
    pub(super) fn project_name(&self, id: &str) -> String {
        match self.activity.projects.iter().find(|project| project.id == id) {
            Some(project) => project.name(),
            None => id.rsplit_once('-').map_or(id, |(name, _)| name).to_owned(),
        }
    }

    /// Hidden fields that carry the kept parameters through a form, except those that the form sets itself.
    pub(super) fn kept_fields(&self, except: &[&str]) -> Markup {
        let fields: Vec<(&str, &str)> = KEPT_PARAMETERS
            .into_iter()
            .filter(|name| !except.contains(name))
            .filter_map(|name| Some((name, self.parameter(name)?)))
            .collect();
        hidden_fields(&fields)
    }

    /// A drop-down list for the query parameter `name`. Each option is a value and its caption.
    pub(super) fn select(
        &self,
        name: &str,
        label: impl Render,
        options: impl IntoIterator<Item = (impl AsRef<str>, impl Render)>,
    ) -> Markup {
        let chosen = self.parameter(name).unwrap_or_default();
        html! {
            select name=(name) aria-label=(label) {
                @for (value, caption) in options {
                    option value=(value.as_ref()) selected[chosen == value.as_ref()] { (caption) }
                }
            }
        }
    }

    /// The heading of a page about one project, with a list to choose another.
    pub(super) fn project_heading(&self, title: impl Render, lead: impl Render) -> Markup {
        let here = &self.site.project;
        let others = self.activity.projects.iter().filter(|project| project.id != here.id);
        let projects = once(("", here.name())).chain(others.map(|project| (project.id.as_str(), project.name())));
        let filters = html! {
            (self.kept_fields(&["project"]))
            (self.select("project", text!(self, "filter-project"), projects))
        };
        self.heading(title, lead, filters)
    }

    /// The heading of a page that can be filtered by project, agent and period.
    pub(super) fn filtered_heading(&self, title: impl Render, lead: impl Render) -> Markup {
        let projects = self.activity.projects.iter().map(|project| (project.id.as_str(), project.name()));
        let projects = once(("", text!(self, "filter-all-projects"))).chain(projects);
        let agents = Agent::ALL.iter().map(|&agent| (agent.as_str(), twiceshy_agents::adapter(agent).title().into()));
        let agents = once(("", text!(self, "filter-all-agents"))).chain(agents);
        let days = |days: i64| text!(self, "filter-days", count = days);
        let periods =
            [("7", days(7)), ("", days(DEFAULT_DAYS)), ("90", days(90)), ("all", text!(self, "filter-all-time"))];
        let filters = html! {
            (self.kept_fields(&["project", "agent", "days"]))
            // A list keeps its search and its order.
            @for name in ["q", "sort"] {
                (hidden_fields(self.parameter(name).map(|value| (name, value)).as_slice()))
            }
            (self.select("project", text!(self, "filter-project"), projects))
            (self.select("agent", text!(self, "filter-agent"), agents))
            (self.select("days", text!(self, "filter-period"), periods))
        };
        self.heading(title, lead, filters)
    }

    fn heading(&self, title: impl Render, lead: impl Render, filters: Markup) -> Markup {
        html! {
            .heading {
                div {
                    h1 { (title) }
                    p.lead { (lead) }
                }
                @if self.is_live {
                    form.filters data-submits {
                        (filters)
                        noscript {
                            button { (text!(self, "filter-show")) }
                        }
                    }
                }
            }
        }
    }

    pub(super) fn pager(&self, has_more: bool) -> Markup {
        let current = self.page_number();
        let link_to = |number: usize| self.link_here(&[("page", &number.to_string())]);
        html! {
            @if self.is_live && (has_more || current > 0) {
                nav.pager {
                    @if current > 0 {
                        a.button href=(link_to(current - 1)) { (text!(self, "pager-previous")) }
                    }
                    @if has_more {
                        a.button href=(link_to(current + 1)) { (text!(self, "pager-next")) }
                    }
                }
            }
        }
    }

    /// As much of a text as a page shows, and a note if that is not all of it.
    pub(super) fn clipped<'t>(&self, text: &'t str) -> (&'t str, Markup) {
        let note = html! {
            @if text.len() > MAX_SHOWN_BYTES {
                p.muted { (text!(self, "text-clipped", size = MAX_SHOWN_KIB)) }
            }
        };
        (clip(text, MAX_SHOWN_BYTES), note)
    }

    pub(super) fn text_block(&self, text: &str) -> Markup {
        let (shown, note) = self.clipped(text.trim());
        html! {
            pre tabindex="0" { (shown) }
            (note)
        }
    }

    /// A rule's check, with its examples.
    pub(super) fn check(&self, rule: &Rule) -> Markup {
        if rule.is_advice() {
            return html! { p.muted { (text!(self, "check-is-advice")) } };
        }
        let spec = Spec { action: None, origin: None, examples: Default::default(), ..rule.spec.clone() };
        html! {
            (self.text_block(&render_spec(&spec)))
            ul.examples {
                @for call in &rule.spec.examples.stop {
                    (example("bad", text!(self, "check-stops"), call.summary()))
                }
                @for call in &rule.spec.examples.pass {
                    (example("good", text!(self, "check-passes"), call.summary()))
                }
            }
        }
    }

    /// How often a rule would have fired in the history, with the latest hits.
    pub(super) fn replay(&self, replay: &Replay) -> Markup {
        html! {
            p { (text!(self, "replay-summary", hits = replay.hits.len(), count = replay.calls)) }
            ul.rows {
                @for hit in replay.hits.iter().rev().take(REPLAY_HITS_SHOWN) {
                    li {
                        code { (hit.call) }
                        (self.time(hit.at))
                    }
                }
            }
        }
    }
}

/// An item of a `ul.examples` list: a call, with a badge that says what it is an example of.
pub(super) fn example(tone: &str, label: impl Render, call: impl Render) -> Markup {
    html! {
        li {
            span class={ "badge " (tone) } { (label) }
            code { (call) }
        }
    }
}

/// An item of a `ul.rows` list, with a label on the left and a figure on the right.
pub(super) fn figure_row(label: impl Render, figure: impl Render) -> Markup {
    html! {
        li {
            (label)
            b { (figure) }
        }
    }
}
