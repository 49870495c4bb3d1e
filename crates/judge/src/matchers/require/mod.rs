//! `require`: something that the agent has to have done.
//!
//! A requirement is checked before a gated call (one that is listed under `before`), at the end of a turn, and on a
//! diff. It is reported if it is due and not met. `moment` decides when it is due, `evidence` searches the
//! conversation, and `act` recognises the thing that is wanted.

mod act;
mod commands;
mod evidence;
mod moment;
mod readable;

pub(super) use act::Act;
pub(crate) use commands::Commands;
pub(super) use evidence::Demand;
use twiceshy_core::rule::{CommandMatcher, Requirement, Rule, Since, Spec, ToolMatcher};
use twiceshy_core::verdict::Finding;

use super::command::CommandKind;
use super::kind::{Facts, Kind, words_in};
use super::tool::ToolKind;
use super::{path, reply};
use crate::glob;
use crate::keys::{Lookups, Posting};
use crate::scene::Scene;

pub(super) struct RequireKind<'a>(pub &'a Requirement);

impl<'a> Kind<'a> for RequireKind<'a> {
    fn validate(&self) -> Result<(), String> {
        let Requirement { command, task, read, tool, skill, subagent, change, before, after, when, since } = self.0;
        let wants_a_deed = task.is_some() || [command, read, tool, skill, subagent].iter().any(|list| !list.is_empty());
        if wants_a_deed != change.is_empty() {
            return Err("a `require` matcher needs either `command`, `task`, `read`, `tool`, `skill` or `subagent`, \
                        or else `change`"
                .into());
        }
        [change, when, read, tool, skill, subagent].into_iter().try_for_each(|list| glob::validate_all(list))?;
        self.0.gated_tools().try_for_each(glob::validate)?;
        if let Some(line) = command.iter().chain(before.iter()).chain(after.iter()).find(|line| is_compound(line)) {
            return Err(format!("`{line}` is several commands; give each required command a `require` of its own"));
        }
        let listed = command.iter().chain(after.iter()).map(|line| CommandMatcher::from(line.as_str()));
        listed.chain(self.0.gated_commands()).try_for_each(|command| CommandKind(&command).validate())?;
        let is_required = |line: &String| command.contains(line) || tool.contains(line);
        if [before, after].iter().any(|list| !list.is_empty() && list.iter().all(is_required)) {
            return Err("what is required cannot wait for itself; name something else in `before` or `after`".into());
        }
        if *since == Some(Since::Edit) && !read.is_empty() && self.0.gates_edits() {
            return Err("with `since: edit` the file would have to be read again for each edit; use `turn`".into());
        }
        Ok(())
    }

    fn never_fires(&self, _: &Spec) -> Option<String> {
        let meant = |word: &str| match word {
            "commit" | "push" | "merge" => Some(format!("git {word}")),
            "stop" | "done" | "end" | "reply" => Some(Requirement::FINISH.into()),
            "write" | "editing" | "change" => Some(Requirement::EDIT.into()),
            "pr" | "pull-request" => Some("gh pr create".into()),
            _ => None,
        };
        let (word, meant) = self.0.before.iter().find_map(|word| Some((word, meant(word.trim())?)))?;
        Some(format!("`{word}` under `before` would be the name of a program; write `{meant}`"))
    }

    fn postings(&self) -> Vec<Posting> {
        let mut postings = Commands::triggers(self.0.gated_commands()).postings();
        postings.extend(self.0.gated_tools().flat_map(|name| ToolKind(&ToolMatcher::from(name)).postings()));
        if !self.0.change.is_empty() || self.0.gates_edits() {
            postings.extend(path::postings(&self.0.when));
        }
        if self.0.at_finish() {
            postings.push(Posting::always(reply::KEY));
        }
        postings
    }

    fn add_lookups(scene: &Scene, lookups: &mut Lookups) {
        // `command` and `tool` make the lookups for the other gates, which would cost the same again here.
        path::add_lookups(scene, lookups);
        reply::add_lookups(scene, lookups);
    }

    fn findings(&self, scene: &Scene, rule: &Rule) -> Vec<Finding> {
        Demand::new(Act::new(self.0, scene), rule, scene).findings()
    }

    fn facts(&self) -> Facts {
        let gates_calls = self.0.gated_commands().next().is_some() || self.0.gated_tools().next().is_some();
        Facts {
            is_obligation: true,
            judges_calls: gates_calls || self.0.gates_edits(),
            judges_replies: self.0.at_finish(),
            ..Facts::CALLS
        }
    }

    fn head_words(&self) -> Vec<String> {
        let Requirement { command, task, read, tool, skill, subagent, change, .. } = self.0;
        let task = task.map(|task| task.to_string());
        words_in([command, change, read, tool, skill, subagent].into_iter().flat_map(|list| list.iter()).chain(&task))
    }
}

pub(crate) fn is_compound(line: &str) -> bool {
    line.split_whitespace().any(|word| matches!(word, "&&" | "||" | "|"))
}
