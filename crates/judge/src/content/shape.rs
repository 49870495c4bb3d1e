//! The shape that a `code` matcher asks of one node: its pattern, kind and text, and what is around and within it.

use std::borrow::Cow;
use std::cell::Cell;

use ast_grep_core::matcher::KindMatcher;
use ast_grep_core::meta_var::MetaVarEnv;
use ast_grep_core::tree_sitter::StrDoc;
use ast_grep_core::{Language as _, Matcher as _, Pattern};
use ast_grep_language::SupportLang;
use regex_lite::Regex;
use twiceshy_core::rule::{CodeMatcher, Language};
use twiceshy_core::text::clip;

use super::fragments::function_around;
use super::language::grammar;
use crate::pattern;

const MAX_PATTERN_BYTES: usize = 1000;
/// How deep `inside`, `has` and their negations may nest.
const MAX_NESTING: usize = 3;
/// How many nodes those may try in one tree. Each level of nesting multiplies the work.
const MAX_STEPS: usize = 1_000_000;
/// Nested nodes share text, so a regex over all of each would be quadratic.
const MAX_NODE_TEXT: usize = 1000;

type Node<'t> = ast_grep_core::Node<'t, StrDoc<SupportLang>>;
/// What the `$X`s stand for so far.
type Variables<'t> = MetaVarEnv<'t, StrDoc<SupportLang>>;

pub(super) struct Shape {
    pub pattern: Option<Pattern>,
    kind: Option<KindMatcher>,
    regex: Option<Regex>,
    inside: Vec<Shape>,
    not_inside: Vec<Shape>,
    has: Vec<Shape>,
    not_has: Vec<Shape>,
}

/// How many nodes have been tried around and within others.
#[derive(Default)]
pub(super) struct Steps(Cell<usize>);

impl Steps {
    fn take_one(&self) -> bool {
        self.0.set(self.0.get() + 1);
        self.are_left()
    }

    fn are_left(&self) -> bool {
        self.0.get() <= MAX_STEPS
    }
}

impl Shape {
    pub(super) fn new(matcher: &CodeMatcher, language: Language) -> Result<Self, String> {
        if matcher.pattern.is_none() && matcher.kind.is_none() {
            return Err("a `code` matcher needs a `pattern` or a `kind`".into());
        }
        Self::nested(matcher, language, 0)
    }

    fn nested(matcher: &CodeMatcher, language: Language, depth: usize) -> Result<Self, String> {
        if depth > MAX_NESTING {
            return Err(format!("`inside`, `has` and their negations nest at most {MAX_NESTING} deep"));
        }
        let related = |key: &str, others: &[CodeMatcher]| {
            let shape = |other: &CodeMatcher| {
                // A regex alone would match the whole file, which is around every node.
                let has_text = other.regex.is_some() && key.ends_with("has");
                if other.pattern.is_none() && other.kind.is_none() && !has_text {
                    return Err(format!("`{key}` needs a `pattern` or a `kind`"));
                }
                if !other.language.is_empty() {
                    return Err(format!("`{key}` takes no `language`; it has that of its `code` matcher"));
                }
                Self::nested(other, language, depth + 1)
            };
            others.iter().map(shape).collect::<Result<Vec<_>, String>>()
        };
        let grammar = parsed_grammar(language)?;
        let kind = matcher.kind.as_deref().map(|kind| {
            KindMatcher::try_new(kind, grammar).map_err(|_| format!("`{kind}` is not a kind of node in {language}"))
        });
        let pattern = |source: &str| parse(source.trim(), matcher.kind.as_deref(), language);
        Ok(Self {
            kind: kind.transpose()?,
            pattern: matcher.pattern.as_deref().map(pattern).transpose()?,
            regex: matcher.regex.as_deref().map(|source| pattern::regex(source, false)).transpose()?,
            inside: related("inside", &matcher.inside)?,
            not_inside: related("not_inside", &matcher.not_inside)?,
            has: related("has", &matcher.has)?,
            not_has: related("not_has", &matcher.not_has)?,
        })
    }

    /// Once the steps have run out nothing matches, because a negation can no longer be trusted.
    pub(super) fn fits(&self, node: &Node, steps: &Steps) -> bool {
        self.fits_with(node, &Variables::new(), steps) && steps.are_left()
    }

    fn fits_with<'t>(&self, node: &Node<'t>, known: &Variables<'t>, steps: &Steps) -> bool {
        let mut variables = Cow::Borrowed(known);
        let is_itself_right = match (&self.pattern, &self.kind) {
            (Some(pattern), _) => pattern.match_node_with_env(node.clone(), &mut variables).is_some(),
            (None, kind) => kind.as_ref().is_none_or(|kind| node.matches(kind)),
        };
        let any_fits = |shapes: &[Self], nodes: &mut dyn Iterator<Item = Node<'t>>| {
            let mut nodes = nodes.take_while(|_| steps.take_one());
            nodes.any(|other| shapes.iter().any(|shape| shape.fits_with(&other, &variables, steps)))
        };
        is_itself_right
            && self.regex.as_ref().is_none_or(|regex| regex.is_match(clip(&node.text(), MAX_NODE_TEXT)))
            && (self.inside.is_empty() || any_fits(&self.inside, &mut node.ancestors()))
            && (self.not_inside.is_empty() || !any_fits(&self.not_inside, &mut node.ancestors()))
            && (self.has.is_empty() || any_fits(&self.has, &mut node.dfs().skip(1)))
            && (self.not_has.is_empty() || !any_fits(&self.not_has, &mut node.dfs().skip(1)))
    }
}

fn parsed_grammar(language: Language) -> Result<SupportLang, String> {
    grammar(language).ok_or_else(|| {
        format!(
            "{language} is not parsed, so give only a `pattern` that is a name or a plain call such as `print($$$)`"
        )
    })
}

/// `selector` is the kind of the node in `source` that has to match.
fn parse(source: &str, selector: Option<&str>, language: Language) -> Result<Pattern, String> {
    if source.len() > MAX_PATTERN_BYTES {
        return Err(format!("a pattern may have at most {MAX_PATTERN_BYTES} bytes"));
    }
    let is_superglobal = |(at, _): (usize, &str)| source[at + 2..].starts_with(char::is_uppercase);
    if language == Language::Php && source.match_indices("$_").any(is_superglobal) {
        return Err(
            "in a pattern, a name such as `$_GET` stands for any node; use `kind: variable_name` with a `regex`".into(),
        );
    }
    let parsed = match selector {
        Some(selector) => {
            Pattern::contextual(source, selector, parsed_grammar(language)?).map_err(|error| error.to_string())
        }
        None => parse_in_function(source, language).transpose().unwrap_or_else(|| parse_at_top(source, language)),
    };
    parsed.map_err(|reason| format!("bad {language} pattern `{source}`: {reason}"))
}

/// At the top of a file some grammars read `f($X)` as a declaration or a conversion, or not at all.
/// `None` for the other languages, and for a pattern that is not one whole node inside a function.
fn parse_in_function(source: &str, language: Language) -> Result<Option<Pattern>, String> {
    use Language::{C, CSharp, Cpp, Go, Java, Php, Rust};
    if !matches!(language, Go | C | Cpp | Java | CSharp | Rust | Php) {
        return Ok(None);
    }
    let grammar = parsed_grammar(language)?;
    let prepared = grammar.pre_process_pattern(source);
    let (open, close) = function_around(language);
    let doc = StrDoc::try_new(&[open, &prepared, close].concat(), grammar)?;
    let (start, end) = (open.len(), open.len() + prepared.len());
    let is_whole = |node: &tree_sitter::Node| node.start_byte() == start && node.child_count() > 0 && !node.has_error();
    let Some(node) = doc.tree.root_node().named_descendant_for_byte_range(start, end).filter(is_whole) else {
        return Ok(None);
    };
    let pattern = Pattern::contextual(&[open, source, close].concat(), node.kind(), grammar);
    pattern.map(Some).map_err(|error| error.to_string())
}

fn parse_at_top(source: &str, language: Language) -> Result<Pattern, String> {
    let grammar = parsed_grammar(language)?;
    let prepared = grammar.pre_process_pattern(source);
    let doc = StrDoc::try_new(&prepared, grammar)?;
    let is_one_word = source.chars().all(|c| c.is_alphanumeric() || c == '_');
    if !is_one_word && let Some(at) = first_error(doc.tree.root_node()) {
        let column = prepared.get(..at).map_or(0, |before| before.chars().count()) + 1;
        return Err(format!("it does not parse at column {column}"));
    }
    Pattern::try_new(source, grammar).map_err(|error| error.to_string())
}

/// A missing `;` is no error, and neither is a `$X` that stands where the grammar wants more than a name.
fn first_error(node: tree_sitter::Node) -> Option<usize> {
    let wraps_variable =
        node.child_count() == 1 && node.child(0).is_some_and(|only| only.kind().contains("identifier"));
    if node.is_error() && !wraps_variable || node.is_missing() && node.kind() != ";" {
        return Some(node.start_byte());
    }
    node.children(&mut node.walk()).filter(tree_sitter::Node::has_error).find_map(first_error)
}
