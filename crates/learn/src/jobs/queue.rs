//! The jobs on disk. Each is a file that is written in one step, so none is lost if the process is killed.
//!
//! `open/ID.json` is the job. `unmentioned/ID` exists until an agent has been told of the job. `closed/ID` exists once
//! the job has ended, so that the same cause does not open it again.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use twiceshy_core::text::digest;
use twiceshy_core::{DAY, Millis};
use twiceshy_store::history::History;
use twiceshy_store::{InProject, Project, clock, files};

use super::draft::Words;
use super::topic::{JobKind, Subject};

pub const MAX_TRIES: u32 = 3;
/// The content of `closed/ID` for a job that ran out of tries.
const GIVEN_UP: &str = "given up";
/// The extractor leaves a job to the agent once this many calls about it have ended with no answer.
const MAX_STALLS: u32 = 4;
const MARKS_KEPT_FOR: Millis = 30 * DAY;
const VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    version: u32,
    pub id: String,
    pub opened: Millis,
    pub tries: u32,
    /// What was wrong with the last answer.
    pub failures: Vec<String>,
    /// The extractor has had its turn, and leaves the job to the agent.
    pub is_left_to_agent: bool,
    /// How many of the extractor's calls about it timed out or broke off.
    #[serde(default)]
    stalls: u32,
    pub subject: Subject,
}

/// Whether the agent is to be told of a job at a quiet moment.
#[derive(Clone, Copy, PartialEq)]
pub enum Mention {
    Later,
    /// It has been told already, or the job is not worth its attention.
    Never,
}

pub(crate) fn id_of(subject: &Subject) -> String {
    format!("{}-{}", subject.kind(), &digest(&subject.topic().cause())[..8])
}

fn path(project: &Project, folder: InProject, id: &str) -> PathBuf {
    let name = files::safe_name(id) + if folder == InProject::OpenJobs { ".json" } else { "" };
    project.path(folder).join(name)
}

/// Returns the job's id, unless it has been opened and closed before.
pub fn open(project: &Project, subject: Subject, mention: Mention) -> Result<Option<String>> {
    let id = id_of(&subject);
    if is_closed(project, &id) {
        return Ok(None);
    }
    if !path(project, InProject::OpenJobs, &id).exists() {
        project.create_folder(InProject::OpenJobs)?;
        let (opened, failures) = (clock::now(), Vec::new());
        let job = Job {
            version: VERSION,
            id: id.clone(),
            opened,
            tries: 0,
            failures,
            is_left_to_agent: false,
            stalls: 0,
            subject,
        };
        job.save(project)?;
        if mention == Mention::Later {
            files::replace(&path(project, InProject::UnmentionedJobs, &id), b"")?;
        }
    }
    Ok(Some(id))
}

/// Like `open`, but also opens a job that was closed, because the user has asked for it again.
pub fn reopen(project: &Project, subject: Subject, mention: Mention) -> Result<String> {
    let id = id_of(&subject);
    // The file exists only if the job was closed.
    let _ = fs::remove_file(path(project, InProject::ClosedJobs, &id));
    open(project, subject, mention)?;
    Ok(id)
}

/// Closes a job that will get no answer.
pub fn withdraw(project: &Project, id: &str) -> Result<()> {
    let _lock = lock(project)?;
    get(project, id)?.map_or(Ok(()), |job| job.close(project))
}

pub(crate) fn is_closed(project: &Project, id: &str) -> bool {
    path(project, InProject::ClosedJobs, id).exists()
}

/// Whether a closed job ended with no answer that passed.
pub(super) fn was_given_up(project: &Project, id: &str) -> bool {
    fs::read_to_string(path(project, InProject::ClosedJobs, id)).is_ok_and(|mark| mark == GIVEN_UP)
}

pub(super) fn get(project: &Project, id: &str) -> Result<Option<Job>> {
    if is_closed(project, id) {
        Ok(None)
    } else {
        files::read_versioned(&path(project, InProject::OpenJobs, id), VERSION)
    }
}

/// The open jobs. A damaged file is skipped.
pub(crate) fn all(project: &Project) -> Result<Vec<Job>> {
    let names = files::entries(&project.path(InProject::OpenJobs));
    let ids = names.iter().filter_map(|file| file.file_name()?.to_str()?.strip_suffix(".json"));
    ids.filter_map(|id| get(project, id).transpose()).collect()
}

/// It goes by the files' names, and reads none of them.
pub(super) fn count_open(project: &Project, kind: JobKind) -> usize {
    let (files, prefix) = (files::entries(&project.path(InProject::OpenJobs)), format!("{kind}-"));
    files.iter().filter_map(|file| file.file_name()?.to_str()).filter(|name| name.starts_with(&prefix)).count()
}

/// Held while a job is answered, so that two answers to it make one rule.
pub(super) fn lock(project: &Project) -> Result<fs::File> {
    project.create_folder(InProject::Jobs)?;
    files::lock(&project.path(InProject::JobsLock))
}

/// Returns the ids of the open jobs that no agent has been told of, and marks them as mentioned.
pub fn take_unmentioned(project: &Project) -> Vec<String> {
    let mut ids = Vec::new();
    for mark in files::entries(&project.path(InProject::UnmentionedJobs)) {
        // If two hooks ask at once, only the one that removes the mark gets the job.
        if fs::remove_file(&mark).is_ok()
            && let Some(id) = mark.file_name().and_then(|name| name.to_str())
            && path(project, InProject::OpenJobs, id).exists()
        {
            ids.push(id.to_owned());
        }
    }
    ids
}

/// Counts a call of the extractor that ended with no answer. Returns whether the job is now left to the agent, so that
/// one question that is too much for the model does not hold up the others for ever.
pub(crate) fn note_stall(project: &Project, id: &str) -> Result<bool> {
    let _lock = lock(project)?;
    let Some(mut job) = get(project, id)? else { return Ok(false) };
    job.stalls += 1;
    job.is_left_to_agent |= job.stalls >= MAX_STALLS;
    job.save(project)?;
    Ok(job.is_left_to_agent)
}

/// Deletes the old marks of `draft` jobs, of which each correction leaves one, and of reviews.
///
/// A message opens its job while its conversation goes on, or when its correction is queued, and never again. The
/// marks of other kinds stay, because their causes can come back at any time.
pub fn prune_marks(history: &History, project: &Project) -> Result<()> {
    let mut marks = files::entries(&project.path(InProject::ClosedJobs));
    marks.retain(|mark| files::modified(mark).is_some_and(|at| clock::now() - at > MARKS_KEPT_FOR));
    if marks.is_empty() {
        return Ok(());
    }
    let _lock = lock(project)?;
    let mut still_to_queue = HashSet::new();
    for correction in history.unqueued(&project.id, i32::MAX as usize)? {
        still_to_queue.insert(id_of(&Subject::Draft(Words::Said { key: history.key_of(correction)? })));
    }
    for mark in marks {
        let id = mark.file_name().unwrap_or_default().to_string_lossy();
        // A kill can leave a closed job's file behind, and without its mark it would count as open.
        let job = path(project, InProject::OpenJobs, &id);
        let is_gone = !job.exists() || fs::remove_file(job).is_ok();
        let is_spent = [JobKind::Draft, JobKind::Review].iter().any(|kind| id.starts_with(&format!("{kind}-")));
        if is_gone && is_spent && !still_to_queue.contains(&*id) {
            fs::remove_file(&mark)?;
        }
    }
    Ok(())
}

impl Job {
    pub(super) fn save(&self, project: &Project) -> Result<()> {
        files::replace(&path(project, InProject::OpenJobs, &self.id), &serde_json::to_vec(self)?)
    }

    pub(super) fn close(&self, project: &Project) -> Result<()> {
        let mark = if self.tries >= MAX_TRIES && !self.failures.is_empty() { GIVEN_UP } else { "" };
        files::replace(&path(project, InProject::ClosedJobs, &self.id), mark.as_bytes())?;
        // The job counts as closed now, so a file that cannot be removed does no harm.
        for folder in [InProject::OpenJobs, InProject::UnmentionedJobs] {
            let _ = fs::remove_file(path(project, folder, &self.id));
        }
        Ok(())
    }
}
