//! A home and a project in a temporary folder, for this crate's tests.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use twiceshy_system::folders::RealPath;

use crate::files;
use crate::{Home, Project};

/// The folder is deleted when it is dropped.
pub(crate) fn project() -> (tempfile::TempDir, Project) {
    let folder = tempfile::tempdir_in(std::env::temp_dir().real_path().unwrap()).unwrap();
    let root = folder.path().join("app");
    // This keeps the search for the project's root inside the temporary folder.
    fs::create_dir_all(root.join(".git")).unwrap();
    let project = Project::find(&Home { folder: folder.path().join("home"), user: None }, &root, None);
    (folder, project)
}

pub(crate) fn write(file: &Path, text: &str) {
    files::replace_cache(file, text.as_bytes()).unwrap();
}

pub(crate) fn backdate(file: &Path, hours: u64) {
    let file = fs::File::options().write(true).open(file).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(hours * 3600)).unwrap();
}
