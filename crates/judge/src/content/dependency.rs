//! Finds a package where a file imports it or lists it, and knows which packages the project has.

use std::ops::Range;
use std::path::Path;

use twiceshy_core::effect::Content;
use twiceshy_core::rule::{Ecosystem, Language};
use twiceshy_core::text::tail;

use super::language::{is_foreign, language_of};
use super::manifest::{self, Listing, Origin, listings};
use super::mention::Mention;
use super::project::{files_below, folders_above, text_at};
use super::revision::{Revision, Tally};
use super::syntax::Side;
use super::words::range_of;
use crate::data::languages::PYTHON_IMPORT_NAMES;
use crate::glob;
use crate::programs::package_name;
use crate::scene::Scene;

const MAX_MENTIONS: usize = 1000;
/// How far a name is followed on each side of a needle.
const MAX_NAME_LENGTH: usize = 200;
/// How far below the project's root its manifests are looked for.
const MAX_MANIFEST_DEPTH: usize = 4;

/// The ecosystem of the packages that this file can import.
pub(crate) fn importable(path: &Path) -> Option<Ecosystem> {
    match language_of(path)? {
        Language::TypeScript | Language::Tsx | Language::JavaScript => Some(Ecosystem::Npm),
        Language::Python => Some(Ecosystem::Python),
        Language::Rust => Some(Ecosystem::Cargo),
        Language::Go => Some(Ecosystem::Go),
        _ => None,
    }
}

/// The places in the changed lines that import the package `wanted`.
pub(crate) fn imports(side: &Side, ecosystem: Ecosystem, wanted: &str) -> Vec<Range<usize>> {
    // In Python, `yaml.loader` names the package of `yaml` too.
    let is_wanted = |name: &str| {
        let top_module = name.split('.').next().filter(|_| ecosystem == Ecosystem::Python);
        [name].into_iter().chain(top_module).any(|name| is_package(ecosystem, name, wanted))
    };
    let lower = side.changed_text().to_ascii_lowercase();
    let mut found = Vec::new();
    for needle in needles(wanted) {
        for (offset, _) in lower.match_indices(&needle).take(MAX_MENTIONS) {
            let range = name_around(&side.text, side.changed.start + offset, ecosystem);
            let mention = Mention::new(side, &range);
            if is_wanted(mention.name) && mention.is_imported(ecosystem) {
                found.push(range);
            }
        }
    }
    found.sort_by_key(|range| range.start);
    found.dedup();
    found
}

/// The whole name that the byte `at` is in, without any version.
fn name_around(text: &str, at: usize, ecosystem: Ecosystem) -> Range<usize> {
    let punctuation = if ecosystem == Ecosystem::Cargo { "_" } else { "-_./@" };
    let is_in_a_name = |c: char| c.is_alphanumeric() || punctuation.contains(c);
    let before = tail(&text[..at], MAX_NAME_LENGTH);
    let start = at - (before.len() - before.trim_end_matches(is_in_a_name).len());
    let after = text[at..].char_indices().take(MAX_NAME_LENGTH).find(|&(_, c)| !is_in_a_name(c));
    let end = after.map_or(text.len(), |(length, _)| at + length);
    start..start + package_name(ecosystem, &text[start..end]).len()
}

/// The names that the manifest lists and did not list before. `with_local` includes the project's own packages.
pub(crate) fn newly_listed(path: &Path, revision: &Revision, with_local: bool) -> Vec<Range<usize>> {
    let is_direct = |listing: &Listing| listing.origin != Origin::Indirect;
    let plain = |listing: &Listing| listing.name.to_ascii_lowercase().replace('_', "-");
    let old: Vec<String> =
        listings(path, &revision.before.text).into_iter().filter(is_direct).map(|old| plain(&old)).collect();
    let old = Tally::of(old.iter().map(String::as_str));
    let counts =
        |new: &Listing| is_direct(new) && (with_local || new.origin == Origin::Outside) && !old.has(&plain(new));
    let new = listings(path, &revision.after.text).into_iter().filter(counts);
    new.take(MAX_MENTIONS).map(|listing| range_of(listing.name, &revision.after.text)).collect()
}

/// The packages that the project's manifests list, before the subject's changes.
pub(crate) struct Listed(Vec<(Ecosystem, String)>);

impl Listed {
    pub(crate) fn in_project(scene: &Scene) -> Self {
        let world = scene.world;
        let mut paths = files_below(world, world.root(), MAX_MANIFEST_DEPTH);
        // The subject may act further down, or in another worktree.
        let places = scene.effects.runs.iter().filter_map(|run| run.cwd.as_deref());
        let places = places.chain(scene.effects.changes.iter().filter_map(|change| change.path.parent()));
        let mut folders: Vec<&Path> = places.collect();
        folders.sort();
        folders.dedup();
        let mut folders: Vec<&Path> = folders.into_iter().flat_map(|place| folders_above(world, place)).collect();
        folders.sort();
        folders.dedup();
        paths.extend(folders.into_iter().flat_map(|folder| files_below(world, folder, 1)));
        paths.sort();
        paths.dedup();
        Self(paths.iter().filter_map(|path| listed_before(scene, path)).flatten().collect())
    }

    pub(crate) fn has(&self, ecosystem: Ecosystem, name: &str) -> bool {
        let is_it = |listed: &str| listed.eq_ignore_ascii_case(name) || is_package(ecosystem, name, listed);
        self.0.iter().any(|(own, listed)| *own == ecosystem && is_it(listed))
    }
}

fn listed_before(scene: &Scene, path: &Path) -> Option<Vec<(Ecosystem, String)>> {
    let ecosystem = manifest::ecosystem_of(path).filter(|_| !is_foreign(&scene.shown(path)))?;
    // The changes of a diff are on the disk already.
    let text = match scene.effects.changes.iter().find(|change| change.path == *path).map(|change| &change.content) {
        Some(Content::Between { before, .. }) => before.clone()?,
        _ => text_at(scene.world, path)?,
    };
    Some(listings(path, &text).iter().map(|listing| (ecosystem, listing.name.to_owned())).collect())
}

/// Words of which every mention of the package holds at least one.
pub(crate) fn needles(name: &str) -> Vec<String> {
    let name = name.rsplit(':').next().unwrap_or_default().to_ascii_lowercase();
    let rows = PYTHON_IMPORT_NAMES.iter().filter(|(package, module)| *package == name || *module == name);
    let other_names = rows.flat_map(|&(package, module)| [package, module]);
    let longest_word = |name: &str| {
        name.split(|c: char| !c.is_alphanumeric()).max_by_key(|part| part.len()).unwrap_or_default().to_owned()
    };
    let mut needles: Vec<String> = [name.as_str()].into_iter().chain(other_names).map(longest_word).collect();
    needles.sort();
    needles.dedup();
    needles
}

/// Whether the name that was `found` means the package `wanted`, or a part of it.
pub(crate) fn is_package(ecosystem: Ecosystem, found: &str, wanted: &str) -> bool {
    let (found, wanted) = (found.to_ascii_lowercase(), wanted.to_ascii_lowercase());
    if wanted.contains('*') {
        return wanted == "*" || glob::fits(&wanted, &found);
    }
    let is_or_inside =
        |found: &str| found.strip_prefix(&wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
    let same = |a: &str, b: &str| a.replace(['_', '.'], "-") == b.replace(['_', '.'], "-");
    match ecosystem {
        Ecosystem::Npm => is_or_inside(found.trim_start_matches("node:").trim_start_matches("@types/")),
        Ecosystem::Python => {
            let links_them =
                |(a, b): &(&str, &str)| same(a, &found) && same(b, &wanted) || same(b, &found) && same(a, &wanted);
            same(&found, &wanted)
                || found.starts_with(&format!("{wanted}."))
                || PYTHON_IMPORT_NAMES.iter().any(links_them)
        }
        // People say `logrus` or `pkg/errors` for a module that starts with a host and an owner.
        Ecosystem::Go => {
            let is_hosted = found.split('/').next().is_some_and(|host| host.contains('.'));
            is_or_inside(&found)
                || is_hosted && found.match_indices('/').take(2).any(|(at, _)| is_or_inside(&found[at + 1..]))
        }
        // Manifests give the artifact without its group, and people give a package without its vendor.
        Ecosystem::Maven => wanted.rsplit(':').next() == Some(&found),
        Ecosystem::Composer => found == wanted || found.split_once('/').is_some_and(|(_, name)| name == wanted),
        _ => same(&found, &wanted),
    }
}
