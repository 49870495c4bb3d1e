//! Audits a run from its journal alone. No executor and no check is run.

use std::mem::discriminant;

use anyhow::Result;
use twiceshy_system::net;

use crate::gate;
use crate::journal::{Entry, Step};
use crate::machine::{Input, Outcome, State};
use crate::run::Run;

pub struct Replay {
    pub state: State,
    /// Each point at which the replay disagrees with the journal.
    pub differences: Vec<String>,
}

/// Judges each gate again from what it saw, makes each transition again, and checks each file against its checksum.
pub fn replay(run: &Run) -> Result<Replay> {
    let (mut state, mut differences) = (State::default(), Vec::new());
    let mut last_outcome = None;
    for entry in run.entries() {
        let mut differs = |what: &str| differences.push(format!("attempt {}, {}: {what}", entry.attempt, entry.step));
        if let Some(path) = altered_file(run, entry)? {
            differs(&format!("{path} is not as it was written"));
        }
        if entry.step == Step::GateEvaluated {
            let judged_again = gate::evaluate(&entry.read(&entry.input)?).outcome;
            let recorded: Outcome = entry.read(&entry.output["outcome"])?;
            // Only the kind of outcome is compared, because the wording of a reason may change between versions.
            if discriminant(&judged_again) != discriminant(&recorded) {
                differs("the gate judges otherwise");
            }
            last_outcome = Some(recorded);
        }
        if entry.step.is_transition() {
            let input: Input = entry.read(&entry.input)?;
            if let Input::Gate(outcome) = &input
                && last_outcome.take().as_ref() != Some(outcome)
            {
                differs("no gate gave this result");
            }
            state = state.apply(&input)?;
            if state != entry.read(&entry.output)? {
                differs("it leads to another state");
            }
        }
    }
    Ok(Replay { state, differences })
}

/// The path of the file that this step saved, if the file has been changed or deleted since.
fn altered_file<'a>(run: &Run, entry: &'a Entry) -> Result<Option<&'a str>> {
    let saved = &entry.output["file"];
    let Some(path) = saved["path"].as_str() else { return Ok(None) };
    let Ok(file) = std::fs::File::open(run.folder.join(path)) else { return Ok(Some(path)) };
    Ok(if saved["sha256"] == net::sha256(file)? { None } else { Some(path) })
}
