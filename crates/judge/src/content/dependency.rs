//! Finds a package where a file imports it, or lists it as a dependency.

use std::ops::Range;
use std::path::Path;

use twiceshy_core::rule::{Ecosystem, Language};
use twiceshy_core::text::{listed, tail};

use super::{Side, file_name};
use crate::programs::package_name;

/// Python packages that are imported under another name.
const IMPORT_NAMES: &[(&str, &str)] = &[
    ("pillow", "pil"),
    ("pyyaml", "yaml"),
    ("beautifulsoup4", "bs4"),
    ("scikit-learn", "sklearn"),
    ("scikit-image", "skimage"),
    ("opencv-python", "cv2"),
    ("python-dateutil", "dateutil"),
    ("python-dotenv", "dotenv"),
    ("pyjwt", "jwt"),
    ("psycopg2-binary", "psycopg2"),
    ("pytorch", "torch"),
    ("pycryptodome", "crypto"),
    ("djangorestframework", "rest_framework"),
    ("attrs", "attr"),
];

/// Words of which every mention holds at least one.
pub(crate) fn needles(name: &str) -> Vec<String> {
    let name = name.to_ascii_lowercase();
    let other = IMPORT_NAMES.iter().filter(|row| row.0 == name || row.1 == name).flat_map(|row| [row.0, row.1]);
    let longest = |name: &str| {
        name.split(|c: char| !c.is_alphanumeric()).max_by_key(|part| part.len()).unwrap_or_default().to_owned()
    };
    let mut needles: Vec<String> = [name.as_str()].into_iter().chain(other).map(longest).collect();
    needles.sort();
    needles.dedup();
    needles
}

pub(crate) fn is_package(ecosystem: Ecosystem, found: &str, wanted: &str) -> bool {
    let (found, wanted) = (found.to_ascii_lowercase(), wanted.to_ascii_lowercase());
    let is_or_inside =
        |found: &str| found.strip_prefix(&wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
    let same = |a: &str, b: &str| a.replace(['_', '.'], "-") == b.replace(['_', '.'], "-");
    match ecosystem {
        Ecosystem::Npm => is_or_inside(found.trim_start_matches("node:").trim_start_matches("@types/")),
        Ecosystem::Cargo => same(&found, &wanted),
        Ecosystem::Python => {
            let pairs =
                |(a, b): &(&str, &str)| same(a, &found) && same(b, &wanted) || same(b, &found) && same(a, &wanted);
            same(&found, &wanted) || found.starts_with(&format!("{wanted}.")) || IMPORT_NAMES.iter().any(pairs)
        }
        // People say `logrus` or `pkg/errors` for a module that starts with a host and an owner.
        Ecosystem::Go => {
            let hosted = found.split('/').next().is_some_and(|host| host.contains('.'));
            is_or_inside(&found)
                || hosted && found.match_indices('/').take(2).any(|(at, _)| is_or_inside(&found[at + 1..]))
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Carrier {
    pub ecosystem: Ecosystem,
    is_manifest: bool,
}

/// How a file can bring in a package, if it can.
pub(crate) fn carrier(path: &Path) -> Option<Carrier> {
    let name = file_name(path);
    let in_requirements =
        name.starts_with("requirements") || path.parent().is_some_and(|folder| folder.ends_with("requirements"));
    let manifest = match name.as_str() {
        "package.json" => Some(Ecosystem::Npm),
        "Cargo.toml" => Some(Ecosystem::Cargo),
        "go.mod" => Some(Ecosystem::Go),
        "pyproject.toml" | "Pipfile" | "setup.py" | "setup.cfg" => Some(Ecosystem::Python),
        _ => ((in_requirements || name.contains("requirements.")) && (name.ends_with(".txt") || name.ends_with(".in")))
            .then_some(Ecosystem::Python),
    };
    let ecosystem = manifest.or(match super::language::language_of(path) {
        Some(Language::TypeScript | Language::Tsx | Language::JavaScript) => Some(Ecosystem::Npm),
        Some(Language::Python) => Some(Ecosystem::Python),
        Some(Language::Rust) => Some(Ecosystem::Cargo),
        Some(Language::Go) => Some(Ecosystem::Go),
        _ => None,
    })?;
    Some(Carrier { ecosystem, is_manifest: manifest.is_some() })
}

pub(crate) fn find(side: &Side, carrier: Carrier, wanted: &str) -> Vec<Range<usize>> {
    let in_name = |c: char| {
        c.is_alphanumeric()
            || "-_./@".contains(c)
                && (carrier.ecosystem != Ecosystem::Cargo || c == '_' || c == '-' && carrier.is_manifest)
    };
    let lower = side.changed_text().to_ascii_lowercase();
    let mut found = Vec::new();
    for needle in needles(wanted) {
        for at in lower.match_indices(&needle).map(|(at, _)| side.changed.start + at).take(1000) {
            let before = tail(&side.text[..at], 200);
            let start = at - (before.len() - before.trim_end_matches(in_name).len());
            let end = side.text[at..]
                .char_indices()
                .take(200)
                .find(|&(_, c)| !in_name(c))
                .map_or(side.text.len(), |(end, _)| at + end);
            let name = package_name(carrier.ecosystem, &side.text[start..end]);
            let mention = Mention { side, before: &side.text[..start], name, after: &side.text[start + name.len()..] };
            let top_module =
                name.split('.').next().filter(|_| carrier.ecosystem == Ecosystem::Python && !carrier.is_manifest);
            let is_wanted =
                [Some(name), top_module].into_iter().flatten().any(|name| is_package(carrier.ecosystem, name, wanted));
            if is_wanted
                && if carrier.is_manifest {
                    mention.is_listed(carrier.ecosystem)
                } else {
                    mention.is_imported(carrier.ecosystem)
                }
            {
                found.push(start..start + name.len());
            }
        }
    }
    found.sort_by_key(|range| range.start);
    found.dedup();
    found
}

struct Mention<'a> {
    side: &'a Side,
    before: &'a str,
    name: &'a str,
    after: &'a str,
}

impl Mention<'_> {
    /// The line up to the name.
    fn lead(&self) -> &str {
        tail(self.before, 1000).rsplit('\n').next().unwrap_or_default().trim_start()
    }

    /// What stands before the quote that opens the name, if that is code.
    fn before_quote(&self) -> Option<&str> {
        let outside = self.before.strip_suffix(['"', '\'', '`'])?.trim_end();
        (outside.is_empty() || self.side.in_code(outside.len() - 1)).then_some(outside)
    }

    fn is_imported(&self, ecosystem: Ecosystem) -> bool {
        let lead = self.lead();
        let last_word =
            |text: &str| text.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default().to_owned();
        let is_argument_of = |functions: &str| {
            self.before_quote()
                .and_then(|code| code.strip_suffix('('))
                .is_some_and(|callee| listed(functions, &last_word(callee.trim_end())))
        };
        match ecosystem {
            Ecosystem::Npm => {
                is_argument_of("require import")
                    || self.before_quote().is_some_and(|code| listed("from import", &last_word(code)))
            }
            Ecosystem::Python => {
                let statement = lead.rsplit([';', ':']).next().unwrap_or_default().trim_start();
                let in_list = statement.starts_with("import ")
                    && (statement.trim_end() == "import" || statement.trim_end().ends_with(','));
                is_argument_of("import_module __import__")
                    || (in_list || statement.trim_end() == "from") && self.side.in_code(self.before.len())
            }
            Ecosystem::Cargo => {
                let outside = self.before.strip_suffix("::").unwrap_or(self.before);
                let is_first_segment = outside.len() == self.before.len()
                    || !outside.ends_with(|c: char| c.is_alphanumeric() || c == '_' || c == '>');
                let declared = listed("use crate", &last_word(outside.trim_end()));
                let is_local = ["mod ", "use std::", "use crate::", "use super::"]
                    .iter()
                    .any(|own| [";", " {"].iter().any(|end| self.side.text.contains(&[own, self.name, end].concat())));
                let in_braces = outside.rsplit(';').next().is_some_and(|statement| statement.contains("::{"));
                is_first_segment
                    && !is_local
                    && !in_braces
                    && (declared || self.after.starts_with("::"))
                    && self.side.in_code(self.before.len())
            }
            Ecosystem::Go => {
                let block = self.before.rsplit_once("import (").is_some_and(|(_, since)| !since.contains(')'));
                let is_fragment = !self.side.text.contains("package ")
                    && self.after.lines().next() == Some("\"")
                    && !lead.contains(['=', '(']);
                self.before.ends_with('"')
                    && !lead.starts_with("//")
                    && (block || lead.starts_with("import ") || is_fragment)
            }
        }
    }

    fn is_listed(&self, ecosystem: Ecosystem) -> bool {
        let lead = self.lead();
        let rest_of_line = self.after.lines().next().unwrap_or_default();
        let section =
            self.before.lines().rev().map(str::trim).find(|line| line.starts_with('[') && !line.contains(['=', ',']));
        let in_dependencies = section
            .is_none_or(|header| header.contains("depend") || header.contains("packages]") || header == "[options]");
        let is_key = lead.is_empty() && rest_of_line.trim_start().starts_with(['=', '.']);
        match ecosystem {
            _ if lead.contains('#') || lead.starts_with("//") => false,
            Ecosystem::Npm => {
                let value = self
                    .after
                    .strip_prefix('"')
                    .and_then(|rest| rest.trim_start().strip_prefix(':'))
                    .map(str::trim_start);
                match (enclosing_key(self.before, '{', '}'), value) {
                    (Some(key), _) => {
                        key.ends_with("ependencies") && (value.is_some() || self.before.ends_with("npm:"))
                    }
                    (None, Some(value)) => {
                        value.starts_with("\"latest")
                            || value
                                .trim_start_matches('"')
                                .starts_with(|c: char| c.is_ascii_digit() || "^~*>".contains(c))
                    }
                    (None, None) => false,
                }
            }
            Ecosystem::Cargo => {
                in_dependencies && (is_key || lead.ends_with("package = \"") || lead.ends_with("dependencies."))
            }
            Ecosystem::Go => {
                (lead.is_empty() || lead.trim_end() == "require")
                    && !rest_of_line.contains("// indirect")
                    && !rest_of_line.contains("=>")
            }
            Ecosystem::Python if lead.ends_with(['"', '\'']) => match enclosing_key(self.before, '[', ']') {
                Some(key) => key.contains("depend") || key.contains("require") || section.is_some() && in_dependencies,
                None => lead.len() == 1,
            },
            Ecosystem::Python => lead.is_empty() && in_dependencies,
        }
    }
}

/// The key of the innermost table or list that is still open at the end of `before`.
fn enclosing_key(before: &str, open: char, close: char) -> Option<&str> {
    let mut depth = 0;
    let at = before.rfind(|c| {
        depth += i32::from(c == close) - i32::from(c == open);
        depth < 0
    })?;
    let is_punctuation = |c: char| !c.is_alphanumeric() && !"_-".contains(c);
    before[..at].trim_end_matches(is_punctuation).rsplit(is_punctuation).next().filter(|key| !key.is_empty())
}
