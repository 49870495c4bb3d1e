//! Puts a message together from the flags of the command that writes it.

use twiceshy_core::effect::{Message, Run};

use super::abilities::find_command;
use crate::data::List;
use crate::data::programs::{
    BORROWED_MESSAGE_FLAGS, COMMITTING_COMMANDS, MESSAGE_FILE_FLAGS, MESSAGE_FLAGS, MESSAGE_PROGRAMS, TITLED_COMMANDS,
};

/// Stands for the line that `--signoff` adds, whose name only git knows.
const SIGN_OFF: &str = "Signed-off-by: Committer <committer@example.com>";

/// Each piece of a message that stands in the command itself.
pub(super) fn inline_messages(run: &Run) -> Vec<String> {
    message_values(run, MESSAGE_FLAGS)
}

/// The files from which the run takes a message.
pub(crate) fn message_files(run: &Run) -> Vec<String> {
    message_values(run, MESSAGE_FILE_FLAGS)
}

fn message_values(run: &Run, flags: List) -> Vec<String> {
    if !MESSAGE_PROGRAMS.has(&run.program) {
        return Vec::new();
    }
    run.flags.iter().filter(|flag| flags.has(&flag.name)).filter_map(|flag| flag.value.clone()).collect()
}

/// `from_file` is the text of the run's message file. `None` if the run writes no message, or borrows a part of it.
pub(crate) fn message(run: &Run, from_file: Option<&str>) -> Option<Message> {
    if run.messages.is_empty() || BORROWED_MESSAGE_FLAGS.iter().any(|flag| run.has(flag)) {
        return None;
    }
    if find_command(COMMITTING_COMMANDS, run).is_some() {
        return commit_message(run, from_file);
    }
    find_command(TITLED_COMMANDS, run)?;
    let subject = run.values("--title").last().map(str::to_owned);
    Some(Message { subject, body: from_file.or(run.values("--body").last()).map(str::to_owned) })
}

/// Each `-m` is a paragraph. A message of one line has an empty body.
fn commit_message(run: &Run, from_file: Option<&str>) -> Option<Message> {
    let paragraphs: Vec<&str> = run.values("--message").chain(from_file).map(str::trim_end).collect();
    if paragraphs.is_empty() {
        return None;
    }
    let sign_off = run.has("--signoff").then_some(SIGN_OFF);
    // Git writes `Key=value` as `Key: value`.
    let written = |trailer: &str| match trailer.split_once('=').filter(|(key, _)| !key.contains(':')) {
        Some((key, value)) => format!("{key}: {value}"),
        None => trailer.to_owned(),
    };
    let trailers: Vec<String> = sign_off.into_iter().chain(run.values("--trailer")).map(written).collect();
    let text = format!("{}\n\n{}", paragraphs.join("\n\n"), trailers.join("\n"));
    let text = text.trim_start_matches(['\r', '\n']);
    let (subject, body) = text.split_once('\n').unwrap_or((text, ""));
    let body = body.trim_start_matches(['\r', '\n']).trim_end();
    Some(Message { subject: Some(subject.trim_end().to_owned()), body: Some(body.to_owned()) })
}
