//! Tells from its path whether a package manager installed a binary.

use std::path::Path;

use crate::package::Package;

/// A part of a path, and the package manager that installs there. These also repack npm packages and wheels.
const STORES: [(&str, &str); 4] =
    [("/Cellar/", "Homebrew"), ("/nix/store/", "Nix"), ("/gnu/store/", "Guix"), ("/snap/", "Snap")];

/// These also install Node and Python, and own nothing that npm or pip has put beside those.
const PLACES: [(&str, &str); 5] = [
    ("/mise/installs/", "mise"),
    ("/.asdf/installs/", "asdf"),
    ("/scoop/apps/", "Scoop"),
    ("/WinGet/Packages/", "WinGet"),
    ("/chocolatey/", "Chocolatey"),
];

const SYSTEM_FOLDERS: [&str; 3] = ["/usr/bin/", "/bin/", "/opt/local/"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Owner {
    pub name: &'static str,
    /// What installs another version from a release's `FILE`.
    pub command: Option<&'static str>,
}

impl Owner {
    /// The words after "update it with".
    pub fn how(self) -> String {
        self.command.map_or(self.name.into(), |command| format!("`{command}`, where FILE is the release's package"))
    }
}

pub(crate) fn of(binary: &Path) -> Option<Owner> {
    let path = binary.to_string_lossy().replace('\\', "/");
    let prefix = binary.parent()?.parent()?;
    let among = |places: &[(&str, &'static str)]| places.iter().find(|own| path.contains(own.0)).map(|own| own.1);
    let name = if let Some(name) = among(&STORES) {
        name
    } else if let Some(package) = Package::of(binary) {
        return Some(package.manager.owner());
    } else if let Some(name) = among(&PLACES) {
        name
    } else if is_listed_by_cargo(prefix) {
        "cargo install"
    } else if prefix.join("conda-meta").is_dir() {
        "conda"
    } else if SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder)) {
        "your system's package manager"
    } else {
        return None;
    };
    Some(Owner { name, command: None })
}

fn is_listed_by_cargo(prefix: &Path) -> bool {
    std::fs::read_to_string(prefix.join(".crates.toml")).is_ok_and(|list| list.contains("\"twiceshy "))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn name_of(binary: &Path) -> Option<&'static str> {
        of(binary).map(|owner| owner.name)
    }

    #[test]
    fn a_package_manager_is_known_by_its_folder() {
        for (path, owner) in [
            ("/opt/homebrew/Cellar/twiceshy/1.0.0/bin/twiceshy", Some("Homebrew")),
            ("/nix/store/abc-twiceshy/bin/twiceshy", Some("Nix")),
            ("/nix/store/abc-twiceshy/lib/node_modules/twiceshy/bin/twiceshy", Some("Nix")),
            ("/home/sam/mise/installs/node/22.1.0/lib/node_modules/twiceshy/bin/twiceshy", Some("npm")),
            ("/usr/bin/twiceshy", Some("your system's package manager")),
            ("/home/sam/usr/bin/twiceshy", None),
        ] {
            assert_eq!(name_of(Path::new(path)), owner, "{path}");
        }
    }

    #[test]
    fn cargo_owns_the_binary_only_if_it_lists_it() {
        let prefix = tempfile::tempdir().unwrap();
        let (list, binary) = (prefix.path().join(".crates.toml"), prefix.path().join("bin/twiceshy"));
        fs::write(&list, "[v1]\n\"twiceshy-extras 1.0.0 (registry)\" = []\n").unwrap();
        assert_eq!(name_of(&binary), None);
        fs::write(&list, "[v1]\n\"twiceshy 1.0.0 (registry)\" = []\n").unwrap();
        assert_eq!(name_of(&binary), Some("cargo install"));
    }

    #[test]
    fn conda_is_known_by_its_metadata() {
        let prefix = tempfile::tempdir().unwrap();
        fs::create_dir(prefix.path().join("conda-meta")).unwrap();
        assert_eq!(name_of(&prefix.path().join("bin/twiceshy")), Some("conda"));
    }
}
