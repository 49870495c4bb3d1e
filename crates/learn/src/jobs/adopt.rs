//! The job `adopt`: turn lines of instruction files into rules.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use serde_json::{Map, Value, json};
use twiceshy_core::text::{count, one_line, tokens};
use twiceshy_rules::Rulebook;
use twiceshy_rules::draft::{self, GUIDE};
use twiceshy_store::Project;

use super::answer::Answered;
use super::queue::{self, Mention};
use super::topic::{Context, Subject, Topic, Urgency};
pub use crate::adopt::Batch;
use crate::adopt::{self, Settled};

const PROMPT: &str = include_str!("../../prompts/adopt.md");
/// The keys of a rule that an answer has a use for.
const RULE_KEYS: [&str; 10] =
    ["id", "match", "examples", "instead", "paths", "outside_tests", "branches", "unless_asked", "before", "after"];
/// What the schema and the facts about the project add to a question.
const OTHER_TOKENS: usize = 800;
const MAX_IDS_CHARS: usize = 240;

impl Topic for Batch {
    fn cause(&self) -> String {
        self.identity()
    }

    fn is_current(&self, context: &Context) -> Result<bool> {
        Ok(!self.open_keys(&context.project.root).is_empty())
    }

    fn order(&self, context: &Context) -> (Urgency, i64) {
        (Urgency::Requested, context.opened)
    }

    fn summary(&self, _: &Context) -> Result<String> {
        Ok(self.describe())
    }

    fn instructions(&self) -> String {
        instructions()
    }

    fn input(&self, context: &Context) -> Result<Value> {
        let mut input = Batch::input(self, &context.project.root);
        let ids = adopted_ids(context.book);
        if !ids.is_empty() {
            input["adopted"] = ids.into();
        }
        Ok(input)
    }

    fn schema(&self) -> Value {
        let mut keys = Map::from_iter([
            ("line".into(), json!({ "type": "array", "items": { "type": "integer" } })),
            ("quote".into(), json!({ "type": "string" })),
            ("ask".into(), json!({ "type": "boolean" })),
        ]);
        keys.extend(draft::outline().into_iter().filter(|(key, _)| RULE_KEYS.contains(&key.as_str())));
        let entry = json!({ "type": "object", "properties": keys, "required": ["line"] });
        let lines = json!({ "type": "array", "items": entry });
        json!({ "type": "object", "properties": { "lines": lines }, "required": ["lines"] })
    }

    fn answer(&mut self, context: &Context, answer: &Value) -> Result<Answered> {
        let Some(entries) = answer["lines"].as_array() else {
            return Ok(Answered::failed(vec!["the answer needs `lines`: a list, which may be empty".into()]));
        };
        let settled = adopt::settle(self, entries, context.is_last_try, context.history, context.project)?;
        let news = news(&settled);
        let mut result = news.clone().unwrap_or_else(|| "No new rule was made.".into());
        for sentence in details(&settled).iter().chain(&settled.updates) {
            result.extend([" ", sentence]);
        }
        let done = settled.failures.is_empty() || context.is_last_try;
        if !done {
            result += " Only the lines that failed are still open, so send only those.";
        }
        Ok(Answered {
            done,
            result,
            rule: if let [only] = &settled.rules[..] { Some(only.id.clone()) } else { None },
            proposal: if let [only] = settled.proposals[..] { Some(only) } else { None },
            failures: settled.failures,
            announcements: news.into_iter().chain(settled.updates).collect(),
            ..Answered::default()
        })
    }
}

/// The ids of the adopted checks, without the numbered twins, as far as they fit.
fn adopted_ids(book: &Rulebook) -> String {
    let checks = book.in_force().map(|old| &old.rule).filter(|rule| rule.is_adopted() && !rule.is_advice());
    let is_twin = |id: &&str| {
        id.rsplit_once('-').is_some_and(|(first, number)| number.parse::<u32>().is_ok() && book.get(first).is_some())
    };
    let mut chars = 0;
    let fits = |id: &&str| {
        chars += id.chars().count() + 1;
        chars <= MAX_IDS_CHARS
    };
    checks.map(|rule| rule.id.as_str()).filter(|id| !is_twin(id)).take_while(fits).collect::<Vec<_>>().join(" ")
}

/// What the drafter may not expect to have come of its entries.
fn details(settled: &Settled) -> Vec<String> {
    let listed = |numbers: &[usize]| {
        let numbers: BTreeSet<&usize> = numbers.iter().collect();
        numbers.iter().map(|number| format!("[{number}]")).collect::<Vec<_>>().join(", ")
    };
    let mut sentences = Vec::new();
    if settled.has_shared_entry {
        sentences.push("An entry for several lines makes a rule for each, which goes when its line does.".to_owned());
    }
    for (doubt, numbers) in &settled.proposed {
        sentences.push(format!("Only proposed for {}: {}.", listed(numbers), one_line(doubt, 200)));
    }
    if !settled.without_moment.is_empty() {
        let lines = listed(&settled.without_moment);
        sentences.push(format!("The advice for {lines} was left out, since it names no narrower moment or files."));
    }
    if !settled.given_up.is_empty() {
        sentences.push(format!("The checks for {} still failed, and were left out.", listed(&settled.given_up)));
    }
    sentences
}

/// The guide's last two parts are about lessons that were said in a conversation.
fn instructions() -> String {
    [PROMPT, GUIDE.split_once("\n## Advice").map_or(GUIDE, |(checks, _)| checks)].concat()
}

fn news(Settled { rules, proposals, .. }: &Settled) -> Option<String> {
    let mut sentences = Vec::new();
    if !rules.is_empty() {
        let checks = rules.iter().filter(|rule| !rule.is_advice()).count();
        let all = count(rules.len(), "rule");
        sentences.push(format!(
            "Adopted {all} from instruction files, {checks} with a check. To see them: twiceshy rule list."
        ));
    }
    if !proposals.is_empty() {
        sentences.push(format!(
            "Made {} from instruction files. To decide: twiceshy review.",
            count(proposals.len(), "proposal")
        ));
    }
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

/// What each question costs, whatever its lines.
pub(crate) fn fixed_tokens() -> usize {
    tokens(&instructions()) + OTHER_TOKENS
}

pub(crate) fn lock(project: &Project) -> Result<std::fs::File> {
    queue::lock(project)
}

pub(crate) fn reopen(project: &Project, batch: Batch, mention: Mention) -> Result<String> {
    queue::reopen(project, Subject::Adopt(batch), mention)
}

/// The keys of the lines that wait in an open job.
pub(crate) fn queued_keys(project: &Project) -> Result<HashSet<String>> {
    let mut keys = HashSet::new();
    for job in queue::all(project)? {
        if let Subject::Adopt(batch) = &job.subject {
            keys.extend(batch.open_keys(&project.root));
        }
    }
    Ok(keys)
}
