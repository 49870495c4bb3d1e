//! Ends the processes that nobody waits for, so that none of them writes into a home that is being deleted.
//!
//! Each holds one lock in common, and watches its file. A new time on the file tells them to go. All their work is safe
//! to kill.

use std::fs::{self, File};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use twiceshy_core::Error;

use crate::{Home, InHome, InProject, Project};

const POLL: Duration = Duration::from_millis(50);
const LONGEST_WAIT: Duration = Duration::from_secs(20);

/// Has this process end when [`stop_all`] is called. False if the data has been deleted since it was started.
pub fn join(project: &Project) -> Result<bool> {
    let home = &project.home;
    let signs = [home.path(InHome::Format), home.path(InHome::Checkouts), project.path(InProject::Root)];
    let has_data = || signs.iter().any(|file| file.exists());
    if !has_data() {
        return Ok(false);
    }
    let lock = open(home)?;
    lock.lock_shared()?;
    if !has_data() {
        // Opening the lock may have made it again. The home goes only if it is empty.
        let _ = fs::remove_file(home.path(InHome::BackgroundLock)).and_then(|()| fs::remove_dir(&home.folder));
        return Ok(false);
    }
    let joined = lock.metadata()?.modified()?;
    std::thread::spawn(move || {
        while lock.metadata().and_then(|file| file.modified()).is_ok_and(|now| now == joined) {
            std::thread::sleep(POLL);
        }
        twiceshy_system::detach::exit_at_once()
    });
    Ok(true)
}

/// Returns when they have all ended. No other begins its work until the lock is dropped.
pub fn stop_all(home: &Home) -> Result<File> {
    let (lock, began) = (open(home)?, Instant::now());
    while lock.try_lock().is_err() {
        let error = Error::conflict("a background process of twiceshy does not end, so no data was deleted");
        ensure!(began.elapsed() < LONGEST_WAIT, error.hint("Run this again in a moment."));
        lock.set_modified(SystemTime::now())?;
        std::thread::sleep(POLL);
    }
    Ok(lock)
}

fn open(home: &Home) -> Result<File> {
    let path = home.path(InHome::BackgroundLock);
    let file = File::options().read(true).write(true).create(true).truncate(false).open(&path);
    file.with_context(|| format!("cannot open {}", path.display()))
}
