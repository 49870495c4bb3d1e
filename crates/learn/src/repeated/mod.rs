//! Acts on advice that the user has had to say again: it is favoured, comes earlier or more firmly, and a model is
//! asked for a check.

pub(crate) mod ladder;

use std::cell::LazyCell;

use anyhow::Result;
use twiceshy_core::change::ChangeReason;
use twiceshy_core::deed::Deed;
use twiceshy_core::rule::{Action, Scope};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_core::{DAY, Millis, Mode};
use twiceshy_rules::replay::Taught;
use twiceshy_rules::{Journal, Rulebook, Transaction, occasions, undo};
use twiceshy_store::history::{History, Recurrence};
use twiceshy_store::repeats::{self, Repeats};
use twiceshy_store::{Project, clock};

use self::ladder::Repeat;
use crate::jobs::draft::Words;
use crate::jobs::{self, Mention, Subject};

/// An older repeat that only now comes to light is counted, and is no reason to change anything today.
const ACTED_ON_FOR: Millis = 30 * DAY;

/// It is safe to run again. Returns what the user should be told.
pub fn follow_up(history: &History, project: &Project) -> Result<Vec<String>> {
    let mut said = history.recurrences()?;
    let rules = occasions::in_effect(project, &Rulebook::load(project));
    let taught = LazyCell::new(|| Taught::load(history, project));
    let (mut own, mut global, mut announcements) = (Repeats::new(), Repeats::new(), Vec::new());
    for source in &rules {
        let id = &source.rule.id;
        let Some(mut times) = said.remove(id) else { continue };
        times.retain(|time| source.limited_to(&project.id).is_none_or(|id| id == time.project));
        if source.rule.is_advice() && times.iter().any(|time| !time.is_noted) {
            let made = taught.as_ref().map_err(|error| anyhow::anyhow!("{error:#}"))?.made_at(source);
            let is_new = |time: &Recurrence| !time.is_noted && time.at > made && time.project == project.id;
            if let Some(latest) = times.iter().rfind(|time| is_new(time)) {
                let is_first = times.iter().filter(|time| time.is_noted || is_new(time)).count() == 1;
                announcements.extend(act_on(history, project, source, latest, is_first)?);
            }
            for time in times.iter_mut().filter(|time| is_new(time)) {
                history.note_repeat(&time.key, id)?;
                time.is_noted = true;
            }
        }
        // If even the first message is a repeat, the rule was written without one, and that counts as saying it.
        let times_said = times.len() as u32 + u32::from(times.first().is_some_and(|first| first.is_noted));
        if times_said > 1 {
            if source.scope == Scope::Global { &mut global } else { &mut own }.insert(id.clone(), times_said);
        }
    }
    // A global rule that is overruled here still holds in other projects.
    let elsewhere = repeats::load_global(project).into_iter();
    global
        .extend(elsewhere.filter(|(id, _)| !rules.iter().any(|own| own.scope == Scope::Global && own.rule.id == *id)));
    repeats::save(project, &own)?;
    repeats::save_global(project, &global)?;
    Ok(announcements)
}

fn act_on(
    history: &History,
    project: &Project,
    source: &ScopedRule,
    repeat: &Recurrence,
    is_first: bool,
) -> Result<Option<String>> {
    if source.rule.action == Action::Passive || clock::now() - repeat.at > ACTED_ON_FOR {
        return Ok(None);
    }
    let words = Words::Repeated { rule: source.rule.id.clone(), key: repeat.key.clone() };
    jobs::open(project, Subject::Draft(words), Mention::Later)?;

    let deeds = deeds_before(history, project, repeat)?;
    let moment = deeds.iter().find_map(|deed| ladder::moment_of(deed, &source.rule.spec, &project.root));
    let step = ladder::next_step(&source.rule.spec, &Repeat { moment, was_heard: repeat.was_heard, is_first });
    let Some((more, reason)) = step else { return Ok(None) };
    let mut transaction = Transaction::begin(project, reason.clone(), Mode::Apply)?;
    if !source.file.exists() || has_been_answered(&Journal::load(project), source, repeat.at) {
        return Ok(None);
    }
    // A file that cannot be amended must not hold up all later learning.
    if let Err(error) = occasions::make_firmer(&mut transaction, source, &more) {
        return Ok(Some(format!("Rule {} had to be repeated, and stays as it is: {error:#}", source.rule.id)));
    }
    transaction.finish()?;
    Ok(Some(undo::announce(source, &reason)))
}

/// Whether another process has taken the step since, or the user has had their own say on the rule.
fn has_been_answered(journal: &Journal, source: &ScopedRule, repeat_at: Millis) -> bool {
    let mut since = journal.changes.iter().filter(|own| own.at >= repeat_at && occasions::is_change_to(source, own));
    since.any(|change| {
        matches!(
            change.reason,
            ChangeReason::EscalatedToMoment { .. }
                | ChangeReason::EscalatedToReminder
                | ChangeReason::EscalatedToReview
                | ChangeReason::Edited
                | ChangeReason::Undone { .. }
        )
    })
}

/// The action that is known to have drawn the repeat, and then the others before it, latest first.
fn deeds_before(history: &History, project: &Project, repeat: &Recurrence) -> Result<Vec<Deed>> {
    let mistake = history.sighting(&repeat.key)?.and_then(|sighting| sighting.mistake);
    let mut records = repeat.session.map(|session| history.records(session)).transpose()?.unwrap_or_default();
    records.retain(|record| record.at < repeat.at);
    let mistake = mistake.map(|call| Deed { call, cwd: project.root.clone() });
    Ok(mistake.into_iter().chain(Deed::recent(&records)).collect())
}
