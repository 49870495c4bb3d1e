//! Claude Code's tools, as hooks and transcripts both name them.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::value::RawValue;
use twiceshy_core::event::{Call, Op, Replacement};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Input {
    command: Option<String>,
    run_in_background: bool,
    file_path: Option<PathBuf>,
    content: Option<String>,
    old_string: Option<String>,
    new_string: Option<String>,
    replace_all: bool,
    edits: Vec<Input>,
    notebook_path: Option<PathBuf>,
    cell_id: Option<String>,
    cell_type: Option<String>,
    edit_mode: Option<String>,
    new_source: Option<String>,
}

impl Input {
    fn replacement(self) -> Option<Replacement> {
        Some(Replacement { old: self.old_string?, new: self.new_string?, all: self.replace_all })
    }
}

/// `None` when a known tool's input lacks what it always has.
pub(super) fn call(tool: &str, input: &RawValue) -> Option<Call> {
    let read = || serde_json::from_str::<Input>(input.get()).ok();
    let op = match tool {
        "Bash" => {
            read().and_then(|input| Some(Op::Shell { command: input.command?, background: input.run_in_background }))?
        }
        "Write" => read().and_then(|input| Some(Op::Write { path: input.file_path?, content: input.content? }))?,
        "Edit" => read().and_then(|mut input| {
            Some(Op::Edit { path: input.file_path.take()?, edits: vec![input.replacement()?] })
        })?,
        "MultiEdit" => {
            let input = read()?;
            Op::Edit { path: input.file_path?, edits: input.edits.into_iter().filter_map(Input::replacement).collect() }
        }
        "NotebookEdit" => {
            let input = read()?;
            let mode = input.edit_mode.as_deref();
            Op::Cell {
                path: input.notebook_path?,
                cell: input.cell_id.filter(|_| mode != Some("insert")),
                source: input.new_source.unwrap_or_default(),
                code: mode != Some("delete") && input.cell_type.as_deref() != Some("markdown"),
            }
        }
        _ => Op::Other { input: input.get().to_owned() },
    };
    Some(Call { tool: tool.to_owned(), op })
}
