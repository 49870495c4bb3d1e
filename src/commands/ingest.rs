use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command as Process, Stdio};

use anyhow::{Context as _, Result, ensure};
use twiceshy_core::text;
use twiceshy_learn::ingest;

use super::{Changing, propose};
use crate::context::Context;

const MAX_INPUT_BYTES: u64 = 64 << 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    source: Source,
    #[command(flatten)]
    mode: Changing,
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

pub(crate) fn run(context: &Context, args: &Args) -> Result<()> {
    let root = &context.project.root;
    let from = |file: &Path, parse: &dyn Fn(&str) -> Result<_>| {
        parse(&read(file)?).with_context(|| format!("cannot use {}", file.display()))
    };
    let (origin, ideas) = match &args.source {
        Source::Git => ("git", ingest::git(root)?),
        Source::Pr { number_or_file: number } if number.parse::<u64>().is_ok() => {
            let fetch = |part| gh(&["api", "--paginate", &format!("repos/{{owner}}/{{repo}}/pulls/{number}/{part}")]);
            ("pr", ingest::reviews(&(fetch("reviews")? + &fetch("comments")?), root)?)
        }
        Source::Pr { number_or_file: file } => ("pr", from(Path::new(file), &|json| ingest::reviews(json, root))?),
        Source::Audit { file } => ("audit", from(file, &|json| ingest::audit(json, root))?),
        Source::Insights { file } => ("insights", from(file, &|text| ingest::insights(text, root))?),
        Source::Ci { file: Some(file) } => ("ci", from(file, &ingest::ci)?),
        Source::Ci { file: None } => (
            "ci",
            ingest::ci(&gh(&[
                "run",
                "list",
                "--status",
                "failure",
                "--limit",
                "30",
                "--json",
                "conclusion,workflowName",
            ])?)?,
        ),
        Source::Errors { file } => ("errors", ingest::errors(&read(file)?)),
    };
    propose(context, origin, ideas, args.mode)
}

fn read(file: &Path) -> Result<String> {
    let input: Box<dyn Read> = if file == "-" {
        Box::new(std::io::stdin())
    } else {
        Box::new(std::fs::File::open(file).with_context(|| format!("cannot read {}", file.display()))?)
    };
    let mut bytes = Vec::new();
    input
        .take(MAX_INPUT_BYTES + 1)
        .read_to_end(&mut bytes)
        .with_context(|| format!("cannot read {}", file.display()))?;
    ensure!(bytes.len() as u64 <= MAX_INPUT_BYTES, "{} is larger than the limit of 64 MiB", file.display());
    Ok(text::decode(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into_owned()))
}

fn gh(arguments: &[&str]) -> Result<String> {
    let output = Process::new("gh")
        .args(arguments)
        .stdin(Stdio::null())
        .output()
        .context("cannot run `gh`. Install it, or give a file with its JSON")?;
    ensure!(output.status.success(), "`gh` failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
