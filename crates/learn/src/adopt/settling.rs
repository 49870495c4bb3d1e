//! Applies the answer to a job: each line that passes gets its rule or its proposal, and the others stay open.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::Value;
use twiceshy_core::Mode;
use twiceshy_core::change::ChangeReason;
use twiceshy_core::rule::{CommandMatcher, List, Matcher, Rule, Scope};
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_judge::examples::contradicts;
use twiceshy_rules::keep::is_twin;
use twiceshy_rules::{Rulebook, Transaction};
use twiceshy_store::history::History;
use twiceshy_store::{Project, git};

use super::batch::{Batch, Loaded};
use super::commits::Commits;
use super::drafting::{Drafted, Drafter, is_shared, parts_of, speaks_to_the_drafter};
use super::ledger::Ledger;
use super::succession::Succession;
use super::with_source_for;
use crate::proposals::{self, Idea, ProposalOrigin};

/// The failures are part of the next question, which has to stay short.
const MAX_FAILURES_CHARS: usize = 3000;
const MAX_FAILURE_CHARS: usize = 900;
const MAX_RULES_PER_LINE: usize = 8;

/// What came of one answer.
#[derive(Default)]
pub(crate) struct Settled {
    pub rules: Vec<Rule>,
    pub proposals: Vec<i64>,
    /// The numbers of the lines whose check failed on the last try.
    pub given_up: Vec<usize>,
    pub failures: Vec<String>,
    /// The numbers of the lines that became proposals, by the reason.
    pub proposed: BTreeMap<String, Vec<usize>>,
    /// The numbers of the lines whose advice had no moment of its own.
    pub without_moment: Vec<usize>,
    /// Some entry was for several lines.
    pub has_shared_entry: bool,
    /// What became of the rules of the lines' old wording.
    pub updates: Vec<String>,
}

/// A line that an entry leaves out gives no order, or none that deserves a rule. The caller holds the lock of the jobs.
pub(crate) fn settle(
    batch: &mut Batch,
    entries: &[Value],
    is_last_try: bool,
    history: &History,
    project: &Project,
) -> Result<Settled> {
    let (loaded, files) = (batch.load(&project.root), git::files(&project.root));
    let drafter = Drafter {
        root: &project.root,
        files: &files,
        facts: loaded.facts(&project.root, &files).to_string(),
        commits: LazyCell::new(Box::new(|| Commits::read(&project.root))),
        may_be_steered: may_be_steered(&loaded),
    };
    let mut settled = Settled::default();
    let by_line = entries_by_line(entries, batch.lines.len(), &mut settled.failures);
    // An entry with a wrong number may have been meant for any of the lines that have none.
    let waits_for_strays = !settled.failures.is_empty() && !is_last_try;
    let mut ledger = Ledger::load(project)?;
    let mut succession = Succession::load(project, &ledger);
    let (mut proved, mut failed) = (Vec::new(), Vec::<(String, Vec<usize>)>::new());
    for (&number, &(document, place)) in &loaded.open {
        let (document, entries) = (&loaded.documents[document], by_line.get(&number).map_or(&[][..], Vec::as_slice));
        let (mut drafts, mut failures) = (Vec::new(), Vec::new());
        for entry in &entries.iter().take(MAX_RULES_PER_LINE).flat_map(|entry| parts_of(entry)).collect::<Vec<_>>() {
            match drafter.draft(document, place, entry) {
                Ok(None) => settled.without_moment.push(number),
                Ok(Some(drafted)) => {
                    settled.has_shared_entry |= is_shared(entry);
                    drafts.push(drafted);
                }
                Err(_) if is_last_try => {
                    settled.given_up.push(number);
                    drafts.extend(drafter.fall_back(document, place, entry));
                }
                Err(own) => failures.extend(own),
            }
        }
        if !failures.is_empty() {
            let failure = failures.join("; ");
            match failed.iter_mut().find(|(other, _)| *other == failure) {
                Some((_, numbers)) => numbers.push(number),
                None => failed.push((failure, vec![number])),
            }
        }
        if !failures.is_empty() || entries.is_empty() && waits_for_strays {
            continue;
        }
        let line = &mut batch.lines[number - 1];
        line.is_settled = true;
        let (scope, has_consent) = ledger.lines.get_mut(&line.key).map_or((Scope::Private, false), |entry| {
            entry.is_answered = true;
            (entry.scope, entry.has_consent)
        });
        for drafted in drafts {
            if !has_consent || !succession.takes_over(&line.key, &drafted.rule, scope, drafted.doubt.is_some())? {
                let origin = format!("{}:{}", document.file.name, document.directives[place].number);
                proved.push(Proved { drafted, number, origin, scope, has_consent });
            }
        }
    }
    succession.retire_settled(&mut ledger)?;
    settled.updates = succession.announcements;
    store(proved, history, project, &mut settled)?;
    for (failure, numbers) in failed {
        let numbers: Vec<String> = numbers.iter().map(usize::to_string).collect();
        let label = if numbers.len() == 1 { "line" } else { "lines" };
        settled.failures.push(one_line(&format!("{label} {}: {failure}", numbers.join(", ")), MAX_FAILURE_CHARS));
    }
    ledger.save(project)?;
    settled.proposals.sort_unstable();
    settled.proposals.dedup();
    let share = MAX_FAILURES_CHARS / settled.failures.len().max(1);
    settled.failures.iter_mut().for_each(|failure| *failure = one_line(failure, share.max(20)));
    Ok(settled)
}

/// A draft that has passed, with what is known of its line.
struct Proved {
    drafted: Drafted,
    /// The line's number in the job.
    number: usize,
    /// Its file and its number there.
    origin: String,
    scope: Scope,
    has_consent: bool,
}

/// Puts the rules in force as one operation, and proposes those that need the user's yes.
fn store(proved: Vec<Proved>, history: &History, project: &Project, settled: &mut Settled) -> Result<()> {
    let mut transaction = Transaction::begin(project, ChangeReason::Adopted, Mode::Apply)?;
    let mut ideas = Vec::new();
    for Proved { drafted: Drafted { rule, doubt }, number, origin, scope, has_consent } in proved {
        let (mut rule, book) = (with_source_for(rule, scope, project), transaction.book());
        if book.rules.iter().any(|listed| makes_needless(&listed.source, &rule, scope)) {
            continue;
        }
        let lacks_consent = || (!has_consent).then(|| "a model drafted it".to_owned());
        if let Some(doubt) = doubt.or_else(|| contradiction(&rule, &book)).or_else(lacks_consent) {
            let why = format!("{origin} says so, but {doubt}.");
            ideas.push((number, doubt, Idea { rule, why, scope, correction: None }));
        } else {
            rule.id = book.free_id(&rule.id);
            settled.rules.push(transaction.create(scope, &rule)?.rule);
        }
    }
    transaction.finish()?;
    for (number, doubt, idea) in ideas {
        if let Some(proposal) = proposals::propose_one(history, project, ProposalOrigin::Adopt, &idea)? {
            settled.proposals.push(proposal);
            settled.proposed.entry(doubt).or_default().push(number);
        }
    }
    Ok(())
}

fn may_be_steered(loaded: &Loaded) -> bool {
    let mut lines = loaded.open.values().flat_map(|&(document, place)| {
        let document = &loaded.documents[document];
        &document.lines[document.passage_of(place)]
    });
    lines.any(|line| speaks_to_the_drafter(line))
}

/// An entry's `line` is a number or a list of them.
fn entries_by_line<'a>(
    entries: &'a [Value],
    lines: usize,
    failures: &mut Vec<String>,
) -> BTreeMap<usize, Vec<&'a Value>> {
    let mut by_line = BTreeMap::<usize, Vec<&Value>>::new();
    for (position, entry) in (1..).zip(entries) {
        let given = entry["line"].as_array().filter(|list| !list.is_empty());
        for number in given.map_or(std::slice::from_ref(&entry["line"]), Vec::as_slice) {
            let number = number.as_u64().map(|own| own as usize).or_else(|| number.as_str()?.parse().ok());
            match number.filter(|number| (1..=lines).contains(number)) {
                Some(number) => by_line.entry(number).or_default().push(entry),
                None => failures.push(format!("entry {position} needs a `line` with one of the numbers in brackets")),
            }
        }
    }
    by_line
}

/// Each line has its own rule, which goes when the line does. So a rule from another line is no reason to do without,
/// unless the user has switched it off.
fn makes_needless(old: &ScopedRule, new: &Rule, scope: Scope) -> bool {
    let is_of_another_line = old.rule.spec.source.as_ref().is_some_and(|source| source.file.is_some())
        && old.rule.spec.source != new.spec.source;
    // A line's check and its advice have the same text, but are told at different times.
    let is_other_part =
        new.is_advice() && old.rule.is_adopted() && old.rule.is_enabled() && moments(&old.rule) != moments(new);
    old.scope <= scope && !is_other_part && !(is_of_another_line && old.rule.is_enabled()) && is_twin(new, &old.rule)
}

fn moments(rule: &Rule) -> Option<[&List; 3]> {
    rule.is_advice().then_some([&rule.spec.before, &rule.spec.after, &rule.spec.paths])
}

fn contradiction(rule: &Rule, book: &Rulebook) -> Option<String> {
    let is_rival = |old: &Rule| contradicts(rule, old) && contradicts(&only_bans(rule), &only_bans(old));
    let rival = book.in_force().find(|old| is_rival(&old.rule))?;
    Some(format!("it contradicts the rule {}", rival.rule.id))
}

/// Without its demands on how a command is run. Those leave a way to run it, so an agent can obey both rules.
fn only_bans(rule: &Rule) -> Rule {
    let leaves_a_way = |own: &CommandMatcher| own.has_shape() || own.except.iter().any(|part| part.starts_with('-'));
    let mut rule = rule.clone();
    rule.spec.matchers.retain(|matcher| !matches!(matcher, Matcher::Command(own) if leaves_a_way(own)));
    rule
}
