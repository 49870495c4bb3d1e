//! One conversation. Its score is summed from the marks on its timeline, so the two cannot differ.

use anyhow::{Context, Result};
use maud::{Markup, html};
use twiceshy_core::score::{Part, Tally};
use twiceshy_store::clock;

use super::{minus, part_name, score_tone, subtitle, timeline, title};
use crate::web::charts::meter;
use crate::web::layout::Page;
use crate::web::messages::text;
use crate::web::parts::{card, figure_row};
use crate::web::view::View;

pub(in crate::web) fn detail(view: &View) -> Result<Page> {
    let trends = &view.activity.trends;
    let conversation = view.parameter("id").and_then(|id| trends.conversation(id.parse().ok()?));
    let session = &conversation.with_context(|| text!(view, "conversation-not-found"))?.session;
    let all = view.app.timeline(session, trends.weights)?;
    let only: Option<Part> = view.parameter("part").and_then(|part| part.parse().ok());
    let body = html! {
        .heading {
            div {
                h1 { (title(view, session)?) }
                p.lead {
                    (subtitle(view, session, all.tally.calls)) " · " time { (clock::local_time(session.started)) }
                }
            }
        }
        .columns.wide-left.conversation {
            .stack { (card(text!(view, "score-title"), score(view, &all.tally, only))) }
            (card(text!(view, "timeline-title"), timeline::render(view, &session.project, &all.moments, only)))
        }
    };
    Ok(Page { section: "conversations", body })
}

/// The score, and the points that each part cost. A part links to the timeline of its entries alone.
fn score(view: &View, tally: &Tally, only: Option<Part>) -> Markup {
    let weights = view.activity.trends.weights;
    let (score, losses) = (tally.score(weights), tally.losses(weights));
    html! {
        p.figure {
            b { (score) }
            span { (text!(view, "score-out-of-100")) }
        }
        (meter(f64::from(score) / 100.0, score_tone(score)))
        ul.rows {
            @for (part, lost) in Part::EACH.into_iter().zip(losses) {
                li class={ "part " (part) } {
                    span {
                        @if tally.count(part) == 0 {
                            (part_name(view, part))
                        } @else {
                            a href=(view.link_here(&[("part", part.as_str()), ("page", "")]))
                                aria-current=[(only == Some(part)).then_some("true")] { (part_name(view, part)) }
                        }
                        " " small { (tally.count(part)) "×" }
                        @if lost > 0 && tally.is_at_limit(part) {
                            small { " · " (text!(view, "score-at-limit")) }
                        }
                    }
                    b { (minus(lost)) }
                }
            }
            (figure_row(text!(view, "score-tokens"), tally.tokens))
        }
        @if score < 100 || Part::EACH.into_iter().any(|part| tally.count(part) > 0) {
            p.muted { (text!(view, "score-how")) }
        }
    }
}
