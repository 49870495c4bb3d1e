//! What the hook would do with a call, a reply or a prompt, and why.

use twiceshy_core::attention::Attention;
use twiceshy_core::effect::Effects;
use twiceshy_core::event::{Agent, Call};
use twiceshy_core::record::Response;
use twiceshy_core::rule::Action;
use twiceshy_core::verdict::{Decision, ScopedRule, Verdict};
use twiceshy_judge::pacing::Listener;
use twiceshy_judge::policy::{self, Circumstances};
use twiceshy_judge::{Index, Subject, compile, effects, judge};
use twiceshy_memory::catalogue::{Catalogue, Item};
use twiceshy_memory::rank::{Fit, MAX_ITEMS, rank};
use twiceshy_rules::Rulebook;
use twiceshy_rules::book::{Listed, Winner};
use twiceshy_rules::cache::{Check, Compiled};
use twiceshy_store::{Disk, allowance, repeats};

use crate::snapshot::ProjectRules;
use crate::{App, Result};

#[derive(Clone, Copy)]
pub enum Act<'a> {
    Call(&'a Call),
    /// The end of a turn, with the agent's final message.
    Reply(&'a str),
}

pub struct Explanation {
    pub verdict: Verdict,
    pub decision: Decision,
    /// The ids of the advice that the agent would get at once. The other advice among the hits would wait.
    pub said_now: Vec<String>,
    /// Rules that match and do not hold.
    pub set_aside: Vec<(ScopedRule, SetAside)>,
    /// What a call would do. `None` for a reply, and for a call past a limit.
    pub effects: Option<Effects>,
}

pub enum SetAside {
    SwitchedOff,
    Replaced(Winner),
    OnlyFor(Vec<Agent>),
}

impl std::fmt::Display for SetAside {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::SwitchedOff => f.write_str("it is switched off"),
            Self::Replaced(winner) => write!(f, "{winner} wins over it"),
            Self::OnlyFor(agents) => {
                write!(f, "it is only for {}", agents.iter().map(|agent| agent.as_str()).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

/// A rule or a fact, and how well it fits a prompt.
pub struct Recalled {
    pub item: Item,
    pub fit: Fit,
    pub is_shown: bool,
}

/// An index of the rules that do not hold, or not for every agent. The id of each is its place in the book.
pub struct SetAsideIndex(Vec<u8>);

impl SetAsideIndex {
    pub(crate) fn of(book: &Rulebook) -> Self {
        let is_set_aside = |listed: &Listed| Agent::ALL.iter().any(|&agent| why_set_aside(listed, agent).is_some());
        let for_all_agents = |(place, listed): (usize, &Listed)| {
            let mut source = listed.source.clone();
            (source.rule.spec.agents, source.rule.yields_in) = Default::default();
            source.rule.id = place.to_string();
            source
        };
        let set_aside = book.rules.iter().enumerate().filter(|(_, listed)| is_set_aside(listed));
        Self(compile(&set_aside.map(for_all_agents).collect::<Vec<_>>(), &[]))
    }

    /// The places in the book of those that match.
    fn matching(&self, subject: Subject, disk: &Disk) -> Result<Vec<usize>> {
        let hits = judge(&Index::open(&self.0)?, subject, disk)?.hits;
        let mut places: Vec<usize> = hits.iter().filter_map(|hit| hit.rule().id.parse().ok()).collect();
        places.sort_unstable();
        Ok(places)
    }
}

impl App {
    /// What would happen if `agent` did this first thing in a new conversation. `book` is the project's rulebook.
    pub fn explain(&self, act: Act, agent: Agent, book: &Rulebook) -> Result<Explanation> {
        // The index is checked as the hook checks it, so that both see the same rules.
        self.explain_with(Compiled::open(&self.project, Check::Folders), act, agent, book, &SetAsideIndex::of(book))
    }

    /// The same, in a time that does not grow with the rules. Whoever keeps `rules` current looks at the rule files.
    pub fn explain_at_once(&self, act: Act, agent: Agent, rules: &ProjectRules) -> Result<Explanation> {
        let compiled = Compiled::open(&self.project, Check::Folders).taken_as_current();
        self.explain_with(compiled, act, agent, &rules.book, &rules.set_aside)
    }

    fn explain_with(
        &self,
        mut compiled: Compiled,
        act: Act,
        agent: Agent,
        book: &Rulebook,
        set_aside: &SetAsideIndex,
    ) -> Result<Explanation> {
        let disk = Disk::new(&self.project, Some(agent), None);
        let subject = || match act {
            Act::Call(call) => Subject::Call { call, cwd: &self.cwd },
            Act::Reply(reply) => Subject::Finish { reply },
        };
        let verdict = compiled.judge_everywhere(subject, &disk)?;
        let abilities = twiceshy_agents::adapter(agent).abilities();
        let circumstances = Circumstances {
            client_asks: abilities.asks,
            client_reopens_turns: abilities.reopens_turns,
            records: &[],
            has_pass: &|hit| allowance::find(&self.project, &hit.rule().id, None).is_some(),
            is_requested: &|_| false,
        };
        let (mut ruling, effects) = match act {
            Act::Call(call) => (policy::on_call(&verdict, call, &circumstances), effects(call, &self.cwd, &disk).ok()),
            Act::Reply(_) => (policy::on_finish(&verdict, false, &circumstances), None),
        };
        let (attention, hears_within_a_turn) = (&mut Attention::default(), abilities.hears_within_a_turn());
        let repeats = repeats::load(&self.project);
        let times_said = |rule: &str| repeats.get(rule).copied().unwrap_or(1);
        let budget = self.config()?.advice;
        Listener { attention, budget, hears_within_a_turn, times_said: &times_said }.pace(&mut ruling);
        let is_said = |response| matches!(response, Response::Advised | Response::Paused | Response::Reviewed);
        let said = ruling.responses.iter().filter(|(_, response)| is_said(*response));
        let (decision, said_now) = (ruling.decision, said.map(|(hit, _)| hit.rule().id.clone()).collect());
        let matching = set_aside.matching(subject(), &disk)?.into_iter().map(|place| &book.rules[place]);
        let set_aside = matching.filter_map(|own| Some((own.source.clone(), why_set_aside(own, agent)?))).collect();
        Ok(Explanation { verdict, decision, said_now, set_aside, effects })
    }

    /// The advice in force that an agent can be told.
    pub fn advice(&self) -> Result<Vec<ScopedRule>> {
        let mut compiled = Compiled::open(&self.project, Check::EveryFile);
        compiled.notes.problems.iter().for_each(|problem| self.warn(problem));
        let mut rules = compiled.rules()?;
        rules.retain(|source| source.rule.is_advice() && source.rule.action != Action::Passive);
        Ok(rules)
    }

    /// Brings the index up to date with files that were written in place, as the hook does at each prompt.
    pub fn refresh_index(&self) {
        Compiled::open(&self.project, Check::EveryFile);
    }

    /// Every rule and fact that a prompt could bring up, the best fit first.
    pub fn explain_prompt(&self, prompt: &str) -> Result<Vec<Recalled>> {
        let (project, model) = (&self.project, self.model()?);
        let mut compiled = Compiled::open(project, Check::EveryFile);
        let catalogue = match Catalogue::open(project, &compiled, model.as_ref()) {
            Some(catalogue) if !catalogue.lacks_vectors() => catalogue,
            _ => Catalogue::build(project, &mut compiled, model.as_ref(), usize::MAX)?,
        };
        let recalled = |(place, fit): (usize, Fit)| {
            Ok(Recalled { item: catalogue.item(fit.number)?, fit, is_shown: place < MAX_ITEMS && fit.score >= 1.0 })
        };
        rank(&catalogue, prompt, model.as_ref())?.into_iter().enumerate().map(recalled).collect()
    }
}

fn why_set_aside(listed: &Listed, agent: Agent) -> Option<SetAside> {
    let (rule, agents) = (&listed.source.rule, &listed.source.rule.spec.agents);
    if !rule.is_enabled() {
        Some(SetAside::SwitchedOff)
    } else if let Some(winner) = &listed.replaced_by {
        Some(SetAside::Replaced(winner.clone()))
    } else if rule.yields_in.contains(&agent) {
        listed.yields_to.as_ref().map(|winner| SetAside::Replaced(winner.clone()))
    } else if !agents.is_empty() && !agents.contains(&agent) {
        Some(SetAside::OnlyFor(agents.to_vec()))
    } else {
        None
    }
}
