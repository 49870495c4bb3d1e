//! Commands and what they print, written down as a terminal shows them, for snapshots.

use std::fmt::{self, Write};
use std::fs;

use crate::scratch::{Output, Scratch};
use crate::system::slashed;

/// A `0` stands for any digit. The longer shape comes first, since it starts with the shorter one.
const CLOCK_SHAPES: [(&str, &str); 2] = [("0000-00-00 00:00", "[TIME]"), ("0000-00-00", "[DATE]")];

/// Displays as each command, its stdout, its stderr after `stderr| `, and its exit status unless that is 0.
pub(crate) struct Terminal<'a> {
    scratch: &'a Scratch,
    screen: String,
}

impl<'a> Terminal<'a> {
    pub(crate) fn new(scratch: &'a Scratch) -> Self {
        Self { scratch, screen: String::new() }
    }

    /// `line` is what follows `twiceshy`. Spaces part its arguments, except inside single quotes.
    pub(crate) fn run(&mut self, line: &str) {
        self.run_with(line, "");
    }

    pub(crate) fn run_with(&mut self, line: &str, input: &str) {
        let Output { code, stdout, stderr } = self.scratch.run_with(&arguments(line), input.as_bytes());
        let pipe = if input.is_empty() { String::new() } else { format!("printf {input:?} | ") };
        let screen = &mut self.screen;
        writeln!(screen, "$ {pipe}twiceshy {line}").unwrap();
        stdout.lines().for_each(|line| writeln!(screen, "{line}").unwrap());
        stderr.lines().for_each(|line| writeln!(screen, "stderr| {line}").unwrap());
        if code != 0 {
            writeln!(screen, "[exit status {code}]").unwrap();
        }
        screen.push('\n');
    }

    /// Has the agent try a shell command between two of the user's, and notes the hook's decision.
    pub(crate) fn agent_tries(&mut self, command: &str) {
        let answer = self.scratch.shell(command);
        writeln!(self.screen, "# The agent tries `{command}`: {}\n", answer.decision()).unwrap();
    }
}

impl fmt::Display for Terminal<'_> {
    /// Replaces all that differs between machines, days and runs.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Scratch { home, project, .. } = self.scratch;
        let mut text = self.screen.replace(home.to_str().unwrap(), "~").replace(project.to_str().unwrap(), "[PROJECT]");
        if cfg!(windows) {
            let with_slashes = |word: &str| {
                if word.contains(['~', '[']) || word.contains(".md") { slashed(word) } else { word.to_owned() }
            };
            text = text.split_inclusive(char::is_whitespace).map(with_slashes).collect();
        }
        for folder in fs::read_dir(home.join(".twiceshy/projects")).into_iter().flatten() {
            text = text.replace(folder.unwrap().file_name().to_str().unwrap(), "[PROJECT_ID]");
        }
        for (shape, label) in CLOCK_SHAPES {
            text = replace_shape(&text, shape, label);
        }
        text.lines().try_for_each(|line| writeln!(f, "{}", without_job_id(line.trim_end())))
    }
}

fn arguments(line: &str) -> Vec<&str> {
    let mut arguments = Vec::new();
    for (number, part) in line.split('\'').enumerate() {
        let is_quoted = number % 2 == 1;
        if is_quoted {
            arguments.push(part);
        } else {
            arguments.extend(part.split_whitespace());
        }
    }
    arguments
}

fn replace_shape(text: &str, shape: &str, label: &str) -> String {
    // A digit and `0` are both one byte long, so a place in this is the same place in the text.
    let zeroed = text.replace(|c: char| c.is_ascii_digit(), "0");
    let mut replaced = text.to_owned();
    for (at, _) in zeroed.rmatch_indices(shape) {
        replaced.replace_range(at..at + shape.len(), label);
    }
    replaced
}

fn without_job_id(line: &str) -> String {
    const LEAD: &str = "do twiceshy job ";
    match line.split_once(LEAD) {
        Some((before, after)) => {
            format!("{before}{LEAD}[JOB]{}", after.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '-'))
        }
        None => line.to_owned(),
    }
}
