use std::path::Path;

use serde_json::Value;
use twiceshy_core::{Error, ErrorKind};

use crate::journal::{Entry, FILE_NAME, Journal, Step};
use crate::stage::Stage;

fn append(folder: &Path, result: &str) {
    let (input, output, result) = (Value::Null, Value::Null, result.into());
    let entry = Entry { at: 0, step: Step::Started, stage: Stage::Route, attempt: 0, input, output, result };
    Journal::open(folder).unwrap().append(entry).unwrap();
}

/// A journal of the entries "first" and "second", whose text has then been through `edit`.
fn edited(edit: impl FnOnce(String) -> String) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    append(folder.path(), "first");
    append(folder.path(), "second");
    let file = folder.path().join(FILE_NAME);
    std::fs::write(&file, edit(std::fs::read_to_string(&file).unwrap())).unwrap();
    folder
}

fn refusal(edit: impl FnOnce(String) -> String) -> Error {
    Journal::open(edited(edit).path()).err().expect("the journal is refused").into()
}

#[test]
fn a_line_that_was_cut_short_is_skipped_and_the_journal_goes_on() {
    let folder = edited(|text| text[..text.len() - 10].into());
    append(folder.path(), "third");
    let entries = Journal::open(folder.path()).unwrap().entries;
    assert_eq!(entries.iter().map(|entry| &entry.result).collect::<Vec<_>>(), ["first", "third"]);
}

#[test]
fn an_edited_or_deleted_line_breaks_the_chain() {
    assert!(refusal(|text| text.replace("first", "other")).cause.contains("at or before line 2"));
    assert!(refusal(|text| text.split_once('\n').unwrap().1.into()).cause.contains("at or before line 1"));
}

#[test]
fn a_journal_of_a_newer_version_is_refused() {
    assert_eq!(refusal(|text| text.replace("\"version\":1", "\"version\":2")).kind, ErrorKind::TooNew);
}
