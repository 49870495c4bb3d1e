//! Reads transcripts on several threads, and hands their parts over in the order of the files.

use std::path::Path;
use std::sync::{Arc, Mutex, mpsc};
use std::thread::{self, Scope};

use anyhow::Result;

use super::reader::{ChangedFile, FilePart, FileParts, Setting};

/// One thread stores what they read, and it cannot keep up with more.
const MAX_READERS: usize = 4;
/// The readers may be this many files ahead, which bounds the memory.
const FILES_AHEAD: usize = 16;

/// A reader takes the next file whenever it is free, since files differ much in size. Dropping the result ends them.
pub(super) fn read_in_order<'scope, 'a>(
    scope: &'scope Scope<'scope, '_>,
    files: &'a [ChangedFile<'a>],
    setting: Setting<'a>,
) -> impl Iterator<Item = (&'a Path, Result<FilePart>)> + use<'a>
where
    'a: 'scope,
{
    let (announce, announced) = mpsc::sync_channel(FILES_AHEAD);
    let unread = Arc::new(Mutex::new(files.iter()));
    let readers = thread::available_parallelism().map_or(2, usize::from).min(MAX_READERS).min(files.len());
    for _ in 0..readers {
        let (unread, announce) = (Arc::clone(&unread), announce.clone());
        // A file is announced while the lock is held, so that the order stays.
        let take_file = move || {
            let mut unread = unread.lock().ok()?;
            let (file, (sender, receiver)) = (unread.next()?, mpsc::sync_channel(1));
            announce.send((file.path, receiver)).ok().map(|()| (file, sender))
        };
        scope.spawn(move || {
            while let Some((file, sender)) = take_file() {
                if FileParts::new(file, setting).any(|part| sender.send(part).is_err()) {
                    return;
                }
            }
        });
    }
    announced.into_iter().flat_map(|(path, parts)| parts.into_iter().map(move |part| (path, part)))
}
