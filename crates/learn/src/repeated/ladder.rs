//! Chooses the earlier or firmer moment that a repeat earns a piece of advice. It is pure.

use std::path::Path;

use twiceshy_core::change::ChangeReason;
use twiceshy_core::deed::Deed;
use twiceshy_core::event::Call;
use twiceshy_core::rule::{Action, List, Moment, Rule, Spec};
use twiceshy_core::text::listed;
use twiceshy_core::verdict::Timing;
use twiceshy_judge::examples::Trial;
use twiceshy_reports::marks::subject_of;
use twiceshy_rules::occasions::add_moments;

use crate::study::outcomes::BROWSING_PROGRAMS;

/// The latest first, because a line that commits and pushes is remembered as a push.
const SHIPPING: [&str; 3] = ["pull-request", "push", "commit"];

pub(super) struct Repeat {
    /// The moment of the action that drew it, as `before` spells it.
    pub moment: Option<String>,
    pub was_heard: bool,
    pub is_first: bool,
}

/// What to add to the advice, and why. `None` if it is as early and as firm as advice can be.
pub(super) fn next_step(spec: &Spec, repeat: &Repeat) -> Option<(Spec, ChangeReason)> {
    let mut firmer = spec.clone();
    let lacks = |moment: &&str| !spec.comes_before(Moment::of(moment));
    let earlier = (!repeat.was_heard).then_some("task").filter(lacks);
    let sooner = repeat.moment.as_deref().filter(lacks).or(earlier);
    firmer.before.0.extend(sooner.map(str::to_owned));
    // Advice with `paths` alone is reviewed, and a first moment would end that.
    if spec.is_reviewed() && !firmer.is_reviewed() {
        add_moments(&mut firmer, &Spec { before: "edit".into(), ..Spec::default() });
    }
    // From the second repeat on, a turn's changes are held against it, whatever else it gets.
    if sooner.is_none() || !repeat.is_first {
        if firmer.comes_before(Moment::Finish) || !repeat.is_first && firmer.is_reviewed() {
            firmer.review = true;
        } else if !firmer.review {
            firmer.before.0.push("finish".into());
        }
    }
    let before = firmer.before.0.split_off(spec.before.0.len());
    let reason = match firmer.review && !spec.review {
        true => ChangeReason::EscalatedToReview,
        false if before.is_empty() => return None,
        false => ChangeReason::EscalatedToMoment { before: before.clone() },
    };
    Some((Spec { before: List(before), review: firmer.review, ..Spec::default() }, reason))
}

/// The moment at which the advice would have come just before the deed. `None` for one that only looks around, or that
/// changes a file which the advice is not about.
pub(super) fn moment_of(Deed { call, cwd }: &Deed, spec: &Spec, root: &Path) -> Option<String> {
    let comes_at = |moment: &str, paths: &List| comes_before(moment, paths, call, cwd, root);
    if let Some(moment) = SHIPPING.into_iter().find(|moment| comes_at(moment, &List::default())) {
        return Some(moment.into());
    }
    if comes_at("edit", &List::default()) {
        return comes_at("edit", &spec.paths).then(|| "edit".into());
    }
    call.command()?;
    let command = subject_of(call, root)?;
    let mut words = command.split(' ');
    let only_looks = match words.next()? {
        "git" => words.next().is_none_or(|word| ["status", "diff", "log", "show"].contains(&word)),
        program => program == "twiceshy" || listed(BROWSING_PROGRAMS, program),
    };
    let alone = Spec { before: command.as_str().into(), ..Spec::default() };
    let is_usable = twiceshy_judge::validate_new(&alone).is_ok() && comes_at(&command, &List::default());
    (!only_looks && is_usable).then_some(command)
}

/// `file` is a path from the project's root.
pub(crate) fn concerns_file(spec: &Spec, file: &Path) -> bool {
    let root = Path::new("/project");
    spec.paths.is_empty() || comes_before("edit", &spec.paths, &Call::write(root.join(file), ""), root, root)
}

fn comes_before(moment: &str, paths: &List, call: &Call, cwd: &Path, root: &Path) -> bool {
    let spec = Spec { before: moment.into(), paths: paths.clone(), ..Spec::default() };
    let trial = Trial::new(&Rule { spec, action: Action::Suggest, ..Rule::default() });
    trial.on_call(call, cwd, root).is_some_and(|finding| finding.timing == Timing::Before)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_repeat_earns_an_earlier_moment_if_unheard_and_a_firmer_one_if_heard() {
        for (advice, moment, was_heard, is_first, expected) in [
            (json!({}), Some("commit"), false, true, "commit"),
            (json!({}), None, false, true, "task"),
            (json!({ "before": "commit" }), Some("commit"), false, true, "task"),
            (json!({ "before": "task" }), Some("push"), true, true, "push"),
            (json!({ "before": "pr" }), Some("pull-request"), true, true, "finish"),
            (json!({ "before": "edit" }), Some("edit"), true, true, "finish"),
            (json!({ "before": "finish" }), None, true, true, "review"),
            (json!({ "paths": "src/" }), Some("commit"), true, true, "commit edit"),
            (json!({ "before": "commit" }), Some("push"), false, false, "push finish"),
            (json!({ "before": "edit" }), Some("edit"), true, false, "review"),
            (json!({ "before": "edit", "review": true }), Some("edit"), true, false, ""),
        ] {
            let spec: Spec = serde_json::from_value(advice.clone()).unwrap();
            let step = next_step(&spec, &Repeat { moment: moment.map(Into::into), was_heard, is_first });
            let more = step.map(|(more, _)| more).unwrap_or_default();
            let added: Vec<&str> =
                more.before.iter().map(String::as_str).chain(more.review.then_some("review")).collect();
            assert_eq!(added.join(" "), expected, "{advice} {moment:?} {was_heard} {is_first}");
        }
    }

    #[test]
    fn a_deed_has_the_moment_that_would_have_been_in_time() {
        let spec = Spec { paths: "src/".into(), ..Spec::default() };
        for (call, expected) in [
            (Call::shell("git add -A && git commit -m a"), Some("commit")),
            (Call::shell("gh pr create --fill"), Some("pull-request")),
            (Call::shell("terraform apply -auto-approve"), Some("terraform apply")),
            (Call::shell("echo a > src/a.txt"), Some("edit")),
            (Call::write("/app/src/a.rs", ""), Some("edit")),
            (Call::write("/app/docs/a.md", ""), None),
            (Call::shell("git status"), None),
            (Call::shell("ls src"), None),
        ] {
            let deed = Deed { call, cwd: "/app".into() };
            assert_eq!(moment_of(&deed, &spec, Path::new("/app")).as_deref(), expected, "{deed:?}");
        }
    }
}
