//! Tells from its path whether a package manager installed a binary.

use std::path::Path;

/// A part of a path, and the package manager that installs there.
const PLACES: [(&str, &str); 10] = [
    ("/Cellar/", "Homebrew"),
    ("/nix/store/", "Nix"),
    ("/gnu/store/", "Guix"),
    ("/snap/", "Snap"),
    ("/node_modules/", "npm"),
    ("/mise/installs/", "mise"),
    ("/.asdf/installs/", "asdf"),
    ("/scoop/apps/", "Scoop"),
    ("/WinGet/Packages/", "WinGet"),
    ("/chocolatey/", "Chocolatey"),
];

const SYSTEM_FOLDERS: [&str; 3] = ["/usr/bin/", "/bin/", "/opt/local/"];

pub(crate) fn of(binary: &Path) -> Option<&'static str> {
    let path = binary.to_string_lossy().replace('\\', "/");
    let prefix = binary.parent()?.parent()?;
    if let Some((_, owner)) = PLACES.iter().find(|(place, _)| path.contains(place)) {
        Some(owner)
    } else if is_listed_by_cargo(prefix) {
        Some("cargo install")
    } else if prefix.join("conda-meta").is_dir() {
        Some("conda")
    } else if SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder)) {
        Some("your system's package manager")
    } else {
        None
    }
}

fn is_listed_by_cargo(prefix: &Path) -> bool {
    std::fs::read_to_string(prefix.join(".crates.toml")).is_ok_and(|list| list.contains("\"twiceshy "))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_package_manager_is_known_by_its_folder() {
        for (path, owner) in [
            ("/opt/homebrew/Cellar/twiceshy/1.0.0/bin/twiceshy", Some("Homebrew")),
            ("/nix/store/abc-twiceshy/bin/twiceshy", Some("Nix")),
            ("/usr/bin/twiceshy", Some("your system's package manager")),
            ("/home/sam/usr/bin/twiceshy", None),
        ] {
            assert_eq!(of(Path::new(path)), owner, "{path}");
        }
    }

    #[test]
    fn cargo_owns_the_binary_only_if_it_lists_it() {
        let prefix = tempfile::tempdir().unwrap();
        let (list, binary) = (prefix.path().join(".crates.toml"), prefix.path().join("bin/twiceshy"));
        fs::write(&list, "[v1]\n\"twiceshy-extras 1.0.0 (registry)\" = []\n").unwrap();
        assert_eq!(of(&binary), None);
        fs::write(&list, "[v1]\n\"twiceshy 1.0.0 (registry)\" = []\n").unwrap();
        assert_eq!(of(&binary), Some("cargo install"));
    }

    #[test]
    fn conda_is_known_by_its_metadata() {
        let prefix = tempfile::tempdir().unwrap();
        fs::create_dir(prefix.path().join("conda-meta")).unwrap();
        assert_eq!(of(&prefix.path().join("bin/twiceshy")), Some("conda"));
    }
}
