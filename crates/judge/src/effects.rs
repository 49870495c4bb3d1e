//! Works out what a call would do, whichever tool it uses.

use std::path::Path;

use twiceshy_core::effect::{Change, Content, Effects};
use twiceshy_core::event::{Call, Op};

use crate::shell::{self, PastLimit};
use crate::tools;
use crate::world::{World, absolute};

/// What `call` would do.
pub fn effects(call: &Call, cwd: &Path, world: &dyn World) -> Result<Effects, PastLimit> {
    let change = |path: &Path, content| Change { path: absolute(cwd, path), content, span: None };
    let changes = match &call.op {
        Op::Shell { command, background } => {
            let mut effects = shell::effects(command, cwd, world)?;
            if *background {
                effects.runs.iter_mut().for_each(|run| (run.in_background, run.decides_status) = (true, false));
            }
            return Ok(effects);
        }
        Op::Patch { files } => files.iter().map(|file| change(&file.path, file.change.clone().into())).collect(),
        Op::Write { path, content } => vec![change(path, Content::Replaced(content.clone()))],
        Op::Edit { path, edits } => vec![change(path, Content::Edited(edits.clone()))],
        Op::Cell { path, code: false, .. } => vec![change(path, Content::Unknown)],
        Op::Cell { path, cell, source, .. } => {
            vec![change(path, Content::Cell { cell: cell.clone(), source: source.clone() })]
        }
        Op::Other { input } => return Ok(tools::effects(&call.tool, input, cwd, world)),
    };
    Ok(Effects { changes, ..Effects::default() })
}
