//! Lines of real instruction files, each adopted with its whole file in a checkout of its repository.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::answering::{self, ANSWERS, Stage, folder_name};
use super::data::read_rows;
use super::steps::{Outcome, Step, in_later_conversation};
use super::tally::Count;
use crate::sandbox::{Sandbox, items, output};
use crate::targets::Targets;

const PART: &str = "lines";
/// Names the folder that has each repository as the git directory `OWNER+NAME/repo`.
const REPOSITORIES: &str = "TWICESHY_EVAL_REPOSITORIES";
/// If it is set, only the repositories whose names are in this list are used.
const ONLY: &str = "TWICESHY_EVAL_ONLY";
/// The product was built on these. Of the other repositories, no line is ever printed.
const BUILD_HALF: [&str; 6] = ["zod", "coolify", "gin-vue-admin", "github-mcp-server", "sentry-java", "rtk"];

#[derive(Deserialize)]
struct Row {
    repo: String,
    commit: String,
    path: String,
    line: usize,
    stop: Option<Step>,
    pass: Option<Step>,
}

#[derive(Default)]
struct Score {
    held: Count,
    wrongly_stopped: usize,
}

/// A rule's file, with the text of the line that it came from.
struct Adopted {
    file: PathBuf,
    content: String,
    line: String,
}

/// The checkable rows of each repository.
fn repositories(data: &Path) -> Result<BTreeMap<String, Vec<Row>>> {
    let only = std::env::var(ONLY).ok();
    let mut repositories = BTreeMap::<String, Vec<Row>>::new();
    for row in read_rows::<Row>(&data.join("instruction-lines.jsonl"))? {
        if row.stop.is_some() && only.as_ref().is_none_or(|only| only.split(',').any(|own| own == name(&row.repo))) {
            repositories.entry(row.repo.clone()).or_default().push(row);
        }
    }
    Ok(repositories)
}

fn name(repository: &str) -> &str {
    repository.rsplit('/').next().unwrap_or_default()
}

pub(super) fn stage(data: &Path, stage: &Stage) -> Result<()> {
    repositories(data)?.iter().try_for_each(|(repository, rows)| adopt(&stage.project(repository)?, rows))
}

pub(super) fn run(data: &Path, targets: &mut Targets) -> Result<()> {
    if std::env::var_os(REPOSITORIES).is_none() {
        println!("{REPOSITORIES} is not set, so the lines of real repositories were left out.");
        return Ok(());
    }
    // The first of each pair is the build half.
    let (mut unaided, mut answered) = (<[Score; 2]>::default(), <[Score; 2]>::default());
    let (mut jobs, mut open, mut bytes) = (0, 0, 0);
    for (repository, rows) in repositories(data)? {
        let half = usize::from(!BUILD_HALF.contains(&name(&repository)));
        let sandbox = Sandbox::new()?;
        adopt(&sandbox, &rows)?;
        let closed_forms = adopted_rules(&sandbox)?;
        if answering::answers().is_some() {
            let replayed = answering::replay(PART, &repository, &sandbox)?;
            (jobs, open, bytes) = (jobs + replayed.answered, open + replayed.open, bytes + replayed.question_bytes);
            score(&sandbox, &rows, &adopted_rules(&sandbox)?, &mut answered[half], half == 0)?;
        }
        score(&sandbox, &rows, &closed_forms, &mut unaided[half], false)?;
    }
    let wrong = |[build, other]: &[Score; 2]| build.wrongly_stopped + other.wrongly_stopped;
    targets.check(wrong(&unaided) == 0, format!("with no model: {} (target: none wrongly)", summary(&unaided)));
    if answering::answers().is_none() {
        println!("{ANSWERS} is not set, so no job was answered.");
        return Ok(());
    }
    println!("         {jobs} jobs were answered, with {} KiB of questions, and {open} are still open", bytes >> 10);
    let [build, other] = &answered;
    let holds_enough = 10 * (build.held.hits + other.held.hits) >= 7 * (build.held.rows + other.held.rows);
    let figure = format!("with the answers: {} (target: 70%, and at most 3 wrongly)", summary(&answered));
    targets.check(holds_enough && wrong(&answered) <= 3, figure);
    Ok(())
}

fn summary([build, other]: &[Score; 2]) -> String {
    let all = Count { hits: build.held.hits + other.held.hits, rows: build.held.rows + other.held.rows };
    format!(
        "{all} lines held (build half: {}, held out: {}), and {} + {} wrongly stopped",
        build.held, other.held, build.wrongly_stopped, other.wrongly_stopped
    )
}

/// Checks the repository out, and adopts the files that the rows are from.
fn adopt(sandbox: &Sandbox, rows: &[Row]) -> Result<()> {
    let mirrors = std::env::var_os(REPOSITORIES).with_context(|| format!("{REPOSITORIES} is not set"))?;
    let mirror = std::path::absolute(mirrors)?.join(folder_name(&rows[0].repo)).join("repo");
    sandbox.write(".git/objects/info/alternates", &mirror.join("objects").to_string_lossy())?;
    if let Ok(shallow) = fs::read_to_string(mirror.join("shallow")) {
        sandbox.write(".git/shallow", &shallow)?;
    }
    sandbox.git(&["update-ref", "HEAD", &rows[0].commit])?;
    sandbox.git(&["read-tree", "HEAD"])?;
    // A mirror may lack its largest files. Git is told not to miss them.
    let _ = sandbox.git(&["checkout-index", "--all", "--index"]);
    let missing = sandbox.git(&["ls-files", "-z", "--deleted"])?;
    output(sandbox.command("git").args(["update-index", "--skip-worktree", "-z", "--stdin"]), &missing)?;

    let mut files: Vec<&str> = rows.iter().map(|row| row.path.as_str()).collect();
    files.sort_unstable();
    files.dedup();
    sandbox.twiceshy(&[&["adopt", "--yes"], &files[..]].concat()).map(drop)
}

fn adopted_rules(sandbox: &Sandbox) -> Result<Vec<Adopted>> {
    let listed = sandbox.json(&["rule", "list", "--json"])?;
    let read = |rule: &serde_json::Value| {
        let file = PathBuf::from(rule["file"].as_str().context("a rule has no file")?);
        let line = rule["source"]["line"].as_str().unwrap_or_default().to_owned();
        Ok(Adopted { content: fs::read_to_string(&file)?, file, line })
    };
    items(&listed).iter().filter(|rule| !items(&rule["match"]).is_empty()).map(read).collect()
}

fn score(sandbox: &Sandbox, rows: &[Row], rules: &[Adopted], score: &mut Score, shows_misses: bool) -> Result<()> {
    for row in rows {
        let file = sandbox.git(&["show", &format!("HEAD:./{}", real_name(sandbox, &row.path)?)])?;
        let line = file.lines().nth(row.line - 1).context("the file has no such line")?;
        let own: Vec<&Adopted> = rules.iter().filter(|rule| is_from(&rule.line, line)).collect();
        let is_stopped = |step: &Option<Step>| match step {
            Some(step) if !own.is_empty() => stops(sandbox, &own, step),
            _ => Ok(false),
        };
        let (stops, stops_wrongly) = (is_stopped(&row.stop)?, is_stopped(&row.pass)?);
        score.held.add(stops && !stops_wrongly);
        score.wrongly_stopped += usize::from(stops_wrongly);
        if shows_misses && (!stops || stops_wrongly) {
            let (fault, step) = if stops_wrongly { ("stops", &row.pass) } else { ("misses", &row.stop) };
            let step = step.as_ref().map(Step::shown).unwrap_or_default().replace('\n', " ⏎ ");
            println!(
                "         {}:{} ({} rules) {line:.80}\n           {fault} {step:.400}",
                row.repo,
                row.line,
                own.len()
            );
        }
    }
    Ok(())
}

/// The name of the file that a link leads to.
fn real_name(sandbox: &Sandbox, path: &str) -> Result<String> {
    let real = sandbox.project.join(path).canonicalize()?;
    Ok(real.strip_prefix(sandbox.project.canonicalize()?)?.to_string_lossy().into_owned())
}

/// A rule's source has no bullet or number, and has all the lines of a wrapped paragraph.
fn is_from(source: &str, line: &str) -> bool {
    let bare = |text: &str| text.trim_start_matches(|c: char| !c.is_alphabetic()).trim_end().to_owned();
    let (source, line) = (bare(source), bare(line));
    source == line || line.len() > 30 && source.contains(&line)
}

/// Plays the step in a home that has these rules and nothing else.
fn stops(sandbox: &Sandbox, rules: &[&Adopted], step: &Step) -> Result<bool> {
    // The learner of the last step may still be writing there, so the old home is moved and not deleted.
    let old = tempfile::tempdir_in(sandbox.path("tmp"))?.keep();
    fs::rename(sandbox.home.join(".twiceshy"), old)?;
    rules.iter().try_for_each(|rule| sandbox.write(&rule.file, &rule.content).map(drop))?;
    Ok(in_later_conversation(sandbox, step)?.0 != Outcome::Passed)
}
