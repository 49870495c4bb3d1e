//! Whether a command performs a task, such as running the tests.

use twiceshy_core::effect::Run;
use twiceshy_core::rule::Task;

use super::abilities::find_command;
use super::names::family;
use super::packages::invoked;
use crate::data::programs::{CHORE_WORDS, ENTRY_POINTS, NO_TASK_FLAGS, SUBCOMMAND_RUNNERS, TARGET_RUNNERS};
use crate::data::{List, generated};

static CHECKERS: &[(Task, List)] = generated!("checkers");
static TASK_WORDS: &[(Task, List)] = generated!("task-words");
#[expect(clippy::needless_update, reason = "a generated row may give every field")]
static IDLE_TESTS: &[Idle] = generated!("idle-tests");

/// A section of `data/idle-tests.txt`, which explains the fields.
struct Idle {
    commands: List,
    written: List,
}

impl Idle {
    const EMPTY: Self = Self { commands: List::EMPTY, written: List::EMPTY };

    fn fits(&self, run: &Run) -> bool {
        let has_flag = run.flags.iter().any(|flag| match flag.value.as_deref() {
            Some(value) if self.written.has(&format!("{}={value}", flag.name)) => true,
            value => value != Some("false") && self.written.has(&flag.name),
        });
        // In `vitest run list`, the last word only chooses among the tests.
        let is_subcommand = |word: &str| word.starts_with('-') || run.words().next() != Some("run");
        (self.commands.has("*") || self.commands.has(family(&run.program)))
            && (has_flag || run.words().any(|word| self.written.has(word) && is_subcommand(word)))
    }
}

/// Whether the run is a known tool for the task, or is named after it.
pub fn performs(run: &Run, task: Task) -> bool {
    let is_known = CHECKERS.iter().any(|&(own, commands)| own == task && find_command(commands, run).is_some());
    let is_flagged = task == Task::Test && matches!(family(&run.program), "node" | "tsx") && run.has("--test");
    // After `--`, as in `npm test -- --help`, a flag is an operand.
    let does_nothing = || NO_TASK_FLAGS.iter().any(|flag| run.has(flag) || run.words().any(|word| word == flag));
    let skips_tests = || task == Task::Test && IDLE_TESTS.iter().any(|idle| idle.fits(run));
    (is_known || is_flagged || job_names(run).into_iter().any(|name| names_task(name, task)))
        && !does_nothing()
        && !skips_tests()
}

/// The words that say what the run does: a script, a subcommand or targets, and never the files that it is given.
fn job_names(run: &Run) -> Vec<&str> {
    if let Some(invoked) = invoked(run) {
        return vec![invoked.name.rsplit('/').next().unwrap_or_default()];
    }
    if let Some(skipped) = find_command(TARGET_RUNNERS, run) {
        let targets = run.words().skip(skipped).chain(run.values("--targets"));
        return targets.filter(|word| !word.contains(['=', '/'])).collect();
    }
    if let Some(skipped) = find_command(SUBCOMMAND_RUNNERS, run) {
        let operands = &run.operands[skipped..];
        let end = operands.iter().position(|operand| !operand.maybe_value).map_or(operands.len(), |at| at + 1);
        return operands[..end].iter().map(|operand| operand.text.as_str()).collect();
    }
    // A name such as `run-tests.sh` or `bin/test` counts, but not the shell's own `test` or `type`.
    let is_a_script =
        run.program.contains(['.', '-', '_']) || run.written.contains('/') && !run.written.starts_with('/');
    let names_before_it = usize::from(ENTRY_POINTS.has(run.program.split('.').next().unwrap_or_default()));
    if is_a_script { run.written.rsplit('/').take(1 + names_before_it).collect() } else { Vec::new() }
}

/// `test:unit` and `integrationTest` run tests. `lint:tests` and `db:test:prepare` do something else to them.
fn names_task(name: &str, task: Task) -> bool {
    let words = words_of(name);
    let has = |list: List| words.iter().any(|word| list.has(word));
    // A file of tests is named after what it tests, as `test_build.py` is.
    let is_a_file_of_tests =
        name.starts_with("test_") || ["_test.", ".test.", ".spec."].iter().any(|mark| name.contains(mark));
    let is_a_chore =
        task == Task::Test && has(CHORE_WORDS) && !is_a_file_of_tests && !words.iter().any(|word| word == "and");
    TASK_WORDS.iter().any(|&(own, list)| own == task && has(list)) && !is_a_chore
}

/// The words of a name in lower case. They end at punctuation, and where a capital follows a small letter.
fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (letter, before) in name.chars().zip(std::iter::once(' ').chain(name.chars())) {
        if letter.is_uppercase() && before.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}
