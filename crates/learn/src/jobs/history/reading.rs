//! The job that has a model read one batch of messages for lessons.

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use twiceshy_core::correction::{Correction, Sighting, State};
use twiceshy_core::text::{count, one_line, tokens};
use twiceshy_language::Utterance;
use twiceshy_rules::draft::MAX_LESSON_BYTES;
use twiceshy_rules::naming::slug;
use twiceshy_store::Project;
use twiceshy_store::history::{Backlog, History, ListedMessage, Turn};

use super::{ORDER, drafting, quote, room};
use crate::jobs::answer::Answered;
use crate::jobs::topic::{Context, Topic, Urgency};
use crate::study::excerpts;

const PROMPT: &str = include_str!("../../../prompts/history.md");
/// The rest of a job is for the prompt, the schema and the lessons that are known.
const BATCH_BYTES: usize = 19_000;
const MAX_MESSAGES: usize = 600;
const NEW_CONVERSATION: &str = "--- conversation";
const NEW_CONVERSATION_BYTES: usize = NEW_CONVERSATION.len() + 10;
/// For the estimate: what the known lessons add to each batch but the first.
const KNOWN_TOKENS: usize = 1200;
const MAX_KNOWN_CHARS: usize = 110;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Batch {
    /// Names the batch by its first and last message, in a way that does not depend on where the project is.
    cause: String,
    /// The keys of its messages. A message's number is its place here, from 1.
    keys: Vec<String>,
    /// After an answer of which a part failed: the numbers of the messages that this part was about.
    again: Option<Vec<usize>>,
}

/// A lesson of an answer, with all its quotes found.
struct Found<'a> {
    name: String,
    lesson: Option<String>,
    same_as: Vec<String>,
    said: Vec<(&'a ListedMessage, &'a str)>,
}

pub(super) fn batches_in(backlog: Backlog) -> usize {
    (backlog.bytes as usize).div_ceil(BATCH_BYTES * 19 / 20)
}

pub(super) fn tokens_for(backlog: Backlog) -> usize {
    let batches = batches_in(backlog);
    let frame = tokens(PROMPT) + tokens(&format!("{:#}", schema()));
    backlog.tokens as usize + batches * frame + batches.saturating_sub(1) * KNOWN_TOKENS
}

impl Batch {
    pub(super) fn next(history: &History, project: &Project) -> Result<Option<Self>> {
        let (mut messages, mut bytes) = (Vec::<ListedMessage>::new(), 0);
        for message in history.waiting_messages(&project.id, MAX_MESSAGES)? {
            let goes_on = messages.last().is_some_and(|last| last.conversation == message.conversation);
            bytes += message.excerpt.bytes as usize + if goes_on { 0 } else { NEW_CONVERSATION_BYTES };
            if bytes > BATCH_BYTES {
                break;
            }
            messages.push(message);
        }
        let (Some(first), Some(last)) = (messages.first(), messages.last()) else { return Ok(None) };
        let [first, last] = [first, last].map(|message| format!("{} {}", message.conversation, message.excerpt.at));
        let cause = format!("read {first} {last} {}", messages.len());
        Ok(Some(Self { cause, keys: messages.into_iter().map(|message| message.excerpt.key).collect(), again: None }))
    }

    pub(super) fn mark_asked(&self, history: &History) -> Result<()> {
        self.keys.iter().try_for_each(|key| history.set_reading(key, Turn::Asked))
    }

    /// With their numbers. A message whose conversation has been deleted is missing.
    fn messages(&self, history: &History) -> Result<Vec<(usize, ListedMessage)>> {
        let mut messages = Vec::new();
        for (number, key) in (1..).zip(&self.keys) {
            messages.extend(history.message(key)?.map(|message| (number, message)));
        }
        Ok(messages)
    }
}

impl Topic for Batch {
    fn cause(&self) -> String {
        self.cause.clone()
    }

    fn is_current(&self, context: &Context) -> Result<bool> {
        Ok(self.messages(context.history)?.iter().any(|(_, message)| !message.is_read || self.again.is_some()))
    }

    fn order(&self, _: &Context) -> (Urgency, i64) {
        ORDER
    }

    fn summary(&self, context: &Context) -> Result<String> {
        let later = (context.history.backlog(&context.project.id)?.messages as usize).saturating_sub(self.keys.len());
        Ok(format!("Read {} for lessons; {later} more wait", count(self.keys.len(), "message")))
    }

    fn instructions(&self) -> String {
        PROMPT.to_owned()
    }

    fn input(&self, context: &Context) -> Result<Value> {
        let mut messages = self.messages(context.history)?;
        messages.retain(|(number, _)| self.again.as_ref().is_none_or(|again| again.contains(number)));
        let mut lines = Vec::new();
        for conversation in messages.chunk_by(|(_, a), (_, b)| a.conversation == b.conversation) {
            lines.push(NEW_CONVERSATION.to_owned());
            for (number, ListedMessage { excerpt, .. }) in conversation {
                lines.push(format!("{number} {}", excerpts::line(&excerpt.context, &excerpt.words)));
            }
        }
        let mut input = json!({ "known": [], "messages": lines });
        let room = room::left(self, &input, self.again.is_some());
        input["known"] = known_lessons(context, &lines.join("\n"), room)?.into();
        Ok(input)
    }

    fn schema(&self) -> Value {
        schema()
    }

    fn answer(&mut self, context: &Context, answer: &Value) -> Result<Answered> {
        let Some(items) = answer["lessons"].as_array() else {
            return Ok(Answered::failed(vec!["`lessons` has to be a list, which may be empty".into()]));
        };
        let (history, messages) = (context.history, self.messages(context.history)?);
        let (mut failures, mut again) = (Vec::new(), Vec::new());
        history.atomically(|| {
            for item in items {
                match read_item(context, item, &messages) {
                    Ok(found) => file(context, &found)?,
                    Err(error) => {
                        let name = one_line(item["name"].as_str().unwrap_or("a lesson"), 60);
                        failures.push(format!("{name}: {error:#}"));
                        again.extend(numbers_in(item, &messages));
                    }
                }
            }
            self.keys.iter().try_for_each(|key| history.set_reading(key, Turn::Done))
        })?;
        self.again = Some(again);
        let kept = count(items.len() - failures.len(), "lesson");
        let left = super::cost(history, &context.project.id)?.jobs;
        let next = if left > 0 { " The history has more jobs." } else { "" };
        let result = format!("Kept {kept}.{next}");
        Ok(Answered { done: failures.is_empty(), failures: room::brief(&failures), result, ..Answered::default() })
    }
}

fn schema() -> Value {
    let text = json!({ "type": "string" });
    let said = json!({ "type": "object", "properties": { "n": { "type": "integer" }, "quote": text } });
    let properties = json!({
        "name": text,
        "lesson": text,
        "said": { "type": "array", "items": said },
        "same_as": { "type": "array", "items": text },
    });
    let lessons = json!({ "type": "array", "items": { "type": "object", "properties": properties } });
    json!({ "type": "object", "properties": { "lessons": lessons }, "required": ["lessons"] })
}

/// The lessons of earlier batches. If not all fit, the most repeated get half of the room, and those that are closest
/// to this batch's words get the rest.
fn known_lessons(context: &Context, batch: &str, room: usize) -> Result<Vec<String>> {
    let line = |lesson: Correction| {
        Some(format!("{} ({}): {}", lesson.name?, lesson.conversations, one_line(&lesson.lesson?, MAX_KNOWN_CHARS)))
    };
    let mut all: Vec<String> = context.history.lessons(&context.project.id)?.into_iter().filter_map(line).collect();
    let mut half = room / 2;
    let mut known = room::fill(all.iter().cloned(), &mut half);
    let rest = room::closest_first(all.split_off(known.len()), batch);
    known.extend(room::fill(rest, &mut (room / 2 + half)));
    Ok(known)
}

/// A sighting's number and quote. A pair in a list is read too.
fn number_and_quote(sighting: &Value) -> Option<(usize, &str)> {
    let (number, quote) =
        if sighting.is_array() { (&sighting[0], &sighting[1]) } else { (&sighting["n"], &sighting["quote"]) };
    let number = number.as_u64().or_else(|| number.as_str()?.parse().ok())?;
    Some((number as usize, quote.as_str()?))
}

fn list(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

/// The messages that an item names or quotes.
fn numbers_in(item: &Value, messages: &[(usize, ListedMessage)]) -> Vec<usize> {
    let cited = list(&item["said"]).iter().filter_map(number_and_quote);
    cited.flat_map(|(number, quote)| [Some(number), holder_of(quote, messages)]).flatten().collect()
}

fn holder_of(quote: &str, messages: &[(usize, ListedMessage)]) -> Option<usize> {
    messages.iter().find_map(|(number, message)| quote::find(&message.excerpt.words, quote).map(|_| *number))
}

fn read_item<'a>(context: &Context, item: &Value, messages: &'a [(usize, ListedMessage)]) -> Result<Found<'a>> {
    let name = slug(item["name"].as_str().unwrap_or_default());
    ensure!(!name.is_empty(), "give it a `name`");
    let lesson = item["lesson"].as_str().filter(|lesson| lesson.contains(char::is_alphabetic));
    ensure!(lesson.is_none_or(|lesson| lesson.len() <= MAX_LESSON_BYTES), "say the `lesson` in one sentence");
    let (mut said, mut wrong) = (Vec::new(), Vec::new());
    for sighting in list(&item["said"]) {
        let (number, quote) = number_and_quote(sighting).context("each of `said` needs a number `n` and a `quote`")?;
        match sightings_of(number, quote, messages) {
            Ok(found) => said.extend(found),
            Err(error) => wrong.push(error.to_string()),
        }
    }
    ensure!(wrong.is_empty(), "{}. The lesson was dropped, so send it again with all its quotes", wrong.join("; "));
    if context.history.lesson_named(&context.project.id, &name)?.is_none() {
        ensure!(lesson.is_some(), "it is not in `known`, so it needs a `lesson`");
        ensure!(!said.is_empty(), "it needs a message under `said`");
    }
    let same_as = list(&item["same_as"]).iter().filter_map(Value::as_str).map(slug).collect();
    Ok(Found { name, lesson: lesson.map(|lesson| one_line(lesson, MAX_LESSON_BYTES)), same_as, said })
}

/// The message with that number and those that are identical to it, each with the sentences that hold the quote.
fn sightings_of<'a>(
    number: usize,
    quote: &str,
    messages: &'a [(usize, ListedMessage)],
) -> Result<Vec<(&'a ListedMessage, &'a str)>> {
    let cited = messages.iter().find(|(own, _)| *own == number);
    let (_, cited) = cited.ok_or_else(|| anyhow!("there is no message {number}"))?;
    let Some(words) = quote::find(&cited.excerpt.words, quote) else {
        let elsewhere = holder_of(quote, messages).map(|other| format!(", but in {other}")).unwrap_or_default();
        bail!("\"{}\" is not in message {number}{elsewhere}", one_line(quote, 40));
    };
    let identical = messages.iter().filter(|(_, other)| other.excerpt.words == cited.excerpt.words);
    Ok(identical.map(|(_, message)| (message, words)).collect())
}

/// It is safe to repeat, since a message is filed under a lesson only once.
fn file(context: &Context, found: &Found) -> Result<()> {
    let &Context { history, project, .. } = context;
    let mut correction = history.lesson_named(&project.id, &found.name)?.unwrap_or_else(|| {
        let first = found.said.iter().min_by_key(|(message, _)| message.excerpt.at);
        let quote = first.map(|(_, quote)| (*quote).to_owned()).unwrap_or_default();
        let category = Utterance::opening(found.lesson.as_ref().unwrap_or(&quote)).category().to_owned();
        let name = Some(found.name.clone());
        Correction { project: project.id.clone(), name, quote, category, ..Correction::default() }
    });
    correction.lesson = found.lesson.clone().or(correction.lesson);
    let id = history.save_correction(&correction)?;
    for (ListedMessage { agent, conversation, excerpt, .. }, quote) in &found.said {
        let (agent, session, quote) = (agent.clone(), conversation.clone(), (*quote).to_owned());
        let sighting = Sighting { agent, session, at: excerpt.at, quote, ..Sighting::default() };
        history.save_sighting(id, &excerpt.key, &sighting)?;
        history.take_over_sighting(id, &excerpt.key)?;
    }
    for name in &found.same_as {
        if let Some(twin) = history.lesson_named(&project.id, name)? {
            history.merge_lessons(&twin, id)?;
        }
    }
    let correction = history.correction(id)?;
    if correction.is_repeat() && correction.state == State::Pending {
        history.move_correction(id, State::Recurring)?;
    }
    drafting::update_evidence(history, &correction)
}
