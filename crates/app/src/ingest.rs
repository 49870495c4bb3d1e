//! Proposing rules from git history, reviews, audits, CI and logs.

use std::process::{Command, Stdio};

use anyhow::Context;
use twiceshy_core::{Error, Mode};
use twiceshy_learn::ingest;
use twiceshy_learn::proposals::{Idea, ProposalOrigin};

use crate::{App, Result};

/// The text of a file, with its name for error messages.
pub struct Document {
    pub name: String,
    pub text: String,
}

pub enum Source {
    Git,
    /// A pull request, by its number.
    PullRequest(u64),
    Reviews(Document),
    Audit(Document),
    Insights(Document),
    /// The failed runs that `gh` lists.
    FailedRuns,
    Ci(Document),
    Errors(Document),
}

impl App {
    /// Returns the proposals that are new.
    pub fn ingest(&self, source: &Source, mode: Mode) -> Result<Vec<Idea>> {
        let root = &self.project.root;
        let (origin, ideas) = match source {
            Source::Git => (ProposalOrigin::Git, ingest::git(root)?),
            Source::PullRequest(number) => {
                let fetch =
                    |part| gh(&["api", "--paginate", &format!("repos/{{owner}}/{{repo}}/pulls/{number}/{part}")]);
                (ProposalOrigin::PullRequest, ingest::reviews(&(fetch("reviews")? + &fetch("comments")?), root)?)
            }
            Source::Reviews(document) => {
                (ProposalOrigin::PullRequest, document.read(|json| ingest::reviews(json, root))?)
            }
            Source::Audit(document) => (ProposalOrigin::Audit, document.read(|json| ingest::audit(json, root))?),
            Source::Insights(document) => {
                (ProposalOrigin::Insights, document.read(|text| ingest::insights(text, root))?)
            }
            Source::FailedRuns => {
                let list = ["run", "list", "--status", "failure", "--limit", "30", "--json", "conclusion,workflowName"];
                (ProposalOrigin::Ci, ingest::ci(&gh(&list)?)?)
            }
            Source::Ci(document) => (ProposalOrigin::Ci, document.read(ingest::ci)?),
            Source::Errors(document) => (ProposalOrigin::Errors, ingest::errors(&document.text)),
        };
        self.propose(origin, ideas, mode)
    }
}

impl Document {
    fn read(&self, parse: impl Fn(&str) -> anyhow::Result<Vec<Idea>>) -> Result<Vec<Idea>> {
        Ok(parse(&self.text).with_context(|| format!("cannot use {}", self.name))?)
    }
}

fn gh(arguments: &[&str]) -> Result<String> {
    let output = Command::new("gh").args(arguments).stdin(Stdio::null()).output();
    let output = output.context(Error::system("cannot run `gh`").hint("Install it, or give a file with its JSON."))?;
    if !output.status.success() {
        return Err(Error::system(format!("`gh` failed: {}", String::from_utf8_lossy(&output.stderr).trim())));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
