//! What the hook would do with something, and which rules match it and do not hold.

use anyhow::Result;
use twiceshy_core::event::Agent;
use twiceshy_core::rule::Action;
use twiceshy_core::verdict::{ScopedRule, Verdict};
use twiceshy_judge::examples::Trial;
use twiceshy_judge::{Subject, judge};
use twiceshy_store::rules::Listed;
use twiceshy_store::rules::cache::Compiled;
use twiceshy_store::{Disk, Project};

pub struct Explanation<'r> {
    pub verdict: Verdict,
    pub fate: Fate,
    /// Each with the reason.
    pub set_aside: Vec<(&'r ScopedRule, String)>,
}

#[derive(Clone, Copy)]
pub enum Fate {
    Blocked,
    Warned,
    Asked,
    Advised,
    Counted,
    Passes,
}

impl Fate {
    /// The hook's decision, and what it means.
    pub fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Blocked => ("deny", "the call would not run, unless you first type `allow ID`."),
            Self::Warned => ("deny", "once; sent again, it would not be warned about."),
            Self::Asked => ("ask", "the user would have to confirm."),
            Self::Advised => ("pass", "with advice for the agent."),
            Self::Counted => ("pass", "it would only be counted."),
            Self::Passes => ("pass", "no rule matches."),
        }
    }
}

pub fn explain<'r, 's>(
    project: &Project,
    compiled: &mut Compiled,
    rules: &'r [Listed],
    agent: Agent,
    subject: impl Fn() -> Subject<'s>,
) -> Result<Explanation<'r>> {
    let disk = Disk::new(project, Some(agent), None);
    let verdict = compiled.read(|index| judge(index, subject(), &disk))?;
    let has = |action| verdict.hits.iter().any(|hit| hit.action() == action);
    let fate = match () {
        () if has(Action::Block) => Fate::Blocked,
        () if has(Action::Warn) => Fate::Warned,
        () if has(Action::Ask) || verdict.loosens.is_some() => Fate::Asked,
        () if has(Action::Suggest) => Fate::Advised,
        () if has(Action::Passive) => Fate::Counted,
        () => Fate::Passes,
    };
    let with_reason = |listed: &'r Listed| {
        let (why, mut rule) = (why_not(listed, agent)?, listed.source.rule.clone());
        (rule.spec.agents, rule.yields_in) = Default::default();
        Trial::new(&rule).on(subject(), &disk).map(|_| (&listed.source, why))
    };
    Ok(Explanation { set_aside: rules.iter().filter_map(with_reason).collect(), verdict, fate })
}

fn why_not(listed: &Listed, agent: Agent) -> Option<String> {
    let (rule, agents) = (&listed.source.rule, &listed.source.rule.spec.agents);
    match listed.replaced_by.as_ref().or(listed.yields_to.as_ref().filter(|_| rule.yields_in.contains(&agent))) {
        _ if !rule.is_enabled() => Some("it is switched off".to_owned()),
        Some(winner) => Some(format!("{winner} wins over it")),
        None => rule.only_for().filter(|_| !agents.contains(&agent)).map(|own| format!("it is {own}")),
    }
}
