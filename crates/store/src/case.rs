//! Finds out whether a folder's file system tells `a` from `A`.

use std::path::Path;

use twiceshy_judge::Case;

use crate::files;

/// Asks for a name in the other case. Git's `core.ignorecase` would be wrong for a checkout copied from another system.
pub(crate) fn of_folder(folder: &Path) -> Case {
    let dot_git = folder.join(".git");
    let entries = if dot_git.exists() { vec![dot_git] } else { files::entries(folder) };
    let flipped = |c: char| if c.is_ascii_lowercase() { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() };
    let twins = entries.iter().filter_map(|entry| Some(entry.file_name()?.to_str()?.chars().map(flipped).collect()));
    match twins.map(|name: String| folder.join(name)).find(|twin| !entries.contains(twin)) {
        Some(twin) if twin.symlink_metadata().is_ok() => Case::Ignored,
        Some(_) => Case::Matters,
        None => Case::USUAL,
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::os::unix::fs::symlink;

    use twiceshy_judge::World;

    use super::*;
    use crate::{Disk, Project, scratch};

    #[test]
    fn two_files_that_differ_in_case_are_no_sign_that_it_is_ignored() {
        let folder = tempfile::tempdir().unwrap();
        ["1", "a", "A", "b"].iter().for_each(|name| scratch::write(&folder.path().join(name), ""));
        assert_eq!(of_folder(folder.path()), Case::Matters);
    }

    #[test]
    fn the_answer_is_kept_with_the_checkout() {
        let (_folder, project) = scratch::project();
        let case = |project: &Project| Disk::new(project, None, None).case();
        assert_eq!(case(&project), Case::Matters);
        symlink(".git", project.root.join(".GIT")).unwrap();
        assert_eq!(case(&project.clone().settled()), Case::Ignored);
        std::fs::remove_file(project.root.join(".GIT")).unwrap();
        assert_eq!(case(&Project::find(&project.home, &project.root, None)), Case::Ignored);
    }

    #[test]
    fn a_new_file_is_in_the_project_on_either_side_of_a_link() {
        for is_git in [true, false] {
            let (folder, project) = scratch::project();
            let (real, link) = (project.root, folder.path().join("link"));
            symlink(&real, &link).unwrap();
            if !is_git {
                std::fs::remove_dir(real.join(".git")).unwrap();
            }
            for (root, other) in [(&real, &link), (&link, &real)] {
                let project = Project::find(&project.home, root, None);
                let name = Disk::new(&project, None, None).relative(&other.join("new/a.ts"));
                assert_eq!(name.as_deref(), Some("new/a.ts"), "{root:?}, in git: {is_git}");
            }
        }
    }
}
