//! Works out what a call would do, whichever tool it uses.

use std::path::Path;

use twiceshy_core::effect::{Change, Content, Effects};
use twiceshy_core::event::{Call, Op};

use crate::paths::absolute;
use crate::shell::{self, Manner, PastLimit};
use crate::tools;
use crate::world::World;

/// What `call` would do.
pub fn effects(call: &Call, cwd: &Path, world: &dyn World) -> Result<Effects, PastLimit> {
    let change = |path: &Path, content| Change { path: absolute(cwd, path), content, span: None };
    let changes = match &call.op {
        Op::Shell { command, background } => {
            let manner = Manner { is_powershell: call.is_powershell(), in_background: *background, is_remote: false };
            return shell::effects(command, manner, cwd, world);
        }
        Op::Patch { files } => files.iter().map(|file| change(&file.path, file.change.clone().into())).collect(),
        Op::Write { path, content } => vec![change(path, Content::Replaced(content.clone()))],
        Op::Edit { path, edits } => vec![change(path, Content::Edited(edits.clone()))],
        Op::Cell { path, code: false, .. } => vec![change(path, Content::Unknown)],
        Op::Cell { path, cell, source, .. } => {
            vec![change(path, Content::Cell { cell: cell.clone(), source: source.clone() })]
        }
        Op::Other { input } => return tools::effects(call, input, cwd, world),
    };
    Ok(Effects { changes, ..Effects::default() })
}
