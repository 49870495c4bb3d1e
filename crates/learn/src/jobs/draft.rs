//! The job `draft`: turn the user's words into a rule.

use anyhow::{Context as _, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use twiceshy_core::Mode;
use twiceshy_core::correction::Sighting;
use twiceshy_core::rule::Example;
use twiceshy_core::text::clip;
use twiceshy_memory::facts::{self, Occasion};
use twiceshy_rules::draft::{Draft, GUIDE};
use twiceshy_rules::keep::Authority;
use twiceshy_store::git;

use super::advice;
use super::answer::{Answered, flag_or_true, schema_with};
use super::topic::{Context, Topic, Urgency};
use crate::capture::Capture;
use crate::said::Said;

pub(crate) const PROMPT: &str = include_str!("../../prompts/draft.md");

const MAX_WORDS_BYTES: usize = 2000;
const MAX_ACTION_BYTES: usize = 1000;
const MAX_ACTIONS: usize = 3;

/// Where the words come from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Words {
    /// A rule that was given to `teach`, and whose text no check covers in full.
    Taught { rule: String, words: String },
    /// A message that looks like a lesson, by its key in the history.
    Said { key: String },
}

impl Topic for Words {
    fn cause(&self) -> String {
        match self {
            Self::Taught { rule, words } => format!("{rule} {words}"),
            Self::Said { key } => key.clone(),
        }
    }

    fn is_current(&self, context: &Context) -> Result<bool> {
        Ok(match self {
            Self::Taught { rule, .. } => context.book.get(rule).is_some_and(|listed| listed.in_force()),
            Self::Said { key } => !context.has_expired() && context.history.lacks_rule(key)?,
        })
    }

    fn order(&self, context: &Context) -> (Urgency, i64) {
        match self {
            Self::Taught { .. } => (Urgency::Requested, context.opened),
            Self::Said { key } => {
                (Urgency::Background, context.history.sighting(key).ok().flatten().map_or(0, |sighting| -sighting.at))
            }
        }
    }

    fn summary(&self, context: &Context) -> Result<String> {
        Ok(match self {
            Self::Taught { words, .. } => words.clone(),
            Self::Said { key } => context.history.sighting(key)?.map(|sighting| sighting.quote).unwrap_or_default(),
        })
    }

    fn instructions(&self) -> String {
        [PROMPT, GUIDE].concat()
    }

    fn input(&self, context: &Context) -> Result<Value> {
        input(self, context)
    }

    fn schema(&self) -> Value {
        schema()
    }

    fn answer(&mut self, context: &Context, answer: &Value) -> Result<Answered> {
        apply(self, context, answer)
    }
}

/// A model's answer, once its form has been checked.
#[derive(Debug)]
pub struct DraftAnswer {
    /// `None` if the words are no lesson.
    pub draft: Option<Draft>,
    pub fact: Option<facts::FactDraft>,
}

impl DraftAnswer {
    pub fn read(answer: &Value) -> Result<Self> {
        let fact: Option<facts::FactDraft> =
            serde_json::from_value(answer["memory"].clone()).context("`memory` is not valid")?;
        let draft = Draft::read(answer, &["lasting", "memory", "quote"])?;
        ensure!(draft.spec.supersedes.is_empty(), "an answer cannot supersede a rule");
        let is_empty = draft.lesson.trim().is_empty() && draft.spec.matchers.is_empty();
        let is_lasting = flag_or_true(answer, "lasting")?;
        if is_lasting && is_empty && fact.is_none() {
            bail!("give a `lesson`, or answer {{\"lasting\": false}}");
        }
        let draft = if is_lasting && !is_empty { Some(draft) } else { None };
        Ok(Self { draft, fact })
    }
}

pub(crate) fn schema() -> Value {
    let text = json!({ "type": "string" });
    let kinds = json!({ "enum": twiceshy_core::fact::Kind::ALL });
    schema_with(json!({
        "lasting": { "type": "boolean", "description": "false if the words hold no lesson for later conversations." },
        "memory": { "type": "object", "properties": { "fact": text, "key": text, "type": kinds } },
    }))
}

fn said(words: &Words, context: &Context) -> Result<Said> {
    match words {
        Words::Said { key } => Said::filed_under(context.history, context.project, key),
        Words::Taught { words, .. } => {
            let sighting =
                Sighting { agent: "cli".into(), session: context.id.into(), at: context.opened, ..Sighting::default() };
            let mut said = Said::by_user(words, sighting);
            said.is_latest = false;
            Ok(said)
        }
    }
}

fn input(words: &Words, context: &Context) -> Result<Value> {
    let said = said(words, context)?;
    let brief = |action: &Example| {
        let short = |text: &Option<String>| text.as_deref().map(|text| clip(text, MAX_ACTION_BYTES).to_owned());
        let (command, was, content, reply) =
            (short(&action.command), short(&action.was), short(&action.content), short(&action.reply));
        Example { command, was, content, reply, after: Vec::new(), ..action.clone() }
    };
    let briefly = |actions: &[Example]| actions.iter().take(MAX_ACTIONS).map(brief).collect::<Vec<_>>();
    Ok(json!({
        "words": clip(&said.words, MAX_WORDS_BYTES),
        "actions_before": briefly(&said.before),
        "actions_after": briefly(&said.accepted),
        "project": crate::adopt::layout(&git::files(&context.project.root)),
    }))
}

fn apply(words: &Words, context: &Context, answer: &Value) -> Result<Answered> {
    let &Context { history, project, book, .. } = context;
    let said = said(words, context)?;
    let DraftAnswer { draft, fact } = match DraftAnswer::read(answer) {
        Ok(answer) => answer,
        Err(error) => return Ok(Answered::invalid(&error)),
    };
    let fact = match fact.map(|fact| said.fact(&fact)).transpose() {
        Ok(fact) => fact,
        Err(error) => return Ok(Answered::invalid(&error)),
    };
    let taught = match words {
        Words::Taught { rule, .. } => Some(&book.find(rule)?.source),
        Words::Said { .. } => None,
    };
    let mut answered = match (draft, taught) {
        (None, None) => Answered::done("No rule was made."),
        (draft, Some(advice)) if draft.as_ref().is_none_or(|draft| draft.spec.matchers.is_empty()) => {
            match advice::prove(draft.unwrap_or_default().spec, advice, &git::files(&project.root)) {
                Ok(occasions) => Answered {
                    announcements: advice::settle(project, &[(advice, occasions)])?,
                    ..Answered::done("It stays advice.")
                },
                Err(error) => return Ok(Answered::invalid(&error)),
            }
        }
        (draft, _) => {
            let capture =
                Capture { history, project, author: Authority::Other, in_place_of: taught, mode: Mode::Apply };
            let captured = capture.run(&said, &draft.unwrap_or_default())?;
            if !captured.failures.is_empty() {
                return Ok(Answered::failed(captured.failures));
            }
            Answered {
                announcements: captured.announcement.iter().cloned().collect(),
                rule: captured.rule.clone(),
                proposal: captured.proposal,
                ..Answered::done(captured.report())
            }
        }
    };
    if let Some(fact) = fact {
        answered.announcements.extend(facts::keep(project, &fact, Occasion::Found)?);
    }
    Ok(answered)
}
