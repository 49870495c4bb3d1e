//! Turns what a transcript's reader finds into records, whichever agent wrote it.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use twiceshy_core::Millis;
use twiceshy_core::event::{Author, Call, Prompt};
use twiceshy_core::record::{Entry, Record, Status};

use crate::transcript::Passage;

const REMEMBERED_IDS: usize = 200;

/// What has to be remembered from one reading to the next.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct State {
    pub lines: usize,
    session: String,
    cwd: Option<PathBuf>,
    /// Calls that still wait for their results.
    waiting: HashMap<String, Call>,
    /// Who writes the prompts, where the file says so once for all of them.
    pub author: Option<Author>,
    seen: VecDeque<String>,
}

pub(crate) struct Scribe<'a> {
    pub state: State,
    pub at: Millis,
    prepare: &'a dyn Fn(Record) -> Record,
    passages: Vec<Passage>,
    /// The agent's latest words, which end a turn if no call follows.
    reply: Option<(Millis, String)>,
}

impl<'a> Scribe<'a> {
    pub(crate) fn resume(state: &str, file_name: &str, prepare: &'a dyn Fn(Record) -> Record) -> Self {
        let state =
            serde_json::from_str(state).unwrap_or_else(|_| State { session: file_name.to_owned(), ..State::default() });
        Self { state, prepare, passages: Vec::new(), at: 0, reply: None }
    }

    pub(crate) fn finish(mut self, lines: usize, agent: &'static str) -> (Vec<Passage>, String) {
        self.end_turn();
        self.state.lines += lines;
        self.passages.iter_mut().for_each(|passage| passage.agent = agent);
        (self.passages, serde_json::to_string(&self.state).unwrap_or_default())
    }

    /// Whatever a line says of its conversation, folder and time.
    pub(crate) fn place(&mut self, session: Option<&str>, cwd: Option<&str>, time: Option<&str>) {
        if let Some(session) = session.filter(|&session| session != self.state.session) {
            self.end_turn();
            self.state.session = session.to_owned();
        }
        if let Some(cwd) = cwd.filter(|&cwd| self.state.cwd.as_ref().is_none_or(|known| known.as_os_str() != cwd)) {
            self.state.cwd = Some(cwd.into());
        }
        self.at =
            time.and_then(|time| time.parse::<jiff::Timestamp>().ok()).map_or(self.at, jiff::Timestamp::as_millisecond);
    }

    pub(crate) fn has_seen(&self, id: &String) -> bool {
        self.state.seen.contains(id)
    }

    /// For a format that writes the same message again as it changes.
    pub(crate) fn is_new(&mut self, id: String) -> bool {
        let is_new = !self.has_seen(&id);
        self.state.seen.extend(is_new.then_some(id));
        self.state.seen.drain(..self.state.seen.len().saturating_sub(REMEMBERED_IDS));
        is_new
    }

    /// `line` is the same in a fork that copied the prompt.
    pub(crate) fn prompt(&mut self, prompt: Prompt, line: Option<String>) {
        if prompt.author != Author::Machine {
            self.end_turn();
            self.write(Entry::Prompt(prompt), line);
        }
    }

    pub(crate) fn say(&mut self, text: &str) {
        self.reply = Some((self.at, text.to_owned())).filter(|_| !text.is_empty()).or(self.reply.take());
    }

    pub(crate) fn call(&mut self, id: &str, call: Option<Call>) {
        self.reply = None;
        let (Some(call), cwd) = (call, self.state.cwd.clone().unwrap_or_default()) else { return };
        self.push(Entry::Call { id: id.to_owned(), call: call.within(&cwd), cwd });
        // The copy that is kept has been through `prepare`, so the cursor holds no secret either.
        if let Some((Record { entry: Entry::Call { call, .. }, .. }, _)) =
            self.passages.last().and_then(|passage| passage.records.last())
        {
            self.state.waiting.insert(
                id.to_owned(),
                if call.command().is_some() { call.clone() } else { call.map_texts(|_| String::new()) },
            );
        }
    }

    pub(crate) fn waiting(&self, id: &str) -> Option<&Call> {
        self.state.waiting.get(id)
    }

    pub(crate) fn result(&mut self, id: &str, status: Status, output: &str) {
        if let Some(call) = self.state.waiting.remove(id) {
            let excerpt = if status == Status::Failed { output.to_owned() } else { String::new() };
            self.push(Entry::Result {
                id: id.to_owned(),
                cwd: self.state.cwd.clone().unwrap_or_default(),
                call,
                status,
                excerpt,
            });
        }
    }

    pub(crate) fn push(&mut self, entry: Entry) {
        self.write(entry, None);
    }

    fn end_turn(&mut self) {
        if let Some((at, reply)) = self.reply.take() {
            let now = std::mem::replace(&mut self.at, at);
            self.push(Entry::Stop { reply, transcript: None });
            self.at = now;
        }
    }

    fn write(&mut self, entry: Entry, line: Option<String>) {
        if self.passages.last().is_none_or(|passage| passage.session != self.state.session) {
            self.passages.push(Passage {
                session: self.state.session.clone(),
                cwd: self.state.cwd.clone(),
                ..Passage::default()
            });
        }
        let record = (self.prepare)(Record { at: self.at, entry });
        self.passages
            .last_mut()
            .into_iter()
            .zip([(record, line)])
            .for_each(|(passage, record)| passage.records.push(record));
    }
}
