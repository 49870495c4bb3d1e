//! Recognises a binary from the npm package or the wheel, by the way each manager lays out its files.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use twiceshy_store::files;
use twiceshy_system::folders::RealPath;

use crate::Owner;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Manager {
    Npm,
    NpmGlobal,
    Npx,
    Pnpm,
    PnpmGlobal,
    PnpmDlx,
    Yarn,
    Bun,
    Pip,
    Pipx,
    PipxRun,
    UvPip,
    UvTool,
    Uvx,
}

impl Manager {
    pub(crate) fn owner(self) -> Owner {
        let (name, command) = match self {
            Self::Npm => ("npm", Some("npm install FILE")),
            Self::NpmGlobal => ("npm", Some("npm install --global FILE")),
            Self::Npx => ("npx", Some("npx --package FILE twiceshy init")),
            Self::Pnpm => ("pnpm", Some("pnpm add FILE")),
            Self::PnpmGlobal => ("pnpm", Some("pnpm add --global FILE")),
            Self::PnpmDlx => ("pnpm dlx", Some("pnpm --package FILE dlx twiceshy init")),
            Self::Yarn => ("Yarn", None),
            Self::Bun => ("Bun", None),
            Self::Pip => ("pip", Some("pip install FILE")),
            Self::Pipx => ("pipx", Some("pipx install --force FILE")),
            Self::PipxRun => ("pipx run", Some("pipx run --spec FILE twiceshy init")),
            Self::UvPip => ("uv", Some("uv pip install FILE")),
            Self::UvTool => ("uv", Some("uv tool install FILE")),
            Self::Uvx => ("uvx", Some("uvx --from FILE twiceshy init")),
        };
        Owner { name, command }
    }

    pub(crate) fn is_cache(self) -> bool {
        matches!(self, Self::Npx | Self::PnpmDlx | Self::PipxRun | Self::Uvx)
    }
}

pub(crate) struct Package {
    pub manager: Manager,
    /// Where the binary is also after an upgrade, as far as there is such a path.
    pub binary: PathBuf,
    /// Whether that path is good until the user uninstalls twiceshy itself.
    pub stays: bool,
}

impl Package {
    /// `binary` has its links resolved.
    pub(crate) fn of(binary: &Path) -> Option<Self> {
        let mut package = from_npm(binary).or_else(|| from_wheel(binary))?;
        // nvm, fnm, pyenv, mise and their like keep each version of Node or Python in a folder named after it.
        package.stays &= !folder_names(binary).any(is_version);
        Some(package)
    }
}

fn from_npm(binary: &Path) -> Option<Package> {
    // The outermost, because pnpm has another `node_modules` for each version of a package.
    let modules = binary.ancestors().filter(|folder| folder.ends_with("node_modules")).last()?;
    let (root, has) = (modules.parent()?, |name: &str| folder_names(binary).any(|own| own == name));
    let is_in_pnpm_store = has("store") && has("links");
    let manager = if has("_npx") {
        Manager::Npx
    } else if has("dlx") {
        Manager::PnpmDlx
    } else if has(".pnpm") || is_in_pnpm_store {
        if has("global") || is_in_pnpm_store { Manager::PnpmGlobal } else { Manager::Pnpm }
    } else if root.join("pnpm-lock.yaml").exists() {
        Manager::Pnpm
    } else if root.join("yarn.lock").exists() {
        Manager::Yarn
    } else if root.join("bun.lock").exists() {
        Manager::Bun
    } else if !root.join("package.json").exists() && (cfg!(windows) || root.ends_with("lib")) {
        Manager::NpmGlobal
    } else {
        Manager::Npm
    };
    let link = pnpm_link(binary).filter(|link| link.real_path().is_ok_and(|target| target == binary));
    Some(Package { manager, binary: link.unwrap_or(binary.into()), stays: manager == Manager::NpmGlobal })
}

/// pnpm keeps each version apart in `.pnpm`, and links to the current one from the `node_modules` above or beside it.
fn pnpm_link(binary: &Path) -> Option<PathBuf> {
    let above = binary.ancestors().find(|folder| folder.ends_with(".pnpm"))?.parent()?;
    let modules = if above.ends_with("node_modules") { above.into() } else { above.join("node_modules") };
    Some(modules.join("twiceshy").join("bin").join(binary.file_name()?))
}

fn from_wheel(binary: &Path) -> Option<Package> {
    let prefix = binary.parent()?.parent()?;
    let manager = if folder_names(binary).any(is_uv_cache) {
        Manager::Uvx
    } else if prefix.join("uv-receipt.toml").exists() {
        Manager::UvTool
    } else if prefix.join("pipx_metadata.json").exists() {
        if prefix.parent()?.ends_with("venvs") { Manager::Pipx } else { Manager::PipxRun }
    } else {
        // conda and the system's packages name themselves here too.
        match installer(prefix)?.trim() {
            "uv" => Manager::UvPip,
            name if name == "pip" || prefix.join("pyvenv.cfg").exists() => Manager::Pip,
            _ => return None,
        }
    };
    let is_environment = ["pyvenv.cfg", "conda-meta"].iter().any(|sign| prefix.join(sign).exists());
    let stays = matches!(manager, Manager::Pipx | Manager::UvTool) || !manager.is_cache() && !is_environment;
    Some(Package { manager, binary: binary.into(), stays })
}

/// The tool that installed twiceshy's wheel under `prefix`, in any of Python's layouts.
fn installer(prefix: &Path) -> Option<String> {
    let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let pythons = files::entries(&prefix.join("lib")).into_iter().filter(|own| name_of(own).starts_with("python"));
    let libraries = pythons.chain([prefix.join("Lib"), prefix.into()]);
    let sites = libraries.flat_map(|folder| ["site-packages", "dist-packages"].map(|name| folder.join(name)));
    let mut own = sites.flat_map(|site| files::entries(&site)).filter(|entry| name_of(entry).starts_with("twiceshy-"));
    own.find_map(|entry| fs::read_to_string(entry.join("INSTALLER")).ok())
}

fn folder_names(binary: &Path) -> impl Iterator<Item = &str> {
    binary.iter().filter_map(|name| name.to_str())
}

fn is_uv_cache(name: &str) -> bool {
    name.strip_prefix("archive-v").is_some_and(|number| number.parse::<u8>().is_ok())
}

/// Such as `v22.1.0`, `3.12` or `node-v22.1.0-linux-x64`.
fn is_version(name: &str) -> bool {
    name.as_bytes().windows(3).any(|part| matches!(part, [b'0'..=b'9', b'.', b'0'..=b'9']))
}

#[cfg(all(test, unix))]
mod tests {
    use super::Manager::*;
    use super::*;

    /// `files` are made beside the binary, with the text after a `=`.
    fn found(binary: &str, files: &[&str]) -> Option<(Manager, bool)> {
        let folder = tempfile::tempdir().unwrap();
        for file in files {
            let (path, text) = file.split_once('=').unwrap_or((file, ""));
            files::replace(&folder.path().join(path), text.as_bytes()).unwrap();
        }
        Package::of(&folder.path().join(binary).join("bin/twiceshy")).map(|package| (package.manager, package.stays))
    }

    #[test]
    fn of_the_npm_packages_only_a_global_one_outside_a_version_manager_stays() {
        for (root, files, expected) in [
            ("usr/local/lib", &[][..], (NpmGlobal, true)),
            (".nvm/versions/node/v22.1.0/lib", &[], (NpmGlobal, false)),
            ("shop/lib", &["shop/lib/package.json"], (Npm, false)),
            ("shop", &["shop/yarn.lock"], (Yarn, false)),
            (".npm/_npx/0a1b", &[], (Npx, false)),
            ("shop/node_modules/.pnpm/twiceshy@1", &[], (Pnpm, false)),
            ("pnpm/global/5/.pnpm/twiceshy@1", &[], (PnpmGlobal, false)),
            (".cache/pnpm/dlx/0a1b/node_modules/.pnpm/twiceshy@1", &[], (PnpmDlx, false)),
        ] {
            assert_eq!(found(&format!("{root}/node_modules/twiceshy"), files), Some(expected), "{root}");
        }
    }

    #[test]
    fn a_wheel_is_known_by_what_its_installer_leaves() {
        let by = |site: &str, name: &str| format!("{site}/twiceshy-1.0.0.dist-info/INSTALLER={name}\n");
        for (prefix, files, expected) in [
            (".local", &[&*by(".local/lib/python3.12/site-packages", "pip")][..], Some((Pip, true))),
            ("local", &[&by("local/lib/python3.12/dist-packages", "pip")], Some((Pip, true))),
            ("3.12.1", &[&by("3.12.1/lib/python3.12/site-packages", "pip")], Some((Pip, false))),
            (".venv", &[&by(".venv/Lib/site-packages", "uv"), ".venv/pyvenv.cfg"], Some((UvPip, false))),
            ("venvs/twiceshy", &["venvs/twiceshy/pipx_metadata.json"], Some((Pipx, true))),
            ("pipx/0a1b", &["pipx/0a1b/pipx_metadata.json"], Some((PipxRun, false))),
            ("tools/twiceshy", &["tools/twiceshy/uv-receipt.toml"], Some((UvTool, true))),
            (".cache/uv/archive-v0/0a1b", &[], Some((Uvx, false))),
            ("usr", &[&by("usr/lib/python3/dist-packages", "debian")], None),
            (".local", &[".local/lib/python3.12/site-packages/other-1.0.dist-info/INSTALLER=pip"], None),
        ] {
            assert_eq!(found(prefix, files), expected, "{prefix}");
        }
    }
}
