//! One pass over a conversation, for any number of rules.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use twiceshy_core::Millis;
use twiceshy_core::effect::Effects;
use twiceshy_core::record::{Entry, this_turn};
use twiceshy_core::rule::{Example, Matcher, Rule, Scope};
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::{self, Finding, ScopedRule, Site, Verdict};
use twiceshy_judge::policy::{self, Circumstances};
use twiceshy_judge::{Index, compile, judge, matchers};
use twiceshy_store::git::Archive;
use twiceshy_store::history::{History, Session};

use super::Hit;
use super::case::Case;
use super::course::{Course, Fate, Step};
use super::excuse::Docket;
use super::then::{Then, Tree};
use super::work::Work;
use crate::requested::is_requested;

/// A rule that looks back sees this many records. Without a limit, a long conversation would take quadratic time.
const MAX_LOOKED_BACK: usize = 4000;
const EVIDENCE_CHARS: usize = 200;
const REPLY_CHARS: usize = 80;

/// What one conversation held.
#[derive(Default)]
pub struct Replayed {
    pub calls: usize,
    pub replies: usize,
    /// In the order of the conversation.
    pub hits: Vec<Hit>,
    occasions: Occasions,
}

pub struct Replayer {
    /// Each with the time from which it counts.
    rules: Vec<(ScopedRule, Millis)>,
    /// Each kind of work, with the rules that are about it.
    works: Vec<(Work, Vec<usize>)>,
    work_of_rule: Vec<usize>,
    /// The kinds of work for which every reply is an opportunity.
    replying: Vec<usize>,
    /// The rules, and then two for each kind of work. The id of each is its place.
    compiled: Vec<u8>,
    reads_files: bool,
    /// By the root of the checkout.
    archives: HashMap<PathBuf, Archive>,
    earliest: Millis,
}

/// The steps of one conversation that were opportunities.
#[derive(Default)]
struct Occasions {
    /// Their times, for each kind of work.
    by_work: HashMap<usize, Vec<Millis>>,
    /// Hits in a step that the rule's work does not cover.
    besides: HashMap<usize, usize>,
    /// The kinds of work that make the end of this turn count.
    in_turn: Vec<usize>,
}

impl Replayer {
    /// `rules` are checks, each with the time from which it counts. `sessions` are all that may be replayed.
    pub fn new(rules: Vec<(ScopedRule, Millis)>, sessions: &[Session]) -> Self {
        let (mut works, mut places) = (Vec::<(Work, Vec<usize>)>::new(), HashMap::new());
        let mut work_of_rule = Vec::new();
        for (number, (source, _)) in rules.iter().enumerate() {
            let work = Work::of(&source.rule);
            let place = *places.entry(serde_json::to_string(&work).unwrap_or_default()).or_insert_with(|| {
                works.push((work, Vec::new()));
                works.len() - 1
            });
            works[place].1.push(number);
            work_of_rule.push(place);
        }
        let finder =
            |spec| ScopedRule { scope: Scope::Private, file: PathBuf::new(), rule: Rule { spec, ..Rule::default() } };
        let finders = works.iter().flat_map(|(work, _)| work.specs()).map(finder);
        let mut all: Vec<ScopedRule> = rules.iter().map(|(source, _)| source.clone()).chain(finders).collect();
        all.iter_mut().enumerate().for_each(|(place, source)| source.rule.id = place.to_string());
        let reads_files = rules.iter().flat_map(|(source, _)| &source.rule.spec.matchers).any(matchers::is_about_files);
        let earliest = sessions.iter().map(|session| session.started).min().unwrap_or(0);
        let compiled = compile(&all, &[]);
        let replying = (0..works.len()).filter(|&work| works[work].0.replies).collect();
        Self { rules, works, work_of_rule, replying, compiled, reads_files, archives: HashMap::new(), earliest }
    }

    pub fn conversation(&mut self, history: &History, session: &Session) -> Result<Replayed> {
        self.archives
            .entry(session.root.clone())
            .or_insert_with(|| Archive::new(&history.checkout_of(session), self.earliest));
        let (index, mut course) =
            (Index::open(&self.compiled)?, Course::of(history.records(session.id)?, &session.root));
        course.is_fork = history.is_fork(&session.name)?;
        let mut tree = Tree::new(&session.root, &self.archives[&session.root], &session.agent);
        let (mut replayed, mut occasions, mut docket) = (Replayed::default(), Occasions::default(), Docket::default());
        let mut turn = 0;
        for step in &course.steps {
            let record = &course.records[step.record];
            if std::mem::replace(&mut turn, step.turn) != step.turn {
                // The user may have changed the branch in between.
                tree.switched_to = None;
                occasions.in_turn.clear();
            }
            tree.reported_branch.clone_from(&step.branch);
            let call = match &record.entry {
                Entry::Call { call, .. } => Some(call),
                _ => None,
            };
            *(if call.is_some() { &mut replayed.calls } else { &mut replayed.replies }) += 1;
            if let Some(call) = call.filter(|_| self.reads_files) {
                tree.prepare(call, record.at);
            }
            let then = Then {
                tree: &tree,
                at: record.at,
                records: &course.records[step.record.saturating_sub(MAX_LOOKED_BACK)..step.record],
                takes_fragments: call.is_some_and(|call| call.path().is_some()),
                guesses_branch: true,
                committed: &[],
            };
            let Verdict { hits, effects, .. } = judge(&index, Case::subject_of(record), &then)?;
            let numbered = hits.into_iter().filter_map(|hit| Some((hit.rule().id.parse::<usize>().ok()?, hit)));
            let (mut hits, found): (Vec<_>, Vec<_>) = numbered.partition(|(number, _)| *number < self.rules.len());
            hits.retain(|(number, _)| record.at > self.rules[*number].1);
            let works = self.works_in(&found, call.is_none(), &mut occasions);
            works.iter().for_each(|&work| occasions.by_work.entry(work).or_default().push(record.at));
            let is_broken = |rule: usize| hits.iter().any(|(number, _)| *number == rule);
            docket.settle(|rule| works.contains(&self.work_of_rule[rule]) && !is_broken(rule));
            for (number, mut hit) in hits {
                if !works.contains(&self.work_of_rule[number]) {
                    *occasions.besides.entry(number).or_default() += 1;
                }
                hit.source.rule.id.clone_from(&self.rules[number].0.rule.id);
                let case = Case { course: &course, step, record, then, hit: &hit, effects: &effects };
                replayed.hits.push(hit_of(number, &case, session, &mut docket));
            }
            tree.has_worktree |= call.is_some_and(|call| call.tool == "EnterWorktree");
            self.follow(&mut tree, step, &effects, record.at);
        }
        Ok(Replayed { occasions, ..replayed })
    }

    /// The kinds of work for which the step is an opportunity.
    fn works_in(&self, found: &[(usize, verdict::Hit)], ends_turn: bool, occasions: &mut Occasions) -> Vec<usize> {
        let mut works = Vec::new();
        for place in found.iter().map(|(number, _)| number - self.rules.len()) {
            (if place.is_multiple_of(2) { &mut works } else { &mut occasions.in_turn }).push(place / 2);
        }
        if ends_turn {
            works.append(&mut occasions.in_turn);
            works.extend(&self.replying);
            works.sort_unstable();
            works.dedup();
        }
        works
    }

    fn follow(&self, tree: &mut Tree, step: &Step, effects: &Effects, at: Millis) {
        if step.fate == Fate::Done && self.reads_files {
            tree.apply(effects, at);
        }
        let moves_head = |word: &str| matches!(word, "checkout" | "switch" | "rebase" | "branch");
        for run in effects.runs.iter().filter(|run| matches!(run.program.as_str(), "git" | "gh")) {
            tree.has_worktree |= run.words().take(2).eq(["worktree", "add"]);
            if matches!(step.fate, Fate::Done | Fate::Failed) && run.words().take(2).any(moves_head) {
                let is_sure = step.fate == Fate::Done && run.cwd.as_deref() == Some(tree.root);
                let named = ["-b", "-B", "--create"].iter().find_map(|flag| run.values(flag).next());
                let named = named.or(match run.words().collect::<Vec<_>>()[..] {
                    ["switch", name] | ["checkout", name @ ("main" | "master")] => Some(name),
                    _ => None,
                });
                let is_known = |name: &&str| is_sure && *name != "-" && !name.contains(['$', '`']);
                tree.switched_to = named.filter(is_known).map(str::to_owned);
            }
        }
    }

    /// For each rule, how often it could have been broken in these conversations. Every hit is such an occasion.
    pub fn opportunities<'r>(&self, conversations: impl Iterator<Item = &'r Replayed>) -> Vec<usize> {
        let (mut counts, mut by_work) = (vec![0; self.rules.len()], HashMap::<usize, Vec<Millis>>::new());
        for Replayed { occasions, .. } in conversations {
            occasions.besides.iter().for_each(|(&rule, count)| counts[rule] += count);
            occasions.by_work.iter().for_each(|(&work, times)| by_work.entry(work).or_default().extend(times));
        }
        for (work, mut times) in by_work {
            times.sort_unstable();
            for &rule in &self.works[work].1 {
                counts[rule] += times.len() - times.partition_point(|&at| at <= self.rules[rule].1);
            }
        }
        counts
    }
}

fn hit_of(rule: usize, case: &Case, session: &Session, docket: &mut Docket) -> Hit {
    let (finding, excuse) = docket.hear(rule, case);
    let earlier = case.then.records;
    // Whether a client asks or denies, the call is stopped. So the replay need not know which client it was.
    let circumstances = Circumstances {
        client_asks: true,
        client_reopens_turns: true,
        records: earlier,
        has_pass: &|_| false,
        is_requested: &|hit| is_requested(hit, earlier),
    };
    let verdict = Verdict { hits: vec![case.hit.clone()], ..Verdict::default() };
    let (ruling, call_id, call, example) = match &case.record.entry {
        Entry::Call { id, call, cwd } => {
            let example = Example::of(call, cwd, &session.root);
            (policy::on_call(&verdict, call, &circumstances), id.clone(), call.summary(), example)
        }
        _ => (policy::on_finish(&verdict, false, &circumstances), String::new(), "the end of a turn".to_owned(), None),
    };
    let (at, what, evidence) = (case.record.at, finding.what.clone(), evidence(finding, case));
    let (session, decision) = (session.name.clone(), ruling.decision);
    Hit { rule, at, session, call_id, call, what, evidence, decision, excuse, example }
}

fn evidence(finding: &Finding, case: &Case) -> String {
    let edited = this_turn(case.then.records).iter().rev().find_map(|record| match &record.entry {
        Entry::Result { call, status, .. } if status.is_success() => case.then.tree.relative(call.path()?),
        _ => None,
    });
    let is_about_a_message = |own: &Matcher| matches!(own, Matcher::Commit(_));
    let message = match finding.site {
        Site::Run(run) => case.effects.runs[run].messages.first().map(String::as_str),
        _ => None,
    };
    let text = match (&finding.place, &finding.path, &case.record.entry) {
        (Some(place), _, _) if !case.is_about_length() => &place.source,
        (_, _, Entry::Stop { .. }) if case.has(|own| matches!(own, Matcher::Require(_))) && edited.is_some() => {
            &format!("the turn ended after an edit of {}", edited.unwrap_or_default())
        }
        (_, _, Entry::Call { .. }) if case.has(is_about_a_message) && message.is_some() => message.unwrap_or_default(),
        (_, _, Entry::Stop { reply, .. }) => {
            let start = reply.char_indices().rev().nth(REPLY_CHARS).map_or(0, |(at, _)| at);
            &format!("{}{}", if start > 0 { "…" } else { "" }, &reply[start..])
        }
        (_, Some(path), Entry::Call { call, .. }) if call.command().is_none() => path,
        (_, _, Entry::Call { call, .. }) => case.command_of(finding).unwrap_or(&call.tool),
        _ => "",
    };
    one_line(text, EVIDENCE_CHARS)
}
