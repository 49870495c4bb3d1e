//! Packs from git.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use twiceshy_core::text::count;
use twiceshy_learn::remote_pack::{self, Difference, Fetched};
use twiceshy_rules::replay;
use twiceshy_store::team::TeamConfig;

use crate::commands::Changing;
use crate::context::Context;
use crate::ui;

pub(super) fn add(
    context: &Context,
    team: &TeamConfig,
    url: &str,
    reference: Option<&str>,
    yes: bool,
    mode: Changing,
) -> Result<()> {
    let name = remote_pack::name_of(url);
    ensure!(
        team.packs.get(&name).is_none_or(|pin| pin.url == url),
        "there is already another pack called {name}. Remove it first: twiceshy pack remove {name}"
    );
    // Naming the address is consent enough where there is nobody to ask.
    let yes = yes || !ui::is_interactive() && !team.packs.contains_key(&name);
    offer(context, team, vec![remote_pack::fetch(&context.project, &name, url, reference)?], yes, mode)
}

pub(super) fn update(
    context: &Context,
    team: &TeamConfig,
    only: Option<&str>,
    yes: bool,
    mode: Changing,
) -> Result<()> {
    let chosen = team.packs.iter().filter(|(name, _)| only.is_none_or(|only| only == *name));
    let fetched: Vec<Fetched> = chosen
        .map(|(name, pin)| remote_pack::fetch(&context.project, name, &pin.url, pin.reference.as_deref()))
        .collect::<Result<_>>()?;
    ensure!(
        !fetched.is_empty(),
        "this repository has no such pack from git. Add one with `twiceshy pack add GIT_URL`."
    );
    offer(context, team, fetched, yes, mode)
}

fn offer(context: &Context, team: &TeamConfig, packs: Vec<Fetched>, yes: bool, mode: Changing) -> Result<()> {
    let (project, history) = (&context.project, context.history_for(mode)?);
    history.fold_project(project)?;
    let mut report = Vec::new();
    for pack in &packs {
        let (differences, mut rules) = (pack.differences(project)?, Vec::<Value>::new());
        for Difference { id, before, after } in &differences {
            let replay = after
                .as_ref()
                .map(|(_, rule)| replay::replay(&history, Some(&project.id), rule, replay::QUICK))
                .transpose()?
                .unwrap_or_default();
            let (old, new) = (before.as_deref().unwrap_or_default(), after.as_ref().map_or("", |after| &after.0));
            let change = if before.is_none() {
                "new"
            } else if after.is_none() {
                "removed"
            } else {
                "changed"
            };
            let latest: Vec<&String> = replay.hits.iter().rev().take(3).map(|hit| &hit.call).collect();
            rules.push(json!({ "id": id, "change": change, "before": before, "after": after.as_ref().map(|_| new), "would_have_matched": replay.hits.len(), "latest": latest }));
            if !mode.json {
                say!("{} ({change})", ui::bold(id));
                for (sign, own, other) in [('-', old, new), ('+', new, old)] {
                    own.lines()
                        .filter(|line| !other.lines().any(|kept| kept == *line))
                        .for_each(|line| say!("  {sign} {}", ui::plain(line)));
                }
                if after.as_ref().is_some_and(|(_, rule)| !rule.is_advice()) {
                    say!(
                        "  {} it would have matched {} of {}",
                        ui::dim("replay"),
                        replay.hits.len(),
                        count(replay.calls, "past call")
                    );
                    latest.iter().for_each(|call| say!("         {}", ui::plain(call)));
                }
            }
        }
        let is_news = !differences.is_empty() || team.packs.get(&pack.name) != Some(&pack.pin);
        let is_pinned = is_news
            && !mode.dry_run
            && (yes || ui::confirm(&format!("Pin {} at {:.10}?", pack.name, pack.pin.commit), false)?);
        if is_pinned {
            pack.install(project)?;
        }
        match (mode.json, is_pinned) {
            (true, _) => report
                .push(json!({ "name": pack.name, "commit": pack.pin.commit, "changed": is_pinned, "rules": rules })),
            (_, true) => say!(
                "{} is pinned at {:.10}. Commit .twiceshy/, and it holds for the team.",
                pack.name,
                pack.pin.commit
            ),
            _ if !is_news => say!("{} is up to date.", pack.name),
            _ => {}
        }
    }
    mode.say_if_dry();
    if mode.json { ui::json(&json!({ "packs": report })) } else { Ok(()) }
}

pub(super) fn remove(context: &Context, name: &str, mode: Changing) -> Result<()> {
    let rules = remote_pack::remove(&context.project, name, mode.dry_run)?;
    match mode.json {
        true => ui::json(&json!({ "rules": rules }))?,
        false => say!("Removed {}.", count(rules.len(), "rule")),
    }
    mode.say_if_dry();
    Ok(())
}
