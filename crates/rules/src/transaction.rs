//! The only way to change a rule file.
//!
//! A transaction holds the rules' lock, stages its changes in memory, and commits them as one operation of the
//! journal. A dry run is a transaction that is never committed.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use twiceshy_core::change::ChangeReason;
use twiceshy_core::rule::{Rule, Scope, Spec};
use twiceshy_core::verdict::{RuleKey, ScopedRule};
use twiceshy_core::{Error, Mode, text};
use twiceshy_store::{InHome, InProject, Project, Taught, Teaching, clock, files};

use crate::book::{RuleFiles, Rulebook, folders, id_of, is_rule_file};
use crate::format;
use crate::journal::{self, Change, Operation};

/// The learner takes the history's lock first and then this one. So nothing may write to the history, or wait for a
/// person, while a transaction is open.
#[must_use = "nothing changes until the transaction is finished"]
pub struct Transaction<'p> {
    project: &'p Project,
    reason: ChangeReason,
    /// `None` in a dry run, which must not create the home either.
    lock: Option<File>,
    staged: Vec<Staged>,
    /// The rule files with the staged changes, once they have been asked for.
    rule_files: Option<RuleFiles>,
}

struct Staged {
    file: PathBuf,
    reason: ChangeReason,
    before: Option<String>,
    after: Option<String>,
}

impl<'p> Transaction<'p> {
    pub fn begin(project: &'p Project, reason: ChangeReason, mode: Mode) -> Result<Self> {
        let home = &project.home;
        let lock = match mode {
            Mode::DryRun => None,
            Mode::Apply => {
                home.create(&home.folder).with_context(|| format!("cannot create {}", home.folder.display()))?;
                Some(files::lock(&home.path(InHome::RulesLock))?)
            }
        };
        Ok(Self { project, reason, lock, staged: Vec::new(), rule_files: None })
    }

    /// A whole transaction: `stage` makes its changes, and what it returns is handed back.
    pub fn run<T>(
        project: &'p Project,
        reason: ChangeReason,
        mode: Mode,
        stage: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let mut transaction = Self::begin(project, reason, mode)?;
        let result = stage(&mut transaction)?;
        transaction.finish()?;
        Ok(result)
    }

    pub fn project(&self) -> &'p Project {
        self.project
    }

    /// The rules as they would be with what has been staged so far.
    pub fn book(&mut self) -> Rulebook {
        let load = || {
            let mut rule_files = RuleFiles::read(folders(self.project));
            self.staged.iter().for_each(|staged| staged.lay_over(&mut rule_files, self.project));
            rule_files
        };
        self.rule_files.get_or_insert_with(load).clone().settle()
    }

    /// Gives the changes that `stage` makes a reason of their own. They are still part of this operation.
    pub fn because<T>(&mut self, reason: ChangeReason, stage: impl FnOnce(&mut Self) -> T) -> T {
        let usual = std::mem::replace(&mut self.reason, reason);
        let result = stage(self);
        self.reason = usual;
        result
    }

    /// Writes `rule` under its id, in the place of any file with that name.
    pub fn create(&mut self, scope: Scope, rule: &Rule) -> Result<ScopedRule> {
        let file = self.project.rules_folder(scope).join(format!("{}.md", rule.id));
        let text = format::render(rule);
        let rule = format::parse(&rule.id, &text).context("the rule would not load")?;
        require_able_to_fire(&rule)?;
        self.write(&file, Some(text))?;
        Ok(ScopedRule { scope, file, rule })
    }

    /// Changes some settings, and keeps the rest of the file as it was written.
    pub fn amend(&mut self, source: &ScopedRule, change: impl FnOnce(&mut Spec)) -> Result<ScopedRule> {
        self.reword(source, None, change)
    }

    /// The same, and with `lesson` in the place of the rule's first paragraph.
    pub fn reword(
        &mut self,
        source: &ScopedRule,
        lesson: Option<&str>,
        change: impl FnOnce(&mut Spec),
    ) -> Result<ScopedRule> {
        let ScopedRule { file, rule: Rule { id, .. }, .. } = source;
        let stored = self.read(file)?.ok_or_else(|| Error::conflict(format!("{} is gone", file.display())))?;
        let text = text::decode(stored.as_bytes())?;
        let old = format::parse(id, &text)?;
        let mut spec = old.spec.clone();
        change(&mut spec);
        let mut amended = format::amend(&text, &old.spec, &spec);
        let lesson = lesson.filter(|lesson| *lesson != old.text);
        if let Some(lesson) = lesson {
            amended = format::with_lesson(&amended, &old.text, lesson);
        }
        let cannot_amend = || Error::invalid(format!("cannot change {}", file.display())).hint("Edit it by hand.");
        let rule = format::parse(id, &amended).with_context(cannot_amend)?;
        if spec != old.spec || lesson.is_some() {
            self.write_text(file, &amended)?;
        }
        Ok(ScopedRule { rule, ..source.clone() })
    }

    /// Saves a person's text, unless the file has changed since they saw its edition `seen`.
    pub fn edit(&mut self, file: &Path, seen: &str, text: &str) -> Result<Rule> {
        if crate::book::edition(file)? != seen {
            bail!(Error::conflict(format!("{} changed while you were editing, so it was left alone", file.display())));
        }
        let rule = format::parse(&id_of(file), text)?;
        if files::read_text(file).ok().as_deref() != Some(text) {
            require_able_to_fire(&rule)?;
            self.write_text(file, text)?;
        }
        Ok(rule)
    }

    pub fn remove(&mut self, source: &ScopedRule) -> Result<()> {
        self.write(&source.file, None)
    }

    /// Writes text that has line feeds only, with the line ends that the file has.
    pub(crate) fn write_text(&mut self, file: &Path, text: &str) -> Result<()> {
        let has_crlf = self.read(file)?.is_some_and(|stored| stored.contains("\r\n"));
        self.write(file, Some(if has_crlf { text.replace('\n', "\r\n") } else { text.to_owned() }))
    }

    /// `None` removes the file.
    pub(crate) fn write(&mut self, file: &Path, after: Option<String>) -> Result<()> {
        let earlier = self.staged.iter().position(|staged| staged.file == file);
        let before = match earlier {
            Some(place) => self.staged.remove(place).before,
            None => self.read(file)?,
        };
        let staged = Staged { file: file.to_owned(), reason: self.reason.clone(), before, after };
        if let Some(rule_files) = &mut self.rule_files {
            staged.lay_over(rule_files, self.project);
        }
        if staged.before != staged.after {
            self.staged.push(staged);
        }
        Ok(())
    }

    /// Like `write`, but journaled also if the file is like that already. An undo counts only once it is journaled.
    pub(crate) fn restore(&mut self, file: &Path, text: Option<String>) -> Result<()> {
        if self.read(file)? != text {
            return self.write(file, text);
        }
        let (file, reason) = (file.to_owned(), self.reason.clone());
        self.staged.push(Staged { file, reason, before: text.clone(), after: text });
        Ok(())
    }

    /// The file's text with what has been staged. `None` if there is no file.
    pub(crate) fn read(&self, file: &Path) -> Result<Option<String>> {
        if let Some(staged) = self.staged.iter().find(|staged| staged.file == file) {
            return Ok(staged.after.clone());
        }
        if self.is_link_in_a_pack(file) {
            return Ok(Some(String::new()));
        }
        // UTF-8 is kept byte for byte, so that an undo gives back the very file.
        let as_text = |bytes: Vec<u8>| match String::from_utf8(bytes) {
            Ok(text) => text,
            Err(other) => {
                let bytes = other.as_bytes();
                text::decode(bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes).into_owned())
            }
        };
        Ok(files::read_if_present(file)?.map(as_text))
    }

    /// Anybody with a commit can put a link into a pack's folder. What it points to is neither read nor written.
    fn is_link_in_a_pack(&self, file: &Path) -> bool {
        file.starts_with(self.project.packs_folder()) && file.is_symlink()
    }

    /// Commits, unless this is a dry run. If a write fails, those before it are taken back.
    pub fn finish(mut self) -> Result<()> {
        if self.lock.is_none() || self.staged.is_empty() {
            return Ok(());
        }
        self.project.create().with_context(|| format!("cannot create {}", self.project.folder.display()))?;
        let changes = self.take_changes();
        // An undo brings a rule back, and does not teach it.
        let is_new = |change: &&Change| {
            change.before.is_none()
                && !matches!(change.reason, ChangeReason::Undone { .. } | ChangeReason::Redone { .. })
        };
        changes.iter().filter(is_new).try_for_each(|change| self.note_taught(&change.file, Teaching::First))?;
        let lengths = journal::Journal::stamp(self.project);
        // The journal comes first. After a kill it then holds every text that was replaced, and an undo restores them.
        let mut written = 0;
        let result = self.append_to_journals(&changes).and_then(|()| {
            changes.iter().try_for_each(|change| self.put(&change.file, change.after.as_deref()).map(|()| written += 1))
        });
        if changes.iter().any(|change| change.file.starts_with(self.project.path(InProject::Moments))) {
            crate::cache::discard(self.project);
        }
        let is_restored = || changes[..written].iter().all(|own| self.put(&own.file, own.before.as_deref()).is_ok());
        if result.is_err() && is_restored() {
            for (path, length) in journal::paths(self.project).iter().zip(lengths) {
                // The first failure is the one to report.
                let _ = File::options().write(true).open(path).and_then(|file| file.set_len(length));
            }
        }
        result
    }

    /// Notes the checkout in which a private rule was taught.
    pub(crate) fn note_taught(&self, file: &Path, teaching: Teaching) -> Result<()> {
        if self.lock.is_some() && file.starts_with(self.project.rules_folder(Scope::Private)) {
            self.project.note_taught(Taught::Rule(file), teaching)?;
        }
        Ok(())
    }

    fn take_changes(&mut self) -> Vec<Change> {
        let at = clock::now();
        // The journals only grow, and the lock is held, so no other operation of this project has their lengths.
        let id = text::digest(&format!("{at} {} {:?}", self.project.id, journal::Journal::stamp(self.project)));
        let operation = Operation { id, changes: self.staged.len() };
        let change = |staged: Staged| Change {
            at,
            rule: staged.key(self.project),
            operation: operation.clone(),
            file: staged.file,
            reason: staged.reason,
            before: staged.before,
            after: staged.after,
        };
        std::mem::take(&mut self.staged).into_iter().map(change).collect()
    }

    fn append_to_journals(&self, changes: &[Change]) -> Result<()> {
        let (global, own): (Vec<&Change>, Vec<&Change>) = changes.iter().partition(|change| change.is_global());
        for (path, changes) in journal::paths(self.project).iter().zip([global, own]) {
            let lines = changes.iter().map(|change| change.to_line()).collect::<Result<Vec<_>, _>>()?;
            if !lines.is_empty() {
                files::open_for_append(path)
                    .and_then(|mut file| files::append_line(&mut file, &lines.join(&b'\n')))
                    .with_context(|| format!("cannot write {}", path.display()))?;
            }
        }
        Ok(())
    }

    fn put(&self, file: &Path, text: Option<&str>) -> Result<()> {
        if (text.is_none() && file.symlink_metadata().is_ok()) || self.is_link_in_a_pack(file) {
            fs::remove_file(file).with_context(|| format!("cannot remove {}", file.display()))?;
        }
        if let Some(text) = text {
            return files::replace(file, text.as_bytes());
        }
        let packs = self.project.packs_folder();
        for folder in file.ancestors().skip(1).take_while(|folder| folder.starts_with(&packs)) {
            // A folder goes only if it is empty.
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }
}

impl Staged {
    fn key(&self, project: &Project) -> Option<RuleKey> {
        is_rule_file(&self.file)
            .then(|| RuleKey { scope: journal::scope_of(project, &self.file), id: id_of(&self.file) })
    }

    fn lay_over(&self, rule_files: &mut RuleFiles, project: &Project) {
        if let Some(key) = self.key(project) {
            rule_files.overlay(key.scope, &self.file, self.after.as_deref());
        }
    }
}

/// A stored rule that cannot fire still loads, for its text's sake, but no such rule is made.
fn require_able_to_fire(rule: &Rule) -> Result<()> {
    Ok(twiceshy_judge::validate_new(&rule.spec).map_err(|flaw| Error::invalid(flaw.message))?)
}
