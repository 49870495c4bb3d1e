//! What a rule would have stopped in this user's history.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use twiceshy_core::Millis;
use twiceshy_core::record::{Entry, Record};
use twiceshy_core::rule::{Example, Matcher, Rule};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_judge::examples::Trial;
use twiceshy_judge::{Imagined, Subject};
use twiceshy_store::history::{Filter, History, Session};
use twiceshy_store::rules::changes;
use twiceshy_store::{Project, files};

/// For a proof that somebody is waiting for.
pub const QUICK: usize = 5000;

/// Bounds how many conversations are listed for a replay.
const FEWEST_CALLS_EACH: usize = 10;

pub struct Hit {
    pub at: Millis,
    pub session: String,
    pub call: String,
    pub what: String,
    /// `None` for the end of a turn, and for a change outside the project.
    pub example: Option<Example>,
}

#[derive(Default)]
pub struct Replay {
    /// How many calls and replies were tried.
    pub calls: usize,
    /// Oldest first.
    pub hits: Vec<Hit>,
}

/// Goes back through whole conversations until `max_calls` have been tried. With no `project`, through all projects.
pub fn replay(history: &History, project: Option<&str>, rule: &Rule, max_calls: usize) -> Result<Replay> {
    let mut replay = Replay::default();
    let trial = Trial::new(rule);
    for session in history.sessions(project, max_calls / FEWEST_CALLS_EACH)?.iter().filter(|_| !rule.is_advice()) {
        if replay.calls >= max_calls {
            break;
        }
        in_session(&trial, rule, session, history.records(session.id)?, &mut replay);
    }
    replay.hits.sort_by_key(|hit| hit.at);
    Ok(replay)
}

/// When each rule came to be.
pub struct Taught {
    said: HashMap<String, Millis>,
    written: HashMap<PathBuf, Millis>,
}

impl Taught {
    pub fn load(history: &History, project: &Project) -> Result<Self> {
        let corrections = history.corrections(&Filter { project: Some(&project.id), ..Filter::default() })?;
        let said =
            corrections.into_iter().filter_map(|correction| Some((correction.rule?, correction.first_at))).collect();
        Ok(Self {
            said,
            written: changes::journal(project).into_iter().rev().map(|change| (change.file, change.at)).collect(),
        })
    }

    /// When its file appeared.
    pub fn made_at(&self, source: &ScopedRule) -> Millis {
        let modified = || source.file.metadata().and_then(|metadata| metadata.modified()).map_or(0, files::millis);
        self.written.get(&source.file).copied().unwrap_or_else(modified)
    }

    /// When the user first said it, which for a rule from history is earlier.
    pub fn said_at(&self, source: &ScopedRule) -> Millis {
        self.said.get(&source.rule.id).map_or(self.made_at(source), |&said| said.min(self.made_at(source)))
    }
}

/// The files of that time are gone, so an edit is judged as a fragment.
fn in_session(trial: &Trial, rule: &Rule, session: &Session, records: Vec<Record>, replay: &mut Replay) {
    let needs_past = rule.spec.matchers.iter().any(|matcher| matches!(matcher, Matcher::Require(_)));
    let mut world = Imagined::at(&session.root);
    let mut tried = HashSet::new();
    for record in records {
        let (subject, shown) = match &record.entry {
            Entry::Call { id, call, cwd } => {
                tried.insert(id.clone());
                (Some(Subject::Call { call, cwd }), Some((call, cwd)))
            }
            Entry::Result { id, call, cwd, .. } if !tried.contains(id) => {
                (Some(Subject::Call { call, cwd }), Some((call, cwd)))
            }
            Entry::Stop { reply, .. } => (Some(Subject::Finish { reply }), None),
            _ => (None, None),
        };
        replay.calls += usize::from(subject.is_some());
        if let Some(finding) = subject.and_then(|subject| trial.on(subject, &world)) {
            let call = shown.map_or_else(|| "the end of a turn".to_owned(), |(call, _)| call.summary());
            let example = shown.and_then(|(call, cwd)| Example::of(call, cwd, &session.root));
            replay.hits.push(Hit { at: record.at, session: session.name.clone(), call, what: finding.what, example });
        }
        world.records.extend(needs_past.then_some(record));
    }
}
