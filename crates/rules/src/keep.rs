//! Stores a lesson: as a new rule, merged into its twin, or in place of the rule that it contradicts.

use anyhow::Result;
use twiceshy_core::Millis;
use twiceshy_core::rule::{Action, Matcher, Rule, Scope, Spec};
use twiceshy_core::terms::{is_negative, likeness};
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_judge::examples::{Trial, contradicts, failures};
use twiceshy_store::Project;
use twiceshy_store::rules::{Rulebook, changes};

use crate::{action, probation};

/// Advice with this share of its words in common is one lesson.
const TWIN_LIKENESS: f64 = 0.7;

#[derive(Clone, Copy, PartialEq)]
pub enum Authority {
    /// The user's own words, which may replace a rule or switch one on again.
    User,
    /// A model's reading of the user's latest words, which may replace a rule that they speak against.
    Quoted,
    /// An agent or an import, which may only add.
    Other,
}

pub struct Terms<'a> {
    pub scope: Scope,
    pub authority: Authority,
    /// For the journal.
    pub why: &'a str,
    pub dry_run: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    New,
    /// The rule was there, and stays as it is.
    Known,
    /// The rule was there, and is now stronger or in force again.
    Strengthened,
    /// Not stored: it contradicts the rule that is returned, which it may not replace.
    Overruled,
}

#[derive(Debug)]
pub struct Kept {
    pub source: ScopedRule,
    pub fate: Fate,
    pub replaced: Vec<String>,
}

pub fn keep(project: &Project, rule: Rule, terms: &Terms) -> Result<Kept> {
    keep_said_at(project, rule, terms, Millis::MAX)
}

/// For words that both the hook and the learner may read. A twin from after that time came from these very words, so
/// they are no repeat of it.
pub fn keep_said_at(project: &Project, mut rule: Rule, terms: &Terms, at: Millis) -> Result<Kept> {
    let _lock = (!terms.dry_run).then(|| changes::lock(project)).transpose()?;
    let book = Rulebook::load(project);
    let amend = |source: &ScopedRule, change: &dyn Fn(&mut Spec)| match terms.dry_run {
        false => changes::amend(project, source, terms.why, change),
        true => {
            let mut source = source.clone();
            change(&mut source.rule.spec);
            source.rule.action = source.rule.spec.action.unwrap_or_default();
            Ok(source)
        }
    };

    let rivals: Vec<&ScopedRule> = book
        .in_force()
        .filter(|old| rule.spec.agents == old.rule.spec.agents && contradicts(&rule, &old.rule))
        .collect();
    let is_protected = |old: &ScopedRule| {
        terms.authority == Authority::Other
            || old.scope == Scope::Team && old.rule.action == Action::Block && terms.scope != Scope::Team
    };
    if let Some(&old) = rivals.iter().find(|old| is_protected(old)) {
        return Ok(Kept { source: old.clone(), fate: Fate::Overruled, replaced: Vec::new() });
    }
    let replaced: Vec<String> = rivals.iter().map(|old| old.rule.id.clone()).collect();
    rivals.iter().for_each(|old| inherit(&mut rule, &old.rule));
    // A rule of a broader scope is only superseded here, and goes on holding in other projects.
    let retire = |successor: &str| {
        let mut own =
            rivals.iter().filter(|old| !terms.dry_run && (old.scope == terms.scope || old.scope == Scope::Private));
        own.try_for_each(|old| {
            changes::amend(project, old, &changes::replaced_by(successor), |spec| spec.enabled = Some(false)).map(drop)
        })
    };

    let reachable = book.rules.iter().filter(|old| {
        (old.replaced_by.is_none() || old.source.scope == terms.scope)
            && !rule.spec.supersedes.contains(&old.source.rule.id)
    });
    let twins = reachable
        .map(|old| &old.source)
        .filter(|old| old.scope <= terms.scope && !replaced.contains(&old.rule.id) && is_twin(&rule, &old.rule));
    if let Some(twin) = twins.max_by_key(|old| (old.rule.is_enabled(), old.rule.action)) {
        let is_older = || !changes::journal(project).iter().any(|change| change.file == twin.file && change.at >= at);
        let action = action::when_known(&twin.rule, &rule, terms.authority == Authority::User && is_older());
        let unchanged = twin.rule.is_enabled() && action == twin.rule.action && replaced.is_empty();
        if unchanged || terms.authority != Authority::User && (!twin.rule.is_enabled() || twin.scope != terms.scope) {
            return Ok(Kept { source: twin.clone(), fate: Fate::Known, replaced });
        }
        if twin.scope == terms.scope {
            let source = amend(twin, &|spec| {
                (spec.action, spec.enabled, spec.origin) = (Some(action), None, spec.origin.and(rule.spec.origin));
                spec.probation.take_if(|_| action != Action::Warn);
                spec.supersedes.0.extend(replaced.iter().filter(|id| !twin.rule.spec.supersedes.contains(id)).cloned());
            })?;
            retire(&source.rule.id)?;
            return Ok(Kept { source, fate: Fate::Strengthened, replaced });
        }
        rule.action = action;
    }

    // A check takes the place of the same lesson as advice.
    let is_same_advice = |old: &&ScopedRule| {
        !rule.is_advice() && old.scope == terms.scope && old.rule.is_advice() && is_twin(&old.rule, &rule)
    };
    let outgrown: Vec<String> = book.in_force().filter(is_same_advice).map(|old| old.rule.id.clone()).collect();
    let outgrown: Vec<String> = outgrown.into_iter().filter(|id| !rule.spec.supersedes.contains(id)).collect();
    rule.spec.supersedes.0.extend(outgrown);
    rule.id = book.free_id(&rule.id);
    rule.spec.supersedes.0.extend(replaced.iter().cloned());
    let source = match terms.dry_run {
        true => ScopedRule {
            scope: terms.scope,
            file: project.rules_folder(terms.scope).join(format!("{}.md", rule.id)),
            rule,
        },
        false => changes::create(project, terms.scope, &rule, terms.why)?,
    };
    retire(&source.rule.id)?;
    Ok(Kept { source, fate: Fate::New, replaced })
}

fn same_limits(a: &Spec, b: &Spec) -> bool {
    (&a.paths, &a.branches, &a.agents, a.outside_tests) == (&b.paths, &b.branches, &b.agents, b.outside_tests)
}

/// Whether `old` already says all that `new` does.
pub fn is_twin(new: &Rule, old: &Rule) -> bool {
    if new.is_advice() {
        return likeness(&new.text, &old.text) >= TWIN_LIKENESS && is_negative(&new.text) == is_negative(&old.text);
    }
    let within = |new: &Matcher, old: &Matcher| match (new, old) {
        (Matcher::Command(new), Matcher::Command(old)) => {
            let whole_program = old.subcommand.is_empty()
                && old.flags.is_empty()
                && old.args.is_empty()
                && old.message.is_none()
                && !old.exact;
            new == old
                || new.program == old.program && whole_program && old.except.is_empty()
                || new.message == old.message && same_command(new, old)
        }
        _ => new == old,
    };
    same_limits(&new.spec, &old.spec)
        && new.spec.matchers.iter().all(|matcher| old.spec.matchers.iter().any(|other| within(matcher, other)))
}

/// Each stops the other's own spelling, as with `git add .` and `git add -A`.
fn same_command(a: &twiceshy_core::rule::CommandMatcher, b: &twiceshy_core::rule::CommandMatcher) -> bool {
    let stops = |rule: &twiceshy_core::rule::CommandMatcher, call: &twiceshy_core::rule::CommandMatcher| {
        let spec = Spec { matchers: vec![Matcher::Command(rule.clone())], ..Spec::default() };
        Trial::of(&spec).on_example(&call.to_string().as_str().into()).is_some()
    };
    a.program == b.program && a.except == b.except && a.exact == b.exact && stops(a, b) && stops(b, a)
}

/// After "pnpm, not npm" and then "yarn, not pnpm", npm is still out.
fn inherit(new: &mut Rule, old: &Rule) {
    for matcher in old.spec.matchers.iter().filter(|_| new.spec.instead.is_some()).cloned().collect::<Vec<_>>() {
        let mut wider = new.clone();
        wider.spec.matchers.push(matcher.clone());
        if !new.spec.matchers.contains(&matcher) && failures(&wider).is_empty() {
            *new = wider;
        }
    }
}

impl Kept {
    /// One line that says what happened, and how to undo it.
    pub fn announcement(&self) -> String {
        let Rule { id, text, .. } = &self.source.rule;
        let text = one_line(text, 100);
        let everywhere = if self.source.scope == Scope::Global { ", in every project" } else { "" };
        let reach =
            format!("{everywhere}{}", self.source.rule.only_for().map(|own| format!(", {own}")).unwrap_or_default());
        let kind = if self.source.rule.is_advice() {
            format!("advice{reach}")
        } else {
            format!("{}{reach}", probation::describe(&self.source.rule))
        };
        let replaced = if self.replaced.is_empty() {
            String::new()
        } else {
            format!(" It replaces {}.", self.replaced.join(" and "))
        };
        match self.fate {
            Fate::New => format!(
                "Learned {id} ({kind}): \"{text}\"{replaced} Undo: twiceshy rule {} {id}",
                if self.replaced.is_empty() { "disable" } else { "revert" }
            ),
            Fate::Strengthened => {
                format!("Strengthened {id} (now {kind}): \"{text}\"{replaced} Undo: twiceshy rule revert {id}")
            }
            Fate::Known if self.source.rule.is_enabled() => format!("Already known as {id} ({kind}): \"{text}\""),
            Fate::Known => {
                format!("Already known as {id}, which is switched off. To switch it on: twiceshy rule enable {id}")
            }
            Fate::Overruled => format!(
                "Not learned: it contradicts the {} rule {id} (\"{text}\"). To switch that off: twiceshy rule disable {id}",
                self.source.scope
            ),
        }
    }
}
