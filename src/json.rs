//! The JSON forms that the commands and the MCP tools share. Their fields are promised to users.

use serde_json::{Value, json};
use twiceshy_app::jobs::OpenJob;
use twiceshy_app::proposals::Evidence;
use twiceshy_app::walk::ProposalPage;
use twiceshy_core::Millis;
use twiceshy_core::correction::Correction;
use twiceshy_core::fact::Fact;
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_memory::search::Hit;
use twiceshy_store::clock;
use twiceshy_store::history::Proposal;

pub(crate) fn time(at: Millis) -> String {
    jiff::Timestamp::from_millisecond(at).unwrap_or_default().to_string()
}

/// `base` with the fields of the object `more`.
pub(crate) fn with(mut base: Value, more: Value) -> Value {
    if let (Value::Object(base), Value::Object(more)) = (&mut base, more) {
        base.extend(more);
    }
    base
}

pub(crate) fn list<T>(items: impl IntoIterator<Item = T>, form: impl Fn(T) -> Value) -> Value {
    items.into_iter().map(form).collect()
}

pub(crate) fn rule(ScopedRule { scope, file, rule }: &ScopedRule) -> Value {
    json!({
        "id": rule.id,
        "text": rule.text,
        "action": rule.action,
        "probation": rule.is_on_probation(),
        "scope": scope,
        "enabled": rule.is_enabled(),
        "file": file.to_string_lossy(),
        "match": rule.spec.matchers,
        "source": rule.spec.source,
    })
}

pub(crate) fn proposal(proposal: &Proposal) -> Value {
    let rule = twiceshy_learn::proposals::rule_of(proposal).unwrap_or_default();
    json!({
        "id": proposal.id,
        "rule": proposal.name,
        "origin": proposal.origin,
        "why": proposal.why,
        "scope": proposal.scope,
        "text": rule.text,
        "action": rule.action,
        "match": rule.spec.matchers,
    })
}

pub(crate) fn correction(correction: &Correction) -> Value {
    with(json!(correction), json!({ "first_said": time(correction.first_at), "last_said": time(correction.last_at) }))
}

pub(crate) fn fact(fact: &Fact) -> Value {
    let date = fact.at.map(|at| clock::local_date(at).to_string());
    json!({ "key": fact.key, "type": fact.kind, "text": fact.text, "date": date })
}

pub(crate) fn proposal_page(ProposalPage { shown, more }: &ProposalPage) -> Value {
    let with_evidence = |(own, Evidence { rule, replay, .. }): &(Proposal, Evidence)| {
        let replay = replay.as_ref().map(|replay| {
            let mut seen = std::collections::HashSet::new();
            let distinct = replay.hits.iter().rev().filter(|hit| seen.insert(&hit.call));
            let latest = list(distinct.take(3), |hit| json!(one_line(&hit.call, 120)));
            json!({ "past_calls": replay.calls, "matched": replay.hits.len(), "latest": latest })
        });
        let stops = list(rule.spec.examples.stop.iter().take(2), |example| json!(example.summary()));
        let why = one_line(&own.why, 1000);
        with(proposal(own), json!({ "why": why, "paths": rule.spec.paths, "stops": stops, "replay": replay }))
    };
    json!({ "proposals": list(shown, with_evidence), "more": more })
}

pub(crate) fn job(OpenJob { job, summary, tokens }: &OpenJob) -> Value {
    let (kind, opened) = (job.subject.kind(), time(job.opened));
    json!({ "id": job.id, "kind": kind, "about": summary, "opened": opened, "tries": job.tries, "tokens": tokens })
}

pub(crate) fn hit(hit: &Hit) -> Value {
    with(json!(hit), json!({ "at": hit.passage.at.map(time) }))
}
