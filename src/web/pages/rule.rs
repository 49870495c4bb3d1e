//! One rule: where it came from, what it checks, when it fired and how well it works.

use std::cmp::Reverse;

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_core::Millis;
use twiceshy_core::change::ChangeReason;
use twiceshy_core::record::Response;
use twiceshy_core::rule::Scope;
use twiceshy_core::score::AdviceOutcome;
use twiceshy_core::standing::Outcome;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_reports::story::{Story, StoryEvent};
use twiceshy_rules::book::{self, Listed, Problem};
use twiceshy_rules::journal::{self, Change};
use twiceshy_store::history::AdviceRecord;
use twiceshy_store::{InProject, files};

use super::refusal::Refusal;
use crate::web::charts::meter;
use crate::web::layout::Page;
use crate::web::messages::text;
use crate::web::parts::{card, editor, example, figure_row, hidden_fields, own_words, with_code_spans};
use crate::web::view::View;
use crate::web::words::response_keyword;

const FIRINGS_PER_PAGE: usize = 8;
const EVENTS_SHOWN: usize = 20;

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    let name = view.parameter("id").unwrap_or_default();
    let book = &view.rules.book;
    if !book.problems.is_empty()
        && let Some(problem) = book.unreadable(&view.app.project, name)
    {
        return unreadable(view, name, problem);
    }
    let listed = find(view, name)?;
    let rule = &listed.source.rule;
    let story = &view.rules.stories[&listed.source.key()];
    // Each form sends the file's edition back, so that a change to an outdated page is refused.
    let edition = book::edition(&listed.source.file)?;
    let touches = view.app.count_touches(&listed.source)?;
    let events = story.events();
    let body = html! {
        .heading {
            (title(view, listed))
            (buttons(view, listed, story, &edition))
        }
        @if listed.source.is_in_a_pack() {
            p.caution { (text!(view, "rule-of-pack")) }
        } @else if listed.source.scope == Scope::Team {
            p.caution { (text!(view, "rule-of-team")) }
        }
        .columns.wide-left {
            .stack {
                (card(text!(view, "rule-origin"), origin(view, story, &rule.details)?))
                (card(text!(view, "rule-check"), editable_check(view, listed, &edition)?))
                (card(text!(view, "rule-firings"), firings(view, story, &listed.source)?))
            }
            .stack {
                @if rule.is_on_probation() && listed.in_force() {
                    (card(text!(view, "probation-title"), probation(view, listed, &edition)))
                }
                @if let Some(record) = &story.advice {
                    (card(text!(view, "rule-advice"), advice(view, record)))
                } @else {
                    (card(text!(view, "rule-standing"), standing(view, story, &touches)))
                }
                (card(text!(view, "rule-effect"), effectiveness(view, story)))
                @if !rule.is_advice() {
                    (card(text!(view, "rule-replay"), replay(view, &listed.source)))
                }
                @if !events.is_empty() {
                    (card(text!(view, "rule-history"), history(view, &events)))
                }
            }
        }
    };
    Ok(Page { section: "rules", body })
}

pub(super) fn find<'v>(view: &'v View, name: &str) -> Result<&'v Listed> {
    Ok(view.rules.book.get(name).ok_or_else(|| Refusal::not_found(text!(view, "refusal-no-rule", rule = name)))?)
}

/// A file that does not load, in a box in which it can be mended.
fn unreadable(view: &View, name: &str, problem: &Problem) -> Result<Page> {
    let opened = view.app.open_rule(name)?;
    let sentence = text!(view, "rules-problem", file = view.path(&problem.file), line = problem.line);
    let body = html! {
        .heading {
            h1 { (own_words(&book::id_of(&problem.file))) }
        }
        form.card method="post" {
            p.problem role="alert" { (view.explained(&sentence, &problem.message)) }
            (hidden_fields(&[("edition", &opened.edition), ("do", "save")]))
            (editor(text!(view, "review-file"), &opened.text))
            button.primary { (text!(view, "rule-save")) }
        }
    };
    Ok(Page { section: "rules", body })
}

fn probation(view: &View, listed: &Listed, edition: &str) -> Markup {
    html! {
        (view.probation(&listed.source.rule))
        form method="post" {
            (hidden_fields(&[("edition", edition)]))
            button.primary name="do" value="accept" { (text!(view, "probation-accept")) }
        }
    }
}

fn title(view: &View, listed: &Listed) -> Markup {
    let rule = &listed.source.rule;
    html! {
        div {
            h1 { (own_words(&rule.text)) }
            p.lead {
                (view.badge(rule.action)) " "
                @if !listed.in_force() {
                    (view.badge("off")) " "
                }
                code { (rule.id) } " · " (view.reach(listed.source.scope))
                @if let Some(winner) = &listed.replaced_by {
                    @let name = winner.0.to_string();
                    " · " (text!(view, "rule-replaced-by")) " " (view.anchor("rule", &[("id", &name)], &name))
                }
            }
        }
    }
}

fn buttons(view: &View, listed: &Listed, story: &Story, edition: &str) -> Markup {
    let rule = &listed.source.rule;
    html! {
        form.buttons method="post" {
            (hidden_fields(&[("edition", edition)]))
            @if listed.source.scope != Scope::Team && rule.is_enabled() {
                @let name = view.name_of(&listed.source);
                a.button href=(view.link("share", &[("id", &name)])) { (text!(view, "rule-share")) }
            }
            @if rule.is_enabled() {
                button name="do" value="disable" { (text!(view, "rule-disable")) }
            } @else {
                button name="do" value="enable" { (text!(view, "rule-enable")) }
            }
            @if let Some(last) = journal::latest_in_effect(&story.changes, &listed.source) {
                (hidden_fields(&[("operation", &last.operation.id)]))
                button name="do" value="revert" title=(view.reason(&last.reason)) { (undo_label(view, last)) }
            }
            @if let Some(undone) = journal::latest_undone(&story.changes, &listed.source) {
                button name="do" value="redo" title=(view.reason(&undone.reason)) { (text!(view, "done-redo")) }
            }
        }
    }
}

/// Says so if the undo would do more than change this one rule.
fn undo_label(view: &View, last: &Change) -> String {
    let others = last.operation.changes.saturating_sub(1);
    if last.reason == ChangeReason::Shared {
        text!(view, "rule-revert-sharing")
    } else if last.before.is_none() && last.file.parent() != Some(&view.app.project.path(InProject::Moments)) {
        text!(view, "rule-revert-removes", others = others)
    } else if others > 0 {
        text!(view, "rule-revert-several", others = others)
    } else {
        text!(view, "rule-revert")
    }
}

/// The correction that taught the rule, with the call that was wrong and the one that replaced it.
fn origin(view: &View, story: &Story, details: &str) -> Result<Markup> {
    Ok(html! {
        @if let Some(said) = &story.said {
            @let sightings = view.app.correction_details(said.id)?.sightings;
            blockquote {
                (said.quote)
                small {
                    (text!(view, "rule-origin-you")) " " (view.time(said.first_at))
                    @if said.recurrence > 1 { " – " (view.time(said.last_at)) }
                }
            }
            ul.examples {
                @if let Some(call) = sightings.iter().find_map(|sighting| sighting.mistake.as_ref()) {
                    (example("bad", text!(view, "rule-origin-mistake"), call.summary()))
                }
                @if let Some(call) = sightings.iter().find_map(|sighting| sighting.accepted.as_ref()) {
                    (example("good", text!(view, "rule-origin-instead"), call.summary()))
                }
            }
        } @else {
            p.muted { (text!(view, "rule-origin-taught")) }
        }
        @if !details.is_empty() {
            p.prose translate="no" { (details) }
        }
    })
}

fn editable_check(view: &View, listed: &Listed, edition: &str) -> Result<Markup> {
    let source = &listed.source;
    Ok(html! {
        (view.check(&source.rule))
        details {
            summary data-key="e" {
                (text!(view, "rule-edit")) " "
                kbd { "e" }
            }
            form method="post" {
                (hidden_fields(&[("edition", edition), ("do", "save")]))
                (editor(&source.rule.id, &files::read_text(&source.file)?))
                .buttons {
                    button.primary { (text!(view, "rule-save")) }
                    small { code { (view.path(&source.file)) } }
                }
            }
        }
    })
}

/// One list, latest first, of the calls that the rule stopped and the times that it fired without stopping any.
fn firings(view: &View, story: &Story, source: &ScopedRule) -> Result<Markup> {
    // One more than the pages so far can hold, to tell whether another page follows.
    let needed = (view.page_number() + 1).saturating_mul(FIRINGS_PER_PAGE) + 1;
    let stops = story.incidents.iter().take(needed).map(|stop| (stop.at, stop.outcome.as_str(), stop.session));
    let touches = view.app.touches(source, needed)?;
    let touches = touches.iter().map(|touch| (touch.at, response_keyword(touch.response), Some(touch.session)));
    let mut all: Vec<_> = stops.chain(touches).collect();
    all.sort_by_key(|(at, ..)| Reverse(*at));
    let (shown, has_more) = view.paged(all.into_iter(), FIRINGS_PER_PAGE);
    Ok(html! {
        @if shown.is_empty() {
            p.muted { (text!(view, "rule-firings-empty")) }
        }
        ul.list {
            @for (at, outcome, session) in shown {
                li {
                    span.first { (view.badge(outcome)) }
                    .what {
                        @if let Some(session) = session {
                            (conversation_link(view, session, at)?)
                        }
                    }
                    (view.time(at))
                }
            }
        }
        (view.pager(has_more))
    })
}

/// Labelled with the call that was made at that time, if the history still has it.
fn conversation_link(view: &View, session: i64, at: Millis) -> Result<Markup> {
    let label = match view.app.call_at(session, at)? {
        Some(call) => html! { code { (call) } },
        None => html! { (text!(view, "rule-see-conversation")) },
    };
    Ok(view.anchor("conversation", &[("id", &session.to_string())], label))
}

/// The replay is worked out beside the page, which shows it when it is there.
fn replay(view: &View, source: &ScopedRule) -> Markup {
    html! {
        .stack data-live {
            @match view.site.replays.latest(&view.app, &view.rules, source) {
                Some(Ok(replayed)) => (view.replay(&replayed)),
                Some(Err(problem)) => p.problem { (view.explained(&text!(view, "rule-replay-failed"), &problem)) },
                None => p.muted role="status" { (text!(view, "rule-replay-working")) },
            }
        }
    }
}

/// `touches` counts the times that the rule fired without stopping a call.
fn standing(view: &View, story: &Story, touches: &[(Response, u32)]) -> Markup {
    let standing = &story.standing;
    let is_judged = story.times.iter().any(|(outcome, times)| *outcome != Outcome::Unknown && *times > 0);
    html! {
        p.figure {
            @if is_judged {
                b { (format!("{:.0}%", 100.0 * standing.confidence)) }
                span { (text!(view, "rule-standing-note")) }
            } @else {
                span { (text!(view, "rule-standing-empty")) }
            }
            (view.badge(standing.tier))
        }
        @if is_judged { (meter(standing.confidence, "good")) }
        ul.rows {
            @for (outcome, times) in story.times.iter().filter(|(_, times)| *times > 0) {
                (figure_row(view.keyword(outcome), times))
            }
            @for (response, times) in touches {
                (figure_row(view.keyword(response_keyword(*response)), times))
            }
        }
    }
}

fn advice(view: &View, record: &AdviceRecord) -> Markup {
    html! {
        ul.rows {
            @for &outcome in AdviceOutcome::ALL {
                (figure_row(view.advice_outcome(outcome), record.times(outcome)))
            }
        }
    }
}

fn effectiveness(view: &View, story: &Story) -> Markup {
    let Some(effect) = &story.effect else {
        return html! { p.muted { (text!(view, "rule-effect-empty")) } };
    };
    let periods =
        [(text!(view, "rule-effect-before"), effect.before), (text!(view, "rule-effect-after"), effect.after)];
    html! {
        p.figure {
            @if let Some(score) = effect.score {
                b { (score) "%" }
                span { (text!(view, "rule-effect-note")) }
            }
            (view.badge(effect.judgement))
        }
        p.muted { (text!(view, "rule-effect-mistakes")) }
        @for (label, period) in periods {
            ul.rows { (figure_row(label, format!("{} / {}", period.mistakes, period.opportunities))) }
            (meter(f64::from(period.mistakes) / f64::from(period.opportunities.max(1)), "bad"))
        }
    }
}

fn history(view: &View, events: &[(Millis, StoryEvent)]) -> Markup {
    html! {
        ul.rows {
            @for (at, event) in events.iter().rev().take(EVENTS_SHOWN) {
                li {
                    span { (with_code_spans(&translate_event(view, event))) }
                    (view.time(*at))
                }
            }
        }
    }
}

fn translate_event(view: &View, event: &StoryEvent) -> String {
    match event {
        StoryEvent::StandingBecame(tier) => text!(view, "rule-standing-became", tier = view.keyword(tier)),
        StoryEvent::Changed(reason) => view.reason(reason),
    }
}
