use anyhow::Result;
use maud::{Markup, html};
use twiceshy_core::rule::{Action, Scope};
use twiceshy_core::standing::Outcome;
use twiceshy_core::text::one_line;
use twiceshy_store::rules::Listed;

use super::trial;
use crate::web::layout::Page;
use crate::web::parts::{empty, ticked};
use crate::web::view::View;

const PAGE_LENGTH: usize = 40;

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    let (shelf, wanted) = (&view.shelf, view.get("q").unwrap_or_default().to_lowercase());
    let is = |name: &str, value: &str| view.get(name).is_none_or(|chosen| chosen == value);
    let found = shelf.ranked.iter().filter(|(_, words)| wanted.split_whitespace().all(|word| words.contains(word)));
    let found = found.map(|(at, _)| &shelf.book.rules[*at]).filter(|listed| {
        is("action", listed.source.rule.action.as_str())
            && is("scope", listed.source.scope.as_str())
            && is("state", if listed.in_force() { "on" } else { "off" })
    });
    let (rules, has_more) = view.paged(found, if view.is_live { PAGE_LENGTH } else { usize::MAX });
    let body = html! {
        (view.heading(view.t("Rules", "规则"), view.t(format!("{} in force. Those that fire most come first.", shelf.in_force), format!("{} 条生效中，触发最多的排在前面。", shelf.in_force))))
        @for problem in shelf.book.problems.iter().take(10).filter(|_| view.is_live) { p.problem { (problem) } }
        @if view.is_live { (trial::card(view)?) }
        section.card {
            @if shelf.ranked.is_empty() {
                (empty(view.t("No rules yet. Correct your agent, or enforce the instruction file that you have:", "还没有规则。纠正一次智能体，或把已有的说明文件变成规则："), "twiceshy adopt"))
            } @else {
                @if view.is_live { (filters(view)) }
                @if rules.is_empty() { (empty(view.t("No rule fits that.", "没有符合条件的规则。"), "")) }
                ul.list { @for listed in rules { (row(view, listed)) } }
                (view.pager(has_more))
            }
        }
    };
    Ok(Page { section: "rules", body })
}

fn filters(view: &View) -> Markup {
    let choice = |name: &str, label: &'static str, words: Vec<&'static str>| {
        view.select(
            name,
            label,
            [("", label.to_owned())].into_iter().chain(words.into_iter().map(|word| (word, view.word(word)))),
        )
    };
    let states = [
        ("", view.t("On or off", "全部状态")),
        ("on", view.t("in force", "生效中")),
        ("off", view.t("not in force", "未生效")),
    ];
    html! {
        form.filters data-submits role="search" {
            (view.kept_but(&[]))
            input type="search" name="q" value=[view.get("q")] data-key="/" aria-label=(view.t("Search", "搜索")) placeholder=(view.t("Search  ( / )", "搜索（ / ）"));
            (choice("action", view.t("Any action", "全部动作"), Action::ALL.iter().map(|action| action.as_str()).collect()))
            (choice("scope", view.t("Any scope", "全部范围"), Scope::ALL.iter().map(|scope| scope.as_str()).collect()))
            (view.select("state", states[0].1, states))
            button { (view.t("Search", "搜索")) }
        }
    }
}

fn row(view: &View, listed: &Listed) -> Markup {
    let (rule, story) = (&listed.source.rule, &view.shelf.stories[&listed.source.rule.id]);
    html! {
        li.off[!listed.in_force()] {
            span.first { (view.badge(rule.action)) }
            .what {
                (view.anchor("rule", &[("id", &rule.id)], ticked(&one_line(&rule.text, if view.is_live { 200 } else { 2000 }))))
                small { (rule.id) " · " (view.word(listed.source.scope)) }
                @if let Some(said) = story.said.as_ref().filter(|_| view.shows_quotes && !view.is_live) { blockquote { (said.quote) } }
            }
            @let missed = story.times[Outcome::Missed as usize].1;
            @if missed > 0 { span.figures { (view.count(missed, "reminder", "次再次纠正")) } }
            @if story.incidents.len() > missed { span.figures { (view.count(story.incidents.len() - missed, "stop", "次拦截")) } }
            span.last { @if listed.in_force() { (view.badge(story.standing.tier)) } @else { (view.badge("off")) } }
        }
    }
}
