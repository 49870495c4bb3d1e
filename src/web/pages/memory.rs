use anyhow::Result;
use maud::html;
use twiceshy_agents::Adapter;
use twiceshy_agents::claude_code::ClaudeCode;
use twiceshy_core::fact::Kind;
use twiceshy_core::text::tokens;
use twiceshy_recall::layers::Layers;
use twiceshy_store::memory::{Held, Memory};

use crate::web::charts::meter;
use crate::web::layout::Page;
use crate::web::parts::{card, empty};
use crate::web::view::View;

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    let (site, project) = (view.site, &view.project);
    let cwd = if project.id == site.project.id { &site.cwd } else { &project.root };
    let layers = Layers::load(project, cwd, &ClaudeCode.folder(&site.environment));
    let total: usize = layers.parts.iter().map(|part| tokens(&part.text)).sum();
    let facts =
        Memory::both(project).iter().map(|memory| memory.facts().unwrap_or_default()).collect::<Vec<_>>().concat();
    let lead = view.t(
        format!("About {total} tokens. Where two layers disagree, the later one holds."),
        format!("共约 {total} 个 token。各层冲突时，以后面的为准。"),
    );
    let body = html! {
        (view.heading(view.t("Memory", "记忆"), lead))
        @for problem in layers.problems.iter().filter(|_| view.is_live) { p.problem { (problem) } }
        @if layers.parts.is_empty() {
            .card { (empty(view.t("Nothing is remembered yet. Tell your agent “Remember that …”, or describe the project:", "还没有任何记忆。对智能体说“记住……”，或先生成项目说明："), "twiceshy memory init")) }
        } @else {
            (card(view.t("By layer", "按层级"), html! {
                @for part in &layers.parts {
                    details.layer {
                        summary {
                            b { (view.word(part.layer)) }
                            code { (part.source.strip_prefix(&project.root).ok().or(part.source.file_name().map(AsRef::as_ref)).unwrap_or(&part.source).display()) }
                            (meter(tokens(&part.text) as f64 / total.max(1) as f64, "calm"))
                            span.figures { (view.count(tokens(&part.text), "token", "个 token")) }
                        }
                        @if view.is_live { small { (part.source.display()) } }
                        (view.text_block(view.quote(&part.text)))
                    }
                }
            }))
            .columns.two {
                @for kind in Kind::ALL {
                    @let own: Vec<&Held> = facts.iter().filter(|held| held.fact.kind == *kind).collect();
                    @let cost = view.count(own.iter().map(|held| tokens(&held.fact.text)).sum(), "token", "个 token");
                    (card(&format!("{} · {cost}", view.word(kind)), html! {
                        @if own.is_empty() { p.muted { (view.t("Nothing of this type yet.", "还没有这类记忆。")) } }
                        ul.rows { @for held in own { li {
                            span { (view.quote(&held.fact.text)) @if held.is_expired() { " " (view.badge("expired")) } }
                            @if let Some(at) = held.fact.at { (view.time(at)) }
                        } } }
                    }))
                }
            }
        }
    };
    Ok(Page { section: "memory", body })
}
