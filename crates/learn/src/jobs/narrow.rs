//! The job `narrow`: a rule stopped something that may be fine. Only the user loosens, so the answer only proposes.

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};
use twiceshy_core::rule::{Action, Example, Examples, Rule, Scope, Spec};
use twiceshy_core::text::{digest, one_line};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_judge::examples::{Trial, failures};
use twiceshy_language::Utterance;
use twiceshy_rules::draft::{Draft, MAX_LESSON_BYTES};
use twiceshy_rules::grounding::Source;
use twiceshy_rules::{Rulebook, proof, replay};
use twiceshy_store::conversation::offer;
use twiceshy_store::log::Log;
use twiceshy_store::{Project, redact};

use super::{Answered, Dispute, Job, Jobs, Mention, Subject, is_on, schema_with};
use crate::capture::proving::{foreign_requirement, text_of};
use crate::proposals;

pub(super) const PROMPT: &str = include_str!("../../prompts/narrow.md");
pub const ORIGIN: &str = "narrow";
const MAX_SHOWN: usize = 3;

/// Tells one state of a rule's check from another. A new action or a new example is no new check.
pub(crate) fn edition(rule: &Rule) -> String {
    let Spec { matchers, paths, outside_tests, agents, branches, unless_asked, .. } = &rule.spec;
    digest(&json!([matchers, paths, outside_tests, agents, branches, unless_asked]).to_string())
}

/// Returns the job's id. A team's rule has none, since twiceshy never changes one.
pub fn open(
    project: &Project,
    source: &ScopedRule,
    stopped: Option<Example>,
    said: Option<Dispute>,
) -> Result<Option<String>> {
    if source.scope == Scope::Team || source.rule.is_advice() {
        return Ok(None);
    }
    // What the user has just disputed is the agent's task now, and the caller tells it.
    let mention = if said.is_some() { Mention::Never } else { Mention::Later };
    let stopped = stopped.map(|example| Box::new(Example { branch: project.branch(), ..example }));
    super::open(
        project,
        Subject::Stop { rule: source.rule.id.clone(), check: edition(&source.rule), stopped, said },
        mention,
    )
}

pub(super) fn schema() -> Value {
    schema_with(json!({ "narrow": { "type": "boolean", "description": "false if the rule should stay as it is." } }))
}

pub(super) fn input(jobs: &Jobs, job: &Job) -> Result<Value> {
    let Subject::Stop { rule, stopped, said, .. } = &job.subject else { bail!("job {} is no narrowing", job.id) };
    let book = Rulebook::load(jobs.project);
    let rule = &book.find(rule)?.source.rule;
    let mut shown = json!(Spec { action: None, probation: None, source: None, origin: None, ..rule.spec.clone() });
    (shown["id"], shown["lesson"]) = (rule.id.as_str().into(), redact(&rule.text).into());
    Ok(json!({ "rule": shown, "stopped": stopped, "words": said.as_ref().map(|said| &said.words) }))
}

pub(super) fn answer(jobs: &Jobs, job: &Job, answer: &Value, book: &Rulebook) -> Result<Answered> {
    let Subject::Stop { rule, stopped, said, .. } = &job.subject else { bail!("job {} is no narrowing", job.id) };
    let source = &book.find(rule)?.source;
    let words = said.as_ref().map_or("", |said| &said.words);
    let narrowed = match narrowed(&source.rule, stopped.as_deref(), words, answer) {
        Ok(Some(narrowed)) => narrowed,
        Ok(None) => return Ok(Answered::done("The rule stays as it is.")),
        Err(error) => return Ok(Answered::failed(vec![format!("{error:#}")])),
    };
    let (before, after) = (Trial::new(&source.rule), Trial::new(&narrowed));
    let past = replay::quick(jobs.history, jobs.project, source.scope, &source.rule)?.hits;
    let past: Vec<Example> = past.into_iter().rev().filter_map(|hit| hit.example).collect();
    let probes =
        stopped.as_deref().into_iter().chain(&narrowed.spec.examples.pass).chain(&source.rule.spec.examples.stop);
    let freed =
        probes.chain(&past).filter(|probe| before.on_example(probe).is_some() && after.on_example(probe).is_none());
    let mut lets_through = listed(freed, &narrowed);
    if narrowed.spec.unless_asked && !source.rule.spec.unless_asked {
        lets_through = [lets_through, "a call that you ask for".into()].join(", ").trim_start_matches(", ").to_owned();
    }
    if lets_through.is_empty() {
        let failure =
            "it lets nothing through that the rule stops now. Put what the user allowed under `examples.pass`";
        return Ok(Answered::failed(vec![failure.into()]));
    }

    let change = format!(
        "It would let through {lets_through}, and still stop {}.",
        listed(narrowed.spec.examples.stop.iter(), &narrowed)
    );
    let cause = match words {
        "" => "The agent went past its warning.".to_owned(),
        words => format!("You said: \"{}\"", one_line(words, 200)),
    };
    let why = format!("{cause} {change}");
    let Some(id) = proposals::propose_change(jobs.history, jobs.project, ORIGIN, source, &narrowed, &why, None)? else {
        return Ok(Answered::done("The user has ruled on that very change before."));
    };
    if let Some(said) = said {
        offer::make(&Log::new(jobs.project, said.agent, &said.session), id)?;
    }
    let how = if said.is_some() { "say yes, or type" } else { "type" };
    Ok(Answered {
        proposal: Some(id),
        announcements: vec![format!(
            "Rule {rule} could be narrowed. {change} To apply that, {how}: accept proposal {id}"
        )],
        ..Answered::done(format!(
            "Proposal {id} narrows rule {rule}, which holds as it is until the user agrees. {change} Tell the user that, \
             and ask whether they want it. Pass their answer on with correction_coach_confirm."
        ))
    })
}

fn listed<'a>(examples: impl Iterator<Item = &'a Example>, rule: &Rule) -> String {
    let mut shown: Vec<String> = Vec::new();
    for example in examples {
        let branch = example.branch.clone().filter(|_| !rule.spec.branches.is_empty());
        let summary = format!("`{}`", one_line(&Example { branch, ..example.clone() }.summary(), 60));
        if !shown.contains(&summary) {
            shown.push(summary);
        }
    }
    let more = shown.len().saturating_sub(MAX_SHOWN);
    shown.truncate(MAX_SHOWN);
    shown.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
}

/// `None` if the answer leaves the rule as it is. An error says what to mend.
pub fn narrowed(old: &Rule, stopped: Option<&Example>, words: &str, answer: &Value) -> Result<Option<Rule>> {
    let draft = Draft::read(answer, &["narrow", "quote"])?;
    if !is_on(answer, "narrow")? {
        return Ok(None);
    }
    let mut spec = draft.laid_over(&old.spec);
    ensure!(!spec.matchers.is_empty(), "`match` is empty. Only the user can switch a rule off");
    let valid = twiceshy_judge::validate(&Spec { action: Some(Action::Warn), ..spec.clone() });
    valid.map_err(|flaw| anyhow::anyhow!("`{}`: {}", flaw.key, flaw.message))?;

    // The old examples stay where they still hold, and the drafter's own have to.
    let trial = Trial::of(&spec);
    let still = |old: &[Example], own: &[Example], stops: bool| {
        let holds = |example: &&Example| trial.on_example(example).is_some() == stops && !own.contains(example);
        own.iter().chain(old.iter().filter(holds)).cloned().collect()
    };
    let own = &draft.spec.examples;
    spec.examples = Examples {
        stop: still(&old.spec.examples.stop, &own.stop, true),
        pass: still(&old.spec.examples.pass, &own.pass, false),
    };
    let mut rule = Rule { spec, ..old.clone() };
    let failures = failures(&rule);
    ensure!(failures.is_empty(), failures.join("; "));
    ensure!(!rule.spec.examples.stop.is_empty(), "give an example of what it still stops, under `examples.stop`");
    let widened = Spec { examples: old.spec.examples.clone(), ..old.spec.clone() };
    if let Some(example) = proof::wider_than(&rule.spec, &widened) {
        bail!("it stops `{example}`, which the rule lets through now. A narrowing may add nothing");
    }

    let said = format!("{}\n{words}", old.instruction());
    let (said, actions) =
        (Utterance::new(&said), [stopped.map(text_of).unwrap_or_default(), json!(old.spec.matchers).to_string()]);
    let source = Source::new(&said, &actions);
    if let Some(failure) = foreign_requirement(&rule.spec, &source) {
        bail!(failure);
    }
    rule.spec.instead = rule.spec.instead.filter(|own| source.foreign_in(own).is_none()).or(old.spec.instead.clone());
    let lesson = source.ground(&one_line(&redact(&draft.lesson), MAX_LESSON_BYTES));
    // The agent is told the text, so the exception has to be in it.
    let with_words =
        || if words.is_empty() { old.text.clone() } else { format!("{} ({})", old.text, one_line(words, 200)) };
    rule.text = lesson.text.filter(|_| lesson.left_out.is_empty()).unwrap_or_else(with_words);
    Ok(Some(rule))
}
