//! The tools for jobs. Clients cut long results short, so a long job comes in parts.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, bail};
use serde_json::{Value, json};
use twiceshy_app::App;
use twiceshy_app::jobs::{Part, brief_code, part};
use twiceshy_core::Error;

use super::tools::Arguments;
use crate::json;

/// What the server knows of the client that it serves.
#[derive(Default)]
pub(super) struct Reader {
    /// `None` for a client that twiceshy does not know, which gets each job whole.
    pub max_result_bytes: Option<usize>,
    /// For each job that came in parts, those that have not been fetched.
    unread: HashMap<String, BTreeSet<usize>>,
}

impl Reader {
    pub(super) fn next(&mut self, app: &App, arguments: &Arguments) -> Result<Value> {
        let (id, known) = (arguments.optional_text("id")?, arguments.optional_text("known")?);
        let wanted: Option<usize> = arguments.optional("part")?;
        let Some(question) = app.next_job(id.as_deref())? else { return Ok(Value::Null) };
        let code = brief_code(&question);
        let mut whole = json::with(json!(question), json!({ "brief": code }));
        if known.as_ref() == Some(&code) {
            (whole["instructions"], whole["schema"]) = (json!("As before."), json!("As before."));
        }
        let Some(max_bytes) = self.max_result_bytes.filter(|&max| whole.to_string().len() > max) else {
            self.unread.remove(&question.id);
            return Ok(whole);
        };
        let Part { number, last, text } = part(&question, max_bytes, wanted, known.as_deref())?;
        if wanted.is_none() {
            self.unread.insert(question.id.clone(), (number..=last).collect());
        }
        self.unread.entry(question.id.clone()).or_default().remove(&number);
        let next = if number < last {
            let arguments = json!({ "id": question.id, "part": number + 1 });
            format!("It goes on: call job_next with {arguments}, and so on up to part {last}.")
        } else {
            "That is the end of the job. Answer it with job_answer.".to_owned()
        };
        Ok(format!("{text}\n\n{next}").into())
    }

    pub(super) fn answer(&mut self, app: &App, arguments: &Arguments) -> Result<Value> {
        let (id, answer) = (arguments.text("id")?, arguments.raw("answer")?);
        // This is said once only, since the model may have read the rest in some other way.
        if let Some(unread) = self.unread.remove(&id).filter(|unread| !unread.is_empty()) {
            let error = Error::refused(format!("you have not read parts {unread:?} of this job, so no try was used"));
            bail!(error.hint("Fetch them with job_next, and answer again."));
        }
        Ok(json!(app.answer_job(&id, &answer)?))
    }
}

pub(super) fn list(app: &App, arguments: &Arguments) -> Result<Value> {
    let open = app.open_jobs()?;
    let cost = app.cost_of(&open)?;
    let totals = json!({ "expected_jobs": cost.jobs, "expected_tokens": cost.tokens });
    Ok(json::with(totals, arguments.page("jobs", &open, json::job)?))
}
