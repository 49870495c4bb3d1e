use std::io::Read;

use anyhow::{Context as _, Result};
use serde_json::{Value, json};
use twiceshy_learn::jobs::{Answered, Job, Jobs, MAX_TRIES, Question};
use twiceshy_rules::draft::MAX_BYTES;
use twiceshy_store::outbox;

use super::Report;
use crate::context::Context;
use crate::ui;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Print this project's next open job: instructions, input and the answer's schema
    Next {
        /// This job, and not the next
        id: Option<String>,
        #[command(flatten)]
        report: Report,
    },
    /// Answer a job, with one JSON object on stdin. A job that is not done stays open, for three tries
    Answer {
        /// As `job next` shows it
        id: String,
        #[command(flatten)]
        report: Report,
    },
    /// List this project's open jobs
    List(Report),
}

pub(crate) fn run(context: &Context, command: Command) -> Result<()> {
    let history = context.history()?;
    let jobs = Jobs { history: &history, project: &context.project };
    match command {
        Command::Next { id, report } if report.json => ui::json(&jobs.next(id.as_deref())?),
        Command::Next { id, .. } => show(jobs.next(id.as_deref())?),
        Command::Answer { id, report } => answer_from_stdin(&jobs, &id, report),
        Command::List(report) if report.json => ui::json(&listing(&jobs)?),
        Command::List(_) => list(&jobs),
    }
}

fn show(question: Option<Question>) -> Result<()> {
    let Some(Question { id, kind, instructions, input, .. }) = question else {
        say!("No job is open in this project.");
        return Ok(());
    };
    say!("{} ({kind})\n\n{}", ui::bold(format_args!("Job {id}")), instructions.trim_end());
    say!("\n# Input\n\n{}", ui::plain(serde_json::to_string_pretty(&input)?));
    say!("\nAnswer on stdin: twiceshy job answer {id}. With --json, `job next` also prints the answer's schema.");
    Ok(())
}

/// The user hears of what changed at the next hook, whoever answered.
pub(crate) fn answer(jobs: &Jobs, id: &str, text: &str) -> Result<Answered> {
    let answered = jobs.answer(id, text)?;
    answered.announcements.iter().try_for_each(|line| outbox::post(jobs.project, line))?;
    Ok(answered)
}

fn answer_from_stdin(jobs: &Jobs, id: &str, report: Report) -> Result<()> {
    let mut bytes = Vec::new();
    // A little past the limit, so that the refusal can name it.
    std::io::stdin().take(4 * MAX_BYTES as u64).read_to_end(&mut bytes).context("cannot read the answer")?;
    let answered = answer(jobs, id, &twiceshy_core::text::decode(&bytes).context("cannot read the answer")?)?;
    if report.json {
        return ui::json(&answered);
    }
    answered.failures.iter().for_each(|failure| say!("Not done: {}", ui::plain(failure)));
    say!("{}", ui::plain(&answered.result));
    Ok(())
}

pub(crate) fn listing(jobs: &Jobs) -> Result<Vec<Value>> {
    let describe = |job: &Job| {
        let (kind, opened) = (job.subject.kind(), ui::timestamp(job.opened));
        Ok(json!({ "id": job.id, "kind": kind, "about": jobs.summary(job)?, "opened": opened, "tries": job.tries }))
    };
    jobs.list()?.iter().map(describe).collect()
}

fn list(jobs: &Jobs) -> Result<()> {
    let open = jobs.list()?;
    for job in &open {
        let tries = if job.tries > 0 { format!("  ({} of {MAX_TRIES} tries used)", job.tries) } else { String::new() };
        say!("{:<15}  {}  {}{}", job.id, ui::dim(&ui::date(job.opened)[..10]), jobs.summary(job)?, ui::dim(tries));
    }
    ui::note(if open.is_empty() {
        "No job is open in this project."
    } else {
        "To have them done, tell your agent: \"do the open twiceshy jobs\""
    });
    Ok(())
}
