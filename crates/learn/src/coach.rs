//! Finds ideas for rules in what keeps happening: repeated lessons, remembered feedback and recurring failures.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use twiceshy_core::correction::{Correction, Sighting, SkillState, State};
use twiceshy_core::fact::Kind;
use twiceshy_core::rule::{CommandMatcher, Matcher, Rule, Scope, Source, Spec};
use twiceshy_core::terms::likeness;
use twiceshy_core::text::{count, one_line};
use twiceshy_judge::examples::failures;
use twiceshy_judge::paths::name_in;
use twiceshy_language::is_ordinary;
use twiceshy_memory::facts::StoredFact;
use twiceshy_reports::marks::subject_of;
use twiceshy_reports::patterns::{Pattern, PatternKind};
use twiceshy_rules::Rulebook;
use twiceshy_rules::action::{self, Grounds};
use twiceshy_rules::keep::is_twin;
use twiceshy_rules::naming::{advice, slug};
use twiceshy_store::Project;
use twiceshy_store::history::{Fix, History, Quote, Skill};

use crate::proposals::Idea;
use crate::read;

pub const MIN_RECURRENCE: u32 = 2;
const QUOTES_IN_EVIDENCE: usize = 3;
/// A correction with this share of its words in common with a memory says the same.
const SAID_AGAIN_LIKENESS: f64 = 0.6;
/// This many of each project's corrections are compared across projects.
const MAX_COMPARED: usize = 200;

/// An idea for each lesson that has no rule, although the user gave it in `min_conversations` conversations.
pub fn recurring(history: &History, project: &Project, min_conversations: u32) -> Result<Vec<Idea>> {
    let mut ideas = Vec::new();
    for lesson in history.lessons(&project.id)?.into_iter().filter(needs_rule) {
        // For a repeat that a model has found, a job drafts the rule.
        let is_left_to_job = lesson.name.is_some() && lesson.is_repeat();
        if lesson.conversations < min_conversations || is_left_to_job || history.proposal_for(lesson.id)?.is_some() {
            continue;
        }
        let rule = rule_for(&lesson, &history.sightings(lesson.id)?, project, &history.skills()?);
        ideas.push(Idea { rule, why: evidence(history, &lesson)?, scope: Scope::Private, correction: Some(lesson.id) });
    }
    Ok(ideas)
}

/// One line that says how often the user gave the lesson, and in what words.
pub(crate) fn evidence(history: &History, lesson: &Correction) -> Result<String> {
    let mut seen = HashSet::new();
    let quotes: Vec<String> = (history.quotes(lesson.id)?.iter())
        .map(|quote| format!("\"{}\"", one_line(&quote.text, 90)))
        .filter(|quote| seen.insert(letters_of(quote)))
        .take(QUOTES_IN_EVIDENCE)
        .collect();
    Ok(format!("You said this in {}: {}", count(lesson.conversations as usize, "conversation"), quotes.join(", ")))
}

/// Moves the quotes to the back whose words an earlier one has.
pub(crate) fn varied_first(mut quotes: Vec<Quote>) -> Vec<Quote> {
    let mut seen = HashSet::new();
    quotes.sort_by_cached_key(|quote| !seen.insert(letters_of(&quote.text)));
    quotes
}

/// The same for two quotes that differ only in case, spaces and punctuation.
fn letters_of(quote: &str) -> String {
    quote.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect()
}

/// A global idea for each lesson that two or more projects have, as a rule or as a correction.
pub fn across_projects(history: &History, projects: &[Project]) -> Result<Vec<Idea>> {
    let mut lessons: Vec<(&Project, Rule)> = Vec::new();
    for project in projects.iter().filter(|project| project.is_listed()) {
        for source in Rulebook::load(project).in_force().filter(|source| source.scope == Scope::Private) {
            lessons.push((project, source.rule.clone()));
        }
        for lesson in history.lessons(&project.id)?.into_iter().filter(needs_rule).take(MAX_COMPARED) {
            lessons.push((project, as_advice(&lesson)));
        }
    }
    let mut ideas = Vec::new();
    for (_, rule) in &lessons {
        let twins = lessons.iter().filter(|(_, other)| is_twin(rule, other));
        let (alike, unlike): (Vec<_>, Vec<_>) = twins.partition(|(_, other)| asks_for_the_same(rule, other));
        let mut taught_in: Vec<&Project> = alike.iter().map(|(project, _)| *project).collect();
        taught_in.dedup_by_key(|project| &project.id);
        if taught_in.len() < 2 {
            continue;
        }
        let mut rule = rule.clone();
        // These two refer to files and rules of one project.
        (rule.spec.source, rule.spec.supersedes) = Default::default();
        let names: Vec<_> = taught_in.iter().map(|project| name_among(project, projects)).collect();
        let mut why = format!("You have taught this in {}.", names.join(" and "));
        for (project, other) in unlike.iter().take(QUOTES_IN_EVIDENCE) {
            why += &format!(" In {} you taught: \"{}\"", name_among(project, projects), one_line(&other.text, 90));
        }
        ideas.push((taught_in.len(), Idea { rule, why, scope: Scope::Global, correction: None }));
    }
    // Of the ideas with one check only the first is proposed, and that should be the one that most projects have.
    ideas.sort_by_key(|(projects, _)| Reverse(*projects));
    Ok(ideas.into_iter().map(|(_, idea)| idea).collect())
}

/// Twins ban the same thing, but may differ in what to do instead: "pnpm, not npm" is not "bun, not npm".
fn asks_for_the_same(rule: &Rule, twin: &Rule) -> bool {
    if !rule.is_advice() {
        return rule.spec.instead.is_none() || rule.spec.instead == twin.spec.instead;
    }
    let words_of = |rule: &Rule| -> HashSet<String> {
        let words = rule.text.split(|letter: char| !letter.is_ascii_alphanumeric());
        words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
    };
    let (own, other) = (words_of(rule), words_of(twin));
    // The two are alike in most of their words. If each has a name that the other lacks, that is where they differ.
    let has_own_name = |a: &HashSet<String>, b: &HashSet<String>| a.difference(b).any(|term| !is_ordinary(term));
    !(has_own_name(&own, &other) && has_own_name(&other, &own))
}

/// The project's name, or its folder if another has the same name.
fn name_among(project: &Project, all: &[Project]) -> String {
    let has_namesake = all.iter().any(|other| other.id != project.id && other.name() == project.name());
    if has_namesake { project.root.display().to_string() } else { project.name() }
}

fn as_advice(lesson: &Correction) -> Rule {
    advice(&one_line(lesson.lesson.as_ref().unwrap_or(&lesson.quote), 400))
}

fn needs_rule(correction: &Correction) -> bool {
    correction.rule.is_none() && !matches!(correction.state, State::False | State::Abandoned)
}

/// A check, if the grammar finds one in any wording of the correction. Otherwise advice, which is tied to a skill or
/// to a file if every mistake was there.
fn rule_for(correction: &Correction, sightings: &[Sighting], project: &Project, skills: &[Skill]) -> Rule {
    for sighting in sightings.iter().filter(|sighting| !sighting.quote.is_empty()) {
        let rules = read::instruction(&sighting.quote, &project.root);
        if let Some(checked) = rules.into_iter().find(|parsed| !parsed.rule.is_advice()) {
            return checked.rule;
        }
    }
    let mut rule = as_advice(correction);
    if let Some(skill) = corrected_skill(sightings, project, skills) {
        rule.spec.source = Some(Source { skill: Some(skill.name.clone()), ..Source::default() });
    }
    if let Some(file) = only_corrected_file(sightings, &project.root) {
        let glob = format!("/{file}");
        if twiceshy_judge::glob::validate(&glob).is_ok() {
            rule.spec.paths.0.push(glob);
        }
    }
    rule
}

/// The installed skill that has every corrected call among its steps. One corrected call is too little to tell.
fn corrected_skill<'a>(sightings: &[Sighting], project: &Project, skills: &'a [Skill]) -> Option<&'a Skill> {
    let mistakes: Vec<String> =
        sightings.iter().filter_map(|sighting| subject_of(sighting.mistake.as_ref()?, &project.root)).collect();
    if mistakes.len() < 2 {
        return None;
    }
    skills.iter().find(|skill| {
        skill.project == project.id
            && skill.state == SkillState::Installed
            && mistakes.iter().all(|mistake| skill.shape.lines().any(|step| step.starts_with(mistake)))
    })
}

fn only_corrected_file(sightings: &[Sighting], root: &Path) -> Option<String> {
    let file_of = |sighting: &Sighting| name_in(root, sighting.mistake.as_ref()?.path()?);
    let first = file_of(sightings.first()?)?;
    sightings.iter().all(|sighting| file_of(sighting).as_ref() == Some(&first)).then_some(first)
}

/// Rules for the feedback that can be checked, or that the user has given more than once.
pub fn from_memory(history: &History, project: &Project, memories: &[StoredFact]) -> Result<Vec<Idea>> {
    let feedback: Vec<&StoredFact> = memories.iter().filter(|held| held.fact.kind == Kind::Feedback).collect();
    let corrections = if feedback.is_empty() { Vec::new() } else { history.lessons(&project.id)? };
    let idea = |held: &&StoredFact| {
        // The first paragraph is the lesson. The rest gives reasons.
        let text = one_line(held.fact.text.split("\n\n").next()?.split("\n**").next()?, 400);
        let rule = read::instruction(&text, &project.root).swap_remove(0).rule;
        let alike = corrections.iter().filter(|correction| likeness(&correction.quote, &text) >= SAID_AGAIN_LIKENESS);
        let times = held.times.max(alike.map(|correction| correction.conversations).sum());
        let reason = if !rule.is_advice() {
            "it can be checked".to_owned()
        } else if times > 1 {
            format!("you have said it {times} times")
        } else {
            return None;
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

/// The matcher that brings up advice about `subject`: a command, or a path that starts with `/`.
fn reminder(subject: &str) -> Matcher {
    if subject.starts_with('/') {
        Matcher::Path(subject.replace(['[', ']', '{', '}', '\\'], "?").as_str().into())
    } else {
        Matcher::Command(subject.into())
    }
}

/// An idea for each command that failed in several conversations, and was replaced in the same way each time.
pub(crate) fn from_fixes(history: &History, project: &Project) -> Result<Vec<Idea>> {
    let mut ideas = Vec::new();
    for (Fix { failed, worked, error }, conversations) in history.repeated_fixes(&project.id)? {
        let why = format!("In {conversations} conversations `{failed}` failed ({error}), and `{worked}` then worked.");
        ideas.push(Idea::inferred(replacement_rule(&failed, &worked), why));
    }
    Ok(ideas)
}

/// A check that stops `failed` and passes `worked`, or advice if there is no such check.
fn replacement_rule(failed: &str, worked: &str) -> Rule {
    let plain = advice(&format!("Use `{worked}`, not `{failed}`, which fails here."));
    // `worked` may wrap `failed`, as `uv run pytest` wraps `pytest`. The check then needs an exception for the wrapper.
    let wrapper = worked.strip_suffix(&format!(" {failed}")).unwrap_or(worked);
    for except in [None, Some(wrapper)] {
        let matcher = CommandMatcher { except: except.into_iter().collect(), ..failed.into() };
        let mut spec =
            Spec { matchers: vec![Matcher::Command(matcher)], instead: Some(worked.into()), ..Spec::default() };
        spec.examples.stop = vec![failed.into()];
        spec.examples.pass = vec![worked.into()];
        let rule = Rule { id: slug(&format!("no {failed}")), spec, ..plain.clone() };
        let rule = action::settle(rule, Grounds::Inferred(None));
        if twiceshy_judge::validate_new(&rule.spec).is_ok() && failures(&rule).is_empty() {
            return rule;
        }
    }
    plain
}
