//! Reads a command's output for its result, because a pipe can hide the exit code.

use twiceshy_core::record::Status;
use twiceshy_core::text::{clip, listed, tail};

const FAILURE_WORDS: &str = include_str!("failure_words.txt");
const SUCCESS_WORDS: &str = include_str!("success_words.txt");
/// Test runners print their summary last, so only this much of the end is read.
const SUMMARY_BYTES: usize = 4000;

/// What the summary of a test run or a build says.
#[derive(Debug, PartialEq)]
pub(crate) enum Summary {
    AllPassed,
    SomeFailed,
}

pub fn status_of(failed: bool, output: &str) -> Status {
    if failed && clip(output, 200).contains("[twiceshy]") {
        Status::Denied
    } else if failed {
        Status::Failed
    } else if summary_of(output) == Some(Summary::AllPassed) {
        Status::Passed
    } else {
        Status::Succeeded
    }
}

pub(crate) fn summary_of(output: &str) -> Option<Summary> {
    let mut summary = None;
    for line in tail(output, SUMMARY_BYTES).to_ascii_lowercase().lines() {
        let words: Vec<&str> =
            line.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        for (at, word) in words.iter().enumerate() {
            if !is_placed_like_a_result(&words, at) || is_counted_as_zero(&words, at) {
                continue;
            }
            if listed(FAILURE_WORDS, word) {
                return Some(Summary::SomeFailed);
            }
            if listed(SUCCESS_WORDS, word) {
                summary = Some(Summary::AllPassed);
            }
        }
    }
    summary
}

/// A result opens or ends the line, or follows a number or "result". Elsewhere the word is part of a test's name.
fn is_placed_like_a_result(words: &[&str], at: usize) -> bool {
    at == 0 || at + 1 == words.len() || follows_number(words, at) || words[at - 1] == "result"
}

/// The count stands before the word in "0 failed", and after it in "fail 0".
fn is_counted_as_zero(words: &[&str], at: usize) -> bool {
    let is_zero = |word: Option<&&str>| matches!(word, Some(&("0" | "no")));
    is_zero(words[..at].last()) || !follows_number(words, at) && is_zero(words.get(at + 1))
}

fn follows_number(words: &[&str], at: usize) -> bool {
    at > 0 && words[at - 1].bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn summaries_are_read() {
        for (output, summary) in [
            ("test handles_error ... ok\ntest result: ok. 5 passed; 0 failed; 0 ignored", Some(Summary::AllPassed)),
            ("# pass 3\n# fail 0", Some(Summary::AllPassed)),
            ("Tests: 1 failed, 4 passed", Some(Summary::SomeFailed)),
            ("ok  \tpkg/a\nFAIL\tpkg/b", Some(Summary::SomeFailed)),
            ("", None),
        ] {
            assert_eq!(summary_of(output), summary, "{output}");
        }
    }
}
