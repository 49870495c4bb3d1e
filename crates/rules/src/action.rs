//! The one place that chooses how firm a new rule is. A model never does.

use twiceshy_core::rule::{Action, Probation, Rule};
use twiceshy_language::grammar::{Duration, Order};

/// Where a check came from, and how well it is backed.
pub enum Grounds<'a> {
    /// The grammar read it in a sentence that was given as a rule.
    Taught(&'a Order),
    /// The grammar read it in a conversation. `after_mistake` if it stops what the agent had just done.
    Said { order: &'a Order, after_mistake: bool },
    /// The grammar read it in an instruction file. `is_leaning` under a heading such as "Preferences".
    Adopted { order: &'a Order, is_leaning: bool },
    /// A person wrote the check, perhaps with an action.
    Written(Option<Action>),
    /// A model drafted it. This much of it is what the user saw and firmly forbade.
    Drafted(Seen),
    /// A model drafted it from a line that says to ask the user first. They then decide each case themselves.
    DraftedToAsk,
    /// twiceshy came to it by itself, or took it from a tool whose checks were never proved.
    Inferred(Option<Action>),
    /// It is meant for this conversation only.
    Passing,
}

pub enum Seen {
    Nothing,
    Part(Probation),
    All,
}

/// The rule with its action. Advice only ever suggests.
pub fn settle(mut rule: Rule, grounds: Grounds) -> Rule {
    let (action, probation) = match grounds {
        _ if rule.is_advice() => return rule,
        Grounds::Taught(order) => (stated(order), None),
        Grounds::Said { order, after_mistake } => {
            let is_firm = order.duration == Duration::Lasting || after_mistake && order.has_alternative;
            (if is_firm { stated(order) } else { Action::Warn }, None)
        }
        Grounds::Adopted { order, is_leaning } if is_leaning || order.is_leaning => (Action::Suggest, None),
        Grounds::Adopted { order, .. } => (stated(order), None),
        Grounds::Written(action) => (action.unwrap_or(Action::Block), None),
        Grounds::Drafted(Seen::All) => (Action::Block, None),
        Grounds::Drafted(Seen::Part(seen)) => (Action::Warn, Some(seen)),
        Grounds::Drafted(Seen::Nothing) => (Action::Warn, Some(Probation::default())),
        Grounds::DraftedToAsk => (Action::Ask, None),
        Grounds::Inferred(action) => (action.unwrap_or(Action::Warn).min(Action::Warn), None),
        Grounds::Passing => (Action::Warn, None),
    };
    (rule.action, rule.spec.action, rule.spec.probation) = (action, Some(action), probation);
    rule
}

/// The action that the words of an order ask for.
fn stated(order: &Order) -> Action {
    if order.is_leaning {
        Action::Warn
    } else if order.asks_first {
        Action::Ask
    } else {
        Action::Block
    }
}

/// The action of a rule whose lesson has come up again as `new`. Having to say it twice makes a warning a block.
pub(crate) fn when_known(old: &Rule, new: &Rule, is_said_by_user: bool) -> Action {
    let is_repeated = is_said_by_user && old.is_enabled() && old.action == Action::Warn && new.action.stops();
    if is_repeated { Action::Block } else { old.action.max(new.action) }
}
