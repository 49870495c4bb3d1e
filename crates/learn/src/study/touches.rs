//! Finds the times that a rule applied without stopping the agent: it gave advice, was only counted, or gave way to
//! what the user asked for.

use std::cell::LazyCell;

use twiceshy_core::Millis;
use twiceshy_core::record::{Entry, Record, Response};
use twiceshy_rules::{Rulebook, occasions};
use twiceshy_store::Project;
use twiceshy_store::history::{Session, Touch};

use super::mending::{self, Amendment};
use crate::repeated::ladder::concerns_file;

/// Advice was heard "shortly before" a message if that was in one of this many turns before it.
const TURNS_IN_MIND: usize = 5;

pub(crate) struct Found {
    touch: Touch,
    /// What the agent changed next. Only the rule can tell whether that is what it is about.
    amendments: Vec<Amendment>,
}

pub(super) fn find(session: &Session, records: &[Record]) -> Vec<Found> {
    let (mut found, mut follows_prompt) = (Vec::new(), false);
    for (index, Record { at, entry }) in records.iter().enumerate() {
        let later = &records[index + 1..];
        let mut add = |rule: &String, response, amendments| {
            let in_mind_until = if response == Response::Counted { *at } else { forgotten_at(later) };
            let touch =
                Touch { rule: rule.clone(), at: *at, response, session: session.id, in_mind_until, mended_at: None };
            found.push(Found { touch, amendments });
        };
        match entry {
            // Only advice that a prompt brought up counts. The rest is given to every conversation at its start.
            Entry::Injected { items, .. } if follows_prompt => {
                let rules = items.iter().filter(|item| !item.starts_with("memory:"));
                rules.for_each(|rule| add(rule, Response::Advised, Vec::new()));
                continue;
            }
            Entry::Fired(firing) => {
                let (earlier, root) = (&records[..index], &session.root);
                let is_review = firing.response == Response::SentBack && !firing.action.stops();
                let response = if is_review { Response::Reviewed } else { firing.response };
                let amendments = match response {
                    Response::Paused => Some(mending::after_pause(earlier, later, root)),
                    Response::Reviewed => Some(mending::after_review(later, root)),
                    Response::Flagged => Some(mending::after_finding(&firing.what, earlier, later, root)),
                    Response::Advised | Response::Counted | Response::Requested => Some(Vec::new()),
                    _ => None,
                };
                amendments.into_iter().for_each(|amendments| add(&firing.rule, response, amendments));
            }
            _ => {}
        }
        follows_prompt = matches!(entry, Entry::Prompt(_));
    }
    found
}

fn forgotten_at(later: &[Record]) -> Millis {
    let mut turns = 0;
    let ends_it = |record: &&Record| {
        turns += usize::from(record.entry.starts_turn());
        turns > TURNS_IN_MIND || record.entry == Entry::Compact
    };
    later.iter().find(ends_it).map_or(Millis::MAX, |record| record.at)
}

/// Marks as mended the touches after which the agent changed what the advice concerns.
pub(crate) fn settle(project: &Project, found: Vec<Found>) -> Vec<Touch> {
    let rules = LazyCell::new(|| occasions::in_effect(project, &Rulebook::load(project)));
    let settled = |Found { touch, amendments }: Found| {
        let concerns_it = |amendment: &&Amendment| {
            amendment.file.as_ref().is_none_or(|file| {
                let source = rules.iter().find(|source| source.rule.id == touch.rule);
                source.is_none_or(|source| concerns_file(&source.rule.spec, file))
            })
        };
        Touch { mended_at: amendments.iter().find(concerns_it).map(|amendment| amendment.at), ..touch }
    };
    found.into_iter().map(settled).collect()
}
