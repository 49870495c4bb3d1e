//! Follows output to where it goes: into a pipe, a substitution or a file. Also keeps track of background jobs.

use std::rc::Rc;

use twiceshy_core::effect::Read;

use super::state::{Flow, Shell, Word};

/// A run is linked to this many others in its pipeline, so that a long one costs linear time.
const MAX_LINKS: usize = 64;
const MAX_COPIED_INPUT: usize = 8 << 20;

/// A moment in the reading. What is printed after it can be sent elsewhere.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    runs: usize,
    printers: usize,
    reads: usize,
}

/// What flows into a command.
#[derive(Default)]
pub(super) struct Stream {
    /// The runs in the earlier stages of the pipeline.
    pub runs: Vec<usize>,
    /// The files whose content it carries.
    pub files: Vec<Read>,
}

impl Shell<'_> {
    pub(super) fn mark(&self) -> Mark {
        Mark { runs: self.effects.runs.len(), printers: self.printers.len(), reads: self.effects.reads.len() }
    }

    /// Takes back the files that were printed since `mark`, because that output does not go to the agent.
    pub(super) fn divert(&mut self, mark: Mark) -> Vec<Read> {
        self.effects.reads.split_off(mark.reads)
    }

    /// Like `divert`, for a substitution. Its runs are no part of the pipeline around it.
    pub(super) fn capture(&mut self, mark: Mark) -> Vec<Read> {
        self.printers.truncate(mark.printers);
        self.divert(mark)
    }

    /// What the stage that started at `mark`, and that was fed by `flow`, hands to the next.
    pub(super) fn pipe(&mut self, mark: Mark, flow: &Flow) -> Rc<Stream> {
        let earlier = flow.feed.iter().flat_map(|feed| &feed.runs);
        let runs = earlier.chain(&self.printers[mark.printers..]).rev().take(MAX_LINKS).copied().collect::<Vec<_>>();
        Rc::new(Stream { runs: runs.into_iter().rev().collect(), files: self.divert(mark) })
    }

    /// Gives the run at `index` its input, and its place in the pipeline.
    pub(super) fn connect(&mut self, index: usize, flow: &Flow) {
        self.printers.push(index);
        for &earlier in flow.feed.iter().flat_map(|feed| &feed.runs) {
            let later = &mut self.effects.runs[earlier].piped_to;
            if later.len() < MAX_LINKS {
                later.push(index);
            }
        }
        if let Some(input) =
            flow.stdin.as_ref().filter(|input| self.copied_input + input.text.len() <= MAX_COPIED_INPUT)
        {
            self.copied_input += input.text.len();
            self.effects.runs[index].stdin = Some(input.text.clone());
        }
    }

    /// Moves the runs since `mark` to the background, and returns those that were not there yet.
    pub(super) fn detach(&mut self, mark: Mark) -> Vec<usize> {
        let runs = &mut self.effects.runs;
        (mark.runs..runs.len()).filter(|&run| !std::mem::replace(&mut runs[run].in_background, true)).collect()
    }

    /// Like `detach`, for a `&`, which a later `wait` takes back.
    pub(super) fn start_job(&mut self, mark: Mark) {
        let job = self.detach(mark);
        self.jobs.push(job);
    }

    /// `wait $!` waits for the latest job. Any other `wait` is taken to wait for all.
    pub(super) fn wait(&mut self, arguments: &[Word]) {
        let is_for_latest = matches!(arguments, [job] if job.text == "$!");
        let first = if is_for_latest { self.jobs.len().saturating_sub(1) } else { 0 };
        for run in self.jobs.drain(first..).flatten() {
            self.effects.runs[run].in_background = false;
        }
    }
}
