//! The audit of one project: what the user repeats, and how often the agent broke each rule.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use twiceshy_core::Millis;
use twiceshy_core::text::{digest, tokens};
use twiceshy_core::verdict::{RuleKey, ScopedRule};
use twiceshy_rules::replay::{Dated, Excuse, Hit, Replayed, Replayer, Taught};
use twiceshy_store::Project;
use twiceshy_store::history::{self, AdviceRecord, History, Repeat, Session};

pub struct Audit {
    /// The most repeated first.
    pub repeats: Vec<Repeat>,
    /// Every rule in force, ordered by its `Group`, and then by how often it was broken or by its cost.
    pub rules: Vec<RuleRecord>,
    pub coverage: Coverage,
    /// How much of the history a model has read for lessons.
    pub reading: history::Coverage,
    /// For each group, how many rules it has and how many tokens they cost.
    sizes: [(usize, usize); 6],
    /// The places in `rules` of those that were broken, less each one whose breaches are just those of an earlier one.
    distinct: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    Broken,
    /// It came up, and no breach can be shown.
    Unbroken,
    /// The agent has worked since it was written, and did nothing that could have broken it.
    Idle,
    /// It is newer than every call.
    Untried,
    /// It has no check, so a replay cannot tell.
    Advice,
    /// Advice that was never said, although the agent has worked since it was written.
    Unheard,
}

pub struct RuleRecord {
    pub key: RuleKey,
    pub text: String,
    pub group: Group,
    /// The time from which it counts. Advice has none.
    pub since: Option<(Millis, Dated)>,
    /// The calls and ends of turns at which it could have been broken.
    pub opportunities: usize,
    /// The latest first.
    pub breaches: Vec<Breach>,
    /// How many matches were let go, and why.
    pub excused: BTreeMap<Excuse, usize>,
    /// What its text adds to a conversation that is told it.
    pub tokens: usize,
    /// `None` for a rule with a check.
    pub advice: Option<AdviceRecord>,
}

pub struct Breach {
    pub hit: Hit,
    /// The history's id for the conversation.
    pub session: i64,
    pub agent: String,
    pub transcript: Option<PathBuf>,
}

#[derive(Clone, Copy, Default)]
pub struct Coverage {
    /// The rules that have a check.
    pub checks: usize,
    /// The conversations that were replayed, and what was in them.
    pub conversations: usize,
    pub calls: usize,
    pub replies: usize,
    /// When the first of them started.
    pub from: Option<Millis>,
    /// The conversations that ended before any check was written.
    pub earlier_conversations: usize,
    pub breaches: usize,
    /// The matches that the history could not settle.
    pub in_doubt: usize,
}

/// Why there is no repeated lesson to show.
#[derive(Clone, Copy, PartialEq)]
pub enum NoRepeats {
    NoHistory,
    /// `learn` has not looked at every conversation.
    NotLearned,
    /// Messages wait for a model.
    JobsOpen,
    NoneFound,
}

/// Why no rule has a record.
#[derive(Clone, Copy, PartialEq)]
pub enum NoRecord {
    NoRules,
    NoChecks,
    NoHistory,
    /// Every check is newer than every call.
    TooNew,
}

impl Audit {
    pub fn group(&self, group: Group) -> &[RuleRecord] {
        let start = self.sizes[..group as usize].iter().map(|(rules, _)| rules).sum();
        &self.rules[start..][..self.sizes[group as usize].0]
    }

    /// An instruction file may say one thing in several lines, and each has a rule. The first stands for them all.
    pub fn most_broken(&self) -> impl ExactSizeIterator<Item = &RuleRecord> {
        self.distinct.iter().map(|&place| &self.rules[place])
    }

    pub fn tokens(&self, group: Group) -> usize {
        self.sizes[group as usize].1
    }

    /// What the list of repeats lacks, whether or not it is empty.
    pub fn reading_state(&self) -> NoRepeats {
        let history::Coverage { conversations, conversations_read, messages, messages_read } = self.reading;
        if conversations == 0 {
            NoRepeats::NoHistory
        } else if messages_read < messages {
            NoRepeats::JobsOpen
        } else if conversations_read < conversations {
            NoRepeats::NotLearned
        } else {
            NoRepeats::NoneFound
        }
    }

    pub fn no_record(&self) -> Option<NoRecord> {
        if self.rules.is_empty() {
            Some(NoRecord::NoRules)
        } else if self.coverage.checks == 0 {
            Some(NoRecord::NoChecks)
        } else if self.reading.conversations == 0 {
            Some(NoRecord::NoHistory)
        } else {
            (self.group(Group::Untried).len() == self.coverage.checks).then_some(NoRecord::TooNew)
        }
    }
}

impl RuleRecord {
    /// How often the agent tried, and the user, a hook or the client stopped it.
    pub fn stopped(&self) -> usize {
        self.excused.get(&Excuse::Stopped).copied().unwrap_or(0)
    }

    pub fn in_doubt(&self) -> usize {
        [Excuse::Unknown, Excuse::MayBeMet].iter().filter_map(|excuse| self.excused.get(excuse)).sum()
    }
}

/// Remembers each conversation's replay, so that a later audit under the same rules reads only what has changed.
#[derive(Default)]
pub struct Auditor {
    checks_digest: String,
    /// By the conversation's id, with the revision that was replayed.
    replayed: HashMap<i64, (i64, Replayed)>,
}

impl Auditor {
    /// `progress` is told how many conversations there are, and how many are done.
    pub fn audit<'a>(
        &mut self,
        history: &History,
        project: &Project,
        in_force: impl Iterator<Item = &'a ScopedRule>,
        progress: &dyn Fn(u64, u64),
    ) -> Result<Audit> {
        let (advice, checks): (Vec<_>, Vec<_>) = in_force.partition(|source| source.rule.is_advice());
        let taught = Taught::load(history, project)?;
        let dates: Vec<(Millis, Dated)> = checks.iter().map(|source| taught.since(source)).collect();
        let first_check = dates.iter().map(|(at, _)| *at).min().unwrap_or(Millis::MAX);
        let (sessions, earlier): (Vec<_>, Vec<_>) =
            history.sessions(Some(&project.id), usize::MAX)?.into_iter().partition(|own| own.ended > first_check);
        let dated: Vec<_> = checks.iter().zip(&dates).map(|(&source, (at, _))| (source.clone(), *at)).collect();
        let replayer = self.catch_up(history, dated, &sessions, progress)?;
        let replayed = || sessions.iter().map(|session| &self.replayed[&session.id].1);

        let latest = sessions.first().map_or(Millis::MIN, |session| session.ended);
        let mut rules: Vec<RuleRecord> = checks.iter().map(|source| unreplayed(source)).collect();
        for ((record, opportunities), date) in rules.iter_mut().zip(replayer.opportunities(replayed())).zip(dates) {
            (record.since, record.opportunities) = (Some(date), opportunities);
            record.group = match opportunities {
                0 if date.0 >= latest => Group::Untried,
                0 => Group::Idle,
                _ => Group::Unbroken,
            };
        }
        for (session, replayed) in sessions.iter().zip(replayed()) {
            enter(history, project, session, &replayed.hits, &mut rules)?;
        }
        let coverage = Coverage {
            checks: checks.len(),
            conversations: sessions.len(),
            calls: replayed().map(|own| own.calls).sum(),
            replies: replayed().map(|own| own.replies).sum(),
            from: sessions.iter().map(|session| session.started).min(),
            earlier_conversations: earlier.len(),
            breaches: rules.iter().map(|record| record.breaches.len()).sum(),
            in_doubt: rules.iter().map(RuleRecord::in_doubt).sum(),
        };
        let records = crate::advice::Records::load(history, project)?;
        let last_worked = sessions.iter().chain(&earlier).map(|session| session.ended).max();
        for source in advice {
            let advice = records.of(source);
            let is_unheard =
                !advice.as_ref().is_some_and(AdviceRecord::has_come_up) && last_worked > Some(taught.made_at(source));
            let group = if is_unheard { Group::Unheard } else { Group::Advice };
            rules.push(RuleRecord { group, advice, ..unreplayed(source) });
        }
        let sizes = put_in_order(&mut rules);
        Ok(Audit {
            repeats: history.repeats(&project.id)?,
            distinct: distinct(&rules),
            rules,
            coverage,
            reading: history.coverage(&project.id)?,
            sizes,
        })
    }

    fn catch_up(
        &mut self,
        history: &History,
        checks: Vec<(ScopedRule, Millis)>,
        sessions: &[Session],
        progress: &dyn Fn(u64, u64),
    ) -> Result<Replayer> {
        let described: Vec<_> = checks.iter().map(|(source, since)| (source.scope, &source.rule, since)).collect();
        let checks_digest = digest(&serde_json::to_string(&described)?);
        let mut known = std::mem::take(&mut self.replayed);
        if checks_digest != self.checks_digest {
            known.clear();
            self.checks_digest = checks_digest;
        }
        let mut replayer = Replayer::new(checks, sessions);
        for (done, session) in sessions.iter().enumerate() {
            progress(sessions.len() as u64, done as u64);
            let replayed = match known.remove(&session.id) {
                Some((revision, replayed)) if revision == session.revision => replayed,
                _ => replayer.conversation(history, session)?,
            };
            self.replayed.insert(session.id, (session.revision, replayed));
        }
        Ok(replayer)
    }
}

fn unreplayed(source: &ScopedRule) -> RuleRecord {
    RuleRecord {
        key: source.key(),
        text: source.rule.text.clone(),
        group: Group::Advice,
        since: None,
        opportunities: 0,
        breaches: Vec::new(),
        excused: BTreeMap::new(),
        tokens: tokens(&source.rule.instruction()),
        advice: None,
    }
}

/// Enters a conversation's hits in the records of their rules.
fn enter(
    history: &History,
    project: &Project,
    session: &Session,
    hits: &[Hit],
    rules: &mut [RuleRecord],
) -> Result<()> {
    let mut transcript = session.transcript.clone();
    if transcript.is_none() && !hits.is_empty() {
        transcript = history.sources_of(session.id)?.into_iter().find(|source| !source.starts_with(&project.folder));
    }
    for hit in hits {
        let record = &mut rules[hit.rule];
        if let Some(excuse) = hit.excuse {
            *record.excused.entry(excuse).or_default() += 1;
            continue;
        }
        record.group = Group::Broken;
        let (hit, agent) = (Hit { example: None, ..hit.clone() }, session.agent.clone());
        record.breaches.push(Breach { hit, session: session.id, agent, transcript: transcript.clone() });
    }
    Ok(())
}

fn distinct(rules: &[RuleRecord]) -> Vec<usize> {
    let mut seen = HashSet::new();
    let is_new = |&place: &usize| {
        let breaches = rules[place].breaches.iter().map(|own| (own.session, own.hit.at, &own.hit.what));
        !rules[place].breaches.is_empty() && seen.insert(breaches.collect::<Vec<_>>())
    };
    (0..rules.len()).filter(is_new).collect()
}

/// Returns the size of each group.
fn put_in_order(rules: &mut [RuleRecord]) -> [(usize, usize); 6] {
    let mut sizes = [(0, 0); 6];
    for record in rules.iter_mut() {
        record.breaches.sort_by_key(|breach| Reverse(breach.hit.at));
        sizes[record.group as usize].0 += 1;
        sizes[record.group as usize].1 += record.tokens;
    }
    rules.sort_by_key(|own| (own.group, Reverse((own.breaches.len(), own.opportunities, own.tokens))));
    sizes
}
