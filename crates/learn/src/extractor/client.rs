//! Puts a question to an agent's own client.

use std::time::Duration;

use twiceshy_agents::headless::{Invocation, Question};
use twiceshy_core::event::Agent;
use twiceshy_system::process::{self, Ending, Flood};

use super::failure::{Blame, Failure, quoted};

/// The client runs in an empty folder, so that it sees nothing of the project.
///
/// A client reports a usage limit or a missing login only in words, so any error of its own is tried again later.
pub(super) fn ask(agent: Agent, question: &Question, timeout: Duration) -> Result<String, Failure> {
    let cannot_start = |error: anyhow::Error| Failure::new(Blame::Service, format!("cannot start: {error:#}"));
    let client = twiceshy_agents::adapter(agent).headless().expect("each provider's client can run unattended");
    let Invocation { mut command, stdin, schema_file } =
        client.ask(question).expect("each provider's client takes questions");
    let folder = tempfile::tempdir().map_err(|error| cannot_start(error.into()))?;
    if let Some(name) = schema_file {
        std::fs::write(folder.path().join(name), question.schema.to_string())
            .map_err(|error| cannot_start(error.into()))?;
    }
    let program = command.get_program().display().to_string();
    command.current_dir(folder.path());
    let finished = process::run(command, &stdin, timeout, Flood::Ends).map_err(cannot_start)?;
    let ended = format!("failed: `{program}` {}", finished.ending);
    match (finished.ending, client.answer(&finished.stdout)) {
        (Ending::Exited(0), Ok(answer)) => Ok(answer),
        (Ending::Flooded, _) => Err(Failure::new(Blame::Answer, ended)),
        (Ending::Exited(_), Err(error)) if !finished.stdout.trim().is_empty() => {
            Err(Failure::new(Blame::Unclear, format!("failed: {}", quoted(&format!("{error:#}")))))
        }
        _ => Err(match finished.stderr.lines().rfind(|line| !line.trim().is_empty()) {
            Some(last_words) => Failure::new(Blame::Unclear, format!("{ended}: {}", quoted(last_words))),
            None => Failure::new(Blame::Unclear, ended),
        }),
    }
}
