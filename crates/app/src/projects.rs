//! Lists projects, merges two into one, and separates a checkout from one.

use std::path::Path;

use twiceshy_core::rule::Scope;
use twiceshy_core::text::count;
use twiceshy_core::{Error, ErrorKind, Mode};
use twiceshy_flow::run::Run;
use twiceshy_memory::facts::Memory;
use twiceshy_store::{InHome, InProject, Likeness, Merge, MergeState, Project, UNDO_DAYS, files};

use crate::{App, Result};

pub(crate) const MAX_OFFERS: usize = 3;

impl App {
    pub fn listed_projects(&self) -> Vec<Project> {
        self.home().projects().into_iter().filter(Project::is_listed).collect()
    }

    /// Puts the project around `folder` on the list, or takes it off.
    pub fn set_project_listed(&self, folder: &Path, is_listed: bool, mode: Mode) -> Result<Project> {
        let folder = self.resolve(folder);
        let project = Project::find_as_of(self.home(), &folder, None);
        // A checkout that has been deleted can still be taken off the list.
        let exists = if is_listed { folder.is_dir() } else { project.folder.exists() };
        if !exists {
            let error = Error::not_found(format!("there is no project at {}", folder.display()));
            return Err(error.hint("`twiceshy project list` shows them."));
        }
        if mode == Mode::Apply {
            project.set_listed(is_listed)?;
        }
        Ok(project)
    }
}

/// A merge, or the undoing of one, that has yet to be applied.
pub struct MergePlan {
    pub source: Project,
    pub merge: Merge,
}

impl App {
    /// For moving all that the project `name` has into this one. `name` is its id, or a path that it has or had.
    pub fn plan_merge(&self, name: &str) -> Result<MergePlan> {
        if let Some(MergePlan { source, merge }) = self.merge_named(name)? {
            if merge.state == MergeState::Merged || merge.into != self.project.id {
                let error = Error::conflict(format!("{} has been merged into {} already", merge.from, merge.into));
                return Err(error.hint(format!("`twiceshy project merge {} --undo` takes that back.", merge.from)));
            }
            return Ok(MergePlan { source, merge: merge.in_state(MergeState::Merging) });
        }
        let source = self.other_project(name)?;
        let history = self.history_to_read(Mode::DryRun)?;
        let taken_ids: Vec<String> = self.rulebook().in_force().map(|source| source.rule.id.clone()).collect();
        let mut merge = Merge::plan(&source, &self.project, history, &taken_ids)?;
        merge.facts = private_memory(&source).plan_move(&private_memory(&self.project))?;
        Ok(MergePlan { source, merge })
    }

    /// A line for each other project that this one might take over, until the user merges or declines it.
    pub fn merge_offers(&self) -> Vec<String> {
        if !self.is_in_a_project() {
            return Vec::new();
        }
        let neighbours = self.project.neighbours();
        let mut relatives = neighbours.relatives();
        // A clone that has left was told so once, and is rightly apart.
        relatives.retain(|(_, likeness)| *likeness != Likeness::Former);
        if relatives.is_empty() && !self.project.holds_something() {
            relatives.extend(neighbours.unidentified().map(|orphan| (orphan, Likeness::Age)));
        }
        relatives.into_iter().take(MAX_OFFERS).map(|(other, likeness)| offer(other, likeness)).collect()
    }

    /// Has the project `name` no longer offered here.
    pub fn decline_merge(&self, name: &str, mode: Mode) -> Result<Project> {
        let other = self.other_project(name)?;
        if mode == Mode::Apply {
            self.project.decline(&other)?;
        }
        Ok(other)
    }

    fn other_project(&self, name: &str) -> Result<Project> {
        let mut others = self.home().projects();
        others.retain(|other| other.id != self.project.id);
        let folder = self.resolve(Path::new(name));
        let at_path = Project::find_as_of(self.home(), &folder, None);
        let source = (others.iter().find(|other| other.id == name))
            .or_else(|| others.iter().find(|other| other.id == at_path.id && at_path.root == folder))
            .or_else(|| others.iter().find(|other| other.root == folder))
            .ok_or_else(|| {
                Error::not_found(format!("there is no other project `{name}`")).hint(
                    "`twiceshy project list --json` shows their ids, and `twiceshy doctor` those without a checkout.",
                )
            })?;
        Ok(source.clone())
    }

    pub fn plan_undoing_merge(&self, name: &str) -> Result<MergePlan> {
        let Some(MergePlan { source, merge }) = self.merge_named(name)? else {
            let cause = format!("no project `{name}` has been merged in the last {UNDO_DAYS} days");
            return Err(Error::not_found(cause));
        };
        if let Some(later) = self.merge_named(&merge.into)? {
            let error = Error::conflict(format!("{} has since been merged into {}", merge.into, later.merge.into));
            return Err(error.hint(format!("Run `twiceshy project merge {} --undo` first.", merge.into)));
        }
        Ok(MergePlan { source, merge: merge.in_state(MergeState::Undoing) })
    }

    fn merge_named(&self, name: &str) -> Result<Option<MergePlan>> {
        let folder = self.resolve(Path::new(name));
        let is_named = |(source, merge): &(Project, Merge)| {
            // Another project may be at that path by now.
            source.id == name || (source.root == folder && merge.into == self.project.id)
        };
        Ok(self.home().merges()?.into_iter().find(is_named).map(|(source, merge)| MergePlan { source, merge }))
    }

    /// Carries out a merge, or takes it back. Also one that a kill has cut short.
    pub fn apply_merge(&self, MergePlan { source, merge }: &MergePlan) -> Result<()> {
        let target = match self.home().projects().into_iter().find(|known| known.id == merge.into) {
            Some(elsewhere) if elsewhere.id != self.project.id => elsewhere,
            _ => self.project.with_id(&merge.into),
        };
        target.create()?;
        let is_undoing = merge.state == MergeState::Undoing;
        require_no_run_is_driven(if is_undoing { &target } else { source })?;
        let _learner = files::lock(&self.home().path(InHome::LearnerLock))?;
        let _rules = files::lock(&self.home().path(InHome::RulesLock))?;
        let history = self.stored_history()?;
        let mut merge = merge.clone();
        if !source.path(InProject::Merged).exists() {
            // The learner may have added to the history since the plan was made.
            history.fold_project(source)?;
            merge.rows = history.rows_of(&source.id)?;
        }
        merge.save(source)?;
        if is_undoing {
            private_memory(&target).return_facts(&merge.facts, &private_memory(source))?;
            return Ok(merge.take_back(source, &target, history)?);
        }
        merge.carry_out(source, &target, history)?;
        private_memory(source).move_facts(&merge.facts, &private_memory(&target))?;
        Ok(merge.in_state(MergeState::Merged).save(source)?)
    }
}

/// What to tell the user of another project that is probably this one.
pub(crate) fn offer(other: &Project, likeness: Likeness) -> String {
    let (path, id) = (other.root.display(), &other.id);
    let which = match likeness {
        Likeness::Repository => "another clone of this repository",
        Likeness::Former => "whose clone this was until its remote changed",
        Likeness::Commits => "which is gone and had commits of this repository",
        Likeness::Files => "which is gone and had files of this project",
        Likeness::Name => "which is gone and had a name like this project's",
        Likeness::Age => "which is gone and may have been moved here",
    };
    let holdings = holdings(other);
    let choice = format!("If that is this project, run `twiceshy project merge {id}`; if not, add `--decline`.");
    format!("{holdings} filed under {path}, {which}. {choice}")
}

/// As in "2 rules and 1 fact are".
pub(crate) fn holdings(project: &Project) -> String {
    let entries = |folder| files::entries(&project.path(folder)).len();
    let facts = private_memory(project).facts().map_or(0, |facts| facts.len());
    let counts = [(entries(InProject::Rules), "rule"), (facts, "fact"), (entries(InProject::Runs), "run")];
    let parts: Vec<String> = counts.iter().filter(|(number, _)| *number > 0).map(|&(n, noun)| count(n, noun)).collect();
    let verb = if counts.iter().map(|(number, _)| number).sum::<usize>() == 1 { "is" } else { "are" };
    match parts.split_last() {
        None => "Notes are".to_owned(),
        Some((only, [])) => format!("{only} {verb}"),
        Some((last, others)) => format!("{} and {last} are", others.join(", ")),
    }
}

pub(crate) fn private_memory(project: &Project) -> Memory<'_> {
    Memory::new(project, Scope::Private)
}

/// Its folder must not be moved from under the process that drives it.
fn require_no_run_is_driven(project: &Project) -> Result<()> {
    for folder in files::entries(&project.path(InProject::Runs)) {
        if let Err(error) = Run::acquire(project, folder.file_name().and_then(|id| id.to_str())).map_err(Error::from)
            && error.kind == ErrorKind::Conflict
        {
            return Err(error);
        }
    }
    Ok(())
}
