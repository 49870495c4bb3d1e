//! What is kept of a record: no secret, nothing from a file of secrets, and no more than is read later.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;
use serde_json::value::RawValue;
use twiceshy_core::event::{Call, Op, Prompt};
use twiceshy_core::patch::{Patched, Patching, Replacement};
use twiceshy_core::record::{Entry, Firing, Lesson, Status};
use twiceshy_core::text::{clip, tail};

use super::written::without_file_contents;
use crate::secret_files::{is_private_file, names_private_file, output_without_them, verdict_in};
use crate::{MASK, redact, redact_json};

const MAX_TEXT_BYTES: usize = 8 << 10;
const MAX_REPLY_BYTES: usize = 2000;
const MAX_EXCERPT_BYTES: usize = 600;
/// A field of a tool's input up to this size, such as a name or a path, is kept whole.
const MAX_FIELD_BYTES: usize = 300;
/// Redaction looks this far past a cut, since half a secret would not be recognised.
const MARGIN_BYTES: usize = 256;
/// More of a command is read than is kept, since a file may be named after the text that goes into it.
const MAX_COMMAND_BYTES: usize = 8 * MAX_TEXT_BYTES;

/// Redacts and shortens. Every record passes through here before it is stored.
pub fn for_storage(entry: Entry) -> Entry {
    match entry {
        Entry::Prompt(prompt) => Entry::Prompt(Prompt { text: stored(&prompt.text), ..prompt }),
        // Only a tool's name and the start of its input are of use later, and such calls are the commonest.
        Entry::Call { id, cwd, call } if matches!(call.op, Op::Other { .. }) => {
            Entry::Call { id, cwd, call: call.map_texts(|input| stored_input(input, MAX_EXCERPT_BYTES)) }
        }
        Entry::Call { id, cwd, call } => Entry::Call { id, cwd, call: stored_call(&call) },
        Entry::Result { id, cwd, call, status, excerpt } => {
            let excerpt = stored_output(&call, status, &excerpt);
            let call = match call.op {
                Op::Shell { .. } => stored_call(&call),
                Op::Other { .. } => call.map_texts(|input| stored_input(input, 0)),
                _ => call.map_texts(|_| String::new()),
            };
            Entry::Result { id, cwd, call, status, excerpt }
        }
        Entry::Fired(firing) => {
            // A finding reads "adds `text` to FILE".
            let added_to = firing.what.rsplit_once("` to ").filter(|(_, file)| names_private_file(file));
            let what = added_to.map_or_else(|| stored(&firing.what), |(_, file)| format!("adds `{MASK}` to {file}"));
            Entry::Fired(Firing { what, ..firing })
        }
        Entry::Stop { reply, transcript } => {
            Entry::Stop { reply: tail(&redact(tail(&reply, MAX_TEXT_BYTES)), MAX_REPLY_BYTES).to_owned(), transcript }
        }
        Entry::Lesson(lesson) => Entry::Lesson(Lesson {
            quote: stored(&lesson.quote),
            mistake: lesson.mistake.as_ref().map(stored_call),
            ..lesson
        }),
        Entry::Branch { name } => Entry::Branch { name: redact(&name) },
        other => other,
    }
}

/// The same for entries that are written together. A firing quotes its call, and has lost what showed a secret there.
pub(super) fn all_for_storage(entries: impl Iterator<Item = Entry>) -> impl Iterator<Item = Entry> {
    let mut masked_texts = None::<String>;
    entries.map(for_storage).map(move |mut entry| {
        match &mut entry {
            Entry::Call { call, .. } => {
                let texts = call.texts();
                masked_texts = texts.iter().any(|text| text.contains(MASK)).then(|| texts.join("\n"));
            }
            Entry::Fired(firing) => {
                if let Some(kept) = &masked_texts {
                    firing.what = quoting_only(kept, &firing.what);
                }
            }
            _ => {}
        }
        entry
    })
}

/// Masks each word between backticks that `kept` does not have.
fn quoting_only(kept: &str, what: &str) -> String {
    let (Some(start), Some(end)) = (what.find('`'), what.rfind('`')) else { return what.to_owned() };
    let is_kept = |word: &str| word.split(|c: char| !c.is_alphanumeric()).all(|part| kept.contains(part));
    let quoted = what.get(start + 1..end).unwrap_or_default();
    let words: Vec<&str> = quoted.split(' ').map(|word| if is_kept(word) { word } else { MASK }).collect();
    [&what[..=start], &words.join(" "), &what[end.max(start + 1)..]].concat()
}

/// Whether a stored text may have lost its end. Redaction can shorten a text after it was cut.
pub fn is_clipped(text: &str) -> bool {
    text.len() > MAX_TEXT_BYTES - if text.contains(redact::MASK) { MAX_TEXT_BYTES / 4 } else { char::MAX.len_utf8() }
}

/// Whether a stored reply may have lost its start.
pub fn is_clipped_reply(reply: &str) -> bool {
    reply.len() > MAX_REPLY_BYTES - char::MAX.len_utf8()
}

/// Whether the stored input of a tool other than the shell and the editors may have been shortened.
pub fn may_have_lost_input(call: &Call) -> bool {
    matches!(&call.op, Op::Other { input } if input.len() >= MAX_EXCERPT_BYTES)
}

pub fn stored_call(call: &Call) -> Call {
    let stored_in = |path: &Path, text: &str| match is_private(path) {
        true if !text.is_empty() => MASK.to_owned(),
        _ => stored(text),
    };
    let stored_file = |Patched { path, change }: &Patched| {
        let edit = |own: &Replacement| Replacement {
            old: stored_in(path, &own.old),
            new: stored_in(path, &own.new),
            all: own.all,
        };
        let change = match change {
            Patching::Write(content) => Patching::Write(stored_in(path, content)),
            Patching::Edit(edits) => Patching::Edit(edits.iter().map(edit).collect()),
            Patching::Delete => Patching::Delete,
        };
        Patched { path: path.clone(), change }
    };
    match &call.op {
        Op::Shell { .. } => call.map_texts(stored_command),
        Op::Other { .. } => call.map_texts(|input| stored_input(input, MAX_TEXT_BYTES)),
        Op::Patch { files } => {
            Call { tool: call.tool.clone(), op: Op::Patch { files: files.iter().map(stored_file).collect() } }
        }
        Op::Write { path, .. } | Op::Edit { path, .. } | Op::Cell { path, .. } => {
            call.map_texts(|text| stored_in(path, text))
        }
    }
}

fn is_private(path: &Path) -> bool {
    is_private_file(&path.to_string_lossy())
}

fn stored_command(command: &str) -> String {
    let may_write = command.contains(['>', '|', '<', '\'', '"']) || command.contains(" -");
    if may_write { stored(&without_file_contents(clip(command, MAX_COMMAND_BYTES))) } else { stored(command) }
}

/// Only the start of a failure is kept.
fn stored_output(call: &Call, status: Status, output: &str) -> String {
    if status.is_success() {
        return String::new();
    }
    let output = clip(output, MAX_EXCERPT_BYTES + MARGIN_BYTES);
    let may_show_a_file = match &call.op {
        Op::Shell { command: text, .. } | Op::Other { input: text } => names_private_file(clip(text, MAX_TEXT_BYTES)),
        Op::Patch { files } => files.iter().any(|file| is_private(&file.path)),
        Op::Write { path, .. } | Op::Edit { path, .. } | Op::Cell { path, .. } => is_private(path),
    };
    // A call that was refused has printed nothing, and the text is the user's or a hook's.
    let kept = match status {
        Status::Failed if may_show_a_file => verdict_in(output),
        Status::Failed => output_without_them(output),
        _ => output.to_owned(),
    };
    within(&kept, MAX_EXCERPT_BYTES)
}

/// Shortens a tool's input. Its short fields stay, wherever they stand, since they name the file, skill or subagent.
/// The long ones share `room`.
fn stored_input(input: &str, mut room: usize) -> String {
    let Ok(fields) = serde_json::from_str::<BTreeMap<String, &RawValue>>(input) else {
        return within(input, room.max(MAX_FIELD_BYTES));
    };
    let names_file = |value: &RawValue| {
        let path = value.get();
        path.len() <= MAX_FIELD_BYTES && !path.contains(' ') && is_private_file(path.trim_matches('"'))
    };
    let is_about_secrets = fields.len() > 1 && fields.values().any(|value| names_file(value));
    let is_short = input.len() <= room.max(MAX_FIELD_BYTES);
    if is_short && !is_about_secrets && !input.contains(['\\', '>']) {
        return stored(input);
    }
    let mut kept = serde_json::Map::new();
    for (name, raw) in fields {
        let value = match raw.get() {
            // A tool that has the path of a file of secrets may have been given its content.
            text if is_about_secrets
                && text.starts_with(['"', '[', '{'])
                && !names_file(raw)
                && !is_a_verb(&name, text) =>
            {
                MASK.into()
            }
            text if is_short || text.len() <= MAX_FIELD_BYTES => match serde_json::from_str(text) {
                Ok(Value::String(text)) => without_file_contents(&text).into(),
                other => other.unwrap_or_default(),
            },
            _ if room == 0 => continue,
            text => {
                let text = serde_json::from_str::<String>(text).unwrap_or_else(|_| text.to_owned());
                let start = within(&without_file_contents(clip(&text, MAX_TEXT_BYTES)), room);
                room = room.saturating_sub(text.len());
                start.into()
            }
        };
        kept.insert(name, value);
    }
    let mut kept = Value::Object(kept);
    redact_json(&mut kept);
    stored(&kept.to_string())
}

/// Whether the field says what the tool is to do, as in `"command": "create"`.
fn is_a_verb(name: &str, value: &str) -> bool {
    ["command", "action", "mode", "output_mode"].contains(&name) && !value.contains([' ', '='])
}

fn stored(text: &str) -> String {
    within(text, MAX_TEXT_BYTES)
}

/// Redacts, and keeps at most `room` bytes.
fn within(text: &str, room: usize) -> String {
    let mut redacted = redact(clip(text, room + MARGIN_BYTES));
    redacted.truncate(redacted.floor_char_boundary(room));
    redacted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_input_keeps_its_names() {
        let input = format!(r#"{{"prompt":"{}","subagent_type":"reviewer"}}"#, "Look. ".repeat(500));
        for (room, prompt_bytes) in [(MAX_EXCERPT_BYTES, Some(MAX_EXCERPT_BYTES)), (0, None)] {
            let kept: Value = serde_json::from_str(&stored_input(&input, room)).unwrap();
            assert_eq!(kept["subagent_type"], "reviewer");
            assert_eq!(kept["prompt"].as_str().map(str::len), prompt_bytes);
        }
    }

    #[test]
    fn a_secret_at_a_cut_is_still_known() {
        let input =
            format!(r#"{{"prompt":"{} Zk8qLw2Xv9Rt4Bn7Yc1MfEWnVzKB1Kkg"}}"#, "a".repeat(MAX_EXCERPT_BYTES - 15));
        assert!(stored_input(&input, MAX_EXCERPT_BYTES).ends_with(r#" [redacted]"}"#));
    }

    #[test]
    fn no_tool_leaves_the_content_of_a_file_of_secrets() {
        let file = |path: &str| Patched { path: path.into(), change: Patching::Write("shop inner".into()) };
        let patch = stored_call(&Call::patch("apply_patch", vec![file("/p/.env"), file("/p/a.txt")]));
        assert_eq!(patch.texts(), [MASK, "shop inner"]);
        assert_eq!(stored_call(&Call::edit("/p/tls.key", "", "inner")).texts(), ["", MASK]);
        let input = r#"{"command":"create","path":"/p/.env","edits":[{"new":"inner"}],"limit":3}"#;
        assert_eq!(stored_input(input, 0), r#"{"command":"create","edits":"[redacted]","limit":3,"path":"/p/.env"}"#);
    }

    #[test]
    fn a_firing_quotes_no_more_than_its_call_keeps() {
        let what = quoting_only("echo [redacted] | sudo -S ls", "runs `echo swordfish`");
        assert_eq!(what, "runs `echo [redacted]`");
    }
}
