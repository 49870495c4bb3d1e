//! The job `narrow`: a rule stopped a call that may be fine, so a model drafts a narrower check.
//!
//! Only the user may loosen a rule, so an answer only makes a proposal.

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use twiceshy_core::event::Agent;
use twiceshy_core::rule::{Action, Example, Examples, Rule, Scope, Spec};
use twiceshy_core::text::one_line;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_judge::examples::{Trial, failures};
use twiceshy_language::Utterance;
use twiceshy_rules::draft::{Draft, GUIDE, MAX_LESSON_BYTES};
use twiceshy_rules::grounding::Source;
use twiceshy_rules::{proof, replay};
use twiceshy_store::conversation::offer;
use twiceshy_store::history::History;
use twiceshy_store::log::Log;
use twiceshy_store::{Project, redact};

use super::answer::{Answered, flag_or_true, schema_with};
use super::queue::{self, Mention};
use super::topic::{Context, Subject, Topic, Urgency};
use crate::capture::proving::{foreign_requirement, text_of};
use crate::proposals::{self, ProposalOrigin, check_digest};

const PROMPT: &str = include_str!("../../prompts/narrow.md");
const MAX_SHOWN: usize = 3;

/// A rule that may be too wide, and the call that it stopped.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stop {
    pub rule: String,
    /// The rule's `check_digest` when the job was opened.
    check: String,
    stopped: Option<Box<Example>>,
    said: Option<Dispute>,
}

/// What the user said after a rule stopped a call, and in which conversation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dispute {
    pub words: String,
    pub agent: Agent,
    pub session: String,
}

/// Opens a job and returns its id. Advice has no check to narrow, and twiceshy never changes a team's rule.
pub fn open(
    project: &Project,
    source: &ScopedRule,
    stopped: Option<Example>,
    said: Option<Dispute>,
) -> Result<Option<String>> {
    if source.scope == Scope::Team || source.rule.is_advice() {
        return Ok(None);
    }
    // When the user has just disputed a stop, the caller tells the agent of the job at once.
    let mention = if said.is_some() { Mention::Never } else { Mention::Later };
    let stopped = stopped.map(|example| Box::new(Example { branch: project.branch(), ..example }));
    let stop = Stop { rule: source.rule.id.clone(), check: check_digest(&source.rule), stopped, said };
    queue::open(project, Subject::Narrow(stop), mention)
}

impl Topic for Stop {
    fn cause(&self) -> String {
        format!("{} {} {:?}", self.rule, self.check, self.said.as_ref().map(|said| (&said.session, &said.words)))
    }

    fn is_current(&self, context: &Context) -> Result<bool> {
        let rule = context.book.get(&self.rule).filter(|listed| listed.in_force());
        Ok(!context.has_expired() && rule.is_some_and(|listed| check_digest(&listed.source.rule) == self.check))
    }

    fn order(&self, context: &Context) -> (Urgency, i64) {
        (Urgency::Obstacle, -context.opened)
    }

    fn summary(&self, _: &Context) -> Result<String> {
        let cause = self.said.as_ref().map_or("the agent went past its warning", |said| &said.words);
        Ok(format!("{}: {cause}", self.rule))
    }

    fn instructions(&self) -> String {
        [PROMPT, GUIDE].concat()
    }

    fn input(&self, context: &Context) -> Result<Value> {
        let rule = &context.book.find(&self.rule)?.source.rule;
        let mut shown = json!(Spec { action: None, probation: None, source: None, origin: None, ..rule.spec.clone() });
        (shown["id"], shown["lesson"]) = (rule.id.as_str().into(), redact(&rule.text).into());
        Ok(json!({ "rule": shown, "stopped": self.stopped, "words": self.said.as_ref().map(|said| &said.words) }))
    }

    fn schema(&self) -> Value {
        schema_with(
            json!({ "narrow": { "type": "boolean", "description": "false if the rule should stay as it is." } }),
        )
    }

    fn answer(&mut self, context: &Context, answer: &Value) -> Result<Answered> {
        propose(self, context, answer)
    }
}

fn propose(Stop { rule, stopped, said, .. }: &Stop, context: &Context, answer: &Value) -> Result<Answered> {
    let &Context { history, project, book, .. } = context;
    let source = &book.find(rule)?.source;
    let words = said.as_ref().map_or("", |said| &said.words);
    let narrowed = match narrowed(&source.rule, stopped.as_deref(), words, answer) {
        Ok(Some(narrowed)) => narrowed,
        Ok(None) => return Ok(Answered::done("The rule stays as it is.")),
        Err(error) => return Ok(Answered::invalid(&error)),
    };
    let lets_through = newly_allowed(history, project, source, &narrowed, stopped.as_deref())?;
    if lets_through.is_empty() {
        let failure =
            "it lets nothing through that the rule stops now. Put what the user allowed under `examples.pass`";
        return Ok(Answered::failed(vec![failure.into()]));
    }

    let change = format!(
        "It would let through {}, and still stop {}.",
        lets_through.join(", "),
        summarise(narrowed.spec.examples.stop.iter(), &narrowed)
    );
    let cause = match words {
        "" => "The agent went past its warning.".to_owned(),
        words => format!("You said: \"{}\"", one_line(words, 200)),
    };
    let why = format!("{cause} {change}");
    let Some(id) = proposals::propose_change(history, project, ProposalOrigin::Narrow, source, &narrowed, &why, None)?
    else {
        return Ok(Answered::done("The user has ruled on that very change before."));
    };
    if let Some(said) = said {
        offer::make(&Log::new(project, said.agent, &said.session), id)?;
    }
    let how = if said.is_some() { "say yes, or type" } else { "type" };
    Ok(Answered {
        proposal: Some(id),
        announcements: vec![format!(
            "Rule {rule} could be narrowed. {change} To apply that, {how}: accept proposal {id}"
        )],
        ..Answered::done(format!(
            "Proposal {id} narrows rule {rule}, which holds as it is until the user agrees. {change} Tell the user \
             that, and ask whether they want it. Pass their answer on with correction_coach_confirm."
        ))
    })
}

/// Phrases for what `narrowed` lets through and the rule stops now. Empty if there is nothing.
fn newly_allowed(
    history: &History,
    project: &Project,
    source: &ScopedRule,
    narrowed: &Rule,
    stopped: Option<&Example>,
) -> Result<Vec<String>> {
    let old = &source.rule;
    let hits = replay::quick(history, project, source.scope, old)?.hits;
    let past: Vec<Example> = hits.into_iter().rev().filter_map(|hit| hit.example).collect();
    let known_calls =
        stopped.into_iter().chain(&narrowed.spec.examples.pass).chain(&old.spec.examples.stop).chain(&past);
    let (before, after) = (Trial::new(old), Trial::new(narrowed));
    let freed: Vec<&Example> =
        known_calls.filter(|call| before.on_example(call).is_some() && after.on_example(call).is_none()).collect();
    let mut phrases = Vec::new();
    if !freed.is_empty() {
        phrases.push(summarise(freed.into_iter(), narrowed));
    }
    if narrowed.spec.unless_asked && !old.spec.unless_asked {
        phrases.push("a call that you ask for".to_owned());
    }
    Ok(phrases)
}

/// The first few different examples, as a phrase. Their branch is shown only if the rule depends on it.
fn summarise<'a>(examples: impl Iterator<Item = &'a Example>, rule: &Rule) -> String {
    let mut shown: Vec<String> = Vec::new();
    for example in examples {
        let branch = if rule.spec.branches.is_empty() { None } else { example.branch.clone() };
        let summary = format!("`{}`", one_line(&Example { branch, ..example.clone() }.summary(), 60));
        if !shown.contains(&summary) {
            shown.push(summary);
        }
    }
    let more = shown.len().saturating_sub(MAX_SHOWN);
    shown.truncate(MAX_SHOWN);
    let shown = shown.join(", ");
    if more > 0 { format!("{shown} and {more} more") } else { shown }
}

/// The rule as the answer narrows it, or `None` if it is to stay. An error tells the model what to correct.
pub fn narrowed(old: &Rule, stopped: Option<&Example>, words: &str, answer: &Value) -> Result<Option<Rule>> {
    let draft = Draft::read(answer, &["narrow", "quote"])?;
    if !flag_or_true(answer, "narrow")? {
        return Ok(None);
    }
    let mut spec = draft.laid_over(&old.spec);
    ensure!(!spec.matchers.is_empty(), "`match` is empty. Only the user can switch a rule off");
    let valid = twiceshy_judge::validate_new(&Spec { action: Some(Action::Warn), ..spec.clone() });
    valid.map_err(|flaw| anyhow::anyhow!("`{}`: {}", flaw.key, flaw.message))?;

    // All of the answer's examples have to hold. An old example is kept only if it still does.
    let trial = Trial::of(&spec);
    let merge = |old: &[Example], new: &[Example], must_stop: bool| {
        let stays = |example: &&Example| trial.on_example(example).is_some() == must_stop && !new.contains(example);
        new.iter().chain(old.iter().filter(stays)).cloned().collect()
    };
    spec.examples = Examples {
        stop: merge(&old.spec.examples.stop, &draft.spec.examples.stop, true),
        pass: merge(&old.spec.examples.pass, &draft.spec.examples.pass, false),
    };
    let mut rule = Rule { spec, ..old.clone() };
    let failures = failures(&rule);
    ensure!(failures.is_empty(), failures.join("; "));
    ensure!(!rule.spec.examples.stop.is_empty(), "give an example of what it still stops, under `examples.stop`");
    if let Some(example) = proof::wider_than(&rule.spec, &old.spec) {
        bail!("it stops `{example}`, which the rule lets through now. A narrowing may add nothing");
    }

    let said = format!("{}\n{words}", old.instruction());
    let said = Utterance::new(&said);
    let actions = [stopped.map(text_of).unwrap_or_default(), json!(old.spec.matchers).to_string()];
    let source = Source::new(&said, &actions);
    if let Some(failure) = foreign_requirement(&rule.spec, &source) {
        bail!(failure);
    }
    if rule.spec.instead.as_ref().is_none_or(|instead| source.foreign_in(instead).is_some()) {
        rule.spec.instead = old.spec.instead.clone();
    }
    let lesson = source.ground(&one_line(&redact(&draft.lesson), MAX_LESSON_BYTES));
    rule.text = match lesson.text {
        Some(text) if lesson.left_out.is_empty() => text,
        _ if words.is_empty() => old.text.clone(),
        // Agents are shown the text, so it has to mention the exception.
        _ => format!("{} ({})", old.text, one_line(words, 200)),
    };
    Ok(Some(rule))
}
