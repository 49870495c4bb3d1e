//! Running a client without a person: for one question, or for a piece of work.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::Value;

/// This variable is set for a question. A hook that sees it does nothing, so twiceshy never reads its own calls.
pub const OWN_CALL: &str = "TWICESHY_OWN_CALL";

pub trait Headless: Sync {
    /// Runs the client without tools or hooks, and without leaving a transcript, if it can be run so.
    fn ask(&self, _question: &Question) -> Option<Invocation> {
        None
    }

    /// Runs the client with the user's own hooks and permissions. The prompt goes to the command's stdin.
    fn work(&self, work: &Work) -> Command;

    /// The model's last message, from what either command printed.
    fn answer(&self, stdout: &str) -> Result<String>;
}

pub struct Question<'a> {
    /// `None` leaves the choice to the adapter.
    pub model: Option<&'a str>,
    pub instructions: &'a str,
    pub input: &'a str,
    /// The JSON Schema of the answer.
    pub schema: &'a Value,
}

pub struct Invocation {
    pub command: Command,
    pub stdin: String,
    /// The command expects the schema in a file of this name, in the folder where it runs.
    pub schema_file: Option<&'static str>,
}

pub struct Work<'a> {
    pub may_edit: bool,
    /// Commands that the agent may run, beyond those that the user's permissions allow.
    pub allowed_commands: &'a [String],
    /// A folder outside the project that the agent may read.
    pub readable_folder: Option<&'a Path>,
    /// The JSON Schema of the answer.
    pub schema: &'a Value,
    /// A file that holds the same schema, for a client that takes it only as a file.
    pub schema_file: &'a Path,
}

impl Work<'_> {
    /// The allowed commands without those that, as a permission rule, would allow more than the one command.
    pub(crate) fn plain_commands(&self) -> impl Iterator<Item = &str> {
        self.allowed_commands.iter().map(String::as_str).filter(|line| !line.contains(['(', ')', '*', ',', '\n']))
    }
}
