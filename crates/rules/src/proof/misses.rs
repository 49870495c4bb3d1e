//! What the entries together fail to stop. Each finding is a sentence for the drafter.

use serde_json::json;
use twiceshy_core::rule::{Example, List, Matcher, Requirement, Spec};
use twiceshy_judge::examples::{Trial, runs_of};
use twiceshy_language::grammar::obligation_examples;

use super::case::Case;
use super::entry::{Entry, spelled_out, without_past};

/// `usable` are the entries that were not found wrong.
pub(super) fn find(case: &Case, usable: &[Entry], has_wrong_entries: bool) -> Vec<String> {
    let trial = Trial::of(&case.spec_with(usable));
    let mut misses = missed_examples(case, &trial);
    if case.targets().next().is_none() {
        misses.push("a check needs at least one example under `examples.stop`".into());
    }
    let mut missed = case.spec.examples.stop.iter().filter(|example| trial.on_example(example).is_none()).peekable();
    let is_explained = missed.peek().is_some() && missed.all(|example| cause(case, example).is_some());
    if !misses.is_empty() && !is_explained || usable.is_empty() {
        misses.extend(hint_for_requirements(case));
    }
    if !usable.is_empty() {
        misses.extend(missed_action(case, usable, &trial, has_wrong_entries));
    }
    misses
}

fn missed_examples(case: &Case, trial: &Trial) -> Vec<String> {
    let describe = |example: &Example| match case.whole.on_example(example) {
        Some(_) => format!("no other entry stops `{}`", spelled_out(example)),
        None => {
            let cause = cause(case, example).map(|cause| format!(": {cause}")).unwrap_or_default();
            format!("it misses `{}`, which it should stop{cause}", spelled_out(example))
        }
    };
    let missed = case.spec.examples.stop.iter().filter(|example| trial.on_example(example).is_none());
    let mut misses: Vec<String> = missed.map(describe).collect();
    // Drafters often take these lists for alternatives.
    let has_several = |matcher: &Matcher| matches!(matcher, Matcher::Command(own) if own.args.len() > 1 && !own.has_shape() || own.flags.len() > 1);
    if !misses.is_empty() && case.valid.iter().any(has_several) {
        misses.push("all of an entry's `args` and `flags` have to match, so give each alternative an entry".into());
    }
    misses
}

/// Why the example is missed, if that lies with the rule's `paths` or a requirement's `before`.
fn cause(case: &Case, example: &Example) -> Option<String> {
    let stops = |matchers: Vec<Matcher>, example: &Example| {
        Trial::of(&Spec { matchers, paths: List::default(), ..case.spec.clone() }).on_example(example).is_some()
    };
    if !case.spec.paths.is_empty() && stops(case.valid.clone(), example) {
        return Some(format!("that is outside the files that the rule holds for ({})", case.spec.paths.join(", ")));
    }
    let command = example.command.as_deref()?;
    let mut gates = Vec::new();
    for matcher in &case.valid {
        let Matcher::Require(need) = matcher else { return None };
        gates.extend(need.gated_commands());
    }
    let names: Vec<String> = gates.iter().map(|gate| format!("`{gate}`")).collect();
    let is_gated = stops(
        gates.into_iter().map(Matcher::Command).collect(),
        &Example { tool: example.tool.clone(), ..command.into() },
    );
    (!names.is_empty() && !is_gated)
        .then(|| format!("the call that has to wait is its last, and `before` takes only {}", names.join(", ")))
}

fn hint_for_requirements(case: &Case) -> Option<String> {
    let requirement = |matcher: &Matcher| match matcher {
        Matcher::Require(requirement) => Some(requirement.clone()),
        _ => None,
    };
    let requirements: Vec<Requirement> = case.valid.iter().filter_map(requirement).collect();
    if requirements.is_empty() {
        return None;
    }
    Some(format!(
        "an example for `require` is the call that has to wait, with the earlier steps under `after`. For this \
         check: \"examples\": {}",
        json!(obligation_examples(&requirements))
    ))
}

/// Says so if the entries let pass what the user was correcting.
fn missed_action(case: &Case, usable: &[Entry], trial: &Trial, has_wrong_entries: bool) -> Option<String> {
    let stops = |example: &Example| trial.on_example(example).is_some();
    if let Some(action) = spoken_against_instead(case, usable).filter(|action| !stops(action)) {
        return Some(format!("it lets `{}` pass, which the user spoke against", without_past(action).summary()));
    }
    if case.mistake.is_some_and(stops) {
        return None;
    }
    let action = match case.mistake {
        Some(mistake) if has_wrong_entries => mistake,
        _ => corrected_action(case, usable)?,
    };
    Some(format!(
        "it does not stop the action that drew the correction, such as `{}`, and the user did not name what it stops",
        without_past(action).summary()
    ))
}

/// The latest call, if the user speaks against its program and says nothing against what the entries ban.
/// The drafter has then most likely got the lesson the wrong way round.
fn spoken_against_instead<'a>(case: &Case<'a>, entries: &[Entry]) -> Option<&'a Example> {
    let words = case.evidence.words;
    let bans_only_programs =
        entries.iter().all(|entry| matches!(entry.matcher, Matcher::Command(_)) && !entry.is_a_convention());
    if !bans_only_programs || entries.iter().flat_map(Entry::head_words).any(|word| words.speaks_against(&word)) {
        return None;
    }
    case.evidence.before.first().filter(|action| runs_of(action).iter().any(|run| words.forbids(&run.program)))
}

/// The action that the user's message is about, unless the message itself names what the entries ban.
fn corrected_action<'a>(case: &Case<'a>, entries: &[Entry]) -> Option<&'a Example> {
    let actions = case.evidence.before;
    // With its secret taken out, an action may no longer show what was wrong with it.
    let is_redacted = actions.iter().any(|action| json!(action).to_string().contains(twiceshy_store::MASK));
    if !case.evidence.is_about_those || is_redacted || case.names_one_of(entries) {
        return None;
    }
    actions.iter().find(|action| action.reply.is_none()).or(actions.first())
}
