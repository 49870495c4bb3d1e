//! The job `review`: hold a turn or a diff against advice. No answer to it can change a rule.

use anyhow::Result;
use serde_json::{Value, json};
use twiceshy_core::DAY;
use twiceshy_core::record::{Entry, Firing, Response};
use twiceshy_core::rule::Action;
use twiceshy_core::text::count;
use twiceshy_store::clock;
use twiceshy_store::log::Log;

use super::answer::Answered;
use super::topic::{Context, Topic, Urgency};
use crate::reviewer::{Case, Outcome, proved};

const PROMPT: &str = include_str!("../../prompts/review.md");
/// The failures go into the next question, which has to stay short.
const MAX_FAILURES: usize = 5;

impl Topic for Box<Case> {
    fn cause(&self) -> String {
        let turn = self.turn.as_ref().map(|turn| (&turn.session, &turn.story.request, &turn.story.reply));
        json!([turn, self.digest_of_changes()]).to_string() + self.model.as_deref().unwrap_or_default()
    }

    /// The files have moved on by then.
    fn is_current(&self, context: &Context) -> Result<bool> {
        Ok(clock::now() - context.opened < DAY)
    }

    /// The user waits for the review of a diff, and most of all for the latest. A turn's is the extractor's work.
    fn order(&self, context: &Context) -> (Urgency, i64) {
        (if self.turn.is_some() { Urgency::Idle } else { Urgency::Requested }, -context.opened)
    }

    fn summary(&self, _: &Context) -> Result<String> {
        let names: Vec<&str> = self.files.iter().map(|file| file.name.as_str()).collect();
        Ok(format!(
            "{} against {}",
            if names.is_empty() { "a turn".into() } else { names.join(", ") },
            count(self.advice.len(), "rule")
        ))
    }

    fn instructions(&self) -> String {
        PROMPT.to_owned()
    }

    fn input(&self, _: &Context) -> Result<Value> {
        Ok(Case::input(self))
    }

    fn schema(&self) -> Value {
        let finding = json!({
            "type": "object",
            "properties": {
                "rule": { "type": "string", "description": "The id of one piece of the advice" },
                "why": { "type": "string" },
                "file": { "type": "string", "description": "Empty if the quote is from the reply" },
                "quote": { "type": "string" },
            },
            "required": ["rule", "why", "file", "quote"],
            "additionalProperties": false,
        });
        json!({
            "type": "object",
            "properties": { "findings": { "type": "array", "items": finding } },
            "required": ["findings"],
            "additionalProperties": false,
        })
    }

    fn answer(&mut self, context: &Context, answer: &Value) -> Result<Answered> {
        // What an earlier try proved stands, even if this answer only mends the rest.
        let earlier = Outcome::of(context.project, context.id).unwrap_or_default().findings;
        let (findings, mut flaws) = match proved(self, answer, earlier) {
            Ok(proved) => proved,
            Err(error) => return Ok(Answered::invalid(&error)),
        };
        let dropped = flaws.len();
        if dropped > 0 && self.turn.is_none() {
            Outcome { findings, dropped, failure: None }.save(context.project, context.id)?;
            flaws.truncate(MAX_FAILURES);
            return Ok(Answered { result: "The review is not complete.".into(), ..Answered::failed(flaws) });
        }
        let mut result = format!("The review is done, with {}.", count(findings.len(), "finding"));
        if dropped > 0 {
            result += &format!(" {dropped} more named none of the rules, or quoted no added line and not the reply.");
        }
        match &self.turn {
            Some(turn) => {
                let reviewed = self.advice.iter().map(|own| firing(&own.id, Response::Reviewed, context.id, ""));
                Log::new(context.project, turn.agent, &turn.session).append(reviewed)?;
            }
            None => result += " Run the same `twiceshy check --review` again to see the result.",
        }
        Outcome { findings, dropped, failure: None }.save(context.project, context.id)?;
        Ok(Answered::done(result))
    }
}

/// The entry for what a second model made of some advice. It has the job's id as its fingerprint.
pub fn firing(rule: &str, response: Response, job: &str, what: &str) -> Entry {
    let (rule, fingerprint, what) = (rule.to_owned(), job.to_owned(), what.to_owned());
    Entry::Fired(Firing {
        rule,
        action: Action::Suggest,
        response,
        call: String::new(),
        fingerprint,
        what,
        instead: None,
    })
}
