//! The job that has a model draft rules for a few repeated lessons. Each rule that passes the proof is proposed.

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use twiceshy_core::correction::{Correction, State};
use twiceshy_core::rule::{Example, Rule, Scope};
use twiceshy_core::text::{clip, count, one_line, tokens};
use twiceshy_rules::draft::{self, GUIDE};
use twiceshy_rules::keep::is_twin;
use twiceshy_rules::naming::slug;
use twiceshy_store::Project;
use twiceshy_store::history::{History, Quote, Turn};

use super::proving::{self, Proved};
use super::{ORDER, room};
use crate::coach;
use crate::jobs::answer::{Answered, flag_or_true};
use crate::jobs::topic::{Context, Topic, Urgency};
use crate::proposals::{self, Idea, ProposalOrigin};
use crate::said::Said;

const PROMPT: &str = include_str!("../../../prompts/history-rules.md");
pub(super) const MAX_LESSONS: usize = 10;
const MAX_LESSON_INPUT_BYTES: usize = 850;
/// A draft rests on this many of the times that the lesson was said.
const MAX_OCCASIONS: usize = 3;
const MAX_QUOTE_BYTES: usize = 240;
const MAX_ACTION_BYTES: usize = 70;
const MAX_RULE_CHARS: usize = 160;
const MAX_DRAFTED_CHARS: usize = 100;
const MAX_PATHS_CHARS: usize = 60;
/// For the estimate: what the schema, the rules in force and the earlier drafts add to a job.
const LISTS_TOKENS: usize = 1400;
/// The keys of a draft that the schema names.
const DRAFT_KEYS: [&str; 10] =
    ["lesson", "match", "examples", "instead", "paths", "branches", "unless_asked", "before", "after", "situations"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Drafts {
    /// The names of the lessons.
    names: Vec<String>,
    /// Those whose last draft failed.
    again: Option<Vec<String>>,
}

/// What came of one lesson.
enum Outcome {
    Proposed(i64),
    /// It was tied to a rule, merged or dropped, or the user has ruled on the same rule before.
    Settled,
    Failed(String),
}

pub(super) fn tokens_for(lessons: usize) -> usize {
    let frame = tokens(PROMPT) + tokens(GUIDE) + LISTS_TOKENS;
    lessons.div_ceil(MAX_LESSONS) * frame + lessons * MAX_LESSON_INPUT_BYTES / 4
}

impl Drafts {
    pub(super) fn of(repeats: &[Correction]) -> Option<Self> {
        let names: Vec<String> = repeats.iter().filter_map(|lesson| lesson.name.clone()).take(MAX_LESSONS).collect();
        (!names.is_empty()).then_some(Self { names, again: None })
    }

    pub(super) fn mark_asked(&self, history: &History, project: &Project) -> Result<()> {
        self.lessons(history, project)?.iter().try_for_each(|lesson| history.set_drafting(lesson.id, Turn::Asked))
    }

    /// The lessons that still need a rule.
    fn lessons(&self, history: &History, project: &Project) -> Result<Vec<Correction>> {
        let mut lessons = history.lessons_to_draft(&project.id, Turn::Asked)?;
        lessons.extend(history.lessons_to_draft(&project.id, Turn::Waiting)?);
        lessons.retain(|lesson| lesson.name.as_ref().is_some_and(|name| self.names.contains(name)));
        Ok(lessons)
    }
}

impl Topic for Drafts {
    fn cause(&self) -> String {
        format!("draft {}", self.names.join(" "))
    }

    fn is_current(&self, context: &Context) -> Result<bool> {
        Ok(!self.lessons(context.history, context.project)?.is_empty())
    }

    fn order(&self, _: &Context) -> (Urgency, i64) {
        ORDER
    }

    fn summary(&self, _: &Context) -> Result<String> {
        Ok(format!("Draft rules for {}", self.again.as_ref().unwrap_or(&self.names).join(", ")))
    }

    fn instructions(&self) -> String {
        [PROMPT, GUIDE].concat()
    }

    fn input(&self, context: &Context) -> Result<Value> {
        let lessons = self.lessons(context.history, context.project)?;
        let described: Vec<Value> = lessons.iter().map(|lesson| describe(context, lesson)).collect::<Result<_>>()?;
        let topic = |own: &Value| format!("{} {} {}", own["name"], own["lesson"], own["said"]);
        let topics: Vec<String> = described.iter().map(topic).collect();
        let mut input = json!({ "lessons": described, "rules": [], "rules_left_out": 0, "drafted": [] });
        let mut room = room::left(self, &input, self.again.is_some());

        let drafted = context.history.lessons_to_draft(&context.project.id, Turn::Done)?;
        let line = |other: &Correction| {
            Some(format!("{}: {}", other.name.as_ref()?, one_line(other.lesson.as_ref()?, MAX_DRAFTED_CHARS)))
        };
        let mut third = room / 3;
        room -= third;
        input["drafted"] =
            room::fill(room::nearest_to_each(drafted.iter().filter_map(line).collect(), &topics), &mut third).into();

        let rules: Vec<String> = context.book.in_force().map(|source| rule_line(&source.rule)).collect();
        let in_force = rules.len();
        let shown = room::fill(room::nearest_to_each(rules, &topics), &mut (room + third));
        (input["rules_left_out"], input["rules"]) = ((in_force - shown.len()).into(), shown.into());
        Ok(input)
    }

    fn schema(&self) -> Value {
        let text = json!({ "type": "string" });
        let mut properties =
            json!({ "name": text, "covered_by": text, "same_as": text, "lasting": { "type": "boolean" } });
        for (key, outline) in draft::outline() {
            if DRAFT_KEYS.contains(&&*key) {
                properties[key] = json!({ "type": outline["type"] });
            }
        }
        let rules = json!({ "type": "array", "items": { "type": "object", "properties": properties } });
        json!({ "type": "object", "properties": { "rules": rules }, "required": ["rules"] })
    }

    fn answer(&mut self, context: &Context, answer: &Value) -> Result<Answered> {
        let Some(items) = answer["rules"].as_array() else {
            return Ok(Answered::failed(vec!["`rules` has to be a list, with one item for each lesson".into()]));
        };
        let item_for = |name: &str| items.iter().find(|item| item["name"].as_str().map(slug).as_deref() == Some(name));
        let mut names: Vec<String> =
            self.lessons(context.history, context.project)?.into_iter().filter_map(|lesson| lesson.name).collect();
        // Twins are merged first, so that a draft is proved with the words of both.
        names.sort_by_key(|name| !item_for(name).is_some_and(|item| item["same_as"].is_string()));
        let (mut proposed, mut failures, mut again) = (Vec::new(), Vec::new(), Vec::new());
        for name in names {
            let Some(lesson) = context.history.lesson_named(&context.project.id, &name)? else { continue };
            match settle(context, &lesson, item_for(&name))? {
                Outcome::Proposed(number) => proposed.push(number),
                Outcome::Settled => {}
                Outcome::Failed(failure) => {
                    failures.push(format!("{name}: {failure}"));
                    again.push(name);
                    continue;
                }
            }
            context.history.set_drafting(lesson.id, Turn::Done)?;
        }
        self.again = Some(again);
        let result = format!("Made {}, for the user to review.", count(proposed.len(), "proposal"));
        let proposal = if let [only] = proposed[..] { Some(only) } else { None };
        let (done, failures) = (failures.is_empty(), room::brief(&failures));
        Ok(Answered { done, failures, result, proposal, ..Answered::default() })
    }
}

/// With all that tells whether it covers a lesson: what it does, and where it holds.
fn rule_line(rule: &Rule) -> String {
    let mut kind = if rule.is_advice() { "advice" } else { "check" }.to_owned();
    if !rule.spec.paths.is_empty() {
        kind += &format!(", only in {}", one_line(&rule.spec.paths.join(" "), MAX_PATHS_CHARS));
    }
    if !rule.spec.branches.is_empty() {
        kind += &format!(", only on {}", one_line(&rule.spec.branches.join(" "), MAX_PATHS_CHARS));
    }
    format!("{} ({kind}): {}", rule.id, one_line(&rule.text, MAX_RULE_CHARS))
}

/// The latest times that the lesson was said, each in another conversation, and with its quote as the `words`.
fn occasions(context: &Context, lesson: &Correction) -> Result<Vec<Said>> {
    let mut quotes = context.history.quotes(lesson.id)?;
    quotes.dedup_by(|a, b| a.conversation == b.conversation);
    let with_actions = |quote: Quote| {
        let mut said = Said::filed_under(context.history, context.project, &quote.key)?;
        said.words = quote.text;
        Ok(said)
    };
    coach::varied_first(quotes).into_iter().take(MAX_OCCASIONS).map(with_actions).collect()
}

fn describe(context: &Context, lesson: &Correction) -> Result<Value> {
    let brief = |actions: &[Example]| {
        let summary = |action: &Example| match action {
            Example { command: Some(command), .. } => Some(one_line(command, MAX_ACTION_BYTES)),
            Example { path: Some(path), .. } => Some(format!("edit {path}")),
            _ => None,
        };
        let mut summaries: Vec<String> = actions.iter().filter_map(summary).collect();
        summaries.dedup();
        summaries.iter().take(2).map(|summary| clip(summary, MAX_ACTION_BYTES)).collect::<Vec<_>>().join(" ;; ")
    };
    let text = clip(lesson.lesson.as_deref().unwrap_or_default(), MAX_QUOTE_BYTES);
    let (occasions, room) = (occasions(context, lesson)?, MAX_LESSON_INPUT_BYTES - text.len());
    // Every quote gets its share of the room, and the actions get what is left.
    let share = (room / MAX_OCCASIONS).min(MAX_QUOTE_BYTES);
    let mut said: Vec<String> = occasions.iter().map(|occasion| clip(&occasion.words, share).to_owned()).collect();
    let mut left = room - said.iter().map(String::len).sum::<usize>();
    for (line, occasion) in said.iter_mut().zip(&occasions) {
        for (label, actions) in [("before", brief(&occasion.before)), ("after", brief(&occasion.accepted))] {
            let more = format!(" [{label}: {actions}]");
            if !actions.is_empty() && more.len() <= left {
                left -= more.len();
                *line += &more;
            }
        }
    }
    Ok(json!({ "name": lesson.name, "lesson": text, "conversations": lesson.conversations, "said": said }))
}

fn settle(context: &Context, lesson: &Correction, item: Option<&Value>) -> Result<Outcome> {
    let &Context { history, project, book, .. } = context;
    let failed = |error: anyhow::Error| Ok(Outcome::Failed(format!("{error:#}")));
    let Some(item) = item else { return failed(anyhow!("the answer has no item with this `name`")) };
    if let Some(id) = item["covered_by"].as_str() {
        let Some(listed) = book.get(id).filter(|listed| listed.in_force()) else {
            return failed(anyhow!("`rules` has no `{}`", one_line(id, 60)));
        };
        return tie(history, lesson, &listed.source.rule.id);
    }
    if let Some(name) = item["same_as"].as_str() {
        let twin = history.lesson_named(&project.id, &slug(name))?;
        let Some(twin) = twin.filter(|twin| twin.id != lesson.id && twin.is_lesson()) else {
            return failed(anyhow!("there is no other lesson `{}`", one_line(name, 60)));
        };
        history.atomically(|| history.merge_lessons(lesson, twin.id))?;
        return update_evidence(history, &history.correction(twin.id)?).map(|()| Outcome::Settled);
    }
    match flag_or_true(item, "lasting") {
        Ok(true) => {}
        Ok(false) => {
            return history
                .save_correction(&Correction { state: State::False, ..lesson.clone() })
                .map(|_| Outcome::Settled);
        }
        Err(error) => return failed(error),
    }
    let Proved { rule, notes } = match proving::prove(context, lesson, item, &occasions(context, lesson)?)? {
        Ok(proved) => proved,
        Err(failure) => return Ok(Outcome::Failed(failure)),
    };
    if let Some(source) = book.in_force().find(|source| is_twin(&rule, &source.rule)) {
        return tie(history, lesson, &source.rule.id);
    }
    history.atomically(|| {
        let why = format!("{}\n{}", coach::evidence(history, lesson)?, notes.join(" ")).trim_end().to_owned();
        history.save_correction(&Correction { lesson: Some(rule.text.clone()), ..lesson.clone() })?;
        history.withdraw_all_proposals(lesson.id)?;
        history.set_drafting(lesson.id, Turn::Done)?;
        let idea = Idea { rule, why, scope: Scope::Private, correction: Some(lesson.id) };
        let number = proposals::propose_one(history, project, ProposalOrigin::History, &idea)?;
        Ok(number.map_or(Outcome::Settled, Outcome::Proposed))
    })
}

fn tie(history: &History, lesson: &Correction, rule: &str) -> Result<Outcome> {
    history.withdraw_all_proposals(lesson.id)?;
    history.tie_to_rule(lesson.id, rule).map(|()| Outcome::Settled)
}

/// A proposal's first line has the count and the quotes, which change as more of the history is read.
pub(super) fn update_evidence(history: &History, lesson: &Correction) -> Result<()> {
    let Some(number) = history.proposal_for(lesson.id)?.filter(|_| lesson.is_repeat()) else { return Ok(()) };
    let why = history.proposal(number)?.why;
    let notes = why.find('\n').map_or("", |end| &why[end..]);
    history.set_evidence(number, &(coach::evidence(history, lesson)? + notes))
}
