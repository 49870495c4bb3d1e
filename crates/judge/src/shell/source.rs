//! Leads from a node of a syntax tree back to its text, and to its place in the command line.

use std::ops::Range;

use tree_sitter::Node;

use super::scan::Scanned;

/// Where a script's text stands in the command line that the agent sent.
#[derive(Clone)]
pub(super) enum Origin {
    /// It stands there word for word, from this byte on.
    At(usize),
    /// It was unquoted or put together, so only the word that held it is known.
    Within(Range<usize>),
}

/// A script, or a piece of one, with the text that its syntax tree refers to.
pub(super) struct Source<'a> {
    pub original: &'a str,
    pub scanned: &'a Scanned,
    /// Where the piece that was parsed starts in the scanned text.
    pub offset: usize,
    pub origin: &'a Origin,
}

impl<'a> Source<'a> {
    pub(super) fn text(&self, node: Node) -> &'a str {
        self.slice(node.byte_range())
    }

    pub(super) fn slice(&self, range: Range<usize>) -> &'a str {
        self.scanned.text.get(self.offset + range.start..self.offset + range.end).unwrap_or_default()
    }

    /// The bytes of the agent's command line that the node comes from.
    pub(super) fn span(&self, node: Node) -> Range<usize> {
        let range = self.scanned.original(self.offset + node.start_byte()..self.offset + node.end_byte());
        match self.origin {
            Origin::At(start) => start + range.start..start + range.end,
            Origin::Within(span) => span.clone(),
        }
    }
}

pub(super) fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).collect()
}

pub(super) fn named_children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}
