//! What a requirement asks the agent to do, and whether a call or a prompt does it.

use std::path::Path;

use twiceshy_core::effect::{Effects, Run};
use twiceshy_core::event::{Call, Op};
use twiceshy_core::record::Status;
use twiceshy_core::rule::{Requirement, Task};

use super::commands::Commands;
use crate::data::obligations::{COMPILING_PROGRAMS, SKILL_TOOLS, SUBAGENT_TOOLS};
use crate::glob;
use crate::matchers::tool::is_tool;
use crate::past::{PastCall, Step};
use crate::paths::absolute;
use crate::programs::performs;
use crate::scene::Scene;

/// Clients that have no tool for skills have the agent read this file.
const SKILL_FILE: &str = "SKILL.md";

/// Any one of the things that a requirement names.
pub(in crate::matchers) struct Act<'a> {
    pub wanted: &'a Requirement,
    commands: Commands,
    /// Whatever shows that the task would succeed counts too, as `cargo test` does for a build.
    takes_any_proof: bool,
    scene: &'a Scene<'a>,
}

/// One try at the act.
pub(super) struct Attempt {
    pub outcome: Outcome,
    /// Where it ends in the command line. What the call does up to there is part of it, or came before.
    pub end: usize,
}

/// From the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::matchers) enum Outcome {
    Succeeded,
    /// The exit code was not the run's, and the output does not say either.
    Hidden,
    InBackground,
    /// The call failed, and another of its commands may be the cause.
    CallFailed,
    Failed,
}

impl<'a> Act<'a> {
    pub(in crate::matchers) fn new(wanted: &'a Requirement, scene: &'a Scene<'a>) -> Self {
        Self { wanted, commands: Commands::new(&wanted.command), takes_any_proof: false, scene }
    }

    pub(in crate::matchers) fn or_any_proof(self) -> Self {
        Self { takes_any_proof: true, ..self }
    }

    pub(super) fn is_run(&self, run: &Run) -> bool {
        self.commands.include(run) || self.wanted.task.is_some_and(|task| self.is_task(run, task))
    }

    fn is_task(&self, run: &Run, task: Task) -> bool {
        let compiles = || COMPILING_PROGRAMS.has(&run.program) && any_check(run, &[Task::Format]);
        performs(run, task) || self.takes_any_proof && matches!(task, Task::Build | Task::Typecheck) && compiles()
    }

    pub(super) fn is_read(&self, path: &Path) -> bool {
        let is_skill_file = |name| self.scene.world.case().is_same(name, SKILL_FILE.as_ref());
        let skill = path.parent().filter(|_| path.file_name().is_some_and(is_skill_file)).and_then(Path::file_name);
        self.selects(&self.wanted.read, path) || skill.is_some_and(|name| self.is_skill(&name.to_string_lossy()))
    }

    pub(super) fn is_change(&self, path: &Path) -> bool {
        self.selects(&self.wanted.change, path)
    }

    /// Whether the call is to a tool that is wanted, or that loads the skill or starts the subagent.
    pub(super) fn is_tool_call(&self, call: &Call) -> bool {
        let Requirement { tool, skill, subagent, .. } = self.wanted;
        // Older clients have a tool for each subagent, under its name.
        tool.iter().chain(subagent.iter()).any(|name| is_tool(name, call))
            || !skill.is_empty() && names_one(SKILL_TOOLS, call, skill)
            || !subagent.is_empty() && names_one(SUBAGENT_TOOLS, call, subagent)
    }

    pub(super) fn attempt_in(&self, step: &Step) -> Option<Attempt> {
        let done = |end| Attempt { outcome: Outcome::Succeeded, end };
        let past = match step {
            Step::Call(past) => past,
            Step::Prompt(text) => return self.is_done_by_prompt(text).then(|| done(usize::MAX)),
            Step::Compaction => return None,
        };
        if self.is_tool_call(past.call) {
            return Some(done(usize::MAX));
        }
        if !self.may_be_in(past) {
            return None;
        }
        let Effects { reads, changes, .. } = past.effects();
        let reads = reads.iter().filter(|read| self.is_read(&read.path)).map(|read| &read.span);
        let changes = changes.iter().filter(|change| self.is_change(&change.path)).map(|change| &change.span);
        let end = reads.chain(changes).map(|span| span.as_ref().map_or(usize::MAX, |span| span.end)).max();
        end.map(done).or_else(|| self.run_in(past))
    }

    /// Saves parsing a command that cannot matter.
    fn may_be_in(&self, past: &PastCall) -> bool {
        if past.call.path().is_some() {
            return !self.wanted.change.is_empty();
        }
        let Some(line) = past.call.command().filter(|_| past.only_looks()) else { return true };
        let case = self.scene.world.case();
        let has = |name: &str| case.comparable(line).contains(&*case.comparable(name));
        let may_read = |pattern: &String| {
            line.contains(['*', '?', '$']) || has(glob::literal(pattern.rsplit('/').next().unwrap_or_default()))
        };
        self.commands.may_be_in(line)
            || self.wanted.read.iter().any(may_read)
            || !self.wanted.skill.is_empty() && has(SKILL_FILE)
    }

    fn run_in(&self, past: &PastCall) -> Option<Attempt> {
        let (status, runs) = (past.status?, &past.effects().runs);
        // The tests of another repository say nothing about this one. A named command may well have to run elsewhere.
        let is_here = |run: &Run| self.wanted.task.is_none() || self.scene.world.answers_for(run.cwd.as_deref());
        let is_proof = |run: &Run| (self.is_run(run) || self.is_unknown_test(run, status, runs)) && is_here(run);
        let own: Vec<usize> = (0..runs.len()).filter(|&number| is_proof(&runs[number])).collect();
        let outcomes = own.iter().map(|&number| outcome(past.call, status, runs, number));
        let outcome = if status == Status::Failed { outcomes.max() } else { outcomes.min() }?;
        Some(Attempt { outcome, end: own.iter().map(|&number| runs[number].span.end).max()? })
    }

    /// A script of the project or a git hook can run tests under any name. Then only its output shows it.
    fn is_unknown_test(&self, run: &Run, status: Status, runs: &[Run]) -> bool {
        let has_hooks = || run.program == "git" && matches!(run.words().next(), Some("commit" | "push"));
        self.takes_any_proof
            && self.wanted.task == Some(Task::Test)
            && status == Status::Passed
            && (run.written.contains('/') || has_hooks())
            && !runs.iter().any(|run| any_check(run, &[]))
    }

    /// A prompt loads a skill with `/name` or `$name`, and attaches a file with `@path`.
    fn is_done_by_prompt(&self, text: &str) -> bool {
        if self.wanted.skill.is_empty() && self.wanted.read.is_empty() {
            return false;
        }
        let words = text.split_whitespace().map(|word| word.trim_end_matches([',', '.', ':', ';', '!', '?']));
        words.enumerate().any(|(place, word)| match word.split_at_checked(1) {
            Some(("/", name)) => place == 0 && self.is_skill(name),
            Some(("$", name)) => self.is_skill(name),
            Some(("@", file)) => self.is_read(&absolute(self.scene.world.root(), Path::new(file))),
            _ => false,
        })
    }

    fn is_skill(&self, name: &str) -> bool {
        self.wanted.skill.iter().any(|wanted| is_named(wanted, name))
    }

    fn selects(&self, patterns: &[String], path: &Path) -> bool {
        !patterns.is_empty() && self.scene.selects(patterns, path)
    }
}

fn any_check(run: &Run, but: &[Task]) -> bool {
    Task::ALL.iter().any(|task| !but.contains(task) && performs(run, *task))
}

/// How the run with this number went.
fn outcome(call: &Call, status: Status, runs: &[Run], number: usize) -> Outcome {
    let run = &runs[number];
    let decides_status = run.decides_status || call.command().is_none();
    if run.in_background || matches!(call.op, Op::Shell { background: true, .. }) {
        return Outcome::InBackground;
    }
    match status {
        Status::Failed if decides_status && !runs.iter().any(|later| later.after.contains(&number)) => Outcome::Failed,
        Status::Failed => Outcome::CallFailed,
        _ if decides_status => Outcome::Succeeded,
        Status::Masked => Outcome::Failed,
        // Tests always print a summary. Other commands are often silent when all is well.
        Status::Succeeded if performs(run, Task::Test) => Outcome::Hidden,
        _ => Outcome::Succeeded,
    }
}

/// Whether the call is to one of `tools`, with one of the `wanted` names in its input.
fn names_one(tools: &[(&str, &str)], call: &Call, wanted: &[String]) -> bool {
    let Op::Other { input } = &call.op else { return false };
    tools.iter().filter(|(tool, _)| *tool == call.tool).any(|(_, field)| {
        let input: serde_json::Value = serde_json::from_str(input).unwrap_or_default();
        let name = input[field].as_str().and_then(|text| text.split_whitespace().next()).unwrap_or_default();
        field.is_empty() || wanted.iter().any(|wanted| is_named(wanted, name))
    })
}

/// A name may have its plugin or its category in front, as in `tools:review`.
fn is_named(wanted: &str, name: &str) -> bool {
    let tidy = |name: &str| name.trim().trim_start_matches(['/', '$', '@']).to_lowercase();
    let (wanted, name) = (tidy(wanted), tidy(name));
    let bare = name.rsplit([':', '/']).next().unwrap_or_default();
    wanted == "*" || glob::fits(&wanted, &name) || glob::fits(&wanted, bare)
}
