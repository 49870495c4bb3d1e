//! Finds a package where a file imports it, or lists it as a dependency.

use std::ops::Range;
use std::path::Path;

use twiceshy_core::rule::{Ecosystem, Language};
use twiceshy_core::text::tail;

use super::language::{file_name, language_of};
use super::mention::Mention;
use super::syntax::Side;
use crate::data::languages::PYTHON_IMPORT_NAMES;
use crate::data::{List, generated};
use crate::programs::package_name;

const MAX_MENTIONS: usize = 1000;
/// How far a name is followed on each side of a needle.
const MAX_NAME_LENGTH: usize = 200;

static MANIFESTS: &[(Ecosystem, List)] = generated!("manifests");

/// A file that can bring in a package: a manifest by listing it, or source code by importing it.
#[derive(Clone, Copy)]
pub(crate) struct Carrier {
    pub ecosystem: Ecosystem,
    is_manifest: bool,
}

pub(crate) fn carrier(path: &Path) -> Option<Carrier> {
    if let Some(ecosystem) = manifest_ecosystem(path) {
        return Some(Carrier { ecosystem, is_manifest: true });
    }
    let ecosystem = match language_of(path)? {
        Language::TypeScript | Language::Tsx | Language::JavaScript => Ecosystem::Npm,
        Language::Python => Ecosystem::Python,
        Language::Rust => Ecosystem::Cargo,
        Language::Go => Ecosystem::Go,
        _ => return None,
    };
    Some(Carrier { ecosystem, is_manifest: false })
}

fn manifest_ecosystem(path: &Path) -> Option<Ecosystem> {
    let name = file_name(path);
    if let Some((ecosystem, _)) = MANIFESTS.iter().find(|(_, names)| names.has(&name)) {
        return Some(*ecosystem);
    }
    let says_requirements = name.starts_with("requirements")
        || name.contains("requirements.")
        || path.parent().is_some_and(|folder| folder.ends_with("requirements"));
    (says_requirements && (name.ends_with(".txt") || name.ends_with(".in"))).then_some(Ecosystem::Python)
}

/// The places in the changed lines that import or list the package `wanted`.
pub(crate) fn find(side: &Side, carrier: Carrier, wanted: &str) -> Vec<Range<usize>> {
    let lower = side.changed_text().to_ascii_lowercase();
    let mut found = Vec::new();
    for needle in needles(wanted) {
        for (offset, _) in lower.match_indices(&needle).take(MAX_MENTIONS) {
            let range = carrier.name_around(&side.text, side.changed.start + offset);
            let mention = Mention::new(side, &range);
            if carrier.names_package(mention.name, wanted) && carrier.brings_in(&mention) {
                found.push(range);
            }
        }
    }
    found.sort_by_key(|range| range.start);
    found.dedup();
    found
}

impl Carrier {
    /// The whole name that the byte `at` is in, without any version.
    fn name_around(self, text: &str, at: usize) -> Range<usize> {
        let before = tail(&text[..at], MAX_NAME_LENGTH);
        let start = at - (before.len() - before.trim_end_matches(|c| self.is_in_a_name(c)).len());
        let after = text[at..].char_indices().take(MAX_NAME_LENGTH).find(|&(_, c)| !self.is_in_a_name(c));
        let end = after.map_or(text.len(), |(length, _)| at + length);
        start..start + package_name(self.ecosystem, &text[start..end]).len()
    }

    fn is_in_a_name(self, c: char) -> bool {
        let punctuation = match self.ecosystem {
            Ecosystem::Cargo if self.is_manifest => "-_",
            Ecosystem::Cargo => "_",
            _ => "-_./@",
        };
        c.is_alphanumeric() || punctuation.contains(c)
    }

    /// In Python code, `yaml.loader` names the package of `yaml` too.
    fn names_package(self, name: &str, wanted: &str) -> bool {
        let is_python_code = self.ecosystem == Ecosystem::Python && !self.is_manifest;
        let top_module = name.split('.').next().unwrap_or_default();
        is_package(self.ecosystem, name, wanted) || is_python_code && is_package(self.ecosystem, top_module, wanted)
    }

    fn brings_in(self, mention: &Mention) -> bool {
        if self.is_manifest { mention.is_listed(self.ecosystem) } else { mention.is_imported(self.ecosystem) }
    }
}

/// Words of which every mention of the package holds at least one.
pub(crate) fn needles(name: &str) -> Vec<String> {
    let name = name.to_ascii_lowercase();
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
        _ => same(&found, &wanted),
    }
}
