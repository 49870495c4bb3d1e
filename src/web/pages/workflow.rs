//! The project's workflow runs, by stage. The script reloads the `data-live` part while the page is open.

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_core::text::one_line;
use twiceshy_flow::stage::Stage;
use twiceshy_flow::status::Summary;

use crate::web::layout::Page;
use crate::web::messages::text;
use crate::web::parts::{card, empty_state};
use crate::web::view::View;

const RUNS_SHOWN: usize = 50;
const FIRST_COMMAND: &str = "twiceshy flow start \"Add a --version flag\" --executor dry-run --auto";

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    let runs = view.app.runs(RUNS_SHOWN);
    let (ended, open): (Vec<&Summary>, Vec<_>) = runs.iter().flatten().partition(|run| run.state.has_ended());
    let body = html! {
        (view.project_heading(text!(view, "section-workflow"), text!(view, "workflow-lead")))
        .stack data-live {
            @if view.is_live {
                @for error in runs.iter().filter_map(|run| run.as_ref().err()) {
                    p.problem { (format!("{error:#}")) }
                }
            }
            @if runs.is_empty() {
                .card { (empty_state(text!(view, "workflow-empty"), Some(FIRST_COMMAND))) }
            } @else {
                (runs_per_stage(view, &open))
                @if !open.is_empty() {
                    (card(text!(view, "workflow-open"), run_list(view, &open)))
                }
                @if !ended.is_empty() {
                    (card(text!(view, "workflow-ended"), run_list(view, &ended)))
                }
            }
        }
    };
    Ok(Page { section: "workflow", body })
}

fn runs_per_stage(view: &View, runs: &[&Summary]) -> Markup {
    html! {
        ol.card.stages {
            @for stage in Stage::all() {
                @let count = runs.iter().filter(|run| run.stage == stage).count();
                li class=(if count > 0 { "warn" } else { "plain" }) {
                    i {
                        @if count > 0 { (count) }
                    }
                    (view.keyword(stage))
                }
            }
        }
    }
}

fn run_list(view: &View, runs: &[&Summary]) -> Markup {
    html! {
        ul.list {
            @for run in runs {
                li {
                    span.first { (view.badge(run.state)) }
                    .what {
                        (view.anchor("run", &[("id", &run.id)], one_line(&view.quote(&run.request), 140)))
                        small { (view.keyword(run.stage)) " · " (run.executor) }
                    }
                    (view.time(run.at))
                }
            }
        }
    }
}
