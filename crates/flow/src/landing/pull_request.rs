//! A pull request's text, and opening it through `gh`.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use twiceshy_core::Error;
use twiceshy_core::text::{clip, one_line};
use twiceshy_store::{files, redact};

use super::message::publishable;
use super::{Plan, PullRequest, remote};
use crate::evidence::CheckRun;
use crate::journal::Step;
use crate::prompt::fenced;
use crate::run::Run;
use crate::stage::Stage;

/// GitHub takes a body of 65,536 characters. The request, the evidence and three documents together stay below that.
const MAX_DOCUMENT_BYTES: usize = 15_000;
const MAX_SHORT_PART_BYTES: usize = 8_000;
const MAX_TITLE_CHARS: usize = 256;
const DOCUMENTS: [(Stage, &str); 3] = [
    (Stage::TechnicalDesign, "Design"),
    (Stage::Implementation, "Implementation"),
    (Stage::Verification, "Verification"),
];

pub(super) fn title(message: &str) -> String {
    one_line(message.lines().next().unwrap_or_default(), MAX_TITLE_CHARS)
}

/// The output of the checks is left out, since nobody has read it for what it might give away.
pub(super) fn body(run: &Run, check_runs: &[CheckRun]) -> Result<String> {
    let section = |title: &str, text: &str, limit: usize| {
        let text = publishable(run, text.trim());
        let kept = clip(&text, limit);
        // A fence that stays open would swallow the sections that follow.
        let is_in_fence = kept.lines().filter(|line| line.starts_with("```")).count() % 2 == 1;
        let close = if is_in_fence { "\n```" } else { "" };
        let note = if kept.len() < text.len() { "\n\n(It is cut short here.)" } else { "" };
        format!("## {title}\n\n{kept}{close}{note}\n")
    };
    let mut sections = vec![section("Request", &run.order.request, MAX_SHORT_PART_BYTES)];
    for (stage, title) in DOCUMENTS {
        if run.latest(Step::ResultSubmitted, stage).is_some_and(|entry| entry.output["is_placeholder"] == false) {
            sections.push(section(title, &run.artefact(stage)?, MAX_DOCUMENT_BYTES));
        }
    }
    let lines: Vec<String> =
        check_runs.iter().map(|check| format!("{}: {}", one_line(&check.command, 300), check.ending())).collect();
    let tree = check_runs.first().map_or("", |check| clip(&check.tree, 12));
    let evidence =
        format!("These checks ran on the tree `{tree}`, which breaks no rule.\n\n{}", fenced(&lines.join("\n")));
    sections.push(section("Evidence", &evidence, MAX_SHORT_PART_BYTES));
    Ok(sections.join("\n"))
}

/// Returns the address of the open pull request for the branch, and opens one only if there is none.
pub(super) fn open(run: &Run, plan: &Plan, pull_request: &PullRequest) -> Result<String> {
    if let Some(address) = find(plan, pull_request)? {
        return Ok(address);
    }
    let file = run.folder.join("pull-request.md");
    files::replace(&file, pull_request.body.as_bytes())?;
    let (title, file) = (&pull_request.title, file.to_string_lossy());
    let printed = gh(plan, pull_request, "create", &["--title", title, "--body-file", &file])?;
    Ok(one_line(printed.lines().next_back().unwrap_or_default(), 500))
}

/// This also shows that gh is installed and logged in, before anything is pushed.
pub(super) fn find(plan: &Plan, pull_request: &PullRequest) -> Result<Option<String>> {
    let listing = gh(plan, pull_request, "list", &["--state", "open", "--json", "url,isCrossRepository"])?;
    let open: Vec<Value> = serde_json::from_str(&listing).unwrap_or_default();
    // A fork may have a branch of the same name.
    let own = open.iter().find(|found| found["isCrossRepository"] != true);
    Ok(own.and_then(|found| found["url"].as_str()).map(str::to_owned))
}

fn gh(plan: &Plan, pull_request: &PullRequest, verb: &str, arguments: &[&str]) -> Result<String> {
    let mut gh = Command::new("gh");
    gh.args(["pr", verb, "--head", &pull_request.head, "--base", &plan.branch]).args(arguments);
    if let Some(address) = remote::address_if_ambiguous(&plan.checkout, &pull_request.remote)? {
        gh.args(["--repo", &address]);
    }
    gh.current_dir(&plan.checkout).stdin(Stdio::null()).env_remove("GH_FORCE_TTY").env_remove("CLICOLOR_FORCE");
    let output = gh.output().context(Error::system("cannot run gh").hint("Install it from https://cli.github.com."))?;
    let cause = format!("`gh pr {verb}` failed: {}", one_line(&redact(&String::from_utf8_lossy(&output.stderr)), 600));
    ensure!(output.status.success(), Error::system(cause).hint("It is safe to repeat this command."));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
