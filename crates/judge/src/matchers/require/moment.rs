//! The moments at which a requirement is checked, and whether it is due and met at one of them.

use std::ops::Range;
use std::path::Path;

use twiceshy_core::effect::{Effects, Run};
use twiceshy_core::rule::{CommandMatcher, Matcher, Requirement, Since};
use twiceshy_core::verdict::{Finding, Site};

use super::act::Act;
use super::commands::Commands;
use super::evidence::{Demand, Lack};
use super::readable;
use crate::data::obligations::{PREPARING_COMMANDS, REPOSITORY_PROGRAMS};
use crate::matchers::tool::is_tool;
use crate::past::Reach;
use crate::world::Uncommitted;

/// A call is checked at this many of its gated runs and changes.
const MAX_GATES: usize = 32;

#[derive(Clone, Copy, PartialEq)]
enum Moment {
    /// Before the run with this number.
    Run(usize),
    /// Before the change with this number.
    Edit(usize),
    Tool,
    /// A diff cannot show that a command ran, but it does show whether the file that has to come with it is there.
    Diff(usize),
    Finish,
}

/// Whether the gated call does what is required before it gets to the gate.
#[derive(PartialEq)]
enum InCall {
    Done,
    /// It runs the command, and goes on even if that fails.
    Unawaited,
    Missing,
}

impl<'a> Demand<'a> {
    pub(super) fn findings(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for moment in self.moments() {
            if self.is_due(moment)
                && let Some(lack) = self.lack_at(moment)
                && self.can_be_met(moment)
            {
                findings.push(self.finding(moment, &lack));
            }
        }
        findings
    }

    fn moments(&self) -> Vec<Moment> {
        let (wanted, effects) = (self.act.wanted, &self.scene.effects);
        let mut relevant = (0..effects.changes.len()).filter(|&number| self.is_relevant(&effects.changes[number].path));
        let Some(call) = self.scene.call else {
            let moment = match self.scene.reply {
                Some(_) => wanted.at_finish().then_some(Moment::Finish),
                None if wanted.change.is_empty() || !wanted.after.is_empty() => None,
                None => relevant.next().map(Moment::Diff),
            };
            return moment.into_iter().collect();
        };
        let gates = Commands::triggers(wanted.gated_commands());
        let runs = (0..effects.runs.len()).filter(|&number| gates.include(&effects.runs[number])).map(Moment::Run);
        let edits = wanted.gates_edits().then_some(relevant).into_iter().flatten().map(Moment::Edit);
        let tool = wanted.gated_tools().any(|name| is_tool(name, call)).then_some(Moment::Tool);
        runs.chain(edits).chain(tool).filter(|&moment| !self.is_the_way_out(moment)).take(MAX_GATES).collect()
    }

    /// What is required is never gated, or nothing could meet the requirement. Nor is what the rule's other
    /// requirements want at the same gate, or they would wait for each other.
    fn is_the_way_out(&self, moment: Moment) -> bool {
        let mut siblings = self.rule.spec.matchers.iter().filter_map(|matcher| match matcher {
            Matcher::Require(other) if other.before == self.act.wanted.before => Some(Act::new(other, self.scene)),
            _ => None,
        });
        self.is_part_of(&self.act, moment) || siblings.any(|act| self.is_part_of(&act, moment))
    }

    fn is_part_of(&self, act: &Act, moment: Moment) -> bool {
        let Effects { runs, reads, changes, .. } = &self.scene.effects;
        let required_runs = || (0..runs.len()).filter(|&number| act.is_run(&runs[number]));
        let required_reads = || reads.iter().filter(|read| act.is_read(&read.path));
        let starts = |outer: usize, inner: usize| {
            std::iter::successors(Some(inner), |&number| runs[number].wrapper).any(|number| number == outer)
        };
        // What a tool reads or writes has no place in a command line, and belongs to the whole call.
        let is_by = |span: &Option<Range<usize>>, run: usize| {
            span.as_ref().is_none_or(|span| runs[run].span.contains(&span.start))
        };
        let is_in_effects = match moment {
            Moment::Run(gated) => {
                required_runs().any(|own| starts(own, gated) || starts(gated, own))
                    || required_reads().any(|read| is_by(&read.span, gated))
            }
            Moment::Edit(gated) => {
                act.is_change(&changes[gated].path) || required_runs().any(|own| is_by(&changes[gated].span, own))
            }
            _ => {
                required_runs().next().is_some()
                    || required_reads().next().is_some()
                    || changes.iter().any(|change| act.is_change(&change.path))
            }
        };
        is_in_effects || self.scene.call.is_some_and(|call| act.is_tool_call(call))
    }

    fn is_due(&self, moment: Moment) -> bool {
        let (scene, wanted) = (self.scene, self.act.wanted);
        let is_relevant = |path: &Path| self.is_relevant(path);
        if !self.triggers.is_empty() {
            let reach = if moment == Moment::Finish { Reach::Turn } else { Reach::Conversation };
            let is_triggered = self.trigger_before(moment).is_some()
                || scene.past.calls(scene.world, reach).any(|past| self.trigger_in(&past).is_some());
            if !is_triggered || !self.names_files() {
                return is_triggered;
            }
        }
        let is_in_scope = match moment {
            Moment::Edit(_) | Moment::Diff(_) => return true,
            Moment::Finish if self.triggers.is_empty() => {
                return scene.past.has_changed(scene.world, Reach::Turn, is_relevant)
                    || scene.world.changed_by_scripts().iter().any(|file| is_relevant(&file.path));
            }
            Moment::Run(number) if self.is_elsewhere(&scene.effects.runs[number]) => return false,
            Moment::Run(number) => scene.is_folder_in_scope(self.rule, scene.effects.runs[number].cwd.as_deref()),
            Moment::Tool | Moment::Finish => self.rule.spec.paths.is_empty(),
        };
        // A check is not due if only other files have changed. With nothing known about what changed, it is.
        let needs_no_edit = is_in_scope && wanted.when.is_empty() && wanted.change.is_empty();
        needs_no_edit && self.since(moment) != Since::Edit
            || self.has_changed(moment, is_relevant)
            || needs_no_edit && !self.has_changed(moment, |_| true)
    }

    /// Whether the rule's `paths` are folders, and the run acts in another one. The root is above them all.
    fn is_elsewhere(&self, run: &Run) -> bool {
        let (paths, world) = (&self.rule.spec.paths, self.scene.world);
        let Some(folder) = run.cwd.as_deref().filter(|_| !paths.is_empty()) else { return false };
        let Some(relative) = world.relative(folder) else {
            return !self.scene.is_folder_in_scope(self.rule, Some(folder));
        };
        let relative = world.case().comparable(&relative);
        let is_other_folder = |pattern: &String| {
            (pattern.ends_with('/') || pattern.ends_with("/**"))
                && !world.case().comparable(pattern.trim_start_matches('/')).starts_with(&*relative)
        };
        !REPOSITORY_PROGRAMS.has(&run.program)
            && paths.iter().all(is_other_folder)
            && !self.scene.is_folder_in_scope(self.rule, Some(folder))
    }

    /// Looks at what the scene changes, what the conversation has changed, and what is uncommitted.
    fn has_changed(&self, moment: Moment, counts: impl Fn(&Path) -> bool) -> bool {
        let scene = self.scene;
        scene.effects.changes.iter().any(|change| counts(&change.path))
            || scene.past.has_changed(scene.world, Reach::Conversation, &counts)
            || self.unseen(moment).iter().any(|file| counts(&file.path))
    }

    /// A commit takes along what the user has saved too. The end of a turn is about the agent's own work.
    fn unseen(&self, moment: Moment) -> &'a [Uncommitted] {
        match moment {
            Moment::Finish => self.scene.world.changed_by_scripts(),
            _ => self.scene.world.uncommitted(),
        }
    }

    fn since(&self, moment: Moment) -> Since {
        let wanted = self.act.wanted;
        let is_run = !wanted.command.is_empty() || wanted.task.is_some();
        if let Some(since) = wanted.since {
            since
        } else if !is_run && (!wanted.read.is_empty() || !wanted.skill.is_empty()) {
            Since::Compaction
        } else if !wanted.change.is_empty() || !wanted.after.is_empty() || matches!(moment, Moment::Edit(_)) {
            Since::Conversation
        } else if is_run && (!wanted.when.is_empty() || !only_prepares(wanted)) {
            Since::Edit
        } else if !is_run && moment == Moment::Finish {
            Since::Turn
        } else {
            Since::Conversation
        }
    }

    fn lack_at(&self, moment: Moment) -> Option<Lack> {
        let (wanted, since) = (self.act.wanted, self.since(moment));
        let in_call = self.done_in_call(moment);
        if in_call == InCall::Done || in_call == InCall::Unawaited && since != Since::Edit {
            return None;
        }
        let lack = self.lack(since, || self.unseen(moment)).or_else(|| self.cutoff_in_call(moment, since))?;
        let counts_uncommitted = !wanted.change.is_empty() && wanted.after.is_empty() && since == Since::Conversation;
        if counts_uncommitted && self.is_in_the_repository(moment) {
            return None;
        }
        Some(if in_call == InCall::Unawaited { Lack::NotAwaited } else { lack })
    }

    /// Whether the wanted change is there already. Each commit needs its own, and anything else only one on the branch.
    fn is_in_the_repository(&self, moment: Moment) -> bool {
        let world = self.scene.world;
        let gates_commits = self.act.wanted.before.iter().any(|gate| gate.trim() == "git commit");
        world.uncommitted().iter().any(|file| self.act.is_change(&file.path))
            || !matches!(moment, Moment::Diff(_))
                && world.committed(!gates_commits).iter().any(|path| self.act.is_change(path))
    }

    fn done_in_call(&self, moment: Moment) -> InCall {
        let Effects { runs, reads, changes, .. } = &self.scene.effects;
        let (start, trigger) = (self.start_of(moment), self.trigger_before(moment));
        let follows_trigger = |at: usize| trigger.is_none_or(|trigger| at > trigger);
        let is_required = |run: &Run| self.act.is_run(run) && !run.in_background && follows_trigger(run.span.start);
        let is_in_time = |span: &Range<usize>| span.start < start && follows_trigger(span.start);
        // In `npm test && git commit`, the commit only starts if the tests have passed.
        let awaited = if let Moment::Run(gated) = moment { &runs[gated].after[..] } else { &[] };
        if awaited.iter().any(|&number| is_required(&runs[number]))
            || reads.iter().any(|read| self.act.is_read(&read.path) && read.span.as_ref().is_some_and(is_in_time))
            || changes.iter().any(|change| self.act.is_change(&change.path))
        {
            InCall::Done
        } else if runs.iter().any(|run| is_required(run) && run.span.start < start) {
            InCall::Unawaited
        } else {
            InCall::Missing
        }
    }

    /// What the call itself does before the gate that makes earlier evidence stale.
    fn cutoff_in_call(&self, moment: Moment, since: Since) -> Option<Lack> {
        if self.trigger_before(moment).is_some() {
            return Some(Lack::Before(self.last_trigger()));
        }
        let is_earlier = |span: &Range<usize>| span.start < self.start_of(moment);
        let mut earlier = self.scene.effects.changes.iter().filter(|own| own.span.as_ref().is_some_and(is_earlier));
        let edit = earlier.rfind(|change| since == Since::Edit && self.is_relevant(&change.path))?;
        Some(Lack::Before(self.last_edit(&edit.path)))
    }

    /// Where the gated run or change starts in the command line.
    fn start_of(&self, moment: Moment) -> usize {
        match moment {
            Moment::Run(number) => self.scene.effects.runs[number].span.start,
            Moment::Edit(number) => self.scene.effects.changes[number].span.as_ref().map_or(0, |span| span.start),
            _ => 0,
        }
    }

    /// Where the last `after` command starts that the call runs before the gate.
    fn trigger_before(&self, moment: Moment) -> Option<usize> {
        let mut earlier = self.scene.effects.runs.iter().filter(|run| run.span.start < self.start_of(moment));
        earlier.rfind(|run| self.triggers.include(run)).map(|run| run.span.start)
    }

    /// A file that does not exist cannot be read.
    fn can_be_met(&self, moment: Moment) -> bool {
        let Requirement { read, command, task, tool, skill, subagent, .. } = self.act.wanted;
        let has_other_way = task.is_some() || [command, tool, skill, subagent].iter().any(|list| !list.is_empty());
        let edited = match moment {
            Moment::Edit(number) => Some(self.scene.effects.changes[number].path.as_path()),
            _ => None,
        };
        read.is_empty() || has_other_way || readable::exists(self.scene, read, edited)
    }

    fn finding(&self, moment: Moment, lack: &Lack) -> Finding {
        let finding = Finding { what: self.describe(lack), ..Finding::default() };
        match moment {
            Moment::Run(number) => {
                Finding { span: Some(self.scene.effects.runs[number].span.clone()), site: Site::Run(number), ..finding }
            }
            Moment::Edit(number) | Moment::Diff(number) => {
                let change = &self.scene.effects.changes[number];
                let path = Some(self.scene.shown(&change.path));
                Finding { span: change.span.clone(), path, site: Site::Change(number), ..finding }
            }
            Moment::Tool | Moment::Finish => finding,
        }
    }
}

fn only_prepares(wanted: &Requirement) -> bool {
    let prepares = |line: &String| {
        let line = format!("{} ", CommandMatcher::from(line.as_str()));
        PREPARING_COMMANDS.iter().any(|known| line.strip_prefix(known).is_some_and(|rest| rest.starts_with(' ')))
    };
    wanted.task.is_none() && wanted.command.iter().all(prepares)
}
