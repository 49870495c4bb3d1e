//! Whether each rule has made its mistake rarer.
//!
//! A conversation is an exposure to a rule if the agent did the kind of work that the rule is about. Exposures from
//! before the rule was made are compared with those after it.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use twiceshy_core::Millis;
use twiceshy_core::record::{Entry, Record, Status};
use twiceshy_core::rule::Rule;
use twiceshy_core::score::{Effectiveness, Exposure, Tally};
use twiceshy_core::text::digest;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_judge::matchers::{self, Opportunity};
use twiceshy_judge::pattern::stands_alone;
use twiceshy_judge::{Imagined, Index, Subject, compile, judge};
use twiceshy_rules::replay::Taught;
use twiceshy_store::Project;
use twiceshy_store::history::{Filter, History, Session};

/// Effects are measured over a project's latest conversations.
const CONVERSATIONS: usize = 200;

/// The effectiveness of each rule that has had an exposure, by the rule's id.
pub fn measure(history: &History, project: &Project, rules: &[ScopedRule]) -> Result<HashMap<String, Effectiveness>> {
    let sessions = history.tallies(Some(&project.id), CONVERSATIONS)?;
    let checks: Vec<ScopedRule> = rules.iter().filter(|source| !source.rule.is_advice()).cloned().collect();
    let checks_digest = digest_of(&checks)?;
    if !checks.is_empty() {
        // A replay is stored, and done again only when the conversation or a check has changed.
        let index = std::cell::LazyCell::new(|| compile(&checks, &[]));
        for (session, _) in &sessions {
            if !history.is_exposed(session.id, &checks_digest)? {
                let exposures = replay(&Index::open(&index)?, &checks, session, &history.records(session.id)?);
                history.save_exposures(session.id, &checks_digest, &exposures)?;
            }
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

fn digest_of(checks: &[ScopedRule]) -> Result<String> {
    let checked: Vec<_> =
        checks.iter().map(|ScopedRule { rule, .. }| (&rule.id, &rule.spec.matchers, &rule.spec.paths)).collect();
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

/// For each check that the conversation was exposed to, whether a call that breaks it ran.
fn replay(index: &Index, checks: &[ScopedRule], session: &Session, records: &[Record]) -> HashMap<String, bool> {
    let mut calls = Vec::new();
    let mut ran = HashSet::new();
    for record in records {
        match &record.entry {
            Entry::Call { id, call, cwd } => calls.push((id, call, cwd)),
            Entry::Result { id, status, .. } if *status != Status::Denied => {
                ran.insert(id);
            }
            _ => {}
        }
    }
    let mut got_through = HashMap::new();
    for &(id, call, cwd) in &calls {
        let Ok(verdict) = judge(index, Subject::Call { call, cwd }, &Imagined::at(&session.root)) else { continue };
        for hit in verdict.hits {
            // An obligation depends on the past, which this replay leaves out.
            if !hit.rule().spec.matchers.iter().any(matchers::is_obligation) {
                *got_through.entry(hit.source.rule.id).or_default() |= ran.contains(id);
            }
        }
    }
    let commands = calls.iter().filter_map(|(_, call, _)| call.command()).collect::<Vec<_>>().join("\n");
    let has_edits = calls.iter().any(|(_, call, _)| call.path().is_some());
    for ScopedRule { rule, .. } in checks {
        if gave_opportunity(rule, &commands, has_edits) {
            got_through.entry(rule.id.clone()).or_default();
        }
    }
    got_through
}

/// Whether the agent did the kind of work that the rule is about, rightly or wrongly.
fn gave_opportunity(rule: &Rule, commands: &str, has_edits: bool) -> bool {
    let ran = |program: &str| commands.contains(program) && mentions(commands, program);
    rule.spec.instead.as_deref().is_some_and(ran)
        || rule.spec.matchers.iter().any(|matcher| match matchers::opportunity(matcher) {
            Some(Opportunity::Running { program, subcommand }) => ran(program) && subcommand.is_none_or(ran),
            Some(Opportunity::Editing) => has_edits,
            None => false,
        })
}

/// Whether `text` holds the first word of `name`.
fn mentions(text: &str, name: &str) -> bool {
    let (text, name) =
        (text.to_lowercase(), name.split(' ').next().unwrap_or_default().trim_start_matches('-').to_lowercase());
    !name.is_empty() && text.match_indices(&name).any(|(at, _)| stands_alone(&text, &(at..at + name.len())))
}

#[cfg(test)]
mod tests {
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
}
