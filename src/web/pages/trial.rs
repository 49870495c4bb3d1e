//! The box in which a command or an edit is tried against the rules.

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_core::event::{Agent, Call};
use twiceshy_judge::Subject;
use twiceshy_learn::explain::{Explanation, Fate, explain};
use twiceshy_store::rules::cache::{Check, Compiled};

use crate::web::parts::ticked;
use crate::web::view::View;

pub(super) fn card(view: &View) -> Result<Markup> {
    let call = match view.get("path") {
        Some(path) => Some(Call::write(path, view.get("content").unwrap_or_default().replace("\r\n", "\n"))),
        None => view.get("command").map(Call::shell),
    };
    let title = view.t("Try a command. It is never run.", "试一条命令（不会真的执行）");
    Ok(html! {
        section.card {
            h2 { (title) }
            form.filters {
                (view.kept_but(&[]))
                input.mono name="command" value=[view.get("command")] required aria-label=(title) placeholder="cd web && npm ci" spellcheck="false";
                button.primary { (view.t("Try", "试一试")) }
            }
            details open[view.get("path").is_some()] {
                summary { (view.t("Or try an edit", "或者试一次修改")) }
                form {
                    (view.kept_but(&[]))
                    input.mono name="path" value=[view.get("path")] required aria-label=(view.t("File", "文件")) placeholder="src/app.ts";
                    textarea name="content" rows="4" maxlength="6000" aria-label=(view.t("Its new text", "新的内容")) placeholder="console.log(user)" { "\n" (view.get("content").unwrap_or_default()) }
                    button.primary { (view.t("Try", "试一试")) }
                }
            }
            @if let Some(call) = call { (result(view, &call)?) }
        }
    })
}

fn result(view: &View, call: &Call) -> Result<Markup> {
    let (project, agent) =
        (&view.project, view.get("agent").and_then(|agent| agent.parse().ok()).unwrap_or(Agent::ClaudeCode));
    let subject = || Subject::Call { call, cwd: &project.root };
    let Explanation { verdict, fate, set_aside } =
        explain(project, &mut Compiled::open(project, Check::Folders), &view.shelf.book.rules, agent, subject)?;
    let chinese = match fate {
        Fate::Blocked => "除非你先输入 `allow ID`，否则不会执行。",
        Fate::Warned => "只拦一次；再发一遍就会放行。",
        Fate::Asked => "需要你确认。",
        Fate::Advised => "同时给智能体一条建议。",
        Fate::Counted => "只计数。",
        Fate::Passes => "没有规则命中。",
    };
    Ok(html! {
        .verdict role="status" {
            p { (view.badge(fate.words().0)) " " (ticked(view.t(fate.words().1, chinese))) }
            @for note in verdict.unjudged.iter().chain(&verdict.loosens) { p.muted { (note) } }
            ul.list {
                @for hit in &verdict.hits {
                    li {
                        span.first { (view.badge(hit.action())) }
                        .what { (view.anchor("rule", &[("id", &hit.rule().id)], &hit.rule().text)) small { (ticked(&hit.first().what)) } }
                    }
                }
                @for (source, why) in &set_aside {
                    li.off { span.first { (view.badge("off")) } .what { (view.anchor("rule", &[("id", &source.rule.id)], &source.rule.text)) small { (why) } } }
                }
            }
        }
    })
}
