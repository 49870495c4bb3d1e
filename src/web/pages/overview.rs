//! The first page: whether the agent is improving, what waits for the user, and what twiceshy costs.

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_core::score::{Order, Part};
use twiceshy_core::text::one_line;
use twiceshy_reports::trends::{Direction, Overview, Remark, Span};
use twiceshy_store::Project;

use super::conversations::{minus, older_note, part_name, rule_link};
use super::workflow::runs_that_need_you;
use crate::web::charts::{Chart, Point};
use crate::web::layout::Page;
use crate::web::messages::text;
use crate::web::parts::{card, empty_state, figure_row};
use crate::web::view::View;
use crate::web::waiting::Waiting;

/// The style sheet has shades for the classes up to `level3`.
const DARKEST_LEVEL: usize = 3;

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    let overview = view.activity.trends.overview(view.scope());
    let found = view.activity.trends.found(view.scope(), "");
    let body = html! {
        (view.filtered_heading(title(view, &overview), lead(view, &overview)))
        @if view.activity.trends.conversations.is_empty() {
            (card(text!(view, "start-title"), first_steps(view)))
        } @else if found.in_period == 0 {
            section.card {
                p.empty {
                    span { (text!(view, "conversations-found", count = 0)) }
                    (older_note(view, found))
                }
            }
        } @else {
            p.muted.found {
                (view.anchor("conversations", &[], text!(view, "conversations-found", count = found.in_period)))
                (older_note(view, found))
            }
            .columns.three {
                (stopped_chart(view, &overview))
                (repeat_rate_chart(view, &overview))
                (score_chart(view, &overview))
            }
            (card(text!(view, "losses-title"), losses(view, &overview)))
        }
        .columns.wide-left {
            (card(text!(view, "repeated-title"), heat_map(view, &overview)))
            (card(text!(view, "needs-title"), waiting_for_user(view)?))
            // The hooks and the calls to a model are counted over all projects.
            @if view.is_live {
                (card(text!(view, "hooks-title"), hooks(view)))
            }
            (card(text!(view, "cost-title"), cost(view, &overview)?))
        }
    };
    Ok(Page { section: "", body })
}

fn title(view: &View, overview: &Overview) -> String {
    match overview.direction {
        Direction::Better => text!(view, "overview-better"),
        Direction::Steady => text!(view, "overview-steady"),
        Direction::Worse => text!(view, "overview-worse"),
        Direction::TooEarly => text!(view, "overview-too-early"),
    }
}

fn lead(view: &View, overview: &Overview) -> String {
    if matches!(overview.direction, Direction::TooEarly) {
        return text!(view, "overview-no-trend");
    }
    let [before, after] = overview.halves.each_ref().map(|half| half.score().unwrap_or_default().round());
    text!(view, "overview-trend", count = overview.total.conversations, before = before, after = after)
}

fn first_steps(view: &View) -> Markup {
    html! {
        .columns.three {
            (empty_state(text!(view, "start-init"), Some("twiceshy init")))
            (empty_state(text!(view, "start-learn"), Some("twiceshy learn")))
            (empty_state(text!(view, "start-teach"), Some(&text!(view, "start-teach-command"))))
        }
    }
}

fn stopped_chart(view: &View, overview: &Overview) -> Markup {
    let points = points(view, overview, |span| Some(span.own.repeats().stopped as f64));
    let chart = Chart { title: text!(view, "chart-stopped"), tone: "good", unit: "", points };
    let total = overview.total.repeats().stopped as f64;
    chart_card(&chart, Some(total), &text!(view, "chart-stopped-note"), chart.bars())
}

fn repeat_rate_chart(view: &View, overview: &Overview) -> Markup {
    let points = points(view, overview, |span| Some(100.0 * span.smoothed.repeats().repeat_rate?));
    let chart = Chart { title: text!(view, "chart-repeat-rate"), tone: "warn", unit: "%", points };
    let overall = overview.total.repeats().repeat_rate.map(|rate| 100.0 * rate);
    let note = match overall {
        Some(_) => text!(view, "chart-repeat-rate-note"),
        None => text!(view, "chart-repeat-rate-empty"),
    };
    chart_card(&chart, overall, &note, chart.line(0.0))
}

fn score_chart(view: &View, overview: &Overview) -> Markup {
    // A span with no score of its own gets no point, although smoothing would give it a value.
    let points = points(view, overview, |span| span.own.score().and(span.smoothed.score()));
    let chart = Chart { title: text!(view, "chart-score"), tone: "calm", unit: "", points };
    // The scale starts at a multiple of 20, and at 80 at the highest.
    let lowest = chart.values().map(|(_, score)| score).fold(80.0, f64::min);
    let bottom = (lowest / 20.0).floor() * 20.0;
    chart_card(&chart, overview.total.score(), &text!(view, "score-out-of-100"), chart.line(bottom))
}

/// What each part of the score cost on average, with a link to the conversations that have the most of it.
fn losses(view: &View, overview: &Overview) -> Markup {
    let total = &overview.total;
    html! {
        ul.tiles {
            @for part in Part::EACH {
                @let average = total.lost[part as usize] as f64 / total.conversations as f64;
                li class={ "part " (part) } {
                    span {
                        (view.anchor("conversations", &[("sort", Order::by(part).as_str())], part_name(view, part)))
                        " " small { (text!(view, "losses-in-all", count = total.marks[part as usize])) }
                    }
                    b { (minus((10.0 * average).round() / 10.0)) }
                }
            }
        }
    }
}

fn points(view: &View, overview: &Overview, value: fn(&Span) -> Option<f64>) -> Vec<Point> {
    overview.spans.iter().map(|span| Point { label: view.day(span.start), value: value(span) }).collect()
}

/// A card with the figure for the whole period, and the chart below it.
fn chart_card(chart: &Chart, overall: Option<f64>, note: &str, drawing: Markup) -> Markup {
    let figure = overall.map_or("–".into(), |value| format!("{value:.0}{}", chart.unit));
    let body = html! {
        p.figure {
            b { (figure) }
            span { (note) }
        }
        (drawing)
    };
    card(&chart.title, body)
}

/// A row for each repeated lesson, with a cell for each span of time. The more repeats, the darker the cell.
fn heat_map(view: &View, overview: &Overview) -> Markup {
    if overview.heat.is_empty() {
        let has_jobs =
            view.site.counts.of(&view.app.project).jobs > 0 || !waiting_elsewhere(view, |own| own.jobs).is_empty();
        let explanation = html! {
            (text!(view, "repeated-empty"))
            @if has_jobs { br; (view.anchor("jobs", &[], text!(view, "repeated-unread"))) }
        };
        return empty_state(explanation, None);
    }
    html! {
        @for (remark, repeats) in &overview.heat {
            .heat {
                span.label { (lesson_label(view, remark)) }
                span.cells aria-hidden="true" {
                    @for (span, &times) in overview.spans.iter().zip(repeats) {
                        i class={ "level" (times.min(DARKEST_LEVEL)) } title={ (view.day(span.start)) ": " (times) } {}
                    }
                }
                b { (repeats.iter().sum::<usize>()) "×" }
            }
        }
        .heat {
            span {}
            span.ends {
                @for span in overview.spans.first().into_iter().chain(overview.spans.last()) {
                    span { (view.day(span.start)) }
                }
            }
        }
    }
}

/// The user's words, linked to their rule. Where quotes are left out, the rule's id stands in for them.
fn lesson_label(view: &View, remark: &Remark) -> Markup {
    let Some(rule) = &remark.rule else {
        return html! { (one_line(&view.quote(&remark.quote), 120)) };
    };
    let label = &if view.shows_quotes { remark.quote.clone() } else { view.rule_named(rule) };
    let label = one_line(label, 120);
    rule_link(view, &remark.project, rule, &label).unwrap_or_else(|| html! { (label) })
}

/// Other projects count only while no project is chosen.
fn waiting_elsewhere<'v>(view: &'v View, count: fn(Waiting) -> usize) -> Vec<(&'v Project, usize)> {
    if view.parameter("project").is_none() { view.waiting_elsewhere(count) } else { Vec::new() }
}

fn waiting_for_user(view: &View) -> Result<Markup> {
    let elsewhere = |count| waiting_elsewhere(view, count);
    let jobs = view.site.counts.of(&view.app.project).jobs;
    let rows = [
        ("workflow", text!(view, "needs-runs"), runs_that_need_you(&view.app), elsewhere(|own| own.runs)),
        ("review", text!(view, "needs-review"), view.rules.waiting.len(), elsewhere(|own| own.rules)),
        ("review", text!(view, "needs-skills"), view.proposed_skills()?.len(), elsewhere(|own| own.skills)),
        ("jobs", text!(view, "needs-jobs"), jobs, elsewhere(|own| own.jobs)),
        ("rules", text!(view, "needs-rule-files"), view.rules.book.problems.len(), Vec::new()),
    ];
    Ok(html! {
        @if rows.iter().all(|(.., here, others)| *here == 0 && others.is_empty()) {
            (empty_state(text!(view, "needs-empty"), None))
        }
        ul.rows {
            @for (page, label, here, others) in &rows {
                @if *here > 0 {
                    li {
                        (view.anchor(page, &[], format!("{label} · {}", view.project_label(&view.app.project))))
                        span.count { (here) }
                    }
                }
                (view.rows_elsewhere(page, label, others))
            }
        }
    })
}

fn hooks(view: &View) -> Markup {
    let in_use = view.app.agents_in_use();
    html! {
        ul.tiles {
            @for (agent, last_call) in &view.activity.last_calls {
                li {
                    b { (twiceshy_agents::adapter(*agent).title()) }
                    @if let Some(at) = last_call {
                        span.lamp.good { (view.time(*at)) }
                    } @else if in_use.iter().any(|adapter| adapter.agent() == *agent) {
                        span.lamp.warn {
                            (text!(view, "hooks-never-fired")) " "
                            code { "doctor" }
                        }
                    } @else {
                        span.lamp { (text!(view, "hooks-not-in-use")) }
                    }
                }
            }
        }
    }
}

fn cost(view: &View, overview: &Overview) -> Result<Markup> {
    let since = overview.spans.first().map_or(0, |span| span.start);
    let total = &overview.total;
    Ok(html! {
        ul.rows {
            (figure_row(text!(view, "cost-tokens"), total.tokens))
            (figure_row(text!(view, "cost-per-conversation"), total.tokens / total.conversations.max(1) as u64))
            @if view.is_live {
                (figure_row(text!(view, "cost-model-calls"), view.app.model_calls_since(since)?))
            }
        }
    })
}
