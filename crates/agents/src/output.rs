//! Reads a command's output for the result that a pipe hid.

use twiceshy_core::record::Status;
use twiceshy_core::text::{clip, listed, tail};

pub fn status_of(failed: bool, output: &str) -> Status {
    match failed {
        true if clip(output, 200).contains("[twiceshy]") => Status::Denied,
        true => Status::Failed,
        false if reported(output) == Some(true) => Status::Passed,
        false => Status::Succeeded,
    }
}

/// Whether the end of `output` reports checks that all passed, or one that failed. `None` if it reports neither.
pub(crate) fn reported(output: &str) -> Option<bool> {
    let lower = tail(output, 4000).to_ascii_lowercase();
    let mut passed = false;
    for line in lower.lines() {
        let words: Vec<&str> =
            line.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let is_zero = |at: Option<usize>| at.and_then(|at| words.get(at)).is_some_and(|word| listed("0 no", word));
        let is_count = |at: usize| at > 0 && words[at - 1].bytes().all(|byte| byte.is_ascii_digit());
        for (at, word) in words.iter().enumerate() {
            // In a summary the word has a number beside it, or opens the line; elsewhere it is part of a test's name.
            let sums_up = at == 0 || is_count(at) || at + 1 == words.len() || words[at - 1] == "result";
            let none = is_zero(at.checked_sub(1)) || !is_count(at) && is_zero(Some(at + 1));
            if sums_up && !none && listed("fail failed failing failure failures error errors panicked", word) {
                return Some(false);
            }
            passed |= sums_up && !none && listed("ok pass passed passing successful", word);
        }
    }
    passed.then_some(true)
}

#[cfg(test)]
mod tests {
    fn reports_success(output: &str) -> bool {
        super::reported(output) == Some(true)
    }

    #[test]
    fn summaries_are_read() {
        assert!(reports_success("test handles_error ... ok\ntest result: ok. 5 passed; 0 failed; 0 ignored"));
        assert!(reports_success("# pass 3\n# fail 0"));
        assert!(!reports_success("Tests: 1 failed, 4 passed"));
        assert!(!reports_success("ok  \tpkg/a\nFAIL\tpkg/b"));
        assert!(!reports_success(""));
    }
}
