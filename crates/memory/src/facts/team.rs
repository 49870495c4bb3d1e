//! The team's facts: files in the repository's `.twiceshy/memory`, one for each fact, so that git can merge them.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use twiceshy_core::Error;
use twiceshy_core::fact::{Fact, Kind, plain_key};
use twiceshy_core::rule::Scope;
use twiceshy_core::terms::terms_of;
use twiceshy_core::text::{digest, one_line, printable};
use twiceshy_language::grammar::lesson;
use twiceshy_rules::book::{id_of, is_rule_file};
use twiceshy_rules::naming::slug;
use twiceshy_rules::share::{Wording, require_harmless, require_repository};
use twiceshy_store::{Project, files};
use twiceshy_system::folders::RealPath;

use super::file::{Memory, StoredFact, gist};
use super::{FactDraft, format};

const MAX_FILE_BYTES: u64 = 16 << 10;
const MAX_FILES: usize = 2000;

/// Whatever could be read, and what is wrong with the rest.
#[derive(Default)]
pub struct TeamMemory {
    /// Each fact with its file. Two files may say the same.
    filed: Vec<(PathBuf, Fact)>,
    pub problems: Vec<String>,
}

impl TeamMemory {
    pub fn folder(project: &Project) -> PathBuf {
        project.team_folder().join("memory")
    }

    pub fn load(project: &Project) -> Self {
        let mut team = Self::default();
        if let Err(error) = require_no_link(project) {
            return Self { problems: vec![error.to_string()], ..team };
        }
        let files = Self::files(project);
        if files.len() > MAX_FILES {
            let folder = Self::folder(project);
            team.problems
                .push(format!("{} has more than {MAX_FILES} files, and the rest were left out", folder.display()));
        }
        for file in files.into_iter().take(MAX_FILES) {
            match read(&file) {
                Ok(facts) => team.filed.extend(facts.into_iter().map(|fact| (file.clone(), fact))),
                Err(error) => team.problems.push(format!("{} was left out: {error:#}", file.display())),
            }
        }
        team
    }

    fn files(project: &Project) -> Vec<PathBuf> {
        files::entries(&Self::folder(project)).into_iter().filter(|file| is_rule_file(file)).collect()
    }

    /// Changes whenever what `load` returns may have.
    pub fn stamp(project: &Project) -> String {
        let files = Self::files(project);
        digest(&format!("{:x?}", files.iter().take(MAX_FILES).map(|file| files::stamp_at(file)).collect::<Vec<_>>()))
    }

    /// Each fact once, although two teammates may have shared it.
    pub fn facts(&self) -> Vec<StoredFact> {
        let mut seen = HashSet::new();
        let distinct = self.filed.iter().map(|(_, fact)| fact).filter(|fact| seen.insert(gist(&fact.text)));
        distinct.map(|fact| StoredFact { fact: fact.clone(), scope: Scope::Team, times: 1, expires: None }).collect()
    }

    /// The user's facts, less those that the team has too.
    pub fn not_among(&self, mut own: Vec<StoredFact>) -> Vec<StoredFact> {
        let ours: HashSet<_> = self.filed.iter().map(|(_, fact)| gist(&fact.text)).collect();
        own.retain(|stored| ours.is_empty() || !ours.contains(&gist(&stored.fact.text)));
        own
    }

    /// The team's facts among the user's, which are given broadest first.
    pub fn joined_with(&self, own: Vec<StoredFact>) -> Vec<StoredFact> {
        let mut all = [self.not_among(own), self.facts()].concat();
        all.sort_by_key(|stored| stored.scope);
        all
    }

    pub fn has_key(&self, key: &str) -> bool {
        self.filed.iter().any(|(_, fact)| plain_key(&fact.key) == plain_key(key))
    }
}

/// A repository could link to a file of the user's, and have it sent to the model or overwritten.
fn require_no_link(project: &Project) -> Result<(), Error> {
    let Ok(real) = TeamMemory::folder(project).real_path() else { return Ok(()) };
    let is_inside = project.root.real_path().is_ok_and(|root| real.starts_with(root));
    let cause = || format!("{} leads out of the repository, so it is not used", TeamMemory::folder(project).display());
    if is_inside { Ok(()) } else { Err(Error::refused(cause())) }
}

fn read(file: &Path) -> Result<Vec<Fact>> {
    let metadata = fs::symlink_metadata(file)?;
    ensure!(metadata.is_file(), "it is not a plain file");
    ensure!(metadata.len() <= MAX_FILE_BYTES, "it has more than {} KiB", MAX_FILE_BYTES >> 10);
    parse(&id_of(file), &files::read_text(file)?)
}

/// Text without a title has the file's name as its key. The team's facts have no date, and never expire.
fn parse(name: &str, text: &str) -> Result<Vec<Fact>> {
    let is_marker = |line: &str| line.starts_with("<<<<<<< ") || line.starts_with(">>>>>>> ");
    ensure!(!text.lines().any(is_marker), "a merge conflict is not resolved");
    let titled = format::sections(text, Kind::Project);
    let untitled = format::opening(text, &titled, Kind::Project).map(|own| Fact { key: name.to_owned(), ..own.fact });
    let facts = untitled.into_iter().chain(titled.into_iter().map(|section| section.fact));
    Ok(facts.filter(|fact| !fact.text.is_empty()).map(|fact| Fact { at: None, ..fact }).collect())
}

/// What giving one of the user's facts to the team would write.
pub struct FactSharing {
    pub source: StoredFact,
    /// The fact as the team gets it.
    pub fact: Fact,
    pub file: PathBuf,
    pub text: String,
    pub left_out: Vec<String>,
    /// The text has a further clause, which only a person can tell from an aside.
    pub needs_reading: bool,
}

impl FactSharing {
    pub fn plan(project: &Project, source: StoredFact, wording: Wording) -> Result<Self> {
        require_repository(project)?;
        require_no_link(project)?;
        let own = &source.fact;
        let (words, left_out) = match wording {
            Wording::Lesson if own.at.is_some() => lesson::without_personal_remarks(&own.text),
            Wording::Text(text) => (text.trim().to_owned(), Vec::new()),
            _ => (own.text.clone(), Vec::new()),
        };
        let needs_reading = matches!(wording, Wording::Lesson) && own.at.is_some() && !lesson::is_one_statement(&words);
        let text = printable(&match wording {
            Wording::File(text) => text.to_owned(),
            _ => format::render(&Fact { key: key_for(own, &words), text: words, at: None, ..own.clone() }),
        });
        let limit = MAX_FILE_BYTES >> 10;
        ensure!(
            text.len() as u64 <= MAX_FILE_BYTES,
            Error::invalid(format!("a team's fact may have at most {limit} KiB"))
        );
        let fact = match <[Fact; 1]>::try_from(parse("", &text).map_err(|error| Error::invalid(error.to_string()))?) {
            Ok([fact]) if !fact.key.is_empty() => fact,
            _ => bail!(Error::invalid("the file has to hold one fact: a line `# KEY`, and then its text")),
        };
        let team = TeamMemory::load(project);
        if let Some((file, _)) = team.filed.iter().find(|(_, other)| gist(&other.text) == gist(&fact.text)) {
            bail!(Error::conflict(format!("the team has this fact already: {}", file.display())));
        }
        if team.has_key(&fact.key) {
            let cause = format!("the team has another fact with the key `{}`", one_line(&fact.key, 80));
            bail!(
                Error::conflict(cause)
                    .hint("Change that one in .twiceshy/memory, or give yours another key with --edit.")
            );
        }
        // Two teammates may share different words under one key, and git cannot merge two new files with one name.
        let name = Some(slug(&fact.key)).filter(|name| !name.is_empty()).unwrap_or_else(|| "fact".into());
        let file = TeamMemory::folder(project).join(format!("{name}@{}.md", &digest(&text)[..6]));
        Ok(Self { source, fact, file, text, left_out, needs_reading })
    }

    /// The user has read the text, and wants it as it is.
    pub fn confirmed(self) -> Self {
        Self { needs_reading: false, ..self }
    }

    pub fn require_harmless(&self, project: &Project) -> Result<(), Error> {
        require_harmless(project, &self.text, "the fact")
            .map_err(|error| error.hint("Take that out with --text or --edit."))
    }

    /// A fact of the project is moved. One for every project stays too.
    pub fn apply(&self, project: &Project) -> Result<()> {
        self.require_harmless(project)?;
        if self.needs_reading {
            let hint = "Give the team's words with --text, or pass --as-written if your own are fit to share.";
            bail!(Error::refused("twiceshy cannot tell the fact from a remark, so it was not shared").hint(hint));
        }
        let memory = Memory::new(project, self.source.scope);
        let is_current = memory.facts()?.iter().any(|stored| stored.fact == self.source.fact);
        ensure!(is_current && !self.file.exists(), Error::conflict("the fact changed meanwhile, so it was not shared"));
        // In this order a kill leaves the fact in both places, and never in neither.
        files::replace(&self.file, self.text.as_bytes())?;
        if self.source.scope == Scope::Private {
            memory.retire(&self.source.fact.key)?;
        }
        Ok(())
    }

    /// Undoes `apply`, unless the team's file has been edited since.
    pub fn take_back(&self, project: &Project) -> Result<()> {
        let is_as_written = files::read_if_present(&self.file)?.is_none_or(|bytes| bytes == self.text.as_bytes());
        ensure!(is_as_written, Error::conflict(format!("{} has been edited since", self.file.display())));
        if self.source.scope == Scope::Private {
            Memory::new(project, Scope::Private).put_back(std::slice::from_ref(&self.source.fact))?;
        }
        if self.file.exists() {
            fs::remove_file(&self.file).with_context(|| format!("cannot remove {}", self.file.display()))?;
        }
        // A folder goes only if it is empty.
        let _ = fs::remove_dir(TeamMemory::folder(project));
        Ok(())
    }
}

/// A key is often the first words of its fact, so it must not keep words that were taken out of that.
fn key_for(own: &Fact, words: &str) -> String {
    let (before, after) = (terms_of(&own.text), terms_of(words));
    if terms_of(&own.key).iter().all(|term| after.contains(term) || !before.contains(term)) {
        return own.key.clone();
    }
    FactDraft { fact: words.to_owned(), ..FactDraft::default() }.said_at(0).key
}

/// Takes the facts with this key out of the repository, and makes them the user's own. Returns their files.
pub fn unshare(project: &Project, key: &str, dry_run: bool) -> Result<Vec<PathBuf>> {
    let team = TeamMemory::load(project);
    let (taken, others): (Vec<_>, Vec<_>) =
        team.filed.iter().partition(|(_, fact)| plain_key(&fact.key) == plain_key(key));
    if taken.is_empty() {
        let cause = format!("the team has no fact with the key `{}`", one_line(key, 80));
        bail!(Error::not_found(cause).hint("`twiceshy memory list` shows them all."));
    }
    if let Some((file, _)) = others.iter().find(|(file, _)| taken.iter().any(|(own, _)| own == file)) {
        bail!(Error::refused(format!("{} holds other facts too", file.display())).hint("Edit it by hand."));
    }
    let mut files: Vec<PathBuf> = taken.iter().map(|(file, _)| file.clone()).collect();
    files.dedup();
    if dry_run {
        return Ok(files);
    }
    let [everywhere, here] = Memory::both(project);
    if !here.facts()?.iter().any(|stored| plain_key(&stored.fact.key) == plain_key(key)) {
        here.restore(key, false)?;
    }
    // The team's words are kept too, unless the user's own hold all of them.
    let own: Vec<_> =
        [everywhere.facts()?, here.facts()?].concat().iter().map(|own| terms_of(&own.fact.text)).collect();
    let is_missing = |fact: &&Fact| !own.iter().any(|own| terms_of(&fact.text).is_subset(own));
    here.add_back(taken.iter().map(|(_, fact)| fact).filter(is_missing))?;
    for file in &files {
        fs::remove_file(file).with_context(|| format!("cannot remove {}", file.display()))?;
    }
    // A folder goes only if it is empty.
    let _ = fs::remove_dir(TeamMemory::folder(project));
    Ok(files)
}
