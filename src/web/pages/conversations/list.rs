//! The list of conversations, which can be sorted and searched.

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_core::score::{Order, Part};
use twiceshy_reports::listing::Found;
use twiceshy_reports::trends::Conversation;

use super::{score_tone, subtitle, title};
use crate::web::layout::Page;
use crate::web::messages::text;
use crate::web::parts::empty_state;
use crate::web::view::View;

const CONVERSATIONS_PER_PAGE: usize = 25;
const CONVERSATIONS_IN_EXPORT: usize = 200;

pub(in crate::web) fn list(view: &View) -> Result<Page> {
    let (trends, words) = (&view.activity.trends, view.parameter("q").unwrap_or_default());
    let order = view.parameter("sort").and_then(|order| order.parse().ok()).unwrap_or_default();
    let found = trends.found(view.scope(), words);
    let length = if view.is_live { CONVERSATIONS_PER_PAGE } else { CONVERSATIONS_IN_EXPORT };
    // Knowing how many there are saves going through the rest of the history for one more.
    let (shown, has_more) = view.paged(trends.list(view.scope(), words, order).take(found.in_period), length);
    let body = html! {
        (view.filtered_heading(text!(view, "section-conversations"), text!(view, "conversations-lead")))
        section.card {
            @if trends.conversations.is_empty() {
                (empty_state(text!(view, "conversations-empty"), Some("twiceshy learn")))
            } @else {
                @if view.is_live {
                    (search_form(view))
                }
                p.muted.found {
                    @if words.trim().is_empty() {
                        span { (text!(view, "conversations-found", count = found.in_period)) }
                    } @else {
                        span { (text!(view, "conversations-matching", count = found.in_period)) }
                    }
                    (older_note(view, found))
                }
            }
            ul.list.conversations {
                @for conversation in shown {
                    (row(view, conversation)?)
                }
            }
            (view.pager(has_more))
        }
    };
    Ok(Page { section: "conversations", body })
}

/// How many conversations the period leaves out, with a link to the same page for all time.
pub(in crate::web::pages) fn older_note(view: &View, found: Found) -> Markup {
    html! {
        @if found.older > 0 {
            span { (text!(view, "conversations-older", count = found.older)) }
            a href=(view.link_here(&[("days", "all"), ("page", "")])) { (text!(view, "conversations-show-older")) }
        }
    }
}

fn search_form(view: &View) -> Markup {
    let orders = Order::ALL.iter().map(|&order| (order.as_str(), order_name(view, order)));
    html! {
        form.filters data-submits {
            (view.kept_fields(&[]))
            input type="search" name="q" value=[view.parameter("q")] data-key="/"
                aria-label=(text!(view, "conversations-search")) placeholder=(text!(view, "conversations-search"));
            (view.select("sort", text!(view, "conversations-order"), orders))
            button { (text!(view, "filter-show")) }
        }
    }
}

fn order_name(view: &View, order: Order) -> String {
    match order {
        Order::Latest => text!(view, "conversations-by-latest"),
        Order::Oldest => text!(view, "conversations-by-oldest"),
        Order::Worst => text!(view, "conversations-by-worst"),
        Order::Best => text!(view, "conversations-by-best"),
        Order::Calls => text!(view, "conversations-by-calls"),
        Order::Errors => text!(view, "conversations-by-errors"),
        Order::Retries => text!(view, "conversations-by-retries"),
        Order::Corrections => text!(view, "conversations-by-corrections"),
        Order::Misuse => text!(view, "conversations-by-misuse"),
        Order::Stops => text!(view, "conversations-by-stops"),
    }
}

fn row(view: &View, Conversation { session, tally, score, stops, .. }: &Conversation) -> Result<Markup> {
    let id = session.id.to_string();
    Ok(html! {
        li {
            span class={ "score " (score_tone(*score)) } { (score) }
            .what {
                (view.anchor("conversation", &[("id", &id)], title(view, session)?))
                small { (subtitle(view, session, tally.calls)) }
            }
            span.counts {
                @for part in Part::EACH.into_iter().filter(|&part| tally.count(part) > 0) {
                    (count_badge(view, part, tally.count(part)))
                }
                @if *stops > 0 {
                    span.badge.good.stops { (text!(view, "count-stops", count = *stops)) }
                }
            }
            (view.time(session.ended))
        }
    })
}

fn count_badge(view: &View, part: Part, count: u32) -> Markup {
    let (tone, label) = match part {
        Part::Errors => ("plain", text!(view, "count-errors", count = count)),
        Part::Retries => ("plain", text!(view, "count-retries", count = count)),
        Part::Corrections => ("warn", text!(view, "count-corrections", count = count)),
        Part::Misuse => ("plain", text!(view, "count-misuse", count = count)),
    };
    html! {
        span class={ "badge " (tone) " " (part) } { (label) }
    }
}
