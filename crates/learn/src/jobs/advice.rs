//! The job `advice`: say when advice matters, for advice that was stored without that.

use std::collections::HashSet;

use anyhow::{Context as _, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use twiceshy_core::Mode;
use twiceshy_core::change::ChangeReason;
use twiceshy_core::correction::Correction;
use twiceshy_core::rule::{Action, Scope, Spec};
use twiceshy_core::text::{count, is_cjk, one_line};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_judge::glob;
use twiceshy_rules::draft::{Draft, outline};
use twiceshy_rules::occasions::{Asked, Occasions};
use twiceshy_rules::{Rulebook, Transaction};
use twiceshy_store::history::Filter;
use twiceshy_store::{Project, git, redact};

use super::answer::Answered;
use super::draft::Words;
use super::queue::{self, Job, Mention};
use super::topic::{Context, Subject, Topic, Urgency};

const PROMPT: &str = include_str!("../../prompts/advice.md");
const KEYS: [&str; 5] = ["id", "before", "after", "paths", "situations"];
const MAX_IN_A_JOB: usize = 40;
const MAX_WORDS_CHARS: usize = 300;
/// The user's languages are told from this many of their latest corrections.
const CORRECTIONS_READ: usize = 200;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Batch {
    /// The ids of the rules that are not settled yet.
    rules: Vec<String>,
}

fn lacks_occasions(source: &ScopedRule, asked: &Asked) -> bool {
    let rule = &source.rule;
    rule.is_advice()
        && rule.action != Action::Passive
        && !rule.is_adopted()
        && rule.spec.situations.is_empty()
        && !asked.has(rule)
}

/// Opens jobs for the advice that no `open` job is about. Returns whether there was any.
pub(super) fn open_missing(project: &Project, book: &Rulebook, open: &[Job]) -> Result<bool> {
    let mut in_a_job = HashSet::new();
    for job in open {
        match &job.subject {
            Subject::Advice(batch) => in_a_job.extend(&batch.rules),
            Subject::Draft(Words::Taught { rule, .. }) => in_a_job.extend([rule]),
            _ => {}
        }
    }
    let asked = Asked::load(project);
    let waiting = book.in_force().filter(|source| lacks_occasions(source, &asked));
    let ids: Vec<String> = waiting.map(|source| &source.rule.id).filter(|id| !in_a_job.contains(id)).cloned().collect();
    for (number, rules) in ids.chunks(MAX_IN_A_JOB).enumerate() {
        // More than one is too much to do on the side.
        let mention = if number == 0 { Mention::Later } else { Mention::Never };
        queue::reopen(project, Subject::Advice(Batch { rules: rules.to_vec() }), mention)?;
    }
    Ok(!ids.is_empty())
}

impl Batch {
    fn waiting<'b>(&self, context: &Context<'b>) -> Vec<&'b ScopedRule> {
        let asked = Asked::load(context.project);
        let in_batch = context.book.in_force().filter(|source| self.rules.contains(&source.rule.id));
        in_batch.filter(|source| lacks_occasions(source, &asked)).collect()
    }
}

impl Topic for Batch {
    fn cause(&self) -> String {
        self.rules.join(" ")
    }

    fn is_current(&self, context: &Context) -> Result<bool> {
        Ok(!self.waiting(context).is_empty())
    }

    fn order(&self, _: &Context) -> (Urgency, i64) {
        (Urgency::Background, i64::MAX - 1)
    }

    fn summary(&self, context: &Context) -> Result<String> {
        Ok(format!("when to give the advice of {}", count(self.waiting(context).len(), "rule")))
    }

    fn instructions(&self) -> String {
        PROMPT.into()
    }

    fn input(&self, context: &Context) -> Result<Value> {
        let Context { history, project, .. } = *context;
        let corrections = history.corrections(&Filter { project: Some(&project.id), ..Filter::default() })?;
        let shown = |ScopedRule { rule, .. }: &ScopedRule| {
            let mut shown = json!({ "id": rule.id, "text": redact(&rule.as_advice()) });
            let taught_in = corrections.iter().find(|correction| correction.rule.as_ref() == Some(&rule.id));
            if let Some(correction) = taught_in.filter(|correction| !rule.text.contains(correction.quote.trim())) {
                shown["said"] = one_line(&correction.quote, MAX_WORDS_CHARS).into();
            }
            shown
        };
        Ok(json!({
            "languages": languages(&corrections, context.book),
            "project": crate::adopt::layout(&git::files(&project.root)),
            "advice": self.waiting(context).into_iter().map(shown).collect::<Value>(),
        }))
    }

    fn schema(&self) -> Value {
        let mut properties = outline();
        properties.retain(|key, _| KEYS.contains(&key.as_str()));
        let entry = json!({ "type": "object", "properties": properties, "required": ["id"] });
        json!({ "type": "object", "properties": { "advice": { "type": "array", "items": entry } }, "required": ["advice"] })
    }

    fn answer(&mut self, context: &Context, answer: &Value) -> Result<Answered> {
        let entries = answer["advice"].as_array().map_or(&[][..], Vec::as_slice);
        let files = git::files(&context.project.root);
        let (mut settled, mut failures) = (Vec::new(), Vec::new());
        for source in self.waiting(context) {
            let entry = entries.iter().find(|entry| entry["id"] == source.rule.id.as_str());
            match entry.context("it has no entry under `advice`").and_then(|entry| read(entry, source, &files)) {
                Ok(occasions) => settled.push((source, occasions)),
                Err(error) => {
                    failures.push(format!("{}: {error:#}", source.rule.id));
                    settled.extend(context.is_last_try.then(|| (source, Occasions::default())));
                }
            }
        }
        let announcements = settle(context.project, &settled)?;
        let given_up = if context.is_last_try { failures.len() } else { 0 };
        let result = format!("Settled {}.", count(settled.len() - given_up, "rule"));
        Ok(Answered { done: failures.is_empty(), failures, result, announcements, ..Answered::default() })
    }
}

fn read(entry: &Value, source: &ScopedRule, files: &[String]) -> Result<Occasions> {
    let mut entry = entry.as_object().cloned().unwrap_or_default();
    entry.retain(|key, _| KEYS.contains(&key.as_str()));
    prove(Draft::read(&entry.into(), &[])?.spec, source, files)
}

/// With `paths`, advice is no longer said for other files. So they have to be real, and a global rule gets none.
pub(super) fn prove(spec: Spec, source: &ScopedRule, files: &[String]) -> Result<Occasions> {
    let mut occasions = Occasions::of(spec);
    // They would not be used.
    if !source.rule.spec.paths.is_empty() {
        occasions.paths.0.clear();
    }
    let mut alone = Spec::default();
    occasions.fill_in(&mut alone);
    twiceshy_judge::validate_new(&alone).map_err(|flaw| anyhow::anyhow!("`{}`: {}", flaw.key, flaw.message))?;
    for pattern in occasions.paths.iter().filter(|pattern| !pattern.starts_with('!')) {
        let is_real = files.iter().any(|file| glob::covers(pattern, file));
        ensure!(is_real, "`{}` matches no file of the project", one_line(pattern, 60));
    }
    let is_for_any_project = |pattern: &String| pattern.starts_with("*.");
    if source.scope == Scope::Global && !occasions.paths.iter().all(is_for_any_project) {
        occasions = Occasions { situations: occasions.situations, ..Occasions::default() };
    }
    Ok(occasions)
}

/// Returns what to tell the user.
pub(super) fn settle(project: &Project, settled: &[(&ScopedRule, Occasions)]) -> Result<Vec<String>> {
    let (mut asked, mut timed) = (Asked::load(project), 0);
    for (source, occasions) in settled {
        let mut spec = source.rule.spec.clone();
        occasions.fill_in(&mut spec);
        timed += usize::from(spec.timetable() != source.rule.spec.timetable());
        // Each is an operation of its own, so that reverting one rule leaves the others.
        let amend = |change: &mut Transaction| change.amend(source, |spec| occasions.fill_in(spec));
        // A file that cannot be changed is treated as the team's are.
        let is_in_its_file = source.scope != Scope::Team
            && Transaction::run(project, ChangeReason::GivenAMoment, Mode::Apply, amend).is_ok();
        asked.note(&source.rule, if is_in_its_file { Occasions::default() } else { occasions.clone() });
    }
    asked.save(project)?;
    let line =
        format!("The advice of {} now has a moment. To see when: twiceshy explain --advice", count(timed, "rule"));
    Ok((timed > 0).then_some(line).into_iter().collect())
}

/// A short text in each script that the user writes in, from which a model can tell the languages.
fn languages(corrections: &[Correction], book: &Rulebook) -> Vec<String> {
    let quotes = corrections.iter().take(CORRECTIONS_READ).map(|correction| &correction.quote);
    let script = |text: &str| match text.chars().filter(|c| c.is_alphabetic()).max() {
        Some(last) if is_cjk(last) => u32::MAX,
        last => last.map_or(0, |last| u32::from(last) >> 7),
    };
    let mut seen = HashSet::new();
    let own = book.in_force().map(|source| &source.rule.text).chain(quotes).filter(|text| seen.insert(script(text)));
    own.take(3).map(|text| format!("the language of \"{}\"", one_line(&redact(text), 40))).collect()
}
