//! Deletes old conversations. Rules, memory, corrections and workflow runs are the user's, and stay.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use twiceshy_core::{DAY, Millis};

use crate::config::Retention;
use crate::history::History;
use crate::{Home, InHome, InProject, Project, clock, files, scrub};

/// Logs are deleted after this many days. The history has their records, and so old a conversation is seldom resumed.
const LOG_DAYS: Millis = 30;

/// True once a day, for the caller that is to prune. The first call only starts the clock: a new home has nothing old.
pub fn claim_daily_run(home: &Home) -> bool {
    let mark = home.path(InHome::Pruned);
    let last_run = files::modified(&mark);
    if last_run.is_some_and(|at| (clock::now() - at).abs() < DAY) {
        return false;
    }
    // The file's time is all that counts, so one of that name which is another program's keeps its content.
    let file = fs::File::options().write(true).create(true).truncate(false).open(mark);
    let is_claimed = file.and_then(|file| file.set_modified(SystemTime::now())).is_ok();
    is_claimed && last_run.is_some()
}

/// Returns how many conversations have gone.
pub fn prune(home: &Home, history: &History, retention: &Retention) -> Result<usize> {
    let days = Millis::from(retention.days.get());
    let is_old = |path: &Path| files::modified(path).is_some_and(|at| clock::now() - at > days.min(LOG_DAYS) * DAY);
    history.fold_logs(home)?;
    for project in home.projects() {
        for file in files::entries(&project.path(InProject::Logs)).iter().filter(|file| is_old(file)) {
            // A conversation's other files go with its log.
            let log = file.with_extension("jsonl");
            if is_old(&log) || !log.exists() {
                fs::remove_file(file)?;
                // The cursor goes last, or after a kill the log would be read twice.
                history.forget_cursor(file)?;
            }
        }
        for file in leftovers(&project).iter().filter(|file| is_old(file)) {
            fs::remove_file(file)?;
        }
    }
    let cutoff = clock::now() - days * DAY;
    let gone = history.forget_before(cutoff)?;
    if gone > 0 || history.has_free_pages()? {
        history.compact()?;
    }
    let prune_copy = |copy: &History| if copy.forget_sessions(cutoff)? > 0 { copy.compact() } else { Ok(()) };
    for damaged in History::for_each_copy(home, prune_copy)? {
        // Nothing in it is newer than the file.
        if files::modified(&damaged).is_some_and(|at| at < cutoff) {
            ["db-wal", "db-shm", "db"]
                .iter()
                .try_for_each(|own| files::remove_if_present(&damaged.with_extension(own)))?;
        }
    }
    Ok(gone)
}

/// Temporary files that a kill left behind, indexes, whose worktree may be gone, and the files that quote a conversation.
fn leftovers(project: &Project) -> Vec<PathBuf> {
    let mut drafts = [files::entries(&project.folder), files::entries(&project.path(InProject::Rules))].concat();
    drafts.retain(|file| files::is_draft(file));
    let mut quoting = scrub::quoting_files(project);
    // An open job waits for its answer however long that takes.
    quoting.retain(|file| !file.starts_with(project.path(InProject::OpenJobs)));
    [drafts, scrub::indexes(project), quoting].concat()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scratch;

    #[test]
    fn a_conversations_files_go_with_its_log() {
        let (_folder, project) = scratch::project();
        project.create().unwrap();
        let logs = project.path(InProject::Logs);
        for (name, days) in [("a.jsonl", 40), ("a.holds", 40), ("b.jsonl", 1), ("b.holds", 40)] {
            scratch::write(&logs.join(name), "");
            scratch::backdate(&logs.join(name), days * 24);
        }
        prune(&project.home, &History::in_memory().unwrap(), &Retention::default()).unwrap();
        assert_eq!(files::entries(&logs), [logs.join("b.holds"), logs.join("b.jsonl")]);
    }

    #[test]
    fn pruning_is_due_once_a_day() {
        let (_folder, project) = scratch::project();
        project.create().unwrap();
        assert!(!claim_daily_run(&project.home));
        scratch::backdate(&project.home.path(InHome::Pruned), 25);
        assert_eq!([claim_daily_run(&project.home), claim_daily_run(&project.home)], [true, false]);
    }
}
