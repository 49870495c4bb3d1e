//! Everything about one subject that rules are tried against.

use std::cell::OnceCell;
use std::path::Path;

use twiceshy_core::effect::{Change, Content, Effects, Run};
use twiceshy_core::event::Call;
use twiceshy_core::rule::Rule;

use crate::content::Revision;
use crate::content::language::is_test_file;
use crate::glob;
use crate::past::Past;
use crate::paths::{Case, pattern_from_the_top, spellings_from_the_top, with_slashes};
use crate::world::World;

pub(crate) struct Scene<'a> {
    pub effects: Effects,
    /// Set for a call that has not run yet.
    pub call: Option<&'a Call>,
    /// Set at the end of a turn.
    pub reply: Option<&'a str>,
    pub world: &'a dyn World,
    /// Shared by all rules, so that an earlier call is parsed at most once.
    pub past: Past,
    /// One for each change, so that its file is read and parsed at most once.
    revisions: Vec<OnceCell<Option<Revision>>>,
}

impl<'a> Scene<'a> {
    pub(crate) fn new(effects: Effects, call: Option<&'a Call>, reply: Option<&'a str>, world: &'a dyn World) -> Self {
        let revisions = effects.changes.iter().map(|_| OnceCell::new()).collect();
        Self { effects, call, reply, world, past: Past::default(), revisions }
    }

    /// Whether the subject is changes that are already in a working tree.
    pub(crate) fn is_diff(&self) -> bool {
        self.call.is_none() && self.reply.is_none()
    }

    /// The file before and after the change with this number, if its text can be known.
    pub(crate) fn revision(&self, change: usize) -> Option<&Revision> {
        self.revisions[change].get_or_init(|| Revision::of(&self.effects.changes[change], self.world)).as_ref()
    }

    /// A pattern is about the project's files, unless it starts with `~/`, or with `//` for the root of the disk.
    pub(crate) fn selects(&self, patterns: &[String], path: &Path) -> bool {
        self.selects_where(self.world.case(), patterns, path)
    }

    /// Like `selects`, for patterns that may be about how a new name is spelt.
    pub(crate) fn selects_exactly(&self, patterns: &[String], path: &Path) -> bool {
        match self.world.case() {
            Case::Matters => self.selects(patterns, path),
            Case::Ignored => self.selects_where(Case::Matters, patterns, &self.world.as_listed(path)),
        }
    }

    fn selects_where(&self, case: Case, patterns: &[String], path: &Path) -> bool {
        let relative = self.world.relative(path);
        let covers = |pattern: &str, name: &str| {
            let case = if case == Case::Ignored && glob::is_about_case(pattern) { Case::Matters } else { case };
            let (pattern, name) = (case.comparable(pattern), case.comparable(name));
            let is_in_it = || name.rsplit_once('/').is_some_and(|(folder, _)| glob::covers(&pattern, folder));
            glob::covers(&pattern, &name)
                && (!glob::names_folders(&pattern) || is_in_it() || self.may_be_a_folder(path))
        };
        let in_home = || self.world.case().below(self.world.home()?, path).map(with_slashes);
        let matches = |pattern: &str| match (pattern.strip_prefix("~/"), pattern_from_the_top(pattern)) {
            (Some(_), _) => in_home().is_some_and(|name| covers(&pattern[1..], &name)),
            (_, Some(pattern)) => spellings_from_the_top(path).iter().any(|name| covers(pattern, name)),
            _ => relative.as_ref().is_some_and(|relative| covers(pattern, relative)),
        };
        let names_a_place = patterns.iter().any(|pattern| !pattern.starts_with('!'));
        (relative.is_some() || names_a_place) && glob::selects(patterns, matches)
    }

    /// Of something that is not on the disk, only `rm -r` would suggest that it is a folder.
    fn may_be_a_folder(&self, path: &Path) -> bool {
        let is_deleted = |change: &Change| change.path == path && change.content == Content::Deleted;
        self.world.is_folder(path)
            || self.call.is_some() && !self.world.exists(path) && self.effects.changes.iter().any(is_deleted)
    }

    /// Whether the rule's `paths` and `outside_tests` include this file.
    pub(crate) fn is_file_in_scope(&self, rule: &Rule, path: &Path) -> bool {
        self.selects(&rule.spec.paths, path) && !(rule.spec.outside_tests && is_test_file(&self.shown(path)))
    }

    /// The changes to files that the rule is about, each with its number.
    pub(crate) fn changes_in_scope<'s>(&'s self, rule: &'s Rule) -> impl Iterator<Item = (usize, &'s Change)> {
        self.effects.changes.iter().enumerate().filter(|(_, change)| self.is_file_in_scope(rule, &change.path))
    }

    /// Whether the rule's `paths` include the folder that a command runs in. `None` is a folder that is not known.
    pub(crate) fn is_folder_in_scope(&self, rule: &Rule, folder: Option<&Path>) -> bool {
        // Patterns select files, so a made-up file stands in for the folder.
        rule.spec.paths.is_empty() || folder.is_some_and(|folder| self.selects(&rule.spec.paths, &folder.join("_")))
    }

    /// The run, then the wrapper that starts it, and so on outwards.
    pub(crate) fn with_wrappers<'s>(&'s self, run: &'s Run) -> impl Iterator<Item = &'s Run> {
        std::iter::successors(Some(run), |run| self.effects.runs.get(run.wrapper?))
    }

    /// The path for people: relative to the project's root when inside it.
    pub(crate) fn shown(&self, path: &Path) -> String {
        self.world.relative(path).unwrap_or_else(|| path.display().to_string())
    }
}
