//! `twiceshy job`.

use std::io::{ErrorKind, IsTerminal, Read};

use anyhow::{Context, Result, bail};
use twiceshy_app::App;
use twiceshy_app::jobs::{OpenJob, Part, part};
use twiceshy_app::learn::Cost;
use twiceshy_core::Error;
use twiceshy_core::text::count;
use twiceshy_learn::jobs::{MAX_ANSWER_BYTES, MAX_TRIES, Question};
use twiceshy_store::InHome;

use super::options::Report;
use super::render;
use crate::{json, ui};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Print this project's next open job: instructions, input and the answer's schema
    Next {
        /// This job, and not the next
        id: Option<String>,
        /// Print this part. Unless it goes to a terminal or is JSON, a long job comes in parts
        #[arg(long, value_name = "NUMBER", conflicts_with = "json")]
        part: Option<usize>,
        /// Leave out the instructions and the schema if an earlier job had the same, under this `brief` code
        #[arg(long, value_name = "CODE", conflicts_with = "json")]
        known: Option<String>,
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
    /// List this project's open jobs, with their cost in tokens
    List(Report),
    /// Put a review to the extractor. The hook starts this
    #[command(hide = true)]
    Review { id: String },
}

const NO_JOB: &str = "No job is open in this project.";
/// Nothing says which agent's shell this is. For some models, Codex cuts a command's output at 10,000 bytes.
const MAX_PIPED_BYTES: usize = 9_500;

pub(super) fn run(app: &App, command: Command) -> Result<()> {
    // An agent's sandbox makes the home read-only, and the database's own error would not say what to do about that.
    let lock = twiceshy_store::files::open_for_append(&app.home().path(InHome::LearnerLock));
    if let Err(error) = lock
        && matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem)
    {
        let error = Error::refused(format!("cannot write to {} ({error})", app.home().folder.display()));
        bail!(error.hint("In a sandbox, use twiceshy's MCP tools, or ask to run this command outside it."));
    }
    match command {
        Command::Next { id, part, known, report } => match app.next_job(id.as_deref())? {
            Some(question) if !report.json => show(&question, part, known.as_deref()),
            question => report.show(&question, || say!("{NO_JOB}")),
        },
        Command::Answer { id, report } => {
            let answered = app.answer_job(&id, &read_answer().context("cannot read the answer")?)?;
            report.show(&answered, || {
                answered.failures.iter().for_each(|failure| say!("Not done: {}", ui::plain(failure)));
                say!("{}", ui::plain(&answered.result));
            })
        }
        Command::Review { id } => Ok(app.review_in_background(&id)?),
        Command::List(report) => {
            let open = app.open_jobs()?;
            let cost = app.cost_of(&open)?;
            report.show(json::list(&open, json::job), || list(&open, &cost))
        }
    }
}

fn show(question: &Question, wanted: Option<usize>, known: Option<&str>) -> Result<()> {
    let is_whole = wanted.is_none() && std::io::stdout().is_terminal();
    let Part { number, last, text } =
        part(question, if is_whole { usize::MAX } else { MAX_PIPED_BYTES }, wanted, known)?;
    let id = &question.id;
    say!("{}\n", ui::plain(text));
    if number < last {
        say!("It goes on: run `twiceshy job next {id} --part {}`, and so on up to part {last}.", number + 1);
    } else {
        say!("That is the end of the job. Answer on stdin: twiceshy job answer {id}");
    }
    Ok(())
}

fn read_answer() -> Result<String> {
    let mut bytes = Vec::new();
    // Reading goes a little past the limit, so that the refusal can name it.
    std::io::stdin().take(4 * MAX_ANSWER_BYTES as u64).read_to_end(&mut bytes)?;
    Ok(twiceshy_core::text::decode(&bytes)?)
}

fn list(open: &[OpenJob], cost: &Cost) {
    if open.is_empty() {
        return ui::note(NO_JOB);
    }
    ui::table(open.iter().map(|OpenJob { job, summary, tokens }| {
        let tries = if job.tries > 0 { format!("({} of {MAX_TRIES} tries used)", job.tries) } else { String::new() };
        [job.id.clone(), render::day(job.opened), render::tokens(*tokens), summary.clone(), ui::dim(tries).to_string()]
    }));
    let to_come =
        if cost.jobs > open.len() { format!(" and {} to come", cost.jobs - open.len()) } else { String::new() };
    let (jobs, cost) = (count(open.len(), "job") + &to_come, render::tokens(cost.tokens));
    ui::note(&format!("{jobs}, {cost} to read. To have them done, tell your agent: \"use the twiceshy skill\""));
}
