//! What a payload leaves out and the client's files tell: who wrote a prompt, and how the agent ended its turn.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::Value;
use twiceshy_core::event::Author;

use super::transcript::{self, stop_reason_in};
use crate::decoding::file_end;
use crate::decoding::loose_json::{items_of, string_of};
use crate::settings::json_file;

pub(super) const SESSIONS_FOLDER: &str = "session-state";
pub(super) const TRANSCRIPT_NAME: &str = "events.jsonl";
/// The client adds each line that is entered at its terminal to this file, before it runs a hook.
const TYPED_LINES: &str = "command-history-state.json";
const END_BYTES: u64 = 512 << 10;
/// The client writes its transcript about a tenth of a second late.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
const PAUSE: Duration = Duration::from_millis(15);

pub(super) struct Session<'a> {
    folder: &'a Path,
    pub transcript: PathBuf,
    /// When the event took place.
    timestamp: &'a Value,
}

impl<'a> Session<'a> {
    pub(super) fn of(payload: &'a Value, folder: &'a Path, id: &str) -> Self {
        let usual = || folder.join(SESSIONS_FOLDER).join(id).join(TRANSCRIPT_NAME);
        let transcript = payload["transcript_path"].as_str().map_or_else(usual, PathBuf::from);
        Self { folder, transcript, timestamp: &payload["timestamp"] }
    }

    /// Nothing in a payload marks `-p`, a schedule, the text behind a slash command or a stop hook's reason. What
    /// they share is that nobody entered them. Without the conversation's folder, the client keeps no such record.
    pub(super) fn author_of(&self, message: &str) -> Author {
        let is_it = |text: &str| text.trim() == message.trim();
        let typed = json_file::read(&self.folder.join(TYPED_LINES));
        if items_of(&typed["commandHistory"]).iter().filter_map(Value::as_str).any(is_it) || !self.has_folder() {
            return Author::Person;
        }
        let is_feedback = lines_from_the_end(&self.written_end()).any(|line| stop_reason_in(&line).is_some_and(is_it));
        if is_feedback { Author::Machine } else { Author::Unattended }
    }

    fn has_folder(&self) -> bool {
        self.transcript.parent().is_some_and(Path::is_dir)
    }

    /// Empty if the turn ended without words.
    pub(super) fn last_reply(&self) -> String {
        let end = self.written_end();
        let is_message = |line: &Value| line["type"] == "assistant.message" || line["type"] == "user.message";
        let last = lines_from_the_end(&end).find(|line| is_message(line) && !transcript::is_a_subagents(line));
        let reply = last.filter(|line| line["type"] == "assistant.message");
        reply.map(|line| string_of(&line["data"]["content"])).unwrap_or_default()
    }

    /// The end of the transcript, once it has a line that is as late as the event. The hook's own start is one.
    fn written_end(&self) -> Vec<u8> {
        let time_of = |value: &Value| value.as_str()?.parse::<Timestamp>().ok();
        let deadline = Instant::now() + LONGEST_WAIT;
        loop {
            let end = file_end::read(&self.transcript, END_BYTES).unwrap_or_default();
            let written = lines_from_the_end(&end).next().and_then(|line| time_of(&line["timestamp"]));
            // A quick first turn is over before the file is made.
            let is_yet_to_come = end.is_empty() && self.has_folder();
            let is_behind =
                time_of(self.timestamp).is_some_and(|event| written.map_or(is_yet_to_come, |at| at < event));
            if !is_behind || Instant::now() > deadline {
                return end;
            }
            std::thread::sleep(PAUSE);
        }
    }
}

fn lines_from_the_end(bytes: &[u8]) -> impl Iterator<Item = Value> {
    bytes.rsplit(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_transcript_that_is_not_yet_made_is_waited_for() {
        const NOW: &str = "2026-12-25T18:01:12.709Z";
        let (folder, payload) = (tempfile::tempdir().unwrap(), json!({ "timestamp": NOW }));
        let session = Session::of(&payload, folder.path(), "a");
        std::fs::create_dir_all(session.transcript.parent().unwrap()).unwrap();
        let line = json!({ "type": "assistant.message", "timestamp": NOW, "data": { "content": "Done." } });
        std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(PAUSE);
                std::fs::write(&session.transcript, format!("{line}\n")).unwrap();
            });
            assert_eq!(session.last_reply(), "Done.");
        });
    }
}
