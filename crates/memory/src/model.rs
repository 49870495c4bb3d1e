//! The embedding model that the settings name: where it is kept, and how it gets there.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use twiceshy_core::Error;
use twiceshy_embed::{Model, SOURCE_FILES};
use twiceshy_store::config::{Config, DEFAULT_MODEL};
use twiceshy_store::{Home, InHome, files};
use twiceshy_system::net;

const DEFAULT_REVISION: &str = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42";
/// The SHA-256 of each of `SOURCE_FILES` at that revision.
const DEFAULT_CHECKSUMS: [&str; 3] = [
    "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e",
    "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
    "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
];
const POOLING: &str = "1_Pooling/config.json";
pub const DEFAULT_SIZE: &str = "a download of 480 MB, of which 126 MB stay";

/// Where the converted model is kept. `None` when the settings switch the model off.
pub fn file(home: &Home, config: &Config) -> Option<PathBuf> {
    let name = &config.recall.model;
    (name != "none").then(|| home.path(InHome::Models).join(files::safe_name(name) + ".bin"))
}

/// `None` if the model is switched off, or `warmup` has not installed it yet.
pub fn open(home: &Home, config: &Config) -> Result<Option<Model>> {
    let Some(file) = file(home, config).filter(|file| file.exists()) else { return Ok(None) };
    let model = Model::open(&file).map_err(|error| {
        Error::system(format!("the embedding model cannot be used: {error:#}")).hint("Run `twiceshy warmup`.")
    })?;
    Ok(Some(model))
}

/// The folder that the settings name, unless they name a model on the hub.
fn local_folder(home: &Home, config: &Config) -> Option<PathBuf> {
    let name = &config.recall.model;
    match (name.strip_prefix("~/"), &home.user) {
        (Some(rest), Some(user)) => Some(user.join(rest)),
        _ => (Path::new(name).is_absolute() || name.starts_with('.')).then(|| home.folder.join(name)),
    }
}

/// Downloads the model and converts it. The model that was there stays until the new one is whole.
/// `progress` is given each file's size and the bytes so far.
pub fn install(home: &Home, config: &Config, hub: &str, progress: &dyn Fn(u64, u64)) -> Result<Model> {
    let file = file(home, config).ok_or_else(|| Error::invalid("`recall.model` is \"none\" in the settings"))?;
    home.create(&home.path(InHome::Models))?;
    let _lock = files::lock(&home.path(InHome::Models).join("lock"))?;
    let (name, downloads) = (&config.recall.model, file.with_extension("download"));
    let folder = match local_folder(home, config) {
        Some(folder) => folder,
        None => download(hub, name, &downloads, progress)?,
    };
    let converted = twiceshy_embed::convert(&folder).with_context(|| format!("the model {name} cannot be used"));
    let written = converted.and_then(|bytes| files::replace(&file, &bytes));
    let _ = fs::remove_dir_all(downloads);
    written.and_then(|()| Model::open(&file))
}

/// Fetches the files of the model `name` into a folder inside `downloads`, and returns that folder.
fn download(hub: &str, name: &str, downloads: &Path, progress: &dyn Fn(u64, u64)) -> Result<PathBuf> {
    let folder = downloads.join(name_without_owner(name)?);
    fs::create_dir_all(folder.join("1_Pooling"))?;
    let is_default = name == DEFAULT_MODEL;
    let revision = if is_default { DEFAULT_REVISION } else { "main" };
    let base_url = format!("{}/{name}/resolve/{revision}", hub.trim_end_matches('/'));
    for (file, pinned) in SOURCE_FILES.into_iter().zip(DEFAULT_CHECKSUMS) {
        let (url, target) = (format!("{base_url}/{file}"), folder.join(file));
        if target.exists() {
            continue;
        }
        let checksum = if is_default { Some(pinned.to_owned()) } else { net::announced_sha256(&url)? };
        ensure!(
            checksum.is_some() || file.ends_with(".json"),
            Error::invalid(format!("{url} comes without a checksum"))
        );
        net::download(&url, &target, checksum.as_deref(), progress)?;
    }
    // A model that does not say how it pools takes the mean, as the default one does.
    if !is_default {
        let _ = net::download(&format!("{base_url}/{POOLING}"), &folder.join(POOLING), None, progress);
    }
    Ok(folder)
}

/// The `MODEL` of `OWNER/MODEL`. Both are checked, since they become part of a URL and of a path.
fn name_without_owner(name: &str) -> Result<&str, Error> {
    let is_plain = |part: &str| {
        part.starts_with(char::is_alphanumeric) && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    match name.split_once('/') {
        Some((owner, model)) if is_plain(owner) && is_plain(model) => Ok(model),
        _ => Err(Error::invalid(format!("`{name}` is neither OWNER/MODEL nor an absolute path"))),
    }
}
