//! A person's finding about a stage. That stage hears it in this run, and the learning loop keeps it as a correction.

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::json;
use twiceshy_core::Mode;
use twiceshy_core::correction::Sighting;
use twiceshy_core::text::digest;
use twiceshy_language::Utterance;
use twiceshy_learn::capture::{Capture, Captured, Said};
use twiceshy_learn::filing::{CorrectionFiler, Filing};
use twiceshy_learn::read;
use twiceshy_rules::draft::Draft;
use twiceshy_rules::keep::Authority;
use twiceshy_store::history::History;
use twiceshy_store::{clock, redact};

use crate::answer::Severity;
use crate::journal::Step;
use crate::machine::{Decision, Input};
use crate::run::Run;
use crate::stage::Stage;

const MAX_ISSUE_BYTES: usize = 8 << 10;

#[derive(Serialize)]
pub struct Feedback {
    /// Where it was noticed, and where it has to be mended.
    pub source: Stage,
    pub target: Stage,
    pub issue: String,
    pub severity: Severity,
    /// What should hold from now on.
    pub lesson: Option<String>,
}

impl Feedback {
    pub fn give(&self, run: &mut Run, history: &History, with_rework: bool) -> Result<Captured> {
        ensure!(self.issue.contains(char::is_alphanumeric), "the issue is empty.");
        ensure!(self.issue.len() <= MAX_ISSUE_BYTES, "an issue may have at most 8 KiB.");
        if with_rework {
            run.state.apply(&Input::Decide {
                decision: Decision::Rework,
                to: Some(self.target),
                seal: String::new(),
            })?;
        }
        let captured = self.learn(run, history)?;
        let mut input = json!(self);
        input["issue"] = redact(&self.issue).into();
        run.record(
            Step::FeedbackGiven,
            input,
            json!({ "correction": captured.correction, "rule": captured.rule }),
            "ok",
        )?;
        if with_rework {
            run.decide(Decision::Rework, Some(self.target))?;
        }
        Ok(captured)
    }

    /// "The button is off centre" is about this run alone, and makes a rule only when it keeps coming back.
    fn learn(&self, run: &Run, history: &History) -> Result<Captured> {
        let sighting = Sighting {
            agent: "flow".into(),
            session: run.id.clone(),
            at: clock::now(),
            quote: self.issue.clone(),
            ..Sighting::default()
        };
        let is_lesson = || {
            let has_check =
                read::instruction(&self.issue, &run.project.root).iter().any(|reading| !reading.rule.is_advice());
            self.issue.len() <= 500 && (Utterance::new(&self.issue).is_lasting() || has_check)
        };
        if self.lesson.is_some() || is_lesson() {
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
        return run.decide(Decision::Rework, to).map(|()| None);
    }
    let target = run.state.apply(&Input::Decide { decision: Decision::Rework, to, seal: String::new() })?.stage;
    let feedback =
        Feedback { source: run.state.stage, target, issue: note.into(), severity: Severity::default(), lesson: None };
    Ok(feedback.give(run, history, true)?.announcement)
}
