//! Turns what an adapter finds in a transcript into records, in the same way for every agent.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use twiceshy_core::Millis;
use twiceshy_core::event::{Author, Call, Prompt};
use twiceshy_core::record::{Entry, Record, Status};

const REMEMBERED_IDS: usize = 200;

/// What one pass over a part of a transcript found.
#[derive(Default)]
pub struct Reading {
    pub passages: Vec<Passage>,
    /// How many lines, or rows of a database, were read.
    pub lines: usize,
    /// How many of them were broken.
    pub broken: usize,
    /// The byte or row at which the next reading starts.
    pub offset: u64,
    /// What the next reading has to know. The caller stores it with the offset.
    pub state: String,
    pub has_more: bool,
}

/// A run of records from one conversation.
#[derive(Default)]
pub struct Passage {
    pub agent: &'static str,
    pub session: String,
    pub cwd: Option<PathBuf>,
    /// A prompt may come with an id that stays the same when a forked conversation copies the prompt.
    pub records: Vec<(Record, Option<String>)>,
}

/// What has to be remembered from one reading to the next. It is stored, so the fields keep their names.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    lines: usize,
    session: String,
    cwd: Option<PathBuf>,
    /// The calls that still wait for their results, by id.
    waiting: HashMap<String, Call>,
    author: Option<Author>,
    branch: Option<String>,
    seen: VecDeque<String>,
    /// For a database with several tables of messages, the last row that was read from each but the first.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    rows: BTreeMap<String, i64>,
}

pub struct Recorder<'a> {
    state: State,
    /// The time of the latest line that gave one.
    now: Millis,
    /// Shortens a record and takes its secrets out.
    prepare: &'a dyn Fn(Record) -> Record,
    passages: Vec<Passage>,
    /// The agent's latest words. They end the turn unless a call follows.
    last_reply: Option<(Millis, String)>,
}

impl<'a> Recorder<'a> {
    /// `state` is empty for a first reading. The file's name then stands for the conversation until a line names it.
    pub(crate) fn resume(state: &str, file_name: &str, prepare: &'a dyn Fn(Record) -> Record) -> Self {
        let state =
            serde_json::from_str(state).unwrap_or_else(|_| State { session: file_name.to_owned(), ..State::default() });
        Self { state, prepare, passages: Vec::new(), now: 0, last_reply: None }
    }

    /// Adds the passages and the state to `reading`.
    pub(crate) fn finish(mut self, reading: Reading, agent: &'static str) -> Reading {
        self.end_turn();
        self.state.lines += reading.lines;
        for passage in &mut self.passages {
            passage.agent = agent;
        }
        Reading { passages: self.passages, state: serde_json::to_string(&self.state).unwrap_or_default(), ..reading }
    }

    pub(crate) fn lines_read_earlier(&self) -> usize {
        self.state.lines
    }

    pub(crate) fn rows_read(&mut self) -> &mut BTreeMap<String, i64> {
        &mut self.state.rows
    }

    /// Hands `line` to `read` as JSON. Returns false if it is not JSON.
    pub(crate) fn read_json(&mut self, line: &[u8], read: impl FnOnce(&mut Self, &Value)) -> bool {
        let Ok(value) = serde_json::from_slice(line) else { return false };
        read(self, &value);
        true
    }

    /// Most lines say only some of their conversation, folder and time. Given `None`, these setters change nothing.
    pub(crate) fn set_session(&mut self, session: Option<&str>) {
        if let Some(session) = session
            && session != self.state.session
        {
            self.end_turn();
            self.state.session = session.to_owned();
        }
    }

    pub(crate) fn set_cwd(&mut self, cwd: Option<&str>) {
        if let Some(cwd) = cwd
            && self.state.cwd.as_ref().is_none_or(|known| known.as_os_str() != cwd)
        {
            self.state.cwd = Some(cwd.into());
        }
    }

    /// Only a change of branch is recorded.
    pub(crate) fn set_branch(&mut self, branch: Option<&str>) {
        if let Some(name) = branch.filter(|name| !name.is_empty() && self.state.branch.as_deref() != Some(name)) {
            self.state.branch = Some(name.to_owned());
            self.entry(Entry::Branch { name: name.to_owned() });
        }
    }

    pub(crate) fn set_time(&mut self, timestamp: Option<&str>) {
        let time = timestamp.and_then(|text| text.parse::<jiff::Timestamp>().ok());
        self.set_millis(time.map(jiff::Timestamp::as_millisecond));
    }

    pub(crate) fn set_millis(&mut self, millis: Option<Millis>) {
        self.now = millis.unwrap_or(self.now);
    }

    pub(crate) fn now(&self) -> Millis {
        self.now
    }

    /// Who writes the prompts, for a format that says so once for the whole file.
    pub(crate) fn author(&self) -> Option<Author> {
        self.state.author
    }

    pub(crate) fn set_author(&mut self, author: Author) {
        self.state.author = Some(author);
    }

    /// For a format that says who writes only on the line after their first prompt.
    pub(crate) fn set_author_from_last_prompt(&mut self, author: Author) {
        self.set_author(author);
        let is_prompt = |(record, _): &mut (Record, _)| matches!(record.entry, Entry::Prompt(_));
        let last = self.passages.last_mut().and_then(|passage| passage.records.pop_if(is_prompt));
        if let Some((Record { at, entry: Entry::Prompt(prompt) }, id)) = last {
            self.append(at, Entry::Prompt(Prompt { author, ..prompt }), id);
        }
    }

    pub(crate) fn has_seen(&self, id: &str) -> bool {
        self.state.seen.iter().any(|seen| seen == id)
    }

    /// Returns whether the id is new. This is for a format that writes a message again each time that it changes.
    pub(crate) fn mark_seen(&mut self, id: String) -> bool {
        if self.has_seen(&id) {
            return false;
        }
        self.state.seen.push_back(id);
        if self.state.seen.len() > REMEMBERED_IDS {
            self.state.seen.pop_front();
        }
        true
    }

    /// `id` must stay the same when a forked conversation copies the prompt, so that the prompt counts once.
    pub(crate) fn prompt(&mut self, prompt: Prompt, id: Option<String>) {
        if prompt.author != Author::Machine {
            self.end_turn();
            self.append(self.now, Entry::Prompt(prompt), id);
        }
    }

    pub(crate) fn reply(&mut self, text: &str) {
        if !text.is_empty() {
            self.last_reply = Some((self.now, text.to_owned()));
        }
    }

    /// `call` is `None` if the adapter could not read it. It still shows that the turn goes on.
    pub(crate) fn call(&mut self, id: &str, call: Option<Call>) {
        self.record_call(id, id, call);
    }

    /// For a client that gives its hooks no ids. Without one here too, the two records are recognised as one call.
    /// `key` only pairs the call with its result.
    pub(crate) fn call_without_id(&mut self, key: &str, call: Option<Call>) {
        self.record_call(key, "", call);
    }

    fn record_call(&mut self, key: &str, id: &str, call: Option<Call>) {
        self.last_reply = None;
        let Some(call) = call else { return };
        let cwd = self.state.cwd.clone().unwrap_or_default();
        let entry = Entry::Call { id: id.to_owned(), call: call.within(&cwd), cwd };
        // The state is stored, so it takes the call from the prepared record, which holds no secret.
        if let Entry::Call { call, .. } = self.append(self.now, entry, None) {
            let waiting = if call.command().is_some() { call.clone() } else { call.map_texts(|_| String::new()) };
            self.state.waiting.insert(key.to_owned(), waiting);
        }
    }

    pub(crate) fn waiting_call(&self, id: &str) -> Option<&Call> {
        self.state.waiting.get(id)
    }

    pub(crate) fn result(&mut self, id: &str, status: Status, output: &str) {
        self.record_result(id, id, status, output);
    }

    pub(crate) fn result_without_id(&mut self, key: &str, status: Status, output: &str) {
        self.record_result(key, "", status, output);
    }

    fn record_result(&mut self, key: &str, id: &str, status: Status, output: &str) {
        let Some(call) = self.state.waiting.remove(key) else { return };
        let cwd = self.state.cwd.clone().unwrap_or_default();
        let excerpt = if status == Status::Failed { output.to_owned() } else { String::new() };
        self.entry(Entry::Result { id: id.to_owned(), cwd, call, status, excerpt });
    }

    pub(crate) fn entry(&mut self, entry: Entry) {
        self.append(self.now, entry, None);
    }

    fn end_turn(&mut self) {
        if let Some((at, reply)) = self.last_reply.take() {
            self.append(at, Entry::Stop { reply, transcript: None }, None);
        }
    }

    /// Returns the entry as `prepare` left it.
    fn append(&mut self, at: Millis, entry: Entry, prompt_id: Option<String>) -> &Entry {
        if self.passages.last().is_none_or(|passage| passage.session != self.state.session) {
            let (session, cwd) = (self.state.session.clone(), self.state.cwd.clone());
            self.passages.push(Passage { session, cwd, ..Passage::default() });
        }
        let last = self.passages.len() - 1;
        let records = &mut self.passages[last].records;
        records.push(((self.prepare)(Record { at, entry }), prompt_id));
        &records[records.len() - 1].0.entry
    }
}
