//! What a rule would have stopped in this user's history.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use twiceshy_core::Millis;
use twiceshy_core::record::{Entry, Record};
use twiceshy_core::rule::{Example, Rule, Scope};
use twiceshy_core::verdict::{Decision, ScopedRule, Verdict};
use twiceshy_judge::policy::{self, Circumstances};
use twiceshy_judge::{Imagined, Index, Subject, compile, judge};
use twiceshy_store::history::{Filter, History, Session};
use twiceshy_store::{Project, clock};

use crate::Journal;
use crate::requested::is_requested;

/// How many calls are tried while somebody waits.
pub const QUICK_CALLS: usize = 5000;
/// Bounds how many conversations are listed for a replay.
const FEWEST_CALLS_EACH: usize = 10;

pub struct Hit {
    pub at: Millis,
    pub session: String,
    pub call: String,
    pub what: String,
    /// What the hook would have decided, if this had been the only rule.
    pub decision: Decision,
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

impl Replay {
    /// The hits that would not have gone through. A call that the user asked for would have.
    pub fn stopped(&self) -> impl DoubleEndedIterator<Item = &Hit> {
        self.hits.iter().filter(|hit| hit.decision.stops())
    }
}

/// Goes back through whole conversations until `max_calls` have been tried. With no `project`, through all projects.
pub fn replay(history: &History, project: Option<&str>, source: &ScopedRule, max_calls: usize) -> Result<Replay> {
    let mut replay = Replay::default();
    if source.rule.is_advice() {
        return Ok(replay);
    }
    let compiled = compile(std::slice::from_ref(source), &[]);
    let index = Index::open(&compiled)?;
    for session in history.sessions(project, max_calls / FEWEST_CALLS_EACH)? {
        if replay.calls >= max_calls {
            break;
        }
        in_session(&index, &session, history.records(session.id)?, &mut replay)?;
    }
    replay.hits.sort_by_key(|hit| hit.at);
    Ok(replay)
}

/// A short replay in one project, for a person or a model that is waiting. The rule may be one that is not stored yet.
pub fn quick(history: &History, project: &Project, scope: Scope, rule: &Rule) -> Result<Replay> {
    let source = ScopedRule { scope, file: PathBuf::new(), rule: rule.clone() };
    replay(history, Some(&project.id), &source, QUICK_CALLS)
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
            written: Journal::load(project).changes.into_iter().rev().map(|change| (change.file, change.at)).collect(),
        })
    }

    /// When its file appeared.
    pub fn made_at(&self, source: &ScopedRule) -> Millis {
        let modified = || source.file.metadata().and_then(|metadata| metadata.modified()).map_or(0, clock::millis);
        self.written.get(&source.file).copied().unwrap_or_else(modified)
    }

    /// When the user first said it, which for a rule from history is earlier.
    pub fn said_at(&self, source: &ScopedRule) -> Millis {
        self.said.get(&source.rule.id).map_or(self.made_at(source), |&said| said.min(self.made_at(source)))
    }
}

/// The files of that time are gone, so an edit is judged as a fragment.
fn in_session(index: &Index, session: &Session, records: Vec<Record>, replay: &mut Replay) -> Result<()> {
    let mut world = Imagined::at(&session.root);
    let mut tried = HashSet::new();
    for record in records {
        let subject = match &record.entry {
            Entry::Call { id, call, cwd } => {
                tried.insert(id.clone());
                Some(Subject::Call { call, cwd })
            }
            Entry::Result { id, call, cwd, .. } if !tried.contains(id) => Some(Subject::Call { call, cwd }),
            Entry::Stop { reply, .. } => Some(Subject::Finish { reply }),
            // What the rules of that time did says nothing about this one.
            Entry::Fired(_) => continue,
            _ => None,
        };
        if let Some(subject) = subject {
            replay.calls += 1;
            let verdict = Verdict { hits: judge(index, subject, &world)?.hits, ..Verdict::default() };
            replay.hits.extend(hit_of(&verdict, &record, session, &world.records));
        }
        world.records.push(record);
    }
    Ok(())
}

fn hit_of(verdict: &Verdict, record: &Record, session: &Session, earlier: &[Record]) -> Option<Hit> {
    let what = verdict.hits.first()?.first().what.clone();
    // Whether a client asks or denies, the call is stopped. So the replay need not know which client it was.
    let circumstances = Circumstances {
        client_asks: true,
        client_reopens_turns: true,
        records: earlier,
        has_pass: &|_| false,
        is_requested: &|hit| is_requested(hit, earlier),
    };
    let (ruling, call, example) = match &record.entry {
        Entry::Call { call, cwd, .. } | Entry::Result { call, cwd, .. } => {
            (policy::on_call(verdict, call, &circumstances), call.summary(), Example::of(call, cwd, &session.root))
        }
        _ => (policy::on_finish(verdict, false, &circumstances), "the end of a turn".to_owned(), None),
    };
    Some(Hit { at: record.at, session: session.name.clone(), call, what, decision: ruling.decision, example })
}
