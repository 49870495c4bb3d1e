//! Evaluations in which a model answers jobs.
//!
//! `cargo xtask stage PART DIR` prepares a scratch project for each repository, with a script `job` through which a
//! model answers. The script records each answer. `cargo xtask eval PART` replays the record into a new project, so
//! that one set of answers can be scored again after the product has changed.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::data::PUBLIC_DATA;
use crate::sandbox::{Sandbox, items, output};
use crate::tools;

/// Names the folder of the recorded answers, which has a file `PART/REPO/JOB_ID.jsonl` with a line for each try.
pub(super) const ANSWERS: &str = "TWICESHY_EVAL_ANSWERS";
const SCRIPT: &str = include_str!("../../data/job.sh");

/// An evaluation's name, and the function that opens its jobs. That is given the folder of the public data.
type Part = (&'static str, fn(&Path, &Stage) -> Result<()>);

const PARTS: &[Part] = &[
    ("recall", super::recall::stage),
    ("lines", super::lines::stage),
    ("histories", super::histories::stage),
    ("reviews", super::reviews::stage),
];

pub(super) struct Stage {
    part: &'static str,
    folder: PathBuf,
    answers: PathBuf,
}

pub(crate) fn stage(part: &str, folder: &str) -> Result<()> {
    let (part, prepare) = PARTS.iter().find(|(name, _)| *name == part).context("no such part has jobs")?;
    let answers = answers().with_context(|| format!("set {ANSWERS} to the folder in which to record the answers"))?;
    let stage = Stage { part, folder: std::path::absolute(folder)?, answers };
    ensure!(!stage.folder.exists(), "{} is there already", stage.folder.display());
    tools::build()?;
    fs::create_dir_all(&stage.folder)?;
    // With a copy, a later build does not change the questions halfway.
    fs::copy(tools::binary(), stage.folder.join("twiceshy"))?;
    prepare(&tools::workspace().join(PUBLIC_DATA), &stage)?;
    println!("Each script takes `next [ID]`, `answer ID` with the answer on stdin, and `list`.");
    Ok(())
}

impl Stage {
    /// A project that stays, with its script `job`. `repository` is `OWNER/NAME`.
    pub(super) fn project(&self, repository: &str) -> Result<Sandbox> {
        let sandbox = Sandbox::at(&self.folder.join(folder_name(repository)))?;
        let record = self.answers.join(self.part).join(folder_name(repository));
        fs::create_dir_all(&record)?;
        let record = format!("'{}'", record.to_string_lossy().replace('\'', r"'\''"));
        let script = sandbox.path("job");
        fs::write(&script, SCRIPT.replace("RECORD", &record))?;
        fs::set_permissions(&script, fs::Permissions::from_mode(0o755))?;
        println!("{}", script.display());
        Ok(sandbox)
    }
}

pub(super) fn answers() -> Option<PathBuf> {
    std::path::absolute(std::env::var_os(ANSWERS)?).ok()
}

pub(super) fn folder_name(repository: &str) -> String {
    repository.replace('/', "+")
}

#[derive(Default)]
pub(super) struct Replayed {
    /// The jobs that had a recorded answer.
    pub answered: usize,
    /// The jobs that are still open.
    pub open: usize,
    /// The size of the questions, with one question for each answered job.
    pub question_bytes: usize,
    /// All that `job next --json` printed, with one question for each try.
    pub printed_bytes: usize,
}

/// Gives each open job its recorded answers, and then the jobs that those have opened.
pub(super) fn replay(part: &str, repository: &str, sandbox: &Sandbox) -> Result<Replayed> {
    let record = answers().with_context(|| format!("{ANSWERS} is not set"))?.join(part).join(folder_name(repository));
    let (mut replayed, mut played) = (Replayed::default(), HashSet::new());
    loop {
        let open = sandbox.json(&["job", "list", "--json"])?;
        let mut ids = items(&open).iter().filter_map(|job| job["id"].as_str());
        let file = |id: &str| record.join(format!("{id}.jsonl"));
        let Some(id) = ids.find(|id| !played.contains(*id) && file(id).is_file()) else {
            return Ok(Replayed { answered: played.len(), open: items(&open).len(), ..replayed });
        };
        played.insert(id.to_owned());
        replayed.question_bytes += sandbox.json(&["job", "next", id, "--json"])?.to_string().len();
        for answer in fs::read_to_string(file(id))?.lines() {
            replayed.printed_bytes += sandbox.twiceshy(&["job", "next", id, "--json"]).map_or(0, |job| job.len());
            output(sandbox.command(tools::binary()).args(["job", "answer", id, "--json"]), answer)?;
        }
    }
}
