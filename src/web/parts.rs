//! Pieces that several pages use.

use std::iter::once;
use std::path::Path;

use maud::{Markup, Render, html};
use twiceshy_core::Millis;
use twiceshy_core::event::Agent;
use twiceshy_core::rule::Scope;
use twiceshy_core::text::clip;
use twiceshy_store::Project;

use super::messages::text;
use super::view::{DEFAULT_DAYS, KEPT_PARAMETERS, View};
use super::words::tone;

const MAX_SHOWN_KIB: usize = 200;
const MAX_SHOWN_BYTES: usize = MAX_SHOWN_KIB * 1024;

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

/// Words of a library or of the system, which exist only in English. A sentence in the reader's language comes first.
pub(super) fn in_english(original: &str) -> Markup {
    html! { " " span.original lang="en" { (with_code_spans(original)) } }
}

/// Text that is data and no part of the interface: the user's words, a rule or a fact.
pub(super) fn own_words(text: &str) -> Markup {
    html! { span translate="no" { (with_code_spans(text)) } }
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

/// Each option is a value and its caption.
pub(super) fn drop_down(
    name: &str,
    label: impl Render,
    chosen: &str,
    options: impl IntoIterator<Item = (impl AsRef<str>, impl Render)>,
) -> Markup {
    html! {
        select name=(name) aria-label=(label) {
            @for (value, caption) in options {
                option value=(value.as_ref()) selected[chosen == value.as_ref()] { (caption) }
            }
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
            Some(project) => self.project_label(project),
            None => id.rsplit_once('-').map_or(id, |(name, _)| name).to_owned(),
        }
    }

    /// The name, and also the path if another project has that name.
    pub(super) fn project_label(&self, project: &Project) -> String {
        let name = project.name();
        let mut known = self.activity.projects.iter().chain([&self.site.project]);
        let has_namesake = self.is_live && known.any(|other| other.id != project.id && other.name() == name);
        if has_namesake { format!("{name} ({})", self.path(&project.root)) } else { name }
    }

    /// With `~` for the user's home.
    pub(super) fn path(&self, path: &Path) -> String {
        match self.app.home().user.as_ref().and_then(|home| path.strip_prefix(home).ok()) {
            Some(rest) => Path::new("~").join(rest).display().to_string(),
            None => path.display().to_string(),
        }
    }

    /// Where something of this scope holds.
    pub(super) fn reach(&self, scope: Scope) -> String {
        let project = self.project_label(&self.app.project);
        match scope {
            Scope::Global => text!(self, "reach-global"),
            Scope::Team => text!(self, "reach-team", project = project),
            Scope::Private => text!(self, "reach-private", project = project),
        }
    }

    pub(super) fn explained(&self, sentence: &str, original: &str) -> Markup {
        html! { (sentence) (in_english(original)) }
    }

    /// A search box, the given lists and a button. `lists` come from `select` and `keyword_filter`.
    pub(super) fn search_form(&self, lists: Markup) -> Markup {
        html! {
            @if self.is_live {
                form.filters data-submits role="search" {
                    (self.kept_fields(&[]))
                    input type="search" name="q" value=[self.parameter("q")] data-key="/"
                        aria-label=(text!(self, "rules-search"))
                        placeholder=(text!(self, "rules-search-placeholder"));
                    (lists)
                    button { (text!(self, "rules-search")) }
                }
            }
        }
    }

    /// A list of keywords to filter by. `any` is the caption of the choice that filters nothing.
    pub(super) fn keyword_filter(&self, name: &str, any: String, keywords: &[impl ToString]) -> Markup {
        let options = keywords.iter().map(|keyword| (keyword.to_string(), self.keyword(keyword.to_string())));
        self.select(name, &any, once((String::new(), any.clone())).chain(options))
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
        drop_down(name, label, self.parameter(name).unwrap_or_default(), options)
    }

    /// The heading of a page about one project, with a list to choose another.
    pub(super) fn project_heading(&self, title: impl Render, lead: impl Render) -> Markup {
        let here = &self.app.project;
        let others = self.activity.projects.iter().filter(|project| project.id != here.id);
        let projects = once(here).chain(others).map(|project| (project.id.as_str(), self.project_label(project)));
        let filters = html! {
            (self.kept_fields(&["project"]))
            (drop_down("project", text!(self, "filter-project"), &here.id, projects))
        };
        let lead = html! {
            (lead)
            @if self.is_live {
                small.where {
                    (text!(self, "needs-project", name = here.name())) " · " code { (self.path(&here.root)) }
                    @if !here.root.is_dir() {
                        " " span.badge.warn { (text!(self, "project-gone")) }
                    }
                }
            }
        };
        self.heading(title, lead, filters)
    }

    /// The heading of a page that can be filtered by project, agent and period.
    pub(super) fn filtered_heading(&self, title: impl Render, lead: impl Render) -> Markup {
        let projects = self.activity.projects.iter().map(|project| (project.id.as_str(), self.project_label(project)));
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
