//! Rules that twiceshy suggests, and that only the user's word puts in force.

use anyhow::{Context, Result, bail, ensure};
use twiceshy_core::change::ChangeReason;
use twiceshy_core::correction::{Correction, Ruling, State};
use twiceshy_core::rule::{CommandMatcher, Matcher, Origin, Rule, Scope, Spec};
use twiceshy_core::text::{digest, one_line};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_core::{Error, Mode};
use twiceshy_judge::examples::failures;
use twiceshy_language::Utterance;
use twiceshy_rules::action::{self, Grounds};
use twiceshy_rules::keep::{Authority, Fate, Terms, is_twin};
use twiceshy_rules::naming::{advice, slug};
use twiceshy_rules::{Rulebook, Transaction, format};
use twiceshy_store::history::{Fix, History, NewProposal, Proposal};
use twiceshy_store::{Project, clock};

use crate::capture::Said;
use crate::jobs::narrow;

/// Opens the key of a proposal to change a rule. The edition of the rule's check follows.
const CHANGE: &str = "change ";

pub struct Idea {
    pub rule: Rule,
    /// The evidence, for the user.
    pub why: String,
    pub scope: Scope,
    pub correction: Option<i64>,
}

impl Idea {
    /// One that twiceshy came to by itself.
    pub(crate) fn inferred(mut rule: Rule, why: String) -> Self {
        rule.spec.origin = Some(Origin::Inferred);
        Self { rule, why, scope: Scope::Private, correction: None }
    }

    /// A check is the same idea whatever its words.
    fn key(&self) -> String {
        let Rule { spec, text, .. } = &self.rule;
        digest(&if self.rule.is_advice() {
            text.to_lowercase()
        } else {
            serde_json::json!([spec.matchers, spec.paths, self.scope]).to_string()
        })
    }
}

/// Returns the ideas that are new: not in force, and never proposed before.
pub fn propose(history: &History, project: &Project, origin: &str, ideas: Vec<Idea>, mode: Mode) -> Result<Vec<Idea>> {
    let book = std::cell::LazyCell::new(|| Rulebook::load(project));
    let mut new: Vec<Idea> = Vec::new();
    for idea in ideas {
        let (key, owner) = (idea.key(), owner(project, idea.scope));
        let is_known = || {
            let mut others = book.rules.iter().filter(|listed| {
                listed.source.scope <= idea.scope && !idea.rule.spec.supersedes.contains(&listed.source.rule.id)
            });
            others.any(|listed| is_twin(&idea.rule, &listed.source.rule))
        };
        if history.was_proposed(owner, &key)? || new.iter().any(|other| other.key() == key) || is_known() {
            continue;
        }
        if mode == Mode::Apply {
            store(history, project, origin, &key, &idea)?;
        }
        new.push(idea);
    }
    Ok(new)
}

fn owner(project: &Project, scope: Scope) -> &str {
    if scope == Scope::Global { "" } else { &project.id }
}

/// Returns its number while it waits, and `None` once the user has ruled on the same idea.
fn store(history: &History, project: &Project, origin: &str, key: &str, idea: &Idea) -> Result<Option<i64>> {
    let (project, body) = (owner(project, idea.scope), format::render(&idea.rule));
    let Idea { rule, why, scope, correction } = idea;
    let new =
        NewProposal { project, key, origin, why, scope: *scope, name: &rule.id, body: &body, correction: *correction };
    history.propose(&new)?;
    history.pending_proposal(project, key)
}

pub(crate) fn propose_one(history: &History, project: &Project, origin: &str, idea: &Idea) -> Result<Option<i64>> {
    store(history, project, origin, &idea.key(), idea)
}

/// Proposes that a rule become `changed`, under its own id.
pub(crate) fn propose_change(
    history: &History,
    project: &Project,
    origin: &str,
    source: &ScopedRule,
    changed: &Rule,
    why: &str,
    correction: Option<i64>,
) -> Result<Option<i64>> {
    if source.scope == Scope::Team {
        return Ok(None);
    }
    let key = format!("{CHANGE}{} {} {}", narrow::edition(&source.rule), source.rule.id, narrow::edition(changed));
    let rule = Rule { id: source.rule.id.clone(), ..changed.clone() };
    store(history, project, origin, &key, &Idea { rule, why: why.to_owned(), scope: source.scope, correction })
}

fn apply_change(project: &Project, proposal: &Proposal, changed: &Rule) -> Result<ScopedRule> {
    let reason = ChangeReason::ProposalApplied { number: proposal.id, origin: proposal.origin.clone() };
    let mut transaction = Transaction::begin(project, reason, Mode::Apply)?;
    let book = transaction.book();
    let source = &book.find(&proposal.name)?.source;
    let is_as_proposed = proposal.key.starts_with(&format!("{CHANGE}{}", narrow::edition(&source.rule)));
    if !is_as_proposed || source.scope == Scope::Team {
        let Proposal { name, id, .. } = proposal;
        let error =
            Error::conflict(format!("rule {name} has changed since proposal {id} was made, so it was left alone"));
        bail!(error.hint(format!("To drop it: twiceshy review --reject {id}")));
    }
    let reworded = transaction.reword(source, Some(&changed.text), |spec| {
        // Saying yes to an exception does not make a rule firmer.
        let (action, probation) = match proposal.origin.as_str() {
            narrow::ORIGIN => (spec.action, spec.probation.take()),
            _ => (changed.spec.action, None),
        };
        let Spec { supersedes, enabled, source, .. } = std::mem::take(spec);
        *spec = Spec { action, probation, supersedes, enabled, source, ..changed.spec.clone() };
    })?;
    transaction.finish()?;
    Ok(reworded)
}

/// The user's yes or no to a proposal, in their latest message.
pub fn consent(history: &History, project: &Project, quote: &str, proposal: &Proposal) -> Result<bool> {
    let said = Said::find(history, project, quote)?;
    ensure!(
        said.is_latest && said.at() >= proposal.at && clock::now() - said.at() < twiceshy_core::DAY,
        "the quote must be the user's latest message, typed after they saw the proposal."
    );
    let words = Utterance::new(&said.words);
    let by_number = words.ruling().filter(|(_, number)| *number == proposal.id).map(|(agrees, _)| agrees);
    let reply = said.before.iter().find_map(|action| action.reply.as_deref()).unwrap_or_default();
    ensure!(
        by_number.is_some()
            || words.has(twiceshy_language::Cue::AboutProposal)
            || !Utterance::new(reply).asks_something_else(),
        "the user was answering another question of yours. Ask them about the proposal itself."
    );
    by_number
        .or_else(|| words.answer().filter(|_| words.ruling().is_none()))
        .context("the quote says neither yes nor no. Ask the user, or have them run `twiceshy review`.")
}

/// Accepts or rejects a proposal as it stands. Returns the line that says so.
pub fn decide(history: &History, project: &Project, proposal: &Proposal, agrees: bool) -> Result<String> {
    if agrees {
        return accept(history, project, proposal, rule_of(proposal)?);
    }
    ensure_own(project, proposal)?;
    reject(history, proposal).map(|()| format!("Proposal {} is rejected, and will not come up again.", proposal.id))
}

fn ensure_own(project: &Project, proposal: &Proposal) -> Result<()> {
    let is_own = proposal.scope == Scope::Global || proposal.project == project.id;
    ensure!(is_own, "proposal {} belongs to another project", proposal.id);
    Ok(())
}

pub fn rule_of(proposal: &Proposal) -> Result<Rule> {
    Ok(format::parse(&proposal.name, &proposal.body)?)
}

/// `rule` is the proposal's own, or what the user made of it. Returns the line that announces it.
pub fn accept(history: &History, project: &Project, proposal: &Proposal, rule: Rule) -> Result<String> {
    ensure!(proposal.ruling == Ruling::Pending, "proposal {} has already been {}", proposal.id, proposal.ruling);
    ensure_own(project, proposal)?;
    if let Some(skill) = rule.spec.source.as_ref().and_then(|source| source.skill.as_ref()) {
        crate::skills::add_lesson(history, skill, &rule.text)?;
        history.rule_on(proposal.id, Ruling::Accepted)?;
        return Ok(format!("Added to the skill {skill}: \"{}\"", rule.text));
    }
    let failures = failures(&rule);
    ensure!(failures.is_empty(), "the rule does not pass its proof: {}", failures.join("; "));
    if proposal.key.starts_with(CHANGE) {
        let source = apply_change(project, proposal, &rule)?;
        history.rule_on(proposal.id, Ruling::Accepted)?;
        history.mark_reviewed(&source.file)?;
        let (id, text) = (&source.rule.id, one_line(&source.rule.text, 200));
        return Ok(format!(
            "Rule {id} is changed ({}): \"{text}\" Undo: twiceshy rule revert {id}",
            source.rule.action
        ));
    }
    let reason = ChangeReason::ProposalAccepted { number: proposal.id, origin: proposal.origin.clone() };
    let terms = Terms::new(proposal.scope, Authority::User);
    let kept = Transaction::run(project, reason, Mode::Apply, |change| change.keep(rule, &terms))?;
    ensure!(kept.fate != Fate::Overruled, kept.announcement());
    history.rule_on(proposal.id, Ruling::Accepted)?;
    history.mark_reviewed(&kept.source.file)?;
    if let Some(correction) = proposal.correction.map(|id| history.correction(id)).transpose()? {
        history.save_correction(&Correction {
            rule: Some(kept.source.rule.id.clone()),
            state: State::Corrected,
            ..correction
        })?;
    }
    Ok(kept.announcement())
}

pub fn reject(history: &History, proposal: &Proposal) -> Result<()> {
    ensure!(proposal.ruling == Ruling::Pending, "proposal {} has already been {}", proposal.id, proposal.ruling);
    history.rule_on(proposal.id, Ruling::Rejected)
}

pub(crate) fn from_fixes(history: &History, project: &Project) -> Result<Vec<Idea>> {
    let idea = |(Fix { failed, worked, error }, conversations): (Fix, u32)| {
        let mut rule = advice(&format!("Use `{worked}`, not `{failed}`, which fails here."));
        let wrapper = worked.strip_suffix(&format!(" {failed}")).unwrap_or(&worked);
        let checked = |except: &[&str]| {
            let matcher = CommandMatcher { except: except.iter().copied().collect(), ..failed.as_str().into() };
            let mut spec =
                Spec { matchers: vec![Matcher::Command(matcher)], instead: Some(worked.clone()), ..Spec::default() };
            (spec.examples.stop, spec.examples.pass) = (vec![failed.as_str().into()], vec![worked.as_str().into()]);
            let checked = Rule { id: slug(&format!("no {failed}")), spec, ..rule.clone() };
            Some(action::settle(checked, Grounds::Inferred(None)))
                .filter(|rule| twiceshy_judge::validate(&rule.spec).is_ok() && failures(rule).is_empty())
        };
        rule = checked(&[]).or_else(|| checked(&[wrapper])).unwrap_or(rule);
        Idea::inferred(
            rule,
            format!("In {conversations} conversations `{failed}` failed ({error}), and `{worked}` then worked."),
        )
    };
    Ok(history.repeated_fixes(&project.id)?.into_iter().map(idea).collect())
}
