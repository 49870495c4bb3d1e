//! Helpers for reading what a client wrote, in a hook's payload or in a transcript.

pub(crate) mod command_output;
pub(crate) mod file_end;
pub(crate) mod loose_json;
mod summary_line;
pub(crate) mod tool_input;
pub(crate) mod typed_text;
