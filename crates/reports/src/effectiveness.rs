//! Whether each rule has made its mistake rarer.
//!
//! A conversation is an exposure to a rule if it has an opportunity to break it, as the audit counts them. Exposures
//! from before the rule was made are compared with those after it.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use twiceshy_core::Millis;
use twiceshy_core::rule::Rule;
use twiceshy_core::score::{Effectiveness, Exposure, Tally};
use twiceshy_core::text::digest;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_rules::replay::{Excuse, Hit, Replayed, Replayer, Taught};
use twiceshy_store::Project;
use twiceshy_store::history::{Filter, History, Session};

/// Effects are measured over a project's latest conversations.
const CONVERSATIONS: usize = 200;

/// Why a replay's match counts as no mistake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LeftOut {
    Asked,
    NoEffect,
    Repeat,
    OwnFile,
    InDoubt,
}

/// How many of the matches are left out of the effectiveness, for each reason.
pub fn left_out<'h>(hits: impl IntoIterator<Item = &'h Hit>) -> BTreeMap<LeftOut, usize> {
    let mut counts = BTreeMap::new();
    for excuse in hits.into_iter().filter_map(|hit| hit.excuse) {
        let why = match excuse {
            Excuse::Asked => LeftOut::Asked,
            Excuse::Stopped | Excuse::NotRun | Excuse::TakenBack => LeftOut::NoEffect,
            Excuse::Repeat => LeftOut::Repeat,
            Excuse::OwnFile => LeftOut::OwnFile,
            _ => LeftOut::InDoubt,
        };
        *counts.entry(why).or_default() += 1;
    }
    counts
}

/// The effectiveness of each rule that has had an exposure, by the rule's id.
pub fn measure(history: &History, project: &Project, rules: &[ScopedRule]) -> Result<HashMap<String, Effectiveness>> {
    let sessions = history.tallies(Some(&project.id), CONVERSATIONS)?;
    let checks: Vec<&ScopedRule> = rules.iter().filter(|source| !source.rule.is_advice()).collect();
    let checks_digest = digest_of(&checks)?;
    // A replay is stored, and done again only when the conversation or a check has changed.
    let mut stale = Vec::new();
    for (session, _) in sessions.iter().filter(|_| !checks.is_empty()) {
        if !history.is_exposed(session.id, &checks_digest)? {
            stale.push(session.clone());
        }
    }
    if !stale.is_empty() {
        let mut replayer = Replayer::new(checks.iter().map(|&source| (source.clone(), Millis::MIN)).collect(), &stale);
        for session in &stale {
            let replayed = replayer.conversation(history, session)?;
            history.save_exposures(session.id, &checks_digest, &exposures_in(&replayer, &checks, &replayed))?;
        }
    }
    let mut exposures = history.exposures(&project.id, &checks_digest)?;
    let taught = Taught::load(history, project)?;
    let corrections = history.corrections(&Filter { project: Some(&project.id), ..Filter::default() })?;
    let mut effects = HashMap::new();
    for source in rules {
        let id = &source.rule.id;
        if source.rule.is_advice()
            && let Some(correction) = corrections.iter().find(|correction| correction.rule.as_ref() == Some(id))
        {
            exposures.insert(id.clone(), exposures_to_advice(history, correction.id, &sessions)?);
        }
        if let Some(conversations) = exposures.get(id) {
            effects.insert(id.clone(), compare(conversations, taught.made_at(source)));
        }
    }
    Ok(effects)
}

fn digest_of(checks: &[&ScopedRule]) -> Result<String> {
    let checked: Vec<_> = checks
        .iter()
        .map(|ScopedRule { rule: Rule { id, spec, .. }, .. }| (id, &spec.matchers, &spec.paths, &spec.branches))
        .collect();
    Ok(digest(&serde_json::to_string(&checked)?))
}

/// Advice has no check. Every conversation with a call counts, and it had the mistake if the user said the lesson.
fn exposures_to_advice(
    history: &History,
    correction: i64,
    sessions: &[(Session, Tally)],
) -> Result<Vec<(Millis, bool)>> {
    let said_in: HashSet<String> =
        history.sightings(correction)?.into_iter().map(|sighting| sighting.session).collect();
    let with_calls = sessions.iter().filter(|(_, tally)| tally.calls > 0);
    Ok(with_calls.map(|(session, _)| (session.started, said_in.contains(&session.name))).collect())
}

/// Each of `conversations` is when it started, and whether it had the mistake.
fn compare(conversations: &[(Millis, bool)], rule_made_at: Millis) -> Effectiveness {
    let mut before = Exposure { opportunities: 0, mistakes: 0 };
    let mut after = before;
    for &(started, had_mistake) in conversations {
        let side = if started <= rule_made_at { &mut before } else { &mut after };
        side.opportunities += 1;
        side.mistakes += u32::from(had_mistake);
    }
    Effectiveness::of(before, after)
}

/// For each check that the conversation was exposed to, whether it has a breach.
fn exposures_in(replayer: &Replayer, checks: &[&ScopedRule], replayed: &Replayed) -> HashMap<String, bool> {
    let counts = checks.iter().zip(replayer.opportunities([replayed].into_iter()));
    let mut got_through: HashMap<String, bool> =
        counts.filter(|(_, count)| *count > 0).map(|(source, _)| (source.rule.id.clone(), false)).collect();
    for hit in replayed.hits.iter().filter(|hit| hit.excuse.is_none()) {
        got_through.insert(checks[hit.rule].rule.id.clone(), true);
    }
    got_through
}

#[cfg(test)]
mod tests {
    use twiceshy_core::record::Status;
    use twiceshy_core::rule::Scope;
    use twiceshy_rules::Rulebook;

    use super::*;
    use crate::scratch::Scratch;

    #[test]
    fn only_related_conversations_count_and_a_denied_call_is_no_mistake() {
        let scratch = Scratch::new();
        let file = scratch.project.rules_folder(Scope::Team).join("no-npm.md");
        let rule = "---\naction: warn\nmatch:\n  - command: { program: npm }\ninstead: pnpm\n---\nUse pnpm.\n";
        twiceshy_store::files::replace_cache(&file, rule.as_bytes()).unwrap();
        // The rule is made today, so a negative number of days ago is after it.
        for (days_ago, command, status) in [
            (2, "npm install", Status::Succeeded),
            (1, "ls", Status::Succeeded),
            (-1, "npm install", Status::Denied),
            (-2, "pnpm install", Status::Succeeded),
        ] {
            scratch.add_conversation(days_ago, &Tally::default(), &[(command, status)]);
        }
        let rules: Vec<ScopedRule> = Rulebook::load(&scratch.project).in_force().cloned().collect();
        let effects = measure(&scratch.history, &scratch.project, &rules).unwrap();
        let Effectiveness { before, after, .. } = effects["no-npm"];
        assert_eq!([before, after].map(|side| (side.opportunities, side.mistakes)), [(1, 1), (2, 0)]);
    }

    #[test]
    fn an_obligation_is_measured_over_the_conversations_in_which_it_fell_due() {
        let scratch = Scratch::new();
        let file = scratch.project.rules_folder(Scope::Team).join("lint-first.md");
        let rule =
            "---\naction: block\nmatch:\n  - require: { command: make lint, before: git push }\n---\nLint first.\n";
        twiceshy_store::files::replace_cache(&file, rule.as_bytes()).unwrap();
        for (days_ago, commands) in [
            (3, &["echo a > a.c", "git push"][..]),
            (2, &["echo a > a.c", "make lint", "git push"]),
            (1, &["ls"]),
            (-1, &["echo a > a.c", "make lint", "git push"]),
        ] {
            let calls: Vec<_> = commands.iter().map(|&command| (command, Status::Succeeded)).collect();
            scratch.add_conversation(days_ago, &Tally::default(), &calls);
        }
        let rules: Vec<ScopedRule> = Rulebook::load(&scratch.project).in_force().cloned().collect();
        let Effectiveness { before, after, .. } =
            measure(&scratch.history, &scratch.project, &rules).unwrap()["lint-first"];
        assert_eq!([before, after].map(|side| (side.opportunities, side.mistakes)), [(2, 1), (1, 0)]);
    }
}
