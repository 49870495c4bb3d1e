//! Makes one of the user's own rules the team's. The words that taught it stay in their history.

use std::path::PathBuf;

use anyhow::{Result, bail};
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

pub fn plan(project: &Project, name: &str) -> Result<Sharing> {
    let book = Rulebook::load(project);
    let source = book.find(name)?.source.clone();
    require_shareable(project, &source, &book)?;
    let edition = edition(&source.file)?;
    let text = text_for_the_team(project, &source, &book)?;
    require_harmless(project, &text, name)?;
    // A teammate may be sharing other words under the same id, and git cannot merge two new files with one name.
    let has_teammates = git::run(&project.root, &["remote"]).is_ok_and(|remotes| !remotes.trim().is_empty());
    let mark = if has_teammates { format!("@{}", &digest(&text)[..6]) } else { String::new() };
    let file = project.rules_folder(Scope::Team).join(format!("{}{mark}.md", source.rule.id));
    Ok(Sharing { source, file, text, edition })
}

fn is_teams(book: &Rulebook, id: &str) -> bool {
    book.rules.iter().any(|listed| listed.source.scope == Scope::Team && listed.source.rule.id == id)
}

fn require_shareable(project: &Project, source: &ScopedRule, book: &Rulebook) -> Result<(), Error> {
    let (id, file) = (&source.rule.id, source.file.display());
    if source.scope == Scope::Team {
        Err(Error::conflict(format!("{id} is already the team's: {file}")))
    } else if !source.rule.is_enabled() {
        Err(Error::invalid(format!("{id} is switched off"))
            .hint(format!("Switch it on first: twiceshy rule enable {id}")))
    } else if project.team_folder() == project.home.folder {
        Err(Error::invalid("this is your home directory").hint("Run this inside the repository."))
    } else if is_teams(book, id) {
        Err(Error::conflict(format!("the team already has a rule `{id}`"))
            .hint(format!("Change that one, or rename {file}.")))
    } else {
        Ok(())
    }
}

/// The user's other rules, and a file that only they have, mean nothing to a teammate and are left out.
fn text_for_the_team(project: &Project, source: &ScopedRule, book: &Rulebook) -> Result<String> {
    let is_only_theirs =
        |file: &String| file.contains(".local.") || !project.root.join(file).starts_with(&project.root);
    let mut spec = source.rule.spec.clone();
    spec.supersedes.0.retain(|id| is_teams(book, id));
    spec.source.take_if(|origin| origin.file.as_ref().is_some_and(is_only_theirs));
    let own = files::read_text(&source.file)?;
    Ok(printable(&if spec == source.rule.spec { own } else { format::amend(&own, &source.rule.spec, &spec) }))
}

fn require_harmless(project: &Project, text: &str, name: &str) -> Result<(), Error> {
    let dangerous_line = (1..).zip(text.lines()).find_map(|(number, line)| Some((number, danger(line, project)?)));
    let cause = match dangerous_line {
        Some((number, danger)) => format!("line {number} of {name} seems to hold {danger}, so it was not shared"),
        // A key may span several lines.
        None if redact(text) != text => format!("{name} seems to hold a secret, so it was not shared"),
        None => return Ok(()),
    };
    Err(Error::refused(cause).hint(format!("Take that out with `twiceshy rule edit {name}`.")))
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
