//! The command lines in a requirement, ready to be tried on many runs.

use twiceshy_core::effect::Run;
use twiceshy_core::rule::CommandMatcher;

use crate::data::obligations::{BRANCHING_COMMANDS, BRANCHING_GATES, TARGET_RUNNERS};
use crate::keys::Posting;
use crate::matchers::command::CommandKind;
use crate::matchers::kind::Kind;
use crate::programs::{family, git, is_dry_run, program_name};

pub(crate) struct Commands {
    /// Each with the family of its program, which turns most runs away at little cost.
    listed: Vec<(String, CommandMatcher)>,
    has_branching: bool,
}

impl Commands {
    pub(super) fn new(lines: &[String]) -> Self {
        let listed = lines.iter().map(|line| with_family(line.as_str().into())).collect();
        Self { listed, has_branching: false }
    }

    /// For commands that set a requirement off. One way of making a branch then stands for all of them.
    pub(crate) fn triggers(commands: impl Iterator<Item = CommandMatcher>) -> Self {
        let (branching, others): (Vec<_>, Vec<_>) = commands.partition(|own| BRANCHING_GATES.has(&own.to_string()));
        Self { listed: others.into_iter().map(with_family).collect(), has_branching: !branching.is_empty() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.listed.is_empty() && !self.has_branching
    }

    pub(crate) fn include(&self, run: &Run) -> bool {
        if self.is_empty() {
            return false;
        }
        let program = family(&run.program);
        let does = |command: &CommandMatcher| CommandKind(command).is_done_by(run) || has_targets(run, command);
        self.listed.iter().any(|(own, command)| own == program && does(command) && !ships_nothing(run, command))
            || self.has_branching && makes_a_branch(run)
    }

    /// For a command line that runs only what its text names.
    pub(super) fn may_be_in(&self, line: &str) -> bool {
        self.listed.iter().any(|(program, command)| {
            let subcommand = command.subcommand.first().and_then(|words| words.split(' ').next());
            line.contains(program) && subcommand.is_none_or(|word| line.contains(word))
        })
    }

    pub(crate) fn postings(&self) -> Vec<Posting> {
        let mut commands: Vec<CommandMatcher> = self.listed.iter().map(|(_, command)| command.clone()).collect();
        if self.has_branching {
            commands.extend(BRANCHING_COMMANDS.iter().map(CommandMatcher::from));
        }
        commands.iter().flat_map(|command| CommandKind(command).postings()).collect()
    }
}

/// A push that only deletes a branch, or a rehearsal, is not the act that `command` means, unless that says so.
fn ships_nothing(run: &Run, command: &CommandMatcher) -> bool {
    let deletes = run.program == "git" && run.words().next() == Some("push") && (run.has("--delete") || run.has("-d"));
    command.flags.is_empty() && (deletes || is_dry_run(run))
}

/// `make lint test` does `make test`, and `gradle :app:check` does `gradle check` where it matters.
fn has_targets(run: &Run, command: &CommandMatcher) -> bool {
    let mut wanted =
        command.subcommand.iter().flat_map(|words| words.split(' ')).chain(command.args.iter().map(|arg| &**arg));
    let is_run = |target: &str| {
        run.words().any(|word| word == target || word.starts_with(':') && word.rsplit(':').next() == Some(target))
    };
    TARGET_RUNNERS.has(&run.program) && command.flags.is_empty() && !run.has("--help") && wanted.all(is_run)
}

fn with_family(command: CommandMatcher) -> (String, CommandMatcher) {
    (family(&program_name(&command.program)).to_owned(), command)
}

fn makes_a_branch(run: &Run) -> bool {
    let has_any = |flags: &[&str]| flags.iter().any(|flag| run.has(flag));
    let makes_one = match (run.program.as_str(), &run.words().collect::<Vec<_>>()[..]) {
        // Given only a folder, it makes a branch of that name.
        ("git", ["worktree", "add", _]) => !has_any(&["--detach", "-d"]),
        ("git", ["stash", "branch", ..]) => true,
        ("gh", ["issue", "develop", ..]) => !has_any(&["--list", "-l"]),
        _ => git::new_branch(run).is_some() && !run.has("--move"),
    };
    makes_one && !run.has("--help")
}
