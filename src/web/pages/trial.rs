//! The box in which a command or an edit is tried against the rules.

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_agents::DEFAULT_ADAPTER;
use twiceshy_app::explain::{Act, Explanation, SetAside};
use twiceshy_core::event::Call;
use twiceshy_core::verdict::Decision;

use crate::web::messages::text;
use crate::web::parts::{own_words, with_code_spans};
use crate::web::view::View;

pub(super) fn card(view: &View) -> Result<Markup> {
    Ok(html! {
        section.card {
            h2 { (text!(view, "trial-title")) }
            (command_form(view))
            details open[view.parameter("path").is_some()] {
                summary { (text!(view, "trial-edit")) }
                (edit_form(view))
            }
            @if let Some(call) = tried_call(view) {
                (result(view, &call)?)
            }
        }
    })
}

fn command_form(view: &View) -> Markup {
    html! {
        form.filters {
            (view.kept_fields(&[]))
            input.mono name="command" value=[view.parameter("command")] required
                aria-label=(text!(view, "trial-title")) placeholder="cd web && npm ci" spellcheck="false";
            button.primary { (text!(view, "trial-submit")) }
        }
    }
}

fn edit_form(view: &View) -> Markup {
    html! {
        form {
            (view.kept_fields(&[]))
            input.mono name="path" value=[view.parameter("path")] required
                aria-label=(text!(view, "trial-file")) placeholder="src/app.ts";
            textarea name="content" rows="4" maxlength="6000"
                aria-label=(text!(view, "trial-content")) placeholder="console.log(user)"
            {
                // A browser drops a newline at the start of a text area. This one protects the text's own.
                "\n" (view.parameter("content").unwrap_or_default())
            }
            button.primary { (text!(view, "trial-submit")) }
        }
    }
}

/// The call that one of the two forms has sent.
fn tried_call(view: &View) -> Option<Call> {
    match view.parameter("path") {
        Some(path) => Some(Call::write(path, view.parameter("content").unwrap_or_default().replace("\r\n", "\n"))),
        None => view.parameter("command").map(Call::shell),
    }
}

fn result(view: &View, call: &Call) -> Result<Markup> {
    let agent = view.parameter("agent").and_then(|agent| agent.parse().ok()).unwrap_or(DEFAULT_ADAPTER.agent());
    let mut at_the_root = view.app.for_a_new_request();
    at_the_root.cwd.clone_from(&view.app.project.root);
    let Explanation { verdict, decision, set_aside, .. } =
        at_the_root.explain_at_once(Act::Call(call), agent, &view.rules)?;
    Ok(html! {
        .verdict role="status" {
            p { (view.badge(decision.word())) " " (with_code_spans(&consequence(view, decision))) }
            @if let Some(note) = &verdict.unjudged {
                p.muted { (view.explained(&text!(view, "trial-unjudged"), note)) }
            }
            @if let Some(note) = &verdict.loosens {
                p.muted { (view.explained(&text!(view, "trial-loosens"), note)) }
            }
            ul.list {
                @for hit in &verdict.hits {
                    li {
                        span.first { (view.badge(hit.action())) }
                        .what {
                            (view.anchor("rule", &[("id", &hit.rule().id)], own_words(&hit.rule().text)))
                            small { (view.what_matched(&hit.first().what, Some(hit.rule()))) }
                        }
                    }
                }
                @for (source, why) in &set_aside {
                    li.off {
                        span.first { (view.badge("off")) }
                        .what {
                            (view.anchor("rule", &[("id", &view.name_of(source))], own_words(&source.rule.text)))
                            small { (why_set_aside(view, why)) }
                        }
                    }
                }
            }
        }
    })
}

fn why_set_aside(view: &View, why: &SetAside) -> String {
    match why {
        SetAside::SwitchedOff => text!(view, "trial-switched-off"),
        SetAside::Replaced(winner) => {
            text!(view, "trial-replaced", scope = view.keyword(winner.0.scope), rule = winner.0.id.as_str())
        }
        SetAside::OnlyFor(agents) => {
            let titles: Vec<_> = agents.iter().map(|&agent| twiceshy_agents::adapter(agent).title()).collect();
            text!(view, "trial-only-for", agents = titles.join(", "))
        }
    }
}

fn consequence(view: &View, decision: Decision) -> String {
    match decision {
        Decision::Block => text!(view, "trial-blocked"),
        Decision::Warn => text!(view, "trial-warned"),
        Decision::LeaveToUser => text!(view, "trial-left-to-user"),
        Decision::Ask => text!(view, "trial-asked"),
        Decision::SendBack => text!(view, "trial-sent-back"),
        Decision::Advise | Decision::Pause | Decision::Review => text!(view, "trial-advised"),
        Decision::LetThrough => text!(view, "trial-let-through"),
        Decision::Count => text!(view, "trial-counted"),
        Decision::Pass => text!(view, "trial-passes"),
    }
}
