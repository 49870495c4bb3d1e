//! Claude Code's tools, as hooks and transcripts both name them.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::value::RawValue;
use twiceshy_core::event::{Call, Op, Replacement};

/// The fields of all the tools that twiceshy looks into.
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
    fn shell(self) -> Option<Op> {
        Some(Op::Shell { command: self.command?, background: self.run_in_background })
    }

    fn write(self) -> Option<Op> {
        Some(Op::Write { path: self.file_path?, content: self.content? })
    }

    fn edit(mut self) -> Option<Op> {
        Some(Op::Edit { path: self.file_path.take()?, edits: vec![self.replacement()?] })
    }

    fn multi_edit(self) -> Option<Op> {
        Some(Op::Edit { path: self.file_path?, edits: self.edits.into_iter().filter_map(Self::replacement).collect() })
    }

    fn notebook_edit(self) -> Option<Op> {
        let mode = self.edit_mode.as_deref();
        Some(Op::Cell {
            path: self.notebook_path?,
            // For an insertion, the id names the cell before the new one, and that cell is not replaced.
            cell: if mode == Some("insert") { None } else { self.cell_id },
            source: self.new_source.unwrap_or_default(),
            code: mode != Some("delete") && self.cell_type.as_deref() != Some("markdown"),
        })
    }

    fn replacement(self) -> Option<Replacement> {
        Some(Replacement { old: self.old_string?, new: self.new_string?, all: self.replace_all })
    }
}

/// Returns `None` when a known tool's input lacks a field that it always has.
pub(super) fn call(tool: &str, input: &RawValue) -> Option<Call> {
    let parse = || serde_json::from_str::<Input>(input.get()).ok();
    let op = match tool {
        "Bash" | "PowerShell" => parse()?.shell()?,
        // A monitor's command keeps running. One that listens on a socket has no command.
        "Monitor" => match parse().and_then(|input| input.command) {
            Some(command) => Op::Shell { command, background: true },
            None => Op::Other { input: input.get().to_owned() },
        },
        "Write" => parse()?.write()?,
        "Edit" => parse()?.edit()?,
        "MultiEdit" => parse()?.multi_edit()?,
        "NotebookEdit" => parse()?.notebook_edit()?,
        _ => Op::Other { input: input.get().to_owned() },
    };
    Some(Call { tool: tool.to_owned(), op })
}
