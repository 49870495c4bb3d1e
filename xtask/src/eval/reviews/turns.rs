//! The turns of a real history, and the sample of them that is reviewed.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use crate::eval::moments::Lesson;
use crate::sandbox::{Sandbox, items};
use crate::transcript::{Event, events, text_of};

const SEED: u64 = 18;

pub(super) struct Conversation {
    /// Each begins with a prompt.
    pub turns: Vec<Vec<Event>>,
    /// For the id of a call, the text that its file had before it, where the transcript says.
    pub originals: HashMap<String, String>,
}

pub(super) struct Candidate {
    pub conversation: usize,
    pub turn: usize,
    /// The id of its prompt.
    pub id: String,
    /// The lessons that the user had taught by then.
    pub in_force: Vec<usize>,
    /// Those of them that the user said again next.
    pub repeated: Vec<usize>,
}

pub(super) fn read(history: &Path, sandbox: &Sandbox) -> Result<Vec<Conversation>> {
    let mut transcripts: Vec<_> = fs::read_dir(history.join("chats"))?.flatten().map(|own| own.path()).collect();
    transcripts.sort();
    let (copy, mut conversations) = (sandbox.path("transcript.jsonl"), Vec::new());
    for transcript in transcripts {
        let (mut lines, mut originals) = (Vec::new(), HashMap::new());
        for line in fs::read_to_string(transcript)?.lines() {
            let tells_more = line.contains(r#""originalFile":""#) || line.contains("<command-message>");
            let Some(mut parsed) = tells_more.then(|| serde_json::from_str::<Value>(line).ok()).flatten() else {
                lines.push(line.to_owned());
                continue;
            };
            if let (Value::String(text), [result, ..]) =
                (&parsed["toolUseResult"]["originalFile"], items(&parsed["message"]["content"]))
            {
                originals.insert(text_of(&result["tool_use_id"]), text.clone());
            }
            if let Some(typed) = slash_command(&text_of(&parsed["message"]["content"])) {
                parsed["message"]["content"] = typed.into();
            }
            lines.push(parsed.to_string());
        }
        fs::write(&copy, lines.join("\n"))?;
        let mut turns: Vec<Vec<Event>> = Vec::new();
        for event in events(&copy, Some(&history.join("repo")), &sandbox.project)? {
            turns.extend((event.name == "UserPromptSubmit").then(Vec::new));
            if let Some(turn) = turns.last_mut() {
                turn.push(event);
            }
        }
        conversations.push(Conversation { turns, originals });
    }
    Ok(conversations)
}

/// A hook gets a command that starts a turn as it was typed. The client's own commands open with another tag.
fn slash_command(text: &str) -> Option<String> {
    let inside = |tag: &str| Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0);
    let name = inside("command-name").filter(|_| text.starts_with("<command-message>"))?;
    Some(format!("{name} {}", inside("command-args").unwrap_or_default()))
}

/// The turns that edited files and came to an end, each once, in an order that depends only on the seed.
pub(super) fn candidates(conversations: &[Conversation], lessons: &[Lesson]) -> Vec<Candidate> {
    let prompts = || conversations.iter().flat_map(|own| &own.turns).map(|turn| &turn[0]);
    let first_said =
        |lesson: &Lesson| prompts().filter(|own| lesson.uuids.contains(&own.line)).map(|own| &own.time).min();
    let taught: Vec<Option<&String>> = lessons.iter().map(first_said).collect();
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    for (conversation, Conversation { turns, .. }) in conversations.iter().enumerate() {
        for (turn, events) in turns.iter().enumerate() {
            let has_edited = events.iter().any(|event| event.name == "PostToolUse" && is_edit(event));
            // A fork copies turns.
            if !has_edited || !events.iter().any(|event| event.name == "Stop") || !seen.insert(&events[0].line) {
                continue;
            }
            let is_advice = |number: &usize| lessons[*number].rule["match"].is_null();
            let is_taught = |number: &usize| taught[*number].is_some_and(|time| *time < events[0].time);
            let in_force: Vec<usize> = (0..lessons.len()).filter(is_advice).filter(is_taught).collect();
            let next = turns.get(turn + 1);
            let is_said_next =
                |number: &usize| next.is_some_and(|later| lessons[*number].uuids.contains(&later[0].line));
            let repeated = in_force.iter().copied().filter(is_said_next).collect();
            found.push(Candidate { conversation, turn, id: events[0].line.clone(), in_force, repeated });
        }
    }
    // This is FNV, because the standard library's hash may change with the compiler.
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    found.sort_by_cached_key(|own| own.id.bytes().fold(SEED, mix));
    found
}

pub(super) fn is_edit(event: &Event) -> bool {
    matches!(event.fields["tool_name"].as_str(), Some("Edit" | "Write" | "MultiEdit"))
}
