//! What a failed call's output and command say about whose fault it is.

use std::path::Path;
use std::sync::LazyLock;

use twiceshy_core::effect::{Effects, Route, Run};
use twiceshy_core::event::Call;
use twiceshy_core::rule::Task;
use twiceshy_core::text::{clip, listed};
use twiceshy_judge::programs::performs;
use twiceshy_judge::{Imagined, effects};

const FAILURES: &str = include_str!("words/failures.txt");
const PROBES: &str = include_str!("words/probes.txt");
/// Programs that change nothing, unless their output goes to a file.
const LOOKING_PROGRAMS: &str = include_str!("words/looking-programs.txt");
const LOOKING_GIT: &str = include_str!("words/looking-git.txt");
/// A client or a shell says what went wrong within this many bytes.
const OPENING_BYTES: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Failure {
    Cancelled,
    Blocked,
    Refused,
    /// The agent looked for something, and the answer was no.
    Answer,
    /// Tests ran, and some failed.
    Tests,
    Other,
}

pub(super) fn classify(call: &Call, cwd: &Path, root: &Path, output: &str) -> Failure {
    let opening = clip(output.trim_start(), OPENING_BYTES).to_lowercase();
    let fits = |words: &str| words.strip_prefix('^').map_or(opening.contains(words), |own| opening.starts_with(own));
    match rows(FAILURES).find(|(_, words)| fits(words)).map(|(meaning, _)| meaning) {
        Some("cancelled") => return Failure::Cancelled,
        Some("blocked") => return Failure::Blocked,
        Some("refused") => return Failure::Refused,
        Some("absent") if call.path().is_none() && call.command().is_none() => return Failure::Answer,
        Some(_) => return Failure::Other,
        None => {}
    }
    match call.command().and_then(|_| effects_of(call, cwd, root)) {
        Some(found) if found.runs.iter().any(|run| performs(run, Task::Test)) => Failure::Tests,
        Some(found) if is_answer(&found.runs, output) => Failure::Answer,
        _ => Failure::Other,
    }
}

/// Whether a command may have changed something, so that a call which failed before it might work now.
pub(super) fn may_change_things(call: &Call, cwd: &Path, root: &Path) -> bool {
    effects_of(call, cwd, root).is_none_or(|found| !found.changes.is_empty() || !found.runs.iter().all(only_looks))
}

fn effects_of(call: &Call, cwd: &Path, root: &Path) -> Option<Effects> {
    effects(call, cwd, &Imagined::at(root)).ok()
}

fn only_looks(run: &Run) -> bool {
    listed(LOOKING_PROGRAMS, &run.program)
        || run.program == "git" && run.words().next().is_some_and(|word| listed(LOOKING_GIT, word))
}

/// Whether the exit code is that of a probe. In `make && grep …` either may have failed, but `make` would have said so.
fn is_answer(runs: &[Run], output: &str) -> bool {
    let code = exit_code(output);
    let is_silent = output.lines().all(|line| line.trim().is_empty() || exit_code(line).is_some());
    let deciding: Vec<&Run> = runs.iter().filter(|run| run.decides_status && run.route == Route::Direct).collect();
    let answers = |run: &Run| is_probe(run, code);
    deciding.iter().any(|run| answers(run))
        && (is_silent || code.is_some() && deciding.iter().all(|run| answers(run) || only_looks(run)))
}

/// Some clients do not report the exit code.
fn is_probe(run: &Run, code: Option<&str>) -> bool {
    static ROWS: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| rows(PROBES).collect());
    ROWS.iter().any(|(codes, command)| {
        let (mut wanted, mut operands) = (command.split(' '), run.words());
        wanted.next() == Some(&run.program)
            && wanted.all(|word| if word.starts_with('-') { run.has(word) } else { operands.next() == Some(word) })
            && code.is_none_or(|code| listed(codes, code))
    })
}

fn exit_code(output: &str) -> Option<&str> {
    output.lines().find_map(|line| {
        let (label, code) = line.trim().rsplit_once(' ')?;
        (label.trim_end_matches(':').eq_ignore_ascii_case("exit code") && code.parse::<i32>().is_ok()).then_some(code)
    })
}

fn rows(table: &str) -> impl Iterator<Item = (&str, &str)> {
    table.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(": "))
}
