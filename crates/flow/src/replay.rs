//! Audits a run from its journal alone, and runs nothing.

use anyhow::Result;
use serde_json::json;
use twiceshy_system::net;

use crate::gate;
use crate::journal::Step;
use crate::machine::{Input, State};
use crate::run::Run;

pub struct Replay {
    pub state: State,
    /// Each point at which the replay disagrees with the journal.
    pub differences: Vec<String>,
}

/// Judges each gate again from what it saw, makes each transition again, and checks each file against its checksum.
pub fn replay(run: &Run) -> Result<Replay> {
    let (mut state, mut differences) = (State::default(), Vec::new());
    let mut last_ruling = None;
    for entry in run.entries() {
        let mut differs = |what: &str| differences.push(format!("attempt {}, {}: {what}", entry.attempt, entry.step));
        if let Some(path) = entry.output["file"]["path"].as_str() {
            let checksum = std::fs::File::open(run.folder.join(path)).ok().map(net::sha256).transpose()?;
            if checksum.as_deref() != entry.output["file"]["sha256"].as_str() {
                differs(&format!("{path} is not as it was written"));
            }
        }
        if entry.step == Step::GateEvaluated {
            let ruling = gate::evaluate(&entry.read(&entry.input)?);
            if json!(ruling.outcome)["verdict"] != entry.output["outcome"]["verdict"] {
                differs("the gate judges otherwise");
            }
            last_ruling = Some(Input::Gate(entry.read(&entry.output["outcome"])?));
        }
        if entry.step.is_transition() {
            let input: Input = entry.read(&entry.input)?;
            if matches!(input, Input::Gate(_)) && last_ruling.take().as_ref() != Some(&input) {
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
