//! `flow diff` and `flow show`, which print what a run has made.

use std::io::{self, IsTerminal, Write};

use anyhow::{Context, Result, ensure};
use console::style;
use serde_json::json;
use twiceshy_app::App;
use twiceshy_core::text::{count, one_line};
use twiceshy_core::{Error, ErrorKind};
use twiceshy_flow::change::FileChange;
use twiceshy_flow::run::Run;
use twiceshy_flow::stage::Stage;

use super::options::RunOptions;
use crate::cli::options::Report;
use crate::ui;

#[derive(clap::Args)]
pub(in crate::cli) struct Diff {
    /// Only each file, and how many lines it gains and loses
    #[arg(long)]
    stat: bool,
    /// The exact bytes, with binary files, for `git apply`
    #[arg(long, conflicts_with_all = ["stat", "json"])]
    binary: bool,
    #[command(flatten)]
    run: RunOptions,
}

#[derive(clap::Args)]
pub(in crate::cli) struct Show {
    /// The run, or the beginning of its id; the latest when left out
    id: Option<String>,
    /// A stage, or the name of its artefact; the last that has one when left out
    stage: Option<String>,
    #[command(flatten)]
    report: Report,
}

pub(super) fn diff(app: &App, args: &Diff) -> Result<()> {
    let run = app.open_run(args.run.id.as_deref())?;
    if args.binary {
        let refusal = Error::invalid("--binary does not write to a terminal").hint("Send it to a file or a pipe.");
        ensure!(!io::stdout().is_terminal(), refusal);
        return match io::stdout().write_all(&run.whole_patch()?) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(()),
        };
    }
    let (files, diff) = (run.changed_files()?, if args.stat { None } else { Some(run.diff()?) });
    args.run.report.show(json!({ "id": run.id, "files": files, "diff": diff }), || match &diff {
        _ if files.is_empty() => ui::note("The run has changed no file."),
        Some(diff) => print_diff(diff),
        None => say!("{}", by_file(&files)),
    })
}

pub(super) fn print_diff(diff: &str) {
    let (mut is_in_hunk, mut is_exact) = (false, true);
    for line in diff.split_terminator('\n') {
        is_in_hunk = line.starts_with("@@") || is_in_hunk && !line.starts_with("diff ");
        let (line, end) = line.strip_suffix('\r').map_or((line, ""), |line| (line, "\r"));
        // A carriage return inside a line would hide the text before it.
        let shown = ui::plain(line.replace('\r', "\u{fffd}"));
        is_exact &= !shown.contains('\u{fffd}');
        let styled = match line.bytes().next() {
            _ if !is_in_hunk => style(shown).bold(),
            Some(b'@') => style(shown).cyan(),
            Some(b'+') => style(shown).green(),
            Some(b'-') => style(shown).red(),
            _ => style(shown),
        };
        say!("{styled}{end}");
    }
    if !is_exact {
        ui::warn("\u{fffd} stands for what a terminal cannot show safely. `flow diff --binary` has the exact bytes.");
    }
}

/// A line for each file, and one for their sum.
pub(super) fn by_file(files: &[FileChange]) -> String {
    let line = |file: &FileChange| {
        let size =
            file.added.zip(file.removed).map_or("binary".into(), |(added, removed)| format!("+{added} -{removed}"));
        let from = file.renamed_from.as_ref().map(|old| format!("{old} => ")).unwrap_or_default();
        format!("  {size:<12} {}\n", one_line(&(from + &file.path), 300))
    };
    let sum = |lines: fn(&FileChange) -> Option<usize>| files.iter().filter_map(lines).sum::<usize>();
    let (added, removed) = (sum(|file| file.added), sum(|file| file.removed));
    format!("{}  {}, +{added} -{removed}", files.iter().map(line).collect::<String>(), count(files.len(), "file"))
}

pub(super) fn show(app: &App, args: &Show) -> Result<()> {
    let (run, named) = match (args.id.as_deref(), args.stage.as_deref()) {
        (Some(word), None) => run_or_stage(app, word)?,
        (id, name) => (app.open_run(id)?, name.map(stage_named).transpose()?),
    };
    let stage = match named {
        Some(stage) => stage,
        None => {
            let latest = Stage::all().rfind(|stage| *stage <= run.state.stage && run.artefact(*stage).is_ok());
            latest.context(Error::not_found(format!("the run {} has no artefact yet", run.id)))?
        }
    };
    let text = run.artefact(stage)?;
    let data = json!({ "id": run.id, "stage": stage, "artefact": stage.contract().artefact, "text": text });
    args.report.show(data, || say!("{}", ui::plain(text.trim_end())))
}

/// A single word is a stage's full name, or else the beginning of a run's id, or else a stage's short name.
fn run_or_stage(app: &App, word: &str) -> Result<(Run, Option<Stage>)> {
    if stage_in_full(word).is_err() {
        match app.open_run(Some(word)) {
            Err(error) if error.kind == ErrorKind::NotFound => {}
            opened => return Ok((opened?, None)),
        }
    }
    let stages = Stage::all().map(|stage| stage.to_string()).collect::<Vec<_>>().join(", ");
    let unknown = Error::not_found(format!("this project has no run `{word}`, and that names no single stage"))
        .hint(format!("`twiceshy flow list` shows the runs. The stages are: {stages}."));
    let stage = stage_named(word).map_err(|_| unknown)?;
    Ok((app.open_run(None)?, Some(stage)))
}

fn stage_in_full(name: &str) -> Result<Stage, Error> {
    let is_its_artefact =
        |stage: &Stage| stage.contract().artefact.trim_end_matches(".md") == name.trim_end_matches(".md");
    Stage::all().find(is_its_artefact).map_or_else(|| name.parse().map_err(Error::invalid), Ok)
}

/// A short name is a part of one stage's name only, such as `design`.
fn stage_named(name: &str) -> Result<Stage, Error> {
    let fitting: Vec<Stage> =
        Stage::all().filter(|stage| stage.to_string().to_lowercase().contains(&name.to_lowercase())).collect();
    if let [only] = fitting[..] { Ok(only) } else { stage_in_full(name) }
}
