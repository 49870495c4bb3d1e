//! Judges the message of a commit, a pull request or the like. Several kinds of matcher share this.

use twiceshy_core::effect::{Message, Route, Run};
use twiceshy_core::rule::{Rule, TextMatcher, Within};
use twiceshy_core::verdict::{Finding, Site};

use crate::keys::{Lookups, Searched};
use crate::pattern::TextPattern;
use crate::scene::Scene;

/// Git writes such subjects itself, or reads a meaning into them, so no convention holds for them.
const GITS_OWN_SUBJECTS: [&str; 5] = ["Merge ", "Revert \"", "fixup! ", "squash! ", "amend! "];

/// A kind of message.
pub(crate) struct Messages {
    /// In the index.
    pub key: &'static str,
    /// What the whole message, its first part and its second part are called.
    pub names: [&'static str; 3],
    pub is_written_by: fn(&Run) -> bool,
}

impl Messages {
    pub(crate) fn add_lookups(&self, scene: &Scene, lookups: &mut Lookups) {
        for (_, run) in self.runs(scene) {
            lookups.add([self.key], Searched::Text(run.messages.join("\n")));
        }
    }

    pub(crate) fn findings(&self, matcher: &TextMatcher, scene: &Scene, rule: &Rule) -> Vec<Finding> {
        let runs = self.runs(scene).filter(|(_, run)| scene.is_folder_in_scope(rule, run.cwd.as_deref()));
        runs.filter_map(|(number, run)| finding(matcher, number, run, self.names)).collect()
    }

    /// The agent does not choose the words that a script has in it.
    fn runs<'s>(&self, scene: &'s Scene) -> impl Iterator<Item = (usize, &'s Run)> {
        let is_written_by = self.is_written_by;
        scene.effects.runs.iter().enumerate().filter(move |(_, run)| {
            (run.message.is_some() || !run.messages.is_empty()) && run.route != Route::Script && is_written_by(run)
        })
    }
}

/// `names` are as in [`Messages::names`].
pub(crate) fn finding(matcher: &TextMatcher, number: usize, run: &Run, names: [&str; 3]) -> Option<Finding> {
    let pattern = TextPattern::new(matcher).ok()?;
    let name = match matcher.within {
        Some(Within::Subject) => names[1],
        Some(Within::Body) => names[2],
        _ => names[0],
    };
    let texts = texts(matcher, run);
    let fault = texts.iter().find_map(|text| pattern.fault(text))?;
    Some(Finding {
        what: format!("{name} {fault}"),
        span: Some(run.span.clone()),
        site: Site::Run(number),
        names: fault.names(),
        ..Finding::default()
    })
}

/// A ban holds for any piece that is known. A demand can only be made of a text that is known whole.
fn texts(matcher: &TextMatcher, run: &Run) -> Vec<String> {
    let Message { subject, body } = run.message.clone().unwrap_or_default();
    let is_gits_own = |subject: &String| GITS_OWN_SUBJECTS.iter().any(|start| subject.starts_with(start));
    let is_commit = run.program == "git";
    if matcher.makes_demands() && is_commit && subject.as_ref().is_some_and(is_gits_own) {
        return Vec::new();
    }
    // A commit with only a subject has an empty body. An edit of a pull request keeps the part that it does not set.
    let body = body.or_else(|| (is_commit && subject.is_some()).then(String::new));
    match (matcher.within, subject, body) {
        (Some(Within::Subject), part, _) | (Some(Within::Body), _, part) => part.into_iter().collect(),
        _ if !matcher.makes_demands() => run.messages.clone(),
        (_, Some(subject), Some(body)) => vec![format!("{subject}\n\n{body}").trim_end().to_owned()],
        (_, subject, body) if matcher.must_match.is_none() => subject.into_iter().chain(body).collect(),
        _ => Vec::new(),
    }
}
