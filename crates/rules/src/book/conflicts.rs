//! Which of two rules holds. The narrower wins: private, team, an organisation's pack, global; and within each, a rule for
//! some agents over one for all. Two rules conflict if they share an id, one `supersedes` the other, or they contradict.

use std::collections::HashMap;

use twiceshy_core::event::Agent;
use twiceshy_core::rule::{Action, Scope};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_judge::examples::{advised_name, banned_names, contradicts};

use super::{Listed, Problem, Rulebook};

fn narrowness(source: &ScopedRule) -> (Scope, bool, bool) {
    let is_packed = source.scope == Scope::Team
        && source.file.parent().and_then(|pack| pack.parent()).is_some_and(|packs| packs.ends_with("packs"));
    (source.scope, !is_packed, !source.rule.spec.agents.is_empty())
}

pub(super) fn settle(book: &mut Rulebook) {
    // Two teammates, or two packs, came up with one id. The second goes by a longer name, and holds too unless its check is the same.
    let mut taken = HashMap::new();
    for Listed { source, replaced_by, .. } in &mut book.rules {
        let ((scope, is_own, _), rule) = (narrowness(source), &source.rule);
        let check = || {
            (
                rule.action,
                rule.spec.matchers.clone(),
                rule.spec.paths.clone(),
                rule.spec.agents.clone(),
                rule.spec.branches.clone(),
            )
        };
        if let Some(first) = taken.insert((scope, is_own, rule.id.clone()), check()) {
            *replaced_by = (first == check() && !rule.is_advice()).then(|| format!("its twin {}", rule.id));
            let (stem, pack) = (source.file.file_stem(), source.file.parent().and_then(|pack| pack.file_name()));
            source.rule.id = if is_own {
                stem.unwrap_or_default().display().to_string()
            } else {
                format!("{}@{}", source.rule.id, pack.unwrap_or_default().display())
            };
        }
    }
    let mut by_name = HashMap::<(&str, String), Vec<usize>>::new();
    for (at, rule) in book.rules.iter().map(|listed| &listed.source.rule).enumerate() {
        let names =
            banned_names(rule).map(|name| ("bans", name)).chain(advised_name(rule).map(|name| ("advises", name)));
        names
            .chain([("is", rule.id.as_str())])
            .for_each(|(how, name)| by_name.entry((how, name.to_owned())).or_default().push(at));
    }
    let mut order: Vec<usize> = (0..book.rules.len()).collect();
    order.sort_by_cached_key(|&at| std::cmp::Reverse(narrowness(&book.rules[at].source)));
    for winner in order {
        let source = &book.rules[winner].source;
        if book.rules[winner].replaced_by.is_some() {
            continue;
        }
        let those = |how, name: &str| by_name.get(&(how, name.to_owned())).into_iter().flatten().copied();
        let (rule, (scope, is_own, _)) = (&source.rule, narrowness(source));
        // A pack only adds rules.
        let named = rule
            .spec
            .supersedes
            .iter()
            .filter(|_| rule.is_enabled())
            .chain([&rule.id])
            .filter(|_| is_own)
            .flat_map(|id| those("is", id));
        let opposed = banned_names(rule)
            .flat_map(|name| those("advises", name))
            .chain(advised_name(rule).into_iter().flat_map(|name| those("bans", name)));
        let is_opposed = |&other: &usize| {
            let other = &book.rules[other].source;
            rule.is_enabled()
                && other.rule.is_enabled()
                && narrowness(other) < narrowness(source)
                && contradicts(rule, &other.rule)
        };
        let hidden = those("is", &rule.id).filter(|&other| !is_own && book.rules[other].source.scope < scope);
        let mut losers: Vec<(usize, bool)> =
            opposed.filter(is_opposed).map(|at| (at, true)).chain(named.chain(hidden).map(|at| (at, false))).collect();
        losers.retain(|&(loser, _)| loser != winner && book.rules[loser].source.scope <= scope);
        losers.sort_by_key(|&(loser, is_opposed)| (loser, !is_opposed));
        losers.dedup_by_key(|loser| loser.0);
        losers.into_iter().for_each(|(loser, is_opposed)| overrule(book, winner, loser, is_opposed));
    }
}

fn overrule(book: &mut Rulebook, winner: usize, loser: usize, is_opposed: bool) {
    let ScopedRule { scope, file, rule } = book.rules[winner].source.clone();
    let other = &mut book.rules[loser];
    let (id, agents) = (other.source.rule.id.clone(), &other.source.rule.spec.agents);
    let own: Vec<Agent> = if agents.is_empty() { Agent::ALL.to_vec() } else { agents.to_vec() };
    let shared: Vec<Agent> =
        own.iter().copied().filter(|agent| rule.spec.agents.is_empty() || rule.spec.agents.contains(agent)).collect();
    let name = Some(format!("the {scope} rule {}", rule.id));
    if shared.is_empty() {
        return;
    }
    if (scope, other.source.scope, other.source.rule.action) == (Scope::Private, Scope::Team, Action::Block)
        && other.source.rule.is_enabled()
    {
        if id == rule.id || is_opposed {
            book.rules[winner].replaced_by = Some(format!("the team's {id}"));
        }
        book.problems.push(Problem {
            file,
            line: 1,
            message: format!("a private rule cannot switch off the team's block `{id}`, which still holds"),
        });
    } else if shared == own {
        other.replaced_by = other.replaced_by.take().or(name);
    } else {
        other.source.rule.yields_in.extend(shared);
        other.yields_to = name;
    }
}
