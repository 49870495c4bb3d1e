//! `twiceshy ingest`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use twiceshy_app::App;
use twiceshy_app::ingest::{self, Document};
use twiceshy_core::{Error, text};

use super::options::Changing;
use super::render;

const MAX_INPUT_BYTES: u64 = 64 << 20;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    source: Source,
    #[command(flatten)]
    changing: Changing,
}

#[derive(clap::Subcommand)]
enum Source {
    /// Reverts, and files with repeated fixes, in the last 500 commits
    Git,
    /// Review comments
    Pr {
        /// A pull request's number, for `gh`; or a file with GitHub's JSON
        number_or_file: String,
    },
    /// High and critical findings of `npm audit --json` or `cargo audit --json`
    Audit {
        /// The report; `-` is stdin
        file: PathBuf,
    },
    /// A JSON list of insights, or one on each line
    Insights {
        /// `-` is stdin
        file: PathBuf,
    },
    /// Failed CI runs, from `gh` or from a file with its JSON or a log
    Ci {
        /// `gh` is asked when left out
        file: Option<PathBuf>,
    },
    /// Errors that recur in a log
    Errors {
        /// The log; `-` is stdin
        file: PathBuf,
    },
}

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    let source = match &args.source {
        Source::Git => ingest::Source::Git,
        Source::Pr { number_or_file } => match number_or_file.parse() {
            Ok(number) => ingest::Source::PullRequest(number),
            Err(_) => ingest::Source::Reviews(read(Path::new(number_or_file))?),
        },
        Source::Audit { file } => ingest::Source::Audit(read(file)?),
        Source::Insights { file } => ingest::Source::Insights(read(file)?),
        Source::Ci { file: Some(file) } => ingest::Source::Ci(read_log(file)?),
        Source::Ci { file: None } => ingest::Source::FailedRuns,
        Source::Errors { file } => ingest::Source::Errors(read_log(file)?),
    };
    render::new_proposals(&app.ingest(&source, args.changing.mode())?, args.changing)
}

fn read(file: &Path) -> Result<Document> {
    let (name, bytes) = (file.display().to_string(), bytes_of(file)?);
    let text = text::decode(&bytes).with_context(|| format!("cannot use {name}"))?;
    Ok(Document { name, text })
}

/// A log may hold any bytes, so those that are no text do not make it unreadable.
fn read_log(file: &Path) -> Result<Document> {
    Ok(Document { name: file.display().to_string(), text: text::decode_as_saved(&bytes_of(file)?).text.into_owned() })
}

fn bytes_of(file: &Path) -> Result<Vec<u8>> {
    let name = file.display();
    let mut bytes = Vec::new();
    let mut read_from = |input: &mut dyn Read| input.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes);
    let length = if file == "-" {
        read_from(&mut io::stdin())
    } else {
        File::open(file).and_then(|mut own| read_from(&mut own))
    };
    if length.with_context(|| format!("cannot read {name}"))? as u64 > MAX_INPUT_BYTES {
        bail!(Error::invalid(format!("{name} is larger than the limit of 64 MiB")));
    }
    Ok(bytes)
}
