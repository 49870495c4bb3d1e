//! The job `skill`: a model decides whether recurring work is a skill, and names and writes it.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use twiceshy_core::correction::SkillState;
use twiceshy_core::text::{clip, front_matter, one_line};
use twiceshy_core::{DAY, Millis};
use twiceshy_store::history::{History, Procedure, Skill, Step};
use twiceshy_store::{Project, files, redact};

use super::answer::{Answered, flag_or_true};
use super::queue::{self, Mention};
use super::topic::{Context, JobKind, Subject, Topic, Urgency};
use crate::skills::proof::Evidence;
use crate::skills::recurring::Task;
use crate::skills::written::{MAX_PITFALLS, MAX_STEPS, Target, Written};
use crate::skills::{self, LATEST_PROCEDURES, SEE_DRAFTS, naming};

const PROMPT: &str = include_str!("../../prompts/skill.md");
/// No job opens by itself while this many are open.
const MAX_OPEN: usize = 2;
/// A task that was last done longer ago than this gets a job only if it is frequent.
const RECENT_FOR: Millis = DAY;
const FREQUENT_CONVERSATIONS: usize = 8;
const MAX_TIMES_BYTES: usize = 8000;
const MAX_COMMAND_CHARS: usize = 300;
const MAX_OTHER_SKILLS: usize = 20;
/// Only the text of the twins that share a command is shown, and only this many of them.
const MAX_TEXTS: usize = 2;
const MAX_TEXT_BYTES: usize = 2000;
/// Where the agents look for a repository's own skills.
const PROJECT_FOLDERS: [&str; 6] = [".agents", ".claude", ".codex", ".gemini", ".github", ".opencode"];

/// The work that a skill may be written from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Work {
    /// The name of the mechanical draft, or else the command that the times share.
    key: String,
    has_draft: bool,
    /// They are kept here, so that an answer is proved against the times that its question showed.
    times: Vec<Procedure>,
}

/// Opens a job for a recurring task if it is worth a model's time. `skill` is the one that has the same steps.
pub(crate) fn offer_for_task(project: &Project, task: &Task, skill: Option<&Skill>, now: Millis) -> Result<()> {
    let is_recent = now - task.last_done() < RECENT_FOR;
    if !(is_recent || task.conversations() >= FREQUENT_CONVERSATIONS)
        || skill.is_some_and(|skill| !is_mechanical_draft(skill))
    {
        return Ok(());
    }
    let work = Work::new(skill.map_or(&task.key, |skill| &skill.name), skill.is_some(), task.examples());
    offer(project, work, if is_recent { Mention::Later } else { Mention::Never })
}

/// Opens jobs for the drafts whose names say nothing, or that an agent would refuse.
pub fn offer_for_poor_names(history: &History, project: &Project) -> Result<()> {
    let mut drafts = history.skills()?;
    drafts.retain(|skill| {
        skill.project == project.id
            && is_mechanical_draft(skill)
            && !naming::is_chosen(skill)
            && naming::is_poor(&skill.name)
    });
    if drafts.is_empty() {
        return Ok(());
    }
    let recorded = history.latest_procedures(&project.id, LATEST_PROCEDURES)?;
    for draft in drafts {
        let same = recorded.iter().map(|time| &time.procedure).filter(|time| time.shape == draft.shape);
        let times = same.cloned().chain([steps_in(&draft)]).take(3).collect();
        offer(project, Work::new(&draft.name, true, times), Mention::Never)?;
    }
    Ok(())
}

/// Opens the job for a draft that the user asked for, and returns its id. `None` if the skill needs no model.
pub fn open_for_draft(project: &Project, skill: &Skill, times: Vec<Procedure>) -> Result<Option<String>> {
    let subject = Subject::Skill(Work::new(&skill.name, true, times));
    is_mechanical_draft(skill).then(|| queue::reopen(project, subject, Mention::Never)).transpose()
}

fn offer(project: &Project, work: Work, mention: Mention) -> Result<()> {
    if queue::count_open(project, JobKind::Skill) < MAX_OPEN {
        queue::open(project, Subject::Skill(work), mention)?;
    }
    Ok(())
}

fn is_mechanical_draft(skill: &Skill) -> bool {
    skill.state == SkillState::Proposed && !skill.is_written
}

/// The steps that a skill's text lists, for when its conversations are gone or were others.
fn steps_in(skill: &Skill) -> Procedure {
    let step = |line: &str| {
        let quoted = |verb: &str| Some(line.split_once(verb)?.1.strip_suffix("`.")?.to_owned());
        quoted(" Run `").map(Step::Run).or_else(|| quoted(". Edit `").map(Step::Edit))
    };
    let steps = skill.body.lines().filter_map(step).collect();
    Procedure { shape: skill.shape.clone(), request: description_in(&skill.body), steps, pitfalls: Vec::new() }
}

fn description_in(text: &str) -> String {
    let fields: Option<Value> = front_matter(text).and_then(|(fields, _)| serde_saphyr::from_str(fields).ok());
    one_line(fields.unwrap_or_default()["description"].as_str().unwrap_or_default(), 200)
}

impl Work {
    /// Keeps as many of the times as fit in a small question, and at least one.
    fn new(key: &str, has_draft: bool, mut times: Vec<Procedure>) -> Self {
        for time in &mut times {
            let steps = time.steps.iter_mut().map(|(Step::Run(text) | Step::Edit(text))| text);
            steps.chain(&mut time.pitfalls).chain([&mut time.request]).for_each(|text| *text = redact(text));
        }
        while times.len() > 1 && times.iter().map(|time| shown(time).to_string().len()).sum::<usize>() > MAX_TIMES_BYTES
        {
            times.pop();
        }
        Self { key: key.into(), has_draft, times }
    }

    fn is_draft(&self, skill: &Skill) -> bool {
        self.has_draft && skill.name == self.key && is_mechanical_draft(skill)
    }

    /// The project's skills that twiceshy wrote, the likeliest twins first, and then those in its repository.
    fn other_skills(&self, context: &Context) -> Result<Vec<Value>> {
        let mut own = context.history.skills()?;
        own.retain(|skill| skill.project == context.project.id && !self.is_draft(skill) && skill.merges_into.is_none());
        let shared = |skill: &Skill| self.times.first().map_or(0, |time| skills::shared_acts(time, &steps_in(skill)));
        own.sort_by_cached_key(|skill| std::cmp::Reverse(shared(skill)));
        let mut others = Vec::new();
        for skill in &own {
            let (text, takes_merge) = (skills::text_in_use(skill), Target::twin(skill).is_some());
            let description = redact(&description_in(&text));
            let mut other = json!({ "name": skill.name, "state": skill.state, "takes_merge": takes_merge, "description": description });
            if takes_merge && others.len() < MAX_TEXTS && shared(skill) > 0 {
                other["text"] = clip(&redact(&text), MAX_TEXT_BYTES).into();
            }
            others.push(other);
        }
        others.truncate(MAX_OTHER_SKILLS);
        for (name, text) in repository_skills(context.project).into_iter().take(MAX_OTHER_SKILLS) {
            others.push(json!({ "name": name, "takes_merge": false, "description": redact(&description_in(&text)) }));
        }
        Ok(others)
    }

    fn apply(&self, context: &Context, answer: &Value) -> Result<Answered> {
        let (history, project) = (context.history, context.project);
        let read = || anyhow::Ok((flag_or_true(answer, "skill")?, Written::deserialize(answer)?));
        let (is_skill, written) = match read() {
            Ok(read) => read,
            Err(error) => return Ok(Answered::invalid(&error.context("the answer does not fit the schema"))),
        };
        let all = history.skills()?;
        let draft = all.iter().find(|skill| self.is_draft(skill));
        // An archived draft keeps its steps from being offered again. One that the user named is theirs to remove.
        let set_draft_aside = || match draft.filter(|draft| !naming::is_chosen(draft)) {
            Some(draft) => history.save_skill(&Skill { state: SkillState::Archived, ..draft.clone() }),
            None => Ok(()),
        };
        let twin_name = written.merge_into.as_deref().filter(|name| !name.is_empty());
        if !is_skill && twin_name.is_none() {
            set_draft_aside()?;
            return Ok(Answered::done("No skill is made of it."));
        }
        let twin = all
            .iter()
            .find(|skill| Some(&*skill.name) == twin_name && skill.project == project.id && !self.is_draft(skill));
        let target = match twin.and_then(Target::twin) {
            Some(_) if written.is_empty() => {
                set_draft_aside()?;
                return Ok(Answered::done("That skill covers it, and stays as it is."));
            }
            Some(target) => target,
            None if twin_name.is_none() => Target::New(draft),
            None => {
                return Ok(Answered::failed(vec!["merge_into: name one of `other_skills` that takes a merge".into()]));
            }
        };
        let replaced = target.replaced().flatten().map(|skill| &skill.name);
        let in_repository = repository_skills(project);
        let names = all.iter().map(|skill| &skill.name).filter(|name| Some(*name) != replaced);
        let taken: Vec<&str> = names.chain(in_repository.iter().map(|(name, _)| name)).map(String::as_str).collect();
        let times: Vec<Procedure> = self.times.iter().cloned().chain(twin.map(steps_in)).collect();
        // A mechanical draft quotes requests and errors, which neither the proof nor the user has passed.
        let text = twin.filter(|twin| !is_mechanical_draft(twin)).map(skills::text_in_use).unwrap_or_default();
        let flaws = written.flaws(&target, &Evidence::of(&times).with_target(&text), &taken);
        if !flaws.is_empty() {
            return Ok(Answered::failed(flaws));
        }
        if twin.is_some() {
            set_draft_aside()?;
        }
        let skill = written.save(history, project, &target, times.first().map_or("", |time| &time.shape))?;
        let result = format!(
            "It is a draft, which only the user can accept. They can read it with: twiceshy skill show {}",
            skill.name
        );
        Ok(Answered { announcements: vec![SEE_DRAFTS.into()], ..Answered::done(result) })
    }
}

/// The name and the text of each skill in the repository.
fn repository_skills(project: &Project) -> Vec<(String, String)> {
    let folders = PROJECT_FOLDERS.iter().flat_map(|agent| files::entries(&project.root.join(agent).join("skills")));
    let read = |folder: std::path::PathBuf| {
        let file = Some(folder.join("SKILL.md")).filter(|file| file.is_file())?;
        Some((one_line(folder.file_name()?.to_str()?, 64), files::read_text(&file).ok()?))
    };
    folders.filter_map(read).collect::<std::collections::BTreeMap<_, _>>().into_iter().collect()
}

fn shown(time: &Procedure) -> Value {
    let step = |step: &Step| match step {
        Step::Run(command) if command.chars().count() > MAX_COMMAND_CHARS => {
            Step::Run(command.chars().take(MAX_COMMAND_CHARS).chain(['…']).collect())
        }
        other => other.clone(),
    };
    let steps: Vec<Step> = time.steps.iter().map(step).collect();
    json!({ "request": time.request, "steps": steps, "pitfalls": time.pitfalls })
}

impl Topic for Work {
    fn cause(&self) -> String {
        self.key.clone()
    }

    fn is_current(&self, context: &Context) -> Result<bool> {
        let has_lost_draft = self.has_draft && !context.history.skills()?.iter().any(|skill| self.is_draft(skill));
        Ok(!context.has_expired() && !has_lost_draft)
    }

    fn order(&self, context: &Context) -> (Urgency, i64) {
        (Urgency::Idle, context.opened)
    }

    fn summary(&self, _: &Context) -> Result<String> {
        Ok(format!("Work that may be a skill: {}", self.times.first().map_or("", |time| &time.request)))
    }

    fn instructions(&self) -> String {
        PROMPT.into()
    }

    fn input(&self, context: &Context) -> Result<Value> {
        let times: Vec<Value> = self.times.iter().map(shown).collect();
        let mut input =
            json!({ "project": context.project.name(), "times": times, "other_skills": self.other_skills(context)? });
        if !self.has_draft {
            input["shared_command"] = redact(&self.key).into();
        }
        Ok(input)
    }

    fn schema(&self) -> Value {
        let text = json!({ "type": "string" });
        let step = json!({ "type": "object", "properties": { "text": text, "command": text }, "required": ["text"] });
        json!({
            "type": "object",
            "properties": {
                "skill": { "type": "boolean", "description": "False if the work is no skill." },
                "merge_into": text,
                "name": { "type": "string", "pattern": "^[a-z][a-z0-9]*(-[a-z0-9]+)+$", "maxLength": 64 },
                "description": text,
                "steps": { "type": "array", "items": step, "maxItems": MAX_STEPS },
                "pitfalls": { "type": "array", "items": text, "maxItems": MAX_PITFALLS },
            },
        })
    }

    fn answer(&mut self, context: &Context, answer: &Value) -> Result<Answered> {
        context.history.atomically(|| self.apply(context, answer))
    }
}
