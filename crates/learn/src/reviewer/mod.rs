//! A second model holds a turn or a diff against the advice that concerns it.
//!
//! A `Case` is the question, and becomes a job. Whoever answers, what is proved of the answer is stored as the job's
//! `Outcome`, where the hook or `check` finds it.

mod case;
mod diff;
mod finding;
mod story;

use std::cell::LazyCell;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use twiceshy_core::text::count;
use twiceshy_core::verdict::ScopedRule;
use twiceshy_core::{DAY, Millis};
use twiceshy_store::git::Changes;
use twiceshy_store::revised::Revised;
use twiceshy_store::secrets::Secrets;
use twiceshy_store::{Disk, InProject, Project, clock, files};

pub use self::case::{Case, LeftOut, Turn};
pub(crate) use self::finding::proved;
pub use self::finding::{Finding, Place};
pub use self::story::Story;
use crate::extractor::Extractor;
use crate::jobs::{self, Mention, Subject};

const OUTCOMES_KEPT_FOR: Millis = 7 * DAY;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    pub findings: Vec<Finding>,
    /// How many of the answer's findings could not be proved.
    pub dropped: usize,
    /// Why there was no review.
    pub failure: Option<String>,
}

impl Outcome {
    /// `None` while the job has no answer.
    pub fn of(project: &Project, job: &str) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(path(project, job)).ok()?).ok()
    }

    pub fn save(&self, project: &Project, job: &str) -> Result<()> {
        project.create_folder(InProject::Reviews)?;
        for file in files::entries(&project.path(InProject::Reviews)) {
            if files::modified(&file).is_some_and(|at| clock::now() - at > OUTCOMES_KEPT_FOR) {
                // Another process may have been quicker.
                let _ = std::fs::remove_file(file);
            }
        }
        files::replace(&path(project, job), &serde_json::to_vec(self)?)
    }
}

fn path(project: &Project, job: &str) -> PathBuf {
    project.path(InProject::Reviews).join(format!("{}.json", files::safe_name(job)))
}

/// A diff's result with a dropped finding is not kept, so the next review asks afresh.
fn forget_if_unproved(project: &Project, job: &str) {
    if Outcome::of(project, job).is_some_and(|outcome| outcome.dropped > 0) {
        // Another process may have been quicker.
        let _ = std::fs::remove_file(path(project, job));
    }
}

/// Returns the id of the case's job. A case that has been reviewed is not opened again, and one that failed is.
pub fn open(project: &Project, case: Case) -> Result<String> {
    let subject = Subject::Review(Box::new(case));
    let id = jobs::id_of(&subject);
    match Outcome::of(project, &id) {
        Some(Outcome { failure: None, .. }) => return Ok(id),
        Some(_) => std::fs::remove_file(path(project, &id))?,
        None => {}
    }
    jobs::reopen(project, subject, Mention::Never)
}

/// The review of a whole diff, which may take several jobs.
#[derive(Default)]
pub struct Reviewed {
    /// By path and line, each with its rule.
    pub findings: Vec<(ScopedRule, Finding)>,
    pub dropped: usize,
    /// The ids of the advice that concerns the diff.
    pub advice: Vec<String>,
    pub left_out: Vec<LeftOut>,
    /// The jobs that wait for an answer.
    pub waiting: Vec<String>,
    pub failure: Option<String>,
}

impl Reviewed {
    /// What a review that has ended still lacks.
    pub fn shortfalls(&self) -> Vec<String> {
        let unproved =
            format!("the reviewer gave {} that named no rule, or quoted no added line", count(self.dropped, "finding"));
        let left_out =
            self.left_out.iter().any(|own| own.is_gap).then(|| "some of what the advice concerns was left out".into());
        left_out.into_iter().chain((self.dropped > 0).then_some(unproved)).collect()
    }
}

/// Whether a review of the `changes` would have anything to ask.
pub fn concerns_diff(project: &Project, checkout: &Project, changes: &Changes, rules: &[ScopedRule]) -> bool {
    !cases_of(project, checkout, changes, rules).0.is_empty()
}

fn cases_of(
    project: &Project,
    checkout: &Project,
    changes: &Changes,
    rules: &[ScopedRule],
) -> (Vec<Case>, Vec<LeftOut>) {
    let disk = Disk::new(checkout, None, None).without_working_tree();
    let secrets: &dyn Fn() -> Secrets = &|| Secrets::gather(project, &checkout.root, Some(changes));
    Case::of_diff(rules, Revised::all_in(&checkout.root, changes), &LazyCell::new(secrets), &disk)
}

/// Holds the `changes` in `checkout` against `rules`. Without an extractor, the jobs are left for the agent.
/// `which` names the changes, so that the jobs about their earlier state can be closed.
pub fn review_diff(
    project: &Project,
    checkout: &Project,
    changes: &Changes,
    which: &str,
    rules: &[ScopedRule],
    extractor: Option<(&Extractor, u32)>,
) -> Result<Reviewed> {
    let (cases, left_out) = cases_of(project, checkout, changes, rules);
    let mut reviewed = Reviewed { left_out, ..Reviewed::default() };
    let scope = Some(format!("{which} in {}", checkout.root.display()));
    let model = extractor.map(|(extractor, _)| extractor.model());
    for mut case in cases {
        (case.model, case.scope) = (model.clone(), scope.clone());
        reviewed.advice.extend(case.advice.iter().map(|own| own.id.clone()));
        let id = open(project, case)?;
        if let Some((extractor, daily_calls)) = extractor.filter(|_| Outcome::of(project, &id).is_none()) {
            // After one failure the model is left alone.
            match &reviewed.failure {
                None => extractor.review(project, &id, daily_calls)?,
                Some(_) => jobs::withdraw(project, &id)?,
            }
        }
        // The agent may be about to mend a quote.
        let is_final = |outcome: &Outcome| outcome.dropped == 0 || extractor.is_some() || jobs::is_closed(project, &id);
        let Some(outcome) = Outcome::of(project, &id).filter(is_final) else {
            reviewed.waiting.extend(extractor.is_none().then_some(id));
            continue;
        };
        forget_if_unproved(project, &id);
        let with_rule = |own: Finding| Some((rules.iter().find(|source| source.rule.id == own.rule)?.clone(), own));
        reviewed.findings.extend(outcome.findings.into_iter().filter_map(with_rule));
        reviewed.dropped += outcome.dropped;
        reviewed.failure = reviewed.failure.or(outcome.failure);
    }
    for job in jobs::all(project)? {
        if matches!(&job.subject, Subject::Review(case) if case.scope == scope) && !reviewed.waiting.contains(&job.id) {
            jobs::withdraw(project, &job.id)?;
            forget_if_unproved(project, &job.id);
        }
    }
    reviewed.advice.sort();
    reviewed.advice.dedup();
    reviewed.findings.sort_by_key(|(_, own)| own.place.as_ref().map(|place| (place.name.clone(), place.line)));
    Ok(reviewed)
}
