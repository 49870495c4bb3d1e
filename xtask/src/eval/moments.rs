//! Real histories through the hook: had a lesson's rule spoken shortly before its developer had to say it again?

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::data::read_rows;
use super::tally::{Count, is_held_out};
use crate::sandbox::Sandbox;
use crate::targets::Targets;
use crate::transcript::{Event, events};

/// The environment variable that names a folder with `NAME/repo` and `NAME/chats` for each history.
pub(super) const HISTORIES: &str = "TWICESHY_EVAL_HISTORIES";
/// With this environment variable set, the other budgets of the curve are played too.
const CURVE: &str = "TWICESHY_EVAL_CURVE";
/// Every other lesson of this history, which is the largest, is held out.
const HELD_OUT: &str = "code-insights";
const BYTES_PER_TOKEN: usize = 4;
const WINDOW: usize = 5;
/// The turns for each pause, and the tokens for each turn.
const OTHER_BUDGETS: [(u16, u16); 5] = [(0, 30), (0, 180), (6, 180), (3, 30), (1, 180)];

#[derive(Deserialize)]
pub(super) struct Lesson {
    pub repo: String,
    pub lesson: String,
    pub uuids: Vec<String>,
    pub kind: String,
    pub rule: Value,
    #[serde(skip)]
    pub row: usize,
}

#[derive(Default)]
struct Outcome {
    /// For each later occurrence: its lesson's row, and how many turns before it the rule last spoke.
    leads: Vec<(usize, Option<usize>)>,
    turns: usize,
    pauses: usize,
    tokens: usize,
}

#[derive(Default)]
struct Conversation {
    turns: usize,
    /// For each lesson, the last turn in which its rule spoke.
    spoke_in: HashMap<usize, usize>,
}

pub(super) fn run(data: &Path, targets: &mut Targets) -> Result<()> {
    let Some(folder) = std::env::var_os(HISTORIES) else {
        println!("{HISTORIES} names no folder of histories, so the moments of advice were left out.");
        return Ok(());
    };
    let mut lessons: Vec<Lesson> = read_rows(&data.join("repeated-lessons.jsonl"))?;
    lessons.iter_mut().enumerate().for_each(|(row, lesson)| lesson.row = row);
    let all = play_all(Path::new(&folder), &lessons, "")?;
    let heard = all.heard_within(WINDOW);
    targets.check(100 * heard.hits >= 45 * heard.rows, format!("{} (target 45%)", all.heard()));
    targets.check(
        3 * all.pauses <= all.turns && all.tokens <= 200 * all.turns,
        format!("{} (targets 0.33 and 200)", all.cost()),
    );
    let among = |is_wanted: &dyn Fn(usize) -> bool| {
        let leads = all.leads.iter().copied().filter(|(row, _)| is_wanted(*row)).collect();
        Outcome { leads, ..Outcome::default() }.heard_within(WINDOW)
    };
    let is_unseen = |row: usize| is_held_out(row) && lessons[row].repo.ends_with(HELD_OUT);
    println!("         held out: {}", among(&is_unseen));
    for lesson in lessons.iter().filter(|lesson| !is_unseen(lesson.row) && lesson.kind != "rider") {
        println!("         {:>8}  {}", among(&|row| row == lesson.row).to_string(), lesson.lesson);
    }
    let by_window: Vec<String> =
        [1, 2, 3, 5, 10].map(|turns| format!("{turns}: {}", all.heard_within(turns).hits)).into();
    println!("         by the number of turns before: {}", by_window.join(", "));
    for (turns, tokens) in OTHER_BUDGETS.into_iter().filter(|_| std::env::var_os(CURVE).is_some()) {
        let settings = format!("turns_per_pause = {turns}\ntokens_per_turn = {tokens}\n");
        let other = play_all(Path::new(&folder), &lessons, &settings)?;
        println!("         {turns} turns a pause, {tokens} tokens a turn: {}; {}", other.heard(), other.cost());
    }
    Ok(())
}

fn play_all(folder: &Path, lessons: &[Lesson], settings: &str) -> Result<Outcome> {
    let mut all = Outcome::default();
    for own in lessons.chunk_by(|a, b| a.repo == b.repo) {
        let name = own[0].repo.rsplit('/').next().unwrap_or_default();
        let outcome = play(&folder.join(name), own, settings).with_context(|| format!("in the history {name}"))?;
        if settings.is_empty() {
            println!("         {name}: {}; {}", outcome.heard(), outcome.cost());
        }
        all.leads.extend(outcome.leads);
        (all.turns, all.pauses, all.tokens) =
            (all.turns + outcome.turns, all.pauses + outcome.pauses, all.tokens + outcome.tokens);
    }
    Ok(all)
}

/// Conversations that overlapped are played as they overlapped, so that no rule is in force too early.
fn play(history: &Path, lessons: &[Lesson], settings: &str) -> Result<Outcome> {
    let sandbox = Sandbox::new()?;
    sandbox.write("../home/.twiceshy/config.toml", &format!("[learn]\nautomatic = false\n[advice]\n{settings}"))?;
    let mut transcripts: Vec<_> = fs::read_dir(history.join("chats"))?.flatten().map(|own| own.path()).collect();
    transcripts.sort();
    let mut timeline: Vec<(String, usize, Event)> = Vec::new();
    for (session, transcript) in transcripts.iter().enumerate() {
        // A client's clock may step back, and the order of its lines is the truth.
        let mut latest = String::new();
        for event in events(transcript, Some(&history.join("repo")), &sandbox.project)? {
            latest = latest.max(event.time.clone());
            timeline.push((latest.clone(), session, event));
        }
    }
    timeline.sort_by(|a, b| a.0.cmp(&b.0));

    let (mut outcome, mut conversations) = (Outcome::default(), HashMap::<usize, Conversation>::new());
    let mut said: Vec<Vec<&str>> = vec![Vec::new(); lessons.len()];
    let mut branch = String::new();
    for (_, session, event) in &timeline {
        let conversation = conversations.entry(*session).or_default();
        let is_prompt = event.name == "UserPromptSubmit";
        conversation.turns += usize::from(is_prompt);
        outcome.turns += usize::from(is_prompt);
        if !event.branch.is_empty() && event.branch != branch {
            branch.clone_from(&event.branch);
            sandbox.write(".git/HEAD", &format!("ref: refs/heads/{branch}\n"))?;
        }
        let mut first_said = Vec::new();
        for (number, lesson) in lessons.iter().enumerate() {
            // A fork copies messages.
            let is_new = |uuid: &&String| is_prompt && event.line == **uuid && !said[number].contains(&uuid.as_str());
            let Some(uuid) = lesson.uuids.iter().find(is_new) else { continue };
            if said[number].is_empty() {
                first_said.push(number);
            } else if lesson.kind != "rider" && conversation.turns > 1 {
                outcome
                    .leads
                    .push((lesson.row, conversation.spoke_in.get(&number).map(|turn| conversation.turns - turn)));
            }
            said[number].push(uuid);
        }
        for (text, is_held) in answers(&sandbox, &session.to_string(), event)? {
            let spoken = || lessons.iter().enumerate().filter(|(_, lesson)| text.contains(&lesson.lesson));
            conversation.spoke_in.extend(spoken().map(|(number, _)| (number, conversation.turns)));
            let is_advice = |(_, lesson): (usize, &Lesson)| lesson.rule["match"].is_null();
            if spoken().any(is_advice) {
                outcome.tokens += text.len().div_ceil(BYTES_PER_TOKEN);
                // Advice that goes along with a check's stop costs no pause of its own.
                outcome.pauses += usize::from(is_held && spoken().all(is_advice));
            }
        }
        for number in first_said {
            let Lesson { rule, lesson, .. } = &lessons[number];
            sandbox.write(format!(".twiceshy/rules/lesson-{number}.md"), &format!("---\n{rule}\n---\n{lesson}\n"))?;
        }
    }
    Ok(outcome)
}

/// What the model is told at the event, and whether it was held up for that. It then tries once more, unchanged.
fn answers(sandbox: &Sandbox, session: &str, event: &Event) -> Result<Vec<(String, bool)>> {
    let (mut fields, mut told) = (event.fields.clone(), Vec::new());
    for _ in 0..2 {
        let answer = sandbox.hook(event.name, session, fields.clone())?;
        let specific = &answer["hookSpecificOutput"];
        let reason = specific["permissionDecisionReason"].as_str().or(answer["reason"].as_str());
        // The opening list does not count.
        let context = specific["additionalContext"].as_str().filter(|_| event.name != "SessionStart");
        told.extend(context.into_iter().flat_map(|text| text.split("\n\n")).map(|part| (part.to_owned(), false)));
        let Some(reason) = reason else { break };
        told.push((reason.to_owned(), true));
        fields["stop_hook_active"] = json!(true);
    }
    Ok(told)
}

impl Outcome {
    fn heard_within(&self, turns: usize) -> Count {
        Count {
            hits: self.leads.iter().filter(|(_, lead)| lead.is_some_and(|lead| lead <= turns)).count(),
            rows: self.leads.len(),
        }
    }

    fn heard(&self) -> String {
        let heard = self.heard_within(WINDOW);
        format!(
            "{heard} repeats had their rule spoken within {WINDOW} turns, {}%",
            100 * heard.hits / heard.rows.max(1)
        )
    }

    fn cost(&self) -> String {
        let per_turn = |count: usize| count as f64 / self.turns as f64;
        format!(
            "{:.2} pauses and {:.0} tokens in each of {} turns",
            per_turn(self.pauses),
            per_turn(self.tokens),
            self.turns
        )
    }
}
