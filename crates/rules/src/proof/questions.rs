//! What else the kept entries would stop: near misses, earlier calls and the project's own files.
//!
//! The proof cannot tell whether the user forbade these, so it asks the drafter.

use twiceshy_core::rule::Example;
use twiceshy_judge::matchers::is_obligation;

use super::case::Case;
use super::entry::Entry;
use super::{near_miss, repository};

const MAX_QUESTIONS: usize = 8;

pub(super) fn find(case: &Case, entries: &[Entry]) -> Vec<String> {
    let bans = entries.iter().filter(|entry| !is_obligation(&entry.matcher));
    bans.flat_map(|entry| for_entry(case, entry)).take(MAX_QUESTIONS).collect()
}

/// One question for each sort of action that the entry stops and was not meant to.
fn for_entry(case: &Case, entry: &Entry) -> Vec<String> {
    let target = case.targets().find_map(|example| entry.catch(example));
    let near: Vec<Example> =
        target.iter().flat_map(|target| near_miss::of(entry, target)).map(|near| near.example).collect();
    let files = repository::probes(entry, case.evidence.root, case.evidence.files);
    let (mut questions, mut asked) = (Vec::new(), Vec::new());
    for catch in near.iter().chain(case.evidence.earlier).chain(&files).filter_map(|example| entry.catch(example)) {
        let signature = entry.signature(&catch);
        if !asked.contains(&signature) && !case.is_like_a_target(entry, &catch) {
            asked.push(signature);
            questions.push(twiceshy_store::redact(&catch.in_brief()));
        }
    }
    questions
}
