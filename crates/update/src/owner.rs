//! Tells from its place whether a package manager installed a binary.

use std::path::Path;

/// A part of the path, and whose it is.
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

pub(crate) fn of(binary: &Path) -> Option<&'static str> {
    let path = binary.to_string_lossy().replace('\\', "/");
    let prefix = binary.parent()?.parent()?;
    let is_cargos = std::fs::read_to_string(prefix.join(".crates.toml")).is_ok_and(|list| list.contains("\"twiceshy "));
    match PLACES.iter().find(|(place, _)| path.contains(place)) {
        Some((_, owner)) => Some(owner),
        None if is_cargos => Some("cargo install"),
        None if prefix.join("conda-meta").is_dir() => Some("conda"),
        None => ["/usr/bin/", "/bin/", "/opt/local/"]
            .iter()
            .any(|place| path.starts_with(place))
            .then_some("your system's package manager"),
    }
}
