//! Why something is proposed, in the reader's language.

use maud::{Markup, html};
use twiceshy_core::rule::{Matcher, Rule, Scope};
use twiceshy_core::text::one_line;
use twiceshy_learn::proposals::{self, ProposalOrigin};
use twiceshy_store::history::{Proposal, Quote};

use crate::web::messages::{Language, text};
use crate::web::parts::{in_english, with_code_spans};
use crate::web::view::View;

const QUOTES_SHOWN: usize = 3;

/// What a proposal says. Where twiceshy made up its English text, another language gets the gist.
pub(in crate::web) fn title(view: &View, proposal: &Proposal) -> String {
    match proposals::rule_of(proposal) {
        Ok(rule) => gist(view, proposal, &rule).unwrap_or(rule.text),
        Err(_) => proposal.name.clone(),
    }
}

fn gist(view: &View, proposal: &Proposal, rule: &Rule) -> Option<String> {
    match ProposalOrigin::of(proposal).filter(|_| view.language != Language::En)? {
        ProposalOrigin::Failure => {
            let (failed, worked) = (rule.spec.examples.stop.first()?.summary(), rule.spec.instead.as_deref()?);
            Some(text!(view, "gist-failure", failed = failed, worked = worked))
        }
        ProposalOrigin::Pattern | ProposalOrigin::Git => {
            let subject = match rule.spec.remind.first() {
                Some(Matcher::Command(command)) => command.to_string(),
                Some(Matcher::Path(path)) => path.glob.join("`, `"),
                _ => Some(rule.spec.paths.join("`, `")).filter(|paths| !paths.is_empty())?,
            };
            Some(text!(view, "gist-trouble", subject = subject))
        }
        _ => None,
    }
}

/// What made a proposal: as a label, and as a sentence.
pub(super) fn provenance(view: &View, proposal: &Proposal) -> (String, String) {
    use ProposalOrigin::*;
    match ProposalOrigin::of(proposal) {
        Some(Adopt) => (text!(view, "origin-adopt"), text!(view, "why-adopt")),
        Some(Agent) => (text!(view, "origin-agent"), text!(view, "why-agent")),
        Some(Capture) => (text!(view, "origin-capture"), text!(view, "why-capture")),
        Some(Coach) if proposal.scope == Scope::Global => (text!(view, "origin-coach"), text!(view, "why-projects")),
        Some(Coach) => (text!(view, "origin-coach"), text!(view, "why-coach")),
        Some(Failure) => (text!(view, "origin-failure"), text!(view, "why-failure")),
        Some(FalseBlock) => (text!(view, "origin-narrow"), text!(view, "why-false-block")),
        Some(Narrow) => (text!(view, "origin-narrow"), text!(view, "why-narrow")),
        Some(History) => (text!(view, "origin-history"), text!(view, "why-history")),
        Some(Memory) => (text!(view, "origin-memory"), text!(view, "why-memory")),
        Some(Pattern) => (text!(view, "origin-pattern"), text!(view, "why-pattern")),
        Some(Audit) => (text!(view, "origin-audit"), text!(view, "why-audit")),
        Some(Ci | Errors) => (text!(view, "origin-log"), text!(view, "why-log")),
        Some(Git) => (text!(view, "origin-git"), text!(view, "why-git")),
        Some(PullRequest) => (text!(view, "origin-pull-request"), text!(view, "why-pull-request")),
        Some(Insights) | None => (text!(view, "origin-other"), text!(view, "why-other")),
    }
}

/// The note that is stored with a proposal is in English. Another language gets its gist, and the user's own words.
pub(super) fn grounds(view: &View, proposal: &Proposal, said: Option<(u32, Vec<Quote>)>) -> Markup {
    let (conversations, quotes) = said.unwrap_or_default();
    html! {
        @if view.language == Language::En {
            blockquote { (with_code_spans(&proposal.why)) }
        } @else {
            p {
                (provenance(view, proposal).1)
                @if conversations > 1 { (text!(view, "why-said", count = conversations)) }
            }
            @for quote in quotes.iter().take(QUOTES_SHOWN) {
                blockquote { (one_line(&quote.text, 300)) small { (view.time(quote.at)) } }
            }
            details {
                summary { (text!(view, "why-original")) }
                (in_english(&proposal.why))
            }
        }
    }
}
