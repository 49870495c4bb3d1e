//! Reads a command's output for its result, because a pipe can hide the exit code.

use twiceshy_core::record::Status;
use twiceshy_core::text::{clip, tail};

use super::summary_line::{Sign, sign_of};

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
    } else {
        match summary_of(output) {
            Some(Summary::AllPassed) => Status::Passed,
            Some(Summary::SomeFailed) => Status::Masked,
            None => Status::Succeeded,
        }
    }
}

pub(crate) fn summary_of(output: &str) -> Option<Summary> {
    let (mut ran_tests, mut found_no_tests, mut is_fine, mut has_error) = (false, false, false, false);
    for line in without_colours(tail(output, SUMMARY_BYTES)).split(['\n', '\r']) {
        match sign_of(line.trim()) {
            Some(Sign::Failed) => return Some(Summary::SomeFailed),
            Some(Sign::Error) => has_error = true,
            // Tests that pass may log errors, so the summary after them overrules those.
            Some(Sign::Passed) => (ran_tests, is_fine, has_error) = (true, true, false),
            Some(Sign::Fine) => (is_fine, has_error) = (true, has_error && !ran_tests),
            Some(Sign::Ran) => ran_tests = true,
            Some(Sign::NoTests) => found_no_tests = true,
            Some(Sign::LastPart) => (ran_tests, is_fine) = (ran_tests || !found_no_tests, true),
            None => {}
        }
    }
    if has_error {
        return Some(Summary::SomeFailed);
    }
    (is_fine && (ran_tests || !found_no_tests)).then_some(Summary::AllPassed)
}

/// Takes out the escape sequences of a terminal, each of which ends with a letter.
fn without_colours(text: &str) -> String {
    let mut pieces = text.split('\x1b');
    let first = pieces.next();
    let rest = pieces.filter_map(|piece| Some(piece.split_once(|c: char| c.is_ascii_alphabetic())?.1));
    first.into_iter().chain(rest).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_summaries_of_common_runners_are_read() {
        let cases = include_str!("../../tests/summaries.txt").lines();
        let mut wrong = Vec::new();
        for case in cases.filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let (expected, output) = case.split_once(' ').unwrap();
            let found = match summary_of(&output.replace('⏎', "\n").replace('␛', "\x1b")) {
                Some(Summary::AllPassed) => "pass",
                Some(Summary::SomeFailed) => "fail",
                None => "none",
            };
            if found != expected {
                wrong.push(format!("{found}, not {case}"));
            }
        }
        assert!(wrong.is_empty(), "{wrong:#?}");
    }

    #[test]
    fn only_a_call_that_succeeds_with_a_passing_summary_has_passed() {
        assert_eq!(status_of(false, "3 examples, 0 failures"), Status::Passed);
        assert_eq!(status_of(false, "ok 1\nnot ok 2"), Status::Masked);
        assert_eq!(status_of(false, ""), Status::Succeeded);
        assert_eq!(status_of(true, "3 passed"), Status::Failed);
    }
}
