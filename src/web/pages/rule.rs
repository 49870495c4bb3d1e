//! One rule's story.

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_core::record::Response;
use twiceshy_core::rule::Scope;
use twiceshy_learn::story::{STANDING_BECAME, Story};
use twiceshy_learn::{share, timeline};
use twiceshy_rules::replay;
use twiceshy_store::files;
use twiceshy_store::rules::changes;

use crate::web::charts::meter;
use crate::web::layout::Page;
use crate::web::parts::{card, editor, hidden, ticked};
use crate::web::view::View;

const PAGE_LENGTH: usize = 8;

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    let listed = view.shelf.book.find(view.get("id").unwrap_or_default())?;
    let (source, rule) = (&listed.source, &listed.source.rule);
    let (story, edition) = (&view.shelf.stories[&rule.id], changes::edition(&source.file)?);
    let project = source.limited_to(&view.project.id);
    let body = html! {
        .heading {
            div {
                h1 { (ticked(&rule.text)) }
                p.lead {
                    (view.badge(rule.action)) " " (view.badge(source.scope)) " "
                    @if !listed.in_force() { (view.badge("off")) " " }
                    code { (rule.id) }
                    @if let Some(winner) = &listed.replaced_by { (view.t(" · replaced by ", " · 被取代：")) (view.anchor("rule", &[("id", winner)], winner)) }
                }
            }
            form.buttons method="post" {
                (hidden(&[("edition", &edition)]))
                @if source.scope != Scope::Team && rule.is_enabled() { a.button href=(view.link("share", &[("id", &rule.id)])) { (view.t("Share…", "分享给团队…")) } }
                @if rule.is_enabled() { button name="do" value="disable" { (view.t("Switch off", "停用")) } } @else { button name="do" value="enable" { (view.t("Switch on", "启用")) } }
                @if let Some(last) = story.changes.last() { button name="do" value="revert" title=(last.why) { (view.t("Undo the last change", "撤销上次改动")) } }
            }
        }
        .columns.wide-left {
            .stack {
                (card(view.t("Where it came from", "它的来历"), origin(view, story, &rule.details)?))
                (card(view.t("The check", "如何检查"), html! {
                    (view.check(rule))
                    details {
                        summary data-key="e" { (view.t("Edit the file", "编辑文件")) " " kbd { "e" } }
                        form method="post" {
                            (hidden(&[("edition", &edition), ("do", "save")]))
                            (editor(&rule.id, &files::read_text(&source.file)?))
                            .buttons { button.primary { (view.t("Save", "保存")) } small { (source.file.display()) } }
                        }
                    }
                }))
                (card(view.t("Each time it mattered", "每一次起作用"), firings(view, story, &rule.id, project)?))
            }
            .stack {
                (card(view.t("Standing", "可信度"), standing(view, story, &view.history.count_touches(&rule.id, project)?)))
                (card(view.t("Effectiveness", "效果"), effect(view, story)))
                @if !rule.is_advice() { (card(view.t("Replay", "回放"), view.replay(&replay::replay(&view.history, project, rule, replay::QUICK)?))) }
                @let events = story.events();
                @if !events.is_empty() {
                    (card(view.t("History", "变更记录"), html! { ul.rows { @for (at, what) in events.iter().rev().take(20) { li { (event(view, what)) (view.time(*at)) } } } }))
                }
            }
        }
    };
    Ok(Page { section: "rules", body })
}

pub(in crate::web) fn sharing(view: &View) -> Result<Page> {
    let id = view.get("id").unwrap_or_default();
    let (plan, back) = (share::plan(&view.project, id)?, view.link("rule", &[("id", id)]));
    let body = html! {
        .heading { div {
            h1 { (view.t("Share with the team?", "分享给团队？")) }
            p.lead { (view.t("This file goes into the repository. The words that taught it stay with you.", "下面的文件将放入仓库。你当时的原话不会包含在内。")) }
        } }
        form.card method="post" action=(back) {
            p { code { (plan.file.strip_prefix(&view.project.root).unwrap_or(&plan.file).display()) } }
            (view.text_block(&plan.text))
            (hidden(&[("edition", &changes::edition(&plan.source.file)?), ("do", "share")]))
            .buttons { button.primary { (view.t("Share", "分享")) } a.button href=(back) { (view.t("Cancel", "取消")) } }
        }
    };
    Ok(Page { section: "rules", body })
}

fn event(view: &View, what: &str) -> String {
    what.strip_prefix(STANDING_BECAME)
        .map_or_else(|| view.word(what), |tier| view.t(what.to_owned(), format!("可信度变为“{}”", view.word(tier))))
}

fn origin(view: &View, story: &Story, details: &str) -> Result<Markup> {
    let sightings = story.said.as_ref().map(|said| view.history.sightings(said.id)).transpose()?.unwrap_or_default();
    Ok(html! {
        @if let Some(said) = &story.said {
            blockquote { (said.quote) small { (view.t("You, ", "你，")) (view.time(said.first_at)) } }
            ul.examples {
                @if let Some(call) = sightings.iter().find_map(|one| one.mistake.as_ref()) { li { span.badge.bad { (view.t("mistake", "错误做法")) } code { (call.summary()) } } }
                @if let Some(call) = sightings.iter().find_map(|one| one.accepted.as_ref()) { li { span.badge.good { (view.t("instead", "改为")) } code { (call.summary()) } } }
            }
        } @else {
            p.muted { (view.t("It was written or taught outright, and not drawn from a correction.", "它是直接写下或教给的，并非来自某次纠正。")) }
        }
        @if !details.is_empty() { p.prose { (details) } }
    })
}

/// Stops with their outcomes, and the times that it came up without one, as one list.
fn firings(view: &View, story: &Story, id: &str, project: Option<&str>) -> Result<Markup> {
    let needed = (view.page_number() + 1).saturating_mul(PAGE_LENGTH) + 1;
    let stops = story.incidents.iter().take(needed).map(|stop| (stop.at, stop.outcome.as_str(), stop.session));
    let touches = view.history.touches(id, project, needed)?;
    let mut all: Vec<_> =
        stops.chain(touches.iter().map(|touch| (touch.at, touch.response.as_str(), Some(touch.session)))).collect();
    all.sort_by_key(|firing| std::cmp::Reverse(firing.0));
    let (shown, has_more) = view.paged(all.into_iter(), PAGE_LENGTH);
    Ok(html! {
        @if shown.is_empty() { p.muted { (view.t("It has not come up yet.", "它还没有被触发过。")) } }
        ul.list {
            @for (at, what, session) in shown {
                li {
                    span.first { (view.badge(what)) }
                    .what { @if let Some(session) = session {
                        @let call = timeline::call_at(&view.history, session, at)?;
                        (view.anchor("conversation", &[("id", &session.to_string())], html! {
                            @match call { Some(call) => code { (call) }, None => (view.t("See the conversation", "查看对话")) }
                        }))
                    } }
                    (view.time(at))
                }
            }
        }
        (view.pager(has_more))
    })
}

fn standing(view: &View, story: &Story, touches: &[(Response, u32)]) -> Markup {
    let standing = &story.standing;
    html! {
        p.figure { b { (format!("{:.0}%", 100.0 * standing.confidence)) } span { (view.t("heeded, at the least", "遵守率下限")) } (view.badge(standing.tier)) }
        (meter(standing.confidence, "good"))
        ul.rows {
            @for (outcome, times) in story.times.iter().filter(|(_, times)| *times > 0) { li { (view.word(outcome)) b { (times) } } }
            @for (response, times) in touches { li { (view.word(response)) b { (times) } } }
        }
    }
}

fn effect(view: &View, story: &Story) -> Markup {
    let Some(effect) = &story.effect else {
        return html! { p.muted { (view.t("No conversation has given it a chance yet.", "还没有对话用得上它。")) } };
    };
    html! {
        p.figure {
            @if let Some(score) = effect.score { b { (score) "%" } span { (view.t("rarer", "的降幅")) } }
            (view.badge(effect.judgement))
        }
        p.muted { (view.t("Conversations in which the mistake got through:", "错误得以发生的对话：")) }
        @for (label, side) in [(view.t("Before the rule", "有规则之前"), effect.before), (view.t("Since", "之后"), effect.after)] {
            ul.rows { li { (label) b { (side.mistakes) " / " (side.opportunities) } } }
            (meter(f64::from(side.mistakes) / f64::from(side.opportunities.max(1)), "bad"))
        }
    }
}
