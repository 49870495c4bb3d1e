//! What programs do: which files they write, which packages they add, and which task they perform.

use twiceshy_core::effect::{Install, Run};
use twiceshy_core::rule::Ecosystem;

use super::names::{family, subcommand_length};
use super::packages::invoked;
use crate::data::programs::{FOLDER_FLAGS, MANIFEST_FLAGS, NO_WRITE_FLAGS};
use crate::data::{List, generated};

static WRITERS: &[(Writes, List)] = generated!("writers");
static INSTALLERS: &[(Ecosystem, List)] = generated!("installers");

/// How a command changes files.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Writes {
    Deletes,
    /// Its operands change in a way that cannot be foreseen.
    Touches,
    /// It writes its input to its operands.
    Stdin,
    Copies,
    Moves,
    /// It runs a script over its operands when given `--in-place`.
    InPlace,
    /// It rewrites its operands when given this flag.
    Formats(&'static str),
    /// It applies a unified diff.
    Patches,
    /// It writes the file that this flag names.
    Flag(&'static str),
    /// It writes the file that follows this prefix in an operand.
    Setting(&'static str),
}

/// How the run writes files, and how many of its operands are the subcommand.
pub(crate) fn writes(run: &Run) -> Option<(Writes, usize)> {
    let (writes, skipped) = find_row(WRITERS, run)?;
    let lacks_its_flag = match writes {
        Writes::Formats(flag) => !run.has(flag),
        Writes::InPlace => !run.has("--in-place"),
        _ => false,
    };
    if lacks_its_flag || NO_WRITE_FLAGS.iter().any(|flag| run.has(flag)) {
        return None;
    }
    Some((writes, skipped))
}

/// Whether the run only shows what it would do. npm runs a package script all the same, and kubectl has `--dry-run=none`.
pub(crate) fn is_dry_run(run: &Run) -> bool {
    let is_switched_off = run.values("--dry-run").any(|value| matches!(value, "none" | "false" | "0"));
    run.has("--dry-run") && !is_switched_off && !run.has("--no-dry-run") && invoked(run).is_none()
}

/// The folders that flags such as git's `-C` lead to, each from the one before.
pub(crate) fn folders(run: &Run) -> Vec<String> {
    let program = family(&run.program);
    let mut folders = Vec::new();
    for flag in &run.flags {
        let Some(value) = &flag.value else { continue };
        let is_listed = |list: List| list.if_it_mentions(program).has(&format!("{program} {}", flag.name));
        if is_listed(FOLDER_FLAGS) {
            folders.push(value.clone());
        } else if is_listed(MANIFEST_FLAGS) && !run.has("--work-tree") {
            // Maven takes a folder too, and a bare repository is a folder of its own.
            let name = value.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
            let is_file = name == ".git" || name.ends_with(".toml") || name.ends_with(".xml");
            folders.push(if is_file { format!("{value}/..") } else { value.clone() });
        }
    }
    folders
}

pub(crate) fn installs(run: &Run) -> Vec<Install> {
    let Some((ecosystem, skipped)) = find_row(INSTALLERS, run) else { return Vec::new() };
    if is_dry_run(run) {
        return Vec::new();
    }
    let install = |spec| Install { ecosystem, name: package_name(ecosystem, spec).to_owned(), span: run.span.clone() };
    // `go get module@none` removes the module.
    run.words().skip(skipped).filter(|spec| !spec.ends_with("@none")).map(install).collect()
}

/// The name in `moment@^2`, `old@npm:moment`, or `requests[socks]>=2`.
pub(crate) fn package_name(ecosystem: Ecosystem, spec: &str) -> &str {
    if ecosystem == Ecosystem::Python {
        return spec.split(|c: char| !c.is_alphanumeric() && !"-_./".contains(c)).next().unwrap_or_default();
    }
    let spec = spec.rsplit_once("npm:").map_or(spec, |(_, real)| real);
    // A leading `@` starts a scope, not a version.
    spec.char_indices().skip(1).find(|&(_, c)| c == '@').map_or(spec, |(at, _)| &spec[..at])
}

/// The first row that lists the run's command, and how many operands its subcommand takes up.
fn find_row<T: Copy>(table: &[(T, List)], run: &Run) -> Option<(T, usize)> {
    table.iter().find_map(|&(value, commands)| Some((value, find_command(commands, run)?)))
}

/// How many operands the subcommand takes up, if the run is one of `commands`.
pub(super) fn find_command(commands: List, run: &Run) -> Option<usize> {
    let program = family(&run.program);
    commands.if_it_mentions(program).iter().find_map(|command| {
        let mut words = command.split(' ');
        if words.next() == Some(program) { subcommand_length(run, words) } else { None }
    })
}
