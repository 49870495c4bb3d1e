//! The project's rules, with a search and filters.

use std::iter::once;

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_core::rule::{Action, Scope};
use twiceshy_core::standing::Outcome;
use twiceshy_core::text::one_line;
use twiceshy_rules::book::Listed;

use super::trial;
use crate::web::layout::Page;
use crate::web::messages::text;
use crate::web::parts::{empty_state, with_code_spans};
use crate::web::view::View;

const RULES_PER_PAGE: usize = 40;
const PROBLEMS_SHOWN: usize = 10;

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    let rules = &view.rules;
    let body = html! {
        (view.project_heading(text!(view, "section-rules"), text!(view, "rules-lead", count = rules.in_force)))
        @if view.is_live {
            @for problem in rules.book.problems.iter().take(PROBLEMS_SHOWN) {
                p.problem { (problem) }
            }
            (trial::card(view)?)
        }
        section.card {
            @if rules.ranked.is_empty() {
                (empty_state(text!(view, "rules-empty"), Some("twiceshy adopt")))
            } @else {
                @if view.is_live {
                    (filters(view))
                }
                (matching_rules(view))
            }
        }
    };
    Ok(Page { section: "rules", body })
}

fn filters(view: &View) -> Markup {
    let keyword_filter = |name: &str, any: String, keywords: Vec<&str>| {
        let options = keywords.into_iter().map(|keyword| (keyword, view.keyword(keyword)));
        view.select(name, &any, once(("", any.clone())).chain(options))
    };
    let actions = Action::ALL.iter().map(|action| action.as_str()).collect();
    let scopes = Scope::ALL.iter().map(|scope| scope.as_str()).collect();
    let states = [
        ("", text!(view, "rules-any-state")),
        ("on", text!(view, "rules-in-force")),
        ("off", text!(view, "rules-not-in-force")),
    ];
    html! {
        form.filters data-submits role="search" {
            (view.kept_fields(&[]))
            input type="search" name="q" value=[view.parameter("q")] data-key="/"
                aria-label=(text!(view, "rules-search"))
                placeholder=(text!(view, "rules-search-placeholder"));
            (keyword_filter("action", text!(view, "rules-any-action"), actions))
            (keyword_filter("scope", text!(view, "rules-any-scope"), scopes))
            (view.select("state", text!(view, "rules-any-state"), states))
            button { (text!(view, "rules-search")) }
        }
    }
}

fn matching_rules(view: &View) -> Markup {
    let search = view.parameter("q").unwrap_or_default().to_lowercase();
    let matching = view
        .rules
        .ranked
        .iter()
        .filter(|(_, searchable)| search.split_whitespace().all(|word| searchable.contains(word)))
        .map(|(index, _)| &view.rules.book.rules[*index])
        .filter(|listed| passes_filters(view, listed));
    let (shown, has_more) = view.paged(matching, if view.is_live { RULES_PER_PAGE } else { usize::MAX });
    html! {
        @if shown.is_empty() {
            (empty_state(text!(view, "rules-no-match"), None))
        }
        ul.list {
            @for listed in shown {
                (row(view, listed))
            }
        }
        (view.pager(has_more))
    }
}

fn passes_filters(view: &View, listed: &Listed) -> bool {
    let allows = |filter: &str, value: &str| view.parameter(filter).is_none_or(|chosen| chosen == value);
    allows("action", listed.source.rule.action.as_str())
        && allows("scope", listed.source.scope.as_str())
        && allows("state", if listed.in_force() { "on" } else { "off" })
}

fn row(view: &View, listed: &Listed) -> Markup {
    let rule = &listed.source.rule;
    let story = &view.rules.stories[&listed.source.key()];
    let name = if listed.in_force() { rule.id.clone() } else { listed.source.key().to_string() };
    let (_, reminders) = story.times[Outcome::Missed as usize];
    let (stops, reminders) = if view.is_live {
        (story.incidents.len().saturating_sub(reminders), reminders)
    } else {
        // A global rule has fired in other projects too.
        let here = story.incidents.iter().filter(|incident| incident.project == view.app.project.id);
        let (reminders, stops): (Vec<_>, Vec<_>) = here.partition(|incident| incident.outcome == Outcome::Missed);
        (stops.len(), reminders.len())
    };
    let text = view.rule_text(&listed.source.key(), &rule.text);
    // An export has no page for each rule, so its rows show more of the text, and the correction behind it.
    let max_length = if view.is_live { 200 } else { 2000 };
    let correction = if view.shows_quotes && !view.is_live { story.said.as_ref() } else { None };
    html! {
        li.off[!listed.in_force()] {
            span.first { (view.badge(rule.action)) }
            .what {
                (view.anchor("rule", &[("id", &name)], with_code_spans(&one_line(&text, max_length))))
                small { (view.rule_id(&listed.source.key())) " · " (view.keyword(listed.source.scope)) }
                @if let Some(correction) = correction {
                    blockquote { (correction.quote) }
                }
            }
            @if reminders > 0 {
                span.figures { (text!(view, "count-reminders", count = reminders)) }
            }
            @if stops > 0 {
                span.figures { (text!(view, "count-stops", count = stops)) }
            }
            span.last {
                @if listed.in_force() {
                    (view.badge(story.standing.tier))
                } @else {
                    (view.badge("off"))
                }
            }
        }
    }
}
