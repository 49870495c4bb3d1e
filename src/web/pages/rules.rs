//! The project's rules, with a search and filters.

use std::cmp::Reverse;

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_core::rule::{Action, Scope};
use twiceshy_core::standing::Outcome;
use twiceshy_core::text::one_line;
use twiceshy_rules::book::{Listed, Problem, id_of};

use super::trial;
use crate::web::layout::Page;
use crate::web::messages::text;
use crate::web::parts::{empty_state, own_words, with_code_spans};
use crate::web::view::View;

const RULES_PER_PAGE: usize = 40;
const PROBLEMS_SHOWN: usize = 10;

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    let rules = &view.rules;
    let body = html! {
        (view.project_heading(text!(view, "section-rules"), text!(view, "rules-lead", count = rules.in_force)))
        @if view.is_live {
            @for problem in rules.book.problems.iter().take(PROBLEMS_SHOWN) {
                (problem_line(view, problem))
            }
            (trial::card(view)?)
        }
        section.card {
            @if rules.ranked.is_empty() {
                (empty_state(text!(view, "rules-empty"), Some("twiceshy adopt")))
            } @else {
                (filters(view))
                (matching_rules(view))
            }
        }
    };
    Ok(Page { section: "rules", body })
}

fn problem_line(view: &View, Problem { file, line, message }: &Problem) -> Markup {
    let (id, sentence) = (id_of(file), text!(view, "rules-problem", file = view.path(file), line = *line));
    let mut names = Scope::ALL.iter().map(|scope| format!("{scope}:{id}"));
    let name =
        names.find(|name| view.rules.book.unreadable(&view.app.project, name).is_some_and(|own| own.file == *file));
    html! {
        p.problem {
            @if let Some(name) = name {
                (view.anchor("rule", &[("id", &name)], text!(view, "rules-mend"))) " · "
            }
            (view.explained(&sentence, message))
        }
    }
}

fn filters(view: &View) -> Markup {
    let states = [
        ("", text!(view, "filter-any-state")),
        ("on", text!(view, "rules-in-force")),
        ("probation", view.keyword("on probation")),
        ("off", text!(view, "rules-not-in-force")),
    ];
    let orders = [
        ("", text!(view, "sort-fired-most")),
        ("fired", text!(view, "sort-fired-last")),
        ("changed", text!(view, "sort-changed")),
        ("name", text!(view, "sort-name")),
    ];
    view.search_form(html! {
        (view.keyword_filter("action", text!(view, "rules-any-action"), Action::ALL))
        (view.keyword_filter("scope", text!(view, "rules-any-scope"), Scope::ALL))
        (view.select("state", text!(view, "filter-any-state"), states))
        (view.select("sort", text!(view, "sort-label"), orders))
    })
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
    let length = if view.is_live { RULES_PER_PAGE } else { usize::MAX };
    let (shown, has_more) = match view.parameter("sort") {
        Some(order) => view.paged(sorted(view, matching.collect(), order).into_iter(), length),
        None => view.paged(matching, length),
    };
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

fn sorted<'r>(view: &View, mut rules: Vec<&'r Listed>, order: &str) -> Vec<&'r Listed> {
    let story = |listed: &Listed| &view.rules.stories[&listed.source.key()];
    match order {
        "fired" => rules.sort_by_cached_key(|listed| Reverse(story(listed).incidents.first().map(|own| own.at))),
        "changed" => rules.sort_by_cached_key(|listed| Reverse(story(listed).changes.last().map(|own| own.at))),
        "name" => rules.sort_by_key(|listed| &listed.source.rule.id),
        _ => {}
    }
    rules
}

fn passes_filters(view: &View, listed: &Listed) -> bool {
    let rule = &listed.source.rule;
    view.allows("action", rule.action.as_str())
        && view.allows("scope", listed.source.scope.as_str())
        && (view.allows("state", if listed.in_force() { "on" } else { "off" })
            || listed.in_force() && rule.is_on_probation() && view.allows("state", "probation"))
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
                (view.anchor("rule", &[("id", &name)], own_words(&one_line(&text, max_length))))
                small {
                    (view.rule_id(&listed.source.key())) " · " (view.reach(listed.source.scope))
                    // A moment may name a command or a file, which an export leaves out.
                    @if view.is_live && rule.is_advice() && let [first, rest @ ..] = &view.timetable(&rule.spec)[..] {
                        " · " (with_code_spans(first))
                        @if !rest.is_empty() { " …" }
                    }
                }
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
                @if listed.in_force() && rule.is_on_probation() {
                    (view.badge("on probation"))
                } @else if listed.in_force() {
                    (view.badge(story.standing.tier))
                } @else {
                    (view.badge("off"))
                }
            }
        }
    }
}
