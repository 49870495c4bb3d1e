//! A person's feedback on a stage. It goes into that stage's prompt in this run, and is kept as a correction.

use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use twiceshy_core::correction::Sighting;
use twiceshy_core::text::digest;
use twiceshy_core::{Error, Mode};
use twiceshy_language::Utterance;
use twiceshy_learn::capture::{Capture, Captured};
use twiceshy_learn::filing::{CorrectionFiler, Filing};
use twiceshy_learn::read;
use twiceshy_learn::said::Said;
use twiceshy_rules::draft::Draft;
use twiceshy_rules::keep::Authority;
use twiceshy_store::history::History;
use twiceshy_store::{clock, redact, redact_json};

use crate::answer::Severity;
use crate::journal::Step;
use crate::machine::{Decision, Input};
use crate::run::Run;
use crate::stage::Stage;

pub(crate) const MAX_ISSUE_BYTES: usize = 8 << 10;
/// A longer issue is taken for a report about this run, and not for a standing instruction.
const MAX_LESSON_BYTES: usize = 500;

#[derive(Serialize)]
pub struct Feedback {
    /// The stage at which the issue was noticed.
    pub source: Stage,
    /// The stage that has to fix the issue.
    pub target: Stage,
    pub issue: String,
    pub severity: Severity,
    /// What should hold from now on.
    pub lesson: Option<String>,
}

impl Feedback {
    /// Records the feedback. `with_rework` also sends the run back to the target stage.
    pub fn give(&self, run: &mut Run, history: &History, with_rework: bool) -> Result<Captured> {
        if !self.issue.contains(char::is_alphanumeric) {
            return Err(Error::invalid("the issue is empty").into());
        }
        if self.issue.len() > MAX_ISSUE_BYTES {
            return Err(Error::invalid("an issue may have at most 8 KiB").into());
        }
        if with_rework {
            // An illegal rework is refused before anything is learned or recorded.
            stage_after_rework(run, Some(self.target))?;
        }
        let captured = self.learn(run, history)?;
        let mut input = json!(self);
        redact_json(&mut input);
        let output = json!({ "correction": captured.correction, "rule": captured.rule });
        run.record(Step::FeedbackGiven, input, output, "ok")?;
        if with_rework {
            run.decide(Decision::Rework, Some(self.target))?;
        }
        Ok(captured)
    }

    /// Whether the issue says how to work from now on. "The button is off centre" is about this run alone.
    fn is_lesson(&self, run: &Run) -> bool {
        if self.issue.len() > MAX_LESSON_BYTES {
            return false;
        }
        let has_check = read::instruction(&self.issue, &run.project.root).iter().any(|found| !found.rule.is_advice());
        has_check || Utterance::new(&self.issue).is_lasting()
    }

    /// A lesson becomes a rule at once. Any other issue is filed as a correction, and makes a rule only if it recurs.
    fn learn(&self, run: &Run, history: &History) -> Result<Captured> {
        let sighting = Sighting {
            agent: "flow".into(),
            session: run.id.clone(),
            at: clock::now(),
            quote: redact(&self.issue),
            ..Sighting::default()
        };
        if self.lesson.is_some() || self.is_lesson(run) {
            let capture = Capture {
                history,
                project: &run.project,
                author: Authority::User,
                in_place_of: None,
                mode: Mode::Apply,
            };
            let draft = Draft { lesson: self.lesson.clone().unwrap_or_default(), ..Draft::default() };
            return capture.run(&Said::by_user(&self.issue, sighting), &draft);
        }
        let key = digest(&format!("flow {} {}", run.id, self.issue));
        let filing = Filing { project: &run.project.id, key: &key, sighting: &sighting, rule: None, category: None };
        let correction = history.atomically(|| CorrectionFiler::new(history).file(&filing))?;
        Ok(Captured { correction: correction.id, recurrence: correction.recurrence, ..Captured::default() })
    }
}

/// Sends a run back, with the note as feedback if there is one. Returns the announcement of a rule that it made.
pub fn rework(run: &mut Run, history: &History, to: Option<Stage>, note: &str) -> Result<Option<String>> {
    if note.trim().is_empty() {
        run.decide(Decision::Rework, to)?;
        return Ok(None);
    }
    let target = stage_after_rework(run, to)?;
    let feedback =
        Feedback { source: run.state.stage, target, issue: note.into(), severity: Severity::default(), lesson: None };
    Ok(feedback.give(run, history, true)?.announcement)
}

/// The stage that a rework would go back to, or why it is not legal. The run is not changed.
fn stage_after_rework(run: &Run, to: Option<Stage>) -> Result<Stage> {
    // Rework does not depend on the evidence, so it needs no fingerprint.
    let input = Input::Decide { decision: Decision::Rework, to, fingerprint: String::new() };
    Ok(run.state_for_rework()?.apply(&input)?.stage)
}
