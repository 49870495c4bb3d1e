//! The questions that wait for a model, and how to get them answered.

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_core::text::one_line;
use twiceshy_learn::jobs::draft::Words;
use twiceshy_learn::jobs::{Job, JobKind, MAX_TRIES, Subject};
use twiceshy_store::config::Provider;

use super::review::tabs;
use crate::web::layout::Page;
use crate::web::messages::text;
use crate::web::parts::{card, empty_state, in_english, own_words, with_code_spans};
use crate::web::view::View;

const PAGE_LENGTH: usize = 20;

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    let (jobs, elsewhere) = (view.app.job_queue()?, view.waiting_elsewhere(|own| own.jobs));
    let has_extractor = view.app.config()?.extractor.provider != Provider::None;
    let history = view.app.history_left()?;
    let (shown, has_more) = view.paged(jobs.iter(), PAGE_LENGTH);
    let body = html! {
        (view.project_heading(text!(view, "section-review"), text!(view, "jobs-lead", count = jobs.len())))
        (tabs(view, "jobs"))
        @if jobs.is_empty() && history.jobs == 0 {
            .card { (empty_state(text!(view, "jobs-empty"), None)) }
        } @else {
            .columns.wide-left.jobs {
                section.card {
                    @if history.jobs > 0 {
                        p.muted { (text!(view, "jobs-history-left", jobs = history.jobs, tokens = history.tokens)) }
                    }
                    ul.list {
                        @for job in shown {
                            (row(view, job, has_extractor)?)
                        }
                    }
                    (view.pager(has_more))
                }
                (card(text!(view, "jobs-how"), html! {
                    p { (text!(view, "jobs-ask-agent")) }
                    p { code.command { (text!(view, "jobs-prompt")) } }
                    @if has_extractor {
                        p.muted { (text!(view, "jobs-extractor")) }
                    } @else {
                        p.muted { (with_code_spans(&text!(view, "jobs-no-extractor"))) }
                    }
                    p.muted { (with_code_spans(&text!(view, "jobs-cost"))) }
                }))
            }
        }
        @if !elsewhere.is_empty() {
            (card(text!(view, "review-elsewhere"), html! {
                ul.rows { (view.rows_elsewhere("jobs", &text!(view, "review-tab-jobs"), &elsewhere)) }
            }))
        }
    };
    Ok(Page { section: "review", body })
}

fn row(view: &View, job: &Job, has_extractor: bool) -> Result<Markup> {
    Ok(html! {
        li {
            .what {
                p { (purpose(view, &job.subject)) }
                (subject(view, &job.subject)?)
                small {
                    code { (job.id) }
                    @if has_extractor && job.is_left_to_agent {
                        " · " (text!(view, "jobs-left-to-agent"))
                    }
                    @if job.tries > 0 {
                        " · " (text!(view, "jobs-tries", tries = job.tries, most = MAX_TRIES))
                        (job.failures.first().map(|failure| in_english(&one_line(failure, 300))).unwrap_or_default())
                    }
                }
            }
            (view.time(job.opened))
        }
    })
}

fn purpose(view: &View, subject: &Subject) -> String {
    match subject.kind() {
        _ if matches!(subject, Subject::Draft(Words::Repeated { .. })) => text!(view, "job-repeated"),
        JobKind::Draft => text!(view, "job-draft"),
        JobKind::Adopt => text!(view, "job-adopt"),
        JobKind::History => text!(view, "job-history"),
        JobKind::Advice => text!(view, "job-advice"),
        JobKind::Narrow => text!(view, "job-narrow"),
        JobKind::Review => text!(view, "job-review"),
        JobKind::Skill => text!(view, "job-skill"),
    }
}

/// The words or the rule that a job is about, where it is about only one.
fn subject(view: &View, subject: &Subject) -> Result<Markup> {
    let quoted = |words: &str| html! { blockquote { (own_words(&one_line(words, 300))) } };
    let rule_link = |id: &str| {
        let words = view.rules.book.get(id).map_or(id, |listed| &listed.source.rule.text);
        html! { blockquote { (view.anchor("rule", &[("id", id)], own_words(&one_line(words, 300)))) } }
    };
    Ok(match subject {
        Subject::Draft(Words::Taught { words, .. }) => quoted(words),
        Subject::Draft(Words::Said { key }) => {
            view.app.words_of_message(key)?.as_deref().map(quoted).unwrap_or_default()
        }
        Subject::Draft(Words::Repeated { rule, .. }) => rule_link(rule),
        Subject::Narrow(stop) => rule_link(&stop.rule),
        _ => html! {},
    })
}
