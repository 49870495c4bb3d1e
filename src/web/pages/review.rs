//! The inbox: a list, and one item in full.

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_core::text::one_line;
use twiceshy_learn::review::Item;
use twiceshy_rules::replay;

use crate::web::layout::Page;
use crate::web::parts::{editor, empty, hidden, ticked};
use crate::web::view::View;

const LISTED: usize = 30;

/// A rule that is edited elsewhere gets another key, so a decision on the old text is refused.
pub(in crate::web) fn key(item: &Item) -> String {
    match item {
        Item::Proposal(proposal) => proposal.id.to_string(),
        Item::Rule { source, edition, .. } => format!("{} {edition}", source.rule.id),
    }
}

fn kind(item: &Item) -> &str {
    if let Item::Proposal(proposal) = item { &proposal.origin } else { "learned" }
}

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    let (items, skills) = (&view.shelf.waiting, view.proposed_skills()?);
    let total = items.len() + skills.len();
    let at = view.get("at").and_then(|at| at.parse().ok()).unwrap_or(0).min(total.saturating_sub(1));
    let first = at.saturating_sub(LISTED / 2);
    let line = |number: usize| {
        let (kind, text) = match items.get(number) {
            Some(item) => (kind(item), item.rule().map(|rule| rule.text).unwrap_or_default()),
            None => ("skill", skills[number - items.len()].name.clone()),
        };
        // What waits has not been through the user's hands, and may still be their own words.
        html! { (view.badge(kind)) span { (ticked(&one_line(view.quote(&text), 120))) } }
    };
    let lead = html! {
        (view.t(format!("{total} waiting. "), format!("{total} 项待审。")))
        @if view.is_live && total > 1 { kbd { "j" } " " kbd { "k" } (view.t(" move between them.", " 上下切换。")) }
    };
    let body = html! {
        (view.heading(view.t("Review", "待审"), lead))
        @if total == 0 {
            .card { (empty(view.t("Nothing waits for you. To look for lessons in your past conversations:", "没有待审的内容。想从以往的对话里找教训，可以运行："), "twiceshy learn")) }
        } @else if view.is_live {
            .columns.wide-right {
                nav.card.inbox aria-label=(view.t("Inbox", "待审列表")) {
                    @for number in first..total.min(first + LISTED) {
                        @let key = if number == at + 1 { Some("j") } else { (number + 1 == at).then_some("k") };
                        a href=(view.again(&[("at", &number.to_string())])) aria-current=[(number == at).then_some("true")] data-key=[key] { (line(number)) }
                    }
                }
                section.card {
                    @match items.get(at) {
                        Some(item) => (detail(view, item)?),
                        None => {
                            @let skill = &skills[at - items.len()];
                            h3 { (skill.name) }
                            p.muted { (view.t("You have done these steps several times.", "这些步骤你已经做过好几次。")) }
                            (view.text_block(&skill.body))
                            (choices(view, &skill.name, &skill.body, ["install", "install-edited", "archive"]))
                        }
                    }
                }
            }
        } @else {
            .card.inbox { @for number in 0..total { p { (line(number)) } } }
        }
        @if view.is_live {
            form.buttons method="post" { button name="do" value="coach" { (view.t("Ask the coach about repeated lessons", "请教练看看反复出现的教训")) } }
        }
    };
    Ok(Page { section: "review", body })
}

fn detail(view: &View, item: &Item) -> Result<Markup> {
    let rule = item.rule()?;
    Ok(html! {
        h3 { (ticked(&rule.text)) " " (view.badge(rule.action)) }
        p.muted {
            @match item {
                Item::Proposal(_) => (view.t("It is not in force until you accept it.", "接受之后才会生效。")),
                Item::Rule { is_doubtful: true, .. } => (view.t("An earlier version made this rule, and may have misread you. It is in force; rejecting switches it off.", "这条规则由旧版本生成，可能误解了你的话。它仍在生效；拒绝即停用。")),
                Item::Rule { .. } if rule.is_on_probation() => (view.t("It is on probation, and warns. Accepting makes it block.", "它还在试用期，只会警告；接受之后改为拦截。")),
                Item::Rule { .. } => (view.t("It is in force already. Rejecting switches it off.", "它已经生效；拒绝即停用。")),
            }
        }
        @if let Some(why) = item.why(&view.history, &view.project)? { blockquote { (ticked(&why)) } }
        (view.check(&rule))
        @if !rule.is_advice() { (view.replay(&replay::replay(&view.history, Some(&view.project.id), &rule, replay::QUICK)?)) }
        (choices(view, &key(item), &item.text()?, ["accept", "save", "reject"]))
    })
}

fn choices(view: &View, item: &str, text: &str, [accept, save, reject]: [&str; 3]) -> Markup {
    html! {
        form.buttons method="post" {
            (hidden(&[("item", item)]))
            button.primary name="do" value=(accept) data-key="a" { (view.t("Accept", "接受")) kbd { "a" } }
            button name="do" value=(reject) data-key="r" { (view.t("Reject", "拒绝")) kbd { "r" } }
        }
        details {
            summary data-key="e" { (view.t("Edit it first", "先修改再接受")) " " kbd { "e" } }
            form method="post" {
                (hidden(&[("item", item), ("do", save)]))
                (editor(view.t("Its file", "文件内容"), text))
                button.primary { (view.t("Save and accept", "保存并接受")) kbd { "Ctrl ↵" } }
            }
        }
    }
}
