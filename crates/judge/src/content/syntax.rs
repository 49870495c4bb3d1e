//! One side of a change: its text, and syntax trees that are parsed only when a rule needs them.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::Path;

use ast_grep_core::AstGrep;
use ast_grep_core::tree_sitter::StrDoc;
use ast_grep_language::SupportLang;
use twiceshy_core::rule::Language;

use super::language::{extension, grammar, language_of};
use crate::data::files::EMBEDDING_EXTENSIONS;
use crate::data::languages::{PROSE_NODE_KINDS, RUST_TEST_ATTRIBUTES};

pub(crate) type Tree = AstGrep<StrDoc<SupportLang>>;

pub(crate) struct Side {
    pub text: String,
    /// Whole lines.
    pub changed: Range<usize>,
    pub language: Option<Language>,
    /// The code is in `<script>` blocks.
    embedded: bool,
    tree: OnceCell<Option<Tree>>,
    other_readings: OnceCell<Vec<Reading>>,
}

/// The text parsed with something put in front of it.
pub(crate) struct Reading {
    pub tree: Tree,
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
        let parse = || match self.embedded {
            true => self.parse(&scripts_only(&self.text)),
            false => self.parse(&self.text),
        };
        self.tree.get_or_init(parse).as_ref()
    }

    fn parse(&self, text: &str) -> Option<Tree> {
        StrDoc::try_new(text, grammar(self.language?)).ok().map(AstGrep::doc)
    }

    fn node_at(&self, at: usize) -> Option<tree_sitter::Node<'_>> {
        self.tree()?.root().get_inner_node().descendant_for_byte_range(at, at + 1)
    }

    /// The node at `at` and everything around it, outermost first. Asking for parents would cost a descent each.
    fn path_to(&self, at: usize) -> Vec<tree_sitter::Node<'_>> {
        let (Some(tree), Some(leaf)) = (self.tree(), self.node_at(at)) else { return Vec::new() };
        let down = |node: &tree_sitter::Node<'_>| node.id() != leaf.id();
        std::iter::successors(Some(tree.root().get_inner_node()), |node| {
            down(node).then(|| node.child_with_descendant(leaf))?
        })
        .collect()
    }

    /// Python's docstrings count. In a language that is not parsed, only whole-line comments are known.
    pub(crate) fn in_comment(&self, at: usize) -> bool {
        if self.language.is_none() {
            let line = self.line_at(at).trim_start();
            return !line.starts_with("#!")
                && ["#", "//", "-- ", "<!--", "/*", "* "].iter().any(|opener| line.starts_with(opener));
        }
        let path = self.path_to(at);
        let is_docstring =
            |pair: &[tree_sitter::Node]| pair[0].kind() == "expression_statement" && pair[1].kind() == "string";
        path.iter().any(|node| node.kind().contains("comment"))
            || self.language == Some(Language::Python) && path.windows(2).any(is_docstring)
    }

    pub(crate) fn in_code(&self, at: usize) -> bool {
        let kind = self.node_at(at).map(|node| node.kind()).unwrap_or_default();
        !PROSE_NODE_KINDS.iter().any(|prose| kind.contains(prose))
    }

    pub(crate) fn in_test(&self, at: usize) -> bool {
        let text = |node: Option<tree_sitter::Node>| {
            node.and_then(|node| self.text.get(node.byte_range())).unwrap_or_default()
        };
        self.text.contains("#![cfg(test)]")
            || self.path_to(at).into_iter().any(|node| {
                let name = text(node.child_by_field_name("name"));
                let attributes =
                    std::iter::successors(node.prev_named_sibling(), tree_sitter::Node::prev_named_sibling);
                let mut attributes =
                    attributes.take_while(|node| node.kind() == "attribute_item" || node.kind().contains("comment"));
                match node.kind() {
                    "mod_item" if name == "tests" || name == "test" => true,
                    "function_definition" => name.starts_with("test_"),
                    "class_definition" => name.starts_with("Test"),
                    "if_statement" => text(node.child_by_field_name("condition")).contains("import.meta.vitest"),
                    _ => self.language == Some(Language::Rust) && attributes.any(|node| marks_test(text(Some(node)))),
                }
            })
    }

    fn is_broken(&self) -> bool {
        self.tree().is_some_and(|tree| tree.root().get_inner_node().has_error())
    }

    /// One line on its own, in case an error above it has spoilt the tree.
    pub(crate) fn line_reading(&self, at: usize) -> Option<Reading> {
        let alone = self.is_broken().then(|| " ".repeat(self.line_start(at)) + self.line_at(at))?;
        Some(Reading { tree: self.parse(&alone)?, shift: 0 })
    }

    /// Second tries for code that the first tree hides: a fragment with its brackets closed, and Rust's macro arguments.
    pub(crate) fn other_readings(&self) -> &[Reading] {
        self.other_readings.get_or_init(|| {
            let mut texts = Vec::new();
            if self.language == Some(Language::Rust) {
                texts.push((String::new(), macros_as_calls(&self.text)));
            }
            if (self.is_broken() || self.text.len() < 2000) && !self.embedded {
                texts.extend(self.language.into_iter().flat_map(|language| completions(&self.text, language)));
            }
            let read = |(prefix, rest): (String, String)| {
                Some(Reading { tree: self.parse(&[&prefix, rest.as_str()].concat())?, shift: prefix.len() })
            };
            texts
                .into_iter()
                .filter(|(prefix, rest)| !prefix.is_empty() || *rest != self.text)
                .filter_map(read)
                .collect()
        })
    }
}

fn marks_test(attribute: &str) -> bool {
    let mut words = attribute.split(|c: char| !c.is_alphanumeric() && c != '_');
    attribute.starts_with("#[")
        && !attribute.contains("not(test")
        && !attribute.starts_with("#[cfg_attr")
        && words.any(|word| RUST_TEST_ATTRIBUTES.has(word))
}

/// `println!(a.b())` becomes `println (a.b())`, whose arguments the grammar does parse.
fn macros_as_calls(text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for at in 1..bytes.len().saturating_sub(1) {
        if bytes[at] == b'!' && bytes[at - 1].is_ascii_alphanumeric() && b"([".contains(&bytes[at + 1]) {
            bytes[at] = b' ';
        }
    }
    String::from_utf8(bytes).unwrap_or_default()
}

/// Ways to make a fragment whole: what goes in front, and the text with what goes behind.
fn completions(text: &str, language: Language) -> Vec<(String, String)> {
    let start = text.trim_start();
    if language == Language::Python {
        let indent = &text[..text.len() - start.len()].trim_start_matches('\n');
        let opener = if start.starts_with("except") || start.starts_with("finally") { "try" } else { "if x" };
        let continues = ["except", "finally", "elif", "else"].iter().any(|word| start.starts_with(word));
        let body = if text.trim_end().ends_with(':') { " pass" } else { "" };
        return continues
            .then(|| (format!("{indent}{opener}: pass\n"), [text.trim_end(), body].concat()))
            .into_iter()
            .collect();
    }
    let (mut prefix, mut closers) = (String::from(if start.starts_with('.') { "x" } else { "" }), Vec::new());
    for c in text.chars() {
        match c {
            '(' => closers.push(')'),
            '[' => closers.push(']'),
            '{' => closers.push('}'),
            ')' | ']' | '}' if closers.pop().is_none() && prefix.len() < 200 => {
                let block = if text.contains("catch") || text.contains("finally") { "try {" } else { "if (x) {" };
                prefix.insert_str(
                    0,
                    if c == ')' {
                        "f("
                    } else if c == ']' {
                        "["
                    } else {
                        block
                    },
                );
            }
            _ => {}
        }
    }
    let closed: String = text.chars().chain(['\n']).chain(closers.into_iter().rev()).collect();
    if prefix.is_empty()
        && closed.trim_end() == text.trim_end()
        && !matches!(language, Language::Go | Language::C | Language::Cpp)
    {
        return Vec::new();
    }
    let (open, close) = super::code::function_around(language);
    vec![(prefix.clone(), closed.clone()), (format!("{open}{prefix}"), closed + close)]
}

/// Blanks all but the `<script>` blocks, keeping every byte's place. Text with no tags is a fragment of a script.
fn scripts_only(text: &str) -> String {
    if !text.contains("<script") && !text.contains("<template") {
        return text.to_owned();
    }
    let mut out = String::with_capacity(text.len());
    for (at, _) in text.match_indices("<script") {
        let Some(start) = text[at..].find('>').map(|end| at + end + 1).filter(|&start| start >= out.len()) else {
            continue;
        };
        out.push_str(&" ".repeat(start - out.len()));
        out.push_str(text[start..].split("</script").next().unwrap_or_default());
    }
    out
}
