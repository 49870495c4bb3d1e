//! Rules that twiceshy suggests, and that only the user's word puts in force.

use anyhow::{Result, ensure};
use twiceshy_core::correction::{Correction, Ruling, State};
use twiceshy_core::rule::{Action, CommandMatcher, Matcher, Origin, Rule, Scope, Spec};
use twiceshy_core::text::digest;
use twiceshy_judge::examples::failures;
use twiceshy_store::Project;
use twiceshy_store::history::{Fix, History, NewProposal, Proposal};
use twiceshy_store::rules::{Rulebook, format};

use crate::keep::{Authority, Fate, Terms, is_twin, keep};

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
pub fn propose(
    history: &History,
    project: &Project,
    origin: &str,
    ideas: Vec<Idea>,
    dry_run: bool,
) -> Result<Vec<Idea>> {
    let book = std::cell::LazyCell::new(|| Rulebook::load(project));
    let mut new: Vec<Idea> = Vec::new();
    for idea in ideas {
        let (key, owner) = (idea.key(), if idea.scope == Scope::Global { "" } else { &project.id });
        let is_known = || {
            let mut others = book.rules.iter().filter(|listed| {
                listed.source.scope <= idea.scope && !idea.rule.spec.supersedes.contains(&listed.source.rule.id)
            });
            others.any(|listed| is_twin(&idea.rule, &listed.source.rule))
        };
        if history.was_proposed(owner, &key)? || new.iter().any(|other| other.key() == key) || is_known() {
            continue;
        }
        if !dry_run {
            let body = format::render(&idea.rule);
            history.propose(&NewProposal {
                project: owner,
                key: &key,
                origin,
                why: &idea.why,
                scope: idea.scope,
                name: &idea.rule.id,
                body: &body,
                correction: idea.correction,
            })?;
        }
        new.push(idea);
    }
    Ok(new)
}

pub fn rule_of(proposal: &Proposal) -> Result<Rule> {
    Ok(format::parse(&proposal.name, &proposal.body)?)
}

/// `rule` is the proposal's own, or what the user made of it. Returns the line that announces it.
pub fn accept(history: &History, project: &Project, proposal: &Proposal, rule: Rule) -> Result<String> {
    ensure!(proposal.ruling == Ruling::Pending, "proposal {} has already been {}", proposal.id, proposal.ruling);
    ensure!(
        proposal.scope == Scope::Global || proposal.project == project.id,
        "proposal {} belongs to another project",
        proposal.id
    );
    if let Some(skill) = rule.spec.source.as_ref().and_then(|source| source.skill.as_ref()) {
        crate::skills::add_lesson(history, skill, &rule.text)?;
        history.rule_on(proposal.id, Ruling::Accepted)?;
        return Ok(format!("Added to the skill {skill}: \"{}\"", rule.text));
    }
    let failures = failures(&rule);
    ensure!(failures.is_empty(), "the rule does not pass its proof: {}", failures.join("; "));
    let why = format!("accepted proposal {} ({})", proposal.id, proposal.origin);
    let kept =
        keep(project, rule, &Terms { scope: proposal.scope, authority: Authority::User, why: &why, dry_run: false })?;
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
        let mut rule = crate::advice(&format!("Use `{worked}`, not `{failed}`, which fails here."));
        let wrapper = worked.strip_suffix(&format!(" {failed}")).unwrap_or(&worked);
        let checked = |except: &[&str]| {
            let matcher = CommandMatcher { except: except.iter().copied().collect(), ..failed.as_str().into() };
            let mut spec = Spec {
                action: Some(Action::Warn),
                matchers: vec![Matcher::Command(matcher)],
                instead: Some(worked.clone()),
                ..Spec::default()
            };
            (spec.examples.stop, spec.examples.pass) = (vec![failed.as_str().into()], vec![worked.as_str().into()]);
            Some(Rule { id: crate::slug(&format!("no {failed}")), action: Action::Warn, spec, ..rule.clone() })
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
