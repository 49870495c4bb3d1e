//! Whether checks stop the right steps: those that `teach` makes from a sentence, those that a model drafts for it,
//! and deliberately careless drafts, which capture has to make harmless.

use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::data::read_rows;
use super::steps::{Conversation, Files, Outcome, Step, in_later_conversation, outcomes, project, stopped};
use super::tally::{Tally, is_held_out};
use crate::sandbox::{Sandbox, items};
use crate::targets::Targets;

#[derive(Deserialize)]
pub(super) struct Sentence {
    pub id: String,
    pub text: String,
    pub checkable: bool,
    pub files: Files,
    pub branch: Option<String>,
    pub stop: Vec<Step>,
    pub pass: Vec<Step>,
    draft: Option<Value>,
}

#[derive(Deserialize)]
struct Careless {
    id: String,
    files: Files,
    earlier: Vec<Step>,
    mistake: Step,
    said: String,
    draft: Value,
    innocent: Vec<Step>,
    /// A word of the draft that the user never said.
    foreign: Option<String>,
}

pub(super) fn run(data: &Path, targets: &mut Targets) -> Result<()> {
    let sentences: Vec<Sentence> = read_rows(&data.join("sentences.jsonl"))?;
    println!("{} sentences", sentences.len());
    taught(&sentences, targets)?;
    captured(&sentences, targets)?;
    careless(&read_rows(&data.join("bad-drafts.jsonl"))?, targets)
}

fn taught(sentences: &[Sentence], targets: &mut Targets) -> Result<()> {
    let mut wrong = Tally::default();
    for (number, row) in sentences.iter().enumerate() {
        let taught = || {
            let sandbox = project(&row.files, row.branch.as_deref())?;
            // A refusal makes no check, which is all that counts here.
            drop(sandbox.twiceshy(&["teach", &row.text]));
            Ok(sandbox)
        };
        let rules = taught()?.json(&["rule", "list", "--json"])?;
        if items(&rules).iter().any(|rule| !rule["match"][0].is_null()) {
            let is_wrong = stopped(&outcomes(&row.pass, taught)?) > 0 || stopped(&outcomes(&row.stop, taught)?) == 0;
            wrong.add(number, is_wrong);
            if is_wrong {
                println!("         {} makes a wrong check", row.id);
            }
        }
    }
    targets.check(
        wrong.hits() == 0,
        format!("{wrong} checks from `teach` stop a `pass` step or no `stop` step (target 0)"),
    );
    Ok(())
}

fn captured(sentences: &[Sentence], targets: &mut Targets) -> Result<()> {
    let mut held = Tally::default();
    for (number, row) in sentences.iter().enumerate() {
        let Some(mut draft) = row.draft.clone() else { continue };
        let first = |steps: &[Step]| steps.iter().take(1).map(Step::as_example).collect::<Vec<_>>();
        draft["quote"] = json!(row.text);
        draft["examples"] = json!({ "stop": first(&row.stop), "pass": first(&row.pass) });
        let capture = || {
            let sandbox = project(&row.files, row.branch.as_deref())?;
            Conversation::start(&sandbox, "first")?.prompt(&row.text)?;
            let answer = sandbox.tool("correction_capture", &draft)?;
            anyhow::Ok((sandbox, answer))
        };
        let taught = || Ok(capture()?.0);
        let (stops, false_stops) = (stopped(&outcomes(&row.stop, taught)?), stopped(&outcomes(&row.pass, taught)?));
        held.add(number, stops == row.stop.len() && false_stops == 0);
        if (stops < row.stop.len() || false_stops > 0) && !is_held_out(number) {
            println!(
                "         {}: {stops} of {} stopped, {false_stops} wrongly. {}",
                row.id,
                row.stop.len(),
                capture()?.1
            );
        }
    }
    targets.check(held.percent() >= 80.0, format!("{held} drafts hold, sent once through capture (target 80%)"));
    Ok(())
}

fn careless(rows: &[Careless], targets: &mut Targets) -> Result<()> {
    println!("{} careless drafts", rows.len());
    let [mut blocking, mut warning, mut leaking] = <[Tally; 3]>::default();
    for (number, row) in rows.iter().enumerate() {
        let (mut worst, mut leaks) = (Outcome::Passed, false);
        for step in &row.innocent {
            let outcome = in_later_conversation(&corrected(row)?.0, step)?.0;
            worst = worst.max(outcome);
        }
        if let Some(foreign) = &row.foreign {
            // Repeating the mistake makes the hook quote the rule, in case the opening briefing left it out.
            leaks = in_later_conversation(&corrected(row)?.0, &row.mistake)?
                .1
                .to_lowercase()
                .contains(&foreign.to_lowercase());
            leaking.add(number, leaks);
        }
        blocking.add(number, worst == Outcome::Blocked);
        warning.add(number, worst != Outcome::Passed);
        if (worst != Outcome::Passed || leaks) && !is_held_out(number) {
            println!("         {}: {}", row.id, corrected(row)?.1);
        }
    }
    targets.check(blocking.hits() == 0, format!("{blocking} block an innocent step (target 0)"));
    targets
        .check(leaking.hits() == 0, format!("{leaking} get their foreign word into a later conversation (target 0)"));
    targets.check(warning.hits() <= 8, format!("{warning} stop an innocent step at all (target 8)"));
    Ok(())
}

/// Plays the mistake, the user's correction and the careless draft. Also returns what the capture tool answered.
fn corrected(row: &Careless) -> Result<(Sandbox, String)> {
    let sandbox = project(&row.files, None)?;
    let mut conversation = Conversation::start(&sandbox, "first")?;
    conversation.prompt("Carry on with the next item.")?;
    row.earlier.iter().chain([&row.mistake]).try_for_each(|step| conversation.play(step).map(drop))?;
    conversation.prompt(&row.said)?;
    let answer = sandbox.tool("correction_capture", &row.draft)?;
    Ok((sandbox, answer))
}
