//! Makes one of the user's own rules the team's. The words that taught it stay in their history.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use twiceshy_core::change::ChangeReason;
use twiceshy_core::rule::Scope;
use twiceshy_core::text::{digest, printable};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_core::{Error, Mode};
use twiceshy_store::{Project, files, git, redact};

use crate::book::edition;
use crate::{Rulebook, Transaction, format};

pub struct Sharing {
    pub source: ScopedRule,
    pub file: PathBuf,
    pub text: String,
    /// The edition of the rule's file that `text` was made from.
    pub edition: String,
}

pub fn plan(project: &Project, id: &str) -> Result<Sharing> {
    let book = Rulebook::load(project);
    let source = book.find(id)?.source.clone();
    ensure!(source.scope != Scope::Team, "{id} is already the team's: {}", source.file.display());
    ensure!(source.rule.is_enabled(), "{id} is switched off. Switch it on first: twiceshy rule enable {id}");
    ensure!(
        project.team_folder() != project.home.folder,
        "this is your home directory. Run this inside the repository."
    );
    let is_teams = |id: &String| {
        book.rules.iter().any(|listed| listed.source.scope == Scope::Team && listed.source.rule.id == *id)
    };
    ensure!(
        !is_teams(&source.rule.id),
        "the team already has a rule `{id}`. Change that one, or rename {}.",
        source.file.display()
    );

    // Other rules of the user's, and a file that only they have, mean nothing to a teammate.
    let mut spec = source.rule.spec.clone();
    spec.supersedes.0.retain(is_teams);
    spec.source.take_if(|origin| {
        origin
            .file
            .as_ref()
            .is_some_and(|file| file.contains(".local.") || !project.root.join(file).starts_with(&project.root))
    });
    let (edition, own) = (edition(&source.file)?, files::read_text(&source.file)?);
    let text = printable(&if spec == source.rule.spec { own } else { format::amend(&own, &source.rule.spec, &spec) });
    for (number, line) in (1..).zip(text.lines()) {
        if let Some(danger) = danger(line, project) {
            bail!(
                "line {number} of {id} seems to hold {danger}, so it was not shared. Take that out with `twiceshy rule edit {id}`."
            );
        }
    }
    ensure!(
        redact(&text) == text,
        "{id} seems to hold a secret, so it was not shared. Take that out with `twiceshy rule edit {id}`."
    );

    // A teammate may be sharing other words under the same id, and git cannot merge two new files with one name.
    let has_teammates = git::run(&project.root, &["remote"]).is_ok_and(|remotes| !remotes.trim().is_empty());
    let mark = if has_teammates { format!("@{}", &digest(&text)[..6]) } else { String::new() };
    Ok(Sharing {
        file: project.rules_folder(Scope::Team).join(format!("{}{mark}.md", source.rule.id)),
        source,
        text,
        edition,
    })
}

fn danger(line: &str, project: &Project) -> Option<&'static str> {
    let own_home = project.home.user.as_ref().map(|home| home.to_string_lossy()).filter(|home| home.len() > 1);
    let names_a_home = |prefix: &&str| {
        let opens_path = |at: usize| !line[..at].ends_with(|c: char| c.is_alphanumeric() || "*._".contains(c));
        line.match_indices(prefix)
            .any(|(at, _)| opens_path(at) && line[at + prefix.len()..].starts_with(char::is_alphanumeric))
    };
    let has_home = own_home.is_some_and(|home| line.contains(&format!("{home}/")))
        || ["/home/", "/Users/", r"C:\Users\", r"C:\\Users\\"].iter().any(names_a_home);
    if redact(line) != line { Some("a secret") } else { has_home.then_some("a path in somebody's home directory") }
}

impl Sharing {
    /// A global rule stays too, for the user's other projects.
    pub fn apply(&self, project: &Project) -> Result<()> {
        Transaction::run(project, ChangeReason::Shared, Mode::Apply, |transaction| {
            if transaction.read(&self.file)?.is_some() || edition(&self.source.file)? != self.edition {
                bail!(Error::conflict(format!("{} changed meanwhile, so it was not shared", self.source.rule.id)));
            }
            transaction.write(&self.file, Some(self.text.clone()))?;
            if self.source.scope == Scope::Private {
                transaction.remove(&self.source)?;
            }
            Ok(())
        })
    }
}
