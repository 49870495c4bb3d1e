//! What NTFS has in place of an inode number.

use std::fs::File;
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;

use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_FLAG_BACKUP_SEMANTICS, GetFileInformationByHandle,
};

/// No other folder on the volume has this number, and a move keeps it.
pub fn number_of(folder: &Path) -> io::Result<u64> {
    // Only with this flag can a folder be opened.
    let folder = File::options().access_mode(0).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(folder)?;
    let mut facts = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the handle is open, and `facts` is the record that the call fills.
    super::check(unsafe { GetFileInformationByHandle(folder.as_raw_handle(), &mut facts) })?;
    Ok(u64::from(facts.nFileIndexHigh) << 32 | u64::from(facts.nFileIndexLow))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn folders_that_were_made_together_differ_and_a_move_changes_nothing() {
        let top = tempfile::tempdir().unwrap();
        let [one, other, moved] = ["one", "other", "moved"].map(|name| top.path().join(name));
        fs::create_dir(&one).and_then(|()| fs::create_dir(&other)).unwrap();
        let number = number_of(&one).unwrap();
        fs::rename(&one, &moved).unwrap();
        assert_eq!(number_of(&moved).unwrap(), number);
        assert_ne!(number_of(&other).unwrap(), number);
    }
}
