//! Stores a lesson: as a new rule, merged into its twin, or in place of the rule that it contradicts.

use anyhow::Result;
use twiceshy_core::Millis;
use twiceshy_core::change::ChangeReason;
use twiceshy_core::rule::{Action, CommandMatcher, List, Matcher, Rule, Scope, Spec};
use twiceshy_core::terms::{is_negative, likeness};
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_judge::examples::{Trial, contradicts, failures};
use twiceshy_store::Teaching;

use crate::{Journal, Rulebook, Transaction, action, probation, undo};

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

pub struct Terms {
    pub scope: Scope,
    pub authority: Authority,
    /// When the words were typed, if both the hook and the learner may read them. A twin from after that time came
    /// from these very words, so they are no repeat of it.
    pub said_at: Option<Millis>,
}

impl Terms {
    pub fn new(scope: Scope, authority: Authority) -> Self {
        Self { scope, authority, said_at: None }
    }

    /// Whether a lesson on these terms may take the place of a rule that it contradicts.
    fn may_replace(&self, old: &ScopedRule) -> bool {
        let is_teams_block = old.scope == Scope::Team && old.rule.action == Action::Block;
        self.authority != Authority::Other && (!is_teams_block || self.scope == Scope::Team)
    }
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
    /// Its id alone would mean a rule of another scope.
    pub is_hidden: bool,
}

pub struct Withdrawn {
    /// The ids of the rules that hold again.
    pub restored: Vec<String>,
    /// How many rules it had replaced in other projects. Those stay off.
    pub elsewhere: usize,
}

impl Transaction<'_> {
    pub fn keep(&mut self, rule: Rule, terms: &Terms) -> Result<Kept> {
        let mut rule = crate::secrets::without_secrets(rule);
        let book = self.book();
        let kept = |source: ScopedRule, fate, replaced| {
            let is_hidden = book.name_of(&source.key()) != source.rule.id;
            Ok(Kept { source, fate, replaced, is_hidden })
        };
        let is_rival = |old: &&ScopedRule| rule.spec.agents == old.rule.spec.agents && contradicts(&rule, &old.rule);
        let rivals: Vec<&ScopedRule> = book.in_force().filter(is_rival).collect();
        if let Some(&old) = rivals.iter().find(|old| !terms.may_replace(old)) {
            return kept(old.clone(), Fate::Overruled, Vec::new());
        }
        let replaced: Vec<String> = rivals.iter().map(|old| old.rule.id.clone()).collect();
        rivals.iter().for_each(|old| inherit(&mut rule, &old.rule));

        if let Some(twin) = strongest_twin(&rule, &book, terms.scope, &replaced) {
            let is_from_these_words = |at| Journal::load(self.project()).has_changed_since(twin, at);
            let is_repeat = terms.authority == Authority::User && !terms.said_at.is_some_and(is_from_these_words);
            self.note_taught(&twin.file, Teaching::Again)?;
            let action = action::when_known(&twin.rule, &rule, is_repeat);
            let is_unchanged = twin.rule.is_enabled() && action == twin.rule.action && replaced.is_empty();
            let needs_the_user = !twin.rule.is_enabled() || twin.scope != terms.scope;
            if is_unchanged || needs_the_user && terms.authority != Authority::User {
                return kept(twin.clone(), Fate::Known, replaced);
            }
            if twin.scope == terms.scope {
                let source = self.amend(twin, |spec| strengthen(spec, action, &rule, &replaced))?;
                self.retire(&rivals, &source)?;
                return kept(source, Fate::Strengthened, replaced);
            }
            rule.action = action;
        }

        let outgrown = outgrown_advice(&rule, &book, terms.scope);
        rule.spec.supersedes.0.extend(outgrown.into_iter().chain(replaced.iter().cloned()));
        rule.id = book.free_id(&rule.id);
        let source = self.create(terms.scope, &rule)?;
        self.retire(&rivals, &source)?;
        kept(source, Fate::New, replaced)
    }

    /// Switches a rule off, and those that it had replaced on again.
    pub fn withdraw(&mut self, source: &ScopedRule) -> Result<Withdrawn> {
        let (replaced, elsewhere) = undo::replaced_by(source, &Journal::load(self.project()), &self.book());
        self.amend(source, |spec| spec.enabled = Some(false))?;
        let mut restored = Vec::new();
        for old in replaced {
            // The user may have said something later that speaks against it too.
            let is_outdated = |other: &ScopedRule| {
                other.scope == old.scope
                    && other.rule.spec.agents == old.rule.spec.agents
                    && contradicts(&other.rule, &old.rule)
            };
            if !self.book().in_force().any(is_outdated) {
                self.because(ChangeReason::SwitchedOn, |change| change.amend(&old, |spec| spec.enabled = None))?;
                restored.push(old.rule.id);
            }
        }
        Ok(Withdrawn { restored, elsewhere })
    }

    /// A rival of a broader scope is only superseded here, and goes on holding in other projects.
    fn retire(&mut self, rivals: &[&ScopedRule], successor: &ScopedRule) -> Result<()> {
        for old in rivals.iter().filter(|old| old.scope == successor.scope || old.scope == Scope::Private) {
            let reason = ChangeReason::ReplacedBy { rule: successor.rule.id.clone() };
            self.because(reason, |transaction| transaction.amend(old, |spec| spec.enabled = Some(false)))?;
        }
        Ok(())
    }
}

fn strongest_twin<'b>(rule: &Rule, book: &'b Rulebook, scope: Scope, replaced: &[String]) -> Option<&'b ScopedRule> {
    let reachable = book.rules.iter().filter(|old| old.replaced_by.is_none() || old.source.scope == scope);
    let goes = |old: &Rule| rule.spec.supersedes.contains(&old.id) || replaced.contains(&old.id);
    let twins = reachable
        .map(|old| &old.source)
        .filter(|old| old.scope <= scope && !goes(&old.rule) && is_twin(rule, &old.rule));
    twins.max_by_key(|old| (old.rule.is_enabled(), old.rule.action))
}

fn strengthen(spec: &mut Spec, action: Action, new: &Rule, replaced: &[String]) {
    spec.action = Some(action);
    spec.enabled = None;
    // A rule that was inferred counts as stated once the user has said it.
    spec.origin = spec.origin.and(new.spec.origin);
    if action != Action::Warn {
        spec.probation = None;
    }
    for id in replaced {
        if !spec.supersedes.contains(id) {
            spec.supersedes.0.push(id.clone());
        }
    }
}

/// The ids of the advice whose lesson `rule` now holds with a check.
fn outgrown_advice(rule: &Rule, book: &Rulebook, scope: Scope) -> Vec<String> {
    if rule.is_advice() {
        return Vec::new();
    }
    let advice = book.in_force().filter(|old| old.scope == scope && old.rule.is_advice()).map(|old| &old.rule);
    let outgrown = advice.filter(|old| is_twin(old, rule) && !rule.spec.supersedes.contains(&old.id));
    outgrown.map(|old| old.id.clone()).collect()
}

fn same_limits(a: &Spec, b: &Spec) -> bool {
    (&a.paths, &a.branches, &a.agents, a.outside_tests) == (&b.paths, &b.branches, &b.agents, b.outside_tests)
}

/// Whether `old` already says all that `new` does.
pub fn is_twin(new: &Rule, old: &Rule) -> bool {
    if new.is_advice() {
        return likeness(&new.text, &old.text) >= TWIN_LIKENESS && is_negative(&new.text) == is_negative(&old.text);
    }
    let is_covered = |matcher: &Matcher| old.spec.matchers.iter().any(|other| covers(other, matcher));
    same_limits(&new.spec, &old.spec) && new.spec.matchers.iter().all(is_covered)
}

/// Whether `old` matches all that `new` does.
fn covers(old: &Matcher, new: &Matcher) -> bool {
    let (Matcher::Command(old), Matcher::Command(new)) = (old, new) else { return old == new };
    let bans_the_whole_program = *old == CommandMatcher { program: new.program.clone(), ..CommandMatcher::default() };
    let limits = |own: &CommandMatcher| CommandMatcher {
        subcommand: List::default(),
        flags: List::default(),
        args: own.args.iter().filter(|arg| arg.starts_with('!')).collect(),
        ..own.clone()
    };
    new == old || bans_the_whole_program || limits(new) == limits(old) && same_command(new, old)
}

/// Each stops the other's own spelling, as with `git add .` and `git add -A`.
fn same_command(a: &CommandMatcher, b: &CommandMatcher) -> bool {
    let stops = |rule: &CommandMatcher, call: &CommandMatcher| {
        let spec = Spec { matchers: vec![Matcher::Command(rule.clone())], ..Spec::default() };
        Trial::of(&spec).on_example(&call.to_string().as_str().into()).is_some()
    };
    stops(a, b) && stops(b, a)
}

/// After "pnpm, not npm" and then "yarn, not pnpm", npm is still out.
fn inherit(new: &mut Rule, old: &Rule) {
    if new.spec.instead.is_none() {
        return;
    }
    for matcher in &old.spec.matchers {
        let mut wider = new.clone();
        wider.spec.matchers.push(matcher.clone());
        if !new.spec.matchers.contains(matcher) && failures(&wider).is_empty() {
            *new = wider;
        }
    }
}

impl Kept {
    /// A new rule that has nothing to do with any other.
    pub fn alone(source: ScopedRule) -> Self {
        Self { source, fate: Fate::New, replaced: Vec::new(), is_hidden: false }
    }

    /// One line that says what happened, and how to undo it.
    pub fn announcement(&self) -> String {
        self.announcement_with("")
    }

    /// The same, with `remark` before the way to undo it. The remark starts with a space.
    pub fn announcement_with(&self, remark: &str) -> String {
        let ScopedRule { scope, rule, .. } = &self.source;
        let (id, text, kind) = (&rule.id, one_line(&rule.text, 100), self.kind());
        let name = if self.is_hidden { self.source.key().to_string() } else { id.clone() };
        let replaces = match self.replaced.as_slice() {
            [] => String::new(),
            ids => format!(" It replaces {}.", ids.join(" and ")),
        };
        match self.fate {
            Fate::New => {
                // Switching it off would leave the rules that it replaced switched off too.
                let undo = if self.replaced.is_empty() { "disable" } else { "revert" };
                format!("Learned {id} ({kind}): \"{text}\"{replaces}{remark} Undo: twiceshy rule {undo} {name}")
            }
            Fate::Strengthened => {
                format!(
                    "Strengthened {id} (now {kind}): \"{text}\"{replaces}{remark} Undo: twiceshy rule revert {name}"
                )
            }
            Fate::Known if rule.is_enabled() => format!("Already known as {id} ({kind}): \"{text}\""),
            Fate::Known => {
                format!("Already known as {id}, which is switched off. To switch it on: twiceshy rule enable {name}")
            }
            Fate::Overruled => format!(
                "Not learned: it contradicts the {scope} rule {id} (\"{text}\"). To switch that off: \
                 twiceshy rule disable {name}"
            ),
        }
    }

    /// What the rule does and where, such as "block, in every project".
    fn kind(&self) -> String {
        let rule = &self.source.rule;
        let mut parts = vec![if rule.is_advice() { "advice".to_owned() } else { probation::describe(rule) }];
        if self.source.scope == Scope::Global {
            parts.push("in every project".into());
        }
        parts.extend(rule.only_for());
        parts.join(", ")
    }
}
