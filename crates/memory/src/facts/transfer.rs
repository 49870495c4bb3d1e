//! Moves facts from one project's memory to another's, and back. Either can be repeated after a kill.

use anyhow::Result;
use twiceshy_core::fact::Fact;
use twiceshy_core::text::digest;
use twiceshy_store::{Claim, MovedFact, Taught, Teaching};

use super::file::Memory;
use super::format::{self, Section};
use super::usage::Usage;

impl Memory<'_> {
    /// How each fact here would go into `target`. One whose key a different fact has there gets a number.
    pub fn plan_move(&self, target: &Memory) -> Result<Vec<MovedFact>> {
        let (own, theirs) = (self.sections(&self.text()?), target.sections(&target.text()?));
        let is_taken = |sections: &[Section], key: &str| sections.iter().any(|section| section.has_key(key));
        let plan = |Section { fact, .. }: &Section| {
            let is_duplicate = theirs.iter().any(|section| section.fact.text == fact.text);
            let mut suffix = String::new();
            if !is_duplicate && is_taken(&theirs, &fact.key) {
                let is_free = |suffix: &String| {
                    let key = format!("{}{suffix}", fact.key);
                    !is_taken(&theirs, &key) && !is_taken(&own, &key)
                };
                suffix = (2..).map(|number| format!(" {number}")).find(is_free).unwrap_or_default();
            }
            MovedFact { digest: digest(&fact.text), suffix, is_duplicate }
        };
        Ok(own.iter().filter(|section| !section.fact.text.is_empty()).map(plan).collect())
    }

    pub fn move_facts(&self, plan: &[MovedFact], target: &Memory) -> Result<()> {
        self.hand_over(plan, target, |key, moved| (format!("{key}{}", moved.suffix), false))
    }

    /// Hands the facts to which a checkout has a claim over to its new project. Returns how many are new there.
    pub fn split_off(&self, claim_to: impl Fn(Taught) -> Option<Claim>, target: &Memory) -> Result<usize> {
        let claimed = |Section { fact, .. }| claim_to(Taught::Fact(&fact.text)).map(|claim| (fact, claim));
        let claimed: Vec<(Fact, Claim)> = self.sections(&self.text()?).into_iter().filter_map(claimed).collect();
        let claim_of =
            |moved: &MovedFact| claimed.iter().find(|own| digest(&own.0.text) == moved.digest).map(|own| own.1);
        let mut plan = self.plan_move(target)?;
        plan.retain(|moved| claim_of(moved).is_some());
        for (fact, _) in &claimed {
            target.project.note_taught(Taught::Fact(&fact.text), Teaching::First)?;
        }
        self.hand_over(&plan, target, |key, moved| {
            (format!("{key}{}", moved.suffix), claim_of(moved) == Some(Claim::Shared))
        })?;
        // A fact that leaves may have taken the place of one that is true here.
        for (fact, _) in claimed.iter().filter(|(_, claim)| *claim == Claim::Sole) {
            let earlier = self.restore(&fact.key, true)?;
            if earlier.is_some_and(|earlier| claim_to(Taught::Fact(&earlier.fact.text)) != Some(Claim::Sole)) {
                self.restore(&fact.key, false)?;
            }
        }
        Ok(plan.iter().filter(|moved| !moved.is_duplicate).count())
    }

    /// A fact that both had stays here too.
    pub fn return_facts(&self, plan: &[MovedFact], source: &Memory) -> Result<()> {
        let old_key = |key: &str, moved: &MovedFact| key.strip_suffix(&moved.suffix).unwrap_or(key).to_owned();
        self.hand_over(plan, source, |key, moved| (old_key(key, moved), moved.is_duplicate))
    }

    /// `fate` gives a fact's key over there, and whether it also stays here.
    fn hand_over(
        &self,
        plan: &[MovedFact],
        other: &Memory,
        fate: impl Fn(&str, &MovedFact) -> (String, bool),
    ) -> Result<()> {
        if plan.is_empty() {
            return Ok(());
        }
        let _lock = self.lock()?;
        let (own_text, mut other_text) = (self.text()?, other.text()?);
        let (own_usage, mut other_usage) = (Usage::load(&self.file)?, Usage::load(&other.file)?);
        let already_there = other.sections(&other_text);
        let mut kept: Vec<Option<&str>> = own_text.lines().map(Some).collect();
        for Section { fact, lines } in self.sections(&own_text) {
            let digest = digest(&fact.text);
            let Some(moved) = plan.iter().find(|moved| moved.digest == digest) else { continue };
            let (key, stays) = fate(&fact.key, moved);
            if already_there.iter().all(|section| section.fact.text != fact.text) {
                other_usage.copy(&own_usage, &fact.key, &key);
                let section = format::render(&Fact { key, ..fact });
                other_text = format!("{}\n\n{section}", other_text.trim_end()).trim_start().to_owned();
            }
            if !stays {
                kept[lines].fill(None);
            }
        }
        // A fact is written there before it is taken out here.
        other_usage.save(&other.file)?;
        other.write(&other_text)?;
        let kept: String = kept.into_iter().flatten().map(|line| format!("{line}\n")).collect();
        self.write(&if kept.trim().is_empty() { String::new() } else { format!("{}\n", kept.trim_end()) })
    }
}
