//! Applies the answer to a job: each line that passes gets its rule or its proposal, and the others stay open.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::Value;
use twiceshy_core::Mode;
use twiceshy_core::change::ChangeReason;
use twiceshy_core::rule::{Matcher, Rule, Scope};
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_judge::examples::contradicts;
use twiceshy_rules::keep::is_twin;
use twiceshy_rules::{Rulebook, Transaction};
use twiceshy_store::history::History;
use twiceshy_store::{Project, git};

use super::batch::{Batch, Loaded};
use super::commits::Commits;
use super::drafting::{Drafted, Drafter, speaks_to_the_drafter};
use super::ledger::Ledger;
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
    let mut transaction = Transaction::begin(project, ChangeReason::Adopted, Mode::Apply)?;
    let mut ideas = Vec::new();
    for (&number, &(document, place)) in &loaded.open {
        let (document, entries) = (&loaded.documents[document], by_line.get(&number).map_or(&[][..], Vec::as_slice));
        let (mut drafts, mut failures) = (Vec::new(), Vec::new());
        for entry in entries.iter().take(MAX_RULES_PER_LINE) {
            match drafter.draft(document, place, entry) {
                Ok(drafted) => drafts.extend(drafted),
                Err(_) if is_last_try => {
                    settled.given_up.push(number);
                    drafts.extend(drafter.fall_back(document, place, entry));
                }
                Err(own) => failures.extend(own),
            }
        }
        if !failures.is_empty() {
            settled.failures.push(one_line(&format!("line {number}: {}", failures.join("; ")), MAX_FAILURE_CHARS));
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
        for Drafted { rule, doubt } in drafts {
            let (mut rule, book) = (with_source_for(rule, scope, project), transaction.book());
            if book.rules.iter().any(|listed| makes_needless(&listed.source, &rule, scope)) {
                continue;
            }
            let lacks_consent = || (!has_consent).then(|| "a model drafted it".to_owned());
            if let Some(doubt) = doubt.or_else(|| contradiction(&rule, &book)).or_else(lacks_consent) {
                let why = format!("{}:{} says so, but {doubt}.", document.file.name, document.directives[place].number);
                ideas.push(Idea { rule, why, scope, correction: None });
            } else {
                rule.id = book.free_id(&rule.id);
                settled.rules.push(transaction.create(scope, &rule)?.rule);
            }
        }
    }
    transaction.finish()?;
    for idea in &ideas {
        settled.proposals.extend(proposals::propose_one(history, project, ProposalOrigin::Adopt, idea)?);
    }
    ledger.save(project)?;
    settled.proposals.sort_unstable();
    settled.proposals.dedup();
    let share = MAX_FAILURES_CHARS / settled.failures.len().max(1);
    settled.failures.iter_mut().for_each(|failure| *failure = one_line(failure, share.max(20)));
    Ok(settled)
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
    old.scope <= scope && !(is_of_another_line && old.rule.is_enabled()) && is_twin(new, &old.rule)
}

fn contradiction(rule: &Rule, book: &Rulebook) -> Option<String> {
    // A demand on how a command is run leaves a way to run it, so an agent can obey both rules.
    if rule.spec.matchers.iter().all(|matcher| matches!(matcher, Matcher::Command(own) if own.has_shape())) {
        return None;
    }
    let rival = book.in_force().find(|old| contradicts(rule, &old.rule))?;
    Some(format!("it contradicts the rule {}", rival.rule.id))
}
