//! What the user repeats, and how often the agent broke each rule. The script reloads the page while it is open.

use std::sync::Arc;

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_app::audit::Shown;
use twiceshy_core::rule::Scope;
use twiceshy_core::text::one_line;
use twiceshy_reports::audit::{Audit, Breach, Group, NoRecord, NoRepeats, RuleRecord};
use twiceshy_store::clock;
use twiceshy_store::history::Repeat;

use crate::web::layout::Page;
use crate::web::messages::{Language, text};
use crate::web::parts::{card, empty_state, figure_row, own_words};
use crate::web::view::View;

/// Each list has this many entries on a page.
const PAGE_LENGTH: usize = 6;
const EXPORTED: usize = 200;
const MORE_BREACHES: usize = 4;
const TEXT_CHARS: usize = 200;

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    let shown = match view.is_live {
        true => view.site.audits.latest(&view.app, &view.rules),
        false => Shown { audit: Some(Ok(Arc::new(view.app.audit(&|_, _| {})?))), ..Shown::default() },
    };
    let (total, done) = shown.progress;
    let body = html! {
        (view.project_heading(text!(view, "section-audit"), text!(view, "audit-lead")))
        (view.search_form(view.keyword_filter("scope", text!(view, "rules-any-scope"), Scope::ALL)))
        .stack data-live {
            @match &shown.audit {
                Some(Ok(audit)) => (findings(view, audit)),
                Some(Err(problem)) => p.problem { (view.explained(&text!(view, "audit-failed"), problem)) },
                None => section.card.good {
                    p role="status" { (text!(view, "audit-working")) }
                    progress value=(done) max=(total.max(1)) {}
                },
            }
        }
    };
    Ok(Page { section: "audit", body })
}

fn findings(view: &View, audit: &Audit) -> Markup {
    let groups = [Group::Broken, Group::Unbroken, Group::Idle, Group::Untried, Group::Advice, Group::Unheard];
    let has_more = groups.iter().any(|group| on_this_page(view, wanted(view, audit.group(*group))).1)
        || on_this_page(view, wanted_repeats(view, audit)).1;
    let cost = |record: &RuleRecord| text!(view, "count-tokens", count = record.tokens);
    let priced = |group, title: String| {
        let total = text!(view, "count-tokens", count = audit.tokens(group));
        others(view, audit.group(group), format!("{title} · {total}"), cost)
    };
    html! {
        .columns.two.audit {
            (card(text!(view, "audit-repeats"), repeats(view, audit)))
            (card(text!(view, "audit-broken"), broken(view, audit)))
        }
        .columns.two.audit {
            (others(view, audit.group(Group::Unbroken), text!(view, "audit-unbroken"), |record| score(view, record)))
            (priced(Group::Idle, text!(view, "audit-idle")))
            (priced(Group::Untried, text!(view, "audit-untried")))
            (priced(Group::Advice, text!(view, "audit-advice")))
            (priced(Group::Unheard, text!(view, "audit-unheard")))
        }
        (view.pager(has_more))
    }
}

fn on_this_page<T>(view: &View, all: impl Iterator<Item = T>) -> (Vec<T>, bool) {
    view.paged(all, if view.is_live { PAGE_LENGTH } else { EXPORTED })
}

fn wanted<'a>(view: &View, all: impl IntoIterator<Item = &'a RuleRecord>) -> impl Iterator<Item = &'a RuleRecord> {
    all.into_iter()
        .filter(|record| view.allows("scope", record.key.scope.as_str()) && view.is_searched_for(&record.text))
}

fn wanted_repeats<'a>(view: &View, audit: &'a Audit) -> impl Iterator<Item = &'a Repeat> {
    audit.repeats.iter().filter(|repeat| view.is_searched_for(&repeat.lesson))
}

fn repeats(view: &View, audit: &Audit) -> Markup {
    let (read, all) = (audit.reading.conversations_read, audit.reading.conversations);
    html! {
        // A conversation with nothing in it for a model counts as read, although no model has seen it.
        @if read < all {
            p.muted { (text!(view, "audit-unread", unread = all - read, all = all)) }
        }
        ul.findings {
            @for repeat in on_this_page(view, wanted_repeats(view, audit)).0 {
                (repeat_entry(view, repeat))
            }
        }
        @match audit.reading_state() {
            NoRepeats::NoHistory => (empty_state(text!(view, "audit-no-history"), Some("twiceshy learn"))),
            NoRepeats::NotLearned => (empty_state(text!(view, "audit-not-learned"), Some("twiceshy learn"))),
            NoRepeats::JobsOpen => (empty_state(view.anchor("jobs", &[], text!(view, "audit-jobs-open")), None)),
            NoRepeats::NoneFound if audit.repeats.is_empty() => (empty_state(text!(view, "audit-no-repeats"), None)),
            NoRepeats::NoneFound => {},
        }
    }
}

fn repeat_entry(view: &View, repeat: &Repeat) -> Markup {
    let shown_quote = repeat.quotes.first().filter(|quote| view.shows_quotes && quote.text != repeat.lesson);
    html! {
        li {
            .finding {
                span.what { (own_words(&view.quote(&one_line(&repeat.lesson, TEXT_CHARS)))) }
                span.badge.warn { (text!(view, "audit-conversations", count = repeat.conversations)) }
            }
            @if let Some(quote) = shown_quote {
                blockquote { (one_line(&quote.text, TEXT_CHARS)) }
            }
            small {
                @if let Some(quote) = repeat.quotes.first() {
                    (view.time(quote.at)) " · "
                }
                @match (&repeat.rule, repeat.proposal) {
                    (Some(rule), _) => (view.anchor("rule", &[("id", rule)], view.rule_named(rule))),
                    (None, Some(_)) => (view.anchor("review", &[], text!(view, "audit-proposed"))),
                    (None, None) => (text!(view, "audit-no-rule")),
                }
            }
        }
    }
}

fn broken(view: &View, audit: &Audit) -> Markup {
    let (coverage, records) = (&audit.coverage, &audit.most_broken().collect::<Vec<_>>());
    html! {
        @if !audit.rules.is_empty() {
            p.muted {
                (text!(view, "audit-checkable", checks = coverage.checks, count = audit.rules.len()))
                @if let Some(from) = coverage.from.map(|from| clock::local_date(from).to_string()) {
                    " "
                    (text!(view, "audit-tried", calls = coverage.calls, count = coverage.conversations, from = from))
                }
                @if coverage.in_doubt > 0 {
                    " " (text!(view, "audit-in-doubt", count = coverage.in_doubt))
                }
            }
        }
        ul.findings {
            @for record in on_this_page(view, wanted(view, records.iter().copied())).0 {
                (broken_entry(view, record))
            }
        }
        @match audit.no_record() {
            Some(NoRecord::NoRules) => (empty_state(text!(view, "audit-no-rules"), Some("twiceshy adopt"))),
            Some(NoRecord::NoChecks) => (empty_state(text!(view, "audit-no-checks"), Some("twiceshy adopt"))),
            Some(NoRecord::NoHistory) => (empty_state(text!(view, "audit-no-history"), Some("twiceshy learn"))),
            Some(NoRecord::TooNew) => (empty_state(text!(view, "audit-too-new"), None)),
            None if records.is_empty() => (empty_state(text!(view, "audit-no-breach"), None)),
            None => {},
        }
    }
}

fn broken_entry(view: &View, record: &RuleRecord) -> Markup {
    let mut breaches = record.breaches.iter().map(|own| breach(view, record, own));
    html! {
        li {
            .finding {
                span.what { (rule_link(view, record)) }
                span.badge.bad { (score(view, record)) }
            }
            // A call can hold whatever the user typed.
            @if view.shows_quotes {
                (breaches.next().unwrap_or_default())
                @if record.breaches.len() > 1 {
                    details id={ "more-" (twiceshy_core::text::digest(&record.key.to_string())) } {
                        summary { (text!(view, "audit-earlier")) }
                        @for earlier in breaches.take(MORE_BREACHES) {
                            (earlier)
                        }
                    }
                }
            }
        }
    }
}

fn breach(view: &View, record: &RuleRecord, Breach { hit, session, .. }: &Breach) -> Markup {
    // Only a page that needs the rule looks it up.
    let listed = (view.language != Language::En).then(|| view.rules.book.get(&record.key.to_string())).flatten();
    html! {
        .breach {
            code { (hit.evidence) }
            small {
                (view.anchor("conversation", &[("id", &session.to_string())], view.time(hit.at)))
                " · " (view.what_matched(&hit.what, listed.map(|listed| &listed.source.rule)))
            }
        }
    }
}

fn others(view: &View, records: &[RuleRecord], title: String, figure: impl Fn(&RuleRecord) -> String) -> Markup {
    let (shown, _) = on_this_page(view, wanted(view, records));
    html! {
        @if !shown.is_empty() {
            (card(title, html! {
                ul.rows {
                    @for record in shown {
                        (figure_row(html! { span.what { (rule_link(view, record)) } }, figure(record)))
                    }
                }
            }))
        }
    }
}

fn score(view: &View, record: &RuleRecord) -> String {
    let (broken, all) = (record.breaches.len(), record.opportunities);
    match record.stopped() {
        0 => text!(view, "audit-score", broken = broken, all = all),
        stopped => text!(view, "audit-score-stopped", broken = broken, all = all, stopped = stopped),
    }
}

fn rule_link(view: &View, record: &RuleRecord) -> Markup {
    let text = one_line(&view.rule_text(&record.key, &record.text), TEXT_CHARS);
    html! {
        (view.anchor("rule", &[("id", &record.key.to_string())], own_words(&text)))
        small { (view.reach(record.key.scope)) }
    }
}
