//! Judging the changes in a repository, as a pre-commit hook or CI does.

use twiceshy_core::Error;
use twiceshy_core::rule::Rule;
use twiceshy_core::verdict::Finding;
use twiceshy_judge::Subject;
use twiceshy_rules::Rulebook;
use twiceshy_rules::cache::{Check, Compiled};
use twiceshy_store::Disk;
use twiceshy_store::git::{self, Side};

use crate::{App, Result};

#[derive(Clone, Copy)]
pub enum Changes<'a> {
    Uncommitted,
    Staged,
    /// Everything since the branch left this commit or branch.
    Since(&'a str),
}

pub struct Checked {
    /// By path and line.
    pub violations: Vec<Violation>,
    pub changed_files: usize,
    /// With any of these the check is not complete. A bad merge must not switch a rule off and leave CI green.
    pub unusable_team_rules: usize,
}

pub struct Violation {
    pub rule: Rule,
    pub finding: Finding,
}

impl Violation {
    pub fn path(&self) -> &str {
        self.finding.path.as_deref().unwrap_or_default()
    }

    pub fn line(&self) -> usize {
        self.finding.place.as_ref().map_or(1, |place| place.line)
    }
}

impl App {
    pub fn check(&self, which: Changes) -> Result<Checked> {
        let (project, root) = (&self.project, &self.project.root);
        if !project.is_git() {
            let cause = format!("{} is not in a git repository, so there are no changes to check", self.cwd.display());
            return Err(Error::invalid(cause));
        }
        let (base, side) = match which {
            Changes::Uncommitted => (git::commit(root, "HEAD"), Side::WorkingTree),
            Changes::Staged => (git::commit(root, "HEAD"), Side::Staged),
            Changes::Since(name) => (Some(self.where_the_branch_left(name)?), Side::WorkingTree),
        };
        let changes = git::changes(root, base.as_deref(), side, |_| true)?;
        let mut compiled = Compiled::open(project, Check::EveryFile);
        compiled.notes.problems.iter().for_each(|problem| self.warn(problem));
        let disk = Disk::new(project, None, None).without_working_tree();
        let verdict = compiled.judge(|| Subject::Changes(changes.clone()), &disk)?;
        let mut violations = Vec::new();
        for hit in verdict.hits.into_iter().filter(|hit| hit.action().stops()) {
            let violation = |finding| Violation { rule: hit.source.rule.clone(), finding };
            violations.extend(hit.findings.into_iter().map(violation));
        }
        violations.sort_by(|a, b| (a.path(), a.line()).cmp(&(b.path(), b.line())));
        let has_problems = !compiled.notes.problems.is_empty();
        let unusable_team_rules = if has_problems { Rulebook::of_team(project).problems.len() } else { 0 };
        Ok(Checked { violations, changed_files: changes.len(), unusable_team_rules })
    }

    fn where_the_branch_left(&self, name: &str) -> Result<String> {
        let root = &self.project.root;
        let commit = git::commit(root, name).ok_or_else(|| {
            Error::not_found(format!("`{name}` is not a commit here")).hint("In CI, fetch the whole history first.")
        })?;
        Ok(git::run(root, &["merge-base", &commit, "HEAD"]).map_or(commit, |base| base.trim().to_owned()))
    }
}
