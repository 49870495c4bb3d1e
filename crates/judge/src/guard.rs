//! Only the user loosens: spots a call that would weaken twiceshy itself.

use twiceshy_core::effect::{Content, Effects, Run};

use crate::World;
use crate::programs::subcommand_length;

/// The one folder in twiceshy's home in which agents are meant to work.
pub const WORKTREES: &str = "worktrees";

/// `hook` is here because a forged prompt could teach or allow anything.
const LOOSENING: &[&str] = &[
    "allow",
    "trust",
    "uninstall",
    "hook",
    "review",
    "flow decide",
    "flow feedback",
    "flow verify",
    "dashboard",
    "update",
    "rule disable",
    "rule edit",
    "rule revert",
    "memory edit",
    "memory forget",
    "memory restore",
    "pack remove",
    "pack update",
    "rule share",
    "skill accept",
];

pub(crate) fn loosening(effects: &Effects, world: &dyn World) -> Option<String> {
    let own_runs = effects.runs.iter().filter(|run| {
        run.program == "twiceshy"
            && !["--help", "-h", "--dry-run", "--list", "--export", "--check", "--status", "--logs"]
                .iter()
                .any(|flag| run.has(flag))
    });
    for run in own_runs {
        // A transcript or a database that the agent names could be one that it wrote.
        if let Some(command @ ("learn" | "import")) = run.words().next().filter(|_| run.words().count() > 1) {
            return Some(format!("run `twiceshy {command}`"));
        }
        if subcommand_length(run, ["pack", "add"].into_iter()).is_some()
            && run.words().any(|word| word.contains(['/', ':']))
        {
            return Some("add a pack from git".into());
        }
        if let Some(command) = LOOSENING.iter().find(|command| subcommand_length(run, command.split(' ')).is_some()) {
            return Some(format!("run `twiceshy {command}`"));
        }
    }
    let change = effects.changes.iter().find(|change| {
        let in_worktree = world.own_folder().and_then(|folder| change.path.strip_prefix(folder.join(WORKTREES)).ok());
        let mut below = in_worktree.unwrap_or(&change.path).iter().skip_while(|&part| part != ".twiceshy");
        let in_team_folder = below.next().is_some()
            && match below.next() {
                Some(part) => ["rules", "packs", "flow", "config.toml", "*"].iter().any(|own| part == *own),
                None => change.content == Content::Deleted,
            };
        in_team_folder
            || in_worktree.is_none() && world.own_folder().is_some_and(|folder| change.path.starts_with(folder))
    })?;
    Some(format!("change {}", world.relative(&change.path).unwrap_or_else(|| change.path.display().to_string())))
}

/// Lets the command tell later that an agent, and not the user, is speaking.
pub(crate) fn teaching(effects: &Effects) -> Option<Vec<String>> {
    let runs = effects.runs.iter().filter(|run| {
        run.program == "twiceshy" && matches!(run.words().next(), Some("teach" | "correction" | "memory"))
    });
    let arguments = |run: &Run| {
        run.words()
            .skip(1)
            .chain(run.flags.iter().filter_map(|flag| flag.value.as_deref()))
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    runs.map(arguments).reduce(|first, second| [first, second].concat())
}
