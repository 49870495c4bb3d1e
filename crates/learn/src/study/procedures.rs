//! Finds procedures: tasks that ended well, reduced to the steps that worked.

use std::collections::HashSet;
use std::path::Path;

use twiceshy_core::Millis;
use twiceshy_core::event::Call;
use twiceshy_core::paths::{folders_of_homes, relative_in, with_dot_for};
use twiceshy_core::record::{Entry, Record, Status};
use twiceshy_core::text::one_line;
use twiceshy_judge::paths::name_in;
use twiceshy_store::history::{Procedure, Step};

use super::turns::{CallResult, call_results};
use crate::skills::commands::{only_looks, without_filter};

const MAX_STEPS: usize = 25;
const MAX_PITFALLS: usize = 3;
const MAX_COMMAND_BYTES: usize = 1000;

/// `turn` is what followed `request`, up to the next message. The caller knows that the user did not object.
pub(super) fn of(request: &str, turn: &[Record], root: &Path) -> Option<Procedure> {
    let results = call_results(turn);
    let tools: HashSet<_> = results.iter().map(|result| &result.call.tool).collect();
    let is_substantial = results.len() >= 5 || tools.len() >= 3;
    let was_interrupted = turn.iter().any(|record| record.entry == Entry::Interrupt);
    if !is_substantial || was_interrupted || !results.last()?.status.is_success() {
        return None;
    }
    let mut procedure = Procedure { request: portable(&one_line(request, 160), root), ..Procedure::default() };
    for CallResult { call, status, output } in results {
        match step_of(call, root) {
            Some(Step::Run(command)) if status == Status::Failed => {
                procedure.pitfalls.push(pitfall(&command, output, root));
            }
            Some(step) if status.is_success() => {
                // A step that was done again counts where it was done last.
                procedure.steps.retain(|earlier| *earlier != step);
                procedure.steps.push(step);
            }
            _ => {}
        }
    }
    let runs_a_command = procedure.steps.iter().any(|step| matches!(step, Step::Run(_)));
    if !runs_a_command || !(2..=MAX_STEPS).contains(&procedure.steps.len()) {
        return None;
    }
    procedure.pitfalls.truncate(MAX_PITFALLS);
    procedure.shape = procedure.steps.iter().map(shape_of).collect::<Vec<_>>().join("\n");
    Some(procedure)
}

/// `None` for a call that changes nothing, or that changes a file outside the project.
fn step_of(call: &Call, root: &Path) -> Option<Step> {
    if let Some(command) = call.command().map(|command| on_one_line(&with_short_messages(command)))
        && !only_looks(&command)
        && command.len() < MAX_COMMAND_BYTES
    {
        return Some(Step::Run(portable(without_filter(&command), root)));
    }
    let path = name_in(root, call.path()?)?;
    if path.is_empty() { None } else { Some(Step::Edit(path)) }
}

fn pitfall(command: &str, error: &str, root: &Path) -> String {
    let cause = error.lines().find(|line| !line.starts_with("Exit code") && !line.trim().is_empty());
    let cause = portable(&one_line(cause.unwrap_or("it failed"), 140), root);
    format!("`{}` failed: {cause}", one_line(command, 100))
}

/// The step with `_` for each word that is likely to vary, so that two runs of one procedure compare equal.
fn shape_of(step: &Step) -> String {
    match step {
        Step::Run(command) => words(command).into_iter().map(mask_variable).collect::<Vec<_>>().join(" "),
        Step::Edit(path) => format!("edit {}", mask_variable(path)),
    }
}

fn mask_variable(word: &str) -> &str {
    let may_vary = word.contains(|c: char| c.is_ascii_digit() || c == '"' || c == '\'');
    if may_vary { "_" } else { word }
}

/// Splits a command at its spaces, except inside quotes.
pub(crate) fn words(command: &str) -> Vec<&str> {
    let mut quote = None;
    let parts = command.split(|c: char| {
        if quote == Some(c) {
            quote = None;
        } else if quote.is_none() && matches!(c, '"' | '\'') {
            quote = Some(c);
        }
        c == ' ' && quote.is_none()
    });
    parts.filter(|word| !word.is_empty()).collect()
}

/// Joins the lines that a backslash continues.
fn on_one_line(command: &str) -> String {
    command.split("\\\n").map(str::trim).collect::<Vec<_>>().join(" ")
}

/// Agents give the message of a commit or a pull request as `$(cat <<'EOF' … EOF)`. Only its start is kept.
fn with_short_messages(command: &str) -> String {
    let (mut short, mut rest) = (String::new(), command);
    while let Some((before, heredoc)) = rest.split_once("$(cat <<")
        && let Some((opening, body)) = heredoc.split_once('\n')
        && let Some((message, after)) = body.split_once(&format!("\n{}\n", opening.trim_matches(['\'', '"', '-', ' '])))
        && let Some(after) = after.trim_start().strip_prefix(')')
    {
        let first_line = message.lines().next().unwrap_or_default().replace(['"', '`', '$', '\\'], "");
        short.extend([before, &one_line(&first_line, 80)]);
        rest = after;
    }
    short + rest
}

/// The text with paths relative to the project or to `~`, so that it holds on another machine.
fn portable(text: &str, root: &Path) -> String {
    let mut text = if root.parent().is_some() { with_dot_for(&relative_in(text, root), root) } else { text.to_owned() };
    for homes in folders_of_homes() {
        while let Some(at) = text.find(&homes) {
            let name_start = at + homes.len();
            let name_end =
                text[name_start..].find(['/', '\\', ' ', '"', '\'']).map_or(text.len(), |end| name_start + end);
            text.replace_range(at..name_end, "~");
        }
    }
    text.replace(" /root/", " ~/")
}

/// The skills that were invoked by the Skill tool or by a slash command, each with the time.
pub(super) fn skills_used(records: &[Record]) -> Vec<(String, Millis)> {
    let used = |record: &Record| match &record.entry {
        Entry::Call { call, .. } if call.tool == "Skill" => {
            Some(serde_json::from_str::<serde_json::Value>(call.texts().first()?).ok()?["skill"].as_str()?.to_owned())
        }
        Entry::Prompt(prompt) => Some(prompt.text.strip_prefix('/')?.split(' ').next()?.to_owned()),
        _ => None,
    };
    records.iter().filter_map(|record| Some((used(record)?, record.at))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_names_no_folder_of_this_machine() {
        let step = portable("cd /home/jo/app && cp /home/jo/app/a /home/jo/b", "/home/jo/app".as_ref());
        assert_eq!(step, "cd . && cp a ~/b");
        let step = r"cd /c/Users/jo/app && cp C:/Users/jo/app/a C:\Users\jo\b /c/Users/jo/c";
        assert_eq!(portable(step, r"C:\Users\jo\app".as_ref()), r"cd . && cp a ~\b ~/c");
    }
}
