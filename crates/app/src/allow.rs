//! Letting one call past a rule.

use twiceshy_core::event::Call;
use twiceshy_core::{Error, Mode};
use twiceshy_learn::calibrate;
use twiceshy_learn::false_block::{self, Narrowing};
use twiceshy_store::allowance::{self, Denial};

use crate::{App, Result};

pub struct Allowed {
    pub rules: Vec<String>,
    /// The call that those rules last stopped, unless a rule was named.
    pub call: Option<Call>,
}

pub struct MarkedWrong {
    /// Each rule of the denial, and how it can become narrower.
    pub rules: Vec<(String, Narrowing)>,
    /// What else changed, such as a rule that is now dormant.
    pub news: Vec<String>,
}

impl App {
    /// Grants a pass for the named rule, or else for those of the project's latest denial.
    pub fn allow(&self, name: Option<&str>, mode: Mode) -> Result<Allowed> {
        let allowed = match name {
            Some(name) => Allowed { rules: vec![self.rule_to_pass(name)?], call: None },
            None => self.latest_denial().map(|denial| Allowed { rules: denial.rules, call: Some(denial.call) })?,
        };
        if mode == Mode::Apply {
            allowed.rules.iter().try_for_each(|rule| allowance::grant(&self.project, rule, None))?;
        }
        Ok(allowed)
    }

    /// Counts the latest denial against its rules, and looks for narrower ones.
    pub fn mark_denial_wrong(&self) -> Result<MarkedWrong> {
        let (denial, history, book) = (self.latest_denial()?, self.history()?, self.rulebook());
        let mut rules = Vec::new();
        for id in &denial.rules {
            rules.push((id.clone(), false_block::mark(history, &self.project, &book.find(id)?.source, &denial)?));
        }
        Ok(MarkedWrong { rules, news: calibrate::run(history, &self.project, &self.config()?)? })
    }

    /// A pass goes by the id alone, so one for a rule that has lost its id would let a call past the winner.
    fn rule_to_pass(&self, name: &str) -> Result<String> {
        let book = self.rulebook();
        // A call that reached into another project may have been stopped by a rule of that one.
        let has_stopped = |denial: Denial| denial.rules.iter().any(|id| id == name);
        if book.get(name).is_none() && Denial::latest(&self.project).is_some_and(has_stopped) {
            return Ok(name.to_owned());
        }
        let listed = book.find(name)?;
        let Some(winner) = &listed.replaced_by else { return Ok(listed.source.rule.id.clone()) };
        let error = Error::conflict(format!("`{name}` stops nothing, because {winner} replaces it"));
        Err(error.hint(format!("To let a call past that one: twiceshy allow {}", book.name_of(&winner.0))))
    }

    fn latest_denial(&self) -> Result<Denial> {
        Denial::latest(&self.project).ok_or_else(|| {
            Error::not_found("nothing has been stopped in this project").hint("Name a rule, as in `twiceshy allow ID`.")
        })
    }
}
