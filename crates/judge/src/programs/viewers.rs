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
    slash_flags: bool,
}

impl Viewer {
    const EMPTY: Self = Self {
        commands: List::EMPTY,
        own_operands: 0,
        script_flags: List::EMPTY,
        inert_flags: List::EMPTY,
        needed_flags: List::EMPTY,
        file_operands: usize::MAX,
        slash_flags: false,
    };

    /// The word `/C:text` is the flag `/c`.
    fn slash_flag(&self, word: &str) -> Option<String> {
        let name = word.split(':').next().filter(|name| self.slash_flags && name.rfind('/') == Some(0))?;
        Some(name.to_ascii_lowercase())
    }
}

pub(crate) struct Shown<'a> {
    pub files: Vec<&'a str>,
    /// Without a file, it prints its input.
    pub takes_input: bool,
}

/// `None` if the run prints neither files nor its input.
pub(crate) fn shown(run: &Run) -> Option<Shown<'_>> {
    let (viewer, subcommand) = VIEWERS.iter().find_map(|viewer| Some((viewer, find_command(viewer.commands, run)?)))?;
    let slash_flags: Vec<String> = run.words().filter_map(|word| viewer.slash_flag(word)).collect();
    let has_any = |flags: List| {
        run.flags.iter().any(|flag| flags.has(&flag.name)) || slash_flags.iter().any(|flag| flags.has(flag))
    };
    let lacks_its_flag = viewer.needed_flags.iter().next().is_some() && !has_any(viewer.needed_flags);
    if lacks_its_flag || has_any(viewer.inert_flags) || run.has("--help") {
        return None;
    }
    let own_operands = if has_any(viewer.script_flags) { 0 } else { viewer.own_operands };
    let operands = run.words().filter(|word| viewer.slash_flag(word).is_none());
    let files = operands.skip(subcommand + own_operands).take(viewer.file_operands).collect();
    Some(Shown { files, takes_input: subcommand == 0 })
}
