use anyhow::{Context, Result};
use maud::{Markup, html};
use twiceshy_core::text::one_line;
use twiceshy_learn::timeline::{Moment, timeline};
use twiceshy_learn::trends::Conversation;

use crate::web::charts::meter;
use crate::web::layout::Page;
use crate::web::parts::{card, empty};
use crate::web::view::View;

const PAGE_LENGTH: usize = 25;
const EXPORTED: usize = 200;
const MOMENTS: usize = 200;

pub(in crate::web) fn list(view: &View) -> Result<Page> {
    let (shown, has_more) =
        view.paged(view.activity.trends.within(view.scope()), if view.is_live { PAGE_LENGTH } else { EXPORTED });
    let lead = view.t(
        "Each starts at 100, and loses points for errors, retries, corrections and misused tools.",
        "每次对话从 100 分起算，出错、重试、被纠正和误用工具都会扣分。",
    );
    let body = html! {
        (view.filtered_heading(view.t("Conversations", "对话"), lead))
        section.card {
            @if shown.is_empty() { (empty(view.t("None in this period. To read your past conversations:", "这段时间没有对话。读取以往的对话："), "twiceshy learn")) }
            ul.list {
                @for one in shown {
                    li {
                        span class={ "score " (tone(one.score)) } { (one.score) }
                        .what { (view.anchor("conversation", &[("id", &one.session.id.to_string())], title(view, one)?)) small { (place(view, one)) } }
                        @if !one.remarks.is_empty() { span.badge.warn { (view.count(one.remarks.len(), "correction", "次纠正")) } }
                        @if one.stops > 0 { span.badge.good { (view.count(one.stops, "stop", "次拦截")) } }
                        (view.time(one.session.ended))
                    }
                }
            }
            (view.pager(has_more))
        }
    };
    Ok(Page { section: "conversations", body })
}

pub(in crate::web) fn one(view: &View) -> Result<Page> {
    let trends = &view.activity.trends;
    let one = view
        .get("id")
        .and_then(|id| trends.conversation(id.parse().ok()?))
        .context(view.t("There is no such conversation.", "没有这次对话。"))?;
    let (moments, has_more) = view.paged(timeline(&view.history, one.session.id, &one.remarks)?.into_iter(), MOMENTS);
    let tally = &one.tally;
    let parts = [
        (view.t("Failed calls", "失败的调用"), tally.errors),
        (view.t("Retries", "重试"), tally.retries),
        (view.t("Corrections", "纠正"), tally.corrections),
        (view.t("Misused tools", "误用工具"), tally.misuse),
    ];
    let body = html! {
        .heading { div { h1 { (title(view, one)?) } p.lead { (place(view, one)) " · " (crate::ui::date(one.session.started)) } } }
        .columns.wide-left {
            (card(view.t("Timeline", "时间线"), html! {
                ol.timeline { @for (at, moment) in &moments { (self::moment(view, one, *at, moment)) } }
                (view.pager(has_more))
            }))
            .stack { (card(view.t("Score", "得分"), html! {
                p.figure { b { (one.score) } span { (view.t("out of 100", "满分 100")) } }
                (meter(f64::from(one.score) / 100.0, tone(one.score)))
                ul.rows {
                    @for ((label, times), lost) in parts.iter().zip(tally.losses(trends.weights)) {
                        li { span { (label) " " small { (times) "×" } } b { @if lost >= 0.5 { (format!("−{lost:.0}")) } @else { "0" } } }
                    }
                    li { (view.t("Tokens that twiceshy added", "twiceshy 加入的 token")) b { (tally.tokens) } }
                }
            })) }
        }
    };
    Ok(Page { section: "conversations", body })
}

fn tone(score: u8) -> &'static str {
    match score {
        85.. => "good",
        60.. => "warn",
        _ => "bad",
    }
}

fn title(view: &View, one: &Conversation) -> Result<String> {
    let opening = view.history.opening(one.session.id)?.filter(|_| view.shows_quotes);
    Ok(opening
        .map_or_else(|| format!("{} {}", view.t("Conversation", "对话"), one.session.id), |text| one_line(&text, 110)))
}

fn place(view: &View, one: &Conversation) -> String {
    let agent =
        one.session.agent.parse().map_or(one.session.agent.as_str(), |agent| twiceshy_agents::adapter(agent).title());
    format!(
        "{} · {agent} · {}",
        view.project_name(&one.session.project),
        view.count(one.tally.calls as usize, "call", "次调用")
    )
}

fn moment(view: &View, one: &Conversation, at: twiceshy_core::Millis, moment: &Moment) -> Markup {
    let rule = |id: &str| view.anchor("rule", &[("id", id), ("project", &one.session.project)], id);
    let (tone, body) = match moment {
        Moment::Asked(text) => {
            ("calm", html! { b { (view.t("You asked", "你说")) } p.prose { (one_line(text, 600)) } })
        }
        Moment::Corrected(remark) => (
            "warn",
            html! { b { (view.t("You corrected it", "你纠正了它")) } @if let Some(id) = &remark.rule { " → " (rule(id)) } blockquote { (remark.quote) } },
        ),
        Moment::Fired { firing, call } => (
            "good",
            html! { (view.badge(firing.response)) " " (rule(&firing.rule)) p { code { (call.as_ref().unwrap_or(&firing.what)) } } },
        ),
        Moment::Failed { call, excerpt } => (
            "bad",
            html! { b { (view.t("A call failed", "调用失败")) } p { code { (call) } } small { (one_line(excerpt, 200)) } },
        ),
        Moment::Interrupted => ("warn", html! { b { (view.t("You stopped it", "你打断了它")) } }),
        Moment::Worked(calls) => (
            "plain",
            html! { span.muted { (view.count(*calls, "call", "次调用")) (view.t(" went well", "一切顺利")) } },
        ),
    };
    html! { li class=(tone) { time { (crate::ui::date(at).rsplit(' ').next().unwrap_or_default()) } div { (body) } } }
}
