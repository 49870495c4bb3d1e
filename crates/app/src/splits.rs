//! A checkout that becomes a project of its own takes along what was taught in it.

use twiceshy_core::text::count;
use twiceshy_core::{Error, Mode};
use twiceshy_store::{InHome, Project, Split, Taught, files, outbox};

use crate::projects::private_memory;
use crate::{App, Result};

/// What `project separate` makes of this checkout.
pub struct Separation {
    pub project: Project,
    /// How many of each were taught here.
    pub rules: usize,
    pub facts: usize,
}

impl App {
    pub fn separate_checkout(&self, mode: Mode) -> Result<Separation> {
        if !self.project.folder.exists() {
            return Err(Error::invalid("this checkout is in no project yet, so there is nothing to separate it from"));
        }
        let (mut rules, mut facts) = (0, 0);
        if let Some(split) = self.project.split_to_come() {
            let (claim_to, all) = (split.claims()?, private_memory(&split.old).facts()?);
            rules = split.rules()?.len();
            facts = all.iter().filter(|own| claim_to(Taught::Fact(&own.fact.text)).is_some()).count();
        }
        if mode.is_dry_run() {
            return Ok(Separation { project: self.project.on_its_own(), rules, facts });
        }
        let project = self.project.separate()?;
        project.splits().iter().try_for_each(|split| self.carry_out(split).map(drop))?;
        Ok(Separation { project, rules, facts })
    }

    /// For the checkouts that have left by a new remote, and for a split that was cut short.
    pub(crate) fn follow_splits(&self) -> Result<()> {
        for split in self.project.splits() {
            let (rules, facts) = self.carry_out(&split)?;
            if rules + facts > 0 {
                let things = format!("{} and {}", count(rules, "rule"), count(facts, "fact"));
                let news = format!("this checkout is now a project of its own, with the {things} taught in it.");
                outbox::post(&split.new, &news)?;
            }
        }
        Ok(())
    }

    /// Returns how many rules and facts have come along.
    fn carry_out(&self, split: &Split) -> Result<(usize, usize)> {
        self.home().require_known_format()?;
        let rules = {
            let _lock = files::lock(&self.home().path(InHome::RulesLock))?;
            split.move_rules()?
        };
        let facts = private_memory(&split.old).split_off(split.claims()?, &private_memory(&split.new))?;
        // A hook cannot wait for the learner. The split stays open, and the next command or conversation ends it.
        if let Some(_learner) = self.try_learner_lock() {
            split.move_conversations()?;
        }
        Ok((rules, facts))
    }
}
