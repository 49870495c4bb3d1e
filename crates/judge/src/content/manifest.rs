//! Reads the packages that a manifest lists.
//!
//! The text may be a fragment, as when a past edit is judged without its file. So no reader demands a whole document.

use std::path::Path;

use twiceshy_core::rule::Ecosystem;

use super::json::{self, JsonString};
use super::language::{extension, file_name, row_for};
use super::prose::{Prose, covers};
use super::words::{last_word, range_of};
use crate::data::languages::{LOCAL_VERSIONS, MANIFEST_ENTRIES, NPM_VERSION_KEYS, PYTHON_REQUIREMENT_KEYS};
use crate::data::{List, generated};
use crate::pattern;
use crate::programs::package_name;

static MANIFESTS: &[(Ecosystem, List)] = generated!("manifests");

pub(super) struct Listing<'a> {
    /// A part of the manifest's text.
    pub name: &'a str,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Outside,
    /// A package of the project itself.
    Local,
    /// Only another package needs it.
    Indirect,
}

impl<'a> Listing<'a> {
    fn new(name: &'a str, is_local: bool) -> Self {
        Self { name, origin: if is_local { Origin::Local } else { Origin::Outside } }
    }
}

/// `None` if the file is no manifest.
pub(crate) fn ecosystem_of(path: &Path) -> Option<Ecosystem> {
    let (name, extension) = (file_name(path), extension(path));
    if let Some((ecosystem, _)) = MANIFESTS.iter().find(|(_, names)| names.has(&name) || names.has(&extension)) {
        return Some(*ecosystem);
    }
    let says_requirements = name.starts_with("requirements")
        || name.contains("requirements.")
        || path.parent().is_some_and(|folder| folder.ends_with("requirements"));
    (says_requirements && (name.ends_with(".txt") || name.ends_with(".in"))).then_some(Ecosystem::Python)
}

pub(super) fn listings<'a>(path: &Path, text: &'a str) -> Vec<Listing<'a>> {
    if let Some(entry) = row_for(MANIFEST_ENTRIES, path).and_then(|source| pattern::regex(source, false).ok()) {
        let comments = Prose::of(text, path).unwrap_or_default().comments;
        let names = entry.captures_iter(text).filter_map(|found| found.get(1));
        return names
            .filter(|name| !covers(&comments, name.start()))
            .map(|name| Listing::new(name.as_str(), false))
            .collect();
    }
    match file_name(path).as_str() {
        "package.json" => json::strings(text).iter().filter_map(in_package_json).collect(),
        "composer.json" => json::strings(text).iter().filter_map(in_composer_json).collect(),
        "Cargo.toml" => in_cargo_toml(text),
        "go.mod" => in_go_mod(text),
        "pubspec.yaml" => in_pubspec(text),
        "pyproject.toml" | "Pipfile" | "setup.py" => in_python_tables(text).chain(in_python_lists(text)).collect(),
        "setup.cfg" => in_setup_cfg(text),
        _ => text.lines().filter_map(requirement).collect(),
    }
}

fn in_package_json<'a>(string: &JsonString<'a>) -> Option<Listing<'a>> {
    let version = string.value?;
    let is_listed = if string.depth == 0 {
        let is_a_version =
            version == "latest" || version.starts_with(|c: char| c.is_ascii_digit() || "^~*>".contains(c));
        is_a_version && !NPM_VERSION_KEYS.has(string.text)
    } else {
        // This fits `dependencies`, `devDependencies` and the like.
        string.parent.ends_with("ependencies") && string.grandparent.is_empty()
    };
    let name = if version.starts_with("npm:") { package_name(Ecosystem::Npm, version) } else { string.text };
    is_listed.then(|| Listing::new(name, LOCAL_VERSIONS.iter().any(|start| version.starts_with(start))))
}

/// A name without a vendor, such as `php` or `ext-json`, is a part of the platform.
fn in_composer_json<'a>(string: &JsonString<'a>) -> Option<Listing<'a>> {
    let is_required = string.depth == 0 || matches!(string.parent, "require" | "require-dev");
    (is_required && string.value.is_some() && string.text.contains('/')).then(|| Listing::new(string.text, false))
}

/// Each line of a TOML or INI text that is no comment, with the `[header]` above it.
fn lines_in_sections(text: &str) -> impl Iterator<Item = (Option<&str>, &str)> {
    let mut section = None;
    let lines = text.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
    lines.map(move |line| {
        let bare = line.split(" #").next().unwrap_or_default().trim();
        if bare.starts_with('[') && bare.ends_with(']') && !bare.starts_with("[\"") {
            section = Some(bare.trim_matches(['[', ']']));
        }
        (section, line)
    })
}

/// The name and the value in `name = value` or `name.key = value`.
fn setting(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once('=').filter(|_| !line.trim_start().starts_with(['[', '{']))?;
    let key = key.trim();
    let name = match key.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?.0,
        None => key.split('.').next()?,
    };
    Some((name, value.trim()))
        .filter(|_| name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) && !name.is_empty())
}

/// The string after `key =` in a line.
fn string_at<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let values = line.match_indices(key).filter_map(|(at, _)| line[at + key.len()..].trim_start().strip_prefix('='));
    values.filter_map(|value| value.trim_start().strip_prefix('"')?.split('"').next()).next()
}

fn in_cargo_toml(text: &str) -> Vec<Listing<'_>> {
    let mut found: Vec<Listing> = Vec::new();
    let mut open_tables = 0;
    for (section, line) in lines_in_sections(text) {
        let own_table =
            section.filter(|header| !header.contains("metadata")).and_then(|header| header.split_once("dependencies."));
        let is_listed = match section {
            Some(header) => header.ends_with("dependencies") && !header.contains("metadata"),
            None => setting(line)
                .is_some_and(|(name, value)| is_a_cargo_version(name, value) || line.contains(".workspace")),
        };
        if let Some((_, name)) = own_table.filter(|_| line.trim_start().starts_with('[')) {
            found.push(Listing::new(name.trim_matches('"'), false));
        } else if let Some((name, _)) = setting(line).filter(|_| is_listed && open_tables == 0) {
            found.push(Listing::new(name, false));
        } else if own_table.is_none() && (open_tables == 0 || !is_listed) {
            continue;
        }
        open_tables = (open_tables + line.matches('{').count()).saturating_sub(line.matches('}').count());
        if let Some(last) = found.last_mut() {
            last.name = string_at(line, "package").unwrap_or(last.name);
            last.origin = string_at(line, "path").map_or(last.origin, |_| Origin::Local);
        }
    }
    found
}

fn is_a_cargo_version(name: &str, value: &str) -> bool {
    let is_a_version = value.starts_with('{')
        || value.trim_start_matches(['"', '^', '~', '=']).starts_with(|c: char| c.is_ascii_digit());
    is_a_version
        && value.starts_with(['{', '"'])
        && !matches!(name, "version" | "edition" | "rust-version" | "resolver")
}

fn in_go_mod(text: &str) -> Vec<Listing<'_>> {
    let mut found = Vec::new();
    let mut block = "require";
    for line in text.lines().map(str::trim) {
        match line.split("//").next().unwrap_or_default().split_whitespace().collect::<Vec<_>>()[..] {
            [word, "("] => block = word,
            [")"] => block = "require",
            ["require", name, version] | [name, version]
                if block == "require" && name.contains('.') && version.starts_with('v') =>
            {
                found.push(Listing {
                    name,
                    origin: if line.contains("// indirect") { Origin::Indirect } else { Origin::Outside },
                });
            }
            _ => {}
        }
    }
    found
}

fn in_pubspec(text: &str) -> Vec<Listing<'_>> {
    let mut found: Vec<Listing> = Vec::new();
    let (mut is_listed, mut own_indent) = (false, None);
    for line in text.lines().filter(|line| !line.trim_start().starts_with('#')) {
        let Some((key, _)) = line.split_once(':') else { continue };
        let indent = key.len() - key.trim_start().len();
        if indent == 0 {
            (is_listed, own_indent) = (key.ends_with("dependencies"), None);
        } else if is_listed && indent == *own_indent.get_or_insert(indent) {
            found.push(Listing::new(key.trim(), false));
        } else if let Some(last) = found.last_mut().filter(|_| is_listed && matches!(key.trim(), "sdk" | "path")) {
            last.origin = Origin::Local;
        }
    }
    found
}

/// The package in a line such as `requests[socks]>=2`. Options, paths and addresses have none.
fn requirement(line: &str) -> Option<Listing<'_>> {
    let line = line.trim();
    let name = package_name(Ecosystem::Python, line);
    let is_a_name = name.starts_with(char::is_alphabetic) && !name.contains('/') && !name.ends_with(".whl");
    let rest = line[name.len()..].trim_start();
    (is_a_name && (rest.is_empty() || rest.starts_with(['=', '<', '>', '~', '!', '[', ';', '@', '#', '(', '\\'])))
        .then(|| Listing::new(name, false))
}

/// Poetry and Pipenv have a key for each package.
fn in_python_tables(text: &str) -> impl Iterator<Item = Listing<'_>> {
    let has_keys = |header: &str| {
        matches!(header, "packages" | "dev-packages")
            || header.starts_with("tool.poetry") && header.ends_with("dependencies")
    };
    let lines = lines_in_sections(text).filter(move |(section, _)| section.is_some_and(has_keys));
    let listings =
        lines.filter_map(|(_, line)| Some(Listing::new(setting(line)?.0, string_at(line, "path").is_some())));
    listings.filter(|listing| listing.name != "python")
}

/// The others have lists of strings, under a known key or in a section of such lists.
fn in_python_lists(text: &str) -> Vec<Listing<'_>> {
    let prose = Prose::with_marks(text, "#", "\"'");
    let has_lists =
        |header: &str| header == "dependency-groups" || header.ends_with("-dependencies") && !header.contains("poetry");
    let mut found = Vec::new();
    let mut strings = prose.strings.iter().peekable();
    // How many brackets are open in a list of packages, and whether a list of anything has been seen.
    let (mut depth, mut is_fragment) = (0_usize, true);
    for (section, line) in lines_in_sections(text) {
        let place = range_of(line, text);
        let chars = line.char_indices().map(|(at, c)| (place.start + at, c));
        for (at, c) in chars.filter(|(at, _)| !covers(&prose.comments, *at)) {
            while strings.next_if(|string| string.end <= at).is_some() {}
            let before = text[place.start..at].trim_end();
            match (strings.peek().filter(|string| string.start <= at), c) {
                (Some(string), _) if string.start == at => {
                    let is_in_a_table = before.ends_with('=') || text[string.end..].starts_with(':');
                    if (depth > 0 || is_fragment && before.is_empty()) && !is_in_a_table {
                        found.extend(text.get(string.start + 1..string.end - 1).and_then(requirement));
                    }
                }
                (None, '[' | '{' | '(') => {
                    let key = before.strip_suffix('=').map(str::trim_end);
                    // `override-dependencies` and the like only steer the resolver.
                    let steers = |key: &str| key.ends_with("-dependencies") && !key.ends_with("dev-dependencies");
                    let is_known = |key: &str| {
                        PYTHON_REQUIREMENT_KEYS.has(last_word(key)) && !steers(key) || section.is_some_and(has_lists)
                    };
                    depth += usize::from(depth > 0 || key.is_some_and(is_known));
                    is_fragment = false;
                }
                (None, ']' | '}' | ')') => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
    }
    found
}

fn in_setup_cfg(text: &str) -> Vec<Listing<'_>> {
    let mut is_listed = false;
    let lines = lines_in_sections(text).filter_map(|(section, line)| {
        if line.starts_with([' ', '\t']) {
            return is_listed.then_some(line);
        }
        let (key, value) = setting(line).unwrap_or_default();
        is_listed = PYTHON_REQUIREMENT_KEYS.has(key) || section == Some("options.extras_require");
        is_listed.then_some(value)
    });
    lines.filter_map(requirement).collect()
}
