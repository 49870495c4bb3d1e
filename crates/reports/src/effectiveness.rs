//! Whether each rule has made its mistake rarer.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use twiceshy_core::Millis;
use twiceshy_core::event::Call;
use twiceshy_core::record::{Entry, Record};
use twiceshy_core::rule::Rule;
use twiceshy_core::score::{Effectiveness, Exposure};
use twiceshy_core::text::digest;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_judge::matchers::{self, Opportunity};
use twiceshy_judge::pattern::stands_alone;
use twiceshy_judge::{Imagined, Index, Subject, compile, judge};
use twiceshy_store::Project;
use twiceshy_store::history::{Filter, History, Session};

/// Effects are measured over a project's latest conversations.
const CONVERSATIONS: usize = 200;

/// By rule id. The replay behind it is kept, and done again only when a conversation or a check has changed.
pub fn measure(history: &History, project: &Project, rules: &[ScopedRule]) -> Result<HashMap<String, Effectiveness>> {
    let sessions = history.tallies(Some(&project.id), CONVERSATIONS)?;
    let checks: Vec<ScopedRule> = rules.iter().filter(|source| !source.rule.is_advice()).cloned().collect();
    let version = digest(&serde_json::to_string(
        &checks
            .iter()
            .map(|source| (&source.rule.id, &source.rule.spec.matchers, &source.rule.spec.paths))
            .collect::<Vec<_>>(),
    )?);
    let index = std::cell::LazyCell::new(|| compile(&checks, &[]));
    for (session, _) in sessions.iter().filter(|_| !checks.is_empty()) {
        if !history.is_exposed(session.id, &version)? {
            history.save_exposures(
                session.id,
                &version,
                &exposures(&Index::open(&index)?, &checks, session, &history.records(session.id)?),
            )?;
        }
    }
    let mut exposed = history.exposures(&project.id, &version)?;
    let taught = twiceshy_rules::replay::Taught::load(history, project)?;
    let corrections = history.corrections(&Filter { project: Some(&project.id), ..Filter::default() })?;
    let mut effects = HashMap::new();
    for source in rules {
        let id = &source.rule.id;
        // Advice has no check, so its mistake is known only from the user's saying it again.
        if let Some(correction) =
            corrections.iter().find(|correction| source.rule.is_advice() && correction.rule.as_ref() == Some(id))
        {
            let said: HashSet<String> =
                history.sightings(correction.id)?.into_iter().map(|sighting| sighting.session).collect();
            exposed.insert(
                id.clone(),
                sessions
                    .iter()
                    .filter(|(_, tally)| tally.calls > 0)
                    .map(|(session, _)| (session.started, said.contains(&session.name)))
                    .collect(),
            );
        }
        let Some(conversations) = exposed.get(id) else { continue };
        let made = taught.made_at(source);
        let side = |is_own: &dyn Fn(Millis) -> bool| {
            let own = conversations.iter().filter(|(started, _)| is_own(*started));
            Exposure {
                opportunities: own.clone().count() as u32,
                mistakes: own.filter(|(_, reached)| *reached).count() as u32,
            }
        };
        effects
            .insert(id.clone(), Effectiveness::of(side(&|started| started <= made), side(&|started| started > made)));
    }
    Ok(effects)
}

fn exposures(index: &Index, checks: &[ScopedRule], session: &Session, records: &[Record]) -> HashMap<String, bool> {
    let ran: HashSet<&str> = records
        .iter()
        .filter_map(|record| match &record.entry {
            Entry::Result { id, status, .. } if !matches!(status, twiceshy_core::record::Status::Denied) => {
                Some(id.as_str())
            }
            _ => None,
        })
        .collect();
    let calls: Vec<_> = records
        .iter()
        .filter_map(|record| match &record.entry {
            Entry::Call { id, call, cwd } => Some((id, call, cwd)),
            _ => None,
        })
        .collect();
    let mut found = HashMap::new();
    for &(id, call, cwd) in &calls {
        for hit in judge(index, Subject::Call { call, cwd }, &Imagined::at(&session.root))
            .map(|verdict| verdict.hits)
            .unwrap_or_default()
        {
            // An obligation depends on the past, which this replay leaves out.
            if !hit.rule().spec.matchers.iter().any(matchers::is_obligation) {
                *found.entry(hit.source.rule.id).or_default() |= ran.contains(id.as_str());
            }
        }
    }
    let commands = calls.iter().filter_map(|call| call.1.command()).collect::<Vec<_>>().join("\n");
    let edits = calls.iter().any(|call| Call::path(call.1).is_some());
    for ScopedRule { rule, .. } in checks.iter().filter(|source| gave_opportunity(&source.rule, &commands, edits)) {
        found.entry(rule.id.clone()).or_default();
    }
    found
}

/// The agent did the job that the rule is about, rightly or wrongly.
fn gave_opportunity(rule: &Rule, commands: &str, edits: bool) -> bool {
    let ran = |program: &str| commands.contains(program) && names(commands, program);
    rule.spec.instead.as_deref().is_some_and(ran)
        || rule.spec.matchers.iter().any(|matcher| match matchers::opportunity(matcher) {
            Some(Opportunity::Running { program, subcommand }) => ran(program) && subcommand.is_none_or(ran),
            Some(Opportunity::Editing) => edits,
            None => false,
        })
}

/// Whether `text` holds the first word of `name`.
fn names(text: &str, name: &str) -> bool {
    let (text, name) =
        (text.to_lowercase(), name.split(' ').next().unwrap_or_default().trim_start_matches('-').to_lowercase());
    !name.is_empty() && text.match_indices(&name).any(|(at, _)| stands_alone(&text, &(at..at + name.len())))
}
