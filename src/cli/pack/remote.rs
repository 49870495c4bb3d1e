//! Shows what a pack from git would change, and asks before pinning it.

use anyhow::Result;
use serde_json::{Value, json};
use twiceshy_app::App;
use twiceshy_app::packs::PackOffer;
use twiceshy_rules::packs::remote::Difference;
use twiceshy_rules::replay::Replay;

use crate::cli::options::Changing;
use crate::cli::prompt;
use crate::{json, ui};

const LATEST_SHOWN: usize = 3;

pub(super) fn offer(app: &App, offers: &[PackOffer], yes: bool, changing: Changing) -> Result<()> {
    let mut packs = Vec::new();
    for offer in offers {
        let (name, commit) = (&offer.pack.name, &offer.pack.pin.commit);
        if !changing.json {
            offer.changes.iter().for_each(|(difference, replay)| show(difference, replay));
        }
        let question = format!("Pin {name} at {commit:.10}?");
        let is_pinned = offer.is_news() && !changing.dry_run && (yes || prompt::confirm(&question, false)?);
        if is_pinned {
            app.pin_pack(offer)?;
        }
        let rules = json::list(&offer.changes, |(difference, replay)| to_json(difference, replay));
        packs.push(json!({ "name": name, "commit": commit, "changed": is_pinned, "rules": rules }));
        if is_pinned && !changing.json {
            say!("{name} is pinned at {commit:.10}. Commit .twiceshy/, and it holds for the team.");
        } else if !offer.is_news() && !changing.json {
            say!("{name} is up to date.");
        }
    }
    changing.show(json!({ "packs": packs }), || {})
}

fn kind(difference: &Difference) -> &'static str {
    match (&difference.before, &difference.after) {
        (None, _) => "new",
        (_, None) => "removed",
        _ => "changed",
    }
}

fn latest(replay: &Replay) -> Vec<&str> {
    replay.hits.iter().rev().take(LATEST_SHOWN).map(|hit| hit.call.as_str()).collect()
}

fn to_json(difference: &Difference, replay: &Replay) -> Value {
    json!({
        "id": difference.id,
        "change": kind(difference),
        "before": difference.before,
        "after": difference.after.as_ref().map(|(text, _)| text),
        "would_have_matched": replay.hits.len(),
        "latest": latest(replay),
    })
}

fn show(difference: &Difference, replay: &Replay) {
    say!("{} ({})", ui::bold(&difference.id), kind(difference));
    let old = difference.before.as_deref().unwrap_or_default();
    let new = difference.after.as_ref().map_or("", |(text, _)| text);
    for (sign, own, other) in [('-', old, new), ('+', new, old)] {
        let differing = own.lines().filter(|line| !other.lines().any(|kept| kept == *line));
        differing.for_each(|line| say!("  {sign} {}", ui::plain(line)));
    }
    if difference.after.as_ref().is_some_and(|(_, rule)| !rule.is_advice()) {
        let calls = crate::cli::render::past_calls(replay.calls);
        say!("  {} it would have matched {} of {calls}", ui::dim("replay"), replay.hits.len());
        latest(replay).iter().for_each(|call| say!("         {}", ui::plain(call)));
    }
}
