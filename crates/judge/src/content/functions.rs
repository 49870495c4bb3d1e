//! The functions of a file, with their names and lengths.

use std::ops::Range;

use tree_sitter::Node;
use twiceshy_core::rule::Language;

use super::syntax::Side;
use crate::data::languages::{BINDING_KINDS, CLOSURE_KINDS, ELIXIR_DEFINERS, FUNCTION_KINDS};

pub(crate) struct Function<'a> {
    pub name: &'a str,
    pub range: Range<usize>,
    pub lines: usize,
}

/// The named functions with more than `lines` lines that the change is in, in order.
/// A callback has no name, and so the `describe` around a file's tests is not one long function.
pub(crate) fn changed_and_longer_than(side: &Side, lines: usize) -> Vec<Function<'_>> {
    let mut found = Vec::new();
    if side.text.lines().nth(lines).is_none() {
        return found;
    }
    side.visit(|node| {
        let length = node.end_position().row - node.start_position().row + usize::from(node.end_position().column > 0);
        let may_hold_one = length > lines && side.is_changed_in(&node.byte_range());
        // Where a function ends cannot be told if it does not parse.
        if may_hold_one && let Some(name) = name_of(side, node).filter(|_| !is_unfinished(node)) {
            found.push(Function { name, range: node.byte_range(), lines: length });
        }
        may_hold_one
    });
    found.sort_by_key(|function| function.range.start);
    found
}

fn is_unfinished(node: Node) -> bool {
    fn last_child(node: Node) -> Option<Node> {
        node.children(&mut node.walk()).last()
    }
    node.has_error() && std::iter::successors(Some(node), |&node| last_child(node)).any(|last| last.is_missing())
}

/// `None` if the node is no function.
fn name_of<'a>(side: &'a Side, node: Node) -> Option<&'a str> {
    let field = |name| node.child_by_field_name(name);
    let name = if side.language == Some(Language::Elixir) {
        field("target").filter(|target| ELIXIR_DEFINERS.has(side.text_of(*target)))?.next_named_sibling()?
    } else if FUNCTION_KINDS.has(node.kind()) {
        let unlabelled = || node.named_children(&mut node.walk()).find(|child| child.kind() == "simple_identifier");
        field("name").or_else(|| field("declarator")).or_else(unlabelled).unwrap_or(node)
    } else if BINDING_KINDS.has(node.kind()) {
        field("value").or_else(|| field("right")).filter(|value| CLOSURE_KINDS.has(value.kind()))?;
        field("name").or_else(|| node.named_child(0))?
    } else {
        return None;
    };
    side.text_of(name).split(['(', '\n']).next().map(str::trim)
}
