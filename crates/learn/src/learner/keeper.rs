//! Stores the rules of one pass without reading every rule file again for each of them.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use twiceshy_core::Mode;
use twiceshy_core::change::ChangeReason;
use twiceshy_core::rule::Rule;
use twiceshy_core::terms::{jaccard, terms_of};
use twiceshy_judge::examples::{contradicts, makes_a_demand};
use twiceshy_rules::keep::{Kept, Terms, is_twin};
use twiceshy_rules::{Journal, Rulebook, Transaction};
use twiceshy_store::Project;

/// Texts with a smaller share of their words in common are far from being one lesson.
const LEAST_LIKENESS: f64 = 0.6;

/// The rules of each project, by its id.
#[derive(Default)]
pub(super) struct Keeper(HashMap<String, Known>);

struct Known {
    /// The journal's stamp when these were all the rules.
    stamp: [u64; 2],
    /// Each with the words of its text.
    rules: Vec<(Rule, HashSet<String>)>,
}

impl Keeper {
    /// Like `Transaction::keep`. That is left out for a rule that has nothing to do with any other.
    pub(super) fn keep(&mut self, project: &Project, rule: &Rule, terms: &Terms, mode: Mode) -> Result<Kept> {
        let mut change = Transaction::begin(project, ChangeReason::Learned, mode)?;
        let known = self.0.entry(project.id.clone()).or_insert_with(|| Known::load(project));
        if known.stamp != Journal::stamp(project) {
            *known = Known::load(project);
        }
        let words = terms_of(&rule.text);
        let has_file = project.rules_folder(terms.scope).join(format!("{}.md", rule.id)).exists();
        if has_file || known.bears_on(rule, &words) {
            let kept = change.keep(rule.clone(), terms)?;
            return change.finish().map(|()| kept);
        }
        let source = change.create(terms.scope, rule)?;
        change.finish()?;
        known.stamp = Journal::stamp(project);
        known.rules.push((source.rule.clone(), words));
        Ok(Kept::alone(source))
    }
}

impl Known {
    fn load(project: &Project) -> Self {
        let stamp = Journal::stamp(project);
        let rules = Rulebook::load(project).rules.into_iter().map(|listed| listed.source.rule);
        let with_words = |rule: Rule| {
            let words = terms_of(&rule.text);
            (rule, words)
        };
        Self { stamp, rules: rules.map(with_words).collect() }
    }

    /// Whether some rule has the new one's id, is its twin, is advice that it outgrows, or contradicts it.
    fn bears_on(&self, new: &Rule, words: &HashSet<String>) -> bool {
        self.rules.iter().any(|(old, old_words)| {
            let is_alike = if new.is_advice() || old.is_advice() {
                jaccard(words, old_words) >= LEAST_LIKENESS && (is_twin(new, old) || is_twin(old, new))
            } else {
                is_twin(new, old)
            };
            let advises = new.spec.instead.is_some() || old.spec.instead.is_some();
            is_alike
                || old.id.eq_ignore_ascii_case(&new.id)
                || (advises || makes_a_demand(new)) && contradicts(new, old)
        })
    }
}

#[cfg(test)]
mod tests {
    use twiceshy_core::rule::{Action, Matcher, Scope, Spec};
    use twiceshy_rules::keep::{Authority, Fate};
    use twiceshy_store::Home;

    use super::*;

    #[test]
    fn twins_namesakes_and_rivals_are_still_found() {
        let folder = tempfile::tempdir().unwrap();
        let project = Project::find(&Home { folder: folder.path().join("home"), user: None }, folder.path(), None);
        let mut keeper = Keeper::default();
        for (id, banned, instead, expected) in [
            ("no-npm", "npm", Some("pnpm"), (Fate::New, "no-npm")),
            ("no-curl", "curl", None, (Fate::New, "no-curl")),
            ("never-curl", "curl", None, (Fate::Known, "no-curl")),
            ("no-curl", "wget", None, (Fate::New, "no-curl-2")),
            ("no-wget", "wget", None, (Fate::Known, "no-curl-2")),
            ("no-pnpm", "pnpm", Some("yarn"), (Fate::Overruled, "no-npm")),
        ] {
            let (matchers, instead) = (vec![Matcher::Command(banned.into())], instead.map(str::to_owned));
            let spec = Spec { action: Some(Action::Block), matchers, instead, ..Spec::default() };
            let rule =
                Rule { id: id.into(), text: format!("No {banned}."), action: Action::Block, spec, ..Rule::default() };
            let kept =
                keeper.keep(&project, &rule, &Terms::new(Scope::Private, Authority::Other), Mode::Apply).unwrap();
            assert_eq!((kept.fate, kept.source.rule.id.as_str()), expected);
        }
    }
}
