//! Judging the changes in a repository, as a pre-commit hook or CI does.

use twiceshy_core::Error;
pub use twiceshy_judge::Skip;
pub use twiceshy_learn::reviewer::Reviewed;
use twiceshy_learn::reviewer::review_diff;
use twiceshy_rules::Rulebook;
use twiceshy_rules::check::rules_to_hold;
pub use twiceshy_rules::check::{Checked, Violation};
use twiceshy_store::config::Provider;
use twiceshy_store::git::{self, Side};

use crate::{App, Result};

/// More rule files that do not load than this are only counted.
const MAX_PROBLEMS: usize = 5;

#[derive(Clone, Copy, Debug)]
pub enum Changes<'a> {
    Uncommitted,
    Staged,
    /// Everything since the branch left this commit or branch.
    Since(&'a str),
}

impl App {
    pub fn check(&self, which: Changes) -> Result<Checked> {
        let (changes, base) = self.changes(which)?;
        let checked = twiceshy_rules::check::check(&self.project, &self.project, &changes, base.as_deref())?;
        checked.problems.iter().take(MAX_PROBLEMS).for_each(|problem| self.warn(problem.to_string()));
        Ok(checked)
    }

    /// Holds the changes against advice. The extractor is asked if there is one, and otherwise jobs are left.
    pub fn review(&self, which: Changes) -> Result<Reviewed> {
        let (project, config, (changes, base)) = (&self.project, self.config()?, self.changes(which)?);
        let rules = rules_to_hold(project, &Rulebook::load(project), base.as_deref())?;
        let extractor = self.extractor(self.stored_history()?, &config);
        let model = (config.extractor.provider != Provider::None).then_some((&extractor, config.reviewer.daily_calls));
        Ok(review_diff(project, project, &changes, &format!("{which:?}"), &rules, model)?)
    }

    /// With the commit that `--since` names.
    fn changes(&self, which: Changes) -> Result<(git::Changes, Option<String>)> {
        let (project, root) = (&self.project, &self.project.root);
        if !project.is_git() {
            let cause = format!("{} is not in a git repository, so there are no changes to check", self.cwd.display());
            return Err(Error::invalid(cause));
        }
        Ok(match which {
            Changes::Uncommitted => (git::changes(root, None, Side::WorkingTree)?, None),
            Changes::Staged => (git::changes(root, None, Side::Staged)?, None),
            Changes::Since(name) => {
                let base = git::commit(root, name).ok_or_else(|| {
                    Error::not_found(format!("`{name}` is not a commit here")).hint(if git::is_shallow(root) {
                        "This is a shallow clone. In CI, fetch the whole history first."
                    } else {
                        "In CI, fetch the whole history first."
                    })
                })?;
                (git::changes(root, Some(&git::merge_base(root, name, &base)?), Side::WorkingTree)?, Some(base))
            }
        })
    }
}
