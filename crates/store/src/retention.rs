//! Deletes old conversations. Rules, memory, corrections and workflow runs are the user's, and stay.

use std::fs;
use std::path::Path;

use anyhow::Result;
use twiceshy_core::{DAY, Millis};

use crate::config::Retention;
use crate::history::History;
use crate::{Home, InHome, InProject, clock, files};

/// A log is only the hook's own copy of what the history has, and a conversation is seldom resumed after this long.
const LOG_DAYS: Millis = 30;

fn written(path: &Path) -> Option<Millis> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok().map(clock::millis)
}

/// True once a day. A new home has nothing to prune.
pub fn claim_turn(home: &Home) -> bool {
    let last = written(&home.path(InHome::Pruned));
    last.is_none_or(|last| (clock::now() - last).abs() >= DAY)
        && fs::write(home.path(InHome::Pruned), clock::now().to_string()).is_ok()
        && last.is_some()
}

/// Returns how many conversations have gone.
pub fn prune(home: &Home, history: &History, retention: &Retention) -> Result<usize> {
    let days = Millis::from(retention.days.get());
    let is_old = |path: &Path| written(path).is_some_and(|at| clock::now() - at > days.min(LOG_DAYS) * DAY);
    history.fold_logs(home)?;
    for project in home.projects() {
        for file in files::entries(&project.path(InProject::Logs)).iter().filter(|file| is_old(file)) {
            // A conversation's other files go with its log. The cursor goes last, or a kill would have the log read twice.
            let log = file.with_extension("jsonl");
            if is_old(&log) || !log.exists() {
                fs::remove_file(file)?;
                history.forget_cursor(file)?;
            }
        }
        // Indexes of worktrees that may be long gone, and drafts that a kill left behind. An index is made again when needed.
        let drafts = [&project.folder, &project.path(InProject::Rules)].map(|folder| files::entries(folder)).concat();
        let drafts = drafts.into_iter().filter(|file| files::is_draft(file));
        let caches = files::entries(&project.path(InProject::Index))
            .into_iter()
            .filter(|file| file.extension().is_none_or(|end| end != "told"));
        drafts.chain(caches).filter(|file| is_old(file)).try_for_each(fs::remove_file)?;
    }
    history.forget_before(clock::now() - days * DAY)
}
