//! The fuzz targets' properties, on real inputs that have been mangled a little.

#[path = "../../fuzz/properties.rs"]
#[expect(unreachable_pub, reason = "the file is also the fuzz crate's library")]
mod holds;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};

use crate::scratch::data;

const CASES: u32 = 300;

fn check(property: fn(&[u8]), folders: &str) {
    let files = folders.split(' ').flat_map(|folder| twiceshy_store::files::entries(&data(folder)));
    let seeds: Vec<Vec<u8>> = files.filter_map(|file| std::fs::read(file).ok()).collect();
    let pieces = [
        "", "\"", "'", "\\", "\n", "\r\n", "\0", "é", "中", "{", "}", "[]", "null", "$(", "<<", "-1", "1e999", ": ",
        "---\n",
    ];
    let edits = proptest::collection::vec((any::<Index>(), 0..12_usize, select(pieces.to_vec())), 0..4);
    let config =
        ProptestConfig { cases: CASES, failure_persistence: None, rng_seed: RngSeed::Fixed(1), ..Default::default() };
    let mangled = |(mut bytes, edits): (Vec<u8>, Vec<(Index, usize, &str)>)| {
        for (place, length, piece) in edits {
            let at = place.index(bytes.len() + 1);
            bytes.splice(at..bytes.len().min(at + length), piece.bytes());
        }
        property(&bytes);
        Ok(())
    };
    TestRunner::new(config).run(&(select(seeds), edits), mangled).unwrap();
}

#[test]
fn payloads() {
    check(holds::payload, "claude-code/hooks codex gemini hermes openclaw copilot opencode");
}

#[test]
fn shell_lines() {
    check(holds::shell, "../../fuzz/seeds/shell");
}

#[test]
fn patches() {
    check(holds::patch, "../../fuzz/seeds/patch");
}

#[test]
fn rule_files() {
    check(holds::rule, "../../fuzz/seeds/rule");
}

#[test]
fn transcripts() {
    check(holds::transcript, "claude-code/transcripts codex gemini hermes openclaw copilot");
}

#[test]
fn a_damaged_index() {
    check(holds::index, "../../fuzz/seeds/index");
}

#[test]
fn sentences() {
    check(holds::grammar, "../../fuzz/seeds/grammar");
}

#[test]
fn answers() {
    check(holds::answer, "../../fuzz/seeds/answer");
}
