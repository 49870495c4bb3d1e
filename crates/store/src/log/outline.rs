//! Reads a whole log for what judging needs, and decodes as little of it as it can.
//!
//! The log is read from its end. A line's kind and id are told from its first bytes, which `Log::append` always writes
//! in the same order. Inside a string the quotes would be escaped, so no text can pass for a key.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;

use memchr::memmem;
use serde::Deserialize;
use twiceshy_core::Millis;
use twiceshy_core::event::{Call, Op};
use twiceshy_core::record::{Entry, Record, Status};
use xxhash_rust::xxh3::xxh3_64;

const BLOCK_BYTES: u64 = 64 << 10;
/// Older edits are left out, so that no amount of writing makes a log slow to read.
const MAX_EDITS: usize = 1000;

/// Every prompt and warning, this turn's results, each call that has none, and of earlier turns the latest of each
/// distinct result.
pub(super) fn read(file: File) -> io::Result<Vec<Record>> {
    let mut outline = Outline::default();
    for_lines_from_the_end(file, |line| outline.add(line))?;
    outline.records.reverse();
    Ok(outline.records)
}

#[derive(Default)]
struct Outline {
    /// Newest first.
    records: Vec<Record>,
    has_passed_a_prompt: bool,
    has_earlier_reply: bool,
    edits: usize,
    /// Hashes of the ids that have a result.
    answered: HashSet<u64>,
    /// Hashes of what the results of earlier turns say.
    results: HashSet<u64>,
    /// Hashes of the ids of the rules whose matches were only counted.
    counted: HashSet<u64>,
}

impl Outline {
    fn add(&mut self, line: &[u8]) {
        let record = match between(line, br#","kind":""#, b'"') {
            Some(kind @ (b"call" | b"result")) => self.call(line, kind == b"result"),
            Some(b"stop" | b"injected") if self.has_earlier_reply => None,
            Some(b"fired") if self.is_counted_again(line) => None,
            _ => serde_json::from_slice(line).ok(),
        };
        let Some(record) = record else { return };
        self.has_earlier_reply |= self.has_passed_a_prompt && matches!(record.entry, Entry::Stop { .. });
        self.has_passed_a_prompt |= record.entry.starts_turn();
        self.records.push(record);
    }

    /// Such a rule can match at every edit. Where those are thinned out, the latest firing of each rule is enough.
    fn is_counted_again(&mut self, line: &[u8]) -> bool {
        (self.has_passed_a_prompt || self.edits >= MAX_EDITS)
            && between(line, br#","response":""#, b'"') == Some(b"counted")
            && between(line, br#","rule":""#, b'"').is_some_and(|rule| !self.counted.insert(xxh3_64(rule)))
    }

    fn call(&mut self, line: &[u8], is_result: bool) -> Option<Record> {
        let op = between(line, br#","op":""#, b'"')?;
        let is_edit = !matches!(op, b"shell" | b"other");
        if is_edit && self.edits >= MAX_EDITS {
            return None;
        }
        let id = xxh3_64(between(line, br#","id":""#, b'"')?);
        let is_needed = if is_result {
            self.answered.insert(id);
            !self.has_passed_a_prompt || self.results.insert(xxh3_64(&line[memmem::find(line, br#","cwd":"#)?..]))
        } else {
            // A result repeats its call.
            !self.answered.contains(&id)
        };
        if !is_needed {
            return None;
        }
        self.edits += usize::from(is_edit);
        match op {
            b"write" | b"edit" if !is_result => {
                let key: &[u8] = if op == b"write" { br#","content":"# } else { br#","edits":"# };
                decode(&[&line[..memmem::find(line, key)?], b"}}"].concat())
            }
            b"shell" | b"other" | b"write" | b"edit" => decode(line),
            _ => serde_json::from_slice(line).ok().map(without_contents),
        }
    }
}

/// A call or a result. `Record` reads the same lines, but its nested tags make serde copy each one three times.
#[derive(Deserialize)]
struct CallLine<'a> {
    at: Millis,
    id: String,
    cwd: PathBuf,
    #[serde(borrow)]
    call: CallFields<'a>,
    status: Option<Status>,
    #[serde(default)]
    excerpt: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CallFields<'a> {
    tool: String,
    op: &'a str,
    command: String,
    background: bool,
    path: PathBuf,
    input: String,
}

fn decode(line: &[u8]) -> Option<Record> {
    let CallLine { at, id, cwd, call, status, excerpt } = serde_json::from_slice(line).ok()?;
    let op = match call.op {
        "shell" => Op::Shell { command: call.command, background: call.background },
        "write" => Op::Write { path: call.path, content: String::new() },
        "edit" => Op::Edit { path: call.path, edits: Vec::new() },
        _ => Op::Other { input: call.input },
    };
    let call = Call { tool: call.tool, op };
    let entry = match status {
        Some(status) => Entry::Result { id, cwd, call, status, excerpt },
        None => Entry::Call { id, cwd, call },
    };
    Some(Record { at, entry })
}

fn without_contents(mut record: Record) -> Record {
    if let Entry::Call { call, .. } = &mut record.entry {
        *call = call.map_texts(|_| String::new());
    }
    record
}

fn between<'a>(line: &'a [u8], opening: &[u8], closing: u8) -> Option<&'a [u8]> {
    // The keys come early, and so short a search is quickest without a searcher.
    let rest = &line[line.windows(opening.len()).position(|window| window == opening)? + opening.len()..];
    Some(&rest[..memchr::memchr(closing, rest)?])
}

/// Holds one block in memory, or one line if that is longer.
fn for_lines_from_the_end(mut file: File, mut each: impl FnMut(&[u8])) -> io::Result<()> {
    let mut unread = file.metadata()?.len();
    let (mut block, mut partial) = (Vec::new(), Vec::new());
    while unread > 0 {
        let length = unread.min(BLOCK_BYTES.max(partial.len() as u64));
        unread -= length;
        block.resize(length as usize, 0);
        file.seek(SeekFrom::Start(unread))?;
        file.read_exact(&mut block)?;
        block.append(&mut partial);
        let mut end = block.len();
        for newline in memchr::memrchr_iter(b'\n', &block) {
            if newline + 1 < end {
                each(&block[newline + 1..end]);
            }
            end = newline;
        }
        partial.extend(&block[..end]);
    }
    each(&partial);
    Ok(())
}

#[cfg(test)]
mod tests {
    use twiceshy_core::event::{Agent, Author, Prompt};
    use twiceshy_core::patch::{Patched, Patching};
    use twiceshy_core::record::{Firing, Response};
    use twiceshy_core::rule::Action;

    use super::*;
    use crate::log::Log;
    use crate::scratch;

    fn prompt(text: &str) -> Entry {
        Entry::Prompt(Prompt { text: text.into(), author: Author::Person })
    }

    fn call_and_result(id: usize, call: &Call) -> [Entry; 2] {
        let (id, cwd, call) = (id.to_string(), PathBuf::from("/p"), call.clone());
        let started = Entry::Call { id: id.clone(), cwd: cwd.clone(), call: call.clone() };
        [started, Entry::Result { id, cwd, call, status: Status::Passed, excerpt: String::new() }]
    }

    fn outline_of(entries: impl IntoIterator<Item = Entry>) -> Vec<Entry> {
        let (_folder, project) = scratch::project();
        let log = Log::new(&project, Agent::Codex, "chat");
        log.append(entries).unwrap();
        log.recent().into_iter().skip(1).map(|record| record.entry).collect()
    }

    #[test]
    fn calls_and_results_are_whole_but_for_contents() {
        let calls = |text: &str, part: usize| {
            let files = ["a", "b"].map(|path| Patched { path: path.into(), change: Patching::Write(text.into()) });
            let command = Op::Shell { command: r#"echo ,"op":"write","content":"#.into(), background: true };
            let edit = if text.is_empty() { Vec::new() } else { vec![Default::default()] };
            let calls = [
                Call::write("/p/a", text),
                Call { tool: "Edit".into(), op: Op::Edit { path: "/p/a".into(), edits: edit } },
                Call::patch("apply_patch", files.into()),
                Call { tool: "Bash".into(), op: command },
                Call { tool: "Read".into(), op: Op::Other { input: r#"{"file_path":"/p/a"}"#.into() } },
            ];
            calls.iter().enumerate().map(|(id, call)| call_and_result(id, call)[part].clone()).collect::<Vec<_>>()
        };
        assert_eq!(outline_of(calls("text", 0)), calls("", 0));
        assert_eq!(outline_of([calls("text", 0), calls("text", 1)].concat()), calls("", 1));
    }

    #[test]
    fn earlier_turns_keep_the_latest_of_each_result() {
        let [test, build] = ["npm test", "npm run build"].map(Call::shell);
        let calls = [call_and_result(0, &test), call_and_result(1, &build), call_and_result(2, &test)].concat();
        let expected = [calls[3].clone(), calls[5].clone(), prompt("go on")];
        assert_eq!(outline_of(calls.into_iter().chain([prompt("go on")])), expected);
    }

    #[test]
    fn earlier_turns_keep_every_warning_and_the_latest_counted_match() {
        let fired = |response, call: &str| {
            let (rule, fingerprint, what, instead) = Default::default();
            Entry::Fired(Firing { rule, action: Action::Warn, response, call: call.into(), fingerprint, what, instead })
        };
        let kept =
            [fired(Response::Denied, "b"), fired(Response::Denied, "c"), fired(Response::Counted, "d"), prompt("on")];
        assert_eq!(outline_of([fired(Response::Counted, "a")].into_iter().chain(kept.clone())), kept);
    }

    #[test]
    fn the_prompt_and_the_evidence_outlast_any_writing() {
        let start = [prompt("write"), call_and_result(0, &Call::shell("git pull"))[1].clone()];
        let write = |id| call_and_result(id, &Call::write(format!("/p/{id}.md"), "page ".repeat(500)));
        let outline = outline_of(start.iter().cloned().chain((1..=MAX_EDITS + 50).flat_map(write)));
        assert_eq!(outline[..2], start);
        assert_eq!(outline.len(), 2 + MAX_EDITS);
    }
}
