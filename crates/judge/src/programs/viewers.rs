//! Which files a program such as `cat` or `grep` prints.

use twiceshy_core::effect::Run;

use super::abilities::find_command;
use crate::data::{List, generated};

static VIEWERS: &[Viewer] = generated!("viewers");

/// A section of `data/viewers.txt`, which explains the fields.
struct Viewer {
    commands: List,
    own_operands: usize,
    script_flags: List,
    inert_flags: List,
    needed_flags: List,
    file_operands: usize,
}

impl Viewer {
    const EMPTY: Self = Self {
        commands: List::EMPTY,
        own_operands: 0,
        script_flags: List::EMPTY,
        inert_flags: List::EMPTY,
        needed_flags: List::EMPTY,
        file_operands: usize::MAX,
    };
}

pub(crate) struct Shown<'a> {
    pub files: Vec<&'a str>,
    /// Without a file, it prints its input.
    pub takes_input: bool,
}

/// `None` if the run prints neither files nor its input.
pub(crate) fn shown(run: &Run) -> Option<Shown<'_>> {
    let (viewer, subcommand) = VIEWERS.iter().find_map(|viewer| Some((viewer, find_command(viewer.commands, run)?)))?;
    let has_any = |flags: List| run.flags.iter().any(|flag| flags.has(&flag.name));
    let lacks_its_flag = viewer.needed_flags.iter().next().is_some() && !has_any(viewer.needed_flags);
    if lacks_its_flag || has_any(viewer.inert_flags) || run.has("--help") {
        return None;
    }
    let own_operands = if has_any(viewer.script_flags) { 0 } else { viewer.own_operands };
    let files = run.words().skip(subcommand + own_operands).take(viewer.file_operands).collect();
    Some(Shown { files, takes_input: subcommand == 0 })
}
