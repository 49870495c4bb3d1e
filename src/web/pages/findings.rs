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

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    // One more than the pages so far can hold, to tell whether another page follows.
    let findings = view.app.findings((view.page_number() + 1).saturating_mul(PAGE_LENGTH) + 1)?;
    let (shown, has_more) = view.paged(findings.iter(), PAGE_LENGTH);
    let (is_on, cost) = (view.app.config()?.reviewer.enabled, view.app.review_cost_of_a_day()?);
    let body = html! {
        (view.project_heading(text!(view, "section-review"), text!(view, "findings-lead")))
        (tabs(view, "findings"))
        section.card {
            @if is_on {
                p.muted { (text!(view, "findings-cost", calls = cost.calls, tokens = cost.tokens)) }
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
