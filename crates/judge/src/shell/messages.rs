//! The message of a commit or a pull request, however the command supplies it.

use twiceshy_core::effect::Run;

use super::state::{Flow, Shell, Word};
use crate::programs;

impl Shell<'_> {
    /// `words` are the run's own.
    pub(super) fn read_message(&self, run: &mut Run, words: &[Word], flow: &Flow) {
        let is_unknown = |text: &String| {
            !text.is_empty() && words.iter().any(|word| word.unknown_from.is_some() && word.text.ends_with(text))
        };
        let mut is_whole = !run.messages.iter().any(is_unknown);
        let mut from_file = None;
        for file in programs::message_files(run) {
            let (text, is_partial) = self.file_or_input(&Word::among(&file, words, run), flow);
            is_whole &= text.is_some() && !is_partial;
            run.messages.extend(text.clone());
            from_file = text;
        }
        if is_whole {
            run.message = programs::message(run, from_file.as_deref());
        }
    }

    /// The text of a file, where `-` is the input, and whether a part of it is not known.
    pub(super) fn file_or_input(&self, file: &Word, flow: &Flow) -> (Option<String>, bool) {
        match file.text.as_str() {
            "-" | "/dev/stdin" => (flow.stdin_text(), flow.has_partial_stdin()),
            _ => (self.file_text(file), self.is_blurred(file)),
        }
    }
}
