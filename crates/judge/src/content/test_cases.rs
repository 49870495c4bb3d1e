//! Finds the tests in a file by the lines that declare them, which look much alike in all languages.

use std::path::Path;

use twiceshy_core::rule::Language;

use super::language::{is_foreign, is_named_as_test, is_source, is_test_file, language_of};
use super::words::{first_word, is_in_a_word, last_word, quoted};
use crate::data::files::{SCRATCH_WORDS, TEST_FOLDERS, TEST_SUPPORT_NAMES};
use crate::data::languages::{FUNCTION_KEYWORDS, TEST_ANNOTATIONS, TEST_DECLARERS, TEST_MODIFIERS, TEST_NAME_STARTS};

pub(crate) struct TestCase<'a> {
    pub name: &'a str,
    /// Where its declaration starts.
    pub start: usize,
    /// The lines below the declaration that say something, without their indentation.
    pub body: Vec<&'a str>,
}

/// Whether the file, relative to the project, can have tests that are worth keeping.
pub fn may_hold_tests(path: &str) -> bool {
    let has_inline_tests = matches!(language_of(Path::new(path)), Some(Language::Rust | Language::Zig));
    let is_for_tests =
        is_test_file(path) || path.ends_with(".bats") || path.split('/').any(|part| part.ends_with("Tests"));
    (has_inline_tests || is_for_tests && is_source(Path::new(path))) && !is_disposable(path)
}

/// Whether the path alone says that this is a file or folder of tests.
pub fn is_named_for_tests(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    let stem = name.split('.').next().unwrap_or_default();
    let is_for_tests = if name.contains('.') {
        // Each file right in Cargo's `tests` is a test of its own.
        let is_cargo_test = name.ends_with(".rs") && path.rsplit('/').nth(1) == Some("tests");
        is_source(Path::new(name)) && (is_named_as_test(name) || is_cargo_test)
    } else {
        TEST_FOLDERS.has(&name.to_ascii_lowercase())
    };
    is_for_tests && !TEST_SUPPORT_NAMES.has(stem) && !is_disposable(path)
}

/// Whether what is at the path is another's, a copy, a test's input, or meant to be thrown away.
pub(crate) fn is_disposable(path: &str) -> bool {
    let is_input = |folder: &str| folder.starts_with('.') || TEST_SUPPORT_NAMES.has(folder);
    is_foreign(path)
        || path.split('/').any(is_input)
        || path.split(['/', '.', '_', '-']).any(|word| SCRATCH_WORDS.has(word))
}

/// The tests in order. A declaration in a block comment or a string is among them.
pub(crate) fn find<'a>(text: &'a str, language: Option<Language>) -> Vec<TestCase<'a>> {
    let mut tests: Vec<TestCase> = Vec::new();
    let (mut end, mut is_annotated) = (0, false);
    // The indentation of the test whose body is being read.
    let mut open = None;
    for whole in text.split_inclusive('\n') {
        let indent = whole.len() - whole.trim_start().len();
        let (start, line) = (end + indent, whole.trim());
        end += whole.len();
        let (annotates, rest) = annotations(line);
        is_annotated |= annotates;
        let name = if is_annotated { function_name(rest) } else { declared_name(line, language) };
        if let Some(name) = name {
            tests.push(TestCase { name, start, body: Vec::new() });
            (open, is_annotated) = (Some(indent), false);
        } else if line.contains(is_in_a_word) {
            open = open.filter(|&own| indent > own);
            if let Some(test) = open.and(tests.last_mut()) {
                test.body.push(line);
            }
        }
    }
    tests
}

/// Whether an annotation at the start of the line marks a test, and what follows the annotations.
fn annotations(line: &str) -> (bool, &str) {
    let (mut rest, mut marks_test) = (line, false);
    // Bats has `@test "name" {`, which is the whole declaration.
    while let Some(inside) =
        ["#[", "@", "["].iter().find_map(|sign| rest.strip_prefix(sign)).filter(|_| !line.starts_with("@test "))
    {
        let after = inside.trim_start_matches(|c| is_in_a_word(c) || c == ':' || c == '.');
        marks_test |= TEST_ANNOTATIONS.has(last_word(&inside[..inside.len() - after.len()]));
        rest = match (rest.starts_with('@'), after.starts_with('(')) {
            (true, false) => after,
            (true, true) => after.split_once(')').map_or("", |(_, rest)| rest),
            (false, _) => after.split_once(']').map_or("", |(_, rest)| rest),
        }
        .trim_start();
    }
    (marks_test, rest)
}

/// The name of the function that the line defines.
fn function_name(line: &str) -> Option<&str> {
    let (keyword, rest) = line.split_once(' ')?;
    if !FUNCTION_KEYWORDS.has(keyword) {
        // These are words such as `public`, `async` or `pub(crate)`.
        let is_modifier = keyword.starts_with(|c: char| c.is_ascii_lowercase()) && !keyword.contains(['"', '\'', '=']);
        return line
            .split(' ')
            .take(5)
            .any(|word| FUNCTION_KEYWORDS.has(word))
            .then_some(rest)
            .filter(|_| is_modifier)
            .and_then(function_name);
    }
    // A method of Go has its receiver first, and Kotlin allows a sentence in backticks.
    let rest = rest.strip_prefix('(').and_then(|rest| rest.split_once(") ")).map_or(rest, |(_, rest)| rest);
    Some(quoted(rest).unwrap_or_else(|| first_word(rest))).filter(|name| !name.is_empty())
}

/// The name of the test that the line declares, by a function's name or by a call such as `it("…")`.
fn declared_name(line: &str, language: Option<Language>) -> Option<&str> {
    use Language::{CSharp, JavaScript, Kotlin, Rust, Tsx, TypeScript, Zig};
    if language == Some(Rust) {
        return None;
    }
    let goes_by_names = !matches!(language, Some(TypeScript | Tsx | JavaScript | Kotlin | CSharp | Zig));
    let is_test_name = |name: &&str| {
        let is_unexported = language == Some(Language::Go) && name.starts_with('t');
        let rest = TEST_NAME_STARTS.iter().find_map(|start| name.strip_prefix(start));
        rest.is_some_and(|rest| !rest.starts_with(char::is_lowercase) && rest != "Main") && !is_unexported
    };
    function_name(line).filter(|_| goes_by_names).filter(is_test_name).or_else(|| called_name(line))
}

fn called_name(line: &str) -> Option<&str> {
    let rest = line.trim_start_matches(|c| is_in_a_word(c) || c == '.' || c == '@');
    let callee = &line[..line.len() - rest.len()];
    let mut parts = callee.split('.');
    let is_declarer =
        TEST_DECLARERS.has(callee) || TEST_DECLARERS.has(parts.next()?) && parts.all(|part| TEST_MODIFIERS.has(part));
    if !is_declarer {
        return None;
    }
    let arguments = rest.strip_prefix(['(', ' '])?.trim_start();
    let is_macro = callee.chars().all(|c| !c.is_lowercase());
    // The name is not at hand if it is on the next line, or follows a table.
    let has_no_name = rest == "(" || callee.ends_with(".each");
    quoted(arguments)
        .or_else(|| is_macro.then(|| arguments.split(')').next()).flatten())
        .or(has_no_name.then_some(callee))
}
