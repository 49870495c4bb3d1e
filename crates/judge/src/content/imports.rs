//! Reads the imports in a file's changed lines, as they are written.

use std::ops::Range;

use twiceshy_core::rule::Language;
use twiceshy_core::text::{clip, tail};

use super::syntax::Side;
use super::words::{first_word, is_in_a_word, last_word, quoted, range_of};
use crate::data::languages::{IMPORT_KEYWORDS, PYTHON_IMPORT_FUNCTIONS};

const MAX_STATEMENT_BYTES: usize = 4000;
const MAX_IMPORTS: usize = 2000;

pub(super) struct Import<'a> {
    /// Such as `../db/client`, `app.db` or `crate::db`.
    pub module: String,
    pub range: Range<usize>,
    /// Where its statement starts.
    pub keyword: usize,
    /// In Python, the names after `from module import`. Each may be a module too.
    pub members: Vec<&'a str>,
    /// The path starts at the file's folder even without a `./`.
    pub is_from_its_folder: bool,
}

impl Import<'_> {
    fn at(module: &str, text: &str) -> Self {
        let range = range_of(module, text);
        Self { module: module.to_owned(), keyword: range.start, range, members: Vec::new(), is_from_its_folder: false }
    }
}

/// The words that start an import. Empty for Rust, where a path needs none, and where imports are not known.
pub(super) fn keywords(language: Language) -> impl Iterator<Item = &'static str> {
    let row = IMPORT_KEYWORDS.iter().find(|(languages, _)| languages.split(' ').any(|own| own == language.as_str()));
    row.into_iter().flat_map(|(_, words)| words.split(' '))
}

/// What looks like an import, in order. It may yet be in a comment or a string.
pub(super) fn find(side: &Side) -> Vec<Import<'_>> {
    let Some(language) = side.language else { return Vec::new() };
    let text = side.text.as_str();
    // A statement that starts above the changed lines may reach into them.
    let start = side.line_start(side.changed.start - tail(&text[..side.changed.start], MAX_STATEMENT_BYTES).len());
    let near = &text[start..side.changed.end];
    let mut found = if language == Language::Rust { rust_paths(text, near) } else { Vec::new() };
    for keyword in keywords(language) {
        let places = near.match_indices(keyword).map(|(at, _)| start + at..start + at + keyword.len());
        for place in places.filter(|place| crate::pattern::stands_alone(text, place)).take(MAX_IMPORTS) {
            let before = tail(&text[..place.start], MAX_STATEMENT_BYTES).rsplit('\n').next().unwrap_or_default();
            let after = clip(&text[place.end..], MAX_STATEMENT_BYTES);
            let statement = Statement { text, before, keyword, after };
            found.extend(statement.imports(language).into_iter().map(|import| (place.start, import)));
        }
    }
    let is_changed = |part: Range<usize>| side.changed.contains(&part.start);
    found.retain(|(_, import)| {
        is_changed(import.range.clone()) || import.members.iter().any(|name| is_changed(range_of(name, text)))
    });
    found.sort_by_key(|(_, import)| import.range.start);
    found.into_iter().map(|(keyword, import)| Import { keyword, ..import }).collect()
}

/// A keyword, with its line up to it and the text after it.
struct Statement<'a> {
    text: &'a str,
    before: &'a str,
    keyword: &'a str,
    after: &'a str,
}

impl<'a> Statement<'a> {
    fn imports(&self, language: Language) -> Vec<Import<'a>> {
        use Language::{C, CSharp, Cpp, Dart, Elixir, Go, Groovy, Java, Kotlin, ObjectiveC, Php, Python, Scala, Swift};
        match language {
            Python if PYTHON_IMPORT_FUNCTIONS.has(self.keyword) => self.by_string().into_iter().collect(),
            Python => self.in_python(),
            Go => self.in_go(),
            C | Cpp | ObjectiveC => self.included().into_iter().collect(),
            Java | Kotlin | Scala | Groovy | CSharp | Php | Elixir | Swift => self.by_names(),
            _ => {
                let is_from_its_folder = self.keyword == "require_relative" || language == Dart;
                self.by_string().map(|import| Import { is_from_its_folder, ..import }).into_iter().collect()
            }
        }
    }

    fn opens_its_line(&self) -> bool {
        let before = self.before.trim();
        before.is_empty()
            || before.ends_with([';', ':'])
            || before == "global"
            || before.starts_with('@')
            || before == "<?php"
    }

    /// `from "x"`, `import("x")` and `require "x"`, but not `Array.from("x")`.
    fn by_string(&self) -> Option<Import<'a>> {
        let is_a_method = self.before.ends_with('.') && !PYTHON_IMPORT_FUNCTIONS.has(self.keyword);
        let after = self.after.trim_start();
        let argument = after.strip_prefix('(').filter(|_| self.keyword != "from").unwrap_or(after).trim_start();
        quoted(argument).filter(|_| !is_a_method).map(|module| Import::at(module, self.text))
    }

    fn included(&self) -> Option<Import<'a>> {
        let after = self.after.trim_start().split('\n').next().filter(|_| self.before.trim() == "#")?;
        let module = quoted(after).or_else(|| after.strip_prefix('<')?.split('>').next())?;
        Some(Import { is_from_its_folder: after.starts_with('"'), ..Import::at(module, self.text) })
    }

    fn in_go(&self) -> Vec<Import<'a>> {
        let after = self.after.trim_start();
        let lines = match after.strip_prefix('(') {
            Some(block) => block.split("\n)").next().and_then(|block| block.split("\")").next()),
            None => after.lines().next(),
        };
        let lines = lines.filter(|_| self.opens_its_line()).unwrap_or_default().split(['\n', ';']);
        let modules = lines.filter_map(|line| line.split("//").next()?.split('"').nth(1));
        modules.map(|module| Import::at(module, self.text)).collect()
    }

    fn in_python(&self) -> Vec<Import<'a>> {
        if !self.opens_its_line() {
            return Vec::new();
        }
        if self.keyword == "import" {
            return python_names(self.after).map(|module| Import::at(module, self.text)).collect();
        }
        let module = dotted(self.after.trim_start());
        let Some(names) = self.after.trim_start()[module.len()..].trim_start().strip_prefix("import") else {
            return Vec::new();
        };
        vec![Import { members: python_names(names).collect(), ..Import::at(module, self.text) }]
    }

    /// `import static a.b.C;`, `using X = A.B;`, `use A\{B, C};` and `alias A.{B, C}`.
    fn by_names(&self) -> Vec<Import<'a>> {
        let mut rest = self.after.trim_start_matches(' ');
        if !self.opens_its_line() || rest.len() == self.after.len() {
            return Vec::new();
        }
        if matches!(
            first_word(rest),
            "static" | "function" | "const" | "class" | "struct" | "enum" | "func" | "protocol"
        ) {
            rest = rest[first_word(rest).len()..].trim_start();
        }
        rest = rest[first_word(rest).len()..].trim_start().strip_prefix('=').map_or(rest, str::trim_start);
        let module = dotted(rest);
        let Some(group) = rest[module.len()..].strip_prefix('{').and_then(|group| group.split('}').next()) else {
            return Some(Import::at(module, self.text)).into_iter().filter(|_| !module.is_empty()).collect();
        };
        let names = group.split(',').map(|name| dotted(name.trim_start())).filter(|name| !name.is_empty());
        names.map(|name| Import { module: [module, name].concat(), ..Import::at(name, self.text) }).collect()
    }
}

/// The name with dots or backslashes that `text` starts with.
fn dotted(text: &str) -> &str {
    &text[..text.len() - text.trim_start_matches(|c| is_in_a_word(c) || c == '.' || c == '\\').len()]
}

/// The names in `a.b as c, d`, which may be in brackets over several lines.
fn python_names(list: &str) -> impl Iterator<Item = &str> {
    let list = match list.trim_start().strip_prefix('(') {
        Some(inside) => inside.split(')').next(),
        None => list.split(['\n', ';']).next(),
    };
    let items = list.unwrap_or_default().lines().flat_map(|line| line.split('#').next().unwrap_or_default().split(','));
    items.map(|item| dotted(item.trim_start())).filter(|name| !name.is_empty())
}

/// Every path that starts in `near`, with `use a::{b, c::d}` as `a::b` and `a::c::d`.
fn rust_paths<'a>(text: &'a str, near: &'a str) -> Vec<(usize, Import<'a>)> {
    let mut found = Vec::new();
    let offset = range_of(near, text).start;
    let with_colons = near.match_indices("::").map(|(at, _)| offset + at - last_word(&near[..at]).len());
    let after_use =
        near.match_indices("use ").filter(|(at, _)| last_word(&near[..*at]).is_empty()).map(|(at, _)| offset + at + 4);
    let mut starts: Vec<usize> = with_colons.chain(after_use).collect();
    starts.sort_unstable();
    let mut end = 0;
    for start in starts {
        if start >= end && found.len() < MAX_IMPORTS && !text[..start].ends_with(['>', '.']) {
            let rest = clip(&text[start..], MAX_STATEMENT_BYTES);
            let (paths, length) = use_tree(rest);
            found.extend(paths.into_iter().map(|(module, leaf)| (start, Import { module, ..Import::at(leaf, text) })));
            end = start + length;
        }
    }
    found
}

/// The paths of the tree that `text` starts with, each with its last part as written, and the tree's length.
fn use_tree(text: &str) -> (Vec<(String, &str)>, usize) {
    let (mut paths, mut prefixes, mut rest) = (Vec::new(), Vec::new(), text);
    loop {
        let part = &rest[..rest.len() - rest.trim_start_matches(|c| is_in_a_word(c) || c == ':').len()];
        rest = &rest[part.len()..];
        if let Some(inside) = rest.strip_prefix('{').filter(|_| part.is_empty() || part.ends_with("::")) {
            prefixes.push(part);
            rest = inside.trim_start();
            continue;
        }
        if !part.is_empty() {
            paths.push((prefixes.concat() + part.trim_end_matches(':'), part.trim_end_matches(':')));
        }
        // What is left of this item is `*` or `as name`.
        let Some(next) = rest.find([',', '}', ';']).filter(|_| !prefixes.is_empty()) else { break };
        match rest.as_bytes()[next] {
            b';' => break,
            b'}' => drop(prefixes.pop()),
            _ => {}
        }
        rest = &rest[next + 1..];
        if !prefixes.is_empty() {
            rest = rest.trim_start();
        }
    }
    (paths, text.len() - rest.len())
}
