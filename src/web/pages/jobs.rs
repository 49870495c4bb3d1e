//! The questions that wait for a model, and how to get them answered.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::iter::once;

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
use crate::web::waiting::jobs_left;

const PAGE_LENGTH: usize = 20;

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    let (jobs, elsewhere) = (view.app.job_queue()?, view.waiting_elsewhere(|own| own.jobs));
    let has_extractor = view.app.config()?.extractor.provider != Provider::None;
    let (history, waiting) = (view.app.history_left()?, jobs_left(&view.app, &jobs)?);
    let (shown, has_more) = view.paged(wanted(view, &jobs)?.into_iter(), PAGE_LENGTH);
    let body = html! {
        (view.project_heading(text!(view, "section-review"), text!(view, "jobs-lead", count = waiting)))
        (tabs(view, "jobs"))
        @if jobs.is_empty() && history.jobs == 0 {
            .card { (empty_state(text!(view, "jobs-empty"), None)) }
        } @else {
            .columns.wide-left.jobs {
                section.card {
                    @if history.jobs > 0 {
                        p.muted { (text!(view, "jobs-history-left", jobs = history.jobs, tokens = history.tokens)) }
                    }
                    @if jobs.len() > 1 {
                        (filters(view, &jobs))
                    }
                    @if shown.is_empty() && !jobs.is_empty() {
                        (empty_state(text!(view, "filter-no-match"), None))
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

fn filters(view: &View, jobs: &[Job]) -> Markup {
    let kinds: BTreeMap<_, _> =
        jobs.iter().map(|job| (job.subject.kind().to_string(), kind_name(view, job.subject.kind()))).collect();
    let any = text!(view, "jobs-any-kind");
    let orders = [
        ("", text!(view, "sort-queue")),
        ("newest", text!(view, "sort-newest")),
        ("oldest", text!(view, "sort-oldest")),
    ];
    view.search_form(html! {
        (view.select("kind", &any, once((String::new(), any.clone())).chain(kinds)))
        (view.select("sort", text!(view, "sort-label"), orders))
    })
}

fn wanted<'j>(view: &View, jobs: &'j [Job]) -> Result<Vec<&'j Job>> {
    let mut wanted = Vec::new();
    for job in jobs.iter().filter(|job| view.allows("kind", &job.subject.kind().to_string())) {
        let words = if view.parameter("q").is_some() { words_of(view, &job.subject)? } else { None };
        if view.is_searched_for(&format!("{} {} {}", job.id, purpose(view, &job.subject), words.unwrap_or_default())) {
            wanted.push(job);
        }
    }
    match view.parameter("sort") {
        Some("newest") => wanted.sort_by_key(|job| Reverse(job.opened)),
        Some("oldest") => wanted.sort_by_key(|job| job.opened),
        _ => {}
    }
    Ok(wanted)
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
    match subject {
        Subject::Draft(Words::Repeated { .. }) => text!(view, "job-repeated"),
        _ => kind_name(view, subject.kind()),
    }
}

fn kind_name(view: &View, kind: JobKind) -> String {
    match kind {
        JobKind::Draft => text!(view, "job-draft"),
        JobKind::Adopt => text!(view, "job-adopt"),
        JobKind::History => text!(view, "job-history"),
        JobKind::Advice => text!(view, "job-advice"),
        JobKind::Narrow => text!(view, "job-narrow"),
        JobKind::Review => text!(view, "job-review"),
        JobKind::Skill => text!(view, "job-skill"),
    }
}

fn rule_of(subject: &Subject) -> Option<&str> {
    match subject {
        Subject::Draft(Words::Repeated { rule, .. }) => Some(rule),
        Subject::Narrow(stop) => Some(&stop.rule),
        _ => None,
    }
}

/// The words or the rule's text that a job is about, where it is about only one.
fn words_of(view: &View, subject: &Subject) -> Result<Option<String>> {
    let text_of = |id| view.rules.book.get(id).map_or(id, |listed| &listed.source.rule.text).to_owned();
    Ok(match subject {
        Subject::Draft(Words::Taught { words, .. }) => Some(words.clone()),
        Subject::Draft(Words::Said { key }) => view.app.words_of_message(key)?,
        _ => rule_of(subject).map(text_of),
    })
}

fn subject(view: &View, subject: &Subject) -> Result<Markup> {
    let Some(words) = words_of(view, subject)? else { return Ok(html! {}) };
    let words = own_words(&one_line(&words, 300));
    Ok(html! {
        blockquote {
            @match rule_of(subject) {
                Some(id) => (view.anchor("rule", &[("id", id)], words)),
                None => (words),
            }
        }
    })
}
