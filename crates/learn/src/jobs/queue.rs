//! The jobs on disk. Each is a file that is written in one step, so none is lost if the process is killed.
//!
//! `open/ID.json` is the job. `unmentioned/ID` exists until an agent has been told of the job. `closed/ID` exists once
//! the job has ended, so that the same cause does not open it again.

use std::path::PathBuf;
use std::{fmt, fs};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use twiceshy_core::Millis;
use twiceshy_core::event::Agent;
use twiceshy_core::rule::Example;
use twiceshy_core::text::digest;
use twiceshy_store::{InProject, Project, clock, files};

pub const MAX_TRIES: u32 = 3;
/// The content of `closed/ID` for a job that ran out of tries.
const GIVEN_UP: &str = "given up";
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
    pub subject: Subject,
}

/// What a job is about.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "about", rename_all = "snake_case")]
pub enum Subject {
    /// A rule that was given to `teach`, and whose text no check covers in full.
    Taught { rule: String, words: String },
    /// A message that looks like a lesson, by its key in the history.
    Said { key: String },
    /// A rule that may be too wide. `check` is its `check_digest` when the job was opened.
    Stop { rule: String, check: String, stopped: Option<Box<Example>>, said: Option<Dispute> },
}

/// What the user said after a rule stopped a call, and in which conversation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dispute {
    pub words: String,
    pub agent: Agent,
    pub session: String,
}

/// Whether the agent is to be told of a job at a quiet moment.
#[derive(Clone, Copy, PartialEq)]
pub enum Mention {
    Later,
    /// It has been told already, or the job is not worth its attention.
    Never,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum JobKind {
    /// Turn the user's words into a rule.
    Draft,
    /// Decide whether a rule's check is too wide.
    Narrow,
}

impl fmt::Display for JobKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Draft => "draft",
            Self::Narrow => "narrow",
        })
    }
}

impl Subject {
    pub fn kind(&self) -> JobKind {
        match self {
            Self::Taught { .. } | Self::Said { .. } => JobKind::Draft,
            Self::Stop { .. } => JobKind::Narrow,
        }
    }

    /// The job's id. It is made from the cause, so that one cause opens only one job.
    fn id(&self) -> String {
        let cause = match self {
            Self::Taught { rule, words } => format!("{rule} {words}"),
            Self::Said { key } => key.clone(),
            Self::Stop { rule, check, said, .. } => {
                format!("{rule} {check} {:?}", said.as_ref().map(|said| (&said.session, &said.words)))
            }
        };
        format!("{}-{}", self.kind(), &digest(&cause)[..8])
    }
}

fn path(project: &Project, folder: InProject, id: &str) -> PathBuf {
    let name = files::safe_name(id) + if folder == InProject::OpenJobs { ".json" } else { "" };
    project.path(folder).join(name)
}

/// Returns the job's id, unless it has been opened and closed before.
pub fn open(project: &Project, subject: Subject, mention: Mention) -> Result<Option<String>> {
    let id = subject.id();
    if is_closed(project, &id) {
        return Ok(None);
    }
    if !path(project, InProject::OpenJobs, &id).exists() {
        project.create_folder(InProject::OpenJobs)?;
        let (opened, failures) = (clock::now(), Vec::new());
        let job =
            Job { version: VERSION, id: id.clone(), opened, tries: 0, failures, is_left_to_agent: false, subject };
        job.save(project)?;
        if mention == Mention::Later {
            files::replace(&path(project, InProject::UnmentionedJobs, &id), b"")?;
        }
    }
    Ok(Some(id))
}

/// Like `open`, but also opens a job that was closed, because the user has asked for it again.
pub fn reopen(project: &Project, subject: Subject, mention: Mention) -> Result<String> {
    let id = subject.id();
    // The file exists only if the job was closed.
    let _ = fs::remove_file(path(project, InProject::ClosedJobs, &id));
    open(project, subject, mention)?;
    Ok(id)
}

pub(super) fn is_closed(project: &Project, id: &str) -> bool {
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
pub(super) fn all(project: &Project) -> Result<Vec<Job>> {
    let names = files::entries(&project.path(InProject::OpenJobs));
    let ids = names.iter().filter_map(|file| file.file_name()?.to_str()?.strip_suffix(".json"));
    ids.filter_map(|id| get(project, id).transpose()).collect()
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
