//! Proposes a rule for each lesson that the user has had to repeat.

use anyhow::Result;
use twiceshy_core::correction::{Correction, Sighting, State};
use twiceshy_core::rule::{Rule, Scope};
use twiceshy_core::text::one_line;
use twiceshy_store::Project;
use twiceshy_store::history::{Filter, History};

use crate::proposals::Idea;
use crate::{advice, read};

pub const MIN_RECURRENCE: u32 = 2;

pub fn recurring(history: &History, project: &Project, min_recurrence: u32) -> Result<Vec<Idea>> {
    let mut ideas = Vec::new();
    for correction in
        history.corrections(&Filter { project: Some(&project.id), min_recurrence, ..Filter::default() })?
    {
        if correction.rule.is_none() && is_open(&correction) {
            let rule = best_home(&correction, &history.sightings(correction.id)?, project);
            let why =
                format!("You have said this {} times: \"{}\"", correction.recurrence, one_line(&correction.quote, 200));
            ideas.push(Idea { rule, why, scope: Scope::Private, correction: Some(correction.id) });
        }
    }
    Ok(ideas)
}

fn is_open(correction: &Correction) -> bool {
    !matches!(correction.state, State::False | State::Abandoned)
}

/// A check if any of its wordings gives one. Otherwise advice, tied to the file that it was always about.
fn best_home(correction: &Correction, sightings: &[Sighting], project: &Project) -> Rule {
    let mut readings = sightings
        .iter()
        .filter(|sighting| !sighting.quote.is_empty())
        .flat_map(|sighting| read::instruction(&sighting.quote, &project.root));
    if let Some(checked) = readings.find(|reading| !reading.rule.is_advice()) {
        return checked.rule;
    }
    let mut rule = advice(&one_line(&correction.quote, 400));
    let mut paths: Vec<_> =
        sightings.iter().map(|sighting| sighting.mistake.as_ref()?.path()?.strip_prefix(&project.root).ok()).collect();
    paths.dedup();
    if let [Some(only)] = paths.as_slice() {
        rule.spec.paths = [format!("/{}", only.display())]
            .into_iter()
            .filter(|glob| twiceshy_judge::glob::validate(glob).is_ok())
            .collect();
    }
    rule
}
