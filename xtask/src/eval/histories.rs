//! Whether `learn` finds the lessons that three developers really repeated, with no model and with recorded answers.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use super::answering::{self, ANSWERS, Replayed, Stage};
use super::data::read_rows;
use super::moments::HISTORIES;
use crate::sandbox::{Sandbox, items, output};
use crate::targets::Targets;
use crate::tools;

const MAX_TOKENS: usize = 150_000;
/// That is about right for Chinese, and counts too many tokens for English.
const BYTES_PER_TOKEN: usize = 3;
const SHOWN: usize = 10;

#[derive(Deserialize)]
struct Lesson {
    repo: String,
    lesson: String,
    uuids: Vec<String>,
}

/// A message of a transcript, in lower-case letters and digits.
struct Message {
    conversation: PathBuf,
    text: String,
}

pub(super) struct History {
    pub repository: String,
    folder: PathBuf,
    lessons: Vec<Lesson>,
}

pub(super) fn stage(data: &Path, stage: &Stage) -> Result<()> {
    for history in histories(data)?.with_context(|| format!("set {HISTORIES} to the folder of the histories"))? {
        history.learn_in(&stage.project(&history.repository)?)?;
    }
    Ok(())
}

pub(super) fn run(data: &Path, targets: &mut Targets) -> Result<()> {
    let Some(histories) = histories(data)? else {
        println!("{HISTORIES} is not set, so the histories were left out.");
        return Ok(());
    };
    let (mut found, mut all) = (0, 0);
    for history in &histories {
        println!("The history of {}", history.repository);
        let sandbox = Sandbox::new()?;
        let estimate = history.learn_in(&sandbox)?["cost"]["tokens"].take();
        check_without_model(&sandbox, targets)?;
        if answering::answers().is_none() {
            println!(
                "         Its jobs are estimated at {estimate} tokens. Set {ANSWERS} to replay a model's answers."
            );
            continue;
        }
        let replayed = replay(&history.repository, &sandbox)?;
        let tokens = replayed.printed_bytes / BYTES_PER_TOKEN;
        targets.check(replayed.open == 0, format!("{} jobs answered, {} open", replayed.answered, replayed.open));
        targets.check(
            tokens <= MAX_TOKENS,
            format!("{tokens} tokens of input (target {MAX_TOKENS}), estimated {estimate}"),
        );
        targets.check(rules_in_force(&sandbox)? == 0, "nothing is in force after the jobs".to_owned());
        found += history.score(items(&sandbox.json(&["audit", "--json"])?["repeats"]))?;
        all += history.lessons.len();
    }
    if all > 0 {
        targets.check(10 * found >= 6 * all, format!("{found} of {all} lessons found (target 60%)"));
    }
    Ok(())
}

/// A model that also answered `adopt`'s jobs may have called a lesson covered by a rule that is not in force here. Its
/// job is left to run out of tries, since the later ones wait behind it.
pub(super) fn replay(repository: &str, sandbox: &Sandbox) -> Result<Replayed> {
    let mut all = Replayed::default();
    loop {
        let Replayed { answered, open, printed_bytes, .. } = answering::replay("histories", repository, sandbox)?;
        (all.answered, all.open, all.printed_bytes) =
            (all.answered + answered, open, all.printed_bytes + printed_bytes);
        let job = sandbox.json(&["job", "next", "--json"])?;
        let failures: Vec<&str> = items(&job["input"]["failures"]).iter().filter_map(Value::as_str).collect();
        if answered == 0 || failures.is_empty() || !failures.iter().all(|failure| failure.contains("`rules` has no")) {
            return Ok(all);
        }
        failures.iter().for_each(|failure| println!("         Left without a draft: {failure}"));
        let arguments = ["job", "answer", job["id"].as_str().unwrap_or_default(), "--json"];
        while output(sandbox.command(tools::binary()).args(arguments), "{}")?.contains("answer again") {}
    }
}

/// Those that are there. `None` if their folder is not named.
pub(super) fn histories(data: &Path) -> Result<Option<Vec<History>>> {
    let Some(root) = std::env::var_os(HISTORIES) else { return Ok(None) };
    let mut by_repository = BTreeMap::<String, Vec<Lesson>>::new();
    for lesson in read_rows::<Lesson>(&data.join("repeated-lessons.jsonl"))? {
        by_repository.entry(lesson.repo.clone()).or_default().push(lesson);
    }
    let history = |(repository, lessons): (String, _)| {
        let folder = Path::new(&root).join(repository.rsplit('/').next()?.to_lowercase()).canonicalize().ok()?;
        Some(History { repository, folder, lessons })
    };
    Ok(Some(by_repository.into_iter().filter_map(history).collect()))
}

fn rules_in_force(sandbox: &Sandbox) -> Result<usize> {
    Ok(items(&sandbox.json(&["rule", "list", "--json"])?).len())
}

fn check_without_model(sandbox: &Sandbox, targets: &mut Targets) -> Result<()> {
    let facts = items(&sandbox.json(&["memory", "list", "--json"])?).len();
    let rules = rules_in_force(sandbox)?;
    targets.check(rules + facts == 0, format!("with no model, {rules} rules and {facts} facts are in force"));
    let audit = sandbox.json(&["audit", "--json"])?;
    let repeats = items(&audit["repeats"]);
    let single = repeats.iter().filter(|repeat| repeat["conversations"].as_u64() < Some(2)).count();
    targets.check(single == 0, format!("with no model, {} repeats, {single} from one conversation", repeats.len()));
    show(repeats);
    Ok(())
}

fn quotes(repeat: &Value) -> impl Iterator<Item = &str> {
    items(&repeat["quotes"]).iter().filter_map(|quote| quote.as_str().or(quote["text"].as_str()))
}

fn show(repeats: &[Value]) {
    for (number, repeat) in (1..).zip(repeats.iter().take(SHOWN)) {
        println!("         {number}. {} ({} conversations)", repeat["lesson"], repeat["conversations"]);
        quotes(repeat).take(3).for_each(|quote| println!("              {}", in_brief(quote)));
    }
}

fn in_brief(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { ' ' } else { c }).take(140).collect()
}

fn reduced(text: &str) -> String {
    text.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect()
}

impl History {
    /// The transcripts name the repository's own folder, so the sandbox's project becomes a link to it.
    pub(super) fn learn_in(&self, sandbox: &Sandbox) -> Result<Value> {
        fs::remove_dir_all(&sandbox.project)?;
        std::os::unix::fs::symlink(self.folder.join("repo"), &sandbox.project)?;
        sandbox.json(&["learn", &self.folder.join("chats").to_string_lossy(), "--json"])
    }

    /// Returns how many lessons were found: one repeat has to quote a lesson's messages in two conversations.
    fn score(&self, repeats: &[Value]) -> Result<usize> {
        let messages = self.labelled_messages()?;
        let is_found = |lesson: &&Lesson| {
            repeats.iter().any(|repeat| {
                let quotes: Vec<String> = quotes(repeat).map(reduced).filter(|quote| !quote.is_empty()).collect();
                let own = lesson.uuids.iter().filter_map(|uuid| messages.get(uuid));
                let quoted = own.filter(|message| quotes.iter().any(|quote| message.text.contains(quote)));
                quoted.map(|message| &message.conversation).collect::<HashSet<_>>().len() >= 2
            })
        };
        let (found, missed): (Vec<&Lesson>, Vec<&Lesson>) = self.lessons.iter().partition(is_found);
        println!(
            "         {} of {} lessons found, among {} repeats. The first:",
            found.len(),
            self.lessons.len(),
            repeats.len()
        );
        show(repeats);
        missed.iter().for_each(|lesson| println!("         Missed: {}", in_brief(&lesson.lesson)));
        Ok(found.len())
    }

    fn labelled_messages(&self) -> Result<HashMap<String, Message>> {
        let wanted: HashSet<&str> = self.lessons.iter().flat_map(|lesson| &lesson.uuids).map(String::as_str).collect();
        let mut messages = HashMap::new();
        for entry in fs::read_dir(self.folder.join("chats"))? {
            let conversation = entry?.path();
            for line in fs::read_to_string(&conversation)?.lines() {
                let Ok(line) = serde_json::from_str::<Value>(line) else { continue };
                let Some(uuid) = line["uuid"].as_str().filter(|uuid| wanted.contains(uuid)) else { continue };
                let text = reduced(&[strings_in(&line["message"]), strings_in(&line["attachment"])].concat());
                messages.insert(uuid.to_owned(), Message { conversation: conversation.clone(), text });
            }
        }
        Ok(messages)
    }
}

fn strings_in(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(strings_in).collect(),
        Value::Object(fields) => fields.values().map(strings_in).collect(),
        _ => String::new(),
    }
}
