//! Decides whether a draft may replace the rules that it names under `supersedes`. Only the user may loosen a rule.

use twiceshy_core::rule::{Example, Rule};
use twiceshy_core::terms::likeness;
use twiceshy_core::text::one_line;
use twiceshy_judge::examples::{Trial, contradicts};
use twiceshy_rules::Rulebook;

use crate::said::Said;

/// Why the user has to agree before `rule` replaces others. `None` if their words already allow it.
pub(super) fn objection(said: &Said, rule: &Rule, book: &Rulebook) -> Option<String> {
    let message = said.message();
    for id in rule.spec.supersedes.iter() {
        let Some(listed) = book.get(id) else {
            return Some(format!("there is no rule `{}` to replace", one_line(id, 60)));
        };
        let old = &listed.source.rule;
        let speaks_of_it = message.mentions(id) || likeness(&old.text, &said.words) > 0.0;
        if !said.is_latest || !speaks_of_it {
            return Some("the user did not just speak against the rule that it would replace".into());
        }
        let languages = rule.spec.matchers.iter().filter_map(|matcher| matcher.text()?.written_in.as_ref());
        let names_replacement = rule.spec.instead.iter().chain(languages).any(|wanted| message.mentions(wanted));
        let is_reversed = names_replacement && contradicts(rule, old);
        let corrects_advice = old.is_advice() && said.is_a_correction();
        if !is_reversed && !corrects_advice && !is_as_strict(rule, old) {
            return Some(format!("it would loosen the rule {id}, which needs the user's yes"));
        }
    }
    None
}

/// Whether `new` stops every example that `old` has to stop, with an action that is no weaker.
fn is_as_strict(new: &Rule, old: &Rule) -> bool {
    let examples = &old.spec.examples.stop;
    !old.is_advice()
        && !examples.is_empty()
        && new.action >= old.action
        && examples.iter().all(|example| stops(new, example))
}

pub(super) fn stops(rule: &Rule, example: &Example) -> bool {
    Trial::new(rule).on_example(example).is_some()
}
