//! What each tool does. None lets an agent loosen a rule or raise a budget.

use std::collections::BTreeMap;

use anyhow::{Context as _, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use twiceshy_core::DAY;
use twiceshy_core::correction::{Correction, Ruling, State};
use twiceshy_core::rule::Action;
use twiceshy_judge::examples::failures;
use twiceshy_learn::capture::{self, Capture, Said};
use twiceshy_learn::jobs::Jobs;
use twiceshy_learn::{coach, ledger, proposals};
use twiceshy_rules::draft::{self, Draft};
use twiceshy_rules::keep::Authority;
use twiceshy_rules::replay;
use twiceshy_store::config::Config;
use twiceshy_store::history::{Filter, History, Link};
use twiceshy_store::rules::Rulebook;
use twiceshy_store::{Project, files, outbox};

use super::memory;
use crate::commands::correction::{List, to_json};
use crate::commands::review::proposal_json;
use crate::commands::{job, rule_json};
use crate::context::Context;

pub(super) struct Request<'a> {
    pub context: &'a Context,
    pub project: &'a Project,
    pub history: History,
    arguments: &'a Value,
}

/// `None` for a tool that does not exist.
pub(super) fn call(context: &Context, name: &str, arguments: &Value) -> Option<Result<Value>> {
    let tool: fn(&Request) -> Result<Value> = match name {
        "correction_capture" => capture,
        "correction_guide" => |_| Ok(draft::GUIDE.into()),
        "job_next" => |request| Ok(json!(request.jobs().next(request.optional::<String>("id")?.as_deref())?)),
        "job_answer" => job_answer,
        "job_list" => |request| request.page("jobs", job::listing(&request.jobs())?.into_iter()),
        "correction_query" => |request| request.page("corrections", request.corrections(0)?.iter().map(to_json)),
        "correction_update" => update,
        "correction_link" => link,
        "correction_rule_add" => rule_add,
        "correction_rule_verify" => rule_verify,
        "correction_rule_query" => rule_query,
        "correction_reflect" => reflect,
        "correction_stats" => stats,
        "correction_search" => search,
        "correction_config" => config,
        "correction_coach" => coach,
        "correction_coach_applied" => |request| request.proposals(Ruling::Accepted),
        "correction_coach_pending" => |request| request.proposals(Ruling::Pending),
        "correction_coach_confirm" => coach_confirm,
        "memory_remember" => memory::remember,
        "memory_recall" => memory::recall,
        "search" => memory::search,
        _ => return None,
    };
    Some(
        context.history().and_then(|history| tool(&Request { context, project: &context.project, history, arguments })),
    )
}

impl Request<'_> {
    pub(super) fn optional<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        serde_json::from_value(self.arguments[name].clone()).with_context(|| format!("`{name}` is not valid"))
    }

    pub(super) fn required<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        self.optional(name)?.with_context(|| format!("`{name}` is required"))
    }

    pub(super) fn whole<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_value(self.arguments.clone()).context("the arguments are not valid")
    }

    fn jobs(&self) -> Jobs<'_> {
        Jobs { history: &self.history, project: self.project }
    }

    fn draft(&self) -> Result<Draft> {
        Draft::read(self.arguments, &["quote"]).context("the draft is not valid, and nothing changed")
    }

    fn corrections(&self, min_recurrence: u32) -> Result<Vec<Correction>> {
        let min_recurrence = self.optional("min_recurrence")?.unwrap_or(min_recurrence);
        self.history.corrections(&Filter { min_recurrence, ..self.whole::<List>()?.filter(Some(&self.project.id))? })
    }

    fn own_correction(&self, name: &str) -> Result<Correction> {
        let correction = self.history.correction(self.required(name)?)?;
        ensure!(correction.project == self.project.id, "correction {} belongs to another project", correction.id);
        Ok(correction)
    }

    pub(super) fn page(&self, name: &str, items: impl Iterator<Item = Value>) -> Result<Value> {
        let items: Vec<Value> = items.collect();
        let shown =
            items.iter().skip(self.optional("offset")?.unwrap_or(0)).take(self.optional("limit")?.unwrap_or(20));
        Ok(json!({ "total": items.len(), name: shown.collect::<Vec<_>>() }))
    }

    fn proposals(&self, ruling: Ruling) -> Result<Value> {
        Ok(
            json!({ "proposals": self.history.proposals(&self.project.id, ruling)?.iter().map(proposal_json).collect::<Vec<_>>() }),
        )
    }
}

fn capture(request: &Request) -> Result<Value> {
    let Request { project, history, .. } = request;
    let said = Said::find(history, project, &request.required::<String>("quote")?)?;
    let capture = Capture { history, project, author: Authority::Other, in_place_of: None, dry_run: false };
    let captured = capture.run(&said, &request.draft()?)?;
    ensure!(captured.failures.is_empty(), captured.report());
    captured.announcement.iter().try_for_each(|line| outbox::post(project, line))?;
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

fn job_answer(request: &Request) -> Result<Value> {
    let answer: Value = request.required("answer")?;
    let text = answer.as_str().map_or_else(|| answer.to_string(), str::to_owned);
    Ok(json!(job::answer(&request.jobs(), &request.required::<String>("id")?, &text)?))
}

fn rule_add(request: &Request) -> Result<Value> {
    if request.optional::<String>("quote")?.is_some() {
        return capture(request);
    }
    let draft = request.draft()?;
    let new = proposals::propose(
        &request.history,
        request.project,
        "agent",
        vec![capture::unquoted(&draft, request.project)?],
        false,
    )?;
    Ok(
        json!({ "result": if new.is_empty() { "It is already a rule, or has been proposed before." } else { "Proposed. It holds once the user accepts it in `twiceshy review`." } }),
    )
}

fn update(request: &Request) -> Result<Value> {
    let mut correction = request.own_correction("id")?;
    if let Some(state) = request.optional("state")? {
        correction = request.history.move_correction(correction.id, state)?;
    }
    correction.category = request.optional("category")?.unwrap_or(correction.category);
    request.history.save_correction(&correction)?;
    Ok(to_json(&correction))
}

fn link(request: &Request) -> Result<Value> {
    let link = Link {
        from: request.own_correction("from")?.id,
        to: request.own_correction("to")?.id,
        kind: request.required("kind")?,
    };
    request.history.link(&link)?;
    Ok(json!(link))
}

fn rule_verify(request: &Request) -> Result<Value> {
    let book = Rulebook::load(request.project);
    let rule = &book.find(&request.required::<String>("rule")?)?.source.rule;
    let replay = replay::replay(&request.history, Some(&request.project.id), rule, replay::QUICK)?;
    let latest: Vec<&String> = replay.hits.iter().rev().take(10).map(|hit| &hit.call).collect();
    Ok(
        json!({ "rule": rule.id, "failures": failures(rule), "calls_replayed": replay.calls, "would_have_stopped": replay.hits.len(), "latest": latest }),
    )
}

fn rule_query(request: &Request) -> Result<Value> {
    let (query, action) = (
        request.optional::<String>("query")?.unwrap_or_default().to_lowercase(),
        request.optional::<Action>("action")?,
    );
    let book = Rulebook::load(request.project);
    let fits = book.in_force().filter(|source| {
        action.is_none_or(|action| action == source.rule.action)
            && format!("{} {}", source.rule.id, source.rule.text).to_lowercase().contains(&query)
    });
    request.page("rules", fits.map(rule_json))
}

fn tally<'a>(corrections: &'a [Correction], by: impl Fn(&'a Correction) -> &'a str) -> BTreeMap<&'a str, usize> {
    let mut counts = BTreeMap::new();
    corrections.iter().for_each(|correction| *counts.entry(by(correction)).or_default() += 1);
    counts
}

fn reflect(request: &Request) -> Result<Value> {
    let all = request.corrections(0)?;
    let mut categories: Vec<_> = tally(&all, |correction| &correction.category).into_iter().collect();
    categories.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    categories.truncate(10);
    let mut links = request.history.links(None)?;
    links.retain(|link| all.iter().any(|correction| correction.id == link.from));
    let recurring: Vec<Value> = request.corrections(coach::MIN_RECURRENCE)?.iter().take(20).map(to_json).collect();
    Ok(
        json!({ "pending": all.iter().filter(|correction| correction.state == State::Pending).count(), "recurring": recurring, "categories": categories, "links": links }),
    )
}

fn stats(request: &Request) -> Result<Value> {
    let all = request.corrections(0)?;
    Ok(json!({
        "corrections": all.len(),
        "by_state": tally(&all, |correction| correction.state.as_str()),
        "by_category": tally(&all, |correction| &correction.category),
        "rules": Rulebook::load(request.project).in_force().count(),
        "model_calls_today": request.history.model_calls_since(files::now() - DAY)?,
    }))
}

fn search(request: &Request) -> Result<Value> {
    let here = Filter { project: Some(&request.project.id), ..Filter::default() };
    request.page(
        "corrections",
        ledger::search(&request.history, &here, &request.required::<String>("query")?)?.iter().map(to_json),
    )
}

fn config(request: &Request) -> Result<Value> {
    let home = &request.project.home;
    let (mut config, key) = (Config::load(home)?, request.optional::<String>("key")?);
    match request.required::<String>("action")?.as_str() {
        "get" => {}
        "set" => {
            let value = &request.arguments["value"];
            let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let spends_less = match key.as_deref().context("`key` is required")? {
                "extractor.daily_calls" => value.parse().is_ok_and(|calls: u32| calls <= config.extractor.daily_calls),
                "extractor.provider" => value == "none",
                _ => false,
            };
            ensure!(
                spends_less,
                "an agent may only lower extractor.daily_calls, or set extractor.provider to none. The user can edit {}.",
                home.join(twiceshy_store::config::FILE_NAME).display()
            );
            config = Config::set(home, key.as_deref().unwrap_or_default(), &value)?;
        }
        other => bail!("`{other}` is not one of: get, set"),
    }
    let Some(key) = key else { return Ok(json!(config)) };
    let value = json!(config)
        .pointer(&format!("/{}", key.replace('.', "/")))
        .cloned()
        .with_context(|| format!("there is no setting `{key}`"))?;
    Ok(json!({ "key": key, "value": value }))
}

fn coach(request: &Request) -> Result<Value> {
    let ideas = coach::recurring(
        &request.history,
        request.project,
        request.optional("min_recurrence")?.unwrap_or(coach::MIN_RECURRENCE),
    )?;
    let new = proposals::propose(&request.history, request.project, "coach", ideas, false)?.len();
    Ok(json!({ "new": new, "proposals": request.proposals(Ruling::Pending)?["proposals"] }))
}

fn coach_confirm(request: &Request) -> Result<Value> {
    let Request { project, history, .. } = request;
    let proposal = history.proposal(request.required("id")?)?;
    let agrees = proposals::consent(history, project, &request.required::<String>("quote")?, &proposal)?;
    let wanted = if agrees { Ruling::Accepted } else { Ruling::Rejected };
    match (request.required::<String>("action")?.as_str(), agrees) {
        // The hook may have heard the answer first.
        ("confirm", true) | ("reject", false) if proposal.ruling == wanted => {}
        ("confirm", true) | ("reject", false) => {
            outbox::post(project, &proposals::decide(history, project, &proposal, agrees)?)?
        }
        ("confirm" | "reject", _) => bail!("the user's answer was the opposite"),
        (other, _) => bail!("`{other}` is not one of: confirm, reject"),
    }
    Ok(json!({ "id": proposal.id, "state": history.proposal(proposal.id)?.ruling }))
}
