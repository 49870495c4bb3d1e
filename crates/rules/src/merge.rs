//! Rules on their way to another machine, and how they join the rules that are there.
//!
//! A rule that arrives only ever adds. It never replaces, hides or switches off one that was there.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use twiceshy_core::change::ChangeReason;
use twiceshy_core::rule::{Rule, Scope, Spec};
use twiceshy_core::text::{decode, printable};
use twiceshy_core::verdict::{RuleKey, ScopedRule};
use twiceshy_judge::examples::contradicts;
use twiceshy_store::{files, redact};

use crate::book::{MAX_RULE_BYTES, id_of, is_rule_file};
use crate::share::{Publisher, rewritten};
use crate::{Journal, Rulebook, Transaction, format, secrets};

const MAX_ID_BYTES: usize = 200;

/// A rule's file for an export: without secrets, and unless `with_quotes` without the remarks that were said with it.
pub fn for_export(source: &ScopedRule, publisher: &Publisher, with_quotes: bool) -> Result<String> {
    let own = &source.rule;
    let lesson = if with_quotes { own.text.clone() } else { publisher.without_remarks(own) };
    let mut rule = Rule { text: redact(&lesson).to_string(), details: redact(&own.details).to_string(), ..own.clone() };
    secrets::take_out_of_examples(&mut rule.spec);
    let text = rewritten(&files::read_text(&source.file)?, own, &rule);
    // What is left to redact is in a comment, in a setting such as `instead`, or in the check, which has to stay.
    let redacted = redact(&text).to_string();
    let has_the_check = |other: Rule| lesson_key(&other) == lesson_key(&rule);
    if format::parse(&own.id, &redacted).is_ok_and(has_the_check) {
        return Ok(redacted);
    }
    let Spec { instead, source, situations, .. } = &mut rule.spec;
    let line = source.iter_mut().flat_map(|source| &mut source.line);
    instead.iter_mut().chain(line).chain(&mut situations.0).for_each(|text| *text = redact(text).to_string());
    Ok(format::render(&rule))
}

/// A rule from a file that anybody could have written, once it is known to load.
pub struct Arriving {
    scope: Scope,
    rule: Rule,
    text: String,
}

impl Arriving {
    pub fn read(scope: Scope, id: &str, text: &str) -> Result<Self> {
        let file = std::path::PathBuf::from(format!("{id}.md"));
        let is_a_name = !id.contains(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c)) && printable(id) == id;
        ensure!(is_a_name && id.len() <= MAX_ID_BYTES && is_rule_file(&file), "its id is not the name of a rule file");
        ensure!(text.len() as u64 <= MAX_RULE_BYTES, "a rule may have at most {} KiB", MAX_RULE_BYTES >> 10);
        let text = printable(&decode(text.as_bytes())?);
        Ok(Self { scope, rule: format::parse(&id_of(&file), &text).context("it does not load")?, text })
    }
}

pub struct Merged {
    /// The id that it came with.
    pub id: String,
    /// The rule that now stands for it here.
    pub source: ScopedRule,
    pub outcome: Outcome,
}

#[derive(Debug, PartialEq)]
pub enum Outcome {
    /// It has a new id if its own was taken.
    Added,
    /// It was added switched off, because it contradicts this rule.
    AddedOff(RuleKey),
    Known,
    /// A rule with its check is here, with another action, text or state. That one stays as it is.
    KeptOurs,
}

/// What two rules have in common if they hold the same lesson.
fn lesson_key(Rule { spec, text, .. }: &Rule) -> String {
    let advice = spec.matchers.is_empty().then_some(text);
    json!([spec.matchers, advice, spec.paths, spec.branches, spec.agents, spec.outside_tests]).to_string()
}

impl Transaction<'_> {
    /// Adds the rules that are not here yet. Global ones have to come first, and nothing may be staged yet.
    pub fn merge(&mut self, arriving: &[&Arriving]) -> Result<Vec<Merged>> {
        let (book, journal) = (Rulebook::load(self.project()), Journal::load(self.project()));
        let mut by_lesson = HashMap::<_, Vec<&ScopedRule>>::new();
        for source in book.rules.iter().map(|listed| &listed.source) {
            by_lesson.entry((source.scope, lesson_key(&source.rule))).or_default().push(source);
        }
        // A project's rule may override a global one that came with it, as it did where they came from.
        let latest: HashMap<_, _> = journal.changes.iter().map(|change| (&change.file, &change.reason)).collect();
        let globals = arriving.iter().filter(|new| new.scope == Scope::Global);
        let globals: HashSet<String> = globals.map(|new| lesson_key(&new.rule)).collect();
        let came_along = |old: &ScopedRule| {
            let is_imported = latest.get(&old.file) == Some(&&ChangeReason::Imported);
            old.scope == Scope::Global && is_imported && globals.contains(&lesson_key(&old.rule))
        };
        let ours: Vec<&ScopedRule> = book.in_force().filter(|old| !came_along(old)).collect();
        let mut ids = Ids::default();
        ids.in_force.extend(ours.iter().map(|old| (old.scope, old.rule.id.to_lowercase())));
        for scope in [Scope::Global, Scope::Private] {
            let stored = files::entries(&self.project().rules_folder(scope));
            ids.stored.extend(stored.iter().map(|file| (scope, id_of(file).to_lowercase())));
        }

        let publisher = Publisher::new(self.project());
        let by_key: HashMap<RuleKey, &ScopedRule> =
            book.rules.iter().map(|own| (own.source.key(), &own.source)).collect();
        let mut all = Vec::new();
        for Arriving { scope, rule, text } in arriving.iter().copied() {
            let in_scope = |scope| by_lesson.get(&(scope, lesson_key(rule))).into_iter().flatten();
            // An export leaves out remarks, so a rule may meet itself in other words.
            let says_the_same =
                |old: &Rule| old.text == rule.text || publisher.lesson_in(&old.text) == publisher.lesson_in(&rule.text);
            let namesake = by_key.get(&RuleKey { scope: *scope, id: rule.id.clone() });
            let namesake = namesake.filter(|old| old.rule.spec == rule.spec && says_the_same(&old.rule));
            let twins =
                in_scope(*scope).chain(in_scope(Scope::Team).filter(|_| *scope == Scope::Private)).chain(namesake);
            let is_same =
                |old: &Rule| (old.action, old.is_enabled()) == (rule.action, rule.is_enabled()) && says_the_same(old);
            if let Some(&twin) = twins.max_by_key(|twin| is_same(&twin.rule)) {
                let outcome = if is_same(&twin.rule) { Outcome::Known } else { Outcome::KeptOurs };
                all.push(Merged { id: rule.id.clone(), source: twin.clone(), outcome });
                continue;
            }
            let is_rival =
                |old: &&&ScopedRule| rule.is_enabled() && old.scope <= *scope && contradicts(rule, &old.rule);
            let rival = ours.iter().find(is_rival);
            let mut spec = rule.spec.clone();
            spec.enabled = if rival.is_some() { Some(false) } else { spec.enabled };
            spec.supersedes.0.retain(|id| !ids.would_hide(*scope, id));
            let text = if spec == rule.spec { text.clone() } else { format::amend(text, &rule.spec, &spec) };
            let id = ids.take_free(*scope, &rule.id);
            // Front matter can be laid out in ways that `amend` misreads, and then the rule is written afresh.
            let new = Rule { id, spec, ..rule.clone() };
            let is_right = format::parse(&new.id, &text).is_ok_and(|read| read.spec == new.spec);
            let file = self.project().rules_folder(*scope).join(format!("{}.md", new.id));
            self.write(&file, Some(if is_right { text } else { format::render(&new) }))?;
            let outcome = rival.map_or(Outcome::Added, |rival| Outcome::AddedOff(rival.key()));
            all.push(Merged { id: rule.id.clone(), source: ScopedRule { scope: *scope, file, rule: new }, outcome });
        }
        Ok(all)
    }
}

/// In lower case, since some file systems do not tell the cases apart.
#[derive(Default)]
struct Ids {
    stored: HashSet<(Scope, String)>,
    in_force: HashSet<(Scope, String)>,
}

impl Ids {
    fn would_hide(&self, scope: Scope, id: &str) -> bool {
        Scope::ALL.iter().any(|&other| other <= scope && self.in_force.contains(&(other, id.to_lowercase())))
    }

    fn take_free(&mut self, scope: Scope, wanted: &str) -> String {
        let mut ids = std::iter::once(wanted.to_owned()).chain((2..).map(|number| format!("{wanted}-{number}")));
        ids.find(|id| !self.would_hide(scope, id) && self.stored.insert((scope, id.to_lowercase()))).unwrap_or_default()
    }
}
