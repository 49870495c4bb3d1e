//! The forms of the review queue, and of the list of what was rejected.

use anyhow::{Result, bail};
use twiceshy_core::Mode;
use twiceshy_core::change::ChangeReason;
use twiceshy_core::correction::Ruling;
use twiceshy_core::rule::Scope;
use twiceshy_learn::review::{Item, Rejection};
use twiceshy_rules::journal::Change;
use twiceshy_store::clock;

use super::rule::require_sound;
use super::{Done, Form, brief, skill, wait_for_other_forms};
use crate::web::messages::text;
use crate::web::pages::refusal::Refusal;
use crate::web::pages::rejected::{self, Rejected};
use crate::web::pages::review::{item_key, title};
use crate::web::view::View;
use crate::web::waiting::scope_of;

pub(in crate::web) fn review(view: &View, form: &Form) -> Result<Done> {
    let decide: fn(&View, &Form) -> Result<Done> = match form.get("do") {
        "accept" => |view, form| accept(view, find(view, form)?, None),
        "save" => |view, form| accept(view, find(view, form)?, Some(&form.text())),
        "reject" => |view, form| reject(view, find(view, form)?),
        "reopen" => |view, form| reopen(view, form.get("item")),
        "coach" => |view, _| coach(view),
        _ => return skill(view, form),
    };
    let _alone = wait_for_other_forms();
    // Another form may have been decided while this one waited.
    view.site.snapshots.refresh(&view.app.project)?;
    decide(&View::new(view.site, view.query.clone(), view.language)?, form)
}

fn find<'v>(view: &'v View, form: &Form) -> Result<&'v Item> {
    let (waiting, key) = (&view.rules.waiting, form.get("item"));
    if let Some(item) = waiting.iter().find(|item| item_key(item) == key) {
        return Ok(item);
    }
    let stale = Refusal::stale(text!(view, "refusal-stale-item"));
    let rule = key.rsplit_once(' ').map(|(rule, _edition)| rule);
    let is_same_rule =
        |item: &&Item| matches!(item, Item::Rule { source, .. } if Some(&*source.key().to_string()) == rule);
    match waiting.iter().find(is_same_rule) {
        Some(edited) => bail!(stale.now(&edited.text()?, "item", &item_key(edited))),
        None => bail!(stale),
    }
}

fn accept(view: &View, item: &Item, edited: Option<&str>) -> Result<Done> {
    let mut rule = item.rule()?;
    if let Some(text) = edited {
        require_sound(view, &rule.id, text)?;
        rule = twiceshy_rules::format::parse(&rule.id, text).map_err(twiceshy_core::Error::from)?;
    }
    let (began, words) = (clock::now(), brief(&edited.map_or_else(|| title(view, item), |_| rule.text.clone())));
    view.app.accept(item, edited)?;
    let everywhere = (scope_of(item) == Scope::Global).then(|| text!(view, "done-in-every-project"));
    let (message, change) = match item {
        Item::Proposal(proposal) => {
            if let Some(skill) = rule.spec.source.and_then(|source| source.skill) {
                return Ok(Done::here(view, text!(view, "done-added-to-skill", rule = words, skill = skill)));
            }
            let is_its = |change: &Change| match change.reason {
                ChangeReason::ProposalAccepted { number, .. } | ChangeReason::ProposalApplied { number, .. } => {
                    number == proposal.id
                }
                _ => false,
            };
            let change = view.app.latest_change(|change| change.at >= began && is_its(change));
            (text!(view, "done-accepted", rule = words.as_str()), change)
        }
        Item::Rule { source, .. } => {
            let message = match rule.is_on_probation() {
                true => text!(view, "done-rule-blocks", rule = words.as_str()),
                false => text!(view, "done-kept", rule = words.as_str()),
            };
            (message, view.app.latest_change(|change| change.at >= began && change.file == source.file))
        }
    };
    let (number, file) = match item {
        Item::Proposal(proposal) => (Some(proposal.id), None),
        Item::Rule { source, .. } => (None, Some(source.file.clone())),
    };
    Ok(Done::here(view, message).adding(everywhere).undone_by(move |view| {
        change.as_ref().map(|change| view.app.undo_change(change)).transpose()?;
        number.map(|number| view.app.reopen_proposal(number, Ruling::Accepted)).transpose()?;
        file.as_ref().map(|file| view.app.review_again(file)).transpose()?;
        Ok(waits_again(view, &words))
    }))
}

fn reject(view: &View, item: &Item) -> Result<Done> {
    let words = brief(&title(view, item));
    let done = match view.app.reject(item)? {
        Rejection::Proposal(_) => Done::here(view, text!(view, "done-rejected", rule = words)),
        Rejection::Rule { withdrawn, .. } => Done::here(view, text!(view, "done-rejected-rule", rule = words))
            .adding(withdrawn.restored.iter().map(|id| text!(view, "done-rule-restored", rule = id.as_str())))
            .adding((withdrawn.elsewhere > 0).then(|| text!(view, "done-rule-left-off-elsewhere"))),
    };
    let key = key_once_rejected(item);
    let everywhere = (scope_of(item) == Scope::Global).then(|| text!(view, "done-in-every-project"));
    Ok(done.adding(everywhere).undone_by(move |view| reopen(view, &key)))
}

fn key_once_rejected(item: &Item) -> String {
    match item {
        Item::Proposal(proposal) => proposal.id.to_string(),
        Item::Rule { source, .. } => source.key().to_string(),
    }
}

fn reopen(view: &View, key: &str) -> Result<Done> {
    let found = rejected::all(view)?.into_iter().find(|own| own.key() == key);
    let found = found.ok_or_else(|| Refusal::stale(text!(view, "refusal-stale-item")))?;
    let (key, words) = (key.to_owned(), brief(&found.text(view)));
    let done = match &found {
        Rejected::Proposal(proposal) => {
            view.app.reopen_proposal(proposal.id, Ruling::Rejected)?;
            waits_again(view, &words)
        }
        Rejected::Rule(_, change) => {
            view.app.undo_change(change)?;
            Done::here(view, text!(view, "done-holds-again", rule = words))
        }
    };
    Ok(done.redone_by(move |view| {
        let item = view.rules.waiting.iter().find(|item| key_once_rejected(item) == key);
        reject(view, item.ok_or_else(|| Refusal::stale(text!(view, "refusal-stale-item")))?)
    }))
}

fn waits_again(view: &View, words: &str) -> Done {
    Done::here(view, text!(view, "done-waits-again", rule = words))
}

fn coach(view: &View) -> Result<Done> {
    let coached = view.app.coach(None, Mode::Apply)?;
    let jobs = (coached.cost.jobs > 0).then(|| text!(view, "done-coach-left-jobs"));
    Ok(Done::here(view, text!(view, "done-coached", count = coached.new.len())).adding(jobs))
}
