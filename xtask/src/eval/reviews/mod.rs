//! Real turns before a reviewer: how many of those that it flags does a referee confirm?
//!
//! `stage reviews` plays a sample of turns through the hook, and keeps the jobs that it opens beside the answers.
//! `eval reviews` gives those jobs their recorded answers, and so puts each finding through today's proof. `referee`
//! prints the flagged turns that have no verdict yet, or records one.

mod playing;
mod turns;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::playing::{Player, project_folder};
use super::answering::{ANSWERS, Stage, answers, folder_name};
use super::data::read_rows;
use super::moments::{HISTORIES, Lesson};
use crate::sandbox::{Sandbox, items, output};
use crate::targets::Targets;
use crate::tools;

const PART: &str = "reviews";
const TURNS_OF_A_HISTORY: usize = 40;
/// With this environment variable set to a number, that many turns from outside the sample are staged, for tuning.
const TUNING: &str = "TWICESHY_EVAL_TUNING";
const SAMPLE_FILE: &str = "sample.json";
const FLAGGED_FILE: &str = "flagged.json";
const VERDICTS_FILE: &str = "verdicts.jsonl";

#[derive(Serialize, Deserialize)]
struct Sampled {
    job: Value,
    /// The ids of the rules that the user said again in the next prompt.
    repeated: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Flagged {
    id: String,
    findings: Vec<Value>,
    input: Value,
}

#[derive(Serialize, Deserialize)]
struct Verdict {
    id: String,
    rule: String,
    confirmed: bool,
    why: String,
}

fn folder() -> Result<PathBuf> {
    Ok(answers().with_context(|| format!("{ANSWERS} is not set"))?.join(PART))
}

pub(super) fn stage(data: &Path, stage: &Stage) -> Result<()> {
    let histories = PathBuf::from(std::env::var_os(HISTORIES).with_context(|| format!("{HISTORIES} is not set"))?);
    let lessons: Vec<Lesson> = read_rows(&data.join("repeated-lessons.jsonl"))?;
    let stage_one = |own: &[Lesson]| {
        let repository = &own[0].repo;
        let sample = sample(&histories.join(repository.rsplit('/').next().unwrap_or_default()), own)?;
        open_jobs(&stage.project(repository)?, &sample)?;
        let repeats = sample.iter().filter(|own| !own.repeated.is_empty()).count();
        println!("  {} turns, of which {repeats} were followed by a lesson said again", sample.len());
        anyhow::Ok(fs::write(folder()?.join(folder_name(repository)).join(SAMPLE_FILE), json!(sample).to_string())?)
    };
    std::thread::scope(|scope| {
        let all: Vec<_> = lessons.chunk_by(|a, b| a.repo == b.repo).map(|own| scope.spawn(|| stage_one(own))).collect();
        all.into_iter().try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Every turn after which a lesson was said again, up to half of the sample, and then others by the seed.
fn sample(history: &Path, lessons: &[Lesson]) -> Result<Vec<Sampled>> {
    let player = Player::new()?;
    let conversations = turns::read(history, &player.sandbox)?;
    let mut candidates = turns::candidates(&conversations, lessons);
    let is_reviewed =
        |number: &usize| items(&lessons[*number].rule["before"]).iter().any(|own| own == "edit" || own == "finish");
    candidates.retain(|own| own.in_force.iter().any(is_reviewed));
    let mut corrected = 0;
    candidates.sort_by_cached_key(|own| {
        let is_corrected = own.repeated.iter().any(is_reviewed);
        corrected += usize::from(is_corrected);
        !(is_corrected && corrected <= TURNS_OF_A_HISTORY / 2)
    });
    let tuning = std::env::var(TUNING).ok().map(|number| number.parse::<usize>()).transpose()?;
    let mut sample = Vec::new();
    for turn in &candidates {
        if sample.len() == TURNS_OF_A_HISTORY + tuning.unwrap_or(0) {
            break;
        }
        if let Some(job) = player.play(turn, &conversations[turn.conversation], lessons)? {
            let repeated = turn.repeated.iter().filter(|own| is_reviewed(own));
            sample.push(Sampled { job, repeated: repeated.map(|number| format!("lesson-{number}")).collect() });
        }
    }
    Ok(if tuning.is_some() { sample.split_off(TURNS_OF_A_HISTORY.min(sample.len())) } else { sample })
}

/// A review holds all that it goes by, so its job can be answered in a project that has nothing else.
fn open_jobs(sandbox: &Sandbox, sample: &[Sampled]) -> Result<()> {
    sandbox.hook("PreCompact", "first", json!({}))?;
    let folder = project_folder(&sandbox.home).context("the project has no folder")?.join("jobs/open");
    fs::create_dir_all(&folder)?;
    let now = std::time::UNIX_EPOCH.elapsed()?.as_millis() as u64;
    for Sampled { job, .. } in sample {
        let mut job = job.clone();
        job["opened"] = now.into();
        fs::write(folder.join(format!("{}.json", id_of(&job))), job.to_string())?;
    }
    Ok(())
}

fn id_of(job: &Value) -> &str {
    job["id"].as_str().unwrap_or_default()
}

pub(super) fn run(_: &Path, targets: &mut Targets) -> Result<()> {
    let Some(folder) = folder().ok().filter(|folder| folder.is_dir()) else {
        println!("{ANSWERS} has no recorded reviews, so they were left out.");
        return Ok(());
    };
    let mut records: Vec<PathBuf> = fs::read_dir(&folder)?.flatten().map(|own| own.path()).collect();
    records.retain(|record| record.join(SAMPLE_FILE).is_file());
    records.sort();
    let (mut flagged, mut turns, mut dropped, mut question_bytes) = (Vec::new(), 0, 0, 0);
    let (mut corrected, mut corrected_and_flagged, mut for_that_lesson) = (0, 0, 0);
    for record in records {
        let (sample, sandbox): (Vec<Sampled>, _) = (read_json(&record.join(SAMPLE_FILE))?, Sandbox::new()?);
        let (turns_before, flagged_before) = (turns, flagged.len());
        for own in &sample {
            let Some((question, outcome)) = answer(&sandbox, own, &record)? else { continue };
            let findings = items(&outcome["findings"]).to_vec();
            (turns, question_bytes) = (turns + 1, question_bytes + question.to_string().len());
            dropped += outcome["dropped"].as_u64().unwrap_or(0);
            corrected += usize::from(!own.repeated.is_empty());
            corrected_and_flagged += usize::from(!own.repeated.is_empty() && !findings.is_empty());
            for_that_lesson += usize::from(findings.iter().any(|one| own.repeated.iter().any(|id| one["rule"] == *id)));
            let (id, input) = (id_of(&own.job).to_owned(), question["input"].clone());
            flagged.extend((!findings.is_empty()).then_some(Flagged { id, findings, input }));
        }
        let (name, all) = (record.file_name().unwrap_or_default().display(), sample.len());
        println!(
            "         {name}: {} of {all} turns reviewed, {} flagged",
            turns - turns_before,
            flagged.len() - flagged_before
        );
    }
    fs::write(folder.join(FLAGGED_FILE), json!(flagged).to_string())?;
    let verdicts = verdicts(&folder)?;
    let of_turn = |turn: &Flagged| turn.findings.iter().map(|own| verdict_on(&verdicts, turn, own)).collect::<Vec<_>>();
    let judged: Vec<Vec<Option<bool>>> = flagged.iter().map(of_turn).collect();
    let count = |wanted| judged.iter().flatten().filter(|verdict| **verdict == wanted).count();
    let confirmed = judged.iter().filter(|own| own.contains(&Some(true))).count();
    targets.check(
        turns >= 100,
        format!(
            "{turns} turns were reviewed, at {} bytes a question (target 100 turns)",
            question_bytes / turns.max(1)
        ),
    );
    targets.check(
        confirmed > 0 && 5 * confirmed >= 4 * flagged.len(),
        format!(
            "{confirmed} of {} flagged turns have a finding that the referee confirmed (target 80%)",
            flagged.len()
        ),
    );
    println!(
        "         findings: {} confirmed, {} rejected, {} with no verdict yet, {dropped} dropped by the proof",
        count(Some(true)),
        count(Some(false)),
        count(None)
    );
    println!(
        "         of {corrected} turns after which the user said such a lesson again, {corrected_and_flagged} were \
         flagged, {for_that_lesson} for that lesson"
    );
    Ok(())
}

/// The question, and what the product made of its recorded answers. `None` if none of them was of use.
fn answer(sandbox: &Sandbox, turn: &Sampled, record: &Path) -> Result<Option<(Value, Value)>> {
    let id = id_of(&turn.job);
    let Ok(tries) = fs::read_to_string(record.join(format!("{id}.jsonl"))) else { return Ok(None) };
    open_jobs(sandbox, std::slice::from_ref(turn))?;
    let question = sandbox.json(&["job", "next", id, "--json"])?;
    for answer in tries.lines() {
        output(sandbox.command(tools::binary()).args(["job", "answer", id, "--json"]), answer)?;
    }
    let outcome = project_folder(&sandbox.home).context("no project")?.join(format!("reviews/{id}.json"));
    Ok(read_json(&outcome).ok().map(|outcome| (question, outcome)))
}

fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    Ok(serde_json::from_slice(&fs::read(path).with_context(|| format!("cannot read {}", path.display()))?)?)
}

fn verdicts(folder: &Path) -> Result<Vec<Verdict>> {
    let file = folder.join(VERDICTS_FILE);
    if file.exists() { read_rows(&file) } else { Ok(Vec::new()) }
}

fn verdict_on(verdicts: &[Verdict], turn: &Flagged, finding: &Value) -> Option<bool> {
    verdicts.iter().rfind(|own| own.id == turn.id && finding["rule"] == own.rule).map(|own| own.confirmed)
}

/// With no arguments, prints the next flagged turn that lacks a verdict. The reviewer's reasons are not shown.
pub(crate) fn referee(arguments: &[&str]) -> Result<()> {
    let folder = folder()?;
    let flagged: Vec<Flagged> = read_json(&folder.join(FLAGGED_FILE)).context("run `eval reviews` first")?;
    match arguments {
        [] => {}
        [id, rule, verdict @ ("confirmed" | "rejected"), why] => {
            let is_it = |turn: &Flagged| turn.id == *id && turn.findings.iter().any(|own| own["rule"] == *rule);
            ensure!(flagged.iter().any(is_it), "{id} has no finding on {rule}");
            let verdict = json!({ "id": id, "rule": rule, "confirmed": *verdict == "confirmed", "why": why });
            let mut file = fs::OpenOptions::new().create(true).append(true).open(folder.join(VERDICTS_FILE))?;
            return Ok(file.write_all(format!("{verdict}\n").as_bytes())?);
        }
        _ => bail!(crate::USAGE),
    }
    let verdicts = verdicts(&folder)?;
    let lacks_one = |turn: &&Flagged| turn.findings.iter().any(|own| verdict_on(&verdicts, turn, own).is_none());
    let Some(turn) = flagged.iter().find(lacks_one) else {
        println!("Every finding has a verdict.");
        return Ok(());
    };
    println!(
        "{}\n\nTurn {}, with {} more to come.",
        include_str!("referee.md"),
        turn.id,
        flagged.iter().filter(lacks_one).count() - 1
    );
    for finding in &turn.findings {
        let advice = items(&turn.input["advice"]).iter().find(|own| own["id"] == finding["rule"]).context("no rule")?;
        let place = finding["place"]["name"].as_str().unwrap_or("the reply");
        println!("Finding on {}: {}\n  Quote from {place}: {}", advice["id"], advice["text"], finding["quote"]);
    }
    println!("\n{}", turn.input);
    Ok(())
}
