//! `require`: something that has to have happened since the last relevant edit.
//!
//! A requirement is checked at three moments: before a gated command (one that is listed under `before`), at the end
//! of a turn, and on a diff. It is reported if it is due, because something relevant has changed, and is not met.

use std::path::{Path, PathBuf};

use twiceshy_core::effect::Run;
use twiceshy_core::record::{Entry, Record};
use twiceshy_core::rule::{CommandMatcher, Requirement, Rule};
use twiceshy_core::verdict::Finding;

use super::command::CommandKind;
use super::kind::{Facts, Kind, words_in};
use super::{path, reply};
use crate::content::language::is_document;
use crate::glob;
use crate::keys::{Lookups, Posting};
use crate::past::Past;
use crate::programs::performs;
use crate::scene::Scene;

pub(super) struct RequireKind<'a>(pub &'a Requirement);

impl<'a> Kind<'a> for RequireKind<'a> {
    fn validate(&self) -> Result<(), String> {
        let wants_a_run = !self.0.command.is_empty() || self.0.task.is_some();
        if wants_a_run == wants_a_change(self.0) {
            return Err("a `require` matcher needs either `command` or `task`, or else `change`".into());
        }
        glob::validate_all(&self.0.change)?;
        glob::validate_all(&self.0.when)
    }

    fn postings(&self) -> Vec<Posting> {
        let mut postings: Vec<Posting> =
            self.0.gated_commands().flat_map(|gate| CommandKind(&gate).postings()).collect();
        if wants_a_change(self.0) {
            postings.extend(path::postings(&self.0.when));
        }
        if self.0.at_finish() {
            postings.push(Posting::always(reply::KEY));
        }
        postings
    }

    fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
        CommandKind::add_lookups(scene, lookups);
        path::add_lookups(scene, lookups);
        reply::add_lookups(scene, lookups);
    }

    fn findings(&self, scene: &Scene, rule: &Rule) -> Vec<Finding> {
        let Some(moment) = self.moment(scene) else { return Vec::new() };
        let commands = self.0.command.iter().map(|line| line.as_str().into()).collect();
        Check { requirement: self.0, commands, rule, scene, moment }.finding().into_iter().collect()
    }

    fn facts(&self) -> Facts {
        Facts {
            is_obligation: true,
            judges_calls: self.0.gated_commands().next().is_some(),
            judges_replies: self.0.at_finish(),
            ..Facts::CALLS
        }
    }

    fn head_words(&self) -> Vec<String> {
        let task = self.0.task.map(|task| task.to_string());
        words_in(self.0.command.iter().chain(self.0.change.iter()).chain(&task))
    }
}

impl RequireKind<'_> {
    /// `None` if the requirement is not checked in this scene.
    fn moment<'s>(&self, scene: &'s Scene) -> Option<Moment<'s>> {
        let gates: Vec<CommandMatcher> = self.0.gated_commands().collect();
        if let Some(run) = scene.effects.runs.iter().find(|run| is_one_of(&gates, run)) {
            Some(Moment::Before(run))
        } else if scene.is_diff() && wants_a_change(self.0) {
            Some(Moment::Diff)
        } else if scene.reply.is_some() && self.0.at_finish() {
            Some(Moment::Finish)
        } else {
            None
        }
    }
}

#[derive(Clone, Copy)]
enum Moment<'a> {
    Before(&'a Run),
    /// A diff cannot show that a command ran, but it does show whether the file that has to come with it is there.
    Diff,
    Finish,
}

/// One requirement at one moment.
struct Check<'a> {
    requirement: &'a Requirement,
    /// The requirement's `command`, read.
    commands: Vec<CommandMatcher>,
    rule: &'a Rule,
    scene: &'a Scene<'a>,
    moment: Moment<'a>,
}

impl Check<'_> {
    fn finding(&self) -> Option<Finding> {
        let past = Past::read(self.scene.world, &|run| self.is_required(run), &|path| self.is_relevant(path));
        if !self.is_due(&past) || self.is_met(&past) {
            return None;
        }
        let mut finding = Finding { what: describe(self.requirement), ..Finding::default() };
        match self.moment {
            Moment::Before(run) => finding.span = Some(run.span.clone()),
            Moment::Diff => finding.path = self.relevant_change_in_scene().map(|path| self.scene.shown(path)),
            Moment::Finish => {}
        }
        Some(finding)
    }

    fn is_due(&self, past: &Past) -> bool {
        match self.moment {
            Moment::Diff => self.relevant_change_in_scene().is_some(),
            // With nothing known about what changed, a command that is wanted after every change is still due.
            Moment::Before(_) if self.changed_files(past).next().is_none() => {
                !self.names_files() && !wants_a_change(self.requirement)
            }
            Moment::Before(_) => self.changed_files(past).any(|path| self.is_relevant(path)),
            Moment::Finish => {
                past.changed_this_turn.iter().chain(self.changed_by_scripts()).any(|path| self.is_relevant(path))
            }
        }
    }

    fn is_met(&self, past: &Past) -> bool {
        if wants_a_change(self.requirement) {
            return self.changed_files(past).any(|path| self.scene.selects(&self.requirement.change, path));
        }
        // In `npm test && git commit`, the commit only starts if the tests have passed.
        if let Moment::Before(run) = self.moment
            && run.after.iter().any(|&earlier| self.is_required(&self.scene.effects.runs[earlier]))
        {
            return true;
        }
        let Some(succeeded_at) = past.succeeded_at else { return false };
        let mut edited_since = self.scene.world.uncommitted().iter().filter(|file| file.modified > Some(succeeded_at));
        !edited_since.any(|file| self.is_relevant(&file.path)) && self.relevant_change_in_scene().is_none()
    }

    fn is_required(&self, run: &Run) -> bool {
        self.requirement.task.is_some_and(|task| performs(run, task)) || is_one_of(&self.commands, run)
    }

    /// Documents count only where the rule says which files it is about.
    fn is_relevant(&self, path: &Path) -> bool {
        self.scene.is_file_in_scope(self.rule, path)
            && self.scene.selects(&self.requirement.when, path)
            && (self.names_files() || !is_document(path))
    }

    fn names_files(&self) -> bool {
        !self.requirement.when.is_empty() || !self.rule.spec.paths.is_empty()
    }

    fn relevant_change_in_scene(&self) -> Option<&PathBuf> {
        self.scene.effects.changes.iter().map(|change| &change.path).find(|path| self.is_relevant(path))
    }

    /// What the conversation has changed, what is uncommitted, and what the scene itself changes.
    fn changed_files<'p>(&'p self, past: &'p Past) -> impl Iterator<Item = &'p PathBuf> {
        let uncommitted = self.scene.world.uncommitted().iter().map(|file| &file.path);
        past.changed.iter().chain(uncommitted).chain(self.scene.effects.changes.iter().map(|change| &change.path))
    }

    /// A command may write files that its text does not show. If this turn ran one, every file modified since counts.
    fn changed_by_scripts(&self) -> Vec<&PathBuf> {
        let records = self.scene.world.records();
        let Some(start) = records.iter().rposition(|record| record.entry.starts_turn()) else { return Vec::new() };
        if !records[start + 1..].iter().any(is_shell_call) {
            return Vec::new();
        }
        let modified = self.scene.world.uncommitted().iter().filter(|file| file.modified > Some(records[start].at));
        modified.map(|file| &file.path).collect()
    }
}

fn wants_a_change(requirement: &Requirement) -> bool {
    !requirement.change.is_empty()
}

fn is_one_of(commands: &[CommandMatcher], run: &Run) -> bool {
    commands.iter().any(|command| CommandKind(command).is_done_by(run))
}

fn is_shell_call(record: &Record) -> bool {
    matches!(&record.entry, Entry::Call { call, .. } | Entry::Result { call, .. } if call.command().is_some())
}

fn describe(requirement: &Requirement) -> String {
    if wants_a_change(requirement) {
        return format!("nothing in {} is among the changes", requirement.change.join(" or "));
    }
    let commands = requirement.command.iter().map(|command| format!("`{command}`"));
    let wanted: Vec<String> = commands.chain(requirement.task.map(|task| format!("a {task} command"))).collect();
    format!("{} has not succeeded since the last edit (a pipe hides its exit code)", wanted.join(" or "))
}
