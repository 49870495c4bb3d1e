//! What was asked, done and said in a turn, in brief. Much advice is about how the work is done, and not its lines.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use twiceshy_core::event::{Call, Op};
use twiceshy_core::paths::with_dot_for;
use twiceshy_core::record::{Entry, Record, last_reply, this_turn};
use twiceshy_core::text::{clip, one_line, tail};
use twiceshy_judge::World;
use twiceshy_store::redact;
use twiceshy_store::secret_files::is_secret_file;
use twiceshy_store::secrets::Secrets;

use super::case::within;

const MAX_REQUEST_BYTES: usize = 1500;
const MAX_REPLY_BYTES: usize = 2000;
const MAX_STEPS_BYTES: usize = 2400;
const MAX_STEP_CHARS: usize = 110;
const MAX_EARLIER_BYTES: usize = 600;
/// The fields of a tool's input that say which skill or subagent it starts, and for what.
const NAMING_FIELDS: [&str; 5] = ["skill", "subagent_type", "agent_type", "name", "description"];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Story {
    pub request: String,
    pub steps: Vec<String>,
    pub reply: String,
    pub earlier: Earlier,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Earlier {
    /// The conversation's first request and its latest ones, oldest first.
    requests: Vec<String>,
    /// The end of it. A request such as "yes" answers this.
    last_reply: String,
    /// The latest first, as are the files.
    skills_and_subagents: Vec<String>,
    changed_files: Vec<String>,
}

impl Story {
    /// `records` is the whole conversation, from the log, and so has been redacted.
    pub fn of(records: &[Record], reply: &str, world: &dyn World) -> Self {
        let turn = this_turn(records);
        let mut steps: Vec<String> = results(turn).filter_map(|(call, failed)| step(call, failed, world)).collect();
        steps.dedup();
        let reply = redact(clip(reply.trim(), 32 * MAX_REPLY_BYTES));
        Self {
            request: both_ends(requests(turn).next().unwrap_or_default(), MAX_REQUEST_BYTES),
            steps: thinned(steps),
            reply: both_ends(&reply, MAX_REPLY_BYTES),
            earlier: Earlier::of(&records[..records.len() - turn.len()], world),
        }
    }

    pub(super) fn mask(&mut self, secrets: &Secrets) {
        let Earlier { requests, last_reply, skills_and_subagents, .. } = &mut self.earlier;
        let lists = self.steps.iter_mut().chain(requests).chain(skills_and_subagents);
        for text in lists.chain([&mut self.request, &mut self.reply, last_reply]) {
            *text = secrets.mask(text);
        }
    }
}

impl Earlier {
    fn of(records: &[Record], world: &dyn World) -> Self {
        let mut requests: Vec<String> = requests(records).map(|text| one_line(text, 120)).collect();
        if let skipped @ 1.. = requests.len().saturating_sub(4) {
            requests.splice(1..=skipped, [format!("({skipped} more)")]);
        }
        let latest = |describe: &dyn Fn(&Call) -> Option<String>| {
            let mut seen = HashSet::new();
            let all = results(records).rev().filter(|(_, failed)| !failed).filter_map(|(call, _)| describe(call));
            within(all.filter(|entry| seen.insert(entry.clone())).collect(), MAX_EARLIER_BYTES)
        };
        let changed_files = latest(&|call| world.relative(call.path()?));
        let last_reply = tail(last_reply(records).unwrap_or_default(), MAX_EARLIER_BYTES).to_owned();
        Self { requests, last_reply, skills_and_subagents: latest(&delegation), changed_files }
    }
}

fn requests(records: &[Record]) -> impl Iterator<Item = &str> {
    records.iter().filter_map(|record| match &record.entry {
        Entry::Prompt(prompt) if !prompt.text.is_empty() => Some(prompt.text.as_str()),
        _ => None,
    })
}

/// The calls that ran, each with whether it failed.
fn results(records: &[Record]) -> impl DoubleEndedIterator<Item = (&Call, bool)> {
    records.iter().filter_map(|record| match &record.entry {
        Entry::Result { call, status, .. } => Some((call, !status.is_success())),
        _ => None,
    })
}

/// `None` for a call that only reads or searches.
fn step(call: &Call, failed: bool, world: &dyn World) -> Option<String> {
    let text = match &call.op {
        Op::Shell { command, .. } => format!("$ {}", in_brief(command, world)),
        Op::Other { .. } if call.tool.starts_with("mcp") => call.tool.clone(),
        Op::Other { .. } => delegation(call)?,
        _ => format!("edit {}", world.relative(call.path()?)?),
    };
    Some(if failed { format!("{text} (failed)") } else { text })
}

/// The start of each command in the line. A heredoc is left out, and so is what goes into a file of secrets.
fn in_brief(command: &str, world: &dyn World) -> String {
    let command = with_dot_for(&command.replace("\\\n", " "), world.root());
    let (before, heredoc) = command.split_once("<<").unwrap_or((&command, ""));
    let mut words = before.split(|c: char| c.is_whitespace() || "\"'<>|;&=()".contains(c));
    if words.any(is_secret_file) {
        return "(a command about a file of secrets)".into();
    }
    // What follows a heredoc, as a push does a commit's message, starts its line by closing the substitution.
    let after = heredoc.lines().filter_map(|line| line.strip_prefix(")\""));
    let parts = before.lines().chain(after).flat_map(|line| line.split("&&")).filter(|part| !part.trim().is_empty());
    let parts: Vec<&str> = parts.take(6).collect();
    let each = (MAX_STEP_CHARS / parts.len().max(1)).max(40);
    parts.iter().map(|part| one_line(part, each)).collect::<Vec<_>>().join(" && ")
}

fn delegation(call: &Call) -> Option<String> {
    let Op::Other { input } = &call.op else { return None };
    let input: Value = serde_json::from_str(input).ok()?;
    let names: Vec<&str> = NAMING_FIELDS.iter().filter_map(|field| input[field].as_str()).collect();
    let is_named = NAMING_FIELDS[..3].iter().any(|field| input[field].is_string());
    let tool = call.tool.to_lowercase();
    (is_named || tool.contains("skill") || tool.contains("agent") || tool.contains("delegate"))
        .then(|| one_line(&format!("{} {}", call.tool, names.join(": ")), MAX_STEP_CHARS))
}

/// In a long turn, repeats go first, then edits, which the diff shows too, and then the earliest commands.
fn thinned(mut steps: Vec<String>) -> Vec<String> {
    let (all, mut seen) = (steps.len(), HashSet::new());
    let mut bytes: usize = steps.iter().map(String::len).sum();
    let mut drop_where = |is_spare: &mut dyn FnMut(&String) -> bool| {
        steps.retain(|step| {
            let goes = bytes > MAX_STEPS_BYTES && is_spare(step);
            bytes -= if goes { step.len() } else { 0 };
            !goes
        });
    };
    drop_where(&mut |step| !seen.insert(step.clone()));
    drop_where(&mut |step| step.starts_with("edit "));
    drop_where(&mut |step| step.starts_with("$ "));
    drop_where(&mut |_| true);
    if steps.len() < all {
        steps.insert(0, format!("({} steps are left out, mostly early ones)", all - steps.len()));
    }
    steps
}

fn both_ends(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        text.to_owned()
    } else {
        format!("{} […] {}", clip(text, bytes / 2), tail(text, bytes / 2))
    }
}
