//! Holds a diff to the rules. `twiceshy check` and the workflow's gate both come here.

use std::collections::HashSet;
use std::rc::Rc;

use anyhow::Result;
use twiceshy_core::rule::Rule;
use twiceshy_core::verdict::{Finding, ScopedRule};
use twiceshy_judge::{Index, Skip, compile, judge_diff};
use twiceshy_store::git::{self, Changes};
use twiceshy_store::{Disk, Project};

use crate::Rulebook;
use crate::book::Problem;

pub struct Checked {
    /// By path and line.
    pub violations: Vec<Violation>,
    /// The files that some rule could not be tried on, by path.
    pub skipped: Vec<(String, Skip)>,
    pub changed_files: usize,
    /// The rule files that do not load.
    pub problems: Vec<Problem>,
    /// With any of these the check is not complete. A bad merge must not switch a rule off and leave CI green.
    pub unusable_team_rules: usize,
}

pub struct Violation {
    pub rule: Rc<Rule>,
    pub finding: Finding,
}

impl Violation {
    pub fn path(&self) -> &str {
        self.finding.path.as_deref().unwrap_or_default()
    }

    pub fn line(&self) -> usize {
        self.finding.place.as_ref().map_or(1, |place| place.line)
    }

    fn spot(&self) -> (String, usize, Option<usize>, String) {
        let column = self.finding.place.as_ref().map(|place| place.column);
        (self.path().to_owned(), self.line(), column, self.rule.id.clone())
    }
}

/// Judges the `changes` in `checkout` by the rules of `project`. The team's rules in the commit `base` hold too, so
/// that a branch cannot get past a rule by deleting or weakening it.
pub fn check(project: &Project, checkout: &Project, changes: &Changes, base: Option<&str>) -> Result<Checked> {
    let book = Rulebook::load(project);
    let mut rules = rules_to_hold(project, &book, base)?;
    rules.retain(|source| source.rule.action.stops());

    let disk = Disk::new(checkout, None, None).without_working_tree();
    let verdict = judge_diff(&Index::open(&compile(&rules, &[]))?, changes, &disk, true, &|| 0.0)?;
    let (mut violations, mut reported) = (Vec::new(), HashSet::new());
    // Two editions of one rule may find the same place. The stronger comes first, and is the one reported.
    for hit in verdict.hits {
        let rule = Rc::new(hit.source.rule);
        let found = hit.findings.into_iter().map(|finding| Violation { rule: Rc::clone(&rule), finding });
        violations.extend(found.filter(|violation| reported.insert(violation.spot())));
    }
    violations.sort_by(|a, b| (a.path(), a.line()).cmp(&(b.path(), b.line())));
    let mut skipped = [verdict.skipped, changes.left_out.clone()].concat();
    skipped.sort_by(|a, b| a.0.cmp(&b.0));
    let (changed_files, unusable_team_rules) = (changes.count(), Rulebook::of_team(project).problems.len());
    Ok(Checked { violations, skipped, changed_files, problems: book.problems, unusable_team_rules })
}

/// The rules in force, and after them the team's rules as the commit `base` has them.
pub fn rules_to_hold(project: &Project, book: &Rulebook, base: Option<&str>) -> Result<Vec<ScopedRule>> {
    let mut rules: Vec<ScopedRule> = book.in_force().cloned().collect();
    let last_commit = is_left_out_of_the_checkout(project).then_some("HEAD");
    let team = Rulebook::of_team(project);
    for commit in last_commit.into_iter().chain(base) {
        let is_known =
            |source: &ScopedRule| team.in_force().any(|own| own.rule.id == source.rule.id && own.rule == source.rule);
        rules.extend(team_rules_in(project, commit)?.in_force().filter(|source| !is_known(source)).cloned());
    }
    Ok(rules)
}

/// Whether the team has rules that a sparse checkout does not include.
pub fn is_left_out_of_the_checkout(project: &Project) -> bool {
    project.is_git() && git::is_left_out(&project.root, &project.team_folder())
}

fn team_rules_in(project: &Project, commit: &str) -> Result<Rulebook> {
    let folder = tempfile::tempdir()?;
    git::copy_folder(&project.root, commit, project.team_folder().strip_prefix(&project.root)?, folder.path())?;
    let mut copy = project.clone();
    copy.root = folder.path().to_owned();
    Ok(Rulebook::of_team(&copy))
}
