//! Where a file's tests, comments and strings are, for a caller that compares two versions of the tests.

use std::ops::Range;
use std::path::Path;

use super::syntax::Side;
use super::test_cases;
use crate::data::languages::PROSE_NODE_KINDS;

/// Each list is in the order of the text.
pub struct Outline {
    /// The name of each test that is not commented out, and where its declaration starts.
    pub tests: Vec<(String, usize)>,
    pub comments: Vec<Range<usize>>,
    /// Empty for a language that is not parsed.
    pub strings: Vec<Range<usize>>,
}

impl Outline {
    pub fn of(path: &str, text: &str) -> Self {
        let side = Side::new(text.to_owned(), 0..text.len(), Path::new(path));
        let mut strings = Vec::new();
        side.visit(|node| {
            let kind = node.kind();
            // Python's adjacent literals are one node, which a formatter may wrap otherwise.
            let is_prose = kind != "concatenated_string" && PROSE_NODE_KINDS.iter().any(|prose| kind.contains(prose));
            if is_prose && !kind.contains("comment") {
                strings.push(node.byte_range());
            }
            !is_prose
        });
        strings.sort_by_key(|string| string.start);
        let tests = test_cases::find(text, side.language).into_iter().filter(|test| side.in_code(test.start));
        Self {
            tests: tests.map(|test| (test.name.to_owned(), test.start)).collect(),
            comments: side.comments(),
            strings,
        }
    }
}
