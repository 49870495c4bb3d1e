//! The job `draft`: turn the user's words into a rule.

use anyhow::{Context as _, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use twiceshy_core::Mode;
use twiceshy_core::correction::Sighting;
use twiceshy_core::rule::{Example, Rule};
use twiceshy_core::terms::likeness;
use twiceshy_core::text::{clip, one_line};
use twiceshy_memory::facts::{self, Occasion};
use twiceshy_rules::draft::{Draft, GUIDE};
use twiceshy_rules::keep::Authority;
use twiceshy_store::{git, redact};

use super::advice;
use super::answer::{Answered, flag_or_true, schema_with};
use super::topic::{Context, Topic, Urgency};
use crate::capture::Capture;
use crate::said::Said;

pub(crate) const PROMPT: &str = include_str!("../../prompts/draft.md");
const REPEATED: &str = include_str!("../../prompts/draft-repeated.md");

const MAX_REPEATS: usize = 4;
const MAX_ADVICE_SHOWN: usize = 20;
const MAX_ADVICE_CHARS: usize = 120;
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
    /// Advice that the user had to say again, in the message with this key.
    Repeated { rule: String, key: String },
}

impl Topic for Words {
    fn cause(&self) -> String {
        match self {
            Self::Taught { rule, words } => format!("{rule} {words}"),
            Self::Said { key } => key.clone(),
            Self::Repeated { rule, key } => format!("{rule} {key}"),
        }
    }

    fn is_current(&self, context: &Context) -> Result<bool> {
        Ok(match self {
            Self::Taught { rule, .. } => context.book.get(rule).is_some_and(|listed| listed.in_force()),
            Self::Said { key } => !context.has_expired() && context.history.lacks_rule(key)?,
            // The job of a later repeat shows this one too.
            Self::Repeated { rule, key } => {
                !context.has_expired()
                    && context.book.get(rule).is_some_and(|listed| listed.in_force() && listed.source.rule.is_advice())
                    && latest_keys(rule, context)?.first() == Some(key)
            }
        })
    }

    fn order(&self, context: &Context) -> (Urgency, i64) {
        match self {
            Self::Taught { .. } => (Urgency::Requested, context.opened),
            Self::Said { key } | Self::Repeated { key, .. } => {
                (Urgency::Background, context.history.sighting(key).ok().flatten().map_or(0, |sighting| -sighting.at))
            }
        }
    }

    fn summary(&self, context: &Context) -> Result<String> {
        Ok(match self {
            Self::Taught { words, .. } => words.clone(),
            Self::Said { key } => context.history.sighting(key)?.map(|sighting| sighting.quote).unwrap_or_default(),
            Self::Repeated { rule, .. } => format!("a check for {rule}, which had to be repeated"),
        })
    }

    fn instructions(&self) -> String {
        let more = if matches!(self, Self::Repeated { .. }) { REPEATED } else { "" };
        [PROMPT, more, GUIDE].concat()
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
        let is_empty = draft.lesson.trim().is_empty() && draft.spec.matchers.is_empty() && draft.repeats.is_none();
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
        Words::Repeated { rule, key } => {
            let advice = &context.book.find(rule)?.source.rule;
            Ok(Said::filed_under(context.history, context.project, key)?.repeating(&advice.text))
        }
        Words::Taught { words, .. } => {
            let sighting =
                Sighting { agent: "cli".into(), session: context.id.into(), at: context.opened, ..Sighting::default() };
            let mut said = Said::by_user(words, sighting);
            said.is_latest = false;
            Ok(said)
        }
    }
}

/// The keys of the latest messages in which the user said the rule's lesson in this project, the latest first.
fn latest_keys(rule: &str, context: &Context) -> Result<Vec<String>> {
    let times = context.history.recurrences()?.remove(rule).unwrap_or_default();
    let here = times.into_iter().rev().filter(|time| time.project == context.project.id);
    Ok(here.take(MAX_REPEATS).map(|time| time.key).collect())
}

/// The advice that the words are most likely to repeat.
fn closest_advice(words: &str, context: &Context) -> Vec<String> {
    let advice = context.book.in_force().map(|source| &source.rule).filter(|rule| rule.is_advice());
    let mut scored: Vec<_> = advice.map(|rule| (likeness(&rule.text, words), rule)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let line = |(_, rule): (_, &Rule)| format!("{}: {}", rule.id, one_line(&redact(&rule.text), MAX_ADVICE_CHARS));
    scored.into_iter().take(MAX_ADVICE_SHOWN).map(line).collect()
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
    let mut input = json!({
        "words": redact(clip(&said.words, MAX_WORDS_BYTES)),
        "actions_before": briefly(&said.before),
        "actions_after": briefly(&said.accepted),
        "project": crate::adopt::layout(&git::files(&context.project.root)),
    });
    match words {
        Words::Repeated { rule, .. } => {
            let mut times = Vec::new();
            for key in latest_keys(rule, context)? {
                let said = Said::filed_under(context.history, context.project, &key)?;
                let actions: Vec<String> = said.before.iter().take(MAX_ACTIONS).map(Example::summary).collect();
                let actions: Vec<&str> = actions.iter().map(|action| clip(action, MAX_ACTION_BYTES / 4)).collect();
                times.push(json!({ "words": clip(&said.words, MAX_WORDS_BYTES / 4), "actions_before": actions }));
            }
            input["times_said"] = times.into();
        }
        Words::Said { .. } => {
            let advice = closest_advice(&said.words, context);
            if !advice.is_empty() {
                input["advice_in_force"] = advice.into();
            }
        }
        Words::Taught { .. } => {}
    }
    Ok(input)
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
        Words::Taught { rule, .. } | Words::Repeated { rule, .. } => Some(&book.find(rule)?.source),
        Words::Said { .. } => None,
    };
    let mut answered = match (draft, taught) {
        (None, None) => Answered::done("No rule was made."),
        (draft, _) if said.is_a_repeat && draft.as_ref().is_none_or(|draft| draft.spec.matchers.is_empty()) => {
            Answered::done("It stays advice.")
        }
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
