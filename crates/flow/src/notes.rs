//! What a person has written to a run: feedback for a stage, and notes that came with a go or a no-go.

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};
use twiceshy_core::{Error, Millis};
use twiceshy_store::redact;

use crate::feedback::MAX_ISSUE_BYTES;
use crate::journal::{Entry, Step};
use crate::machine::Decision;
use crate::run::Run;
use crate::stage::Stage;

#[derive(Serialize)]
pub struct Note {
    #[serde(skip)]
    pub at: Millis,
    pub text: String,
    /// The stage that was decided on, or else the one that the feedback is for.
    pub stage: Stage,
    /// `None` for feedback, which may have sent the run back.
    pub decision: Option<Decision>,
    /// The id of the rule that holds the lesson of the feedback.
    pub rule: Option<String>,
}

impl Note {
    fn of(entry: &Entry) -> Option<Self> {
        let decision: Option<Decision> = entry.read(&entry.input["decision"]).ok()?;
        Some(Self {
            at: entry.at,
            text: entry.input["issue"].as_str()?.to_owned(),
            stage: entry.read(&entry.input[if decision.is_some() { "source" } else { "target" }]).ok()?,
            decision,
            rule: entry.output["rule"].as_str().map(str::to_owned),
        })
    }
}

impl Run {
    /// The oldest first.
    pub fn notes(&self) -> Vec<Note> {
        self.entries().iter().filter(|entry| entry.step == Step::FeedbackGiven).filter_map(Note::of).collect()
    }

    /// A go or a no-go. The stages after a go read the note. It finds no fault, so nothing is learned from it.
    pub fn decide_with_note(&mut self, decision: Decision, to: Option<Stage>, note: &str) -> Result<()> {
        if note.len() > MAX_ISSUE_BYTES {
            return Err(Error::invalid("a note may have at most 8 KiB").into());
        }
        let input = json!({ "source": self.state.stage, "decision": decision, "issue": redact(note.trim()) });
        self.decide(decision, to)?;
        if note.trim().is_empty() { Ok(()) } else { self.record(Step::FeedbackGiven, input, Value::Null, "ok") }
    }
}
