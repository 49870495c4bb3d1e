//! Plays one turn through the hook, with a reviewer that only keeps its job.
//!
//! Edits are made to files in the sandbox. No command of a transcript is run, so what scripts changed is not there.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::turns::{Candidate, Conversation, is_edit};
use crate::eval::moments::Lesson;
use crate::sandbox::{Sandbox, items};
use crate::transcript::{Event, text_of};

/// A review is told nothing of these tools' calls.
const LOOKING_TOOLS: [&str; 9] =
    ["Read", "Grep", "Glob", "TodoWrite", "TaskCreate", "TaskUpdate", "ToolSearch", "WebFetch", "WebSearch"];

pub(super) struct Player {
    pub sandbox: Sandbox,
    jobs: Receiver<Value>,
}

impl Player {
    pub(super) fn new() -> Result<Self> {
        let (sandbox, listener) = (Sandbox::new()?, TcpListener::bind("127.0.0.1:0")?);
        let settings = format!(
            "[learn]\nautomatic = false\nnudge = false\n[recall]\nprompts = false\n[advice]\nturns_per_pause = 0\n\
             [reviewer]\nenabled = true\ndaily_calls = 100000\n\
             [extractor]\nprovider = \"openai\"\nmodel = \"none\"\nurl = \"http://{}/v1\"\n",
            listener.local_addr()?
        );
        sandbox.write("../home/.twiceshy/config.toml", &settings)?;
        let ((sender, jobs), home) = (mpsc::channel(), sandbox.home.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let job = open_review(&home).and_then(|file| serde_json::from_slice(&fs::read(file).ok()?).ok());
                if sender.send(job.unwrap_or_default()).is_err() || find_nothing(stream).is_err() {
                    return;
                }
            }
        });
        Ok(Self { sandbox, jobs })
    }

    /// The job that the turn's end opens, as the product stores it.
    pub(super) fn play(&self, turn: &Candidate, within: &Conversation, lessons: &[Lesson]) -> Result<Option<Value>> {
        self.sandbox.git(&["clean", "-fdqx"])?;
        for &number in &turn.in_force {
            let Lesson { rule, lesson, .. } = &lessons[number];
            self.sandbox
                .write(format!(".twiceshy/rules/lesson-{number}.md"), &format!("---\n{rule}\n---\n{lesson}\n"))?;
        }
        let send = |event: &Event| self.sandbox.hook(event.name, &turn.id, event.fields.clone()).map(drop);
        let matters = |event: &&Event| !LOOKING_TOOLS.iter().any(|tool| event.fields["tool_name"] == *tool);
        // Of earlier turns, a review is told the requests, the files that changed, and the skills and subagents.
        let mut files = std::collections::HashSet::new();
        let mut is_told = |event: &&Event| match event.name {
            "PostToolUse" if is_edit(event) => files.insert(event.fields["tool_input"]["file_path"].to_string()),
            "PostToolUse" => ["Task", "Agent", "Skill"].iter().any(|tool| event.fields["tool_name"] == *tool),
            name => name == "UserPromptSubmit",
        };
        let earlier: Vec<&Event> = within.turns[..turn.turn].iter().flatten().rev().filter(&mut is_told).collect();
        earlier.into_iter().rev().try_for_each(send)?;
        if let Some(end) = within.turns[..turn.turn].iter().flatten().rfind(|event| event.name == "Stop") {
            send(end)?;
            self.await_job();
        }

        let events = &within.turns[turn.turn];
        let has_run = |call: &Event| {
            let is_its_result =
                |own: &Event| own.name == "PostToolUse" && own.fields["tool_use_id"] == call.fields["tool_use_id"];
            events.iter().any(is_its_result)
        };
        for event in events.iter().filter(matters) {
            match event.name {
                "PreToolUse" if is_edit(event) && has_run(event) => self.edit(event, within, &send)?,
                "PreToolUse" | "SessionStart" => {}
                _ => send(event)?,
            }
        }
        Ok(self.await_job())
    }

    fn await_job(&self) -> Option<Value> {
        let is_open = open_review(&self.sandbox.home).is_some();
        let job = self.jobs.recv_timeout(Duration::from_secs(if is_open { 60 } else { 0 })).ok();
        while job.is_some() && open_review(&self.sandbox.home).is_some() {
            std::thread::sleep(Duration::from_millis(20));
        }
        job
    }

    /// Gives the file the text that it had, tells the hook of the call, and makes the edit.
    fn edit(&self, event: &Event, within: &Conversation, send: &dyn Fn(&Event) -> Result<()>) -> Result<()> {
        let input = &event.fields["tool_input"];
        let path = PathBuf::from(text_of(&input["file_path"]));
        if !path.starts_with(&self.sandbox.project) || path.components().any(|part| part.as_os_str() == "..") {
            return Ok(());
        }
        let original = within.originals.get(&text_of(&event.fields["tool_use_id"])).filter(|text| !text.is_empty());
        let mut text = original.cloned().or_else(|| fs::read_to_string(&path).ok());
        let edits = if input["old_string"].is_string() { std::slice::from_ref(input) } else { items(&input["edits"]) };
        for old in edits.iter().map(|edit| text_of(&edit["old_string"])) {
            let text = text.get_or_insert_default();
            if !text.contains(&old) {
                text.extend(["\n", &old, "\n"]);
            }
        }
        text.iter().try_for_each(|text| self.sandbox.write(&path, text).map(drop))?;
        send(event)?;
        let apply = |text: String, edit: &Value| {
            let times = if edit["replace_all"] == true { usize::MAX } else { 1 };
            text.replacen(&text_of(&edit["old_string"]), &text_of(&edit["new_string"]), times)
        };
        let start = input["content"].as_str().map(str::to_owned).or(text).unwrap_or_default();
        self.sandbox.write(&path, &edits.iter().fold(start, apply)).map(drop)
    }
}

/// The user's own folder for the one project of this home.
pub(super) fn project_folder(home: &Path) -> Option<PathBuf> {
    Some(fs::read_dir(home.join(".twiceshy/projects")).ok()?.next()?.ok()?.path())
}

fn open_review(home: &Path) -> Option<PathBuf> {
    let jobs = fs::read_dir(project_folder(home)?.join("jobs/open")).ok()?.flatten();
    jobs.filter(|job| job.file_name().to_string_lossy().starts_with("review-")).map(|job| job.path()).next()
}

fn find_nothing(mut stream: TcpStream) -> Result<()> {
    let (mut reader, mut length) = (BufReader::new(&stream), None);
    for line in (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()) {
        length = length.or_else(|| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    }
    reader.read_exact(&mut vec![0; length.context("the request has no length")?])?;
    let body = json!({ "choices": [{ "message": { "content": r#"{"findings":[]}"# } }] }).to_string();
    Ok(write!(stream, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len())?)
}
