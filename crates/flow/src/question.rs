//! An agent's question to a person, and the person's answer.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use twiceshy_core::Error;
use twiceshy_store::redact;

use crate::journal::Step;
use crate::machine::Phase;
use crate::prompt::fenced;
use crate::run::Run;

const MAX_ANSWER_BYTES: usize = 8 << 10;

impl Run {
    /// What the agent said, if the run is blocked because it could not go on without a person.
    pub fn question(&self) -> Option<String> {
        let answer = &self.latest(Step::ResultSubmitted, self.state.stage)?.output["answer"];
        if self.state.phase != Phase::Blocked || answer["status"] != "blocked" {
            return None;
        }
        let summary = answer["summary"].as_str().map(str::trim).filter(|summary| !summary.is_empty());
        summary.map(str::to_owned).or_else(|| self.artefact(self.state.stage).ok())
    }

    /// Records the answer, and lifts the block.
    pub fn answer(&mut self, text: &str) -> Result<()> {
        let hint = format!("`twiceshy flow status {}` says what it needs.", self.id);
        let question = self.question().context(Error::conflict("the run has no open question").hint(hint))?;
        ensure!(!text.trim().is_empty(), Error::invalid("the answer is empty"));
        ensure!(text.len() <= MAX_ANSWER_BYTES, Error::invalid("an answer may have at most 8 KiB"));
        self.record(Step::Answered, json!({ "question": question, "answer": redact(text.trim()) }), Value::Null, "ok")?;
        self.resume()
    }

    /// Every question that has been answered, for a prompt. Later stages need the answers as much as the one that asked.
    pub(crate) fn questions_and_answers(&self) -> String {
        let answered = self.entries().iter().filter(|entry| entry.step == Step::Answered);
        let pairs = answered.map(|entry| {
            let [question, answer] =
                ["question", "answer"].map(|key| fenced(entry.input[key].as_str().unwrap_or_default()));
            format!("{} asked:\n\n{question}\nThe answer:\n\n{answer}\n", entry.stage)
        });
        pairs.collect()
    }
}
