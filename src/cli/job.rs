//! `twiceshy job`.

use std::io::Read;

use anyhow::{Context, Result};
use twiceshy_app::App;
use twiceshy_app::jobs::OpenJob;
use twiceshy_learn::jobs::{MAX_TRIES, Question};
use twiceshy_rules::draft::MAX_BYTES;

use super::options::Report;
use super::render;
use crate::{json, ui};

#[derive(clap::Subcommand)]
pub(super) enum Command {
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

const NO_JOB: &str = "No job is open in this project.";

pub(super) fn run(app: &App, command: Command) -> Result<()> {
    match command {
        Command::Next { id, report } => {
            let question = app.next_job(id.as_deref())?;
            report.show(&question, || question.as_ref().map_or_else(|| say!("{NO_JOB}"), show))
        }
        Command::Answer { id, report } => {
            let answered = app.answer_job(&id, &read_answer().context("cannot read the answer")?)?;
            report.show(&answered, || {
                answered.failures.iter().for_each(|failure| say!("Not done: {}", ui::plain(failure)));
                say!("{}", ui::plain(&answered.result));
            })
        }
        Command::List(report) => {
            let open = app.open_jobs()?;
            report.show(json::list(&open, json::job), || list(&open))
        }
    }
}

fn show(Question { id, kind, instructions, input, .. }: &Question) {
    say!("{} ({kind})\n\n{}", ui::bold(format_args!("Job {id}")), instructions.trim_end());
    say!("\n# Input\n\n{}", ui::plain(format_args!("{input:#}")));
    say!("\nAnswer on stdin: twiceshy job answer {id}. With --json, `job next` also prints the answer's schema.");
}

fn read_answer() -> Result<String> {
    let mut bytes = Vec::new();
    // Reading goes a little past the limit, so that the refusal can name it.
    std::io::stdin().take(4 * MAX_BYTES as u64).read_to_end(&mut bytes)?;
    Ok(twiceshy_core::text::decode(&bytes)?)
}

fn list(open: &[OpenJob]) {
    ui::table(open.iter().map(|OpenJob { job, summary }| {
        let tries = if job.tries > 0 { format!("({} of {MAX_TRIES} tries used)", job.tries) } else { String::new() };
        [job.id.clone(), render::day(job.opened), summary.clone(), ui::dim(tries).to_string()]
    }));
    ui::note(if open.is_empty() {
        NO_JOB
    } else {
        "To have them done, tell your agent: \"do the open twiceshy jobs\""
    });
}
