//! One side of a change: its text, and syntax trees that are parsed only when a rule needs them.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::Path;

use ast_grep_core::AstGrep;
use ast_grep_core::tree_sitter::StrDoc;
use ast_grep_language::SupportLang;
use tree_sitter::Node;
use twiceshy_core::rule::Language;

use super::fragments::{Rewrite, completions, macros_as_calls, scripts_only};
use super::language::{extension, grammar, language_of};
use crate::data::files::EMBEDDING_EXTENSIONS;
use crate::data::languages::{PROSE_NODE_KINDS, RUST_TEST_ATTRIBUTES};

/// A text this short may be a fragment even if it parses without an error.
const MAX_FRAGMENT_BYTES: usize = 2000;

pub(crate) type Tree = AstGrep<StrDoc<SupportLang>>;

pub(crate) struct Side {
    pub text: String,
    /// The whole lines that differ from the other side.
    pub changed: Range<usize>,
    pub language: Option<Language>,
    /// The code is in `<script>` blocks.
    embedded: bool,
    tree: OnceCell<Option<Tree>>,
    other_readings: OnceCell<Vec<Reading>>,
}

/// Another way to parse the text.
pub(crate) struct Reading {
    pub tree: Tree,
    /// How many bytes were put in front of the text.
    pub shift: usize,
}

impl Side {
    pub(super) fn new(text: String, changed: Range<usize>, path: &Path) -> Self {
        let embedded = EMBEDDING_EXTENSIONS.has(&extension(path));
        Self {
            text,
            changed,
            language: language_of(path),
            embedded,
            tree: OnceCell::new(),
            other_readings: OnceCell::new(),
        }
    }

    pub(crate) fn changed_text(&self) -> &str {
        &self.text[self.changed.clone()]
    }

    pub(crate) fn line_start(&self, at: usize) -> usize {
        self.text[..at].rfind('\n').map_or(0, |end| end + 1)
    }

    pub(crate) fn line_at(&self, at: usize) -> &str {
        self.text[self.line_start(at)..].lines().next().unwrap_or_default()
    }

    pub(crate) fn tree(&self) -> Option<&Tree> {
        let parse = || if self.embedded { self.parse(&scripts_only(&self.text)) } else { self.parse(&self.text) };
        self.tree.get_or_init(parse).as_ref()
    }

    fn parse(&self, text: &str) -> Option<Tree> {
        StrDoc::try_new(text, grammar(self.language?)?).ok().map(AstGrep::doc)
    }

    fn node_at(&self, at: usize) -> Option<Node<'_>> {
        self.tree()?.root().get_inner_node().descendant_for_byte_range(at, at + 1)
    }

    /// The node at `at` and everything around it, outermost first. Asking for parents would cost a descent each.
    fn path_to(&self, at: usize) -> Vec<Node<'_>> {
        let (Some(tree), Some(leaf)) = (self.tree(), self.node_at(at)) else { return Vec::new() };
        let root = tree.root().get_inner_node();
        let down = |node: &_| if *node == leaf { None } else { Node::child_with_descendant(node, leaf) };
        std::iter::successors(Some(root), down).collect()
    }

    /// Python's docstrings count. In a language that is not parsed, only whole-line comments are known.
    pub(crate) fn in_comment(&self, at: usize) -> bool {
        if self.language.is_none() {
            let line = self.line_at(at).trim_start();
            return !line.starts_with("#!")
                && ["#", "//", "-- ", "<!--", "/*", "* "].iter().any(|opener| line.starts_with(opener));
        }
        let path = self.path_to(at);
        let is_docstring = |pair: &[Node]| pair[0].kind() == "expression_statement" && pair[1].kind() == "string";
        path.iter().any(|node| node.kind().contains("comment"))
            || self.language == Some(Language::Python) && path.windows(2).any(is_docstring)
    }

    pub(crate) fn in_code(&self, at: usize) -> bool {
        let kind = self.node_at(at).map(|node| node.kind()).unwrap_or_default();
        !PROSE_NODE_KINDS.iter().any(|prose| kind.contains(prose))
    }

    /// Whether `at` is in a test that stands among other code.
    pub(crate) fn in_test(&self, at: usize) -> bool {
        self.text.contains("#![cfg(test)]") || self.path_to(at).into_iter().any(|node| self.is_test(node))
    }

    fn is_test(&self, node: Node) -> bool {
        let field = |name| node.child_by_field_name(name).map_or("", |child| self.text_of(child));
        match node.kind() {
            "mod_item" if matches!(field("name"), "tests" | "test") => true,
            "function_definition" => field("name").starts_with("test_"),
            "class_definition" => field("name").starts_with("Test"),
            "if_statement" => field("condition").contains("import.meta.vitest"),
            _ => self.language == Some(Language::Rust) && self.has_test_attribute(node),
        }
    }

    fn has_test_attribute(&self, node: Node) -> bool {
        std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling)
            .take_while(|above| above.kind() == "attribute_item" || above.kind().contains("comment"))
            .any(|above| marks_test(self.text_of(above)))
    }

    fn text_of(&self, node: Node) -> &str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    fn is_broken(&self) -> bool {
        self.tree().is_some_and(|tree| tree.root().get_inner_node().has_error())
    }

    /// One line on its own, in case an error above it has spoilt the tree.
    pub(crate) fn line_reading(&self, at: usize) -> Option<Reading> {
        if !self.is_broken() {
            return None;
        }
        let alone = " ".repeat(self.line_start(at)) + self.line_at(at);
        Some(Reading { tree: self.parse(&alone)?, shift: 0 })
    }

    /// Second tries for code that the first tree hides: a fragment made whole, and Rust's macro arguments.
    pub(crate) fn other_readings(&self) -> &[Reading] {
        let read = |Rewrite { prefix, body }| {
            Some(Reading { tree: self.parse(&[prefix.as_str(), &body].concat())?, shift: prefix.len() })
        };
        self.other_readings.get_or_init(|| self.rewrites().into_iter().filter_map(read).collect())
    }

    fn rewrites(&self) -> Vec<Rewrite> {
        let mut rewrites = Vec::new();
        let Some(language) = self.language else { return rewrites };
        if language == Language::Rust {
            rewrites.push(macros_as_calls(&self.text));
        }
        if (self.is_broken() || self.text.len() < MAX_FRAGMENT_BYTES) && !self.embedded {
            rewrites.extend(completions(&self.text, language));
        }
        rewrites.retain(|rewrite| !rewrite.prefix.is_empty() || rewrite.body != self.text);
        rewrites
    }
}

fn marks_test(attribute: &str) -> bool {
    let mut words = attribute.split(|c: char| !c.is_alphanumeric() && c != '_');
    attribute.starts_with("#[")
        && !attribute.contains("not(test")
        && !attribute.starts_with("#[cfg_attr")
        && words.any(|word| RUST_TEST_ATTRIBUTES.has(word))
}
