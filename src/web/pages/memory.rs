//! What is remembered about the project, what of it an agent is really told, and the forms that correct it.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::iter::once;
use std::path::Path;

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_agents::{ADAPTERS, Adapter, DEFAULT_ADAPTER};
use twiceshy_core::fact::{Fact, Kind, plain_key};
use twiceshy_core::rule::Scope;
use twiceshy_core::text::{digest, one_line, tokens};
use twiceshy_memory::facts::team::TeamMemory;
use twiceshy_memory::facts::{KEPT_DAYS, StoredFact};
use twiceshy_memory::layers::{Briefing, Part, Share, line_of};

use crate::web::charts::meter;
use crate::web::layout::Page;
use crate::web::messages::text;
use crate::web::parts::{card, drop_down, editor, empty_state, hidden_fields, own_words};
use crate::web::view::View;

const FACTS_PER_PAGE: usize = 20;
const PROBLEMS_SHOWN: usize = 10;
const TEXT_CHARS: usize = 2000;

/// What becomes of a fact when a conversation starts.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::web) enum Fate {
    Sent,
    NoRoom,
    Expired,
    /// Another fact has replaced it, and it can be restored.
    Replaced,
}

impl Fate {
    pub(in crate::web) const ALL: [Self; 4] = [Self::Sent, Self::NoRoom, Self::Expired, Self::Replaced];

    pub(in crate::web) fn keyword(self) -> &'static str {
        match self {
            Self::Sent => "sent",
            Self::NoRoom => "no room",
            Self::Expired => "expired",
            Self::Replaced => "replaced",
        }
    }
}

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    let (layers, agent) = (view.app.layers(), agent(view));
    let room = view.site.room_for_memory(&view.app, agent, &view.rules.book)?;
    let briefing = view.app.memory_briefing(agent, &layers.parts, room);
    let lead = text!(view, "memory-lead", count = tokens(&briefing.text), agent = agent.title());
    let rows = with_fates(view, &briefing);
    let body = html! {
        (view.project_heading(text!(view, "section-memory"), lead))
        @if view.is_live {
            @for problem in layers.problems.iter().take(PROBLEMS_SHOWN) {
                p.problem { (view.explained(&text!(view, "memory-problem"), problem)) }
            }
        }
        section.card {
            h2 { (text!(view, "memory-facts")) }
            @if rows.is_empty() {
                (empty_state(text!(view, "memory-empty"), layers.parts.is_empty().then_some("twiceshy memory init")))
            } @else {
                (fact_list(view, &rows))
            }
            @if view.is_live {
                (new_fact_form(view))
            }
        }
        @if !layers.parts.is_empty() {
            (card(text!(view, "memory-layers"), layer_list(view, agent, &layers.parts, &briefing)))
        }
    };
    Ok(Page { section: "memory", body })
}

/// The user's facts and the team's. A file that cannot be read is among the problems of the layers.
pub(in crate::web) fn facts(view: &View) -> Vec<StoredFact> {
    let own = [Scope::Global, Scope::Private].map(|scope| view.app.memory(scope).facts().unwrap_or_default());
    TeamMemory::load(&view.app.project).joined_with(own.concat())
}

/// A form sends this back, so that a change to a fact which has changed meanwhile is refused.
pub(in crate::web) fn edition(fact: &Fact) -> String {
    digest(&fact.text)
}

/// The chosen agent, or else the first one that is in use.
fn agent(view: &View) -> &'static dyn Adapter {
    let chosen = view.parameter("agent").and_then(|agent| agent.parse().ok()).map(twiceshy_agents::adapter);
    chosen.or_else(|| view.app.agents_in_use().first().copied()).unwrap_or(DEFAULT_ADAPTER)
}

fn with_fates(view: &View, briefing: &Briefing) -> Vec<(StoredFact, Fate)> {
    let (facts, sent) = (facts(view), briefing.items.iter().collect::<HashSet<_>>());
    let mut replaced = Vec::new();
    for scope in [Scope::Global, Scope::Private].into_iter().filter(|_| view.is_live) {
        let earlier = view.app.memory(scope).restorable(facts.iter().map(|held| &held.fact)).unwrap_or_default();
        let row = |fact| (StoredFact { fact, scope, times: 1, expires: None }, Fate::Replaced);
        replaced.extend(earlier.into_iter().map(row));
    }
    let with_fate = |held: StoredFact| {
        let fate = match held.is_expired() {
            true => Fate::Expired,
            false if sent.contains(&held.fact.id()) => Fate::Sent,
            false => Fate::NoRoom,
        };
        (held, fate)
    };
    facts.into_iter().map(with_fate).chain(replaced).collect()
}

fn fact_list(view: &View, rows: &[(StoredFact, Fate)]) -> Markup {
    let fits = |(held, fate): &&(StoredFact, Fate)| {
        view.allows("scope", held.scope.as_str())
            && view.allows("kind", held.fact.kind.as_str())
            && view.allows("state", fate.keyword())
            && view.is_searched_for(&format!("{} {}", held.fact.key, held.fact.text))
    };
    let mut matching: Vec<_> = rows.iter().filter(fits).collect();
    // Of two facts of one day, the one that is further down its file is the newer.
    matching.reverse();
    matching.sort_by_key(|(held, _)| Reverse(held.fact.at));
    match view.parameter("sort") {
        Some("oldest") => matching.reverse(),
        Some("largest") => matching.sort_by_cached_key(|(held, _)| Reverse(tokens(&held.fact.text))),
        _ => {}
    }
    matching.sort_by_key(|(_, fate)| *fate == Fate::Replaced);
    let (shown, has_more) = view.paged(matching.into_iter(), if view.is_live { FACTS_PER_PAGE } else { usize::MAX });
    let orders = [
        ("", text!(view, "sort-newest")),
        ("oldest", text!(view, "sort-oldest")),
        ("largest", text!(view, "sort-largest")),
    ];
    let without_room = rows.iter().filter(|(_, fate)| *fate == Fate::NoRoom).count();
    let has_key_in_force = |old: &StoredFact| {
        let is_its =
            |held: &StoredFact| held.scope == old.scope && plain_key(&held.fact.key) == plain_key(&old.fact.key);
        rows.iter().any(|(held, fate)| *fate != Fate::Replaced && is_its(held))
    };
    html! {
        @if without_room > 0 {
            p.caution { (text!(view, "memory-no-room", count = without_room)) }
        }
        (view.search_form(html! {
            (view.keyword_filter("scope", text!(view, "rules-any-scope"), Scope::ALL))
            (view.keyword_filter("kind", text!(view, "memory-any-kind"), Kind::ALL))
            (view.keyword_filter("state", text!(view, "filter-any-state"), &Fate::ALL.map(Fate::keyword)))
            (view.select("sort", text!(view, "sort-label"), orders))
        }))
        @if shown.is_empty() {
            (empty_state(text!(view, "filter-no-match"), None))
        }
        ul.facts {
            @for (held, fate) in shown {
                li {
                    (fact_text(view, held, *fate))
                    @if view.is_live && *fate == Fate::Replaced {
                        (earlier_forms(view, held, has_key_in_force(held)))
                    } @else if view.is_live {
                        (fact_forms(view, held, *fate))
                    }
                }
            }
        }
        (view.pager(has_more))
    }
}

fn fact_text(view: &View, held: &StoredFact, fate: Fate) -> Markup {
    let fact = &held.fact;
    html! {
        .what.muted-text[fate != Fate::Sent] {
            p {
                @if fact.at.is_none() && view.shows_quotes {
                    b translate="no" { (view.quote(&fact.key)) } " "
                }
                (own_words(&view.quote(&one_line(&fact.text, TEXT_CHARS))))
                @if fate != Fate::Sent {
                    " " (view.badge(fate.keyword()))
                }
            }
            small {
                (view.keyword(fact.kind)) " · " (view.reach(held.scope)) " · "
                @if fate == Fate::Replaced {
                    (text!(view, "memory-kept-for", count = KEPT_DAYS))
                } @else {
                    (text!(view, "count-tokens", count = tokens(&line_of(held))))
                }
                @if let Some(at) = fact.at {
                    " · " time { (twiceshy_store::clock::local_date(at)) }
                }
            }
        }
    }
}

fn fact_forms(view: &View, held: &StoredFact, fate: Fate) -> Markup {
    let (fact, edition) = (&held.fact, edition(&held.fact));
    let fields = [("scope", held.scope.as_str()), ("key", &fact.key), ("edition", &edition)];
    html! {
        form.buttons method="post" {
            (hidden_fields(&fields))
            @if held.scope == Scope::Team {
                button name="do" value="unshare" { (text!(view, "memory-unshare")) }
            } @else {
                @if fate == Fate::Expired {
                    button name="do" value="renew" { (text!(view, "memory-renew")) }
                }
                // The address names the fact by its digest, since a key is often its first words.
                a.button href=(view.link("share-fact", &[fields[0], fields[2]])) { (text!(view, "rule-share")) }
                button name="do" value="forget" { (text!(view, "memory-forget")) }
            }
        }
        @if held.scope != Scope::Team {
            details {
                summary { (text!(view, "memory-edit")) }
                form method="post" {
                    (hidden_fields(&fields))
                    (hidden_fields(&[("do", "save")]))
                    (editor(text!(view, "memory-text"), &fact.text))
                    .buttons {
                        (drop_down("kind", text!(view, "memory-kind"), fact.kind.as_str(), kinds(view)))
                        button.primary { (text!(view, "rule-save")) }
                    }
                }
            }
        }
    }
}

/// Forgetting goes by the key, so it is not offered where that would take the fact in force along.
fn earlier_forms(view: &View, held: &StoredFact, has_key_in_force: bool) -> Markup {
    html! {
        form.buttons method="post" {
            (hidden_fields(&[("scope", held.scope.as_str()), ("key", &held.fact.key)]))
            button name="do" value="restore" { (text!(view, "memory-restore")) }
            @if !has_key_in_force {
                button name="do" value="forget-earlier" { (text!(view, "memory-forget")) }
            }
        }
    }
}

fn kinds(view: &View) -> Vec<(&'static str, String)> {
    Kind::ALL.iter().map(|kind| (kind.as_str(), view.keyword(kind))).collect()
}

fn new_fact_form(view: &View) -> Markup {
    let scopes = [Scope::Private, Scope::Global].map(|scope| (scope.as_str(), view.reach(scope)));
    let kinds = once(("", text!(view, "memory-guess-kind"))).chain(kinds(view));
    html! {
        details #new-fact {
            summary data-key="n" { (text!(view, "memory-add")) " " kbd { "n" } }
            form method="post" {
                (hidden_fields(&[("do", "add")]))
                (editor(text!(view, "memory-text"), ""))
                .buttons {
                    (drop_down("scope", text!(view, "memory-scope"), "", scopes))
                    (drop_down("kind", text!(view, "memory-kind"), "", kinds))
                    button.primary { (text!(view, "memory-remember")) }
                }
            }
        }
    }
}

fn layer_list(view: &View, agent: &dyn Adapter, parts: &[Part], briefing: &Briefing) -> Markup {
    let (total, agents) = (tokens(&briefing.text), ADAPTERS.iter().map(|own| (own.agent().as_str(), own.title())));
    let rest = total.saturating_sub(briefing.shares.iter().map(|share| tokens(&share.text)).sum());
    html! {
        @if view.is_live {
            form.filters data-submits {
                (view.kept_fields(&["agent"]))
                (drop_down("agent", text!(view, "filter-agent"), agent.agent().as_str(), agents))
                noscript { button { (text!(view, "filter-show")) } }
                small { (text!(view, "memory-order")) }
            }
        }
        @for (part, Share { text, is_cut }) in parts.iter().zip(&briefing.shares) {
            details.layer {
                summary {
                    b { (view.keyword(part.layer)) }
                    code { (short_path(&part.source, &view.app.project.root).display()) }
                    @if text.is_empty() && !is_cut {
                        span { (text!(view, "memory-read-by-agent")) }
                    } @else {
                        (meter(tokens(text) as f64 / total.max(1) as f64, if *is_cut { "warn" } else { "calm" }))
                    }
                    span.figures {
                        @if *is_cut { span.badge.warn { (text!(view, "memory-cut")) } " " }
                        (text!(view, "count-tokens", count = tokens(text)))
                    }
                }
                @if view.is_live {
                    small { code { (view.path(&part.source)) } }
                }
                @if !text.is_empty() {
                    (view.text_block(&view.quote(text)))
                } @else if part.facts.is_empty() {
                    (view.text_block(&view.quote(&part.text)))
                }
            }
        }
        @if rest > 0 {
            p.muted { (text!(view, "memory-rest", tokens = rest)) }
        }
    }
}

/// The path within the project, or only the name of a file outside it.
fn short_path<'p>(file: &'p Path, root: &Path) -> &'p Path {
    file.strip_prefix(root).ok().or(file.file_name().map(Path::new)).unwrap_or(file)
}
