//! Spots a call that would weaken twiceshy itself, which only the user may do, or that would teach it.

use std::path::Path;

use twiceshy_core::effect::{Change, Content, Effects, Run};

use crate::data::guard::{
    IMPORTING_COMMANDS, LOOSENING_COMMANDS, PROTECTED_ENTRIES, READ_ONLY_FLAGS, READ_ONLY_USES, TEACHING_COMMANDS,
};
use crate::paths::Case;
use crate::programs::subcommand_length;
use crate::world::World;

/// The one folder in twiceshy's home in which agents are meant to work.
pub const WORKTREES: &str = "worktrees";

/// What the call would do to loosen twiceshy, such as "run `twiceshy allow`".
pub(crate) fn loosening(effects: &Effects, world: &dyn World) -> Option<String> {
    if let Some(action) = own_runs(effects).find_map(loosening_command) {
        return Some(action);
    }
    let change = effects.changes.iter().find(|change| is_protected(change, world))?;
    Some(format!("change {}", world.relative(&change.path).unwrap_or_else(|| change.path.display().to_string())))
}

/// The arguments of the commands that teach or ask for approval. By them, such a command can tell later that an agent ran it.
pub(crate) fn teaching(effects: &Effects) -> Option<Vec<String>> {
    let arguments = |run: &Run| -> Vec<String> {
        let flag_values = run.flags.iter().filter_map(|flag| flag.value.as_deref());
        run.words().skip(1).chain(flag_values).map(str::to_owned).collect()
    };
    let teaching = own_runs(effects).filter(|run| TEACHING_COMMANDS.iter().any(|command| is_command(run, command)));
    teaching.map(arguments).reduce(|first, second| [first, second].concat())
}

fn own_runs(effects: &Effects) -> impl Iterator<Item = &Run> {
    effects.runs.iter().filter(|run| run.program == "twiceshy")
}

fn is_command(run: &Run, command: &str) -> bool {
    subcommand_length(run, command.split(' ')).is_some()
}

fn loosening_command(run: &Run) -> Option<String> {
    let is_run = |command: &str| is_command(run, command);
    if READ_ONLY_FLAGS.iter().any(|flag| run.has(flag))
        || READ_ONLY_USES.iter().any(|(flag, command)| run.has(flag) && is_run(command))
    {
        return None;
    }
    if let [command, _file, ..] = &run.operands[..]
        && IMPORTING_COMMANDS.has(&command.text)
    {
        return Some(format!("run `twiceshy {}`", command.text));
    }
    if is_run("pack add") && run.words().any(|word| word.contains(['/', ':'])) {
        return Some("add a pack from git".into());
    }
    LOOSENING_COMMANDS.iter().find(|command| is_run(command)).map(|command| format!("run `twiceshy {command}`"))
}

/// All of twiceshy's home is protected, except that a worktree in it counts as a project.
fn is_protected(change: &Change, world: &dyn World) -> bool {
    let is_deleted = change.content == Content::Deleted;
    let case = world.case();
    match world.own_folder().and_then(|home| case.below(home, &change.path)) {
        Some(in_home) => match case.below(Path::new(WORKTREES), in_home) {
            Some(in_worktree) => is_protected_in_project(in_worktree, is_deleted, case),
            None => true,
        },
        None => is_protected_in_project(&change.path, is_deleted, case),
    }
}

/// Whether the path is a protected part of a `.twiceshy` folder, or is that folder and is being deleted.
fn is_protected_in_project(path: &Path, is_deleted: bool, case: Case) -> bool {
    let mut parts = path.iter().skip_while(|part| !case.is_same(part, ".twiceshy".as_ref()));
    match (parts.next(), parts.next()) {
        (Some(_), Some(entry)) => PROTECTED_ENTRIES.iter().any(|own| case.is_same(entry, own.as_ref())),
        (Some(_), None) => is_deleted,
        (None, _) => false,
    }
}

#[cfg(test)]
mod tests {
    use twiceshy_core::event::Call;

    use super::*;

    struct Mac(Case);

    impl World for Mac {
        fn root(&self) -> &Path {
            Path::new("/app")
        }

        fn case(&self) -> Case {
            self.0
        }

        fn own_folder(&self) -> Option<&Path> {
            Some(Path::new("/private/var/own"))
        }
    }

    #[test]
    fn the_own_files_are_protected_under_each_of_their_names() {
        for (path, expected) in [
            (".twiceshy/rules/a.md", [true, true]),
            (".TwiceShy/Rules/a.md", [false, true]),
            (".TwiceShy/notes.md", [false, false]),
            ("/var/own/config.toml", [true, true]),
            ("/var/OWN/config.toml", [false, true]),
            ("/var/own/Worktrees/fix/a.ts", [true, false]),
        ] {
            let loosens = |world: Mac| {
                loosening(&crate::effects(&Call::write(path, ""), world.root(), &world).unwrap(), &world).is_some()
            };
            assert_eq!([Case::Matters, Case::Ignored].map(Mac).map(loosens), expected, "{path}");
        }
    }
}
