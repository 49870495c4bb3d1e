//! An organisation's rules, from a git repository. They are copied into `.twiceshy/packs/NAME`, so that a
//! teammate needs only a pull.
//!
//! The pack is never checked out: its rule files are read from git's objects, and nothing else of it touches the disk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use twiceshy_core::change::ChangeReason;
use twiceshy_core::rule::Rule;
use twiceshy_core::{Error, Mode, text};
use twiceshy_judge::examples::failures;
use twiceshy_store::team::{self, Pin};
use twiceshy_store::{Project, files, git};

use crate::book::{MAX_RULE_BYTES, id_of, is_rule_file};
use crate::{Transaction, format};

const MAX_RULES: usize = 2000;
/// The first of these that has rules is the pack.
const FOLDERS: [&str; 3] = [".twiceshy/rules/", "rules/", ""];

pub struct Fetched {
    pub name: String,
    pub pin: Pin,
    /// By file name.
    texts: BTreeMap<String, String>,
}

pub struct Difference {
    pub id: String,
    pub before: Option<String>,
    pub after: Option<(String, Rule)>,
}

pub fn is_address(name: &str) -> bool {
    name.contains(['/', ':', '\\'])
}

pub fn name_of(url: &str) -> String {
    let path = url.trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/');
    crate::naming::slug(path.rsplit(['/', ':', '\\']).next().unwrap_or_default())
}

/// `reference` is a branch, a tag or a whole commit id.
pub fn fetch(project: &Project, name: &str, url: &str, reference: Option<&str>) -> Result<Fetched> {
    folder(project, name)?;
    if twiceshy_store::redact(url) != url {
        let error = Error::refused("the address holds a secret, and would be committed");
        bail!(error.hint("Let git's credential helper supply it."));
    }
    // git would read these as an option, or as a refspec that writes somewhere.
    let is_refspec = |reference: &str| reference.starts_with(['-', '+']) || reference.contains(':');
    ensure!(!url.starts_with('-') && !reference.is_some_and(is_refspec), "that is not an address and a branch or tag");

    let scratch = tempfile::tempdir()?;
    let (store, local) = (scratch.path(), project.root.join(url));
    git::fetch(store, &if local.exists() { local.to_string_lossy() } else { url.into() }, reference.unwrap_or("HEAD"))?;
    let commit = git::commit(store, "FETCH_HEAD").context("the pack has no commit")?;
    let listing = git::run(store, &["ls-tree", "-r", "-z", "--long", &commit])?;
    let mut candidates = FOLDERS.into_iter().map(|folder| rule_files_in(&listing, folder));
    let found =
        candidates.find(|found| !found.is_empty()).with_context(|| format!("{url} has no rule files in rules/"))?;
    ensure!(found.len() <= MAX_RULES, "a pack may have at most {MAX_RULES} rules");
    let texts = found.iter().map(|entry| Ok((entry.name.to_owned(), entry.read(store)?))).collect::<Result<_>>()?;
    let pin = Pin { url: url.to_owned(), commit, reference: reference.map(str::to_owned) };
    Ok(Fetched { name: name.to_owned(), pin, texts })
}

/// A line of `git ls-tree --long`.
struct TreeEntry<'a> {
    mode: &'a str,
    object: &'a str,
    size: &'a str,
    name: &'a str,
}

fn rule_files_in<'a>(listing: &'a str, folder: &str) -> Vec<TreeEntry<'a>> {
    let entry = |line: &'a str| {
        let (facts, path) = line.split_once('\t')?;
        let [mode, _, object, size] = facts.split_whitespace().collect::<Vec<_>>().try_into().ok()?;
        let name = path.strip_prefix(folder)?;
        // At the top of a repository, a name such as CHANGELOG.md is no rule.
        let is_repositorys_own = folder.is_empty() && name.starts_with(char::is_uppercase);
        let is_rule = !name.contains('/') && is_rule_file(name.as_ref()) && !is_repositorys_own;
        is_rule.then_some(TreeEntry { mode, object, size, name })
    };
    listing.split('\0').filter_map(entry).collect()
}

impl TreeEntry<'_> {
    /// The text of a rule that loads and passes its own examples.
    fn read(&self, store: &Path) -> Result<String> {
        let Self { mode, object, size, name } = *self;
        ensure!(mode.starts_with("100"), "the pack's {name} is a link or a submodule, and has to be a file");
        ensure!(
            name.chars().all(|c| c.is_alphanumeric() || "-_.@ ".contains(c)),
            "the name of the pack's {name} may only have letters, digits, spaces and `-_.@`"
        );
        let is_small = size.parse().is_ok_and(|size: u64| size <= MAX_RULE_BYTES);
        ensure!(is_small, "the pack's {name} is larger than the limit of 256 KiB");
        let bytes = git::bytes(store, &["cat-file", "blob", object])?;
        let body = text::printable(&text::decode(&bytes).with_context(|| format!("cannot read the pack's {name}"))?);
        let rule =
            format::parse(&id_of(name.as_ref()), &body).with_context(|| format!("the pack's {name} does not load"))?;
        let failures = failures(&rule);
        ensure!(failures.is_empty(), "the pack's {name} fails its own examples: {}", failures.join("; "));
        Ok(body)
    }
}

/// The pack's folder. Its name comes from the repository's config, and any folder above it could be a link, so both
/// are checked.
fn folder(project: &Project, name: &str) -> Result<PathBuf> {
    ensure!(
        !name.is_empty() && files::safe_name(name) == name,
        "`{name}` cannot be a pack's name: use letters, digits and `-`"
    );
    let folder = project.packs_folder().join(name);
    ensure!(
        !folder.ancestors().take(3).any(Path::is_symlink),
        "{} is reached through a link, and was left alone",
        folder.display()
    );
    Ok(folder)
}

fn present(folder: &Path) -> BTreeMap<String, String> {
    let rules = files::entries(folder).into_iter().filter(|file| is_rule_file(file));
    rules
        .map(|file| {
            (file.file_name().unwrap_or_default().display().to_string(), files::read_text(&file).unwrap_or_default())
        })
        .collect()
}

impl Fetched {
    pub fn differences(&self, project: &Project) -> Result<Vec<Difference>> {
        let old = present(&folder(project, &self.name)?);
        let names = self.texts.keys().chain(old.keys().filter(|name| !self.texts.contains_key(*name)));
        let difference = |name: &String| {
            let id = id_of(name.as_ref());
            let after = self
                .texts
                .get(name)
                .map(|text| format::parse(&id, text).map(|rule| (text.clone(), rule)))
                .transpose()?;
            Ok(Difference { id, before: old.get(name).cloned(), after })
        };
        names.filter(|name| old.get(*name) != self.texts.get(*name)).map(difference).collect()
    }

    /// Puts the rule files and the pin into the repository, as one operation.
    pub fn install(&self, project: &Project) -> Result<()> {
        let folder = folder(project, &self.name)?;
        let reason = if folder.exists() { ChangeReason::PackUpdated } else { ChangeReason::PackAdded };
        Transaction::run(project, reason, Mode::Apply, |transaction| {
            for name in present(&folder).keys().filter(|name| !self.texts.contains_key(*name)) {
                transaction.write(&folder.join(name), None)?;
            }
            for (name, text) in &self.texts {
                transaction.write(&folder.join(name), Some(text.clone()))?;
            }
            transaction.write_text(&team::file(project), &team::with_pin(project, &self.name, Some(&self.pin))?)
        })
    }
}

/// Takes the rule files and the pin out, as one operation. Returns the ids of the rules.
pub fn remove(project: &Project, name: &str, mode: Mode) -> Result<Vec<String>> {
    let folder = folder(project, name)?;
    Transaction::run(project, ChangeReason::PackRemoved, mode, |transaction| {
        let files: Vec<PathBuf> = present(&folder).keys().map(|name| folder.join(name)).collect();
        files.iter().try_for_each(|file| transaction.write(file, None))?;
        transaction.write_text(&team::file(project), &team::with_pin(project, name, None)?)?;
        Ok(files.iter().map(|file| id_of(file)).collect())
    })
}
