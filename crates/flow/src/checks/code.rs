//! Finds what each test in a file expects, and what keeps it from running.

use std::collections::HashSet;
use std::ops::Range;

use twiceshy_judge::Outline;

use super::tokens::{Class, Patterns, Terms, Token, terms, tokens, unquoted};
use super::{collection, list};
use crate::consent::Kind;

/// An assertion, a value that is named as the expected one, or a row in a table of cases.
pub(super) struct Expectation {
    /// The place of its test in [`Code::tests`]. `None` in a helper, or at the top of the file.
    pub test: Option<usize>,
    pub terms: Terms,
    pub line: String,
}

/// Something that keeps tests from running.
pub(super) struct Marker {
    pub kind: Kind,
    /// The test that it stands in or before. `None` if it holds for the whole file.
    pub test: Option<usize>,
    pub line: String,
}

pub(super) struct Test {
    pub name: String,
    /// All that follows the line of its declaration.
    pub body: Terms,
    tokens: Range<usize>,
}

#[derive(Default)]
pub(super) struct Code {
    pub tests: Vec<Test>,
    pub expectations: Vec<Expectation>,
    pub markers: Vec<Marker>,
    /// The words outside all tests.
    pub other_words: HashSet<String>,
}

impl Code {
    /// `needs_base` says that the runner collects only the classes that extend `TestCase`.
    pub(super) fn read(path: &str, text: &str, needs_base: bool) -> Self {
        let outline = Outline::of(path, text);
        let tokens = tokens(text, &outline);
        let [assertions, failures, expected_names, tables] =
            ["assertions", "failures", "expected-names", "tables"].map(Patterns::named);
        let markers = [(Kind::TestSkipped, Patterns::named("skips")), (Kind::TestFocused, Patterns::named("focuses"))];
        let mut code = Self { tests: tests(&tokens, &outline), ..Self::default() };
        let line = |at: usize| {
            let start = text[..tokens[at].at].rfind('\n').map_or(0, |end| end + 1);
            twiceshy_core::text::clip(&text[start..], 1000).lines().next().unwrap_or_default().trim().to_owned()
        };
        // In a Rust source file, an assertion outside the tests is the program's own.
        let is_mixed = path.ends_with(".rs") && !twiceshy_judge::is_test_file(path);
        // `first` is the first token of the current line.
        let (mut taken_until, mut table_until, mut first) = (0, 0, 0);
        for (at, token) in tokens.iter().enumerate() {
            let rest = &tokens[at..];
            let next = code.tests.partition_point(|test| test.tokens.end <= at);
            let next = Some(next).filter(|next| *next < code.tests.len());
            let test = next.filter(|next| code.tests[*next].tokens.contains(&at));
            if test.is_none() && token.class == Class::Word {
                code.other_words.insert(token.text.to_owned());
            }
            first = if token.indent.is_some() { at } else { first };
            if let Some((kind, _)) = markers.iter().find(|(_, patterns)| patterns.start(rest)) {
                let is_for_next = matches!(tokens[first].text, "@" | "#" | "[")
                    || token.class == Class::Word && tokens[first].text.contains("describe");
                code.markers.push(Marker { kind: *kind, test: test.or(next.filter(|_| is_for_next)), line: line(at) });
            } else if test.is_some_and(|test| returns_early(&tokens, at, &code.tests[test].tokens)) {
                code.markers.push(Marker { kind: Kind::TestSkipped, test, line: line(at) });
            }
            if tables.start(rest) {
                table_until = table_until.max(statement_end(&tokens, at));
            }
            let is_import =
                tokens[first].indent == Some(0) && matches!(tokens[first].text, "import" | "from" | "use" | "using");
            if at < taken_until || is_import || is_mixed && test.is_none() && at >= table_until {
                continue;
            }
            let range = if assertions.start(rest) {
                // In `value.should eq(1)`, what is compared stands before the assertion's word.
                (if matches!(tokens[first].text, "." | "-") { at } else { first.max(taken_until) })
                    ..assertion_end(&tokens, at, &assertions)
            } else if token.text == "if"
                && (test.is_some() || code.tests.is_empty())
                && fails_inside(&tokens, at, &failures)
            {
                at..at + rest.iter().skip(1).position(|token| token.indent.is_some()).map_or(1, |length| length + 1)
            } else if token.indent.is_some() && expected_names.start(rest) || at < table_until && is_row(rest) {
                at..statement_end(&tokens, at)
            } else {
                continue;
            };
            // On the line of a declaration, the test's name is no part of what it expects.
            let is_declaration = test.is_some_and(|test| code.tests[test].tokens.start >= range.start);
            let range = if is_declaration { at..range.end } else { range };
            taken_until = range.end;
            let test = test.or(next.filter(|_| at < table_until));
            code.expectations.push(Expectation { test, terms: terms(&tokens[range]), line: line(at) });
        }
        let unreachable = collection::unreachable(path, &tokens, needs_base);
        for (number, test) in code.tests.iter().enumerate() {
            if unreachable.contains(&test.tokens.start) {
                code.markers.push(Marker {
                    kind: Kind::TestSkipped,
                    test: Some(number),
                    line: line(test.tokens.start),
                });
            }
        }
        if let Some(line) =
            text.lines().take(20).find(|line| list("skipping-comments").any(|own| line.starts_with(own)))
        {
            code.markers.push(Marker { kind: Kind::TestSkipped, test: None, line: line.to_owned() });
        }
        code
    }
}

/// A test ends at the next line that is indented no deeper than its declaration, and is outside its brackets.
fn tests(tokens: &[Token], outline: &Outline) -> Vec<Test> {
    let place = |at: usize| tokens.partition_point(|token| token.at < at);
    let mut tests = Vec::new();
    for (number, (name, at)) in outline.tests.iter().enumerate() {
        let (start, limit) = (place(*at), outline.tests.get(number + 1).map_or(tokens.len(), |(_, at)| place(*at)));
        let Some((first, rest)) = tokens[start..limit].split_first() else { continue };
        let is_outside = |token: &Token| {
            token.depth < first.depth
                || token.depth == first.depth
                    && !")]}{".contains(token.text)
                    && token.indent.is_some_and(|indent| indent <= first.indent.unwrap_or(0))
        };
        let own = &rest[..rest.iter().position(is_outside).unwrap_or(rest.len())];
        let body = terms(&own[own.iter().position(|token| token.indent.is_some()).unwrap_or(own.len())..]);
        // If the name is not on the line of the declaration, it is the first string.
        let is_unnamed = name.ends_with(".each") || name == first.text;
        let is_name = |token: &&Token| token.class == Class::Literal && token.depth == first.depth + 1;
        let name = own.iter().find(is_name).filter(|_| is_unnamed).map_or(name.as_str(), |token| unquoted(token.text));
        tests.push(Test { name: name.to_owned(), body, tokens: start..start + 1 + own.len() });
    }
    tests
}

/// A statement ends with its line, unless a bracket is open or the next line goes on with it.
fn statement_end(tokens: &[Token], at: usize) -> usize {
    let depth = tokens[at].depth;
    let ends_at = |next: &usize| {
        let (last, token) = (&tokens[next - 1], &tokens[*next]);
        let goes_on = last.class == Class::Sign && "=.+\\&|".contains(last.text)
            || token.class == Class::Sign && ".-?)]}".contains(token.text);
        token.depth < depth || token.depth == depth && (token.text == ";" || token.indent.is_some() && !goes_on)
    };
    (at + 1..tokens.len()).find(ends_at).unwrap_or(tokens.len())
}

/// An assertion ends before its message, and before the next one in a chain such as `->assertOk()->assertSee()`.
fn assertion_end<'a>(tokens: &[Token<'a>], at: usize, assertions: &Patterns<'a>) -> usize {
    let end = statement_end(tokens, at);
    let mut own = (at + 2..end).filter(|next| tokens[*next].depth == tokens[at].depth);
    let cut = |next: usize| match tokens[next].text {
        "," if tokens[at].text == "assert" => Some(next),
        word if word.starts_with("assert") && assertions.start(&tokens[next..]) => {
            (at..next).rfind(|last| tokens[*last].text == ")").map(|last| last + 1)
        }
        _ => None,
    };
    own.find_map(cut).unwrap_or(end)
}

/// Go asserts with an `if` whose first statement fails the test.
fn fails_inside<'a>(tokens: &[Token<'a>], at: usize, failures: &Patterns<'a>) -> bool {
    let next_line = (at + 1..tokens.len()).find(|next| tokens[*next].indent.is_some());
    next_line.is_some_and(|next| tokens[next].depth > tokens[at].depth && failures.start(&tokens[next..]))
}

/// A line such as `(1, 2, 3),` or `{"empty", "", 0},`. A row that takes several lines names its expected value.
fn is_row(tokens: &[Token]) -> bool {
    if tokens[0].indent.is_none() || !matches!(tokens[0].text, "(" | "[" | "{") {
        return false;
    }
    let line = &tokens[..tokens.iter().skip(1).position(|token| token.indent.is_some()).map_or(1, |length| length + 1)];
    let is_closed = line.iter().skip(1).any(|token| token.depth == tokens[0].depth);
    is_closed && line.iter().any(|token| token.class == Class::Literal)
}

/// A bare `return` among a test's own statements, with more of the test below it.
fn returns_early(tokens: &[Token], at: usize, test: &Range<usize>) -> bool {
    if tokens[at].text != "return" {
        return false;
    }
    let own_indent =
        tokens[test.start + 1..test.end].iter().find_map(|token| token.indent.filter(|_| token.class == Class::Word));
    let next = tokens[at + 1..test.end].iter().find(|token| token.indent.is_some());
    own_indent.is_some()
        && tokens[at].indent == own_indent
        && next.is_some_and(|next| next.indent == own_indent && next.class == Class::Word)
}
