//! The list of conversations, and one conversation with its timeline and score.

use anyhow::{Context, Result};
use maud::{Markup, html};
use twiceshy_core::Millis;
use twiceshy_core::score::AdviceOutcome;
use twiceshy_core::text::one_line;
use twiceshy_reports::timeline::Moment;
use twiceshy_reports::trends::Conversation;
use twiceshy_store::clock;

use crate::web::charts::meter;
use crate::web::layout::Page;
use crate::web::messages::text;
use crate::web::parts::{card, empty_state, figure_row};
use crate::web::view::View;
use crate::web::words::response_keyword;

const CONVERSATIONS_PER_PAGE: usize = 25;
const CONVERSATIONS_IN_EXPORT: usize = 200;
const MOMENTS_PER_PAGE: usize = 200;

pub(in crate::web) fn list(view: &View) -> Result<Page> {
    let length = if view.is_live { CONVERSATIONS_PER_PAGE } else { CONVERSATIONS_IN_EXPORT };
    let (shown, has_more) = view.paged(view.activity.trends.within(view.scope()), length);
    let body = html! {
        (view.filtered_heading(text!(view, "section-conversations"), text!(view, "conversations-lead")))
        section.card {
            @if shown.is_empty() {
                (empty_state(text!(view, "conversations-empty"), Some("twiceshy learn")))
            }
            ul.list {
                @for conversation in shown {
                    (row(view, conversation)?)
                }
            }
            (view.pager(has_more))
        }
    };
    Ok(Page { section: "conversations", body })
}

pub(in crate::web) fn detail(view: &View) -> Result<Page> {
    let conversation = view
        .parameter("id")
        .and_then(|id| view.activity.trends.conversation(id.parse().ok()?))
        .with_context(|| text!(view, "conversation-not-found"))?;
    let body = html! {
        .heading {
            div {
                h1 { (title(view, conversation)?) }
                p.lead { (subtitle(view, conversation)) " · " (clock::local_time(conversation.session.started)) }
            }
        }
        .columns.wide-left {
            (card(text!(view, "timeline-title"), moments(view, conversation)?))
            .stack { (card(text!(view, "score-title"), score(view, conversation))) }
        }
    };
    Ok(Page { section: "conversations", body })
}

fn row(view: &View, conversation: &Conversation) -> Result<Markup> {
    let id = conversation.session.id.to_string();
    Ok(html! {
        li {
            span class={ "score " (score_tone(conversation.score)) } { (conversation.score) }
            .what {
                (view.anchor("conversation", &[("id", &id)], title(view, conversation)?))
                small { (subtitle(view, conversation)) }
            }
            @if !conversation.remarks.is_empty() {
                span.badge.warn { (text!(view, "count-corrections", count = conversation.remarks.len())) }
            }
            @if conversation.stops > 0 {
                span.badge.good { (text!(view, "count-stops", count = conversation.stops)) }
            }
            (view.time(conversation.session.ended))
        }
    })
}

/// The first prompt, or the conversation's number if there is none to show.
fn title(view: &View, conversation: &Conversation) -> Result<String> {
    let id = conversation.session.id;
    Ok(match view.app.opening_of(id)? {
        Some(prompt) if view.shows_quotes => one_line(&prompt, 110),
        _ => text!(view, "conversation-untitled", id = id.to_string()),
    })
}

/// The project, the agent and the number of calls.
fn subtitle(view: &View, conversation: &Conversation) -> String {
    let session = &conversation.session;
    let project = view.project_name(&session.project);
    let agent = session.agent.parse().map_or(session.agent.as_str(), |agent| twiceshy_agents::adapter(agent).title());
    let calls = text!(view, "count-calls", count = conversation.tally.calls);
    format!("{project} · {agent} · {calls}")
}

/// The score, and the points that each kind of trouble cost.
fn score(view: &View, conversation: &Conversation) -> Markup {
    let tally = &conversation.tally;
    // In the order in which `losses` returns them.
    let troubles = [
        (text!(view, "score-errors"), tally.errors),
        (text!(view, "score-retries"), tally.retries),
        (text!(view, "score-corrections"), tally.corrections),
        (text!(view, "score-misuse"), tally.misuse),
    ];
    html! {
        p.figure {
            b { (conversation.score) }
            span { (text!(view, "score-out-of-100")) }
        }
        (meter(f64::from(conversation.score) / 100.0, score_tone(conversation.score)))
        ul.rows {
            @for ((label, times), lost) in troubles.iter().zip(tally.losses(view.activity.trends.weights)) {
                @let points = if lost >= 0.5 { format!("−{lost:.0}") } else { "0".to_owned() };
                li {
                    span {
                        (label) " "
                        small { (times) "×" }
                    }
                    b { (points) }
                }
            }
            (figure_row(text!(view, "score-tokens"), tally.tokens))
        }
    }
}

fn score_tone(score: u8) -> &'static str {
    match score {
        85.. => "good",
        60.. => "warn",
        _ => "bad",
    }
}

fn moments(view: &View, conversation: &Conversation) -> Result<Markup> {
    let all = view.app.timeline(conversation)?;
    let (shown, has_more) = view.paged(all.into_iter(), MOMENTS_PER_PAGE);
    Ok(html! {
        ol.timeline {
            @for (at, moment) in &shown {
                li class=(moment_tone(moment)) {
                    time { (time_of_day(*at)) }
                    div { (describe_moment(view, &conversation.session.project, moment)) }
                }
            }
        }
        (view.pager(has_more))
    })
}

fn time_of_day(at: Millis) -> String {
    clock::local_time(at).rsplit(' ').next().unwrap_or_default().to_owned()
}

fn moment_tone(moment: &Moment) -> &'static str {
    match moment {
        Moment::Asked(_) => "calm",
        Moment::Corrected(_) | Moment::Interrupted => "warn",
        Moment::Advice { outcome: AdviceOutcome::RepeatedHeard | AdviceOutcome::RepeatedUnheard, .. } => "warn",
        Moment::Fired { .. } | Moment::Advice { .. } => "good",
        Moment::Failed { .. } => "bad",
        Moment::Worked(_) => "plain",
    }
}

fn describe_moment(view: &View, project: &str, moment: &Moment) -> Markup {
    let rule_link = |id: &str| view.anchor("rule", &[("id", id), ("project", project)], id);
    match moment {
        Moment::Asked(prompt) => html! {
            b { (text!(view, "timeline-asked")) }
            p.prose { (one_line(prompt, 600)) }
        },
        Moment::Corrected(remark) => html! {
            b { (text!(view, "timeline-corrected")) }
            @if let Some(id) = &remark.rule {
                " → " (rule_link(id))
            }
            blockquote { (remark.quote) }
        },
        Moment::Fired { firing, call } => html! {
            (view.badge(response_keyword(firing.response))) " " (rule_link(&firing.rule))
            p {
                code { (call.as_ref().unwrap_or(&firing.what)) }
            }
        },
        Moment::Advice { rule, outcome } => html! {
            span.badge { (view.advice_outcome(*outcome)) } " " (rule_link(rule))
        },
        Moment::Failed { call, excerpt } => html! {
            b { (text!(view, "timeline-failed")) }
            p {
                code { (call) }
            }
            small { (one_line(excerpt, 200)) }
        },
        Moment::Interrupted => html! {
            b { (text!(view, "timeline-interrupted")) }
        },
        Moment::Worked(calls) => html! {
            span.muted { (text!(view, "timeline-worked", count = *calls)) }
        },
    }
}
