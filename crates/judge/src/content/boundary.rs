//! Finds the imports that reach one of the modules or folders of an `import` matcher.

use std::ops::Range;
use std::path::Path;

use twiceshy_core::rule::{Ecosystem, Language};

use super::dependency::{importable, is_package};
use super::imports::{self, Import};
use super::language::{is_source, language_of};
use super::modules::{Importer, Parts, Target};
use super::project::text_at;
use super::revision::Revision;
use super::syntax::Side;
use super::words::range_of;
use crate::data::languages::{IMPORT_ALIASES, INDEX_STEMS};
use crate::glob;
use crate::world::World;

/// Tells whether the project lists a package.
type IsListed<'a> = &'a dyn Fn(Ecosystem, &str) -> bool;

/// Whether imports are read in this file.
pub(crate) fn can_import(path: &Path) -> bool {
    language_of(path).is_some_and(|language| language == Language::Rust || imports::keywords(language).next().is_some())
}

/// Whether an import in this file may reach a module without holding its name.
pub(crate) fn has_aliases(path: &Path) -> bool {
    importable(path) == Some(Ecosystem::Npm)
}

/// A piece of text that every other import of `module` holds: a word of its last part, which no relative path skips.
pub(crate) fn needle(module: &str) -> &str {
    let has_extension = module.contains('/') && is_source(Path::new(module)) || module.ends_with(".h");
    let module = module.rsplit_once('.').filter(|_| has_extension).map_or(module, |(stem, _)| stem);
    let mut parts =
        module.rsplit(['/', '.', ':', '\\']).filter(|part| !INDEX_STEMS.has(part) && *part != "src").map(glob::literal);
    let last = parts.find(|literal| !literal.is_empty()).unwrap_or_default();
    // `my_app` may be written `MyApp`, and the other way round.
    let first = last.split(['_', '-']).find(|word| !word.is_empty()).unwrap_or_default();
    first.char_indices().skip(1).find(|(_, c)| c.is_uppercase()).map_or(first, |(at, _)| &first[..at])
}

/// The imports of `modules` that the change adds to the file at `path`.
pub(crate) fn crossings(
    modules: &[String],
    path: &Path,
    revision: &Revision,
    world: &dyn World,
    is_listed: IsListed,
) -> Vec<Range<usize>> {
    let Some(importer) = Importer::new(world, path) else { return Vec::new() };
    let boundary = Boundary { modules, importer, world, is_listed, ecosystem: importable(path) };
    revision.added(|side| imports::find(side).iter().filter_map(|import| boundary.crossing(import, side)).collect())
}

struct Boundary<'a> {
    modules: &'a [String],
    importer: Importer<'a>,
    world: &'a dyn World,
    is_listed: IsListed<'a>,
    ecosystem: Option<Ecosystem>,
}

impl Boundary<'_> {
    /// The part of the import that names what is banned.
    fn crossing(&self, import: &Import, side: &Side) -> Option<Range<usize>> {
        // Resolving looks at folders, which most imports give no reason for.
        let written = [import.module.clone(), import.members.concat()].concat().to_ascii_lowercase();
        let is_mentioned = |module: &String| written.contains(&needle(module).to_ascii_lowercase());
        if self.ecosystem != Some(Ecosystem::Npm) && !self.modules.iter().any(is_mentioned) {
            return None;
        }
        let target = self.importer.resolve(import, side);
        let is_banned = |target: &Target| glob::selects(self.modules, |module| self.reaches(target, module));
        let member_is_banned = |member: &&&str| {
            let with_it = |parts: &Parts| [parts.clone(), self.importer.parts(member)].concat();
            let name = if target.name.is_empty() { Vec::new() } else { with_it(&target.name) };
            is_banned(&Target { name, places: target.places.iter().map(with_it).collect() })
        };
        let range = if import.members.is_empty() {
            is_banned(&target).then(|| import.range.clone())
        } else {
            let member = import.members.iter().find(member_is_banned)?;
            Some(if is_banned(&target) { import.range.clone() } else { range_of(member, &side.text) })
        };
        range.filter(|range| side.changed.contains(&range.start) && side.in_code(import.keyword))
    }

    fn reaches(&self, target: &Target, module: &str) -> bool {
        let module = module
            .trim_start_matches("**/")
            .trim_end_matches("/**")
            .trim_start_matches("node:")
            .trim_start_matches("package:");
        let wanted = self.importer.parts(module);
        // The rest of `@/db` is a folder.
        let folder = IMPORT_ALIASES.iter().find_map(|(start, _)| module.strip_prefix(start));
        let in_project = self.importer.parts(folder.unwrap_or(module));
        let ends = target.places.iter().filter_map(|place| Some(&place[..self.end_in(place, &in_project, module)?]));
        let ends: Vec<&[String]> = ends.collect();
        let is_named = starts_with(&target.name, &wanted);
        // A module's own files may import each other.
        let rest = target.name.len().saturating_sub(wanted.len());
        let named_ends =
            target.places.iter().filter(|_| is_named).map(|place| &place[..place.len().saturating_sub(rest)]);
        if ends.iter().copied().chain(named_ends).any(|end| self.importer.place.starts_with(end)) {
            return false;
        }
        is_named || !ends.is_empty() || target.places.is_empty() && self.is_package_of(target, module)
    }

    /// Where `wanted` ends in `place`, at any depth.
    fn end_in(&self, place: &[String], wanted: &[String], module: &str) -> Option<usize> {
        let mut starts =
            (0..if module.starts_with('/') { 1 } else { place.len() }).filter(|&at| starts_with(&place[at..], wanted));
        let is_one_word = module.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        // One word may be a package. Then `lib/axios` is the project's wrapper around it, and not the package.
        let is_meant = |&at: &usize| {
            let is_a_folder = || {
                at + 1 < place.len()
                    || at < 2
                    || self.importer.language == Language::Go
                    || !self.world.entries(&self.world.root().join(place.join("/"))).is_empty()
            };
            !is_one_word
                || is_a_folder() && !self.ecosystem.is_some_and(|ecosystem| (self.is_listed)(ecosystem, module))
        };
        starts.find(is_meant).map(|at| at + wanted.len())
    }

    /// Whether the import names the package that is in the folder `module`, or that Go knows by a longer name.
    fn is_package_of(&self, target: &Target, module: &str) -> bool {
        let name_in = |file: &str, quotes_before| {
            let text = text_at(self.world, &self.world.root().join(module.trim_matches('/')).join(file))?;
            let line = text.lines().find(|line| line.trim_start_matches(['{', ' ', '\t', '"']).starts_with("name"))?;
            Some(self.importer.parts(line.split('"').nth(quotes_before)?))
        };
        match self.ecosystem {
            Some(Ecosystem::Go) => is_package(Ecosystem::Go, &target.name.join("/"), module),
            Some(Ecosystem::Npm) => name_in("package.json", 3).is_some_and(|name| starts_with(&target.name, &name)),
            Some(Ecosystem::Cargo) => name_in("Cargo.toml", 1).is_some_and(|name| starts_with(&target.name, &name)),
            _ => false,
        }
    }
}

/// A part of `wanted` may have a `*` in it.
fn starts_with(parts: &[String], wanted: &[String]) -> bool {
    let fits = |(part, wanted): (&String, &String)| wanted == "*" || glob::fits(wanted, part);
    !wanted.is_empty() && parts.len() >= wanted.len() && parts.iter().zip(wanted).all(fits)
}
