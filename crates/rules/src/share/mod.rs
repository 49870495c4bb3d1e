//! Makes one of the user's own rules the team's. The words that taught it stay in their history.

mod authorship;
mod danger;
pub mod describe;
mod public;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
pub use danger::{require_harmless, without_homes};
pub use public::{PublicRule, Publisher};
use twiceshy_core::change::ChangeReason;
use twiceshy_core::rule::{Rule, Scope};
use twiceshy_core::text::{digest, front_matter, printable};
use twiceshy_core::verdict::ScopedRule;
use twiceshy_core::{Error, Mode};
use twiceshy_store::{Project, files, git};

use crate::book::{MAX_RULE_BYTES, edition};
use crate::{Rulebook, Transaction, format, naming};

pub struct Sharing {
    pub source: ScopedRule,
    /// The team's id for the rule. It is another than the user's if that held an aside.
    pub id: String,
    pub file: PathBuf,
    /// The whole file, as it will be written.
    pub text: String,
    /// What the user's rule has and the team's will not.
    pub left_out: Vec<String>,
    /// twiceshy cannot tell whether the text is the lesson and only that, so a person has to confirm it.
    pub needs_reading: bool,
    /// The edition of the rule's file that `text` was made from.
    pub edition: String,
}

/// Whose words the team gets.
#[derive(Clone, Copy, Default)]
pub enum Wording<'a> {
    /// The lesson, as far as twiceshy can tell it from the rest.
    #[default]
    Lesson,
    /// The rule's text as it is, for which the user vouches.
    AsWritten,
    /// The user's new words for the rule's text.
    Text(&'a str),
    /// The whole file, as the user has edited it.
    File(&'a str),
}

/// A secret or a home path is found only by [`Sharing::require_harmless`], so that the user can still edit it out.
pub fn plan(project: &Project, name: &str, wording: Wording, id: Option<&str>) -> Result<Sharing> {
    let book = Rulebook::load(project);
    let source = book.find(name)?.source.clone();
    require_shareable(project, &source)?;
    let (edition, own) = (edition(&source.file)?, files::read_text(&source.file)?);
    let publisher = Publisher::new(project);
    let PublicRule { rule: mut public, mut left_out, needs_reading, .. } = publisher.public(&source.rule);
    // The user's other rules mean nothing to a teammate.
    public.spec.supersedes.0.retain(|id| is_teams(&book, id));
    match wording {
        Wording::Lesson => {}
        Wording::AsWritten => {
            left_out.retain(|part| !source.rule.text.contains(part));
            public.text.clone_from(&source.rule.text);
        }
        Wording::Text(text) => {
            ensure!(text.contains(char::is_alphanumeric), Error::invalid("the rule's text is empty"));
            left_out.retain(|part| !source.rule.text.contains(part));
            public.text = authorship::on_one_line(text);
        }
        Wording::File(_) => left_out.clear(),
    }
    let text = match wording {
        Wording::File(text) => printable(text),
        _ => printable(&rewritten(&publisher.without_title(&source.rule, own), &source.rule, &public)),
    };
    let rule = loaded(&source.rule.id, &text, matches!(wording, Wording::File(_)))?;
    let id = match id {
        Some(id) => chosen_id(id)?,
        None => publisher.id_for(&source.rule, &rule),
    };
    if is_teams(&book, &id) {
        let hint = "Change that one, or share yours under another id with --id.";
        bail!(Error::conflict(format!("the team already has a rule `{id}`")).hint(hint));
    }
    // A teammate may be sharing other words under the same id, and git cannot merge two new files with one name.
    let has_teammates = git::run(&project.root, &["remote"]).is_ok_and(|remotes| !remotes.trim().is_empty());
    let mark = if has_teammates { format!("@{}", &digest(&text)[..6]) } else { String::new() };
    let file = project.rules_folder(Scope::Team).join(format!("{id}{mark}.md"));
    let needs_reading = needs_reading && matches!(wording, Wording::Lesson);
    Ok(Sharing { source, id, file, text, left_out, needs_reading, edition })
}

fn is_teams(book: &Rulebook, id: &str) -> bool {
    book.rules.iter().any(|listed| listed.source.scope == Scope::Team && listed.source.rule.id == id)
}

fn chosen_id(id: &str) -> Result<String, Error> {
    let error = || Error::invalid("an id is up to six words in lower case, with hyphens between them");
    naming::whole_slug(id).filter(|slug| slug == id).ok_or_else(error)
}

fn require_shareable(project: &Project, source: &ScopedRule) -> Result<(), Error> {
    let (id, file) = (&source.rule.id, source.file.display());
    if source.scope == Scope::Team {
        Err(Error::conflict(format!("{id} is already the team's: {file}")))
    } else if !source.rule.is_enabled() {
        Err(Error::invalid(format!("{id} is switched off"))
            .hint(format!("Switch it on first: twiceshy rule enable {id}")))
    } else {
        require_repository(project)
    }
}

/// Fails where the project has no folder that a team could get.
pub fn require_repository(project: &Project) -> Result<(), Error> {
    if project.team_folder() == project.home.folder {
        Err(Error::invalid("this is your home directory").hint("Run this inside the repository."))
    } else if !project.root.is_dir() {
        Err(Error::not_found(format!("{} is gone, so nothing can be shared there", project.root.display())))
    } else {
        Ok(())
    }
}

/// The file `own`, which says `old`, made to say `new`. A person's comments and layout stay where they can.
pub(crate) fn rewritten(own: &str, old: &Rule, new: &Rule) -> String {
    let amended = if new.spec == old.spec { own.to_owned() } else { format::amend(own, &old.spec, &new.spec) };
    if (&new.text, &new.details) == (&old.text, &old.details) {
        return amended;
    }
    let reworded = format::with_lesson(&amended, &old.text, &new.text);
    if format::parse(&new.id, &reworded).is_ok_and(|rule| (&rule.text, &rule.details) == (&new.text, &new.details)) {
        return reworded;
    }
    let rendered = format::render(new);
    match (front_matter(&amended), front_matter(&rendered)) {
        (Some((settings, _)), Some((_, words))) => format!("---\n{settings}---\n{words}\n"),
        _ => rendered,
    }
}

fn loaded(id: &str, text: &str, is_edited: bool) -> Result<Rule> {
    let limit = MAX_RULE_BYTES >> 10;
    ensure!(text.len() as u64 <= MAX_RULE_BYTES, Error::invalid(format!("a rule may have at most {limit} KiB")));
    let rule = format::parse(id, text).map_err(Error::from)?;
    if is_edited {
        twiceshy_judge::validate_new(&rule.spec).map_err(|flaw| Error::invalid(flaw.message))?;
        if let Some(failure) = twiceshy_judge::examples::failures(&rule).first() {
            bail!(Error::invalid(format!("the rule fails its own examples: {failure}")));
        }
    }
    Ok(rule)
}

impl Sharing {
    pub fn require_harmless(&self, project: &Project) -> Result<(), Error> {
        let hint = "Take that out with --edit, or in the rule itself with `twiceshy rule edit`.";
        require_harmless(project, &self.text, &self.id).map_err(|error| error.hint(hint))
    }

    /// The user has read the text, and wants it as it is.
    pub fn confirmed(self) -> Self {
        Self { needs_reading: false, ..self }
    }

    /// A global rule stays too, for the user's other projects.
    pub fn apply(&self, project: &Project) -> Result<()> {
        self.require_harmless(project)?;
        if self.needs_reading {
            let cause = format!(
                "twiceshy cannot tell the lesson of {} from a remark, so it was not shared",
                self.source.rule.id
            );
            let hint = "Give the team's words with --text, or pass --as-written if the rule's own are fit to share.";
            bail!(Error::refused(cause).hint(hint));
        }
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
