//! Which rule a name means, for a command that changes it. A rule that does not load for the moment must not leave
//! the command to a wider rule with the same id.

use twiceshy_core::Error;
use twiceshy_core::verdict::RuleKey;
use twiceshy_store::Project;

use crate::Rulebook;
use crate::book::{Listed, Problem, RuleName, id_of};
use crate::journal::scope_of;

impl Rulebook {
    /// The file that `name` means, if that file does not load.
    pub fn unreadable(&self, project: &Project, name: &str) -> Option<&Problem> {
        let (wanted, loaded) = (RuleName::parse(name), self.get(name).map(|listed| listed.source.scope));
        let is_meant = |problem: &&Problem| {
            let key = RuleKey { scope: scope_of(project, &problem.file), id: id_of(&problem.file) };
            // A rule that loads may have a problem too, such as a conflict with the team's block.
            let loads = self.rules.iter().any(|listed| listed.source.file == problem.file);
            !loads && wanted.fits_file(&key, &problem.file) && loaded.is_none_or(|scope| scope < key.scope)
        };
        self.problems.iter().find(is_meant)
    }

    pub fn find_to_change(&self, project: &Project, name: &str) -> Result<&Listed, Error> {
        if let Some(problem) = self.unreadable(project, name) {
            let error = Error::invalid(format!("the rule `{name}` does not load: {problem}"));
            return Err(error.hint(format!("Mend it with `twiceshy rule edit {name}`.")));
        }
        self.find(name)
    }
}
