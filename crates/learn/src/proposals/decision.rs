//! Carries out the user's yes or no to a proposal.

use anyhow::{Result, bail, ensure};
use twiceshy_core::change::ChangeReason;
use twiceshy_core::correction::Ruling;
use twiceshy_core::rule::{Rule, Scope, Spec};
use twiceshy_core::text::one_line;
use twiceshy_core::{Error, Mode};
use twiceshy_judge::examples::failures;
use twiceshy_rules::keep::{Authority, Fate, Terms};
use twiceshy_rules::{Transaction, format};
use twiceshy_store::Project;
use twiceshy_store::history::{History, Proposal};

use super::idea::{ProposalKind, check_digest};
use super::origin::ProposalOrigin;
use crate::review::Rejection;
use crate::{repeated, skills};

pub fn rule_of(proposal: &Proposal) -> Result<Rule> {
    Ok(format::parse(&proposal.name, &proposal.body)?)
}

/// Accepts or rejects a proposal as it stands. Returns the line that announces the decision.
pub fn decide(history: &History, project: &Project, proposal: &Proposal, agrees: bool) -> Result<String> {
    if agrees {
        return accept(history, project, proposal, rule_of(proposal)?);
    }
    ensure_in_project(project, proposal)?;
    Ok(reject(history, proposal, Mode::Apply)?.to_string())
}

/// `rule` is the proposed rule, or the user's edit of it. Returns the line that announces it.
pub fn accept(history: &History, project: &Project, proposal: &Proposal, rule: Rule) -> Result<String> {
    ensure_open(proposal, true)?;
    ensure_in_project(project, proposal)?;
    if let Some(skill) = rule.spec.source.as_ref().and_then(|source| source.skill.as_ref()) {
        skills::add_lesson(history, skill, &rule.text)?;
        history.rule_on(proposal.id, Ruling::Accepted)?;
        return Ok(format!("Added to the skill {skill}: \"{}\"", rule.text));
    }
    let failures = failures(&rule);
    ensure!(failures.is_empty(), Error::invalid(format!("the rule does not pass its proof: {}", failures.join("; "))));
    match ProposalKind::of(proposal) {
        ProposalKind::NewRule => add_rule(history, project, proposal, rule),
        ProposalKind::Change { old_check } => change_rule(history, project, proposal, old_check, &rule),
    }
}

pub fn reject(history: &History, proposal: &Proposal, mode: Mode) -> Result<Rejection> {
    ensure_open(proposal, false)?;
    if mode == Mode::Apply {
        history.rule_on(proposal.id, Ruling::Rejected)?;
    }
    Ok(Rejection::Proposal(proposal.id))
}

fn add_rule(history: &History, project: &Project, proposal: &Proposal, rule: Rule) -> Result<String> {
    let reason = ChangeReason::ProposalAccepted { number: proposal.id, origin: proposal.origin.clone() };
    let terms = Terms::new(proposal.scope, Authority::User);
    let kept = Transaction::run(project, reason, Mode::Apply, |change| change.keep(rule, &terms))?;
    ensure!(kept.fate != Fate::Overruled, Error::refused(kept.announcement()));
    history.rule_on(proposal.id, Ruling::Accepted)?;
    history.mark_reviewed(&kept.source.file)?;
    if let Some(id) = proposal.correction {
        history.tie_to_rule(id, &kept.source.rule.id)?;
    }
    Ok([vec![kept.announcement()], repeated::follow_up(history, project)?].concat().join("\n"))
}

fn change_rule(
    history: &History,
    project: &Project,
    proposal: &Proposal,
    old_check: &str,
    changed: &Rule,
) -> Result<String> {
    let reason = ChangeReason::ProposalApplied { number: proposal.id, origin: proposal.origin.clone() };
    let mut transaction = Transaction::begin(project, reason, Mode::Apply)?;
    let book = transaction.book();
    let source = &book.find(&format!("{}:{}", proposal.scope, proposal.name))?.source;
    if check_digest(&source.rule) != old_check || source.scope == Scope::Team {
        let Proposal { name, id, .. } = proposal;
        let error =
            Error::conflict(format!("rule {name} has changed since proposal {id} was made, so it was left alone"));
        bail!(error.hint(format!("To drop it: twiceshy review --reject {id}")));
    }
    let reworded = transaction.reword(source, Some(&changed.text), |spec| {
        // Saying yes to an exception does not make a rule firmer.
        let (action, probation) = if ProposalOrigin::Narrow.is_origin_of(proposal) {
            (spec.action, spec.probation.take())
        } else {
            (changed.spec.action, None)
        };
        let Spec { supersedes, enabled, source, .. } = std::mem::take(spec);
        *spec = Spec { action, probation, supersedes, enabled, source, ..changed.spec.clone() };
    })?;
    transaction.finish()?;
    history.rule_on(proposal.id, Ruling::Accepted)?;
    history.mark_reviewed(&reworded.file)?;
    let Rule { id, action, text, .. } = &reworded.rule;
    let name = book.name_of(&reworded.key());
    Ok(format!("Rule {id} is changed ({action}): \"{}\" Undo: twiceshy rule revert {name}", one_line(text, 200)))
}

/// Whether the user can still say this. They may change their mind about a proposal that they rejected.
pub fn ensure_open(proposal: &Proposal, agrees: bool) -> Result<()> {
    let Proposal { id, ruling, .. } = proposal;
    ensure!(
        !proposal.is_withdrawn(),
        Error::conflict(format!("proposal {id} was withdrawn, since another rule took its place"))
    );
    let is_open = *ruling == Ruling::Pending || *ruling == Ruling::Rejected && agrees;
    ensure!(is_open, Error::conflict(format!("proposal {id} has already been {ruling}")));
    Ok(())
}

pub fn ensure_in_project(project: &Project, proposal: &Proposal) -> Result<()> {
    let is_in_project = proposal.scope == Scope::Global || proposal.project == project.id;
    ensure!(is_in_project, Error::refused(format!("proposal {} belongs to another project", proposal.id)));
    Ok(())
}
