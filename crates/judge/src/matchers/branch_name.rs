//! `branch_name`: the name of a branch that a command would make.

use twiceshy_core::effect::{Route, Run};
use twiceshy_core::rule::{Rule, Spec, TextMatcher};
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::{Finding, Site};

use super::kind::{Facts, Kind};
use crate::keys::{Lookups, Posting, Searched};
use crate::pattern;
use crate::programs::git;
use crate::scene::Scene;

const KEY: &str = "branch";

pub(super) struct BranchNameKind<'a>(pub &'a TextMatcher);

impl<'a> Kind<'a> for BranchNameKind<'a> {
    fn validate(&self) -> Result<(), String> {
        pattern::validate_name(self.0, "branch_name")
    }

    fn never_fires(&self, _: &Spec) -> Option<String> {
        pattern::never_fires(self.0)
    }

    fn postings(&self) -> Vec<Posting> {
        Posting::any_of(KEY, &pattern::needles(self.0))
    }

    fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
        for name in scene.effects.runs.iter().filter_map(chosen_name) {
            lookups.add([KEY], Searched::Text(name.to_owned()));
        }
    }

    fn findings(&self, scene: &Scene, _: &Rule) -> Vec<Finding> {
        let finding = |(number, run): (usize, &Run)| {
            let name = chosen_name(run)?;
            Some(Finding {
                what: format!("the branch name `{}` {}", one_line(name, 80), pattern::fault(self.0, name)?),
                span: Some(run.span.clone()),
                site: Site::Run(number),
                names: vec![vec![name.to_owned()]],
                ..Finding::default()
            })
        };
        scene.effects.runs.iter().enumerate().filter_map(finding).collect()
    }

    fn facts(&self) -> Facts {
        Facts::CALLS
    }

    fn head_words(&self) -> Vec<String> {
        self.0.contains.iter().cloned().collect()
    }

    fn label(&self) -> Option<String> {
        Some(format!("{} in branch names", self.0.contains.as_ref()?))
    }
}

/// The new branch's name, if the agent chose it and it is known. The copy of a remote's branch has its name from there.
fn chosen_name(run: &Run) -> Option<&str> {
    let name = git::new_branch(run)?;
    let is_a_copy = run.words().any(|start| start.strip_suffix(name).is_some_and(|remote| remote.ends_with('/')))
        && run.words().next() != Some("worktree")
        && !run.has("--move");
    // These move a branch that is there, and choose no name.
    let is_a_reset = run.words().next() == Some("branch") && run.has("--force") && !run.has("--move")
        || ["main", "master"].contains(&name);
    (run.route != Route::Script && !is_a_copy && !is_a_reset && git::is_known(name)).then_some(name)
}
