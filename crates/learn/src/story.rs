//! All that has happened to a project's rules, gathered once so that any one's story is quick to tell.

use std::collections::HashMap;

use anyhow::Result;
use twiceshy_core::Millis;
use twiceshy_core::correction::Correction;
use twiceshy_core::rule::Scope;
use twiceshy_core::score::Effectiveness;
use twiceshy_core::standing::{Outcome, Standing};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_store::Project;
use twiceshy_store::history::{Filter, History, Incident};
use twiceshy_store::rules::Rulebook;
use twiceshy_store::rules::changes::{self, Change};

use crate::{calibrate, effects};

pub const STANDING_BECAME: &str = "standing became ";

#[derive(Default)]
pub struct Story {
    /// The correction that it came from.
    pub said: Option<Correction>,
    /// The latest first.
    pub incidents: Vec<Incident>,
    pub standing: Standing,
    pub effect: Option<Effectiveness>,
    /// Oldest first.
    pub changes: Vec<Change>,
    /// In the order of `Outcome::ALL`.
    pub times: Vec<(Outcome, usize)>,
}

/// By rule id. A rule that is gone still has its changes.
pub fn stories(history: &History, project: &Project, book: &Rulebook) -> Result<HashMap<String, Story>> {
    let mut stories = HashMap::<String, Story>::new();
    // Of two rules with one id, the one in force comes last and stays.
    let sources = book.rules.iter().map(|listed| &listed.source).chain(book.in_force());
    let sources: HashMap<&str, &ScopedRule> = sources.map(|source| (source.rule.id.as_str(), source)).collect();
    changes::journal(project)
        .into_iter()
        .for_each(|change| stories.entry(change.rule.clone()).or_default().changes.push(change));
    for incident in history.incidents(None)? {
        if sources
            .get(incident.rule.as_str())
            .is_some_and(|source| source.scope == Scope::Global || incident.project == project.id)
        {
            stories.entry(incident.rule.clone()).or_default().incidents.push(incident);
        }
    }
    for correction in history.corrections(&Filter { project: Some(&project.id), ..Filter::default() })? {
        if let Some(rule) = correction.rule.clone() {
            stories.entry(rule).or_default().said = Some(correction);
        }
    }
    let mut effects = effects::measure(history, project, &book.in_force().cloned().collect::<Vec<_>>())?;
    for (id, source) in sources {
        let story = stories.entry(id.to_owned()).or_default();
        story.incidents.sort_by_key(|incident| std::cmp::Reverse(incident.at));
        let outcomes: Vec<(Millis, Outcome)> =
            story.incidents.iter().map(|incident| (incident.at, incident.outcome)).collect();
        story.standing = calibrate::standing_of(source, &outcomes, &story.changes);
        story.times =
            Outcome::ALL.iter().map(|kind| (*kind, outcomes.iter().filter(|(_, own)| own == kind).count())).collect();
        story.effect = effects.remove(id);
    }
    Ok(stories)
}

impl Story {
    /// Its changes and the moves of its standing, oldest first.
    pub fn events(&self) -> Vec<(Millis, String)> {
        let moves = self.standing.moves.iter().map(|(at, tier)| (*at, format!("{STANDING_BECAME}{tier}")));
        let mut events: Vec<_> =
            self.changes.iter().map(|change| (change.at, change.why.clone())).chain(moves).collect();
        events.sort_by_key(|event| event.0);
        events
    }
}
