//! Works out the repository and the branch on which an effect lands. They decide whether a rule holds for it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use twiceshy_core::effect::{Effects, Run};
use twiceshy_core::rule::Spec;
use twiceshy_core::verdict::{Finding, Site};

use crate::paths::absolute;
use crate::programs::git::{self, Switch};
use crate::scene::Scene;
use crate::world::Branch;

/// A call that acts in more folders than this is judged by the projects of the first ones.
const MAX_PLACES: usize = 32;

/// The folders that the effects land in. The projects that they are in have a say in the verdict.
pub fn places(effects: &Effects) -> Vec<PathBuf> {
    let files = effects.changes.iter().map(|change| &change.path).chain(effects.reads.iter().map(|read| &read.path));
    let folders =
        effects.runs.iter().filter_map(|run| run.cwd.as_deref()).chain(files.filter_map(|file| file.parent()));
    let mut seen = HashSet::new();
    folders.filter(|folder| seen.insert(*folder)).take(MAX_PLACES).map(Path::to_owned).collect()
}

/// Whether what was found is the business of the project whose rules are being tried.
pub(crate) fn is_in_project(scene: &Scene, rule: &Spec, finding: &Finding) -> bool {
    match finding.site {
        Site::Run(run) => {
            let run = &scene.effects.runs[run];
            scene.world.answers_for(run.cwd.as_deref()) && !is_in_new_repository(scene, run)
        }
        Site::Whole => scene.world.answers_for(None),
        // A rule that names files holds for them wherever they are. A style holds only in the repository that has it.
        Site::Change(change) if scene.call.is_some() && rule.paths.is_empty() && finding.place.is_some() => {
            scene.world.answers_for(scene.effects.changes[change].path.parent())
        }
        Site::Change(_) | Site::Read(_) => true,
    }
}

/// As in `git clone URL lib && cd lib && make`, where the folder is not there yet to be asked.
fn is_in_new_repository(scene: &Scene, run: &Run) -> bool {
    let is_new = |folder: &Path| folder != scene.world.root() && !scene.world.exists(folder);
    earlier_runs(scene, run.span.start).any(git::makes_repository) && run.cwd.as_deref().is_some_and(is_new)
}

/// The branches that what was found lands on. Only a push can have several.
pub(crate) fn branches(scene: &Scene, finding: &Finding) -> Vec<Branch> {
    let start = finding.span.as_ref().map_or(0, |span| span.start);
    let beside = |file: &Path| vec![branch_at(scene, file.parent().unwrap_or(file), start)];
    match finding.site {
        Site::Whole => vec![scene.world.branch(scene.world.root())],
        Site::Change(change) => beside(&scene.effects.changes[change].path),
        Site::Read(read) => beside(&scene.effects.reads[read].path),
        Site::Run(run) => {
            let run = &scene.effects.runs[run];
            let named = |name: &&str| match *name {
                "HEAD" => branch_of(scene, run),
                name => known(name),
            };
            match &git::push_destinations(run)[..] {
                [] => vec![branch_of(scene, run)],
                destinations => destinations.iter().map(named).collect(),
            }
        }
    }
}

/// The branch that is checked out when the run starts.
pub(crate) fn branch_of(scene: &Scene, run: &Run) -> Branch {
    run.cwd.as_deref().map_or(Branch::Unknown, |folder| branch_at(scene, folder, run.span.start))
}

/// The branch in `folder`, once the commands that end before byte `start` of the line have run.
fn branch_at(scene: &Scene, folder: &Path, start: usize) -> Branch {
    let world = scene.world;
    let is_in_same_checkout = |cwd: &Path| {
        cwd == folder
            || match (world.checkout(cwd), world.checkout(folder)) {
                (Some(one), Some(other)) => world.case().is_one_path(&one, &other),
                (one, other) => one == other,
            }
    };
    let changed_by = |run: &Run| {
        if let Some((worktree, branch)) = git::new_worktree(run) {
            let is_there = world.case().below(&absolute(run.cwd.as_deref()?, Path::new(worktree)), folder).is_some();
            return is_there.then(|| branch.map_or(Branch::Unknown, known));
        }
        let switch = git::switch(run)?;
        let Some(cwd) = run.cwd.as_deref() else { return Some(Branch::Unknown) };
        match switch {
            _ if !is_in_same_checkout(cwd) => None,
            Switch::ToUnlessAFile(name) if world.exists(&cwd.join(name)) => None,
            Switch::To(name) | Switch::ToUnlessAFile(name) => Some(known(name)),
            Switch::Unknown => Some(Branch::Unknown),
        }
    };
    earlier_runs(scene, start).rev().find_map(changed_by).unwrap_or_else(|| world.branch(folder))
}

fn earlier_runs<'s>(scene: &'s Scene, start: usize) -> impl DoubleEndedIterator<Item = &'s Run> {
    scene.effects.runs.iter().filter(move |run| start > 0 && run.span.end <= start)
}

fn known(name: &str) -> Branch {
    if git::is_known(name) { Branch::Named(name.to_owned()) } else { Branch::Unknown }
}
