//! A conversation's entries, each with what it cost or why it cost nothing.

use maud::{Markup, html};
use twiceshy_core::score::{AdviceOutcome, Part, Points};
use twiceshy_core::text::one_line;
use twiceshy_reports::marks::Reason;
use twiceshy_reports::timeline::{Moment, What};
use twiceshy_store::clock;

use super::{minus, part_name, rule_named};
use crate::web::messages::text;
use crate::web::view::View;
use crate::web::words::response_keyword;

const MOMENTS_PER_PAGE: usize = 200;
const MESSAGE_CHARS: usize = 600;
const OUTPUT_CHARS: usize = 200;

/// With `only`, it has the entries of that part from all pages, and each links to its place among the others.
pub(super) fn render(view: &View, project: &str, moments: &[Moment], only: Option<Part>) -> Markup {
    let is_wanted = |moment: &Moment| only.is_none() || moment.marks.iter().any(|(reason, _)| reason.part() == only);
    let wanted = moments.iter().enumerate().filter(|(_, moment)| is_wanted(moment));
    let (shown, has_more) = view.paged(wanted, MOMENTS_PER_PAGE);
    let in_context = |place: usize| {
        let page = (place / MOMENTS_PER_PAGE).to_string();
        format!("{}#entry-{place}", view.link_here(&[("part", ""), ("page", &page)]))
    };
    // The heading names the first day.
    let mut day = moments.first().map(|first| clock::local_date(first.at));
    html! {
        @if let Some(part) = only {
            p.muted {
                (text!(view, "timeline-only", part = part_name(view, part))) " "
                a href=(view.link_here(&[("part", ""), ("page", "")])) { (text!(view, "timeline-all")) }
            }
        }
        @if moments.is_empty() {
            p.muted { (text!(view, "timeline-empty")) }
        }
        ol.timeline {
            @for (place, moment) in shown {
                @let date = clock::local_date(moment.at);
                li id={ "entry-" (place) } class=(tone(moment)) {
                    time title=(clock::local_time(moment.at)) {
                        @if day.replace(date) != Some(date) {
                            b { (view.day(moment.at)) }
                        }
                        (clock::local_time(moment.at).rsplit(' ').next().unwrap_or_default())
                    }
                    div {
                        (describe(view, project, moment))
                        @if only.is_some() {
                            a.muted href=(in_context(place)) { (text!(view, "timeline-in-context")) }
                        }
                    }
                }
            }
        }
        (view.pager(has_more))
    }
}

fn has(moment: &Moment, wanted: Reason) -> bool {
    moment.marks.iter().any(|(reason, _)| *reason == wanted)
}

fn tone(moment: &Moment) -> &'static str {
    match moment.what {
        _ if has(moment, Reason::Failed) => "bad",
        _ if moment.marks.iter().any(|(reason, _)| reason.part().is_some()) => "warn",
        What::Advice { outcome: AdviceOutcome::RepeatedHeard | AdviceOutcome::RepeatedUnheard, .. } => "warn",
        What::Said { .. } => "calm",
        What::Fired { .. } | What::Advice { .. } => "good",
        What::Called { .. } | What::Interrupted | What::Cancelled(_) | What::Worked(_) => "plain",
    }
}

fn describe(view: &View, project: &str, moment: &Moment) -> Markup {
    let marks = html! {
        @for &(reason, points) in &moment.marks {
            (mark(view, reason, points))
        }
    };
    match &moment.what {
        What::Said { text, rules } => html! {
            .marks {
                @if moment.marks.is_empty() {
                    b { (text!(view, "timeline-asked")) }
                }
                (marks)
                @for id in rules {
                    span { "→ " (rule_named(view, project, id)) }
                }
            }
            @if has(moment, Reason::Corrected) {
                blockquote { (one_line(text, MESSAGE_CHARS)) }
            } @else {
                p.prose { (one_line(text, MESSAGE_CHARS)) }
            }
        },
        What::Fired { firings, call } => html! {
            .marks {
                (marks)
                @for firing in firings {
                    span {
                        (view.badge(response_keyword(firing.response))) " " (rule_named(view, project, &firing.rule))
                    }
                }
            }
            @if let Some(call) = call {
                p { code { (call) } }
            } @else {
                @for firing in firings { p { code { (firing.what) } } }
            }
        },
        What::Advice { rule, outcome } => html! {
            span.badge { (view.advice_outcome(*outcome)) } " " (rule_named(view, project, rule))
        },
        What::Called { call, output } => html! {
            .marks { (marks) }
            p { code { (call) } }
            p.muted { (one_line(&without_markup(output), OUTPUT_CHARS)) }
        },
        What::Interrupted => html! {
            b { (text!(view, "timeline-interrupted")) }
        },
        What::Cancelled(calls) => html! {
            .marks { (marks) small { (text!(view, "count-calls", count = *calls)) } }
        },
        What::Worked(calls) => html! {
            span.muted.worked { (text!(view, "timeline-worked", count = *calls)) }
        },
    }
}

fn mark(view: &View, reason: Reason, points: Points) -> Markup {
    html! {
        @if let Some(part) = reason.part() {
            span class={ "mark " (part) } { b { (label(view, reason)) } " " span.badge { (minus(points)) } }
        } @else {
            span.free { (label(view, reason)) " " small { (text!(view, "mark-free")) } }
        }
    }
}

fn label(view: &View, reason: Reason) -> String {
    match reason {
        Reason::Failed => text!(view, "mark-failed"),
        Reason::Retried => text!(view, "mark-retried"),
        Reason::Corrected => text!(view, "mark-corrected"),
        Reason::Refused => text!(view, "mark-refused"),
        Reason::Rejected => text!(view, "mark-rejected"),
        Reason::Overridden => text!(view, "mark-overridden"),
        Reason::RedTest => text!(view, "mark-red-test"),
        Reason::Answered => text!(view, "mark-answered"),
        Reason::Blocked => text!(view, "mark-blocked"),
        Reason::Cancelled => text!(view, "mark-cancelled"),
        Reason::Declined => text!(view, "mark-declined"),
        Reason::RejectedToCorrect => text!(view, "mark-rejected-to-correct"),
        Reason::Taught => text!(view, "mark-taught"),
        Reason::Resent => text!(view, "mark-resent"),
        Reason::Dismissed => text!(view, "mark-dismissed"),
    }
}

/// Drops a terminal's colours, and the tag that Claude Code puts around a tool's error.
fn without_markup(output: &str) -> String {
    console::strip_ansi_codes(output).replace("<tool_use_error>", "").replace("</tool_use_error>", "")
}
