//! Proposes a rule for each lesson that the user has had to repeat.

use anyhow::Result;
use twiceshy_core::correction::{Correction, Sighting, SkillState, State};
use twiceshy_core::fact::Kind;
use twiceshy_core::rule::{Matcher, Rule, Scope, Source};
use twiceshy_core::terms::likeness;
use twiceshy_core::text::one_line;
use twiceshy_memory::facts::Held;
use twiceshy_reports::patterns::{Pattern, PatternKind};
use twiceshy_rules::Rulebook;
use twiceshy_rules::keep::is_twin;
use twiceshy_rules::naming::advice;
use twiceshy_store::Project;
use twiceshy_store::history::{Filter, History, Skill};

use crate::proposals::Idea;
use crate::read;
use crate::study::tally::subject_of;

pub const MIN_RECURRENCE: u32 = 2;
/// A correction with this share of its words in common with a memory says the same.
const SAID_AGAIN_LIKENESS: f64 = 0.6;

pub fn recurring(history: &History, project: &Project, min_recurrence: u32) -> Result<Vec<Idea>> {
    let mut ideas = Vec::new();
    for correction in
        history.corrections(&Filter { project: Some(&project.id), min_recurrence, ..Filter::default() })?
    {
        if correction.rule.is_none() && is_open(&correction) {
            let rule = best_home(&correction, &history.sightings(correction.id)?, project, &history.skills()?);
            let why =
                format!("You have said this {} times: \"{}\"", correction.recurrence, one_line(&correction.quote, 200));
            ideas.push(Idea { rule, why, scope: Scope::Private, correction: Some(correction.id) });
        }
    }
    Ok(ideas)
}

/// Lessons that two or more projects have, as rules or as corrections.
pub fn across_projects(history: &History, projects: &[Project]) -> Result<Vec<Idea>> {
    let mut lessons: Vec<(&Project, Rule)> = Vec::new();
    for project in projects.iter().filter(|project| project.is_listed()) {
        let book = Rulebook::load(project);
        lessons.extend(
            book.in_force()
                .filter(|source| source.scope == Scope::Private)
                .map(|source| (project, source.rule.clone())),
        );
        let corrections = history.corrections(&Filter { project: Some(&project.id), ..Filter::default() })?;
        let unruled =
            corrections.iter().filter(|correction| correction.rule.is_none() && is_open(correction)).take(200);
        lessons.extend(unruled.map(|correction| (project, advice(&one_line(&correction.quote, 400)))));
    }
    let idea = |(_, rule): &(&Project, Rule)| {
        let mut seen: Vec<&Project> =
            lessons.iter().filter(|(_, other)| is_twin(rule, other)).map(|lesson| lesson.0).collect();
        seen.dedup_by_key(|project| &project.id);
        let mut rule = rule.clone();
        (rule.spec.source, rule.spec.supersedes) = Default::default();
        let why = format!(
            "You have taught this in {}.",
            seen.iter().map(|project| project.name()).collect::<Vec<_>>().join(" and ")
        );
        (seen.len() > 1).then_some(Idea { rule, why, scope: Scope::Global, correction: None })
    };
    Ok(lessons.iter().filter_map(idea).collect())
}

fn is_open(correction: &Correction) -> bool {
    !matches!(correction.state, State::False | State::Abandoned)
}

/// A check if any of its wordings gives one. Otherwise a line in the skill whose step it corrected, or advice, tied to
/// the file that it was always about.
fn best_home(correction: &Correction, sightings: &[Sighting], project: &Project, skills: &[Skill]) -> Rule {
    let mut readings = sightings
        .iter()
        .filter(|sighting| !sighting.quote.is_empty())
        .flat_map(|sighting| read::instruction(&sighting.quote, &project.root));
    if let Some(checked) = readings.find(|reading| !reading.rule.is_advice()) {
        return checked.rule;
    }
    let mut rule = advice(&one_line(&correction.quote, 400));
    let steps: Vec<String> =
        sightings.iter().filter_map(|sighting| subject_of(sighting.mistake.as_ref()?, &project.root)).collect();
    let concerns = |skill: &&Skill| {
        skill.project == project.id
            && skill.state == SkillState::Installed
            && steps.len() > 1
            && steps.iter().all(|step| skill.shape.lines().any(|own| own.starts_with(step)))
    };
    rule.spec.source =
        skills.iter().find(concerns).map(|skill| Source { skill: Some(skill.name.clone()), ..Source::default() });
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

/// Rules for the feedback that can be checked, or that the user has given more than once.
pub fn from_memory(history: &History, project: &Project, memories: &[Held]) -> Result<Vec<Idea>> {
    let feedback: Vec<&Held> = memories.iter().filter(|held| held.fact.kind == Kind::Feedback).collect();
    let here = Filter { project: Some(&project.id), ..Filter::default() };
    let corrections = if feedback.is_empty() { Vec::new() } else { history.corrections(&here)? };
    let idea = |held: &&Held| {
        // What follows the first paragraph gives reasons.
        let text = one_line(held.fact.text.split("\n\n").next()?.split("\n**").next()?, 400);
        let rule = read::instruction(&text, &project.root).swap_remove(0).rule;
        let alike = corrections.iter().filter(|correction| likeness(&correction.quote, &text) >= SAID_AGAIN_LIKENESS);
        let times = held.times.max(alike.map(|correction| correction.recurrence).sum());
        let reason = if rule.is_advice() {
            (times > 1).then(|| format!("you have said it {times} times"))?
        } else {
            "it can be checked".into()
        };
        let why = format!("The memory \"{}\" could be a rule: {reason}.", held.fact.key);
        Some(Idea { rule, why, scope: held.scope, correction: None })
    };
    Ok(feedback.iter().filter_map(idea).collect())
}

/// Advice about the command or the file behind a pattern.
pub(crate) fn from_pattern(pattern: &Pattern) -> Idea {
    let Pattern { kind, subject, conversations } = pattern;
    let shown = subject.trim_start_matches('/');
    let text = if *kind == PatternKind::Corrections {
        format!("The user has often corrected work on `{shown}`. Say what you plan before doing it.")
    } else if subject.starts_with('/') {
        format!("Edits to `{shown}` often fail. Read the file again before each one.")
    } else {
        format!("`{shown}` often fails here. Read its error and change something before running it again.")
    };
    let mut rule = advice(&text);
    rule.spec.remind = vec![reminder(subject)];
    Idea::inferred(rule, format!("It was behind the pattern \"{kind}\" in {conversations} conversations."))
}

/// What brings up advice about a command, or about a path that starts with `/`.
pub(crate) fn reminder(subject: &str) -> Matcher {
    if subject.starts_with('/') {
        Matcher::Path(subject.replace(['[', ']', '{', '}', '\\'], "?").as_str().into())
    } else {
        Matcher::Command(subject.into())
    }
}
