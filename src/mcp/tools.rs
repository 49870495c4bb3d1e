//! Each tool: its arguments, the operation that it calls, and its result. None lets an agent loosen a rule.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use twiceshy_app::App;
use twiceshy_app::corrections::Selection;
use twiceshy_core::correction::{Correction, Ruling, State};
use twiceshy_core::{Error, Mode};
use twiceshy_judge::examples::failures;
use twiceshy_learn::coach::MIN_RECURRENCE;
use twiceshy_memory::search::{KINDS, Query};
use twiceshy_rules::draft::{self, Draft};

use super::jobs::{self, Reader};
use crate::json;

const PAGE_LENGTH: usize = 20;
const MAX_HITS: usize = 100;
const LISTED_IN_SUMMARIES: usize = 10;

pub(super) struct Arguments<'a>(&'a Value);

/// `None` for a tool that does not exist.
pub(super) fn call(app: &App, reader: &mut Reader, name: &str, arguments: &Value) -> Option<Result<Value>> {
    let tool: fn(&App, &Arguments) -> Result<Value> = match name {
        "correction_capture" => capture,
        "correction_guide" => |_, _| Ok(draft::GUIDE.into()),
        "correction_query" => query,
        "correction_update" => update,
        "correction_link" => link,
        "correction_rule_add" => rule_add,
        "correction_rule_verify" => rule_verify,
        "correction_rule_query" => rule_query,
        "correction_reflect" => reflect,
        "correction_stats" => stats,
        "correction_search" => search_corrections,
        "correction_config" => config,
        "correction_coach" => coach,
        "correction_coach_applied" => |app, _| proposals(app, Ruling::Accepted),
        "correction_coach_pending" => |app, _| proposals(app, Ruling::Pending),
        "correction_coach_confirm" => coach_confirm,
        "proposal_next" => |app, arguments| Ok(json::proposal_page(&app.show_proposals(arguments.optional("after")?)?)),
        "job_next" => return Some(reader.next(app, &Arguments(arguments))),
        "job_answer" => return Some(reader.answer(app, &Arguments(arguments))),
        "audit" => super::audit::call,
        "job_list" => jobs::list,
        "memory_remember" => remember,
        "memory_recall" => recall,
        "search" => search,
        _ => return None,
    };
    Some(tool(app, &Arguments(arguments)))
}

impl Arguments<'_> {
    pub(super) fn optional<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        serde_json::from_value(self.0[name].clone()).with_context(|| format!("`{name}` is not valid"))
    }

    fn required<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        self.optional(name)?.with_context(|| format!("`{name}` is required"))
    }

    pub(super) fn text(&self, name: &str) -> Result<String> {
        self.required(name)
    }

    pub(super) fn optional_text(&self, name: &str) -> Result<Option<String>> {
        self.optional(name)
    }

    /// A string as it is, and any other value as JSON. Models send either.
    pub(super) fn raw(&self, name: &str) -> Result<String> {
        Ok(match self.required(name)? {
            Value::String(text) => text,
            other => other.to_string(),
        })
    }

    fn whole<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_value(self.0.clone()).context("the arguments are not valid")
    }

    fn draft(&self) -> Result<Draft> {
        Draft::read(self.0, &["quote"]).context("the draft is not valid, and nothing changed")
    }

    /// The part of `items` that `offset` and `limit` ask for, under the key `name`.
    pub(super) fn page<T>(&self, name: &str, items: &[T], form: impl Fn(&T) -> Value) -> Result<Value> {
        let (offset, limit) = (self.optional("offset")?.unwrap_or(0), self.optional("limit")?.unwrap_or(PAGE_LENGTH));
        Ok(json!({ "total": items.len(), name: json::list(items.iter().skip(offset).take(limit), form) }))
    }
}

fn capture(app: &App, arguments: &Arguments) -> Result<Value> {
    let captured = app.capture(&arguments.text("quote")?, &arguments.draft()?)?;
    if !captured.failures.is_empty() {
        bail!(Error::invalid(captured.report()));
    }
    Ok(json!({
        "result": captured.report(),
        "correction": captured.correction,
        "recurrence": captured.recurrence,
        "rule": captured.rule,
        "action": captured.action,
        "probation": captured.probation,
        "proposal": captured.proposal,
    }))
}

fn query(app: &App, arguments: &Arguments) -> Result<Value> {
    arguments.page("corrections", &app.corrections(&arguments.whole()?)?, json::correction)
}

fn update(app: &App, arguments: &Arguments) -> Result<Value> {
    let (state, category) = (arguments.optional("state")?, arguments.optional("category")?);
    Ok(json::correction(&app.update_correction(arguments.required("id")?, state, category)?))
}

fn link(app: &App, arguments: &Arguments) -> Result<Value> {
    let (from, to) = (arguments.required("from")?, arguments.required("to")?);
    Ok(json!(app.link_corrections(from, to, arguments.required("kind")?)?))
}

fn rule_add(app: &App, arguments: &Arguments) -> Result<Value> {
    if arguments.optional_text("quote")?.is_some() {
        return capture(app, arguments);
    }
    let result = if app.propose_draft(&arguments.draft()?)? {
        "Proposed. It holds once the user accepts it in `twiceshy review`."
    } else {
        "It is already a rule, or has been proposed before."
    };
    Ok(json!({ "result": result }))
}

fn rule_verify(app: &App, arguments: &Arguments) -> Result<Value> {
    let source = app.find_rule(&arguments.text("rule")?)?;
    let replay = app.replay(source.scope, &source.rule)?;
    Ok(json!({
        "rule": source.rule.id,
        "failures": failures(&source.rule),
        "calls_replayed": replay.calls,
        "would_have_stopped": replay.stopped().count(),
        "latest": json::list(replay.hits.iter().rev().take(LISTED_IN_SUMMARIES), |hit| json!(hit.call)),
    }))
}

fn rule_query(app: &App, arguments: &Arguments) -> Result<Value> {
    let words = arguments.optional_text("query")?.unwrap_or_default();
    arguments.page("rules", &app.find_rules(&words, arguments.optional("action")?), json::rule)
}

fn tally<'a>(corrections: &'a [Correction], by: impl Fn(&'a Correction) -> &'a str) -> BTreeMap<&'a str, usize> {
    let mut counts = BTreeMap::new();
    corrections.iter().for_each(|correction| *counts.entry(by(correction)).or_default() += 1);
    counts
}

fn reflect(app: &App, arguments: &Arguments) -> Result<Value> {
    let selection: Selection = arguments.whole()?;
    let all = app.corrections(&selection)?;
    let least = selection.min_recurrence.unwrap_or(MIN_RECURRENCE);
    let recurring =
        all.iter().filter(|correction| correction.is_repeat() && correction.recurrence >= least).take(PAGE_LENGTH);
    let mut categories: Vec<_> = tally(&all, |correction| &correction.category).into_iter().collect();
    categories.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    categories.truncate(LISTED_IN_SUMMARIES);
    Ok(json!({
        "pending": all.iter().filter(|correction| correction.state == State::Pending).count(),
        "recurring": json::list(recurring, json::correction),
        "read_by_a_model": app.history_coverage()?,
        "categories": categories,
        "links": app.links_from(&all)?,
    }))
}

fn stats(app: &App, arguments: &Arguments) -> Result<Value> {
    let all = app.corrections(&arguments.whole()?)?;
    Ok(json!({
        "corrections": all.len(),
        "by_state": tally(&all, |correction| correction.state.as_str()),
        "by_category": tally(&all, |correction| &correction.category),
        "rules": app.find_rules("", None).len(),
        "model_calls_today": app.model_calls_today()?,
    }))
}

fn search_corrections(app: &App, arguments: &Arguments) -> Result<Value> {
    arguments.page("corrections", &app.search_corrections(&arguments.text("query")?)?, json::correction)
}

fn config(app: &App, arguments: &Arguments) -> Result<Value> {
    let config = match arguments.text("action")?.as_str() {
        "get" => app.config()?,
        "set" => app.lower_budget(&arguments.text("key")?, &arguments.raw("value")?)?,
        other => bail!("`{other}` is not one of: get, set"),
    };
    let all = json!(config);
    let Some(key) = arguments.optional_text("key")? else { return Ok(all) };
    let value = all.pointer(&format!("/{}", key.replace('.', "/")));
    Ok(json!({ "key": key, "value": value.with_context(|| format!("there is no setting `{key}`"))? }))
}

fn proposals(app: &App, ruling: Ruling) -> Result<Value> {
    Ok(json!({ "proposals": json::list(&app.proposals(ruling)?, json::proposal) }))
}

fn coach(app: &App, arguments: &Arguments) -> Result<Value> {
    let coached = app.coach(arguments.optional("min_recurrence")?, Mode::Apply)?;
    Ok(json::with(json!({ "new": coached.new.len(), "left_for_jobs": coached.cost }), proposals(app, Ruling::Pending)?))
}

fn coach_confirm(app: &App, arguments: &Arguments) -> Result<Value> {
    let agrees = match arguments.text("action")?.as_str() {
        "confirm" => true,
        "reject" => false,
        other => bail!("`{other}` is not one of: confirm, reject"),
    };
    let number = arguments.required("id")?;
    Ok(json!({ "id": number, "state": app.pass_on_answer(number, &arguments.text("quote")?, agrees)? }))
}

fn remember(app: &App, arguments: &Arguments) -> Result<Value> {
    let outdated = arguments.optional_text("replaces")?;
    let news = app.remember(&arguments.text("quote")?, &arguments.whole()?, outdated.as_deref())?;
    let known = "That is known already, or the user has since changed it.";
    Ok(json!({ "result": if news.is_empty() { known.into() } else { news.join("\n") } }))
}

fn recall(app: &App, arguments: &Arguments) -> Result<Value> {
    let facts = app.recall_facts(arguments.optional_text("query")?.as_deref())?;
    arguments.page("facts", &facts, |held| json::fact(&held.fact))
}

/// An agent never sees another project's corrections or conversations.
fn search(app: &App, arguments: &Arguments) -> Result<Value> {
    let (text, kind) = (arguments.text("query")?, arguments.optional_text("kind")?);
    if kind.as_deref().is_some_and(|kind| !KINDS.contains(&kind)) {
        bail!("`kind` is one of: {}", KINDS.join(", "));
    }
    let query = Query { text: &text, kind: kind.as_deref(), here: true, limit: MAX_HITS };
    arguments.page("hits", &app.search(&query, &|_, _| {})?, json::hit)
}
