//! The proposals and rules that the user has rejected, any of which they can take up again.

use std::cmp::Reverse;

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_core::Millis;
use twiceshy_core::change::ChangeReason;
use twiceshy_core::correction::Ruling;
use twiceshy_core::rule::Scope;
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_rules::journal::{self, Change};
use twiceshy_store::history::Proposal;

use super::grounds::{provenance, title};
use super::review::tabs;
use crate::web::layout::Page;
use crate::web::messages::text;
use crate::web::parts::{empty_state, hidden_fields, own_words};
use crate::web::view::View;

const PAGE_LENGTH: usize = 20;

pub(in crate::web) enum Rejected<'v> {
    Proposal(Proposal),
    /// With the change that switched it off.
    Rule(&'v ScopedRule, &'v Change),
}

impl Rejected<'_> {
    /// Names it in a form.
    pub(in crate::web) fn key(&self) -> String {
        match self {
            Self::Proposal(proposal) => proposal.id.to_string(),
            Self::Rule(source, _) => source.key().to_string(),
        }
    }

    pub(in crate::web) fn text(&self, view: &View) -> String {
        match self {
            Self::Proposal(proposal) => title(view, proposal),
            Self::Rule(source, _) => source.rule.text.clone(),
        }
    }

    /// When a proposal was made, or a rule rejected.
    fn scope_and_time(&self) -> (Scope, Millis) {
        match self {
            Self::Proposal(proposal) => (proposal.scope, proposal.at),
            Self::Rule(source, change) => (source.scope, change.at),
        }
    }
}

/// The latest first.
pub(in crate::web) fn all<'v>(view: &'v View) -> Result<Vec<Rejected<'v>>> {
    let proposals = view.app.proposals(Ruling::Rejected)?.into_iter().filter(|proposal| !proposal.is_withdrawn());
    let switched_off = view.rules.book.rules.iter().map(|listed| &listed.source).filter(|own| !own.rule.is_enabled());
    let rules = switched_off.filter_map(|source| {
        let change = journal::latest_in_effect(&view.rules.stories.get(&source.key())?.changes, source)?;
        (change.reason == ChangeReason::RejectedInReview).then_some(Rejected::Rule(source, change))
    });
    let mut all: Vec<_> = proposals.map(Rejected::Proposal).chain(rules).collect();
    all.sort_by_key(|own| Reverse(own.scope_and_time().1));
    Ok(all)
}

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    let mut all = all(view)?;
    if view.parameter("sort") == Some("oldest") {
        all.reverse();
    }
    let is_wanted = |own: &&Rejected| {
        view.allows("scope", own.scope_and_time().0.as_str())
            && (view.parameter("q").is_none() || view.is_searched_for(&own.text(view)))
    };
    let (shown, has_more) = view.paged(all.iter().filter(is_wanted), PAGE_LENGTH);
    let orders = [("", text!(view, "sort-newest")), ("oldest", text!(view, "sort-oldest"))];
    let body = html! {
        (view.project_heading(text!(view, "section-review"), text!(view, "rejected-lead")))
        (tabs(view, "rejected"))
        section.card {
            @if all.is_empty() {
                (empty_state(text!(view, "rejected-empty"), None))
            } @else {
                (view.search_form(html! {
                    (view.keyword_filter("scope", text!(view, "rules-any-scope"), &[Scope::Private, Scope::Global]))
                    (view.select("sort", text!(view, "sort-label"), orders))
                }))
                @if shown.is_empty() {
                    (empty_state(text!(view, "filter-no-match"), None))
                }
                ul.facts {
                    @for rejected in shown {
                        (row(view, rejected))
                    }
                }
                (view.pager(has_more))
            }
            p.muted { (view.anchor("skills", &[("state", "archived")], text!(view, "rejected-skills"))) }
        }
    };
    Ok(Page { section: "review", body })
}

fn row(view: &View, rejected: &Rejected) -> Markup {
    let ((scope, at), words) = (rejected.scope_and_time(), own_words(&one_line(&rejected.text(view), 300)));
    let (title, origin) = match rejected {
        Rejected::Proposal(proposal) => (words, provenance(view, proposal).0),
        Rejected::Rule(..) => (view.anchor("rule", &[("id", &rejected.key())], words), view.keyword("learned")),
    };
    html! {
        li {
            .what {
                p { (title) }
                small { (origin) " · " (view.reach(scope)) " · " (view.time(at)) }
            }
            form.buttons method="post" {
                (hidden_fields(&[("item", &rejected.key())]))
                button name="do" value="reopen" { (text!(view, "rejected-undo")) }
            }
        }
    }
}
