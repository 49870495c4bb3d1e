//! Where the reviewer, a second model, found that a turn went against some advice.

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_core::text::one_line;
use twiceshy_store::history::Touch;

use super::review::tabs;
use crate::web::layout::Page;
use crate::web::messages::text;
use crate::web::parts::{empty_state, own_words, with_code_spans};
use crate::web::view::View;

const PAGE_LENGTH: usize = 10;
const FINDINGS_READ: usize = 1000;

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    let mut findings = view.app.findings(FINDINGS_READ)?;
    if view.parameter("sort") == Some("oldest") {
        findings.reverse();
    }
    let (shown, has_more) = view.paged(findings.iter().filter(|finding| is_wanted(view, finding)), PAGE_LENGTH);
    let (is_on, cost) = (view.app.config()?.reviewer.enabled, view.app.review_cost_of_a_day()?);
    let body = html! {
        (view.project_heading(text!(view, "section-review"), text!(view, "findings-lead")))
        (tabs(view, "findings"))
        section.card {
            @if is_on {
                p.muted { (text!(view, "findings-cost", calls = cost.calls, tokens = cost.tokens)) }
            }
            @if !findings.is_empty() {
                (filters(view))
                @if shown.is_empty() {
                    (empty_state(text!(view, "filter-no-match"), None))
                }
            }
            ul.findings {
                @for finding in shown {
                    (row(view, finding)?)
                }
            }
            (view.pager(has_more))
            @if !is_on {
                (empty_state(with_code_spans(&text!(view, "findings-off")), None))
            } @else if findings.is_empty() {
                (empty_state(text!(view, "findings-empty"), None))
            }
        }
    };
    Ok(Page { section: "review", body })
}

fn filters(view: &View) -> Markup {
    let states = [
        ("", text!(view, "filter-any-state")),
        ("open", text!(view, "findings-not-mended")),
        ("mended", text!(view, "advice-mended")),
    ];
    let orders = [("", text!(view, "sort-newest")), ("oldest", text!(view, "sort-oldest"))];
    view.search_form(html! {
        (view.select("state", text!(view, "filter-any-state"), states))
        (view.select("sort", text!(view, "sort-label"), orders))
    })
}

fn is_wanted(view: &View, finding: &Touch) -> bool {
    let words = || view.rules.book.get(&finding.rule).map_or("", |listed| &listed.source.rule.text);
    view.allows("state", if finding.mended_at.is_some() { "mended" } else { "open" })
        && (view.parameter("q").is_none() || view.is_searched_for(&format!("{} {}", finding.rule, words())))
}

fn row(view: &View, finding: &Touch) -> Result<Markup> {
    let listed = view.rules.book.get(&finding.rule);
    Ok(html! {
        li {
            .finding {
                span.what {
                    @match listed.map(|listed| one_line(&listed.source.rule.text, 200)) {
                        Some(words) => (view.anchor("rule", &[("id", &finding.rule)], own_words(&words))),
                        None => code { (finding.rule) },
                    }
                }
                @if finding.mended_at.is_some() {
                    span.badge.good { (text!(view, "advice-mended")) }
                } @else {
                    span.badge.warn { (text!(view, "findings-not-mended")) }
                }
            }
            .breach {
                @if let Some(quote) = view.app.quote_of_finding(finding)? {
                    code { (quote) }
                }
                small {
                    (view.anchor("conversation", &[("id", &finding.session.to_string())], view.time(finding.at)))
                    @if let Some(listed) = listed { " · " (view.reach(listed.source.scope)) }
                }
            }
        }
    })
}
