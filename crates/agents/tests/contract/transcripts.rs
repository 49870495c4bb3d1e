//! From a transcript to records.

use std::fs;
use std::path::Path;

use serde_json::Value;
use twiceshy_agents::transcript::{self, Reading};
use twiceshy_core::event::{Author, Prompt};
use twiceshy_core::record::Entry;

use crate::captures;

/// The captured transcripts have these in messages that a client, a hook or a subagent wrote.
const NEVER_TYPED: [&str; 5] = ["Run a check", "AGENTS.md", "hook_context", "typed-by-user", "CTX_"];

pub(crate) fn read_from(path: &Path, last: &Reading) -> Reading {
    transcript::read(path, last.offset, &last.state, &|record| record).unwrap()
}

pub(crate) fn typed_prompts(reading: &Reading) -> Vec<&str> {
    let records = reading.passages.iter().flat_map(|passage| &passage.records);
    records
        .filter_map(|(record, _)| match &record.entry {
            Entry::Prompt(Prompt { text, author: Author::Person }) => Some(text.as_str()),
            _ => None,
        })
        .collect()
}

fn read(path: &Path) -> Reading {
    read_from(path, &Reading::default())
}

#[test]
fn a_transcript_yields_its_correction_and_nothing_that_a_client_wrote() {
    for captures in captures::ALL {
        assert!(transcript::is_transcript(&captures.transcript_path()));
        let reading = read(&captures.transcript_path());
        assert!(reading.passages.iter().all(|passage| passage.agent == captures.agent.as_str()));
        assert_eq!(reading.broken, 0, "{}", captures.agent);
        let typed = typed_prompts(&reading).join("\n");
        assert!(typed.contains(captures.correction), "{}: {typed}", captures.agent);
        assert!(!NEVER_TYPED.iter().any(|text| typed.contains(text)), "{}: {typed}", captures.agent);
    }
}

#[test]
fn a_transcript_is_recognised_with_sorted_keys_windows_line_endings_and_a_byte_order_mark() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("sorted.jsonl");
    for captures in captures::ALL.iter().filter(|captures| !captures.has_only_a_database()) {
        let mut sorted = String::from("\u{feff}");
        for line in fs::read_to_string(captures.transcript_path()).unwrap().lines() {
            let mut line: Value = serde_json::from_str(line).unwrap();
            line.sort_all_objects();
            sorted += &format!("{line}\r\n");
        }
        fs::write(&file, sorted).unwrap();
        let reading = read(&file);
        assert_eq!(reading.passages[0].agent, captures.agent.as_str());
        assert_eq!(typed_prompts(&reading), typed_prompts(&read(&captures.transcript_path())));
    }
}

#[test]
fn a_transcript_that_was_cut_inside_a_line_is_read_on_from_that_line() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("growing.jsonl");
    for captures in captures::ALL.iter().filter(|captures| !captures.has_only_a_database()) {
        let whole = fs::read(captures.transcript_path()).unwrap();
        fs::write(&file, &whole[..whole.len() / 2]).unwrap();
        let first = read(&file);
        fs::write(&file, &whole).unwrap();
        let second = read_from(&file, &first);
        assert_eq!([typed_prompts(&first), typed_prompts(&second)].concat(), typed_prompts(&read(&file)));
        assert_eq!((second.offset, second.broken), (whole.len() as u64, 0), "{}", captures.agent);
    }
}

#[test]
fn a_subagents_file_is_not_a_transcript() {
    assert!(!transcript::is_transcript(Path::new("projects/app/talk/subagents/agent-1.jsonl")));
}
