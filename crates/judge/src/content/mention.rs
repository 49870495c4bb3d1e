//! Tells whether a package's name in a file is an import, or only a word.
//!
//! The text may be a fragment of a file, so the tests look at what stands near the name and not at a whole document.

use std::ops::Range;

use twiceshy_core::rule::Ecosystem;
use twiceshy_core::text::tail;

use super::syntax::Side;
use super::words::last_word;
use crate::data::List;
use crate::data::languages::{JAVASCRIPT_IMPORT_FUNCTIONS, PYTHON_IMPORT_FUNCTIONS};

const MAX_LINE_BYTES: usize = 1000;

/// A name, with all the text on each side of it.
pub(super) struct Mention<'a> {
    side: &'a Side,
    before: &'a str,
    pub name: &'a str,
    after: &'a str,
}

impl<'a> Mention<'a> {
    pub(super) fn new(side: &'a Side, name: &Range<usize>) -> Self {
        Self { side, before: &side.text[..name.start], name: &side.text[name.clone()], after: &side.text[name.end..] }
    }

    pub(super) fn is_imported(&self, ecosystem: Ecosystem) -> bool {
        match ecosystem {
            Ecosystem::Npm => self.is_javascript_import(),
            Ecosystem::Python => self.is_python_import(),
            Ecosystem::Cargo => self.is_rust_import(),
            Ecosystem::Go => self.is_go_import(),
            _ => false,
        }
    }

    fn is_javascript_import(&self) -> bool {
        self.is_argument_of(JAVASCRIPT_IMPORT_FUNCTIONS)
            || self.code_before_quote().is_some_and(|code| matches!(last_word(code), "from" | "import"))
    }

    fn is_python_import(&self) -> bool {
        let statement = self.line_before().rsplit([';', ':']).next().unwrap_or_default().trim_start();
        let follows_import = statement.starts_with("import ")
            && (statement.trim_end() == "import" || statement.trim_end().ends_with(','));
        self.is_argument_of(PYTHON_IMPORT_FUNCTIONS)
            || (follows_import || statement.trim_end() == "from") && self.is_in_code()
    }

    /// A crate is the first segment of a path, unless the file has a module of that name.
    fn is_rust_import(&self) -> bool {
        let outside = self.before.strip_suffix("::").unwrap_or(self.before);
        let is_later_segment =
            self.before.ends_with("::") && outside.ends_with(|c: char| c.is_alphanumeric() || c == '_' || c == '>');
        let is_in_braces = outside.rsplit(';').next().is_some_and(|statement| statement.contains("::{"));
        let is_declared = matches!(last_word(outside.trim_end()), "use" | "crate");
        let is_own_module = ["mod ", "use std::", "use crate::", "use super::"]
            .iter()
            .any(|start| [";", " {"].iter().any(|end| self.side.text.contains(&[start, self.name, end].concat())));
        !is_later_segment
            && !is_in_braces
            && !is_own_module
            && (is_declared || self.after.starts_with("::"))
            && self.is_in_code()
    }

    fn is_go_import(&self) -> bool {
        let line = self.line_before();
        let is_in_block = self.before.rsplit_once("import (").is_some_and(|(_, since)| !since.contains(')'));
        // In a fragment, a line that holds only a string is taken to be from an import block.
        let is_lone_string =
            !self.side.text.contains("package ") && self.line_after() == "\"" && !line.contains(['=', '(']);
        self.before.ends_with('"')
            && !line.starts_with("//")
            && (is_in_block || line.starts_with("import ") || is_lone_string)
    }

    /// The line up to the name, without its indentation.
    fn line_before(&self) -> &str {
        tail(self.before, MAX_LINE_BYTES).rsplit('\n').next().unwrap_or_default().trim_start()
    }

    fn line_after(&self) -> &str {
        self.after.lines().next().unwrap_or_default()
    }

    fn is_in_code(&self) -> bool {
        self.side.in_code(self.before.len())
    }

    /// What stands before the quote that opens the name, if that is code.
    fn code_before_quote(&self) -> Option<&str> {
        let outside = self.before.strip_suffix(['"', '\'', '`'])?.trim_end();
        (outside.is_empty() || self.side.in_code(outside.len() - 1)).then_some(outside)
    }

    fn is_argument_of(&self, functions: List) -> bool {
        let callee = self.code_before_quote().and_then(|code| code.strip_suffix('('));
        callee.is_some_and(|callee| functions.has(last_word(callee.trim_end())))
    }
}
