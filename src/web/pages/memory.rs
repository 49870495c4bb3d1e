//! What is remembered about the project, by layer and by kind of fact.

use std::path::Path;

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_core::fact::Kind;
use twiceshy_core::rule::Scope;
use twiceshy_core::text::tokens;
use twiceshy_memory::facts::StoredFact;
use twiceshy_memory::facts::team::TeamMemory;
use twiceshy_memory::layers::Layers;

use crate::web::charts::meter;
use crate::web::layout::Page;
use crate::web::messages::text;
use crate::web::parts::{card, empty_state};
use crate::web::view::View;

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    let layers = view.app.layers();
    let total_tokens: usize = layers.parts.iter().map(|part| tokens(&part.text)).sum();
    // A file that cannot be read is among the problems of the layers.
    let facts_in = |scope| view.app.memory(scope).facts().unwrap_or_default();
    let facts = TeamMemory::load(&view.app.project).joined_with([Scope::Global, Scope::Private].map(facts_in).concat());
    let body = html! {
        (view.project_heading(text!(view, "section-memory"), text!(view, "memory-lead", count = total_tokens)))
        @if view.is_live {
            @for problem in &layers.problems {
                p.problem { (problem) }
            }
        }
        @if layers.parts.is_empty() {
            .card { (empty_state(text!(view, "memory-empty"), Some("twiceshy memory init"))) }
        } @else {
            (card(text!(view, "memory-layers"), layer_list(view, &layers, total_tokens)))
            .columns.two {
                @for kind in Kind::ALL {
                    (facts_card(view, *kind, &facts))
                }
            }
        }
    };
    Ok(Page { section: "memory", body })
}

fn layer_list(view: &View, layers: &Layers, total_tokens: usize) -> Markup {
    html! {
        @for part in &layers.parts {
            @let size = tokens(&part.text);
            details.layer {
                summary {
                    b { (view.keyword(part.layer)) }
                    code { (short_path(&part.source, &view.app.project.root).display()) }
                    (meter(size as f64 / total_tokens.max(1) as f64, "calm"))
                    span.figures { (text!(view, "count-tokens", count = size)) }
                }
                @if view.is_live {
                    small { (part.source.display()) }
                }
                (view.text_block(&view.quote(&part.text)))
            }
        }
    }
}

/// The path within the project, or only the name of a file outside it.
fn short_path<'p>(file: &'p Path, root: &Path) -> &'p Path {
    file.strip_prefix(root).ok().or(file.file_name().map(Path::new)).unwrap_or(file)
}

fn facts_card(view: &View, kind: Kind, all_facts: &[StoredFact]) -> Markup {
    let facts: Vec<&StoredFact> = all_facts.iter().filter(|held| held.fact.kind == kind).collect();
    let size: usize = facts.iter().map(|held| tokens(&held.fact.text)).sum();
    let title = format!("{} · {}", view.keyword(kind), text!(view, "count-tokens", count = size));
    let body = html! {
        @if facts.is_empty() {
            p.muted { (text!(view, "memory-kind-empty")) }
        }
        ul.rows {
            @for held in facts {
                (fact_row(view, held))
            }
        }
    };
    card(title, body)
}

fn fact_row(view: &View, held: &StoredFact) -> Markup {
    html! {
        li {
            span {
                (view.quote(&held.fact.text))
                @if held.is_expired() {
                    " " (view.badge("expired"))
                }
            }
            @if let Some(at) = held.fact.at {
                (view.time(at))
            }
        }
    }
}
