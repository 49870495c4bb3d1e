//! What one line of a test runner's or a compiler's output says of the whole run.

use twiceshy_core::text::listed;

const FAILURE_WORDS: &str = include_str!("failure_words.txt");
const ERROR_WORDS: &str = include_str!("error_words.txt");
const SUCCESS_WORDS: &str = include_str!("success_words.txt");
const TEST_NOUNS: &str = include_str!("test_nouns.txt");
const NO_TEST_PHRASES: &str = include_str!("no_test_phrases.txt");

pub(super) enum Sign {
    /// A test or the build has failed.
    Failed,
    /// An error, which a test that passes may also have printed.
    Error,
    /// Tests ran, and passed.
    Passed,
    /// Something went well, which need not have been a test.
    Fine,
    /// Tests ran.
    Ran,
    NoTests,
    /// The runner has come to a part that it only reaches if all before it passed, and that is often empty.
    LastPart,
}

pub(super) fn sign_of(line: &str) -> Option<Sign> {
    let lower = line.to_ascii_lowercase();
    let words = words_of(&lower);
    if let Some(rest) = lower.strip_prefix("not ok") {
        // In TAP, a test that is marked as to do is expected to fail.
        return (!rest.contains("# todo") && !rest.contains("# skip")).then_some(Sign::Failed);
    }
    if is_about_one_passing_test(line, &lower) {
        return line.starts_with("ok ").then_some(Sign::Fine);
    }
    if NO_TEST_PHRASES.lines().any(|phrase| lower.contains(phrase)) {
        return Some(Sign::NoTests);
    }
    if shouts_failure(line) {
        return Some(Sign::Failed);
    }
    // Go prints `ok`, the package and a time.
    if line.starts_with("ok  ") || line.starts_with("ok\t") {
        return Some(Sign::Passed);
    }
    if line.starts_with("Doc-tests ") {
        return Some(Sign::LastPart);
    }
    let counts = Counts::of(&lower);
    match (counts.sign(), sign_by_words(&words)) {
        (Some(sign), _) => Some(sign),
        // The line ends with `0 errors`.
        (None, Some(Sign::Error)) if counts.errors.is_some() => None,
        (None, Some(Sign::Fine)) if counts.tests.is_some() => Some(Sign::Passed),
        (None, sign) => sign.or(counts.tests.map(|_| Sign::Ran)),
    }
}

/// The name of a test may hold any word, so nothing else is read from such a line.
fn is_about_one_passing_test(line: &str, lower: &str) -> bool {
    let is_tap = line.strip_prefix("ok ").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let is_ticked = line.starts_with(['✓', '✔', '√']) && !lower.contains("test run with");
    let is_marked = ["(pass)", "--- PASS", "=== RUN", "# Subtest:"].iter().any(|mark| line.starts_with(mark));
    is_tap || is_ticked || is_marked || line.ends_with("... ok") || line.contains("::") && line.contains(" PASSED")
}

/// Runners write their verdict in capitals, as in `--- FAIL`, `BUILD FAILURE` or `** TEST FAILED **`.
fn shouts_failure(line: &str) -> bool {
    let is_verdict = |word: &&str| matches!(*word, "FAIL" | "FAILED" | "FAILURE" | "FAILURES");
    let words = words_of(line);
    line.starts_with("(fail)") || line == "ERRORS!" || words.iter().take(3).chain(words.last()).any(is_verdict)
}

/// Without a count, a result opens or ends the line. Elsewhere the word is part of a name or a sentence.
fn sign_by_words(words: &[&str]) -> Option<Sign> {
    let tool = usize::from(matches!(words.first(), Some(&("npm" | "build"))));
    // pre-commit joins a name and its result with dots.
    let last = words.last().and_then(|word| word.rsplit("..").next());
    let placed = || words.iter().copied().take(1 + tool).chain(last);
    let is_denied = words.contains(&"no");
    let has_error_code = words.windows(2).any(|pair| pair[0] == "error" && pair[1].starts_with("ts"));
    let is_bad = placed().any(|word| listed(FAILURE_WORDS, word) || listed(ERROR_WORDS, word)) && !is_denied;
    if is_bad || has_error_code || words.contains(&"panicked") {
        return Some(Sign::Error);
    }
    placed().any(|word| listed(SUCCESS_WORDS, word)).then_some(Sign::Fine)
}

/// The numbers in a summary such as `5 tests, 1 failure`. `None` is one that the line does not give.
#[derive(Default)]
struct Counts {
    tests: Option<u64>,
    passed: Option<u64>,
    failed: Option<u64>,
    errors: Option<u64>,
}

impl Counts {
    fn of(line: &str) -> Self {
        let mut counts = Self::default();
        for clause in line.split([',', ';', '|', '(', ')']).filter(|clause| !clause.contains("expected fail")) {
            for (word, number) in counted_words(&words_of(clause)) {
                let count = match word {
                    _ if listed(FAILURE_WORDS, word) => &mut counts.failed,
                    "error" | "errors" => &mut counts.errors,
                    "pass" | "passed" | "passing" => &mut counts.passed,
                    _ if listed(TEST_NOUNS, word) => &mut counts.tests,
                    _ => continue,
                };
                *count = Some(number.max(count.unwrap_or_default()));
            }
        }
        counts
    }

    fn sign(&self) -> Option<Sign> {
        let is_a_summary = self.passed.is_some() || self.tests.is_some();
        match (self.failed, self.errors, self.passed.or(self.tests)) {
            (Some(1..), ..) => Some(Sign::Failed),
            (_, Some(1..), _) => Some(if is_a_summary { Sign::Failed } else { Sign::Error }),
            (.., Some(0)) => Some(Sign::NoTests),
            (failed, _, Some(_)) if failed.is_some() || self.passed.is_some() => Some(Sign::Passed),
            (Some(0), ..) => Some(Sign::Fine),
            _ => None,
        }
    }
}

/// Each word with its count, which stands before it in `2 failed` and `2 tests failed`, and after it in `fail 2`.
fn counted_words<'a>(words: &[&'a str]) -> Vec<(&'a str, u64)> {
    let mut counted = Vec::new();
    for (at, word) in words.iter().enumerate() {
        let Ok(number) = word.parse() else { continue };
        match (&words[..at], &words[at + 1..]) {
            (_, [noun, verb, ..]) if listed(TEST_NOUNS, noun) => counted.extend([(*noun, number), (*verb, number)]),
            (_, [next, ..]) => counted.push((*next, number)),
            (["tests", "run"] | [_, "tests", "run"], []) => counted.push(("tests", number)),
            // A longer clause is a sentence, as in `Request failed: 404`.
            ([label] | ["passed" | "failed", label], []) => counted.push((*label, number)),
            _ => {}
        }
    }
    counted
}

/// A time such as `10:42:07` or `0.25` is one word, so that no part of it is taken for a count.
fn words_of(text: &str) -> Vec<&str> {
    let pieces = text.split(|c: char| !c.is_ascii_alphanumeric() && !".:_/".contains(c));
    pieces.map(|piece| piece.trim_matches(['.', ':', '_'])).filter(|word| !word.is_empty()).collect()
}
