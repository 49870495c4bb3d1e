//! A rule's story is all that has happened to it. Every rule's is gathered at once, to read the history only once.

use std::collections::HashMap;

use anyhow::Result;
use twiceshy_core::Millis;
use twiceshy_core::change::ChangeReason;
use twiceshy_core::correction::Correction;
use twiceshy_core::rule::Scope;
use twiceshy_core::score::Effectiveness;
use twiceshy_core::standing::{Outcome, Standing, Tier};
use twiceshy_core::verdict::{RuleKey, ScopedRule};
use twiceshy_rules::journal::{Change, standing_of};
use twiceshy_rules::{Journal, Rulebook};
use twiceshy_store::Project;
use twiceshy_store::history::{AdviceRecord, Filter, History, Incident};

use crate::{advice, effectiveness};

#[derive(Default)]
pub struct Story {
    /// The correction that it came from.
    pub said: Option<Correction>,
    /// The latest first.
    pub incidents: Vec<Incident>,
    pub standing: Standing,
    pub effect: Option<Effectiveness>,
    /// `None` for a rule with a check.
    pub advice: Option<AdviceRecord>,
    /// Oldest first.
    pub changes: Vec<Change>,
    /// How often each outcome came about, in the order of `Outcome::ALL`.
    pub times: Vec<(Outcome, usize)>,
}

/// One step in a rule's story.
#[derive(Clone, Debug)]
pub enum StoryEvent {
    Changed(ChangeReason),
    StandingBecame(Tier),
}

impl std::fmt::Display for StoryEvent {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Changed(reason) => reason.fmt(f),
            Self::StandingBecame(tier) => write!(f, "standing became {tier}"),
        }
    }
}

/// Every rule of the book has a story. A rule that is gone still has its changes.
pub fn stories(history: &History, project: &Project, book: &Rulebook) -> Result<HashMap<RuleKey, Story>> {
    let mut stories = with_changes(Journal::load(project));
    // The history names a rule by its id alone. Of two rules with one id, it means the one in force, which comes last.
    let sources = || book.rules.iter().map(|listed| &listed.source);
    let by_id: HashMap<&str, &ScopedRule> =
        sources().chain(book.in_force()).map(|source| (source.rule.id.as_str(), source)).collect();
    for incident in history.incidents(None)? {
        if let Some(source) = by_id.get(incident.rule.as_str())
            && (source.scope == Scope::Global || incident.project == project.id)
        {
            stories.entry(source.key()).or_default().incidents.push(incident);
        }
    }
    for correction in history.corrections(&Filter { project: Some(&project.id), ..Filter::default() })? {
        if let Some(source) = correction.rule.as_deref().and_then(|id| by_id.get(id)) {
            stories.entry(source.key()).or_default().said = Some(correction);
        }
    }
    let in_force: Vec<ScopedRule> = book.in_force().cloned().collect();
    for (id, effect) in effectiveness::measure(history, project, &in_force)? {
        stories.entry(by_id[id.as_str()].key()).or_default().effect = Some(effect);
    }
    let advice = advice::Records::load(history, project)?;
    for source in sources() {
        let story = stories.entry(source.key()).or_default();
        story.advice = advice.of(source);
        story.sum_up(source);
    }
    Ok(stories)
}

fn with_changes(journal: Journal) -> HashMap<RuleKey, Story> {
    let mut stories = HashMap::<RuleKey, Story>::new();
    for change in journal.changes {
        let Some(key) = change.rule.clone() else { continue };
        // A private rule that was shared goes on as the team's, and takes its past along.
        if change.reason == ChangeReason::Shared && key.scope == Scope::Private {
            let mut past = stories.get(&key).map(|story| story.changes.clone()).unwrap_or_default();
            let team_story = stories.entry(RuleKey { scope: Scope::Team, ..key.clone() }).or_default();
            // The team's latest change is the one that wrote the shared copy.
            past.extend(team_story.changes.pop());
            team_story.changes = past;
        }
        stories.entry(key).or_default().changes.push(change);
    }
    stories
}

impl Story {
    fn sum_up(&mut self, source: &ScopedRule) {
        self.incidents.sort_by_key(|incident| std::cmp::Reverse(incident.at));
        let outcomes: Vec<_> = self.incidents.iter().map(|incident| (incident.at, incident.outcome)).collect();
        self.standing = standing_of(source, &outcomes, self.changes.iter());
        let times = |kind: Outcome| outcomes.iter().filter(|(_, own)| *own == kind).count();
        self.times = Outcome::ALL.iter().map(|&kind| (kind, times(kind))).collect();
    }

    /// Its changes and the moves of its standing, oldest first.
    pub fn events(&self) -> Vec<(Millis, StoryEvent)> {
        let changes = self.changes.iter().map(|change| (change.at, StoryEvent::Changed(change.reason.clone())));
        let moves = self.standing.moves.iter().map(|&(at, tier)| (at, StoryEvent::StandingBecame(tier)));
        let mut events: Vec<_> = changes.chain(moves).collect();
        events.sort_by_key(|(at, _)| *at);
        events
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scratch::Scratch;

    #[test]
    fn only_a_global_rule_has_the_incidents_of_other_projects() {
        let Scratch { project, history, .. } = &Scratch::new();
        for (scope, id) in [(Scope::Global, "everywhere"), (Scope::Private, "here")] {
            let file = project.rules_folder(scope).join(format!("{id}.md"));
            twiceshy_store::files::replace_cache(&file, b"Be brief.").unwrap();
            history.add_outcome(None, &project.id, &(id.into(), 1, Outcome::Heeded)).unwrap();
            history.add_outcome(None, "other", &(id.into(), 2, Outcome::Heeded)).unwrap();
        }
        let book = Rulebook::load(project);
        let stories = stories(history, project, &book).unwrap();
        let times = |id: &str| -> Vec<Millis> {
            let source = book.in_force().find(|source| source.rule.id == id).unwrap();
            stories[&source.key()].incidents.iter().map(|incident| incident.at).collect()
        };
        assert_eq!((times("everywhere"), times("here")), (vec![2, 1], vec![1]));
    }
}
