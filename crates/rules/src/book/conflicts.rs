//! Settles which of two conflicting rules holds.
//!
//! Two rules conflict if they share an id, if one `supersedes` the other, or if they contradict each other. The
//! narrower rule wins. From narrow to broad, the order is: private, team, an organisation's pack, global. Within each
//! of those, a rule for some agents is narrower than a rule for all.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use twiceshy_core::event::Agent;
use twiceshy_core::rule::{Action, Rule, Scope};
use twiceshy_core::verdict::{RuleKey, ScopedRule};
use twiceshy_judge::examples::{advised_name, banned_names, contradicts, makes_a_demand};

use super::{Listed, Problem, Rulebook, Winner};

/// Orders rules from the broadest to the narrowest.
fn narrowness(source: &ScopedRule) -> (Scope, bool, bool) {
    (source.scope, !source.is_in_a_pack(), !source.rule.spec.agents.is_empty())
}

pub(super) fn settle(book: &mut Rulebook) {
    rename_namesakes(book);
    let names = Names::of(book);
    let mut narrowest_first: Vec<usize> = (0..book.rules.len()).collect();
    narrowest_first.sort_by_cached_key(|&at| Reverse(narrowness(&book.rules[at].source)));
    for winner in narrowest_first {
        if book.rules[winner].replaced_by.is_none() {
            for (loser, conflict) in losers_to(winner, book, &names) {
                overrule(book, winner, loser, conflict);
            }
        }
    }
}

/// Two teammates, or two packs, may have come up with one id. The second rule then goes by a longer name. It holds
/// too, unless its check is the same.
fn rename_namesakes(book: &mut Rulebook) {
    let mut checks_by_name = HashMap::new();
    for Listed { source, replaced_by, .. } in &mut book.rules {
        let Rule { id, action, spec, .. } = &source.rule;
        let check = || (*action, spec.matchers.clone(), spec.paths.clone(), spec.agents.clone(), spec.branches.clone());
        let Some(first) = checks_by_name.insert((source.scope, source.is_in_a_pack(), id.clone()), check()) else {
            continue;
        };
        if first == check() && !source.rule.is_advice() {
            *replaced_by = Some(Winner(RuleKey { scope: source.scope, id: id.clone() }));
        }
        source.rule.id = if source.is_in_a_pack() {
            let pack = source.file.parent().and_then(|pack| pack.file_name()).unwrap_or_default();
            format!("{id}@{}", pack.display())
        } else {
            source.file.file_stem().unwrap_or_default().display().to_string()
        };
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Id,
    /// A program or a package that the rule is against.
    Banned,
    /// The one that it says to use.
    Advised,
    /// It says how some text has to be. All such rules go by the empty name.
    Demanding,
}

/// The rules' places in the book by the names in them, so that not every pair of rules has to be compared.
struct Names(HashMap<(Role, String), Vec<usize>>);

impl Names {
    fn of(book: &Rulebook) -> Self {
        let mut places = HashMap::<_, Vec<usize>>::new();
        for (at, rule) in book.rules.iter().map(|listed| &listed.source.rule).enumerate() {
            let mut add = |role, name: &str| places.entry((role, name.to_owned())).or_default().push(at);
            add(Role::Id, &rule.id);
            banned_names(rule).for_each(|name| add(Role::Banned, name));
            advised_name(rule).into_iter().for_each(|name| add(Role::Advised, name));
            if makes_a_demand(rule) {
                add(Role::Demanding, "");
            }
        }
        Self(places)
    }

    fn rules_with(&self, role: Role, name: &str) -> impl Iterator<Item = usize> + use<'_> {
        self.0.get(&(role, name.to_owned())).into_iter().flatten().copied()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Conflict {
    /// The winner has the other's id, or supersedes it.
    Named,
    Contradiction,
}

/// The places of the rules that the rule at `winner` takes the place of.
fn losers_to(winner: usize, book: &Rulebook, names: &Names) -> BTreeMap<usize, Conflict> {
    let (source, at) = (&book.rules[winner].source, |place: usize| &book.rules[place].source);
    let rule = &source.rule;
    let mut named: Vec<usize> = names.rules_with(Role::Id, &rule.id).collect();
    if source.is_in_a_pack() {
        // A pack only adds rules. It hides nothing but a global rule with the same id.
        named.retain(|&other| at(other).scope < source.scope);
    } else if rule.is_enabled() {
        named.extend(rule.spec.supersedes.iter().flat_map(|id| names.rules_with(Role::Id, id)));
    }
    let mut losers: BTreeMap<usize, Conflict> = named.into_iter().map(|other| (other, Conflict::Named)).collect();
    if rule.is_enabled() {
        let advising_its_ban = banned_names(rule).flat_map(|name| names.rules_with(Role::Advised, name));
        let banning_its_advice = advised_name(rule).into_iter().flat_map(|name| names.rules_with(Role::Banned, name));
        let demanding_too = makes_a_demand(rule).then(|| names.rules_with(Role::Demanding, "")).into_iter().flatten();
        for place in advising_its_ban.chain(banning_its_advice).chain(demanding_too) {
            let other = at(place);
            if other.rule.is_enabled() && narrowness(other) < narrowness(source) && contradicts(rule, &other.rule) {
                losers.insert(place, Conflict::Contradiction);
            }
        }
    }
    losers.retain(|&loser, _| loser != winner && at(loser).scope <= source.scope);
    losers
}

fn overrule(book: &mut Rulebook, winner: usize, loser: usize, conflict: Conflict) {
    let ScopedRule { scope, file, rule } = book.rules[winner].source.clone();
    let other = &mut book.rules[loser];
    let (winners_agents, losers_agents) = (agents_of(&rule), agents_of(&other.source.rule));
    let shared: Vec<Agent> = losers_agents.iter().copied().filter(|agent| winners_agents.contains(agent)).collect();
    if shared.is_empty() {
        return;
    }
    let is_teams_block = other.source.scope == Scope::Team && other.source.rule.action == Action::Block;
    let winners_name = Winner(RuleKey { scope, id: rule.id.clone() });
    if scope == Scope::Private && is_teams_block && other.source.rule.is_enabled() {
        let id = other.source.rule.id.clone();
        if id == rule.id || conflict == Conflict::Contradiction {
            book.rules[winner].replaced_by = Some(Winner(RuleKey { scope: Scope::Team, id: id.clone() }));
        }
        let message = format!("a private rule cannot switch off the team's block `{id}`, which still holds");
        book.problems.push(Problem { file, line: 1, message });
    } else if shared == losers_agents {
        other.replaced_by.get_or_insert(winners_name);
    } else {
        other.source.rule.yields_in.extend(shared);
        other.yields_to = Some(winners_name);
    }
}

/// The agents in which a rule holds.
fn agents_of(rule: &Rule) -> Vec<Agent> {
    if rule.spec.agents.is_empty() { Agent::ALL.to_vec() } else { rule.spec.agents.to_vec() }
}
