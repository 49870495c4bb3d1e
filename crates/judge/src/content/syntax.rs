//! One side of a change: its text, and syntax trees that are parsed only when a rule needs them.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use ast_grep_core::AstGrep;
use ast_grep_core::tree_sitter::StrDoc;
use ast_grep_language::SupportLang;
use tree_sitter::Node;
use twiceshy_core::rule::Language;

use super::fragments::{Rewrite, completions, macros_as_calls, scripts_only};
use super::language::{extension, grammar, language_of};
use super::prose::{Prose, covers};
use crate::data::files::EMBEDDING_EXTENSIONS;
use crate::data::languages::{PROSE_NODE_KINDS, RUST_TEST_ATTRIBUTES};

/// A text this short may be a fragment even if it parses without an error.
const MAX_FRAGMENT_BYTES: usize = 2000;

/// For less text than this, threads cost more than they save.
const MIN_BYTES_FOR_THREADS: usize = 16 << 10;

pub(crate) type Tree = AstGrep<StrDoc<SupportLang>>;

#[derive(Clone)]
pub(crate) struct Side {
    pub text: String,
    /// The whole lines that differ from the other side.
    pub changed: Range<usize>,
    pub language: Option<Language>,
    /// The code is in `<script>` blocks.
    embedded: bool,
    path: PathBuf,
    /// Copies of a side share this, so that the text is parsed once.
    parsed: Rc<Parsed>,
}

#[derive(Default)]
struct Parsed {
    tree: OnceCell<Option<Tree>>,
    with_macros_as_calls: OnceCell<Option<Reading>>,
    completions: OnceCell<Vec<Reading>>,
    prose: OnceCell<Option<Prose>>,
}

/// Another way to parse the text.
pub(crate) struct Reading {
    pub tree: Tree,
    /// How many bytes were put in front of the text.
    pub shift: usize,
    /// How many of those open a function or a class that was put around it all.
    pub wrapper: usize,
}

impl Side {
    pub(super) fn new(text: String, changed: Range<usize>, path: &Path) -> Self {
        let embedded = EMBEDDING_EXTENSIONS.has(&extension(path));
        Self { text, changed, language: language_of(path), embedded, path: path.to_owned(), parsed: Rc::default() }
    }

    pub(crate) fn changed_text(&self) -> &str {
        &self.text[self.changed.clone()]
    }

    /// Whether the change is in `range`, or right below it, where it may continue an indented block.
    pub(crate) fn is_changed_in(&self, range: &Range<usize>) -> bool {
        let is_right_below = || self.text.as_bytes()[range.end..self.changed.start].trim_ascii_start().is_empty();
        range.start < self.changed.end && (self.changed.start <= range.end || is_right_below())
    }

    pub(crate) fn line_start(&self, at: usize) -> usize {
        self.text[..at].rfind('\n').map_or(0, |end| end + 1)
    }

    pub(crate) fn line_at(&self, at: usize) -> &str {
        self.text[self.line_start(at)..].lines().next().unwrap_or_default()
    }

    /// Parses the sides on all cores, for a caller that is about to ask for each one's tree.
    pub(crate) fn parse_together(mut sides: Vec<&Self>) {
        sides.retain(|side| !side.embedded && side.parsed.tree.get().is_none());
        let bytes: usize = sides.iter().map(|side| side.text.len()).sum();
        if sides.len() < 2 || bytes < MIN_BYTES_FOR_THREADS {
            return;
        }
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        std::thread::scope(|scope| {
            let start = |share: &[&Self]| {
                let texts: Vec<_> = share.iter().map(|side| (side.text.clone(), side.language)).collect();
                let parse = |(text, language): &(String, _)| parse(text, *language);
                std::thread::Builder::new().spawn_scoped(scope, move || texts.iter().map(parse).collect::<Vec<_>>())
            };
            let shares: Vec<_> = sides.chunks(sides.len().div_ceil(threads)).map(|own| (own, start(own))).collect();
            for (share, worker) in shares {
                // What no thread has parsed is parsed when it is asked for.
                let trees = worker.ok().and_then(|worker| worker.join().ok()).unwrap_or_default();
                share.iter().zip(trees).for_each(|(side, tree)| _ = side.parsed.tree.set(tree));
            }
        });
    }

    pub(crate) fn tree(&self) -> Option<&Tree> {
        let parse = || if self.embedded { self.parse(&scripts_only(&self.text)) } else { self.parse(&self.text) };
        self.parsed.tree.get_or_init(parse).as_ref()
    }

    fn parse(&self, text: &str) -> Option<Tree> {
        parse(text, self.language)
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

    pub(super) fn is_parsed(&self) -> bool {
        self.language.and_then(grammar).is_some()
    }

    /// The comments and strings that no tree shows.
    fn prose(&self) -> Option<&Prose> {
        self.parsed.prose.get_or_init(|| Prose::of(&self.text, &self.path)).as_ref()
    }

    /// Python's docstrings count. In a kind of file that is not known, only whole-line comments do.
    pub(crate) fn in_comment(&self, at: usize) -> bool {
        if self.text.starts_with("#!") && at < self.line_at(0).len() {
            return false;
        }
        if !self.is_parsed() && self.prose().is_none() {
            let line = self.line_at(at).trim_start();
            return ["#", "//", "-- ", "<!--", "/*", "* "].iter().any(|opener| line.starts_with(opener));
        }
        self.prose().is_some_and(|prose| covers(&prose.comments, at))
            || self.path_to(at).into_iter().any(|node| self.is_comment(node))
    }

    fn is_comment(&self, node: Node) -> bool {
        let is_docstring =
            || node.kind() == "expression_statement" && node.child(0).is_some_and(|first| first.kind() == "string");
        node.kind().contains("comment") || self.language == Some(Language::Python) && is_docstring()
    }

    /// Every comment, in order.
    pub(super) fn comments(&self) -> Vec<Range<usize>> {
        let mut comments = self.prose().map(|prose| prose.comments.clone()).unwrap_or_default();
        self.visit(|node| {
            let is_comment = self.is_comment(node);
            if is_comment && !self.text_of(node).starts_with("#!") {
                comments.push(node.start_byte()..node.start_byte() + self.text_of(node).trim_end().len());
            }
            !is_comment
        });
        comments.sort_by_key(|comment| comment.start);
        comments
    }

    /// Calls `enter` on nodes from the root down, and on the children of those for which it is true.
    pub(super) fn visit<'s>(&'s self, mut enter: impl FnMut(Node<'s>) -> bool) {
        let mut pending: Vec<Node> = self.tree().map(|tree| tree.root().get_inner_node()).into_iter().collect();
        while let Some(node) = pending.pop() {
            if enter(node) {
                pending.extend(node.named_children(&mut node.walk()));
            }
        }
    }

    /// Whether `at` is neither in a comment nor in a string.
    pub(crate) fn in_code(&self, at: usize) -> bool {
        if !self.is_parsed() {
            return !self.in_comment(at) && self.prose().is_none_or(|prose| !covers(&prose.strings, at));
        }
        let kind = self.node_at(at).map(|node| node.kind()).unwrap_or_default();
        !PROSE_NODE_KINDS.iter().any(|prose| kind.contains(prose))
            && self.prose().is_none_or(|prose| !covers(&prose.comments, at))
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

    pub(super) fn text_of(&self, node: Node) -> &str {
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
        Some(Reading { tree: self.parse(&alone)?, shift: 0, wrapper: 0 })
    }

    /// A reading in which the arguments of Rust's macros are parsed, if `at` is in some.
    pub(super) fn macro_reading(&self, at: usize) -> Option<&Reading> {
        let is_in_a_macro = || self.path_to(at).iter().any(|node| node.kind() == "token_tree" || node.is_error());
        if self.language != Some(Language::Rust) || !is_in_a_macro() {
            return None;
        }
        self.parsed.with_macros_as_calls.get_or_init(|| self.read(macros_as_calls(&self.text))).as_ref()
    }

    /// Readings of a text that may be a fragment, made whole.
    pub(super) fn completions(&self) -> &[Reading] {
        self.parsed.completions.get_or_init(|| {
            let may_be_a_fragment = (self.is_broken() || self.text.len() < MAX_FRAGMENT_BYTES) && !self.embedded;
            let Some(language) = self.language.filter(|_| may_be_a_fragment) else { return Vec::new() };
            completions(&self.text, language).into_iter().filter_map(|rewrite| self.read(rewrite)).collect()
        })
    }

    /// `None` if the rewrite changes nothing.
    fn read(&self, Rewrite { prefix, body, wrapper }: Rewrite) -> Option<Reading> {
        if prefix.is_empty() && body.trim_end() == self.text.trim_end() {
            return None;
        }
        Some(Reading { tree: self.parse(&[prefix.as_str(), &body].concat())?, shift: prefix.len(), wrapper })
    }
}

fn marks_test(attribute: &str) -> bool {
    let mut words = attribute.split(|c: char| !c.is_alphanumeric() && c != '_');
    attribute.starts_with("#[")
        && !attribute.contains("not(test")
        && !attribute.starts_with("#[cfg_attr")
        && words.any(|word| RUST_TEST_ATTRIBUTES.has(word))
}

fn parse(text: &str, language: Option<Language>) -> Option<Tree> {
    StrDoc::try_new(text, grammar(language?)?).ok().map(AstGrep::doc)
}
